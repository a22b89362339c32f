# SPDX-License-Identifier: Apache-2.0
"""Real files, against what Pillow and nibabel make of them."""

import io
from pathlib import Path

import numpy as np
import pytest
from image_files import load_nifti, luminance, read, write_mha
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, TiffImagePlugin
from program import DATA, report, segment, segment_array, skip_tiff_without_gdal, succeed, watershed

pytestmark = pytest.mark.skipif(not (DATA / "formats").is_dir(), reason="the shared test data is absent")

EXACT = [
    "16bit.MM.cropped.tif",
    "basi2c08.png",
    "basn0g01.png",
    "basn0g16.png",
    "basn3p08.png",
    "basn4a08.png",
    "basn6a08.png",
    "hopper_bigtiff.tif",
    "minisblack-1c-16b.tiff",
    "miniswhite-1c-1b.tiff",
    "s01n3p01.png",
    "tbbn3p08.png",
    "tiff_strip_planar_lzw.tiff",
]
# Pillow cuts 16-bit colour to 8 bits, and decoders round JPEG and 16-bit palettes differently.
APPROXIMATE = {
    "basn2c16.png": 257,
    "rgb-3c-16b.tiff": 257,
    "tiff_tiled_planar_16bit_RGB.tiff": 257,
    "palette-1c-8b.tiff": 1,
    "hopper_orientation_6.jpg": 1,
    "pil_sample_cmyk.jpg": 1,
    "quad-tile.jpg.tiff": 1,
}


def plain_equivalent(path: Path) -> np.ndarray:
    with Image.open(path) as picture:
        if picture.mode.startswith("I"):
            return np.array(picture).astype("uint16")
        rgba = np.array(picture.convert("RGBA"))
    return np.where(rgba[..., 3] > 0, luminance(rgba), np.float32("nan"))


def assert_means_match(source: Path, plain: np.ndarray, tolerance: float) -> None:
    labels = segment(source, "--relief", "--table", "t.csv").ravel()
    means = np.bincount(labels, plain.ravel())[1:] / np.bincount(labels)[1:]
    assert_allclose(np.loadtxt("t.csv", delimiter=",", skiprows=1, usecols=12), means, atol=tolerance)


@pytest.mark.parametrize("name", EXACT)
def test_unusual_encoding_gives_the_labels_of_its_plain_equivalent(name: str) -> None:
    skip_tiff_without_gdal(name)
    path = DATA / "formats" / name
    assert_array_equal(segment(path, "--relief"), segment_array(plain_equivalent(path), "--relief"))


@pytest.mark.parametrize(("name", "scale"), APPROXIMATE.items())
def test_unusual_encoding_gives_the_values_that_pillow_sees(name: str, scale: int) -> None:
    skip_tiff_without_gdal(name)
    path = DATA / "formats" / name
    assert_means_match(path, plain_equivalent(path).astype(float) * scale, 1.5 * scale)


def test_exif_rotation_is_noted() -> None:
    assert "EXIF" in watershed(DATA / "formats/hopper_orientation_6.jpg", "out.png").stderr
    assert "EXIF" not in watershed(DATA / "formats/pil_sample_cmyk.jpg", "out.png").stderr


@pytest.mark.parametrize("name", ["CT_AVM.nii.gz", "CT_pitch.nii.gz"])
def test_volume_keeps_its_values_and_place(name: str) -> None:
    path = DATA / "volumes" / name
    assert_means_match(path, read(path), 1e-3)
    watershed("labels.mha", "back.nii", "--relief")
    assert_allclose(load_nifti("back.nii").affine, load_nifti(path).affine, atol=1e-3)


def test_compressed_metaimage_on_the_emulator() -> None:
    path = DATA / "volumes/ovule.mha"
    watershed(path, "gpu.mha", "--relief", "--backend", "cuda", emulated=True)
    write_mha("plain.mha", read(path))
    assert_array_equal(read("gpu.mha"), segment("plain.mha", "--relief", "--backend", "cpu"))


def test_dicom_folders() -> None:
    tilted = report(DATA / "volumes/dicom-ct-tilted", "ct.nii")
    assert tilted["size"] == [512, 512, 8]
    assert_allclose(tilted["spacing"], [0.488, 0.488, 4.22], atol=1e-3)
    assert "gantry tilt of 18.5 degrees" in tilted["notes"][0]
    oblique = report(DATA / "volumes/dicom-mr", "mr.nii")
    assert (oblique["size"], oblique["notes"]) == ([274, 384, 12], [])


@pytest.mark.parametrize("name", ["RGB.byte.tif", "rio_4_8band.tif"])
def test_geotiff_keeps_its_transform_and_crs(name: str) -> None:
    skip_tiff_without_gdal(name)
    watershed(DATA / "remote-sensing" / name, "out.tif")

    def place(path: str | Path) -> tuple[object, ...]:
        """Pixel scale, tie point and EPSG code, from the GeoTIFF tags."""
        tags = TiffImagePlugin.ImageFileDirectory_v2((data := Path(path).read_bytes())[:8])
        (stream := io.BytesIO(data)).seek(tags.next)
        tags.load(stream)
        codes = dict(zip(tags[34735][4::4], tags[34735][7::4], strict=True))
        return tags[33550], tags[33922], codes.get(3072) or codes[2048]

    assert place("out.tif") == place(DATA / "remote-sensing" / name)


def test_no_data_border_gets_no_label() -> None:
    path = DATA / "remote-sensing/RGB.byte.tif"
    skip_tiff_without_gdal(path)
    assert_array_equal(segment(path) > 0, read(path).any(axis=2))


@pytest.mark.parametrize(
    ("folder", "options", "least"),
    [
        ("nuclei", ["--mpp", 0.25], {"f1_iou50": 0.69, "f_munkres": 0.85}),
        ("nuclei-fluorescence", ["--stain", "fluorescence"], {"f1_iou50": 0.8}),
    ],
)
def test_nuclei_reach_their_accuracy(folder: str, options: list[str], least: dict[str, float]) -> None:
    for truth in (DATA / folder).glob("*_labels.png"):
        name = truth.name.replace("_labels", "")
        succeed("nuclei", DATA / folder / name, name, *options)
    scores = report(DATA / folder, ".", command="score")
    assert all(scores[key] >= value for key, value in least.items()), scores


def test_the_same_tissue_has_as_many_nuclei_at_half_the_resolution() -> None:
    for path in sorted((DATA / "nuclei").glob("*1.png"))[::4]:
        Image.open(path).reduce(2).save("half.png")
        fine = report(path, "o.png", "--mpp", 0.25, command="nuclei")["labels"]
        assert report("half.png", "o.png", "--mpp", 0.5, command="nuclei")["labels"] == pytest.approx(fine, rel=0.1)


def test_a_scanned_slide_has_nuclei_on_its_tissue_alone() -> None:
    if "(OpenSlide" not in succeed("info").stdout:
        pytest.skip("OpenSlide is absent")
    result = report(DATA / "slide/CMU-1-Small-Region.svs", "o.mha", "--memory", "128M", command="nuclei")
    assert result["parameters"]["mpp"] == [0.499, 0.499]
    assert 1500 < result["labels"] < 3000
    assert 4.5 < result["diameter_percentiles"][2] < 7
    assert not read("o.mha")[1500:2900, :500].any()
