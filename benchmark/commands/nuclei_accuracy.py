# SPDX-License-Identifier: Apache-2.0
"""How well nuclei are found in labelled images, and how little that depends on the rest of the image."""

import io
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import openslide
from measure import DATA, header, row
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

import cudaseg

Array = NDArray[Any]
MPP = 0.25


def labelled(folder: str) -> list[tuple[Array, Array]]:
    return [
        (np.array(Image.open(str(path).replace("_labels", ""))), np.array(Image.open(path)))
        for path in sorted((DATA / folder).glob("*_labels.png"))
    ]


def pairs(truth: Array, found: Array) -> tuple[Array, Array, Array]:
    """The true label, the found label and the IoU of each pair that shares a pixel."""
    truth, found = truth.astype(np.int64).ravel(), found.astype(np.int64).ravel()
    keys, shared = np.unique((truth << 32 | found)[(truth > 0) & (found > 0)], return_counts=True)
    a, b = keys >> 32, keys & 0xFFFFFFFF
    return a, b, shared / (np.bincount(truth)[a] + np.bincount(found)[b] - shared)


def count(labels: Array) -> int:
    return int(np.count_nonzero(np.bincount(labels.ravel())[1:]))


def score(truth: Array, found: Array) -> tuple[float, float]:
    """F1 at an IoU of a half, and the panoptic quality."""
    ious = pairs(truth, found)[2]
    hits, mean_count = ious[ious > 0.5], (count(truth) + count(found)) / 2
    return len(hits) / mean_count, float(hits.sum() / mean_count)


def tissue(image: Array, **options: Any) -> Array:
    return np.asarray(cudaseg.nuclei(image, mpp=MPP, **options))


def fluorescence(image: Array, **options: Any) -> Array:
    return np.asarray(cudaseg.nuclei(image, stain="fluorescence", **options))


def sizes() -> None:
    """The area is that of the found nucleus with the greatest IoU, for each true one that any touches."""
    records = []
    for image, truth in labelled("nuclei"):
        found = tissue(image)
        a, b, ious = pairs(truth, found)
        true_areas, areas = np.bincount(truth.ravel()), np.bincount(found.ravel())
        best = {int(a[i]): (ious[i], areas[b[i]]) for i in np.argsort(ious)}
        nuclei = np.flatnonzero(true_areas)[1:]
        clumps = np.asarray(ndimage.maximum(ndimage.label(ndimage.binary_dilation(truth))[0], truth, nuclei))
        are_apart = np.bincount(clumps)[clumps] == 1
        records += [
            (true_areas[k], is_apart, *best.get(int(k), (0, 0))) for k, is_apart in zip(nuclei, are_apart, strict=True)
        ]
    true_area, apart, iou, area = np.array(records).T
    diameter = 2 * MPP * np.sqrt(true_area / np.pi)
    header(
        "True diameter",
        "Nuclei",
        "Recall",
        "Of those that touch no other",
        "Found over true area: hits",
        "Median of all that are touched",
    )
    for name, low, high in (("Under 4 µm", 0, 4), ("4 to 7 µm", 4, 7), ("7 to 11 µm", 7, 11), ("Over 11 µm", 11, 99)):
        among = (diameter >= low) & (diameter < high)
        hits, ratio = among & (iou > 0.5), area / true_area
        recalls = hits[among].mean(), hits[among & (apart > 0)].mean()
        row(name, among.sum(), *recalls, ratio[hits].mean(), np.median(ratio[among & (iou > 0)]))


def agreement() -> None:
    tiles = [image for image, _ in labelled("nuclei")]
    alone = [tissue(tile) for tile in tiles]
    header("F1 against the tile alone", "Worst tile", "Mean")

    def report(name: str, others: list[Array]) -> None:
        scores = [score(a, b)[0] for a, b in zip(alone, others, strict=True)]
        row(name, min(scores), float(np.mean(scores)))

    mosaic = tissue(np.vstack([np.hstack(tiles[i : i + 4]) for i in (0, 4, 8)]))
    report("In a mosaic of all", [part for strip in np.vsplit(mosaic, 3) for part in np.hsplit(strip, 4)])
    for colour in ("blue", "green", "red"):
        pen = np.tile(np.array(Image.open(DATA / f"pen/{colour}.jpg")), (4, 2, 1))[:1000]
        report(f"Beside {colour} ink", [tissue(np.hstack([tile, pen]))[:, :1000] for tile in tiles])
    report("With another seed", [tissue(tile, seed=1) for tile in tiles])


