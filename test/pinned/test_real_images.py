# SPDX-License-Identifier: Apache-2.0
"""Each filter segments a real image with its default options, as the first thing that a process does on the GPU.

A kernel that works only after another filter has run would pass any test that shares its process. The images are
scikit-image's samples.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import image_files
import numpy as np
import program
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from pinned_cases import Case
from pinned_fronts import command_options, through_command, through_itk
from skimage import data


def motorcycle_depth():
    """In millimetres, from the disparity and the calibration in scikit-image's description. Holes are 0."""
    disparity = data.stereo_motorcycle()[2][100:400:3, 200:560:3]
    depth = 193.001 * 994.978 / (disparity + 31.086)
    return np.where(np.isfinite(depth), depth, 0).astype(np.uint16)


MOTORCYCLE_CAMERA = {"intrinsics": (331.7, 331.7, 37.1, 51.6), "depth_scale": 1000}  # Of that crop.

# The name, the file for the command, the pixels, and the options that have no default.
JOBS = {
    "watershed": ("watershed", "coins.png", lambda: data.coins()[20:120, 20:190], {}),
    "grow": ("grow", "coffee.png", lambda: data.coffee()[100:150, 150:220], {"scale": 30}),
    "nuclei": ("nuclei", "tissue.png", lambda: data.immunohistochemistry()[300:396, 300:396], {"mpp": 0.5}),
    "raytrace_photograph": ("raytrace", "astronaut.jpg", lambda: data.astronaut()[40:200, 140:300], {}),
    "raytrace_depth": ("raytrace", "motorcycle.png", motorcycle_depth, MOTORCYCLE_CAMERA),
}
each_job = pytest.mark.parametrize(("name", "file", "load", "options"), JOBS.values(), ids=JOBS)
COUNTING = {"CUDASEG_EMULATOR_COUNTS": "counts.json"}


def assert_the_gpu_gave(labels, expected):
    assert json.loads(Path("counts.json").read_text())["launches"] > 0
    assert expected.max() >= 3
    assert_array_equal(labels, expected)


@each_job
def test_the_command(name, file, load, options):
    Image.fromarray(load()).save(file)
    arguments = command_options(options)
    program.succeed(name, file, "cpu.png", *arguments, "--backend", "cpu")
    program.succeed(name, file, "gpu.png", *arguments, "--backend", "cuda", emulated=True, env=COUNTING)
    assert_the_gpu_gave(image_files.read("gpu.png"), image_files.read("cpu.png"))


@each_job
def test_the_python_function(name, file, load, options):
    np.save("image.npy", load())
    code = f"""
import cudaseg, numpy as np
for backend in "cuda", "cpu":
    np.save(backend, cudaseg.{name}(np.load("image.npy"), backend=backend, **{options}))
"""
    subprocess.run([sys.executable, "-B", "-c", code], env=os.environ | COUNTING, check=True, timeout=120)
    assert_the_gpu_gave(np.load("cuda.npy"), np.load("cpu.npy"))


@each_job
def test_the_itk_class(name, file, load, options, monkeypatch):
    """ITK's own reader opens the file, and the labels are the command's."""
    Image.fromarray(image := load()).save(file)
    case = Case(name, image, options, has_bands=image.ndim == 3, file=file)
    expected = through_command(case, "cpu").labels[0]
    assert_array_equal(through_itk(case, "cpu").labels[0], expected)
    monkeypatch.setenv("CUDASEG_EMULATOR_COUNTS", "counts.json")
    assert_the_gpu_gave(through_itk(case, "cuda").labels[0], expected)
