# SPDX-License-Identifier: Apache-2.0
"""Runs each filter of an installed package on an image whose answer is known. It needs only NumPy."""

import sys

import numpy as np

import cudaseg

y, x = np.indices((128, 192))
discs = np.hypot(y % 64 - 32, x % 64 - 32) < 12
image = (20 + 180 * discs + np.random.default_rng(0).integers(0, 8, discs.shape)).astype(np.uint8)
counts = {
    "watershed": (cudaseg.watershed(image, threshold="otsu", split_objects=True).max(), 6),
    "grow": (cudaseg.grow(image, 50).max(), 7),
    "nuclei": (cudaseg.nuclei(image, stain="fluorescence").max(), 6),
    "raytrace": (cudaseg.raytrace(image, seed_spacing=4).max(), 7),
}
for name, (found, expected) in counts.items():
    if found != expected:
        sys.exit(f"{name} found {found} regions, and not {expected}")
if "--has-cuda" in sys.argv and not cudaseg.info()["cuda_compiled"]:
    sys.exit("the package lacks the CUDA back end")
print("All four filters work in", cudaseg.__file__)
