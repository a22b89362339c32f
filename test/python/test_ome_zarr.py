# SPDX-License-Identifier: Apache-2.0
"""OME-Zarr gives the command's result for the same data, in labels that its validator accepts."""

import numpy as np
import pytest
import tifffile
import zarr
from image_files import read
from numpy.testing import assert_array_equal
from ome_zarr_models import v04, v05
from program import succeed
from samples import TISSUE, hills

import cudaseg
import cudaseg.dask

VOLUME = hills(12, 32, 36, dtype="uint8", top=250)
MODELS = {2: v04, 3: v05}


def write(name, values, axes, scale, start=None, units=None, channels=(), zarr_format=2):
    """It has three resolutions."""
    group, datasets = zarr.open_group(name, mode="w", zarr_format=zarr_format), []
    for step in (1, 2, 4):
        names = {"dimension_names": list(axes)} if zarr_format == 3 else {}
        group.create_array(f"s{step}", data=values[..., ::step, ::step], **names)
        steps = [{"type": "scale", "scale": [*scale[:-2], scale[-2] * step, scale[-1] * step]}]
        steps += [{"type": "translation", "translation": start}] if start else []
        datasets.append({"path": f"s{step}", "coordinateTransformations": steps})
    kinds = {"t": {"type": "time", "unit": "second"}, "c": {"type": "channel"}}
    axes = [{"name": a} | kinds.get(a, {"type": "space", "unit": (units or {}).get(a, "micrometer")}) for a in axes]
    metadata = {"multiscales": [{"axes": axes, "datasets": datasets}]}
    window = {"min": 0, "max": 255, "start": 0, "end": 255}
    if channels:
        metadata["omero"] = {"channels": [{"label": c, "color": "FFFFFF", "window": window} for c in channels]}
    group.attrs.update({"ome": metadata | {"version": "0.5"}} if zarr_format == 3 else metadata)
    return name


def metadata(name):
    attributes = zarr.open_group(name, mode="r").attrs
    return attributes.get("ome", attributes)


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("depth", [1, 12])
def test_labels_are_valid_and_listed_and_keep_the_axes_and_resolutions(zarr_format, depth):
    values = np.stack([VOLUME[:depth]] * 2)[None]
    write("in.zarr", values, "tczyx", [3, 1, 2, 0.5, 0.5], [0, 0, 5, 6, 7], zarr_format=zarr_format)
    expected = cudaseg.watershed(VOLUME[:depth], spacing=(2, 0.5, 0.5))
    for name in ("first", "second"):
        labels = cudaseg.dask.watershed("in.zarr", out=f"in.zarr/labels/{name}", slab_depth=5)
        assert_array_equal(labels, expected.squeeze(), strict=True)
    models, image = MODELS[zarr_format], zarr.open_group("in.zarr", mode="r")
    assert models.Image.from_zarr(image).labels is not None
    models.Labels.from_zarr(image["labels"])
    models.ImageLabel.from_zarr(image["labels/first"])
    assert metadata("in.zarr/labels")["labels"] == ["first", "second"]
    (own,), (theirs,) = (metadata(name)["multiscales"] for name in ("in.zarr/labels/first", "in.zarr"))
    assert own["axes"] == theirs["axes"]
    for step, level, other in zip((1, 2, 4), own["datasets"], theirs["datasets"], strict=True):
        assert level["coordinateTransformations"] == other["coordinateTransformations"]
        nearest = expected[None, None, :, step - 1 :: step, step - 1 :: step]
        assert_array_equal(image["labels/first"][level["path"]][:], nearest, strict=True)
    assert_array_equal(cudaseg.dask.watershed("in.zarr", markers="in.zarr/labels/first"), labels)


def test_a_plain_folder_named_labels_is_left_plain(tmp_path):
    cudaseg.dask.watershed(VOLUME, out="labels/out.zarr")
    assert [path.name for path in (tmp_path / "labels").iterdir()] == ["out.zarr"]
    v04.ImageLabel.from_zarr(zarr.open_group("labels/out.zarr"))


def test_slices_of_no_stated_distance_are_a_pixel_apart():
    write("in.zarr", VOLUME, "zyx", [1, 500, 500], units={"z": None, "y": "nanometer", "x": "nanometer"})
    assert_array_equal(cudaseg.dask.watershed("in.zarr"), cudaseg.watershed(VOLUME, spacing=(500, 500, 500)))


