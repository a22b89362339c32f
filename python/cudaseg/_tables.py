# SPDX-License-Identifier: Apache-2.0
"""Tables with the columns of the command's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._picture import Picture

Table = dict[str, NDArray[Any]]
"""Columns by name, with a row for each label."""

_BOX = ("min_i", "min_j", "min_k", "max_i", "max_j", "max_k")


def _in_image_order(picture: Picture, positions: NDArray[Any]) -> NDArray[Any]:
    """The engine has the rows of a single slice along z."""
    return positions if picture.is_volume else positions[:, [0, 2, 1]]


def _boxes(picture: Picture, corners: NDArray[Any]) -> Table:
    both = np.hstack([_in_image_order(picture, corners[:, :3]), _in_image_order(picture, corners[:, 3:])])
    return dict(zip(_BOX, both.astype(np.int64).T, strict=True))


def areas_and_boxes(picture: Picture, rows: NDArray[np.float64]) -> Table:
    """From rows that begin with the pixels and the box."""
    return {
        "label": np.arange(1, len(rows) + 1),
        "pixels": rows[:, 0].astype(np.int64),
        "area": rows[:, 0] * picture.geometry.spacing.prod(),
        **_boxes(picture, rows[:, 1:7]),
    }


def numbered(name: str, columns: NDArray[np.float64]) -> Table:
    return {f"{name}_{number}": column for number, column in enumerate(columns.T, 1)}


def _reduce(labels: NDArray[Any], sums: NDArray[Any], corners: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """One row for each label."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return distinct, np.add.reduceat(sums[order], starts), np.minimum.reduceat(corners[order], starts)


def measure_basins(picture: Picture, labels: Picture, read: Callable[[int, int], NDArray[Any]]) -> Table:
    """A slab at a time, from the runs along x."""
    height, width = picture.layer_shape
    step = max(1, 2**20 // (height * width))
    parts = []
    for first in range(0, picture.layers, step):
        end = min(first + step, picture.layers)
        slab = labels.read(first, end).reshape(-1, width)
        begins = np.ones(slab.shape, bool)
        begins[:, 1:] = slab[:, 1:] != slab[:, :-1]
        starts = np.flatnonzero(begins)
        lengths = np.diff(starts, append=slab.size)
        x, y, z = starts % width, starts // width % height, starts // (width * height) + first
        with np.errstate(invalid="ignore"):
            values = np.add.reduceat(read(first, end).ravel(), starts, dtype=float)
            sums = np.column_stack([lengths, lengths * (x + (lengths - 1) / 2), lengths * y, lengths * z, values])
            parts.append(_reduce(slab.ravel()[starts], sums, np.column_stack([x, y, z, 1 - x - lengths, -y, -z])))
    with np.errstate(invalid="ignore"):
        found = _reduce(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    label, sums, corners = (column[found[0] != 0] for column in found)
    centroids = np.zeros((len(label), 3))
    axes = len(picture.size)
    centroids[:, :axes] = picture.geometry.positions(_in_image_order(picture, sums[:, 1:4] / sums[:, :1])[:, :axes])
    return {
        "label": label,
        "voxels": sums[:, 0].astype(np.int64),
        "volume": sums[:, 0] * picture.geometry.spacing.prod(),
        **_boxes(picture, np.abs(corners)),
        **dict(zip(("centroid_x", "centroid_y", "centroid_z"), centroids.T, strict=True)),
        "mean": sums[:, 4] / sums[:, 0],
    }
