# SPDX-License-Identifier: Apache-2.0
"""The kinds of image that come in and go out. No library is imported that the caller has not imported."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _engine
from ._device import DeviceArray, is_on_device


@dataclass
class Geometry:
    """In ITK's order, x first."""

    spacing: NDArray[np.float64]
    origin: NDArray[np.float64]
    direction: NDArray[np.float64]

    def positions(self, indices: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(self.origin + (indices * self.spacing) @ self.direction.T)


@dataclass
class Unwrapped:
    array: Any
    """A DeviceArray, or anything with a shape, a dtype and slices."""
    geometry: Geometry | None = None
    is_rgb: bool = False
    has_alpha: bool = False


def _library(image: object, name: str, *classes: str) -> Any:
    module: Any = sys.modules.get(name)
    modules = {kind.__module__.partition(".")[0] for kind in type(image).__mro__}
    is_its = module is not None and name in modules
    return module if is_its and (not classes or any(isinstance(image, getattr(module, c)) for c in classes)) else None


def unwrap(image: Any, role: str) -> Unwrapped:
    if itk := _library(image, "itk"):
        image = itk.output(image)
        array = np.asarray(itk.array_view_from_image(image))
        if image.GetBufferedRegion() != image.GetLargestPossibleRegion():
            raise ValueError(f"{role} is only partly in memory; update its largest possible region")
        origin = image.TransformIndexToPhysicalPoint(image.GetBufferedRegion().GetIndex())
        geometry = Geometry(np.array(image.GetSpacing()), np.array(origin), itk.array_from_matrix(image.GetDirection()))
        return Unwrapped(array, geometry, "RGB" in type(image).__name__, "RGBA" in type(image).__name__)
    if sitk := _library(image, "SimpleITK"):
        direction = np.reshape(image.GetDirection(), (image.GetDimension(), -1))
        geometry = Geometry(np.array(image.GetSpacing()), np.array(image.GetOrigin()), direction)
        return Unwrapped(sitk.GetArrayViewFromImage(image), geometry)
    if _library(image, "torch", "Tensor"):
        image = image.detach()
    if is_on_device(image):
        return Unwrapped(DeviceArray.from_dlpack(image))
    if isinstance(getattr(image, "dtype", None), np.dtype) and hasattr(image, "__getitem__"):
        return Unwrapped(image)
    only_dlpack = hasattr(image, "__dlpack__") and not hasattr(image, "__array__")
    array = np.from_dlpack(image) if only_dlpack else np.asarray(image)
    if array.ndim == 0:
        raise TypeError(f"{role} must be an array or an image, not {type(image).__name__}; read a file first")
    return Unwrapped(array)


def allocate_like(image: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Any, Callable[[], Any]]:
    """Returns a NumPy or device array for labels, and a function that gives them as an image of this one's kind."""
    if itk := _library(image, "itk"):
        image = itk.output(image)
        wide = itk.ULL if (itk.ULL, len(shape)) in set(itk.Image.keys()) else itk.UL
        made = itk.Image[{2: itk.US, 4: itk.UI, 8: wide}[dtype.itemsize], len(shape)].New()
        made.CopyInformation(image)
        made.SetRegions(image.GetLargestPossibleRegion())
        made.Allocate()
        return np.asarray(itk.array_view_from_image(made)), lambda: made
    if is_on_device(image):
        try:
            on_device = DeviceArray(_engine.Array.on_device(shape, dtype.name, image.__dlpack_device__()[1]))
        except MemoryError as error:
            raise MemoryError(f"the labels cannot be put on the GPU; give a NumPy array as out: {error}") from error
        library = _library(image, "torch") or _library(image, "cupy")
        if library is None and hasattr(image, "__array_namespace__"):
            library = image.__array_namespace__()
        return on_device, lambda: on_device if library is None else library.from_dlpack(on_device)
    if sitk := _library(image, "SimpleITK"):
        result = sitk.Image(shape[::-1], getattr(sitk, f"sitkUInt{8 * dtype.itemsize}"))
        result.CopyInformation(image)
        # Its view is read-only because images may share pixels, which a new one does not.
        view = sitk.GetArrayViewFromImage(result)
        pixels = (ctypes.c_char * view.nbytes).from_address(view.ctypes.data)
        return np.frombuffer(pixels, dtype).reshape(shape), lambda: result
    labels = np.empty(shape, dtype)
    torch = _library(image, "torch", "Tensor")
    return labels, lambda: torch.from_numpy(labels) if torch else labels
