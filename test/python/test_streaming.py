# SPDX-License-Identifier: Apache-2.0
"""Arrays on disk, within a budget."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from samples import TISSUE, hills, python, seeds

import cudaseg


class Watched:
    def __init__(self, array):
        self.array, self.shape, self.dtype, self.largest = array, array.shape, array.dtype, 0

    def __getitem__(self, index):
        self.largest = max(self.largest, self.array[index].size)
        return self.array[index]


def on_disk(kind, name, array):
    if kind == "memmap":
        stored = np.lib.format.open_memmap(f"{name}.npy", "w+", array.dtype, array.shape)
    elif kind == "hdf5":
        stored = h5py.File(f"{name}.h5", "w").create_dataset("a", array.shape, array.dtype, compression="gzip")
    else:
        stored = zarr.create_array(f"{name}.zarr", shape=array.shape, dtype=array.dtype, chunks=(50, 16, 16))
    stored[...] = array
    return stored


@pytest.mark.parametrize("kind", ["memmap", "hdf5", "zarr"])
def test_the_watershed_streams_from_and_to_disk(kind):
    image = hills(200, 30, 30, dtype=">i2")
    source, out = Watched(on_disk(kind, "in", image)), on_disk(kind, "out", np.zeros(image.shape, "uint32"))
    assert cudaseg.watershed(source, level=1, out=out, memory="700K") is out
    assert source.largest < image.size / 4
    assert_array_equal(out[...], cudaseg.watershed(image, level=1))
    assert_array_equal(cudaseg.watershed(source.array, level=1), out[...])


@given(st.integers(0, 999), st.sampled_from([{}, {"relief": True}, {"lines": True, "sigma": 0.4}]), st.booleans())
def test_missing_slices_are_filled_alike_in_any_slab(seed, options, has_markers):
    image = hills(300, 7, 8, seed=seed)
    image[hills(300, 7, 8, seed=seed + 1) > 70] = image[hills(300, seed=seed) > 45] = np.nan
    options = options | {"markers": seeds(300, 7, 8) if has_markers else None}
    source = Watched(image)
    assert_array_equal(cudaseg.watershed(source, memory="200K", **options), cudaseg.watershed(image, **options))
    assert source.largest < image.size


@pytest.mark.parametrize(
    ("call", "budget"), [("watershed(file['volume'], table=True", 32), ("nuclei(file['tissue'], mpp=0.25", 49)]
)
def test_tables_and_nuclei_keep_to_the_budget(call, budget):
    with h5py.File("in.h5", "w") as file:
        file["volume"] = np.tile(hills(64, 64, 64, dtype="int16", top=9999), (6, 3, 3))
        file["tissue"] = np.tile(TISSUE, (30, 24, 1))
    code = f"""
