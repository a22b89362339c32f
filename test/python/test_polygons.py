# SPDX-License-Identifier: Apache-2.0
"""`cudaseg.polygons`, and polygons as inputs, against GEOS, GDAL's rasteriser and pyproj's geodesics."""

import json
import pickle
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import rasterio.features
import rioxarray  # noqa: F401  It gives xarray its accessor.
import shapely
import SimpleITK
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import measure

import cudaseg
import cudaseg.dask


def shapes_of(collection):
    return {f["properties"]["label"]: shapely.geometry.shape(f["geometry"]) for f in collection["features"]}


def random_labels(seed):
    """From noise, which is full of holes and pinches, to blobs."""
    random = np.random.default_rng(seed)
    size = random.integers(1, 40, 2)
    heights = ndimage.gaussian_filter(random.random((random.integers(2, 6), *size)), [0, *[seed % 4 * 0.7] * 2])
    return heights.argmax(0) + seed // 4 % 2


def on_map(values, crs="EPSG:32633", corner=(500000, 4100000), pixel=(10, 10)):
    height, width = values.shape[-2:]
    x, y = corner[0] + (np.arange(width) + 0.5) * pixel[0], corner[1] - (np.arange(height) + 0.5) * pixel[1]
    return xr.DataArray(values, {"x": x, "y": y}, ("band", "y", "x")[-values.ndim :]).rio.write_crs(crs)


@pytest.mark.parametrize("smooth", [False, True])
def test_polygons_are_a_valid_coverage_of_exactly_their_labels(smooth):
    for seed in range(200):
        labels = random_labels(seed)
        shapes = shapes_of(cudaseg.polygons(labels, smooth=smooth))
        assert list(shapes) == np.unique(labels[labels > 0]).tolist()
        y, x = np.indices(labels.shape) + 0.5
        for label, shape in shapes.items():
            assert shape.is_valid, (seed, shapely.is_valid_reason(shape))
            assert_array_equal(shapely.contains_xy(shape, x, y), labels == label)
            parts = shapely.get_parts(shape)
            assert len(parts) == measure.label(labels == label, connectivity=1).max()
            assert all(part.exterior.is_ccw and not any(hole.is_ccw for hole in part.interiors) for part in parts)
            assert smooth or shape.area == (labels == label).sum()
        assert not shapes or shapely.coverage_is_valid(list(shapes.values())), seed
        if labels.min() > 0:
            assert shapely.coverage_union_all(list(shapes.values())).equals(shapely.box(0, 0, *labels.shape[::-1]))


def test_smoothing_straightens_a_slope_rounds_a_disc_and_keeps_a_roof():
    y, x = np.indices((100, 200)) + 0.5
    labels = np.where(y > 0.17 * x + 60, 1, 0) + 2 * (np.hypot(x - 50, y - 30) < 20)
    labels[10:30, 120:160] = 3
    shapes = shapes_of(cudaseg.polygons(labels, smooth=True))
    assert shapely.get_num_coordinates(shapes[1]) <= 10
    assert_allclose([shapes[2].length, shapes[2].area], [2 * np.pi * 20, np.pi * 20**2], rtol=0.015)
    assert shapes[3].equals_exact(shapely.Polygon([(120, 10), (160, 10), (160, 30), (120, 30)]), 0)


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "uint64", "float32"])
def test_labels_of_any_type(dtype):
    (feature,) = cudaseg.polygons(np.array([[0, 1, 1]], dtype))["features"]
    assert json.loads(json.dumps(feature)) == {
        "type": "Feature",
        "properties": {"label": 1},
        "geometry": {"type": "Polygon", "coordinates": [[[1, 0], [3, 0], [3, 1], [1, 1], [1, 0]]]},
    }


def test_coordinates_are_those_of_the_image():
    labels = np.ones((2, 3), "uint8")
    image = SimpleITK.GetImageFromArray(labels)
    image.SetSpacing((2, 4))
    image.SetOrigin((11, 22))
    assert shapes_of(cudaseg.polygons(image))[1].bounds == (10, 20, 16, 28)
    shape = shapes_of(cudaseg.polygons(labels, transform=rasterio.Affine(10, 0, 100, 0, -10, 500)))[1]
    assert shape.bounds == (100, 480, 130, 500) and shape.exterior.is_ccw
    assert shapes_of(cudaseg.polygons(on_map(labels).T))[1].bounds == (500000, 4099980, 500030, 4100000)


def test_geopandas_takes_the_features_with_their_table_and_crs():
    labels = on_map(random_labels(7))
    table = cudaseg.measure(labels, np.where(labels == 1, np.nan, 5.0))
    features = cudaseg.polygons(labels, pd.DataFrame(table)[::-1], smooth=True)
    frame = geopandas.GeoDataFrame.from_features(features, crs=features.crs)
    assert_array_equal(frame["pixels"], table["pixels"])
    assert shapely.coverage_is_valid(frame.to_crs(3035).geometry.to_numpy())
    Path("p.geojson").write_text(json.dumps(features, allow_nan=False))
    assert geopandas.read_file("p.geojson").crs == frame.crs == "EPSG:32633"
    assert pickle.loads(pickle.dumps(features)).crs == features.crs


