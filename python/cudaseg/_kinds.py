# SPDX-License-Identifier: Apache-2.0
"""The kinds of image that come in and go out. No library is imported that the caller has not imported."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _engine, _xarray
from ._axes import KINDS, Axis
from ._device import DeviceArray, is_on_device
from ._geometry import Geometry
from ._slide import SlideArray


@dataclass
class Unwrapped:
    """An array, and what its container says about it."""

    array: Any
    """A DeviceArray, or anything with a shape, a dtype and slices."""
    geometry: Geometry | None = None
    is_rgb: bool = False
    has_alpha: bool = False
    are_channels: bool = False
    axes: Sequence[Axis] = ()
    band_names: Sequence[str] = ()
    no_data: float | None = None
    packing: tuple[list[float], list[float]] | None = None
    """The factors and the offsets that turn the bands' stored integers into measurements."""
    is_map: bool = False
    crs: Any = None
    may_be_masked: bool = False
    block_dtype: np.dtype[Any] | None = None
    """That of the array's slices, where it may differ from the array's own."""


def _library(image: object, name: str, *classes: str) -> Any:
    module: Any = sys.modules.get(name)
    modules = {kind.__module__.partition(".")[0] for kind in type(image).__mro__}
    is_its = module is not None and name in modules
    return module if is_its and (not classes or any(isinstance(image, getattr(module, c)) for c in classes)) else None


def unwrap(image: Any, role: str) -> Unwrapped:
    if isinstance(image, Unwrapped):
        return image
    if _library(image, "xarray", "Dataset", "DataTree"):
        raise TypeError(f"{role} holds several variables; pick one, or make bands of them with to_dataarray()")
    if _library(image, "zarr", "Group"):
        raise TypeError(f"{role} is a Zarr group; name an array inside it, or give an OME-Zarr to cudaseg.dask")
    if _library(image, "xarray", "DataArray"):
        # To ask for the data of a variable that is still in its file would load all of it.
        is_in_file = hasattr(image.variable._data, "get_duck_array")
        return replace(unwrap(image.variable if is_in_file else image.data, role), **_xarray.describe(image))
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
    if _library(image, "openslide", "AbstractSlide"):
        slide = SlideArray(image)
        return Unwrapped(slide, is_rgb=True, has_alpha=True, axes=slide.axes())
    if _library(image, "torch", "Tensor"):
        image = image.detach()
    if is_on_device(image):
        return Unwrapped(DeviceArray.from_dlpack(image))
    if isinstance(getattr(image, "dtype", None), np.dtype) and hasattr(image, "__getitem__"):
        is_netcdf = bool(_library(image, "netCDF4"))
        names = image.dimensions if is_netcdf else getattr(getattr(image, "metadata", None), "dimension_names", None)
        # Only reading would show whether any other lazy array has masked parts.
        is_plain = isinstance(image, np.ndarray) or any(_library(image, name) for name in ("zarr", "h5py", "xarray"))
        return Unwrapped(
            image,
            axes=[Axis(str(name), KINDS.get(str(name).lower(), "")) for name in names or ()],
            may_be_masked=np.ma.isMaskedArray(image) or not is_plain,
            block_dtype=image[(slice(1),) * image.ndim].dtype if is_netcdf else None,
        )
    only_dlpack = hasattr(image, "__dlpack__") and not hasattr(image, "__array__")
    array = np.from_dlpack(image) if only_dlpack else np.asarray(image)
    if array.ndim == 0:
        raise TypeError(f"{role} must be an array or an image, not {type(image).__name__}; read a file first")
    return Unwrapped(array)


def with_coordinates(image: Any, labels: Any, channel_axis: int | None) -> Any:
    """Labels as an xarray, if the image is one."""
    return _xarray.labels_like(image, labels, channel_axis) if _library(image, "xarray", "DataArray") else labels


def allocate_like(image: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Any, Callable[[], Any]]:
    """Returns a NumPy or device array for labels, and a function that gives them as an image of this one's kind."""
    if _library(image, "xarray", "DataArray"):
        image = image.variable._data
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


def has_odd_booleans(array: NDArray[Any]) -> bool:
    """Whether it has booleans that are true by another byte than 1, as Pillow's are. The engine reads the bytes."""
    return array.dtype == bool and bool(array.view(np.uint8).max(initial=0) > 1)
