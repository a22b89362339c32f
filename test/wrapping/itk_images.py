# SPDX-License-Identifier: Apache-2.0
"""Images for the wrapping's tests. They are made from arrays, so ITK needs none of its readers."""

import numpy as np
import pytest
from scipy import ndimage


def blobs(shape=(40, 50), dtype="float32"):
    """Smooth noise from 0 to 200."""
    values = ndimage.gaussian_filter(np.random.default_rng(1).random(shape), 1.5)
    return (200 * (values - values.min()) / np.ptp(values)).astype(dtype)


def colour_image(itk, array):
    pixel = itk.RGBPixel if array.shape[-1] == 3 else itk.RGBAPixel
    return itk.image_from_array(array, ttype=itk.Image[pixel[itk.UC], 2])


def band_image(itk, array):
    component = {"uint8": itk.UC, "uint16": itk.US, "float32": itk.F}[array.dtype.name]
    return itk.image_from_array(array, ttype=itk.VectorImage[component, array.ndim - 1])


def need(itk, *names):
    """Skips if ITK was built without a module that these come from."""
    for name in names:
        if not hasattr(itk, name):
            pytest.skip(f"this ITK has no {name}")
