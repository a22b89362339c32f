# SPDX-License-Identifier: Apache-2.0
"""Files of polygons as zones, masks, markers and references, against GDAL's rasteriser."""

import json
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from image_files import noise, read, write_mha
from numpy.testing import assert_allclose, assert_array_equal
from program import has_tiff, refusal, succeed
from scenes import fields, gdal, grow, read_bands, read_table, write_geotiff

pytestmark = pytest.mark.skipif(not has_tiff(), reason="built without GDAL")


def parcels(**columns):
    """Two overlap, one has a hole, and one has two parts of which one is off the scene."""
    discs = shapely.buffer(
        shapely.points([500020.3, 500045.1, 500080.2, 500300], [3999970.2, 3999950, 3999910, 4e6]), 19
    )
    shapes = [discs[0], discs[1] - discs[1].buffer(-12), discs[2] | discs[3]]
    return geopandas.GeoDataFrame(columns, geometry=shapes, crs="EPSG:32633")


@pytest.fixture
def burnt():
    """Writes the scene, and gives the parcels' numbers on it."""
    write_geotiff("in.tif", fields(40, 50, 2))
    parcels(number=[1, 2, 3]).to_file("numbered.gpkg")
    gdal("gdal_create", "-if", "in.tif", "-bands", 1, "-burn", 0, "burnt.tif")
    gdal("gdal_rasterize", "-a", "number", "numbered.gpkg", "burnt.tif")
    return read_bands("burnt.tif")[..., 0].astype(int)


def zones_in_table(*arguments):
    labels = grow("in.tif", "--scale", 20, "--table", "t.csv", "--zones", *arguments)
    return pd.read_csv("t.csv", dtype=str, keep_default_na=False)["zone"].to_numpy()[labels - 1]


@pytest.mark.parametrize("crs", [32633, 4326, 3035])
@pytest.mark.parametrize("name", ["p.gpkg", "p.shp", "p.shp.zip", "p.geojson", "p.fgb"])
def test_zones_and_masks_are_reprojected_and_rasterised(name, crs, burnt):
    parcels(ID=[1, 2, 3]).to_crs(crs).to_file(name, **({"SPATIAL_INDEX": "NO"} if "fgb" in name else {}))
    assert_array_equal(zones_in_table(name).astype(int), burnt)
    assert_array_equal(read("labels.mha"), grow("in.tif", "--scale", 20, "--zones", "burnt.tif"))
    assert_array_equal(grow("in.tif", "--scale", 20, "--mask", name) > 0, burnt > 0)


@pytest.mark.parametrize("name", ["p.gpkg", "p.shp", "p.geojson"])
@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"crop": ["a", "b", "c"]}, ["0", "1", "2", "3"]),
        ({"Id": [0, 0, 0], "area": [5, 6, 7]}, ["0", "1", "2", "3"]),
        ({"parcel_id": [2**40, 8, 9]}, ["0", str(2**40), "8", "9"]),
        ({"parcel_id": [2**55 + 1, 8, 9]}, ["", str(2**55 + 1), "8", "9"]),
        ({"zone": [0, 1, -2]}, ["", "0", "1", "-2"]),
        ({"GEOID": ['Süd, "alt"', "007", "=1+1"]}, ["", 'Süd, "alt"', "007", "'=1+1"]),
    ],
)
def test_table_has_the_ids_of_the_zones(name, columns, expected, burnt):
    parcels(**columns).to_file(name)
    assert_array_equal(zones_in_table(name), np.array(expected)[burnt])


def test_features_with_one_id_are_one_zone_and_text_stays_text_in_polygons(burnt):
    parcels(id=[1, 2, 3], crop=["=rye", "=rye", "2024-01-01"]).to_file("p.geojson")
    labels = grow("in.tif", "--scale", 1e4, "--zones", "p.geojson", "--id-field", "crop", "--polygons", "out.gpkg")
    assert len(np.unique(labels[(burnt == 1) | (burnt == 2)])) == 1
    zones = geopandas.read_file("out.gpkg").set_index("label").sort_index()["zone"].fillna("none").to_numpy()
    assert_array_equal(zones[labels - 1], np.array(["none", "=rye", "=rye", "2024-01-01"])[burnt])


