# SPDX-License-Identifier: Apache-2.0
"""`cudaseg grow --polygons`, against GDAL's rasteriser and GEOS's idea of a valid polygon."""

import contextlib
import json
import sqlite3
from pathlib import Path

import numpy as np
import pytest
import shapely
from image_files import noise, write_mha
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from program import has_tiff, limit_file_size, refusal, succeed
from scenes import describe, fields, gdal, grow, read_bands, read_table, write_geotiff

pytestmark = pytest.mark.skipif(not has_tiff(), reason="built without GDAL")


def features(path):
    found = json.loads(Path(path).read_text())["features"]
    return sorted(found, key=lambda feature: feature["properties"]["label"])


def signed_area(ring):
    x, y = (np.array(ring) - ring[0]).T
    return (x[:-1] * y[1:] - x[1:] * y[:-1]).sum() / 2


def test_hole_that_touches_the_outside_at_a_corner_is_its_own_ring():
    Image.fromarray(np.array([[0, 9, 9], [9, 0, 9], [9, 9, 9]], "uint8")).save("in.png")
    grow("in.png", "--scale", 50, "--no-data", 0, "--polygons", "p.geojson")
    (feature,) = features("p.geojson")
    assert feature["geometry"]["coordinates"] == [
        [[1, 0], [3, 0], [3, 3], [0, 3], [0, 1], [1, 1], [1, 0]],
        [[2, 1], [1, 1], [1, 2], [2, 2], [2, 1]],
    ]


@pytest.mark.parametrize("name", ["p.gpkg", "p.geojson"])
@pytest.mark.parametrize("seed", range(3))
def test_polygons_are_valid_and_cover_exactly_their_labels(name, seed):
    """Near the density at which one value spans the image, segments are full of holes and pinches."""
    values = np.random.default_rng(seed).choice([0, 50, 200], (40, 50, 1), p=[0.1, 0.28, 0.62]).astype("uint8")
    write_geotiff("in.tif", values, "-a_nodata", 0)
    succeed("grow", "in.tif", "o.tif", "--scale", 1, "--shape", 0, "--polygons", name, "--table", "t.csv")
    if name == "p.geojson":  # Back from WGS 84 to the corners of the pixels.
        gdal("ogr2ogr", "-t_srs", "EPSG:32633", "-lco", "COORDINATE_PRECISION=3", "utm.geojson", name)
        name = "utm.geojson"
    gdal("gdal_create", "-if", "o.tif", "-burn", 0, "burnt.tif")
    gdal("gdal_rasterize", "-a", "label", "-add", name, "burnt.tif")
    assert_array_equal(read_bands("burnt.tif"), read_bands("o.tif"))

    gdal("ogr2ogr", "-makevalid", "-lco", "RFC7946=NO", "valid.geojson", name)
    assert "32633" in json.loads(Path("valid.geojson").read_text())["crs"]["properties"]["name"]
    gdal("ogr2ogr", "same.geojson", name)
    assert features("valid.geojson") == features("same.geojson")

    table = read_table("t.csv")
    found = features("same.geojson")
    for column, expected in table.items():
        assert_allclose([feature["properties"][column] for feature in found], expected)
    areas = [[signed_area(ring) for ring in feature["geometry"]["coordinates"]] for feature in found]
    assert_allclose([sum(rings) for rings in areas], table["area"])
    assert max(map(len, areas)) > 5
    assert all(hole < 0 for rings in areas for hole in rings[1:])


@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:32633+5773", "+proj=laea +lat_0=10 +lon_0=20 +datum=WGS84"])
def test_geojson_is_in_longitude_and_latitude(crs):
    write_geotiff("in.tif", np.ones((4, 5, 1), "uint8"), crs=crs)
    grow("in.tif", "--scale", 50, "--polygons", "p.geojson")
    (feature,) = features("p.geojson")
    corners = describe("in.tif")["wgs84Extent"]["coordinates"][0]
    assert_allclose(sorted(feature["geometry"]["coordinates"][0][:4]), sorted(corners[:4]), atol=1e-6)
    assert "crs" not in json.loads(Path("p.geojson").read_text())


def test_long_side_in_geojson_follows_the_edge_of_its_pixels():
    write_geotiff("small.tif", np.ones((2, 400, 1), "uint8"))
    gdal("gdal_translate", "-a_ullr", 300000, 6002000, 700000, 6000000, "small.tif", "in.tif")
    grow("in.tif", "--scale", 5000, "--polygons", "p.geojson")
    gdal("ogr2ogr", "-segmentize", 0.01, "-t_srs", "EPSG:32633", "utm.geojson", "p.geojson")
    (feature,) = features("utm.geojson")
    northing = np.array(feature["geometry"]["coordinates"][0])[:, 1]
    assert_allclose([northing.min(), northing.max()], [6000000, 6002000], rtol=0, atol=50)


