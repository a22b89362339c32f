# SPDX-License-Identifier: Apache-2.0
# nibabel has few type annotations.
# mypy: allow-untyped-calls
"""OUT holds the labels and the input's geometry in every format."""

import gzip
import os
import zlib
from pathlib import Path

import nibabel
import numpy as np
import pytest
from image_files import load_nifti, noise, numbers, read, split_header, write_mha, write_nifti
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from program import refusal, report, segment, segment_array, skip_tiff_without_gdal, watershed

# Turned about two axes, and left-handed, so that a transposed or mirrored direction shows.
AXES = np.array([[0.6, 0.8, 0], [-0.48, 0.36, 0.8], [-0.64, 0.48, -0.6]])
SPACING = np.array([0.5, 0.75, 2])
ORIGIN = np.array([10, -20, 30.5])
AFFINE = np.diag([-1, -1, 1, 1]) @ np.block([[AXES.T * SPACING, ORIGIN[:, None]], [np.zeros(3), 1]])


def many_basins(count: int) -> np.ndarray:
    relief = np.ones(400 * 400, "uint8").reshape(400, 400)
    rows, columns = np.nonzero(np.indices(relief.shape).sum(axis=0) % 2 == 0)
    relief[rows[:count], columns[:count]] = 0
    return relief


@pytest.mark.parametrize("shape", [(9, 11), (4, 9, 11)])
@pytest.mark.parametrize("name", ["o.nii", "o.nii.gz", "o.mhd", "o.nrrd", "o.nhdr", "o.tif"])
def test_independent_reader_sees_the_labels(name: str, shape: tuple[int, ...]) -> None:
    skip_tiff_without_gdal(name)
    labels = segment_array(noise(*shape), "--relief")
    watershed("plain.mha", name, "--relief")
    assert_array_equal(read(name), labels)


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "uint64"])
@pytest.mark.parametrize("name", ["o.nii.gz", "o.mha", "o.nrrd"])
def test_label_type(name: str, dtype: str) -> None:
    write_mha("in.mha", np.array([[0, 2, 2, 0]], "uint8"))
    watershed("in.mha", name, "--relief", "--label-type", dtype)
    assert_array_equal(read(name), np.array([[1, 1, 2, 2]], dtype), strict=True)


def test_gzip_of_many_blocks_is_one_stream() -> None:
    write_mha("in.mha", noise(20, 100, 100))
    watershed("in.mha", "o.nii.gz", "--relief")
    watershed("in.mha", "o.nii", "--relief")
    assert zlib.decompress(Path("o.nii.gz").read_bytes(), wbits=31) == Path("o.nii").read_bytes()


@pytest.mark.parametrize("name", ["o.mha", "o.mhd", "o.nrrd", "o.nhdr"])
def test_compress(name: str) -> None:
    labels = segment_array(noise(20, 30, 40))
    watershed("plain.mha", name, "--compress")
    assert sum(path.stat().st_size for path in Path().glob("o.*")) < labels.nbytes / 2
    assert_array_equal(read(name), labels)
    fields, data = split_header(name)
    if "mh" in name:
        assert int(fields["CompressedDataSize"]) == len(data or Path("o.zraw").read_bytes())
    assert_array_equal(segment("plain.mha", "--markers", name), labels)


def test_folder_of_slices_replaces_only_its_own_kind() -> None:
    for depth in (5, 3):
        labels = segment_array(noise(depth, 9, 11), "--relief")
        watershed("plain.mha", "o/z####.png", "--relief")
        assert sorted(os.listdir("o")) == [f"z{z:04}.png" for z in range(depth)]
        assert_array_equal([read(path) for path in sorted(Path("o").iterdir())], labels)
    assert "would overwrite the input" in refusal("o", "o/z####.png")
    assert "would overwrite the input" in refusal("o/z0000.png", "o/z####.png")
    assert "shares a folder" in refusal("plain.mha", "o/z####.png", "--table", "o/t.csv")
    Path("o/mine.txt").write_text("mine")
    assert "holds 'mine.txt'" in refusal("plain.mha", "o/z####.png")


def test_mrc_header_has_the_range_and_the_spacing() -> None:
    write_mha("in.mha", noise(4, 5, 6), ElementSpacing="0.5 2 3", Offset="1 2 3")
    labels = segment("in.mha", "--relief")
    watershed("in.mha", "o.mrc", "--relief")
    assert_allclose(np.frombuffer(Path("o.mrc").read_bytes(), "float32", 3, 76), [1, labels.max(), labels.mean()])
    watershed("o.mrc", "back.mha")
    assert (numbers("back.mha", "ElementSpacing"), numbers("back.mha", "Offset")) == ([0.5, 2, 3], [1, 2, 3])


