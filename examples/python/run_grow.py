# SPDX-License-Identifier: Apache-2.0
"""Grows segments in a photograph, and lists the largest."""

import pandas as pd
from picture import save
from skimage import data

import cudaseg

image = data.coffee()
labels, table = cudaseg.grow(image, scale=130, shape=0.6, table=True)
print(pd.DataFrame(table).nlargest(3, "pixels"))
save("grow.jpg", image, labels)
