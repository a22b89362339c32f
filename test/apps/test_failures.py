# SPDX-License-Identifier: Apache-2.0
"""Every failure is one line with the right status, and leaves the folder as it was."""

import os
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from image_files import noise, read, write_dicom, write_mha, write_nifti, write_pages
from PIL import Image
from program import (
    BIN,
    assert_reads_as,
    folder_contents,
    limit_file_size,
    refusal,
    run,
    skip_tiff_without_gdal,
    watershed,
)

WRITTEN = ["x.nii", "x.nii.gz", "x.mha", "x.mhd", "x.nrrd", "x.nhdr", "x.tif", "x.png", "x.h5", "x.vtk", "x.mrc"]
READ_ONLY = ["x.jpg", "x.bmp", "x.dcm", "x.gipl", "packed.mha", "pages.tif"]


@pytest.fixture(autouse=True)
def good_input() -> None:
    write_mha("in.mha", noise(60, 70))


def make(name: str) -> Path:
    """Writes a valid file, and returns the file that holds its samples."""
    values = noise(60, 70)
    if name in WRITTEN:
        watershed("in.mha", name, "--relief")
    elif name == "packed.mha":
        write_mha(name, values, compress=True)
    elif name == "pages.tif":
        write_pages(name, noise(3, 40, 64))
    elif name == "x.dcm":
        write_dicom(name, values, "0\\0\\0")
    elif name == "x.gipl":
        header = struct.pack(">5H4f", 70, 60, 1, 1, 8, 1, 1, 1, 1).ljust(252, b"\0") + struct.pack(">I", 0xEFFFE9B0)
        Path(name).write_bytes(header + values.tobytes())
    else:
        Image.fromarray(values).save(name)
    return Path("x.raw" if name.endswith((".mhd", ".nhdr")) else name)


