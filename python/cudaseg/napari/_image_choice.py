# SPDX-License-Identifier: Apache-2.0
"""The controls that say what is segmented."""

from __future__ import annotations

import math
from typing import Any

import psutil
from qtpy.QtWidgets import QFormLayout, QWidget

from ._controls import LayerChoice, NarrowComboBox
from ._grid import Grid, resolutions_of

VOLUME, SLICE = "the volume", "the slice that is shown"
_LABEL_BYTES = 4
_MOST_PIXELS_BY_DEFAULT = 2**28
"""Of several resolutions, the finest with no more pixels is chosen at first. Its labels take up to 1 GiB."""


class ImageChoice(QWidget):
    """A layer, its volume or one slice, and one of its resolutions. A choice that does not arise is hidden."""

    def __init__(self, viewer: Any, *, takes_volumes: bool) -> None:
        super().__init__()
        self._viewer, self._takes_volumes = viewer, takes_volumes
        self.layers = LayerChoice(viewer, is_optional=False)
        self.extent, self.resolution = NarrowComboBox(), NarrowComboBox()
        self.extent.addItems([VOLUME, SLICE])
        self.extent.setToolTip(
            "<p>The volume is the last three axes. Any others are taken at the viewer's sliders.</p>"
        )
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        for label, widget in (("Image", self.layers), ("Segment", self.extent), ("Resolution", self.resolution)):
            self._rows.addRow(label, widget)
        if self.layers.findText(getattr(viewer.layers.selection.active, "name", "")) >= 0:
            self.layers.choose(viewer.layers.selection.active)
        self.layers.currentIndexChanged.connect(self._offer_choices)
        self.extent.currentIndexChanged.connect(self._offer_choices)
        self._offer_choices()

    def grid(self) -> Grid:
        """What is chosen now. It raises an error if that cannot be segmented."""
        layer = self.layers.layer()
        if layer is None:
            raise ValueError("there is no image; open one first")
        if self.resolution.count() != len(resolutions_of(layer)):  # The layer has been given other data.
            self._offer_choices()
        grid = Grid(layer, self._axes(layer), self._viewer.dims.point, self.resolution.currentIndex())
        needed = grid.pixel_count * _LABEL_BYTES
        if needed > psutil.virtual_memory().available:
            raise MemoryError(
                f"the labels would take {needed / 2**30:.1f} GiB, which is more memory than is free; choose a coarser "
                "resolution or one slice, or write them to a file with the cudaseg command"
            )
        return grid

    def _offers_volume(self, layer: Any) -> bool:
        return self._takes_volumes and layer is not None and layer.ndim > 2

    def _axes(self, layer: Any) -> list[int]:
        if self._offers_volume(layer) and self.extent.currentText() == VOLUME:
            return [-3, -2, -1]
        dims = self._viewer.dims
        return sorted([axis - dims.ndim for axis in dims.order if axis - dims.ndim >= -layer.ndim][-2:])

    def _offer_choices(self) -> None:
        layer = self.layers.layer()
        arrays = [] if layer is None else resolutions_of(layer)
        shapes = [[array.shape[layer.ndim + axis] for axis in self._axes(layer)] for array in arrays]
        self.resolution.clear()
        self.resolution.addItems([" × ".join(map(str, shape)) for shape in shapes])
        fitting = (i for i, shape in enumerate(shapes) if math.prod(shape) <= _MOST_PIXELS_BY_DEFAULT)
        self.resolution.setCurrentIndex(next(fitting, len(shapes) - 1))
        for widget, is_shown in ((self.extent, self._offers_volume(layer)), (self.resolution, len(shapes) > 1)):
            widget.setVisible(is_shown)
            self._rows.labelForField(widget).setVisible(is_shown)
