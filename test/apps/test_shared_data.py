# SPDX-License-Identifier: Apache-2.0
# SimpleITK and tifffile have few type annotations.
# mypy: allow-untyped-calls
"""Real files, against what Pillow, tifffile, nibabel and SimpleITK make of them."""

import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas
import pytest
import SimpleITK
import tifffile
from image_files import Array, load_nifti, nrrd_of_bands, read, write_mha
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from PIL import Image, ImageOps, TiffImagePlugin
from program import DATA, Argument, refusal, report, run, segment, skip_tiff_without_gdal, succeed, watershed
from rare_files import read_with_itk
from scipy import ndimage
from slicer_client import COMMANDS

pytestmark = pytest.mark.skipif(not (DATA / "formats").is_dir(), reason="the shared test data is absent")

PICTURES = sorted(path.name for path in DATA.glob("formats/*"))
VOLUMES = sorted(path.name for path in DATA.glob("volumes/*"))
RUNS = [
    ["watershed", "--relief"],
    ["grow", "--scale", "12"],
    ["nuclei", "--stain", "fluorescence", "--mpp", "0.5"],
    ["raytrace"],
]


def decode_with_libtiff(path: Path) -> Array:
    shutil.copyfile(path, "packed.tif")
    with tifffile.TiffFile("packed.tif", mode="r+") as file:
        page = file.pages.first
        rows, columns = page.imagelength, page.imagewidth
        # tiffcp refuses a tile that is wider than its image, and swaps the bytes of only its first plane.
        as_bytes = page.tilewidth > columns and page.bitspersample == 16
        if as_bytes:
            for tag, value in (
                ("ImageWidth", 2 * page.tilewidth),
                ("TileWidth", 2 * page.tilewidth),
                ("BitsPerSample", (8, 8, 8)),
            ):
                page.tags[tag].overwrite(value)
    program = shutil.which("tiffcp") or pytest.skip("tiffcp is absent")
    subprocess.run([program, "-c", "none", "packed.tif", "raw.tif"], check=True)
    values = tifffile.imread("raw.tif")
    values = values.view(file.byteorder + "u2") if as_bytes else values
    return (np.moveaxis(values, 0, -1) if len(values) <= 3 else values)[:rows, :columns]


