# SPDX-License-Identifier: Apache-2.0
"""The package gives the command's labels and tables."""

import inspect
import re

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from image_files import read
from numpy.testing import assert_allclose, assert_array_equal
from program import succeed
from samples import HAS_RAYS, TISSUE, hills, seeds

import cudaseg

VOLUME = hills(14, 30, 37)
HOLED = np.where(hills(14, 30, 37, seed=1) > 65, np.nan, VOLUME)
HOLED[[0, 5, 6, 7]] = HOLED[:, 8:11] = np.inf
CLEAR = np.dstack([TISSUE, (hills(130, 170) > 30).astype("uint8") * 255])
ROWS = np.mgrid[:130, :170][0]
DEPTH = (1000 / np.maximum((ROWS - 60) / 130, 0.25)).astype("uint16")
CAMERA = {"intrinsics": (130, 130, 80, 60), "depth_scale": 1000}
CASES = [
    ("watershed", VOLUME, {}),
    ("watershed", HOLED, {"sigma": 2, "level": 0.2, "lines": True}),
    ("watershed", HOLED, {"relief": True, "slope": True, "fully_connected": True}),
    ("watershed", VOLUME.astype("int8"), {"no_data": 50, "min_size": 30, "regions": 9, "label_type": "uint16"}),
    ("watershed", VOLUME.astype("int64"), {"markers": seeds(14, 30, 37), "mask": VOLUME > 30}),
    ("watershed", (VOLUME > 50).astype("uint8"), {"split_objects": True}),
    ("watershed", VOLUME[:1], {}),
    ("watershed", VOLUME[:, :1], {}),
    ("watershed", VOLUME[..., :1], {}),
    ("watershed", VOLUME[:, :1, :1], {}),
    ("watershed", CLEAR, {}),
    ("grow", TISSUE, {"scale": 25}),
    ("grow", HOLED, {"scale": 9, "shape": 0.4, "compactness": 0.2, "shape_features": "moments", "rule": "best-fit"}),
    (
        "grow",
        TISSUE,
        {"scale": 40, "band_weights": (1, 0, 2), "min_size": 9, "zones": (ROWS // 50 - 1).astype("int32")},
    ),
    ("grow", TISSUE, {"scale": 20, "segments": ROWS // 100}),
    ("nuclei", TISSUE, {"mpp": 0.25}),
    ("nuclei", CLEAR, {"mpp": 0.25, "seed": 4, "sensitivity": 0.7, "min_radius": 1.5, "max_radius": 6}),
    ("nuclei", 255 - TISSUE[..., 1], {"stain": "fluorescence", "energy": "border"}),
    ("nuclei", TISSUE, {"mpp": 0.25, "probability": (TISSUE[..., 0] < 160).astype("float32")}),
    ("nuclei", TISSUE, {"mpp": 0.25, "probability": 255 - TISSUE[..., 0]}),
    ("nuclei", CLEAR, {"mpp": 0.25, "expand": 2}),
    ("raytrace", CLEAR, {"sensitivity": 0.8, "seed_spacing": 5}),
    ("raytrace", HOLED, {"no_merge": True, "link_limit": 2, "min_size": 4, "seed_spacing": 3}),
    ("raytrace", TISSUE, {"sparse": True, "unvisited": 9999, "noise": 2, "edge_threshold": 9, "link_threshold": 2}),
    ("raytrace", DEPTH, CAMERA | {"depth_noise": 0.002}),
    ("raytrace", TISSUE, CAMERA | {"depth": DEPTH}),
    ("raytrace", TISSUE, {"kind": "bands", "edges": (ROWS == 70).astype("uint8")}),
]


def as_image(array, is_colour=False):
    image = sitk.GetImageFromArray(array.astype("uint8") if array.dtype == bool else array, isVector=is_colour)
    image.SetSpacing((0.5, 0.75, 2)[: image.GetDimension()])
    image.SetOrigin((3, -4, 5)[: image.GetDimension()])
    return image


def arguments_for(options):
    for name, value in options.items():
        yield "--" + name.replace("_", "-")
        if isinstance(value, np.ndarray):
            sitk.WriteImage(as_image(value), f"{name}.nrrd")
            yield f"{name}.nrrd"
        elif value is not True:
            yield ",".join(map(str, value)) if isinstance(value, tuple) else value


def assert_same_table(table, path):
    expected = pd.read_csv(path)
    found = pd.DataFrame(table).drop(columns="outline", errors="ignore")
    assert list(found) == list(expected)
    for name in expected:
        assert_allclose(
            found[name].astype(float), expected[name], 1e-5, 0.006 if "angle" in name else 1e-6, err_msg=name
        )


@pytest.mark.parametrize(("name", "array", "options"), [c for c in CASES if HAS_RAYS or c[0] != "raytrace"])
def test_labels_and_tables_are_the_commands(name, array, options):
    is_colour = array.shape in (TISSUE.shape, CLEAR.shape)
    image = as_image(array, is_colour)
    sitk.WriteImage(image, "in.nrrd")
    source = "in.nrrd"
    if array is CLEAR:
        image = sitk.GetImageFromArray(array, isVector=True)
        sitk.WriteImage(image, source := "in.png")
    succeed(name, source, "out.mha", "--table", "t.csv", *arguments_for(options))
    labels, table = getattr(cudaseg, name)(image, table=True, **options)
    expected = read("out.mha").reshape(sitk.GetArrayViewFromImage(labels).shape)
    assert_array_equal(sitk.GetArrayViewFromImage(labels), expected, strict=True)
    assert expected.max() > 1
    assert (labels.GetSpacing(), labels.GetOrigin()) == (image.GetSpacing(), image.GetOrigin())
    assert_same_table(table, "t.csv")


@pytest.mark.parametrize("name", ["watershed", "grow", "nuclei", "raytrace"][: 3 + HAS_RAYS])
def test_a_fourth_band_as_alpha(name):
    values = np.dstack([TISSUE, np.full(TISSUE.shape[:2], 255, "uint8")])
    values[:20, :30, 3] = 0
    sitk.WriteImage(sitk.GetImageFromArray(values, isVector=True), "in.mha")
    options = {"grow": {"scale": 20}, "nuclei": {"mpp": 0.25}}.get(name, {})
    succeed(name, "in.mha", "out.mha", "--rgba", *(f"--{key}={value}" for key, value in options.items()))
    labels = getattr(cudaseg, name)(values, **options, rgba=True)
    assert_array_equal(labels, read("out.mha"))
    assert not labels[:20, :30].any()


def test_nested_scales_give_lists_and_parents():
    sitk.WriteImage(sitk.GetImageFromArray(TISSUE, isVector=True), "in.png")
    succeed("grow", "in.png", "out.mha", "--scale", "20,60", "--table", "t.csv")
    for scale, labels, table in zip((20, 60), *cudaseg.grow(TISSUE, [20, 60], table=True), strict=True):
        assert_array_equal(labels, read(f"out_{scale}.mha"))
        assert_same_table(table, f"t_{scale}.csv")


@pytest.mark.parametrize("name", ["watershed", "grow", "nuclei", "raytrace"][: 3 + HAS_RAYS])
def test_every_option_of_the_command_is_there_with_its_default(name):
    files = ["help", "quiet", "report", "compress", "preview", "mean", "picture", "show_bands", "polygons", "geojson"]
    files += ["itksnap_labels", "itksnap_workspace", "overwrite", "smooth_polygons", "slicer_colours"]
    files += ["time"]  # It picks a part of a file, which indexing does for an array.
    # Where the help gives the default in words, Python has None, or one of these.
    in_words = {"regions": 0, "link_limit": 0, "segment_count": 0, "table": False, "kind": "auto"}
    parameters = inspect.signature(getattr(cudaseg, name)).parameters
    for entry in re.findall(r"^ {1,19}(?:-\w, +)?--.*(?:\n {20,}.*)*", succeed(name, "--help").stdout, re.MULTILINE):
        option, value = re.search(r"--([\w-]+)( (?!Excludes|Needs)\S)?", entry).groups()
        option = option.replace("-", "_")
        if option in files or option == "scale":
            continue
        stated = re.search(r"Default: ([\d.]+|[a-z-]+)$", " ".join(entry.split()))
        default = parameters[option].default
        if not value:
            assert default is False, option
        elif stated and stated[1] not in ("all", "estimated"):
            assert str(default) == stated[1], option
        else:
            assert default == in_words.get(option), option
