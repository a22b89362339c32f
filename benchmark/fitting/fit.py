# SPDX-License-Identifier: Apache-2.0
"""Fits the weights of the nucleus detector's combined energy, and writes them to weights.h.

The energy is a logistic regression of how well an ellipse agrees with a true nucleus. Each round
anneals with the weights so far and adds the ellipses that it meets, so the fit sees its own errors.
"""

import argparse
import ctypes
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

Floats = NDArray[np.floating]
Labels = NDArray[np.uint16]

ROOT = Path(__file__).resolve().parents[2]
ROUNDS = 6
RIDGE = 1e-3
FOLDS = 3
# Enough to start from: a constant, the step at the border, and a penalty on smallness.
FIRST_WEIGHTS = {0: -3.9, 11: 5.0, 22: -1.0}


@dataclass
class Example:
    pixels: NDArray[np.uint8]
    truth: Labels
    probability: NDArray[np.float32] | None = None


class Picture(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("pixels", "probability", "truth", "weights")),
        *((name, ctypes.c_int64) for name in ("width", "height", "bands")),
        ("pixel_size", ctypes.c_double),
    )


class Probe:
    """Calls probe.cpp."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))
        self.features: int = self.library.CountFeatures()

    def call(self, name: str, example: Example, weights: Floats, out: NDArray[np.generic], *more: int) -> int:
        single = weights.astype(np.float32)
        height, width = example.truth.shape
        is_colour = example.pixels.ndim == 3
        arrays = (example.pixels, example.probability, example.truth, single)
        pointers = (None if array is None else array.ctypes.data for array in arrays)
        picture = Picture(*pointers, width, height, 3 if is_colour else 1, 0.25 if is_colour else 0)
        return int(self.library[name](ctypes.byref(picture), ctypes.c_void_p(out.ctypes.data), *more))

    def sample(self, example: Example, weights: Floats, seed: int) -> Floats:
        rows = np.empty((100_000, self.features + 1), np.float32)
        return rows[: self.call("Sample", example, weights, rows, len(rows), seed)].copy()

    def label(self, example: Example, weights: Floats) -> Labels:
        labels = np.empty_like(example.truth)
        self.call("Label", example, weights, labels)
        return labels


def regress(rows: Floats) -> Floats:
    """By Newton's method. An intersection over union of 0.3 counts as wrong, and 0.85 as right."""
    features = rows[:, :-1].astype(float)
    target = np.clip((rows[:, -1] - 0.3) / 0.55, 0, 1)
    ridge = np.diag(RIDGE * features.var(0) + 1e-9)
    weights: Floats = np.zeros(features.shape[1])
    for _ in range(10):
        odds = 1 / (1 + np.exp(-np.clip(features @ weights, -30, 30)))
        curvature = (features.T * odds * (1 - odds)) @ features / len(rows) + ridge
        slope = features.T @ (odds - target) / len(rows) + ridge @ weights
        weights = weights - np.linalg.solve(curvature, slope)
    return weights


def train(probe: Probe, examples: list[Example]) -> Floats:
    weights: Floats = np.array([FIRST_WEIGHTS.get(i, 0.0) for i in range(probe.features)])
    rows = []
    for seed in range(1, ROUNDS + 1):
        rows += [probe.sample(example, weights, seed) for example in examples]
        weights = regress(np.concatenate(rows))
    return weights


def f1(truth: Labels, labels: Labels) -> float:
    pairs, shared = np.unique(truth.astype(np.uint32) << 16 | labels, return_counts=True)
    true, found = pairs >> 16, pairs & 0xFFFF
    union = np.bincount(truth.ravel())[true] + np.bincount(labels.ravel())[found] - shared
    hits = np.count_nonzero((true > 0) & (found > 0) & (2 * shared > union))
    return float(2 * hits / (np.count_nonzero(np.unique(true)) + np.count_nonzero(np.unique(found))))


def held_out_f1(probe: Probe, examples: list[Example]) -> float:
    """Each fold is a run of neighbouring names, which keeps most slides of one laboratory together."""
    scores = []
    for fold in np.array_split(np.arange(len(examples)), FOLDS):
        weights = train(probe, [e for i, e in enumerate(examples) if i not in fold])
        scores += [f1(examples[i].truth, probe.label(examples[i], weights)) for i in fold]
    return float(np.mean(scores))


def load(folder: Path) -> list[Example]:
    return [
        Example(
            np.array(Image.open(path.with_name(path.name.replace("_labels", "")))),
            np.array(Image.open(path), np.uint16),
        )
        for path in sorted(folder.glob("*_labels.png"))
    ]


def with_probability(example: Example, kind: int) -> Example:
    """What a network might give: the truth, blurred and noisy, with or without gaps between nuclei."""
    truth = example.truth
    inside = truth > 0
    if kind % 2:
        inside &= ndimage.maximum_filter(truth, 3) == ndimage.minimum_filter(np.where(inside, truth, 0xFFFF), 3)
    noise = ndimage.gaussian_filter(np.random.default_rng(kind).normal(size=truth.shape), 4)
    evidence = ndimage.gaussian_filter(inside.astype(float), 1 + kind % 3) - 0.5 + kind % 4 * noise / 2
    return Example(example.pixels, truth, (1 / (1 + np.exp(-8 * evidence))).astype(np.float32))


def declare(name: str, weights: Floats) -> str:
    lines = [", ".join(f"{w:.3f}F" for w in part) for part in np.array_split(weights, 3)]
    return f"inline constexpr float {name}Weights[FeatureCount] = {{\n  " + ",\n  ".join(lines) + "\n};\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("probe", type=Path, help="the library that probe.cpp is built into")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data")
    parser.add_argument("--held-out", action="store_true", help="only cross-validate")
    arguments = parser.parse_args()
    probe = Probe(arguments.probe)
    tissue, cells = load(arguments.data / "nuclei"), load(arguments.data / "nuclei-fluorescence")
    if not tissue or not cells:
        parser.error(f"{arguments.data} lacks nuclei/ or nuclei-fluorescence/")
    sets = {"Haematoxylin": tissue, "Fluorescence": cells}
    if arguments.held_out:
        for name, examples in sets.items():
            print(f"{name}: F1 {held_out_f1(probe, examples):.3f} on images that were left out")
        return
    sets["Probability"] = [with_probability(example, i) for i, example in enumerate(tissue)]
    (ROOT / "cuda/nuclei/process/weights.h").write_text(
        '// SPDX-License-Identifier: Apache-2.0\n#pragma once\n\n#include "nuclei/process/energy.h"\n\n'
        "// Written by benchmark/fitting/fit.py.\nnamespace cudaseg::nuclei\n{\n// clang-format off\n"
        + "".join(declare(name, train(probe, examples)) for name, examples in sets.items())
        + "// clang-format on\n} // namespace cudaseg::nuclei\n"
    )


if __name__ == "__main__":
    main()
