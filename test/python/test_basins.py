# SPDX-License-Identifier: Apache-2.0
"""Markers and ranks beside scikit-image, and labelling kept basins again."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from samples import hills, seeds
from skimage import data, filters, segmentation

import cudaseg


@pytest.mark.parametrize("count", [5, 30, 300])
@pytest.mark.parametrize(("dtype", "agreement"), [("uint8", 0.97), ("float64", 0.9999)])
def test_markers_flood_as_in_scikit_image(count, dtype, agreement):
    relief = (filters.sobel(data.coins()) * 255).astype(dtype)
    markers = np.zeros(relief.shape, "int32")
    markers.flat[np.random.default_rng(1).choice(markers.size, count, replace=False)] = np.arange(1, count + 1)
    labels = cudaseg.watershed(relief, relief=True, markers=markers)
    assert np.mean(labels == segmentation.watershed(relief, markers)) >= agreement
    assert_array_equal(cudaseg.watershed(relief, relief=True, markers=markers, memory="200K"), labels)


def test_the_exit_that_a_flood_reaches_first_wins_a_tie():
    # The flat of 9 has an exit at each end. The left flood has two more steps to go across its terrace of 5.
    relief = np.array([[0, 5, 5, 5, 9, 9, 9, 9, 9, 5, 0]], "uint8")
    markers = np.array([[1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2]])
    assert cudaseg.watershed(relief, relief=True, markers=markers).tolist() == [[1] * 6 + [2] * 5]
    assert segmentation.watershed(relief, markers).tolist() == [[1] * 6 + [2] * 5]


def test_regions_are_the_large_ones_unless_ranked_by_depth():
    image = np.random.default_rng(0).normal(100, 2, (80, 120))
    image[:, 60:] += 15
    image[20:25, 20:25] = 255
    halves = cudaseg.watershed(image, regions=2)
    assert np.mean((halves == halves[0, 0]) == (np.arange(120) < 60)) > 0.98
    assert np.bincount(cudaseg.watershed(image, regions=2, rank="depth").ravel())[1:].min() <= 25


SHAPE = (150, 12, 14)
LABELLINGS = [
    {},
    {"level": 1},
    {"level": 3, "min_size": 30, "lines": True},
    {"regions": 5},
    {"regions": 5, "rank": "depth"},
    {"markers": seeds(*SHAPE)},
    {"markers": seeds(*SHAPE, seed=1), "lines": True},
]
RELIEFS = [{}, {"relief": True, "mask": hills(*SHAPE, seed=1) > 30}, {"threshold": "otsu", "split_objects": True}]


@settings(max_examples=40)
@given(st.sampled_from(RELIEFS), st.lists(st.sampled_from(LABELLINGS), max_size=5), st.sampled_from([None, "200K"]))
def test_each_labelling_is_that_of_a_fresh_run(relief, labellings, memory):
    image = hills(*SHAPE)
    basins = cudaseg.Basins(image, memory=memory, **relief)
    for labelling in labellings:
        found = basins.labels(table=True, **labelling)
        np.testing.assert_equal(found, cudaseg.watershed(image, table=True, **relief, **labelling))


def test_streamed_basins_fill_any_type_of_labels():
    image = hills(*SHAPE)
    basins = cudaseg.Basins(image, memory="200K")
    for level, dtype in enumerate(["uint32", "uint16", "uint64"], 1):
        labels = basins.labels(level=level, out=np.empty(SHAPE, dtype))
        assert_array_equal(labels, cudaseg.watershed(image, level=level))


def test_markers_on_floats_take_every_budget_around_that_of_the_whole_image():
    image, markers = data.camera()[::2, ::2].astype("float32"), seeds(256, 256)
    expected = cudaseg.watershed(image, markers=markers)
    for pixel_bytes in range(20, 44, 2):
        assert_array_equal(cudaseg.watershed(image, markers=markers, memory=pixel_bytes * image.size), expected)


def test_basins_in_memory_read_the_image_only_once():
    image, markers = hills(30, 40), seeds(30, 40)
    expected = cudaseg.watershed(image, relief=True, markers=markers)
    basins = cudaseg.Basins(image, relief=True)
    out = basins.labels()
    image[:] = 0
    assert basins.labels(markers=markers, out=out) is out
    assert_array_equal(out, expected)


def test_a_refused_labelling_does_no_harm():
    image = hills(30, 40)
    basins = cudaseg.Basins(image)
    with pytest.raises(ValueError, match="excludes"):
        basins.labels(level=1, markers=seeds(30, 40))
    assert_array_equal(basins.labels(level=2), cudaseg.watershed(image, level=2))
    with pytest.raises(TypeError, match=r"keyword of Basins\.labels"):
        cudaseg.Basins(image, level=2)
