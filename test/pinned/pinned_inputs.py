# SPDX-License-Identifier: Apache-2.0
"""Images that are made by integer arithmetic alone, so that every version of NumPy makes the same ones."""

import math

import numpy as np


def noise(shape, seed, end):
    """Whole numbers from 0 to `end` - 1, from the finaliser of SplitMix64 applied to each position."""
    bits = (np.arange(math.prod(shape), dtype=np.uint64) + np.uint64(seed << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return ((bits >> np.uint64(33)).astype(np.int64) % end).reshape(shape)


def blurred(values):
    """The weights are 1, 2 and 1 along each axis, and the image wraps around."""
    for axis in range(values.ndim):
        values = (np.roll(values, 1, axis) + 2 * values + np.roll(values, -1, axis)) // 4
    return values


def hills(shape, seed, top=255):
    """A smooth relief from 0 to `top`. A low top gives many plateaus and ties."""
    values = blurred(blurred(noise(shape, seed, 1 << 16)))
    return ((values - values.min()) * top // (values.max() - values.min())).astype(np.uint8)


def markers(shape, seed):
    """About one pixel in 150 has one of the labels 10, 20 .. 90."""
    return np.where(noise(shape, seed, 150) == 0, 10 + 10 * noise(shape, seed + 1, 9), 0).astype(np.uint32)


def squared_distances(shape, count, seed):
    """From each of `count` scattered points to every pixel. The first axis is the point's."""
    centres = noise((count, len(shape)), seed, 1 << 16) % np.array(shape, np.int64)
    return np.stack([((np.indices(shape, np.int64).T - centre) ** 2).sum(-1).T for centre in centres])


def cells(shape, count, seed):
    """The number of the nearest of `count` points."""
    return squared_distances(shape, count, seed).argmin(0)


def balls(shape, count, radius, seed):
    """A mask of discs or balls, some of which overlap."""
    return (squared_distances(shape, count, seed).min(0) <= radius**2).astype(np.uint8)


def fields(shape, bands, seed):
    """Patches of colour, with the bands on the last axis. Many are alike, so that many decisions are close ones."""
    colours = 40 + noise((40, bands), seed + 1, 90)
    texture = hills(shape, seed + 2, top=12)[..., None]
    return (colours[cells(shape, 40, seed)] + texture + noise((*shape, bands), seed + 3, 8)).astype(np.uint8)


def planes(shape, seed):
    """The depth of tilted planes in millimetres, with noise and a few holes."""
    y, x = np.indices(shape, np.int64)
    plane = cells(shape, 6, seed)
    slopes = noise((2, 6), seed + 1, 9) - 4
    depth = 1200 + 250 * plane + slopes[0][plane] * x + slopes[1][plane] * y + noise(shape, seed + 2, 3)
    return np.where(noise(shape, seed + 3, 100) == 0, 0, depth).astype(np.uint16)


def cloud(shape, seed):
    """The points of such planes in whole millimetres, with x ahead, y to the left and z up."""
    y, x = np.indices(shape, np.int64)
    depth = planes(shape, seed).astype(np.int64)
    return np.dstack([depth, (shape[1] // 2 - x) * depth // 90, (shape[0] // 2 - y) * depth // 90]).astype(np.int16)


def panned(picture, frames):
    """A window moves over a picture by 5 pixels a frame. Its upper part is 0 in the second and third frames."""
    width = picture.shape[1] - 5 * (frames - 1)
    video = np.stack([picture[:, 5 * frame : 5 * frame + width] for frame in range(frames)])
    video[1:3, : len(picture) * 2 // 3] = 0
    return video


def _nucleus_weights(shape, seed):
    """From 0 outside to 16 inside ellipses, which stand near the points of a grid."""
    y, x = np.indices(shape, np.int64)
    inside = np.zeros(shape, bool)
    corners = [(top, left) for top in range(0, shape[0], 24) for left in range(0, shape[1], 24)]
    for (top, left), (down, right, a, b) in zip(corners, noise((len(corners), 4), seed, 4), strict=True):
        dy, dx, height, width = y - (top + 9 + 2 * down), x - (left + 9 + 2 * right), 6 + a, 6 + b
        inside |= (dy * width) ** 2 + (dx * height) ** 2 <= (height * width) ** 2
    return blurred(16 * inside.astype(np.int64))


def stained_tissue(shape, seed):
    """Purple nuclei on pink, as H&E shows them at 0.5 micrometres a pixel."""
    weights = _nucleus_weights(shape, seed)[..., None]
    colours = (weights * np.array([80, 50, 130]) + (16 - weights) * np.array([230, 180, 210])) // 16
    return (colours + noise((*shape, 3), seed + 1, 16)).astype(np.uint8)


def dab_tissue(shape, seed):
    """Nuclei that are blue on the left and brown on the right."""
    weights = _nucleus_weights(shape, seed)[..., None]
    stain = np.where(np.arange(shape[1])[:, None] < shape[1] // 2, [130, 150, 200], [115, 70, 40])
    return ((weights * stain + (16 - weights) * 225) // 16 + noise((*shape, 3), seed + 1, 16)).astype(np.uint8)


def fluorescent_tissue(shape, seed):
    return (15 + 10 * _nucleus_weights(shape, seed) + noise(shape, seed + 1, 20)).astype(np.uint8)
