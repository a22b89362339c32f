# SPDX-License-Identifier: Apache-2.0
"""A wheel that is built with neither ITK nor Highway works outside the checkout, and gives the same labels."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
from samples import CASES, HAS_RAYS, hills, python

import cudaseg


def test_a_wheel_gives_the_same_labels_with_every_instruction_set():
    defines = {
        "CUDASEG_CUDA": "OFF",
        "CUDASEG_RAY_TRACING": "ON" if HAS_RAYS else "OFF",
        "CMAKE_DISABLE_FIND_PACKAGE_hwy": "ON",
        "CMAKE_CXX_FLAGS_RELEASE": "-O1",
    }
    pip = [sys.executable, "-m", "pip", "-q", "--disable-pip-version-check"]
    settings = [f"-Ccmake.define.{name}={value}" for name, value in defines.items()]
    subprocess.run(
        [*pip, "wheel", "--no-build-isolation", "--no-deps", *settings, Path(__file__).parents[2]], check=True
    )
    subprocess.run([*pip, "install", "--no-deps", "--no-index", "--target", "site", *Path().glob("*.whl")], check=True)
    assert Path("site/cudaseg/py.typed").exists()

    cases = [
        *CASES,
        ("watershed", hills(9, 40, 90) > 50, {"split_objects": True}),
        *[
            ("watershed", hills(9, 40, 90, dtype=dtype), {"mask": hills(9, 40, 90, seed=1) > 30} | options)
            for dtype in ("uint8", "int16", "uint16", "int32", "uint32", "float32", "float64")
            for options in ({}, {"relief": True, "fully_connected": True}, {"relief": True, "slope": True})
        ],
    ]
    expected = [getattr(cudaseg, name)(image, **options) for name, image, options in cases]
    Path("cases").write_bytes(pickle.dumps(cases))
    code = """
import cudaseg, pickle, numpy as np
cases = pickle.load(open("cases", "rb"))
np.savez("labels", *[getattr(cudaseg, name)(image, **options) for name, image, options in cases])
print(cudaseg.__file__, cudaseg.info()["instruction_set"])
"""
    best = cudaseg.info()["instruction_set"]
    for isa in {"baseline", best if best.startswith("AVX") else "baseline", "AVX2" if best == "AVX3" else "baseline"}:
        assert (
            python(code, PYTHONPATH="site", CUDASEG_ISA=isa) == f"{os.path.abspath('site/cudaseg/__init__.py')} {isa}"
        )
        np.testing.assert_equal(list(np.load("labels.npz").values()), expected)
