"""Roots from one Taylor expansion, for a float or for an array of problems."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import special

from coverset.numerics.arrays import Array, Numbers

#: Coefficients in an expansion, the constant included.
TERMS = 9


def taylor_root(coefficients: Sequence[Numbers], target: Numbers) -> tuple[Numbers, Numbers]:
    """The point near 0 at which the series equals `target`, and an estimate of its error."""
    c0, c1, c2, c3, c4, c5, c6, c7, c8 = coefficients
    c0 = c0 - target
    x = c0 / (c0 * c2 / c1 - c1)
    high = c5 + x * (c6 + x * (c7 + x * c8))
    value = c0 + x * (c1 + x * (c2 + x * (c3 + x * (c4 + x * high))))
    high = 5 * c5 + x * (6 * c6 + x * (7 * c7 + x * 8 * c8))
    slope = c1 + x * (2 * c2 + x * (3 * c3 + x * (4 * c4 + x * high)))
    bend = (c2 + x * (3 * c3 + x * (6 * c4 + x * (10 * c5 + x * 15 * c6)))) / slope
    # Two of Halley's steps: the first above, and this one.
    move = value / (slope - value * bend)
    x, size = x - move, abs(move)
    left = size * size * (size * (bend * bend + abs(c3 / slope)) + 21 * abs(c7 * x**5 / slope))
    return x, 2 * left + (abs(c8 * x) + 0.1 * abs(c7)) * abs(x**7 / slope)


def powers(x: Array, count: int, factor: Numbers = 1.0) -> Array:
    """``factor * x**i`` for i below `count`, on a new first axis. Each pass doubles the rows."""
    result = np.empty((count, *x.shape))
    result[0], done = factor, 1
    while 2 * done < count:
        np.multiply(result[:done], x, result[done : 2 * done])
        x, done = x * x, 2 * done
    np.multiply(result[: count - done], x, result[done:])
    return result


@cache
def integral_series(count: int) -> Array:
    """Entry i turns `count` even samples into the Taylor series of their integral at node i.

    The integral itself is that of the sinc interpolant. Its derivatives are those of the
    polynomial through the 15 nearest samples. Shape (count, TERMS, count).
    """
    table = np.zeros((TERMS, 2 * count - 1))
    table[0] = 0.5 + special.sici(np.pi * np.arange(count - 1, -count, -1))[0] / np.pi
    near = np.arange(-7, 8)
    for node in near:
        others = near[near != node]
        basis = np.polynomial.polynomial.polyfromroots(others) / np.prod(node - others)
        table[1:, count - 1 + node] = basis[: TERMS - 1] / np.arange(1, TERMS)
    return np.lib.stride_tricks.sliding_window_view(table, count, axis=1).swapaxes(0, 1)[::-1]