@pytest.mark.parametrize("name", ["p.gpkg", "p.geojson"])
def test_polygons_form_a_coverage_in_any_projection(name):
    values = fields(70, 150, 1)
    values[20:30, 40:50], values[55:60], values[60:, :100] = 0, 500, 900  # A hole, and sides that are divided.
    write_geotiff("in.tif", values, "-a_nodata", 0)
    labels = grow("in.tif", "--scale", 12, "--polygons", name)
    gdal("ogr2ogr", "-t_srs", "EPSG:3035", "-lco", "RFC7946=NO", "other.geojson", name)
    polygons = [shapely.geometry.shape(feature["geometry"]) for feature in features("other.geojson")]
    assert len(polygons) == labels.max() > 100
    assert shapely.is_valid(polygons).all()
    assert shapely.coverage_is_valid(polygons)
    assert len(shapely.coverage_union_all(polygons).interiors) == 1


def test_geopackage_has_version_1_2():
    write_geotiff("in.tif", np.ones((4, 5, 1), "uint8"))
    grow("in.tif", "--polygons", "p.gpkg")
    with contextlib.closing(sqlite3.connect("p.gpkg")) as file:
        assert file.execute("pragma user_version").fetchone() == (10200,)


def test_geojson_refuses_what_has_no_longitude_and_latitude():
    write_geotiff("small.tif", np.ones((4, 5, 1), "uint8"), crs="+proj=ortho +datum=WGS84")
    gdal("gdal_translate", "-a_ullr", -9e6, 9e6, 9e6, -9e6, "small.tif", "in.tif")  # The corners are off the globe.
    assert ".gpkg" in refusal("in.tif", "o.tif", "--scale", 50, "--polygons", "p.geojson", command="grow")
    write_geotiff("in.tif", np.ones((4, 5, 1), "uint8"), crs='LOCAL_CS["site",UNIT["metre",1]]')
    assert ".gpkg" in refusal("in.tif", "o.tif", "--scale", 50, "--polygons", "p.geojson", command="grow")


def test_geojson_takes_map_coordinates_without_a_crs_only_if_they_can_be_degrees():
    Image.fromarray(np.ones((2, 3), "uint8")).save("in.png")
    Path("in.pgw").write_text("30\n0\n0\n-30\n500015\n3999985\n")
    assert "-a_srs" in refusal("in.png", "o.tif", "--scale", 50, "--polygons", "p.geojson", command="grow")
    grow("in.png", "--scale", 50, "--polygons", "p.gpkg")
    assert "(500000.000000, 3999940.000000)" in gdal("ogrinfo", "-so", "-al", "p.gpkg")
    Path("in.pgw").write_text("0.5\n0\n0\n-0.5\n15.25\n35.75\n")
    grow("in.png", "--scale", 50, "--polygons", "p.geojson")
    corners = features("p.geojson")[0]["geometry"]["coordinates"][0]
    assert set(map(tuple, corners)) == {(15, 35), (15, 36), (16.5, 35), (16.5, 36)}


def test_medical_image_gives_physical_positions():
    write_mha("in.mha", np.ones((2, 3), "uint8"), ElementSpacing="2 4", Offset="11 22")
    grow("in.mha", "--scale", 50, "--polygons", "p.geojson")
    assert features("p.geojson")[0]["geometry"]["coordinates"] == [[[10, 20], [16, 20], [16, 28], [10, 28], [10, 20]]]


def test_volume_is_refused():
    write_mha("in.mha", noise(3, 4, 5))
    assert "needs a 2D image" in refusal("in.mha", "o.mha", "--scale", 5, "--polygons", "p.gpkg", command="grow")


@pytest.mark.parametrize("name", ["p.gpkg", "p.geojson"])
def test_full_disk_leaves_the_earlier_file(name):
    write_mha("in.mha", noise(40, 40))
    arguments = ["in.mha", "o.mha", "--scale", 1, "--polygons", name]
    succeed("grow", *arguments)
    size = Path(name).stat().st_size
    for limit in (8000, size // 2, size - 2):
        assert f"cannot write '{name}'" in refusal(*arguments, command="grow", status=1, **limit_file_size(limit))
