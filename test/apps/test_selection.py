# SPDX-License-Identifier: Apache-2.0
"""--channel, --time and --spacing, and `cudaseg info FILE`."""

import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from image_files import load_nifti, noise, nrrd_of_bands, numbers, read, write_mha, write_nifti
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from program import has_tiff, refusal, report, run, segment, segment_array, skip_without, succeed, watershed
from scenes import fields, gdal, write_geotiff
from tissue import draw, grid, write_svs

needs_gdal = pytest.mark.skipif(not has_tiff(), reason="built without GDAL")
needs_slides = pytest.mark.skipif("(OpenSlide" not in run("info").stdout, reason="OpenSlide is absent")


def info(*arguments):
    return dict(re.split("  +", line, maxsplit=1) for line in succeed("info", *arguments).stdout.splitlines())


@pytest.mark.parametrize("command", [["watershed"], ["grow", "--scale", 15]])
@pytest.mark.parametrize("channels", [[2], [4, 1], [3, 1, 2]])
def test_chosen_channels_give_the_result_of_a_file_that_has_only_those(command, channels):
    scene = fields(24, 30, 5)
    Path("all.nrrd").write_bytes(nrrd_of_bands(scene))
    Path("some.nrrd").write_bytes(nrrd_of_bands(scene[..., np.array(channels) - 1]))
    succeed(*command, "all.nrrd", "a.mha", "--table", "a.csv", "--channel", ",".join(map(str, channels)))
    succeed(*command, "some.nrrd", "b.mha", "--table", "b.csv")
    assert_array_equal(read("a.mha"), read("b.mha"))
    assert Path("a.csv").read_text() == Path("b.csv").read_text()


def test_a_colour_is_chosen_by_name_and_alpha_still_masks():
    picture = noise(20, 30, 4) + 1
    picture[:4, :, 3] = 0
    Image.fromarray(picture).save("in.png")
    Image.fromarray(picture[..., [1, 3]]).save("green.png")
    assert_array_equal(segment("in.png", "--channel", "Green"), segment("green.png"))
    assert_array_equal(segment("in.png", "--channel", 4, "--no-alpha"), segment_array(picture[..., 3].copy()))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--channel", "5"], "has 3 channels (1 red, 2 green, 3 blue)"),
        (["--channel", "0"], "a number from 1"),
        (["--channel", "DAPI"], "names 'DAPI'"),
        (["--channel", "4"], "--no-alpha"),
        (["--channel", "1,red"], "twice"),
        (["--channel", "1,"], "not a list"),
        (["--time", "2"], "only 1 time point"),
        (["--time", "0"], "--time: "),
        (["--spacing", "2"], "not of the form X,Y[,Z]"),
        (["--spacing", "0,5,0,5"], "decimal points"),
        (["--spacing", "1,0"], "above 0"),
        (["--spacing", "1,2", "--itksnap-workspace", "w.itksnap"], "excludes"),
    ],
)
def test_a_wrong_choice_is_refused(arguments, message):
    Image.fromarray(noise(20, 30, 4)).save("in.png")
    assert message in refusal("in.png", "o.mha", *arguments)


@needs_gdal
def test_nuclei_are_found_in_the_named_channel_alone():
    spots = [[(40, 40), (110, 80), (60, 100)], [(120, 30), (20, 90)]]
    stack = np.stack([draw(128, 160, centres, 12, (10,) * 3, (200,) * 3)[0][..., 0] for centres in spots])
    tifffile.imwrite("in.ome.tif", stack, metadata={"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP"]}})
    for channel, count in ("1", 3), ("dapi", 3), ("GFP", 2):
        arguments = "in.ome.tif", "o.mha", "--stain", "fluorescence", "--channel", channel
        assert report(*arguments, command="nuclei")["labels"] == count
    assert info("in.ome.tif")["channels"] == "2 (1 DAPI, 2 GFP)"


def test_a_time_point_is_chosen_in_the_image_and_in_a_mask_that_has_several():
    series = noise(3, 4, 10, 12)
    masks = (series > 30).astype("uint8")
    write_nifti("in.nii", series)
    write_nifti("masks.nii", masks)
    write_nifti("mask.nii", masks[1])
    assert "3 time points; choose one with --time" in refusal("in.nii", "o.mha")
    assert "only 3 time points" in refusal("in.nii", "o.mha", "--time", 4)
    assert_array_equal(segment("in.nii", "--time", 3), segment_array(series[2]))
    for mask in "masks.nii", "mask.nii":
        assert_array_equal(segment("in.nii", "--time", 2, "--mask", mask) > 0, masks[1])
    assert info("in.nii")["time points"] == "3"
    assert (
        report("in.nii", "o.mha", "--time", 2, "--channel", 1)["parameters"].items()
        >= {"time": 2, "channel": "1"}.items()
    )
    assert succeed("score", "masks.nii", "mask.nii", "--time", 2).stdout == succeed("score", *["mask.nii"] * 2).stdout


