"""Polynomial interpolation on Chebyshev's extreme points, for positions from 0 to 1."""

from functools import cache

import numpy as np

from coverset.numerics.arrays import Array
from coverset.numerics.grids import unit_grid


@cache
def nodes(count: int) -> Array:
    """`count` rising positions, the first 0 and the last 1."""
    return 0.5 - 0.5 * np.cos(np.linspace(0.0, np.pi, count))


def _polynomials(positions: Array, count: int) -> Array:
    angles = np.arccos(np.minimum(np.maximum(1 - 2 * positions, -1.0), 1.0))
    return np.cos(angles[..., None] * np.arange(count))


@cache
def to_coefficients(count: int) -> Array:
    """The matrix that takes values at the `nodes` to the terms of the series."""
    return np.linalg.inv(_polynomials(nodes(count), count))


def interpolation(positions: Array, count: int) -> Array:
    """The matrix that takes values at the `nodes` to values at `positions`."""
    return _polynomials(positions, count) @ to_coefficients(count)


@cache
def to_even_grid(count: int, points: int) -> Array:
    """The transpose of `interpolation`, for an even grid of `points`."""
    return interpolation(unit_grid(points), count).T


@cache
def remainder(count: int) -> Array:
    """The matrix that keeps the last two terms of the series: an estimate of its error."""
    return _polynomials(nodes(count), count)[:, -2:] @ to_coefficients(count)[-2:]
