# SPDX-License-Identifier: Apache-2.0
"""Labelled images, and the random views, shapes and textures that both kinds of training example are made from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Array = NDArray[Any]
Random = np.random.Generator

SIDE = 96  # Of an example, in working pixels.


@dataclass
class Scene:
    """An image and its labels. `zoom` is the number of its pixels in a working pixel."""

    image: Array
    labels: Array
    zoom: float


def read_folder(folder: Path) -> list[tuple[Array, Array]]:
    """Each image, as floats with the bands in RGB order, and its labels."""
    pairs = []
    for path in sorted(folder.glob("*_labels.png")):
        image = cv2.imread(str(path).replace("_labels", ""), cv2.IMREAD_UNCHANGED).astype(np.float32)
        labels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED).astype(np.uint16)
        pairs.append((image[..., 2::-1].copy() if image.ndim == 3 else image, labels))
    return pairs


def median_radius(labels: Array) -> float:
    areas = np.bincount(labels.ravel())[1:]
    return float(np.sqrt(np.median(areas[areas > 0]) / np.pi))


def spread(rng: Random, low: float, high: float) -> float:
    """A number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def blur(image: Array, sigma: float) -> Array:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma))


@cache
def _noise(octave: int) -> Array:
    noise = np.random.default_rng(octave).standard_normal((1024, 1024), np.float32)
    noise = blur(noise, 2 ** (octave / 2 - 2))
    return np.asarray(noise / noise.std())


def texture(rng: Random, shape: tuple[int, ...], sigma: float) -> Array:
    """Noise of unit deviation, smoothed by about `sigma`. It is white for a sigma of 0.25."""
    y, x = rng.integers(0, 1025 - shape[0]), rng.integers(0, 1025 - shape[1])
    return _noise(round(2 * np.log2(sigma)) + 4)[y : y + shape[0], x : x + shape[1]]


def turned(rng: Random, zoom: float, ratio: float, angle: float) -> Array:
    """A matrix that turns, scales, stretches and perhaps mirrors."""
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return np.asarray(zoom * np.diag([ratio, rng.choice([-1, 1]) / ratio]) @ turn)


