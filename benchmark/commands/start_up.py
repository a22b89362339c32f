# SPDX-License-Identifier: Apache-2.0
"""What the command costs before any real work: `--version`, `--help`, and jobs on an image of 16 x 16 pixels."""

import os
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
from measure import CUDASEG, header, row

ROUNDS = 41
COMMANDS = [
    "--version",
    "--help",
    "watershed in.nrrd out.nii.gz --overwrite",
    "watershed in.nrrd out.h5 --overwrite",
    "watershed in.nrrd out.tif --overwrite",
]


def run(command: str, **variables: str) -> None:
    subprocess.run([CUDASEG, *command.split()], env=os.environ | variables, capture_output=True, check=True)


def libraries(command: str) -> int:
    run(command, LD_DEBUG="files", LD_DEBUG_OUTPUT="loader")
    (log,) = Path().glob("loader.*")
    count = log.read_text().count("calling init:")
    log.unlink()
    return count


def milliseconds(command: str) -> float:
    start = time.perf_counter()
    run(command)
    return 1000 * (time.perf_counter() - start)


def start_up() -> None:
    noise = np.random.default_rng(1).integers(0, 100, (16, 16), np.uint8)
    Path("in.nrrd").write_bytes(
        b"NRRD0004\ntype: uint8\ndimension: 2\nsizes: 16 16\nencoding: raw\n\n" + noise.tobytes()
    )
    header("Command", "Libraries", "Milliseconds")
    for command in COMMANDS:
        row(f"`cudaseg {command}`", libraries(command), statistics.median(milliseconds(command) for _ in range(ROUNDS)))
