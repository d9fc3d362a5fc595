"""Anderson and Darling's statistic under any censoring.

Under the fitted law each unit's probability U is uniform, and a censored unit's is uniform over
its own window. With delayed entry, U is that given survival until entry. Let D(u) be the expected
share of units with U ≤ u, given the data, less u. The statistic is ``n ∫ D² / (u(1 − u)) du``,
over the share of U that the data reveal. On complete data it is the usual one.
"""

from collections.abc import Callable

import numpy as np

from coverset.data.blocks import Rows
from coverset.numerics.arrays import Array

#: From values of shape (B, R) and their design rows to the fitted probabilities.
Chances = Callable[[Array, Array], Array]
_EDGE = 1e-15


def distance(rows: Rows, cdf: Chances, parameters: int) -> Array:
    """The statistic of each sample, or NaN where the fitted `parameters` leave nothing to test."""
    parts = []
    for kind, block in enumerate(rows[:4]):
        if block is not None:
            u = cdf(block.y, block.x)
            high = u if block.upper is None else cdf(block.upper, block.x)
            parts.append((u * (kind != 2), high if kind != 1 else np.ones(u.shape), block.weight))
    low, high, weight = (np.concatenate(columns, axis=1) for columns in zip(*parts, strict=True))
    if rows.entered is not None:
        gone = cdf(rows.entered.y, rows.entered.x) * (rows.entered.weight < 0)
        low, high = ((u - gone) / (1 - gone) for u in (low, high))
    low, high = (np.clip(np.where(weight > 0, u, 0.5), _EDGE, 1 - _EDGE) for u in (low, high))
    units = weight.sum(axis=1)
    share = weight / units[:, None]
    if len(parts) == 1 and rows.observed is not None:
        found = _integral(low, share, None)
    else:
        wide = high - low > 1e-6 * high
        slope, exact = share / np.where(wide, high - low, np.inf), rows.observed
        start = 0 if exact is None else exact.y.shape[1]
        points = np.hstack([low, high[:, start:]])
        jumps = np.hstack([share * ~wide, 0 * share[:, start:]])
        found = _integral(points, jumps, np.hstack([slope, -slope[:, start:]]))
    revealed = 1 - np.vecdot(share, high - low)
    return np.where(_testable(rows, parameters), units * found / revealed, np.nan)


def _integral(points: Array, jumps: Array, bends: Array | None) -> Array:
    """``∫ D² / (u(1 − u))`` for a D of slope −1 that `jumps` and `bends` at the `points`."""
    order = np.argsort(points, axis=1) + points.shape[1] * np.arange(len(points))[:, None]
    u = points.take(order)
    step, rise = np.diff(u), jumps.take(order).cumsum(axis=1)[:, :-1]
    slope: Array | float = -1.0
    if bends is not None:
        climb = bends.take(order).cumsum(axis=1)[:, :-1]
        rise, slope = rise + np.cumsum(climb * step, axis=1) - climb * step, climb - 1
    left, right, first, last = u[:, :-1], u[:, 1:], u[:, 0], u[:, -1]
    at_zero = rise - left - slope * left
    inner = at_zero**2 * np.log1p(step / left) - slope**2 * step
    inner += (at_zero + slope) ** 2 * np.log1p(step / (1 - right))
    return inner.sum(axis=1) - first - np.log1p(-first) - (1 - last) - np.log(last)


def _testable(rows: Rows, parameters: int) -> Array:
    """Whether there are more failures, and more times that tell them apart, than parameters."""
    counts = np.zeros((2, 4, len(rows.blocks[0].y)))
    for kind, block in enumerate(rows[:4]):
        if block is not None:
            counts[:, kind] = block.weight.sum(axis=1), np.count_nonzero(block.weight, axis=1)
    (seen, running, below, bracketed), filled = counts
    failures = seen + bracketed + np.where(running + bracketed > 0, below, 0)
    return (failures > parameters) & (filled.sum(axis=0) > parameters + (seen == 0))
