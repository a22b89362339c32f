# SPDX-License-Identifier: Apache-2.0
"""What each filter asks of a GPU must not grow unnoticed. The emulator counts it exactly, so nothing here is timed.

Each limit is about a tenth above the count. Lower it when a change saves work, and raise it only for a reason.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from skimage import data


def volume():
    noise = np.random.default_rng(1).random((48, 64, 96))
    smooth = ndimage.gaussian_filter(noise, 1.5)
    return np.uint8(255 * (smooth - smooth.min()) / np.ptp(smooth))


def specks():
    image = np.zeros((96, 96), "float32")
    image[1::3, 1::3] = 100 + np.arange(32 * 32).reshape(32, 32) % 89
    return image


MARKERS = "markers=np.uint16(np.arange(image.size) % 2003 * (np.arange(image.size) % 1999 == 0)).reshape(image.shape)"

# The image, the call, and the most waits, launches and instructions a pixel. A warp's instruction counts 32 times.
JOBS = {
    "watershed": (volume, "watershed(image", 8, 22, 760),
    "watershed_level": (volume, "watershed(image, level=1", 17, 128, 2320),
    "watershed_markers": (volume, f"watershed(image, {MARKERS}", 27, 196, 3200),
    "grow": (lambda: data.coffee()[100:228, 150:310], "grow(image, scale=30", 40, 296, 11800),
    "grow_specks": (specks, "grow(image, scale=[1, 1e4], shape=0", 48, 355, 16500),
    "nuclei": (lambda: data.immunohistochemistry()[256:448, 256:448], "nuclei(image, mpp=0.5", 18, 67, 21400),
    "raytrace_sparse": (data.astronaut, "raytrace(image, sparse=True, seed_spacing=16", 6, 18, 665),
    "raytrace_superpixels": (
        lambda: data.astronaut()[:256],
        "raytrace(image, link_limit=1, seed_spacing=16",
        8,
        56,
        2800,
    ),
    "raytrace_merged": (lambda: data.astronaut()[:256, 100:420], "raytrace(image", 10, 180, 2950),
}


@pytest.mark.parametrize(("load", "call", "waits", "launches", "instructions"), JOBS.values(), ids=JOBS)
def test_counts(load, call, waits, launches, instructions):
    np.save("image.npy", image := load())
    code = f"import cudaseg, numpy as np; image = np.load('image.npy'); cudaseg.{call}, backend='cuda')"
    settings = {"CUDASEG_EMULATOR_COUNTS": "counts.json", "CUDASEG_EMULATOR_RACES": "0"}
    subprocess.run([sys.executable, "-B", "-c", code], env=os.environ | settings, check=True, timeout=300)
    counts = json.loads(Path("counts.json").read_text())
    pixels = image.size // 3 if image.shape[-1] == 3 else image.size
    found = counts["waits"], counts["launches"], 32 * counts["warp_instructions"] // pixels
    assert found[0] <= waits and found[1] <= launches and found[2] <= instructions, found
    assert counts["pinnings"] <= 3, "two staging blocks and one for small tables"
    if call.startswith("watershed"):
        assert counts["downloaded_bytes"] <= 4 * pixels + 4096, "the graph stays on the device"


def test_raytrace_tracks_a_frame_with_little_more():
    np.save("video.npy", np.stack([data.camera()[:240, left : left + 320] for left in (100, 110)]))

    def counts(segmenter):
        Path("counts.json").unlink(missing_ok=True)  # The emulator appends to it.
        code = f"import cudaseg, numpy as np; [*map({segmenter}, np.load('video.npy'))]"
        settings = {"CUDASEG_BACKEND": "cuda", "CUDASEG_EMULATOR_COUNTS": "counts.json", "CUDASEG_EMULATOR_RACES": "0"}
        subprocess.run([sys.executable, "-B", "-c", code], env=os.environ | settings, check=True, timeout=300)
        return json.loads(Path("counts.json").read_text())

    plain, tracked = counts("cudaseg.raytrace"), counts("cudaseg.Tracker()")
    more = {name: (tracked[name] - plain[name]) / 2 for name in ("waits", "launches", "warp_instructions")}
    assert more["waits"] <= 4 and more["launches"] <= 7, more
    assert more["warp_instructions"] <= 0.045 * plain["warp_instructions"] / 2, more
