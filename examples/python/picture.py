# SPDX-License-Identifier: Apache-2.0
"""Draws the examples' results."""

from typing import Any

from numpy.typing import NDArray
from PIL import Image
from skimage import segmentation


def save(name: str, image: NDArray[Any], labels: NDArray[Any]) -> None:
    outlined = segmentation.mark_boundaries(image, labels, mode="inner")
    Image.fromarray((255 * outlined).astype("uint8")).save(name)
