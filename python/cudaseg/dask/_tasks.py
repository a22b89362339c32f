# SPDX-License-Identifier: Apache-2.0
"""Hands tasks to Dask, and labels to the caller."""

from __future__ import annotations

import collections
import itertools
import os
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar, cast

import dask.array as da
import distributed
import numpy as np
from dask.base import compute
from dask.delayed import delayed
from numpy.typing import NDArray

from .. import _engine
from .._job import Job
from .._keywords import sort_keywords
from .._labels import label_dtype
from .._picture import Picture
from ._images import Chunked, new_labels, open_companion, open_image, require_new, require_visible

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
    kind: type[_Segmenter], image: Any, keywords: dict[str, Any], left_out: Collection[str], is_2d: bool = False
) -> tuple[Job[_Segmenter], Chunked]:
    """Opens the images, and refuses what the filter would."""
    options, images, common = sort_keywords(kind, keywords, left_out)
    require_new(common["out"])
    source = open_image(image, common["channel_axis"])
    spacing = source.spacing() if common["spacing"] is None else common["spacing"]
    picture = Picture(source.array, "the image", source.channel_axis, spacing, is_2d=is_2d)
    picture.are_channels = source.axes is not None
    if lengths := source.micrometres():
        picture.micrometres_per_unit = lengths[-1] / source.scale[-1]
    source.scale = source.scale if common["spacing"] is None else None
    others = {name: picture.companion(open_companion(other, source), name) for name, other in images.items()}
    dtype = label_dtype(common["label_type"]).name
    job = Job(
        kind, picture, others, options, dtype, common["backend"], common["threads"], common["scratch"], tasks_at_once()
    )
    # Whether a fourth band is alpha is settled here, so that no task reads the image to find out.
    options["rgba" if job.segmenter().has_alpha else "no_alpha"] = True
    return job, source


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


def _store(array: Any, index: tuple[slice, ...], call: Call) -> None:
    require_visible(array)
    array[index] = _Task(call)()


def deliver(
    paint: Callable[[tuple[slice, ...]], Call],
    block: Sequence[int],
    dtype: str,
    image: Chunked,
    picture: Picture,
    out: str | os.PathLike[str] | None,
) -> da.Array:
    """`paint` gives the call that makes a block of the labels. Blocks are asked for in raster order."""
    cuts = [
        [slice(start, min(start + step, size)) for start in range(0, size, step)]
        for size, step in zip(picture.size, block, strict=True)
    ]
    if out is None:
        blocks: NDArray[np.object_] = np.empty([len(axis) for axis in cuts], object)
        for place, index in zip(np.ndindex(blocks.shape), itertools.product(*cuts), strict=True):
            blocks[place] = da.from_delayed(_delayed(paint(index)), [s.stop - s.start for s in index], dtype)
        return cast(da.Array, da.block(blocks.tolist()))
    # No chunk is written by two tasks.
    edge = 256 if picture.is_volume else 1024
    chunks = [
        min(step, edge) if step >= size or step % edge == 0 else step
        for size, step in zip(picture.size, block, strict=True)
    ]
    with new_labels(out, image, picture, chunks, dtype) as array:
        collections.deque(results((_store, array, index, paint(index)) for index in itertools.product(*cuts)), 0)
    return cast(da.Array, da.from_array(array, chunks=tuple(chunks), name=f"cudaseg-labels-{uuid.uuid4().hex}"))
