# SPDX-License-Identifier: Apache-2.0
"""Writes _engine.pyi beside the built extension: its bindings, and a TypedDict of each filter's keywords."""

import importlib
import sys
from pathlib import Path

from nanobind.stubgen import StubGen

folder = Path(sys.argv[1])
sys.path.insert(0, str(folder))
engine = importlib.import_module("_engine")
generator = StubGen(engine, quiet=True)
generator.put(engine)
lines = ["import typing", generator.get()]
for kind in engine.Segmenter.__subclasses__():
    lines.append(f"class {kind.__name__}Keywords(typing.TypedDict, total=False):")
    for keyword in kind().keywords():
        one = "typing.Any" if keyword.type == "image" else keyword.type
        one = "int | str" if keyword.is_list and one == "str" else one
        one = "str | float" if keyword.name == "threshold" else one
        one = "typing.Any" if keyword.name == "intrinsics" else one  # It may be a matrix.
        if keyword.name != "scale":  # It is also positional.
            lines.append(f"    {keyword.name}: {one}{f' | Sequence[{one}]' if keyword.is_list else ''} | None")
(folder / "_engine.pyi").write_text("\n".join(lines) + "\n")
