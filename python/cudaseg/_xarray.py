# SPDX-License-Identifier: Apache-2.0
"""What the dimensions, coordinates and attributes of an xarray say, by the conventions of CF and rioxarray."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ._axes import KINDS, Axis

_NO_DATA = ("_FillValue", "missing_value", "fill_value", "nodata", "nodatavals")


def _grid_mapping(image: Any) -> Any:
    """The coordinate that holds the CRS, or None."""
    return image.coords.get(image.encoding.get("grid_mapping") or image.attrs.get("grid_mapping", "spatial_ref"))


def _axis(image: Any, name: str) -> Axis:
    axis = Axis(str(name), KINDS.get(str(name).lower(), ""))
    if name not in image.coords:
        return axis
    values, attributes = image[name].values, image[name].attrs
    stated = "t" if values.dtype.kind in "mM" else KINDS.get(str(attributes.get("axis")).lower())
    axis.kind, axis.unit = stated or axis.kind, str(attributes.get("units", attributes.get("unit", "")))
    if values.dtype.kind in "iuf" and values.size > 1:
        axis.start, axis.step = float(values[0]), (float(values[-1]) - float(values[0])) / (values.size - 1)
        errors = np.abs(axis.start + axis.step * np.arange(values.size) - values)
        rounding = np.spacing(np.abs(values).max()) if values.dtype.kind == "f" else 0
        axis.is_even = bool(axis.step and errors.max() <= 0.05 * abs(axis.step) + rounding)
    return axis


def _axes(image: Any) -> list[Axis]:
    axes, mapping = [_axis(image, name) for name in image.dims], _grid_mapping(image)
    transform = [] if mapping is None else [float(word) for word in mapping.attrs.get("GeoTransform", "").split()]
    for axis in axes:
        if transform and axis.kind in ("x", "y"):
            # The transform has the step without rounding, but slicing the image does not update it.
            exact = transform[1 if axis.kind == "x" else 5]
            if image.sizes[axis.name] == 1 and axis.name in image.coords:
                axis.start, axis.step = float(image[axis.name][0]), exact
            axis.step = exact if axis.step and abs(axis.step - exact) < 1e-6 * abs(exact) else axis.step
            if (transform[2] or transform[4]) and {"xc", "yc"} <= set(image.coords) and image.sizes[axis.name] > 1:
                own, other = (image[name] for name in (("xc", "yc") if axis.kind == "x" else ("yc", "xc")))
                pairs = (c.isel({d: slice(2) if d == axis.name else 0 for d in c.dims}).values for c in (own, other))
                (axis.start, second), across = pairs
                axis.step, axis.sideways = second - axis.start, across[1] - across[0]
    return axes


def _per_band(image: Any, values: Any) -> list[Any]:
    """rioxarray lists a value for each band of the file, even after some have been selected by their numbers."""
    values, numbers = np.ravel(values), np.ravel(image.coords.get("band", 0))
    are_numbers = numbers.dtype.kind in "iu" and numbers.min() >= 1 and numbers.max() <= values.size
    return list((values[numbers - 1] if are_numbers else values).tolist())


def describe(image: Any) -> dict[str, Any]:
    """Returns the fields of an `Unwrapped`, but for its array."""
    axes, attributes = _axes(image), image.attrs
    bands = max((a.name for a in axes if a.kind == "c"), key=image.sizes.__getitem__, default="")
    names = image[bands].values.tolist() if bands else []
    if not all(isinstance(name, str) for name in names) or not names:
        names = [str(name or "") for name in _per_band(image, attributes.get("long_name", []))]
    colours = bands.lower() if bands.lower() in ("rgb", "rgba") else " ".join(names).lower()
    has_alpha = colours in ("rgba", "r g b a", "red green blue alpha")
    is_rgb = has_alpha or colours in ("rgb", "r g b")
    marks = (np.ravel(attributes[key])[0] for key in _NO_DATA if key in attributes and image.dtype != bool)
    factors = _per_band(image, attributes.get("scales", attributes.get("scale_factor", 1)))
    offsets = _per_band(image, attributes.get("offsets", attributes.get("add_offset", 0)))
    # Real values are taken as they are, since arithmetic on an xarray keeps its attributes.
    is_packed = image.dtype.kind in "iu" and (set(factors) != {1} or any(offsets))
    return {
        "axes": axes,
        "band_names": [] if is_rgb else names,
        "is_rgb": is_rgb,
        "has_alpha": has_alpha,
        "no_data": next((float(mark) for mark in marks if mark is not None), None),
        "packing": (factors, offsets) if is_packed else None,
        "is_map": _grid_mapping(image) is not None,
        "crs": image.rio.crs if hasattr(image, "rio") else None,
    }


def labels_like(image: Any, labels: Any, channel_axis: int | None) -> Any:
    """The labels with the image's coordinates and CRS, and with 0 as their no-data value."""
    bands = [] if channel_axis is None else [image.dims[channel_axis]]
    coordinates = image.coords.to_dataset().drop_dims(bands, errors="ignore").coords
    attributes = {key: image.attrs[key] for key in ("crs", "transform") if key in image.attrs}
    dims = [name for name in image.dims if name not in bands]
    result = sys.modules["xarray"].DataArray(labels, coordinates, dims, "labels", attributes)
    result.attrs["_FillValue"] = labels.dtype.type(0)
    if (mapping := _grid_mapping(image)) is not None:
        result.encoding["grid_mapping"] = mapping.name
    return result
