"""Rules for integrals over all of space, of functions that are roughly a standard normal density.

Each axis is stretched by ``width * sinh(z / width)``, so that exponential tails are held too.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from coverset.numerics.arrays import Array

#: Above this many dimensions, Sobol points need fewer nodes than a product rule.
MOST_PRODUCT = 3
REPLICATES = 8


class Rule(NamedTuple):
    """Estimates of one integral, up to a factor: ``(exp(log_weight) * f(points)) @ groups``."""

    points: Array
    """Shape (dimensions, M)."""
    log_weight: Array
    groups: Array
    """Shape (M, estimates)."""


def stretched(z: Array, width: float) -> tuple[Array, Array]:
    """The points for `z`, which has the dimensions on its first axis, and the log-Jacobian."""
    return width * np.sinh(z / width), np.log(np.cosh(z / width)).sum(axis=0)


def axial(dimensions: int) -> Rule:
    """Two points on each axis: exact for a normal density times a cubic."""
    points = dimensions**0.5 * np.hstack([np.eye(dimensions), -np.eye(dimensions)])
    count = 2 * dimensions
    return Rule(points, np.full(count, dimensions / 2 - np.log(count)), np.ones((count, 1)))


@lru_cache(maxsize=32)
def lattice(dimensions: int, level: int, width: float) -> Rule:
    """The trapezoid rule in a ball. Each `level` from 0 has a finer step and a longer reach."""
    step, reach = 1.5 * 0.75**level, 3.8 + 0.6 * level
    half = int(reach / step)
    z = step * (np.indices((2 * half + 1,) * dimensions).reshape(dimensions, -1) - half)
    z = z[:, (z * z).sum(axis=0) <= (reach + 0.2 * (dimensions - 1)) ** 2]
    points, log_slope = stretched(z, width)
    return Rule(points, log_slope + dimensions * np.log(step), np.ones((len(log_slope), 1)))


@lru_cache(maxsize=32)
def sampled(dimensions: int, level: int, width: float, seed: int) -> Rule:
    """Independent replicates on Sobol points and their mirror images.

    Each `level` above 0 holds as many new points as all the levels before it.
    """
    z = special.ndtri(sobol(dimensions, 8 << level, seed)[..., 4 << level if level else 0 :])
    z = np.concatenate(np.concatenate([z, -z], axis=2), axis=1)
    # A wider spread reaches the skew tails, but its cost grows with the dimension.
    points, log_slope = stretched(z * (1 + 1.5 / dimensions), width)
    groups = np.eye(REPLICATES).repeat(z.shape[1] // REPLICATES, axis=0)
    return Rule(points, log_slope + 0.5 * (z * z).sum(axis=0), groups)


def sobol(dimensions: int, count: int, seed: int) -> Array:
    """Independently scrambled points inside the unit cube: (`REPLICATES`, dimensions, count)."""
    from scipy.stats import qmc

    rng = np.random.default_rng(seed)
    sets = [qmc.Sobol(dimensions, rng=rng).random(count).T for _ in range(REPLICATES)]
    return np.array(sets) + 2.0**-31
