# SPDX-License-Identifier: Apache-2.0
"""Each segmentation filter gives the bytes and the tables of the command."""

import json
import subprocess
import sys

import image_files
import numpy as np
import program
import pytest
import tifffile
from itk_images import band_image, blobs, colour_image, need
from PIL import Image
from skimage import data


def command_labels(command, source, *options, label_type="uint64"):
    program.succeed(command, source, "labels.mha", "--label-type", label_type, *options)
    return image_files.read("labels.mha")


def assert_same_bytes(itk, image, expected):
    labels = itk.array_from_image(image)
    assert expected.max() > 1
    assert (labels.dtype, labels.shape) == (expected.dtype, expected.shape)
    assert labels.tobytes() == expected.tobytes()


def assert_same_columns(table, path="table.csv", rtol=0):
    """As in the command's table, which has no outlines."""
    expected = np.genfromtxt(path, delimiter=",", names=True)
    assert tuple(name for name in table if name != "outline") == expected.dtype.names
    assert table["label"].dtype == np.int64
    for name in expected.dtype.names:
        np.testing.assert_allclose(table[name], expected[name], rtol=rtol, err_msg=name)


def png(array, name="in.png"):
    Image.fromarray(array).save(name)
    return name


def mha(array, name="in.mha"):
    image_files.write_mha(name, array)
    return name


@pytest.fixture
def shared(itk):
    if not program.DATA.is_dir():
        pytest.skip("the shared test data is absent")
    return program.DATA


@pytest.mark.parametrize("shape", [(40, 50), (12, 20, 30)])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "float32"])
def test_watershed_gives_uint64_labels_for_every_input(itk, dtype, shape):
    relief = blobs(shape, dtype)
    labels = itk.cuda_streamed_watershed_image_filter(itk.image_from_array(relief), level=2)
    assert_same_bytes(itk, labels, command_labels("watershed", mha(relief), "--relief", "--level", 2))


def test_watershed_gives_uint16_labels_on_request(itk):
    relief = blobs()
    image = itk.image_from_array(relief)
    labels = itk.cuda_streamed_watershed_image_filter(image, ttype=(type(image), itk.Image[itk.US, 2]))
    assert_same_bytes(itk, labels, command_labels("watershed", mha(relief), "--relief", label_type="uint16"))


def test_watershed_takes_arrays_markers_and_a_mask(itk):
    relief = blobs()
    markers = np.zeros(relief.shape, "uint64")
    markers[5, 5], markers[30, 40] = 7, 9
    mask = (relief < 170).astype("uint8")
    labels = itk.cuda_streamed_watershed_image_filter(relief, marker_image=markers, mask_image=mask)
    files = ["--markers", mha(markers.astype("uint16"), "markers.mha"), "--mask", mha(mask, "mask.mha")]
    np.testing.assert_array_equal(labels, command_labels("watershed", mha(relief), "--relief", *files), strict=True)


def test_watershed_streams_to_the_same_labels_and_table(itk):
    relief = blobs((12, 20, 30))
    image = itk.image_from_array(relief)
    watershed = itk.CudaStreamedWatershedImageFilter.New(image, slab_depth=3, level=4, measure_basins=True)
    watershed.Update()
    assert watershed.GetStreamed()
    expected = command_labels("watershed", mha(relief), "--relief", "--level", 4, "--table", "table.csv")
    assert_same_columns(watershed.GetTable())
    assert_same_bytes(itk, watershed.GetOutput(), expected)
    assert watershed.GetNumberOfLabels() == expected.max()


def test_a_table_has_every_row_and_labels_beyond_int64(itk):
    markers = np.uint64(2**63) + np.arange(2000, dtype="uint64").reshape(40, 50)
    watershed = itk.CudaStreamedWatershedImageFilter.New(
        itk.image_from_array(blobs()), marker_image=itk.image_from_array(markers), measure_basins=True
    )
    watershed.Update()
    np.testing.assert_array_equal(watershed.GetTable()["label"], markers.ravel(), strict=True)


def test_watershed_of_a_head_scan(itk, shared):
    path = shared / "volumes" / "ch2.nii.gz"
    scan = itk.image_from_array(np.ascontiguousarray(image_files.read(path)))
    gradient = itk.CudaGradientMagnitudeGaussianImageFilter.New(scan, sigma=1)
    labels = itk.cuda_streamed_watershed_image_filter(gradient, level=2)
    assert_same_bytes(itk, labels, command_labels("watershed", path, "--sigma", 1, "--level", 2))


def test_labels_keep_the_geometry(itk):
    image = itk.image_from_array(blobs())
    image.SetSpacing((0.5, 2))
    image.SetOrigin((-3, 8))
    labels = itk.cuda_streamed_watershed_image_filter(image)
    assert (tuple(labels.GetSpacing()), tuple(labels.GetOrigin())) == ((0.5, 2), (-3, 8))


