# SPDX-License-Identifier: Apache-2.0
"""Superpixels beside fast-slic, and edge maps beside a watershed with merging by mean boundary."""

import importlib
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from measure import ROOT, header, row
from numpy.typing import NDArray
from PIL import Image
from raytrace import fast_slic, mosaic, overlaps, photographs
from scipy import ndimage
from skimage.segmentation import watershed

from cudaseg import raytrace

sys.path.append(str(ROOT / "tools" / "ray_fitting"))
from edge_maps import KINDS, EdgeMap, borders, edge_map  # noqa: E402
from known_images import Labels, covering  # noqa: E402


def truths_of(photograph: Path) -> list[Labels]:
    return [np.array(Image.open(path), np.int32) for path in sorted(photograph.parent.glob(f"{photograph.stem}_gt*"))]


def superpixel_scores(labels: NDArray[np.integer], truths: list[Labels]) -> list[float]:
    """The count, boundary recall within one pixel, achievable accuracy, and the share of pixels on a border."""
    is_near = ndimage.binary_dilation(borders(labels), np.ones((3, 3)))
    recall = np.mean([is_near[borders(truth)].mean() for truth in truths])
    accuracy = np.mean([overlaps(labels, truth).max(1).sum() / labels.size for truth in truths])
    return [len(np.unique(labels)), float(recall), float(accuracy), float(borders(labels).mean())]


def slic(pixels: NDArray[np.uint8], asked: int, threads: int) -> Labels:
    """A new object each time, because one that is used again starts from its last centres."""
    return np.asarray(fast_slic()(num_components=asked, num_threads=threads).iterate(pixels))


def asked_for(pixels: NDArray[np.uint8], count: int) -> int:
    """What to ask of fast-slic so that it gives the count nearest to this one."""
    choices = (round(count * share) for share in np.arange(0.95, 1.3, 0.015))
    return min(choices, key=lambda asked: abs(len(np.unique(slic(pixels, asked, 1))) - count))


def milliseconds(call: Callable[[], object], threads: int) -> float:
    """One thread is timed by the processor, which other programs disturb less, and more by the clock."""
    timer = time.process_time if threads == 1 else time.perf_counter
    return 1000 * min(timeit.repeat(call, timer=timer, number=1, repeat=5))


def superpixels() -> None:
    """Both are called from Python, and the peer has its AVX2 code and its default compactness."""
    header("Superpixels", "Count", "Boundary recall", "Purity", "Border pixels", "1 thread, ms", "2 threads, ms")
    for spacing in (8, 16, 32):
        ours, theirs = [], []
        for path in photographs():
            pixels, truths = np.array(Image.open(path)), truths_of(path)
            trace = partial(raytrace, pixels, link_limit=1, seed_spacing=spacing, backend="cpu")
            labels = trace()
            peer = partial(slic, pixels, asked_for(pixels, int(labels.max())))
            ours.append(
                superpixel_scores(labels, truths) + [milliseconds(partial(trace, threads=n), n) for n in (1, 2)]
            )
            theirs.append(superpixel_scores(peer(1) + 1, truths) + [milliseconds(partial(peer, n), n) for n in (1, 2)])
        for name, rows in ((f"Spacing {spacing}", ours), ("fast-slic", theirs)):
            count, recall, accuracy, share, *times = np.mean(rows, 0)
            row(name, f"{count:.0f}", f"{recall:.3f}", f"{accuracy:.4f}", f"{share:.3f}", *(f"{t:.1f}" for t in times))

    header("Side", "fast-slic on 1 thread, ms", "Ours", "fast-slic on 2 threads, ms", "Ours")
    for side in (1024, 2048):
        pixels = mosaic(side)
        trace = partial(raytrace, pixels, link_limit=1, seed_spacing=16, backend="cpu")
        peer = partial(slic, pixels, side**2 // 256)
        row(side, *(milliseconds(partial(call, threads=n), n) for n in (1, 2) for call in (peer, trace)))


def merged_basins(edges: EdgeMap, heights: NDArray[np.floating]) -> list[Labels]:
    """The map's basins, merged across their lowest mean border until that reaches each of the heights."""
    try:
        higra = importlib.import_module("higra")
    except ImportError:
        raise SystemExit("this needs the peer: .env/bin/python -m pip install higra") from None
    pixels = higra.get_4_adjacency_graph(edges.shape)
    faces = higra.weight_graph(pixels, edges.astype(float), higra.WeightFunction.max)
    basins = higra.make_region_adjacency_graph_from_labelisation(pixels, watershed(edges))
    means, lengths = (
        higra.rag_accumulate_on_edges(basins, kind, faces)
        for kind in (higra.Accumulators.mean, higra.Accumulators.counter)
    )
    tree, altitudes = higra.binary_partition_tree_average_linkage(basins, means, lengths)
    cuts = (higra.labelisation_horizontal_cut_from_threshold(tree, altitudes, height) for height in heights)
    return [np.unique(cut, return_inverse=True)[1][basins.vertex_map].reshape(edges.shape) + 1 for cut in cuts]


def edge_maps() -> None:
    """The maps are made from the truth, with other random numbers than those that the constants were fitted to."""
    header("Edge map", "With the image", "Alone", "Watershed at its best height", "That height")
    heights = np.arange(0.05, 0.7, 0.05)
    rng = np.random.default_rng(5)
    for name, faults in KINDS.items():
        rows = []
        for path in photographs():
            pixels, truths = np.array(Image.open(path)), truths_of(path)
            edges = edge_map(pixels, truths, faults, rng)
            results = [raytrace(pixels, edges=edges), raytrace(edges, kind="edges"), *merged_basins(edges, heights)]
            rows.append([covering(labels.astype(np.int32), truths) for labels in results])
        beside, alone, *peer = np.mean(rows, 0)
        row(name, f"{beside:.3f}", f"{alone:.3f}", f"{max(peer):.3f}", f"{heights[np.argmax(peer)]:.2f}")
