# SPDX-License-Identifier: Apache-2.0
"""The outlines of labels, as features that GeoPandas and other GIS libraries take."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _engine
from ._picture import Picture


class FeatureCollection(dict[str, Any]):
    """GeoJSON as a dictionary. `crs` is its coordinate reference system, or None."""

    crs: Any = None

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        return self

    def __repr__(self) -> str:
        return f"<FeatureCollection of {len(self['features'])} features>"


def _grouped(items: Sequence[Any], ends: NDArray[Any], step: int = 1) -> list[Any]:
    return [items[begin:end][::step] for begin, end in itertools.pairwise([0, *ends.tolist()])]


def _cells(column: Any) -> list[Any]:
    values = column.to_numpy(object, na_value=None) if hasattr(column, "isna") else np.asarray(column)
    return [None if isinstance(value, float) and value != value else value for value in values.tolist()]


def _rows_by_label(table: Any) -> dict[int, dict[str, Any]]:
    """Missing values become None, and shapes are left out, since they would be taken for the features' own."""
    if "label" not in table or np.asarray(table["label"]).dtype.kind not in "iuf":
        raise ValueError("the table needs a column 'label' that holds numbers")
    columns = {str(name): table[name] for name in table if name not in ("outline", "geometry")}
    cells = (_cells(values) for values in columns.values())
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]
    return {row["label"]: row for row in rows}


def polygons(labels: Any, table: Any = None, *, smooth: bool = False, transform: Any = None) -> FeatureCollection:
    """Traces the outline of each label in a 2D image.

    The polygons are valid, and neighbours have the same points along their shared border, so they form a coverage.

    Parameters
    ----------
    labels
        Whole numbers of any type, in which 0 is background. An array on disk or on a device is read in strips.
    table
        A table of a filter or of `measure`, or a DataFrame, with the column "label". Its rows become the properties.
    smooth
        Replace the steps of the pixels by straight lines. Every pixel's centre stays in its own polygon.
    transform
        An ``affine.Affine`` from pixels to coordinates, as rasterio gives it. By default, the coordinates are those of
        an xarray, an ITK image or a SimpleITK image, and otherwise pixels from the top left corner.

    Returns
    -------
    A GeoJSON FeatureCollection as a dictionary, with a feature for each label in rising order. A label with several
    parts is a MultiPolygon. The attribute `crs` has the coordinate reference system of the labels, or None.

    Examples
    --------
    >>> features = polygons(segments, table, smooth=True)
    >>> layer = geopandas.GeoDataFrame.from_features(features, crs=features.crs)
    """
    picture = Picture(labels, "the label image")
    if transform is not None and not hasattr(transform, "to_gdal"):
        raise TypeError("transform must be an affine.Affine, because the order of six numbers is ambiguous")
    matrix = picture.geometry.from_corners() if transform is None else np.reshape(tuple(transform)[:6], (2, 3))
    rows = {} if table is None else _rows_by_label(table)

    found, part_ends, ring_ends, point_ends, flat = _engine.trace_outlines(picture.source(), bool(smooth))
    x, y = flat.reshape(-1, 2).T
    points = tuple(zip(*((row[2] + x * row[0] + y * row[1]).tolist() for row in matrix), strict=True))
    rings = _grouped(points, point_ends, 1 if np.linalg.det(matrix[:, :2]) > 0 else -1)  # Outer rings go anticlockwise.
    shapes = _grouped(_grouped(rings, ring_ends), part_ends)
    features = [
        {
            "type": "Feature",
            "properties": rows.get(label, {"label": label}),
            "geometry": {"type": "MultiPolygon", "coordinates": parts}
            if len(parts) > 1
            else {"type": "Polygon", "coordinates": parts[0]},
        }
        for label, parts in sorted(zip(found.tolist(), shapes, strict=True))
    ]
    collection = FeatureCollection(type="FeatureCollection", name="segments", features=features)
    if crs := picture.given.crs:
        code = crs.to_epsg()
        name = f"urn:ogc:def:crs:EPSG::{code}" if code else crs.to_wkt()
        collection.crs, collection["crs"] = crs, {"type": "name", "properties": {"name": name}}
    return collection
