# SPDX-License-Identifier: Apache-2.0
"""The Slicer modules keep Slicer's contract, and give the labels of the command. test/hosts runs them in Slicer."""

import csv
import json
import os
import re
import shutil
import signal
from pathlib import Path
from xml.etree import ElementTree

import ctk_cli
import numpy as np
import pytest
import SimpleITK
import tissue
from image_files import noise, read, write_mha
from PIL import Image
from program import folder_contents, run, succeed
from scenes import fields
from slicer_client import COMMANDS, FOLDER, apply, command_line, executable, finish, module, start

each_command = pytest.mark.parametrize("command", COMMANDS)
FILES = {"input": "in.mha", "output": "out.mha"}


def write_volume(path, values, spacing=(1, 1, 1), is_vector=False):
    image = SimpleITK.GetImageFromArray(values, isVector=is_vector)
    image.SetSpacing(spacing)
    SimpleITK.WriteImage(image, path)


def write_picture(picture, spacing=(1, 1, 1)):
    """As the user has it, and as Slicer hands it over: a volume of one slice."""
    Image.fromarray(picture).save("in.png")
    write_volume("in.mha", picture[None], spacing, picture.ndim == 3)


def stained():
    return tissue.draw(80, 120, tissue.grid(80, 120))[0]


def test_slicer_finds_the_modules_and_nothing_else():
    assert sorted(ctk_cli.listCLIExecutables(str(FOLDER))) == sorted(str(executable(c)) for c in COMMANDS)
    assert ("raytrace" in COMMANDS) != ("leaves ray tracing out" in run("raytrace", "absent.png", "o.png").stderr)


@each_command
def test_description(command, caplog):
    # Choosing a back end, let alone starting CUDA, would fail on this.
    status, xml, errors = finish([str(executable(command)), "--xml"], {"CUDASEG_BACKEND": "none"})
    assert (status, errors) == (0, "")
    assert xml.startswith("<?xml")
    sibling = executable(command).with_suffix(".xml")
    assert sibling.read_text() == xml
    assert not re.search("--|`", xml)  # Tooltips name the panel's controls.

    described = ctk_cli.CLIModule(str(sibling))
    arguments, options, results = described.classifyParameters()
    # ctk_cli remarks on two things that Slicer needs: an output's reference, and results that have no flag.
    expected = ("'reference' attribute", *(f"Parameter {result.name} cannot be passed" for result in results))
    assert [message for message in caplog.messages if not message.startswith(expected)] == []
    assert [(a.name, a.channel, a.subtype) for a in arguments] == [
        ("input", "input", "any"),
        ("output", "output", "label"),
    ]
    assert all(p.fileExtensions[0] == ".mha" for p in described.parameters() if p.typ == "image")
    names = [p.name for p in described.parameters()]
    assert len(set(names)) == len(names)
    assert all(name.isidentifier() for name in names)
    for option in options:
        assert option.longflag == f"--{option.name}"
        assert option.default is not None or option.typ not in ("double", "integer", "string-enumeration")
        assert option.elements is None or option.default in option.elements


@each_command
def test_every_option_of_the_command_is_offered(command):
    of_command = set(
        re.findall(r"^ +(?:-\w, *)?(--[a-z-]+)(?: [A-Za-z].*| *|  .*)$", run(command, "--help").stdout, re.M)
    )
    of_module = {option.longflag.replace("_", "-") for option in module(command).classifyParameters()[1]}
    withheld = {"--help", "--quiet", "--label-type", "--compress", "--itksnap-labels", "--itksnap-workspace"}
    withheld |= {"--polygons", "--smooth-polygons", "--id-field"}
    assert of_module == of_command - withheld - {"--rgba", "--time", "--spacing", "--overwrite"}


