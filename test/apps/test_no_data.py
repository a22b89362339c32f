# SPDX-License-Identifier: Apache-2.0
"""No-data, scales and hand-typed georeferences in the files that GDAL describes."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from image_files import noise, read
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from program import has_tiff, refusal, report, run, segment, segment_array, succeed
from scenes import gdal

pytestmark = pytest.mark.skipif(not has_tiff(), reason="built without GDAL")
MAP_INFO = "map info = {UTM, 1, 1, 500000, 4000000, 30, 30, 33, North, WGS-84}"


def write_envi(stem, values, *lines, place=MAP_INFO):
    """The first axis of `values` holds the bands."""
    values.tofile(f"{stem}.dat")
    code = {"uint8": 1, "int16": 2, "float32": 4, "float64": 5, "uint16": 12}[values.dtype.name]
    bands, height, width = values.shape
    head = ["ENVI", f"samples = {width}", f"lines = {height}", f"bands = {bands}", f"data type = {code}"]
    Path(f"{stem}.hdr").write_text("\n".join([*head, "interleave = bsq", "byte order = 0", place, *lines, ""]), "utf-8")


def gdal_mask(name, band=1):
    gdal("gdal_translate", "-of", "GTiff", "-ot", "Byte", "-b", f"mask,{band}", name, "mask.tif")
    return tifffile.imread("mask.tif") > 0


def grown(name, *arguments):
    succeed("grow", name, "o.mha", "--scale", 10, *arguments)
    return read("o.mha")


@pytest.mark.parametrize("driver", ["ENVI", "GTiff", "VRT", "HFA"])
@pytest.mark.parametrize(
    ("text", "stored"),
    [("-3.4e+38", -3.4e38), ("-9999.9", -9999.9), ("-3.40282e+38", np.finfo("float32").min), ("1e20", 1e20)],
)
def test_rounded_no_data_is_left_out_as_in_gdals_mask(driver, text, stored):
    values = noise(1, 10, 12, dtype="float32")
    values[0, :3] = stored
    write_envi("in", values, f"data ignore value = {text}")
    name = {"ENVI": "copy.dat", "GTiff": "copy.tif", "VRT": "copy.vrt", "HFA": "copy.img"}[driver]
    gdal("gdal_translate", "-of", driver, "in.dat", name)
    for source in "in.dat", name:
        assert_array_equal(grown(source) > 0, gdal_mask(source))
        assert (read("o.mha") == 0).sum() == 36


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_tolerance_is_that_of_gdal(dtype):
    values = (-9999 * (1 + 1.1e-7 * np.arange(-12, 12))).astype(dtype).reshape(1, 4, 6)
    write_envi("in", values, "data ignore value = -9999")
    assert_array_equal(grown("in.dat") > 0, gdal_mask("in.dat"))
    assert 0 < (read("o.mha") == 0).sum() < 24


@pytest.mark.parametrize("order", [1, -1])
def test_each_band_has_its_own_no_data(order):
    bands = {name: noise(1, 10, 12, dtype="int16") + 1 for name in ("red", "nir", "dem")}
    bands["red"][0, 6:] = 0
    bands["nir"][0, 8:] = 32767
    bands["dem"][0, :3] = -9999
    for name, value in ("red", 0), ("nir", 32767), ("dem", -9999):
        write_envi(name, bands[name], f"data ignore value = {value}")
    gdal("gdalbuildvrt", "-separate", "a.vrt", *["red.dat", "dem.dat"][::order])
    gdal("gdalbuildvrt", "-separate", "b.vrt", *["red.dat", "nir.dat"][::order])
    assert_array_equal(grown("a.vrt") > 0, gdal_mask("dem.dat"))
    assert_array_equal(grown("a.vrt", "--no-data-in", "any") > 0, gdal_mask("dem.dat") & gdal_mask("red.dat"))
    assert_array_equal(grown("b.vrt") > 0, gdal_mask("nir.dat"))
    assert_array_equal(grown("a.vrt", "--no-data-in", "all") > 0, gdal_mask("dem.dat") | gdal_mask("red.dat"))
    assert "only some bands are segmented with it: 24;" in succeed("grow", "b.vrt", "o.mha", "--scale", 9).stderr
    assert grown("b.vrt", "--no-data", 200).all()
    for band in 1, 2:
        assert_array_equal(grown("a.vrt", "--channel", band) > 0, gdal_mask("a.vrt", band))


def test_each_band_has_its_own_scale_and_no_data_is_a_stored_number():
    stored = noise(2, 10, 12, dtype="uint16") + 1
    stored[:, :2] = 0
    lines = "data gain values = {1, 0.25}", "data offset values = {0, -8}", "band names = {height,\n heat}"
    write_envi("in", stored, "data ignore value = 0", *lines)
    real = np.where(stored > 0, stored * [[[1]], [[0.25]]] + [[[0]], [[-8]]], np.nan).astype("float32")
    write_envi("real", real)
    gdal("gdal_translate", "in.dat", "in.tif")
    expected = grown("real.dat", "--table", "real.csv")
    for name in "in.dat", "in.tif":
        assert_array_equal(grown(name, "--table", "t.csv"), expected)
        assert Path("t.csv").read_text() == Path("real.csv").read_text()
        assert_array_equal(
            segment(name, "--channel", "heat", "--level", 1), segment("real.dat", "--channel", 2, "--level", 1)
        )


def test_a_mask_keeps_its_stored_numbers_and_slices_must_share_a_scale():
    mask = (noise(1, 10, 12) > 30).astype("uint8")
    write_envi("mask", mask, "data offset values = {5}", place="")
    assert_array_equal(segment_array(noise(10, 12), "--mask", "mask.dat") > 0, mask[0])
    Path("slices").mkdir()
    for scale in 1, 2:
        gdal("gdal_translate", "-a_scale", scale, "mask.dat", f"slices/{scale}.tif")
    assert "scale or offset than the first" in refusal("slices", "o.mha")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.bmp", []),
        ("in.png", []),
        ("in.bmp", ["-b", 1, "-b", 1, "-b", 1]),
        ("in.jpg", ["-mask", "mask,1", "-a_nodata", "none"]),
        ("in.png", ["-mask", "mask,1", "-a_nodata", "none"]),
    ],
)
def test_a_picture_has_the_no_data_and_the_mask_that_gdal_gave_it(name, options):
    values = noise(1, 10, 12) | 8
    values[0, :3] = 7
    write_envi("z", values, "data ignore value = 7")
    gdal("gdal_translate", *options, "z.dat", name)
    if name == "in.jpg":  # Its mask lies in the file itself.
        Path("in.jpg.aux.xml").unlink(missing_ok=True)
    assert_array_equal(grown(name) > 0, values[0] != 7)


def test_the_coordinate_epoch_is_kept():
    write_envi("z", noise(1, 10, 12))
    gdal(
        "gdal_translate", "-a_srs", "EPSG:9000", "-a_ullr", 10, 50, 11, 49, "-a_coord_epoch", 2010.5, "z.dat", "in.tif"
    )
    succeed("grow", "in.tif", "o.tif", "--scale", 10, "--polygons", "p.gpkg")
    assert json.loads(gdal("gdalinfo", "-json", "o.tif"))["coordinateEpoch"] == 2010.5
    assert "Coordinate epoch: 2010.5" in gdal("ogrinfo", "-so", "-al", "p.gpkg")


@pytest.mark.parametrize(
    "line",
    [
        MAP_INFO.replace("map info", "map\u00a0info"),
        MAP_INFO.replace("map info", "mapinfo"),
        MAP_INFO.replace(" =", ":"),
        MAP_INFO.replace("500000", "500 000"),
        MAP_INFO.replace(" 4000000", "\u00a04000000"),
        "map info = {UTM, 1, 1, 500000, 4000000}",
        "data ignore value = \u22129999",
        "data gain values = {0,5}",
    ],
)
def test_a_slip_in_an_envi_header_is_refused_by_its_line(line):
    write_envi("in", noise(1, 10, 12), place=line)
    assert "line 8 of " in refusal("in.hdr", "o.tif")


def test_an_envi_header_may_have_capitals_remarks_and_long_lists():
    lines = "description = {\nmap info: none}", "; map info: old", MAP_INFO.title().replace(" 30,", "\n 30,")
    write_envi("in", noise(1, 10, 12), *lines, place="")
    assert report("in.hdr", "o.tif")["spacing"] == [30, 30]


def test_a_vrt_with_decimal_commas_is_refused():
    write_envi("in", noise(1, 10, 12))
    gdal("gdal_translate", "in.dat", "in.vrt")
    before, rest = Path("in.vrt").read_text().split("<GeoTransform>")
    Path("in.vrt").write_text(f"{before}<GeoTransform>1000,5, 2,5, 0, 2000,5, 0, -2,5{rest[rest.index('</Geo') :]}")
    assert "six numbers" in refusal("in.vrt", "o.tif")


@pytest.mark.parametrize(("name", "world"), [("in.png", "in.pgw"), ("in.tif", "in.tfw"), ("in.jpg", "in.wld")])
def test_a_world_file_is_read_whole_or_refused(name, world):
    Image.fromarray(noise(10, 12)).save(name)
    Path(world).write_text("2,5\n0\n0\n-2.5 metres\n\n500000\n4000000\n")
    assert_allclose(report(name, "o.tif")["spacing"], [2.5, 2.5])
    for text, message in (
        ("2.5\n0\n0\n-2.5\n500 000\n4000000\n", "line 5 of "),
        ("2.5\n0\n0\n\u22122.5\n500000\n4000000\n", "line 4 of "),
        ("2.5 0 0 -2.5 500000 4000000\n", "line 1 of "),
        ("2.5\n0\n0\n-2.5\n500000\n", "only 5 of its six"),
    ):
        Path(world).write_text(text, "utf-8")
        assert message in refusal(name, "o.tif")


@pytest.mark.skipif("(OpenSlide" not in run("info").stdout, reason="OpenSlide is absent")
def test_tiled_labels_declare_their_no_data():
    """A tiled picture of this size is read as a slide, whose labels are tiled too."""
    place = ["-a_srs", "EPSG:32633", "-a_ullr", 0, 8192, 8192, 0]
    layout = ["-co", "TILED=YES", "-co", "COMPRESS=DEFLATE", "-co", "PHOTOMETRIC=RGB"]
    gdal("gdal_create", "-outsize", 8192, 8192, "-bands", 3, "-burn", 240, *place, *layout, "in.tif")
    succeed("nuclei", "in.tif", "o.tif", "--mpp", 0.25)
    with tifffile.TiffFile("o.tif") as file:
        assert file.pages[0].is_tiled
        assert file.pages[0].tags["GDAL_NODATA"].value == "0"
