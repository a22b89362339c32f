# SPDX-License-Identifier: Apache-2.0
"""Filters that measure Euclidean distances."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._settings import Backend
from . import _arguments
from ._arguments import Reals, for_engine
from ._image import Image


def distance(mask: Any, *, spacing: Reals | None = None, backend: Backend = None, threads: int | None = None) -> Any:
    """The distance from each pixel to the nearest that is 0, as ``scipy.ndimage.distance_transform_edt`` gives it.

    Parameters
    ----------
    mask
        An image of any type. What lies beyond it does not count as 0.
    spacing
        The distance between pixels along each axis. By default it is 1, or an ITK or SimpleITK image's own.

    Returns
    -------
    An image of float32. If no pixel is 0, every distance is 1.8e19.

    Examples
    --------
    >>> depth = distance(mask, spacing=(2, 0.5, 0.5))
    """
    held = Image(mask, "the mask")
    steps = for_engine(held.spacing(spacing), 1.0)
    return held.run(lambda call: call.distance(steps), np.float32, backend, threads)[0]


def expand_labels(
    labels: Any,
    distance: float = 1.0,
    *,
    spacing: Reals | None = None,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """Grows labels into the background without overlap, as ``skimage.segmentation.expand_labels`` does.

    Parameters
    ----------
    labels
        Integers or booleans. Each pixel that is 0 gets the label of the nearest that is not.
    distance
        How far away that may be, in the unit of `spacing`. ``math.inf`` fills the image.
    spacing
        The distance between pixels along each axis. By default it is 1, or an ITK or SimpleITK image's own.

    Returns
    -------
    Labels of the same type.

    References
    ----------
    C. R. Maurer, R. Qi and V. Raghavan, "A Linear Time Algorithm for Computing Exact Euclidean Distance Transforms of
    Binary Images in Arbitrary Dimensions", IEEE Transactions on Pattern Analysis and Machine Intelligence 25, 2003.

    Examples
    --------
    >>> cells = expand_labels(nuclei, 5, spacing=(0.25, 0.25))
    """
    held = Image(labels, "labels")
    held.require_labels()
    reach, steps = _arguments.real(distance, "distance"), for_engine(held.spacing(spacing), 1.0)
    return held.run(lambda call: call.expand_labels(reach, steps), None, backend, threads)[0]
