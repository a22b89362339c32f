# SPDX-License-Identifier: Apache-2.0
"""Arrays that show what they hold only when they are read."""

import dask.array as da
import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import each_filter, hills, python

import cudaseg
import cudaseg.dask

MASKED = np.ma.masked_array(hills(150, 40, 50, dtype="int16"), hills(150, 40, 50, seed=1) > 65)
MASKED.mask[:30] = False


@each_filter
def test_a_masked_dask_array_keeps_its_mask(run, image, options):
    masked = np.ma.masked_array(image)
    masked[-5:] = np.ma.masked
    labels = run(da.from_array(masked, 16), **options)
    assert labels.any()
    assert not labels[-5:].any()
    assert_array_equal(labels, run(masked, **options))
    assert_array_equal(run(da.from_array(image, 16), **options), run(image, **options))


def test_a_mask_that_dask_does_not_know_of_is_kept_when_streamed():
    lazy = da.from_array(MASKED, (20, 40, 50)).map_blocks(lambda block: block, meta=np.empty((0, 0, 0), "int16"))
    expected = cudaseg.watershed(MASKED)
    assert_array_equal(expected == 0, MASKED.mask)
    assert_array_equal(cudaseg.watershed(lazy, memory="2M"), expected)
    assert_array_equal(cudaseg.dask.watershed(lazy, slab_depth=20), expected)
    assert_array_equal(cudaseg.grow(lazy, 5, memory="24M") == 0, MASKED.mask)
    assert_array_equal(cudaseg.watershed(MASKED.data, mask=lazy + 1) == 0, MASKED.mask)


def test_a_netcdf_variable_is_unpacked_and_keeps_its_mask():
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, size in zip("zyx", MASKED.shape, strict=True):
            file.createDimension(name, size)
        variable = file.createVariable("v", "int16", tuple("zyx"), fill_value=-1)
        variable.scale_factor = 1 / 64
        variable[:] = MASKED / 64
        expected = cudaseg.watershed(MASKED / 64)
        assert_array_equal(cudaseg.watershed(variable, memory="3M"), expected)
        assert_array_equal(cudaseg.dask.watershed(variable).compute(scheduler="synchronous"), expected)
        with pytest.raises(TypeError, match="claims the type int16"):
            cudaseg.watershed(da.from_array(MASKED / 64).map_blocks(lambda block: block, dtype="int16"))


def test_an_array_on_the_host_that_offers_only_dlpack():
    values = hills(20, 30)

    class Host:
        __dlpack__, __dlpack_device__ = values.__dlpack__, values.__dlpack_device__

    assert_array_equal(cudaseg.watershed(Host(), mask=Host()), cudaseg.watershed(values, mask=values), strict=True)


def test_no_library_is_imported_that_the_caller_has_not():
    code = """
import sys, cudaseg
cudaseg.watershed([[1, 2], [3, 4]])
assert not {"xarray", "dask", "zarr", "pandas", "netCDF4"} & set(sys.modules)
import xarray
cudaseg.watershed(xarray.DataArray([[1, 2], [3, 4]], dims=["y", "x"], coords={"spatial_ref": 0}))
print({"rioxarray", "rasterio", "pyproj", "zarr"} & set(sys.modules))
"""
    assert python(code) == "set()"
