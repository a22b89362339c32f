# SPDX-License-Identifier: Apache-2.0
"""An image as the engine reads it. Its layers are a volume's slices, or a single slice's rows."""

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
_ENGINE_TYPES = {"bool": "uint8", "float16": "float32"}


class Picture:
    def __init__(
        self,
        image: Any,
        role: str,
        channel_axis: ChannelAxis = None,
        spacing: Sequence[float] | None = None,
        *,
        is_2d: bool = False,
    ) -> None:
        """With `is_2d`, the filter takes no volumes, so any third axis has bands."""
        unwrapped = unwrap(image, role)
        self.role = role
        self.array = unwrapped.array
        self.dtype: np.dtype[Any] = self.array.dtype.newbyteorder("=")
        self.device = self.array.array.device if isinstance(self.array, DeviceArray) else None
        self.is_placed = unwrapped.geometry is not None
        self.is_rgb, self.has_alpha, self.are_channels = unwrapped.is_rgb, unwrapped.has_alpha, False
        self.micrometres_per_unit = 1000.0
        if self.dtype.kind not in "buif" or self.dtype.itemsize > 8:
            raise TypeError(f"{role} has the type {self.dtype}; it must hold integers, floats or booleans")

        shape = list(self.array.shape)
        if unwrapped.geometry is not None:
            channel_axis = -1 if len(shape) > len(unwrapped.geometry.spacing) else None
        elif channel_axis == "auto":
            channel_axis = -1 if len(shape) == 4 or (len(shape) == 3 and (is_2d or shape[-1] <= 4)) else None
        self.channel_axis = None if channel_axis is None else self._axis(channel_axis, len(shape))
        self.bands = 1 if self.channel_axis is None else shape.pop(self.channel_axis)
        self.size: tuple[int, ...] = tuple(shape)
        if len(shape) not in (2, 3) or 0 in shape or self.bands == 0:
            raise ValueError(
                f"{role} has the shape {self.array.shape}; it must be 2D or 3D beside any bands, not empty"
            )
        if self.device is not None and self.channel_axis not in (None, len(shape)):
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

    def index(self, first: int, end: int) -> tuple[slice, ...]:
        """Of some layers, in an array without bands."""
        return (slice(first, end), ALL, ALL) if self.is_volume else (ALL, slice(first, end), ALL)[-len(self.size) :]

    def size_of(self, first: int, end: int) -> list[int]:
        return [len(range(size)[part]) for size, part in zip(self.size, self.index(first, end), strict=True)]

    def source(self) -> _engine.Source:
        """What the engine reads it through. A dense array is lent without a copy."""
        array, dimension = self.array, len(self.size)
        dtype = np.dtype(_ENGINE_TYPES.get(self.dtype.name, self.dtype))
        source = _engine.Source(self.role, (*self.size[::-1], 1)[:3], dtype.name, self.bands)
        spacing, origin, axes = np.ones(3), np.zeros(3), np.eye(3)
        spacing[:dimension], origin[:dimension] = self.geometry.spacing, self.geometry.origin
        axes[:dimension, :dimension] = self.geometry.direction.T
        source.place(dimension, spacing.tolist(), origin.tolist(), axes.tolist())
        source.is_rgb, source.has_alpha, source.are_channels = self.is_rgb, self.has_alpha, self.are_channels
        source.micrometres_per_unit = self.micrometres_per_unit
        source.has_presence = isinstance(array, MaskedArray)
        is_dense = isinstance(array, np.ndarray) and array.flags.c_contiguous and array.flags.aligned
        is_dense = is_dense and array.dtype.isnative and dtype.itemsize == self.dtype.itemsize
        if self.device is not None:
            if dtype.itemsize != self.dtype.itemsize:
                raise TypeError(f"{self.role} is {self.dtype} on a device; convert it to {dtype}")
            source.lend(array.array)
        elif is_dense and not source.has_presence and self.channel_axis in (None, dimension):
            source.lend(_engine.Array(np.asarray(array)))
        else:
            # A block as the array gives it, its dense copy, and two flags.
            source.held_bytes = self.bands * (self.dtype.itemsize + dtype.itemsize) + 2 * source.has_presence
            source.read_through(self._read_box)
        return source

    def read(self, index: Sequence[slice]) -> NDArray[Any]:
        """A part of an array on the host, with a last axis for the bands. It is a masked array if the image is."""
        if self.channel_axis is not None:
            index = [*index[: self.channel_axis], ALL, *index[self.channel_axis :]]
        block = self.array[tuple(index)]
        block = block if isinstance(block, MaskedArray) else np.asarray(block)
        return block[..., None] if self.channel_axis is None else np.moveaxis(block, self.channel_axis, -1)

    def _read_box(self, corner: Sequence[int], size: Sequence[int]) -> tuple[_engine.Array, _engine.Array | None]:
        index = [slice(start, start + length) for start, length in zip(corner, size, strict=True)]
        block = self.read(index[len(self.size) - 1 :: -1])
        values = np.require(np.asarray(block), _ENGINE_TYPES.get(self.dtype.name, self.dtype), ["C", "A"])
        present = np.ascontiguousarray(~np.ma.getmaskarray(block).any(-1)) if np.ma.is_masked(block) else None
        return _engine.Array(values), None if present is None else _engine.Array(present)

    def companion(self, image: Any, role: str) -> Picture:
        """Another image, of one band, on this one's grid."""
        other = Picture(image, role)
        if other.size != self.size or other.bands != 1:
            raise ValueError(f"{role} has the shape {other.array.shape}; it must have the image's, {self.size}")
        if other.device is not None and self.device is None:
            raise TypeError(f"{role} is on a device, but the image is not")
        if self.is_placed and other.is_placed:
            corners = np.vstack([np.zeros(len(self.size)), np.diag(self.size[::-1])])
            offsets = self.geometry.positions(corners) - other.geometry.positions(corners)
            if np.abs(offsets).max() > 0.05 * self.geometry.spacing.min():
                raise ValueError(f"{role} is on another grid; resample it onto the image's")
        return other
