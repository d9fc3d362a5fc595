"""The least and the greatest value of a function on a box whose sides may be infinite."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

import numpy as np

from coverset.numerics.arrays import Array

Span = tuple[float, float]

_INSIDE = np.array([-1e12, -1e3, -2.0, -0.4, -1e-3, -1e-12, 0.0, 1e-12, 1e-3, 0.4, 2.0, 1e3, 1e12])
_SHARES = np.linspace(0.0, 1.0, 65)


@cache
def _choices(count: int, size: int) -> Array:
    """Columns of `size` numbers below `count`: all of them, or a thousand and the constant ones."""
    if count**size <= 1024:
        return np.array(list(product(range(count), repeat=size))).T
    constant = np.tile(np.arange(count), (size, 1))
    return np.hstack([constant, np.random.default_rng(0).integers(count, size=(size, 1000))])


def extent(function: Callable[..., Array], spans: Sequence[Span]) -> Span:
    """Two ends that hold a `function` of arguments within `spans`, by a quick trial.

    An end is finite only if a corner of the box has it, and no point tried inside goes beyond.
    """
    corners, inner = _choices(2, len(spans)), _choices(len(_INSIDE), len(spans))
    points = []
    for (low, high), corner, place in zip(spans, corners, inner, strict=True):
        inside = np.clip(_INSIDE, low, high)
        if high - low < np.inf:
            inside = np.linspace(low, high, len(_INSIDE))
        points.append(np.append(np.array([low, high])[corner], inside[place]))
    with np.errstate(all="ignore"):
        found = np.broadcast_to(function(*points), points[0].shape)
    at_corners = found[: corners.shape[1]]
    low, high = np.fmin.reduce(at_corners), np.fmax.reduce(at_corners)
    return (
        float(low) if low <= np.fmin.reduce(found) else -np.inf,
        float(high) if high >= np.fmax.reduce(found) else np.inf,
    )


def greatest(function: Callable[[Array], Array], low: Array, high: Array) -> float:
    """The supremum of a `function` of k rows of points on a box, by a search along each axis.

    It starts from the best corner. It is infinite at a pole, and NaN if no value is defined.
    """
    ends = np.arcsinh(np.clip([low, high], -1e300, 1e300))[..., None]

    def heights(shares: Array) -> Array:
        x = np.sinh(ends[0] + shares * (ends[1] - ends[0]))
        x = np.where(shares <= 0, low[:, None], np.where(shares >= 1, high[:, None], x))
        with np.errstate(all="ignore"):
            return np.fmax(function(x), -np.inf)

    size = len(low)
    tried = np.hstack([_choices(2, size), _choices(1000, size) / 999])
    best, found = tried[:, heights(tried).argmax()], []
    for width in 8.0 ** -np.arange(-1, 12):
        for axis in range(size):
            line = best[:, None].repeat(len(_SHARES), axis=1)
            line[axis] = np.clip(best[axis] + min(width, 1.0) * (2 * _SHARES - 1), 0.0, 1.0)
            best = line[:, (values := heights(line)).argmax()]
        found.append(values.max())
        if len(found) == 4 and found[-1] == found[0]:
            break
    if found[-1] == -np.inf:
        return np.nan
    # Near a smooth top the gains shrink with the width, and near a pole they grow.
    growing = len(found) > 4 and found[-1] - found[-4] > 10 * (found[-7] - found[0]) > 0
    return np.inf if growing else float(found[-1])
