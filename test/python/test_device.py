# SPDX-License-Identifier: Apache-2.0
"""The CUDA back end and DLPack, on the emulator, where the host cannot touch a device's memory."""

import ctypes
import gc
import weakref

import dask
import numpy as np
import pytest
from depth_scenes import CAMERA, cloud_of, room
from numpy.testing import assert_array_equal
from samples import HAS_RAYS, each_filter, hills, python, seeds
from tissue import draw, grid

import cudaseg
import cudaseg.dask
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


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "uint32", "int64", "uint64", "float32", "float64"])
def test_the_input_rules_run_on_the_device_and_give_the_hosts_labels(dtype):
    image = np.stack([hills(5, 9, 11, seed=band) for band in range(3)], -1).astype(dtype)
    image[1], image[3, 2:4], image[4, :, 3:6] = 7, 7, 7
    others = {"mask": hills(5, 9, 11, seed=5).astype(dtype) // 30, "markers": (hills(5, 9, 11) // 70).astype(dtype)}
    for options in {"no_data": 7}, {"no_data": 7, "channel": 2}, {"rgb": True, "relief": True}:
        on_device = {name: DeviceArray.from_numpy(other) for name, other in others.items()}
        labels = cudaseg.watershed(DeviceArray.from_numpy(image), **on_device, **options)
        assert_array_equal(labels.to_numpy(), cudaseg.watershed(image, **others, **options, backend="cpu"))
    launches = cudaseg.info()["kernel_launches"]
    if dtype.endswith("int64"):
        with pytest.raises(ValueError, match=r"beyond 2\^53"):
            cudaseg.grow(DeviceArray.from_numpy(image + 2**60), 9)
        assert cudaseg.info()["kernel_launches"] == launches + 1


def test_what_would_need_a_copy_is_refused():
    grey = hills(9, 9)
    with pytest.raises(TypeError, match="bands on the last axis"):
        cudaseg.watershed(DeviceArray.from_numpy(np.stack([grey] * 3)), channel_axis=0)
    with pytest.raises(TypeError, match="but the image is not"):
        cudaseg.watershed(grey, mask=DeviceArray.from_numpy(grey > 0))
    with pytest.raises(ValueError, match="move it to the host"):
        cudaseg.watershed(DeviceArray.from_numpy(grey), backend="cpu")
    with pytest.raises(TypeError, match="contiguous"):
        cudaseg._engine.Array(grey.T)


class Versioned(Foreign):
    """A read-only array. As NumPy does, it gives only a versioned capsule, because no other can carry that flag."""

    def __dlpack__(self, *, stream=None, max_version=None):
        if max_version is None:
            raise BufferError("a read-only array cannot be exported")
        capsule = self.inner.__dlpack__(max_version=max_version)
        pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
        flags_offset, read_only = 24, 1  # In DLManagedTensorVersioned.
        ctypes.c_uint64.from_address(tensor + flags_offset).value |= read_only
        return capsule


@each_filter
def test_a_read_only_array_is_read_but_never_written(run, image, options):
    expected = run(image, backend="cpu", **options)
    assert_array_equal(run(Versioned(image), **options).inner.to_numpy(), expected)
    out = Versioned(np.zeros_like(expected))
    for handle in out, DeviceArray.from_dlpack(out):
        with pytest.raises(ValueError, match="out is read-only"):
            run(Foreign(image), out=handle, **options)
    assert not out.inner.to_numpy().any()


def spoiled(image, dtype="float32", seed=0):
    """With NaN and both infinities in single elements, in a block, and along the first row or slice."""
    image, random = image.astype(dtype), np.random.default_rng(seed)
    for value in np.nan, np.inf, -np.inf:
        image[random.random(image.shape) < 0.004] = value
    image[0] = image[5:9, 6:15] = np.nan
    return image


def assert_the_device_agrees_with_the_host(run, image, **options):
    expected = run(image, backend="cpu", **options)
    source = DeviceArray.from_numpy(image)
    downloads = cudaseg.info()["downloads"]
    labels = run(source, **options)
    assert "memory" in options or cudaseg.info()["downloads"] == downloads
    assert_array_equal(labels.to_numpy(), expected)
    assert_array_equal(source.to_numpy(), image)
    return expected


def test_one_nan_costs_one_pixel():
    image = hills(32, 32)
    image[16, 16] = np.nan
    assert_array_equal(assert_the_device_agrees_with_the_host(cudaseg.watershed, image) == 0, np.isnan(image))


@each_filter
@pytest.mark.parametrize(("dtype", "has_mask"), [("float32", False), ("float64", True)])
def test_nan_and_infinity_give_the_hosts_labels(run, image, options, dtype, has_mask):
    image = spoiled(image, dtype)
    size = image.shape if run is cudaseg.watershed else image.shape[:2]
    mask = hills(*size, seed=1) > 25 if has_mask else None
    assert assert_the_device_agrees_with_the_host(run, image, mask=mask, **options).max() > 1


@pytest.mark.parametrize("shape", [(30, 40), (12, 11, 20)])
@pytest.mark.parametrize("relief", [False, True])
def test_markers_and_lines_meet_nan_as_on_the_host(shape, relief):
    options = {"relief": relief, "markers": seeds(*shape), "lines": True}
    assert assert_the_device_agrees_with_the_host(cudaseg.watershed, spoiled(hills(*shape)), **options).any()


@pytest.mark.parametrize("seed", range(3))
def test_missing_rows_and_slices_are_filled_as_on_the_host_in_any_slab(seed):
    image = hills(300, 7, 8, seed=seed)
    image[hills(300, 7, 8, seed=seed + 1) > 70] = image[hills(300, 7, seed=seed) > 60] = np.nan
    image[hills(300, seed=seed) > 55] = np.inf
    whole = assert_the_device_agrees_with_the_host(cudaseg.watershed, image)
    assert_array_equal(assert_the_device_agrees_with_the_host(cudaseg.watershed, image, memory="300K"), whole)


def test_an_image_of_nothing_but_nan_has_no_labels():
    assert not assert_the_device_agrees_with_the_host(cudaseg.watershed, np.full((5, 9, 9), np.nan)).any()


@pytest.mark.skipif(not HAS_RAYS, reason="built without ray tracing")
def test_the_other_bands_and_the_depth_of_a_missing_pixel_do_not_count():
    stripes = np.arange(70) // 14 * 30 + hills(60, 70, top=3)
    image, depth = np.stack([stripes, stripes], -1), 1000 + 5 * stripes
    image[:40, :, 0] = np.nan
    image[:40, :, 1] *= 1000
    depth[:40] += np.random.default_rng(0).random((40, 70)) * 300
    assert assert_the_device_agrees_with_the_host(cudaseg.raytrace, image).max() > 1
    camera = {"intrinsics": (70, 70, 35, 30), "depth_scale": 1000}
    assert assert_the_device_agrees_with_the_host(cudaseg.raytrace, image, depth=depth, **camera).max() > 1
    assert assert_the_device_agrees_with_the_host(cudaseg.raytrace, spoiled(depth), **camera).any()


@pytest.mark.skipif(not HAS_RAYS, reason="built without ray tracing")
@pytest.mark.parametrize("kind", ["depth", "points"])
def test_a_tracked_video_stays_on_the_device_and_may_leave_it(kind):
    depths = [room(angle)[0] for angle in (0, 0.1, 0.2)]
    frames = depths if kind == "depth" else [np.float32(cloud_of(depth)) for depth in depths]
    options = CAMERA if kind == "depth" else {"kind": "points"}
    tracker, expected = cudaseg.Tracker(**options), list(map(cudaseg.Tracker(**options, backend="cpu"), frames))
    on_device = [DeviceArray.from_numpy(frame) for frame in frames[:2]]
    before = cudaseg.info()
    labels = [tracker(frame) for frame in on_device]
    assert [cudaseg.info()[count] - before[count] for count in ("uploads", "downloads")] == [0, 0]
    assert_array_equal([*(each.to_numpy() for each in labels), tracker(frames[2])], expected)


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
    assert python(code, CUDASEG_EMULATOR_MEMORY="8K", CUDASEG_GPU_THRESHOLD="0").split() == ["True", "refused"]


@pytest.mark.parametrize("memory", [None, "150K"])
@pytest.mark.parametrize(
    "options",
    [
        {
            "split_objects": True,
            "threshold": "local",
            "sigma": 0,
            "local_sigma": 1.5,
            "fill_holes": True,
            "min_size": 20,
        },
        {"split_objects": True, "threshold": 50, "invert": True},
        {"relief": True, "sigma": 1, "invert": True, "regions": 4},
    ],
)
def test_reliefs_are_made_on_the_device(options, memory):
    image = hills(90, 10, 12)
    expected = cudaseg.watershed(image, backend="cpu", **options)
    source, before = DeviceArray.from_numpy(image), transfers()
    labels = cudaseg.watershed(source, memory=memory, **options)
    assert memory or transfers() == before
    assert_array_equal(labels.to_numpy(), expected)


def test_basins_stay_on_the_device():
    image, markers = hills(12, 20, 25), seeds(12, 20, 25).astype("uint32")
    basins, on_device = cudaseg.Basins(DeviceArray.from_numpy(image)), DeviceArray.from_numpy(markers)
    before = transfers()
    merged, flooded = basins.labels(level=1), basins.labels(markers=on_device)
    assert transfers() == before
    assert_array_equal(merged.to_numpy(), cudaseg.watershed(image, level=1, backend="cpu"))
    assert_array_equal(flooded.to_numpy(), cudaseg.watershed(image, markers=markers, backend="cpu"))


@pytest.mark.parametrize("options", [{"split_objects": True}, {"relief": True, "markers": seeds(40, 9, 10)}])
def test_dask_tasks_run_on_the_device(options):
    mask = hills(40, 9, 10) > 40
    with dask.config.set(scheduler="synchronous"):
        labels = cudaseg.dask.watershed(mask, slab_depth=9, backend="cuda", **options).compute()
    assert_array_equal(labels, cudaseg.watershed(mask, backend="cpu", **options))
