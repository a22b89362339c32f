# SPDX-License-Identifier: Apache-2.0
"""QuPath's GeoJSON as --mask."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
import scenes
import shapely
import tifffile
from image_files import read, write_mha
from numpy.testing import assert_array_equal
from PIL import Image
from program import has_tiff, refusal, report, run, succeed
from tissue import annotation, draw, grid, write_svs

pytestmark = pytest.mark.skipif(not has_tiff(), reason="built without GDAL")
PICTURE = draw(200, 260, grid(200, 260))[0]
REGIONS = [
    shapely.Point(80.3, 90.2).buffer(75).difference(shapely.box(41.2, 42.1, 79.9, 81.3)),
    shapely.MultiPolygon(
        [shapely.box(200.2, -30, 400, 82.7), shapely.Polygon([(120.1, 121), (250, 130.2), (170, 199.9)])]
    ),
    shapely.box(500, 500, 600, 600),
]
FEATURES = [
    annotation(REGIONS[0], name='2024-01-02 "é"\n', classification={"name": "Tumor", "color": [200, 0, 0]}),
    annotation(shapely.Point(20, 180)),
    annotation(shapely.LineString([(0, 0), (200, 200), (0, 200)])),
    annotation(shapely.box(0, 160, 40, 200), objectType="detection"),
    annotation(shapely.box(0, 160, 40, 200), objectType="cell"),
    annotation(REGIONS[1], name="2024-01-02", classification={"names": ["Stroma", "Dense"]}),
    annotation(REGIONS[2]),
    {"type": "Feature", "geometry": None, "properties": None},
]
COLLECTION = {"type": "FeatureCollection", "features": FEATURES}
Y, X = np.mgrid[:200, :260] + 0.5


@pytest.fixture(autouse=True)
def picture(in_empty_folder):
    Image.fromarray(PICTURE).save("in.png")


def masked(document, *arguments):
    Path("m.geojson").write_text(json.dumps(document))
    return "in.png", "o.mha", "--mpp", 0.25, "--mask", "m.geojson", *arguments


def test_regions_keep_and_count_the_nuclei_that_are_centred_in_them():
    rows = report(*masked(COLLECTION, "--table", "t.csv"), command="nuclei")["annotations"]
    inside = np.array([shapely.contains_xy(region, X, Y) for region in REGIONS])
    succeed("nuclei", "in.png", "all.mha", "--mpp", 0.25, "--table", "all.csv")
    table, whole = (np.genfromtxt(name, delimiter=",", names=True) for name in ("t.csv", "all.csv"))
    holds = inside[:, whole["y_px"].astype(int), whole["x_px"].astype(int)]
    kept, counts = holds.any(0), holds.sum(1)
    renumbered = np.r_[0, kept.cumsum() * kept][read("all.mha")]
    assert_array_equal(read("o.mha"), renumbered * inside.any(0))
    assert ((read("all.mha") > 0) & (renumbered == 0) & inside.any(0)).any()  # Others reach in.
    for column in ("x_px", "y_px", "major_axis_um", "stain"):
        assert_array_equal(table[column], whole[column][kept])
    assert_array_equal(table["cut_by_edge"], table["pixels"] < whole["pixels"][kept])
    assert table["cut_by_edge"].any()
    succeed("nuclei", *masked(COLLECTION, "--expand", 9))
    assert not read("o.mha")[~inside.any(0)].any()
    assert min(counts[:2]) > 2
    assert [(row["name"], row["class"]) for row in rows] == [
        ('2024-01-02 "é"\n', "Tumor"),
        ("2024-01-02", "Stroma: Dense"),
        ("", ""),
    ]
    assert [(row["nuclei"], row["area_um2"]) for row in rows] == [
        (n, pixels.sum() / 16) for n, pixels in zip(counts, inside, strict=True)
    ]
    assert rows[0]["nuclei_per_mm2"] == pytest.approx(counts[0] / rows[0]["area_um2"] * 1e6)
    assert rows[2]["nuclei_per_mm2"] is None
    lines = succeed("nuclei", *masked(COLLECTION)).stdout.splitlines()
    assert lines[-3].startswith(f"""annotation 1 '2024-01-02 "é"' (Tumor): {counts[0]} nuclei in 0.001""")
    assert lines[-1] == "annotation 3: covers no pixel of the image"


def test_positives_are_counted_in_each_region_and_in_all():
    colours = (95, 110, 170), (115, 70, 40)
    halves = [draw(120, 260, grid(120, 260), ground=(232, 230, 235), colour=colour)[0] for colour in colours]
    Image.fromarray(np.vstack(halves)).save("in.png")
    arguments = masked([annotation(shapely.box(0, 0, 260, 160)), annotation(shapely.box(0, 160, 260, 240))])
    result = report(*arguments, "--stain", "hdab", "--table", "t.csv", command="nuclei")
    table = np.genfromtxt("t.csv", delimiter=",", names=True)
    assert 0 < result["positive_fraction"] == table["positive"].mean() < 1
    for row, inside in zip(result["annotations"], (table["y_px"] < 160, table["y_px"] >= 160), strict=True):
        assert (row["positive"], row["positive_fraction"]) == (
            table["positive"][inside].sum(),
            table["positive"][inside].mean(),
        )
    summary = succeed("nuclei", *arguments, "--stain", "hdab").stdout
    assert f"positive: {round(100 * result['positive_fraction'], 1):g}% of {result['labels']} nuclei" in summary
    assert f", {result['annotations'][1]['positive']} positive (" in summary.splitlines()[-1]


def test_every_layout_of_the_file_is_read():
    def areas(*arguments):
        return [row["area_um2"] for row in report(*arguments, command="nuclei")["annotations"]]

    expected = areas(*masked(COLLECTION))
    assert areas(*masked(FEATURES)) == expected
    assert areas(*masked(FEATURES[0])) == areas(*masked(FEATURES[0]["geometry"])) == expected[:1]
    old = [
        {**FEATURES[0], "id": "PathAnnotationObject", "properties": {}},
        {**FEATURES[3], "id": "PathCellObject", "properties": {}},
    ]
    assert areas(*masked(old)) == expected[:1]
    Path("m.json.gz").write_bytes(gzip.compress(json.dumps(FEATURES, indent=2).encode("utf-8-sig")))
    assert areas("in.png", "o.mha", "--mpp", 0.25, "--mask", "m.json.gz") == expected


def test_neighbours_share_no_pixel_and_leave_no_gap():
    halves = [shapely.Polygon([(0, 0), corner, (260, 200), (100.5, 100.5)]) for corner in ((260, 0), (0, 200))]
    result = report(*masked([annotation(half) for half in halves]), command="nuclei")
    assert sum(row["area_um2"] for row in result["annotations"]) == 200 * 260 / 16
    assert sum(row["nuclei"] for row in result["annotations"]) == result["labels"]


CRS = {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}}


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (FEATURES[1:5], "there is no region"),
        ([], "there is no region"),
        (FEATURES[6], "lies on the image, which has 260 x 200 pixels"),
        (COLLECTION | CRS, "coordinate reference system"),
        (FEATURES[0] | CRS, "coordinate reference system"),
        (annotation(shapely.box(0, 0, 9, 1e300)), "no position"),
        ({"regions": 3}, "not valid GeoJSON"),
        (
            [FEATURES[0], {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [[["a", 1]]]}}],
            "not valid GeoJSON",
        ),
    ],
)
def test_what_is_no_region_on_the_image_is_refused(document, cause):
    assert cause in refusal(*masked(document), command="nuclei")


def test_files_that_cannot_serve_are_refused():
    arguments = masked(COLLECTION)
    assert "overwrite" in refusal(*arguments, "--geojson", "m.geojson", command="nuclei")
    write_mha("volume.mha", np.zeros((3, 9, 9), "uint8"))
    assert "only a 2D image" in refusal("volume.mha", "o.mha", "--mask", "m.geojson")
    scenes.write_geotiff("map.tif", PICTURE)
    assert "on a map, check the coordinate reference systems" in refusal("map.tif", "o.tif", "--mask", "m.geojson")
    Path("m.geojson").write_text(json.dumps(COLLECTION)[:-200])
    assert "not valid GeoJSON" in refusal(*arguments, command="nuclei")
    Path("m.geojson").unlink()
    assert "m.geojson" in refusal(*arguments, command="nuclei")


@pytest.mark.parametrize("command", [["watershed"], ["grow", "--scale", 30]])
def test_the_other_filters_take_them_too(command):
    masked(COLLECTION)
    succeed(*command, "in.png", "o.mha", "--mask", "m.geojson")
    assert_array_equal(read("o.mha") > 0, shapely.contains_xy(shapely.union_all(REGIONS), X, Y))


@pytest.mark.skipif("(OpenSlide" not in run("info").stdout, reason="OpenSlide is absent")
def test_tiles_without_an_annotation_are_not_read():
    write_svs("in.svs", draw(256, 9000, [(100, 100), (8900, 100)])[0])
    with tifffile.TiffFile("in.svs") as file:
        unread = file.pages[0].dataoffsets[20]
    with open("in.svs", "r+b") as file:
        file.seek(unread)
        file.write(b"damage")
    masked(annotation(shapely.MultiPolygon([shapely.box(x, 0, x + 200, 200) for x in (0, 8800)])))
    options = "--mask", "m.geojson", "--expand", 2, "--table", "t.csv"
    assert report("in.svs", "o.tif", *options, command="nuclei")["annotations"][0]["nuclei"] == 2
