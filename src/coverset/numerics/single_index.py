"""Whether a function of several variables depends on one linear combination of them alone."""

from collections.abc import Callable
from functools import cache

import numpy as np

from coverset.numerics.arrays import Array

_STEP, _RULE = 1e-3, np.array([1.0, -8.0, 8.0, -1.0])


@cache
def _moves(size: int) -> Array:
    """Steps along each axis for the five-point rule, as columns."""
    return _STEP * np.kron([-2.0, -1.0, 1.0, 2.0], np.eye(size))


@cache
def scattered(size: int) -> Array:
    """Columns of `size` numbers in all directions, at distances from 0.01 to 30."""
    return np.random.default_rng(0).standard_normal((size, 96)) * np.geomspace(0.01, 15, 96)


@np.errstate(all="ignore")
def single_index(
    function: Callable[[Array], Array], centre: Array, tried: Array, movable: Array | None = None
) -> tuple[Array, Array] | None:
    """The weights c, if ``function(x)`` depends on ``c @ x`` alone, and a d with ``c @ d = 1``.

    Points are columns. The claim is tested at those `tried`, against the line from `centre` along
    d. That line keeps to the `movable` axes, unless the function ignores them.
    """
    size = len(centre)
    weights = _RULE @ function(centre[:, None] + _moves(size)).reshape(4, size)
    weights /= np.abs(weights).max()
    if not np.isfinite(weights.sum()):
        return None
    weights[np.abs(weights) < 1e-9] = 0.0
    way = weights if movable is None or not weights[movable].any() else weights * movable
    way = way / (way @ weights)
    away = tried - centre[:, None]
    index, margin = weights @ away, 1e-6 * np.abs(away).max(axis=0)
    line = centre[:, None] + way[:, None] * np.append(index - margin, index + margin)
    found, low, high = function(np.hstack([tried, line])).reshape(3, -1)
    # Far out, a ratio of two numbers that have both overflowed or vanished proves nothing.
    noise = 1e-14 * np.abs(found) + 1e-250
    outside = (found < low - noise) | (found > high + noise)
    return None if outside.any() or np.isnan(found + low).mean() > 0.5 else (weights, way)


@np.errstate(all="ignore")
def on_line(function: Callable[[Array], Array], start: Array, way: Array, index: Array) -> Array:
    """`function` at ``start + index * way``, for an `index` of any shape, which may be infinite."""
    moves = np.where(way[:, None] == 0, 0.0, way[:, None] * index.ravel())
    return function(start[:, None] + moves).reshape(index.shape)
