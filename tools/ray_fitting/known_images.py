# SPDX-License-Identifier: Apache-2.0
"""The images with true segmentations that the constants are fitted to, and the score of a result."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from edge_maps import KINDS, EdgeMap, edge_map
from numpy.typing import NDArray
from PIL import Image

Labels = NDArray[np.int32]


class Example(NamedTuple):
    image: NDArray[np.uint8] | None  # It is grey or RGB, or None if the edge map is used alone.
    truths: list[Labels]
    edges: EdgeMap | None = None


def covering(labels: Labels, truths: list[Labels]) -> float:
    """Each true region's best intersection over union with a found one, weighted by its area. Label 0 is unknown."""
    scores = []
    for truth in truths:
        found_count, true_count = int(labels.max()) + 1, int(truth.max()) + 1
        pairs = np.bincount((labels * np.int64(true_count) + truth).ravel(), minlength=found_count * true_count)
        shared = pairs.reshape(found_count, true_count)[:, 1:]
        areas = shared.sum(0)
        unions = np.maximum(areas + shared.sum(1, keepdims=True) - shared, 1)
        scores.append((shared / unions).max(0) @ areas / areas.sum())
    return float(np.mean(scores))


def read_folder(folder: Path) -> list[Example]:
    """Reads each NAME.jpg or NAME.png that has label images NAME_gt*.png beside it."""
    examples = []
    for path in sorted([*folder.glob("*.jpg"), *folder.glob("*.png")]):
        truth_paths = sorted(folder.glob(f"{path.stem}_gt*.png"))
        if not truth_paths:
            continue
        picture = Image.open(path)
        if picture.mode.startswith(("I", "F")):
            raise ValueError(f"{path} must have 8 bits a band")
        image = np.array(picture if picture.mode == "L" else picture.convert("RGB"))
        truths = [np.array(Image.open(truth), np.int32) for truth in truth_paths]
        for truth, truth_path in zip(truths, truth_paths, strict=True):
            if truth.shape != image.shape[:2] or not truth.any():
                raise ValueError(f"{truth_path} must be a grey image of the size of {path.name}, with labels from 1")
        examples.append(Example(image, truths))
    if not examples:
        raise ValueError(f"{folder} has no NAME.jpg or NAME.png with a NAME_gt*.png beside it")
    return examples


def made_up(rng: np.random.Generator) -> list[Example]:
    """Discs on flat, sloping and noisy ground. They keep a fit to photographs from getting plain cases wrong."""
    y, x = np.mgrid[:120, :160]
    examples = []
    for discs, slope, noise in [(0, 0.8, 0), (0, 0.5, 4), (0, 0, 12), (3, 0, 0), (3, 0.2, 4), (6, 0, 12)]:
        for bands in (1, 3):
            truth = np.ones(x.shape, np.int32)
            for disc in range(discs):
                truth[np.hypot(x - rng.uniform(0, 160), y - rng.uniform(0, 120)) < rng.uniform(15, 40)] = disc + 2
            shades = np.stack([rng.permutation(np.linspace(30, 200, discs + 2)) for _ in range(bands)], 1)
            values = shades[truth] + slope * (x[..., None] - 80) + rng.normal(0, noise, (*x.shape, bands))
            examples.append(Example(np.clip(values, 0, 255).astype(np.uint8), [truth]))
    return examples


def cells(rng: np.random.Generator) -> list[Example]:
    """Many small cells of one shade, as in a tissue, which only an edge map tells apart."""
    y, x = np.mgrid[:120, :160]
    examples = []
    for count in (12, 12, 30, 30, 60, 60):
        centres = rng.uniform(0, (120, 160), (count, 2))
        truth = np.hypot(y[..., None] - centres[:, 0], x[..., None] - centres[:, 1]).argmin(2) + 1
        examples.append(Example(np.full(x.shape, 128, np.uint8), [truth.astype(np.int32)]))
    return examples


def with_edge_maps(examples: list[Example], rng: np.random.Generator) -> list[Example]:
    """Each example with three kinds of edge map, of which the last is used without the image."""
    kinds = list(KINDS.values())
    result = []
    for image, truths, _ in examples:
        assert image is not None
        for number, kind in enumerate(rng.permutation(len(kinds))[:3]):
            result.append(Example(image if number < 2 else None, truths, edge_map(image, truths, kinds[kind], rng)))
    return result
