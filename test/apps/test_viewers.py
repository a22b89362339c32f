# SPDX-License-Identifier: Apache-2.0
"""Segmentations for Slicer, and label descriptions and workspaces for ITK-SNAP."""

import os
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import SimpleITK
import slicerio
import tifffile
import tissue
from image_files import noise, read, write_dicom, write_mha, write_nifti
from PIL import Image
from program import refusal, succeed, watershed
from slicer_client import COMMANDS

SNAP = ["--itksnap-labels", "labels.txt", "--itksnap-workspace", "work.itksnap"]


def read_descriptions(path):
    """The name and colour of each label."""
    lines = Path(path).read_text().splitlines()
    assert lines[1] == "# ITK-SnAP Label Description File"
    clear, *rows = (shlex.split(line) for line in lines if not line.startswith("#"))
    assert clear == ["0"] * 7 + ["Clear Label"]
    assert all(row[4:7] == ["1", "1", "1"] for row in rows)
    return {int(row[0]): (row[7], tuple(map(int, row[1:4]))) for row in rows}


def read_colour_table(path):
    """The name and colour of each label."""
    clear, *rows = (line.split(" ") for line in Path(path).read_text().splitlines() if not line.startswith("#"))
    assert clear == ["0", "Background", "0", "0", "0", "0"]
    assert all(row[5:] == ["255"] for row in rows)
    return {int(row[0]): (row[1].replace("_", " "), tuple(map(int, row[2:5]))) for row in rows}


def read_registry(element):
    assert element.tag in ("registry", "folder")
    return {child.get("key"): child.get("value") if child.tag == "entry" else read_registry(child) for child in element}


def read_workspace(path):
    """Its two layers, and the name and colour of each label."""
    assert Path(path).read_bytes().startswith(b"<?xml")
    registry = read_registry(ElementTree.parse(path).getroot())
    assert registry["SaveLocation"] == str(Path(path).parent.resolve())
    assert registry["Version"].isdigit()
    assert list(registry["Layers"]) == ["Layer[000]", "Layer[001]"]
    image, labels = registry["Layers"].values()
    assert (image["Role"], labels["Role"]) == ("MainRole", "SegmentationRole")
    table = image["ProjectMetaData"]["IRIS"]["LabelTable"]
    rows = [table[f"Element[{i}]"] for i in range(int(table["NumberOfElements"]))]
    assert all((row["Flags"], row["Alpha"]) == ("1 1", "255") for row in rows)
    return image, labels, {int(row["Index"]): (row["Label"], tuple(map(int, row["Color"].split()))) for row in rows}


def read_segmentation(path):
    segmentation = slicerio.read_segmentation(path)
    assert segmentation["masterRepresentation"] == "Binary labelmap"
    segments = segmentation["segments"]
    assert len({segment["id"] for segment in segments}) == len(segments)
    extent = [end for length in segmentation["voxels"].shape for end in (0, length - 1)]
    assert all((segment["layer"], segment["extent"]) == (0, extent) for segment in segments)
    return segmentation, {s["labelValue"]: (s["name"], tuple(round(255 * c) for c in s["color"])) for s in segments}


CASES = [
    ("watershed", "Basin", ["--regions", 40]),
    ("watershed", "Basin", ["--markers", "markers.mha"]),
    ("grow", "Segment", ["--scale", 30, "--compress"]),
    ("nuclei", "Nucleus", ["--mpp", 0.25, "--label-type", "uint16"]),
    ("raytrace", "Region", ["--sparse", "--unvisited", 5000]),
]


@pytest.mark.parametrize(("command", "noun", "arguments"), [case for case in CASES if case[0] in COMMANDS])
def test_each_label_has_one_name_and_colour_in_every_file(command, noun, arguments):
    Image.fromarray(tissue.draw(80, 120, tissue.grid(80, 120))[0]).save("in.png")
    markers = np.zeros((80, 120), "uint16")
    markers[20, 20], markers[60, 60], markers[0, 0] = 65535, 4, 300
    write_mha("markers.mha", markers)
    succeed(command, "in.png", "plain.mha", *arguments)
    succeed(command, "in.png", "out.seg.nrrd", *arguments, *SNAP, "--slicer-colours", "colours.ctbl")
    labels = read("plain.mha")
    segmentation, legend = read_segmentation("out.seg.nrrd")
    assert np.array_equal(segmentation["voxels"].T, labels[None])
    assert list(legend) == np.unique(labels[labels > 0]).tolist()
    assert all(name == f"{noun} {label}" for label, (name, _) in legend.items())
    assert len({colour for _, colour in legend.values()}) == len(legend) > 2
    assert read_descriptions("labels.txt") == read_workspace("work.itksnap")[2] == legend
    assert read_colour_table("colours.ctbl") == legend
    assert read_workspace("work.itksnap")[0]["ProjectMetaData"]["Files"]["Grey"]["Dimensions"] == "120 80 1"


