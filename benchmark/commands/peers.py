# SPDX-License-Identifier: Apache-2.0
"""The watershed beside the fastest other libraries, and how well each filter shares its work among threads."""

import importlib
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import SimpleITK as sitk
import tifffile
from measure import DATA, header, row
from objects import fastest_in_turns, read
from raytrace import mosaic
from watershed_jobs import head, random_markers

import cudaseg

Call = Callable[..., Any]


def watersheds() -> tuple[Any, Any, dict[str, Call]]:
    """The gradient of the head scan, 3,000 markers, and our three calls."""
    relief = cudaseg.filters.gradient_magnitude(head(), 1.0)
    markers = random_markers(relief.shape, 3000).astype(np.uint32)
    plain = partial(cudaseg.watershed, relief, relief=True, backend="cpu")
    calls = {"Plain": plain, "Level 1": partial(plain, level=1), "3,000 markers": partial(plain, markers=markers)}
    return relief, markers, dict(calls)


def watershed() -> None:
    """All take turns in one process, with two threads. Each time is the least of its runs."""
    try:
        dip, bioimage = map(importlib.import_module, ("diplib", "bioimage_cpp"))
    except ImportError:
        raise SystemExit("this needs the peers: .env/bin/python -m pip install diplib bioimage-cpp") from None
    dip.SetNumberOfThreads(2)
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(2)
    relief, markers, calls = watersheds()
    diplib = partial(dip.Watershed, relief, connectivity=1, flags={"labels"})
    image, seeds = sitk.GetImageFromArray(relief), sitk.GetImageFromArray(markers)
    peers: list[tuple[str, Call, Call]] = [
        ("DIPlib", partial(diplib, maxDepth=0), partial(sitk.MorphologicalWatershed, image, 0, False)),
        ("DIPlib", partial(diplib, maxDepth=1), partial(sitk.MorphologicalWatershed, image, 1, False)),
        (
            "bioimage-cpp",
            partial(bioimage.segmentation.watershed, relief, markers),
            partial(sitk.MorphologicalWatershedFromMarkers, image, seeds, False),
        ),
    ]
    header("Gradient of `ch2`", "Ours, ms", "Fastest other", "Its ms", "Its time / ours", "ITK / ours")
    for (name, call), (peer, theirs, itk) in zip(calls.items(), peers, strict=True):
        *ours, other = fastest_in_turns(3, *[partial(call, threads=2)] * 5, theirs)
        row(
            name,
            1000 * min(ours),
            peer,
            round(1000 * other),
            other / min(ours),
            round(fastest_in_turns(1, itk)[0] / min(ours)),
        )


def filters() -> Iterator[tuple[str, Call]]:
    calls = watersheds()[2]
    yield from ((f"Watershed: {name.lower()}", call) for name, call in calls.items())
    yield "Watershed: 40 regions", partial(calls["Plain"], regions=40)
    scene = tifffile.imread(DATA / "remote-sensing" / "aquileia_sentinel2.tif")
    yield "Region growing", partial(cudaseg.grow, scene, scale=100, channel_axis=scene.shape.index(4), backend="cpu")
    tile = read("nuclei", min((DATA / "nuclei").glob("*1.png")).name)
    yield "Nuclei", partial(cudaseg.nuclei, tile, mpp=0.25, backend="cpu")
    rays = partial(cudaseg.raytrace, mosaic(1600), backend="cpu")
    yield "Sparse rays", partial(rays, sparse=True, seed_spacing=16)
    yield "Merged rays", rays


def threads() -> None:
    """The serial share is the time outside the loops that threads share, over the time on one thread."""

    def timed(call: Call, count: int) -> tuple[float, float]:
        before, start = cudaseg.info()["team_seconds"], time.perf_counter()
        call(threads=count)
        whole = time.perf_counter() - start
        return whole, whole - (cudaseg.info()["team_seconds"] - before)

    header("Filter", "One thread, ms", "Two, ms", "Gain", "Serial share")
    for name, call in filters():
        (one, _), (two, serial) = np.min([[timed(call, 1), timed(call, 2)] for _ in range(11)], 0)
        row(name, 1000 * one, 1000 * two, one / two, f"{serial / one:.1%}")
