# SPDX-License-Identifier: Apache-2.0
"""Chunked images in, and OME-Zarr labels out."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import zarr
from distributed import futures_of
from numpy.typing import NDArray
from zarr.storage import LocalStore

from .._picture import ChannelAxis, Picture

_MICROMETRES = {"nanometer": 1e-3, "micrometer": 1.0, "millimeter": 1e3, "centimeter": 1e4, "meter": 1e6}


def _absolute(name: str | os.PathLike[str]) -> str:
    """A worker has its own working folder."""
    return os.fspath(name) if "://" in os.fspath(name) else os.path.abspath(name)


def _folder_of(array: Any) -> Path | None:
    return array.store.root / array.path if isinstance(getattr(array, "store", None), LocalStore) else None


def require_visible(array: Any) -> None:
    """Zarr would read zeros from a folder that is not there, and make one to write to."""
    if (folder := _folder_of(array)) and not any((folder / name).exists() for name in ("zarr.json", ".zarray")):
        raise FileNotFoundError(f"a worker cannot see {folder}; keep it on storage that all of them share")


class _Reader:
    """An array without the axes in `dropped`, which have one element. Dask does not look inside it."""

    def __init__(self, array: Any, dropped: Sequence[int] = ()) -> None:
        if (folder := _folder_of(array)) and not folder.is_absolute():
            array = zarr.open_array(folder.absolute(), mode="r")
        self._array, self._dropped = array, dropped
        self.dtype = np.dtype(array.dtype)
        self.shape = tuple(size for axis, size in enumerate(array.shape) if axis not in dropped)
        chunks = getattr(array, "chunksize", None) or getattr(array, "shards", None) or getattr(array, "chunks", None)
        self.chunks = tuple(size for axis, size in enumerate(chunks or array.shape) if axis not in dropped)

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[Any]:
        require_visible(self._array)
        parts = iter(index)
        block = self._array[tuple(0 if axis in self._dropped else next(parts) for axis in range(self._array.ndim))]
        values: object = block.compute(scheduler="synchronous") if isinstance(block, da.Array) else block
        return np.asanyarray(values)


@dataclass
class Chunked:
    array: _Reader
    channel_axis: ChannelAxis = "auto"
    axes: list[dict[str, str]] | None = None
    """Those of space, as OME-Zarr has them."""
    scale: list[float] | None = None
    translation: list[float] | None = None

    def micrometres(self) -> list[float] | None:
        """Along each axis, if its unit is known."""
        units = [_MICROMETRES.get(axis.get("unit", ""), 0) for axis in self.axes or []]
        return [u * s for u, s in zip(units, self.scale, strict=True)] if self.scale and all(units) else None

    def spacing(self) -> list[float] | None:
        """In the unit of x."""
        lengths = self.micrometres()
        if lengths is None or self.scale is None or len({axis["unit"] for axis in self.axes or []}) == 1:
            return self.scale
        return [length * self.scale[-1] / lengths[-1] for length in lengths]


def _open_group(group: zarr.Group, name: object) -> Chunked:
    attributes: Any = dict(group.attrs)
    pyramids = attributes.get("ome", attributes).get("multiscales")
    if not pyramids:
        raise ValueError(f"{name} is a Zarr group without OME's multiscales; name an image or an array inside it")
    pyramid, finest = pyramids[0], pyramids[0]["datasets"][0]
    array: Any = group[finest["path"]]
    axes = [{"name": a} if isinstance(a, str) else a for a in pyramid.get("axes", "tczyx"[-array.ndim :])]
    kinds = [a.get("type") or {"t": "time", "c": "channel"}.get(a["name"], "space") for a in axes]
    space = [i for i, kind in enumerate(kinds) if kind == "space"]
    if len(space) == 3 and array.shape[space[0]] == 1:
        del space[0]
    dropped = [i for i, size in enumerate(array.shape) if size == 1 and i not in space]
    others = [i for i in range(array.ndim) if i not in space + dropped]
    if [kinds[i] for i in others] not in ([], ["channel"]):
        raise ValueError(f"{name} has the shape {array.shape}, with several time points; give one as a Dask array")
    scale, translation = np.ones(array.ndim), np.zeros(array.ndim)
    for step in finest.get("coordinateTransformations", []) + pyramid.get("coordinateTransformations", []):
        scale = scale * step.get("scale", 1)
        translation = translation * step.get("scale", 1) + step.get("translation", 0)
    channel_axis = others[0] - sum(i < others[0] for i in dropped) if others else None
    spatial = [{**axes[i], "type": "space"} for i in space]
    return Chunked(_Reader(array, dropped), channel_axis, spatial, scale[space].tolist(), translation[space].tolist())


def open_image(image: Any, channel_axis: ChannelAxis = "auto") -> Chunked:
    name = image
    if isinstance(image, str | os.PathLike):
        image = zarr.open(_absolute(image), mode="r")
    if isinstance(image, zarr.Group):
        return _open_group(image, name)
    if not isinstance(getattr(image, "dtype", None), np.dtype):
        raise TypeError(f"an image must be an OME-Zarr or an array, not {type(image).__name__}")
    if isinstance(image, da.Array) and futures_of(image):
        raise TypeError("tasks cannot read a persisted Dask array; give its source, or store it with to_zarr")
    return Chunked(_Reader(image), channel_axis)


def open_companion(image: Any, like: Chunked) -> _Reader:
    other = open_image(image)
    # One without units makes no claim to a place.
    lengths, own = other.micrometres(), like.micrometres()
    if lengths and own and len(lengths) == len(own) and not np.allclose(lengths, own, rtol=1e-4, atol=0):
        raise ValueError(f"{image} has another scale than the image; resample it onto the image's grid")
    return other.array


def require_new(out: str | os.PathLike[str] | None) -> None:
    if out is not None and os.path.lexists(out):
        raise FileExistsError(f"{out} exists; remove it, or name another")


@contextlib.contextmanager
def new_labels(
    out: str | os.PathLike[str], like: Chunked, picture: Picture, chunks: Sequence[int], dtype: str
) -> Iterator[Any]:
    """Gives the array of an OME-Zarr 0.4. Its metadata come last, and after a failure a local folder is removed."""
    location = _absolute(out)
    group = zarr.open_group(location, mode="w-", zarr_format=2)
    try:
        yield group.create_array(
            "0",
            shape=picture.size,
            chunks=tuple(chunks),
            dtype=dtype,
            fill_value=0,
            chunk_key_encoding={"name": "v2", "separator": "/"},
        )
    except BaseException:
        shutil.rmtree(location, ignore_errors=True)
        raise
    axes = like.axes or [{"name": name, "type": "space"} for name in "zyx"[-len(picture.size) :]]
    steps: list[Any] = [{"type": "scale", "scale": like.scale or picture.geometry.spacing[::-1].tolist()}]
    steps += [{"type": "translation", "translation": like.translation}] if any(like.translation or []) else []
    datasets = [{"path": "0", "coordinateTransformations": steps}]
    pyramid: Any = {"version": "0.4", "name": "labels", "axes": axes, "datasets": datasets}
    group.attrs.update({"multiscales": [pyramid], "image-label": {"version": "0.4"}})
