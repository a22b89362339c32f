# SPDX-License-Identifier: Apache-2.0
"""`cudaseg nuclei --expand`, and the means of the channels."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from image_files import nrrd_of_bands, read, write_mha
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from program import peak_mib, refusal, report, skip_tiff_without_gdal, succeed
from scipy import ndimage
from skimage.segmentation import expand_labels
from tissue import agree, draw, grid, multiplex

NAMES = ["CD8", "DAPI", 'CK "pan"']


def nuclei(source, *arguments):
    succeed("nuclei", source, "out.mha", *arguments)
    return read("out.mha")


def table():
    return np.genfromtxt("t.csv", delimiter=",", names=True)


def assert_means(rows, prefix, channels, labels):
    for number, channel in enumerate(channels, 1):
        assert_allclose(rows[f"{prefix}{number}"], ndimage.mean(channel, labels, rows["label"].astype(int)), 1e-5)


@pytest.mark.parametrize("height", [0.25, 0.375])
def test_cells_are_scikit_images_across_pieces_and_around_a_mask(height):
    centres = np.array(grid(600, 640, 50)) + np.random.default_rng(0).integers(-9, 9, (156, 2))
    picture = draw(600, 640, centres)[0]
    mask = np.ones(picture.shape[:2], "uint8")
    mask[200:300, 490:530] = 0
    Image.fromarray(picture).save("in.png")
    Image.fromarray(mask).save("mask.png")
    options = "--spacing", f"0.25,{height}", "--mpp", 0.25, "--mask", "mask.png", "--table", "t.csv"
    plain = nuclei("in.png", *options)
    plain_rows = table()
    assert "mean_1" not in plain_rows.dtype.names
    cells = nuclei("in.png", *options, "--expand", 4)
    expected = expand_labels(plain, 4, spacing=(height, 0.25)) * mask
    assert_array_equal(cells > 0, expected > 0)
    indices = np.indices(plain.shape)
    # Where two nuclei are as near, the lower label wins.
    for y, x in np.argwhere(cells != expected):
        window = np.s_[max(y - 16, 0) : y + 17, max(x - 16, 0) : x + 17]
        rows, columns = indices[0][window], indices[1][window]
        squares = ((rows - y) * height) ** 2 + ((columns - x) * 0.25) ** 2
        own, other = (squares[plain[window] == labels[y, x]].min() for labels in (cells, expected))
        assert own == other
        assert cells[y, x] < expected[y, x]
    rows = table()
    for name in plain_rows.dtype.names:
        assert_array_equal(rows[name], plain_rows[name])
    assert_array_equal(rows["cell_pixels"], np.bincount(cells.ravel())[1:])
    assert_allclose(rows["cell_area_um2"], rows["cell_pixels"] * 0.25 * height, 1e-5)
    assert_means(rows, "mean_", np.moveaxis(picture, -1, 0), plain)
    assert_means(rows, "cell_mean_", np.moveaxis(picture, -1, 0), cells)


@pytest.mark.parametrize("channel", [[], ["--channel", 2], ["--channel", "dapi"]])
@pytest.mark.parametrize("name", ["in.ome.tif", "in.qptiff"])
def test_every_channel_of_a_multiplex_image_is_measured(name, channel):
    skip_tiff_without_gdal(".tif")
    channels, truth = multiplex(130, 170)
    if name == "in.ome.tif":
        tifffile.imwrite(
            name,
            channels,
            photometric="minisblack",
            metadata={"axes": "CYX", "Channel": {"Name": NAMES}},
        )
    else:
        root = "PerkinElmer-QPI-ImageDescription"
        with tifffile.TiffWriter(name) as file:
            for title, page in zip(NAMES, channels, strict=True):
                file.write(page, metadata=None, description=f"<{root}><Name>{title}</Name></{root}>")
    options = "--stain", "fluorescence", *channel
    plain = nuclei(name, *options)
    assert agree(truth, plain)
    assert report(name, "o.mha", *options, "--table", "t.csv", command="nuclei")["channels"] == NAMES
    assert_array_equal(read("o.mha"), plain)
    assert_means(table(), "mean_", channels, plain)
    assert "cell_pixels" not in table().dtype.names

    cells = nuclei(name, *options, "--expand", 3, "--geojson", "o.geojson", "--preview", "p.png")
    assert_array_equal(cells > 0, expand_labels(plain, 3) > 0)
    last = json.loads(Path("o.geojson").read_text())["features"][-1]["properties"]["measurements"]
    assert last["cell_area_px2"] == (cells == cells.max()).sum()
    assert last["cell_mean_3"] == pytest.approx(channels[2][cells == cells.max()].mean(), 1e-5)


def test_a_mean_that_is_not_a_number_is_left_out():
    channels = multiplex(130, 170)[0].astype("float32")
    channels[0, 20, 20] = np.nan
    Path("in.nrrd").write_bytes(nrrd_of_bands(np.moveaxis(channels, 0, -1)))
    nuclei("in.nrrd", "--stain", "fluorescence", "--channel", 2, "--table", "t.csv", "--geojson", "o.geojson")
    features = json.loads(Path("o.geojson").read_text())["features"]
    assert sum("mean_1" not in feature["properties"]["measurements"] for feature in features) == 1
    assert Path("t.csv").read_text().count(",,") == 1


def test_streaming_keeps_to_the_budget_and_changes_nothing():
    picture = draw(2600, 2600, grid(2600, 2600, 150), 45)[0]
    write_mha("in.mha", picture, NDims="2", DimSize="2600 2600", ElementNumberOfChannels="3")
    Image.fromarray(picture[:40, :40]).save("small.png")
    options = "--mpp", 0.08, "--expand", 3, "--table", "t.csv"
    expected, text = nuclei("in.mha", *options), Path("t.csv").read_text()
    idle = peak_mib("nuclei", "small.png", "small.mha", "--mpp", 0.25)
    assert (
        peak_mib("nuclei", "in.mha", "out.mha", *options, "--memory", "48M", "--threads", 3, "--report", "r.json")
        < idle + 48
    )
    assert json.loads(Path("r.json").read_text())["streamed"]
    assert_array_equal(read("out.mha"), expected)
    assert Path("t.csv").read_text() == text


@pytest.mark.parametrize(("distance", "cause"), [(-1, "--expand"), (129, "at most 512 pixels, which here is 128 um")])
def test_a_wrong_distance_is_refused(distance, cause):
    Image.fromarray(draw(40, 40, [])[0]).save("in.png")
    assert cause in refusal("in.png", "o.png", "--mpp", 0.25, "--expand", distance, command="nuclei")
