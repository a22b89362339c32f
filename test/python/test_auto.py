# SPDX-License-Identifier: Apache-2.0
"""The "auto" back end is never worse for having a GPU. These run on the emulator, each in a fresh interpreter."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import CASES, TISSUE, hills, python

import cudaseg
from cudaseg import DeviceArray

ANY_SIZE = {"CUDASEG_GPU_THRESHOLD": "0"}
# The pool gets over one failed allocation if it has cached memory to free, so these tests fail one when it has none.
FAILURES = [("MEMORY", "1K"), ("FAIL", "copy:1"), ("FAIL", "launch:1"), ("FAIL", "kernel:1")]
SMALL = {"watershed": np.s_[:6], "grow": np.s_[:24, :30], "nuclei": np.s_[:64, :64], "raytrace": np.s_[:64, :64]}
each_job = pytest.mark.parametrize(
    ("name", "image", "options"),
    [(name, np.ascontiguousarray(image[SMALL[name]]), options) for name, image, options in CASES],
    ids=[case[0] for case in CASES],
)

CHILD = """
import pickle, warnings
import numpy as np
import cudaseg
from cudaseg import DeviceArray
image, options = pickle.load(open("job.pickle", "rb"))
{setup}
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    try:
        result = {call}
    except (RuntimeError, MemoryError) as error:
        result = error
said = [(each.category, each.filename, str(each.message)) for each in caught]
pickle.dump((result, said), open("result.pickle", "wb"))
"""


def attempt(call, image, options, setup="", **environment):
    """Evaluates `call` in a fresh interpreter. Returns its result or its error, and its warnings."""
    Path("job.pickle").write_bytes(pickle.dumps((image, options)))
    Path("counts.json").unlink(missing_ok=True)
    python(CHILD.format(call=call, setup=setup), CUDASEG_EMULATOR_COUNTS="counts.json", **environment)
    return pickle.loads(Path("result.pickle").read_bytes())


def counts():
    """Of the last attempt, or None if it never started CUDA."""
    return json.loads(Path("counts.json").read_text()) if Path("counts.json").exists() else None


def assert_warned_once(said):
    ((category, file, message),) = said
    assert (category, file) == (RuntimeWarning, "<string>")
    assert "the job ran on the CPU" in message


@each_job
def test_a_small_job_on_the_host_never_starts_cuda(name, image, options):
    labels, said = attempt(f"cudaseg.{name}(image, table=True, **options)[0]", image, options)
    assert (counts(), said) == (None, [])
    assert_array_equal(labels, getattr(cudaseg, name)(image, backend="cpu", **options))


def test_small_streamed_and_dask_jobs_never_start_cuda():
    setup = "import cudaseg.dask"
    call = """[
        cudaseg.watershed(image, level=1, memory="300K"),
        cudaseg.dask.watershed(image, level=1, slab_depth=50).compute(),
        cudaseg.dask.nuclei(options["tissue"], mpp=0.25).compute(),
    ]"""
    (streamed, shared, nuclei), said = attempt(call, hills(300, 7, 8), {"tissue": TISSUE}, setup)
    assert (counts(), said) == (None, [])
    assert_array_equal(streamed, shared)
    assert nuclei.max() == 12


def launches_of(call):
    before = cudaseg.info()["kernel_launches"]
    call()
    return cudaseg.info()["kernel_launches"] - before


@each_job
def test_the_time_that_the_threads_would_take_decides(name, image, options, monkeypatch):
    """By the engine's figures one thread takes longer than these seconds for each job, and 64 take less."""
    run = getattr(cudaseg, name)
    monkeypatch.setenv("CUDASEG_GPU_THRESHOLD", "1e-5" if name == "watershed" else "5e-5")
    assert launches_of(lambda: run(image, threads=1, **options)) > 0
    assert launches_of(lambda: run(image, threads=64, **options)) == 0


@each_job
def test_a_device_array_keeps_a_small_job_on_the_gpu(name, image, options):
    run = getattr(cudaseg, name)
    expected = run(image, backend="cpu", **options)
    for source in image, DeviceArray.from_numpy(image):
        out = DeviceArray.from_numpy(np.zeros_like(expected))
        assert launches_of(lambda: run(source, out=out, **options)) > 0  # noqa: B023
        assert_array_equal(out.to_numpy(), expected)


@each_job
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_goes_on_on_the_cpu(name, image, options, failure):
    expected, columns = getattr(cudaseg, name)(image, backend="cpu", table=True, **options)
    call = f"cudaseg.{name}(image, table=True, **options)"
    (labels, table), said = attempt(call, image, options, **{f"CUDASEG_EMULATOR_{failure[0]}": failure[1]}, **ANY_SIZE)
    assert_warned_once(said)
    assert_array_equal(labels, expected)
    np.testing.assert_equal({k: list(v) for k, v in table.items()}, {k: list(v) for k, v in columns.items()})


@each_job
def test_a_failure_of_the_last_kernel_does_too(name, image, options):
    call = f"cudaseg.{name}(image, **options)"
    expected, said = attempt(call, image, options, **ANY_SIZE)
    assert said == []
    labels, said = attempt(call, image, options, CUDASEG_EMULATOR_FAIL=f"kernel:{counts()['launches'] - 1}", **ANY_SIZE)
    assert_warned_once(said)
    assert_array_equal(labels, expected)


WATCHED_OUT = """
class Stored:
    "Labels on a disk, which remember the first layer of each slab that is written."
    shape, dtype, array, firsts = image.shape[:3], np.dtype("uint32"), np.zeros(image.shape[:3], "uint32"), []
    def __setitem__(self, index, slab):
        self.array[index] = slab
        self.firsts.append(index[0].start)
out = Stored()
"""


