# SPDX-License-Identifier: Apache-2.0
"""What `cudaseg watershed` computes, on which back end, and what `cudaseg info` says."""

import re
from pathlib import Path

import numpy as np
import pytest
from image_files import noise, nrrd_bytes, read, write_mha, write_nifti
from numpy.testing import assert_array_equal
from program import refusal, report, run, segment, segment_array, watershed

TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
NO_DRIVER = {"CUDASEG_EMULATOR_DEVICES": "0"}
ANY_SIZE = {"CUDASEG_GPU_THRESHOLD": "0"}


@pytest.mark.parametrize("dtype", TYPES)
def test_plateau_is_split_between_its_exits(dtype: str) -> None:
    labels = segment_array(np.array([[0, 5, 5, 5, 5, 5, 5, 0]], dtype), "--relief")
    assert labels.tolist() == [[1, 1, 1, 1, 2, 2, 2, 2]]
    assert labels.dtype == np.uint32


@pytest.mark.parametrize(("dtype", "base"), [("uint32", 2**32 - 9), ("int64", -(2**52)), ("uint64", 2**52)])
def test_large_integers_keep_their_last_bit(dtype: str, base: int) -> None:
    assert segment_array(np.array([[0, 1, 1, 0]], dtype) + base, "--relief").tolist() == [[1, 1, 2, 2]]


def test_integers_that_no_type_holds_are_refused() -> None:
    write_mha("in.mha", np.array([[0, 2**53 + 1]], "int64"))
    assert "2^53" in refusal("in.mha", "out.mha")


def test_full_connectivity_joins_diagonal_minima() -> None:
    relief = np.array([[0, 9], [9, 0]], "uint8")
    assert segment_array(relief, "--relief").max() == 2
    assert segment_array(relief, "--relief", "--fully-connected").max() == 1


def test_gradient_splits_an_image_at_its_step() -> None:
    image = np.zeros((6, 20), "uint8")
    image[:, 10:] = 100
    assert_array_equal(segment_array(image), image // 100 + 1)


@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 1), (7, 1, 1), (5, 6, 7)])
def test_constant_image_is_one_basin(shape: tuple[int, ...]) -> None:
    labels = segment_array(np.full(shape, 7, "int16"), "--preview", "p.png", "--table", "t.csv")
    assert_array_equal(labels, np.ones(shape, "uint32"), strict=True)


def test_default_sigma_is_the_finest_axis_longer_than_one_voxel() -> None:
    write_mha("in.mha", noise(1, 30, 40), ElementSpacing="3 2 0.1")
    assert report("in.mha", "default.mha")["parameters"]["sigma"] == 2
    assert_array_equal(read("default.mha"), segment("in.mha", "--sigma", 2))
    assert segment("in.mha", "--sigma", 0).max() > read("default.mha").max() > segment("in.mha", "--sigma", 8).max()


def test_a_sigma_with_a_decimal_comma_does_not_pass_unremarked() -> None:
    write_mha("in.mha", noise(9, 9))
    assert "1 along x and 5 along y" in watershed("in.mha", "o.mha", "--sigma", "1,5").stderr
    write_mha("in.mha", noise(3, 9, 9))
    assert "such as 1.5" in refusal("in.mha", "o.mha", "--sigma", "1,5")


def test_mask_takes_any_value_but_zero_and_nan() -> None:
    write_nifti("in.nii", np.array([[0, 1, 2, 3, 4, 5]], "uint8"))
    write_nifti("mask.nii", np.array([[0.25, 256, 0, -1, 1, np.nan]], "float32"))
    assert segment("in.nii", "--relief", "--mask", "mask.nii").tolist() == [[1, 1, 0, 2, 2, 0]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [1, 1, 1, 2, 2, 2, 3, 3]),
        ("--level 1.5", [1, 1, 1, 2, 2, 2, 3, 3]),
        ("--level 2", [1, 1, 1, 1, 1, 1, 2, 2]),
        ("--regions 2", [1, 1, 1, 1, 1, 1, 2, 2]),
        ("--regions 2 --rank depth", [1, 1, 1, 1, 1, 1, 2, 2]),
        ("--min-size 3", [1, 1, 1, 2, 2, 2, 2, 2]),
    ],
)
def test_merging(options: str, expected: list[int]) -> None:
    relief = np.array([[0, 1, 5, 4, 3, 4, 9, 1]], "uint8")
    assert segment_array(relief, "--relief", *options.split()).tolist() == [expected]


