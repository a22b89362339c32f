# SPDX-License-Identifier: Apache-2.0
"""An evolution strategy that finds a maximum of a rough function, without derivatives."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

Point = NDArray[np.float64]


def evolve(
    score: Callable[[Point], float], size: int, step: float, population: int, rng: np.random.Generator
) -> Iterator[Point]:
    """Starts at 0, and yields the centre of each generation.

    A generation is drawn around the centre in opposite pairs, and the next centre is a weighted mean of its better
    half. A mean is used because the best single trial is mostly a lucky one, which does no better on other images.
    The covariance of the draws moves towards that of the better half, so the search learns which constants trade off.
    """
    pairs = population // 2
    weights = np.log(pairs + 0.5) - np.log(np.arange(1, pairs + 1))
    weights /= weights.sum()
    learning_rate = min(0.2, 1 / (weights @ weights) / (4 * size))
    centre = np.zeros(size)
    covariance = step**2 * np.eye(size)
    while True:
        moves = rng.standard_normal((pairs, size)) @ np.linalg.cholesky(covariance).T
        moves = np.vstack([moves, -moves])
        better = moves[np.argsort([-score(centre + move) for move in moves], kind="stable")[:pairs]]
        centre = centre + weights @ better
        covariance += learning_rate * ((better.T * weights) @ better - covariance)
        yield centre
