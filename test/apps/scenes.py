# SPDX-License-Identifier: Apache-2.0
"""Scenes for region growing, and GDAL's own programs to write and read them."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from image_files import read
from program import has_tiff, succeed

TRANSFORM = [500000.0, 2.0, 0.0, 4000000.0, 0.0, -3.0]
ENVI_TYPES = {"uint8": 1, "int16": 2, "int32": 3, "float32": 4, "float64": 5, "uint16": 12, "uint32": 13}


def gdal(program, *arguments):
    path = shutil.which(program, path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if path is None or not has_tiff():
        pytest.skip("GDAL is not installed")
    return subprocess.check_output([path, *map(str, arguments)], text=True, stderr=subprocess.DEVNULL)


def fields(height, width, bands, dtype="uint16", seed=1):
    """Squares of 8 pixels with noise. Bands are the last axis."""
    random = np.random.default_rng(seed)
    squares = random.integers(1, 200, (height // 8 + 1, width // 8 + 1, bands)).repeat(8, 0).repeat(8, 1)
    return (squares[:height, :width] + random.integers(0, 30, (height, width, bands))).astype(dtype)


def write_geotiff(path, values, *options, crs="EPSG:32633"):
    height, width, bands = values.shape
    values.tofile("envi.bin")
    Path("envi.hdr").write_text(
        f"ENVI\nsamples = {width}\nlines = {height}\nbands = {bands}\ninterleave = bip\nbyte order = 0\n"
        f"data type = {ENVI_TYPES[values.dtype.name]}\n"
    )
    left, dx, _, top, _, dy = TRANSFORM
    place = ["-a_srs", crs, "-a_ullr", left, top, left + dx * width, top + dy * height]
    gdal("gdal_translate", *place, "-co", "PHOTOMETRIC=MINISBLACK", *options, "envi.bin", path)


def describe(path):
    return json.loads(gdal("gdalinfo", "-json", path))


def read_bands(path):
    width, height = describe(path)["size"]
    gdal("gdal_translate", "-of", "ENVI", "-ot", "Float64", "-co", "INTERLEAVE=BIP", path, "back.bin")
    return np.fromfile("back.bin").reshape(height, width, -1)


def read_table(path):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}


def grow(source, *arguments, **options):
    succeed("grow", source, "labels.mha", *arguments, **options)
    return read("labels.mha")