@pytest.mark.parametrize("make_image", [colour_image, band_image])
def test_growing_with_every_option(itk, make_image):
    scene = np.ascontiguousarray(data.astronaut()[:200, 100:340])
    growing = itk.CudaRegionGrowingImageFilter.New(
        make_image(itk, scene),
        scale=30,
        shape=0.3,
        compactness=0.2,
        band_weights=[1, 2, 0.5],
        shape_features="moments",
        merge_rule="best-fit",
        minimum_size=20,
        measure_segments=True,
    )
    growing.Update()
    options = "--scale 30 --shape 0.3 --compactness 0.2 --band-weights 1,2,0.5 --shape-features moments"
    options += " --rule best-fit --min-size 20 --table table.csv"
    assert_same_bytes(itk, growing.GetOutput(), command_labels("grow", png(scene), *options.split()))
    assert_same_columns(growing.GetTable())
    assert_same_columns(growing.GetSegments())


def test_growing_has_an_output_for_each_scale(itk):
    volume = blobs((8, 20, 30))
    outputs = itk.cuda_region_growing_image_filter(itk.image_from_array(volume), scales=[10, 25])
    program.succeed("grow", mha(volume), "labels.mha", "--scale", "10,25", "--label-type", "uint64")
    for labels, scale in zip(outputs, (10, 25), strict=True):
        assert_same_bytes(itk, labels, image_files.read(f"labels_{scale}.mha"))


def test_growing_has_a_table_for_each_scale(itk):
    growing = itk.CudaRegionGrowingImageFilter.New(
        itk.image_from_array(blobs()), scales=[10, 25], measure_segments=True
    )
    growing.Update()
    program.succeed("grow", mha(blobs()), "labels.mha", "--scale", "10,25", "--table", "table.csv")
    for output, scale in enumerate((10, 25)):
        assert_same_columns(growing.GetTable(output), f"table_{scale}.csv")
        assert_same_columns(growing.GetSegments(output), f"table_{scale}.csv")


def test_growing_of_a_satellite_scene(itk, shared):
    path = shared / "remote-sensing" / "aquileia_sentinel2.tif"
    scene = tifffile.imread(path)
    labels = itk.cuda_region_growing_image_filter(band_image(itk, scene), scale=100)
    assert_same_bytes(itk, labels, command_labels("grow", path, "--scale", 100))


def test_nuclei_and_their_table(itk):
    tissue = data.immunohistochemistry()
    image = colour_image(itk, tissue)
    image.SetSpacing((0.0005, 0.0005))
    finder = itk.CudaBirthDeathImageFilter.New(image, seed=3)
    finder.Update()
    expected = command_labels("nuclei", png(tissue), "--mpp", 0.5, "--seed", 3, "--table", "table.csv")
    assert_same_bytes(itk, finder.GetOutput(), expected)

    nuclei = finder.GetNuclei()
    table = finder.GetTable()
    assert nuclei.GetNumberOfNuclei() == len(table["label"]) == expected.max()
    assert_same_columns(table, rtol=1e-5)  # The command writes six digits.
    assert_same_columns(nuclei.GetTable(), rtol=1e-5)

    centres = np.stack([table["x_px"], table["y_px"]], axis=1)
    outlines = nuclei.GetOutlines()
    assert outlines.shape == (expected.max(), 32, 2)
    assert table["outline"].shape == table["label"].shape
    np.testing.assert_array_equal(table["outline"][-1], outlines[-1])
    assert np.all((outlines.min(axis=1) < centres) & (centres < outlines.max(axis=1)))
    np.testing.assert_allclose(tuple(nuclei.GetPhysicalPoint(centres[0])), (centres[0] - 0.5) * 0.0005)
    assert nuclei.GetSizeSpread()["mean_area"] == pytest.approx(table["area_um2"][~table["cut_by_edge"]].mean())


def test_bare_glass_has_an_empty_table(itk):
    finder = itk.CudaBirthDeathImageFilter.New(colour_image(itk, np.full((64, 64, 3), 244, "uint8")), pixel_size=0.5)
    finder.Update()
    assert {column.shape for column in finder.GetNuclei().GetTable().values()} == {(0,)}
    assert finder.GetNuclei().GetOutlines().shape == (0, 32, 2)


def test_nuclei_in_stained_tissue(itk, shared):
    path = shared / "nuclei" / "TCGA-B0-5698-01Z-00-DX1.png"
    labels = itk.cuda_birth_death_image_filter(colour_image(itk, image_files.read(path)), pixel_size=0.252)
    assert_same_bytes(itk, labels, command_labels("nuclei", path, "--mpp", 0.252))


