# SPDX-License-Identifier: Apache-2.0
"""`cudaseg grow` and `cudaseg tune` on real scenes."""

import filecmp
import shutil
import subprocess

import numpy as np
from measure import DATA, cudaseg, fastest, header, row, timed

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

    header("aquileia_sentinel2.tif", "Seconds", "Of which compute", "GRASS / ours", "Peak MB", "Segments")
    row("`i.segment`, threshold 0.02", seconds, "", "", peer.megabytes, found.split("max=")[1].strip())
    for options in ("", "--rule best-fit", "--shape-features moments"):
        run = fastest(cudaseg("grow", SCENE, "o.tif", "--scale", 100, *options.split()) for _ in range(15))
        name = f"`--scale 100 {options}".strip() + "`"
        compute = run.report["seconds"]["compute"]
        row(name, run.seconds, compute, seconds / run.seconds, run.megabytes, run.report["labels"])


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
