# SPDX-License-Identifier: Apache-2.0
"""The CUDA back end and DLPack, on the emulator, where the host cannot touch a device's memory."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import each_filter, hills, python, seeds
from tissue import draw, grid

import cudaseg
from cudaseg import DeviceArray


class Foreign:
    """Another library's array, which is known only through DLPack."""

    def __init__(self, host):
        self.inner = DeviceArray.from_numpy(host) if isinstance(host, np.ndarray) else host
        self.streams = []

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()

    def __dlpack__(self, *, stream=None):
        self.streams.append(stream)
        return self.inner.__dlpack__()

    def __array_namespace__(self):
        return Foreign

    @staticmethod
    def from_dlpack(array):
        return Foreign(DeviceArray.from_dlpack(array))


def transfers():
    return cudaseg.info()["uploads"], cudaseg.info()["downloads"]


@each_filter
def test_host_arrays_get_the_cpus_labels_and_tables(run, image, options):
    launches = cudaseg.info()["kernel_launches"]
    expected, columns = run(image, backend="cpu", table=True, **options)
    assert cudaseg.info()["kernel_launches"] == launches
    labels, table = run(image, backend="cuda", table=True, **options)
    assert cudaseg.info()["kernel_launches"] > launches
    assert_array_equal(labels, expected)
    np.testing.assert_equal({k: list(v) for k, v in table.items()}, {k: list(v) for k, v in columns.items()})


@each_filter
def test_device_arrays_come_and_go_without_a_copy(run, image, options):
    expected = run(image, backend="cpu", **options)
    mask = np.ones(expected.shape, bool)
    mask[:2] = False
    source, inside = Foreign(image), Foreign(mask)
    before = transfers()
    labels = run(source, mask=inside, **options)
    assert transfers() == before
    assert source.streams == inside.streams == [1]
    assert isinstance(labels, Foreign)
    assert_array_equal(labels.inner.to_numpy(), run(image, mask=mask, backend="cpu", **options))

    out = DeviceArray.from_numpy(np.zeros(expected.shape, "uint16"))
    assert run(source, out=out, table=True, **options)[0] is out
    assert_array_equal(out.to_numpy(), expected)


def test_memory_is_shared_and_lives_as_long_as_any_array():
    first = DeviceArray.from_numpy(hills(9, 9))
    second = DeviceArray.from_dlpack(first)
    assert second.array.address == first.array.address
    gone = weakref.ref(first)
    del first
    gc.collect()
    assert gone() is None
    cudaseg.empty_pool()
    assert_array_equal(second.to_numpy(), hills(9, 9))


def test_a_device_volume_streams_with_markers_from_the_host():
    image, markers = hills(120, 16, 16), seeds(120, 16, 16)
    labels = cudaseg.watershed(DeviceArray.from_numpy(image), markers=markers, memory="500K")
    assert_array_equal(labels.to_numpy(), cudaseg.watershed(image, markers=markers, backend="cpu"))


def test_a_device_image_of_several_tiles_is_cropped_there():
    image = draw(40, 1200, grid(40, 1200, 200), radius=6)[0]
    labels = cudaseg.nuclei(DeviceArray.from_numpy(image), mpp=0.5).to_numpy()
    assert labels.max() == 6
    assert_array_equal(labels, cudaseg.nuclei(image, mpp=0.5, backend="cpu"))


def test_dask_slabs_run_on_the_device():
    import dask

    import cudaseg.dask

    image = hills(12, 9, 10, top=6, dtype="uint8")
    options = {"relief": True, "level": 1, "lines": True}
    launches = cudaseg.info()["kernel_launches"]
    with dask.config.set(scheduler="synchronous"):
        labels = cudaseg.dask.watershed(image, slab_depth=5, backend="cuda", **options).compute()
    assert cudaseg.info()["kernel_launches"] > launches
    assert_array_equal(labels, cudaseg.watershed(image, backend="cpu", **options))


def test_what_would_need_a_copy_is_refused():
    grey = hills(9, 9)
    with pytest.raises(TypeError, match="convert it to float64"):
        cudaseg.watershed(DeviceArray.from_numpy(grey.astype("int64")))
    with pytest.raises(TypeError, match="but the image is not"):
        cudaseg.watershed(grey, mask=DeviceArray.from_numpy(grey > 0))
    with pytest.raises(ValueError, match="move it to the host"):
        cudaseg.watershed(DeviceArray.from_numpy(grey), backend="cpu")
    with pytest.raises(TypeError, match="contiguous"):
        cudaseg._engine.Array(grey.T)


def test_auto_takes_the_cpu_if_the_device_is_too_small():
    code = """
import cudaseg, numpy as np
image = np.random.default_rng(0).random((300, 300))
print(np.array_equal(cudaseg.watershed(image), cudaseg.watershed(image, backend="cpu")))
try:
    cudaseg.watershed(image, backend="cuda")
except MemoryError:
    print("refused")
"""
    assert python(code, CUDASEG_EMULATOR_MEMORY="8K").split() == ["True", "refused"]
