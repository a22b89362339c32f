# SPDX-License-Identifier: Apache-2.0
"""An image as the engine sees it: layers, which are a volume's slices or a single slice's rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.ma import MaskedArray
from numpy.typing import NDArray

from . import _engine
from ._device import DeviceArray
from ._kinds import Geometry, unwrap

ChannelAxis = int | Literal["auto"] | None
ALL = slice(None)


class Picture:
    def __init__(
        self, image: Any, role: str, channel_axis: ChannelAxis = None, spacing: Sequence[float] | None = None
    ) -> None:
        unwrapped = unwrap(image, role)
        self.role = role
        self.array = unwrapped.array
        self.dtype: np.dtype[Any] = self.array.dtype.newbyteorder("=")
        self.is_on_device = isinstance(self.array, DeviceArray)
        self.is_placed = unwrapped.geometry is not None
        self.has_alpha = unwrapped.has_alpha
        if self.dtype.kind not in "buif" or self.dtype.itemsize > 8:
            raise TypeError(f"{role} has the type {self.dtype}; it must hold integers, floats or booleans")

        shape = list(self.array.shape)
        if unwrapped.geometry is not None:
            channel_axis = -1 if len(shape) > len(unwrapped.geometry.spacing) else None
        elif channel_axis == "auto":
            channel_axis = -1 if len(shape) == 4 or (len(shape) == 3 and shape[-1] <= 4) else None
        self.channel_axis = None if channel_axis is None else self._axis(channel_axis, len(shape))
        self.bands = 1 if self.channel_axis is None else shape.pop(self.channel_axis)
        self.size: tuple[int, ...] = tuple(shape)
        if len(shape) not in (2, 3) or 0 in shape or self.bands == 0:
            raise ValueError(
                f"{role} has the shape {self.array.shape}; it must be 2D or 3D beside any bands, not empty"
            )
        if self.is_on_device and self.channel_axis not in (None, len(shape)):
            raise TypeError(f"{role} is on a device, where its bands must be on the last axis")

        self.geometry = unwrapped.geometry or Geometry(np.ones(len(shape)), np.zeros(len(shape)), np.eye(len(shape)))
        if spacing is not None:
            if np.shape(spacing) != (len(shape),) or not all(0 < step < math.inf for step in spacing):
                raise ValueError(f"spacing must be {len(shape)} positive numbers, not {spacing}")
            self.geometry.spacing = np.array(spacing[::-1], float)
        self.is_volume = len(shape) == 3 and shape[0] > 1
        self.layers = shape[0] if self.is_volume else shape[-2]
        self.layer_shape = (shape[1] if self.is_volume else 1, shape[-1])

    def _axis(self, axis: object, count: int) -> int:
        if not isinstance(axis, int | np.integer) or not -count <= axis < count:
            raise ValueError(f"channel_axis must be an axis of {self.role}, None or 'auto', not {axis!r}")
        return int(axis) % count

    @property
    def engine_shape(self) -> _engine.Shape:
        return _engine.Shape(self.layer_shape[1], self.layer_shape[0], self.layers)

    @property
    def engine_spacing(self) -> tuple[float, float, float]:
        x, y, *z = map(float, self.geometry.spacing)
        return (x, y, z[0]) if self.is_volume else (x, z[0] if z else 1.0, y)

    def index(self, first: int, end: int) -> tuple[slice, ...]:
        """Of some layers, in an array without bands."""
        return (slice(first, end), ALL, ALL) if self.is_volume else (ALL, slice(first, end), ALL)[-len(self.size) :]

    def size_of(self, first: int, end: int) -> list[int]:
        return [len(range(size)[part]) for size, part in zip(self.size, self.index(first, end), strict=True)]

    def read(self, first: int, end: int, columns: slice = ALL) -> NDArray[Any]:
        """On the host, with the axes (layer, y, x, band). It may be a view, and is a masked array if the image is."""
        if self.is_on_device:
            part = DeviceArray(self.on_device(first, end)).to_numpy()
            return part.reshape(end - first, *self.layer_shape, self.bands)[:, :, columns]
        index = [*self.index(first, end)[:-1], columns]
        if self.channel_axis is not None:
            index.insert(self.channel_axis, ALL)
        block = self.array[tuple(index)]
        block = block if isinstance(block, MaskedArray) else np.asarray(block)
        if self.channel_axis is not None:
            block = np.moveaxis(block, self.channel_axis, -1)
        return np.reshape(block, (end - first, self.layer_shape[0], -1, self.bands))

    def on_device(self, first: int, end: int) -> _engine.Array:
        array: _engine.Array = self.array.array
        return array.reshape([self.layers, *self.layer_shape, self.bands]).layers(first, end)

    def companion(self, image: Any, role: str) -> Picture | None:
        """Another image, of one band, on this one's grid."""
        if image is None:
            return None
        other = Picture(image, role)
        if other.size != self.size or other.bands != 1:
            raise ValueError(f"{role} has the shape {other.array.shape}; it must have the image's, {self.size}")
        if other.is_on_device and not self.is_on_device:
            raise TypeError(f"{role} is on a device, but the image is not")
        if self.is_placed and other.is_placed:
            corners = np.vstack([np.zeros(len(self.size)), np.diag(self.size[::-1])])
            offsets = self.geometry.positions(corners) - other.geometry.positions(corners)
            if np.abs(offsets).max() > 0.05 * self.geometry.spacing.min():
                raise ValueError(f"{role} is on another grid; resample it onto the image's")
        return other
