"""The incomplete gamma function, and quantiles of gamma and beta laws, at any shape.

SciPy's versions fail in places, and silently: `betaincinv` at a shape of 1000 and past 1e8, and
`gammainc` with its inverse in the lower tail of a large shape. So each quantile is put back into
the distribution function, and found by a root search where the two disagree. Arguments broadcast.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from coverset.numerics.arrays import Array, Numbers, every, some
from coverset.numerics.roots import crossing

#: Past this shape SciPy's series stops short, from 4.5 standard deviations below the mean.
LARGE_SHAPE = 2e5
#: The relative error of a tail probability that a quantile may have.
_TOLERANCE = 1e-9
_EPSILON, _TINY = np.finfo(float).eps, np.finfo(float).tiny


def gamma_cdf(shape: Numbers, x: Numbers) -> Numbers:
    """The probability below `x` under the gamma law of unit scale."""
    return _gamma_tail(shape, x, False)


def gamma_sf(shape: Numbers, x: Numbers) -> Numbers:
    """The probability above `x` likewise."""
    return _gamma_tail(shape, x, True)


def _largest(values: Numbers) -> float:
    """The maximum, at a fraction of NumPy's cost on the small arrays of a single fit."""
    if not isinstance(values, np.ndarray):
        return values
    return values.item(values.argmax()) if values.size else 0.0


def _gamma_tail(shape: Numbers, x: Numbers, upper: bool) -> Numbers:
    found = (special.gammaincc if upper else special.gammainc)(shape, x)
    if _largest(shape) <= LARGE_SHAPE:
        return found
    with np.errstate(all="ignore"):
        # The leading term of Temme's uniform expansion (DLMF 8.12), good to 1e-9 at these shapes.
        root, excess = np.sqrt(shape), np.subtract(x, shape) / shape
        eta = -np.sqrt(2 * (excess - np.log1p(excess)))
        density = np.exp(-0.5 * shape * eta * eta) / np.sqrt(2 * np.pi)
        below = special.ndtr(root * eta) - density * (1 / excess - 1 / eta) / root
        far = (shape > LARGE_SHAPE) & (root * excess < -4) & (x > 0)
    return np.where(far, 1 - below if upper else np.maximum(below, 0.0), found)[()]


def gamma_quantile(shape: Numbers, tail: Numbers, upper: bool = False) -> Numbers:
    """The point with `tail` below it, or above it if `upper`, under the gamma law of unit scale."""
    x = (special.gammainccinv if upper else special.gammaincinv)(shape, tail)
    return _checked(x, _gamma_tail, (shape,), tail, upper, np.inf)


def beta_quantile(a: Numbers, b: Numbers, tail: Numbers, upper: bool = False) -> Numbers:
    """The point with `tail` below it, or above it if `upper`, under the beta law.

    Examples
    --------
    >>> print(f"{beta_quantile(1000, 9091, 0.025, upper=True):.8f}")
    0.10500247
    """
    many = isinstance(a, np.ndarray) and a.size >= 500 and a.shape == np.shape(b) == (a.size,)
    if many and np.ndim(tail) == 0 and 1e-4 < tail < 1 - 1e-4:
        x, rough = _halley(a, b, 1 - tail if upper else tail)
        x[rough] = _beta_quantile(a[rough], b[rough], tail, upper)
        return x
    return _beta_quantile(a, b, tail, upper)


def _beta_quantile(a: Numbers, b: Numbers, tail: Numbers, upper: bool) -> Numbers:
    x = (special.betainccinv if upper else special.betaincinv)(a, b, tail)
    return _checked(x, _beta_tail, (a, b), tail, upper, 1.0)


def _beta_tail(a: Numbers, b: Numbers, x: Numbers, upper: bool) -> Numbers:
    return (special.betaincc if upper else special.betainc)(a, b, x)


def _halley(a: Array, b: Array, target: float) -> tuple[Array, Array]:
    """Beta quantiles in half the time of SciPy's search, and the indices of those not reached."""
    rough = np.arange(len(a))
    with np.errstate(all="ignore"):
        # The start is Abramowitz and Stegun 26.5.22.
        z = -special.ndtri(target)
        shift, first, second = (z * z - 3) / 6, 1 / (2 * a - 1), 1 / (2 * b - 1)
        h = 2 / (first + second)
        w = z * np.sqrt(h + shift) / h - (second - first) * (shift + 5 / 6 - 2 / (3 * h))
        x, log_beta = a / (a + b * np.exp(2 * w)), special.betaln(a, b)
        for _ in range(4):
            p, q, at = a[rough] - 1, b[rough] - 1, x[rough]
            density = np.exp(p * np.log(at) + q * np.log1p(-at) - log_beta[rough])
            gap = special.betainc(p + 1, q + 1, at) - target
            step = gap / density
            x[rough] = at - step / (1 - 0.5 * step * (p / at - q / (1 - at)))
            # The error after a step is near the cube of the one before it.
            rough = rough[~(np.abs(gap) < 2e-3 * min(target, 1 - target))]
    # At huge shapes the terms of the log-density cancel, and the last step is not that good.
    return x, np.union1d(rough, np.flatnonzero(a + b > 1e8))


def _checked(
    x: Numbers,
    probability: Callable[..., Numbers],
    shapes: tuple[Numbers, ...],
    tail: Numbers,
    upper: bool,
    top: float,
) -> Numbers:
    """`x` where ``probability(*shapes, x, upper)`` is `tail`, and elsewhere the point that is.

    The law runs from 0 to `top`, which is 1 or infinite.
    """
    found = probability(*shapes, x, upper)
    if found.size == 1:
        found = found.item()
    agrees = abs(found - tail) <= _TOLERANCE * tail * (1 - tail)
    if agrees is True or every(np.asarray(agrees)):
        return x
    x, tail, *columns = np.broadcast_arrays(x, tail, *shapes)
    x, valid = x.copy(), np.all([(c > 0) & (c < np.inf) for c in columns], axis=0)
    doubted = np.asarray(np.logical_not(agrees) & valid & (tail > 0) & (tail < 1))

    def gap(at: Array, chosen: Array) -> Array:
        """Increasing in `at` and 0 at the quantile. It is taken in the smaller tail."""
        p, given = tail[chosen], [column[chosen] for column in columns]
        own, other = probability(*given, at, upper), probability(*given, at, not upper)
        return np.where(p < 0.5, own - p, (1 - p) - other) * (-1 if upper else 1)

    # Next to an end of the range, no float may come closer than the one in hand.
    near = x[doubted]
    margin = 4 * _EPSILON * near + 2 * _TINY
    low, high = np.maximum(near - margin, 0.0), np.minimum(near + margin, top)
    doubted[doubted.copy()] = ~((gap(low, doubted) <= 0) & (gap(high, doubted) >= 0))
    if some(doubted):
        point = np.exp if top == np.inf else special.expit
        start = np.log(columns[0][doubted] / (1 if top == np.inf else columns[1][doubted]))
        root = crossing(lambda z: gap(point(z), doubted), start, 0.1, _EPSILON, (-750.0, 700.0))
        x[doubted] = point(root)
    return x[()]