def decode_picture(path: Path) -> tuple[Array, Array]:
    """What a viewer shows, as one band or three, and where it is not transparent."""
    if path.name == "basn2c16.png":  # Pillow cuts 16-bit colour to 8 bits.
        values = read_with_itk(path)
    elif path.name in ("rgb-3c-16b.tiff", "tiff_tiled_planar_16bit_RGB.tiff", "minisblack-2c-8b-alpha.tiff"):
        values = decode_with_libtiff(path)
    elif path.name == "pil_sample_cmyk.jpg":  # Pillow rounds to the nearest, and ITK down.
        light = 255 - np.array(Image.open(path), int)
        values = (light[..., :3] * light[..., 3:] // 255).astype("uint8")
    elif path.name == "palette-1c-8b.tiff":  # Pillow divides its 16-bit colours by 256.
        with tifffile.TiffFile(path) as file:
            values = (np.array(file.pages.first.colormap).T // 257).astype("uint8")[file.asarray()]
    else:
        with Image.open(path) as picture:
            ImageOps.exif_transpose(picture, in_place=True)
            is_grey = picture.mode in ("1", "L", "LA")
            values = np.array(picture if picture.mode.startswith("I") else picture.convert("LA" if is_grey else "RGBA"))
    values = np.atleast_3d(values.astype("uint8" if values.itemsize == 1 else "uint16"))
    if values.shape[-1] % 2 == 0:
        return values[..., :-1], values[..., -1] > 0
    return values, np.ones(values.shape[:2], bool)


def decode_volume(path: Path) -> Array:
    if not path.is_dir():
        values = read(path)
        return values.astype("float32") if values.dtype == "float64" else values
    return read_with_itk(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(path)))


def outcome(command: str, source: Argument, *arguments: Argument) -> tuple[Array, list[Array]] | None:
    """The labels and the table's means, or None for a refusal."""
    result = run(command, source, "o.mha", "--table", "o.csv", *arguments)
    assert result.returncode in (0, 2), result.stderr
    if result.returncode == 2:
        return None
    table = pandas.read_csv("o.csv")
    return read("o.mha"), [table[name].to_numpy() for name in table if name.startswith("mean")]


@pytest.mark.parametrize("name", PICTURES)
def test_every_command_reads_a_picture_as_its_plain_equivalent(name: str) -> None:
    skip_tiff_without_gdal(name)
    path = DATA / "formats" / name
    values, opaque = decode_picture(path)
    Path("plain.nrrd").write_bytes(nrrd_of_bands(values, "RGB-color"))
    write_mha("opaque.mha", opaque.astype("uint8"))
    for command, *options in (line for line in RUNS if line[0] in COMMANDS):
        expected = outcome(command, "plain.nrrd", *options, "--mask", "opaque.mha")
        if command == "nuclei" and expected is None:  # A bright picture is refused as fluorescence.
            options = ["--mpp", "0.5"]
            expected = outcome(command, "plain.nrrd", *options, "--mask", "opaque.mha")
        assert expected is not None
        assert_equal(outcome(command, path, *options), expected, command)

    watershed("plain.nrrd", "reference.mha", "--regions", 3)
    found = [
        succeed("tune", *source, "reference.mha", "--trials", 2).stdout
        for source in ([path], ["plain.nrrd", "--mask", "opaque.mha"])
    ]
    assert found[0] == found[1]

    write_mha("mask.mha", (values.any(axis=2) & opaque).astype("uint8"))
    if Image.open(path).mode == "P" if name.endswith(".png") else "palette" in name:
        values, opaque = np.array(Image.open(path))[..., None], np.ones_like(opaque)  # Its indices count.
        write_mha("mask.mha", values[..., 0])
    assert_array_equal(segment("reference.mha", "--mask", path), segment("reference.mha", "--mask", "mask.mha"))
    if values.shape[-1] == 3:
        assert "holds colours" in refusal("reference.mha", "o.mha", "--markers", path)
        return
    write_mha("marks.mha", values[..., 0] * opaque)
    assert_equal(*(outcome("watershed", "reference.mha", "--markers", marks) for marks in (path, "marks.mha")))
    scores = report(path, "marks.mha", command="score")
    assert scores["true_objects"] == len(set(read("marks.mha").ravel()) - {0})
    assert scores["pq"] == 1 or scores["true_objects"] == 0


@pytest.mark.parametrize("name", [name for name in PICTURES if "quad" in name or "planar" in name or "16b" in name])
def test_streamed_picture(name: str) -> None:
    skip_tiff_without_gdal(name)
    path = DATA / "formats" / name
    least = re.findall(r"--memory (\d+M)", refusal(path, "o.mha", "--relief", "--memory", "1K"))[0]
    assert_array_equal(segment(path, "--relief", "--memory", least), segment(path, "--relief"))


@pytest.mark.parametrize("name", VOLUMES)
def test_volume_is_streamed_as_its_plain_equivalent(name: str) -> None:
    """The mask, a few slices, keeps the work small. Smoothing and the means still see the values."""
    path = DATA / "volumes" / name
    values = decode_volume(path)
    write_mha("plain.mha", values)
    mask = np.zeros(values.shape, "uint8")
    mask[:: len(mask) // 3] = 1
    write_mha("mask.mha", mask)
    least = re.findall(r"--memory (\d+)M", refusal(path, "o.mha", "--relief", "--mask", "mask.mha", "--memory", "1K"))
    budget = f"{2 * int(least[0])}M"
    # The CT has a Pixel Padding Value, which the plain file cannot declare.
    write_mha("present.mha", mask * (values != -1500) if name == "dicom-ct-tilted" else mask)
    expected = outcome("watershed", "plain.mha", "--relief", "--mask", "present.mha")
    assert expected is not None
    assert_equal(outcome("watershed", path, "--relief", "--mask", "mask.mha", "--memory", budget), expected)


@pytest.mark.parametrize("name", ["ovule", "nuclei3d"])
def test_grow_tune_and_score_read_a_volume_as_its_plain_equivalent(name: str) -> None:
    packed = [DATA / "volumes" / f"{name}{suffix}.mha" for suffix in ("", "_labels")]
    plain = [Path("plain.nrrd"), Path("labels.nrrd")]
    for source, copy in zip(packed, plain, strict=True):
        SimpleITK.WriteImage(SimpleITK.ReadImage(source), copy)
    mask = np.zeros(read(packed[0]).shape, "uint8")
    mask[len(mask) // 2 :][:2] = 1
    write_mha("mask.mha", mask)
    grown = [outcome("grow", image, "--scale", 30, "--mask", "mask.mha") for image, _ in (packed, plain)]
    assert grown[0] is not None
    assert_equal(*grown)
    assert_equal(*(succeed("tune", *pair, "--mask", "mask.mha", "--trials", 2).stdout for pair in (packed, plain)))
    assert report(packed[1], plain[1], command="score")["pq"] == 1


def test_exif_rotation_is_applied_and_noted() -> None:
    turned = DATA / "formats/hopper_orientation_6.jpg"
    assert "has the orientation 6" in watershed(turned, "out.png").stderr
    assert Image.open("out.png").size == ImageOps.exif_transpose(Image.open(turned)).size
    assert "orientation" not in watershed(DATA / "formats/pil_sample_cmyk.jpg", "out.png").stderr


@pytest.mark.parametrize("name", ["CT_AVM.nii.gz", "CT_pitch.nii.gz"])
def test_volume_keeps_its_place(name: str) -> None:
    path = DATA / "volumes" / name
    watershed(path, "labels.mha", "--relief")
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
    _, down, across = load_nifti("ct.nii").affine[:3, :3].T / np.array(tilted["spacing"])[:, None]
    assert_allclose(np.degrees(np.arcsin(abs(down @ across))), 18.5, atol=0.05)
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
        ("nuclei", ["--mpp", 0.25], {"f1_iou50": 0.76, "pq": 0.57}),
        ("nuclei-fluorescence", ["--stain", "fluorescence"], {"f1_iou50": 0.86}),
    ],
)
def test_nuclei_reach_their_accuracy(folder: str, options: list[str], least: dict[str, float]) -> None:
    for truth in (DATA / folder).glob("*_labels.png"):
        name = truth.name.replace("_labels", "")
        succeed("nuclei", DATA / folder / name, name, *options)
    scores = report(DATA / folder, ".", command="score")
    assert all(scores[key] >= value for key, value in least.items()), scores


def test_a_tile_has_the_same_nuclei_beside_ink() -> None:
    tile = np.array(Image.open(DATA / "nuclei/TCGA-CH-5767-01Z-00-DX1.png"))[:768]
    ink = np.tile(np.array(Image.open(DATA / "pen/blue.jpg")), (3, 3, 1))
    for name, pixels in ("alone", tile), ("beside", np.hstack([tile, ink])):
        Image.fromarray(pixels).save("in.png")
        succeed("nuclei", "in.png", "o.png", "--mpp", 0.25)
        Image.open("o.png").crop((0, 0, 1000, 768)).save(f"{name}.png")
    assert report("alone.png", "beside.png", command="score")["f1_iou50"] > 0.95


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


def test_a_sharp_scan_has_nearly_the_nuclei_of_a_softer_one() -> None:
    slide = pytest.importorskip("openslide").OpenSlide(DATA / "slide/CMU-1-Small-Region.svs")
    sharp = np.array(slide.read_region((900, 700), 0, (1000, 2200)))[..., :3]
    for name, pixels in ("sharp", sharp), ("soft", ndimage.gaussian_filter(sharp, (0.5, 0.5, 0))):
        Image.fromarray(pixels).save("in.png", compress_level=1)
        succeed("nuclei", "in.png", f"{name}.png", "--mpp", 0.5)
    assert report("sharp.png", "soft.png", command="score")["f1_iou50"] > 0.93