def view(rng: Random, scene: Scene, zoom: float, side: int = SIDE, stretch: float = 1) -> tuple[Array, Array]:
    """A random part of a scene, with `zoom` of its pixels to each of the result's. Mirrored nuclei get new labels.

    One direction is drawn out by about `stretch`, and the other squeezed as much."""
    image, labels = scene.image, scene.labels
    height, width = labels.shape
    size = np.array([width, height])
    margin = np.minimum(0.4 * side * zoom, size / 2)
    matrix = turned(rng, zoom, stretch * spread(rng, 0.85, 1.18), rng.uniform(0, 2 * np.pi))
    corner = rng.uniform(margin, size - margin) - matrix @ np.full(2, side / 2)
    fine = int(np.ceil(zoom * stretch / 1.5))  # Samples to a side of a pixel, which are averaged.
    start = corner - matrix @ np.full(2, 0.5 - 0.5 / fine)
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if zoom < 1.3 else cv2.INTER_LINEAR)
    big = cv2.warpAffine(image, np.c_[matrix / fine, start], (side * fine,) * 2, None, flags, cv2.BORDER_REFLECT)
    places = np.indices((side, side), np.float32)[::-1].reshape(2, -1)
    folds, rest = np.divmod(np.rint(matrix @ places + corner[:, None]).astype(np.int32), size[:, None])
    x, y = np.where(folds & 1, size[:, None] - 1 - rest, rest)
    seen = labels[y, x].astype(np.int32)
    # A nucleus on the scene's edge stays one with its mirror image.
    is_cut = np.zeros(int(labels.max()) + 1, bool)
    is_cut[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = True
    seen += len(is_cut) * (folds[0] % 3 * 3 + folds[1] % 3) * (seen > 0) * ~is_cut[seen]
    return cv2.resize(big, (side, side), interpolation=cv2.INTER_AREA), seen.reshape(side, side)


def half_plane(rng: Random) -> Array:
    """True on one side of a line, which mostly follows an axis."""
    angle = rng.integers(4) * np.pi / 2 if rng.random() < 0.7 else rng.uniform(0, 2 * np.pi)
    y, x = np.indices((SIDE, SIDE)) - SIDE / 2
    return np.asarray(np.cos(angle) * x + np.sin(angle) * y > rng.uniform(-0.1, 0.45) * SIDE)


def through_jpeg(image: Array, quality: int) -> Array:
    _, data = cv2.imencode(".jpg", np.clip(image + 0.5, 0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED), np.float32)


Stamp = tuple[Array, Array]  # One nucleus: its stain, which is about 1 inside, and its mask.


def cut_stamps(stain: Array, labels: Array) -> list[Stamp]:
    """The whole nuclei of an image that are large enough to show their texture."""
    stamps = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if box is None or any(s.start < 3 or s.stop > n - 3 for s, n in zip(box, labels.shape, strict=True)):
            continue
        wide = tuple(slice(s.start - 3, s.stop + 3) for s in box)
        mask = labels[wide] == label
        if mask.sum() > 120 and (level := stain[wide][mask].mean()) > 0:
            stamps.append((stain[wide] / level, mask.astype(np.float32)))
    return stamps


def drawn_stamp(rng: Random, rim: float, grain: float) -> Stamp:
    """A nucleus with a wavy outline, a stained rim, grainy chromatin and nucleoli."""
    y, x = np.indices((48, 48), np.float32) - 23.5
    x = x + np.clip(rng.normal(0, 0.06 * grain), -0.03, 0.03) * (y * y - 100)  # Bent
    angle = np.arctan2(y, x)
    waves = sum(rng.normal(0, 0.02 + 0.2 * grain) / (k - 2) * np.cos(k * angle + rng.uniform(0, 7)) for k in (3, 4, 5))
    depth = 17 * (1 + waves) - np.hypot(x, y)
    stain = 1 + grain * texture(rng, x.shape, spread(rng, 0.8, 2.5)) * (1 + rim / 2)
    stain += rim * np.exp(-((np.maximum(depth, 0) / rng.uniform(2, 4.5)) ** 2))
    for _ in range(rng.integers(0, 3) if grain > 0.05 else 0):
        spot = np.hypot(x - rng.normal(0, 5), y - rng.normal(0, 5)) / rng.uniform(2, 4.5)
        stain += rng.uniform(0.2, 1 + rim) * np.exp(-(spot**4))
    stain = np.maximum(stain, 0.05)
    return (stain / stain[depth > 0].mean()).astype(np.float32), (depth > 0).astype(np.float32)


def scatter(rng: Random, labels: Array, allowed: Array, radius: float, count: int, draw: Callable[[], Stamp]) -> Array:
    """Adds nuclei to the labels, by `count` tries where it is `allowed`, and returns their stain."""
    stain = np.zeros(labels.shape, np.float32)
    variety, stretch, overlap = rng.uniform(0.05, 0.4), 1 + spread(rng, 0.07, 1.1), rng.uniform(0, 0.25)
    shading, stacking = rng.uniform(0.05, 0.3), rng.uniform(0, 0.6)
    label = int(labels.max())
    are_spindles, heading, disorder = radius < 12 and rng.random() < 0.4, rng.uniform(0, np.pi), spread(rng, 0.1, 3)
    huddling, last = rng.uniform(0, 0.7), None
    for y, x in rng.integers(0, labels.shape, (count, 2)):
        size = max(radius * np.exp(np.clip(rng.normal(0, variety), -0.9, 0.5)), 3.5)
        if last is not None and rng.random() < huddling:  # Against the one before
            angle, apart = rng.uniform(0, 2 * np.pi), (size + last[2]) * rng.uniform(0.7, 1.1)
            y, x = (
                int(last[0] + apart * np.sin(angle)) % len(labels),
                int(last[1] + apart * np.cos(angle)) % len(labels),
            )
        if labels[y, x] or not allowed[y, x]:
            continue
        values, mask = draw()
        reach = int(2.6 * size) + 3
        ratio = rng.uniform(1.2, 2.2) if are_spindles else spread(rng, 1 / stretch, stretch)
        matrix = turned(rng, np.sqrt(mask.sum() / np.pi) / size, ratio, rng.normal(heading, disorder))
        affine = np.c_[matrix, np.array(mask.shape[::-1]) / 2 - matrix @ [min(reach, x), min(reach, y)]]
        box = np.s_[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        cover = cv2.warpAffine(mask, affine, labels[box].shape[::-1], flags=flags)
        inside = cover > 0.5
        if np.count_nonzero(labels[box][inside]) > overlap * inside.sum():
            continue
        values = cv2.warpAffine(values, affine, labels[box].shape[::-1], flags=flags)
        stain[box] = stain[box] * (1 - (1 - stacking) * cover) + cover * values * np.exp(rng.normal(0, shading))
        label, last = label + 1, (y, x, size)
        labels[box][inside] = label
    return stain
