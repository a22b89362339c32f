# SPDX-License-Identifier: Apache-2.0
"""A refusal names a budget that works, at worst on the second try."""

import re

import numpy as np
import pytest
from image_files import write_mha
from PIL import Image
from program import folder_contents, run, succeed
from tissue import draw, grid


def random(*shape):
    return np.random.default_rng(1).random(shape, "float32") * 100


def follow(command, source, *arguments):
    """Does as the refusals say. Returns the budgets that they name, in MiB."""
    line = [command, source, "o.mha", *arguments, "--memory"]
    named = []
    while (result := run(*line, f"{named[-1]}M" if named else "1K")).returncode != 0:
        advice = re.search(r"use --memory (\d+)M or more", result.stderr)
        assert advice, result.stderr
        named.append(int(advice[1]))
        assert len(named) <= 2, named
    return named


@pytest.mark.parametrize("shape", [(500, 500), (50, 60, 70)])
@pytest.mark.parametrize("options", [[], ["--table", "t.csv"]])
def test_raytrace_with_a_speckled_mask(shape, options):
    if "raytrace" not in run("--help").stdout:
        pytest.skip("built without ray tracing")
    write_mha("in.mha", random(*shape))
    write_mha("mask.mha", (np.random.default_rng(2).random(shape) < 0.5).astype("uint8"))
    _, enough = follow("raytrace", "in.mha", "--mask", "mask.mha", *options)
    succeed("raytrace", "in.mha", "o.mha", "--mask", "mask.mha", *options, "--memory", f"{enough * 9 // 8 + 1}M")


@pytest.mark.parametrize("scale", [1, 400])
def test_grow(scale):
    write_mha("in.mha", random(1200, 150))
    follow("grow", "in.mha", "--scale", scale, "--table", "t.csv")


@pytest.mark.parametrize("minima", ["in the last slices", "flat"])
def test_watershed_whose_first_basins_say_little_about_the_graph(minima):
    relief = random(200, 64, 64)
    if minima == "flat":
        relief[100:] = relief[100:, :, ::2].repeat(2, -1)
    else:
        relief[:140] = 0
        relief[140:] += 100 * (np.indices((60, 64, 64)).sum(0) % 2)
    write_mha("in.mha", relief)
    assert len(follow("watershed", "in.mha", "--relief", "--regions", 5)) <= 2


@pytest.mark.parametrize("rough_rows", [200, 330])
def test_watershed_takes_every_budget_above_the_one_that_it_names(rough_rows):
    relief = random(600, 400)
    relief[rough_rows:] = 0
    relief[:3] = np.nan
    markers = np.zeros(relief.shape, "uint8")
    markers[5::40, 5::40] = 1
    write_mha("in.mha", relief)
    write_mha("markers.mha", markers)
    arguments = ["--relief", "--markers", "markers.mha", "--table", "t.csv"]

    def outcome(*budget):
        notes = succeed("watershed", "in.mha", "o.mha", *arguments, *budget).stderr
        return notes, folder_contents()

    whole = outcome()
    for mib in range(follow("watershed", "in.mha", *arguments)[-1], 20):
        assert outcome("--memory", f"{mib}M") == whole, mib


def test_nuclei():
    Image.fromarray(draw(300, 400, grid(300, 400))[0]).save("in.png")
    assert len(follow("nuclei", "in.png", "--mpp", 0.25, "--table", "t.csv")) == 1
