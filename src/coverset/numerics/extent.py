"""The least and the greatest value of a function on a box whose sides may be infinite."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from coverset.numerics.arrays import Array

Span = tuple[float, float]

#: These take their extremes where each argument is at an end or beside 0.
_PLAIN: set[Any] = {np.add, np.subtract, np.multiply, np.divide, np.power, np.minimum, np.maximum}
_PLAIN |= {np.negative, np.absolute, np.square, np.sqrt, np.hypot, np.reciprocal}
_PLAIN |= {np.exp, np.expm1, np.log, np.log2, np.log10}
_ZEROS = -5e-324, 0.0, 5e-324
_BESIDE = np.array([-1e-7, 1e-7, -1e-2, 1e-2])
#: The shortest of these moves show a turn just inside a face of the box.
_MOVES = np.append(np.linspace(-1.0, 1.0, 65), np.outer([-1, 1], [1e-3, 1e-5, 1e-7]))


@cache
def _choices(count: int, size: int) -> Array:
    """Columns of `size` numbers below `count`: all of them, or a thousand and the constant ones."""
    if count**size <= 1024:
        return np.array(list(product(range(count), repeat=size))).T
    constant = np.tile(np.arange(count), (size, 1))
    return np.hstack([constant, np.random.default_rng(0).integers(count, size=(size, 1000))])


def extent(function: Callable[..., Array], spans: Sequence[Span]) -> Span:
    """Two ends that hold a `function` of arguments within `spans`: interval arithmetic.

    They are infinite for a function of which nothing is known.
    """
    if function not in _PLAIN:
        return -np.inf, np.inf
    each = [[low, high, *(x for x in _ZEROS if low <= x <= high)] for low, high in spans]
    with np.errstate(all="ignore"):
        found = function(*np.array(list(product(*each))).T)
    low, high = float(np.fmin.reduce(found)), float(np.fmax.reduce(found))
    return (low, high) if low <= high else (-np.inf, np.inf)


def greatest(function: Callable[[Array], Array], low: Array, high: Array) -> float:
    """The supremum of a `function` of k rows of points on a box, by a search along each axis.

    It starts from the best corner, and errs upward inside the box. It is infinite at a pole, and
    NaN if no value is defined.
    """
    ends = np.arcsinh(np.clip([low, high], -1e300, 1e300))[..., None]

    def heights(shares: Array) -> Array:
        x = np.sinh(ends[0] + shares * (ends[1] - ends[0]))
        x = np.where(shares <= 0, low[:, None], np.where(shares >= 1, high[:, None], x))
        with np.errstate(all="ignore"):
            return np.fmax(function(x), -np.inf)

    size = len(low)
    tried = np.hstack([_choices(2, size), _choices(1000, size) / 999])
    best = tried[:, heights(tried).argmax()]

    def along(axis: int, moves: Array) -> Array:
        line = best[:, None].repeat(len(moves), axis=1)
        line[axis] = np.clip(best[axis] + moves, 0.0, 1.0)
        return line

    for narrowed, width in enumerate([1.0, *8.0 ** -np.arange(12)]):
        for axis in range(size):
            line = along(axis, width * _MOVES)
            best = line[:, heights(line).argmax()]
        if narrowed > 2 and not (best * (1 - best)).any():
            break
    top = float(heights(best[:, None]).item())
    margin = 0.0
    for axis in np.flatnonzero(best * (1 - best) * np.isfinite(top)).tolist():
        near, far = top - heights(along(axis, _BESIDE)).reshape(2, 2)
        # Beside a pole the function falls at once by much of what it falls in all.
        if near.min() > 0.3 * far.min() > 1e-12 * abs(top):
            return np.inf
        margin += max(near.min(), 0.0)
    return np.nan if top == -np.inf else top + margin