@pytest.mark.parametrize("unit", ["micrometer", None])
def test_a_given_spacing_is_written(unit):
    write("in.zarr", VOLUME, "zyx", [1, 0.5, 0.5], units={"z": unit})
    options = {"spacing": (3, 1, 1), "mask": "in.zarr"}
    cudaseg.dask.watershed("in.zarr", out="out.zarr", **options)
    levels = metadata("out.zarr")["multiscales"][0]["datasets"]
    assert [level["coordinateTransformations"][0]["scale"] for level in levels] == [[3, n, n] for n in (1, 2, 4)]


@pytest.mark.parametrize("channel", [None, "GFP"])
def test_channels_are_those_of_the_same_ome_tiff(channel):
    stains, names = np.stack([VOLUME // 9, VOLUME[::-1], VOLUME]), ["DAPI", "GFP", "RFP"]
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2}
    described = {"axes": "CZYX", "Channel": {"Name": names}, **sizes}
    tifffile.imwrite("in.ome.tif", stains, photometric="minisblack", metadata=described)
    succeed("watershed", "in.ome.tif", "out.mha", "--level", 1, *(["--channel", channel] if channel else []))
    write("in.zarr", stains, "czyx", [1, 2, 0.5, 0.5], channels=names if channel else ())
    assert_array_equal(cudaseg.dask.watershed("in.zarr", level=1, channel=channel), read("out.mha"))


def test_the_nuclear_stain_is_chosen_by_its_name():
    dye = 255 - TISSUE[..., 1]
    write("in.zarr", np.stack([dye[::-1, ::-1], dye]), "cyx", [1, 250, 250], None, dict.fromkeys("yx", "nanometer"))
    group = zarr.open_group("in.zarr")
    group.attrs["omero"] = {"channels": [{"label": "GFP"}, {"label": "DAPI"}]}
    expected = cudaseg.nuclei(dye, stain="fluorescence", mpp=0.25)
    assert_array_equal(cudaseg.dask.nuclei(group, stain="fluorescence"), expected)
    with pytest.raises(TypeError, match="cudaseg.dask"):
        cudaseg.nuclei(group)


@pytest.mark.parametrize(
    ("unit", "step"), [("angstrom", 20), ("picometer", 2000), ("decimeter", 2e-8), ("inch", 2 / 25.4e6)]
)
def test_units_are_converted(unit, step):
    write("in.zarr", VOLUME, "zyx", [step, 0.5, 0.5], units={"z": unit, "y": "nanometer", "x": "nanometer"})
    write("mask.zarr", VOLUME, "zyx", [2e-3, 0.5e-3, 0.5e-3])
    expected = cudaseg.watershed(VOLUME, mask=VOLUME, spacing=(2, 0.5, 0.5))
    assert_array_equal(cudaseg.dask.watershed("in.zarr", mask="mask.zarr"), expected)


@pytest.mark.parametrize("role", ["mask", "markers"])
def test_a_further_image_elsewhere_is_refused(role):
    write("in.zarr", VOLUME[None, None], "tczyx", [1, 1, 2, 0.5, 0.5], [0, 0, 5, 6, 7])
    for start in ([500, 600, 700], [5, 6, 7.5], None):
        with pytest.raises(ValueError, match="another grid"):
            cudaseg.dask.watershed("in.zarr", **{role: write("far.zarr", VOLUME, "zyx", [2, 0.5, 0.5], start)})


@pytest.mark.parametrize("is_placed", [False, True])
def test_labels_with_only_the_axes_of_space_are_still_read(is_placed):
    """Earlier versions wrote them so, with one resolution."""
    write("in.zarr", VOLUME[None, None], "tczyx", [1, 1, 2, 0.5, 0.5], [0, 0, 5, 6, 7])
    expected = cudaseg.watershed(VOLUME, spacing=(2, 0.5, 0.5))
    group = zarr.open_group("old.zarr", zarr_format=2)
    group.create_array("0", data=expected, chunk_key_encoding={"name": "v2", "separator": "/"})
    axes = [{"name": name, "type": "space"} | ({"unit": "micrometer"} if is_placed else {}) for name in "zyx"]
    steps = [{"type": "scale", "scale": [2, 0.5, 0.5]}, {"type": "translation", "translation": [5, 6, 7]}]
    level = {"path": "0", "coordinateTransformations": steps if is_placed else [{"type": "scale", "scale": [1] * 3}]}
    group.attrs["multiscales"] = [{"version": "0.4", "name": "labels", "axes": axes, "datasets": [level]}]
    assert_array_equal(cudaseg.dask.watershed("in.zarr", markers="old.zarr"), expected)
