# SPDX-License-Identifier: Apache-2.0
"""A call of each of cudaseg.filters."""

import numpy as np
import pytest
from scipy import ndimage

from cudaseg import filters

GREY = (ndimage.gaussian_filter(np.random.default_rng(1).random((7, 12, 37)), 1) * 1000).astype("uint16")
MASK = GREY > 490
LABELS = (GREY // 20 * MASK).astype("int32")

CASES = [
    ("gaussian", GREY, {"sigma": (0.5, 1, 2), "mode": "reflect"}),
    ("gradient_magnitude", GREY.astype("float64"), {"mode": "wrap"}),
    ("mean", GREY, {"size": (1, 3, 5)}),
    ("median", GREY, {"mode": "mirror"}),
    ("convolve", GREY, {"kernel": np.arange(12).reshape(2, 2, 3), "mode": "reflect"}),
    ("erode", MASK, {"mode": "constant"}),
    ("dilate", GREY, {"radius": 2}),
    ("opening", GREY, {"size": 3, "mode": "reflect"}),
    ("closing", MASK, {}),
    ("threshold", GREY, {"value": 500}),
    ("threshold", GREY.astype("float32"), {}),
    ("threshold", GREY, {"value": "local", "block_size": 9}),
    ("distance", MASK, {}),
    ("label", MASK, {"connectivity": 2}),
    ("fill_holes", GREY > 450, {}),
    ("remove_small", LABELS, {"min_size": 100}),
    ("clear_border", LABELS, {}),
    ("expand_labels", LABELS, {"distance": 2}),
]
assert {name for name, _, _ in CASES} == set(filters.__all__)

each_filter = pytest.mark.parametrize(
    ("run", "image", "options"),
    [pytest.param(getattr(filters, name), image, options, id=name) for name, image, options in CASES],
)