def test_lines_only_clear_the_boundaries() -> None:
    plain, lined = (segment_array(noise(20, 30), *options) for options in ([], ["--lines"]))
    assert 0 < np.mean(lined == 0) < 0.6
    assert_array_equal(lined[lined > 0], plain[lined > 0])
    assert not np.any((lined[1:] != lined[:-1]) & (lined[1:] > 0) & (lined[:-1] > 0))


def test_slope_takes_the_spacing_into_account() -> None:
    write_mha("in.mha", np.array([[9, 5], [0, 9]], "uint8"), ElementSpacing="1 10")
    assert segment("in.mha", "--relief")[0].tolist() == [2, 1]
    assert segment("in.mha", "--relief", "--slope")[0].tolist() == [1, 1]


@pytest.mark.parametrize("dtype", ["uint32", "int64", "float64"])
def test_markers_keep_their_values(dtype: str) -> None:
    write_mha("in.mha", np.array([[0, 1, 5, 4, 3, 4, 9, 1]], "uint8"))
    write_mha("markers.mha", np.array([[4000000000, 0, 0, 0, 0, 0, 0, 7]], dtype))
    assert report("in.mha", "o.mha", "--relief", "--markers", "markers.mha", "--table", "t.csv")["labels"] == 2
    assert read("o.mha").tolist() == [[4000000000] * 6 + [7] * 2]
    assert np.loadtxt("t.csv", delimiter=",", skiprows=1, usecols=(0, 1)).tolist() == [[7, 2], [4000000000, 6]]
    assert "labels up to 4000000000 do not fit in PNG" in refusal("in.mha", "o.png", "--markers", "markers.mha")


@pytest.mark.parametrize(("value", "dtype"), [(-1, "int16"), (1.5, "float32"), (2**32, "uint64")])
def test_markers_must_be_labels(value: float, dtype: str) -> None:
    write_mha("in.mha", noise(1, 2))
    write_mha("markers.mha", np.array([[1, value]], dtype))
    assert f"holds {value}, which is no uint32 label" in refusal("in.mha", "o.mha", "--markers", "markers.mha")


@pytest.mark.parametrize("spacing", [(1, 1), (1, 1, 1), (0.3, 0.1, 0.1)])
def test_split_objects_parts_touching_balls_and_leaves_a_slanted_rod_whole(spacing: tuple[float, ...]) -> None:
    steps = np.array(spacing) / spacing[-1]
    shape = [round(length / step) for length, step in zip((30, 90, 70)[-len(steps) :], steps, strict=True)]
    *others, y, x = (index * step for index, step in zip(np.indices(shape), steps, strict=True))
    off_plane = sum((z - 15) ** 2 for z in others)
    left, right = ((x - centre) ** 2 + (y - 15) ** 2 + off_plane < 12**2 for centre in (20, 40))
    along, across = (x - 35) * 0.8 + (y - 60) * 0.6, (y - 60) * 0.8 - (x - 35) * 0.6
    rod = (along / 4) ** 2 + across**2 + off_plane < 7**2
    mask = left | right | rod
    write_mha("in.mha", mask.astype("uint8") * 255, ElementSpacing=" ".join(map(str, spacing[::-1])))
    labels = segment("in.mha", "--split-objects")
    assert_array_equal(labels > 0, mask)
    parts = [np.unique(labels[part]).tolist() for part in (left & ~right, right & ~left, rod)]
    assert sorted(parts) == [[1], [2], [3]]


