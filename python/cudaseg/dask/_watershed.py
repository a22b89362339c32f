# SPDX-License-Identifier: Apache-2.0
from __future__ import annotations

import math
import operator
import tempfile
from collections.abc import Callable, Iterable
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
Bytes = NDArray[np.uint8]
_NONE = np.zeros(0, np.uint64)
_SLAB_VOXELS = 2**25
# Beyond either limit, the caller's process searches the plateaus that are still unsettled.
_MOST_VISITS_PER_SLAB = 4
_MOST_ROUNDS = 12
_NO_BYTES = np.zeros(0, np.uint8)
_LEFT_OUT = ("threshold", "local_sigma", "fill_holes", "memory", "progress")


@dataclass
class _Known:
    """What a task is told about its slab."""

    slab: int
    distances: list[Words]
    earlier: list[_Earlier]


@dataclass
class _Earlier:
    """An image that an earlier round for markers gives. A task makes its own slab again, and is sent the margins."""

    call: Call
    below: list[Bytes]
    above: list[Bytes]

    def read(self) -> Bytes:
        return np.concatenate([*self.below, self.call[0](*self.call[1:]), *self.above])


def _ends(call: Call, slices: range, margin: int) -> dict[int, Bytes]:
    """The slices of such an image that other slabs need, by their numbers in the volume."""
    rows = zip(slices, call[0](*call[1:]).reshape(len(slices), -1), strict=True)
    return {z: row.copy() for z, row in rows if min(z - slices[0], slices[-1] - z) < margin}


@dataclass
class _Slabs:
    """The tasks. With `marker_values`, they are those of the rounds on the flooded relief."""

    job: Job[_engine.Watershed]
    depth: int
    marker_values: Words | None = None

    def division(self, segmenter: _engine.Watershed | None = None) -> _engine.Division:
        values = self.marker_values
        return (segmenter or self.job.segmenter()).divide(
            self.depth, values is not None, _NONE if values is None else values
        )

    def _slab(self, known: _Known) -> _engine.Slab:
        relief, marks, *_ = [image.read() for image in known.earlier] + [_NO_BYTES] * 2
        segmenter = self.job.segmenter()
        return _engine.Slab(segmenter, self.division(segmenter), known.slab, known.distances, relief, marks)

    def list_markers(self, slab: int) -> Words:
        """The engine refuses any value that is no label when it reads the slab."""
        markers, first, end = self.job.others["markers"], slab * self.depth, (slab + 1) * self.depth
        if isinstance(markers, Picture):
            values = np.unique(np.ma.filled(markers.read(markers.index(first, end)), 0))
        else:
            values = np.unique(_engine.read_drawn(markers.source(), first, end))
        return np.asarray(values[(values > 0) & np.isfinite(values)], np.uint64)

    def visit(self, known: _Known) -> tuple[Any, ...]:
        return self._slab(known).visit()

    def build_graph(self, known: _Known, basins: Words) -> tuple[Words, Words, Words]:
        return self._slab(known).build_graph(basins)

    def flood(self, known: _Known, levels: Words) -> Bytes:
        return self._slab(known).flood(levels)

    def distances(self, known: _Known) -> Bytes:
        return self._slab(known).distances()

    def codes(self, known: _Known) -> Bytes:
        return self._slab(known).codes()

    def sum(self, known: _Known, table: Words) -> Words:
        return self._slab(known).sum(table)

    def paint(self, known: _Known, table: NDArray[Any], shape: list[int]) -> NDArray[Any]:
        labels = np.empty(shape, self.job.label_type)
        self._slab(known).paint(table.astype(np.uint64), _engine.Array(labels))
        return labels


class _Plateaus:
    """How far the voxels beside each seam are from their plateau's exit, as the way * a slice's size + voxel."""

    def __init__(self, division: _engine.Division, voxels: int) -> None:
        self._division, self._voxels = division, np.uint64(voxels)
        self._slices: dict[int, Words] = {}
        self._lowered: list[Words] = []

    def known(self, slab: int) -> list[Words]:
        return [self._slices.get(z, _NONE) for z in self._division.seam_slices(slab)]

    def lower(self, distances: Iterable[tuple[int, Words]]) -> None:
        """Takes pairs of a slice's number and ways in it, and keeps the shortest way of each voxel."""
        for z, entries in distances:
            if entries.size:
                before = self._slices.get(z, _NONE)
                both = np.union1d(before, entries)
                self._slices[z] = both[np.sort(np.unique(both % self._voxels, return_index=True)[1])]
                changed = np.setdiff1d(self._slices[z], before, assume_unique=True)
                self._lowered.append(changed % self._voxels + np.uint64(z) * self._voxels)

    def take_lowered(self) -> Words:
        """The indices of the voxels whose ways have been lowered since the last call."""
        lowered, self._lowered = self._lowered, []
        return np.concatenate([_NONE, *lowered])


