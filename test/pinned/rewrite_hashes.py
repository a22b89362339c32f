# SPDX-License-Identifier: Apache-2.0
"""Rewrites hashes.txt from the command's labels on the CPU, and prints the cases that changed."""

import os
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "apps"))

from pinned_cases import CASES, HASHES, fingerprint, read_hashes, write_hashes  # noqa: E402
from pinned_fronts import through_command  # noqa: E402

old = read_hashes() if HASHES.exists() else {}
new = {}
for case in CASES:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        new[case.name] = fingerprint(through_command(case, "cpu").labels[0])
        os.chdir(HASHES.parent)
    if case.name not in old:
        print(f"{case.name} is new, with {new[case.name][0]} regions")
    elif old[case.name] != new[case.name]:
        print(f"{case.name} changed, from {old[case.name][0]} regions to {new[case.name][0]}")
write_hashes(new)
