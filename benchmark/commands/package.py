# SPDX-License-Identifier: Apache-2.0
"""The Python package beside the command."""

import subprocess
import sys
import time
from typing import Any

import numpy as np
import SimpleITK as sitk
from measure import DATA, cudaseg, header, row

# As in the command, the filter runs once in a fresh process.
CALL = """
import time, numpy as np, SimpleITK as sitk
import cudaseg
image = sitk.ReadImage("in.mha")
source = image if {is_image} else sitk.GetArrayFromImage(image)
start = time.perf_counter()
labels = cudaseg.{name}(source, **{options!r})
print(time.perf_counter() - start)
labels = sitk.GetArrayFromImage(labels) if {is_image} else labels
assert np.array_equal(labels, sitk.GetArrayFromImage(sitk.ReadImage("out.mha")))
"""


def python(code: str) -> str:
    return subprocess.check_output([sys.executable, "-c", code], text=True)


def overhead() -> None:
    """The fastest of 21 runs each."""
    cases: list[tuple[str, Any, dict[str, float]]] = [
        ("watershed", DATA / "volumes" / "ch2.nii.gz", {"level": 1}),
        ("grow", min((DATA / "nuclei").glob("*1.png")), {"scale": 30}),
        ("nuclei", min((DATA / "nuclei").glob("*1.png")), {"mpp": 0.25}),
        ("raytrace", min((DATA / "nuclei").glob("*1.png")), {}),
    ]
    header("Filter", "Command's compute, ms", "NumPy / command", "SimpleITK / command")
    for name, path, options in cases:
        sitk.WriteImage(sitk.ReadImage(path), "in.mha")
        flags = [part for key, value in options.items() for part in (f"--{key}", value)]
        times = []
        for _ in range(21):
            own = cudaseg(name, "in.mha", "out.mha", *flags).report["seconds"]["compute"]
            codes = [CALL.format(name=name, options=options, is_image=kind) for kind in (False, True)]
            times.append([own, *(float(python(code)) for code in codes)])
        command, array, image = map(float, np.min(times, 0))
        row(name, command * 1000, array / command, image / command)

    def start_up(modules: str) -> float:
        start = time.perf_counter()
        python(f"import {modules}")
        return time.perf_counter() - start

    extra = min(start_up("numpy, cudaseg") for _ in range(7)) - min(start_up("numpy") for _ in range(7))
    print(f"\nimport cudaseg adds {extra:.3f} s to NumPy's")
