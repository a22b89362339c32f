# SPDX-License-Identifier: Apache-2.0
"""From grey values to a mask."""

from __future__ import annotations

from typing import Any, Literal

from .. import _engine
from .._device import DeviceArray
from .._settings import Backend
from . import _arguments
from ._arguments import Sizes, for_engine
from ._image import Image


def _mask_for(mask: Any, image: Image) -> Image:
    """One byte for each pixel."""
    held = Image(mask, "the mask")
    if held.shape != image.shape:
        raise ValueError(f"the mask has the shape {held.shape}; it must have the image's, {image.shape}")
    if held.dtype.itemsize > 1:
        if isinstance(held.array, DeviceArray):
            raise TypeError(f"the mask is {held.dtype} on a device; convert it to booleans")
        held.array = held.array != 0
    return held


def threshold(
    image: Any,
    value: float | Literal["otsu", "local"] = "otsu",
    *,
    mask: Any = None,
    block_size: Sizes | None = None,
    offset: float = 0.0,
    return_value: bool = False,
    backend: Backend = None,
    threads: int | None = None,
) -> Any:
    """The mask of the pixels that are above a threshold. NaN is never above it.

    Parameters
    ----------
    value
        The threshold. "otsu" takes it from the histogram, as ``skimage.filters.threshold_otsu`` does, but ignores NaN
        and infinities. "local" compares each pixel with a weighted mean of the pixels around it, as
        ``skimage.filters.threshold_local`` does, which suits an unevenly lit image.
    mask
        Only the pixels where it is not 0 count for Otsu's histogram, and only they can be in the result.
    block_size
        For "local", the odd side of the neighbourhood in pixels, for all axes or for each. It should be well above the
        size of an object. The default is 51.
    offset
        For "local", it is subtracted from the mean. A negative offset keeps the background's noise out of the mask.
    return_value
        Return ``(mask, threshold)``.

    Returns
    -------
    A mask.

    References
    ----------
    N. Otsu, "A Threshold Selection Method from Gray-Level Histograms", IEEE Transactions on Systems, Man, and
    Cybernetics 9, 1979.

    Examples
    --------
    >>> bright, value = threshold(image, "otsu", return_value=True)
    >>> spots = threshold(image, "local", block_size=31, offset=-10)
    """
    held = Image(image, computes=True)
    method = value if isinstance(value, str) else None
    if method not in (None, "otsu", "local"):
        raise ValueError(f"value must be a number, 'otsu' or 'local', not {value!r}")
    if method == "local":
        if mask is not None or return_value:
            raise ValueError("mask and return_value are for one threshold for the whole image, not for 'local'")
        sides = _arguments.odd_sizes(
            _engine.default_block_size if block_size is None else block_size, "block_size", held.ndim
        )
        block, shift = for_engine(sides, 1), _arguments.real(offset, "offset")
        return held.run(lambda call: call.local_threshold(block, shift), bool, backend, threads)[0]
    if block_size is not None or offset != 0:
        raise ValueError("block_size and offset are only for the value 'local'")
    given = None if method else _arguments.real(value, "value")
    inside = None if mask is None else _mask_for(mask, held)
    above, used = held.run(lambda call: call.threshold(given), bool, backend, threads, inside)
    return (above, used) if return_value else above