def test_nuclei_in_fluorescence(itk, shared):
    path = shared / "nuclei-fluorescence" / "dsb2018_0402a81e.png"
    labels = itk.cuda_birth_death_image_filter(itk.image_from_array(image_files.read(path)), stain="fluorescence")
    assert_same_bytes(itk, labels, command_labels("nuclei", path, "--stain", "fluorescence"))


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({}, []),
        ({"output_kind": "sparse", "seed_spacing": 6}, ["--sparse", "--seed-spacing", 6]),
        ({"output_kind": "complete", "minimum_size": 90}, ["--no-merge", "--min-size", 90]),
        ({"input_kind": "bands"}, ["--kind", "bands"]),
    ],
)
def test_ray_tracing_of_colour(itk, ray_tracing, keywords, options):
    photograph = data.astronaut()
    labels = itk.cuda_ray_traced_segmentation_image_filter(colour_image(itk, photograph), **keywords)
    assert_same_bytes(itk, labels, command_labels("raytrace", png(photograph), *options))


@pytest.mark.parametrize("with_colour", [False, True])
def test_ray_tracing_of_depth_and_its_planes(itk, ray_tracing, shared, with_colour):
    depth_file, colour_file = shared / "depth" / "tum_desk.png", shared / "depth" / "tum_desk_color.png"
    camera = tuple(json.loads((shared / "depth" / "tum_desk_intrinsics.json").read_text()).values())
    depth = itk.image_from_array(image_files.read(depth_file).astype("uint16"))
    options = ["--intrinsics", ",".join(map(str, camera[:4])), "--depth-scale", camera[4], "--table", "table.csv"]
    if with_colour:
        colour = colour_image(itk, image_files.read(colour_file))
        tracer = itk.CudaRayTracedSegmentationImageFilter.New(colour, depth_image=depth, camera=camera)
        expected = command_labels("raytrace", colour_file, "--depth", depth_file, *options)
    else:
        tracer = itk.CudaRayTracedSegmentationImageFilter.New(depth, camera=camera)
        expected = command_labels("raytrace", depth_file, *options)
    tracer.MeasureRegionsOn()
    tracer.Update()
    assert_same_bytes(itk, tracer.GetOutput(), expected)
    assert_same_columns(tracer.GetTable())
    assert_same_columns(tracer.GetRegions())


def test_a_stock_filter_streams_our_output(itk):
    image = itk.image_from_array(blobs((12, 20, 30)))
    smooth = itk.CudaSmoothingGaussianImageFilter.New(image, sigma=2)
    streamed = itk.streaming_image_filter(smooth, number_of_stream_divisions=4)
    np.testing.assert_array_equal(streamed, itk.cuda_smoothing_gaussian_image_filter(image, sigma=2))


def test_stock_filters_relabel_uint64_and_measure_uint16(itk):
    need(itk, "RelabelComponentImageFilter", "LabelStatisticsImageFilter")
    image, Short = itk.image_from_array(blobs()), itk.Image[itk.US, 2]
    wide = itk.CudaStreamedWatershedImageFilter.New(image)
    relabelled = itk.array_from_image(itk.relabel_component_image_filter(wide, ttype=(itk.Image[itk.UL, 2], Short)))
    sizes = np.bincount(itk.array_from_image(wide.GetOutput()).ravel().astype("int64"))[1:]
    assert list(np.bincount(relabelled.ravel())[1:]) == sorted(sizes, reverse=True)

    narrow = itk.CudaStreamedWatershedImageFilter[type(image), Short].New(image)
    statistics = itk.LabelStatisticsImageFilter[type(image), Short].New(image, label_input=narrow)
    statistics.Update()
    assert [statistics.GetCount(label + 1) for label in range(len(sizes))] == list(sizes)


def test_a_file_is_read_segmented_and_written(itk):
    need(itk, "ImageFileReader")
    values = blobs((12, 20, 30), "uint8")
    gradient = itk.CudaGradientMagnitudeGaussianImageFilter.New(itk.imread(mha(values)), sigma=1)
    itk.imwrite(itk.cuda_streamed_watershed_image_filter(gradient, level=2).astype(itk.UI), "ours.mha")
    expected = command_labels("watershed", "in.mha", "--sigma", 1, "--level", 2, label_type="uint32")
    np.testing.assert_array_equal(image_files.read("ours.mha"), expected, strict=True)


def test_a_stock_filter_may_run_before_the_module_loads(itk):
    """The first filter settles the default threader, which in ITK's released wheels is one that a tree may lack."""
    script = """
import itk, numpy
image = itk.streaming_image_filter(itk.image_from_array(numpy.array([[0, 5, 1]], "float32")))
print(itk.array_from_image(itk.cuda_streamed_watershed_image_filter(image)).tolist())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[[1, 1, 2]]"
