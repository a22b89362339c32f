# SPDX-License-Identifier: Apache-2.0
"""Draws what real sections have, and the labelled tiles lack."""

import cv2
import numpy as np
from scenes import SIDE, Array, Random, Stamp, blur, spread, texture, turned
from scipy import ndimage


def cytoplasm(rng: Random, labels: Array, radius: float) -> tuple[Array, Array]:
    """Where the cells around some nuclei lie, and their stain: grainy or clear, with membranes, clefts or halos."""
    shape = labels.shape
    distance, nearest = ndimage.distance_transform_edt(labels == 0, return_indices=True)
    owner = labels[tuple(nearest)]
    inside = distance < radius * rng.uniform(0.5, 3) * (1 + 0.2 * texture(rng, shape, 8))
    owner = owner * inside
    walls = (cv2.morphologyEx(owner, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0) & (distance > 1)
    stain = np.exp(rng.normal(0, rng.uniform(0, 0.3), int(labels.max()) + 1))[owner]
    stain *= np.exp(sum(rng.uniform(0, 0.3) * texture(rng, shape, sigma) for sigma in (1, 2, 6)))
    stain *= np.clip(rng.uniform(0.5, 5) + texture(rng, shape, spread(rng, 2, 6)), 0, 1)  # Vacuoles
    lines = blur(walls.astype(np.float32), rng.uniform(0.6, 1.5)) * np.maximum(1 + 0.6 * texture(rng, shape, 6), 0)
    kind = rng.integers(4)
    if kind == 0:
        stain = stain * rng.uniform(0.1, 0.7) + lines * rng.uniform(0.5, 2.5)
    elif kind == 1:
        stain *= np.maximum(1 - 1.5 * lines, 0)
    elif kind == 2:
        stain *= np.where((distance > 0) & (distance < 1 + 2 * texture(rng, shape, 6)), 0.3, 1)
    return blur(inside.astype(np.float32), 1), stain.astype(np.float32)


def dense_stamp(rng: Random) -> Stamp:
    """A shrunken nucleus, whose chromatin shows no grain. It is angular, and may taper or bend."""
    y, x = np.indices((48, 48), np.float32) - 23.5
    x = (x + rng.normal(0, 0.012) * (y * y - 100)) * (1 + rng.uniform(0, 0.8) * ((y - rng.normal(0, 8)) / 17) ** 2)
    angle, roughness = np.arctan2(y, x), rng.uniform(0.02, 0.25)
    waves = sum(rng.normal(0, roughness) / (k - 1) * np.cos(k * angle + rng.uniform(0, 7)) for k in (3, 4, 5, 6))
    mask = np.hypot(x, y) < 17 * (1 + waves)
    stain = 1 + rng.uniform(0, 0.15) * texture(rng, x.shape, spread(rng, 2, 8))
    return stain.astype(np.float32), mask.astype(np.float32)


def sheath(rng: Random, labels: Array) -> Array:
    """The thin cytoplasm of lymphocytes and spindle cells, from 0 to 1. It hugs small nuclei."""
    distance, nearest = ndimage.distance_transform_edt(labels == 0, return_indices=True)
    owner = labels[tuple(nearest)]
    smallness = np.clip((7.5 - np.sqrt(np.bincount(labels.ravel()) / np.pi)) / 2.5, 0, 1)[owner]
    owner = owner % 61
    width = spread(rng, 0.8, 2.5) * np.exp(rng.normal(0, 0.3, 61)[owner] + 0.5 * texture(rng, labels.shape, 3))
    amount = (rng.random(61) < rng.uniform(0.3, 1.2)) * rng.uniform(0.4, 1, 61)
    profile = np.exp(-((distance / width) ** rng.uniform(1, 4)))
    return np.asarray(amount[owner] * smallness * profile, np.float32)


def clefts(rng: Random, nuclei: Array) -> Array:
    """Where tissue has shrunk apart, from 0 to 1: cracks between fibres, and crescents beside nuclei."""
    shape = nuclei.shape
    grain = texture(rng, (400, 400), spread(rng, 1.5, 5))
    matrix = turned(rng, 0.8, spread(rng, 1, 2.5), rng.uniform(0, np.pi))
    affine = np.c_[matrix, 200 - matrix @ np.full(2, SIDE / 2)]
    fibres = cv2.warpAffine(grain, affine, shape, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    if rng.random() < 0.5:
        cracks = np.exp(-((fibres / rng.uniform(0.1, 0.3)) ** 2)) * np.clip(texture(rng, shape, 3), 0, 1)
    else:
        cracks = np.clip((fibres - rng.uniform(0.3, 1.5)) * spread(rng, 1.5, 6), 0, 1)
    cracks *= np.clip(rng.uniform(-0.5, 1.5) + texture(rng, shape, 16), 0, 1)
    beside = cv2.dilate(nuclei, np.ones((2 * int(rng.integers(1, 3)) + 1,) * 2))
    crescents = beside * np.clip(2 * (texture(rng, shape, 4) - rng.uniform(0, 2)), 0, 1)
    return np.asarray(np.maximum(cracks, crescents) * np.clip(1 - 1.6 * nuclei, 0, 1) * rng.uniform(0.5, 1))
