# SPDX-License-Identifier: Apache-2.0
"""`cudaseg grow` chooses its scale and its unit from the image."""

import re

import numpy as np
import pytest
from image_files import read, write_mha
from numpy.testing import assert_array_equal
from program import report, succeed
from scenes import grow
from scipy import ndimage
from skimage import data


@pytest.fixture
def picture():
    values = data.camera()[60:320, 100:420].astype("uint16") * 16
    write_mha("whole.mha", values)
    write_mha("fractions.mha", np.float32(values / 4096))
    return values


def explained(labels, values):
    """The share of the variance that lies between the segments."""
    means = ndimage.mean(values, labels, np.arange(labels.max()) + 1)
    return 1 - np.var(values - means[labels - 1]) / np.var(values)


@pytest.mark.parametrize("count", [12, 300, 9000])
def test_a_number_of_segments_is_met_in_any_unit(picture, count):
    whole, fractions = (grow(name, "--segments", count) for name in ("whole.mha", "fractions.mha"))
    assert int(whole.max()) == pytest.approx(count, rel=0.1)
    assert int(fractions.max()) == pytest.approx(count, rel=0.1)
    assert explained(fractions, picture) == pytest.approx(explained(whole, picture), abs=0.01 if count > 99 else 0.05)


def test_the_chosen_scale_is_alike_in_any_unit_and_gives_the_same_labels_again(picture):
    counts = []
    for name in "whole.mha", "fractions.mha":
        chosen = re.search("chose (.*) from the image", succeed("grow", name, "chosen.mha", "--overwrite").stderr)[1]
        assert_array_equal(grow(name, *chosen.split()), read("chosen.mha"))
        counts.append(int(read("chosen.mha").max()))
    assert counts[1] == pytest.approx(counts[0], rel=0.03)
    assert picture.size / 1000 < counts[0] < picture.size / 10


def test_fractions_with_a_scale_are_not_segmented_by_shape(picture):
    whole = grow("whole.mha", "--scale", 64)
    fractions = grow("fractions.mha", "--scale", 1)
    assert int(fractions.max()) == pytest.approx(int(whole.max()), rel=0.1)
    assert explained(fractions, picture) > explained(whole, picture) - 0.005
    by_shape = grow("fractions.mha", "--scale", 1, "--unit", 1)
    assert by_shape.max() > 3 * whole.max() and explained(by_shape, picture) < explained(whole, picture)
    assert "leave --scale out" in succeed("grow", "fractions.mha", "one.mha", "--scale", 1000).stderr


def test_whole_numbers_with_a_scale_keep_the_unit_1_in_any_type():
    steps = np.uint8(np.indices((40, 50)).sum(0) // 7)  # Neighbours differ by much less than 1 on average.
    write_mha("bytes.mha", steps)
    write_mha("floats.mha", np.float32(steps))
    assert_array_equal(grow("floats.mha", "--scale", 3), grow("bytes.mha", "--scale", 3, "--unit", 1))


@pytest.mark.parametrize("options", [[], ["--segments", 3000]])
def test_a_budget_and_threads_change_no_choice(options):
    values = np.float32(np.tile(data.camera()[:300, 200:300], (6, 1)) / 255)
    values[100:400, :60] = np.nan
    write_mha("in.mha", values)
    expected = grow("in.mha", *options)
    assert_array_equal(grow("in.mha", *options, "--memory", "16M", "--threads", 3), expected)
    assert report("in.mha", "o.mha", *options, "--memory", "16M", command="grow")["streamed"]


def test_the_sample_comes_from_inside_a_small_mask(picture):
    mask = np.zeros(picture.shape, "uint8")
    mask[200:250, 250:310] = 1
    write_mha("mask.mha", mask)
    assert int(grow("whole.mha", "--mask", "mask.mha", "--segments", 60).max()) == pytest.approx(60, rel=0.1)


@pytest.mark.parametrize(
    "values", [np.zeros((1, 1)), np.full((9, 70), 0.5), np.full((5, 6), np.nan), np.eye(3)[None].repeat(4, 0)]
)
def test_images_with_nothing_to_choose_from(values):
    write_mha("in.mha", np.float32(values))
    assert_array_equal(grow("in.mha") > 0, np.isfinite(values))
    assert "no scale that was tried" in succeed("grow", "in.mha", "many.mha", "--segments", 5000).stderr
