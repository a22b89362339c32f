# SPDX-License-Identifier: Apache-2.0
"""`cudaseg watershed` from file to file: at the paper's size, and against labelled volumes."""

import filecmp
import zlib
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from measure import DATA, ROOT, cudaseg, header, row, timed
from numpy.typing import NDArray


def large() -> None:
    """A head scan, mirrored to 1400 x 900 x 855 floats. It needs 16 GB of memory and 16 GB of disk."""
    scan: Any = nibabel.load(DATA / "volumes" / "ch2.nii.gz")
    head = np.asarray(scan.dataobj, np.float32).T
    depth, height, width = 855, 900, 1400
    with open("in.nrrd", "wb") as file:
        file.write(b"NRRD0004\ntype: float\ndimension: 3\nsizes: %d %d %d\n" % (width, height, depth))
        file.write(b"endian: little\nencoding: raw\n\n")
        for z in np.pad(np.arange(len(head)), (0, depth - len(head)), "symmetric"):
            margins = ((0, height - head.shape[1]), (0, width - head.shape[2]))
            file.write(np.pad(head[z], margins, "symmetric").tobytes())
    copy = timed("cp", "--reflink=never", "in.nrrd", "copy.nrrd")
    Path("copy.nrrd").unlink()

    header("Watershed of 1400 x 900 x 855 floats", "Seconds", "Of which compute", "Peak MB", "Labels")
    row("Copy of the file", copy.seconds, "", "", "")
    for memory in ("512M", "20G"):
        run = cudaseg("watershed", "in.nrrd", f"{memory}.nrrd", "--memory", memory)
        name = f"`--memory {memory}`, " + ("streamed" if run.report["streamed"] else "in memory")
        row(name, run.seconds, run.report["seconds"]["compute"], run.megabytes, run.report["labels"])
    if not filecmp.cmp("512M.nrrd", "20G.nrrd", shallow=False):
        raise SystemExit("the budget changed the labels")


def read_mha(path: Path) -> NDArray[np.int64]:
    fields, samples = path.read_bytes().split(b"ElementDataFile = LOCAL\n", 1)
    samples = zlib.decompress(samples) if b"CompressedData = True" in fields else samples
    stored = "u1" if b"MET_UCHAR" in fields else "u2" if b"MET_USHORT" in fields else "u4"
    return np.frombuffer(samples, stored).astype(np.int64)


def score(truth: NDArray[np.int64], found: NDArray[np.int64]) -> tuple[float, float, float]:
    """F1 of objects at an IoU above 0.5; and over the labelled voxels, the adapted Rand error and VI in bits."""
    shared = np.zeros((truth.max() + 1, found.max() + 1))
    np.add.at(shared, (truth, found), 1)
    rows, columns = shared.sum(1, keepdims=True), shared.sum(0, keepdims=True)
    matches = (2 * shared > rows + columns - shared)[1:, 1:].sum()
    f1 = 2 * matches / (np.count_nonzero(rows[1:]) + np.count_nonzero(columns[:, 1:]))

    joint = shared[1:] / shared[1:].sum()
    parts = (joint, joint.sum(0), joint.sum(1))
    both, first, second = ((part**2).sum() for part in parts)
    together, one, other = (-(part[part > 0] * np.log2(part[part > 0])).sum() for part in parts)
    return float(f1), float(1 - 2 * both / (first + second)), float(2 * together - one - other)


def quality() -> None:
    """Leaves its pictures in build/."""
    volumes = DATA / "volumes"
    header("Volume", "Labelled objects", "Regions", "F1", "Rand error", "VI")

    def segment(name: str, source: Path, *options: object) -> None:
        run = cudaseg("watershed", source, "o.mha", *options, "--preview", ROOT / "build" / f"{name}.png")
        truth = read_mha(volumes / f"{name}_labels.mha")
        row(name, np.count_nonzero(np.unique(truth)), run.report["labels"], *score(truth, read_mha(Path("o.mha"))))

    segment("ovule", volumes / "ovule.mha", "--relief", "--level", 5, "--min-size", 100)
    raw = ["--sigma", 0.3, "--threshold", "local", "--split-objects", "--min-size", 200]
    segment("nuclei3d", volumes / "nuclei3d.mha", *raw)
