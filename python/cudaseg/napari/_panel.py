# SPDX-License-Identifier: Apache-2.0
"""What all panels have: the choice of an image, the options, a button, progress, and a line for the outcome."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QEvent, Qt
from qtpy.QtWidgets import QFrame, QHBoxLayout, QLabel, QProgressBar, QPushButton, QScrollArea, QVBoxLayout, QWidget

from ._fields import Field, in_panel_words
from ._form import OptionForm
from ._grid import Grid
from ._image_choice import ImageChoice
from ._runner import Cancelled, Runner

EXPECTED_ERRORS = (ValueError, TypeError, MemoryError, OSError, RuntimeError)
"""What the package raises for a bad input or a lack of resources. Anything else is also passed on to napari."""
_OPACITY = 0.5


@dataclass
class Result:
    labels: NDArray[Any]
    features: dict[str, NDArray[Any]]

    @classmethod
    def of(cls, returned: Any) -> Result:
        """From what a filter returns, with or without a table."""
        if not isinstance(returned, tuple):
            return cls(returned, {})
        labels, table = returned
        # napari finds a label's row by the column "index". A nucleus's outline is an array, which it cannot show.
        return cls(labels, {"index": table["label"]} | {name: table[name] for name in table if name != "outline"})

    def describe(self) -> str:
        if not self.features:
            return "Done."
        count = len(np.unique(self.features["index"]))  # A tracked label has a row for each frame.
        return f"{count:,} label{'' if count == 1 else 's'}."


class _VerticalScroller(QScrollArea):
    """Scrolls only up and down. It stays as wide as its content, which changes with the theme and the rows shown."""

    def __init__(self, content: Any) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(content)

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show):
            border = self.verticalScrollBar().sizeHint().width() + 2 * self.frameWidth()
            self.setMinimumWidth(self.widget().minimumSizeHint().width() + border)
        return bool(super().eventFilter(watched, event))


class Panel(QWidget):
    """A subclass says in `start` what the button does."""

    def __init__(self, viewer: Any, fields: Sequence[Field], button: str, *, takes_volumes: bool = True) -> None:
        super().__init__()
        self.viewer = viewer
        self.image = ImageChoice(viewer, takes_volumes=takes_volumes)
        self.form = OptionForm(fields, viewer)
        self.start_button, self.cancel_button = QPushButton(button), QPushButton("Cancel")
        self.progress, self.status = QProgressBar(), QLabel()
        self.progress.setValue(0)
        self.status.setWordWrap(True)
        self.status.setTextFormat(Qt.TextFormat.PlainText)  # A message may quote a layer's name.
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._lay_out()

        self.runner = Runner(self)
        self.runner.progressed.connect(self._show_progress)
        self.runner.failed.connect(self.show_error)
        self.runner.busy_changed.connect(self._show_busy)
        self.start_button.clicked.connect(self._start_or_explain)
        self.cancel_button.clicked.connect(self.runner.cancel)
        self._show_busy(False)

    def start(self) -> None:
        raise NotImplementedError

    def keywords(self, grid: Grid) -> dict[str, Any]:
        """The form's values, with the pixels on the grid in place of each layer."""
        layers = {field.name for field in self.form.fields if field.type == "image"}
        return {name: grid.pixels_of(value) if name in layers else value for name, value in self.form.values().items()}

    def add_labels(self, grid: Grid, result: Result, name: str) -> Any:
        """Shows a result as a new layer over its image."""
        self.show_status(result.describe())
        labels, name = grid.with_all_axes(result.labels), f"{grid.layer.name} {name}"
        return self.viewer.add_labels(labels, name=name, features=result.features, opacity=_OPACITY, **grid.placement)

    def show_status(self, text: str, *, is_error: bool = False) -> None:
        self.status.setText(text)
        self.status.setStyleSheet("color: #f0605d" if is_error else "")

    def show_error(self, error: Exception) -> None:
        if isinstance(error, Cancelled):
            self.show_status("Cancelled.")
            return
        self.show_status(f"Error: {in_panel_words(str(error), self.form.fields)}", is_error=True)
        if not isinstance(error, EXPECTED_ERRORS):
            raise error

    def _start_or_explain(self) -> None:
        self.show_status("")
        try:
            self.start()
        except EXPECTED_ERRORS as error:
            self.show_error(error)

    def _show_progress(self, fraction: float) -> None:
        self.progress.setValue(int(np.clip(100 * fraction, 0, 100)))

    def _show_busy(self, is_busy: bool) -> None:
        self.start_button.setEnabled(not is_busy)
        self.cancel_button.setEnabled(is_busy)

    def _lay_out(self) -> None:
        """The options scroll, so that the buttons stay in view on a small screen."""
        choices = QWidget()
        column = QVBoxLayout(choices)
        column.addWidget(self.image)
        column.addWidget(self.form)
        column.addStretch()
        buttons = QHBoxLayout()
        buttons.addWidget(self.start_button)
        buttons.addWidget(self.cancel_button)
        whole = QVBoxLayout(self)
        whole.addWidget(_VerticalScroller(choices), stretch=1)
        whole.addLayout(buttons)
        whole.addWidget(self.progress)
        whole.addWidget(self.status)