@pytest.mark.parametrize("name", WRITTEN + READ_ONLY)
def test_truncated_file(name: str) -> None:
    skip_tiff_without_gdal(name)
    file = make(name)
    watershed(name, "out.mha")
    whole = file.read_bytes()
    for length in (0, 3, 150, len(whole) // 2, len(whole) - 20):
        file.write_bytes(whole[:length])
        assert file.stem in refusal(name, "out.mha")


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_ends_at_its_own_end_marker(options: dict[str, int]) -> None:
    Image.fromarray(noise(60, 70)).save("x.jpg", comment=b"\xff\xd8 a thumbnail \xff\xd9", **options)
    whole = Path("x.jpg").read_bytes()
    Path("x.jpg").write_bytes(whole + b"a camera's trailer")
    watershed("x.jpg", "out.mha")
    Path("x.jpg").write_bytes(whole[:-200])
    assert "truncated" in refusal("x.jpg", "out.mha")


def test_a_jpeg_whose_pixels_are_damaged_is_refused() -> None:
    Image.fromarray(noise(60, 70)).save("x.jpg")
    whole = Path("x.jpg").read_bytes()
    middle = len(whole) // 2
    for damaged, cause in (
        (whole[:middle] + whole[middle + 300 :], "premature end"),
        (whole[:middle] + whole[middle - 300 :], "extraneous bytes"),
    ):
        Path("x.jpg").write_bytes(damaged)
        assert cause in refusal("x.jpg", "out.mha")


def test_padding_in_a_jpeg_is_no_damage() -> None:
    Image.fromarray(noise(60, 70)).save("x.jpg")
    whole, pixels = Path("x.jpg").read_bytes(), np.array(Image.open("x.jpg"))
    scan = whole.index(b"\xff\xda")
    for padded in (whole[:-2] + bytes(100) + whole[-2:], whole[:scan] + b"filler" + whole[scan:]):
        Path("x.jpg").write_bytes(padded)
        assert_reads_as("x.jpg", pixels)


@pytest.mark.parametrize("name", ["x.nii.gz", "packed.mha", "x.png"])
def test_corrupt_compressed_data(name: str) -> None:
    data = bytearray(make(name).read_bytes())
    data[len(data) // 2] ^= 0x10
    Path(name).write_bytes(data)
    assert "corrupt" in refusal(name, "out.mha")


def test_unusable_inputs() -> None:
    Path("folder").mkdir()
    Path("notes.txt").write_text("text")
    write_nifti("series.nii", noise(2, 3, 4, 5))
    write_mha("series.mha", noise(2, 3, 4, 5))
    write_nifti("complex.nii", noise(3, 4, dtype="complex64"))
    write_mha("flat.mha", noise(3, 4), ElementSpacing="1 0")
    causes = {
        "absent.nii": "No such file",
        "line\nbreak.nii": "No such file",
        "folder": "no DICOM files",
        "notes.txt": "format is unknown",
        "series.nii": "2 time points",
        "series.mha": "2 time points",
        "complex.nii": "COMPLEX64",
        "flat.mha": "spacing 1 x 0",
    }
    for name, cause in causes.items():
        assert cause in refusal(name, "out.mha")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "OUT is required"),
        (["o.mha", "--sigma", "-1"], "--sigma"),
        (["o.mha", "--sigma", "nan"], "--sigma"),
        (["o.mha", "--sigma", "1,2,3,4"], "--sigma"),
        (["o.mha", "--threshold", "1"], "--split-objects"),
        (["o.mha", "--threads", "0"], "--threads"),
        (["o.mha", "--backend", "tpu"], "--backend"),
        (["o.mha", "--label-type", "uint8"], "--label-type"),
        (["o.mha", "--colour"], "--colour"),
        (["o.mha", "--mask", ""], "--mask"),
        (["o.mha", "--memory", "0"], "--memory"),
        (["o.mha", "--memory", "12Q"], "--memory"),
        (["o.mha", "--scratch", "absent"], "create it or choose another scratch folder"),
        (["o.mha", "--level", "-1"], "--level"),
        (["o.mha", "--min-size", "-1"], "--min-size"),
        (["o.mha", "--regions", "0"], "--regions"),
        (["o.mha", "--markers", "m.mha", "--level", "1"], "--markers"),
        (["o.mha", "--split-objects", "--relief"], "--split-objects"),
        (["o.mha", "--mean", "o.mha"], "also OUT"),
        (["###.png"], "folder of their own"),
        (["o.jpg"], "lossy"),
        (["o.xyz"], "no known format"),
        (["o.png", "--label-type", "uint32"], "PNG cannot hold uint32"),
        (["absent/o.mha"], "folder does not exist"),
        (["o.mha", "--table", "absent/t.csv"], "--table"),
        (["o.mha", "--report", "."], "--report"),
        (["o.mha", "--preview", "p.jpg"], "--preview"),
        (["o.png", "--preview", "./o.png"], "also OUT"),
    ],
)
def test_wrong_usage_is_refused_before_the_input_is_opened(arguments: list[str], cause: str) -> None:
    assert cause in refusal("absent.mha", *arguments)


@pytest.mark.parametrize("arguments", [[], ["watersheds"]])
def test_missing_or_unknown_command(arguments: list[str]) -> None:
    result = run(*arguments)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "--help" in result.stderr


def test_inputs_are_never_overwritten() -> None:
    Path("link.mha").symlink_to("in.mha")
    make("x.mhd")
    make("x.png")
    for arguments in (
        ["in.mha", "./in.mha"],
        ["in.mha", "link.mha"],
        ["in.mha", "o.mha", "--table", "in.mha"],
        ["in.mha", "x.png", "--mask", "x.png"],
        ["in.mha", "o.mha", "--markers", "x.png", "--mean", "x.png"],
        ["x.mhd", "x.nhdr"],  # Both keep their samples in x.raw.
    ):
        assert "would overwrite the input" in refusal(*arguments)


