# SPDX-License-Identifier: Apache-2.0
"""The interpreter goes on around a filter."""

import io
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tqdm
from numpy.testing import assert_array_equal
from samples import each_filter, hills, python

import cudaseg

SLOW = np.random.default_rng(0).integers(0, 255, (1200, 1200, 3), "uint8")


def test_progress_rises_to_a_function_or_a_bar(capsys):
    seen = []
    cudaseg.watershed(np.tile(SLOW[..., 0], (3, 3)), level=1, threads=1, progress=seen.append)
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == (0, 1)
    assert any(0 < fraction < 1 for fraction in seen)
    with tqdm.tqdm(total=50, file=io.StringIO()) as bar:
        cudaseg.watershed(hills(9, 9), progress=bar)
        assert bar.n == 50
    cudaseg.watershed(hills(9, 9), progress=True)
    assert "100%" in capsys.readouterr().err


def test_an_exception_from_progress_stops_the_filter():
    def stop(fraction):
        assert fraction < 1
        if fraction > 0:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        cudaseg.grow(SLOW, 30, progress=stop)


def test_another_thread_runs_meanwhile_and_can_interrupt():
    seen = []
    stop = threading.Event()

    def interrupt():
        while len(seen) < 2 and not stop.wait(0.001):
            pass
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        cudaseg.grow(SLOW, 200, progress=seen.append, threads=1)
    stop.set()
    signal.signal(signal.SIGINT, previous)
    assert seen[-1] < 1


@each_filter
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_processes_give_the_same_labels(run, image, options):
    expected = run(image, threads=3, backend="cpu", **options)
    with ThreadPoolExecutor(4) as pool:
        for labels in pool.map(lambda _: run(image, **options), range(4)):
            assert_array_equal(labels, expected)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(run, [image], options | {"threads": 3}).get(120), expected)


def test_the_interpreter_may_exit_while_a_daemon_thread_is_in_a_filter():
    code = """
import cudaseg, numpy as np, threading
started = threading.Event()
def work():
    while True:
        cudaseg.watershed(np.random.default_rng(0).random((99, 99, 99)), level=0.01, progress=lambda _: started.set())
threading.Thread(target=work, daemon=True).start()
print(started.wait())
"""
    assert python(code) == "True"


def test_importing_it_imports_nothing_but_numpy_and_needs_no_driver():
    code = (
        "import sys, cudaseg; print({'dask', 'itk', 'SimpleITK', 'torch', 'tqdm', 'zarr', 'scipy'} & set(sys.modules))"
    )
    assert python(code, CUDA_VISIBLE_DEVICES="") == "set()"
    code = """
import cudaseg
try:
    cudaseg.watershed([[1, 2]], backend="cuda")
except RuntimeError as error:
    print(error)
"""
    assert "CUDA is not available" in python(code, CUDA_VISIBLE_DEVICES="")


@pytest.mark.parametrize(
    ("other", "use"), [("SimpleITK", "Image(9, 9, 1) + 1"), ("itk", "Image"), ("torch", "ones(999, 999).exp()")]
)
def test_either_order_of_imports_works(other, use):
    pytest.importorskip(other)
    ours = "import cudaseg; print(cudaseg.watershed([[0, 1, 0] * 9999] * 9, relief=True).max())"
    theirs = f"import {other}; {other}.{use}"
    assert (
        python(f"{ours}; {theirs}; {ours}").split()
        == python(f"{theirs}; {ours}; {theirs}; {ours}").split()
        == ["10000"] * 2
    )


@pytest.mark.parametrize(
    ("run", "name", "value"),
    [
        (cudaseg.nuclei, "mpp", (0.25, 0.5)),
        (cudaseg.watershed, "sigma", "wide"),
        (cudaseg.watershed, "lines", np.ones(2)),
        (cudaseg.watershed, "min_size", np.ones(2, int)),
        (cudaseg.watershed, "threads", 1.5),
        (lambda image, **options: cudaseg.grow(image, 9, **options), "band_weights", [1, None, 1]),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_by_its_keyword(run, name, value):
    with pytest.raises(TypeError, match=f"^{name} must be"):
        run(SLOW[:20, :20], **{name: value})


def test_markers_take_only_a_level_of_zero():
    relief, markers = np.array([[0, 1, 9, 2, 0]]), np.array([[3, 0, 0, 0, 7]])
    assert cudaseg.watershed(relief, relief=True, markers=markers, level=0).tolist() == [[3, 3, 3, 7, 7]]
    with pytest.raises(ValueError, match="markers excludes level"):
        cudaseg.watershed(relief, relief=True, markers=markers, level=1)
