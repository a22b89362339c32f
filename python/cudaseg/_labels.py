# SPDX-License-Identifier: Apache-2.0
"""Where labels go."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _engine
from ._device import DeviceArray, is_on_device
from ._kinds import allocate_like, with_coordinates
from ._picture import Picture


def label_dtype(label_type: DTypeLike | None, out: Any = None) -> np.dtype[Any]:
    dtype = np.dtype(label_type if label_type is not None else "uint32" if out is None else out.dtype)
    if dtype.name not in ("uint16", "uint32", "uint64"):
        raise TypeError(f"labels are uint16, uint32 or uint64, not {dtype}")
    if out is not None and out.dtype.name != dtype.name:
        raise TypeError(f"out has the type {out.dtype}, but label_type is {dtype}")
    return np.dtype(dtype.name)


def _extent(array: Any) -> tuple[object, float, float]:
    """What holds an array, and the range that it takes there."""
    if isinstance(array, np.memmap) and array.filename is not None:
        whole: Any = array
        while isinstance(whole.base, np.memmap):
            whole = whole.base
        steps = [stride * (size - 1) for stride, size in zip(array.strides, array.shape, strict=True)]
        begin = whole.offset + array.ctypes.data - whole.ctypes.data + sum(min(step, 0) for step in steps)
        return os.path.realpath(array.filename), begin, begin + sum(map(abs, steps)) + array.itemsize
    if is_on_device(array):
        held = DeviceArray.from_dlpack(array)
        return "device", held.array.address, held.array.address + math.prod(held.shape) * held.dtype.itemsize
    # Zarr and h5py make a new object each time that an array is opened.
    return str(array.store_path) if hasattr(array, "store_path") else getattr(array, "id", id(array)), 0, 1


def _overlap(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray) and np.may_share_memory(first, second):
        return True
    (holder, begin, end), (other, other_begin, other_end) = _extent(first), _extent(second)
    return holder == other and begin < other_end and other_begin < end


class Labels:
    """The engine writes straight into a dense array, and into any other through a slab."""

    def __init__(self, image: Any, picture: Picture, out: Any, label_type: DTypeLike | None, inputs: list[Any]) -> None:
        self._picture = picture
        self._pending: tuple[int, int, NDArray[Any]] | None = None
        if out is None:
            self.dtype = label_dtype(label_type)
            self._array, finish = allocate_like(image, picture.label_shape, self.dtype)
            self._finish: Callable[[], Any] = lambda: with_coordinates(image, finish(), picture.channel_axis)
            return
        self._array, self._finish = DeviceArray.from_dlpack(out) if is_on_device(out) else out, lambda: out
        if not isinstance(getattr(self._array, "dtype", None), np.dtype):
            raise TypeError(f"out must be an array, not {type(out).__name__}")
        self.dtype = label_dtype(label_type, self._array)
        if tuple(self._array.shape) != picture.label_shape:
            raise ValueError(f"out has the shape {self._array.shape}; it must have the image's, {picture.label_shape}")
        if hasattr(out, "coords") and hasattr(image, "coords"):
            if out.dims != (dims := tuple(image.dims[axis] for axis in picture.label_axes)):
                raise ValueError(f"out has the dimensions {out.dims}; it must have the image's, {dims}")
            picture.companion(out, "out")
        if self.device is not None and picture.space != sorted(picture.space):
            raise TypeError("out is on a device, so the image's axes must be in the order z, y, x")
        is_locked = isinstance(self._array, DeviceArray) and self._array.array.is_read_only
        if is_locked or (isinstance(out, np.ndarray) and not out.flags.writeable):
            raise ValueError("out is read-only")
        if any(_overlap(given, out) for given in (image, picture.array, *inputs)):
            raise ValueError("out shares memory or a file with another array of the call")

    @property
    def device(self) -> int | None:
        """The GPU that holds the labels, if one does."""
        return self._array.array.device if isinstance(self._array, DeviceArray) else None

    @property
    def is_direct(self) -> bool:
        array, space = self._array, self._picture.space
        is_dense = isinstance(array, np.ndarray) and array.flags.carray and array.dtype.isnative
        return self.device is not None or (is_dense and space == sorted(space))

    def take(self, first: int, end: int, dtype: np.dtype[Any]) -> _engine.Array:
        """Room for some layers in `dtype`, which may be wider than the labels' own."""
        if (
            self._pending is not None and first <= self._pending[0]
        ):  # The run starts again, and left that slab unfinished.
            self._pending = None
        self._store()
        array, picture = self._array, self._picture
        if not self.is_direct or dtype != self.dtype:
            self._pending = first, end, np.empty(picture.size_of(first, end), dtype)
            return _engine.Array(self._pending[2])
        if isinstance(array, DeviceArray):
            return array.array.reshape([picture.layers, *picture.layer_shape]).layers(first, end)
        return _engine.Array(np.asarray(array).reshape(picture.size)[picture.index(first, end)])

    def _store(self) -> None:
        if self._pending is not None:
            (first, end, slab), self._pending = self._pending, None
            picture, axes = self._picture, self._picture.label_axes
            if slab.dtype != self.dtype and slab.max() > np.iinfo(self.dtype).max:
                raise ValueError(f"labels up to {slab.max()} do not fit in {self.dtype}; give out a wider type")
            if self.device is not None:
                self.take(first, end, self.dtype).copy_from(_engine.Array(slab.astype(self.dtype)))
            else:
                self._array[picture.stored_index(picture.index(first, end), axes)] = picture.arrange(slab, axes)

    def finish(self) -> Any:
        self._store()
        return self._finish()
