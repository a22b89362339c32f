# SPDX-License-Identifier: Apache-2.0
"""`cudaseg raytrace` on photographs and depth frames, and beside fast-slic and SimpleITK's SLIC."""

import importlib
import json
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from measure import DATA, ROOT, cudaseg, header, row
from numpy.typing import NDArray
from PIL import Image

from cudaseg import raytrace


def photographs() -> list[Path]:
    return sorted((DATA / "natural").glob("*.jpg"))


def overlaps(first: NDArray[np.integer], second: NDArray[np.integer]) -> NDArray[np.float64]:
    """The pixels that each pair of labels shares, without label 0."""
    shared = np.zeros((int(first.max()) + 1, int(second.max()) + 1))
    np.add.at(shared, (first, second), 1)
    return shared[1:, 1:]


def scores(labels: NDArray[np.integer], photograph: Path) -> list[float]:
    """Covering, variation of information, and purity, as means over the people who outlined it."""
    rows = []
    for path in photograph.parent.glob(f"{photograph.stem}_gt*.png"):
        shared = overlaps(np.array(Image.open(path)), labels)
        true, found = shared.sum(1, keepdims=True), shared.sum(0, keepdims=True)
        covering = (shared / np.maximum(true + found - shared, 1)).max(1) @ true[:, 0]
        variation = np.sum(shared * np.log2(np.maximum(true * found, 1) / np.maximum(shared, 1) ** 2))
        rows.append(np.array([covering, variation, shared.max(0).sum()]) / shared.sum())
    return [float(score) for score in np.mean(rows, 0)]


def traced(source: Path, *options: object) -> NDArray[np.integer]:
    cudaseg("raytrace", source, "labels.png", *options)
    return np.array(Image.open("labels.png"))


def quality() -> None:
    """It leaves a picture of each depth frame in build/."""
    header("Photographs", "Covering", "VI", "Purity", "Labelled", "Regions")
    subprocess.run(
        [sys.executable, DATA.parent / "baselines.py", "regions", DATA / "natural", "peer"],
        check=True,
        capture_output=True,
    )
    for name in (
        "Defaults",
        "--seed-spacing 4",
        "--seed-spacing 16",
        "--sparse --seed-spacing 16",
        "--link-limit 1 --seed-spacing 16",
        "Felzenszwalb",
    ):
        rows = []
        for path in photographs():
            options = name.split() if name.startswith("--") else []
            labels = np.array(Image.open(f"peer/{path.stem}.png")) if name == "Felzenszwalb" else traced(path, *options)
            rows.append([*scores(labels, path), float(np.mean(labels > 0)), float(labels.max())])
        row(name, *(f"{value:.3f}" for value in np.mean(rows, 0)))

    header("Depth", "Regions", "Purity", "Of the table in one region")
    for path in sorted((DATA / "depth").glob("*_intrinsics.json")):
        name = path.name.removesuffix("_intrinsics.json")
        camera = json.loads(path.read_bytes())
        labels = traced(
            path.with_name(f"{name}.png"),
            *("--intrinsics", ",".join(str(camera[key]) for key in ("fx", "fy", "cx", "cy"))),
            *("--depth-scale", camera["depth_units_per_metre"], "--preview", ROOT / "build" / f"{name}.png"),
        )
        cells = ["", ""]
        if path.with_name(f"{name}_labels.png").exists():
            parts = np.array(Image.open(path.with_name(f"{name}_labels.png")))
            shared = overlaps(labels, np.where(parts > 0, parts // 10 + 1, 0))
            cells = [f"{shared.max(1).sum() / shared.sum():.4f}", f"{shared[:, 0].max() / shared[:, 0].sum():.4f}"]
        row(name, labels.max(), *cells)


def mosaic(side: int) -> NDArray[np.uint8]:
    """The photographs side by side at their own scale, as often as it takes."""
    tiles = [np.array(Image.open(path))[:320, :320] for path in photographs()]
    count = -(-side // 320)
    rows = [np.hstack([tiles[(y * count + x) % len(tiles)] for x in range(count)]) for y in range(count)]
    return np.ascontiguousarray(np.vstack(rows)[:side, :side])


def fast_slic() -> Any:
    """The peer's class for AVX2."""
    try:
        return importlib.import_module("fast_slic.avx2").SlicAvx2
    except ImportError:
        pip = ".env/bin/python -m pip install"
        raise SystemExit(f"this needs the peer: {pip} cython && {pip} --no-build-isolation fast-slic") from None


def beside_fast_slic() -> None:
    """Both are called again and again from Python, the peer with its AVX2 code. The command runs once a process."""
    slic = fast_slic()
    header("Side", "fast-slic, ms", "Sparse, ms", "fast-slic / ours", "The command's compute, ms")
    for side in (1024, 2048, 4096):
        pixels = mosaic(side)
        Image.fromarray(pixels).save("in.png", compress_level=1)
        peer = slic(num_components=min(side**2 // 256, 65000), compactness=10, num_threads=2)
        calls = partial(peer.iterate, pixels), partial(raytrace, pixels, sparse=True, seed_spacing=16, threads=2)
        theirs, ours = (1000 * float(np.median(timeit.repeat(call, number=1, repeat=9))) for call in calls)
        runs = [
            cudaseg("raytrace", "in.png", "o.mha", "--sparse", "--seed-spacing", 16, "--threads", 2) for _ in range(5)
        ]
        row(side, theirs, ours, theirs / ours, 1000 * min(run.report["seconds"]["compute"] for run in runs))


def beside_simpleitk() -> None:
    """Both have two threads and a spacing of 16. The peer has RGB in memory, and the command runs once a process."""
    header("Side", "SimpleITK's SLIC, ms", "The command's compute, ms", "SLIC / ours")
    pixels = mosaic(1600)
    Image.fromarray(pixels).save("in.png", compress_level=1)
    peer = sitk.SLICImageFilter()
    peer.SetSuperGridSize([16, 16])
    peer.SetNumberOfThreads(2)
    call = partial(peer.Execute, sitk.GetImageFromArray(pixels, isVector=True))
    theirs = 1000 * min(timeit.repeat(call, number=1, repeat=5))
    runs = [cudaseg("raytrace", "in.png", "o.mha", "--sparse", "--seed-spacing", 16, "--threads", 2) for _ in range(5)]
    ours = 1000 * min(run.report["seconds"]["compute"] for run in runs)
    row(len(pixels), round(theirs), ours, theirs / ours)
