# SPDX-License-Identifier: Apache-2.0
"""The jobs whose labels are pinned, and the file of their hashes."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pinned_inputs import (
    balls,
    cells,
    cloud,
    dab_tissue,
    fields,
    fluorescent_tissue,
    hills,
    markers,
    panned,
    planes,
    stained_tissue,
)

HASHES = Path(__file__).with_name("hashes.txt")


@dataclass
class Case:
    """The options are Python's keywords. A budget is given only to make a job stream."""

    name: str
    image: np.ndarray
    options: dict = field(default_factory=dict)
    has_bands: bool = False
    spacing: tuple | None = None  # In the order of the array's axes.
    budget: int | None = None
    origin: tuple | None = None  # In ITK's order, as is the direction.
    direction: np.ndarray | None = None
    measures: bool = False
    file: str | None = None  # One that holds the image already.
    container: str = "array"  # What Python is given: "array", "bands first", "SimpleITK" or "device".

    @property
    def filter(self):
        return self.name.partition(".")[0]

    @property
    def size(self):
        return self.image.shape[:-1] if self.has_bands else self.image.shape


# No size is a multiple of a vector's or a warp's width.
FLAT, SOLID, TALL = (45, 67), (11, 18, 21), (150, 14, 15)
SCENE, FRAME, TILE = (35, 43), (61, 83), (70, 75)
CAMERA = {"intrinsics": (90, 90, 41, 30), "depth_scale": 1000}
DEPTH_VIDEO = panned(planes(FRAME, 16), 4).astype(np.int16)

CASES = [
    Case("watershed.2d", hills(FLAT, 1)),
    Case("watershed.3d", hills(SOLID, 2)),
    Case("watershed.sigma", hills(FLAT, 1), {"sigma": 2.5}),
    Case("watershed.relief", hills(FLAT, 1, top=12), {"relief": True}),
    Case("watershed.fully_connected", hills(SOLID, 2, top=12), {"relief": True, "fully_connected": True}),
    Case("watershed.slope", hills(SOLID, 2), {"slope": True}, spacing=(2, 1, 0.5)),
    Case("watershed.level", hills(SOLID, 2), {"level": 1.5, "min_size": 20}),
    Case("watershed.regions", hills(FLAT, 1), {"regions": 12}),
    Case("watershed.rank", hills(FLAT, 1), {"regions": 12, "rank": "depth"}),
    Case("watershed.markers", hills(SOLID, 2), {"markers": markers(SOLID, 3)}),
    Case("watershed.mask", hills(FLAT, 1), {"mask": balls(FLAT, 5, 14, 4)}),
    Case("watershed.lines", hills(FLAT, 1), {"level": 2, "lines": True}),
    Case("watershed.split_objects", balls(FLAT, 9, 8, 5), {"split_objects": True}),
    Case("watershed.streamed", hills(TALL, 6, top=30), {"relief": True, "level": 1}, budget=300 << 10),
    Case("grow.colour", fields(SCENE, 3, 7), {"scale": 8}, has_bands=True),
    Case("grow.3d", fields((7, 12, 13), 2, 8), {"scale": 8}, has_bands=True),
    Case(
        "grow.shape",
        fields(SCENE, 5, 9),
        {"scale": 8, "shape": 0.5, "compactness": 0.8, "shape_features": "moments", "band_weights": (1, 2, 0, 1, 0.5)},
        has_bands=True,
    ),
    Case("grow.chosen_scale", fields(SCENE, 3, 7), {}, has_bands=True),
    Case("grow.segment_count", fields((7, 12, 13), 2, 8), {"segment_count": 40, "unit": 2}, has_bands=True),
    Case("grow.reflectance", np.float32(fields(SCENE, 3, 7) / 1024), {"scale": 0.25}, has_bands=True),
    Case("grow.best_fit", fields(SCENE, 3, 7), {"scale": 5, "rule": "best-fit", "min_size": 10}, has_bands=True),
    Case(
        "grow.zones",
        fields(SCENE, 3, 7),
        {"scale": 30, "zones": cells(SCENE, 4, 10).astype(np.uint32), "mask": balls(SCENE, 5, 14, 11)},
        has_bands=True,
    ),
    Case("nuclei.he", stained_tissue(TILE, 12), {"mpp": 0.5}, has_bands=True),
    Case("nuclei.border", stained_tissue(TILE, 12), {"mpp": 0.5, "energy": "border", "seed": 7}, has_bands=True),
    Case("nuclei.hdab", dab_tissue(TILE, 12), {"mpp": 0.5, "stain": "hdab"}, has_bands=True),
    Case("nuclei.cells", stained_tissue(TILE, 12), {"mpp": 0.5, "expand": 2.5}, has_bands=True),
    Case("nuclei.fluorescence", fluorescent_tissue(TILE, 13), {"stain": "fluorescence"}),
    Case("raytrace.colour", fields(FRAME, 3, 14), has_bands=True),
    Case("raytrace.sparse", fields(FRAME, 3, 14), {"sparse": True, "seed_spacing": 6}, has_bands=True),
    Case("raytrace.superpixels", fields(FRAME, 3, 14), {"link_limit": 2}, has_bands=True),
    Case("raytrace.clusters", fields(FRAME, 3, 14), {"link_limit": 1, "seed_spacing": 9}, has_bands=True),
    Case("raytrace.clusters_3d", fields((19, 26, 29), 2, 17), {"link_limit": 1, "seed_spacing": 5}, has_bands=True),
    Case("raytrace.edges", fields(FRAME, 3, 14), {"edges": hills(FRAME, 18), "seed_spacing": 4}, has_bands=True),
    Case("raytrace.bands", fields(FRAME, 5, 15), has_bands=True),
    Case("raytrace.depth", planes(FRAME, 16), CAMERA),
    Case("raytrace.colour_and_depth", fields(FRAME, 3, 14), {"depth": planes(FRAME, 16), **CAMERA}, has_bands=True),
    Case("raytrace.matrix", planes(FRAME, 18), CAMERA | {"intrinsics": (90, 0, 41, 0, 85, 30, 0, 0, 1)}),
    Case("raytrace.points", cloud(FRAME, 19), {"kind": "points", "depth_scale": 1000}, has_bands=True),
    Case("raytrace.track", DEPTH_VIDEO, {"track": True, **CAMERA}),
    Case("raytrace.track_max_gap", DEPTH_VIDEO, {"track": True, "max_gap": 1, **CAMERA}),
    Case("raytrace.track_colour", panned(fields(FRAME, 3, 14), 4), {"track": True}, has_bands=True),
    Case("raytrace.3d", fields((19, 26, 29), 2, 17), {"seed_spacing": 4}, has_bands=True),
]


def fingerprint(labels):
    """The number of regions, and the SHA-256 of the labels as little-endian uint32 in raster order."""
    return len(np.unique(labels[labels != 0])), hashlib.sha256(labels.astype("<u4").tobytes()).hexdigest()


def read_hashes():
    rows = (line.split() for line in HASHES.read_text().splitlines() if not line.startswith("#"))
    return {name: (int(regions), digest) for name, regions, digest in rows}


def write_hashes(fingerprints):
    rows = [("# case", ("regions", "SHA-256 of the labels; README.md says how to rewrite it")), *fingerprints.items()]
    HASHES.write_text("".join(f"{name:<28}{regions:>7}  {digest}\n" for name, (regions, digest) in rows))
