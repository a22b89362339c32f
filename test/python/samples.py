# SPDX-License-Identifier: Apache-2.0
"""Made-up inputs for each filter."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage
from tissue import draw, grid

import cudaseg

HAS_RAYS = hasattr(cudaseg._engine, "RayTracing")
TISSUE = draw(130, 170, grid(130, 170))[0]


def hills(*shape, dtype="float32", seed=0, top=100):
    values = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), 1.5)
    return ((values - values.min()) / max(np.ptp(values), 1e-9) * top).astype(dtype)


def seeds(*shape, seed=0):
    random = np.random.default_rng(seed)
    return np.where(random.random(shape) < 0.01, random.integers(1, 9, shape) * 1000, 0)


CASES = [
    ("watershed", hills(12, 20, 25), {"level": 0.5}),
    ("grow", TISSUE[:60, :70], {"scale": 30}),
    ("nuclei", TISSUE, {"mpp": 0.25}),
    *[("raytrace", TISSUE, {})] * HAS_RAYS,
]
each_filter = pytest.mark.parametrize(
    ("run", "image", "options"),
    [(getattr(cudaseg, name), np.ascontiguousarray(image), options) for name, image, options in CASES],
    ids=[case[0] for case in CASES],
)


def python(code, **environment):
    """What a fresh interpreter prints."""
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True, timeout=300).strip()
