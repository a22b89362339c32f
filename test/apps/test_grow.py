# SPDX-License-Identifier: Apache-2.0
"""`cudaseg grow`. The engine's tests hold its labels to a reference; these check what the command adds."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from image_files import noise, read, write_mha
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from program import folder_contents, peak_mib, refusal, report, skip_tiff_without_gdal, succeed
from scenes import TRANSFORM, describe, fields, gdal, grow, read_bands, read_table, write_geotiff


def test_pair_merges_only_below_the_square_of_the_scale():
    """Two pixels 16 apart have n * deviation = 16."""
    write_mha("pair.mha", np.array([[0, 16]], "uint8"))
    assert grow("pair.mha", "--scale", 4, "--shape", 0).tolist() == [[1, 2]]
    assert grow("pair.mha", "--scale", 4.01, "--shape", 0).tolist() == [[1, 1]]
    assert grow("pair.mha", "--scale", 4.01, "--shape", 0, "--band-weights", 2).tolist() == [[1, 2]]
    assert grow("pair.mha", "--scale", 1, "--min-size", 2).tolist() == [[1, 1]]


def test_each_band_counts_by_its_weight():
    scene = fields(30, 41, 5)
    write_geotiff("in.tif", scene)
    for band in (0, 4):
        write_mha("one.mha", scene[..., band])
        weights = ",".join("1" if i == band else "0" for i in range(5))
        assert_array_equal(grow("in.tif", "--scale", 12, "--band-weights", weights), grow("one.mha", "--scale", 12))


def test_types_threads_and_back_ends_give_the_same_labels():
    scene = fields(20, 27, 3)
    write_geotiff("in.tif", scene)
    expected = grow("in.tif", "--scale", 15)
    assert 4 < expected.max() < 100
    assert_array_equal(grow("in.tif", "--scale", 15, "--threads", 7), expected)
    run = report("in.tif", "o.mha", "--scale", 15, "--backend", "cuda", command="grow", emulated=True)
    assert (run["backend"], run["kernel_launches"] > 0) == ("cuda", True)
    assert_array_equal(read("o.mha"), expected)
    for dtype in ("uint8", "int16", "int32", "uint32", "float32", "float64"):
        write_geotiff("in.tif", scene.astype(dtype))
        assert_array_equal(grow("in.tif", "--scale", 15), expected)


@pytest.mark.parametrize(
    "option", [("--shape", 0.9), ("--compactness", 0), ("--shape-features", "moments"), ("--rule", "best-fit")]
)
def test_option_reaches_the_filter_and_the_report(option):
    write_mha("in.mha", noise(40, 40))
    run = report("in.mha", "o.mha", "--scale", 10, *option, command="grow")
    assert run["parameters"][option[0][2:].replace("-", "_")] == option[1]
    assert not np.array_equal(read("o.mha"), grow("in.mha", "--scale", 10))


def test_every_way_to_leave_pixels_out_gives_the_same_labels():
    scene = fields(24, 30, 3, "uint8")
    inside = np.ones((24, 30, 1), "uint8")
    inside[:3] = inside[10:14, 5:20] = 0
    write_geotiff("in.tif", scene)
    Image.fromarray(inside[..., 0]).save("mask.png")
    expected = grow("in.tif", "--scale", 15, "--mask", "mask.png")
    assert_array_equal(expected > 0, inside[..., 0])

    def check(values, *options, arguments=()):
        write_geotiff("in.tif", values, *options)
        assert_array_equal(grow("in.tif", "--scale", 15, *arguments), expected)

    check(scene * inside, "-a_nodata", 0)
    check(np.where(inside, scene, np.nan).astype("float32"))
    check(np.where(inside, scene, np.inf))
    check(np.where(inside, scene, -0.1).astype("float32"), arguments=("--no-data", -0.1))
    with_alpha = np.dstack([scene, 255 * inside])
    check(with_alpha, "-colorinterp_4", "alpha")
    for is_internal in ("YES", "NO"):
        mask = ["-mask", 4, "--config", "GDAL_TIFF_INTERNAL_MASK", is_internal]
        check(with_alpha, "-b", 1, "-b", 2, "-b", 3, *mask, arguments=("--no-alpha",))

    # The mask leaves out the top, and an alpha band that is not the last one leaves out the rest.
    top = np.where(np.arange(24)[:, None, None] < 3, 0, 255 * np.ones_like(inside)).astype("uint8")
    layers = np.dstack([scene[..., :2], np.where(top, inside, 1), scene[..., 2:], top])
    check(layers, "-b", 1, "-b", 2, "-b", 3, "-b", 4, "-mask", 5, "-colorinterp_3", "alpha")

    in_one_band = np.dstack([scene[..., :2], np.where(inside, scene[..., 2:].astype("int16"), -9999)])
    check(in_one_band, "-a_nodata", -9999)
    check(abs(in_one_band), "-a_nodata", 9999)
    check(np.maximum(in_one_band, 0), "-a_nodata", 0, arguments=("--no-data-in", "any"))
    kept = succeed("grow", "in.tif", "o.mha", "--scale", 15)
    assert f"only some bands are segmented with it: {(inside == 0).sum()}" in kept.stderr
    assert read("o.mha").all()


def test_band_that_is_called_alpha_is_noted_and_can_be_used():
    scene = fields(24, 30, 4, "uint8")
    write_geotiff("plain.tif", scene, "-colorinterp_4", "undefined")
    write_geotiff("in.tif", scene, "-colorinterp_4", "alpha")
    assert "--no-alpha" in succeed("grow", "in.tif", "o.mha", "--scale", 15).stderr
    assert_array_equal(read("o.mha"), grow("plain.tif", "--scale", 15, "--band-weights", "1,1,1,0"))
    assert_array_equal(grow("in.tif", "--scale", 15, "--no-alpha"), grow("plain.tif", "--scale", 15))


def test_a_weight_makes_alpha_a_band_but_not_a_mask():
    scene, weighted = fields(24, 30, 4, "uint8"), ["--scale", 15, "--band-weights", "1,2,3,4"]
    write_geotiff("plain.tif", scene, "-colorinterp_4", "undefined")
    for band in (3, 4):
        write_geotiff("in.tif", scene, f"-colorinterp_{band}", "alpha")
        assert_array_equal(grow("in.tif", *weighted), grow("plain.tif", *weighted))
    write_geotiff("masked.tif", scene, "-b", 1, "-b", 2, "-b", 3, "-mask", 4)
    assert "weight" in refusal("masked.tif", "o.mha", *weighted, command="grow")


def test_all_no_data_gives_no_segments_in_every_output():
    write_geotiff("in.tif", np.zeros((5, 6, 2), "uint16"), "-a_nodata", 0)
    sides = ["--table", "t.csv", "--polygons", "p.geojson", "--picture", "p.png", "--mean", "m.tif"]
    assert report("in.tif", "o.tif", "--scale", 9, *sides, command="grow")["labels"] == 0
    assert not read_bands("o.tif").any()
    assert len(Path("t.csv").read_text().splitlines()) == 1


def test_given_segments_stay_whole_and_zones_apart():
    write_mha("flat.mha", np.zeros((2, 4), "uint8"))
    write_mha("steps.mha", np.array([[0, 100, 200, 0]] * 2, "uint8"))
    write_mha("parts.mha", np.array([[7, 7, 0, 0]] * 2, "int16"))
    assert grow("flat.mha", "--scale", 50, "--zones", "parts.mha")[0].tolist() == [1, 1, 2, 2]
    assert grow("steps.mha", "--scale", 2, "--segments", "parts.mha")[0].tolist() == [1, 1, 2, 3]


@pytest.mark.parametrize("shape", [(21, 30), (6, 7, 9), (1, 30), (30, 1), (8, 1, 9)])
def test_table_describes_the_labels(shape):
    values = noise(*shape)
    write_mha("in.mha", values, ElementSpacing=" ".join(["2"] * len(shape)))
    labels = grow("in.mha", "--scale", 9, "--table", "t.csv")
    table = read_table("t.csv")
    assert_array_equal(table["label"], np.arange(1, labels.max() + 1))
    is_volume = len(shape) == 3 and min(shape) > 1
    for row in range(labels.max()):
        inside = labels == row + 1
        places = np.argwhere(inside.reshape((1,) * (3 - len(shape)) + shape))[:, ::-1]
        solid = inside if is_volume else np.atleast_2d(inside.squeeze())
        perimeter = sum(np.diff(np.pad(solid, 1), axis=axis).sum() for axis in range(solid.ndim))
        box = np.ptp(np.argwhere(solid), axis=0) + 1
        expected = {
            "pixels": len(places),
            "area": len(places) * 2 ** len(shape),
            **dict(zip(("min_i", "min_j", "min_k"), places.min(0), strict=True)),
            **dict(zip(("max_i", "max_j", "max_k"), places.max(0), strict=True)),
            "perimeter": perimeter,
            "compactness": perimeter / len(places) ** (2 / 3 if is_volume else 1 / 2),
            "smoothness": perimeter / (2 * (box.prod() / box).sum()),
            "mean_1": values[inside].mean(),
            "std_1": values[inside].std(),
        }
        assert {name: table[name][row] for name in expected} == pytest.approx(expected)


def test_labels_and_means_are_geotiffs_on_the_input_grid():
    scene = fields(21, 30, 4)
    write_geotiff("in.tif", scene)
    succeed("grow", "in.tif", "o.tif", "--scale", 20, "--mean", "m.tif", "--table", "t.csv")
    for name in ("o.tif", "m.tif"):
        assert describe(name)["geoTransform"] == TRANSFORM
        assert describe(name)["coordinateSystem"] == describe("in.tif")["coordinateSystem"]
    labels, means, table = read_bands("o.tif")[..., 0].astype(int), read_bands("m.tif"), read_table("t.csv")
    for label in range(1, labels.max() + 1):
        members = scene[labels == label]
        assert_allclose(means[labels == label], np.broadcast_to(members.mean(0), members.shape), rtol=1e-6)
        assert_allclose([table[f"std_{band}"][label - 1] for band in (1, 2, 3, 4)], members.std(0))


def test_picture_has_flat_colours_in_the_chosen_bands():
    scene = np.zeros((16, 32, 4), "uint8")
    scene[:, :16, 3] = scene[:, 16:, 0] = 200
    scene[::2, ::2, 1] = 4
    write_geotiff("in.tif", scene, "-colorinterp_4", "undefined")
    grow("in.tif", "--scale", 50, "--picture", "p.png", "--preview", "v.png", "--show-bands", "4,2,1")
    picture, preview = np.asarray(Image.open("p.png")), np.asarray(Image.open("v.png"))
    half = picture.shape[1] // 2
    assert (picture[:, : half - 1] == [255, 1, 0]).all()
    assert (picture[:, half:] == [0, 1, 255]).all()
    assert (picture[:, half - 1, 1] > 100).all()
    assert len(np.unique(preview[:, half:, 1])) == 2


def test_several_scales_are_nested_and_named():
    write_mha("in.mha", fields(40, 40, 1)[..., 0])
    run = report("in.mha", "o.nii.gz", "--scale", "30,7.5", "--table", "t.csv", command="grow")
    fine, coarse = read("o_7.5.nii.gz"), read("o_30.nii.gz")
    assert run["results"] == [
        {"output": "o_7.5.nii.gz", "labels": fine.max()},
        {"output": "o_30.nii.gz", "labels": coarse.max()},
    ]
    assert fine.max() > coarse.max() > 1
    assert_array_equal(fine, grow("in.mha", "--scale", 7.5))
    assert_array_equal(read_table("t_7.5.csv")["parent"][fine - 1], coarse)
    assert "parent" not in read_table("t_30.csv")


def test_budget_changes_no_output():
    write_geotiff("in.tif", fields(900, 150, 4), "-a_nodata", 0)
    Image.fromarray((np.indices((900, 150)).sum(0) // 70).astype("uint8")).save("zones.png")
    Path("out").mkdir()
    sides = ["--table", "out/t.csv", "--polygons", "out/p.geojson", "--picture", "out/p.png", "--mean", "out/m.tif"]
    outputs = []
    for memory in ("1G", "14M"):
        arguments = ["--scale", "25,60", "--zones", "zones.png", "--memory", memory, *sides]
        assert report("in.tif", "out/o.tif", *arguments, command="grow")["streamed"] == (memory == "14M")
        outputs.append({path: data for path, data in folder_contents().items() if path.parts[0] == "out"})
    assert len(outputs[0]) == 11
    assert [path for path in outputs[0] if outputs[0][path] != outputs[1][path]] == []


@pytest.mark.skipif(any(name.endswith("SAN_OPTIONS") for name in os.environ), reason="sanitizers add memory")
def test_peak_memory_keeps_to_the_budget():
    """In memory the scene would take about 170 MiB."""
    write_geotiff("small.tif", fields(2, 2, 4))
    write_geotiff("large.tif", fields(2500, 400, 4))
    arguments = ["o.tif", "--scale", 30, "--memory", "48M", "--table", "t.csv", "--mean", "m.tif"]
    assert peak_mib("grow", "large.tif", *arguments) - peak_mib("grow", "small.tif", *arguments) < 48


def test_refusal_names_a_budget_that_is_surely_enough():
    write_mha("in.mha", noise(600, 200))
    for memory in ("100K", "8M"):  # Too little for a strip, and for the segments.
        refused = refusal("in.mha", "o.mha", "--scale", 1, "--memory", memory, command="grow")
        enough = re.findall(r"(\d+M) (?:or more|is surely enough)", refused)[-1]
        assert_array_equal(grow("in.mha", "--scale", 1, "--memory", enough), grow("in.mha", "--scale", 1))


def test_tables_of_a_segment_for_each_pixel_count_towards_the_budget():
    write_mha("in.mha", noise(300, 300))
    arguments = ["in.mha", "o.mha", "--scale", "0.1,0.2,0.3,0.4,0.5,0.6", "--memory", "40M"]
    succeed("grow", *arguments)
    assert "too small" in refusal(*arguments, "--table", "t.csv", command="grow")


@pytest.mark.parametrize("name", ["zones.png", "zones.tif"])
def test_zones_may_be_classes_with_a_palette_or_negative(name):
    skip_tiff_without_gdal(name)
    write_mha("flat.mha", np.zeros((2, 4), "uint8"))
    classes = Image.fromarray(np.array([[1, 2, 2, 0]] * 2, "uint8"))
    classes.putpalette([0, 0, 255, 255, 0, 0, 255, 0, 0])
    classes.save(name)
    assert grow("flat.mha", "--scale", 50, "--zones", name)[0].tolist() == [1, 2, 2, 3]
    assert grow("flat.mha", "--scale", 50, "--mask", name)[0].tolist() == [1, 1, 1, 0]
    write_mha("signed.mha", np.array([[-1, -1, 1, -2]] * 2, "int16"))
    assert grow("flat.mha", "--scale", 50, "--zones", "signed.mha")[0].tolist() == [1, 1, 2, 3]


def test_mask_in_another_crs_is_refused():
    ones = np.ones((4, 5, 1), "uint8")
    write_geotiff("in.tif", ones)
    write_geotiff("mask.tif", ones, crs="EPSG:32633+5773")
    assert grow("in.tif", "--scale", 5, "--mask", "mask.tif").all()
    write_geotiff("mask.tif", ones, crs="EPSG:32611")
    assert "UTM zone 11N" in refusal("in.tif", "o.tif", "--scale", 5, "--mask", "mask.tif", command="grow")


def test_side_cars_of_an_earlier_output_go_with_it():
    write_geotiff("in.tif", fields(20, 20, 1))
    succeed("grow", "in.tif", "o.tif", "--scale", 5)
    gdal("gdalinfo", "-stats", "o.tif")
    gdal("gdaladdo", "-ro", "o.tif", 2)
    assert len(list(Path().glob("o.tif*"))) == 3
    succeed("grow", "in.tif", "o.tif", "--scale", 50)
    assert list(Path().glob("o.tif*")) == [Path("o.tif")]
    assert describe("o.tif")["bands"][0]["noDataValue"] == 0


def test_crs_that_geotiff_cannot_hold_is_noted_and_rpcs_are_kept():
    write_geotiff("in.tif", fields(8, 8, 1), crs="+proj=eqearth +lon_0=11 +datum=WGS84")
    assert "no keys" in succeed("grow", "in.tif", "o.tif", "--scale", 5).stderr

    Image.fromarray(noise(8, 8)).save("raw.tif")
    rpc = {f"{name}_{part}": "2" for name in ("LINE", "SAMP", "LAT", "LONG", "HEIGHT") for part in ("OFF", "SCALE")}
    rpc |= {f"{name}_{part}_COEFF": " ".join(["1"] * 20) for name in ("LINE", "SAMP") for part in ("NUM", "DEN")}
    items = "".join(f'<MDI key="{key}">{value}</MDI>' for key, value in rpc.items())
    Path("raw.tif.aux.xml").write_text(f'<PAMDataset><Metadata domain="RPC">{items}</Metadata></PAMDataset>')
    succeed("grow", "raw.tif", "o.tif", "--scale", 5)
    assert rpc.items() <= describe("o.tif")["metadata"]["RPC"].items()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--scale", 5, "--segments", 20], "give only one of the two"),
        (["--segments", 0], "'0' is not a whole number"),
        (["--unit", 0], "'0' is not a number above 0"),
        (["--scale", -3], "'-3' is not a number of 0 or more"),
        (["--scale", "5,"], "'' is not a number"),
        (["--scale", "nan"], "'nan' is not a number"),
        (["--scale", 5, "--shape", "0,5"], "'0,5' is not a number from 0 to 1"),
        (["--scale", 5, "--compactness", 1.5], "from 0 to 1"),
        (["--scale", 5, "--band-weights", "1,1"], "2 band weights for 3 bands"),
        (["--scale", 5, "--mask", "other.mha"], "the mask 'other.mha' is on another grid"),
        (["--scale", 5, "--zones", "other.mha"], "zones 'other.mha' is on another grid"),
        (["--scale", 5, "--segments", "in.png"], "holds colours, not labels"),
        (["--scale", 5, "--show-bands", "1,2,4"], "names band 4"),
        (["--scale", 5, "--show-bands", "1,2"], "neither one band nor three"),
        (["--scale", 5, "--mean", "m.nrrd"], "only TIFF can hold the means of 3 bands"),
        (["--scale", 5, "--picture", "p.jpg"], "--picture writes PNG"),
        (["--scale", 5, "--picture", "in.png"], "in.png"),
        (["--scale", 5, "--polygons", "p.shp"], "GeoPackage or GeoJSON"),
        (["--scale", "5,6", "--table", "-"], "cannot share standard output"),
    ],
)
def test_wrong_usage_names_the_cause(arguments, cause):
    Image.fromarray(noise(6, 7, 3)).save("in.png")
    write_mha("other.mha", noise(7, 6))
    assert cause in refusal("in.png", "o.mha", *arguments, command="grow")
