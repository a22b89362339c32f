# SPDX-License-Identifier: Apache-2.0
"""The everyday filters that come before and after a segmentation, with SciPy's and scikit-image's results.

Each takes an image of one band and up to three axes, in the order (z, y, x), and returns a new one of the same shape.
A NumPy array gives a NumPy array. A device array (CuPy, PyTorch, or any with DLPack) gives one of the same library, and
nothing is copied to the host. An ITK or SimpleITK image gives one with the same geometry, and lends its spacing. The
CPU and the GPU give the same bytes. A mask is an array of booleans; ITK's and SimpleITK's have bytes of 0 and 1.

All filters take these:

backend, threads
    "auto", "cpu" or "cuda", by default from ``CUDASEG_BACKEND``; and the CPU threads, by default all. "auto" takes
    the GPU for device arrays and for jobs that are large enough to gain from it.

The filters that read around a pixel also take these:

mode, cval
    What lies beyond the image, by SciPy's names: "nearest", "reflect", "mirror", "wrap", or "constant" for the value
    ``cval``. The default is "nearest", as in scikit-image and ITK; SciPy's is "reflect".

Examples
--------
>>> from cudaseg import filters
>>> mask = filters.fill_holes(filters.threshold(filters.gaussian(image, 2)))
>>> labels = filters.label(filters.remove_small(mask, 50))
"""

from ._distance import distance, expand_labels
from ._morphology import closing, dilate, erode, opening
from ._objects import clear_border, fill_holes, label, remove_small
from ._smoothing import convolve, gaussian, gradient_magnitude, mean, median
from ._threshold import threshold

__all__ = [
    "clear_border",
    "closing",
    "convolve",
    "dilate",
    "distance",
    "erode",
    "expand_labels",
    "fill_holes",
    "gaussian",
    "gradient_magnitude",
    "label",
    "mean",
    "median",
    "opening",
    "remove_small",
    "threshold",
]
