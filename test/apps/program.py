# SPDX-License-Identifier: Apache-2.0
"""Runs the built programs as a user would."""

import functools
import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from typing import Any

import image_files
import pytest
from image_files import Array

BIN = Path(os.environ.get("CUDASEG_BIN", Path(__file__).parents[2] / "build" / "bin")).resolve()
DATA = Path(os.environ.get("CUDASEG_SHARED_DATA", Path(__file__).parents[3] / "shared" / "data")).resolve()
Argument = str | Path | float
Result = subprocess.CompletedProcess[str]


def run(*arguments: Argument, emulated: bool = False, env: dict[str, str] | None = None, **options: Any) -> Result:
    """Passes on no environment, since the programs must work without an activated one."""
    tuning = {name: value for name, value in os.environ.items() if name.endswith(("SAN_OPTIONS", "OMP_WAIT_POLICY"))}
    return subprocess.run(
        [BIN / ("cudaseg-emulated" if emulated else "cudaseg"), *map(str, arguments)],
        env={**tuning, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=120,
        check=False,
        **options,
    )


def succeed(*arguments: Argument, **options: Any) -> Result:
    result = run(*arguments, **options)
    assert result.returncode == 0, result.stderr
    assert all(line.startswith("cudaseg: note: ") for line in result.stderr.splitlines())
    return result


def watershed(*arguments: Argument, **options: Any) -> Result:
    return succeed("watershed", *arguments, **options)


def segment(source: Argument, *arguments: Argument) -> Array:
    """The labels of a file."""
    watershed(source, "labels.mha", *arguments)
    return image_files.read("labels.mha")


def segment_array(values: Array, *arguments: Argument) -> Array:
    """The labels of an array, by way of the plainest file there is."""
    image_files.write_mha("plain.mha", values)
    return segment("plain.mha", *arguments)


def report(*arguments: Argument, command: str = "watershed", **options: Any) -> Any:
    succeed(command, *arguments, "--report", "report.json", **options)
    return json.loads(Path("report.json").read_bytes())


def folder_contents() -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


def refusal(*arguments: Argument, command: str = "watershed", status: int = 2, **options: Any) -> str:
    """The one line that a failing command prints. It must leave the folder as it was."""
    before = folder_contents()
    result = run(command, *arguments, **options)
    assert result.returncode == status, result.stderr
    assert result.stdout == ""
    assert result.stderr.startswith("cudaseg: error: ")
    assert result.stderr.count("\n") == 1
    assert folder_contents() == before
    return result.stderr


def peak_mib(*arguments: Argument) -> float:
    # A child starts with its parent's peak, so the parent must be small.
    measure = (
        "import os, sys; _, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0);"
        "print(used.ru_maxrss); sys.exit(status != 0)"
    )
    command = [sys.executable, "-S", "-c", measure, BIN / "cudaseg", *map(str, arguments), "-q"]
    return int(subprocess.check_output(command)) / 1024


def limit_file_size(size: int) -> dict[str, Any]:
    """A write past the limit fails as it does on a full disk."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@functools.cache
def has_tiff() -> bool:
    return "without GDAL" not in run("info").stdout


def skip_tiff_without_gdal(name: str | Path) -> None:
    if ".tif" in str(name).lower() and not has_tiff():
        pytest.skip("built without GDAL")