@pytest.mark.parametrize(("name", "read_back"), [("left  kidney\t1 2", "left kidney 1 2"), ("''", "'' ")])
def test_a_markers_name_stays_one_field_of_a_colour_table(name, read_back):
    write_mha("in.mha", noise(1, 4, 5))
    markers = SimpleITK.GetImageFromArray(np.ones((1, 4, 5), "uint8"))
    for key, value in {"ID": "a", "Name": name, "LabelValue": "1", "Layer": "0", "Color": "1 0 0"}.items():
        markers.SetMetaData(f"Segment0_{key}", value)
    SimpleITK.WriteImage(markers, "markers.seg.nrrd")
    watershed("in.mha", "out.mha", "--markers", "markers.seg.nrrd", "--slicer-colours", "colours.ctbl")
    assert read_colour_table("colours.ctbl") == {1: (read_back, (255, 0, 0))}


@pytest.mark.parametrize("name", ["out.seg.nrrd", "out.seg.nhdr", "ÉTÉ 1.SEG.NRRD"])
def test_a_segmentation_lies_where_its_volume_does(name):
    affine = np.array([[0, 0.6, 1.6, 10], [0.5, 0, 0, -20], [0, 0.8, -1.2, 30], [0, 0, 0, 1]])
    write_nifti("in.nii", noise(40, 50, 60), affine)
    watershed("in.nii", "plain.mha", "--regions", 9)
    watershed("in.nii", name, "--regions", 9, "--memory", "6M")
    segmentation, legend = read_segmentation(name)
    assert segmentation["ijkToLPS"] == pytest.approx(np.diag([-1, -1, 1, 1]) @ affine, abs=1e-5)
    assert np.array_equal(segmentation["voxels"].T, read("plain.mha"))
    assert len(legend) == 9
    image = SimpleITK.ReadImage(name, imageIO="NrrdImageIO")
    assert image.GetMetaData("Segment8_Name") == "Basin 9"
    watershed("in.nii", "masked.mha", "--mask", name)  # It is still an image.


def test_no_label_at_all():
    write_mha("in.mha", noise(5, 6))
    write_mha("none.mha", np.zeros((5, 6), "uint8"))
    watershed("in.mha", "out.seg.nrrd", "--mask", "none.mha", *SNAP)
    assert read_segmentation("out.seg.nrrd")[1] == read_descriptions("labels.txt") == {}
    assert read_workspace("work.itksnap")[2] == {}


def test_each_scale_has_its_own_files():
    write_mha("in.mha", noise(20, 30))
    succeed("grow", "in.mha", "out.seg.nrrd", "--scale", "5,12", *SNAP)
    for scale in (5, 12):
        _, labels, legend = read_workspace(f"work_{scale}.itksnap")
        assert labels["AbsolutePath"] == str(Path(f"out_{scale}.seg.nrrd").resolve())
        assert legend == read_segmentation(labels["AbsolutePath"])[1] == read_descriptions(f"labels_{scale}.txt")


def test_a_workspace_names_files_exactly():
    folder = Path("a \"b\" & <c> 'é' 頭\tz")
    folder.mkdir()
    write_mha("blob", noise(5, 6))
    (folder / "in.mha").symlink_to("../blob")
    watershed(folder / "in.mha", "./o&o.nii.gz", "--itksnap-workspace", folder / "W.ITKSNAP")
    image, labels, _ = read_workspace(folder / "W.ITKSNAP")
    assert image["AbsolutePath"] == str(folder.resolve() / "in.mha")
    assert labels["AbsolutePath"] == str(Path.cwd().resolve() / "o&o.nii.gz")


