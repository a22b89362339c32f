# SPDX-License-Identifier: Apache-2.0
"""Slides, annotations and GeoJSON give in Python what they give in the command."""

import gzip
import io
import json
from pathlib import Path

import dask.array as da
import geopandas
import h5py
import numpy as np
import openslide
import pandas as pd
import pytest
import shapely
import tifffile
import xarray
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from program import has_tiff, report, run
from qubalab.objects import ImageFeature, ObjectType, geojson_features_from_string
from samples import TISSUE
from scipy import ndimage
from tissue import GLASS, agree, annotation, draw, grid, multiplex, write_svs

import cudaseg
import cudaseg.dask

PICTURE = draw(600, 700, grid(600, 700, 64, 0))[0]
DISC = shapely.Point(70.2, 60.3).buffer(55)
FEATURES = [
    annotation(DISC.difference(shapely.box(50.1, 50.1, 75, 75)), name="1e3", classification={"name": "Tumor"}),
    annotation(shapely.box(0, 0, 170, 130), objectType="detection"),
    annotation(shapely.Point(3, 4)),
    annotation(shapely.MultiPolygon([shapely.box(120, 0, 700, 40), shapely.box(200, 200, 560, 580)])),
]
needs_slides = pytest.mark.skipif(
    "(OpenSlide" not in run("info").stdout or not has_tiff(), reason="the command lacks OpenSlide or GDAL"
)


@needs_slides
def test_a_slide_gives_the_commands_labels_geojson_and_counts():
    write_svs("in.svs", PICTURE, missing=[(1, 1)])
    Path("m.geojson").write_text(json.dumps(FEATURES))
    expected = report(
        "in.svs", "o.tif", "--mask", "m.geojson", "--expand", 3, "--geojson", "o.geojson", command="nuclei"
    )
    slide = openslide.OpenSlide("in.svs")
    options = {"mask": Path("m.geojson"), "expand": 3, "table": True}
    labels, table, counts = cudaseg.nuclei(slide, geojson="p.geojson", annotations=True, **options)
    assert_array_equal(labels, tifffile.imread("o.tif"))
    assert Path("p.geojson").read_bytes() == Path("o.geojson").read_bytes()
    assert pd.DataFrame(counts).to_dict("records") == expected["annotations"]

    alone = cudaseg.nuclei(slide, labels=False, geojson="p.geojson.gz", **options)
    assert pd.DataFrame(alone).drop(columns="outline").equals(pd.DataFrame(table).drop(columns="outline"))
    assert gzip.decompress(Path("p.geojson.gz").read_bytes()) == Path("o.geojson").read_bytes()


class Scanned(openslide.OpenSlide):
    """A slide that has bounds, and records where its full resolution is read."""

    bounds = {}
    reads = ()

    @property
    def properties(self):
        return {**super().properties, **{f"openslide.bounds-{name}": str(at) for name, at in self.bounds.items()}}

    def read_region(self, location, level, size):
        self.reads += ((location, size),) * (level == 0)
        return super().read_region(location, level, size)


def test_a_slide_is_cropped_to_its_bounds():
    write_svs("in.svs", PICTURE)
    slide = Scanned("in.svs")
    slide.bounds = {"x": 30, "y": 100, "width": 600, "height": 200}
    part = PICTURE[100:300, 30:630]
    mask = np.indices(part.shape[:2])[1] < 400
    assert_array_equal(cudaseg.nuclei(slide, mask=mask), cudaseg.nuclei(part, mask=mask, mpp=0.25))


def test_glass_is_not_read_and_a_missing_pixel_size_is_asked_for():
    picture, truth = draw(300, 9000, [(100, 100), (8900, 200)], 16, GLASS, noise=1)
    write_svs("in.svs", picture, overview=16)
    slide = Scanned("in.svs")
    assert agree(truth, cudaseg.nuclei(slide))
    assert not any(4000 < x < 6000 for (x, _), _ in slide.reads)
    write_svs("bare.svs", TISSUE, mpp=None)
    with pytest.raises(ValueError, match="gives no pixel size"):
        cudaseg.nuclei(openslide.OpenSlide("bare.svs"))


