# SPDX-License-Identifier: Apache-2.0
"""The manual's tables of options have the names that the command, Python and the ITK classes have."""

import inspect
import re

import pytest
from blocks import ROOT, block_named
from program import succeed
from projects import HAS_RAYS

COMMON = "reference/common-options.md"
FILTERS = {
    "watershed": ("filters/watershed.md", "StreamedWatershed"),
    "grow": ("filters/region-growing.md", "RegionGrowing"),
    "nuclei": ("filters/nuclei.md", "BirthDeath"),
} | ({"raytrace": ("filters/ray-tracing.md", "RayTracedSegmentation")} if HAS_RAYS else {})


def names_in(page, column, pattern=r"[\w-]+"):
    """The names that start the code spans of one column, in the page's first table with that heading."""
    heading = rf"^\| (?:.* \| )?{column} \|.*\n"
    head, body = re.search(rf"({heading})((?:\|.*\n)+)", (ROOT / "docs" / page).read_text(), re.MULTILINE).groups()
    index = head.split("|").index(f" {column} ")
    return {name for row in body.splitlines() for name in re.findall(rf"(?<= `){pattern}", row.split("|")[index])}


@pytest.mark.parametrize("command", FILTERS)
def test_the_command_has_these_options(command):
    known = set(re.findall(r"^ +(?:-\w, +)?(--[a-z-]+)", succeed(command, "--help").stdout, re.MULTILINE))
    listed = names_in(FILTERS[command][0], "Command", r"--[\w-]+") | names_in(COMMON, "Command", r"--[\w-]+")
    assert listed <= known
    assert known - listed <= names_in("interfaces/command-line.md", "Option") | {"--help"}


@pytest.mark.parametrize("command", FILTERS)
def test_python_has_these_keywords(command):
    cudaseg = pytest.importorskip("cudaseg", reason="built without the Python package")
    known = set(inspect.signature(getattr(cudaseg, command)).parameters) - {"image"}
    own = names_in(FILTERS[command][0], "Python")
    assert own <= known
    assert known - own <= names_in(COMMON, "Python") | names_in("interfaces/python.md", "Keyword")


@pytest.mark.parametrize("command", FILTERS)
def test_the_itk_class_has_these_members(command):
    page, name = FILTERS[command]
    header = (ROOT / f"include/itkCuda{name}ImageFilter.h").read_text()
    members = names_in(page, "ITK") | names_in(page, "Member")
    assert members
    # ITK's macros take a member's name without Set or Get.
    assert [member for member in members if not re.search(rf"\b({member}|{member[3:]})\b", header)] == []


@pytest.mark.parametrize(
    ("block", "source"),
    [
        (block_named("option-entry"), "watershed/options.cpp"),
        (block_named("column-entry"), "region_growing/segmenter_table.cpp"),
    ],
)
def test_the_recipes_quote_the_source(block, source):
    assert " ".join(block.text.split()) in " ".join((ROOT / "cuda" / source).read_text().split())
