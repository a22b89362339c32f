# SPDX-License-Identifier: Apache-2.0
"""Segments a photograph in the time of a video's frame."""

from picture import save
from skimage import data

import cudaseg

image = data.astronaut()
labels = cudaseg.raytrace(image)
save("raytrace.jpg", image, labels)