def _join(slabs: _Slabs, *earlier: Callable[[int], _Earlier]) -> tuple[_engine.SlabJoiner, Callable[[int], _Known]]:
    """Visits slabs until each agrees with its neighbours on the plateaus, and joins the faces of its last visit."""
    division, scratch = slabs.division(), slabs.job.scratch
    plateaus = _Plateaus(division, math.prod(slabs.job.picture.layer_shape))
    joiner = _engine.SlabJoiner(division, _settings.path(scratch))

    def known(slab: int) -> _Known:
        return _Known(slab, plateaus.known(slab), [image(slab) for image in earlier])

    def search_winding(voxels: Words) -> None:
        winding = _engine.WindingPlateaus(division, _settings.path(scratch))
        for slab, codes in enumerate(results((slabs.codes, known(slab)) for slab in range(division.count))):
            winding.add_codes(slab, codes)
        plateaus.lower(winding.search(voxels))

    with tempfile.TemporaryDirectory(dir=scratch, prefix="cudaseg-") as folder:
        seen: dict[int, list[tuple[int, int]]] = {}

        def summary(distances: list[Words]) -> list[tuple[int, int]]:
            """Entries are only added or lowered."""
            return [(entries.size, int(entries.sum())) for entries in distances]

        visit_count = round_count = 0
        while unsettled := [s for s in range(division.count) if seen.get(s) != summary(plateaus.known(s))]:
            visits = results((slabs.visit, known(slab)) for slab in unsettled)
            for slab, (distances, minima, ids, codes) in zip(unsettled, visits, strict=True):
                seen[slab] = summary(distances)
                plateaus.lower(zip(division.seam_slices(slab), distances, strict=True))
                np.savez(Path(folder, f"{slab}.npz"), minima=minima, ids=ids, codes=codes)
            lowered = plateaus.take_lowered()
            visit_count, round_count = visit_count + len(unsettled), round_count + 1
            if lowered.size and (visit_count > _MOST_VISITS_PER_SLAB * division.count or round_count > _MOST_ROUNDS):
                search_winding(lowered)
                visit_count = round_count = 0
        for slab in range(division.count):
            with np.load(Path(folder, f"{slab}.npz")) as faces:
                joiner.add_faces(int(faces["minima"]), faces["ids"], faces["codes"])
    if division.needs_graph:
        parts = results((slabs.build_graph, known(slab), joiner.basins(slab)) for slab in range(division.count))
        for slab, part in enumerate(parts):
            joiner.add_graph(slab, *part)
    joiner.choose(slabs.job.segmenter())
    return joiner, known


def _share(slabs: _Slabs, call_of: Callable[[int], Call]) -> Callable[[int], _Earlier]:
    """Collects the margins of an image whose slabs the calls make."""
    division, depth, layers = slabs.division(), slabs.depth, range(slabs.job.picture.layers)
    margin = division.margin
    ends: dict[int, Bytes] = {}
    for part in results(
        (_ends, call_of(s), layers[s * depth : (s + 1) * depth], margin) for s in range(division.count)
    ):
        ends |= part

    def earlier(slab: int) -> _Earlier:
        starts = (slab * depth - margin, (slab + 1) * depth)
        below, above = ([ends[z] for z in range(start, start + margin) if z in ends] for start in starts)
        return _Earlier(call_of(slab), below, above)

    return earlier


def _flood(plain: _Slabs) -> tuple[_Slabs, list[Callable[[int], _Earlier]]]:
    """The first two rounds for markers, which give the flooded relief and the distances on its plateaus."""
    joiner, first = _join(plain)
    relief = _share(plain, lambda slab: (plain.flood, first(slab), joiner.values(slab)))
    values = results((plain.list_markers, slab) for slab in range(plain.division().count))
    flooded = _Slabs(plain.job, plain.depth, np.unique(np.concatenate(list(values))))
    _, second = _join(flooded, relief)
    return flooded, [relief, _share(flooded, lambda slab: (flooded.distances, second(slab)))]


def _depth(picture: Picture) -> int:
    """Whole chunks if they are not too large, so that few are decoded twice."""
    chunk = picture.array.chunks[picture.space[0 if picture.is_volume else -2]]
    usual = max(_SLAB_VOXELS // math.prod(picture.layer_shape), 8)
    return int(usual if chunk > 2 * usual else chunk * math.ceil(min(16, usual) / chunk))


@documented(_engine.Watershed, _LEFT_OUT)
def watershed(
    image: Any, *, slab_depth: int | None = None, threads: int | None = 1, id_field: str | None = None, **keywords: Any
) -> Any:
    """As `cudaseg.watershed`, with a task for each slab of `slab_depth` slices, or rows in 2D.

    The depth follows the image's chunks unless it is given. A task takes about 25 bytes for each voxel of its slab, and
    uses `threads`. The caller's process keeps the slabs' faces and graphs in `scratch`. For `markers` it holds six
    slices of the relief and of bytes for each slab. With `split_objects` the image must be a mask, and a task reads as
    many further slices as the thickest object in its slab has in radius.

    Returns
    -------
    The labels as a Dask array. With ``table=True``, the labels and their table.

    Examples
    --------
    >>> basins = watershed("scan.ome.zarr", level=2, out="basins.ome.zarr")
    """
    job, pyramid = open_job(_engine.Watershed, image, keywords | {"threads": threads}, _LEFT_OUT, id_field)
    picture, dtype = job.picture, job.label_type
    if picture.layer_shape == (1, 1):
        raise ValueError("a single column of voxels cannot be shared out; use cudaseg.watershed")
    if slab_depth is not None and operator.index(slab_depth) < 1:
        raise ValueError(f"slab_depth must be 1 or more, not {slab_depth}")
    depth = min(slab_depth or _depth(picture), picture.layers)
    slabs = _Slabs(job, depth)
    slabs, earlier = _flood(slabs) if "markers" in job.others else (slabs, [])
    joiner, known = _join(slabs, *earlier)

    def paint(index: tuple[slice, ...]) -> Call:
        slab = index[0 if picture.is_volume else -2].start // depth
        shape = [part.stop - part.start for part in index]
        return slabs.paint, known(slab), joiner.values(slab).astype(dtype), shape

    labels = deliver(paint, picture.size_of(0, depth), job, image, pyramid, keywords.get("out"))
    if not keywords.get("table"):
        return labels
    sums = results((slabs.sum, known(slab), joiner.values(slab)) for slab in range(slabs.division().count))
    return labels, job.segmenter().join_sums(lambda: next(sums, None))