def test_oblique_geometry_is_written_as_each_format_defines_it() -> None:
    write_nifti("in.nii", noise(4, 5, 6), AFFINE)
    watershed("in.nii", "o.mha")
    assert_allclose(numbers("o.mha", "TransformMatrix"), AXES.ravel(), atol=1e-6)
    assert_allclose(numbers("o.mha", "ElementSpacing"), SPACING)
    assert_allclose(numbers("o.mha", "Offset"), ORIGIN)
    watershed("in.nii", "o.nrrd")
    assert_allclose(numbers("o.nrrd", "space directions"), (AXES * SPACING[:, None]).ravel(), atol=1e-6)
    assert_allclose(numbers("o.nrrd", "space origin"), ORIGIN)


@pytest.mark.parametrize("name", ["o.mha", "o.mhd", "o.nrrd", "o.nhdr", "o.h5", "o.tif"])
def test_oblique_geometry_survives_a_round_trip(name: str) -> None:
    skip_tiff_without_gdal(name)
    write_nifti("in.nii", noise(4, 5, 6), AFFINE)
    watershed("in.nii", name)
    watershed(name, "back.nii", "--mask", name)
    assert_allclose(load_nifti("back.nii").get_sform(), AFFINE, atol=1e-5)
    assert_allclose(load_nifti("back.nii").get_qform(), AFFINE, atol=1e-3)


def test_nifti_keeps_both_transforms_and_the_unit() -> None:
    image = nibabel.Nifti1Image(noise(4, 5, 6), None)
    image.set_qform(AFFINE, "scanner")
    image.set_sform(np.array([[1, 0.3, 0, 4], [0, 1, 0, 5], [0, 0, 2, 6], [0, 0, 0, 1]]), "mni")
    image.header.set_xyzt_units("micron")
    nibabel.save(image, "in.nii")
    watershed("in.nii", "o.nii.gz")
    before, after = Path("in.nii").read_bytes(), gzip.decompress(Path("o.nii.gz").read_bytes())
    assert after[252:328] == before[252:328]
    assert load_nifti("o.nii.gz").header.get_zooms() == image.header.get_zooms()
    assert load_nifti("o.nii.gz").header.get_xyzt_units()[0] == "micron"


@pytest.mark.parametrize(("name", "dtype"), [("o.vtk", ">u4"), ("o.mrc", "<u2")])
def test_formats_without_a_direction_say_so(name: str, dtype: str) -> None:
    write_nifti("in.nii", noise(4, 5, 6), AFFINE)
    assert "cannot hold the input's position and direction" in watershed("in.nii", name).stderr
    assert Path(name).read_bytes().endswith(segment("in.nii").astype(dtype).tobytes())


def test_png_holds_16_bits_and_the_spacing() -> None:
    write_mha("in.mha", many_basins(65535), ElementSpacing="0.5 2")
    watershed("in.mha", "o.png", "--relief")
    with Image.open("o.png") as picture:
        picture.verify()
    assert read("o.png").max() == 65535
    assert_array_equal(read("o.png"), segment("in.mha", "--relief"))
    assert report("o.png", "back.mha")["spacing"] == [0.5, 2]


def test_too_many_labels_for_16_bits_are_counted() -> None:
    write_mha("in.mha", many_basins(70000))
    assert "70000 labels do not fit in uint16" in refusal("in.mha", "o.mha", "--relief", "--label-type", "uint16")
    message = refusal("in.mha", "o.png", "--relief")
    assert "70000 labels do not fit in PNG" in message
    assert ".mha" in message


@pytest.mark.parametrize("name", ["100%d.mhd", "LIST.nhdr", "a b.mhd"])
def test_awkward_data_file_names_read_back(name: str) -> None:
    labels = segment_array(noise(9, 11), "--relief")
    watershed("plain.mha", name, "--relief")
    assert_array_equal(segment(name, "--relief"), segment_array(labels, "--relief"))


def test_replacing_keeps_links_and_permissions() -> None:
    write_mha("in.mha", np.zeros((2, 2), "uint8"))
    Path("target.mha").write_text("earlier")
    Path("target.mha").chmod(0o640)
    Path("link.mha").symlink_to("target.mha")
    watershed("in.mha", "link.mha")
    assert read("target.mha").all()
    assert Path("target.mha").stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir()) == ["in.mha", "link.mha", "target.mha"]
