# SPDX-License-Identifier: Apache-2.0
"""What a search for nuclei gives beside the labels and the table."""

from __future__ import annotations

import gzip
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TextIO

from . import _engine
from ._job import Job
from ._vectors import Annotations, file_of

GeoJsonTarget = str | os.PathLike[str] | TextIO | None


@dataclass
class NucleiResults:
    geojson: GeoJsonTarget
    annotations: bool
    others: Mapping[str, Any]
    """The call's other arguments, whose files the GeoJSON must not replace."""

    @property
    def measures(self) -> bool:
        return self.geojson is not None

    def check(self, job: Job[_engine.Nuclei]) -> None:
        """Refuses before the search what would fail after it."""
        if self.annotations and not isinstance(job.others.get("mask"), Annotations):
            raise ValueError("annotations=True needs GeoJSON as the mask")
        if target := _path_of(self.geojson):
            for name in ("image", "mask", "probability", "out", "checkpoint"):
                if (other := _path_of(self.others.get(name))) and _is_same_file(target, other):
                    role = name if name == "out" else f"the {name}"
                    raise ValueError(f"geojson would overwrite {role}; name another file")
        if not isinstance(self.geojson, str | os.PathLike):
            if self.geojson is not None and not hasattr(self.geojson, "write"):
                raise TypeError(f"geojson must be a path or a text file, not {self.geojson!r}")
            return
        path = os.path.realpath(self.geojson)
        if os.path.isdir(path) or not os.access(os.path.dirname(path), os.W_OK):
            raise OSError(f"cannot write {os.fspath(self.geojson)!r}; name a file in a folder that may be written")

    def collect(self, job: Job[_engine.Nuclei], search: _engine.Nuclei) -> list[Any]:
        """Writes any GeoJSON, and gives what is to be returned."""
        height, width = job.picture.size[-2:]
        if isinstance(self.geojson, str | os.PathLike):
            opener = gzip.open if str(self.geojson).lower().endswith(".gz") else open
            with opener(self.geojson, "wt") as file:
                _write(search, width, height, file)
        elif self.geojson is not None:
            _write(search, width, height, self.geojson)
        mask = job.others.get("mask")
        return [mask.count(search)] if self.annotations and isinstance(mask, Annotations) else []


def _path_of(given: Any) -> str | None:
    """That of a path, an open file, a memory map, an HDF5 dataset or a slide."""
    holder = getattr(given, "file", given)
    names = [given, getattr(holder, "filename", None), getattr(holder, "_filename", None)]
    names += [getattr(given, "name", None)] if hasattr(given, "write") else []
    return next((file_of(os.fspath(name)) for name in names if isinstance(name, str | os.PathLike)), None)


def _is_same_file(first: str, second: str) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def _write(search: _engine.Nuclei, width: int, height: int, file: Any) -> None:
    def write(text: str) -> None:
        file.write(text)

    _engine.write_geojson(search, width, height, write)
