# SPDX-License-Identifier: Apache-2.0
"""From a raw image to objects, against the same steps in SciPy and scikit-image."""

import re

import dask
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from samples import hills, seeds
from scipy import ndimage
from skimage import filters

import cudaseg
import cudaseg.dask


def split(image, **options):
    return cudaseg.watershed(image, split_objects=True, channel_axis=None, **options)


def least_budget(image, **options):
    """What the refusals lead to, which is too little to hold the image."""
    memory = 1
    for _ in range(3):
        try:
            return split(image, memory=memory, **options), memory
        except ValueError as error:
            memory = re.search(r"give it a memory of (\d+) (\w)", str(error))
            memory = int(memory[1]) << {"b": 0, "K": 10, "M": 20}[memory[2]]
    raise AssertionError("a third budget was refused")


def discs(shape, centres, radius):
    places = np.moveaxis(np.indices(shape), 0, -1)
    return np.any([((places - centre) ** 2).sum(-1) < radius**2 for centre in centres], 0)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("invert", [False, True])
def test_a_threshold_gives_the_labels_of_its_mask(dtype, invert):
    image = hills(9, 30, 35, dtype=dtype)
    for threshold, value in ((47.5, 47.5), ("otsu", filters.threshold_otsu(image))):
        expected = split((image > value) != invert)
        assert_array_equal(split(image, threshold=threshold, sigma=0, invert=invert), expected)
    assert_array_equal(split(image > 50, invert=True), split(image <= 50))


def test_smoothing_has_a_sigma_for_each_axis_of_the_array():
    image = hills(12, 30, 35, dtype="float64")
    smooth = ndimage.gaussian_filter(image, (0, 1, 6), mode="nearest")
    assert_array_equal(split(image, threshold=50, sigma=(0, 1, 3), spacing=(4, 1, 0.5)) > 0, smooth > 50)
    relief = cudaseg.watershed(image, relief=True, sigma=(0, 1, 6))
    assert_array_equal(relief, cudaseg.watershed(smooth, relief=True))
    with pytest.raises(ValueError, match="one for each of the 3 axes"):
        cudaseg.watershed(image, sigma=(1, 2))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "float32"])
def test_an_inverted_relief_has_its_basins_at_the_peaks(dtype):
    image = hills(40, 50, dtype=dtype)
    expected = cudaseg.watershed(-image.astype(float), relief=True, level=3)
    assert_array_equal(cudaseg.watershed(image, relief=True, invert=True, level=3), expected)


def test_a_local_threshold_finds_objects_under_uneven_light():
    objects = discs((200, 300), [(y, x) for y in range(30, 200, 46) for x in range(30, 300, 48)], 10)
    image = 30 * objects + np.linspace(0, 100, 300) + np.random.default_rng(0).normal(0, 5, objects.shape)
    labels = split(image, threshold="local")
    assert labels.max() == 24
    assert np.mean((labels > 0) == objects) > 0.98
    assert np.mean((split(image, threshold="otsu") > 0) == objects) < 0.7


def test_min_size_drops_isolated_specks_and_merges_attached_ones():
    mask = discs((50, 80), [(25, 20)], 12) | discs((50, 80), [(25, 37), (25, 65)], 6)
    assert split(mask).max() == 3
    labels, table = split(mask, min_size=150, table=True)
    assert_array_equal(labels, mask & (np.arange(80) < 50))
    assert table["voxels"].tolist() == [labels.sum()]


def test_the_table_has_the_mean_of_the_raw_image():
    image = hills(40, 50)
    labels, table = split(image, threshold="otsu", table=True)
    np.testing.assert_allclose(table["mean"], ndimage.mean(image, labels, table["label"]), rtol=1e-6)


