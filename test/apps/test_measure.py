# SPDX-License-Identifier: Apache-2.0
"""cudaseg measure."""

import csv
import re
from pathlib import Path

import image_files
import numpy as np
import pytest
import tifffile
from image_files import write_mha
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from program import peak_mib, refusal, run, skip_tiff_without_gdal, succeed
from scipy import ndimage

LABELS = np.kron(image_files.noise(3, 4, 5) % 7, np.ones((3, 5, 9), "uint8")).astype("uint16") * 1000
IMAGE = image_files.noise(9, 20, 45).astype("float32") / 7


def table(*arguments, **options):
    succeed("measure", *arguments, "--table", "t.csv", **options)
    return np.genfromtxt("t.csv", delimiter=",", names=True, ndmin=1)


def refused(*arguments):
    return refusal(*arguments, command="measure")


def test_two_squares():
    write_mha("l.mha", np.array([[5, 5, 9, 9], [5, 5, 9, 9]], "int8"), ElementSpacing="2 3")
    write_mha("i.mha", np.array([[1, 3, 8, np.nan], [1, 3, 6, np.nan]], "float32"), ElementSpacing="2 3")
    result = succeed("measure", "l.mha", "i.mha", "--table", "t.csv", "--contacts", "c.csv")
    assert (result.stdout, result.stderr) == ("2 labels and 1 contact in 'l.mha', measured on cpu\n", "")
    assert Path("c.csv").read_text() == "label_a,label_b,faces,area,flat_area,pass_1\n5,9,2,6,6,6\n"
    names = "label pixels area min_i max_i centroid_x major_axis border_contact mean_1 std_1 min_1 max_1 sum_1 pixels_1"
    rows = [" ".join(row[name] for name in names.split()) for row in csv.DictReader(Path("t.csv").read_text().split())]
    assert rows == ["5 4 24 0 1 1 6 14 2 1 1 3 8 4", "9 4 24 2 3 5 6 14 7 1 6 8 14 2"]


def test_channels_are_numbered_through_the_images_and_can_be_chosen():
    bands = np.stack([IMAGE, IMAGE * 2, IMAGE * 3], -1)
    write_mha("l.mha", LABELS)
    write_mha("a,b.mha", IMAGE + 1)
    Path("bands.nrrd").write_bytes(image_files.nrrd_of_bands(bands))
    means = ndimage.mean(IMAGE, LABELS, np.unique(LABELS[LABELS > 0]))
    found = table("l.mha", "bands.nrrd", "a,b.mha")
    assert_allclose([found[f"mean_{c}"] for c in (1, 2, 3, 4)], [means, 2 * means, 3 * means, means + 1], rtol=1e-6)
    result = run("measure", "l.mha", "a,b.mha", "--channel", "3,1", "bands.nrrd", "--table", "-")
    assert "'bands.nrrd' is in the columns that end in _2 (channel 3), _3 (channel 1)" in result.stderr
    assert_array_equal(np.genfromtxt(result.stdout.split(), delimiter=",", names=True)["mean_2"], found["mean_3"])
    assert "3 channels" in refused("l.mha", "bands.nrrd", "--channel", 4, "--table", "u.csv")


def test_the_spacing_comes_from_the_option_or_the_file_that_has_one():
    Image.fromarray(LABELS[0]).save("l.png")
    write_mha("i.mha", IMAGE[0], ElementSpacing="0.5 4")
    found = table("l.png", "i.mha")
    assert_array_equal(found["area"], found["pixels"] * 2)
    assert "taking that of 'i.mha', 0.5 x 4" in succeed("measure", "l.png", "i.mha", "--table", "t.csv").stderr
    assert_array_equal(table("l.png", "i.mha", "--spacing", "3,5")["area"], found["pixels"] * 15)
    assert_array_equal(table("l.png")["area"], found["pixels"])


def test_a_cropped_segmentation_is_measured_in_its_image_and_keeps_its_names_as_text():
    write_mha("i.mha", IMAGE)
    fields = "space: left-posterior-superior\nspace directions: (1,0,0) (0,1,0) (0,0,1)\nspace origin: (4,3,2)\n"
    fields += 'Segment0_LabelValue:=1\nSegment0_Name:==1+1, "left"\n'
    Path("s.seg.nrrd").write_bytes(image_files.nrrd_bytes(np.ones((2, 3, 4), "uint8"), fields=fields))
    (row,) = csv.DictReader(run("measure", "s.seg.nrrd", "i.mha", "--table", "-").stdout.splitlines())
    assert (row["min_i"], row["border_pixels"], row["name"]) == ("4", "0", '\'=1+1, "left"')
    assert_allclose(float(row["sum_1"]), IMAGE[2:4, 3:6, 4:8].sum(dtype=float), rtol=1e-14)