CASES = [
    ("watershed", {}, []),
    ("watershed", {"sigma": 0, "level": 2.5, "lines": True}, ["--sigma", 0, "--level", 2.5, "--lines"]),
    ("watershed", {"sigma": -0.9, "relief": True, "regions": 7}, ["--relief", "--regions", 7]),
    ("watershed", {"channel": "1"}, ["--channel", 1]),
    ("watershed", {"markers": "few.mha", "no_data": 80}, ["--markers", "few.mha", "--no-data", 80]),
    ("watershed", {"markers": "few.mha", "level": 0, "no_data": -1}, ["--markers", "few.mha", "--no-data", -1]),
    ("grow", {}, []),
    ("grow", {"segment_count": 9}, ["--segments", 9]),
    (
        "grow",
        {"scale": 9, "shape": 0, "band_weights": "1,0,2"},
        ["--scale", 9, "--shape", 0, "--band-weights", "1,0,2"],
    ),
    ("grow", {"rule": "best-fit", "zones": "few.mha"}, ["--rule", "best-fit", "--zones", "few.mha"]),
    ("nuclei", {"mpp": 0.25}, ["--mpp", 0.25]),
    ("nuclei", {"mpp": 0.3, "seed": 5, "min_radius": 2}, ["--mpp", 0.3, "--seed", 5, "--min-radius", 2]),
    ("raytrace", {}, []),
    ("raytrace", {"min_size": 0, "seed_spacing": 4}, ["--min-size", 0, "--seed-spacing", 4]),
    ("raytrace", {"sparse": True, "kind": "bands"}, ["--sparse", "--kind", "bands"]),
]


@pytest.mark.parametrize(("command", "values", "arguments"), [case for case in CASES if case[0] in COMMANDS])
def test_a_picture_gets_the_labels_of_the_command(command, values, arguments):
    write_picture(stained())
    few = np.zeros((1, 80, 120), "uint8")
    few[0, 20, 20], few[0, 40:, 50:] = 3, 8
    write_mha("few.mha", few)
    results, _ = apply(command, **FILES, **values, report="module.json", table="module.csv")
    succeed(command, "in.png", "direct.mha", *arguments, "--report", "direct.json")
    labels = read("out.mha")
    assert np.array_equal(labels, read("direct.mha")[None])
    assert results["label_count"] == len(np.unique(labels[labels > 0])) > 1
    assert results["label_count"] == len(Path("module.csv").read_text().splitlines()) - 1
    ours, theirs = (json.loads(Path(name).read_bytes()) for name in ("module.json", "direct.json"))
    assert ours["parameters"] == theirs["parameters"]
    assert results["used_backend"] == theirs["backend"]


