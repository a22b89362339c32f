# SPDX-License-Identifier: Apache-2.0
"""Erosion, dilation, opening and closing, of masks and of grey values."""

from __future__ import annotations

import functools
import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._settings import Backend
from . import _arguments
from ._arguments import Mode, Reals, Sizes, for_engine
from ._image import Image

_MOST_CELLS = 1 << 27


def _check_cells(shape: list[int]) -> None:
    if math.prod(shape) > _MOST_CELLS:
        raise ValueError(f"a footprint of the shape {tuple(shape)} is too large; it may have {_MOST_CELLS} cells")


@functools.lru_cache(maxsize=4)
def _ball(radii: tuple[float, ...]) -> NDArray[Any]:
    """The pixels within an ellipsoid with these half axes."""
    _check_cells([2 * int(radius) + 1 for radius in radii])
    shares = [(np.arange(-int(radius), int(radius) + 1) / max(radius, 1)) ** 2 for radius in radii]
    rounding = 1e-12  # Keeps the pixels that lie exactly on the surface.
    return np.asarray(functools.reduce(np.add.outer, shares) <= 1 + rounding)


def _cells(footprint: Any, radius: Reals | None, size: Sizes | None, ndim: int) -> NDArray[Any]:
    """The footprint that the arguments describe, with a centre."""
    if sum(given is not None for given in (footprint, radius, size)) > 1:
        raise ValueError("give only one of footprint, radius and size")
    if size is not None:
        sides = _arguments.odd_sizes(size, "size", ndim)
        _check_cells(sides)
        return np.ones(sides, bool)
    if footprint is None:
        return _ball(tuple(_arguments.lengths(1 if radius is None else radius, "radius", ndim)))
    if np.isscalar(footprint):
        raise TypeError(f"footprint must be an array; give radius={footprint!r} for a ball, or size for a box")
    cells = _arguments.small_array(footprint, "footprint", ndim) != 0
    if not cells.any():
        raise ValueError("footprint must have a cell that is not 0")
    padding = [(1 - side % 2, 0) for side in cells.shape]  # scikit-image centres an even side in this way.
    return np.pad(cells, padding) if any(before for before, _ in padding) else np.asarray(cells)


def _apply(
    steps: Literal["erode", "dilate", "opening", "closing"],
    image: Any,
    shape: tuple[Any, Reals | None, Sizes | None],
    mode: str,
    cval: float,
    backend: Backend,
    threads: int | None,
) -> Any:
    held = Image(image, computes=True)
    cells = _cells(*shape, held.ndim)
    size, flat = for_engine(cells.shape, 1), cells.ravel().view(np.uint8)
    if mode == "ignore" and cval != 0:
        raise ValueError("cval has no effect with mode='ignore'; give mode='constant'")
    cval = float(cval != 0) if held.dtype == bool else cval
    beyond = None if mode == "ignore" else _arguments.beyond(mode, cval, also="ignore")
    erodes_first, both = steps in ("erode", "opening"), steps in ("opening", "closing")
    return held.run(lambda call: call.morphology(size, flat, beyond, erodes_first, both), None, backend, threads)[0]


def erode(
    image: Any,
    footprint: Any = None,
    *,
    radius: Reals | None = None,
    size: Sizes | None = None,
    mode: Mode | Literal["ignore"] = "ignore",
    cval: float = 0.0,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """The least value under a footprint, as ``skimage.morphology.erosion`` gives it. Bright objects shrink.

    Parameters
    ----------
    image
        Grey values, or a mask.
    footprint
        An array with as many axes as the image, whose cells that are not 0 give the shape. The default is a pixel and
        its 4 or 6 nearest neighbours.
    radius
        In place of a footprint, a disc or ball of this radius in pixels, for all axes or for each.
    size
        In place of a footprint, a box of this odd side in pixels, for all axes or for each.
    mode
        The default, "ignore", looks only inside the image, so objects do not shrink from its edge. "constant" gives
        the result of ``scipy.ndimage.binary_erosion``.

    Returns
    -------
    An image of the same type. NaN is passed over.

    Examples
    --------
    >>> cores = erode(mask, radius=3)
    """
    return _apply("erode", image, (footprint, radius, size), mode, cval, backend, threads)


def dilate(
    image: Any,
    footprint: Any = None,
    *,
    radius: Reals | None = None,
    size: Sizes | None = None,
    mode: Mode | Literal["ignore"] = "ignore",
    cval: float = 0.0,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """The greatest value under a footprint, as ``skimage.morphology.dilation`` gives it. Bright objects grow.

    The parameters and the result's type are those of `erode`. SciPy reflects an asymmetric footprint to dilate, and
    this function does not. To grow labels without one overrunning another, use `expand_labels`.

    Examples
    --------
    >>> margin = dilate(mask, radius=3) & ~mask
    """
    return _apply("dilate", image, (footprint, radius, size), mode, cval, backend, threads)


def opening(
    image: Any,
    footprint: Any = None,
    *,
    radius: Reals | None = None,
    size: Sizes | None = None,
    mode: Mode | Literal["ignore"] = "ignore",
    cval: float = 0.0,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """Removes bright details into which the footprint does not fit, as ``skimage.morphology.opening`` does.

    It erodes, and then dilates with the reflected footprint. The parameters and the result's type are those of `erode`.

    Examples
    --------
    >>> without_threads = opening(mask, radius=2)
    """
    return _apply("opening", image, (footprint, radius, size), mode, cval, backend, threads)


def closing(
    image: Any,
    footprint: Any = None,
    *,
    radius: Reals | None = None,
    size: Sizes | None = None,
    mode: Mode | Literal["ignore"] = "ignore",
    cval: float = 0.0,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """Fills dark gaps into which the footprint does not fit, as ``skimage.morphology.closing`` does.

    It dilates, and then erodes with the reflected footprint. The parameters and the result's type are those of `erode`.

    Examples
    --------
    >>> without_cracks = closing(mask, radius=2)
    """
    return _apply("closing", image, (footprint, radius, size), mode, cval, backend, threads)
