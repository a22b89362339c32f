# SPDX-License-Identifier: Apache-2.0
"""`cudaseg tune`, against RBSB as NumPy works it out."""

import json
from pathlib import Path

import numpy as np
import pytest
from image_files import noise, write_mha
from PIL import Image
from program import refusal, report, succeed
from scenes import grow, read_table, write_geotiff


def rbsb(labels, reference):
    errors = []
    reference = np.where(labels > 0, reference, 0)
    for value in np.unique(reference[reference > 0]):
        wanted = reference == value
        overlaps = np.bincount(labels[wanted])
        found = labels == overlaps.argmax()
        errors.append((wanted ^ found).sum() / wanted.sum())
    return np.mean(errors)


def houses(contrast):
    reference = np.zeros((48, 64), "uint8")
    for number, (y, x) in enumerate([(4, 5), (6, 40), (28, 12), (30, 44)], 1):
        reference[y : y + 12, x : x + 9 + number] = number
    Image.fromarray(reference).save("reference.png")
    return reference, noise(48, 64, dtype="float32") + np.float32(contrast) * (reference > 0)


def test_printed_options_give_the_reported_score_which_is_the_best_tried():
    reference, image = houses(70)
    write_mha("in.mha", image)
    write_mha("mask.mha", (reference != 4).astype("uint8"))
    fixed = ["--mask", "mask.mha", "--shape-features", "moments", "--rule", "best-fit", "--min-size", 5]
    result = succeed(
        "tune", "in.mha", "reference.png", *fixed, "--trials", 60, "--table", "t.csv", "--report", "r.json"
    )
    run, trials = json.loads(Path("r.json").read_text()), read_table("t.csv")
    assert (run["trials"], run["references"], len(trials["rbsb"])) == (60, 3, 60)
    assert run["rbsb"] == pytest.approx(rbsb(grow("in.mha", *fixed[:2], *result.stdout.split()), reference))
    assert run["rbsb"] == trials["rbsb"].min() < trials["rbsb"][trials["shape"] == 0.1].min()


@pytest.mark.parametrize("unit", [1e-4, 1, 1e5])
def test_clear_objects_are_matched_whatever_the_range_of_values(unit):
    write_mha("in.mha", houses(500)[1] * np.float32(unit))
    assert report("in.mha", "reference.png", "--trials", 30, "--shape", 0, command="tune")["rbsb"] == 0


def test_search_depends_on_the_seed_alone_and_holds_what_is_given():
    write_mha("in.mha", houses(70)[1])

    def trials(*arguments):
        succeed("tune", "in.mha", "reference.png", "--trials", 25, "--compactness", 0.3, "--table", "t.csv", *arguments)
        assert set(read_table("t.csv")["compactness"]) == {0.3}
        return Path("t.csv").read_text()

    assert trials("--threads", 1) == trials("--threads", 3, "--memory", "8M") != trials("--seed", 1)


def test_varying_the_weights_turns_a_misleading_band_down():
    _, image = houses(90)
    stripes = (np.indices(image.shape).sum(0) // 5 % 2 * 150).astype("float32")
    write_geotiff("in.tif", np.dstack([image, stripes]))
    plain = report("in.tif", "reference.png", "--trials", 100, command="tune")
    varied = report("in.tif", "reference.png", "--trials", 100, "--vary-weights", command="tune")
    useful, misleading = varied["parameters"]["band_weights"]
    assert useful > misleading
    assert varied["rbsb"] < plain["rbsb"]


def test_sliver_among_the_references_is_noted_and_can_be_left_out():
    reference, image = houses(500)
    write_mha("in.mha", image)
    reference[0, 0] = 9
    write_mha("sliver.mha", reference)
    arguments = ["in.mha", "sliver.mha", "--trials", 30, "--shape", 0]
    skewed = report(*arguments, command="tune")
    assert skewed["rbsb"] > 0.5
    assert any("--min-reference 13" in note for note in skewed["notes"])
    assert report(*arguments, "--min-reference", 13, command="tune")["rbsb"] == 0
    assert "no segment of 999" in refusal(*arguments, "--min-reference", 999, command="tune")


def test_trials_that_exceed_the_budget_are_passed_over():
    """References of single pixels draw the search to scales at which too many segments are left."""
    write_mha("in.mha", noise(1200, 40))
    write_mha(
        "reference.mha", np.diag(np.arange(40, dtype="uint8")).repeat(30, 0) * (np.arange(1200) % 30 == 0)[:, None]
    )
    run = report("in.mha", "reference.mha", "--scale", 16, "--trials", 8, "--memory", "5M", command="tune")
    assert run["trials"] == 8
    assert any("did not fit --memory" in note for note in run["notes"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["empty.mha"], "is 0 wherever"),
        (["other.mha"], "the reference 'other.mha' is on another grid"),
        (["-"], "standard input"),
        (["in.mha", "--scale", "1,2"], "one scale above 0"),
        (["in.mha", "--segments", 200], "no number of segments"),
        (["in.mha", "--trials", 0], "1 or more"),
        (["in.mha", "--band-weights", "1,2"], "2 band weights for 1 band"),
    ],
)
def test_wrong_usage_names_the_cause(arguments, cause):
    write_mha("in.mha", noise(6, 7))
    write_mha("empty.mha", np.zeros((6, 7), "uint8"))
    write_mha("other.mha", noise(7, 6))
    assert cause in refusal("in.mha", *arguments, command="tune")
