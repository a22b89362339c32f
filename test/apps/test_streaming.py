# SPDX-License-Identifier: Apache-2.0
"""A run keeps to its memory budget, and the budget changes no byte of any output."""

import gzip
import os
import re
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from image_files import noise, nrrd_bytes, read, write_dicom, write_mha, write_nifti, write_pages
from numpy.testing import assert_array_equal
from PIL import Image
from program import (
    BIN,
    folder_contents,
    limit_file_size,
    peak_mib,
    refusal,
    report,
    run,
    segment,
    segment_array,
    skip_tiff_without_gdal,
    watershed,
)

VOLUME = noise(160, 40, 48, dtype="uint16")
PLANE = noise(900, 400, dtype="uint16")
SIDE_OUTPUTS = ["--table", "t.csv", "--preview", "p.png", "--mean", "m.nrrd"]
CUDA = {"CUDASEG_BACKEND": "cuda"}


def least(*arguments: str, emulated: bool = False) -> list[str]:
    """Follows the refusals to a budget that works. The second one knows the size of the graph."""
    budget = "1K"
    for _ in range(3):
        result = run("watershed", *arguments, "--memory", budget, emulated=emulated, env=CUDA if emulated else {})
        if result.returncode == 0:
            return ["--memory", budget]
        need = re.search(r"use --memory (\d+M) ", result.stderr)
        assert need, result.stderr
        budget = need[1]
    pytest.fail("the budget that was named is not enough")


def assert_budget_changes_nothing(*arguments: str, emulated: bool = False) -> None:
    def outputs(*budget: str) -> dict[Path, bytes | None]:
        on_gpu = emulated and bool(budget)
        facts = report(*arguments, *budget, emulated=on_gpu, env=CUDA if on_gpu else {})
        assert facts["backend"] == ("cuda" if on_gpu else "cpu")
        assert facts["streamed"] == bool(budget)
        return folder_contents() | {Path("report.json"): str((facts["notes"], facts["labels"])).encode()}

    whole, streamed = outputs(), outputs(*least(*arguments, emulated=emulated))
    assert [name for name in whole | streamed if whole.get(name) != streamed.get(name)] == []


def write_input(name: str, values: np.ndarray) -> None:
    if name.endswith(".nrrd"):
        Path(name).write_bytes(nrrd_bytes(values.astype(">u2"), "gzip" if "packed" in name else "raw"))
    elif name.endswith(".mha"):
        write_mha(name, values, compress="packed" in name)
    elif ".nii" in name:
        write_nifti(name, values)
    elif name.endswith(".tif"):
        write_pages(name, values if values.ndim == 3 else values[None], compression="tiff_lzw")
    elif name.endswith(".png"):
        Image.fromarray(values).save(name)
    elif name.endswith(".mrc"):
        header = bytearray(1024)
        shape = values.shape[::-1]
        struct.pack_into(">10i6f3i", header, 0, *shape, 6, 0, 0, 0, *shape, *shape, 90, 90, 90, 1, 2, 3)
        struct.pack_into(">i", header, 92, 64)
        header[208:214] = b"MAP \x11\x11"
        Path(name).write_bytes(header + bytes(64) + values.astype(">u2").tobytes())
    elif name == "dicom":
        for z, plane in enumerate(values):
            write_dicom(f"dicom/{z}", plane, f"0\\0\\{z}")
    else:
        Path(name).mkdir()
        for z, plane in enumerate(values):
            Image.fromarray(plane).save(f"{name}/z{z}.{name.split('-')[0]}")


@pytest.mark.parametrize(
    ("name", "values"),
    [(name, VOLUME) for name in ("a.nrrd", "packed.nrrd", "a.nii", "a.nii.gz", "packed.mha", "a.tif", "a.mrc")]
    + [(name, VOLUME) for name in ("png-slices", "tif-slices", "dicom")]
    + [(name, PLANE) for name in ("a.png", "a.tif", "a.nii.gz")],
)
def test_streamed_input_gives_the_labels_and_means_of_its_values(name: str, values: np.ndarray) -> None:
    skip_tiff_without_gdal("." + name)
    write_input(name, values)
    arguments = [name, "o.mha", "--relief", "--mean", "m.mha"]
    assert report(*arguments, *least(*arguments))["streamed"]
    assert_array_equal(read("o.mha"), segment_array(values, "--relief", "--mean", "plain-mean.mha"))
    assert_array_equal(read("m.mha"), read("plain-mean.mha"))


