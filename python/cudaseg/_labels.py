# SPDX-License-Identifier: Apache-2.0
"""Where labels go."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _engine
from ._device import DeviceArray, is_on_device
from ._kinds import allocate_like
from ._picture import Picture


def label_dtype(label_type: DTypeLike | None, out: Any = None) -> np.dtype[Any]:
    dtype = np.dtype(label_type if label_type is not None else "uint32" if out is None else out.dtype)
    if dtype.name not in ("uint16", "uint32", "uint64"):
        raise TypeError(f"labels are uint16, uint32 or uint64, not {dtype}")
    if out is not None and out.dtype.name != dtype.name:
        raise TypeError(f"out has the type {out.dtype}, but label_type is {dtype}")
    return np.dtype(dtype.name)


class Labels:
    """The engine writes straight into a dense array, and into any other through a slab."""

    def __init__(self, image: Any, picture: Picture, out: Any, label_type: DTypeLike | None, inputs: list[Any]) -> None:
        self._picture = picture
        self._pending: tuple[int, int, NDArray[Any]] | None = None
        if out is None:
            self.dtype = label_dtype(label_type)
            self._array, self._finish = allocate_like(image, picture.size, self.dtype)
            return
        self._array, self._finish = DeviceArray.from_dlpack(out) if is_on_device(out) else out, lambda: out
        if not isinstance(getattr(self._array, "dtype", None), np.dtype):
            raise TypeError(f"out must be an array, not {type(out).__name__}")
        self.dtype = label_dtype(label_type, self._array)
        if tuple(self._array.shape) != picture.size:
            raise ValueError(f"out has the shape {self._array.shape}; it must have the image's, {picture.size}")
        if isinstance(out, np.ndarray) and not out.flags.writeable:
            raise ValueError("out is read-only")
        for given in (image, *inputs):
            if given is out or (
                isinstance(given, np.ndarray) and isinstance(out, np.ndarray) and np.may_share_memory(given, out)
            ):
                raise ValueError("out shares memory with an input")

    def take(self, first: int, end: int) -> _engine.Array:
        self._store()
        array, picture = self._array, self._picture
        if isinstance(array, DeviceArray):
            return array.array.reshape([picture.layers, *picture.layer_shape]).layers(first, end)
        if isinstance(array, np.ndarray) and array.flags.carray and array.dtype.isnative:
            return _engine.Array(np.asarray(array)[picture.index(first, end)])
        shape = [len(range(size)[part]) for size, part in zip(picture.size, picture.index(first, end), strict=True)]
        self._pending = first, end, np.empty(shape, self.dtype)
        return _engine.Array(self._pending[2])

    def _store(self) -> None:
        if self._pending is not None:
            (first, end, slab), self._pending = self._pending, None
            self._array[self._picture.index(first, end)] = slab

    def written(self) -> Picture:
        self._store()
        return Picture(self._array, "the labels")

    def finish(self) -> Any:
        self._store()
        return self._finish()
