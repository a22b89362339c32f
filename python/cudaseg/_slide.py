# SPDX-License-Identifier: Apache-2.0
"""An OpenSlide object as an array, with the pixels that the command reads from the same file."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _engine
from ._axes import Axis

_BLOCK = 512
"""The command reads in blocks of this side too. That matters where a level's pixels lie between those of level 0."""


class SlideArray:
    """Red, green, blue and alpha of the region that was scanned. Only what is sliced out of it is read."""

    dtype = np.dtype("uint8")

    def __init__(self, slide: Any) -> None:
        self._slide = slide
        x, y, width, height = (int(self._number(f"bounds-{name}")) for name in ("x", "y", "width", "height"))
        if width < 1 or height < 1:
            x, y, (width, height) = 0, 0, slide.dimensions
        self._corner, self.shape = (x, y), (height, width, 4)
        size = self._number("mpp-x"), self._number("mpp-y")
        self._pixel_size = size if min(size) > 0 else None

    def _number(self, name: str) -> float:
        """One of OpenSlide's own properties, or 0."""
        value = float(self._slide.properties.get(f"openslide.{name}", 0))
        return value if math.isfinite(value) else 0

    def axes(self) -> list[Axis]:
        if self._pixel_size is None:
            return [Axis(name, name) for name in "yxc"]
        width, height = self._pixel_size
        return [Axis("y", "y", height, unit="um"), Axis("x", "x", width, unit="um"), Axis("c", "c")]

    def _read(self, level: int, x: int, y: int, width: int, height: int) -> NDArray[np.uint8]:
        """A box of a level, in that level's pixels. What is transparent becomes white, as glass is."""
        scale = self._slide.level_downsamples[level]
        pixels = np.empty((height, width, 4), np.uint8)
        for top, bottom in _blocks(y, height):
            for left, right in _blocks(x, width):
                corner = tuple(
                    start + int(at * scale + 0.5) for start, at in zip(self._corner, (left, top), strict=True)
                )
                block = pixels[top - y : bottom - y, left - x : right - x]
                block[:] = np.asarray(self._slide.read_region(corner, level, (right - left, bottom - top)))
                if block[..., 3].min() < 255:
                    # Rounding up gives back the colours that openslide-python has divided by alpha.
                    alpha = block[..., 3:].astype(np.uint16)
                    block[..., :3] = (block[..., :3] * alpha + 254) // 255 + 255 - alpha
        return pixels

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[np.uint8]:
        rows, columns = (range(size)[part] for size, part in zip(self.shape[:2], index, strict=False))
        return self._read(0, columns.start, rows.start, len(columns), len(rows))

    def skip_glass(self, source: _engine.Source, search: _engine.Nuclei, has_probability: bool) -> None:
        """Lets the search leave out the tiles that a coarser level shows to be bare glass."""
        slide = self._slide
        levels = [
            (slide.level_downsamples[level], height, int(self._number(f"level[{level}].tile-height")))
            for level, (_, height) in enumerate(slide.level_dimensions)
        ]
        width = self._pixel_size[0] if self._pixel_size else 0.0
        _engine.skip_glass(source, search, has_probability, levels, width, lambda *box: _engine.Array(self._read(*box)))


def _blocks(start: int, length: int) -> list[tuple[int, int]]:
    """Where each part of a range begins and ends, when it is cut at the multiples of the block's side."""
    end = start + length
    return [(max(at, start), min(at + _BLOCK, end)) for at in range(start - start % _BLOCK, end, _BLOCK)]
