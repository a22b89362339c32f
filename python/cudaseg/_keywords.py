# SPDX-License-Identifier: Apache-2.0
"""A filter's keywords. The engine lists its own, with their types, defaults and help, and the rest are listed here."""

from __future__ import annotations

import difflib
import inspect
import math
import operator
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypedDict, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from . import _engine
from ._axes import ChannelAxis
from ._settings import Backend, Folder, Memory, Progress

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Keywords(TypedDict, total=False):
    """Those that every filter has in Python. ``help(cudaseg)`` describes them."""

    mask: Any
    channel_axis: ChannelAxis
    spacing: Sequence[float] | None
    out: Any
    label_type: DTypeLike | None
    table: bool
    backend: Backend
    threads: int | None
    memory: Memory
    scratch: Folder
    progress: Progress


_COMMON = dict.fromkeys(Keywords.__annotations__) | {"channel_axis": "auto", "table": False}


def _one_value(keyword: _engine.Keyword, value: Any) -> Any:
    if keyword.type != "int":
        try:
            return {"bool": bool, "float": float, "str": str}[keyword.type](value)
        except (TypeError, ValueError):
            wanted = "True or False" if keyword.type == "bool" else "numbers" if keyword.is_list else "one number"
            raise TypeError(f"{keyword.name} must be {wanted}, not {value!r}") from None
    if not hasattr(value, "__index__") or np.ndim(value):
        raise TypeError(f"{keyword.name} must be a whole number, not {value!r}")
    if not 0 <= operator.index(value) < 2**64:  # The engine checks the range of any number that it can be given.
        limit = " (below 2^64)" if value > 0 and math.isinf(keyword.most) else ""
        raise ValueError(f"{keyword.name} must be {keyword.range}{limit}, not {value}")
    return operator.index(value)


def _rows_joined(intrinsics: Any) -> Any:
    """A camera matrix as nine numbers. Anything else with one axis or none is left to the engine."""
    shape = np.shape(intrinsics)
    if len(shape) > 1 and shape != (3, 3):
        remedy = "; of a larger one, give matrix[:3, :3]" if min(shape) >= 3 else ""
        raise ValueError(f"intrinsics must be (fx, fy, cx, cy) or a 3 x 3 matrix, not of the shape {shape}{remedy}")
    return np.asarray(intrinsics).ravel() if len(shape) > 1 else intrinsics


def unknown_keyword(owner: str, name: str, known: Collection[str]) -> TypeError:
    meant = difflib.get_close_matches(name, known, 1, cutoff=0.7)
    return TypeError(f"{owner} has no keyword {name!r}" + (f"; did you mean {meant[0]!r}?" if meant else ""))


def sort_keywords(
    kind: Callable[[], _engine.Segmenter], given: Mapping[str, Any], left_out: Collection[str] = ()
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """Returns the options as the engine takes them, the further images, and the common keywords with defaults."""
    known = {keyword.name: keyword for keyword in kind().keywords()}
    options, images = {}, {}
    for name, value in given.items():
        if name in left_out or (name not in known and name not in _COMMON):
            raise unknown_keyword("this filter", name, {*known, *_COMMON} - {*left_out})
        if value is None or name not in known:
            continue
        if known[name].type == "image":
            images[name] = value
        elif known[name].is_list:
            value = _rows_joined(value) if name == "intrinsics" else value
            options[name] = [_one_value(known[name], item) for item in (value if np.ndim(value) else [value])]
        else:
            options[name] = _one_value(known[name], value)
    common = _COMMON | {name: value for name, value in given.items() if name in _COMMON}
    return options, images if common["mask"] is None else images | {"mask": common["mask"]}, common


def documented(kind: Any, left_out: Collection[str] = ()) -> Callable[[_Function], _Function]:
    """Spells out a filter's ``**keywords`` in its signature and its docstring. `kind` is None if the build lacks it."""

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        keywords = [keyword for keyword in (kind().keywords() if kind else []) if keyword.name not in left_out]
        defaults = {keyword.name: None if keyword.is_list else keyword.initial for keyword in keywords} | _COMMON
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in defaults.items()
            if name not in signature.parameters and name not in left_out
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*signature.parameters.values()][:-1] + added)
        entries = [
            f"{k.name}\n{textwrap.fill(k.help, 116, initial_indent='    ', subsequent_indent='    ')}" for k in keywords
        ]
        heading = "Parameters\n----------\n"
        function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace(
            heading, heading + "\n".join(entries) + "\n"
        )
        return function

    return decorate
