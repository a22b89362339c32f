# SPDX-License-Identifier: Apache-2.0
"""Polygons that are given as a mask or as zones, and their place on the image."""

from __future__ import annotations

import gzip
import importlib
import json
import math
import numbers
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from . import _engine
from ._maps import conversion, is_in_degrees
from ._picture import Picture

Ring = list[Any]

_GEOJSON = re.compile(r"\.(geo)?json(\.gz)?$", re.IGNORECASE)
_OTHER_FILE = re.compile(r"(.*\.(?:gpkg|shp|shp\.zip|fgb))(?::(.+))?$", re.IGNORECASE)


def _is_object(item: Any) -> bool:
    return isinstance(item, dict) or hasattr(type(item), "__geo_interface__") or hasattr(item, "__geo_interface__")


def is_vector(given: Any) -> bool:
    if isinstance(given, str | os.PathLike):
        return bool(_GEOJSON.search(str(given)) or _OTHER_FILE.match(str(given)))
    return _is_object(given) or (isinstance(given, list | tuple) and all(map(_is_object, given)))


def file_of(name: str) -> str:
    """The name without that of any layer."""
    return other_file[1] if (other_file := _OTHER_FILE.match(name)) else name


def _read_json(path: str) -> Any:
    with (gzip.open if path.lower().endswith(".gz") else open)(path, "rb") as file:
        text = file.read().decode("utf-8-sig", "surrogateescape")
    if re.search("[\0\udc80-\udcff]", text):
        raise ValueError("its text is not UTF-8; save it in that encoding")
    return json.loads(text)


def _read_layer(path: str, layer: str | None) -> Any:
    """A GeoDataFrame. A GeoPackage's own ids become an attribute."""
    geopandas = importlib.import_module("geopandas")
    os.stat(path)  # GDAL would also take an address on the network.
    layers = geopandas.list_layers(path).dropna()
    names = [name for name, kind in layers.to_numpy() if len(layers) == 1 or not re.search("Point|Line", kind)]
    if layer is None and len(names) != 1:
        raise ValueError(f"{path!r} has the layers {names} with polygons; name one, as in '{path}:NAME'")
    layer = layer or names[0]
    column = importlib.import_module("pyogrio").read_info(path, layer=layer)["fid_column"]
    frame = geopandas.read_file(path, layer=layer, fid_as_index=True)
    ids = {column: frame.index} if column and column not in frame else {}
    return frame.assign(**ids).reset_index(drop=True)


def _features(item: Any, systems: list[Any], levels: float) -> Iterator[Any]:
    """The members of collections and lists, down to so many levels. Any CRS is added to `systems`."""
    item = item.to_frame("geometry") if hasattr(item, "to_frame") else item
    if hasattr(item, "to_geo_dict"):  # A GeoDataFrame's index holds ids only if it has a name.
        item = item.reset_index(drop=item.index.name is None or item.index.name in item)
        given = item.to_geo_dict(drop_id=True)
    else:
        given = getattr(item, "__geo_interface__", item)
    if crs := getattr(item, "crs", None):
        systems.append(crs)
    elif isinstance(given, Mapping) and isinstance(given.get("crs"), Mapping):
        systems.append(given["crs"].get("properties", {}).get("name", "unnamed"))
    if levels and (isinstance(given, list | tuple) or _type_of(given).lower() == "featurecollection"):
        for member in _list_of(given.get("features") if isinstance(given, Mapping) else given, "features", "it"):
            yield from _features(member, systems, levels - 1)
    elif given is not None:
        yield given


def _type_of(item: Any) -> str:
    return _text(item.get("type")) if isinstance(item, Mapping) else ""


def _wrong_type(kind: str, wanted: str, feature: str) -> ValueError:
    """Here and below, `feature` begins any message."""
    fault = f"has the type {kind!r}" if kind else "lacks a type"
    return ValueError(f"{feature} {fault}, where {wanted} belongs")


def _list_of(given: Any, items: str, feature: str) -> Iterable[Any]:
    if not isinstance(given, Iterable) or isinstance(given, str | Mapping):
        raise ValueError(f"{feature} lacks a list of {items}")
    return given


def _point(position: Any, feature: str) -> tuple[float, float]:
    try:
        x, y, *_ = position
        if math.isfinite(x) and math.isfinite(y) and bool not in (type(x), type(y)):
            return float(x), float(y)
    except (OverflowError, TypeError, ValueError):
        pass
    raise ValueError(f"{feature} has a point that is not a pair of numbers")


def _polygon(given: Any, feature: str) -> list[Ring]:
    listed = (_list_of(ring, "points", feature) for ring in _list_of(given, "rings", feature))
    rings = [ring for points in listed if (ring := [_point(position, feature) for position in points])]
    return [*rings, []] if rings else []


def _rings(geometry: Any, feature: str) -> list[Ring]:
    """Those of every polygon in a geometry, and an empty one after each. Points and lines have none."""
    kind = _type_of(geometry)
    if kind == "Polygon":
        return _polygon(geometry.get("coordinates"), feature)
    if kind == "MultiPolygon":
        parts = _list_of(geometry.get("coordinates"), "polygons", feature)
        return [ring for part in parts for ring in _polygon(part, feature)]
    if kind == "GeometryCollection":
        parts = _list_of(geometry.get("geometries"), "geometries", feature)
        return [ring for part in parts for ring in _rings(part, feature)]
    if geometry is not None and kind not in ("Point", "MultiPoint", "LineString", "MultiLineString", "LinearRing"):
        raise _wrong_type(kind, "one such as 'Polygon'", feature)
    return []


