# SPDX-License-Identifier: Apache-2.0
"""The jobs that run on real images. A job is one function of the Python package, with its image and options."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

SIZES = ("small", "medium", "large")

# Marks the lines in which worker.py prints its figures.
FIGURES_PREFIX = "figures: "

Shape = tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    function: str
    # The image's name in images.npz, and the shape that it is cut or mirrored to for each of SIZES.
    image: str
    shapes: tuple[Shape, Shape, Shape]
    # The name of the job's figure in cuda/include/cudaseg/runtime/costs.h.
    cost: str
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)


_VOLUMES = ((64, 64, 64), (181, 217, 181), (362, 434, 362))
_FRAMES = ((480, 640), (1080, 1920), (4320, 7680))

JOBS = {
    job.name: job
    for job in (
        Job("watershed", "watershed", "head", _VOLUMES, "Watershed", {"relief": True}),
        Job("merged watershed", "watershed", "head", _VOLUMES, "MergedWatershed", {"level": 1}),
        Job("grow", "grow", "scene", ((256, 256), (689, 1200), (3000, 3000)), "RegionGrowing", {"scale": 100}),
        Job("nuclei", "nuclei", "tissue", ((512, 512), (2000, 2000), (6000, 6000)), "Nuclei", {"mpp": 0.25}),
        Job("raytrace", "raytrace", "photograph", _FRAMES, "CompleteRays"),
        Job("sparse raytrace", "raytrace", "photograph", _FRAMES, "SparseRays", {"sparse": True}),
        Job("depth raytrace", "raytrace", "depth", ((240, 320), (480, 640), (2160, 3840)), "CompleteRays"),
    )
}


def read_figures(output: str) -> dict[str, Any]:
    """All figures that a worker printed, even if it did not finish."""
    figures: dict[str, Any] = {}
    for line in output.splitlines():
        if line.startswith(FIGURES_PREFIX) and line.endswith("}"):
            figures |= json.loads(line.removeprefix(FIGURES_PREFIX))
    return figures