def test_qubalab_reads_our_geojson():
    text = io.StringIO()
    labels, table = cudaseg.nuclei(TISSUE, mpp=0.25, expand=2, table=True, geojson=text)
    features = [ImageFeature.create_from_feature(feature) for feature in geojson_features_from_string(text.getvalue())]
    assert len(features) == labels.max() == 12
    del table["outline"]
    for row, feature in enumerate(features):
        assert feature.object_type == ObjectType.DETECTION
        assert feature.measurements == pytest.approx({name: float(cells[row]) for name, cells in table.items()}, 1e-5)
        assert shapely.geometry.shape(feature.geometry).area == pytest.approx(table["pixels"][row], 0.05)


def test_every_kind_of_geojson_is_a_mask():
    y, x = np.mgrid[:130, :170] + 0.5
    labels, table = cudaseg.nuclei(TISSUE, mpp=0.25, table=True)
    kept = shapely.contains_xy(DISC, np.floor(table["x_px"]) + 0.5, np.floor(table["y_px"]) + 0.5)
    expected = np.r_[0, kept.cumsum() * kept][labels] * shapely.contains_xy(DISC, x, y)
    feature = annotation(DISC)
    collection = {"type": "FeatureCollection", "features": [feature, *FEATURES[1:3]]}
    from_qubalab = ImageFeature.create_from_feature(geojson_features_from_string(json.dumps(collection))[0])
    for mask in (
        DISC,
        [DISC],
        feature,
        collection,
        from_qubalab,
        shapely.GeometryCollection([DISC, shapely.Point(1, 1)]),
    ):
        assert_array_equal(cudaseg.nuclei(TISSUE, mpp=0.25, mask=mask), expected)
    assert_array_equal(cudaseg.watershed(TISSUE, mask=DISC) > 0, shapely.contains_xy(DISC, x, y))


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"mask": FEATURES[1:3]}, ValueError, "there is no region"),
        ({"mask": shapely.box(-9, -9, 0, 0)}, ValueError, "lies on the image"),
        ({"mask": FEATURES[0] | {"crs": {"type": "name"}}}, ValueError, "coordinate reference system"),
        ({"mask": {"type": "Polygon", "coordinates": [[1, 2]]}}, ValueError, "not valid GeoJSON"),
        ({"mask": "absent.geojson"}, FileNotFoundError, "absent"),
        ({"annotations": True}, ValueError, "needs GeoJSON"),
        ({"geojson": "no/folder.geojson"}, OSError, "cannot write"),
        ({"geojson": True}, TypeError, "a path or a text file"),
        ({"labels": False, "out": np.zeros((130, 170), "uint32")}, ValueError, "labels=False"),
        ({"probability": (TISSUE[..., 0] < 160).astype("uint8")}, ValueError, "probability_max: 1 for a mask"),
    ],
)
def test_wrong_arguments_are_refused(options, error, cause):
    with pytest.raises(error, match=cause):
        cudaseg.nuclei(TISSUE, mpp=0.25, **options)


@pytest.mark.parametrize("names", [["CD8", "DAPI", "CK"], ["Actin", "Tubulin", "DNA"]])
def test_channels_that_are_named_after_dyes_are_no_colours(names):
    image = xarray.DataArray(TISSUE, dims=("y", "x", "c"), coords={"c": names})
    with pytest.raises(ValueError, match=r"fluorescent channel D.*use stain fluorescence"):
        cudaseg.nuclei(image, mpp=0.25)


