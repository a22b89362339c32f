# SPDX-License-Identifier: Apache-2.0
"""Edge maps that are made from true segmentations, with the faults that real edge detectors have."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

EdgeMap = NDArray[np.float32]


class Faults(NamedTuple):
    blur: float  # The deviation of the Gaussian that widens each line, in pixels.
    fading: float  # How far a line's strength varies along it. Near 1, stretches of it are missing.
    false_edges: float  # The strength of the image's own gradient, which adds edges that nobody drew.
    noise: float  # The deviation of the noise in each pixel.


KINDS = {
    "clean": Faults(blur=1.5, fading=0, false_edges=0, noise=0),
    "noisy": Faults(blur=1.5, fading=0.2, false_edges=0, noise=0.1),
    "thin": Faults(blur=0, fading=0.4, false_edges=0.2, noise=0.01),
    "thick": Faults(blur=3, fading=0.4, false_edges=0.4, noise=0.02),
    "gaps": Faults(blur=1.2, fading=1, false_edges=0.3, noise=0.02),
    "cluttered": Faults(blur=2, fading=0.8, false_edges=1, noise=0.01),
}


def borders(labels: NDArray[np.integer]) -> NDArray[np.bool_]:
    """The pixels whose label is not that of the pixel to the right or below."""
    differs = np.zeros(labels.shape, bool)
    differs[:, :-1] = labels[:, 1:] != labels[:, :-1]
    differs[:-1] |= labels[1:] != labels[:-1]
    return differs


def edge_map(
    image: NDArray[np.uint8], truths: Sequence[NDArray[np.integer]], faults: Faults, rng: np.random.Generator
) -> EdgeMap:
    """A map from 0 to 1. A border is stronger where more of the truths have it."""
    drawn = np.array([borders(truth) for truth in truths], float)
    if faults.blur > 0:
        lines = ndimage.gaussian_filter(drawn.mean(0), faults.blur) * np.sqrt(2 * np.pi) * faults.blur
    else:
        # The truths' borders are a little apart, so a thin line follows one truth and gets the strength of all.
        agreement = ndimage.maximum_filter(drawn, (1, 5, 5)).mean(0)
        lines = drawn[np.argsort(drawn.sum((1, 2)))[len(drawn) // 2]] * agreement
    waves = ndimage.gaussian_filter(rng.standard_normal(lines.shape), 12)
    lines *= np.clip(1 - faults.fading * (0.5 + 0.5 * waves / waves.std()), 0, 1)

    bands = np.moveaxis(np.atleast_3d(image).astype(float), 2, 0)
    squares = sum(ndimage.gaussian_gradient_magnitude(band, max(faults.blur, 1)) ** 2 for band in bands)
    gradient = np.sqrt(squares / max(float(np.quantile(squares, 0.995)), 1))
    found = 1 - (1 - np.minimum(lines, 1)) * (1 - np.minimum(faults.false_edges * gradient, 1))
    return np.asarray(np.clip(found + rng.normal(0, faults.noise, found.shape), 0, 1), np.float32)
