# SPDX-License-Identifier: Apache-2.0
"""The jobs of everyday.py: for each filter, our call and the other libraries' ways to the same result."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bioimage_cpp
import cc3d
import cv2
import edt
import fastmorph
import numpy as np
from scipy import ndimage
from skimage import filters as skimage_filters
from skimage import morphology, segmentation

from cudaseg import filters

Call = Callable[[], Any]
Job = tuple[str, Call, dict[str, Call]]


def job(title: str, ours: Callable[..., Any], *arguments: Any, peers: dict[str, Call], **options: Any) -> Job:
    """OpenCV is left out for a volume."""
    usable = {name: call for name, call in peers.items() if name != "OpenCV" or arguments[0].ndim == 2}
    return title, partial(ours, *arguments, backend="cpu", threads=1, **options), usable


def opencv_gaussian(image: Any, sigma: float) -> Any:
    """Converting bytes first is its quickest way to floats."""
    side = 8 * int(sigma) + 1
    return cv2.GaussianBlur(np.asarray(image, np.float32), (side, side), sigma, borderType=cv2.BORDER_REPLICATE)


def opencv_gradient(image: Any, sigma: float) -> Any:
    taps = cv2.getGaussianKernel(8 * int(sigma) + 1, sigma, cv2.CV_32F)
    slopes = taps * (np.arange(len(taps), dtype=np.float32)[:, None] - len(taps) // 2) / sigma**2
    along = [
        cv2.sepFilter2D(image, cv2.CV_32F, *pair, borderType=cv2.BORDER_REPLICATE)
        for pair in ((taps, slopes), (slopes, taps))
    ]
    return cv2.magnitude(*along)


def opencv_convolve(image: Any, flipped: Any) -> Any:
    return cv2.filter2D(np.asarray(image, np.float32), -1, flipped, borderType=cv2.BORDER_REPLICATE)


def smoothing(image: Any) -> Iterator[Job]:
    """Sums are written as float32 by all, and Gaussians reach 4 sigma."""
    kind, nearest, replicate = image.dtype.name, {"mode": "nearest"}, {"borderType": cv2.BORDER_REPLICATE}
    as_floats = {"output": np.float32, **nearest}
    peers: dict[str, Call]
    for sigma in (1, 4):
        peers = {
            "SciPy": partial(ndimage.gaussian_filter, image, sigma, **as_floats),
            "OpenCV": partial(opencv_gaussian, image, sigma),
            "bioimage-cpp": partial(bioimage_cpp.filters.gaussian_smoothing, image, sigma, window_size=4),
        }
        yield job(f"gaussian, sigma {sigma}, {kind}", filters.gaussian, image, sigma, peers=peers)
    peers = {
        "SciPy": partial(ndimage.gaussian_gradient_magnitude, image, 2, **as_floats),
        "OpenCV": partial(opencv_gradient, image, 2),
        "bioimage-cpp": partial(bioimage_cpp.filters.gaussian_gradient_magnitude, image, 2, window_size=4),
    }
    yield job(f"gradient_magnitude, sigma 2, {kind}", filters.gradient_magnitude, image, 2, peers=peers)
    for size in (3, 15):
        peers = {
            "SciPy": partial(ndimage.uniform_filter, image, size, **as_floats),
            "OpenCV": partial(cv2.boxFilter, image, cv2.CV_32F, (size, size), **replicate),
        }
        yield job(f"mean, size {size}, {kind}", filters.mean, image, size, peers=peers)
    for size in (3, 7) if image.ndim == 2 else (3,):
        kernel = np.random.default_rng(0).random([size] * image.ndim, np.float32)
        peers = {
            "SciPy": partial(ndimage.convolve, image, kernel, **as_floats),
            "OpenCV": partial(opencv_convolve, image, np.flip(kernel).copy()),
        }
        yield job(f"convolve, size {size}, {kind}", filters.convolve, image, kernel, peers=peers)
    # OpenCV's larger medians are for bytes only, and SciPy's would take many seconds.
    for size in (3,) if image.ndim == 3 else (3, 5, 15) if kind == "uint8" else (3, 5):
        peers = {"OpenCV": partial(cv2.medianBlur, image, size)}
        if size == 3:
            peers["SciPy"] = partial(ndimage.median_filter, image, size, **nearest)
        yield job(f"median, size {size}, {kind}", filters.median, image, size, peers=peers)


def shaping(image: Any) -> Iterator[Job]:
    is_mask, kind = image.dtype == bool, image.dtype.name
    plain = image.view(np.uint8) if is_mask else image
    box, ball = np.ones([3] * image.ndim, np.uint8), morphology.disk(5) if image.ndim == 2 else morphology.ball(2)
    radius, grey = len(ball) // 2, {"parallel": 1, "mode": fastmorph.Mode.grey}
    for name, scipy, code, stencil, sphere in (
        ("erode", ndimage.grey_erosion, cv2.MORPH_ERODE, fastmorph.erode, fastmorph.spherical_erode),
        ("dilate", ndimage.grey_dilation, cv2.MORPH_DILATE, fastmorph.dilate, fastmorph.spherical_dilate),
        ("opening", ndimage.grey_opening, cv2.MORPH_OPEN, fastmorph.opening, fastmorph.spherical_open),
        ("closing", ndimage.grey_closing, cv2.MORPH_CLOSE, fastmorph.closing, fastmorph.spherical_close),
    ):
        peers: dict[str, Call] = {
            "SciPy": partial(scipy, plain, 3),
            "OpenCV": partial(cv2.morphologyEx, plain, code, box),
        }
        if image.dtype.kind != "f":
            peers["fastmorph"] = partial(stencil, plain, **grey)
        yield job(f"{name}, size 3, {kind}", getattr(filters, name), image, size=3, peers=peers)
        if name in ("dilate", "opening"):
            peers = {"OpenCV": partial(cv2.morphologyEx, plain, code, ball)}
            if image.ndim == 3:
                peers["SciPy"] = partial(scipy, plain, footprint=ball)
            if is_mask:
                peers["fastmorph"] = partial(sphere, image, radius, parallel=1)
            yield job(f"{name}, radius {radius}, {kind}", getattr(filters, name), image, radius=radius, peers=peers)


def thresholds(image: Any) -> Iterator[Job]:
    kind, rows = image.dtype.name, image.reshape(-1, image.shape[-1])  # OpenCV can take a volume's rows as a picture.

    def opencv(flags: int) -> Any:
        return cv2.threshold(rows, 100, 1, flags)[1].reshape(image.shape)

    peers: dict[str, Call] = {"NumPy": lambda: image > 100, "OpenCV on rows": partial(opencv, cv2.THRESH_BINARY)}
    yield job(f"threshold, a value, {kind}", filters.threshold, image, 100, peers=peers)
    peers = {"scikit-image": lambda: image > skimage_filters.threshold_otsu(image)}
    if kind != "float32":
        peers["OpenCV on rows"] = partial(opencv, cv2.THRESH_OTSU)
    yield job(f"threshold, otsu, {kind}", filters.threshold, image, "otsu", peers=peers)
    peers = {"bioimage-cpp": lambda: image > bioimage_cpp.filters.gaussian_smoothing(image, 50 / 6, window_size=4) + 5}
    if kind == "uint8":
        peers["OpenCV"] = partial(
            cv2.adaptiveThreshold, image, 1, cv2.ADAPTIVE_THRESH_GAUSSIAN_C, cv2.THRESH_BINARY, 51, -5
        )
    yield job(f"threshold, local, {kind}", filters.threshold, image, "local", offset=-5, peers=peers)


def opencv_flood(mask: Any, rim: int, neighbours: int) -> Any:
    """Marks with 2 what is connected to a frame of the value `rim` around the mask."""
    framed = cv2.copyMakeBorder(mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=rim)
    return cv2.floodFill(framed, None, (0, 0), 2, flags=neighbours)[1][1:-1, 1:-1]


def opencv_remove_small(mask: Any) -> Any:
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return mask & (statistics[:, cv2.CC_STAT_AREA] >= 64)[labels]


def bioimage_expand(labels: Any) -> Any:
    distances, nearest = bioimage_cpp.distance.distance_transform(labels == 0, return_indices=True)
    return labels[tuple(nearest)] * (distances <= 5)


def objects(mask: Any) -> Iterator[Job]:
    plain, (fewest, most) = mask.view(np.uint8), (4, 8) if mask.ndim == 2 else (6, 26)
    peers: dict[str, Call] = {
        "SciPy": partial(ndimage.distance_transform_edt, mask),
        "OpenCV": partial(cv2.distanceTransform, plain, cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
        "edt": partial(edt.edt, mask, parallel=1),
        "bioimage-cpp": partial(bioimage_cpp.distance.distance_transform, mask),
    }
    yield job("distance", filters.distance, mask, peers=peers)

    def labellers(steps: int, neighbours: int) -> dict[str, Call]:
        return {
            "SciPy": lambda: ndimage.label(mask, ndimage.generate_binary_structure(mask.ndim, steps))[0],
            "OpenCV": lambda: cv2.connectedComponents(plain, connectivity=neighbours)[1],
            "cc3d": partial(cc3d.connected_components, mask, connectivity=neighbours, out_dtype=np.uint32),
            "bioimage-cpp": partial(bioimage_cpp.segmentation.label, mask, connectivity=steps),
        }

    for steps, neighbours in enumerate((4, 8) if mask.ndim == 2 else (6, 18, 26), 1):
        peers = labellers(steps, neighbours)
        yield job(f"label, {neighbours} neighbours", filters.label, mask, connectivity=steps, peers=peers)
    peers = {
        "SciPy": partial(ndimage.binary_fill_holes, mask),
        "OpenCV": lambda: opencv_flood(mask, 0, fewest) != 2,
        "fastmorph": partial(fastmorph.fill_holes, mask, parallel=1),
    }
    yield job("fill_holes", filters.fill_holes, mask, peers=peers)
    peers = {"OpenCV": partial(opencv_remove_small, mask), "cc3d": partial(cc3d.dust, mask, 64, connectivity=fewest)}
    yield job("remove_small, a mask", filters.remove_small, mask, 64, peers=peers)
    peers = {
        "OpenCV": lambda: opencv_flood(mask, 1, most) == 1,
        "scikit-image": partial(segmentation.clear_border, mask),
    }
    yield job("clear_border, a mask", filters.clear_border, mask, peers=peers)

    labels = filters.label(mask).astype(np.int32)
    peers = {"cc3d": partial(cc3d.dust, labels.view(np.uint32), 64, precomputed_ccl=True)}
    yield job("remove_small, labels", filters.remove_small, labels, 64, peers=peers)
    yield job(
        "clear_border, labels",
        filters.clear_border,
        labels,
        peers={"scikit-image": partial(segmentation.clear_border, labels)},
    )
    peers = {
        "scikit-image": partial(segmentation.expand_labels, labels, 5),
        "bioimage-cpp": partial(bioimage_expand, labels),
    }
    yield job("expand_labels, distance 5", filters.expand_labels, labels, 5, peers=peers)


def jobs(image: Any) -> Iterator[Job]:
    cv2.setNumThreads(1)
    mask = filters.threshold(filters.gaussian(image, 1))
    # A volume's other libraries take seconds and are far behind, so it goes without the third type.
    for grey in (image, image.astype(np.float32), *([image.astype(np.uint16) * 16] if image.ndim == 2 else [])):
        yield from smoothing(grey)
        yield from thresholds(grey)
        yield from shaping(grey)
    yield from shaping(mask)
    yield from objects(mask)
