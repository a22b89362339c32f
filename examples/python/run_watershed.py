# SPDX-License-Identifier: Apache-2.0
"""Separates coins from their ground, by growing markers over the gradient."""

import numpy as np
from picture import save
from skimage import data, measure

import cudaseg

image = data.coins()
markers = np.select([image < 30, image > 150], [1, 2])
coins = cudaseg.watershed(image, markers=markers) == 2
labels = measure.label(coins)
save("watershed.jpg", image, labels)
