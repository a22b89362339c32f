# SPDX-License-Identifier: Apache-2.0
"""Arrays in a GPU's memory."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _engine

_CUDA = 2
_LEGACY_DEFAULT_STREAM = 1
_DLPACK_VERSION = (1, 0)


def is_on_device(array: object) -> bool:
    if isinstance(array, type):  # Such as a label type, whose methods cannot be called.
        return False
    # Pinned memory, 3, is the host's.
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] not in (1, 3)


class DeviceArray:
    """A dense array on a CUDA device, which DLPack passes on without a copy. No work on it is pending.

    A filter returns one for a device array of a library that it does not know.

    Examples
    --------
    >>> on_device = DeviceArray.from_numpy(volume)
    >>> labels = watershed(on_device, level=2).to_numpy()
    """

    def __init__(self, array: _engine.Array) -> None:
        self.array = array
        self.shape = tuple(array.shape)
        self.dtype = np.dtype(array.dtype)

    @classmethod
    def from_dlpack(cls, source: Any) -> DeviceArray:
        """Shares the memory of `source`, once the work that is queued for it is done."""
        try:
            # Only a versioned capsule can say that an array is read-only, so some producers give no other.
            capsule = source.__dlpack__(stream=_LEGACY_DEFAULT_STREAM, max_version=_DLPACK_VERSION)
        except TypeError:  # The producer is older than the keyword.
            capsule = source.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)
        return cls(_engine.Array(capsule))

    @classmethod
    def from_numpy(cls, source: NDArray[Any], device: int = 0) -> DeviceArray:
        """Uploads a copy."""
        host = _engine.Array(np.require(source, source.dtype.newbyteorder("="), ["C", "A"]))
        array = _engine.Array.on_device(host.shape, host.dtype, device)
        array.copy_from(host)
        return cls(array)

    def to_numpy(self) -> NDArray[Any]:
        """Downloads a copy."""
        host = np.empty(self.shape, self.dtype)
        _engine.Array(host).copy_from(self.array)
        return host

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CUDA, self.array.device

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        return self.array.export().__dlpack__(**options)
