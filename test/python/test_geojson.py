# SPDX-License-Identifier: Apache-2.0
"""The command and the package read the same regions from GeoJSON, or refuse it for the same cause."""

import gzip
import json
import math
from pathlib import Path

import geopandas
import numpy as np
import pytest
import rioxarray
import shapely
from image_files import noise, read, write_mha
from program import has_tiff, refusal, succeed
from scenes import write_geotiff

import cudaseg

pytestmark = pytest.mark.skipif(not has_tiff(), reason="built without GDAL")
IMAGE = noise(40, 50)


def square(at, side):
    return [[at, at], [at + side, at], [at + side, at + side], [at, at + side], [at, at]]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": rings}


def feature(geometry, **properties):
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def collection(*features):
    return {"type": "FeatureCollection", "features": features}


def without(item, member):
    return {name: value for name, value in item.items() if name != member}


def with_point(point):
    return [[4, 4], point, [8, 8], [4, 8], [4, 4]]


FRAME = polygon(square(0, 20), square(4, 4))
FIRST = feature(polygon(square(35, 2)), name="Tumör")
PARTS = [FRAME, polygon(square(10, 20)), polygon(square(6, 2)), polygon(square(10, 20))]
MULTI = {"type": "MultiPolygon", "coordinates": [part["coordinates"] for part in PARTS]}
GEOMETRIES = {"type": "GeometryCollection", "geometries": [*PARTS, {"type": "Point", "coordinates": [1, 1]}]}
TEXT = json.dumps(collection(FIRST, feature(FRAME)), ensure_ascii=False)


def write(document, name="m.geojson"):
    write_mha("in.mha", IMAGE)
    Path(name).write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())


def assert_refused(cause, name="m.geojson"):
    assert cause in refusal("in.mha", "o.mha", "--mask", name)
    assert cause in refusal("in.mha", "o.mha", "--markers", name)
    for role in ("mask", "markers"):
        with pytest.raises(ValueError, match=cause):
            cudaseg.watershed(IMAGE, **{role: name})


@pytest.mark.parametrize(
    ("document", "pixels"),
    [
        (TEXT.encode("utf-8-sig"), 388),
        (FRAME, 384),
        (collection(FIRST) | {"type": "featurecollection"}, 4),
        (collection(FIRST, None, feature(None), feature(polygon()), feature(polygon([])), feature(FRAME)), 388),
        (collection(feature(FRAME, coordinates="x", area=math.nan)) | {"note": {"coordinates": 1}}, 384),
        ({"note": "x" * 9000} | collection(FIRST, feature(FRAME)), 388),
        ([without(feature(FRAME), "properties"), FIRST | {"properties": []}], 388),
        ([FIRST, feature(polygon(with_point(None)), objectType="detection")], 4),
        (polygon([[x, y, 7] for x, y in square(0, 20)[:-1]]), 400),
        (MULTI, 688),
        (GEOMETRIES, 688),
        ([feature(MULTI), feature(GEOMETRIES)], 688),
        (feature({"type": "GeometryCollection", "geometries": [MULTI, GEOMETRIES]}), 688),
    ],
)
def test_regions_have_all_their_pixels(document, pixels):
    write(document)
    succeed("watershed", "in.mha", "o.mha", "--mask", "m.geojson")
    assert np.count_nonzero(read("o.mha")) == pixels
    assert np.count_nonzero(cudaseg.watershed(IMAGE, mask="m.geojson")) == pixels


