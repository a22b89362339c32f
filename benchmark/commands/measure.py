# SPDX-License-Identifier: Apache-2.0
"""What the benchmarks of whole commands share."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CUDASEG = ROOT / "build" / "bin" / "cudaseg"
DATA = Path(os.environ.get("CUDASEG_SHARED_DATA", ROOT.parent / "shared" / "data")).resolve()

# A child starts with its parent's peak memory, so a small parent stands between.
PARENT = """
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(time.perf_counter() - start, used.ru_maxrss * 1024)
sys.exit(status != 0)
"""


@dataclass
class Run:
    seconds: float
    peak_bytes: float
    report: Any = None

    @property
    def megabytes(self) -> str:
        return f"{self.peak_bytes / 1e6:.0f}"


def timed(*command: object) -> Run:
    printed = subprocess.check_output([sys.executable, "-S", "-c", PARENT, *map(str, command)], text=True)
    return Run(*map(float, printed.split()[-2:]))


def cudaseg(*arguments: object) -> Run:
    run = timed(CUDASEG, *arguments, "--quiet", "--report", "report.json")
    run.report = json.loads(Path("report.json").read_bytes())
    return run


def fastest(runs: Iterable[Run]) -> Run:
    return min(runs, key=lambda run: run.seconds)


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row("---", *["--:"] * (len(cells) - 1))
