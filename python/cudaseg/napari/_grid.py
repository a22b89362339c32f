# SPDX-License-Identifier: Apache-2.0
"""The part of a layer that a filter is given, and where that part lies in the viewer.

Axes are counted from the end, as -1, -2 and so on, because that is how napari matches layers of different dimensions.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from napari.layers import Labels
from napari.utils.transforms import CompositeAffine
from numpy.typing import NDArray

from .._geometry import Geometry
from .._kinds import Unwrapped

_GRID_TOLERANCE = 0.05
"""Two layers are on one grid if their corners differ by no more than this fraction of a pixel."""


def resolutions_of(layer: Any) -> list[Any]:
    """A layer's arrays, from the finest to the coarsest."""
    return list(layer.data) if layer.multiscale else [layer.data]


class _LazyPart:
    """Some axes of an array that is not in memory. It reads only the boxes that the filter asks for."""

    def __init__(self, array: Any, index: Sequence[int | slice], layer: Any) -> None:
        self._array, self._index = array, index
        self._may_change = isinstance(layer, Labels) and layer.editable
        self.shape = tuple(size for size, part in zip(array.shape, index, strict=True) if isinstance(part, slice))
        self.dtype = np.dtype(layer.dtype)

    def __eq__(self, other: object) -> bool:
        """Whether both are sure to read the same values, which is not so if the user can paint in them."""
        is_same_part = isinstance(other, _LazyPart) and other._array is self._array and other._index == self._index
        return is_same_part and not self._may_change

    def __getitem__(self, box: Sequence[slice]) -> NDArray[Any]:
        parts = iter(box)
        return np.asarray(self._array[tuple(next(parts) if isinstance(i, slice) else i for i in self._index)])


class Grid:
    """The pixels of a layer along `axes`, at one of its resolutions. Along its other axes they are at `point`, which is
    a position in the viewer."""

    def __init__(self, layer: Any, axes: Sequence[int], point: Sequence[float], resolution: int = 0) -> None:
        self.layer, self.axes, self._point = layer, sorted(axes), tuple(point)
        if self.axes[0] < -layer.ndim:
            raise ValueError(f"the layer {layer.name!r} has only {layer.ndim} axes; choose one slice of its last two")
        arrays = resolutions_of(layer)
        self._array = arrays[resolution]
        sizes, finest = (np.array(array.shape[: layer.ndim]) for array in (self._array, arrays[0]))
        self.shape = tuple(int(size) for size in sizes[self.axes])
        self.coarseness: NDArray[np.float64] = finest / sizes
        """The size of a pixel along each of the layer's axes, in pixels of the finest resolution."""

        position = np.round(layer.world_to_data(self._point))
        position[self.axes] = 0
        if np.any((position < 0) | (position >= finest)):
            raise ValueError(
                f"the layer {layer.name!r} has no pixels here; move the viewer's sliders until it is shown"
            )
        self._index: list[int | slice] = [int(i) for i in position // self.coarseness]
        for axis in self.axes:
            self._index[axis] = slice(None)

        # A layer's coordinates are those of the centres of its finest pixels.
        self._steps = np.ones(layer.ndim)
        self._steps[self.axes] = self.coarseness[self.axes]
        first = position + (self._steps - 1) / 2
        own = CompositeAffine(scale=layer.scale, translate=layer.translate, rotate=layer.rotate, shear=layer.shear)
        self.placement = {
            "scale": layer.scale * self._steps,
            "translate": own(first),
            "rotate": layer.rotate,
            "shear": layer.shear,
            "affine": layer.affine.affine_matrix,
            "units": layer.units,
            "axis_labels": layer.axis_labels,
        }
        """The keywords that put a new layer on this grid."""
        self._origin = np.array(layer.data_to_world(first))
        moved = [layer.data_to_world(first + np.diag(self._steps)[axis]) for axis in self.axes]
        self._vectors = np.array(moved) - self._origin
        self.spacing: NDArray[np.float64] = np.linalg.norm(self._vectors, axis=1)

    def pixels(self) -> Any:
        """The grid's array. Labels in memory are copied, because the user may paint in them during a run."""
        index = self._index + [slice(None)] * (len(self._array.shape) - len(self._index))
        if not isinstance(self._array, np.ndarray):
            return _LazyPart(self._array, index, self.layer)
        part = self._array[tuple(index)]
        return part.copy() if isinstance(self.layer, Labels) else part

    def geometry(self) -> Geometry:
        """In the viewer's coordinates. A grid that is sheared, or tilted out of its axes, keeps only its spacing."""
        direction = (self._vectors[:, self.axes] / self.spacing[:, None]).T
        if not np.allclose(direction @ direction.T, np.eye(len(self.axes))):
            direction = np.eye(len(self.axes))
        return Geometry(self.spacing[::-1], self._origin[self.axes][::-1], direction[::-1, ::-1])

    def image(self, geometry: Geometry | None = None) -> Unwrapped:
        """What a filter takes. The layer says whether it is in colour, so nothing is guessed from the shape."""
        is_rgb = bool(getattr(self.layer, "rgb", False))
        return Unwrapped(self.pixels(), geometry or self.geometry(), is_rgb=is_rgb, has_alpha=is_rgb)

    def pixels_of(self, other: Any) -> Any:
        """The pixels of another layer, such as a mask, that lie on this grid."""
        if getattr(other, "rgb", False):
            raise ValueError(f"the layer {other.name!r} is in colour; choose one that has one value for each pixel")
        for resolution in range(len(resolutions_of(other))):
            grid = Grid(other, self.axes, self._point, resolution)
            if np.all(np.abs(grid._corners() - self._corners()) <= _GRID_TOLERANCE * self.spacing.min()) and (
                grid.shape == self.shape
            ):
                return grid.pixels()
        raise ValueError(
            f"the layer {other.name!r} does not lie on the pixels of {self.layer.name!r}; it needs the same scale and "
            f"position, and the shape {self.shape}"
        )

    def with_all_axes(self, labels: NDArray[Any]) -> NDArray[Any]:
        """Labels of the grid's shape, with one element along each of the layer's other axes."""
        return labels[tuple(part if isinstance(part, slice) else None for part in self._index)]

    @property
    def pixel_count(self) -> int:
        return math.prod(self.shape)

    def _corners(self) -> NDArray[np.float64]:
        ends = np.array(list(itertools.product(*((0, size) for size in self.shape))))
        return np.asarray(self._origin + ends @ self._vectors)[:, self.axes]
