# SPDX-License-Identifier: Apache-2.0
"""The modules and the command's files in 3D Slicer's own logic."""

import csv
from pathlib import Path

import numpy as np
import pytest
import SimpleITK
import slicer
import tissue
from PIL import Image
from program import succeed
from slicer_host import MODULES, Slicer, array_of, columns_of
from vtkmodules.vtkCommonMath import vtkMatrix4x4

COMMANDS = ["watershed", "grow", "nuclei"] + (["raytrace"] if (MODULES / "CudaSegRaytrace").exists() else [])
QUARTER_MICROMETRE = (0.00025, 0.00025, 1)


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    started = Slicer(tmp_path_factory.mktemp("slicer"))
    yield started
    started.close()


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, "uint8")


def stained():
    return tissue.draw(80, 120, tissue.grid(80, 120))[0]


def read(path):
    return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))


def matrix_of(node):
    matrix = vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    return np.reshape(matrix.GetData(), (4, 4))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_picture_gets_the_labels_and_the_numbers_of_the_command(host, command):
    table = host.node("Table")
    picture = host.volume(stained()[None], QUARTER_MICROMETRE, "VectorVolume")
    labels, module = host.run(command, input=picture, table=table)

    Image.fromarray(stained()).save("in.png")
    succeed(command, "in.png", "direct.mha", "--spacing", "0.00025,0.00025", "--table", "direct.csv")
    assert np.array_equal(array_of(labels), read("direct.mha")[None])
    with open("direct.csv") as file:
        rows = list(csv.DictReader(file))
    assert int(module.GetParameterAsString("label_count")) == len(rows) > 1
    columns = columns_of(table)
    assert [name for name, column in columns.items() if not isinstance(column, np.ndarray)] == []
    assert columns["label"].dtype.kind in "iu"
    counted = [name for name in rows[0] if name in ("label", "voxels", "pixels") or name.startswith("mean")]
    for name in counted:
        assert columns[name].tolist() == pytest.approx([float(row[name]) for row in rows])


def test_a_table_node_takes_the_columns_of_each_run(host):
    table, picture = host.node("Table"), host.volume(stained()[None], QUARTER_MICROMETRE, "VectorVolume")
    for command in ("watershed", "nuclei", "grow"):
        host.run(command, input=picture, table=table)
        assert all(isinstance(column, np.ndarray) for column in columns_of(table).values())
    assert "voxels" not in columns_of(table)


def test_an_oblique_volume_keeps_its_place(host):
    volume = host.volume(noise(12, 20, 30), (0.5, 0.75, 2))
    volume.SetOrigin(1, -2, 3.5)
    volume.SetIJKToRASDirections(0, 1, 0, 0.8, 0, 0.6, 0.6, 0, -0.8)
    mean = host.node("ScalarVolume")
    labels, _ = host.run("watershed", input=volume, regions=5, mean=mean)
    assert np.unique(array_of(labels)).tolist() == [1, 2, 3, 4, 5]
    assert len(np.unique(array_of(mean))) == 5
    assert matrix_of(labels) == pytest.approx(matrix_of(volume))


def test_an_alpha_band_leaves_pixels_out(host):
    opacity = np.full((80, 120), 255, "uint8")
    opacity[:, 80:] = 0
    picture = host.volume(np.dstack([stained(), opacity])[None], QUARTER_MICROMETRE, "VectorVolume")
    labels, module = host.run("nuclei", input=picture)
    assert np.unique(array_of(labels)).tolist() == [0, 1, 2, 3, 4]
    assert not array_of(labels)[..., 80:].any()
    assert "blue and alpha" in module.GetParameterAsString("notes")


def drawn_colours(labels):
    """The colour in which Slicer draws each voxel."""
    display = labels.GetDisplayNode()
    display.SetInputImageDataConnection(labels.GetImageDataConnection())
    drawing = display.GetOutputImageDataConnection().GetProducer()
    drawing.Update()
    return array_of(drawing.GetOutput()).reshape(-1, 4)


def test_a_colour_table_tells_35000_basins_apart(host):
    pits = np.ones((1, 350, 400), "uint8")
    pits[0, ::2, ::2] = 0
    volume = host.volume(pits)
    labels, module = host.run("watershed", input=volume, relief="true")
    assert len(np.unique(drawn_colours(labels), axis=0)) <= 257
    assert 'choose it as "Colour table"' in module.GetParameterAsString("notes")

    colours = host.node("ColorTable")
    _, module = host.run("watershed", input=volume, output=labels, relief="true", slicer_colours=colours)
    assert module.GetParameterAsString("notes") == ""
    assert (colours.GetNumberOfColors(), colours.GetColorName(35000)) == (35001, "Basin 35000")
    labels.GetDisplayNode().SetAndObserveColorNodeID(colours.GetID())
    drawn = drawn_colours(labels)
    assert len(np.unique(drawn, axis=0)) > 34000
    assert (drawn[:, 3] == 255).all()


def test_markers_work_whatever_the_level_is(host):
    seeds = np.zeros((6, 20, 30), "int16")
    seeds[1, 3, 3], seeds[4, 15, 25] = 3, 8
    images = {"input": host.volume(noise(6, 20, 30)), "markers": host.volume(seeds, kind="LabelMapVolume")}
    plain, _ = host.run("watershed", **images)
    labels, module = host.run("watershed", **images, level=2, regions=40, rank="depth")
    assert np.unique(array_of(labels)).tolist() == [3, 8]
    assert np.array_equal(array_of(labels), array_of(plain))
    for text in (module.GetParameterAsString("notes"), module.GetOutputText()):
        assert '"Level" is ignored, because "Markers" is chosen' in text


def test_a_segmentation_node_is_an_output_and_then_the_markers(host):
    volume, segments = host.volume(noise(6, 20, 30)), host.node("Segmentation")
    plain, _ = host.run("watershed", input=volume, regions=4)
    host.run("watershed", input=volume, regions=4, output=segments)
    assert segments.GetSegmentation().GetNumberOfSegments() == 4
    grown, _ = host.run("watershed", input=volume, markers=segments)
    assert np.array_equal(array_of(grown), array_of(plain))


def test_an_error_speaks_of_the_panel(host):
    volume, output = host.volume(stained()[None], kind="VectorVolume"), host.node("LabelMapVolume")
    module = host.apply("nuclei", input=volume, output=output)
    assert module.GetStatusString() == "Completed with errors"
    assert '"Input" gives no pixel size' in module.GetErrorText()
    assert "--" not in module.GetErrorText()
    assert output.GetImageData() is None


def test_slicer_opens_the_commands_segmentation_and_colour_table(host):
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(noise(8, 20, 30)), "in.mha")
    succeed("watershed", "in.mha", "out.seg.nrrd", "--regions", 7, "--slicer-colours", "out.ctbl")
    node, colours = host.node("Segmentation"), host.node("ColorTable")
    for target, storage, name in (
        (node, slicer.vtkMRMLSegmentationStorageNode(), "out.seg.nrrd"),
        (colours, slicer.vtkMRMLColorTableStorageNode(), "out.ctbl"),
    ):
        storage.SetFileName(str(Path(name).resolve()))
        assert storage.ReadData(target)
    segmentation = node.GetSegmentation()
    assert segmentation.GetNumberOfSegments() == 7
    for label in range(1, 8):
        segment, colour = segmentation.GetNthSegment(label - 1), [0.0] * 4
        colours.GetColor(label, colour)
        assert segment.GetLabelValue() == label
        assert segment.GetName() == colours.GetColorName(label) == f"Basin {label}"
        assert segment.GetColor() == pytest.approx(colour[:3], abs=0.002)