@pytest.mark.parametrize("threshold", ["otsu", "Local", "-500"])
def test_a_raw_stack_becomes_a_table_of_objects(threshold: str) -> None:
    z, y, x = np.indices((12, 40, 70))
    balls = np.any([(3 * z - 18) ** 2 + (y - 20) ** 2 + (x - centre) ** 2 < 12**2 for centre in (22, 43)], 0)
    image = np.where(balls, 0, -1000) + np.random.default_rng(0).normal(0, 100, balls.shape)
    image[6, 3:8, 62:67] = 500
    write_mha("in.mha", image.astype("int16"), ElementSpacing="1 1 3")
    options = ["--threshold", threshold, "--split-objects", "--sigma", "1,1,0", "--min-size", 100, "--table", "t.csv"]
    facts = report("in.mha", "o.mha", *options)
    assert (facts["labels"], facts["parameters"]["sigma"]) == (2, [1, 1, 0])
    assert np.mean((read("o.mha") > 0) == balls) > 0.99
    assert np.abs(np.genfromtxt("t.csv", delimiter=",", names=True)["mean"]).max() < 50
    assert "--threshold" in refusal("in.mha", "o.mha", "--split-objects")
    assert "otsu, local or" in refusal("in.mha", "o.mha", "--split-objects", "--threshold", "1,5")


def test_empty_mask_gives_no_labels() -> None:
    write_mha("in.mha", noise(4, 5, 6))
    write_mha("mask.mha", np.zeros((4, 5, 6), "uint8"))
    assert report("in.mha", "out.mha", "--mask", "mask.mha", "--table", "t.csv", "--preview", "p.png")["labels"] == 0
    assert not read("out.mha").any()
    assert len(Path("t.csv").read_text().splitlines()) == 1


def test_smoothing_does_not_spread_missing_voxels() -> None:
    image = np.full((9, 10, 11), 50, "float32")
    image[4, 5, 5] = image[2, 3] = image[0] = np.nan
    image[7, 7, 7] = np.inf
    assert_array_equal(segment_array(image), np.isfinite(image))


