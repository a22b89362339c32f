# SPDX-License-Identifier: Apache-2.0
"""cudaseg.filters against SciPy and scikit-image."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import filters as skimage_filters
from skimage import morphology, segmentation

from cudaseg import filters

TYPES = ["uint8", "int8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
INTEGERS = [name for name in TYPES if "int" in name]
MODES = ["nearest", "reflect", "mirror", "wrap", "constant"]

randoms = st.integers(0, 2**32).map(np.random.default_rng)
# Rows of more than 64 pixels take several words and vectors, and those of more than 256 take other methods.
shapes = st.one_of(
    st.tuples(st.integers(1, 40), st.integers(1, 140)),
    st.tuples(st.integers(1, 9), st.integers(1, 12), st.integers(1, 70)),
    st.tuples(st.integers(1, 200)),
    st.tuples(st.integers(1, 6), st.integers(260, 400)),
)
borders = st.sampled_from(MODES).map(lambda mode: {"mode": mode, "cval": 7 * (mode == "constant")})


@st.composite
def images(draw, types=TYPES):
    dtype, values = np.dtype(draw(st.sampled_from(types))), draw(randoms).random(draw(shapes))
    return values > 0.5 if dtype.kind == "b" else (values * 120 - 60 * (dtype.kind != "u")).astype(dtype)


@st.composite
def masks(draw):
    """From specks to blobs, and from sparse to dense."""
    random = draw(randoms)
    values = ndimage.gaussian_filter(random.random(draw(shapes)), random.choice([0, 0.7, 1.5]))
    return values > np.quantile(values, random.uniform(0.1, 0.9))


@st.composite
def label_images(draw):
    """Labels that touch, come in several pieces, and may be sparse."""
    mask, random, dtype = draw(masks()), draw(randoms), np.dtype(draw(st.sampled_from(INTEGERS)))
    values = random.integers(1, random.choice([100, np.iinfo(dtype).max]), 12, dtype)
    zones = ndimage.gaussian_filter(random.random(mask.shape), random.choice([0, 2]))
    return values[np.searchsorted(np.quantile(zones, np.linspace(0, 1, 12)), zones).clip(0, 11)] * mask


def assert_sums_agree(ours, theirs, image, scale=120):
    assert ours.dtype == ("float64" if image.dtype == "float64" else "float32")
    assert_allclose(ours, theirs, rtol=0, atol=scale * (1e-12 if ours.dtype == "float64" else 1e-6))


def assert_same(ours, theirs):
    assert_array_equal(ours, theirs, strict=True)


@given(images(), randoms, borders)
def test_gaussian(image, random, border):
    sigma, spacing = random.choice([0, 0.4, 1, 2.3, 6], image.ndim), random.choice([0.5, 1, 3], image.ndim)
    expected = ndimage.gaussian_filter(image.astype(float), sigma, **border)
    assert_sums_agree(filters.gaussian(image, sigma, **border), expected, image)
    assert_sums_agree(filters.gaussian(image, sigma * spacing, spacing=spacing, **border), expected, image)


@given(images(), randoms, st.sampled_from(MODES))
def test_gradient_magnitude(image, random, mode):
    sigma = random.choice([0.4, 1, 2.3], image.ndim)
    expected = ndimage.gaussian_gradient_magnitude(image.astype(float), sigma, mode=mode)
    assert_sums_agree(filters.gradient_magnitude(image, sigma, mode=mode), expected, image)
    assert_sums_agree(filters.gradient_magnitude(image, 2 * sigma, spacing=2, mode=mode), expected / 2, image)


@pytest.mark.parametrize(("sigma", "exact_slope"), [(0, False), (0.3, True), (2, True)])
def test_a_ramp_can_give_exactly_its_slope(sigma, exact_slope):
    ramp = np.add.outer(3.0 * np.arange(30), 4.0 * np.arange(30))
    assert_allclose(filters.gradient_magnitude(ramp, sigma, exact_slope=exact_slope)[10:20, 10:20], 5, rtol=1e-12)


@given(images(), randoms, borders)
def test_mean(image, random, border):
    size = random.choice([1, 3, 5, 11, 21], image.ndim)
    assert_sums_agree(
        filters.mean(image, size, **border), ndimage.uniform_filter(image * 1.0, size, float, **border), image
    )


@given(images([*TYPES, "bool"]), randoms, borders)
def test_median(image, random, border):
    size = (
        random.choice([1, 3, 3, 5], image.ndim) if random.random() < 0.5 else np.full(image.ndim, random.choice([3, 5]))
    )
    theirs = border | {"cval": min(border["cval"], 1)} if image.dtype == bool else border
    assert_same(filters.median(image, size, **border), ndimage.median_filter(image, size, **theirs))


@given(images(), randoms, borders)
def test_convolve(image, random, border):
    kernel = random.normal(size=random.integers(1, 6, image.ndim))
    expected = ndimage.convolve(image.astype(float), kernel, **border)
    assert_sums_agree(filters.convolve(image, kernel, **border), expected, image, 120 * np.abs(kernel).sum())


PAIRS = [
    (filters.erode, morphology.erosion),
    (filters.dilate, morphology.dilation),
    (filters.opening, morphology.opening),
    (filters.closing, morphology.closing),
]


# scikit-image passes the limits of 64-bit integers through a double, which spoils them.
@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
@given(
    images(["bool", "bool", "int8", "uint8", "int16", "uint32", "float32"]),
    randoms,
    st.sampled_from(["ignore", *MODES]),
)
def test_morphology(ours, theirs, image, random, mode):
    footprint = random.random(random.integers(1, 6, image.ndim)) < 0.6
    footprint[tuple((side - 1) // 2 for side in footprint.shape)] = True
    assert_same(ours(image, footprint, mode=mode), theirs(image, footprint, mode=mode))
    assert_same(ours(image), theirs(image))


@given(masks())
def test_footprints_by_radius_and_size(mask):
    ball = {1: np.ones(11), 2: morphology.disk(5), 3: morphology.ball(5)}[mask.ndim]
    assert_same(filters.dilate(mask, radius=5), ndimage.binary_dilation(mask, ball))
    assert_same(filters.erode(mask, size=3, mode="constant"), ndimage.binary_erosion(mask, np.ones([3] * mask.ndim)))
    flat = [0] * (mask.ndim - 1)
    assert_same(filters.dilate(mask, radius=[*flat, 2.5]), ndimage.maximum_filter1d(mask, 5))


@given(st.sampled_from(TYPES), randoms)
def test_otsu(dtype, random):
    count = random.integers(2, 30000)
    values = random.normal(random.choice([0.3, 0.6], count), random.uniform(0.01, 0.2)).clip(0, 1)
    scale = random.choice([1e-3, 1, 1e4]) if "float" in dtype else min(np.iinfo(dtype).max, random.choice([200, 3e5]))
    image = ((values - 0.4 * (dtype[0] != "u")) * scale).astype(dtype)[None]
    mask, value = filters.threshold(image, return_value=True)
    assert value == skimage_filters.threshold_otsu(image)
    assert_same(mask, image > value)


@given(images(), randoms)
def test_a_given_threshold_and_a_mask(image, random):
    value, inside = float(random.choice([-1000, 0, 0.1, 30, 30.5, 1000])), random.random(image.shape) < 0.7
    inside.flat[0] = True
    assert_same(filters.threshold(image, value), image > value)
    expected = inside & (image > skimage_filters.threshold_otsu(image[inside]))
    assert_same(filters.threshold(image, "otsu", mask=inside * 256), expected)


@given(images(), randoms)
def test_local_threshold(image, random):
    block, offset = random.choice([1, 3, 15, 51], image.ndim), random.choice([-5, 0, 2.5])
    excess = image - skimage_filters.threshold_local(image.astype(float), block, offset=offset)
    is_decided = np.abs(excess) > 120 * 3e-6
    ours = filters.threshold(image, "local", block_size=block, offset=offset)
    assert_same(ours[is_decided], excess[is_decided] > 0)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("block", [3, 15, 51, 301])
def test_a_flat_image_is_never_above_its_local_mean(dtype, block):
    for value in np.random.default_rng(block).uniform(-70000, 70000, 200):
        assert not filters.threshold(np.full((2, 2, 2), value, dtype), "local", block_size=block).any()


@given(masks(), randoms, st.sampled_from([*TYPES, "bool"]))
def test_distance(mask, random, dtype):
    mask.flat[0], spacing = False, random.choice([0.3, 1, 2.5], mask.ndim)
    assert_allclose(filters.distance(mask.astype(dtype)), ndimage.distance_transform_edt(mask), rtol=1e-7)
    assert_allclose(filters.distance(mask, spacing=spacing), ndimage.distance_transform_edt(mask, spacing), rtol=3e-7)


@given(masks(), st.sampled_from([*TYPES, "bool"]))
def test_label_and_fill_holes(mask, dtype):
    assert_same(filters.label(mask), ndimage.label(mask, output=np.uint32)[0])
    assert_same(filters.fill_holes(mask), ndimage.binary_fill_holes(mask))
    for connectivity in range(1, mask.ndim + 1):
        structure, image = ndimage.generate_binary_structure(mask.ndim, connectivity), (3 * mask).astype(dtype)
        labels, count = filters.label(image, connectivity=connectivity, label_type="uint16", return_count=True)
        assert_same(labels, ndimage.label(mask, structure, np.uint16)[0])
        assert count == labels.max()
        assert_same(filters.fill_holes(image, connectivity=connectivity), ndimage.binary_fill_holes(mask, structure))


@given(masks(), st.integers(0, 30))
def test_remove_small_from_a_mask(mask, size):
    for connectivity in range(1, mask.ndim + 1):
        labels = ndimage.label(mask, ndimage.generate_binary_structure(mask.ndim, connectivity))[0]
        expected = mask & (np.bincount(labels.ravel()) >= size)[labels]
        assert_same(filters.remove_small(mask, size, connectivity=connectivity), expected)
        assert_same(
            filters.remove_small(mask * np.uint8(255), size, connectivity=connectivity), expected * np.uint8(255)
        )


@given(label_images(), st.floats(0, 1))
def test_remove_small_labels(labels, share):
    _, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    size = int(np.quantile(sizes, share, method="nearest"))
    expected = labels * (sizes >= size)[places.reshape(labels.shape)]
    assert_same(filters.remove_small(labels, size, objects="labels"), expected)
    if np.count_nonzero(np.unique(labels)) > 1:
        assert_same(filters.remove_small(labels, size), expected)
    assert_same(filters.remove_small(labels, 4, objects="connected"), labels * filters.remove_small(labels != 0, 4))


@given(st.one_of(masks(), label_images()), st.integers(1, 3))
def test_clear_border(labels, width):
    width = min(width, *labels.shape)
    assert_same(filters.clear_border(labels, width), segmentation.clear_border(labels, width - 1))


def test_clear_border_can_spare_an_axis():
    labels = np.zeros((2, 5, 5), "uint8")
    labels[:, 2, 2], labels[0, 0, 2], labels[0, 1, 2] = 1, 2, 3
    assert_same(filters.clear_border(labels, (0, 1, 1)), np.where(labels == 2, 0, labels))


@given(label_images(), randoms, st.sampled_from([0, 1, math.sqrt(2), 2.5, 5, math.inf]))
def test_expand_labels(labels, random, distance):
    labels *= random.random(labels.shape) < random.choice([0.02, 0.2, 1])
    assert_same(filters.expand_labels(labels, distance), segmentation.expand_labels(labels, distance))
    spacing = random.choice([0.5, 1, 1.75], labels.ndim)
    assert_same(
        filters.expand_labels(labels, distance, spacing=spacing), segmentation.expand_labels(labels, distance, spacing)
    )
