# SPDX-License-Identifier: Apache-2.0
"""Hands tasks to Dask, and labels to the caller."""

from __future__ import annotations

import collections
import itertools
import os
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import dask.array as da
import distributed
import numpy as np
from dask.base import compute
from dask.delayed import delayed

from .. import _engine
from .._job import Job, further_images
from .._keywords import sort_keywords
from .._kinds import with_coordinates
from .._labels import label_dtype
from .._picture import Picture
from .._vectors import is_vector
from ._images import absolute, open_image, require_visible
from ._ome_zarr import Pyramid, new_labels, pyramid_for

_Segmenter = TypeVar("_Segmenter", bound=_engine.Segmenter)
Call = tuple[Any, ...]
"""A function and its arguments."""


class _Task:
    """Keeps Dask from searching the arguments for collections."""

    def __init__(self, call: Call) -> None:
        self.call = call

    def __call__(self) -> Any:
        return self.call[0](*self.call[1:])


def _delayed(call: Call) -> Any:
    name = f"cudaseg-{call[0].__name__.strip('_')}-{uuid.uuid4().hex}"
    return delayed(_Task(call), name=name + "-call")(dask_key_name=name)


def _client() -> Any:
    try:
        return distributed.get_client()
    except ValueError:
        return None


def tasks_at_once() -> int:
    """The threads of the cluster, or of this machine if there is no cluster."""
    client = _client()
    return max(1, (os.cpu_count() or 1) if client is None else sum(client.nthreads().values()))


def open_job(
    kind: type[_Segmenter], image: Any, keywords: dict[str, Any], left_out: Collection[str], id_field: str | None = None
) -> tuple[Job[_Segmenter], Pyramid | None]:
    """Opens the images, and refuses what the filter would."""
    options, images, common = sort_keywords(kind, keywords, left_out)
    if common["out"] is not None and os.path.lexists(common["out"]):
        raise FileExistsError(f"{common['out']} exists; remove it, or name another")
    given, pyramid = open_image(image, "the image")
    channel_axis = "auto" if pyramid else common["channel_axis"]
    picture = Picture(given, "the image", channel_axis, common["spacing"], filter_name=kind.__name__.lower())
    opened = {name: other if is_vector(other) else open_image(other, name)[0] for name, other in images.items()}
    others = further_images(picture, opened, id_field)
    dtype = label_dtype(common["label_type"]).name
    job = Job(
        kind, picture, others, options, dtype, common["backend"], common["threads"], common["scratch"], tasks_at_once()
    )
    # Whether a fourth band is alpha is settled here, so that no task reads the image to find out.
    options["rgba" if job.segmenter().has_alpha else "no_alpha"] = True
    return job, pyramid


def results(calls: Iterable[Call]) -> Iterator[Any]:
    """In order. Only a few for each of the cluster's threads are under way, so their arguments and results are few."""
    calls, client = iter(calls), _client()
    if client is None:
        while batch := list(itertools.islice(calls, 2 * (os.cpu_count() or 1))):
            yield from compute(*map(_delayed, batch))
        return
    window = 2 * sum(client.nthreads().values()) + 2
    pending: collections.deque[Any] = collections.deque()
    try:
        for call in calls:
            pending.append(client.compute(_delayed(call)))
            if len(pending) == window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # A running task cannot be stopped, and might write after the caller has cleaned up.
        distributed.wait(list(pending))


def _store(array: Any, picture: Picture, axes: Sequence[int], index: tuple[slice, ...], call: Call) -> None:
    require_visible(array)
    array[picture.stored_index(index, axes)] = picture.arrange(_Task(call)(), axes)


def _shrink(finer: Any, array: Any, index: tuple[slice, ...]) -> None:
    """Each pixel takes the label under its centre."""
    require_visible(array)
    sizes = zip(index, finer.shape, array.shape, strict=True)
    array[index] = finer.oindex[tuple((2 * np.r_[part] + 1) * old // (2 * new) for part, old, new in sizes)]


def _blocks(shape: Sequence[int], block: Sequence[int]) -> Iterator[tuple[slice, ...]]:
    cuts = ([slice(i, min(i + step, n)) for i in range(0, n, step)] for n, step in zip(shape, block, strict=True))
    return itertools.product(*cuts)


def deliver(
    paint: Callable[[tuple[slice, ...]], Call],
    block: Sequence[int],
    job: Job[Any],
    image: Any,
    pyramid: Pyramid | None,
    out: str | os.PathLike[str] | None,
) -> Any:
    """`paint` gives the call that makes a block of the labels. Blocks are asked for in raster order."""
    picture, dtype = job.picture, job.label_type
    if out is None:
        blocks = np.empty([-(-size // step) for size, step in zip(picture.size, block, strict=True)], object)
        for place, index in zip(np.ndindex(blocks.shape), _blocks(picture.size, block), strict=True):
            blocks[place] = da.from_delayed(_delayed(paint(index)), [s.stop - s.start for s in index], dtype)
        labels = da.block(blocks.tolist())
    else:
        # No chunk is written by two tasks.
        edge = 256 if picture.is_volume else 1024
        steps = {
            axis: min(step, edge) if step >= size or step % edge == 0 else step
            for axis, size, step in zip(picture.space, picture.size, block, strict=True)
        }
        axes = list(range(len(pyramid.axes))) if pyramid else picture.space
        chunks = tuple(steps.get(axis, 1) for axis in axes)
        with new_labels(absolute(out), pyramid_for(picture, pyramid), chunks, dtype) as arrays:
            stores = ((_store, arrays[0], picture, axes, i, paint(i)) for i in _blocks(picture.size, block))
            collections.deque(results(stores), 0)
            for finer, array in itertools.pairwise(arrays):
                collections.deque(results((_shrink, finer, array, i) for i in _blocks(array.shape, chunks)), 0)
        stored = da.from_array(arrays[0], chunks=chunks, name=f"cudaseg-labels-{uuid.uuid4().hex}")
        labels = da.moveaxis(stored, [axes.index(axis) for axis in picture.space], range(-len(steps), 0))
        labels = labels[(0,) * (len(axes) - len(steps))]
    labels = picture.arrange(labels, sorted(picture.space) if pyramid else picture.label_axes)
    return with_coordinates(image, labels, picture.channel_axis)
