# SPDX-License-Identifier: Apache-2.0
"""`cudaseg nuclei` on ordinary images."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import shapely
import tifffile
from image_files import read, write_mha
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from program import folder_contents, has_tiff, limit_file_size, peak_mib, refusal, report, run, succeed
from tissue import GLASS, agree, draw, grid

PICTURE, TRUTH = draw(130, 170, grid(130, 170))


@pytest.fixture(autouse=True)
def picture(in_empty_folder):
    Image.fromarray(PICTURE).save("in.png")


def nuclei(source, *arguments, **options):
    succeed("nuclei", source, "out.mha", *arguments, **options)
    return read("out.mha")


def table(path="t.csv"):
    rows = list(csv.DictReader(Path(path).read_text().splitlines()))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}


def test_labels_table_and_report_agree():
    result = report("in.png", "out.png", "--mpp", 0.25, "--table", "t.csv", "--preview", "p.png", command="nuclei")
    labels, rows = read("out.png"), table()
    assert agree(TRUTH, labels)
    assert result["labels"] == result["whole_nuclei"] == 12
    assert_array_equal(rows["label"], np.arange(1, 13))
    assert_array_equal(rows["pixels"], np.bincount(labels.ravel())[1:])
    assert_allclose(rows["area_um2"], rows["pixels"] / 16, 1e-5)
    assert_array_equal(labels[rows["y_px"].astype(int), rows["x_px"].astype(int)], rows["label"])
    assert_allclose(rows["major_axis_um"], 6, atol=0.8)
    assert_allclose(rows["minor_axis_um"], 4.5, atol=0.8)
    assert not rows["cut_by_edge"].any()
    assert result["area_variation"] == pytest.approx(rows["pixels"].std() / rows["pixels"].mean())
    assert result["length_unit"] == "um"
    preview = np.array(Image.open("p.png"))
    assert 0.01 < (preview == (0, 230, 60)).all(2).mean() < 0.1


@pytest.mark.parametrize("mpp", [0.25, 2])
def test_geojson_is_what_qupath_reads(mpp):
    rng = np.random.default_rng(5)
    radius = round(3.5 / mpp)
    edges = [
        (x + rng.uniform(-1, 1), y + rng.uniform(-1, 1)) for x, y in grid(13 * radius, 100 * radius, 3 * radius, 1)
    ]
    Image.fromarray(draw(12 * radius + 2, 99 * radius + 2, edges, radius, noise=20)[0]).save("in.png")
    labels = nuclei("in.png", "--mpp", mpp, "--geojson", "o.geojson", "--table", "t.csv")
    features, rows = json.loads(Path("o.geojson").read_text())["features"], table()
    assert len(features) == labels.max() > 100
    assert rows["cut_by_edge"].sum() > 20
    y, x = np.mgrid[: labels.shape[0], : labels.shape[1]] + 0.5
    for label, feature in enumerate(features, 1):
        (ring,) = feature["geometry"]["coordinates"]
        polygon = shapely.geometry.shape(feature["geometry"])
        assert ring[0] == ring[-1]
        assert polygon.is_valid
        assert polygon.exterior.is_ccw
        assert shapely.box(0, 0, *labels.shape[::-1]).covers(polygon)
        assert shapely.contains_xy(polygon.buffer(0.02), x[labels == label], y[labels == label]).all()
        assert feature["properties"] == {
            "objectType": "detection",
            "measurements": {k: v[label - 1] for k, v in rows.items()},
        }
    assert "isEllipse" not in Path("o.geojson").read_text()


def test_blank_glass_gives_empty_files():
    Image.fromarray(draw(90, 90, [], ground=GLASS)[0]).save("in.png")
    result = report(
        "in.png",
        "o.png",
        "--mpp",
        0.5,
        "--geojson",
        "o.json",
        "--table",
        "t.csv",
        "--preview",
        "p.png",
        command="nuclei",
    )
    assert (result["labels"], result["area_variation"], result["diameter_percentiles"]) == (0, 0, [0] * 5)
    assert json.loads(Path("o.json").read_text()) == {"type": "FeatureCollection", "features": []}
    assert Path("t.csv").read_text().count("\n") == 1


def test_one_seed_gives_the_same_files_everywhere():
    Image.fromarray(PICTURE[:70, :90]).save("in.png")

    def files(*arguments, **options):
        nuclei("in.png", "--mpp", 0.25, "--geojson", "o.geojson", "--table", "t.csv", *arguments, **options)
        return folder_contents()

    expected = files("--threads", 1)
    assert files("--threads", 5, "--memory", "4M") == expected
    assert files("--backend", "cuda", emulated=True) == expected
    assert files("--energy", "border", "--seed", 1) != files("--energy", "border")


def test_an_image_that_exceeds_the_budget_gives_the_same_labels():
    picture, truth = draw(3000, 3000, grid(3000, 3000, 150), 45)
    mask = np.ones(truth.shape, "uint8")
    mask[:, :30] = 0
    write_mha("in.mha", picture, NDims="2", DimSize="3000 3000", ElementNumberOfChannels="3")
    write_mha("mask.mha", mask)
    write_mha("chance.mha", (truth > 0).astype("uint8") * 255)
    for options in (["--mask", "mask.mha"], ["--probability", "chance.mha"]):
        expected = nuclei("in.mha", "--mpp", 0.08, *options)
        idle = peak_mib("nuclei", "in.png", "small.mha", "--mpp", 0.25)
        peak = peak_mib("nuclei", "in.mha", "out.mha", "--mpp", 0.08, *options, "--memory", "40M", "--report", "r.json")
        assert json.loads(Path("r.json").read_text())["streamed"]
        assert peak - idle < 40
        assert_array_equal(read("out.mha"), expected)
        assert expected.max() >= 380
    needed = (
        refusal("in.mha", "o.mha", "--mpp", 0.25, "--memory", "8M", command="nuclei").split("--memory ")[1].split()[0]
    )
    succeed("nuclei", "in.mha", "o.mha", "--mpp", 0.25, "--memory", needed)


def test_the_pixel_size_comes_from_the_file_or_is_asked_for():
    expected = nuclei("in.png", "--mpp", 0.25)
    write_mha(
        "mm.mha", PICTURE, NDims="2", DimSize="170 130", ElementNumberOfChannels="3", ElementSpacing="0.00025 0.00025"
    )
    assert_array_equal(nuclei("mm.mha"), expected)
    assert "using --mpp instead" in succeed("nuclei", "mm.mha", "o.mha", "--mpp", 0.5).stderr
    assert "gives no pixel size; give it in micrometres with --mpp" in refusal("in.png", "o.png", command="nuclei")
    assert "implausible" in refusal("in.png", "o.png", "--mpp", 250, command="nuclei")
    assert "implausible" in refusal("in.png", "o.png", "--mpp", 0, command="nuclei")
    if has_tiff():
        tifffile.imwrite("in.ome.tif", PICTURE, metadata={"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25})
        assert_array_equal(nuclei("in.ome.tif"), expected)
        tifffile.imwrite("print.tif", PICTURE, resolution=(300, 300), resolutionunit="inch")
        assert "implausible pixel size, 84.67 um" in refusal("print.tif", "o.png", command="nuclei")


def test_fluorescence_needs_no_pixel_size():
    grey, truth = draw(130, 170, grid(130, 170), ground=12, colour=150)
    Image.fromarray(grey.astype("uint16") * 200).save("grey.png")
    assert agree(truth, nuclei("grey.png", "--stain", "Fluorescence", "--table", "t.csv"))
    assert_allclose(table()["major_axis_px"], 24, atol=2)
    nuclei("grey.png", "--stain", "fluorescence", "--mpp", 0.65, "--table", "t.csv")
    assert_allclose(table()["major_axis_um"], 24 * 0.65, atol=1.5)
    Image.fromarray(np.dstack([0 * grey, 0 * grey, grey])).save("blue.png")
    assert agree(truth, nuclei("blue.png", "--stain", "fluorescence"))
    assert "--stain fluorescence" in refusal("grey.png", "o.png", "--mpp", 0.5, command="nuclei")
    assert "--mpp" in refusal("grey.png", "o.png", "--stain", "fluorescence", "--min-radius", 2, command="nuclei")


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [("int32", 1, 2**30), ("float32", 2.0**110, 0), ("float64", 2.0**-900, 0), ("float64", 2.0**900, -(2.0**930))],
)
def test_fluorescence_may_have_any_magnitude_and_offset(dtype, scale, offset):
    grey, truth = draw(130, 170, grid(130, 170), ground=12, colour=150)
    write_mha("plain.mha", grey)
    write_mha("changed.mha", (grey.astype("float64") * scale + offset).astype(dtype))
    nuclei("plain.mha", "--stain", "fluorescence", "--table", "plain.csv")
    assert agree(truth, nuclei("changed.mha", "--stain", "fluorescence", "--table", "t.csv"))
    assert_allclose((table()["stain"] - offset) / scale, table("plain.csv")["stain"], atol=3)


def test_a_mask_and_transparency_leave_the_same_pixels_out():
    mask = np.zeros(TRUTH.shape, "uint8")
    mask[:, :103] = 255
    Image.fromarray(mask).save("mask.png")
    Image.fromarray(np.dstack([PICTURE, mask])).save("clear.png")
    labels = nuclei("in.png", "--mpp", 0.25, "--mask", "mask.png")
    assert agree(np.unique(TRUTH * (mask > 0), return_inverse=True)[1].reshape(mask.shape), labels)
    assert not labels[:, 103:].any()
    assert_array_equal(nuclei("clear.png", "--mpp", 0.25), labels)


@pytest.mark.parametrize(
    ("dtype", "level", "corner"), [("uint8", 1, 1), ("uint8", 1, 255), ("uint8", 99, 100), ("uint16", 200, 200)]
)
def test_a_map_that_stays_low_for_its_type_is_refused(dtype, level, corner):
    chance = (TRUTH > 0).astype(dtype) * level
    chance[0, 0] = corner
    write_mha("p.mha", chance)
    arguments = "--mpp", 0.25, "--probability", "p.mha"
    assert "--probability-max: 1 for a mask" in refusal("in.png", "o.png", *arguments, command="nuclei")
    nuclei("in.png", *arguments, "--probability-max", np.iinfo(dtype).max)


def test_the_scale_of_probabilities_follows_their_type_or_the_option():
    other = draw(130, 170, grid(130, 170, 50, 30))[1]
    results = []
    for dtype, certain, *options in (
        ("float32", 1),
        ("float32", 1.01),
        ("int32", 1),
        ("uint8", 255),
        ("uint16", 65535),
        ("uint8", 1, "--probability-max", 1),
        ("uint8", 100, "--probability-max", 100),
        ("float32", 255, "--probability-max", 255),
    ):
        write_mha("p.mha", (other > 0).astype(dtype) * certain)
        results.append(nuclei("in.png", "--mpp", 0.25, "--probability", "p.mha", *options))
        assert_array_equal(results[-1], results[0])
    assert agree(other, results[0])
    assert "--probability-max" in refusal("in.png", "o.png", "--mpp", 0.25, "--probability", "p.mha", command="nuclei")
    write_mha("p.mha", np.where(other > 0, 4, -4).astype("float32"))
    assert "no probability" in refusal("in.png", "o.png", "--mpp", 0.25, "--probability", "p.mha", command="nuclei")
    assert "bands that differ" in refusal("in.png", "o.png", "--mpp", 0.25, "--probability", "in.png", command="nuclei")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--sensitivity", 2], "--sensitivity"),
        (["--stain", "dab"], "--stain"),
        (["--min-radius", 9, "--max-radius", 3], "times the least"),
        (["--geojson", "in.png"], "overwrite"),
        (["--checkpoint", "in.png"], "overwrite"),
        (["--checkpoint", "o.png"], "also OUT"),
        (["--checkpoint", "-"], "name a file"),
    ],
)
def test_wrong_options_are_refused(arguments, cause):
    assert cause in refusal("in.png", "o.png", "--mpp", 0.25, *arguments, command="nuclei")


def test_a_volume_is_refused():
    write_mha("v.mha", np.zeros((3, 9, 9), "uint8"))
    assert "2D" in refusal("v.mha", "o.mha", "--stain", "fluorescence", command="nuclei")


def test_a_run_that_fails_is_resumed_from_its_checkpoint():
    expected = nuclei("in.png", "--mpp", 0.25)
    arguments = ["nuclei", "in.png", "o.mha", "--mpp", 0.25, "--checkpoint", "progress"]
    assert run(*arguments, **limit_file_size(5000)).returncode == 1
    assert not Path("o.mha").exists()
    assert "other settings" in refusal(*arguments[1:], "--seed", 3, command="nuclei")
    succeed(*arguments)
    assert_array_equal(read("o.mha"), expected)
    assert not Path("progress").exists()