def test_no_data_and_a_pipe():
    write_mha("i.mha", np.array([[2, 4, 255]], "uint8"))
    Path("l.nrrd").write_bytes(image_files.nrrd_bytes(np.full((1, 3), 2**63 + 1, "uint64")))
    with Path("l.nrrd").open("rb") as pipe:
        assert table("-", "i.mha", "--no-data", 255, stdin=pipe)["mean_1"] == 3
    assert f"\n{2**63 + 1},3," in Path("t.csv").read_text()


def test_the_gpu_writes_the_same_files():
    write_mha("l.mha", LABELS)
    write_mha("i.mha", IMAGE)
    for backend in ("cpu", "cuda"):
        outputs = "--table", f"{backend}.csv", "--contacts", f"{backend}-pairs.csv"
        assert succeed("measure", "l.mha", "i.mha", *outputs, "--backend", backend, emulated=True).stdout.endswith(
            backend + "\n"
        )
    assert Path("cpu.csv").read_text() == Path("cuda.csv").read_text()
    assert Path("cpu-pairs.csv").read_text() == Path("cuda-pairs.csv").read_text()


def test_a_budget_is_kept_and_changes_nothing():
    random = np.random.default_rng(0)
    write_mha(
        "l.mha", np.kron(random.permutation(40 * 32 * 32).reshape(40, 32, 32), np.ones((4, 6, 6), int)).astype("int32")
    )
    write_mha("i.mha", random.random((160, 192, 192), "float32"))
    write_mha("tiny.mha", LABELS)
    inputs = "l.mha", "i.mha"
    need = re.search(r"--memory (\d+M)", refused(*inputs, "--table", "t.csv", "--memory", "100K"))[1]
    succeed("measure", *inputs, "--table", "a.csv", "--contacts", "a-pairs.csv")
    succeed("measure", *inputs, "--table", "b.csv", "--memory", need, "--threads", 1)
    used = peak_mib("measure", *inputs, "--table", "c.csv", "--contacts", "c-pairs.csv", "--memory", "12M")
    assert used - peak_mib("measure", "tiny.mha", "--table", "tiny.csv") < 12
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes() == Path("c.csv").read_bytes()
    assert Path("a-pairs.csv").read_bytes() == Path("c-pairs.csv").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ("l.mha", "--table"),
        ("l.mha --table t.csv --contacts t.csv", "t.csv"),
        ("l.mha --table l.mha --overwrite", "l.mha"),
        ("l.mha i.mha --table link.csv --overwrite", "i.mha"),
        ("l.mha absent.mha --table t.csv", "absent.mha"),
        ("i.mha l.mha --table t.csv", "use whole numbers from 0"),
        ("negative.mha --table t.csv", "holds -1"),
        ("l.mha small.mha --table t.csv", "is on another grid than 'l.mha': its size"),
        ("l.mha i.mha moved.mha --table t.csv", "'moved.mha' is on another grid"),
        ("l.mha --table t.csv --channel 1", "needs an image"),
        ("l.mha i.mha --table t.csv --time 2", "1 time point"),
        ("- - --table t.csv", "standard input"),
    ],
)
def test_refusals_leave_everything_as_it_was(arguments, text):
    write_mha("l.mha", LABELS)
    write_mha("i.mha", IMAGE, Offset="1 0 0")
    write_mha("negative.mha", LABELS.astype("int16") - 1)
    write_mha("small.mha", IMAGE[1:])
    write_mha("moved.mha", IMAGE, Offset="2 0 0")
    Path("link.csv").symlink_to("i.mha")
    Path("t.csv").write_text("earlier")
    assert text in refused(*arguments.split())


def test_booleans_that_tifffile_saved_are_not_inverted():
    skip_tiff_without_gdal("m.tif")
    tifffile.imwrite("m.tif", np.arange(40).reshape(5, 8) < 11)
    assert table("m.tif")["pixels"].tolist() == [11]
    tifffile.imwrite("m.tif", np.arange(80).reshape(2, 5, 8) < 11)
    assert table("m.tif")["pixels"].tolist() == [11]
    tifffile.imwrite("m.tif", np.arange(40).reshape(5, 8) < 11, metadata=None)
    assert "MinIsWhite" in succeed("measure", "m.tif", "--table", "t.csv").stderr


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_fourth_channel_is_no_alpha_however_it_is_compressed(compression):
    skip_tiff_without_gdal("c.tif")
    channels = image_files.noise(4, 6, 7)
    channels[3] = 255 * (channels[3] > 30)
    tifffile.imwrite("c.ome.tif", channels, photometric="minisblack", metadata={"axes": "CYX"}, compression=compression)
    write_mha("l.mha", np.ones((6, 7), "uint8"))
    assert_allclose(table("l.mha", "c.ome.tif")["mean_4"], channels[3].mean())


def test_a_png_of_labels_takes_the_resolution_of_its_image():
    skip_tiff_without_gdal("g.tif")
    Image.fromarray(np.ones((6, 7), "uint8")).save("l.png")
    tifffile.imwrite("g.tif", image_files.noise(6, 7), resolution=(1000, 1000), resolutionunit="CENTIMETER")
    assert_allclose(table("l.png", "g.tif")["area"], 42 * 0.01**2)
