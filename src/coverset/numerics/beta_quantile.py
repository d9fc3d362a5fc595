"""Quantiles of many beta laws at once."""

import numpy as np
from scipy import special

from coverset.numerics.arrays import Array


def beta_quantile(a: Array, b: Array, tail: float, upper: bool) -> Array:
    """The points with `tail` below them, or above them, for 1-D shapes from 1 up.

    On long arrays, Halley's steps from a close start take half the time of SciPy's search.
    """
    inverse = special.betainccinv if upper else special.betaincinv
    if len(a) < 500 or not 1e-4 < tail < 1 - 1e-4:
        return inverse(a, b, tail)
    target = 1 - tail if upper else tail
    # Abramowitz and Stegun 26.5.22.
    z = -special.ndtri(target)
    shift, first, second = (z * z - 3) / 6, 1 / (2 * a - 1), 1 / (2 * b - 1)
    h = 2 / (first + second)
    w = z * np.sqrt(h + shift) / h - (second - first) * (shift + 5 / 6 - 2 / (3 * h))
    x, log_beta = a / (a + b * np.exp(2 * w)), special.betaln(a, b)
    rough = np.arange(len(a))
    with np.errstate(all="ignore"):
        for _ in range(4):
            p, q, at = a[rough] - 1, b[rough] - 1, x[rough]
            density = np.exp(p * np.log(at) + q * np.log1p(-at) - log_beta[rough])
            gap = special.betainc(p + 1, q + 1, at) - target
            step = gap / density
            x[rough] = at - step / (1 - 0.5 * step * (p / at - q / (1 - at)))
            # The error after a step is near the cube of the one before it.
            rough = rough[~(np.abs(gap) < 2e-3 * min(tail, 1 - tail))]
    x[rough] = inverse(a[rough], b[rough], tail)
    return x
