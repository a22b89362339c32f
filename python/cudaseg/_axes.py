# SPDX-License-Identifier: Apache-2.0
"""Which axes of an array are space and which holds its bands, from their names or else from its shape."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

ChannelAxis = int | str | None
_NAMES = {
    "t": "t time times frame frames",
    "c": "c ch channel channels band bands wavelength variable s rgb rgba color colour",
    "z": "z depth level lev plane slice altitude",
    "y": "y lat latitude northing row rows",
    "x": "x lon long longitude easting col cols column columns",
}
KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}


@dataclass
class Axis:
    name: str
    kind: str = ""
    """One of t, c, z, y and x, or empty if that is not known."""
    step: float | None = None
    start: float = 0
    unit: str = ""
    sideways: float = 0
    """In a rotated grid, how far a step along x moves in y, or the reverse."""
    is_even: bool = True


def _has_bands_last(role: str, shape: Sequence[int], dimension: int | None, filter_name: str) -> bool:
    """For three or more axes without names. It raises an error if they could well be read in two ways."""
    first, last = shape[0], shape[-1]
    if len(shape) == dimension:
        return False
    last_is_short = last < 16 and 4 * last <= min(shape[-3:-1])
    if last <= 4 or (len(shape) == 4 and last_is_short and first > 4):
        return True
    if len(shape) > 3:
        raise ValueError(
            f"{role} has the shape {tuple(shape)}; give channel_axis=0 if it is (bands, z, y, x), channel_axis=1 if it "
            "is (z, bands, y, x), or channel_axis=-1 if its bands are last. Of a time series, give one point: image[0]"
        )
    if filter_name == "nuclei" and last < min(shape[:2]):  # It takes no volumes.
        return True
    # Satellite scenes, which are what region growing is mostly given, often have up to sixteen bands.
    first_is_short = first <= 4 and 2 * first < min(shape[1:])
    first_is_short |= filter_name == "grow" and first <= 16 and 4 * first <= min(shape[1:])
    if first > 1 and (first_is_short or last_is_short or filter_name == "nuclei"):
        raise ValueError(
            f"{role} has the shape {tuple(shape)}, which may be bands or a volume; give channel_axis=0 if it is "
            "(bands, y, x), channel_axis=-1 if it is (y, x, bands), or channel_axis=None if it is a volume"
        )
    return False


def sort_axes(
    role: str,
    shape: Sequence[int],
    axes: Sequence[Axis],
    channel_axis: ChannelAxis,
    dimension: int | None,
    filter_name: str,
) -> tuple[list[int], int | None]:
    """Returns the axes of space in the order z, y, x, and the axis of the bands. Any other axis has one element.

    `axes` is empty if they have no names. `dimension` is the number of axes of space, if the call implies it.
    """
    names, kinds = [axis.name for axis in axes], [axis.kind for axis in axes] or [""] * len(shape)
    channel = None
    if channel_axis == "auto":
        channel = max((i for i, kind in enumerate(kinds) if kind == "c"), key=shape.__getitem__, default=None)
    elif channel_axis in names:
        channel = names.index(str(channel_axis))
    elif isinstance(channel_axis, int | np.integer) and -len(shape) <= channel_axis < len(shape):
        channel = int(channel_axis) % len(shape)
    elif channel_axis is not None:
        raise ValueError(f"channel_axis must be an axis of {role}, None or 'auto', not {channel_axis!r}")

    space = [i for i in range(len(shape)) if i != channel]
    if {"y", "x"} <= set(kinds):
        space.sort(key=lambda i: ["t", "c", "", "z", "y", "x"].index(kinds[i]))
    for i in list(space):
        if kinds[i] in ("t", "c") and shape[i] > 1:
            raise ValueError(
                f"{role} has {shape[i]} {'time points' if kinds[i] == 't' else 'bands'} along {names[i]!r}; pick one, "
                f"as with image.isel({names[i]}=0) for an xarray, or dask.array.from_zarr(ARRAY)[{':, ' * i}0] for Zarr"
            )
        if shape[i] == 1 and any(kinds) and kinds[i] not in ("y", "x") and len(space) > (dimension or 2):
            space.remove(i)
    unknown = [i for i in space if not kinds[i]]
    if channel_axis == "auto" and channel is None and len(space) > 2 and unknown:
        if unknown == space:
            channel = space.pop() if _has_bands_last(role, [shape[i] for i in space], dimension, filter_name) else None
        elif len(space) != dimension:
            name = names[unknown[0]]
            raise ValueError(
                f"{role} has an axis {name!r} of unknown meaning; give channel_axis={name!r} if it holds bands, or "
                "channel_axis=None if it is an axis of space"
            )
    return space, channel
