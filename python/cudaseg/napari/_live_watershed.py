# SPDX-License-Identifier: Apache-2.0
"""The watershed with a level slider and scribbles. It keeps the image's basins, so that each change is quick."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from napari.layers import Labels
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QFormLayout, QPushButton, QSlider

from .. import _engine
from .._basins import LABEL_KEYWORDS, Basins
from ._fields import fields_of
from ._grid import Grid
from ._panel import EXPECTED_ERRORS, Panel, Result

_SLIDER_STEPS = 300
_SLIDER_DECADES = 3
"""The slider is logarithmic, and spans this many powers of ten below the highest level."""
_SETTLING_MILLISECONDS = 30
"""Changes that come within this time, such as the points of a brush stroke, lead to one update."""


def _are_same(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """Compares keywords. Arrays in memory count by their values, and lazy ones by what they read."""

    def is_same(one: Any, other: Any) -> bool:
        return bool(np.array_equal(one, other)) if isinstance(one, np.ndarray) else bool(one == other)

    return first.keys() == second.keys() and all(is_same(first[name], second[name]) for name in first)


class LiveWatershedPanel(Panel):
    """After Start, one Labels layer follows every change of the options, the slider and the markers."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer, fields_of(_engine.Watershed()), "Start")
        self.result_layer: Any = None
        self._grid: Grid | None = None
        self._image: Any = None
        self._basins: Basins | None = None
        self._basin_keywords: dict[str, Any] = {}
        self._label_keywords: dict[str, Any] | None = None
        self._watched: list[Any] = []
        self._contrast = 1.0

        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, _SLIDER_STEPS)
        self.slider.setToolTip("Move it to the right to merge more basins")
        self.scribble_button = QPushButton("Add a layer for scribbles")
        self.scribble_button.setToolTip("Paint each object, and the background, with a label of its own")
        rows = QFormLayout()
        rows.addRow("Level", self.slider)
        rows.addRow(self.scribble_button)
        self.layout().insertLayout(1, rows)

        self.update_timer = QTimer(self)
        self.update_timer.setSingleShot(True)
        self.update_timer.setInterval(_SETTLING_MILLISECONDS)
        self.update_timer.timeout.connect(self._update)
        self.form.changed.connect(self._schedule_update)
        self.slider.valueChanged.connect(self._take_level_from_slider)
        self.scribble_button.clicked.connect(self._add_scribbles)
        self.cancel_button.clicked.connect(self._forget_request)
        self.runner.failed.connect(self._forget_request)
        self.viewer.layers.events.removed.connect(self._stop_if_removed)
        self._enable_tools()

    def start(self) -> None:
        """Takes the image as it is chosen now. An earlier result stays as a layer of its own."""
        self._stop()
        self._grid = self.image.grid()
        self._image = self._grid.image()
        low, high = getattr(self._grid.layer, "contrast_limits", (0, 1))
        self._contrast = high - low
        self._update()

    def _stop(self) -> None:
        self._grid = self._basins = self._image = self._label_keywords = self.result_layer = None
        self.runner.cancel()
        self._watch([])
        self._enable_tools()

    def _stop_if_removed(self, event: Any) -> None:
        if self._grid is not None and event.value in (self._grid.layer, self.result_layer):
            self._stop()
            self.show_status("Stopped, because a layer was removed.")

    def _forget_request(self) -> None:
        """After a failure, the same options must be tried again when they are asked for."""
        self._label_keywords = None

    def _schedule_update(self) -> None:
        if self._grid is not None and not self.update_timer.isActive():
            self.update_timer.start()

    def _update(self) -> None:
        if self._grid is None:
            return
        try:
            self._request_labels(self._grid)
        except EXPECTED_ERRORS as error:
            self._forget_request()
            self.show_error(error)
        self._enable_tools()

    def _request_labels(self, grid: Grid) -> None:
        markers, mask = (self.form.controls[name].read() for name in ("markers", "mask"))
        self._watch([layer for layer in (markers, mask) if isinstance(layer, Labels)])
        if self.result_layer is not None and self.result_layer in (markers, mask):
            raise ValueError("the result cannot be its own markers or mask; duplicate the layer, and choose the copy")
        scribbles = None if markers is None else grid.pixels_of(markers)
        self.form.set_unused("markers", isinstance(scribbles, np.ndarray) and not scribbles.any())

        keywords = self.keywords(grid)
        for_labels = {name: keywords.pop(name) for name in LABEL_KEYWORDS if name in keywords}
        if self._basins is None or not _are_same(keywords, self._basin_keywords):
            self._basins, self._basin_keywords = Basins(self._image, **keywords), keywords
        elif self._label_keywords is not None and _are_same(for_labels, self._label_keywords):
            return
        basins, self._label_keywords = self._basins, for_labels
        if "markers" not in for_labels:
            self._move_slider(for_labels.get("level", 0))
        self.runner.submit(
            lambda report: Result.of(basins.labels(progress=report, **for_labels)),
            lambda result: self._show(grid, result),
        )

    def _show(self, grid: Grid, result: Result) -> None:
        if self.result_layer is None:
            self.result_layer = self.add_labels(grid, result, "basins")
        else:
            self.result_layer.data = grid.with_all_axes(result.labels)
            self.result_layer.features = result.features
            self.show_status(result.describe())
        self._enable_tools()

    def _watch(self, layers: list[Any]) -> None:
        """napari announces a stroke, a part of one, new data and an undo each in another way."""
        for name in ("paint", "labels_update", "data", "set_data"):
            for layer in self._watched:
                getattr(layer.events, name).disconnect(self._schedule_update)
            for layer in layers:
                getattr(layer.events, name).connect(self._schedule_update)
        self._watched = layers

    def _enable_tools(self) -> None:
        self.scribble_button.setEnabled(self.result_layer is not None)
        self.slider.setEnabled(self._grid is not None and self.form.controls["level"].widget.isEnabled())

    def _add_scribbles(self) -> None:
        if (grid := self._grid) is None:
            return
        empty = grid.with_all_axes(np.zeros(grid.shape, np.uint16))
        layer = self.viewer.add_labels(empty, name=f"{grid.layer.name} scribbles", opacity=1, **grid.placement)
        layer.mode = "paint"
        self.form.set_unused("markers", True)
        self.form.controls["markers"].widget.choose(layer)

    def _highest_level(self, grid: Grid) -> float:
        """About the greatest depth that a basin can have, in the unit of the relief."""
        if self._basin_keywords.get("split_objects"):  # The relief is a distance.
            return float(np.max(grid.spacing * grid.shape)) / 2
        if self._basin_keywords.get("relief"):
            return self._contrast
        return self._contrast / float(grid.spacing.min()) / 2  # A central difference spans two pixels.

    def _take_level_from_slider(self, position: int) -> None:
        if self._grid is not None:
            level = self._highest_level(self._grid) * 10 ** (_SLIDER_DECADES * (position / _SLIDER_STEPS - 1))
            self.form.controls["level"].widget.setText(f"{level if position > 0 else 0:.3g}")
            self._schedule_update()

    def _move_slider(self, level: float) -> None:
        """Follows a level that was typed."""
        if self._grid is not None and not self.slider.isSliderDown():
            fraction = level / self._highest_level(self._grid)
            position = _SLIDER_STEPS * (1 + math.log10(min(fraction, 1)) / _SLIDER_DECADES) if fraction > 0 else 0
            self.slider.blockSignals(True)
            self.slider.setValue(round(position))
            self.slider.blockSignals(False)
