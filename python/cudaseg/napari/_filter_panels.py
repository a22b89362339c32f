# SPDX-License-Identifier: Apache-2.0
"""A panel for each filter. Every run adds a layer, so that no result, and no correction painted into one, is lost."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from .. import _engine, _filters
from .._geometry import MICROMETRES
from .._kinds import Unwrapped
from ._fields import fields_of
from ._grid import Grid
from ._panel import Panel, Result


class _FilterPanel(Panel):
    def __init__(
        self, viewer: Any, segmenter: _engine.Segmenter, function: Callable[..., Any], *, takes_volumes: bool = True
    ) -> None:
        super().__init__(viewer, fields_of(segmenter), "Run", takes_volumes=takes_volumes)
        self._function = function

    def start(self) -> None:
        grid, function = self.image.grid(), self._function
        image, keywords = self._input(grid), self.keywords(grid)
        self.runner.submit(
            lambda report: Result.of(function(image, progress=report, **keywords)),
            lambda result: self.add_labels(grid, result, function.__name__),
        )

    def _input(self, grid: Grid) -> Unwrapped:
        return grid.image()


class WatershedPanel(_FilterPanel):
    """Runs `cudaseg.watershed` on a layer."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer, _engine.Watershed(), _filters.watershed)


class GrowPanel(_FilterPanel):
    """Runs `cudaseg.grow` on a layer."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer, _engine.RegionGrowing(), _filters.grow)


class RaytracePanel(_FilterPanel):
    """Runs `cudaseg.raytrace` on a layer."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer, _filters.ray_tracing(), _filters.raytrace)


class NucleiPanel(_FilterPanel):
    """Runs `cudaseg.nuclei` on a slice of a layer. The pixel size comes from the layer's scale if that has a unit."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer, _engine.Nuclei(), _filters.nuclei, takes_volumes=False)

    def keywords(self, grid: Grid) -> dict[str, Any]:
        keywords = super().keywords(grid)
        if "mpp" in keywords:  # The user knows the pixel size of the finest resolution.
            keywords["mpp"] *= grid.coarseness[grid.axes[-1]]
        return keywords

    def _input(self, grid: Grid) -> Unwrapped:
        geometry = grid.geometry()
        micrometres = MICROMETRES.get(str(grid.layer.units[grid.axes[-1]]).replace("micron", "micrometer"))
        if micrometres is None:  # A scale without a unit tells only the shape of a pixel.
            return grid.image(dataclasses.replace(geometry, spacing=geometry.spacing / geometry.spacing[0]))
        return grid.image(dataclasses.replace(geometry, micrometres=micrometres))
