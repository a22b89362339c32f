# SPDX-License-Identifier: Apache-2.0
"""Coordinate reference systems. An image has one only through rioxarray, which brings pyproj."""

from __future__ import annotations

import functools
import importlib
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._axes import Axis


class Ground(NamedTuple):
    """How the coordinates of a map become metres, as the engine's `Ground` describes it."""

    kind: str
    unit: float
    radius: float = 6378137.0
    flattening: float = 1 / 298.257223563


@functools.lru_cache(8)
def _ground_of_system(text: str) -> Ground | None:
    crs = importlib.import_module("pyproj").CRS(text)
    if not crs.is_geographic and not crs.is_projected:
        return None
    kind = "geographic" if crs.is_geographic else "web mercator" if "Pseudo Mercator" in crs.to_wkt() else "plane"
    radius = crs.ellipsoid.semi_major_metre
    return Ground(kind, crs.axis_info[0].unit_conversion_factor, radius, 1 - crs.ellipsoid.semi_minor_metre / radius)


def ground_of(crs: Any, axes: Sequence[Axis]) -> Ground | None:
    """That of an image with these axes x and y. Without a CRS, their units may say that they are degrees."""
    if len(axes) != 2 or any(axis.step is None for axis in axes):
        return None
    if crs:
        return _ground_of_system(crs.to_wkt(version="WKT2_2019"))
    units = [axis.unit.replace("degrees", "degree") for axis in axes]
    return Ground("geographic", math.radians(1)) if units == ["degree_east", "degree_north"] else None


def is_in_degrees(crs: Any) -> bool:
    return bool(crs) and importlib.import_module("pyproj").CRS(crs).axis_info[0].unit_name.startswith("degree")


def conversion(source: Any, target: Any) -> Callable[[Any], Any]:
    """A function of a list of points (x, y), which changes nothing if either system is unknown."""
    if not source or not target:
        return lambda points: points
    transformer = importlib.import_module("pyproj").Transformer.from_crs(source, target, always_xy=True)
    return lambda points: np.column_stack(transformer.transform(*np.transpose(points))).tolist()
