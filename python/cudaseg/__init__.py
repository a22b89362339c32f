# SPDX-License-Identifier: Apache-2.0
"""Segmentation on a CUDA GPU or the CPU, with the same labels on both.

Each filter takes a NumPy array, an xarray, an ``itk.Image``, a SimpleITK image or a device array (CuPy, PyTorch, or any
with DLPack), and returns labels of the same kind. Memory-mapped, HDF5, netCDF, Zarr and Dask arrays are read in parts,
and give NumPy. Axes without names are (z, y, x), as in scikit-image. The options have the names and defaults of the
``cudaseg`` command.

All filters take these:

mask
    Label only where it is not zero. For a 2D image it may be polygons, as zones and markers may: the path of GeoJSON, a
    GeoPackage or a Shapefile, a GeoDataFrame, a dictionary, a list of features, or anything with ``__geo_interface__``.
    They are reprojected onto an image that is on a map, and are otherwise in pixels, as QuPath exports them. Zones and
    markers are drawn with their ids, which are those of `id_field`, or of an attribute that looks like an id.
channel_axis
    The number or name of the axis that holds an array's bands, or None. "auto" goes by the axes' names, or else takes a
    last axis of up to 4 elements. It raises ValueError for a shape such as (3, y, x), which may be bands or a volume.
spacing
    Along each axis of an array but its bands. An ITK or SimpleITK image has its own, and so do an xarray's coordinates.
out, label_type
    An array to fill and return, which may be on disk; and uint16, uint32 (the default) or uint64.
table
    Return ``(labels, table)``, where the table is a dictionary of columns that ``pandas.DataFrame`` takes.
backend, threads
    "auto", "cpu" or "cuda", by default from ``CUDASEG_BACKEND``; and the CPU threads, by default all. "auto" takes
    the GPU for device arrays and for jobs that are large enough to gain from it. If the GPU fails, "auto" goes on on
    the CPU with a ``RuntimeWarning``.
memory, scratch
    A budget for the work, in bytes or such as "512M", by default half of what is available; and a folder for the rest.
progress
    A function of the fraction done, a tqdm bar, or True for a new one. An exception from it stops the filter.
"""

from typing import Any

from numpy.typing import NDArray

from . import _engine, filters
from ._basins import Basins
from ._device import DeviceArray
from ._engine import empty_pool, info
from ._filters import grow, nuclei, raytrace, watershed
from ._measure import contacts, measure
from ._polygons import FeatureCollection, polygons
from ._tracker import Tracker

Table = dict[str, NDArray[Any]]
"""Columns by name, with a row for each label."""

__version__ = _engine.version
__all__ = ["Basins", "DeviceArray", "Table", "empty_pool", "filters", "grow", "info", "nuclei", "raytrace", "watershed"]
__all__ += ["FeatureCollection", "Tracker", "contacts", "measure", "polygons"]