@pytest.mark.parametrize("command", ["watershed", "grow"])
def test_a_volume_streams_and_keeps_its_place(command):
    image = SimpleITK.GetImageFromArray(fields(64, 64, 96)[..., :1].repeat(96, 2).T.copy() + noise(96, 64, 64) // 40)
    image.SetSpacing((0.5, 0.75, 2))
    image.SetOrigin((1, -2, 3.5))
    image.SetDirection((0, 1, 0, 0.8, 0, 0.6, 0.6, 0, -0.8))
    SimpleITK.WriteImage(image[:, :, : 96 if command == "watershed" else 6], "in.mha")
    budget = {"memory": "3M", "scratch": "."} if command == "watershed" else {}
    apply(command, **FILES, **budget, report="report.json")
    assert json.loads(Path("report.json").read_bytes())["streamed"] == bool(budget)
    succeed(command, "in.mha", "direct.mha")
    assert Path("out.mha").read_bytes() == Path("direct.mha").read_bytes()
    labels = SimpleITK.ReadImage("out.mha")
    assert (labels.GetSpacing(), labels.GetOrigin()) == (image.GetSpacing(), image.GetOrigin())
    assert labels.GetDirection() == pytest.approx(image.GetDirection())


def test_markers_set_aside_the_numbers_that_they_exclude():
    write_mha("in.mha", noise(1, 20, 30))
    write_mha("few.mha", np.pad(np.array([[[3, 0, 8]]], "uint8"), ((0, 0), (9, 10), (9, 18))))
    results, log = apply("watershed", **FILES, markers="few.mha", level=2, min_size=4, regions=9, rank="depth")
    succeed("watershed", "in.mha", "direct.mha", "--markers", "few.mha")
    assert np.array_equal(read("out.mha"), read("direct.mha"))
    ignored = re.findall(r'"([\w ]+)" is ignored, because "Markers" is chosen', results["notes"])
    assert ignored == ["Level", "Min size", "Regions", "Rank"]
    assert '"Level" is ignored, because "Markers" is chosen' in log  # Slicer shows it as it is.


@each_command
def test_a_table_comes_with_the_types_of_its_columns(command):
    write_picture(stained(), (0.00025, 0.00025, 1))
    for _ in range(2):  # The second run replaces the files of the first.
        apply(command, **FILES, table="t.csv")
    rows, schema = (list(csv.DictReader(Path(name).read_text().splitlines())) for name in ("t.csv", "t.schema.csv"))
    types = {row["columnName"]: row["type"] for row in schema}
    assert list(types) == list(rows[0])
    assert set(types.values()) == {"unsigned long", "double"}
    assert all(row[name].isdigit() for row in rows for name in types if types[name] == "unsigned long")


def test_only_a_module_writes_a_schema_and_it_spares_the_users_own():
    write_picture(stained())
    Path("t.schema.csv").write_text("my own")
    succeed("watershed", "in.mha", "out.mha", "--table", "t.csv")
    assert finish(command_line("watershed", **FILES, table="t.csv"))[0] == 2
    assert Path("t.schema.csv").read_text() == "my own"


@pytest.mark.parametrize("count", [256, 257])
def test_many_labels_get_a_colour_table_or_a_note(count):
    write_mha("in.mha", np.tile(np.array([[[0, 1]]], "uint8"), count))
    assert ('"Colour table"' in apply("watershed", **FILES, relief=True)[0]["notes"]) == (count > 256)
    assert apply("watershed", **FILES, relief=True, slicer_colours="c.ctbl")[0]["notes"] == ""
    assert Path("c.ctbl").read_text().splitlines()[-1].startswith(f"{count} Basin_{count} ")


@each_command
def test_a_picture_keeps_its_transparency(command):
    opacity = np.full((80, 120), 255, "uint8")
    opacity[:, 80:] = 0
    write_picture(np.dstack([stained(), opacity]), (0.00025, 0.00025, 1))
    apply(command, **FILES)
    succeed(command, "in.png", "direct.mha", *{"nuclei": ["--mpp", 0.25]}.get(command, []))
    labels = read("out.mha")[0]
    assert np.array_equal(labels, read("direct.mha"))
    assert labels[:, :80].any()
    assert not labels[:, 80:].any()
    if command != "nuclei":
        apply(command, **FILES, no_alpha=True)
        assert read("out.mha").all()


@each_command
def test_progress_is_well_formed_and_rises_to_one(command):
    write_picture(stained(), (0.00025, 0.00025, 1))
    name = "<filter-progress>7 & é.mha"
    _, output = apply(command, input="in.mha", output=name)
    stream = ElementTree.fromstring(f"<output>{output}</output>")
    assert name in "".join(stream.itertext())
    progress = [float(element.text) for element in stream.iter("filter-progress")]
    assert progress == sorted(set(progress))
    assert (progress[0], progress[-1]) == (0, 1)
    assert len(progress) > 3
    started, ended = ([e.findtext("filter-name") for e in stream.iter(tag)] for tag in ("filter-start", "filter-end"))
    assert started == ended
    assert (started[0], started[-1]) == ("reading", "writing")


def test_cancel_leaves_nothing_behind():
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_RDWR))
    except OSError:
        pytest.skip("this file system has no nameless files")
    write_mha("in.mha", noise(96, 64, 64))
    Path("out.mha").write_text("earlier")
    os.mkfifo("table.csv")
    before = folder_contents()
    line = command_line("watershed", **FILES, relief=True, memory="3M", scratch=".", mean="m.mha", table="table.csv")
    # A table that overfills its pipe holds the run at its last step, with its scratch and its outputs open.
    with start(line) as process, open("table.csv", "rb") as table:
        assert table.read(5) == b"label"
        assert Path(f"/proc/{process.pid}/exe").resolve().name == "cudaseg"
        process.kill()
        assert "<filter-progress>" in process.stdout.read()  # It was not left in a buffer.
    assert process.returncode == -signal.SIGKILL
    assert folder_contents() == before