def test_own_ids_of_features_are_kept(burnt):
    parcels(fid=[11, 12, 15]).to_file("p.gpkg")
    listed = json.loads(parcels().to_json(to_wgs84=True))
    for feature, own in zip(listed["features"], (11, 12, 15), strict=True):
        feature["id"] = own
    Path("p.geojson").write_text(json.dumps(listed))
    for name in ("p.gpkg", "p.geojson"):
        assert_array_equal(zones_in_table(name).astype(int), np.array([0, 11, 12, 15])[burnt])


def test_polygons_without_a_crs_are_taken_to_have_the_images(burnt):
    parcels(id=[1, 2, 3]).to_file("p.shp")
    Path("p.prj").unlink()
    Path("p.geojson").write_text(parcels().set_crs(None, allow_override=True).to_json(drop_id=True))
    for name in ("p.shp", "p.geojson"):
        assert_array_equal(zones_in_table(name).astype(int), burnt)
        assert "has no coordinate reference system" in succeed("grow", "in.tif", "o.mha", "--zones", name).stderr


@pytest.mark.parametrize("name", ["p.gpkg", "p.geojson"])
@pytest.mark.parametrize("image", ["in.tif", "in.mha"])
@pytest.mark.parametrize("smoothing", [[], ["--smooth-polygons"]])
def test_our_own_polygons_come_back_as_their_labels(name, image, smoothing, burnt):
    write_mha("in.mha", fields(40, 50, 1)[..., 0], ElementSpacing="2 4", Offset="11 22")
    labels = grow(image, "--scale", 20, "--polygons", name, *smoothing)
    assert_array_equal(grow(image, "--scale", 1e5, "--zones", name), labels)


def test_layer_of_a_geopackage_is_named_only_if_several_have_polygons(burnt):
    parcels().centroid.to_file("farm.gpkg", layer="wells")
    parcels().to_file("farm.gpkg", layer="fields")
    assert_array_equal(zones_in_table("farm.gpkg").astype(int), burnt)
    parcels().buffer(5).to_file("farm.gpkg", layer="margins")
    assert "'farm.gpkg:fields'" in refusal("in.tif", "o.tif", "--zones", "farm.gpkg", command="grow")
    assert_array_equal(zones_in_table("farm.gpkg:fields").astype(int), burnt)
    assert "no layer 'lakes'" in refusal("in.tif", "o.tif", "--mask", "farm.gpkg:lakes", command="grow")
    for option in ("--zones", "--mask"):
        assert "input" in refusal(
            "in.tif", "o.tif", option, "farm.gpkg:fields", "--polygons", "farm.gpkg", command="grow"
        )


def test_markers_references_and_measured_labels(burnt):
    parcels(name_id=["c", "a", "b"]).to_crs(4326).to_file("p.gpkg")
    for given in ("p.gpkg", "burnt.tif"):
        succeed("watershed", "in.tif", f"{given}.mha", "--markers", given)
        succeed("tune", "in.tif", given, "--trials", 4, "--table", f"{given}.csv")
        succeed("measure", given, "in.tif", "--table", f"{given}.measured.csv")
    assert_array_equal(read("p.gpkg.mha"), read("burnt.tif.mha"))
    assert Path("p.gpkg.csv").read_text() == Path("burnt.tif.csv").read_text()
    table = pd.read_csv("p.gpkg.measured.csv")
    assert table.pop("id").tolist() == ["c", "a", "b"]
    assert table.equals(pd.read_csv("burnt.tif.measured.csv"))


@pytest.mark.parametrize("emulated", [False, True])
def test_streamed_table_has_the_same_zones_and_centroids(emulated):
    write_geotiff("in.tif", fields(400, 120, 1))
    parcels(id=[5, 6, 7]).to_file("p.gpkg")
    options = ["--scale", 40, "--zones", "p.gpkg", "--backend", "cuda" if emulated else "cpu"]
    whole = succeed("grow", "in.tif", "o.mha", *options, "--table", "whole.csv", emulated=emulated)
    streamed = succeed("grow", "in.tif", "o.mha", *options, "--table", "t.csv", "--memory", "6M", emulated=emulated)
    assert "streamed" in streamed.stdout and "streamed" not in whole.stdout
    assert Path("t.csv").read_text() == Path("whole.csv").read_text()
    labels, table = read("o.mha"), read_table("t.csv")
    assert set(table["zone"]) == {0, 5, 6, 7}
    assert_allclose(table["centroid_x"][0], 500001 + 2 * np.nonzero(labels == 1)[1].mean())


