# SPDX-License-Identifier: Apache-2.0
"""The watershed's options on the head scan: ranks, markers, labelling again, and merging within a small budget."""

import filecmp
import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import measure
import nibabel
import numpy as np
from measure import DATA, fastest, header, row
from numpy.typing import NDArray
from PIL import Image
from skimage import data, filters, segmentation

import cudaseg

Array = NDArray[Any]


def head() -> Array:
    scan: Any = nibabel.load(DATA / "volumes" / "ch2.nii.gz")
    return np.ascontiguousarray(np.asarray(scan.dataobj).T)


def random_markers(shape: tuple[int, ...], count: int) -> Array:
    markers = np.zeros(shape, np.uint16)
    markers.flat[np.random.default_rng(1).choice(markers.size, count, replace=False)] = np.arange(1, count + 1)
    return markers


def ranks() -> None:
    header("40 regions of `ch2`", "Largest, %", "Sixth, %")
    for rank in ("volume", "depth"):
        labels = cudaseg.watershed(head(), regions=40, rank=rank)
        shares = 100 * np.sort(np.bincount(labels.ravel()))[::-1] / labels.size
        row(f"By {rank}", f"{shares[0]:.2f}", f"{shares[5]:.2f}")


def ties() -> None:
    header("Markers on uint8", "Agreement with scikit-image, %")
    coins = (filters.sobel(data.coins()) * 255).astype(np.uint8)
    cases = {f"Coins' edges, {count} markers": (coins, random_markers(coins.shape, count)) for count in (30, 300)}
    for path in sorted((DATA / "nuclei-fluorescence").glob("*_labels.png")):
        inverted = 255 - np.array(Image.open(str(path).replace("_labels", "")).convert("L"))
        cases[path.name.removesuffix("_labels.png")] = inverted, np.array(Image.open(path))
    for name, (relief, markers) in cases.items():
        theirs = segmentation.watershed(relief, markers)
        row(name, 100 * float(np.mean(cudaseg.watershed(relief, relief=True, markers=markers) == theirs)))


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def interaction() -> None:
    """The scribbles lie in the air, the white matter, a ventricle and the grey matter. A stroke is then added."""
    volume = head()
    scribbles = np.zeros(volume.shape, np.uint32)
    scribbles[90, 3:8, 3:40], scribbles[100, 100:120, 55:60] = 1, 2
    scribbles[90, 100:110, 80:84], scribbles[100, 30:34, 80:100] = 3, 4
    corrected = scribbles.copy()
    corrected[100, 100:120, 120:125] = 2
    header("`Basins` on `ch2`", "First run, ms", "Next, ms", "Share")
    changes: dict[str, list[dict[str, Any]]] = {
        "A new level": [{"level": 1}, {"level": 2}],
        "A new count": [{"regions": 40}, {"regions": 20}],
        "A corrected scribble": [{"markers": scribbles}, {"markers": corrected}],
    }

    def times(labellings: list[dict[str, Any]]) -> list[float]:
        basins = cudaseg.Basins(volume)
        return [seconds(functools.partial(basins.labels, **labelling)) for labelling in labellings]

    for name, labellings in changes.items():
        first, second = np.median([times(labellings) for _ in range(7)], axis=0)
        row(name, 1000 * first, 1000 * second, second / first)


def jobs() -> None:
    ranks()
    ties()
    interaction()


def write_nrrd(name: str, values: Array) -> None:
    sizes = " ".join(map(str, values.shape[::-1]))
    fields = f"NRRD0004\ntype: {values.dtype}\ndimension: {values.ndim}\nsizes: {sizes}\nendian: little\n"
    Path(name).write_bytes(f"{fields}encoding: raw\n\n".encode() + values.tobytes())


def streamed() -> None:
    """The head scan, mirrored to 256 x 256 x 1500 voxels."""
    volume = np.pad(head(), [(0, 1500 - 181), (0, 256 - 217), (0, 256 - 181)], "symmetric")
    write_nrrd("scan.nrrd", volume.astype(np.uint16))
    write_nrrd("mask.nrrd", (volume > 80).astype(np.uint8))
    write_nrrd("markers.nrrd", random_markers(volume.shape, 300))
    header("With `--table`", "In memory, s", "`--memory 32M`, s", "Ratio", "Peak MB in memory", "Streamed")
    for job in ("scan.nrrd --level 2", "scan.nrrd --markers markers.nrrd", "mask.nrrd --split-objects"):
        source, *options = job.split()
        whole, slabs = (
            fastest(
                measure.cudaseg(
                    "watershed", source, f"{size}.nrrd", *options, "--table", f"{size}.csv", "--memory", size
                )
                for _ in range(2)
            )
            for size in ("8G", "32M")
        )
        if not all(filecmp.cmp(f"8G.{ending}", f"32M.{ending}", shallow=False) for ending in ("nrrd", "csv")):
            raise SystemExit("the budget changed the result")
        ratio = slabs.seconds / whole.seconds
        row(f"`{options[0]}`", whole.seconds, slabs.seconds, ratio, whole.megabytes, slabs.megabytes)
