# SPDX-License-Identifier: Apache-2.0
"""The filters. `documented` adds the options that the engine lists to each one's signature and parameters."""

from __future__ import annotations

import contextlib
import numbers
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _engine, _settings
from ._job import segment
from ._keywords import Keywords, documented
from ._nuclei_results import GeoJsonTarget, NucleiResults

if TYPE_CHECKING:
    from typing_extensions import Unpack

    class WatershedKeywords(Keywords, _engine.WatershedKeywords): ...

    class GrowKeywords(Keywords, _engine.RegionGrowingKeywords): ...

    class NucleiKeywords(Keywords, _engine.NucleiKeywords): ...

    class RaytraceKeywords(Keywords, _engine.RayTracingKeywords): ...


@documented(_engine.Watershed)
def watershed(image: Any, *, id_field: str | None = None, **keywords: Unpack[WatershedKeywords]) -> Any:
    """Splits a 2D or 3D image into the basins of its gradient, or into its objects. Colour counts by its luminance.

    What exceeds `memory` is streamed in slabs, with the same labels. See ``help(cudaseg)`` for the common keywords.

    Parameters
    ----------
    id_field
        The attribute with the ids, if `markers` are polygons.

    Returns
    -------
    Labels from 1, or with the values of the markers. With ``table=True``, the labels and their table.

    References
    ----------
    M. Hučko and M. Šrámek, "Streamed Watershed Transform on GPU for Processing of Large Volume Data", Proceedings of
    the 28th Spring Conference on Computer Graphics, 2012.

    Examples
    --------
    >>> labels = watershed(volume, level=2, spacing=(2, 0.5, 0.5))
    >>> cells, table = watershed(stack, threshold="otsu", split_objects=True, min_size=100, table=True)
    """
    return segment(_engine.Watershed, "watershed", image, keywords, id_field=id_field)


@documented(_engine.RegionGrowing)
def grow(
    image: Any,
    scale: float | Sequence[float] | None = None,
    *,
    id_field: str | None = None,
    **keywords: Unpack[GrowKeywords],
) -> Any:
    """Multiresolution region growing after Baatz and Schäpe, in 2D or 3D, for any number of bands.

    Without a `scale`, one is chosen from the image. A whole number as `segments` is short for `segment_count`. See
    ``help(cudaseg)`` for the common keywords.

    Parameters
    ----------
    id_field
        The attribute with the ids, if `zones` are polygons.

    Returns
    -------
    Labels from 1. With ``table=True``, the labels and their table. If `scale` is a rising sequence, then the labels,
    the tables and any `out` are lists, with an item for each scale.

    References
    ----------
    P. N. Happ, R. Q. Feitosa, C. Bentes and R. Farias, "A Parallel Image Segmentation Algorithm on GPUs", Proceedings
    of the 4th GEOBIA, 2012.

    Examples
    --------
    >>> segments, table = grow(scene, segments=500, channel_axis=0, table=True)
    """
    results = len(np.atleast_1d(scale)) if scale is not None and np.ndim(scale) else None
    options: dict[str, Any] = {**keywords, "scale": scale}
    if isinstance(options.get("segments"), numbers.Number):
        options["segment_count"] = options.pop("segments")
    return segment(_engine.RegionGrowing, "grow", image, options, results=results, id_field=id_field)


@documented(_engine.Nuclei)
def nuclei(
    image: Any,
    *,
    checkpoint: _settings.Folder = None,
    geojson: GeoJsonTarget = None,
    annotations: bool = False,
    labels: bool = True,
    **keywords: Unpack[NucleiKeywords],
) -> Any:
    """Finds cell nuclei in a 2D image of any size, which is read in tiles. For research, not for diagnosis.

    The image may also be an ``openslide.OpenSlide``, which gives its own pixel size. Without `mpp`, any other
    spacing is taken to be in millimetres. See ``help(cudaseg)`` for the common keywords.

    Parameters
    ----------
    checkpoint
        Keep progress in this file until the call succeeds, and resume from it. One that was made with other options,
        pixels, mask or probabilities raises ValueError.
    geojson
        Write the outlines and the table for QuPath, to this path or text file.
    annotations
        Also return a table with the area and the nuclei of each region of `mask`, which must be GeoJSON.
    labels
        False returns no labels, which for a whole slide would take many gigabytes.

    Returns
    -------
    Those that are asked for, in this order, and as a tuple if there are several: the labels, the table, and the table
    of the annotations. Labels count from 1, and are 0 outside nuclei or cells. The table also has each nucleus's
    "outline": 32 points (x, y), where the first pixel's centre is (0.5, 0.5).

    References
    ----------
    C. Avenel, P. Fortin and D. Béréziat, "Parallel Birth and Death Process for Cell Nuclei Extraction in Histopathology
    Images", 42nd International Conference on Parallel Processing, 2013.

    Examples
    --------
    >>> cells = nuclei(tile, mpp=0.25, progress=True)
    >>> counts = nuclei(slide, mask="regions.geojson", geojson="nuclei.geojson", annotations=True, labels=False)
    """

    def make() -> _engine.Nuclei:
        segmenter = _engine.Nuclei()
        segmenter.keep_checkpoint(_settings.path(checkpoint))
        return segmenter

    extras = NucleiResults(geojson, annotations, {**keywords, "image": image, "checkpoint": checkpoint})
    result = segment(make, "nuclei", image, keywords, paints=labels, extras=extras)
    if checkpoint is not None:
        with contextlib.suppress(FileNotFoundError):
            os.remove(checkpoint)
    return result


def ray_tracing() -> _engine.RayTracing:
    if not hasattr(_engine, "RayTracing"):
        raise RuntimeError("this build leaves ray tracing out; make one with CUDASEG_RAY_TRACING on")
    return _engine.RayTracing()


@documented(getattr(_engine, "RayTracing", None))
def raytrace(image: Any, **keywords: Unpack[RaytraceKeywords]) -> Any:
    """Segments colour, bands, depth, points or an edge map, in 2D or 3D, at the speed of video.

    In depth, 0, NaN, infinity and the type's maximum are holes. With ``track=True`` the first axis holds the frames of
    a video; `cudaseg.Tracker` takes them one by one. See ``help(cudaseg)`` for the common keywords.

    Parameters
    ----------

    Returns
    -------
    Labels from 1. With ``table=True``, the labels and their table, which for depth has each region's plane and extent.

    References
    ----------
    L. Petrescu, A. Morar, F. Moldoveanu and A. Moldoveanu, "GPU Sparse Ray-Traced Segmentation", IEEE Access 7, 2019,
    doi:10.1109/ACCESS.2019.2917721.

    Examples
    --------
    >>> planes = raytrace(depth, intrinsics=(525, 525, 319.5, 239.5), depth_scale=1000)
    >>> planes, table = raytrace(cloud, kind="points", table=True)
    """
    return segment(ray_tracing, "raytrace", image, keywords)