def test_what_is_no_picture_of_labels_is_refused():
    for labels, cause in [(np.ones((2, 3, 4)), "2D"), (np.full((2, 2), -1), "-1"), (np.full((2, 2), 0.5), "0.5")]:
        with pytest.raises(ValueError, match=cause):
            cudaseg.polygons(labels)
    with pytest.raises(TypeError, match="Affine"):
        cudaseg.polygons(np.ones((2, 2)), transform=(1, 0, 0, 0, 1, 0))
    with pytest.raises(ValueError, match="'label'"):
        cudaseg.polygons(np.ones((2, 2)), {"area": [1]})


SCENE = on_map(np.random.default_rng(1).integers(0, 200, (2, 40, 50)).astype("uint16"))


def parcels(**columns):
    discs = shapely.buffer(shapely.points([500103, 500251, 500420], [4099902, 4099803, 4099651]), 97)
    return geopandas.GeoDataFrame(columns, geometry=discs, crs="EPSG:32633")


def burnt():
    return rasterio.features.rasterize(
        zip(parcels().geometry, (1, 2, 3), strict=True), (40, 50), transform=SCENE.rio.transform()
    )


@pytest.mark.parametrize("form", ["frame", "degrees", "dict", "shapes", "p.gpkg", "p.gpkg:p", "p.shp", "p.geojson"])
def test_zones_in_any_form_are_the_rasterised_ones(form):
    frame = parcels(crop=["rye", "oats", "rye"])
    forms = {"frame": frame, "degrees": frame.to_crs(4326), "shapes": list(frame.geometry)}
    zones = (forms | {"dict": json.loads(frame.to_json(to_wgs84=True, drop_id=True))}).get(form, form)
    if isinstance(zones, str):
        frame.to_crs(4326 if "json" in form else 3035).to_file(form.partition(":")[0])
    labels, table = cudaseg.grow(SCENE, 30, zones=zones, table=True)
    assert_array_equal(labels, cudaseg.grow(SCENE, 30, zones=burnt()))
    assert_array_equal(table["zone"][labels - 1], burnt())
    assert_array_equal(cudaseg.grow(SCENE, 30, mask=zones) > 0, burnt() > 0)


@pytest.mark.parametrize(
    ("ids", "outside"), [([7, 9, 8], 0), ([2**40, 1, 2], 0), ([0, 1, -2], np.nan), (["Süd", "007", "=1"], "")]
)
def test_table_has_the_ids_of_the_zones(ids, outside):
    for keywords in ({"zones": parcels(parcel_id=ids)}, {"zones": parcels(id=[1, 2, 3], key=ids), "id_field": "key"}):
        labels, table = cudaseg.grow(SCENE, 30, table=True, **keywords)
        assert_array_equal(table["zone"][labels - 1], np.array([outside, *ids])[burnt()])
    table = cudaseg.measure(parcels(parcel_id=ids), SCENE, channel_axis="band")
    order = [list(table.get("id", table["label"])).index(own) for own in ids]
    assert_allclose(table["mean_2"][order], ndimage.mean(SCENE[1].to_numpy(), burnt(), [1, 2, 3]))


@pytest.mark.parametrize("memory", [None, "1M"])
def test_table_has_centroids_and_the_values_of_raster_zones(memory):
    scene = np.random.default_rng(2).integers(0, 50, (160, 70)).astype("uint8")
    zones = np.kron([[-5, 0], [3, 2**40]], np.ones((80, 35), "int64"))
    results, tables = cudaseg.grow(scene, [25, 60], zones=zones, table=True, memory=memory)
    for labels, table in zip(results, tables, strict=True):
        assert_array_equal(table["zone"][labels - 1], zones)
        centres = ndimage.center_of_mass(labels > 0, labels, table["label"])
        assert_allclose(np.column_stack([table["centroid_y"], table["centroid_x"]]), centres)


def test_polygons_as_markers_give_their_ids_as_labels():
    markers = parcels(id=[7, 9, 8])
    expected = cudaseg.watershed(SCENE[0], markers=np.array([0, 7, 9, 8])[burnt()])
    assert_array_equal(cudaseg.watershed(SCENE[0], markers=markers), expected)
    assert_array_equal(cudaseg.dask.watershed(SCENE[0].chunk(y=15), markers=markers), expected)
    assert_array_equal(cudaseg.dask.watershed(SCENE[0], markers=parcels(crop=[7, 9, 8]), id_field="crop"), expected)