def sharpness() -> None:
    """The slide was scanned at 20x, so it is sharper on the working grid than any tile at 40x."""
    slide = openslide.OpenSlide(DATA / "slide/CMU-1-Small-Region.svs")
    image = np.array(slide.read_region((0, 0), 0, slide.dimensions))[..., :3]
    header("A sharp slide", "Nuclei", "F1 against the slide as it is")
    plain = np.asarray(cudaseg.nuclei(image, mpp=0.5))
    for sigma in (0, 0.5, 1):
        found = np.asarray(cudaseg.nuclei(ndimage.gaussian_filter(image, (sigma, sigma, 0)), mpp=0.5))
        row(f"Blurred by {sigma} pixels", count(found), score(plain, found)[0])


def ki67() -> None:
    header("Ki-67", "True fraction", "Found", "Among the true nuclei", "True nuclei", "Found nuclei", "F1")
    names = sorted((DATA / "nuclei-ki67").glob("*_positive.json"))
    for path, (image, truth) in zip(names, labelled("nuclei-ki67"), strict=True):
        found, table = cudaseg.nuclei(image, mpp=MPP, stain="hdab", table=True)
        _, b, ious = pairs(truth, found)
        positive = np.asarray(table["positive"])
        true_fraction = len(json.loads(path.read_text())) / count(truth)
        fractions = true_fraction, positive.mean(), positive[b[ious > 0.3] - 1].mean()
        row(path.name.removesuffix("_positive.json"), *fractions, count(truth), len(positive), score(truth, found)[0])


def faults() -> None:
    """Each fault gives an image and its truth. Only the part that the truth covers is scored."""
    rng = np.random.default_rng(0)

    def brightened(image: Array, truth: Array) -> tuple[Array, Array]:
        gain = 1 + 11 * ndimage.gaussian_filter(((truth % 20 == 0) & (truth > 0)).astype(float), 1)
        return (image * gain).astype(np.uint16), truth

    def enlarged(image: Array, truth: Array, zoom: int) -> tuple[Array, Array]:
        part = np.s_[: len(image) // 2, : image.shape[1] // 2]
        return ndimage.zoom(image[part], zoom, order=1, mode="nearest", grid_mode=True), np.kron(
            truth[part], np.ones((zoom, zoom), truth.dtype)
        )

    def two_sizes(image: Array, truth: Array) -> tuple[Array, Array]:
        large, labels = (part[: len(image)] for part in enlarged(image, truth, 3))
        return np.hstack([image, large]), np.hstack([truth, labels + (labels > 0) * truth.max()])

    def grainy(image: Array, truth: Array) -> tuple[Array, Array]:
        large, labels = enlarged(image, truth, 4)
        return rng.poisson(large * (8 / image[truth > 0].mean())).astype(np.uint16), labels

    def compressed(image: Array, truth: Array) -> tuple[Array, Array]:
        Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=75)
        return np.array(Image.open(file)), truth

    cases: dict[str, Callable[[Array, Array], tuple[Array, Array]]] = {
        "None": lambda image, truth: (image, truth),
        "An offset, and a fill of zeros": lambda a, t: (np.pad(a + np.uint16(1000), ((0, 0), (0, 30))), t),
        "Hot pixels": lambda a, t: (np.where(rng.random(a.shape) < 0.0005, np.uint16(4095), a), t),
        "One nucleus in 20 is 12 times as bright": brightened,
        "Beside a part that is 3 times as large": two_sizes,
        "A quarter, 4 times as large": lambda a, t: enlarged(a, t, 4),
        "The same with 8 photons a pixel": grainy,
        "JPEG": compressed,
    }
    header("Fault in fluorescence", "F1", "PQ")
    for name, spoil in cases.items():
        spoilt = [spoil(*pair) for pair in labelled("nuclei-fluorescence")]
        row(name, *np.mean([score(t, fluorescence(a)[:, : t.shape[1]]) for a, t in spoilt], axis=0))


def accuracy() -> None:
    sizes()
    agreement()
    sharpness()
    ki67()
    faults()