@given(st.integers(0, 999), st.sampled_from([(70, 25), (40, 9, 11)]), st.sampled_from([0.45, 0.7]))
def test_holes_are_filled_as_in_scipy(seed, shape, share):
    mask = np.random.default_rng(seed).random(shape) < share
    expected = split(ndimage.binary_fill_holes(mask))
    assert_array_equal(split(mask, fill_holes=True), expected)
    assert_array_equal(least_budget(mask, fill_holes=True)[0], expected)


def test_missing_pixels_in_a_hole_cut_nothing_up():
    image = discs((200, 70), [(35, 35)], 30).astype(float)
    image[35, 30:33] = 0
    image[35, [31, 42]] = np.nan
    assert split(image).max() > 1
    expected = discs((200, 70), [(35, 35)], 30) & ~np.isnan(image)
    assert_array_equal(split(image, fill_holes=True), expected)
    assert_array_equal(least_budget(image, fill_holes=True)[0], expected)


@settings(max_examples=40)
@given(st.data())
def test_any_budget_gives_the_same_objects(data):
    shape = data.draw(st.sampled_from([(300, 12, 13), (900, 30), (400, 1, 20), (400, 20, 1)]))
    seed = data.draw(st.integers(0, 999))
    image = hills(*shape, seed=seed, dtype=data.draw(st.sampled_from(["uint8", "float32"])))
    finding = [{"threshold": 45}, {"threshold": "otsu", "sigma": 0}, {"threshold": "otsu"}]
    options = data.draw(st.sampled_from([*finding, {"threshold": "local", "sigma": 1, "local_sigma": 2}]))
    options = options | data.draw(st.sampled_from([{}, {"min_size": 40}, {"markers": seeds(*shape, seed=seed)}]))
    options |= {name: data.draw(st.booleans()) for name in ("invert", "fill_holes", "lines")}
    options["mask"] = data.draw(st.sampled_from([None, hills(*shape, seed=seed + 1) > 30]))
    options["spacing"] = data.draw(st.sampled_from([None, (0.7, 1, 1.3)[: len(shape)]]))
    labels, memory = least_budget(image, **options)
    assert memory < 12 * image.size  # The whole image needs 18 bytes a voxel or more.
    assert_array_equal(labels, split(image, **options))


@pytest.mark.parametrize("depth", [1, 5, 16])
def test_dask_splits_objects_that_are_thicker_than_its_slabs(depth):
    mask = discs((70, 50, 45), [(22, 25, 22), (50, 24, 20)], 19) | (hills(70, 50, 45) > 75)
    options = {"min_size": 20, "spacing": (0.5, 1, 1)}
    with dask.config.set(scheduler="synchronous"):
        labels = cudaseg.dask.watershed(mask, split_objects=True, slab_depth=depth, **options).compute()
    assert_array_equal(labels, split(mask, **options))


@pytest.mark.parametrize("memory", [None, "150K"])
def test_grey_values_are_no_mask_but_labels_are(memory):
    image = hills(600, 40, dtype="uint8")
    for grey in (image, image * (image > 50), 1 + (image > 50).astype("uint8")):
        with pytest.raises(ValueError, match=r"grey values.*threshold"):
            split(grey, memory=memory)
    labels = split(image > 50)
    assert_array_equal(split(labels, memory=memory), labels)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": "otsu"}, "threshold needs split_objects"),
        ({"fill_holes": True}, "fill_holes needs split_objects"),
        ({"invert": True}, "invert does not change a gradient"),
        ({"split_objects": True, "sigma": 1}, "unless there is a threshold"),
        ({"split_objects": True, "threshold": "high"}, "otsu, local or a finite number"),
        ({"split_objects": True, "threshold": np.nan}, "otsu, local or a finite number"),
        ({"split_objects": True, "threshold": "local", "local_sigma": 2}, "must be larger than sigma"),
        ({"rank": "depth"}, "rank needs regions"),
        ({"split_objects": True, "threshold": 3, "local_sigma": 4}, "local_sigma needs threshold local"),
    ],
)
def test_options_that_cannot_apply_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        cudaseg.watershed(hills(9, 9), **options)