def test_spacing_replaces_the_files_own_in_the_result_and_its_header():
    volume = noise(6, 10, 12)
    write_nifti("in.nii", volume, np.diag([-3.0, -3, 3, 1]))
    write_nifti("mask.nii", np.ones_like(volume), np.diag([-3.0, -3, 3, 1]))
    write_mha("right.mha", volume, ElementSpacing="0.5 0.75 2")
    watershed("in.nii", "o.nii", "--spacing", "0.5,0.75,2", "--mask", "mask.nii")
    assert_array_equal(read("o.nii"), segment("right.mha"))
    assert_allclose(load_nifti("o.nii").affine, np.diag([-0.5, -0.75, 2, 1]))
    watershed("in.nii", "again.mha", "--spacing", "0.5,0.75,2", "--markers", "o.nii")
    assert_array_equal(read("again.mha"), read("o.nii"))
    assert report("in.nii", "o.mha", "--spacing", "1,2")["spacing"] == [1, 2, 3]


def test_slices_of_unknown_spacing_are_a_pixel_apart():
    Path("slices").mkdir()
    for z, plane in enumerate(noise(3, 10, 12)):
        Image.fromarray(plane).save(f"slices/{z}.png")
    assert "no slice spacing; taking the pixel's, 0.2" in watershed("slices", "o.mha", "--spacing", "0.2,0.3").stderr
    assert numbers("o.mha", "ElementSpacing") == [0.2, 0.3, 0.2]
    assert "no slice spacing" not in watershed("slices", "o.mha", "--spacing", "0.2,0.3,4").stderr
    assert numbers("o.mha", "ElementSpacing") == [0.2, 0.3, 4]


def test_spacing_does_not_move_a_map():
    write_geotiff("in.tif", fields(24, 30, 1))
    assert "on the map" in refusal("in.tif", "o.tif", "--spacing", "7,7")


@needs_gdal
@needs_slides
def test_a_slide_takes_a_channel_and_a_spacing():
    picture = draw(300, 400, grid(300, 400, 64, 0), 12, (10, 90, 10), (10, 20, 200))[0]
    write_svs("in.svs", picture)
    Image.fromarray(picture[..., 2]).save("blue.png")
    succeed("nuclei", "blue.png", "plain.mha", "--stain", "fluorescence", "--mpp", 0.5)
    succeed("nuclei", "in.svs", "o.mha", "--stain", "fluorescence", "--channel", "blue", "--spacing", "0.5,0.5")
    assert read("o.mha").max() > 10
    assert_array_equal(read("o.mha"), read("plain.mha"))
    assert info("in.svs").items() >= {"size": "400 x 300", "spacing": "0.25 x 0.25", "unit": "um"}.items()


def test_info_describes_a_volume_and_a_picture():
    affine = np.array([[0.7, 0, 0, 10], [0, -0.5, 0, 20], [0, 0, 2, 30], [0, 0, 0, 1]])
    write_nifti("in.nii", noise(4, 10, 12, dtype="int16"), affine)
    listed = info("in.nii")
    assert listed.pop("position").startswith("-10, -20, 30 ")
    assert listed.pop("unit").startswith("mm")
    assert listed == {
        "size": "12 x 10 x 4",
        "axes": "x y z",
        "channels": "1",
        "time points": "1",
        "type": "int16",
        "no-data": "none",
        "spacing": "0.7 x 0.5 x 2",
        "directions": "(-1, 0, 0) (0, 1, 0) (0, 0, 1)",
    }
    Image.fromarray(noise(10, 12, 3)).save("in.png")
    expected = {"axes": "x y channel", "channels": "3 (1 red, 2 green, 3 blue)", "unit": "pixel", "position": "none"}
    assert info("in.png").items() >= expected.items()
    assert info("in.png", "--channel", 3)["channels"] == "1 (1 blue)"
    assert "absent.png" in refusal("absent.png", command="info")
    assert "FILE" in refusal("--time", 1, command="info")


def test_info_describes_a_map():
    write_geotiff("plain.tif", fields(24, 30, 2))
    corners = 500000, 4000720, 500900, 4000000
    gdal("gdal_translate", "-a_nodata", 7, "-a_scale", 0.01, "-a_ullr", *corners, "plain.tif", "in.tif")
    listed = info("in.tif")
    expected = {"no-data": "7", "scale": "0.01", "spacing": "30 x 30", "unit": "metre", "CRS": "WGS 84 / UTM zone 33N"}
    assert listed.items() >= expected.items()
    assert listed["position"].startswith("500015, 4000705 ")


@needs_gdal
@needs_slides
def test_info_lists_the_extensions_that_the_manual_does():
    page = (Path(__file__).parents[2] / "docs/reference/formats.md").read_text()
    tables = page[page.index("## Read and written") : page.index("The rows from")]
    names = " ".join(row.split("|")[2] for row in tables.splitlines() if row.startswith("|") and "`.spr`" not in row)
    for format_name in ("JPEG 2000", "MINC", "Bio-Rad"):
        skip_without(format_name)
    documented = set(re.findall(r"`(\.[\w.]+)`", names))
    assert len(documented) > 40
    assert documented - set(re.findall(r"\.[\w.]+", succeed("info").stdout)) == set()
