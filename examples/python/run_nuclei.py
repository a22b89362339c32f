# SPDX-License-Identifier: Apache-2.0
"""Finds the nuclei in stained tissue."""

from picture import save
from skimage import color, data

import cudaseg

image = data.immunohistochemistry()
# H&E would go in as it is. This stain is another, so it is made an image of bright nuclei on a dark ground.
haematoxylin = color.rgb2hed(image)[..., 0]
labels, table = cudaseg.nuclei(haematoxylin, stain="fluorescence", table=True)
print(f"{labels.max()} nuclei, of {table['area_px2'].mean():.0f} pixels on average")
save("nuclei.jpg", image, labels)