@pytest.mark.parametrize("values", [VOLUME, PLANE])
@pytest.mark.parametrize(
    "output",
    ["o.nii.gz", "o.mhd", "o.mha --compress", "o.nrrd --compress", "o.tif", "o.mrc", "o.vtk", "o/###.png", "o/###.tif"],
)
def test_streamed_output_has_the_same_bytes(output: str, values: np.ndarray) -> None:
    skip_tiff_without_gdal(output)
    write_mha("in.mha", values)
    assert_budget_changes_nothing("in.mha", *output.split())


@pytest.mark.parametrize("values", [VOLUME, PLANE])
@pytest.mark.parametrize("name", ["o.h5", "o.vtk"])
def test_streamed_round_trip(name: str, values: np.ndarray) -> None:
    labels = segment_array(values)
    assert report("plain.mha", name, *least("plain.mha", name))["streamed"]
    assert report(name, "back.mha", "--relief", "--memory", "2M")["streamed"]
    assert_array_equal(read("back.mha").reshape(labels.shape), segment_array(labels, "--relief"))


@pytest.mark.parametrize(
    "options",
    [
        "--relief",
        "--sigma 3 --fully-connected --label-type uint64",
        "--sigma 3 --level 0.1 --min-size 50 --lines --mask mask.mha",
        "--sigma 3 --regions 40 --slope",
        "--markers markers.mha --mask mask.mha",
        "--threshold otsu --split-objects --fill-holes --min-size 20 --mask mask.mha",
    ],
)
@pytest.mark.parametrize("values", [VOLUME, PLANE])
def test_every_option_streams(options: str, values: np.ndarray) -> None:
    """Missing voxels fill parts of rows, whole rows, and runs of layers at both ends and between."""
    image = values.astype("float32")
    image[:3] = image[40:71] = image[-9:] = image[100:120, 5:9] = image[values == 7] = np.nan
    write_mha("in.mha", image)
    write_mha("mask.mha", (values > 2).astype("uint8"))
    markers = np.zeros(values.size, "uint32")
    markers[::1009] = np.arange(len(markers[::1009])) * 1000003
    write_mha("markers.mha", markers.reshape(values.shape))
    assert_budget_changes_nothing("in.mha", "o.nrrd", *options.split(), *SIDE_OUTPUTS)


def test_colour_streams_and_is_noted_though_its_first_rows_are_grey() -> None:
    picture = noise(700, 300, 4)
    picture[:600, :, 1:3] = picture[:600, :, :1]
    Image.fromarray(picture).save("in.png")
    assert_budget_changes_nothing("in.png", "o.png", *SIDE_OUTPUTS)
    assert "luminance" in Path("report.json").read_text()


def test_emulated_gpu_streams() -> None:
    write_mha("in.mha", VOLUME[:, :24].astype("float32"))
    assert_budget_changes_nothing("in.mha", "o.nrrd", "--level", "1", emulated=True)


def test_missing_layers_take_the_nearest_values() -> None:
    filled = VOLUME.astype("float32")
    filled[:4], filled[50:53], filled[53:55], filled[-2:] = filled[4], filled[49], filled[55], filled[-3]
    image = filled.copy()
    image[:4] = image[50:55] = image[-2:] = np.nan
    write_mha("mask.mha", np.isfinite(image).astype("uint8"))
    write_mha("in.mha", image)
    expected = segment_array(filled, "--mask", "mask.mha")
    assert_array_equal(segment("in.mha", *least("in.mha", "labels.mha")), expected)


@pytest.mark.skipif(any(name.endswith("SAN_OPTIONS") for name in os.environ), reason="sanitizers add memory")
def test_peak_memory_keeps_to_the_budget() -> None:
    """The input, its gradient, the labels and the table each exceed the budget."""

    def peak(source: str) -> float:
        return peak_mib("watershed", source, "o.nii.gz", "--sigma", "0.5", "--memory", "24M", *SIDE_OUTPUTS)

    write_mha("small.mha", noise(2, 2, 2))
    write_mha("large.mha", noise(400, 150, 150, dtype="float32"))
    program = peak("small.mha")
    assert peak("large.mha") - program < 24
    assert read("o.nii.gz").max() * 64 > 24 << 20


