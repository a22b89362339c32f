# SPDX-License-Identifier: Apache-2.0
"""Parameters whose C++ types are the engine's, and what wrong ones do."""

import numpy as np
import pytest
from itk_images import blobs


@pytest.mark.parametrize(
    ("name", "parameter", "default", "others"),
    [
        ("StreamedWatershed", "Descent", "pointer-jumping", ["path-following"]),
        ("StreamedWatershed", "Rank", "volume", ["depth"]),
        ("RegionGrowing", "ShapeFeatures", "perimeter", ["moments"]),
        ("RegionGrowing", "MergeRule", "mutual", ["best-fit"]),
        ("RegionGrowing", "NoDataValue", None, [-9999.0, 0.0]),
        ("RegionGrowing", "Scales", (), [(5.0,), (5.0, 9.5)]),
        ("BirthDeath", "Stain", "he", ["hdab", "fluorescence"]),
        ("BirthDeath", "Energy", "combined", ["border"]),
        ("RayTracedSegmentation", "InputKind", "auto", ["bands", "colour", "depth", "edges", "points"]),
        ("RayTracedSegmentation", "OutputKind", "merged", ["sparse", "complete"]),
        ("RayTracedSegmentation", "MinimumSize", None, [0, 2**40]),
    ],
)
def test_a_parameter_reads_back(itk, request, name, parameter, default, others):
    if name == "RayTracedSegmentation":
        request.getfixturevalue("ray_tracing")
    template = getattr(itk, f"Cuda{name}ImageFilter")
    assert getattr(template.New(), "Get" + parameter)() == default
    for value in [*others, default]:
        assert getattr(template.New(**{parameter: value}), "Get" + parameter)() == value


def test_scales_may_be_any_array_of_numbers(itk):
    for dtype in "int64", "float32":
        assert itk.CudaRegionGrowingImageFilter.New(scales=np.array([5, 9], dtype)).GetScales() == (5, 9)


def test_a_wrong_name_lists_the_choices_and_changes_nothing(itk):
    finder = itk.CudaBirthDeathImageFilter.New(stain="Fluorescence")
    with pytest.raises(ValueError, match="expected one of 'he', 'hdab', 'fluorescence', not 'dab'"):
        finder.SetStain("dab")
    with pytest.raises(TypeError, match="not 1"):
        finder.SetStain(1)
    assert finder.GetStain() == "fluorescence"


def test_a_camera_is_five_numbers_or_a_dictionary(itk, ray_tracing):
    camera = {"fx": 500, "fy": 501, "cx": 320, "cy": 240.5, "units_per_metre": 1000}
    for value in camera, list(camera.values()), np.array(list(camera.values()), "float32"):
        assert itk.CudaRayTracedSegmentationImageFilter.New(camera=value).GetCamera() == camera
    tracer = itk.CudaRayTracedSegmentationImageFilter.New(camera=camera)
    with pytest.raises(ValueError, match="expected 5 numbers, not 4"):
        tracer.SetCamera((1, 2, 3, 4))
    with pytest.raises(KeyError, match="fy"):
        tracer.SetCamera({"fx": 1})
    with pytest.raises(TypeError):
        tracer.SetCamera("fx fy")
    assert tracer.GetCamera() == camera
    tracer.SetCamera(None)
    assert not any(tracer.GetCamera().values())


def test_a_size_is_a_whole_number_that_is_not_negative(itk, ray_tracing):
    tracer = itk.CudaRayTracedSegmentationImageFilter.New(minimum_size=np.int32(7))
    with pytest.raises(OverflowError):
        tracer.SetMinimumSize(-1)
    with pytest.raises(TypeError):
        tracer.SetMinimumSize(2.5)
    assert tracer.GetMinimumSize() == 7


def test_thresholds_pass_from_one_frame_to_the_next(itk, ray_tracing):
    first = itk.CudaRayTracedSegmentationImageFilter.New(itk.image_from_array(blobs()))
    first.Update()
    thresholds = first.GetThresholdsInUse()
    assert thresholds["edge_threshold"] > 0
    second = itk.CudaRayTracedSegmentationImageFilter.New(itk.image_from_array(blobs() / 2), **thresholds)
    second.Update()
    assert second.GetThresholdsInUse() == thresholds
    with pytest.raises(RuntimeError, match="MeasureRegionsOn"):
        second.GetRegions()


def test_segments_must_be_measured_and_outlive_the_filter(itk):
    growing = itk.CudaRegionGrowingImageFilter.New(itk.image_from_array(blobs()), scales=(10, 30))
    with pytest.raises(RuntimeError, match="update the filter"):
        growing.GetSegments()
    growing.Update()
    with pytest.raises(RuntimeError, match="MeasureSegmentsOn"):
        growing.GetSegments()
    growing.MeasureSegmentsOn()
    with pytest.raises(RuntimeError, match="update the filter"):
        growing.GetSegments()
    growing.Update()
    coarse, labels = growing.GetSegments(1), itk.array_from_image(growing.GetOutput(1))
    del growing
    np.testing.assert_array_equal(coarse["pixels"], np.bincount(labels.ravel().astype("int64"))[1:])


def test_too_many_labels_for_uint16_are_an_error_that_counts_them(itk):
    pits = np.ones((600, 600), "uint16")
    pits[::2, ::2] = 0
    image = itk.image_from_array(pits)
    with pytest.raises(RuntimeError, match="90,?000"):
        itk.cuda_streamed_watershed_image_filter(image, ttype=(type(image), type(image)))
    assert itk.array_from_image(itk.cuda_streamed_watershed_image_filter(Input=image)).max() == 90000


def test_the_next_update_works_after_an_error(itk):
    growing = itk.CudaRegionGrowingImageFilter.New(itk.image_from_array(blobs()), scale=10, shape=2)
    with pytest.raises(RuntimeError, match="Shape must be a number from 0 to 1"):
        growing.Update()
    growing.SetShape(0.5)
    growing.Update()
    assert growing.GetNumberOfLabels() > 1


def test_an_observer_sees_progress_and_can_abort(itk):
    watershed = itk.CudaStreamedWatershedImageFilter.New(itk.image_from_array(blobs((30, 40, 50))), level=1)
    seen = []
    watershed.AddObserver(itk.ProgressEvent(), lambda: seen.append(watershed.GetProgress()))
    watershed.Update()
    assert seen == sorted(seen)
    assert seen[0] < seen[-1] == 1
    watershed.AddObserver(itk.ProgressEvent(), watershed.AbortGenerateDataOn)
    watershed.Modified()
    with pytest.raises(RuntimeError, match="[Aa]bort"):
        watershed.Update()
