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
    """Several estimates of one integral: ``exp(log_weight) * f(points)``, summed by `groups`."""

    points: Array
    """Shape (dimensions, M)."""
    log_weight: Array
    groups: Array
    """Shape (M, estimates): 1 where a point belongs to an estimate."""
    random: bool
    """Whether the estimates are independent replicates, and not a coarse and a fine rule."""


def stretched(z: Array, width: float) -> tuple[Array, Array]:
    """The points for `z`, which has the dimensions on its first axis, and the log-Jacobian."""
    return width * np.sinh(z / width), np.log(np.cosh(z / width)).sum(axis=0)


@lru_cache(maxsize=32)
def rule(dimensions: int, level: int, width: float, seed: int) -> Rule:
    """A rule whose error falls as `level` rises from 0."""
    random = dimensions > MOST_PRODUCT
    if random:
        halves = special.ndtri(sobol(dimensions, 2 << level, seed))
        parts = [(np.hstack([z, -z]), 0.5 * np.tile(np.vecdot(z, z, axis=0), 2)) for z in halves]
    else:
        parts = [_lattice(dimensions, level), _lattice(dimensions, level + 1)]
    z, log_weight = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    points, log_slope = stretched(z, width)
    groups = np.eye(len(parts)).repeat([len(weights) for _, weights in parts], axis=0)
    return Rule(points, log_weight + log_slope, groups, random)


def _lattice(dimensions: int, level: int) -> tuple[Array, Array]:
    """The trapezoid rule in a ball. Each level has a finer step and a longer reach."""
    step, reach = 1.8 * 0.75**level, 3.7 + 0.7 * level
    half = int(reach / step)
    z = step * (np.indices((2 * half + 1,) * dimensions).reshape(dimensions, -1) - half)
    z = z[:, np.vecdot(z, z, axis=0) <= (reach + 0.4 * (dimensions - 1)) ** 2]
    return z, np.full(z.shape[1], dimensions * np.log(step))


def sobol(dimensions: int, count: int, seed: int) -> Array:
    """Independently scrambled points inside the unit cube: (`REPLICATES`, dimensions, count)."""
    from scipy.stats import qmc

    rng = np.random.default_rng(seed)
    sets = [qmc.Sobol(dimensions, rng=rng).random(count).T for _ in range(REPLICATES)]
    return np.array(sets) + 2.0**-31
