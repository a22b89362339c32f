# SPDX-License-Identifier: Apache-2.0
"""Checks the filters' arguments, and gives them the form that the engine takes."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .. import _engine
from .._device import DeviceArray, is_on_device

Mode = Literal["nearest", "reflect", "mirror", "wrap", "constant"]
Reals = float | Sequence[float]
Sizes = int | Sequence[int]

_LARGEST_WHOLE = 2**62


def real(value: Any, name: str) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def whole(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not least <= value <= _LARGEST_WHOLE:
        raise ValueError(f"{name} must be {f'at least {least}' if value < least else 'smaller'}, not {value}")
    return int(value)


def for_engine(values: Sequence[Any], rest: Any) -> list[Any]:
    """From the order of an array's axes to x, y, z. The axes that the array lacks get `rest`."""
    return [*values[::-1], *[rest] * (3 - len(values))]


def _each_axis(value: Any, name: str, ndim: int) -> list[Any]:
    is_several = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
    values = list(value) if is_several else [value] * ndim
    if len(values) != ndim:
        raise ValueError(f"{name} must be one number, or one for each of the image's {ndim} axes, not {value!r}")
    return values


def lengths(value: Reals, name: str, ndim: int) -> list[float]:
    """A finite number of 0 or more for each axis, in the array's order."""
    values = [real(one, name) for one in _each_axis(value, name, ndim)]
    if not all(0 <= one < math.inf for one in values):
        raise ValueError(f"{name} must be finite and not negative, not {value!r}")
    return values


def wholes(value: Sizes, name: str, ndim: int, least: int) -> list[int]:
    return [whole(one, name, least) for one in _each_axis(value, name, ndim)]


def odd_sizes(value: Sizes, name: str, ndim: int) -> list[int]:
    """The size of a box along each axis, in the array's order."""
    sizes = wholes(value, name, ndim, 1)
    if not all(size % 2 for size in sizes):
        raise ValueError(f"{name} must be odd, so that the box has a centre, not {value!r}")
    return sizes


def beyond(mode: str, cval: float, also: str = "") -> tuple[_engine.Border, float]:
    """`also` is a further mode that the caller has dealt with."""
    if mode not in _engine.Border.__members__:
        choices = ", ".join(repr(name) for name in (also, *_engine.Border.__members__) if name)
        raise ValueError(f"mode must be one of {choices}, not {mode!r}")
    if real(cval, "cval") != 0 and mode != "constant":
        raise ValueError(f"cval has no effect with mode={mode!r}; give mode='constant'")
    return _engine.Border[mode], float(cval)


def connectivity(value: int | None, ndim: int) -> _engine.Connectivity:
    """None stands for all the neighbours."""
    steps = ndim if value is None else whole(value, "connectivity", 1)
    if steps > ndim:
        raise ValueError(f"connectivity must be from 1 to {ndim}, not {value}; it counts axes, and not neighbours")
    return _engine.Connectivity(steps)


def small_array(value: Any, name: str, ndim: int) -> NDArray[Any]:
    """A kernel or a footprint, on the host."""
    array = DeviceArray.from_dlpack(value).to_numpy() if is_on_device(value) else np.asarray(value)
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} must hold real numbers or booleans, not {array.dtype}")
    if array.ndim != ndim or array.size == 0:
        raise ValueError(f"{name} has the shape {array.shape}; it must have the image's {ndim} axes, and not be empty")
    return array