@pytest.mark.parametrize("name", ["p.gpkg", "p.geojson"])
def test_parts_are_united_on_a_map(name):
    write_geotiff("in.tif", IMAGE[..., None])
    scene = rioxarray.open_rasterio("in.tif")
    parts = geopandas.GeoSeries([shapely.geometry.shape(MULTI)], crs=scene.rio.crs)
    parts.affine_transform(scene.rio.transform().to_shapely()).to_crs(4326).to_file(name)
    succeed("grow", "in.tif", "o.mha", "--zones", name, "--scale", 1e5)
    assert np.count_nonzero(read("o.mha") == 1) == 688
    assert np.count_nonzero(cudaseg.grow(scene, zones=name, scale=1e5) == 1) == 688


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        *[
            (feature(polygon(square(0, 20), with_point(point))), "has a point that is not a pair of numbers")
            for point in (None, [None, 4], [8], ["8", "4"], [True, 4], [8, math.nan], {"x": 8, "y": 4})
        ],
        (feature(polygon(with_point([8, None]))), "has a point that is not a pair of numbers"),
        (feature(polygon(*square(0, 20))), "has a point that is not a pair of numbers"),
        (feature(MULTI | {"type": "Polygon"}), "has a point that is not a pair of numbers"),
        (feature(FRAME | {"type": "MultiPolygon"}), "has a point that is not a pair of numbers"),
        (feature(polygon(square(0, 20), None)), "lacks a list of points"),
        (feature(without(FRAME, "coordinates")), "lacks a list of rings"),
        (feature(MULTI | {"coordinates": None}), "lacks a list of polygons"),
        (feature(without(GEOMETRIES, "geometries")), "lacks a list of geometries"),
        (without(feature(FRAME), "geometry"), "has no member 'geometry'"),
        (without(feature(FRAME), "type"), "lacks a type"),
        (feature(without(FRAME, "type")), "lacks a type"),
        (feature("POLYGON ((0 0, 9 0, 9 9, 0 0))"), "lacks a type"),
        (feature(FRAME) | {"type": "feature"}, "has the type 'feature'"),
        (feature(FRAME | {"type": "polygon"}), "has the type 'polygon'"),
        (feature(GEOMETRIES | {"geometries": [FRAME, FRAME | {"type": "Polygone"}]}), "has the type 'Polygone'"),
        (FRAME, "has the type 'Polygon', where 'Feature' belongs"),
        ([feature(FRAME)], "lacks a type"),
        (json.dumps(feature(FRAME)), "lacks a type"),
        (collection(feature(FRAME)), "has the type 'FeatureCollection'"),
    ],
)
def test_malformed_feature_is_named(broken, cause):
    write(collection(FIRST, broken))
    assert_refused(f"is not valid GeoJSON: feature 2 {cause}")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        *[(TEXT.encode(encoding), "its text is not UTF-8") for encoding in ("utf-16", "utf-16-le", "cp1252")],
        (json.dumps(FRAME).encode("utf-16-le"), "its text is not UTF-8"),
        (polygon(square(0, 20), with_point(None)), "not valid GeoJSON"),
        (feature(polygon(square(0, 20), with_point(None))), "feature 1 has a point"),
        (FRAME | {"type": "polygon"}, "not valid GeoJSON"),
        (without(collection(FIRST), "type"), "not valid GeoJSON"),
        (without(collection(FIRST), "features"), "not valid GeoJSON"),
        (FRAME | {"crs": {"type": "name", "properties": {"name": "EPSG:32633"}}}, "coordinate reference system"),
        (f"{TEXT}\n{TEXT}".encode(), "not valid GeoJSON"),
        (f"{json.dumps(FIRST)}\n{json.dumps(feature(FRAME))}".encode(), "not valid GeoJSON"),
        (f"{json.dumps(FRAME)}\n{json.dumps(MULTI)}".encode(), "not valid GeoJSON"),
        (TEXT.encode()[:-2], "not valid GeoJSON"),
        (b"", "not valid GeoJSON"),
    ],
)
def test_malformed_file_is_refused(document, cause):
    write(document)
    assert_refused(cause)


def test_truncated_gzip_is_refused():
    write(gzip.compress(TEXT.encode())[:-20], "m.geojson.gz")
    assert_refused("'m.geojson.gz' is", "m.geojson.gz")
