# SPDX-License-Identifier: Apache-2.0
"""The program that fits the constants of ray tracing, on generated images."""

import os
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

import fit
import numpy as np
import pytest
from edge_maps import KINDS, borders, edge_map
from known_images import Example, covering, made_up
from numpy.testing import assert_array_equal
from PIL import Image
from search import evolve
from tracer import Tracer, read_constants, with_constants

LIBRARY = Path(os.environ["CUDASEG_FITTING_LIBRARY"])
HEADER = (fit.ROOT / "cuda/ray_tracing/constants.h").read_text()


@pytest.fixture(autouse=True)
def in_folder_of_images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noisy_discs = [example for seed in (7, 8) for example in made_up(np.random.default_rng(seed))[-2:]]
    for number, (image, truths, _) in enumerate(noisy_discs):
        Image.fromarray(image.squeeze()).save(f"{number}.png")
        Image.fromarray(truths[0].astype("uint16")).save(f"{number}_gt1.png")


def run(*arguments):
    command = [sys.executable, "-B", fit.__file__, *map(str, arguments), "--library", LIBRARY]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)


def test_covering_weights_each_true_region_by_its_area():
    truth = np.int32([[1, 1, 1, 2, 0]])
    assert covering(np.int32([[1, 1, 2, 2, 2]]), [truth]) == pytest.approx((3 * 2 / 3 + 1 * 1 / 2) / 4)
    assert covering(np.int32([[5, 5, 5, 3, 3]]), [truth, np.ones_like(truth)]) == pytest.approx((1 + 3 / 5) / 2)


def test_the_search_finds_a_maximum():
    best = np.array([1, -0.5, 0.2])
    centres = evolve(lambda point: -np.sum((point - best) ** 2 * [1, 5, 20]), 3, 0.3, 12, np.random.default_rng(1))
    assert next(islice(centres, 80, None)) == pytest.approx(best, abs=0.05)


def test_only_the_named_constants_change_in_the_header():
    text = (
        "// A note.\ninline constexpr float A = -2.6F;\ninline constexpr float B = 32;\ninline constexpr int C = 2;\n"
    )
    assert read_constants(text) == {"A": -2.6, "B": 32}
    assert with_constants(text, {"B": 1200.0}) == text.replace("32", "1200.0F")
    assert with_constants(text, {"A": 0.00001}) == text.replace("-2.6", "0.00001")


def test_the_library_gives_the_commands_labels():
    image, truth = (np.array(Image.open(name)) for name in ("3.png", "3_gt1.png"))
    edges = edge_map(image, [truth], KINDS["cluttered"], np.random.default_rng(1))
    Image.fromarray(np.uint8(255 * edges)).save("edges.png")
    tracer = Tracer(LIBRARY)
    constants = read_constants(HEADER)
    for names in fit.FITTED.values():
        tracer.set({name: constants[name] for name in names.split()})
    for map_, options in ((None, []), (np.uint8(255 * edges), ["--edges", "edges.png"])):
        command = [Path(os.environ["CUDASEG_BIN"], "cudaseg"), "raytrace", "3.png", "out.png", "--overwrite", *options]
        subprocess.run(command, check=True, timeout=60)
        assert_array_equal(tracer.trace(Example(image, [truth], map_)), np.array(Image.open("out.png")))


@pytest.mark.parametrize("kind", KINDS)
def test_an_edge_map_is_high_on_the_true_borders(kind):
    image, truth = (np.array(Image.open(name)) for name in ("0.png", "0_gt1.png"))
    edges = edge_map(image, [truth], KINDS[kind], np.random.default_rng(1))
    assert edges.min() >= 0 and edges.max() <= 1
    assert edges[borders(truth)].mean() > 3 * edges[~borders(truth)].mean()


@pytest.mark.parametrize(("kind", "spoilt"), [("images", {"SizeWeight": 4}), ("edges", {"MapBorderShare": 1.5})])
def test_a_fit_mends_spoilt_constants(kind, spoilt):
    Path("start.h").write_text(with_constants(HEADER, spoilt))
    result = run(kind, ".", "fitted.h", "--start", "start.h", "--generations", 4, "--population", 8, "--step", 0.4)
    assert result.returncode == 0, result.stderr
    for name in ("fitted", "held out"):
        scores = [float(score) for score in re.findall(rf"{name} ([\d.]+)", result.stdout)]
        assert len(scores) == 5 and scores[-1] > scores[0] + 0.05, result.stdout
    before, after = (read_constants(Path(name).read_text()) for name in ("start.h", "fitted.h"))
    assert set(spoilt) <= {name for name in before if before[name] != after[name]} <= set(fit.FITTED[kind].split())


def test_refusals_name_their_cause():
    Path("empty").mkdir()
    assert "has no NAME.jpg" in run("images", "empty", "out.h").stderr
    Image.new("L", (3, 3), 1).save("1_gt2.png")
    assert "1_gt2.png must be a grey image of the size of 1.png" in run("images", ".", "out.h").stderr
    assert not Path("out.h").exists()
