# SPDX-License-Identifier: Apache-2.0
"""An xarray gives an xarray, with what the command gives for the same GeoTIFF."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import rasterio
import rioxarray
import xarray as xr
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from ome_zarr_models import open_ome_zarr
from program import DATA, run, succeed
from samples import TISSUE, hills

import cudaseg
import cudaseg.dask

UPRIGHT = rasterio.Affine(0.3, 0, 500000.1, 0, -0.7, 4100000.1)
ROTATED = rasterio.Affine(0.4, 0.6, 500000, 0.3, -0.8, 4100000)


def write_scene(bands=3, dtype="uint16", nodata=0, transform=UPRIGHT, **properties):
    values = np.stack([hills(50, 60, dtype=dtype, seed=seed) + 1 for seed in range(bands)])
    values[:, :7] = values[0, 20:25] = nodata
    layout = {"width": 60, "height": 50, "count": bands, "dtype": dtype}
    with rasterio.open("in.tif", "w", crs="EPSG:32633", transform=transform, nodata=nodata, **layout) as file:
        file.write(values)
        for name, value in properties.items():
            setattr(file, name, value)
    return "in.tif"


def assert_is_the_commands(path, name, chunks=None, **options):
    flags = [word for key, value in options.items() for word in ("--" + key, value)]
    if "lacks GDAL" in run("info", path).stderr:
        pytest.skip("the command was built without GDAL")
    succeed(name, path, "theirs.tif", "--table", "theirs.csv", *flags)
    with rioxarray.open_rasterio(path, chunks=chunks) as image:
        labels, table = getattr(cudaseg, name)(image, table=True, **options)
    assert labels.dims == ("y", "x")
    labels.rio.to_raster("ours.tif")
    with rasterio.open("ours.tif") as ours, rasterio.open("theirs.tif") as theirs:
        assert (ours.crs, ours.nodata, ours.dtypes) == (theirs.crs, 0, ("uint32",))
        assert_allclose(ours.transform, theirs.transform, 1e-9)
        assert_array_equal(ours.read(), theirs.read())
    expected = pd.read_csv("theirs.csv")
    assert list(table) == list(expected)
    for column in expected:
        assert_allclose(table[column], expected[column], 1e-8 if "centroid" in column else 1e-5, 1e-6, err_msg=column)


@pytest.mark.parametrize(("name", "options"), [("watershed", {"level": 0.1}), ("grow", {"scale": 5})])
@pytest.mark.parametrize(
    "scene",
    [
        {},
        {"bands": 1},
        {"dtype": "uint8"},
        {"dtype": "float32", "nodata": -9999.9, "bands": 8},
        {"transform": ROTATED},
        {"descriptions": ("red", "green", "blue")},
        {"scales": (0.5,), "offsets": (-20,), "bands": 1},
        {"scales": (0.5, 2, 1), "nodata": 65535},
    ],
    ids=str,
)
def test_labels_and_tables_are_the_commands(scene, name, options):
    assert_is_the_commands(write_scene(**scene), name, **options)


@pytest.mark.parametrize("name", ["RGB.byte", "rio_4_8band"])
def test_real_scenes(name):
    path = DATA / "remote-sensing" / f"{name}.tif"
    if not path.exists():
        pytest.skip("there is no shared data")
    assert_is_the_commands(path, "grow", chunks={"y": 256}, scale=60)


def test_a_window_with_a_stride_keeps_its_place():
    part = rioxarray.open_rasterio(write_scene())[:, 10::2, 30:5:-3]
    labels, table = cudaseg.watershed(part, table=True)
    labels.rio.to_raster("out.tif")
    xr.testing.assert_allclose(rioxarray.open_rasterio("out.tif").x, part.x)
    for axis in "xy":
        assert_allclose(
            table[f"centroid_{axis}"], [labels[axis].where(labels == n).mean() for n in table["label"]], 1e-10
        )


def test_bands_have_their_names():
    scene = rioxarray.open_rasterio(write_scene(descriptions=("coastal", "nir", "swir")))
    expected = cudaseg.watershed(scene.sel(band=2))
    for image in (scene, scene.sel(band=[2, 3, 1]), scene.drop_attrs().assign_coords(band=["a", "nir", "b"])):
        assert_array_equal(cudaseg.watershed(image, channel="nir", no_data=0), expected)
    colour = xr.DataArray(TISSUE, dims=list("yxc"), coords={"c": list("RGB")})
    assert_array_equal(cudaseg.watershed(colour), cudaseg.watershed(TISSUE))


@pytest.mark.parametrize("key", ["_FillValue", "missing_value", "nodata"])
def test_no_data_is_label_0(key):
    values = hills(20, 30, dtype="int16", top=9)
    assert_array_equal(cudaseg.watershed(xr.DataArray(values, attrs={key: 4})) == 0, values == 4)


def test_coordinates_give_the_pixel_size_in_their_units():
    y, x = ("y", np.arange(130) * 250, {"units": "nm"}), ("x", np.arange(170) / 4, {"units": "µm"})
    image = xr.DataArray(TISSUE, {"y": y, "x": x}, ["y", "x", "rgb"])
    expected = cudaseg.nuclei(TISSUE, mpp=0.25)
    assert_array_equal(cudaseg.nuclei(image), expected)
    assert_array_equal(cudaseg.dask.nuclei(image.chunk(64)), expected)


def test_coordinates_that_give_no_spacing_ask_for_it():
    values = hills(5, 20, 30)
    image = xr.DataArray(values, dims=["depth", "lat", "lon"])
    on_globe = image.assign_coords(depth=np.arange(5), lon=("lon", np.arange(30), {"units": "degrees_east"}))
    for given, cause in ((image.assign_coords(depth=[0, 1, 2, 5, 9]), "not evenly spaced"), (on_globe, "degrees")):
        with pytest.raises(ValueError, match=f"'depth'.*{cause}.*give spacing"):
            cudaseg.watershed(given)
        assert_array_equal(cudaseg.watershed(given, mask=given >= 0, spacing=(1, 1, 1)), cudaseg.watershed(values))


def test_further_images_must_lie_where_the_image_does():
    image = rioxarray.open_rasterio(write_scene(bands=1))
    mask = image > 40
    for same in (mask, mask.T, mask[0], mask.values, mask[0].drop_vars(["x", "y"])):
        assert_array_equal(cudaseg.watershed(image, mask=same) > 0, mask[0])
    for other in (mask.assign_coords(x=mask.x + 0.3), mask[:, ::-1], mask.rio.write_crs("EPSG:32634")):
        with pytest.raises(ValueError, match="another (grid|CRS)"):
            cudaseg.watershed(image, mask=other)
    with pytest.raises(TypeError, match="pick one"):
        cudaseg.watershed(image.to_dataset(name="scene"))


def test_lazy_arrays_are_read_in_parts(monkeypatch):
    values, sizes = hills(200, 40, 50), []
    xr.DataArray(values, dims=list("zyx"), name="v").to_netcdf("in.nc")
    wrapper = xr.backends.netCDF4_.NetCDF4ArrayWrapper
    read = wrapper.__getitem__
    monkeypatch.setattr(wrapper, "__getitem__", lambda *given: sizes.append((block := read(*given)).size) or block)
    for chunks in (None, {"z": 10}):
        sizes.clear()
        with xr.open_dataarray("in.nc", chunks=chunks) as image:
            assert_array_equal(cudaseg.watershed(image, memory="2M"), cudaseg.watershed(values))
        assert 0 < max(sizes) < values.size / 2


@pytest.mark.parametrize("out", [None, "out.zarr"])
def test_dask_gives_a_lazy_xarray(out):
    image = rioxarray.open_rasterio(write_scene(), chunks={"y": 16}).transpose("x", "band", "y").expand_dims("time")
    labels = cudaseg.dask.watershed(image, slab_depth=9, out=out)
    assert isinstance(labels.data, da.Array)
    xr.testing.assert_identical(labels.compute(), cudaseg.watershed(image))
    if out:
        scale, start = open_ome_zarr(zarr.open(out)).attributes.multiscales[0].datasets[0].coordinateTransformations
        assert_allclose([scale.scale, start.translation], [[-0.7, 0.3], [image.y[0], image.x[0]]])
        assert_array_equal(zarr.open(out)["0"], labels[0].T)
