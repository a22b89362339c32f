# SPDX-License-Identifier: Apache-2.0
"""Labels and measurements of scenes on a map."""

import geopandas
import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import shapely
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from program import has_tiff, limit_file_size, refusal, succeed
from scenes import describe, fields, gdal, grow, read_bands, read_table, write_geotiff
from scipy import ndimage

pytestmark = pytest.mark.skipif(not has_tiff(), reason="built without GDAL")


def test_labels_are_a_cloud_optimized_geotiff():
    write_geotiff("in.tif", fields(530, 600, 1))
    succeed("watershed", "in.tif", "o.tif", "--level", 5)
    succeed("watershed", "in.tif", "streamed.tif", "--level", 5, "--memory", "8M", "--threads", 1)
    assert describe("o.tif")["metadata"]["IMAGE_STRUCTURE"]["LAYOUT"] == "COG"
    with tifffile.TiffFile("o.tif") as file, open("o.tif", "rb") as own, open("streamed.tif", "rb") as streamed:
        pages = list(file.pages)
        assert [page.shape for page in pages] == [(530, 600), (265, 300), (132, 150)]
        assert all(page.is_tiled for page in pages)
        # The directories come first, and then the tiles from the coarsest overview on.
        offsets = [page.offset for page in pages] + [offset for page in pages[::-1] for offset in page.dataoffsets]
        assert offsets == sorted(offsets)
        assert np.isin(pages[1].asarray(), pages[0].asarray()).all()
        assert own.read() == streamed.read()
    for limit in (2000, 200_000):
        assert "cannot write 'o.tif'" in refusal("in.tif", "o.tif", status=1, **limit_file_size(limit))


def test_other_labels_are_in_strips_that_itk_snap_reads():
    tifffile.imwrite("in.tif", fields(30, 40, 1)[..., 0])
    succeed("watershed", "in.tif", "o.tif")
    with tifffile.TiffFile("o.tif") as file:
        assert not file.pages[0].is_tiled and file.pages[0].planarconfig == 1


def test_bands_of_sentinel_2_keep_their_crs():
    if "JP2OpenJPEG" not in gdal("gdalinfo", "--formats"):
        pytest.skip("this GDAL has no driver for JPEG 2000")
    write_geotiff("in.tif", fields(40, 50, 2) * 100)
    lossless = ["-co", "QUALITY=100", "-co", "REVERSIBLE=YES", "-co", "NBITS=15"]
    for band in (1, 2):
        gdal("gdal_translate", "-of", "JP2OpenJPEG", "-b", band, *lossless, "in.tif", f"B0{band}.jp2")
    gdal("gdalbuildvrt", "-separate", "bands.vrt", "B01.jp2", "B02.jp2")
    assert_array_equal(grow("bands.vrt"), grow("in.tif"))
    succeed("grow", "B01.jp2", "o.tif")
    with rasterio.open("o.tif") as labels, rasterio.open("in.tif") as scene:
        assert (labels.crs, labels.transform) == (scene.crs, scene.transform)


@pytest.mark.parametrize(
    ("crs", "corners"),
    [("EPSG:4326", (10, 70, 11, 60)), ("EPSG:3857", (1e6, 9e6, 1.1e6, 8e6)), ("EPSG:2263", (1e6, 2e5, 1.001e6, 1.9e5))],
)
def test_areas_are_in_square_metres(crs, corners):
    write_geotiff("small.tif", fields(160, 16, 1))
    gdal("gdal_translate", "-a_srs", crs, "-a_ullr", *corners, "small.tif", "in.tif")
    succeed("grow", "in.tif", "o.tif", "--scale", 20, "--polygons", "grown.gpkg")
    succeed("measure", "o.tif", "--polygons", "measured.gpkg")
    for name in ("grown.gpkg", "measured.gpkg"):
        layer = geopandas.read_file(name)
        shapes = layer.segmentize((corners[2] - corners[0]) / 16).to_crs(4326)
        assert_allclose(layer["area"], [pyproj.Geod(ellps="WGS84").geometry_area_perimeter(s)[0] for s in shapes], 1e-4)
        assert_allclose(layer["centroid_y"], [shape.centroid.y for shape in layer.geometry])


