# SPDX-License-Identifier: Apache-2.0
"""Filters that number, fill or remove whole objects."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from .. import _engine
from .._settings import Backend
from . import _arguments
from ._arguments import Sizes, for_engine
from ._image import Image

_LABEL_TYPES = ("uint16", "uint32", "uint64")


def label(
    mask: Any,
    *,
    connectivity: int | None = 1,
    label_type: DTypeLike = np.uint32,
    return_count: bool = False,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """Numbers the connected sets of pixels that are not 0, as ``scipy.ndimage.label`` does.

    Parameters
    ----------
    mask
        An image of any type. Different values that touch are one object.
    connectivity
        Along how many axes at once a neighbour may be offset. 1 gives 4 neighbours in 2D and 6 in 3D, 2 gives 8 and 18,
        and 3 gives 26. None gives all.
    label_type
        uint16, uint32 or uint64.
    return_count
        Return ``(labels, count)``, as SciPy does.

    Returns
    -------
    Labels from 1, in the order of the objects' first pixels, and 0 for the background.

    Examples
    --------
    >>> objects, count = label(mask, return_count=True)
    """
    held = Image(mask, "the mask")
    if np.dtype(label_type) not in _LABEL_TYPES:
        raise TypeError(f"labels are uint16, uint32 or uint64, not {np.dtype(label_type)}")
    neighbours = _arguments.connectivity(connectivity, held.ndim)
    labels, count = held.run(lambda call: call.label(neighbours), label_type, backend, threads)
    return (labels, count) if return_count else labels


def fill_holes(mask: Any, *, connectivity: int | None = 1, backend: Backend = None, threads: int | None = None) -> Any:
    """Fills the background that cannot be reached from the edge, as ``scipy.ndimage.binary_fill_holes`` does.

    Parameters
    ----------
    mask
        An image of any type, in which 0 is background.
    connectivity
        That of the background, as for `label`. With 1, a diagonal line is enough to enclose a hole.

    Returns
    -------
    A mask.

    Examples
    --------
    >>> solid = fill_holes(mask)
    """
    held = Image(mask, "the mask")
    neighbours, rim = _arguments.connectivity(connectivity, held.ndim), for_engine([1] * held.ndim, 0)
    return held.run(lambda call: call.fill_holes(neighbours, rim), bool, backend, threads)[0]


def remove_small(
    labels: Any,
    min_size: int = 64,
    *,
    connectivity: int | None = 1,
    objects: Literal["auto", "connected", "labels"] = "auto",
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """Sets small objects to 0, as ``skimage.morphology.remove_small_objects`` does. The others keep their values.

    Parameters
    ----------
    labels
        A mask, or integer labels.
    min_size
        Objects with fewer pixels are removed.
    connectivity
        As for `label`. It matters only for connected objects.
    objects
        With "connected", an object is a connected set of pixels that are not 0. With "labels", it is all the pixels of
        one value. "auto" takes the first if the image has only one value besides 0, as a mask of 0 and 255 has.

    Returns
    -------
    An image of the same type.

    Examples
    --------
    >>> cleaned = remove_small(mask, 50)
    """
    held = Image(labels, "labels")
    held.require_labels()
    if objects not in _engine.ObjectRule.__members__:
        raise ValueError(f"objects must be 'auto', 'connected' or 'labels', not {objects!r}")
    rule = _engine.ObjectRule["connected" if objects == "auto" and held.dtype == bool else objects]
    size, neighbours = _arguments.whole(min_size, "min_size", 0), _arguments.connectivity(connectivity, held.ndim)
    return held.run(lambda call: call.remove_small(size, neighbours, rule), None, backend, threads)[0]


def clear_border(
    labels: Any,
    width: Sizes = 1,
    *,
    connectivity: int | None = None,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """Sets the objects that touch the image's edge to 0, as ``skimage.segmentation.clear_border`` does.

    Parameters
    ----------
    labels
        A mask, or integer labels. An object is a connected set of pixels with one value other than 0.
    width
        How many pixels count as the edge, for all axes or for each. It is scikit-image's ``buffer_size`` plus 1.
    connectivity
        As for `label`. By default all neighbours count.

    Returns
    -------
    An image of the same type.

    Examples
    --------
    >>> whole = clear_border(stack_labels, (0, 1, 1))  # Keeps the objects that touch only the first or last slice.
    """
    held = Image(labels, "labels")
    held.require_labels()
    rim = for_engine(_arguments.wholes(width, "width", held.ndim, 0), 0)
    neighbours = _arguments.connectivity(connectivity, held.ndim)
    return held.run(lambda call: call.clear_border(neighbours, rim), None, backend, threads)[0]
