# SPDX-License-Identifier: Apache-2.0
"""Names say what an array's axes are. Without them its shape does, unless that could be read in two ways."""

import itertools

import netCDF4
import numpy as np
import pytest
import xarray as xr
import zarr
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw, ImageFilter
from samples import TISSUE, hills

import cudaseg
import cudaseg.dask

FILTERS = [cudaseg.watershed, lambda image, **options: cudaseg.grow(image, 9, **options), cudaseg.dask.watershed]
each_front = pytest.mark.parametrize("run", FILTERS, ids=["watershed", "grow", "dask"])


@each_front
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        *[(shape, None) for shape in [(17, 100, 100), (5, 19, 40), (1, 30, 40), (80, 70, 16), (4, 5, 6)]],
        *[(shape, -1) for shape in [(30, 40, 1), (30, 40, 3), (30, 40, 4), (3, 9, 9, 2), (5, 24, 30, 6)]],
    ],
)
def test_ordinary_shapes_need_no_keyword(run, shape, axis):
    image = hills(*shape)
    labels = run(image)
    assert labels.shape == (shape if axis is None else shape[:-1])
    assert_array_equal(labels, run(image, channel_axis=axis))


@each_front
@pytest.mark.parametrize("shape", [(3, 30, 40), (2, 30, 40), (4, 30, 40), (32, 40, 8), (60, 70, 13)])
def test_a_doubtful_shape_is_refused_until_a_keyword_settles_it(run, shape):
    image = hills(*shape)
    with pytest.raises(ValueError, match=r"channel_axis=0 .* channel_axis=-1 .* channel_axis=None"):
        run(image)
    assert run(image, channel_axis=None).shape == run(image, spacing=(2, 1, 1)).shape == shape
    assert run(image, channel_axis=0).shape == shape[1:]


@each_front
@pytest.mark.parametrize("shape", [(2, 10, 32, 40), (9, 10, 32, 40), (2, 32, 40, 8), (2, 2, 3, 9, 9)])
def test_x_is_never_taken_for_bands(run, shape):
    with pytest.raises(ValueError, match="channel_axis=0.*time series"):
        run(hills(*shape), spacing=(1, 1, 1))


def test_what_a_filter_is_for_bears_on_the_doubt():
    for shape in [(5, 20, 40), (10, 120, 120), (13, 140, 140), (16, 64, 64)]:
        assert cudaseg.watershed(hills(*shape)).shape == shape
        with pytest.raises(ValueError, match="channel_axis=0"):
            cudaseg.grow(hills(*shape), 9)
    for nuclei in (cudaseg.nuclei, cudaseg.dask.nuclei):
        stains = np.dstack([255 - TISSUE[..., 1]] * 20)
        assert nuclei(stains, stain="fluorescence").shape == TISSUE.shape[:2]
        with pytest.raises(ValueError, match="channel_axis=0"):
            nuclei(np.moveaxis(stains, -1, 0), stain="fluorescence")
    assert cudaseg.watershed(hills(9, 9, 3), spacing=(1, 1, 2)).shape == (9, 9, 3)


@each_front
def test_names_are_obeyed_in_any_order(run):
    values, mask = hills(1, 3, 6, 6, 2), hills(3, 6, 6, seed=1) > 20
    expected = xr.DataArray(np.asarray(run(values[0], mask=mask, spacing=(3, 2, 1)))[None], dims=list("tzyx"))
    image = xr.DataArray(values, dims=list("tzyxc"), coords={"z": [0, 3, 6], "y": np.arange(6) * 2, "x": np.arange(6)})
    mask = xr.DataArray(mask, dims=list("zyx"))
    for dims in list(itertools.permutations(image.dims))[::7]:
        in_order = mask.transpose(*dims, missing_dims="ignore")
        bare = in_order.expand_dims("t").transpose(*dims, missing_dims="ignore").values
        for given in (mask, mask.T, in_order.values, bare):
            labels = run(image.transpose(*dims), mask=given)
            assert labels.dims == tuple(name for name in dims if name != "c")
            assert_array_equal(labels.transpose(*"tzyx"), expected)