@pytest.mark.parametrize(
    ("command", "values", "cause"),
    [
        ("nuclei", {}, '"Input" gives no pixel size'),
        ("grow", {"scale": "1,5"}, "\"Scale\": '1,5' is not one number"),
        ("watershed", {"split_objects": True, "relief": True}, '"Relief" excludes "Split objects"\n'),
        ("watershed", {"no_data_in": "none"}, "\"No data in\": 'none' is not one of"),
        ("watershed", {"channel": "7"}, "give a number from 1\n"),
        ("watershed", {"memory": "1k"}, 'use "Memory"'),
        ("watershed", {"preview": "my --level.txt"}, "was given 'my --level.txt'"),
        ("watershed", {"table": "-"}, "name a file"),
        ("watershed", {"output": "-"}, "name a file"),
        ("watershed", {"output": "in.mha"}, "would overwrite the input"),
    ],
)
def test_an_error_is_one_line_on_standard_error(command, values, cause):
    write_picture(stained())
    before = folder_contents()
    status, _, errors = finish(command_line(command, **(FILES | values)))
    assert (status, errors.count("\n")) == (2, 1)
    assert cause in errors
    assert "--" not in errors.replace(cause, "")
    assert folder_contents() == before


def test_other_clients_spellings():
    write_picture(stained())
    spellings = ["--processinformationaddress", "0x1", "--min_size=9", "--fully-connected", "--mask", "", "--memory="]
    assert finish([str(executable("watershed")), "in.mha", "out.mha", *spellings])[::2] == (0, "")
    succeed("watershed", "in.mha", "direct.mha", "--min-size", 9, "--fully-connected")
    assert Path("out.mha").read_bytes() == Path("direct.mha").read_bytes()
    assert finish([str(executable("grow")), "--version"]) == (0, run("--version").stdout, "")


def test_a_module_may_be_linked_to_and_says_when_it_is_astray():
    Path("Linked").symlink_to(executable("grow"))
    assert finish(["./Linked", "--xml"])[0] == 0
    Path("a/b/c").mkdir(parents=True)
    status, _, errors = finish([shutil.copy(executable("grow"), "a/b/c"), "--xml"])
    assert status == 1
    assert "cannot run" in errors


@pytest.mark.parametrize("earlier", [None, "/opt/cuda/lib"])
def test_slicers_libraries_are_not_loaded(earlier):
    modules = Path("lib/cudaseg/cli-modules")
    modules.mkdir(parents=True)
    Path("bin").mkdir()
    Path("bin/cudaseg").write_text('#!/bin/sh\necho "${LD_LIBRARY_PATH-None}"\n')
    Path("bin/cudaseg").chmod(0o755)
    line = [shutil.copy(executable("grow"), modules)]
    assert finish(line, {"LD_LIBRARY_PATH": "/own"})[1] == "/own\n"
    saved = {"APPLAUNCHER_0_LD_LIBRARY_PATH": earlier} if earlier else {}
    assert finish(line, {"LD_LIBRARY_PATH": "/slicer/lib", "APPLAUNCHER_LEVEL": "1", **saved})[1] == f"{earlier}\n"
