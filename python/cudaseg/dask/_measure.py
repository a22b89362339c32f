# SPDX-License-Identifier: Apache-2.0
"""Tables of chunked labels. Each task sums a slab, and the caller's process adds the sums up."""

from __future__ import annotations

import operator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._measuring import MeasureKeywords, Measuring
from ._images import open_image
from ._tasks import results, tasks_at_once

if TYPE_CHECKING:
    from typing_extensions import Unpack

_SLAB_VOXELS = 2**25


def _sum_slab(measuring: Measuring, first: int, end: int) -> NDArray[np.uint64]:
    return measuring.measurer().run_part(first, end)


def _depth(measuring: Measuring) -> int:
    """A task also reads the slice before its slab, and so decodes one more layer of chunks. It therefore takes as many
    whole chunks as fit the usual size, or one if that is not too large."""
    labels = measuring.labels
    chunk = labels.array.chunks[labels.space[0 if labels.is_volume else -2]]
    usual = max(_SLAB_VOXELS // (labels.layer_shape[0] * labels.layer_shape[1]), 8)
    return int(usual if chunk > 2 * usual else chunk * max(min(usual // chunk, 4), 1))


def _table(
    labels: Any, images: Any, slab_depth: int | None, keywords: MeasureKeywords, *, finds_contacts: bool
) -> dict[str, NDArray[Any]]:
    if slab_depth is not None and operator.index(slab_depth) < 1:
        raise ValueError(f"slab_depth must be 1 or more, not {slab_depth}")
    measuring = Measuring.open(
        labels,
        images,
        {"threads": 1, **keywords},
        finds_contacts=finds_contacts,
        opener=lambda image, role: open_image(image, role)[0],
    )
    measuring.tasks_at_once = tasks_at_once()
    joiner = measuring.measurer()
    # Whether a fourth band is alpha is settled here, so that no task reads the image to find out.
    for number, image in enumerate(measuring.images):
        if image.bands == 4 and not image.given.has_alpha:
            has_alpha = joiner.has_alpha(number)
            image.given = replace(image.given, is_rgb=has_alpha, has_alpha=has_alpha, are_channels=not has_alpha)
    layers = measuring.labels.layers if measuring.labels.layer_shape != (1, 1) else 1  # A column is a single slice.
    depth = slab_depth or _depth(measuring)
    parts = results((_sum_slab, measuring, first, min(first + depth, layers)) for first in range(0, layers, depth))
    joiner.join(lambda: next(parts, None))
    return joiner.table()


def measure(
    labels: Any, image: Any = None, *, slab_depth: int | None = None, **keywords: Unpack[MeasureKeywords]
) -> dict[str, NDArray[Any]]:
    """As `cudaseg.measure`, and with the very same table. A task sums a slab of `slab_depth` slices, or rows in 2D.

    The depth follows the labels' chunks unless it is given. `threads`, which is 1 by default, is for each task.
    `memory` and `scratch` are for each task, and for the caller's process, which holds the sums of all labels.

    Examples
    --------
    >>> table = measure("basins.ome.zarr", "scan.ome.zarr")
    """
    return _table(labels, image, slab_depth, keywords, finds_contacts=False)


def contacts(
    labels: Any, relief: Any = None, *, slab_depth: int | None = None, **keywords: Unpack[MeasureKeywords]
) -> dict[str, NDArray[Any]]:
    """As `cudaseg.contacts`, and with the very same table. The tasks are those of `cudaseg.dask.measure`.

    Examples
    --------
    >>> pairs = contacts("basins.ome.zarr")
    """
    return _table(labels, relief, slab_depth, keywords, finds_contacts=True)