def test_what_cannot_be_used_is_refused_with_its_cause(burnt):
    parcels(crop=["a", None, "b"]).to_file("p.shp")
    parcels().translate(1e5).to_file("far.gpkg")
    parcels().centroid.to_file("points.gpkg")
    Path("cut.gpkg").write_bytes(Path("numbered.gpkg").read_bytes()[:5000])
    Path("alone.shp").write_bytes(Path("p.shp").read_bytes())
    write_mha("plain.mha", noise(40, 50))
    write_mha("volume.mha", noise(3, 40, 50))
    Path("box.json").write_text(shapely.to_geojson(shapely.box(1, 1, 9, 9)))
    for arguments, cause in [
        (["numbered.gpkg"], "holds polygons"),
        (["in.tif", "--zones", "far.gpkg"], "lies on the image"),
        (["in.tif", "--zones", "points.gpkg"], "no region in"),
        (["in.tif", "--zones", "cut.gpkg"], "'cut.gpkg'"),
        (["in.tif", "--zones", "alone.shp"], "lacks one of its files"),
        (["in.tif", "--zones", "absent.shp"], "'absent.shp'"),
        (["in.tif", "--zones", "p.shp", "--id-field", "Crop"], "no attribute 'Crop'; it has crop"),
        (["in.tif", "--zones", "p.shp", "--id-field", "crop"], "no value for 'crop'"),
        (["in.tif", "--zones", "burnt.tif", "--id-field", "crop"], "no file of polygons"),
        (["plain.mha", "--zones", "p.shp"], "not placed on a map"),
        (["volume.mha", "--zones", "box.json"], "2D"),
    ]:
        assert cause in refusal(arguments[0], "o.mha", *arguments[1:], command="grow")


def test_later_feature_wins_whatever_the_spatial_index_and_ids_hold_for_the_whole_layer(burnt):
    corners = np.random.default_rng(0).uniform((499900, 3999800), (500200, 4000100), (300, 2))
    shapes = [*shapely.box(*corners.T, *(corners + 40).T), shapely.box(0, 0, 1, 1)]
    columns = {"valid": np.arange(301) == 0, "farm_id": [*range(1000, 1300), 1000], "parcel_id": np.arange(301) + 1}
    geopandas.GeoDataFrame(columns, geometry=shapes, crs=32633).to_file("p.gpkg")
    gdal("gdal_create", "-if", "in.tif", "-bands", 1, "-burn", 0, "burnt.tif")
    gdal("gdal_rasterize", "-a", "parcel_id", "-sql", "select * from p order by fid", "p.gpkg", "burnt.tif")
    assert_array_equal(zones_in_table("p.gpkg").astype(int), read_bands("burnt.tif")[..., 0])


@pytest.mark.parametrize(
    ("crs", "corners"),
    [(4326, (179, 1, 181, 0)), (4326, (250, 1, 251, 0)), (4326, (0, 90, 360, -90)), (32660, (7.9e5, 2e5, 8.9e5, 1e5))],
)
def test_longitudes_wrap_around(crs, corners, burnt):
    gdal("gdal_translate", "-a_srs", f"EPSG:{crs}", "-a_ullr", *corners, "in.tif", "far.tif")
    labels = grow("far.tif", "--scale", 20, "--polygons", "p.geojson")
    assert_array_equal(grow("far.tif", "--scale", 1e5, "--zones", "p.geojson"), labels)


def test_polygon_that_reaches_beyond_the_projection_still_counts(burnt):
    land = shapely.Polygon([(-10, 0), (105, 0), (140, 70), (-10, 70)])
    geopandas.GeoSeries([land], crs=4326).to_file("land.gpkg")
    assert grow("in.tif", "--mask", "land.gpkg").all()


def test_text_in_an_unstated_encoding_is_refused(burnt):
    parcels(crop=["Süd", "a", "b"]).to_file("p.shp", encoding="cp1252")
    assert "Süd" in zones_in_table("p.shp", "--id-field", "crop")
    Path("p.cpg").unlink()
    assert ".cpg" in refusal("in.tif", "o.tif", "--zones", "p.shp", "--id-field", "crop", command="grow")


def test_geopackage_with_other_layers_is_not_replaced(burnt):
    assert "--overwrite" in refusal("in.tif", "o.tif", "--polygons", "numbered.gpkg", command="grow")
    grow("in.tif", "--polygons", "numbered.gpkg", "--overwrite")
    grow("in.tif", "--polygons", "numbered.gpkg")
