# SPDX-License-Identifier: Apache-2.0
"""What a search for nuclei gives beside the labels and the table."""

from __future__ import annotations

import gzip
import os
from dataclasses import dataclass
from typing import Any, TextIO

from . import _engine
from ._job import Job
from ._vectors import Annotations

GeoJsonTarget = str | os.PathLike[str] | TextIO | None


@dataclass
class NucleiResults:
    geojson: GeoJsonTarget
    annotations: bool
    mask: Any

    @property
    def measures(self) -> bool:
        return self.geojson is not None

    def check(self, job: Job[_engine.Nuclei]) -> None:
        """Refuses before the search what would fail after it."""
        if self.annotations and not isinstance(job.others.get("mask"), Annotations):
            raise ValueError("annotations=True needs GeoJSON as the mask")
        if not isinstance(self.geojson, str | os.PathLike):
            if self.geojson is not None and not hasattr(self.geojson, "write"):
                raise TypeError(f"geojson must be a path or a text file, not {self.geojson!r}")
            return
        path = os.path.realpath(self.geojson)
        if isinstance(self.mask, str | os.PathLike) and os.path.realpath(self.mask) == path:
            raise ValueError("geojson would overwrite the mask; name another file")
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


def _write(search: _engine.Nuclei, width: int, height: int, file: Any) -> None:
    def write(text: str) -> None:
        file.write(text)

    _engine.write_geojson(search, width, height, write)
