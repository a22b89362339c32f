# SPDX-License-Identifier: Apache-2.0
"""cudaseg raytrace on made-up pictures, and on the shared photographs and depth frames."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from image_files import read, write_mha
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from program import DATA, peak_mib, refusal, report, skip_tiff_without_gdal, succeed
from scipy import ndimage

CAMERA = ("--intrinsics", "130,130,80,60", "--depth-scale")
needs_data = pytest.mark.skipif(not (DATA / "natural").is_dir(), reason="the shared test data is absent")


def trace(source, *arguments, **options):
    succeed("raytrace", source, "labels.mha", *arguments, **options)
    return read("labels.mha")


def table(name="t.csv"):
    return np.atleast_1d(np.genfromtxt(name, delimiter=",", names=True))


def stripes(height=120, width=160):
    y, x = np.mgrid[:height, :width]
    return 1 + (x + y // 4 > 0.4 * width).astype(int) + (x > 0.75 * width)


def paint(labels, noise=3):
    colours = np.array([[0, 0, 0], [200, 60, 50], [60, 170, 80], [50, 60, 200]])[labels]
    return (colours + np.random.default_rng(1).normal(0, noise, colours.shape)).clip(0, 255).astype("uint8")


def corner():
    """In metres: a floor 1 m below the camera, which meets a wall 4 m ahead."""
    y = np.mgrid[:120, :160][0]
    return 1 / (np.maximum((y - 60) / 130, 0.25) + np.random.default_rng(1).normal(0, 0.001, y.shape))


def overlaps(first, second):
    shared = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(shared, (first, second), 1)
    return shared


@pytest.fixture(autouse=True)
def _pictures():
    Image.fromarray(paint(stripes())).save("in.png")
    Image.fromarray((corner() * 1000).round().astype("uint16")).save("depth.png")


def test_colour_gives_its_regions_and_every_side_output():
    found = report("in.png", "out.png", "--table", "t.csv", "--preview", "p.png", command="raytrace")
    assert_array_equal(read("out.png"), stripes())
    assert found["labels"] == 3
    assert found["parameters"]["kind"] == "colour"
    assert found["parameters"]["noise"] > 0
    assert Image.open("p.png").mode == "RGB"
    rows = table()
    assert_array_equal(rows["pixels"], np.bincount(stripes().ravel())[1:])
    assert_array_equal(rows["max_i"], [box[1].stop - 1 for box in ndimage.find_objects(stripes())])
    assert_array_equal(rows["max_j"], 119)
    assert_allclose(rows["mean_2"], ndimage.mean(paint(stripes())[..., 1], stripes(), [1, 2, 3]))


@pytest.mark.parametrize(
    "arguments", [["in.png"], ["in.png", "--sparse"], ["in.png", "--depth", "depth.png", *CAMERA, 1000]]
)
def test_the_emulated_gpu_and_any_threads_give_the_same_files(arguments):
    expected = trace(*arguments, "--threads", 1, "--table", "t.csv")
    assert_array_equal(trace(*arguments, "--threads", 5), expected)
    found = trace(*arguments, "--backend", "cuda", "--table", "u.csv", "--report", "r.json", emulated=True)
    assert_array_equal(found, expected)
    assert Path("u.csv").read_bytes() == Path("t.csv").read_bytes()
    assert json.loads(Path("r.json").read_bytes())["kernel_launches"] > 5


def test_a_sparse_net_tells_unvisited_from_masked():
    mask = np.ones((120, 160), "uint8")
    mask[:20] = 0
    write_mha("mask.mha", mask)
    net = trace("in.png", "--sparse", "--seed-spacing", 16, "--mask", "mask.mha")
    assert 0.15 < np.mean(net[20:] > 0) < 0.7
    marked = trace(
        "in.png", "--sparse", "--seed-spacing", 16, "--mask", "mask.mha", "--unvisited", 65535, "--table", "t.csv"
    )
    assert_array_equal(marked, np.where(net > 0, net, 65535 * mask.astype(int)))
    assert len(table()) == net.max()


def test_options_reach_the_filter():
    assert trace("in.png", "--link-limit", 1).max() > 250
    assert trace("in.png", "--link-limit", 1, "--seed-spacing", 20).max() < 60
    assert trace("in.png", "--min-size", 5000).max() == 2
    assert trace("in.png", "--noise", 500).max() == 1
    assert trace("in.png", "--no-merge", "--link-threshold", 0.001).max() > 250
    assert not trace("in.png", "--sparse", "--edge-threshold", 0.001).any()
    assert trace("in.png", "--sparse", "--sensitivity", 1).max() > trace("in.png", "--sparse").max()
    assert trace("depth.png", *CAMERA, 1000, "--depth-noise", 1).max() == 1


def test_grey_bands_edges_and_alpha():
    skip_tiff_without_gdal("bands.tif")
    write_mha("grey.mha", (stripes() * -500).astype("int16"))
    assert_array_equal(trace("grey.mha"), stripes())
    bands = np.zeros((120, 160, 7), "uint16")
    bands[..., 6] = stripes() * 300
    tifffile.imwrite("bands.tif", bands, photometric="minisblack", planarconfig="contig")
    assert_array_equal(trace("bands.tif"), stripes())
    write_mha("bands.mha", bands[..., 3:], NDims="2", DimSize="160 120", ElementNumberOfChannels="4")
    assert_array_equal(trace("bands.mha"), stripes())

    edges = (ndimage.morphological_gradient(stripes(), 3) > 0).astype("uint8") * 255
    Image.fromarray(edges).save("edges.png")
    assert_array_equal(trace("edges.png", "--kind", "edges")[edges == 0], stripes()[edges == 0])
    Image.fromarray(edges * (stripes() + np.roll(stripes(), 3, 1) < 5).astype("uint8") * (np.arange(160) < 99)).save(
        "one.png"
    )
    assert trace("in.png", "--edges", "one.png").max() == 2

    Image.fromarray(np.dstack([paint(stripes()), (stripes() != 2).astype("uint8") * 255])).save("clear.png")
    assert_array_equal(trace("clear.png"), np.array([0, 1, 0, 2])[stripes()])


def test_a_volume_keeps_its_geometry():
    z, y, x = np.mgrid[:30, :40, :50]
    truth = 1 + ((x - 25) ** 2 + (y - 20) ** 2 + (z - 14) ** 2 < 144)
    write_mha(
        "in.mha",
        (100 * truth + np.random.default_rng(1).normal(0, 5, truth.shape)).astype("float32"),
        ElementSpacing="1 2 3",
    )
    assert_array_equal(trace("in.mha", "--table", "t.csv"), truth)
    assert table()["area"][1] == 6 * np.sum(truth == 2)
    assert (table()["min_k"][1], table()["max_j"][1]) == (3, 31)


@pytest.mark.parametrize(
    ("dtype", "scale", "hole"), [("uint16", 1000, 0), ("uint16", 5000, 65535), ("float32", 1, np.inf)]
)
def test_depth_gives_planes_alone_and_beside_colour(dtype, scale, hole):
    depth = (corner() * scale).astype(dtype)
    depth[10:20, 30:50] = hole
    write_mha("depth.mha", depth)
    write_mha("plain.mha", np.full(depth.shape, 9, "uint8"))
    for source in (["depth.mha"], ["plain.mha", "--depth", "depth.mha"]):
        assert_array_equal(trace(*source, *CAMERA, scale, "--table", "t.csv") == 0, depth == hole)
        planes = table()[["normal_x", "normal_y", "normal_z", "distance_m"]].tolist()
        assert_allclose(planes, [(0, 0, -1, 4), (0, -1, 0, 1)], atol=0.02)


def test_it_keeps_to_the_budget_that_its_refusal_names():
    write_mha("large.mha", paint(stripes(1500, 2000), 20), NDims="2", DimSize="2000 1500", ElementNumberOfChannels="3")
    idle = peak_mib("raytrace", "in.png", "o.mha")
    for options in ([], ["--sparse", "--seed-spacing", 2, "--table", "t.csv"]):
        message = refusal("large.mha", "o.mha", "--memory", "20M", *options, command="raytrace")
        needed = message.split("--memory ")[1].split()[0]
        assert peak_mib("raytrace", "large.mha", "o.mha", "--memory", needed, *options) - idle < int(needed[:-1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in.png", "--seed-spacing", 0], "--seed-spacing"),
        (["in.png", "--seed-spacing", 999], "from 1 to 256"),
        (["in.png", "--unvisited", 9], "--sparse"),
        (["in.png", "--sparse", "--unvisited", 1], "must be above"),
        (["in.png", "--sparse", "--unvisited", 70000], "65535"),
        (["in.png", "--sparse", "--min-size", 5], "--min-size"),
        (["in.png", *CAMERA, 1000], "with --depth"),
        (["in.png", "--depth", "depth.png"], "--intrinsics"),
        (["in.png", "--kind", "edges"], "one band"),
        (["depth.png", "--kind", "colour"], "three bands"),
        (["depth.png", "--kind", "depth"], "--intrinsics"),
        (["depth.png", "--intrinsics", "1,1,0,0"], "--depth-scale"),
        (["depth.png", "--intrinsics", "1,1,0", "--depth-scale", 1], "FX,FY,CX,CY"),
        (["depth.png", "--intrinsics", "0,1,0,0", "--depth-scale", 1], "positive fx"),
        (["depth.png", *CAMERA, 0], "above 0"),
        (["depth.png", "--depth", "in.png", *CAMERA, 1000], "bands that differ"),
    ],
)
def test_wrong_usage_is_refused(arguments, cause):
    assert cause in refusal(arguments[0], "o.png", *arguments[1:], command="raytrace")


@needs_data
def test_photographs_meet_their_targets():
    complete, sparse = [], []
    for path in sorted((DATA / "natural").glob("*.jpg")):
        labels = trace(path)
        net = trace(path, "--sparse", "--seed-spacing", 16)
        scores, purities = [], []
        for name in path.parent.glob(f"{path.stem}_gt*.png"):
            shared = overlaps(read(name), labels)[1:, 1:]
            rows, columns = shared.sum(1, keepdims=True), shared.sum(0, keepdims=True)
            covering = (shared / (rows + columns - shared)).max(1) @ rows[:, 0]
            variation = np.sum(shared * np.log2(np.maximum(rows * columns, 1) / np.maximum(shared, 1) ** 2))
            scores.append(np.array([covering, variation]) / labels.size)
            purities.append(overlaps(net, read(name))[1:].max(1).sum() / np.count_nonzero(net))
        complete.append(np.mean(scores, 0))
        sparse.append((np.mean(net > 0), np.mean(purities), net.max() / (31 * 21)))
    covering, variation = np.mean(complete, 0)
    assert covering >= 0.54
    assert variation <= 2.05
    labelled, purity, regions = np.mean(sparse, 0)
    assert labelled >= 0.15
    assert purity >= 0.9
    assert regions <= 0.6


@needs_data
@pytest.mark.parametrize("name", ["osd_learn10", "osd_learn21", "osd_learn29", "osd_learn36"])
def test_a_real_table_is_one_region_and_objects_stand_apart(name):
    camera = json.loads((DATA / "depth" / f"{name}_intrinsics.json").read_bytes())
    intrinsics = ",".join(str(camera[key]) for key in ("fx", "fy", "cx", "cy"))
    labels = trace(DATA / "depth" / f"{name}.png", "--intrinsics", intrinsics, "--depth-scale", 1000)
    truth = read(DATA / "depth" / f"{name}_labels.png")
    shared = overlaps(labels, np.where(truth > 0, truth // 10 + 1, 0))[1:, 1:]
    assert labels.max() <= 100
    assert shared.max(1).sum() / shared.sum() >= 0.95
    assert shared[:, 0].max() / shared[:, 0].sum() >= 0.99