def test_spacing_and_out_are_in_the_arrays_own_order():
    values = hills(7, 8, 9)
    image, out = xr.DataArray(values.T, dims=["lon", "lat", "depth"]), np.zeros((9, 8, 7), "uint16")
    cudaseg.watershed(image, spacing=(1, 2, 4), out=out)
    assert_array_equal(out.T, cudaseg.watershed(values, spacing=(4, 2, 1)))


def test_time_and_unknown_names_are_refused_with_the_remedy():
    values = hills(5, 20, 30)
    film = xr.DataArray(values, dims=["time", "y", "x"])
    for image in (film, film.rename(time="day").assign_coords(day=np.arange(5).astype("datetime64[D]"))):
        with pytest.raises(ValueError, match=rf"5 time points.*isel\({image.dims[0]}=0\)"):
            cudaseg.watershed(image)
    assert_array_equal(cudaseg.grow(film, 9, channel_axis="time"), cudaseg.grow(values, 9, channel_axis=0))
    with pytest.raises(ValueError, match="channel_axis='probe'"):
        cudaseg.watershed(film.rename(time="probe"))
    assert_array_equal(cudaseg.watershed(film.rename(time="probe"), channel_axis=None), cudaseg.watershed(values))
    assert_array_equal(cudaseg.watershed(xr.DataArray(values)), cudaseg.watershed(values))


def test_further_images_are_aligned_by_names_of_no_meaning():
    image = xr.DataArray(hills(20, 20), dims=["u", "v"])
    assert_array_equal(cudaseg.watershed(image, mask=(image > 40).T) > 0, image > 40)


def test_zarr_and_netcdf_name_their_axes():
    values = hills(3, 20, 30)
    expected = cudaseg.watershed(values, channel_axis=0)
    assert_array_equal(cudaseg.watershed(zarr.create_array({}, data=values, dimension_names=list("cyx"))), expected)
    xr.DataArray(values, dims=["band", "lat", "lon"], name="v").to_netcdf("in.nc")
    with netCDF4.Dataset("in.nc") as file:
        assert_array_equal(cudaseg.watershed(file["v"]), expected)


def test_a_fourth_channel_is_not_alpha_unless_it_looks_so():
    dye = 255 - TISSUE[..., 1]
    stains = np.dstack([dye, dye, dye, np.zeros_like(dye)])
    stains[:10, :, 3] = 2
    assert cudaseg.watershed(stains).all()
    assert cudaseg.nuclei(stains, stain="fluorescence").max() == cudaseg.nuclei(dye, stain="fluorescence").max() > 0


def cut_out(blur=0):
    """A picture of which an ellipse is left, with its colours still under the transparent part."""
    picture, ellipse = Image.fromarray(TISSUE), Image.new("L", TISSUE.shape[1::-1])
    ImageDraw.Draw(ellipse).ellipse((10, 10, 60, 50), 255)
    picture.putalpha(ellipse.filter(ImageFilter.GaussianBlur(blur)))
    return np.asarray(picture)


@each_front
@pytest.mark.filterwarnings("error")
def test_a_cut_out_is_alpha_with_a_warning(run):
    picture = cut_out()
    with pytest.warns(RuntimeWarning, match="rgba or no_alpha") as caught:
        labels = np.asarray(run(picture))
    assert [warning.filename for warning in caught] == [__file__]
    assert_array_equal(labels > 0, picture[..., 3] > 0)
    assert_array_equal(labels, run(picture, rgba=True))


@each_front
def test_a_doubtful_fourth_band_is_refused_until_a_keyword_settles_it(run):
    picture = cut_out(blur=1)
    with pytest.raises(ValueError, match="rgba or no_alpha"):
        run(picture)
    assert_array_equal(run(picture, rgba=True) > 0, picture[..., 3] > 0)
    assert run(picture, no_alpha=True).all()


def test_a_weight_makes_the_fourth_band_a_measurement():
    for picture in (cut_out(), cut_out(blur=1)):
        assert_array_equal(cudaseg.grow(picture, 9, band_weights=[1] * 4), cudaseg.grow(picture, 9, no_alpha=True))
