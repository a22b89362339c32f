# SPDX-License-Identifier: Apache-2.0
"""The Qt widget for each kind of field."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from napari.layers import Image, Labels
from qtpy.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QLineEdit

from ._fields import Field

_LONGEST_PLACEHOLDER = 26


class NarrowComboBox(QComboBox):
    """A combo box that a long name does not widen."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(5)


class LayerChoice(NarrowComboBox):
    """Offers the viewer's Image and Labels layers, and follows them as they are added, renamed and removed."""

    def __init__(self, viewer: Any, *, is_optional: bool) -> None:
        super().__init__()
        self._viewer, self._is_optional = viewer, is_optional
        self._layers: list[Any] = []
        events = viewer.layers.events
        for event in (events.inserted, events.removed, events.renamed):
            event.connect(self._list_layers)
        self._list_layers()

    def layer(self) -> Any:
        """The chosen layer, or None."""
        return self._layers[self.currentIndex()] if self._layers else None

    def choose(self, layer: Any) -> None:
        self.setCurrentIndex(self._layers.index(layer))

    def _list_layers(self) -> None:
        chosen = self.layer()
        layers = [layer for layer in self._viewer.layers if isinstance(layer, Image | Labels)]
        self.blockSignals(True)
        self._layers = [None, *layers] if self._is_optional else layers
        self.clear()
        self.addItems(["none" if layer is None else layer.name for layer in self._layers])
        if chosen in self._layers:
            self.choose(chosen)
        self.blockSignals(False)
        if self.layer() != chosen:  # napari hands a plugin a new proxy for a layer each time.
            self.currentIndexChanged.emit(self.currentIndex())


@dataclass
class Control:
    widget: Any
    changed: Any
    """The signal that the user has finished a change."""
    read: Callable[[], Any]
    """Gives the keyword's value, or None for its default. It raises ValueError for text that is no value."""


def make_control(field: Field, viewer: Any) -> Control:
    if field.type == "image":
        layers = LayerChoice(viewer, is_optional=True)
        return Control(layers, layers.currentIndexChanged, layers.layer)
    if field.type == "bool":
        tick = QCheckBox()
        tick.setChecked(bool(field.initial))
        return Control(tick, tick.toggled, lambda: tick.isChecked() or None)
    if field.choices:
        default = field.initial or "auto"
        box = NarrowComboBox()
        box.addItems(field.choices if default in field.choices else [default, *field.choices])
        box.setCurrentText(default)
        return Control(
            box, box.currentIndexChanged, lambda: None if box.currentText() == default else box.currentText()
        )
    if field.type == "float" and field.initial is not None and field.most < float("inf"):
        spin = QDoubleSpinBox()
        spin.setDecimals(3)
        spin.setRange(field.least, field.most)
        spin.setSingleStep(0.05)
        spin.setKeyboardTracking(False)
        spin.setValue(field.initial)
        return Control(spin, spin.valueChanged, lambda: None if spin.value() == field.initial else spin.value())
    # Text has no limit to its digits, and can be left empty for a default that depends on the image.
    line = QLineEdit()
    default = field.default_help or ("none" if field.initial is None else f"{field.initial:g}")
    line.setPlaceholderText(default if len(default) <= _LONGEST_PLACEHOLDER and "`" not in default else "automatic")
    return Control(
        line, line.editingFinished, lambda: field.parse(line.text().strip()) if line.text().strip() else None
    )
