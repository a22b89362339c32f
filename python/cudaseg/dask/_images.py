# SPDX-License-Identifier: Apache-2.0
"""Opens images in such a way that every worker can read them."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import zarr
from distributed import futures_of
from numpy.typing import NDArray
from zarr.storage import LocalStore

from .._kinds import Unwrapped, unwrap
from ._ome_zarr import Pyramid, read_pyramid


def absolute(name: str | os.PathLike[str]) -> str:
    """A worker has its own working folder."""
    return os.fspath(name) if "://" in os.fspath(name) else os.path.abspath(name)


def _folder_of(array: Any) -> Path | None:
    return array.store.root / array.path if isinstance(getattr(array, "store", None), LocalStore) else None


def require_visible(array: Any) -> None:
    """Zarr would read zeros from a folder that is not there, and make one to write to."""
    if (folder := _folder_of(array)) and not any((folder / name).exists() for name in ("zarr.json", ".zarray")):
        raise FileNotFoundError(f"a worker cannot see {folder}; keep it on storage that all of them share")


class _Reader:
    """An array that Dask does not look inside."""

    def __init__(self, array: Any) -> None:
        if (folder := _folder_of(array)) and not folder.is_absolute():
            array = zarr.open_array(folder.absolute(), mode="r")
        self._array, self.dtype, self.shape = array, np.dtype(array.dtype), tuple(array.shape)
        chunks = getattr(array, "chunksize", None) or getattr(array, "shards", None) or getattr(array, "chunks", None)
        self.chunks = tuple(chunks or array.shape)

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[Any]:
        require_visible(self._array)
        block = self._array[index]
        values: object = block.compute(scheduler="synchronous") if isinstance(block, da.Array) else block
        return np.asanyarray(values)


def open_image(image: Any, role: str) -> tuple[Unwrapped, Pyramid | None]:
    """The second result is None unless the image is an OME-Zarr."""
    image = zarr.open(absolute(image), mode="r") if isinstance(image, str | os.PathLike) else image
    if not isinstance(image, zarr.Group) and not isinstance(getattr(image, "dtype", None), np.dtype):
        raise TypeError(f"{role} must be an OME-Zarr or an array, not {type(image).__name__}")
    given, pyramid = read_pyramid(image, role) if isinstance(image, zarr.Group) else (unwrap(image, role), None)
    if isinstance(given.array, da.Array) and futures_of(given.array):
        raise TypeError("tasks cannot read a persisted Dask array; give its source, or store it with to_zarr")
    return replace(given, array=_Reader(given.array)), pyramid
