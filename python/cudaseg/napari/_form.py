# SPDX-License-Identifier: Apache-2.0
"""A filter's options as rows of controls."""

from __future__ import annotations

import html
from collections.abc import Sequence
from typing import Any

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox, QFormLayout, QWidget

from ._controls import make_control
from ._fields import Field, in_panel_words


class OptionForm(QWidget):
    """`controls` has a control for each keyword. The advanced ones are hidden until they are asked for."""

    changed = Signal()

    def __init__(self, fields: Sequence[Field], viewer: Any) -> None:
        super().__init__()
        self.fields = fields
        self.controls = {field.name: make_control(field, viewer) for field in fields}
        advanced = QWidget()
        rows, advanced_rows = QFormLayout(self), QFormLayout(advanced)
        for field in fields:
            control = self.controls[field.name]
            control.widget.setToolTip(self._tooltip(field))
            control.changed.connect(self._note_change)
            (advanced_rows if field.is_advanced else rows).addRow(field.label, control.widget)
        shows_advanced = QCheckBox("Show advanced options")
        shows_advanced.toggled.connect(advanced.setVisible)
        rows.addRow(shows_advanced)
        rows.addRow(advanced)
        advanced.hide()
        for layout in (rows, advanced_rows):
            layout.setContentsMargins(0, 0, 0, 0)
        self._unused: set[str] = set()

    def values(self) -> dict[str, Any]:
        """The keywords that the user has set, with layers for further images. It raises ValueError for bad text."""
        ignored = self._ignored()
        read = {name: control.read() for name, control in self.controls.items() if name not in ignored}
        return {name: value for name, value in read.items() if value is not None}

    def set_unused(self, name: str, is_unused: bool) -> None:
        """Has a chosen layer count as none, as markers should before anything is painted in them."""
        self._unused = self._unused | {name} if is_unused else self._unused - {name}
        self._disable_ignored()

    def _ignored(self) -> set[str]:
        """A layer such as the markers sets aside the options that it excludes, and those that need them."""
        used = [f for f in self.fields if f.type == "image" and f.name not in self._unused]
        excluded = {name for f in used if self.controls[f.name].read() is not None for name in f.excludes}
        return self._unused | excluded | {field.name for field in self.fields if excluded & set(field.needs)}

    def _disable_ignored(self) -> None:
        ignored = self._ignored() - self._unused
        for name, control in self.controls.items():
            control.widget.setEnabled(name not in ignored)

    def _note_change(self) -> None:
        self._disable_ignored()
        self.changed.emit()

    def _tooltip(self, field: Field) -> str:
        text = field.help + (f": {field.form}" if field.is_list and field.form else "") + "."
        text += f" Default: {field.default_help}." if field.default_help else ""
        return f"<p>{html.escape(in_panel_words(text, self.fields))}</p>"  # Qt wraps only rich text.
