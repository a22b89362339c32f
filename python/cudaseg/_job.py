# SPDX-License-Identifier: Apache-2.0
"""Hands a call's images and options to the engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from . import _engine, _settings
from ._keywords import sort_keywords
from ._labels import Labels
from ._picture import Picture

_Segmenter = TypeVar("_Segmenter", bound=_engine.Segmenter)


@dataclass
class Job(Generic[_Segmenter]):
    """What is asked, in a form that can be sent to another process."""

    kind: Callable[[], _Segmenter]
    picture: Picture
    others: dict[str, Picture]
    options: dict[str, Any]
    label_type: str
    backend: _settings.Backend
    threads: int | None
    scratch: _settings.Folder
    tasks_at_once: int = 1

    def segmenter(self, measures: bool = False) -> _Segmenter:
        """One that has checked the options and the images, and is ready to run."""
        segmenter = self.kind()
        settings = segmenter.settings
        settings.choose(self.backend, self.label_type)
        settings.note_to(_settings.note)
        settings.warn_to(_settings.warn)
        settings.threads = _settings.thread_count(self.threads)
        settings.scratch, settings.tasks_at_once = _settings.path(self.scratch), self.tasks_at_once
        settings.measures = measures
        segmenter.set_options(self.options, list(self.others))
        segmenter.set_inputs(self.picture.source(), {name: other.source() for name, other in self.others.items()})
        return segmenter


def segment(
    kind: Callable[[], _engine.Segmenter],
    name: str,
    image: Any,
    keywords: Mapping[str, Any],
    *,
    results: int | None = None,
) -> Any:
    """Runs a filter. If `results` is given, `out`, the labels and the tables are lists of so many."""
    options, images, common = sort_keywords(kind, keywords)
    picture = Picture(image, "the image", common["channel_axis"], common["spacing"], filter_name=name)
    others = {key: picture.companion(other, "the mask" if key == "mask" else key) for key, other in images.items()}
    out, count = common["out"], results or 1
    outs = [out] * count if results is None or out is None else list(out)
    if len(outs) != count:
        raise ValueError("out must have an array for each scale")
    rooms = [Labels(image, picture, outs[i], common["label_type"], [*images.values(), *outs[:i]]) for i in range(count)]
    dtype = max(room.dtype for room in rooms)

    job = Job(kind, picture, others, options, dtype.name, common["backend"], common["threads"], common["scratch"])
    segmenter = job.segmenter(bool(common["table"]))
    settings = segmenter.settings
    settings.memory = _settings.budget(common["memory"])
    settings.sink_allocates = not all(room.is_direct and room.dtype == dtype for room in rooms)
    device = next((held for held in [picture.device, *(room.device for room in rooms)] if held is not None), None)
    if device is not None:  # A call whose image or labels are on a device runs there, whatever its size.
        if job.backend == "cpu":
            role = "out" if picture.device is None else "the image"
            raise ValueError(f"{role} is on a device, but the backend is 'cpu'; move it to the host")
        settings.use_device(device)

    with _settings.reporting(common["progress"], name) as report:
        settings.report_to(report)
        segmenter.segment(lambda result, first, end: rooms[result].take(first, end, dtype))
        labels = [room.finish() for room in rooms]
        tables = [segmenter.table(result) for result in range(len(rooms))] if common["table"] else [None]
    if results is None:
        return (labels[0], tables[0]) if common["table"] else labels[0]
    return (labels, tables) if common["table"] else labels
