# SPDX-License-Identifier: Apache-2.0
"""Finds the nuclei in stained tissue."""

from picture import save
from skimage import data

import cudaseg

image = data.immunohistochemistry()
# Haematoxylin has made its nuclei blue. The image gives no pixel size, so this one is a guess from their width.
labels, table = cudaseg.nuclei(image, stain="hdab", mpp=0.35, table=True)
print(f"{labels.max()} nuclei, of {table['area_um2'].mean():.0f} square micrometres on average")
save("nuclei.jpg", image, labels)