def test_a_workspace_opens_a_dicom_folder_as_a_series():
    for z in range(3):
        write_dicom(f"ct/slice{z}", noise(6, 8), f"0\\0\\{z}")
    Path("ct/README.txt").write_text("not an image")
    write_dicom("ct/contours", noise(6, 8), "0\\0\\0", kind="1.2.840.10008.5.1.4.1.1.481.3")
    watershed("ct/", "out.nii.gz", *SNAP)
    image, _, _ = read_workspace("work.itksnap")
    assert image["AbsolutePath"] == str(Path("ct/slice0").resolve())
    assert image["IOHints"] == {"Format": "DICOM Image Series"}
    assert image["ProjectMetaData"]["Files"]["Grey"]["Dimensions"] == "8 6 3"


@pytest.mark.parametrize(
    ("arguments", "dtype"),
    [([], "uint32"), (SNAP[:2], "uint16"), (SNAP[2:], "uint16"), ([*SNAP, "--label-type", "uint32"], "uint32")],
)
def test_a_tiff_for_itksnap_has_16_bits(arguments, dtype):
    write_mha("in.mha", noise(5, 6))
    watershed("in.mha", "out.tif", *arguments)
    assert tifffile.imread("out.tif").dtype == dtype


def pits(count):
    write_mha("in.mha", np.tile(np.array([[0, 1]], "uint8"), count))


def test_itksnap_holds_65535_labels():
    pits(65535)
    watershed("in.mha", "out.mha", "--relief", "--itksnap-labels", "labels.txt")
    assert Path("labels.txt").read_text().endswith('"Basin 65535"\n')
    pits(65536)
    for arguments in (SNAP[:2], SNAP[2:]):
        message = refusal("in.mha", "out.mha", "--relief", *arguments)
        assert "65536 labels are too many for ITK-SNAP" in message
        assert "--level or --regions" in message
    assert "raise --scale" in refusal("in.mha", "out.mha", "--scale", 0, *SNAP, command="grow")
    assert "--level or --regions" in refusal("in.mha", "out.seg.nrrd", "--relief")


@pytest.mark.parametrize("name", ["out.seg.nrrd", "out.seg.nhdr"])
def test_a_segmentation_of_many_labels_is_read_back(name):
    pits(5000)
    watershed("in.mha", name, "--relief")
    watershed("in.mha", "plain.mha", "--relief")
    watershed("in.mha", "again.mha", "--relief", "--markers", name)
    assert np.array_equal(read("again.mha"), read("plain.mha"))


def test_many_segments_get_a_note():
    pits(2001)
    assert "slow to open 2001 segments" in watershed("in.mha", "out.seg.nrrd", "--relief").stderr


@pytest.mark.parametrize(
    ("value", "arguments"),
    [(65536, ["o.mha", *SNAP]), (2**31, ["o.seg.nrrd"]), (10**6 + 1, ["o.mha", "--slicer-colours", "c.ctbl"])],
)
def test_a_label_that_is_too_large(value, arguments):
    write_mha("in.mha", noise(1, 2))
    write_mha("markers.mha", np.array([[1, value]], "uint32"))
    assert f"labels up to {value} do not fit" in refusal("in.mha", *arguments, "--markers", "markers.mha")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-", "o.mha", *SNAP], "cannot name a pipe"),
        (["absent.mha", "-", *SNAP], "cannot name a pipe"),
        (["absent.mha", "o/###.png", *SNAP], "folder of slices"),
        (["slices", "o.mha", *SNAP], "only if it holds a DICOM series"),
        (["absent.mha", "o.mha", "--itksnap-workspace", "w.xml"], "end the name in .itksnap"),
        (["absent.mha", "o.seg.nrrd", "--label-type", "uint64"], "cannot hold uint64"),
        *(
            ([os.fsdecode(name + b".mha"), "o.mha", *SNAP], "not UTF-8")
            for name in (b"\xe9t\xe9", b"\x01", b"\xc0\xaf", b"\xed\xa0\x80", b"\xef\xbf\xbe", b"\xf4\x90\x80\x80")
        ),
    ],
)
def test_what_a_viewer_could_not_open_is_refused_early(arguments, cause):
    Path("slices").mkdir()
    Image.fromarray(noise(5, 6)).save("slices/0.png")
    assert cause in refusal(*arguments)
