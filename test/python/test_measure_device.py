# SPDX-License-Identifier: Apache-2.0
"""`measure` and `contacts` on the emulator, where the host cannot touch a device's memory."""

import numpy as np
import pytest
from numpy.testing import assert_equal
from samples import hills, python

import cudaseg
from cudaseg import DeviceArray

IMAGE = hills(6, 20, 40, 2)
LABELS = cudaseg.watershed(IMAGE[..., 0], relief=True, backend="cpu")


def counts():
    return np.array([cudaseg.info()[name] for name in ("uploads", "downloads", "kernel_launches")])


@pytest.mark.parametrize("function", [cudaseg.measure, cudaseg.contacts])
@pytest.mark.parametrize(("label_type", "pixel_type"), [("uint32", "float32"), ("int64", "int8"), ("float32", "int64")])
def test_no_image_leaves_the_device(function, label_type, pixel_type):
    arrays = LABELS.astype(label_type), IMAGE.astype(pixel_type)
    on_device = [DeviceArray.from_numpy(array) for array in arrays]
    before = counts()
    table = function(*on_device, no_data=50)
    uploads, downloads, launches = counts() - before
    assert (uploads, downloads) == (0, 0)
    assert launches > 0
    assert_equal(table, function(*arrays, no_data=50, backend="cpu"))


def test_labels_on_the_device_go_with_an_image_on_the_host():
    labels = DeviceArray.from_numpy(LABELS)
    assert_equal(cudaseg.measure(labels, IMAGE), cudaseg.measure(LABELS, IMAGE, backend="cpu"))
    with pytest.raises(ValueError, match="the label image is on a device"):
        cudaseg.measure(labels, backend="cpu")


def test_the_watersheds_table_downloads_no_labels():
    image = DeviceArray.from_numpy(IMAGE[..., 0])
    before = counts()
    _, table = cudaseg.watershed(image, relief=True, table=True)
    assert list(counts() - before)[:2] == [0, 0]
    assert_equal(table, cudaseg.watershed(IMAGE[..., 0], relief=True, table=True, backend="cpu")[1])


def test_the_cpu_takes_over_from_a_gpu_that_fails():
    code = """if True:
        import warnings, cudaseg
        with warnings.catch_warnings(record=True) as caught:
            table = cudaseg.measure([[1, 1, 2]], [[3, 5, 7]])
        assert list(table["mean_1"]) == [4, 7]
        assert "the job ran on the CPU" in str(caught[0].message)
        print("done")
    """
    assert "done" in str(python(code, CUDASEG_GPU_THRESHOLD="0", CUDASEG_EMULATOR_FAIL="launch:2"))
