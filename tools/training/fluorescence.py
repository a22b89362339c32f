# SPDX-License-Identifier: Apache-2.0
"""Examples of fluorescence: labelled and drawn nuclei at many scales and brightnesses, blank fields, and the maps of
probabilities that users bring."""

from pathlib import Path

import cv2
import numpy as np
from scenes import (
    SIDE,
    Array,
    Random,
    Scene,
    blur,
    drawn_stamp,
    half_plane,
    median_radius,
    read_folder,
    scatter,
    spread,
    texture,
    through_jpeg,
    view,
)

BLOCK = 4


def despeckled(image: Array) -> Array:
    """Each value is kept between the second lowest and the second highest of its eight neighbours."""
    height, width = image.shape
    wide = np.pad(image, 1, mode="edge")
    around = np.sort([wide[y : y + height, x : x + width] for y, x in np.ndindex(3, 3) if (y, x) != (1, 1)], axis=0)
    return np.asarray(np.clip(image, around[1], around[-2]))


def inputs_of(image: Array, least_contrast: float) -> Array:
    """The network's input, as in cuda/nuclei/network/inputs.h. The image's sides are multiples of BLOCK."""

    def square(radius: int) -> Array:
        return np.ones((2 * radius + 1,) * 2, np.uint8)

    def enlarged(blocks: Array) -> Array:
        return np.asarray(cv2.resize(blocks, image.shape[::-1], interpolation=cv2.INTER_LINEAR))

    blocks = cv2.resize(image, None, fx=1 / BLOCK, fy=1 / BLOCK, interpolation=cv2.INTER_AREA)
    ground = cv2.dilate(cv2.erode(blocks, square(6)), square(8))
    wide = np.maximum(cv2.dilate(blocks - ground, square(7)), least_contrast)
    near = np.maximum(cv2.dilate(blocks - ground, square(2)), np.maximum(wide / 32, least_contrast))
    height = image - enlarged(ground)
    share = height / enlarged(wide)
    bands = [16 + 72 * height / enlarged(near), 16 + 72 * share, 16 + 24 * np.log(1 + 50 * np.maximum(share, 0))]
    return np.asarray(np.rint(np.clip(np.dstack([*bands, np.full(image.shape, 127)]), 0, 127)), np.uint8)


