# SPDX-License-Identifier: Apache-2.0
"""Hands labels and their images to the engine's measurer."""

from __future__ import annotations

import dataclasses
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

import numpy as np

from . import _engine, _settings
from ._axes import ChannelAxis
from ._keywords import unknown_keyword
from ._kinds import Unwrapped, unwrap
from ._picture import Picture


class MeasureKeywords(TypedDict, total=False):
    """Those that `measure` and `contacts` share with the filters."""

    spacing: Sequence[float] | None
    channel_axis: ChannelAxis
    channel: int | str | Sequence[int | str] | None
    normalised_difference: Sequence[int] | Sequence[Sequence[int]] | None
    no_data: float | None
    no_data_in: Literal["any", "all"] | None
    no_alpha: bool
    rgba: bool
    backend: _settings.Backend
    threads: int | None
    memory: _settings.Memory
    scratch: _settings.Folder


def listed_images(images: Any) -> list[Any]:
    """A list or tuple holds several images, unless its items are the rows or the numbers of a single one."""

    def is_image(item: Any) -> bool:
        return not isinstance(item, list | tuple | numbers.Number) and getattr(item, "ndim", 2) >= 2

    if isinstance(images, list | tuple) and all(map(is_image, images)):
        return list(images)
    return [] if images is None else [images]


def _channel_axis(given: Unwrapped, labels: Picture, chosen: ChannelAxis) -> ChannelAxis:
    """The labels' shape shows which axis without a name holds the channels."""
    shape = tuple(given.array.shape)
    if chosen == "auto" and not any(axis.kind for axis in given.axes):
        shapes = (labels.label_shape, labels.size)
        fitting = [i for i in range(len(shape)) if shape[:i] + shape[i + 1 :] in shapes]
        if len(fitting) > 1 and shape[fitting[0]] > 1:
            raise ValueError(
                f"an image of the shape {shape} may have its channels on axes {fitting}; give channel_axis"
            )
        return max(fitting, default=chosen)
    return None if not given.axes and shape == labels.label_shape else chosen


def _is_placed(picture: Picture) -> bool:
    return len(picture.stated_geometry.unplaced) < len(picture.size)


def _require_same_grid(image: Picture, other: Picture) -> None:
    if other.given.crs and image.given.crs and other.given.crs != image.given.crs:
        raise ValueError(f"{image.role} has another CRS than {other.role}; use its rio.reproject_match")
    grids = (other.stated_geometry, other.geometry)
    if _is_placed(image) and not any(grid.matches(image.geometry, image.size[::-1]) for grid in grids):
        raise ValueError(
            f"{image.role} is on another grid than {other.role}, with another scale or position; resample it"
        )


def _engine_options(keywords: Mapping[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {name: bool(keywords.get(name)) for name in ("no_alpha", "rgba")}
    if (channels := keywords.get("channel")) is not None:
        options["channel"] = [str(c) for c in ([channels] if isinstance(channels, str | numbers.Number) else channels)]
    if (pairs := keywords.get("normalised_difference")) is not None:
        if np.asarray(pairs).dtype.kind not in "iu":
            raise TypeError(f"normalised_difference must be pairs of the channels' numbers, not {pairs!r}")
        options["normalised_difference"] = np.ravel(pairs).astype(float).tolist()
    if (no_data := keywords.get("no_data")) is not None:
        options["no_data"] = float(no_data)
    if (no_data_in := keywords.get("no_data_in")) is not None:
        options["no_data_in"] = str(no_data_in)
    return options


@dataclass
class Measuring:
    """What is asked, in a form that can be sent to another process."""

    labels: Picture
    images: list[Picture]
    finds_contacts: bool
    keywords: dict[str, Any]
    tasks_at_once: int = 1

    @classmethod
    def open(
        cls,
        labels: Any,
        images: Any,
        keywords: Mapping[str, Any],
        *,
        finds_contacts: bool,
        opener: Callable[[Any, str], Unwrapped] = unwrap,
    ) -> Measuring:
        """Refuses images that are not on the grid of the labels. Labels without a place take that of an image."""
        if unknown := sorted(set(keywords) - set(MeasureKeywords.__annotations__)):
            raise unknown_keyword("this function", unknown[0], MeasureKeywords.__annotations__)
        role, spacing = "the label image", keywords.get("spacing")
        grid = own = Picture(opener(labels, role), role, None, spacing)
        pictures, listed = [], listed_images(images)
        for number, image in enumerate(listed, 1):
            noun = "relief" if finds_contacts else "image"
            role = f"{noun} {number}" if len(listed) > 1 else f"the {noun}"
            given = opener(image, role)
            picture = Picture(given, role, _channel_axis(given, own, keywords.get("channel_axis", "auto")), like=own)
            if picture.size != own.size:
                raise ValueError(
                    f"{role} has the shape {tuple(given.array.shape)}; beside any channels it must have that of the "
                    f"labels, {own.label_shape}"
                )
            _require_same_grid(picture, grid)
            says_more = not _is_placed(grid) or (picture.given.crs and not grid.given.crs)
            grid = picture if _is_placed(picture) and says_more else grid
            pictures.append(picture)
        if grid is not own:
            if spacing is None and not all(axis.is_even for i, axis in enumerate(grid.given.axes) if i in grid.space):
                raise ValueError(f"{grid.role} has coordinates that are not evenly spaced; give spacing")
            sized = (grid if spacing is None else own).geometry
            own.geometry = dataclasses.replace(grid.geometry, spacing=sized.spacing, ground=sized.ground)
        return cls(own, pictures, finds_contacts, dict(keywords))

    def measurer(self) -> _engine.Measurer:
        """One that has checked the options and the images, and is ready to run."""
        measurer, backend = _engine.Measurer(), self.keywords.get("backend")
        settings = measurer.settings
        settings.choose(backend, "uint32")
        _settings.configure(settings, self.keywords.get("threads"), self.keywords.get("scratch"), self.tasks_at_once)
        settings.memory = _settings.budget(self.keywords.get("memory"))
        for picture in reversed([self.labels, *self.images]):
            if picture.device is not None:  # A call with an array on a device runs there, whatever its size.
                if backend == "cpu":
                    raise ValueError(f"{picture.role} is on a device, but the backend is 'cpu'; move it to the host")
                settings.use_device(picture.device)
        measurer.set_options(_engine_options(self.keywords), self.finds_contacts)
        is_rgba = bool(self.keywords.get("rgba")) and not self.keywords.get("no_alpha")
        measurer.set_inputs(self.labels.source(), [image.source(is_rgba) for image in self.images])
        return measurer
