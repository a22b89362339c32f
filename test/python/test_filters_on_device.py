# SPDX-License-Identifier: Apache-2.0
"""cudaseg.filters on the emulator, where the host cannot touch a device's memory."""

import numpy as np
import pytest
from filter_cases import GREY, MASK, each_filter
from numpy.testing import assert_array_equal

import cudaseg
from cudaseg import DeviceArray, filters


def counters():
    info = cudaseg.info()
    return np.array([info["uploads"], info["downloads"]]), info["kernel_launches"]


@each_filter
def test_a_device_array_stays_there_and_gets_the_cpus_bytes(run, image, options):
    expected, source = run(image, backend="cpu", **options), DeviceArray.from_numpy(image)
    transfers, launches = counters()
    result = run(source, **options)
    assert_array_equal(counters()[0], transfers)
    assert counters()[1] > launches
    assert DeviceArray.from_dlpack(result).dtype == expected.dtype
    assert result.to_numpy().tobytes() == expected.tobytes()


@each_filter
def test_a_host_array_can_visit_the_gpu(run, image, options):
    transfers, launches = counters()
    expected = run(image, **options)
    assert counters()[1] == launches  # The job is too small for "auto" to take the GPU.
    assert_array_equal(run(image, backend="cuda", **options), expected, strict=True)
    assert_array_equal(counters()[0], transfers + 1)


def test_from_raw_voxels_to_split_objects_on_the_device():
    z, y, x = np.indices((18, 20, 34))
    nearest = np.minimum(*(np.sqrt((z - 9) ** 2 + (y - 10) ** 2 + (x - centre) ** 2) for centre in (10, 22)))
    shells = (nearest > 3) & (nearest < 7)
    raw = (100 + 400 * shells + np.random.default_rng(0).normal(0, 20, shells.shape)).astype("uint16")

    def split(image):
        mask = filters.fill_holes(filters.threshold(filters.gaussian(image, 0.8)))
        return cudaseg.watershed(mask, split_objects=True)

    source = DeviceArray.from_numpy(raw)
    transfers, _ = counters()
    on_device = split(source)
    assert_array_equal(counters()[0], transfers)
    labels = on_device.to_numpy()
    assert_array_equal(labels, split(raw))
    assert (labels.max(), labels[9, 10, 10], labels[9, 10, 22], labels[0, 0, 0]) == (2, 1, 2, 0)


def test_a_mask_and_a_footprint_may_be_on_either_side():
    expected = filters.threshold(GREY, mask=MASK)
    assert_array_equal(filters.threshold(DeviceArray.from_numpy(GREY), mask=MASK).to_numpy(), expected)
    assert_array_equal(filters.threshold(GREY, mask=DeviceArray.from_numpy(MASK)), expected)
    assert_array_equal(filters.erode(GREY, DeviceArray.from_numpy(np.ones((3, 3, 3)))), filters.erode(GREY, size=3))


def test_what_would_need_the_host_is_refused():
    with pytest.raises(ValueError, match="move it to the host"):
        filters.gaussian(DeviceArray.from_numpy(GREY), backend="cpu")
    with pytest.raises(TypeError, match="convert it to int32"):
        filters.median(DeviceArray.from_numpy(GREY.astype("int64")))