def test_geojson_replaces_no_other_file_of_the_call():
    Path("m.geojson").write_text(json.dumps(FEATURES))
    Path("link.geojson").hardlink_to("m.geojson")
    geopandas.GeoSeries([DISC]).to_file("m.gpkg", layer="disc")
    np.save("in.npy", TISSUE)
    write_svs("in.svs", PICTURE)
    out = np.memmap("out.raw", "uint32", "w+", shape=(130, 170))
    with h5py.File("in.h5", "w") as file:
        file["image"] = TISSUE
    with open("open.json", "w") as opened, h5py.File("in.h5") as file:
        before = {path: path.read_bytes() for path in Path().iterdir()}
        for image, options, role in [
            (TISSUE, {"geojson": "same.json", "checkpoint": Path("same.json").absolute()}, "the checkpoint"),
            (TISSUE, {"geojson": opened, "checkpoint": "open.json"}, "the checkpoint"),
            (TISSUE, {"geojson": "link.geojson", "mask": "m.geojson"}, "the mask"),
            (TISSUE, {"geojson": "m.gpkg", "mask": "m.gpkg:disc"}, "the mask"),
            (TISSUE, {"geojson": "out.raw", "out": out}, "out"),
            (np.load("in.npy", "r"), {"geojson": "in.npy"}, "the image"),
            (file["image"], {"geojson": "in.h5"}, "the image"),
            (openslide.OpenSlide("in.svs"), {"geojson": "in.svs"}, "the image"),
        ]:
            with pytest.raises(ValueError, match=f"geojson would overwrite {role};"):
                cudaseg.nuclei(image, mpp=0.25, **options)
    with pytest.raises(ValueError, match="geojson would overwrite out;"):
        cudaseg.dask.nuclei(TISSUE, mpp=0.25, geojson="same.zarr", out="same.zarr")
    with pytest.raises(ValueError, match="is no checkpoint"):
        cudaseg.nuclei(TISSUE, mpp=0.25, mask="m.geojson", checkpoint="m.geojson")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif(not has_tiff(), reason="built without GDAL")
@pytest.mark.parametrize(("dtype", "factor"), [("uint16", 257), ("float32", 1 / 255)])
def test_colour_with_alpha_may_have_any_type(dtype, factor):
    values = (np.dstack([TISSUE, np.full((130, 170), 255)]) * factor).astype(dtype)
    values[:, :60, 3] = 0
    tifffile.imwrite("in.tif", values, photometric="rgb", extrasamples=["unassalpha"])
    report("in.tif", "o.tif", "--mpp", 0.25, command="nuclei")
    expected = tifffile.imread("o.tif")
    assert expected.any() and not expected[:, :60].any()
    for keyword in ("rgb", "rgba"):
        assert_array_equal(cudaseg.nuclei(values, mpp=0.25, **{keyword: True}), expected)
        assert_array_equal(cudaseg.dask.nuclei(values, mpp=0.25, **{keyword: True}), expected)
    assert np.count_nonzero(cudaseg.watershed(values, rgba=True)) == 130 * 110
    assert np.count_nonzero(cudaseg.watershed(values, rgba=True, no_alpha=True)) == 130 * 170
    assert np.count_nonzero(cudaseg.watershed(values, rgb=True)) == 130 * 170
    table = cudaseg.measure(np.ones((130, 170), "uint8"), values, rgba=True)
    assert [name for name in table if name.startswith("mean")] == ["mean_1", "mean_2", "mean_3"]


def test_booleans_are_probabilities():
    chance = TISSUE[..., 0] < 160
    assert_array_equal(*(cudaseg.nuclei(TISSUE, mpp=0.25, probability=given) for given in (chance, chance * 1.0)))


@pytest.mark.parametrize("channel", [None, 2, "DAPI"])
def test_every_channel_is_measured_whichever_shows_the_nuclei(channel):
    channels, truth = multiplex(130, 170)
    image = xarray.DataArray(channels, dims=("c", "y", "x"), coords={"c": ["CD8", "DAPI", "CK"]})
    labels, table = cudaseg.nuclei(image, stain="fluorescence", channel=channel, table=True)
    assert agree(truth, labels.values)
    for number, values in enumerate(channels, 1):
        assert_allclose(table[f"mean_{number}"], ndimage.mean(values, labels.values, table["label"]))


def test_dask_gives_the_same_cells_across_its_blocks():
    picture = draw(2200, 150, [(x, y) for y in (20, 1900, 2010, 2130) for x in (30, 110)])[0]
    options = {"mpp": 0.25, "expand": 20, "mask": shapely.box(5, 0, 140, 2190), "table": True, "annotations": True}
    labels, table, counts = cudaseg.nuclei(picture, geojson="one.geojson", **options)
    shared = cudaseg.dask.nuclei(da.from_array(picture), geojson="dask.geojson", **options)
    assert counts["nuclei"] == 8
    assert_array_equal(shared[0].compute(), labels)
    assert_array_equal(shared[1]["cell_mean_2"], table["cell_mean_2"])
    assert_equal(shared[2], counts)
    assert Path("dask.geojson").read_bytes() == Path("one.geojson").read_bytes()