def test_grid_that_the_format_cannot_hold() -> None:
    write_mha("volume.mha", noise(2, 3, 4))
    assert "PNG cannot hold" in refusal("volume.mha", "o.png")
    write_mha("long.mha", noise(1, 40000))
    assert "NIfTI cannot hold" in refusal("long.mha", "o.nii")


@pytest.mark.parametrize(
    "change", [{"DimSize": "60 70"}, {"Offset": "0.5 0"}, {"ElementSpacing": "1 1.1"}, {"TransformMatrix": "-1 0 0 1"}]
)
def test_further_image_on_another_grid_is_refused_before_any_voxel_is_decoded(change: dict[str, str]) -> None:
    write_mha("in.mha", read("in.mha"), compress=True, ElementSpacing="1 1 1")
    Path("in.mha").write_bytes(Path("in.mha").read_bytes()[:-2000])  # Decoding it would give another error.
    write_mha("other.mha", noise(60, 70), False, **change)
    for command, *arguments in (
        ["watershed", "o.mha", "--mask"],
        ["watershed", "o.mha", "--markers"],
        ["grow", "o.mha", "--scale", "5", "--zones"],
        ["nuclei", "o.mha", "--stain", "fluorescence", "--probability"],
        ["tune"],
        ["score"],
    ):
        assert "another grid" in refusal("in.mha", *arguments, "other.mha", command=command)


@pytest.mark.parametrize("name", WRITTEN)
def test_full_disk_keeps_the_earlier_output(name: str) -> None:
    skip_tiff_without_gdal(name)
    size = make(name).stat().st_size
    for limit in (0, size // 2, size - 1):
        assert "cannot write" in refusal("in.mha", name, "--relief", status=1, **limit_file_size(limit))


def test_full_disk_is_noticed_in_any_strip_of_a_tiff() -> None:
    skip_tiff_without_gdal("o.tif")
    write_mha("in.mha", np.kron(noise(12, 14), np.ones((50, 50), "uint8")))
    watershed("in.mha", "o.tif", "--relief")
    size = Path("o.tif").stat().st_size
    for limit in range(size // 8, size, size // 8):
        assert "cannot write" in refusal("in.mha", "o.tif", "--relief", status=1, **limit_file_size(limit))


def test_failed_side_output_keeps_the_earlier_output() -> None:
    Path("o.mha").write_text("earlier")
    assert "t.csv" in refusal("in.mha", "o.mha", "--relief", "--table", "t.csv", status=1, **limit_file_size(20000))


@pytest.mark.parametrize(
    ("number", "name"),
    [(signal.SIGINT, "x.mhd"), (signal.SIGTERM, "x.h5"), (signal.SIGHUP, "x.tif")]
    + [(signal.SIGKILL, "x.mhd"), (signal.SIGKILL, "x.tif")],
)
def test_interruption_keeps_the_earlier_output(number: signal.Signals, name: str) -> None:
    skip_tiff_without_gdal(name)
    if number == signal.SIGKILL:
        try:
            os.close(os.open(".", os.O_TMPFILE | os.O_RDWR))
        except OSError:
            pytest.skip("this file system has no nameless files")
    make(name)
    write_mha("in.mha", noise(200, 200))
    before = folder_contents()
    with subprocess.Popen(
        [BIN / "cudaseg", "watershed", "in.mha", name, "--relief", "--table", "-"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A test run in the background inherits an ignored SIGINT, which the program would respect.
        preexec_fn=lambda: None if number == signal.SIGKILL else signal.signal(number, signal.SIG_DFL),
    ) as process:
        # A table that overfills its pipe holds the program at a known point: labels staged, nothing published.
        assert process.stdout
        assert process.stderr
        assert process.stdout.read(5) == b"label"
        process.send_signal(number)
        assert process.stderr.read() == (b"" if number == signal.SIGKILL else b"cudaseg: error: interrupted\n")
    assert process.returncode == -number
    assert folder_contents() == before