def test_polygons_that_cannot_be_placed_are_refused():
    parcels().to_file("two.gpkg", layer="a")
    parcels().to_file("two.gpkg", layer="b")
    for keywords, cause in [
        ({"zones": parcels().translate(1e5)}, "lies on the image"),
        ({"zones": parcels(crop=["a", None, "b"]), "id_field": "crop"}, "no value for 'crop'"),
        ({"zones": parcels(crop=[1, 2, 3]), "id_field": "Crop"}, "no attribute 'Crop'; it has crop"),
        ({"zones": burnt(), "id_field": "crop"}, "no polygons"),
        ({"zones": "two.gpkg"}, "two.gpkg:NAME"),
    ]:
        with pytest.raises(ValueError, match=cause):
            cudaseg.grow(SCENE, 30, **keywords)
    with pytest.raises(ValueError, match="not placed on a map"):
        cudaseg.grow(SCENE[0].to_numpy(), 30, zones=parcels())


@pytest.mark.parametrize(
    ("crs", "corner", "pixel"),
    [("EPSG:4326", (10, 70), (0.02, 0.05)), ("EPSG:3857", (1e6, 9e6), (3e3, 3e3)), ("EPSG:2263", (1e6, 2e5), (3, 3))],
)
def test_sizes_are_in_metres_on_the_ground(crs, corner, pixel):
    labels = on_map(np.arange(1, 61).reshape(30, 2).repeat(10, 0).repeat(10, 1), crs, corner, pixel)
    features = cudaseg.polygons(labels)
    shapes = geopandas.GeoDataFrame.from_features(features, crs=crs).segmentize(pixel[0]).to_crs(4326)
    earth = pyproj.Geod(ellps="WGS84")
    areas = [earth.geometry_area_perimeter(shape)[0] for shape in shapes]
    table = cudaseg.measure(labels)
    assert_allclose(table["area"], areas, 1e-4)
    assert_allclose(table["equivalent_diameter"], np.sqrt(4 * table["area"] / np.pi))
    assert_allclose(cudaseg.grow(labels, 1, shape=0, table=True)[1]["area"], areas, 1e-4)
    assert_allclose(table["centroid_x"][0], corner[0] + 5 * pixel[0])
    pairs = cudaseg.contacts(labels, memory="1M")
    borders = [
        shapes[a - 1].intersection(shapes[b - 1]) for a, b in zip(pairs["label_a"], pairs["label_b"], strict=True)
    ]
    assert_allclose(pairs["area"], [earth.geometry_length(border) for border in borders], 1e-4)


def test_normalised_difference_is_that_of_the_means_through_all_images():
    labels, red, infrared = np.array([[1, 1, 2]]), np.array([[1.0, 3, 0]]), np.array([[5.0, 7, 0]])
    table = cudaseg.measure(labels, [red, infrared], normalised_difference=[(2, 1), (1, 2)])
    assert_array_equal(
        [table["normalised_difference_2_1"], table["normalised_difference_1_2"]], [[0.5, np.nan], [-0.5, np.nan]]
    )
    for pairs, cause in [((1, 3), "channel 3, but 2"), ((1,), "pairs"), ((1, 1), "different"), ((0, 1), "1")]:
        with pytest.raises(ValueError, match=cause):
            cudaseg.measure(labels, [red, infrared], normalised_difference=pairs)


def test_table_that_was_joined_with_parcels_keeps_the_segments_outlines():
    named = parcels(pid=["a", "b", "c"], rank=pd.array([1, None, 3], "Int64"))
    labels, table = cudaseg.grow(SCENE, 30, zones=named.set_index("pid"), table=True)
    features = cudaseg.polygons(labels, pd.DataFrame(table).merge(named, "left", left_on="zone", right_on="pid"))
    frame = geopandas.GeoDataFrame.from_features(json.loads(json.dumps(features, allow_nan=False)))
    assert_allclose(frame.area, table["area"])
    assert set(frame["pid"].dropna()) == {"a", "b", "c"}


@pytest.mark.parametrize("part", [{"x": [3]}, {"y": [3]}])
def test_single_row_or_column_keeps_its_place(part):
    labels = xr.ones_like(SCENE[0]).rio.write_transform().isel(part)
    assert_allclose(shapes_of(cudaseg.polygons(labels))[1].bounds, labels.rio.bounds(recalc=True))
    assert cudaseg.measure(labels)["area"] == 100 * labels.size


def test_longitudes_wrap_around_and_labels_take_the_images_crs():
    image = on_map(np.ones((4, 8), "uint8"), "EPSG:4326", (178, 1), (0.5, 0.5))
    west = {"type": "Feature", "id": "way/1", "geometry": shapely.box(-180, -5, -170, 5).__geo_interface__}
    table = cudaseg.measure(west, image)
    assert (table["id"], table["pixels"], table["min_i"]) == ("way/1", 16, 4)
    bare = xr.DataArray(image.to_numpy(), {"y": image.y.to_numpy(), "x": image.x.to_numpy()})
    assert cudaseg.measure(bare, image)["area"] == cudaseg.measure(image)["area"] > 1e9
