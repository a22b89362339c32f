# SPDX-License-Identifier: Apache-2.0
"""Hands a call's images and options to the engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from . import _engine, _settings
from ._keywords import sort_keywords
from ._labels import Labels, label_dtype
from ._picture import Picture
from ._slide import SlideArray
from ._vectors import Annotations, Layer, is_vector

_Segmenter = TypeVar("_Segmenter", bound=_engine.Segmenter)


@dataclass
class Job(Generic[_Segmenter]):
    """What is asked, in a form that can be sent to another process."""

    kind: Callable[[], _Segmenter]
    picture: Picture
    others: dict[str, Picture | Annotations | Layer]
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
        _settings.configure(settings, self.threads, self.scratch, self.tasks_at_once)
        settings.measures = measures
        probability = self.others.get("probability")
        is_boolean = isinstance(probability, Picture) and probability.dtype == bool  # The engine gets it as bytes.
        options: dict[str, Any] = ({"probability_max": 1.0} if is_boolean else {}) | self.options
        if len(options.get("sigma", ())) > 1:
            if len(options["sigma"]) != len(self.picture.size):
                raise ValueError(f"sigma must be one number, or one for each of the {len(self.picture.size)} axes")
            options["sigma"] = self.picture.from_x(options["sigma"])
        segmenter.set_options(options, list(self.others))
        needs_colour = isinstance(segmenter, _engine.Nuclei) and options.get("stain") != "fluorescence"
        is_rgba = options.get("rgba") or (needs_colour and options.get("rgb") and not options.get("channel"))
        source = self.picture.source(bool(is_rgba) and not options.get("no_alpha"))
        if isinstance(self.picture.array, SlideArray) and isinstance(segmenter, _engine.Nuclei):
            self.picture.array.skip_glass(source, segmenter, probability is not None)
        segmenter.set_inputs(source, {name: other.source() for name, other in self.others.items()})
        return segmenter


class Extras(Protocol):
    """What a filter gives beside its labels and their table."""

    @property
    def measures(self) -> bool: ...

    def check(self, job: Job[Any]) -> None: ...

    def collect(self, job: Job[Any], segmenter: Any, /) -> list[Any]: ...


def _further_image(picture: Picture, name: str, image: Any, id_field: str | None) -> Picture | Annotations | Layer:
    role = "the mask" if name == "mask" else name
    if name not in ("mask", "zones", "markers", "segments") or not is_vector(image):
        return picture.companion(image, role)
    if name == "mask":
        return Annotations(image, picture, role)
    return Layer(image, picture, role, None if name == "segments" else id_field)


def further_images(
    picture: Picture, images: Mapping[str, Any], id_field: str | None
) -> dict[str, Picture | Annotations | Layer]:
    """The mask, the markers and so on, each as an image on the picture's grid."""
    others = {key: _further_image(picture, key, other, id_field) for key, other in images.items()}
    if id_field is not None and not any(isinstance(others.get(key), Layer) for key in ("zones", "markers")):
        raise ValueError("id_field names an attribute of the zones or the markers, but they are no polygons")
    return others


def returned(values: list[Any]) -> Any:
    """Several values as a tuple, one as itself, and none as None."""
    return tuple(values) if len(values) > 1 else next(iter(values), None)


def segment(
    kind: Callable[[], _engine.Segmenter],
    name: str,
    image: Any,
    keywords: Mapping[str, Any],
    *,
    results: int | None = None,
    paints: bool = True,
    extras: Extras | None = None,
    id_field: str | None = None,
) -> Any:
    """Runs a filter. If `results` is given, `out`, the labels and the tables are lists of so many.

    Unless it `paints`, there are no labels.
    """
    options, images, common = sort_keywords(kind, keywords)
    axis, spacing = common["channel_axis"], common["spacing"]
    picture = Picture(image, "the image", axis, spacing, filter_name=name, has_frames=options.get("track", False))
    others = further_images(picture, images, id_field)
    out, count = common["out"], results or 1
    outs = [out] * count if results is None or out is None else list(out)
    if len(outs) != count:
        raise ValueError("out must have an array for each scale")
    if out is not None and not paints:
        raise ValueError("out is for the labels, so it cannot go with labels=False")
    inputs = [images[key] for key, other in others.items() if isinstance(other, Picture)]
    rooms = [Labels(image, picture, outs[i], common["label_type"], inputs + outs[:i]) for i in range(count) if paints]
    dtype = max((room.dtype for room in rooms), default=label_dtype(None))

    job = Job(kind, picture, others, options, dtype.name, common["backend"], common["threads"], common["scratch"])
    if extras is not None:
        extras.check(job)
    segmenter = job.segmenter(bool(common["table"] or (extras and extras.measures)))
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
        if paints:
            segmenter.segment(lambda result, first, end: rooms[result].take(first, end, dtype))
        else:
            segmenter.run()
        settings.report_to(lambda _: None)  # Measuring can be interrupted, but does not start the progress again.
        labels = [room.finish() for room in rooms]
        tables = [segmenter.table(result) for result in range(count) if common["table"]]
        further = extras.collect(job, segmenter) if extras else []
    return returned([values[0] if results is None else values for values in (labels, tables) if values] + further)