def test_a_streamed_run_that_has_written_slabs_writes_them_again():
    image, options = hills(300, 7, 8), {"memory": "200K"}
    call = "(cudaseg.watershed(image, out=out, **options).array, out.firsts)"
    (_, firsts), _ = attempt(call, image, options, WATCHED_OUT, **ANY_SIZE)
    assert len(firsts) > 2
    failure = f"kernel:{counts()['launches'] - 1}"  # It belongs to the last slab.
    (labels, firsts), said = attempt(call, image, options, WATCHED_OUT, CUDASEG_EMULATOR_FAIL=failure, **ANY_SIZE)
    assert_warned_once(said)
    assert firsts.count(0) == 2
    assert_array_equal(labels, cudaseg.watershed(image, backend="cpu", **options))


@pytest.mark.parametrize(
    ("name", "image", "options"), [("watershed", hills(12, 9, 10), {"level": 1}), ("nuclei", TISSUE, {"mpp": 0.25})]
)
def test_dask_tasks_go_on_on_the_cpu(name, image, options):
    call = f"cudaseg.dask.{name}(image, **options).compute()"
    labels, said = attempt(call, image, options, "import cudaseg.dask", CUDASEG_EMULATOR_FAIL="kernel:3", **ANY_SIZE)
    assert any(category is RuntimeWarning and "the job ran on the CPU" in message for category, _, message in said)
    assert_array_equal(labels, getattr(cudaseg, name)(image, backend="cpu", **options))


def test_later_calls_go_on_without_a_gpu_that_has_died():
    image = hills(20, 25)
    call = "[cudaseg.watershed(image) for _ in range(2)]"
    results, said = attempt(call, image, {}, CUDASEG_EMULATOR_FAIL="kernel:0", **ANY_SIZE)
    assert [category for category, _, _ in said] == [RuntimeWarning] * 2
    assert_array_equal(results, [cudaseg.watershed(image, backend="cpu")] * 2)


@pytest.mark.parametrize("chosen", [{"options": {"backend": "cuda"}}, {"options": {}, "CUDASEG_BACKEND": "cuda"}])
@pytest.mark.parametrize("source", ["image", "DeviceArray.from_numpy(image)"])
def test_cuda_that_was_asked_for_raises(chosen, source):
    call = f"cudaseg.watershed({source}, **options)"
    error, said = attempt(call, hills(20, 25), CUDASEG_EMULATOR_FAIL="launch:1", **chosen)
    assert isinstance(error, RuntimeError)
    assert "CUDA failed" in str(error)
    assert said == []


@each_job
@pytest.mark.parametrize("failure", ["allocation", "launch"])
def test_device_arrays_go_to_the_cpu_and_the_labels_come_back(name, image, options, failure):
    """What fails is the first of its kind in the call, after the allocation of the labels."""
    run = getattr(cudaseg, name)
    mask = np.ones(run(image, backend="cpu", **options).shape, bool)
    mask[:2] = False
    setup = """
image, options["mask"] = DeviceArray.from_numpy(image), DeviceArray.from_numpy(options["mask"])
cudaseg.empty_pool()
"""
    call = f"cudaseg.{name}(image, table=True, **options)[0].to_numpy()"
    attempt("None", image, options | {"mask": mask}, setup)
    in_setup = counts()["launches"] if failure == "launch" else counts()["allocations"] + counts()["pinnings"] + 1
    labels, said = attempt(call, image, options | {"mask": mask}, setup, CUDASEG_EMULATOR_FAIL=f"{failure}:{in_setup}")
    assert_warned_once(said)
    assert_array_equal(labels, run(image, mask=mask, backend="cpu", **options))


def test_nested_labels_come_back_in_the_callers_arrays():
    image = np.ascontiguousarray(TISSUE[:24, :30])
    setup = "outs = [DeviceArray.from_numpy(np.zeros((24, 30), 'uint16')), np.zeros((24, 30), 'uint32')]"
    call = (
        "(list(map(id, cudaseg.grow(image, [10, 30], out=outs))) == list(map(id, outs)), outs[0].to_numpy(), outs[1])"
    )
    (are_the_callers, *labels), said = attempt(call, image, {}, setup, CUDASEG_EMULATOR_FAIL="launch:2")
    assert_warned_once(said)
    assert are_the_callers
    assert_array_equal(labels, cudaseg.grow(image, [10, 30], backend="cpu"))


def test_labels_that_do_not_fit_on_the_gpu_are_an_error_that_names_the_remedy():
    image = hills(600, 600, dtype="uint8")
    setup = "image = DeviceArray.from_numpy(image)"
    error, _ = attempt("cudaseg.watershed(image)", image, {}, setup, CUDASEG_EMULATOR_MEMORY="1M")
    assert isinstance(error, MemoryError)
    assert "give a NumPy array as out" in str(error)
    call = "cudaseg.watershed(image, out=np.zeros(image.shape, 'uint32'), level=1)"
    labels, said = attempt(call, image, {}, setup, CUDASEG_EMULATOR_MEMORY="360K")
    assert_warned_once(said)
    assert_array_equal(labels, cudaseg.watershed(image, level=1, backend="cpu"))


@each_job
def test_an_image_that_died_with_the_gpu_is_an_error_that_says_so(name, image, options):
    call = f"cudaseg.{name}(DeviceArray.from_numpy(image), **options)"
    error, said = attempt(call, image, options, CUDASEG_EMULATOR_FAIL="kernel:2")
    assert isinstance(error, RuntimeError)
    assert "the image is on the GPU and can no longer be read" in str(error)
    assert said == []