@pytest.mark.parametrize("options", [[], ["--relief"], ["--fully-connected", "--mask", "mask.mha"]])
def test_every_back_end_and_thread_count_writes_the_same_bytes(options: list[str]) -> None:
    write_mha("in.mha", noise(12, 21, 37, dtype="int16") // 20, ElementSpacing="1 1 2")
    write_mha("mask.mha", (noise(12, 21, 37) > 9).astype("uint8"), ElementSpacing="1 1 2")

    def outputs(backend: str, threads: int) -> list[bytes]:
        arguments = ["--backend", backend, "--threads", str(threads), "--table", "t.csv", "--preview", "p.png"]
        facts = report("in.mha", "out.nii.gz", *arguments, *options, emulated=backend == "cuda")
        assert (facts["backend"], facts["threads"]) == (backend, threads)
        assert (facts["kernel_launches"] > 0) == (backend == "cuda")
        return [Path(name).read_bytes() for name in ("out.nii.gz", "t.csv", "p.png")]

    assert outputs("cpu", 1) == outputs("cpu", 7) == outputs("cuda", 2)


def test_auto_takes_the_gpu_or_says_why_not() -> None:
    write_mha("in.mha", noise(8, 8))
    assert report("in.mha", "out.mha", emulated=True, env=ANY_SIZE)["backend"] == "cuda"
    facts = report("in.mha", "out.mha", emulated=True, env=NO_DRIVER | ANY_SIZE)
    assert (facts["backend"], facts["notes"]) == ("cpu", [])
    assert "CUDA" in facts["backend_note"] or "driver" in facts["backend_note"]


def test_cuda_without_a_driver_fails() -> None:
    write_mha("in.mha", noise(8, 8))
    assert "--backend cpu" in refusal("in.mha", "out.mha", "--backend", "cuda", emulated=True, env=NO_DRIVER, status=1)


def test_option_overrides_the_environment() -> None:
    write_mha("in.mha", noise(8, 8))
    cpu = ANY_SIZE | {"CUDASEG_BACKEND": "cpu"}
    assert report("in.mha", "out.mha", emulated=True, env=cpu)["backend"] == "cpu"
    assert report("in.mha", "out.mha", "--backend", "auto", emulated=True, env=cpu)["backend"] == "cuda"
    assert "tpu" in refusal("in.mha", "out.mha", env={"CUDASEG_BACKEND": "tpu"})


def test_summary_is_one_line_unless_quiet() -> None:
    write_mha("in.mha", np.array([[0, 1, 0]], "uint8"))
    assert re.fullmatch(r"2 labels in out.mha \(.*\)\n", watershed("in.mha", "out.mha", "--relief").stdout)
    quiet = watershed("in.mha", "out.mha", "--quiet")
    assert quiet.stdout + quiet.stderr == ""


def test_info_lists_version_devices_and_formats() -> None:
    version = run("--version").stdout.strip()
    assert re.fullmatch(r"cudaseg \d+\.\d+\.\d+", version)
    info = run("info", emulated=True).stdout
    assert all(part in info for part in (version, "instruction set", "available (emulated)", "device 0", ".nii.gz"))
    absent = run("info", emulated=True, env=NO_DRIVER)
    assert (absent.returncode, absent.stderr) == (0, "")
    assert re.search(r"cuda +unavailable: \w", absent.stdout)


def test_split_objects_leaves_tilted_ellipsoids_whole_in_thick_slices() -> None:
    random = np.random.default_rng(0)
    places = np.moveaxis(np.indices((19, 72, 72)), 0, -1) * [1, 0.25, 0.25] - 9
    turns = (np.linalg.qr(random.normal(size=(3, 3)))[0] for _ in range(12))
    mask = np.concatenate([(((places @ turn) / [7.5, 4, 3.5]) ** 2).sum(-1) < 1 for turn in turns])
    write_mha("in.mha", mask.astype("uint8"), ElementSpacing="0.25 0.25 1")
    assert segment("in.mha", "--split-objects").max() == 12


def test_mask_without_a_position_fits_any_grid_of_its_size() -> None:
    write_mha("in.mha", noise(4, 5), ElementSpacing="2 3", Offset="50 60")
    Path("mask.nrrd").write_bytes(nrrd_bytes(np.ones((4, 5), "uint8")))
    assert segment("in.mha", "--mask", "mask.nrrd").all()


def test_options_that_can_give_nothing_useful_are_noted() -> None:
    write_mha("in.mha", noise(9, 9), ElementSpacing="0.001 0.001")
    write_mha("none.mha", np.zeros((9, 9), "uint8"))
    assert "smooths over the whole image" in watershed("in.mha", "o.mha", "--sigma", 1).stderr
    assert "marks no voxel" in watershed("in.mha", "o.mha", "--markers", "none.mha").stderr


@pytest.mark.parametrize("memory", ["1K", "100K"])
def test_full_device_gives_the_same_labels_and_one_note(memory: str) -> None:
    write_mha("in.mha", noise(30, 40, 40))
    env = ANY_SIZE | {"CUDASEG_EMULATOR_MEMORY": memory}
    result = watershed("in.mha", "o.mha", "--sigma", 3, emulated=True, env=env)
    assert result.stderr.count("out of device memory") == 1
    assert_array_equal(read("o.mha"), segment("in.mha", "--sigma", 3))


def test_markers_take_a_level_of_zero() -> None:
    write_mha("markers.mha", np.array([[3, 0, 0, 0, 7]], "uint8"))
    labels = segment_array(np.array([[0, 1, 9, 2, 0]], "uint8"), "--relief", "--markers", "markers.mha", "--level", 0)
    assert labels.tolist() == [[3, 3, 3, 7, 7]]


@pytest.mark.parametrize(
    ("env", "options", "threads"),
    [
        ({"OMP_NUM_THREADS": "3"}, [], 3),
        ({"OMP_NUM_THREADS": "3"}, ["--threads", 5], 5),
        ({"OMP_NUM_THREADS": "3", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "7"}, [], 3),
        ({"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "7"}, [], 7),
    ],
)
def test_the_environment_gives_the_default_threads(env: dict[str, str], options: list[str], threads: int) -> None:
    write_mha("in.mha", noise(5, 6))
    assert report("in.mha", "o.mha", *options, env=env)["threads"] == threads