def test_what_cannot_stream_is_refused_with_its_need() -> None:
    Image.fromarray(PLANE.astype("uint8")).save("in.jpg")
    assert "'in.jpg' can only be decoded whole" in refusal("in.jpg", "o.mha", "--memory", "1M")
    assert_array_equal(segment("in.jpg", *least("in.jpg", "labels.mha")), segment("in.jpg"))


@pytest.mark.parametrize(
    ("text", "size"), [("64M", 64 << 20), ("1.5g", 3 << 29), ("8MiB", 8 << 20), ("9000kB", 9216000)]
)
def test_memory_units(text: str, size: int) -> None:
    write_mha("in.mha", noise(3, 3))
    assert report("in.mha", "o.mha", "--memory", text)["memory_budget"] == size


def pipe(data: bytes, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    command = [str(BIN / "cudaseg"), "watershed", *arguments]
    return subprocess.run(command, input=data, capture_output=True, timeout=120, check=False)


@pytest.mark.parametrize("encoding", ["raw", "gzip"])
@pytest.mark.parametrize("budget", ["2M", "1G"])
def test_pipes_give_the_bytes_of_files(encoding: str, budget: str) -> None:
    Path("in.nrrd").write_bytes(data := nrrd_bytes(VOLUME, encoding))
    watershed("in.nrrd", "o.nrrd", "--table", "file.csv")
    result = pipe(data, "-", "-", "--table", "pipe.csv", "--memory", budget)
    assert result.stdout == Path("o.nrrd").read_bytes()
    assert b" labels in - " in result.stderr
    assert Path("pipe.csv").read_bytes() == Path("file.csv").read_bytes()


@pytest.mark.parametrize("measure", [["--table", "t.csv"], ["--mean", "m.nrrd"]])
@pytest.mark.parametrize("options", [["--split-objects"], ["--sigma", "20"]])
def test_a_pipe_that_is_read_whole_and_then_streamed_is_measured(options: list[str], measure: list[str]) -> None:
    Path("in.nrrd").write_bytes(data := nrrd_bytes((noise(64, 128, 128) > 60).astype("uint8")))
    arguments = ["o.nrrd", *options, *measure]
    arguments += least("in.nrrd", *arguments)
    assert report("in.nrrd", *arguments)["streamed"]
    expected = folder_contents()
    Path(measure[1]).unlink()
    result = pipe(data, "-", *arguments)
    assert result.returncode == 0, result.stderr
    assert folder_contents() == expected


@pytest.mark.parametrize(
    ("data", "arguments", "cause"),
    [
        (b"", [], "is empty"),
        (b"P5 2 2 255 abcd", [], "not NRRD"),
        (nrrd_bytes(VOLUME)[:30], [], "truncated"),
        (nrrd_bytes(VOLUME)[:-5000], ["--memory", "2M"], "truncated"),
        (nrrd_bytes(VOLUME[:1, :1, :1]).replace(b"raw", b"hex"), [], "raw or gzipped"),
        (b"", ["--mask", "-"], "only one image"),
        (b"", ["--table", "-"], "also OUT"),
        (b"", ["--report", "/dev/stdout"], "also OUT"),
    ],
    ids=lambda value: "data" if isinstance(value, bytes) else None,
)
def test_bad_pipe(data: bytes, arguments: list[str], cause: str) -> None:
    result = pipe(data, "-", "-", *arguments)
    assert (result.returncode, result.stdout, result.stderr.count(b"\n")) == (2, b"", 1)
    assert cause in result.stderr.decode()
    assert not folder_contents()


def test_input_that_ends_midway() -> None:
    write_nifti("in.nii", VOLUME)
    packed = gzip.compress(Path("in.nii").read_bytes())
    Path("in.nii.gz").write_bytes(packed[: len(packed) // 2])
    assert "truncated" in refusal("in.nii.gz", "o.mha", "--memory", "2M", "--scratch", ".")


def test_full_scratch_disk() -> None:
    write_mha("in.mha", VOLUME)
    Path("work").mkdir()
    message = refusal("in.mha", "o.mha", "--memory", "2M", "--scratch", "work", status=1, **limit_file_size(50000))
    assert "scratch data in 'work'" in message


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_run_that_is_killed_midway_leaves_nothing(number: signal.Signals) -> None:
    command = [str(BIN / "cudaseg"), "watershed", "-", "o.nrrd", "--memory", "2M", "--scratch", ".", "--table", "t.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdin
        # This returns only once all but a pipeful has been read.
        process.stdin.write(nrrd_bytes(VOLUME)[:-1])
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait() == -number
    assert not folder_contents()
