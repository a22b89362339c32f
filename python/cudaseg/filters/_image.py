# SPDX-License-Identifier: Apache-2.0
"""A filter's input as the engine reads it, and its result as an image of the same kind."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _engine, _settings
from .._device import DeviceArray
from .._kinds import Unwrapped, _library, allocate_like, has_odd_booleans, unwrap
from . import _arguments

_Value = TypeVar("_Value")

_PIXEL_TYPES = frozenset(map(np.dtype, ("bool", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64")))
_EXACT_IN_FLOAT64 = 2**53


def _as_pixels(array: NDArray[Any]) -> NDArray[Any]:
    """The same values in a type that the engine computes with."""
    if array.dtype.itemsize < 8:
        return array.astype(np.float32 if array.dtype.kind == "f" else np.int16)
    least, greatest = int(array.min(initial=0)), int(array.max(initial=0))
    if max(-least, greatest) > _EXACT_IN_FLOAT64:
        raise ValueError("the image has integers beyond 2**53, which a filter would round; convert it to float64")
    return array.astype(np.int32 if max(-least, greatest) < 2**31 else np.float64)


class Image:
    """`dtype` is the caller's type. `array` is dense, on the host or a device, and may have another."""

    def __init__(self, image: Any, role: str = "the image", *, computes: bool = False) -> None:
        """A filter that `computes` with the values needs one of the engine's pixel types. Others take any type."""
        given = Unwrapped(image) if type(image) is np.ndarray else unwrap(image, role)  # The first is quicker.
        self._source, self._role, self._geometry = image, role, given.geometry
        self.array: DeviceArray | NDArray[Any] = given.array
        if not isinstance(self.array, DeviceArray):
            array = np.asanyarray(self.array)
            if type(array) is not np.ndarray and np.ma.is_masked(array):
                raise TypeError(f"{role} has masked values, which the filters cannot leave out; use its filled()")
            is_dense = array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative
            self.array = np.asarray(array) if is_dense else np.array(array, array.dtype.newbyteorder("="), order="C")
            if has_odd_booleans(self.array):
                self.array = self.array.view(np.uint8) != 0
        self.dtype: np.dtype[Any] = self.array.dtype
        self.shape: tuple[int, ...] = self.array.shape
        self.ndim = len(self.shape)
        if self.dtype.kind not in "buif" or self.dtype.itemsize > 8:
            raise TypeError(f"{role} has the type {self.dtype}; it must hold integers, floats or booleans")
        if not 1 <= self.ndim <= 3 or (self._geometry is not None and len(self._geometry.spacing) != self.ndim):
            raise ValueError(f"{role} has the shape {self.shape}; it must have one band and at most three axes")
        if self._geometry is None and self.ndim == 3 and self.shape[2] in (3, 4) and min(self.shape[:2]) >= 32:
            _settings.warn(f"{role} has the shape {self.shape} of a colour picture, but is filtered as a volume")
        if self.dtype not in _PIXEL_TYPES and (computes or self.dtype.kind == "f"):
            if isinstance(self.array, DeviceArray):
                wider = "float32" if self.dtype.kind == "f" else "int32 or float64"
                raise TypeError(f"{role} is {self.dtype} on a device; convert it to {wider}")
            self.array = _as_pixels(self.array)

    def require_labels(self) -> None:
        if self.dtype.kind == "f":
            raise TypeError(
                f"{self._role} must hold booleans or integers, not {self.dtype}; "
                "threshold it first, or convert labels with astype"
            )

    def spacing(self, given: _arguments.Reals | None) -> list[float]:
        """In the array's order. Without a `given` one it is the image's own, or 1."""
        if given is None:
            return [1.0] * self.ndim if self._geometry is None else np.abs(self._geometry.spacing[::-1]).tolist()
        steps = _arguments.lengths(given, "spacing", self.ndim)
        if 0 in steps:
            raise ValueError(f"spacing must be positive, not {given!r}")
        return steps

    @property
    def real_dtype(self) -> np.dtype[Any]:
        """The type of a weighted sum of its pixels."""
        return np.dtype(np.float64 if self.array.dtype == np.float64 else np.float32)

    def run(
        self,
        method: Callable[[_engine.FilterCall], _Value],
        dtype: DTypeLike | None,
        backend: _settings.Backend,
        threads: int | None,
        mask: Image | None = None,
    ) -> tuple[Any, _Value]:
        """Returns the result, in `dtype` or else the image's own type, and what the engine's method returned."""
        written = self.array.dtype if dtype is None else np.dtype(dtype)
        if backend == "cpu" and any(isinstance(one.array, DeviceArray) for one in (self, mask or self)):
            raise ValueError("an array is on a device, but the backend is 'cpu'; move it to the host")
        output: DeviceArray | NDArray[Any]
        if isinstance(self.array, DeviceArray):
            output, finish = allocate_like(self._source, self.shape, written)
        else:
            output = np.empty(self.shape, written)
        arrays = _lend(self.array), _lend(output), None if mask is None else _lend(mask.array)
        with _settings.reporting(None, "") as report:
            call = _engine.FilterCall(*arrays, backend, _settings.thread_count(threads), report)
            value = method(call)
        if call.gpu_failure:
            _settings.warn(f"the job ran on the CPU: {call.gpu_failure}")
        if isinstance(output, DeviceArray):
            return finish(), value
        return self._in_kind(output if dtype is not None else self._in_own_type(output)), value

    def _in_own_type(self, result: NDArray[Any]) -> NDArray[Any]:
        if result.dtype != self.dtype and self.dtype.kind != "f":  # An erosion of nothing gives the wider type's limit.
            wide = np.iinfo(result.dtype if result.dtype.kind == "i" else np.int64)
            own = np.iinfo(self.dtype)
            result = result.clip(max(own.min, wide.min, -_EXACT_IN_FLOAT64), min(own.max, wide.max, _EXACT_IN_FLOAT64))
        return result.astype(self.dtype, copy=False)

    def _in_kind(self, result: NDArray[Any]) -> Any:
        source = self._source
        if isinstance(source, np.ndarray):
            return result
        if self._geometry is None:
            torch = _library(source, "torch", "Tensor")
            return torch.from_numpy(result) if torch else result
        pixels = result.view(np.uint8) if result.dtype == bool else result
        if itk := _library(source, "itk"):
            made, source = itk.image_from_array(pixels), itk.output(source)
            made.SetRegions(source.GetLargestPossibleRegion())
        else:
            made = _library(source, "SimpleITK").GetImageFromArray(pixels, isVector=False)
        made.CopyInformation(source)
        return made


def _lend(array: DeviceArray | NDArray[Any]) -> _engine.Array:
    return array.array if isinstance(array, DeviceArray) else _engine.Array(array)