def _text(*values: Any) -> str:
    """The first that is text."""
    return next((value for value in values if isinstance(value, str)), "")


def _class_of(given: Any) -> str:
    """A class is a name, or an object with a name, or with the names of its parts."""
    if not isinstance(given, Mapping):
        return _text(given)
    return _text(given.get("name"), ": ".join(map(str, given.get("names") or ())))


def _as_id(value: Any) -> float | str | None:
    """An integer that a float cannot hold becomes text."""
    if isinstance(value, numbers.Real) and (abs(float(value)) < 2**53 or not isinstance(value, numbers.Integral)):
        return float(value)
    return None if value is None else str(value)


class _Features:
    """The features with an area, in the image's pixels and in a form that can be sent to another process."""

    def __init__(self, given: Any, picture: Picture, role: str) -> None:
        path = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
        self._name = repr(path) if path else role
        self._size = (*picture.size[::-1], 1)[:3]
        self._rings: list[list[Ring]] = []
        self._properties: list[dict[str, Any]] = []
        if other_file := _OTHER_FILE.match(path):
            given = _read_layer(other_file[1], other_file[2])
        systems: list[Any] = []
        try:
            given = _read_json(path) if path and not other_file else given
            for number, feature in enumerate(_features(given, systems, 1 if path else math.inf), 1):
                if path and feature is not given and _type_of(feature) != "Feature":  # As in the command.
                    raise _wrong_type(_type_of(feature), "'Feature'", f"feature {number}")
                self._add(feature, number)
        except (AttributeError, EOFError, TypeError, ValueError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{self._name} is not valid GeoJSON: {error}") from error

        systems = [crs for crs in systems if not getattr(crs, "name", "").startswith("Undefined")]
        is_map = picture.given.is_map or picture.given.crs
        if systems and not is_map:
            raise ValueError(
                f"{self._name} has a coordinate reference system, and the image is not placed on a map; "
                "open the image with rioxarray, or give polygons in pixels"
            )
        if any(crs != systems[0] for crs in systems):
            raise ValueError(f"the parts of {self._name} have different coordinate reference systems")
        # GeoJSON is in pixels, as QuPath's is, unless it is on a map or this library made it.
        if self._rings and (is_map or other_file or (isinstance(given, Mapping) and given.get("name") == "segments")):
            is_geojson = isinstance(given, Mapping) or (bool(path) and not other_file)
            self._move_to_pixels(picture, systems[0] if systems else None, may_be_degrees=is_geojson)

    def _add(self, item: Any, number: int) -> None:
        """A bare geometry counts as a feature."""
        feature = item if _type_of(item) == "Feature" else {"geometry": item}
        properties = dict(feature["properties"]) if isinstance(feature.get("properties"), Mapping) else {}
        own_id = feature.get("id")
        if not _engine.is_region_type(_text(properties.get("objectType"), properties.get("object_type"), own_id)):
            return
        if "geometry" not in feature:
            raise ValueError(f"feature {number} has no member 'geometry'")
        if rings := _rings(feature["geometry"], f"feature {number}"):
            properties = {"id": own_id} | properties if isinstance(own_id, str) else properties
            properties.setdefault("fid", own_id if isinstance(own_id, int) else number)
            self._rings.append(rings)
            self._properties.append(properties)

    def _move_to_pixels(self, picture: Picture, crs: Any, *, may_be_degrees: bool) -> None:
        own = picture.given.crs
        points = (point for rings in self._rings for ring in rings for point in ring)
        if crs is None and own and may_be_degrees and all(abs(x) <= 360 and abs(y) <= 90 for x, y in points):
            crs = "OGC:CRS84"
        transform = picture.stated_geometry.from_corners()[:, [2, 0, 1]].ravel().tolist()
        conversions = [conversion(crs, own), conversion(own, crs)]
        in_degrees = [is_in_degrees(crs or own), is_in_degrees(own or crs)]
        self._rings = _engine.project_features(self._name, self._rings, transform, self._size, conversions, in_degrees)


class Annotations(_Features):
    """Regions that serve as a mask."""

    def _on_image(self) -> _engine.Annotations:
        return _engine.Annotations(self._rings, self._size, self._name)

    def source(self) -> _engine.Source:
        return self._on_image().mask()

    def count(self, search: _engine.Nuclei) -> dict[str, Any]:
        """A row for each region."""
        names = [_text(properties.get("name")) for properties in self._properties]
        classes = [_class_of(properties.get("classification")) for properties in self._properties]
        return {"name": np.array(names, object), "class": np.array(classes, object), **self._on_image().count(search)}


class Layer(_Features):
    """Features that are drawn with their ids."""

    def __init__(self, given: Any, picture: Picture, role: str, id_field: str | None) -> None:
        super().__init__(given, picture, role)
        self._id_field = id_field or ""

    def source(self) -> _engine.Source:
        names = sorted({name: None for properties in self._properties for name in properties}, key="fid".__eq__)
        may_be_ids = [
            name
            for name in names
            if name == self._id_field
            or (_engine.looks_like_id(str(name)) and not isinstance(self._properties[0].get(name), bool))
        ]
        attributes = [
            (str(name), [_as_id(properties.get(name)) for properties in self._properties if name in may_be_ids])
            for name in names
        ]
        return _engine.draw_features(self._name, self._rings, attributes, self._id_field, self._size)
