# SPDX-License-Identifier: Apache-2.0
"""The watershed of a chunked volume and the nuclei of a slide, on a Dask cluster, with the labels of one process.

An image is the path or URL of an OME-Zarr, a Zarr array, an xarray, or a Dask array that is not persisted. Each task
reads its own part of it, so every worker must be able to. Tasks keep nothing, and Dask repeats those of a lost worker.

Both filters return a Dask array, inside an xarray if the image is one. With ``out``, the path or URL of a new
OME-Zarr, the labels are written there first. Without it, each chunk is worked out when it is asked for.

`measure` and `contacts` give the tables of such labels, or of any others.
"""

from ._measure import contacts, measure
from ._nuclei import nuclei
from ._watershed import watershed

__all__ = ["contacts", "measure", "nuclei", "watershed"]
