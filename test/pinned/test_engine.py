# SPDX-License-Identifier: Apache-2.0
"""The engine alone gives the stored labels with each instruction set, also where it is built for another machine.

It needs only NumPy and pytest. engine_driver.cpp describes the arguments of the program that it runs.
"""

import shlex
import subprocess

import numpy as np
import pytest
from pinned_cases import CASES, fingerprint, read_hashes


def argument(name, value, case):
    """An image is written to a file, and described in the argument."""
    if isinstance(value, np.ndarray):
        value.tofile(f"{name}.raw")
        bands = value.shape[-1] if value.ndim > len(case.size) else 1
        value = (value.dtype.str[1:], bands, *case.size[::-1])
    return f"{name}={','.join(map(str, value)) if isinstance(value, tuple) else value}"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_engine_gives_the_stored_labels(case, pytestconfig):
    values = case.options | {"image": case.image, "spacing": case.spacing and case.spacing[::-1], "memory": case.budget}
    arguments = [argument(name, value, case) for name, value in values.items() if value is not None]
    command = [*shlex.split(pytestconfig.getoption("engine")), case.filter, *arguments]
    run = subprocess.run(command, text=True, capture_output=True, timeout=600, check=False)
    assert (run.returncode, run.stderr) == (0, "")
    extents = dict(line.split() for line in run.stdout.splitlines())
    assert set(extents.values()) == {"streamed" if case.budget else "whole"}
    for instruction_set in extents:
        labels = np.fromfile(f"labels_{instruction_set}.raw", "<u4")
        assert fingerprint(labels) == read_hashes()[case.name], instruction_set
