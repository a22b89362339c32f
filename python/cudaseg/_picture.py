# SPDX-License-Identifier: Apache-2.0
"""An image as the engine reads it. Its layers are a volume's slices, or a single slice's rows."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.ma import MaskedArray
from numpy.typing import NDArray

from . import _engine
from ._axes import Axis, ChannelAxis, sort_axes
from ._device import DeviceArray
from ._geometry import Geometry
from ._kinds import has_odd_booleans, unwrap
from ._maps import ground_of

ALL = slice(None)
_ENGINE_TYPES = {"bool": "uint8", "float16": "float32"}


class Picture:
    """`space` lists the array's axes that are z, y and x, and `size` has their lengths in that order."""

    def __init__(
        self,
        image: Any,
        role: str,
        channel_axis: ChannelAxis = None,
        spacing: Sequence[float] | None = None,
        *,
        filter_name: str = "",
        like: Picture | None = None,
        has_frames: bool = False,
    ) -> None:
        """`like` is the image that is segmented, if this is a further one. If it `has_frames`, time stands for z."""
        self.role = role
        self.given = given = unwrap(image, role)
        self.array, shape = given.array, tuple(given.array.shape)
        self.dtype: np.dtype[Any] = (given.block_dtype or self.array.dtype).newbyteorder("=")
        self._engine_dtype = np.dtype(_ENGINE_TYPES.get(self.dtype.name, self.dtype))
        self.device = self.array.array.device if isinstance(self.array, DeviceArray) else None
        if self.dtype.kind not in "buif" or self.dtype.itemsize > 8:
            raise TypeError(f"{role} has the type {self.dtype}; it must hold integers, floats or booleans")

        axes, dimension = given.axes, len(like.size) if like else None if spacing is None else np.size(spacing)
        if given.geometry is not None:
            channel_axis = -1 if len(shape) > len(given.geometry.spacing) else None
        elif like and like.given.axes and not axes:  # It may have the axes of one element that the image has.
            axes = [Axis("", "c" if size == 1 else "") for size in shape]
        self.has_frames: bool = like.has_frames if like else has_frames
        if self.has_frames:
            axes = [Axis(axis.name, "z") if axis.kind == "t" else axis for axis in axes]
            dimension = 3 if dimension is None and len(shape) == 3 and shape[-1] > 4 else dimension
        self.space, self.channel_axis = sort_axes(role, shape, axes, channel_axis, dimension, filter_name)
        if like and len(self.space) == dimension:
            self._align(like)
        self.bands = 1 if self.channel_axis is None else shape[self.channel_axis]
        self.size: tuple[int, ...] = tuple(shape[axis] for axis in self.space)
        if len(self.size) not in (2, 3) or 0 in shape:
            raise ValueError(f"{role} has the shape {shape}; it must be 2D or 3D beside any bands, not empty")
        self.label_axes = [axis for axis in range(len(shape)) if axis != self.channel_axis]
        self.label_shape = tuple(shape[axis] for axis in self.label_axes)
        self._order = self.space + [axis for axis in range(len(shape)) if axis not in self.space]
        moved = [axis for axis in self._order if shape[axis] > 1]
        self._is_as_stored = moved == sorted(moved)
        if self.device is not None and not self._is_as_stored:
            raise TypeError(f"{role} is on a device, where it must have its bands on the last axis")

        along = [axes[axis] if axes else Axis("") for axis in self.space[::-1]]
        self.geometry = self.stated_geometry = given.geometry or Geometry.along(along)
        self.geometry.ground = ground_of(given.crs, along)
        if spacing is not None:
            if np.shape(spacing) != (len(along),) or not all(0 < step < math.inf for step in spacing):
                raise ValueError(f"spacing must be {len(along)} positive numbers, not {spacing}")
            steps = np.array(self.from_x(spacing), float)
            self.geometry = dataclasses.replace(self.geometry, spacing=steps, ground=None)
        elif like is None:
            for axis in along:
                is_angle = [a.unit.startswith("degree") for a in (axis, along[0])]
                if not axis.is_even or (axis.kind == "z" and axis.step and is_angle == [False, True]):
                    cause = "in another unit than the degrees of x" if axis.is_even else "not evenly spaced"
                    raise ValueError(f"{role} has coordinates along {axis.name!r} that are {cause}; give spacing")
        self.is_volume = len(self.size) == 3 and self.size[0] > 1
        self.layers = self.size[0] if self.is_volume else self.size[-2]
        self.layer_shape = (self.size[1] if self.is_volume else 1, self.size[-1])

    def from_x(self, values: Sequence[float]) -> list[float]:
        """Puts one value for each axis of the array but its bands into the order x, y, z."""
        return [values[sorted(self.space).index(axis)] for axis in self.space[::-1]]

    def _align(self, like: Picture) -> None:
        """Matches the axes to the image's by their names, or else by their meanings, or else by their order."""
        own, wanted = ([p.given.axes[axis] for axis in p.space if p.given.axes] for p in (self, like))
        names = {axis.name: number for axis, number in zip(own, self.space, strict=False)}
        if wanted and set(names) == {axis.name for axis in wanted}:
            self.space = [names[axis.name] for axis in wanted]
        elif not all([axis.kind for axis in axes[-2:]] == ["y", "x"] for axes in (own, wanted)):
            self.space = [sorted(self.space)[sorted(like.space).index(axis)] for axis in like.space]

    def stored_index(self, index: Sequence[slice], axes: Iterable[int]) -> tuple[slice, ...]:
        """Turns an index in the order z, y, x into one for an array that has these of the image's axes."""
        return tuple(index[self.space.index(axis)] if axis in self.space else ALL for axis in axes)

    def arrange(self, labels: Any, axes: Sequence[int]) -> Any:
        """Gives labels in the order z, y, x these of the image's axes."""
        in_order = labels.transpose([self.space.index(axis) for axis in axes if axis in self.space])
        return in_order[tuple(ALL if axis in self.space else None for axis in axes)]

    def index(self, first: int, end: int) -> tuple[slice, ...]:
        """Of some layers, in an array without bands."""
        return (slice(first, end), ALL, ALL) if self.is_volume else (ALL, slice(first, end), ALL)[-len(self.size) :]

    def size_of(self, first: int, end: int) -> list[int]:
        return [len(range(size)[part]) for size, part in zip(self.size, self.index(first, end), strict=True)]

    def source(self, is_rgba: bool = False) -> _engine.Source:
        """What the engine reads it through. A dense array is lent without a copy.

        The engine's option `rgba` holds only for bytes, so `is_rgba` declares four other bands as a file does.
        """
        array, given, dimension = self.array, self.given, len(self.size)
        dtype = self._engine_dtype
        source = _engine.Source(self.role, (*self.size[::-1], 1)[:3], dtype.name, self.bands)
        spacing, origin, axes = np.ones(3), np.zeros(3), np.eye(3)
        spacing[:dimension], origin[:dimension] = self.geometry.spacing, self.geometry.origin
        axes[:dimension, :dimension] = self.geometry.direction.T
        source.place(dimension, spacing.tolist(), origin.tolist(), axes.tolist())
        if self.geometry.ground:
            source.set_ground(*self.geometry.ground)
        source.is_rgb, source.has_alpha = given.is_rgb and self.bands >= 3, given.has_alpha and self.bands == 4
        if is_rgba and self.bands == 4 and dtype != np.uint8:
            source.is_rgb = source.has_alpha = True
        source.are_channels, source.no_data = given.are_channels, given.no_data
        source.band_names = given.band_names if len(given.band_names) == self.bands else []
        source.micrometres_per_unit = 0 if given.is_map else self.geometry.micrometres or 1000
        for factor, offset in np.broadcast(*given.packing or ([], [])):
            source.scale_band(factor, offset)
        source.has_presence = given.may_be_masked
        is_dense = isinstance(array, np.ndarray) and array.flags.c_contiguous and array.flags.aligned
        is_dense = is_dense and array.dtype.isnative and dtype.itemsize == self.dtype.itemsize
        is_dense = is_dense and not has_odd_booleans(array)
        if self.device is not None:
            if dtype.itemsize != self.dtype.itemsize:
                raise TypeError(f"{self.role} is {self.dtype} on a device; convert it to {dtype}")
            source.lend(array.array)
        elif is_dense and not source.has_presence and self._is_as_stored:
            source.lend(_engine.Array(np.asarray(array)))
        else:
            # A block as the array gives it, its dense copy, and two flags.
            source.held_bytes = self.bands * (self.dtype.itemsize + dtype.itemsize) + 2 * source.has_presence
            source.read_through(self._read_box)
        return source

    def read(self, index: Sequence[slice]) -> NDArray[Any]:
        """A part of an array on the host, with a last axis for the bands. It is a masked array if the image is."""
        block = self.array[self.stored_index(index, range(len(self._order)))]
        block = block.compute() if hasattr(block, "compute") else block
        block = block if isinstance(block, MaskedArray) else np.asarray(block)
        if not np.can_cast(block.dtype, self.dtype, "same_kind"):
            raise TypeError(f"{self.role} claims the type {self.dtype}, but its slices are {block.dtype}")
        block = block.transpose(self._order)
        return block.reshape(*block.shape[: len(self.size)], self.bands)

    def _read_box(self, corner: Sequence[int], size: Sequence[int]) -> tuple[_engine.Array, _engine.Array | None]:
        index = [slice(start, start + length) for start, length in zip(corner, size, strict=True)]
        block = self.read(index[len(self.size) - 1 :: -1])
        values = np.require(np.asarray(block), self._engine_dtype, ["C", "A"])
        present = np.ascontiguousarray(~np.ma.getmaskarray(block).any(-1)) if np.ma.is_masked(block) else None
        return _engine.Array(values), None if present is None else _engine.Array(present)

    def companion(self, image: Any, role: str) -> Picture:
        """Another image, of one band, on this one's grid."""
        other = Picture(image, role, like=self)
        if other.size != self.size or other.bands != 1:
            raise ValueError(f"{role} has the shape {other.array.shape}; it must have the image's, {self.label_shape}")
        if other.device is not None and self.device is None:
            raise TypeError(f"{role} is on a device, but the image is not")
        if self.given.crs and other.given.crs and self.given.crs != other.given.crs:
            raise ValueError(f"{role} has another CRS than the image; reproject it onto the image's grid")
        if not any(own.matches(other.geometry, self.size[::-1]) for own in (self.stated_geometry, self.geometry)):
            raise ValueError(f"{role} is on another grid, with another scale or position; resample it onto the image's")
        return other
