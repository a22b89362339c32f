# SPDX-License-Identifier: Apache-2.0
"""Where an image lies in space."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ._axes import Axis
from ._maps import Ground

_PREFIXES = "yocto zepto atto femto pico nano micro milli - kilo mega giga tera peta exa zetta yotta"
_POWERS = {prefix.strip("-"): 3 * i - 18 for i, prefix in enumerate(_PREFIXES.split())}
MICROMETRES = {f"{p}meter": float(f"1e{n}") for p, n in (_POWERS | {"centi": 4, "deci": 5, "hecto": 8}).items()}
"""In each of OME-Zarr's units of length."""
MICROMETRES |= {"angstrom": 1e-4, "inch": 25400, "foot": 304800, "yard": 914400, "mile": 1609344e3, "parsec": 3.0857e22}
_SYMBOLS = {"å": 1e-4, "nm": 1e-3, "um": 1, "μm": 1, "micron": 1, "mm": 1e3, "cm": 1e4, "m": 1e6, "km": 1e9}


def _micrometres(unit: str) -> float | None:
    return (MICROMETRES | _SYMBOLS).get(unit.casefold().removesuffix("s").replace("metre", "meter"))


@dataclass
class Geometry:
    """In ITK's order, x first."""

    spacing: NDArray[np.float64]
    origin: NDArray[np.float64]
    direction: NDArray[np.float64]
    micrometres: float | None = None
    """In the unit of length, if that is known."""
    unplaced: Sequence[int] = ()
    """The axes along which the image states no position."""
    ground: Ground | None = None

    @classmethod
    def along(cls, axes: Sequence[Axis]) -> Geometry:
        """From axes in the order x, y, z. All take the unit of x, and one without a step also takes its spacing."""
        units = [_micrometres(axis.unit) for axis in axes]
        factors = [float(f"{unit / units[0]:.15g}") if unit and units[0] else 1.0 for unit in units]
        usual = abs(axes[0].step or 1.0)
        steps = np.diag([usual if a.step is None else a.step * f for a, f in zip(axes, factors, strict=True)])
        steps[1, 0], steps[0, 1] = axes[0].sideways, axes[1].sideways
        spacing, origin = np.linalg.norm(steps, axis=0), np.multiply([axis.start for axis in axes], factors)
        unplaced = [i for i, axis in enumerate(axes) if axis.step is None]
        return cls(spacing, origin, steps / np.where(spacing > 0, spacing, 1), units[0], unplaced)

    def from_corners(self) -> NDArray[np.float64]:
        """The 2 by 3 matrix that takes (x, y, 1), in pixels from the image's corner, to a position."""
        if {0, 1} <= set(self.unplaced):
            return np.eye(2, 3)
        steps = (self.direction * self.spacing)[:2, :2]
        return np.column_stack([steps, self.origin[:2] - steps.sum(1) / 2])

    def matches(self, other: Geometry, size: Sequence[int]) -> bool:
        """Whether the corners of an image of this size lie within a twentieth of a pixel in both."""
        corners = np.vstack([np.zeros(len(size)), np.diag(size)])
        own, others = (grid.origin + (corners * grid.spacing) @ grid.direction.T for grid in (self, other))
        factor = other.micrometres / self.micrometres if self.micrometres and other.micrometres else 1
        offsets = np.delete(own - others * factor, [*self.unplaced, *other.unplaced], axis=1)
        return bool(np.all(np.abs(offsets) <= 0.05 * self.spacing.min()))
