# SPDX-License-Identifier: Apache-2.0
"""The ray tracer with constants that can be changed, and the header that holds their values."""

import ctypes
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from known_images import Example, Labels

DEFINITION = re.compile(r"(inline constexpr float (\w+) = )(-?[\d.]+)F?;")


def read_constants(header: str) -> dict[str, float]:
    """The real constants in the text of constants.h."""
    return {name: float(value) for _, name, value in DEFINITION.findall(header)}


def with_constants(header: str, constants: Mapping[str, float]) -> str:
    """That text with new values for some of them."""

    def replace(match: re.Match[str]) -> str:
        if match[2] not in constants:
            return match[0]
        return f"{match[1]}{np.format_float_positional(constants[match[2]], trim='0')}F;"

    return DEFINITION.sub(replace, header)


class Tracer:
    """The library that the CMake target `ray_fitting` builds. Several threads may trace at once."""

    def __init__(self, library: Path) -> None:
        self._library = ctypes.CDLL(str(library.resolve()))
        self._library.TraceForFitting.restype = ctypes.c_bool

    def set(self, constants: Mapping[str, float]) -> None:
        for name, value in constants.items():
            ctypes.c_float.in_dll(self._library, name).value = value

    def trace(self, example: Example) -> Labels:
        labels = np.empty(example.truths[0].shape, np.int32)
        values = None if example.image is None else np.ascontiguousarray(np.atleast_3d(example.image), np.uint8)
        edges = None if example.edges is None else np.ascontiguousarray(example.edges, np.float32)
        if not self._library.TraceForFitting(
            None if values is None else values.ctypes,
            1 if values is None else values.shape[2],
            None if edges is None else edges.ctypes,
            *reversed(labels.shape),
            labels.ctypes,
        ):
            raise RuntimeError("the ray tracer failed")
        return labels