import cudaseg, h5py
def status(key):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(key)) // 1024
file = h5py.File("in.h5", "a")
out = file.create_dataset("out", file["volume"].shape if "volume" in {call!r} else file["tissue"].shape[:2], "uint32")
cudaseg.watershed(file["volume"][:9, :99, :99], backend="cpu")
before = status("VmRSS")
result = cudaseg.{call}, out=out, memory="{budget}M", backend="cpu")
table = sum(column.nbytes for column in result[1].values()) if isinstance(result, tuple) else 0
print(status("VmHWM") - before - table // 2**20)
"""
    assert int(python(code)) <= budget


def test_it_keeps_to_the_budget_and_a_refusal_names_one_that_works():
    with h5py.File("in.h5", "w") as file:
        file["in"] = np.tile(hills(64, 64, 64, dtype="int16", top=9999), (8, 4, 4))
    code = """
import cudaseg, h5py
def status(key):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(key)) // 1024
file = h5py.File("in.h5", "a")
out = file.create_dataset("out", file["in"].shape, "uint32")
cudaseg.watershed(file["in"][:9, :99, :99], backend="cpu")
before = status("VmRSS")
cudaseg.watershed(file["in"], out=out, memory="48M", backend="cpu")
print(status("VmHWM") - before)
"""
    assert int(python(code)) <= 48
    image = hills(90, 99, 99)
    with pytest.raises(ValueError, match="too small") as refusal:
        cudaseg.watershed(image, memory="100K")
    needed = re.search(r"memory of (.*)", str(refusal.value))[1]
    assert_array_equal(cudaseg.watershed(image, memory=needed), cudaseg.watershed(image))


def test_region_growing_and_nuclei_read_in_parts():
    scene = Watched(np.tile(TISSUE, (12, 1, 1)))
    assert_array_equal(cudaseg.grow(scene, 30, memory="25M"), cudaseg.grow(scene.array, 30))
    assert scene.largest < scene.array.size
    slide = Watched(np.tile(TISSUE, (20, 1, 1)))
    assert cudaseg.nuclei(slide, mpp=0.25, checkpoint="progress").max() == 20 * 12
    assert slide.largest < slide.array.size


def test_a_refusal_to_grow_or_merge_names_a_budget_that_works():
    image = np.random.default_rng(1).random((120, 40, 40), "float32")
    image[:70] = 0
    for segment in (
        lambda memory: cudaseg.grow(image, 0.1, memory=memory),
        lambda memory: cudaseg.watershed(image, relief=True, level=0.1, memory=memory),
    ):
        budgets = ["1K"]
        while len(budgets) <= 3:
            try:
                assert_array_equal(segment(budgets[-1]), segment(None))
                break
            except ValueError as refusal:
                budgets.append(re.search(r"memory of (\d+ .iB)", str(refusal))[1])
        assert 2 <= len(budgets) <= 3


def test_a_checkpoint_is_used_only_for_its_own_data():
    class Full:
        shape, dtype = TISSUE.shape[:2], np.dtype("uint32")

        def __setitem__(self, index, labels):
            raise OSError("no room")

    chance = (cudaseg.nuclei(TISSUE, mpp=0.25) > 0).astype("float32")
    options = {"mpp": 0.25, "checkpoint": "progress"}
    with pytest.raises(OSError, match="no room"):
        cudaseg.nuclei(TISSUE, probability=chance, out=Full(), **options)
    with pytest.raises(ValueError, match="another image"):
        cudaseg.nuclei(TISSUE, probability=0 * chance, **options)
    assert cudaseg.nuclei(TISSUE, probability=chance, **options).max() == 12
    Path("progress").write_bytes(b"cudaseg nuclei checkpoint 1\n" + bytes(8))
    with pytest.warns(RuntimeWarning, match="searched again") as warned:
        assert cudaseg.nuclei(TISSUE, **options).max() == 12
    assert warned[0].filename == __file__


def test_out_may_not_be_an_input_that_was_opened_again():
    image = hills(9, 9, 9, dtype="uint16")
    file = on_disk("hdf5", "in", image).file
    pairs = [
        (file["a"], file["a"]),
        (on_disk("zarr", "in", image), zarr.open_array("in.zarr")),
        (on_disk("memmap", "in", image), np.load("in.npy", "r+")),
    ]
    for source, out in pairs:
        with pytest.raises(ValueError, match="shares"):
            cudaseg.watershed(source, out=out)
        assert_array_equal(source[...], image)
    with pytest.raises(ValueError, match="shares"):
        cudaseg.grow(image, [3, 9], out=[np.zeros_like(image)] * 2)
    both = on_disk("memmap", "both", np.stack([image, image]))
    assert_array_equal(cudaseg.watershed(both[0], out=both[1]), cudaseg.watershed(image))


def test_an_error_in_reading_reaches_the_caller():
    class Damaged(Watched):
        def __getitem__(self, index):
            if index[0].start > 100:
                raise OSError("a bad chunk")
            return self.array[index]

    with pytest.raises(OSError, match="a bad chunk"):
        cudaseg.watershed(Damaged(hills(200, 30, 30)), memory="1M")
