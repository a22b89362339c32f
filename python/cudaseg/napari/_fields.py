# SPDX-License-Identifier: Apache-2.0
"""What a panel offers for a filter, from the engine's list of its options."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .. import _engine


@dataclass(frozen=True)
class Field:
    """One keyword of a filter, as a panel shows it."""

    name: str
    type: str
    """One of bool, int, float, str and image."""
    label: str
    help: str
    """Here and in `default_help`, other fields are named in backquotes."""
    initial: Any = None
    default_help: str = ""
    form: str = ""
    """What stands for the value in help, such as "FX,FY,CX,CY"."""
    is_list: bool = False
    is_advanced: bool = False
    least: float = 0
    most: float = math.inf
    choices: Sequence[str] = ()
    excludes: Sequence[str] = ()
    needs: Sequence[str] = ()

    def parse(self, text: str) -> Any:
        """The keyword's value for what the user has typed. The engine checks its range."""
        convert = {"int": int, "float": float, "str": str}[self.type]
        try:
            return [convert(item.strip()) for item in text.split(",")] if self.is_list else convert(text)
        except ValueError:
            number = "a whole number" if self.type == "int" else "one number, such as 1.5"
            wanted = "numbers with commas between them" if self.is_list else number
            raise ValueError(f'"{self.label}" must be {wanted}, not {text!r}') from None


_COMMON_FIELDS = [
    Field("mask", "image", "Mask", "Segment only where this layer is not zero"),
    Field("table", "bool", "Measure", "Give the new layer a table of features, with a row for each label", True),
    Field(
        "backend",
        "str",
        "Backend",
        "Where the filter runs",
        default_help="the GPU, if the job is large enough",
        choices=("cpu", "cuda"),
        is_advanced=True,
    ),
    Field("threads", "int", "Threads", "CPU threads", default_help="all", is_advanced=True),
    Field(
        "memory",
        "str",
        "Memory",
        "The budget for the work, such as 512M",
        default_help="half of what is available",
        is_advanced=True,
    ),
]


def _field_of(keyword: _engine.Keyword) -> Field:
    # The engine's titles are made for Slicer, whose lengths are millimetres. Here they have the unit of the layer.
    label = keyword.label.removesuffix(" (mm)") or keyword.name.replace("_", " ").capitalize()
    is_unset = keyword.is_list or (isinstance(keyword.initial, int | float) and keyword.initial < keyword.least)
    return Field(
        keyword.name,
        keyword.type,
        label,
        keyword.summary,
        initial=None if is_unset else keyword.initial,
        default_help=keyword.default_help,
        form=keyword.form,
        is_list=keyword.is_list and not keyword.is_one_in_panel,
        is_advanced=keyword.is_advanced,
        least=keyword.least,
        most=keyword.most,
        choices=keyword.choices,
        excludes=keyword.excludes,
        needs=keyword.needs,
    )


def fields_of(segmenter: _engine.Segmenter) -> list[Field]:
    """The filter's own options, followed by those that all filters have."""
    return [_field_of(keyword) for keyword in segmenter.keywords() if keyword.is_in_panel] + _COMMON_FIELDS


def in_panel_words(text: str, fields: Sequence[Field]) -> str:
    """Puts the titles of controls in place of keywords that are in backquotes or have an underscore.

    A keyword such as "level" reads well as it is. Quoted text is the user's own, and is left alone.
    """
    titles = {field.name: f'"{field.label}"' for field in fields}
    pattern = r"""(?<!\w)(['"]).*?\1|`(\w+)`|\b([a-z]+(?:_[a-z]+)+)\b"""
    return re.sub(pattern, lambda found: titles.get(found[2] or found[3], found[0]), text)
