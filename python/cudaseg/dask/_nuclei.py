# SPDX-License-Identifier: Apache-2.0
from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _engine
from .._job import Job, returned
from .._keywords import documented
from .._nuclei_results import GeoJsonTarget, NucleiResults
from ._tasks import Call, deliver, open_job, results

Bytes = NDArray[np.uint8]
_BLOCK = (2048, 8192)
_LEFT_OUT = ("memory", "progress")


def _survey(job: Job[_engine.Nuclei]) -> tuple[Bytes, int]:
    return job.segmenter().survey()


def _tile(job: Job[_engine.Nuclei], setting: Bytes, index: int) -> Bytes:
    return job.segmenter().tile(setting, index)


def _paint(
    job: Job[_engine.Nuclei], setting: Bytes, records: Bytes, first: int, index: tuple[slice, ...]
) -> NDArray[Any]:
    labels = np.empty([part.stop - part.start for part in index], job.label_type)
    box = index[-1].start, index[-2].start, labels.shape[-1], labels.shape[-2]
    job.segmenter().paint_records(setting, records, first, box, _engine.Array(labels))
    return labels


@documented(_engine.Nuclei, _LEFT_OUT)
def nuclei(
    image: Any, *, threads: int | None = 1, geojson: GeoJsonTarget = None, annotations: bool = False, **keywords: Any
) -> Any:
    """As `cudaseg.nuclei`, with a task for each tile, which uses `threads`.

    An OME-Zarr gives `mpp` if its axes have units. The caller's process joins and numbers the tiles' nuclei,
    and measures the channels for a table.

    Returns
    -------
    The labels as a Dask array, and then any tables that are asked for.

    Examples
    --------
    >>> labels, table = nuclei("slide.ome.zarr", table=True)
    """
    job, pyramid = open_job(_engine.Nuclei, image, keywords | {"threads": threads}, _LEFT_OUT)
    extras = NucleiResults(geojson, annotations, {**keywords, "image": image})
    extras.check(job)
    ((setting, count),) = results([(_survey, job)])
    records = results((_tile, job, setting, index) for index in range(count))
    # The caller's machine may have no GPU.
    measures = bool(keywords.get("table")) or extras.measures
    search = dataclasses.replace(job, backend="cpu", threads=None).segmenter(measures)
    found = search.join(setting, lambda: next(records))
    if found.count > np.iinfo(job.label_type).max:
        raise ValueError(f"{found.count} nuclei do not fit in {job.label_type} labels; use a wider label_type")
    around = functools.lru_cache(1)(found.records_around)

    def paint(index: tuple[slice, ...]) -> Call:
        return _paint, job, setting, *around(index[-2].start, index[-2].stop), index

    block = (1, *_BLOCK)[-len(job.picture.size) :]
    labels = deliver(paint, block, job, image, pyramid, keywords.get("out"))
    tables = [search.table(0)] if keywords.get("table") else []
    return returned([labels, *tables, *extras.collect(job, search)])
