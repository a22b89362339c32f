# SPDX-License-Identifier: Apache-2.0
"""`cudaseg grow` and `cudaseg tune` on real scenes."""

import filecmp
import importlib
import shutil
import subprocess
from functools import partial

import numpy as np
import tifffile
from measure import DATA, cudaseg, fastest, header, row, timed
from objects import fastest_in_turns

import cudaseg as package

SCENES = DATA / "remote-sensing"
SCENE = SCENES / "aquileia_sentinel2.tif"


def beside_grass() -> None:
    """Ours is the whole command. GRASS's is i.segment alone, without its import and export."""
    if shutil.which("grass") is None:
        raise SystemExit("this needs GRASS; Debian's package is grass-core")
    start = ["grass", "location/PERMANENT", "--exec"]
    for command in (
        ["grass", "-c", str(SCENE), "-e", "location"],
        [*start, "r.in.gdal", f"input={SCENE}", "output=scene"],
        [*start, "g.region", "raster=scene.1"],
    ):
        subprocess.run(command, check=True, capture_output=True)
    idle = fastest(timed(*start, "true") for _ in range(3))
    segment = ["i.segment", "group=scene", "output=segments", "threshold=0.02", "memory=4000", "--quiet", "--overwrite"]
    peer = fastest(timed(*start, *segment) for _ in range(3))
    seconds = peer.seconds - idle.seconds
    found = subprocess.run([*start, "r.info", "-r", "segments"], check=True, capture_output=True, text=True).stdout

    header("aquileia_sentinel2.tif", "Seconds", "Of which compute", "GRASS / our compute", "Peak MB", "Segments")
    row("`i.segment`, threshold 0.02", seconds, "", "", peer.megabytes, found.split("max=")[1].strip())
    for options in ("", "--rule best-fit", "--shape-features moments"):
        run = fastest(cudaseg("grow", SCENE, "o.tif", "--scale", 100, *options.split()) for _ in range(15))
        name = f"`--scale 100 {options}".strip() + "`"
        compute = run.report["seconds"]["compute"]
        row(name, run.seconds, compute, seconds / compute, run.megabytes, run.report["labels"])


def choices() -> None:
    """The scene as integers and as reflectances, from Python. Each time is the least of five."""
    integers = tifffile.imread(SCENE)
    integers = np.ascontiguousarray(np.moveaxis(integers, integers.shape.index(4), -1))
    header("Asked for", "Values", "Segments", "Explained variance, %", "Time over that of a run at the chosen scale")
    for count in (None, 55000, 5000, 500):
        for name, scene in (("uint16", integers), ("Divided by 10,000", np.float32(integers / 10000))):
            tifffile.imwrite("in.tif", scene, photometric="minisblack", planarconfig="contig")
            used = cudaseg("grow", "in.tif", "o.mha", *(("--segments", count) if count else ())).report["parameters"]
            chosen = partial(package.grow, scene, segment_count=count, backend="cpu")
            given = partial(package.grow, scene, used["scale"][0], unit=used["unit"], backend="cpu")
            seconds = fastest_in_turns(5, chosen, given)
            table = chosen(table=True)[1]
            within = sum((table["pixels"] * table[f"std_{band}"] ** 2).sum() for band in range(1, 5))
            explained = 100 * (1 - within / table["pixels"].sum() / scene.var((0, 1), np.float64).sum())
            row(count or "No scale", name, len(table["label"]), explained, seconds[0] / seconds[1])


def polygons() -> None:
    """The scene's segments as Python objects, beside rasterio's `shapes`, whose polygons form no coverage."""
    scene = tifffile.imread(SCENE)
    labels = package.grow(scene, 100, channel_axis=scene.shape.index(4)).astype(np.int32)
    shapes = importlib.import_module("rasterio.features").shapes
    calls = [partial(package.polygons, labels), partial(package.polygons, labels, smooth=True)]
    plain, smooth, peer = fastest_in_turns(5, *calls, lambda: list(shapes(labels)))
    header("Polygons", "Ours, s", "Smoothed, s", "rasterio, s")
    row(labels.max(), plain, smooth, peer)


def large() -> None:
    """The scene, mirrored to 8000 x 8000. It needs 13 GB of memory."""
    subprocess.run(["gdal_translate", "-q", "-of", "ENVI", "-co", "INTERLEAVE=BIP", SCENE, "scene.bin"], check=True)
    scene = np.fromfile("scene.bin", np.uint16).reshape(689, 1200, 4)
    np.pad(scene, ((0, 8000 - 689), (0, 8000 - 1200), (0, 0)), "symmetric").tofile("large.bin")
    with open("large.hdr", "w") as file:
        file.write("ENVI\nsamples = 8000\nlines = 8000\nbands = 4\ndata type = 12\ninterleave = bip\nbyte order = 0\n")
    subprocess.run(["gdal_translate", "-q", "large.bin", "large.tif"], check=True)

    header("8000 x 8000 x 4, scale 100", "Seconds", "Peak MB", "Bytes a pixel", "Segments")
    for memory in ("3G", "16G"):
        run = cudaseg("grow", "large.tif", f"{memory}.tif", "--scale", 100, "--memory", memory)
        name = f"`--memory {memory}`, " + ("streamed" if run.report["streamed"] else "in memory")
        row(name, run.seconds, run.megabytes, run.peak_bytes / 8000**2, run.report["labels"])
    if not filecmp.cmp("3G.tif", "16G.tif", shallow=False):
        raise SystemExit("the budget changed the labels")


def features() -> None:
    """The paper's Table 1: the least RBSB of each pair of shape features, with two seeds of the search."""
    names = ("atlanta_pan", "rio_4", "rio_8")
    header("Least RBSB of each of two searches", *names)
    for kind in ("perimeter", "moments"):
        cells = []
        for name in names:
            arguments = [SCENES / f"{name}.tif", SCENES / f"{name}_labels.png", "--no-data", 0, "--min-reference", 30]
            runs = (cudaseg("tune", *arguments, "--shape-features", kind, "--seed", seed) for seed in range(2))
            scores = [run.report["rbsb"] for run in runs]
            cells.append(f"{min(scores):.3f}, {max(scores):.3f}")
        row(f"`{kind}`", *cells)
