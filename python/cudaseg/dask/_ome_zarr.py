# SPDX-License-Identifier: Apache-2.0
"""The metadata of OME-Zarr, which is version 0.4 in Zarr's format 2 and version 0.5 in its format 3."""

from __future__ import annotations

import contextlib
import posixpath
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import zarr

from .._axes import Axis
from .._geometry import MICROMETRES
from .._kinds import Unwrapped
from .._picture import Picture


@dataclass
class Pyramid:
    """The shapes, scales and translations have a row for each resolution, and a column for each axis."""

    zarr_format: Any
    axes: list[dict[str, str]]
    shapes: Any
    scales: Any
    translations: Any


def _metadata(group: zarr.Group) -> Any:
    return group.attrs.get("ome", dict(group.attrs))


def _update(group: zarr.Group, metadata: Any) -> None:
    is_old = group.metadata.zarr_format == 2
    group.attrs.update(metadata if is_old else {"ome": group.attrs.get("ome", {}) | metadata | {"version": "0.5"}})


def read_pyramid(group: zarr.Group, role: str) -> tuple[Unwrapped, Pyramid]:
    """The first result is the finest resolution."""
    metadata = _metadata(group)
    if not metadata.get("multiscales"):
        raise ValueError(f"{role} is a Zarr group without OME's multiscales; name an image or an array inside it")
    if metadata.get("version", "0.5") != "0.5" and "ome" in group.attrs:
        raise ValueError(f"{role} is OME-Zarr {metadata['version']}; convert it to version 0.4 or 0.5")
    multiscale = metadata["multiscales"][0]
    arrays: list[Any] = [group[dataset["path"]] for dataset in multiscale["datasets"]]
    shapes = np.array([array.shape for array in arrays])
    scales, translations = np.ones(shapes.shape), np.zeros(shapes.shape)
    for level, dataset in enumerate(multiscale["datasets"]):
        own = dataset.get("coordinateTransformations", [{"scale": shapes[0] / shapes[level]}])
        for step in own + multiscale.get("coordinateTransformations", []):
            scales[level] *= step.get("scale", 1)
            translations[level] = translations[level] * step.get("scale", 1) + step.get("translation", 0)

    listed = [{"name": a} if isinstance(a, str) else a for a in multiscale.get("axes", "tczyx"[-arrays[0].ndim :])]
    listed = [a | {"type": a.get("type") or {"t": "time", "c": "channel"}.get(a["name"], "space")} for a in listed]
    space = [axis["name"].lower() for axis in listed if axis["type"] == "space"]
    letters = iter(space if {"y", "x"} <= set(space) <= set("zyx") else "zyx"[-len(space) :].rjust(len(space), "z"))
    # Writers that know no size put a scale of 1 and no unit, for the whole image or only between its slices.
    is_placed = not listed[-1].get("unit") and ((scales[0] != 1).any() or translations[0].any())
    axes = []
    for axis, scale, start in zip(listed, scales[0], translations[0], strict=True):
        kind = next(letters) if axis["type"] == "space" else "t" if axis["type"] == "time" else "c"
        unit = axis.get("unit") or ""
        axes.append(Axis(axis["name"], kind, scale if is_placed or unit or scale != 1 else None, start, unit))
    names = [channel.get("label") or "" for channel in metadata.get("omero", {}).get("channels", [])]
    given = Unwrapped(arrays[0], are_channels=True, axes=axes, band_names=names)
    return given, Pyramid(group.metadata.zarr_format, listed, shapes, scales, translations)


def pyramid_for(picture: Picture, image: Pyramid | None) -> Pyramid:
    """That of the labels. They have all the axes and resolutions of an OME-Zarr, with a single channel."""
    geometry = picture.geometry
    if image is None:
        if geometry.direction[0, 1] or geometry.direction[1, 0]:
            raise ValueError("OME-Zarr cannot hold the image's rotated grid; leave out `out`, and save the result")
        unit = next(({"unit": name} for name, size in MICROMETRES.items() if size == geometry.micrometres), {})
        axes = [{"name": name, "type": "space"} | unit for name in "zyx"[-len(picture.size) :]]
        steps = np.copysign(geometry.spacing, geometry.direction.diagonal())
        return Pyramid(2, axes, np.array([picture.size]), steps[None, ::-1], geometry.origin[None, ::-1])
    shapes, scales = np.ones_like(image.shapes), image.scales.copy()
    shapes[:, picture.space] = image.shapes[:, picture.space]
    if geometry is not picture.stated_geometry:
        columns, stated = picture.space[::-1], picture.stated_geometry.spacing.copy()
        stated[list(geometry.unplaced)] = 1
        scales[:, columns] = scales[:, columns] / stated * geometry.spacing
    return Pyramid(image.zarr_format, image.axes, shapes, scales, image.translations)


@contextlib.contextmanager
def new_labels(location: str, pyramid: Pyramid, chunks: Sequence[int], dtype: str) -> Iterator[list[Any]]:
    """Gives an array for each resolution. The metadata come last, and after a failure a local folder is removed."""
    root, _, name = location.rstrip("/").rpartition("/labels/")
    holder = None  # The image in whose folder "labels" they lie.
    with contextlib.suppress(FileNotFoundError):
        if root and "multiscales" in _metadata(zarr.open_group(root, mode="r")):
            holder = zarr.open_group(root, mode="r+", use_consolidated=False)
    zarr_format = pyramid.zarr_format if holder is None else holder.metadata.zarr_format
    group = zarr.open_group(location, mode="w-", zarr_format=zarr_format)
    layout: dict[str, Any] = {"chunk_key_encoding": {"name": "v2", "separator": "/"}}
    layout = layout if zarr_format == 2 else {"dimension_names": [axis["name"] for axis in pyramid.axes]}
    try:
        yield [
            group.create_array(str(level), shape=shape, chunks=tuple(chunks), dtype=dtype, fill_value=0, **layout)
            for level, shape in enumerate(pyramid.shapes.tolist())
        ]
    except BaseException:
        shutil.rmtree(location, ignore_errors=True)
        raise
    datasets = []
    for level, (scale, start) in enumerate(zip(pyramid.scales.tolist(), pyramid.translations.tolist(), strict=True)):
        steps = [{"type": "scale", "scale": scale}, {"type": "translation", "translation": start}]
        datasets.append({"path": str(level), "coordinateTransformations": steps[: 1 + any(start)]})
    version = {"version": "0.4"} if zarr_format == 2 else {}
    multiscale = {**version, "name": "labels" if holder is None else name, "axes": pyramid.axes, "datasets": datasets}
    source = {} if holder is None else {"source": {"image": "../" * (2 + name.count("/"))}}
    _update(group, {"multiscales": [multiscale], "image-label": {**version, **source}})
    if holder is not None:
        holder.require_group(posixpath.dirname(f"labels/{name}"))
        labels = holder.require_group("labels")
        _update(labels, {"labels": list(dict.fromkeys([*_metadata(labels).get("labels", []), name]))})