def test_measure_takes_rasters_on_other_grids_and_their_normalised_difference():
    write_geotiff("in.tif", fields(40, 60, 2))
    labels = grow("in.tif", "--scale", 20)
    succeed("grow", "in.tif", "o.tif", "--scale", 20)
    heights = np.arange(20 * 20, dtype="int16").reshape(20, 20)
    profile = {"width": 20, "height": 20, "count": 1, "dtype": "int16", "nodata": 7, "crs": "EPSG:32633"}
    with rasterio.open("coarse.tif", "w", transform=rasterio.Affine(4, 0, 5e5, 0, -6, 4e6), **profile) as file:
        file.write(heights, 1)
        file.scales = [0.5]
    gdal("gdalwarp", "-t_srs", "EPSG:4326", "-ts", 400, 400, "coarse.tif", "degrees.tif")
    options = ["--normalised-difference", "2,1", "--table", "t.csv"]
    assert "another grid" in succeed("measure", "o.tif", "in.tif", "coarse.tif", "degrees.tif", *options).stderr

    table = pd.read_csv("t.csv")
    fine = np.pad(heights.repeat(2, 0).repeat(2, 1), [(0, 0), (0, 20)], constant_values=7)  # It covers two thirds.
    counts, sums = (ndimage.sum_labels(values * (fine != 7), labels, table["label"]) for values in (1, fine / 2))
    for column in (3, 4):
        assert_array_equal(table[f"pixels_{column}"], counts)
        assert_array_equal(table[f"sum_{column}"], sums)
    a, b = (ndimage.mean(read_bands("in.tif")[..., band], labels, table["label"]) for band in (1, 0))
    assert_allclose(table["normalised_difference_2_1"], (a - b) / (a + b))
    assert "channel 2, but 1" in refusal("o.tif", "coarse.tif", *options, command="measure")


@pytest.mark.parametrize("name", ["p.gpkg", "p.geojson"])
@pytest.mark.parametrize(
    "job",
    [
        ["watershed", "--lines", "--level", 3],
        ["watershed", "--markers", "seeds.tif", "--smooth-polygons"],
        ["grow", "--smooth-polygons"],
        ["nuclei", "--stain", "fluorescence"],
        ["raytrace", "--sparse", "--unvisited", 9999],
    ],
    ids=lambda job: " ".join(map(str, job[:2])),
)
def test_every_command_writes_a_coverage_of_its_labels(job, name):
    if job[0] == "raytrace" and "--sparse" not in succeed("raytrace", "--help").stdout:
        pytest.skip("built without ray tracing")
    y, x = np.indices((96, 96))
    write_geotiff(
        "in.tif", fields(96, 96, 1) // 8 + np.uint16(150) * (np.hypot(y % 32 - 16, x % 32 - 16) < 9)[..., None]
    )
    write_geotiff(
        "seeds.tif", ((y % 16 == 8) & (x % 16 == 8))[..., None] * np.uint16(10 + (x + y) // 16 % 3)[..., None]
    )
    succeed(job[0], "in.tif", "o.tif", *job[1:], "--polygons", name, "--table", "t.csv")
    layer = geopandas.read_file(name).to_crs(32633).sort_values("label")
    assert len(layer) > 2 and layer.is_valid.all() and shapely.coverage_is_valid(layer.geometry.to_numpy())
    gdal("gdal_create", "-if", "o.tif", "-burn", 0, "burnt.tif")
    gdal("gdal_rasterize", "-a", "label", "-add", name, "burnt.tif")
    assert_array_equal(read_bands("burnt.tif"), read_bands("o.tif"))
    for column, expected in read_table("t.csv").items():
        assert_allclose(layer[column][: len(expected)], expected, 1e-5, 1e-6)


@pytest.mark.parametrize("options", [[], ["--no-alpha"], ["--no-data", 5], ["--channel", "N,R"]])
def test_resampled_image_is_read_as_on_its_own_grid(options):
    values = fields(20, 30, 2, "float32").transpose(2, 0, 1)
    values[0, 3:9] = np.nan
    for name, size in (("coarse.tif", 2), ("fine.tif", 1)):
        own = values.repeat(3 - size, 1).repeat(3 - size, 2)
        place = {"crs": "EPSG:32633", "transform": rasterio.Affine(size, 0, 5e5, 0, -size, 4e6), "nodata": np.nan}
        with rasterio.open(name, "w", "GTiff", *own.shape[::-1], dtype="float32", **place) as file:
            file.write(own)
            file.descriptions = ["R", "N"]
    succeed("grow", "fine.tif", "o.tif", "--channel", 2, "--scale", 20)
    tables = [
        succeed("measure", "o.tif", name, "--table", "-", "-q", *options).stdout for name in ("coarse.tif", "fine.tif")
    ]
    assert tables[0] == tables[1]
    gdal("gdal_translate", "-a_ullr", 6e5, 4e6, 6.1e5, 3.9e6, "coarse.tif", "far.tif")
    assert "lies elsewhere" in refusal("o.tif", "far.tif", "--table", "-", command="measure")


def test_labels_without_a_crs_take_the_images():
    write_geotiff("small.tif", fields(20, 30, 1))
    gdal("gdal_translate", "-a_srs", "EPSG:4326", "-a_ullr", 10, 50, 10.1, 49.9, "small.tif", "in.tif")
    succeed("grow", "in.tif", "o.nrrd", "--table", "grown.csv")
    succeed("measure", "o.nrrd", "in.tif", "--polygons", "p.gpkg")
    layer = geopandas.read_file("p.gpkg").sort_values("label")
    assert layer.crs == "EPSG:4326"
    assert_allclose(layer["area"], read_table("grown.csv")["area"])
