# SPDX-License-Identifier: Apache-2.0
"""A mask that is given as GeoJSON, in the pixels of the image."""

from __future__ import annotations

import gzip
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import _engine
from ._picture import Picture

Ring = list[tuple[float, float]]


class _OnMapError(Exception):
    """The polygons declare a coordinate reference system."""


def _names_geojson(mask: Any) -> bool:
    return isinstance(mask, str | os.PathLike) and str(mask).lower().removesuffix(".gz").endswith((".geojson", ".json"))


def _is_object(item: Any) -> bool:
    return isinstance(item, dict) or hasattr(item, "__geo_interface__")


def is_geojson(mask: Any) -> bool:
    is_list = isinstance(mask, list | tuple) and all(map(_is_object, mask))
    return is_list or _is_object(mask) or _names_geojson(mask)


def _features(item: Any) -> Iterator[Mapping[str, Any]]:
    """Those of a collection or a list. A bare geometry counts as a feature."""
    given = getattr(item, "__geo_interface__", item)
    if getattr(item, "crs", None) or (isinstance(given, Mapping) and given.get("crs")):
        raise _OnMapError
    if isinstance(given, list | tuple) or given["type"] == "FeatureCollection":
        for member in given["features"] if isinstance(given, Mapping) else given:
            yield from _features(member)
    else:
        yield given if given["type"] == "Feature" else {"geometry": given}


def _rings(geometry: Any) -> list[Ring]:
    """Those of every polygon in a geometry. Points and lines have none."""
    kind = geometry["type"] if geometry else None
    if kind == "GeometryCollection":
        return [ring for part in geometry["geometries"] for ring in _rings(part)]
    polygons = (
        [geometry["coordinates"]] if kind == "Polygon" else geometry["coordinates"] if kind == "MultiPolygon" else []
    )
    return [[(float(x), float(y)) for x, y, *_ in ring] for polygon in polygons for ring in polygon]


def _text(*values: Any) -> str:
    """The first that is text."""
    return next((value for value in values if isinstance(value, str)), "")


def _class_of(given: Any) -> str:
    """A class is a name, or an object with a name, or with the names of its parts."""
    return _text(given.get("name"), ": ".join(given.get("names") or ())) if isinstance(given, Mapping) else _text(given)


class Annotations:
    """The regions of some GeoJSON, in a form that can be sent to another process."""

    def __init__(self, mask: Any, picture: Picture) -> None:
        self._name = repr(os.fspath(mask)) if _names_geojson(mask) else "the mask"
        self._size = (*picture.size[::-1], 1)[:3]
        if picture.given.is_map or picture.given.crs:
            raise ValueError("the image is placed on a map, and polygons are read only in pixels; rasterise the mask")
        self._regions: list[tuple[str, str, list[Ring]]] = []
        try:
            if _names_geojson(mask):
                with (gzip.open if str(mask).lower().endswith(".gz") else open)(mask, "rb") as file:
                    mask = json.load(file)
            for feature in _features(mask):
                self._add(feature)
        except _OnMapError:
            raise ValueError(
                f"{self._name} has a coordinate reference system, and polygons are read only in pixels; "
                "remove it if they are in pixels, or rasterise the mask"
            ) from None
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{self._name} is not valid GeoJSON ({error!r})") from error

    def _add(self, feature: Mapping[str, Any]) -> None:
        properties = feature.get("properties") or {}
        kind = _text(properties.get("objectType"), properties.get("object_type"), feature.get("id"))
        if _engine.is_region_type(kind) and (rings := _rings(feature.get("geometry"))):
            self._regions.append((_text(properties.get("name")), _class_of(properties.get("classification")), rings))

    def _on_image(self) -> _engine.Annotations:
        return _engine.Annotations([rings for _, _, rings in self._regions], self._size, self._name)

    def source(self) -> _engine.Source:
        return self._on_image().mask()

    def count(self, search: _engine.Nuclei) -> dict[str, Any]:
        """A row for each region."""
        names, classes, _ = zip(*self._regions, strict=True)
        return {"name": np.array(names, object), "class": np.array(classes, object), **self._on_image().count(search)}
