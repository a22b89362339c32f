# SPDX-License-Identifier: Apache-2.0
"""--table, --preview, --report and the progress bar."""

import json
import os
import pty
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from image_files import noise, read, write_mha, write_nifti
from numpy.testing import assert_allclose, assert_array_equal
from program import BIN, refusal, report, segment, segment_array, skip_tiff_without_gdal, watershed


def outlines(picture: np.ndarray) -> np.ndarray:
    """Outlines are the only yellowish pixels over a grey input."""
    return np.asarray(picture[..., 0] > picture[..., 2])


def test_table_of_a_literal_image() -> None:
    write_mha("in.mha", np.array([[0, 3, 9, 1], [1, 4, 8, 2]], "uint8"), ElementSpacing="0.5 3", Offset="10 20")
    watershed("in.mha", "out.mha", "--relief", "--table", "t.csv", env={"LC_ALL": "de_DE.UTF-8"})
    assert Path("t.csv").read_text().splitlines() == [
        "label,voxels,volume,min_i,min_j,min_k,max_i,max_j,max_k,centroid_x,centroid_y,centroid_z,mean",
        "1,4,6,0,0,0,1,1,0,10.25,21.5,0,2",
        "2,4,6,2,0,0,3,1,0,11.25,21.5,0,5",
    ]


def test_table_of_an_oblique_volume_agrees_with_numpy() -> None:
    values = noise(40, 60, 70, dtype="int16")
    affine = np.array([[0, -2, 0, 5], [0.5, 0, 0, 6], [0, 0, 3, 7], [0, 0, 0, 1]])
    write_nifti("in.nii", values, affine)
    labels = segment("in.nii", "--sigma", 0, "--table", "t.csv", "--threads", 1).ravel() - 1
    table = np.loadtxt("t.csv", delimiter=",", skiprows=1)
    voxels = np.bincount(labels)
    index = np.indices(values.shape)[::-1].reshape(3, -1).T
    lowest, highest = np.full((len(voxels), 3), 999), np.zeros((len(voxels), 3), int)
    np.minimum.at(lowest, labels, index)
    np.maximum.at(highest, labels, index)
    lps = (index @ affine[:3, :3].T + affine[:3, 3]) * [-1, -1, 1]
    means = [np.bincount(labels, column) / voxels for column in (*lps.T, values.ravel())]
    expected = np.column_stack([np.arange(len(voxels)) + 1, voxels, voxels * 3, lowest, highest, *means])
    assert len(table) > 4 * 4096, "the table should span more than one batch"
    assert_allclose(table, expected, atol=1e-9)


@pytest.mark.parametrize("name", ["m.mha", "m.nii.gz", "m.nrrd", "m.tif", "m.png"])
def test_mean_paints_each_region(name: str) -> None:
    skip_tiff_without_gdal(name)
    write_mha("mask.mha", np.array([[1, 1, 1, 1, 0], [1, 1, 1, 1, 0]], "uint8"))
    segment_array(
        np.array([[0, 3, 9, 1, 7], [1, 5, 9, 4, 7]], "uint8"), "--relief", "--mask", "mask.mha", "--mean", name
    )
    expected = np.array([[2.25, 2.25, 5.75, 5.75, 0]] * 2, "float32")
    if name == "m.png":
        expected = expected.round().astype("uint8")
    assert_array_equal(read(name), expected, strict=True)


def test_mean_that_png_cannot_hold() -> None:
    write_mha("in.mha", noise(3, 3, dtype="int16"))
    assert "means of int16" in refusal("in.mha", "o.mha", "--mean", "m.png")


def test_preview_outlines_the_boundary_and_nothing_else() -> None:
    image = np.zeros((16, 32), "uint8")
    image[:, 8:] = 100
    segment_array(image, "--preview", "p.png")
    picture = read("p.png")
    assert picture.shape == (256, 512, 3)
    assert_array_equal(outlines(picture), np.indices((256, 512))[1] == 127)
    assert (picture[:, :127] == 0).all()
    assert (picture[:, 128:] == 255).all()


def test_preview_of_a_volume_has_three_slices_at_true_aspect_with_the_head_up() -> None:
    image = np.zeros((4, 16, 32), "uint8")
    image[3] = 200
    write_mha("in.mha", image, ElementSpacing="1 1 4")
    watershed("in.mha", "out.mha", "--relief", "--preview", "p.png")
    picture = read("p.png")[..., 0]
    assert picture.shape == (256, 512 + 8 + 512 + 8 + 256)
    assert not picture[:, :512].any()
    for column in (600, 1100):
        assert picture[:, column].tolist() == [255] * 64 + [0] * 192


def test_preview_shows_each_marker_in_the_colour_that_viewers_get() -> None:
    write_mha("markers.mha", np.array([[3, 0, 0, 0, 0, 0, 0, 7]] * 4, "uint8"))
    image = np.array([[0, 0, 0, 9, 9, 0, 0, 0]] * 4, "uint8")
    segment_array(image, "--relief", "--markers", "markers.mha", "--preview", "p.png", "--itksnap-labels", "l.txt")
    colours = np.loadtxt("l.txt", usecols=(1, 2, 3))[-2:]
    assert_allclose(read("p.png")[10, [10, -10]], 0.35 * colours, atol=1)


def test_preview_enlarges_small_regions() -> None:
    segment_array(noise(150, 150), "--relief", "--preview", "p.png")
    assert 0.02 < outlines(read("p.png")).mean() < 0.2


def test_report_accounts_for_the_run() -> None:
    write_mha("in.mha", noise(6, 7, 8, dtype="int16"))
    start = time.monotonic()
    facts = report("in.mha", "out.mha", "--backend", "cpu")
    assert 0 < sum(facts["seconds"].values()) < time.monotonic() - start
    assert all(facts["seconds"][part] > 0 for part in ("read", "compute", "write"))
    assert facts["labels"] == read("out.mha").max()
    assert (facts["size"], facts["pixel_type"], facts["label_type"]) == ([8, 7, 6], "int16", "uint32")


@pytest.mark.parametrize("name", ['a "b" \\ é\t.mha', os.fsdecode(b"latin\xe9.mha")])
def test_report_is_json_for_any_file_name(name: str) -> None:
    write_mha(name, noise(4, 4))
    assert report(name, "out.mha")["input"] == os.fsencode(name).decode(errors="replace")


def test_report_can_go_to_standard_output() -> None:
    write_mha("in.mha", np.zeros((2, 2), "uint8"))
    assert json.loads(watershed("in.mha", "out.mha", "--quiet", "--report", "/dev/stdout").stdout)["labels"] == 1


def test_progress_bar_appears_on_a_terminal_unless_quiet() -> None:
    write_mha("in.mha", noise(8, 8))

    def shown(*options: str) -> bytes:
        screen, terminal = pty.openpty()
        command = [str(BIN / "cudaseg"), "watershed", "in.mha", "out.mha", *options]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
        os.write(terminal, b"$")
        text = b""
        while not text.endswith(b"$"):
            text += os.read(screen, 4096)
        os.close(terminal)
        os.close(screen)
        return text[:-1]

    bar = shown()
    assert b"% watershed" in bar
    assert bar.endswith(b" \r"), "the bar should be erased at the end"
    assert shown("--quiet") == b""
