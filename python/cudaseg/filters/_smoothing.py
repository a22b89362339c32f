# SPDX-License-Identifier: Apache-2.0
"""Filters that replace each pixel by a weighted sum, or by the median, of the pixels around it."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._settings import Backend
from . import _arguments
from ._arguments import Mode, Reals, Sizes, for_engine
from ._image import Image


def gaussian(
    image: Any,
    sigma: Reals = 1.0,
    *,
    spacing: Reals | None = None,
    mode: Mode = "nearest",
    cval: float = 0.0,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """Smooths with a Gaussian, as ``scipy.ndimage.gaussian_filter`` does.

    Parameters
    ----------
    sigma
        The standard deviation, for all axes or for each, in the unit of `spacing`. 0 leaves an axis as it is.
    spacing
        The distance between pixels along each axis. By default it is 1, or an ITK or SimpleITK image's own.

    Returns
    -------
    An image of float32, or of float64 for float64. Integers are not rescaled.

    Examples
    --------
    >>> smooth = gaussian(stack, 1.5, spacing=(2.0, 0.5, 0.5))
    """
    held = Image(image, computes=True)
    sigmas = for_engine(_arguments.lengths(sigma, "sigma", held.ndim), 0.0)
    steps, beyond = for_engine(held.spacing(spacing), 1.0), _arguments.beyond(mode, cval)
    return held.run(lambda call: call.gaussian(sigmas, steps, beyond, False, False), held.real_dtype, backend, threads)[
        0
    ]


def gradient_magnitude(
    image: Any,
    sigma: Reals = 1.0,
    *,
    spacing: Reals | None = None,
    exact_slope: bool = False,
    mode: Mode = "nearest",
    cval: float = 0.0,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """The strength of edges, as ``scipy.ndimage.gaussian_gradient_magnitude`` gives it.

    Parameters
    ----------
    sigma, spacing
        As for `gaussian`. The gradient is per unit of spacing. Along an axis whose sigma is 0, it is the central
        difference.
    exact_slope
        Scale the derivative so that a ramp gives exactly its slope, as the watershed and the ITK class do. Use it where
        sigma is below 0.7 pixel, as across thick slices: there SciPy's derivative fades away.

    Returns
    -------
    An image of float32, or of float64 for float64.

    Examples
    --------
    >>> relief = gradient_magnitude(volume, 1.5)
    """
    held = Image(image, computes=True)
    sigmas = for_engine(_arguments.lengths(sigma, "sigma", held.ndim), 0.0)
    steps, beyond = for_engine(held.spacing(spacing), 1.0), _arguments.beyond(mode, cval)
    exact = bool(exact_slope)
    return held.run(lambda call: call.gaussian(sigmas, steps, beyond, True, exact), held.real_dtype, backend, threads)[
        0
    ]


def _radius(size: Sizes, ndim: int) -> list[int]:
    return for_engine([side // 2 for side in _arguments.odd_sizes(size, "size", ndim)], 0)


def mean(
    image: Any,
    size: Sizes = 3,
    *,
    mode: Mode = "nearest",
    cval: float = 0.0,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """The mean of a box around each pixel, as ``scipy.ndimage.uniform_filter`` gives it.

    Parameters
    ----------
    size
        The box's side in pixels, for all axes or for each. It is odd. The time hardly depends on it.

    Returns
    -------
    An image of float32, or of float64 for float64.

    Examples
    --------
    >>> background = mean(image, 31)
    """
    held = Image(image, computes=True)
    radius, beyond = _radius(size, held.ndim), _arguments.beyond(mode, cval)
    return held.run(lambda call: call.mean_or_median(radius, beyond, False), held.real_dtype, backend, threads)[0]


def median(
    image: Any,
    size: Sizes = 3,
    *,
    mode: Mode = "nearest",
    cval: float = 0.0,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """The median of a box around each pixel, as ``scipy.ndimage.median_filter`` gives it. It keeps edges sharp.

    Parameters
    ----------
    size
        The box's side in pixels, for all axes or for each. It is odd.

    Returns
    -------
    An image of the same type. NaN counts as greater than any number.

    Examples
    --------
    >>> without_specks = median(image, 3)
    """
    held = Image(image, computes=True)
    radius, (border, constant) = _radius(size, held.ndim), _arguments.beyond(mode, cval)
    beyond = border, float(constant != 0) if held.dtype == bool else constant
    return held.run(lambda call: call.mean_or_median(radius, beyond, True), None, backend, threads)[0]


def convolve(
    image: Any,
    kernel: Any,
    *,
    mode: Mode = "nearest",
    cval: float = 0.0,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """Convolves with a kernel, as ``scipy.ndimage.convolve`` does. The sums are taken in float64.

    Parameters
    ----------
    kernel
        The weights, with as many axes as the image, and of any size. The time grows with their number.

    Returns
    -------
    An image of float32, or of float64 for float64.

    Examples
    --------
    >>> laplacian = convolve(image, [[0, 1, 0], [1, -4, 1], [0, 1, 0]])
    """
    held = Image(image, computes=True)
    weights = np.ascontiguousarray(_arguments.small_array(kernel, "kernel", held.ndim), np.float64)
    size, beyond = for_engine(weights.shape, 1), _arguments.beyond(mode, cval)
    return held.run(lambda call: call.convolve(size, weights.ravel(), beyond), held.real_dtype, backend, threads)[0]
