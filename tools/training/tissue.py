# SPDX-License-Identifier: Apache-2.0
"""Examples of stained tissue. The labelled tiles are few, pale and sparse, so most examples are stained anew, and half
are crowded with nuclei that were cut from other images or drawn."""

from pathlib import Path

import cv2
import numpy as np
from histology import clefts, cytoplasm, dense_stamp, sheath
from scenes import (
    SIDE,
    Array,
    Random,
    Scene,
    Stamp,
    blur,
    cut_stamps,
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

# Optical densities in red, green and blue. The third row is what the two stains leave unexplained.
STAINS = np.array([[0.70, 0.66, 0.27], [0.22, 0.80, 0.55], [0.25, -0.50, 0.65]], np.float32)
DAB = np.array([0.35, 0.58, 0.75], np.float32)


def density(rgb: Array) -> Array:
    return np.asarray(-np.log((np.clip(rgb, 0, 255) + 8) / 263))


def inputs_of(rgb: Array) -> Array:
    """The network's input, as in cuda/nuclei/network/inputs.h."""
    levels = np.log(1 + 5 * density(rgb)) * (127 / 2.92)
    return np.rint(np.dstack([levels, np.full(rgb.shape[:2], 127)])).astype(np.uint8)


def unmixed(rgb: Array, labels: Array, zoom: float) -> Scene:
    """A scene whose bands are the amounts of the stains. Its nuclei have 1 of haematoxylin on average."""
    densities = density(rgb)
    densities -= np.percentile(densities.reshape(-1, 3), 0.5, axis=0)
    amounts = densities @ np.linalg.inv(STAINS)
    return Scene((amounts / amounts[labels > 0, 0].mean()).astype(np.float32), labels, zoom)


def scanned(rng: Random, densities: Array) -> Array:
    """The colours that a scanner records. At 20x it resolves every working pixel, and it often sharpens them too."""
    if rng.random() < 0.25:  # A section is thicker than the depth of focus.
        densities = densities + rng.uniform(0.2, 0.7) * (blur(densities, rng.uniform(0.7, 1.8)) - densities)
    rgb = 263 * np.exp(-densities) - 8
    if (chance := rng.random()) < 0.2:
        rgb = blur(rgb, rng.uniform(0.3, 1.1))
    elif chance < 0.65:
        rgb += rng.uniform(0, 1.5) * (rgb - blur(rgb, 1))
    elif chance < 0.8:
        rgb += rng.uniform(1, 3) * (rgb - blur(rgb, rng.uniform(0.55, 0.9)))
    # Lenses and compression leave each colour with a sharpness of its own, so fine detail of hue must mean nothing.
    if (chance := rng.random()) < 0.55:
        rgb += rng.uniform(-0.9, 1.5, 3).astype(np.float32) * (rgb - blur(rgb, rng.uniform(0.7, 1.5)))
    elif chance < 0.75:
        hue = rgb - rgb.mean(axis=2, keepdims=True)
        rgb += blur(hue, rng.uniform(0.5, 1.5)) - hue
    rgb += np.dstack([texture(rng, rgb.shape[:2], 0.25) for _ in range(3)]) * spread(rng, 0.5, 6)
    quality = int(rng.integers(45, 96))
    if (chance := rng.random()) < 0.12:  # As Aperio's scanners compress
        return np.dstack([through_jpeg(rgb[..., band], quality) for band in range(3)])
    return through_jpeg(rgb, quality) if chance < 0.32 else rgb


class Tissue:
    """Makes the examples. Generated scenes have pixels of 0.25 micrometres, as the tiles of TNBC have."""

    def __init__(self, data: Path, rng: Random) -> None:
        self.tiles = [unmixed(*pair, 2) for pair in read_folder(data / "tnbc")]
        self.others = [unmixed(*pair, median_radius(pair[1]) / 6) for pair in read_folder(data / "dsb2018-colour")]
        self.stamps = [cut_stamps(scene.image[..., 0], scene.labels) for scene in self.tiles]
        self.stamps += [cut_stamps(*pair) for pair in read_folder(data / "dsb2018-fluorescence")[::12]]
        self.stamps = [stamps for stamps in self.stamps if len(stamps) > 10]
        self.generated = [self.generate(rng) for _ in range(400)]

    def generate(self, rng: Random) -> Scene:
        shape = (320, 320)
        amounts, labels = view(rng, self.tiles[rng.integers(len(self.tiles))], spread(rng, 0.8, 1.4), shape[0])
        old = np.unique(np.r_[0, labels.ravel()], return_inverse=True)[1][1:].reshape(shape).astype(np.uint16)
        is_plain = rng.random() < 0.11
        if is_plain:
            amounts[:], old[:] = (rng.uniform(0, 0.2), rng.uniform(0, 0.6), 0), 0
        labels = old.copy()
        stain = np.zeros(shape, np.float32)
        for _ in range(rng.integers(1, 3)):
            stamps = self.stamps[rng.integers(len(self.stamps))]
            if is_plain or rng.random() < 0.45:
                rim, grain = (0, 0) if is_plain else (spread(rng, 0.2, 4), rng.uniform(0.08, 0.45))
                stamps = [drawn_stamp(rng, rim, grain) for _ in range(8)]
            is_small = rng.random() < 0.35  # As dense as those of stroma are
            if not is_plain and rng.random() < (0.6 if is_small else 0.1):
                stamps = [dense_stamp(rng) for _ in range(8)]
            radius = spread(rng, 4.5, 9) if is_small else spread(rng, 5, 30)

            def draw(stamps: list[Stamp] = stamps) -> Stamp:
                return stamps[rng.integers(len(stamps))]

            allowed = texture(rng, shape, 23) > rng.uniform(-1.5, 0.5)
            count = int(spread(rng, 0.15, 5) * (shape[0] / radius) ** 2 / (4 if is_plain or is_small else 1)) + 4
            stain += scatter(rng, labels, allowed, radius, count, draw) * spread(rng, 0.55, 1.5) * (1 + 0.4 * is_small)
        new = labels * (labels > old.max())
        if not is_plain and new.any() and rng.random() < 0.7:
            cover, cells = cytoplasm(rng, new, radius)
            cover = (cover * (1 - blur((old > 0).astype(np.float32), 1)) * rng.uniform(0.6, 1))[..., None]
            amounts += cover * (cells[..., None] * [rng.uniform(0.05, 0.6), rng.uniform(0.1, 0.7), 0] - amounts)
        cover = blur((new > 0).astype(np.float32), 0.7)
        amounts *= 1 - cover[..., None] * np.array([rng.uniform(0.6, 1), rng.uniform(0, 0.95), 0.5], np.float32)
        amounts[..., 0] += stain
        amounts[..., 1] += stain * rng.uniform(0, 0.4)
        return Scene(blur(amounts, rng.uniform(0.4, 1.2)), labels, 2)

    def refresh(self, rng: Random) -> None:
        self.generated[rng.integers(len(self.generated))] = self.generate(rng)

    def photograph(self, rng: Random) -> tuple[Array, Array]:
        """The colours and labels of a random view, stained and scanned at random."""
        scenes = (self.tiles, self.others, self.generated)[rng.choice(3, p=[0.42, 0.1, 0.48])]
        scene = scenes[rng.integers(len(scenes))]
        if scenes is not self.generated and rng.random() < 0.18:  # A bundle of spindle cells
            amounts, labels = view(rng, scene, scene.zoom * spread(rng, 1, 1.6), stretch=rng.uniform(1.4, 2))
        else:
            amounts, labels = view(rng, scene, scene.zoom * spread(rng, 0.55, 1.55))
        shape = labels.shape
        nuclei = blur((labels > 0).astype(np.float32), 0.6)

        def per_nucleus(values: Array) -> Array:
            wide = cv2.dilate(labels.astype(np.uint16), np.ones((3, 3)))
            return np.asarray(nuclei * values.astype(np.float32)[np.where(labels > 0, labels, wide) % len(values)])

        blue, pink, rest = np.moveaxis(amounts, 2, 0)
        blue = np.maximum(blue, 0) ** spread(rng, 0.7, 1.3) * (1 + per_nucleus(rng.normal(0, 0.12, 61)))
        level = blur(blue * nuclei, 2.5) / (blur(nuclei, 2.5) + 0.01)  # Of the nucleus nearby
        if rng.random() < 0.4:  # Open chromatin, which leaves the stain at the rim and in clumps
            core = blur(nuclei, 1.2) ** 3 * per_nucleus(rng.uniform(0, rng.uniform(0.3, 0.9), 61))
            blue *= 1 - core * np.clip(1 - 0.5 * texture(rng, shape, 1), 0, 1.1)
        pink = np.maximum(pink, 0)
        pink = (pink / (pink.mean() + 0.1)) ** spread(rng, 0.8, 1.6)
        pink = 4 * np.tanh(pink * np.exp(rng.uniform(0, 0.4) * texture(rng, shape, 8)) / 4)
        pink *= 1 - rng.uniform(0, 0.5) * nuclei
        if rng.random() < 0.5:
            around = blur(sheath(rng, labels), 0.5)
            blue += around * (1 - nuclei) * np.maximum(rng.uniform(0.1, 0.6) * level - blue, 0)
            pink += around * (1 - rng.uniform(0.3, 1) * nuclei) * rng.uniform(0, 2)
        has_dab = rng.random() < 0.25
        if not has_dab and rng.random() < 0.3:  # Red blood cells
            discs = np.zeros(shape, np.float32)
            for x, y in rng.normal(rng.uniform(0, SIDE, 2), rng.uniform(5, 30), (rng.integers(1, 20), 2)):
                axes = (int(rng.integers(3, 7)), int(rng.integers(2, 6)))
                cv2.ellipse(discs, (int(x), int(y)), axes, rng.uniform(0, 180), 0, 360, rng.uniform(0.6, 1), -1)
            discs = blur(discs, 0.7) * (1 - nuclei)
            blue, pink = blue * (1 - discs), pink + discs * rng.uniform(1, 4)
        if rng.random() < 0.12:  # Cytoplasm that takes haematoxylin too, as that of the skin does
            blue += rng.uniform(0.3, 1.5) * np.clip(2 * blur(pink, 1) + nuclei, 0, 1)
        if rng.random() < 0.25:
            left = 1 - clefts(rng, nuclei)
            blue, pink, rest = blue * left, pink * left, rest * left
        haematoxylin = np.array([0.70, rng.uniform(0.6, 1.15), rng.uniform(0.25, 0.7)]) * spread(rng, 0.4, 2)
        eosin: Array = np.array([rng.uniform(0.08, 0.42), 0.8, rng.uniform(0.35, 0.7)]) * spread(rng, 0.15, 1.2)
        brown = np.zeros(shape, np.float32)
        if has_dab:  # Haematoxylin as a counterstain, and DAB in some nuclei
            haematoxylin = np.array([0.70, rng.uniform(0.45, 0.8), rng.uniform(0.15, 0.4)]) * spread(rng, 0.25, 1.2)
            eosin = rng.uniform(0.5, 1, 3) * spread(rng, 0.02, 0.2)
            if rng.random() < 0.15:  # DAB in the cytoplasm too
                eosin, pink = DAB * spread(rng, 0.2, 1.2), pink * (1 - rng.uniform(0.3, 0.9) * nuclei)
            amount = (rng.random(61) < rng.uniform(-0.1, 0.9)) * np.exp(rng.uniform(-1.2, 1.3, 61))
            brown = per_nucleus(amount) * (0.4 + 0.6 * blue)
            brown *= np.exp(max(rng.uniform(-0.3, 0.7), 0) * texture(rng, shape, spread(rng, 0.7, 2)))
            brown += blur(brown, 2) * rng.uniform(0, 0.3)
        densities = np.dstack([blue, pink, rest, brown]) @ np.array(
            [haematoxylin, eosin, STAINS[2] * rng.uniform(0, 0.6), DAB * rng.uniform(0.8, 1.2, 3)], np.float32
        )
        densities += rng.uniform(0, 0.12) + rng.uniform(0, 0.04, 3).astype(np.float32)
        if rng.random() < 0.06:  # Marking ink
            ink = np.clip(rng.uniform(-0.5, 2) + texture(rng, shape, 23), 0, 1) * (1 + 0.1 * texture(rng, shape, 2))
            densities += ink[..., None] * rng.uniform(0, 1.2, 3).astype(np.float32)
        return scanned(rng, densities), labels

    def example(self, rng: Random) -> tuple[Array, Array]:
        """The network's input, and the labels. Some have a seam with another slide, with glass or with a mask."""
        rgb, labels = self.photograph(rng)
        inputs = inputs_of(rgb)
        if (chance := rng.random()) < 0.25:
            part = half_plane(rng)
            if chance < 0.13:
                rgb, others = self.photograph(rng)
                inputs[part], labels[part] = inputs_of(rgb)[part], (others + (others > 0) * labels.max())[part]
            else:
                fill = inputs_of(np.full((1, 1, 3), rng.choice([0, 235, 245, 255])))[0, 0]
                inputs[part], labels[part] = fill * (chance < 0.2), 0
        return inputs, labels
