# SPDX-License-Identifier: Apache-2.0
"""`cudaseg nuclei` on real tiles, and on slides that are made of them."""

import functools
import io
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from measure import CUDASEG, DATA, cudaseg, fastest, header, row
from numpy.typing import NDArray
from PIL import Image

TILE = 240
GLASS = np.full((TILE, TILE, 3), 243, np.uint8)


def pictures(folder: str) -> list[Path]:
    return sorted(path for path in (DATA / folder).glob("*.png") if "_labels" not in path.name)


def scores(folder: str, results: str) -> list[float]:
    report = json.loads(
        subprocess.run(
            [CUDASEG, "score", DATA / folder, results, "--report", "-"], capture_output=True, check=True
        ).stdout
    )
    return [report[key] for key in ("f1_iou50", "f_munkres", "pq")]


def quality() -> None:
    """Seconds are compute alone, on both sides."""
    header("Defaults", "F1 at IoU 0.5", "Munkres F", "PQ", "Seconds an image")
    for name, folder, options in (
        ("H&E", "nuclei", ["--mpp", 0.25]),
        ("Fluorescence", "nuclei-fluorescence", ["--stain", "fluorescence"]),
    ):
        Path(folder).mkdir()
        runs = [
            fastest(cudaseg("nuclei", p, f"{folder}/{p.name}", *options) for _ in range(3)) for p in pictures(folder)
        ]
        row(name, *scores(folder, folder), float(np.mean([run.report["seconds"]["compute"] for run in runs])))
    recipe = [sys.executable, str(DATA.parent / "baselines.py"), "nuclei", str(DATA / "nuclei"), "recipe"]
    seconds = min(float(subprocess.check_output(recipe).split()[0]) for _ in range(3))
    row("H&E, scikit-image's recipe", *scores("nuclei", "recipe"), seconds / len(pictures("nuclei")))

    header("Count over that at 0.25 µm", "Least", "Greatest")
    for side in (500, 333):
        ratios = []
        for path in pictures("nuclei"):
            Image.open(path).resize((side, side), Image.Resampling.LANCZOS).save("small.png")
            coarse = cudaseg("nuclei", "small.png", "o.png", "--mpp", 250 / side).report["labels"]
            ratios.append(coarse / np.array(Image.open(f"nuclei/{path.name}")).max())
        row(f"At {250 / side:.2f} µm", float(min(ratios)), float(max(ratios)))


def jpeg(pixels: NDArray[np.uint8]) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=85, subsampling=2)
    return file.getvalue()


def write_slide(side: int, tissue: int, has_overview: bool) -> None:
    """As an Aperio scanner would, with a tile of real tissue mirrored over a square in the corner."""
    sample = np.array(Image.open(pictures("nuclei")[3]))[: 4 * TILE, : 4 * TILE]
    sample = np.pad(sample, ((0, 4 * TILE), (0, 4 * TILE), (0, 0)), "symmetric")
    encoded = functools.cache(lambda x, y: jpeg(sample[y : y + TILE, x : x + TILE]))

    def tiles() -> Iterator[bytes]:
        glass = jpeg(GLASS)
        for y in range(0, side, TILE):
            for x in range(0, side, TILE):
                yield encoded(x % len(sample), y % len(sample)) if max(x, y) < tissue else glass

    with tifffile.TiffWriter("slide.svs", bigtiff=True) as file:
        write = functools.partial(file.write, tile=(TILE, TILE), compression="zlib", photometric="rgb", metadata=None)
        write(tiles(), shape=(side, side, 3), dtype="uint8", description="Aperio |MPP = 0.25")
        if has_overview:
            overview = np.full((side // 16, side // 16, 3), 243, np.uint8)
            small = np.array(Image.fromarray(sample).reduce(16))
            overview[: tissue // 16, : tissue // 16] = np.tile(small, (tissue // 1920 + 1,) * 2 + (1,))[
                : tissue // 16, : tissue // 16
            ]
            write(overview, description="Aperio")
    # tifffile has no JPEG codec of its own, so the tiles were passed off as deflated.
    with tifffile.TiffFile("slide.svs", mode="r+") as written:
        written.pages.first.tags["Compression"].overwrite(7)
        written.pages.first.tags["PhotometricInterpretation"].overwrite(6)


def slides() -> None:
    header("`--memory 1G`", "Tissue, Mpixel", "Seconds", "Read", "Compute", "Write", "Peak MB", "Nuclei")

    def measure(name: str, path: Path, tissue: object) -> None:
        run = cudaseg("nuclei", path, "o.tif", "--memory", "1G", "--table", "o.csv", "--geojson", "o.geojson")
        row(name, tissue, run.seconds, *run.report["seconds"].values(), run.megabytes, run.report["labels"])

    measure("CMU-1-Small-Region.svs", DATA / "slide/CMU-1-Small-Region.svs", "")
    for side, tissue, has_overview in (
        (30_000, 7_680, True),
        (30_000, 15_360, True),
        (30_000, 30_000, True),
        (30_000, 7_680, False),
        (100_000, 15_360, True),
    ):
        write_slide(side, tissue, has_overview)
        measure(f"{side:,}²" + ("" if has_overview else ", no pyramid"), Path("slide.svs"), tissue**2 // 10**6)