class Fluorescence:
    """Makes the examples. A scene's image is about 0 on the ground and 1 in a nucleus, and its zoom is their radius."""

    def __init__(self, data: Path, rng: Random) -> None:
        self.images = []
        for image, labels in read_folder(data / "dsb2018-fluorescence"):
            ground = np.median(image[labels == 0])
            scaled = (image - ground) / (image[labels > 0].mean() - ground)
            self.images.append(Scene(scaled.astype(np.float32), labels, median_radius(labels)))
        weights = np.sqrt([scene.labels.max() for scene in self.images])
        self.chances = weights / weights.sum()
        self.generated = [self.generate(rng) for _ in range(200)]

    def generate(self, rng: Random) -> Scene:
        shape = (320, 320)
        labels = np.zeros(shape, np.uint16)
        rim, grain = (0, 0) if rng.random() < 0.35 else (rng.uniform(-0.5, 0.6), rng.uniform(0.03, 0.3))
        stamps = [drawn_stamp(rng, rim, grain) for _ in range(8)]
        allowed = texture(rng, shape, 23) > rng.uniform(-2, 0.7)
        count = int(spread(rng, 20, 2500))
        image = scatter(rng, labels, allowed, 12, count, lambda: stamps[rng.integers(len(stamps))])
        return Scene(blur(image, spread(rng, 0.3, 2)), labels, 12)

    def refresh(self, rng: Random) -> None:
        self.generated[rng.integers(len(self.generated))] = self.generate(rng)

    def blank(self, rng: Random) -> Array:
        """Noise as cameras and programs leave it: smoothed, filtered, enlarged, compressed or clipped."""
        image = texture(rng, (SIDE, SIDE), 0.25) * spread(rng, 0.5, 20) + 100
        kind = rng.integers(6)
        if kind == 0:
            image = blur(image, spread(rng, 0.5, 4))
        elif kind == 1:
            image = cv2.medianBlur(image, int(rng.choice([3, 5])))
        elif kind == 2:
            zoom, method = spread(rng, 1.3, 5), int(rng.integers(3))
            image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=method)[:SIDE, :SIDE]
        elif kind == 3:
            image = through_jpeg(image, int(rng.integers(30, 95)))
        elif kind == 4:
            image = blur(rng.poisson(spread(rng, 0.02, 2), image.shape).astype(np.float32), spread(rng, 0.2, 1))
        return np.asarray(image + (rng.random() < 0.4) * spread(rng, 0.5, 20) * texture(rng, image.shape, 45))

    def photograph(self, rng: Random) -> tuple[Array, Array]:
        scenes, chances = (self.images, self.chances) if rng.random() < 0.72 else (self.generated, None)
        scene = scenes[rng.choice(len(scenes), p=chances)]
        # Each level of the pyramid also meets nuclei that are too small or too large for it.
        radius = spread(rng, 3, 15) if rng.random() < 0.8 else spread(rng, 1.2, 50)
        image, labels = view(rng, scene, min(max(scene.zoom / radius, 0.25), 7))
        shape = labels.shape
        if rng.random() < 0.06:  # Probabilities
            image = blur((labels > 0).astype(np.float32), spread(rng, 0.3, 1.5))
            return 255 * np.clip(image + rng.uniform(0, 0.1) * texture(rng, shape, spread(rng, 0.25, 3)), 0, 1), labels
        if rng.random() < 0.3:  # Some nuclei are far brighter
            gains = np.where(rng.random(61) < 0.25, spread(rng, 1, 14), 0).astype(np.float32)
            image += np.maximum(image, 0) * blur(gains[labels % 61] * (labels > 0), 0.8)
        if rng.random() < 0.3:
            image = np.sign(image) * np.abs(image) ** spread(rng, 0.7, 1.4)
        if rng.random() < 0.15:  # The bodies of the cells
            depth = cv2.distanceTransform((labels == 0).astype(np.uint8), cv2.DIST_L2, 3) / min(radius, 15)
            edge = rng.uniform(0.7, 2.5) * (1 + rng.uniform(0, 0.3) * texture(rng, shape, 8))
            image += blur((depth < edge).astype(np.float32), spread(rng, 0.5, 3)) * rng.uniform(0.05, 0.45)
        if rng.random() < 0.3:  # Haze
            image += blur(image, rng.uniform(3, 6)) * rng.uniform(0, 0.8)
            image += rng.uniform(0, 0.3) * texture(rng, shape, spread(rng, 16, 45))
        if rng.random() < 0.2:
            image = blur(image, rng.uniform(0.3, 0.4 + min(radius, 12) / 8))
        if rng.random() < 0.12:
            image = np.minimum(image, rng.uniform(0.6, 1.5))
        if rng.random() < 0.15:
            photons = spread(rng, 3, 60)
            image = rng.poisson(np.maximum(image + rng.uniform(0, 0.2), 0) * photons).astype(np.float32) / photons
        elif rng.random() < 0.6:
            image += spread(rng, 0.005, 0.2) * texture(rng, shape, spread(rng, 0.25, 0.8))
        image = image * spread(rng, 12, 200) + 20
        return through_jpeg(image, int(rng.integers(50, 96))) if rng.random() < 0.1 else image, labels

    def example(self, rng: Random) -> tuple[Array, Array]:
        """The network's input, and the labels. Some have a part that is filled with a low value, or masked."""
        image, labels = (self.blank(rng), np.zeros((SIDE, SIDE), int)) if rng.random() < 0.1 else self.photograph(rng)
        are_counts = rng.random() < 0.7
        image = (np.rint(image) if are_counts else image).astype(np.float32)
        part = half_plane(rng) & (rng.random() < 0.15)
        image[part], labels[part] = image.min() - spread(rng, 1, 1000), 0
        inputs = inputs_of(despeckled(image), 3 if are_counts else 1e-3)
        inputs[part] *= rng.random() < 0.6
        return inputs, labels
