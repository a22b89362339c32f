# SPDX-License-Identifier: Apache-2.0
from __future__ import annotations

import math
import operator
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _engine, _settings
from .._job import Job
from .._keywords import documented
from .._picture import Picture
from ._tasks import Call, deliver, open_job, results

Words = NDArray[np.uint64]
_NONE = np.zeros(0, np.uint64)
_SLAB_VOXELS = 2**25
_LEFT_OUT = ("split_objects", "table", "memory", "progress")


@dataclass
class _Slabs:
    """The tasks."""

    job: Job[_engine.Watershed]
    depth: int
    marker_values: Words

    def division(self) -> _engine.Division:
        return self.job.segmenter().divide(self.depth, self.marker_values)

    def _slab(self, slab: int, distances: list[Words]) -> _engine.Slab:
        segmenter = self.job.segmenter()
        return _engine.Slab(segmenter, segmenter.divide(self.depth, self.marker_values), slab, distances)

    def list_markers(self, slab: int) -> Words:
        """The engine refuses any value that is no label when it reads the slab."""
        markers = self.job.others["markers"]
        assert isinstance(markers, Picture)
        values = np.unique(np.ma.filled(markers.read(markers.index(slab * self.depth, (slab + 1) * self.depth)), 0))
        return values[(values > 0) & np.isfinite(values)].astype(np.uint64)

    def visit(self, slab: int, distances: list[Words]) -> tuple[Any, ...]:
        return self._slab(slab, distances).visit()

    def build_graph(self, slab: int, distances: list[Words], basins: Words) -> tuple[Words, Words, Words]:
        return self._slab(slab, distances).build_graph(basins)

    def paint(self, slab: int, distances: list[Words], table: NDArray[Any], shape: list[int]) -> NDArray[Any]:
        labels = np.empty(shape, self.job.label_type)
        self._slab(slab, distances).paint(table.astype(np.uint64), _engine.Array(labels))
        return labels


class _Plateaus:
    """How far the voxels beside each seam are from their plateau's exit, as distance * voxels in a slice + voxel."""

    def __init__(self, division: _engine.Division, voxels: int) -> None:
        self._division, self._voxels = division, np.uint64(voxels)
        self._slices: dict[int, Words] = {}

    def known(self, slab: int) -> list[Words]:
        return [self._slices.get(z, _NONE) for z in self._division.seam_slices(slab)]

    def lower(self, slab: int, distances: list[Words]) -> None:
        for z, entries in zip(self._division.seam_slices(slab), distances, strict=True):
            if entries.size:
                both = np.union1d(self._slices.get(z, _NONE), entries)
                self._slices[z] = both[np.sort(np.unique(both % self._voxels, return_index=True)[1])]


def _join(slabs: _Slabs, scratch: _settings.Folder) -> tuple[_engine.SlabJoiner, _Plateaus]:
    """Visits slabs until each agrees with its neighbours on the plateaus, and joins the faces of its last visit."""
    division = slabs.division()
    plateaus = _Plateaus(division, math.prod(slabs.job.picture.layer_shape))
    joiner = _engine.SlabJoiner(division, _settings.path(scratch))
    with tempfile.TemporaryDirectory(dir=scratch, prefix="cudaseg-") as folder:
        seen: dict[int, list[tuple[int, int]]] = {}

        def summary(distances: list[Words]) -> list[tuple[int, int]]:
            """Entries are only added or lowered."""
            return [(entries.size, int(entries.sum())) for entries in distances]

        while unsettled := [s for s in range(division.count) if seen.get(s) != summary(plateaus.known(s))]:
            visits = results((slabs.visit, slab, plateaus.known(slab)) for slab in unsettled)
            for slab, (distances, minima, ids, codes) in zip(unsettled, visits, strict=True):
                seen[slab] = summary(distances)
                plateaus.lower(slab, distances)
                np.savez(Path(folder, f"{slab}.npz"), minima=minima, ids=ids, codes=codes)
        for slab in range(division.count):
            with np.load(Path(folder, f"{slab}.npz")) as faces:
                joiner.add_faces(int(faces["minima"]), faces["ids"], faces["codes"])
    return joiner, plateaus


def _depth(picture: Picture) -> int:
    """Whole chunks if they are not too large, so that few are decoded twice."""
    chunk = picture.array.chunks[picture.space[0 if picture.is_volume else -2]]
    usual = max(_SLAB_VOXELS // math.prod(picture.layer_shape), 8)
    return int(usual if chunk > 2 * usual else chunk * math.ceil(min(16, usual) / chunk))


@documented(_engine.Watershed, _LEFT_OUT)
def watershed(image: Any, *, slab_depth: int | None = None, threads: int | None = 1, **keywords: Any) -> Any:
    """As `cudaseg.watershed`, with a task for each slab of `slab_depth` slices, or rows in 2D.

    The depth follows the image's chunks unless it is given. A task takes about 25 bytes for each voxel of its slab, and
    uses `threads`. The caller's process keeps the slabs' faces in `scratch`, and for merging or markers holds up to 72
    bytes a basin.
    """
    job, pyramid = open_job(_engine.Watershed, image, keywords | {"threads": threads}, _LEFT_OUT)
    picture, dtype = job.picture, job.label_type
    if picture.layer_shape == (1, 1):
        raise ValueError("a single column of voxels cannot be shared out; use cudaseg.watershed")
    if slab_depth is not None and operator.index(slab_depth) < 1:
        raise ValueError(f"slab_depth must be 1 or more, not {slab_depth}")
    depth = min(slab_depth or _depth(picture), picture.layers)
    slabs = _Slabs(job, depth, _NONE)
    division = slabs.division()
    numbers = range(division.count)
    if "markers" in job.others:
        slabs.marker_values = np.unique(np.concatenate(list(results((slabs.list_markers, slab) for slab in numbers))))

    joiner, plateaus = _join(slabs, job.scratch)
    if division.needs_graph:
        for part in results((slabs.build_graph, slab, plateaus.known(slab), joiner.basins(slab)) for slab in numbers):
            joiner.add_graph(*part)
    joiner.choose(job.segmenter())

    def paint(index: tuple[slice, ...]) -> Call:
        slab = index[0 if picture.is_volume else -2].start // depth
        shape = [part.stop - part.start for part in index]
        return slabs.paint, slab, plateaus.known(slab), joiner.labels(slab).astype(dtype), shape

    return deliver(paint, picture.size_of(0, depth), job, image, pyramid, keywords.get("out"))
