"""The law of the log of a gamma variable, fast on large arrays and right at large shapes."""

import numpy as np
from scipy import special

from coverset.numerics.arrays import Array, Numbers


def log_gamma_sf(shape: Numbers, t: Array) -> tuple[Array, Array]:
    """``P(log G > t)`` and the density at `t`, for G with the gamma law of this `shape`."""
    t = np.minimum(t, 40.0)
    x = np.exp(t)
    one = isinstance(shape, float)
    if (shape if one else shape.min()) > 1e5:
        # SciPy's series stops short in the far tails here. Temme's expansion is good to 1e-9.
        d = t - np.log(shape)
        eta = np.sign(d) * np.sqrt(2 * np.maximum(np.expm1(d) - d, 0.0))
        root = np.sqrt(shape)
        z = root * eta + (1 / 3 - eta / 36) / root
        density = root * np.exp(-0.5 * shape * eta**2 - 1 / (12 * shape)) / np.sqrt(2 * np.pi)
        return special.ndtr(-z), density
    density = np.exp(np.maximum(shape * t - x - special.gammaln(shape), -700.0))
    if one and shape.is_integer() and shape <= 40 and t.size > 1000:
        # The Poisson sum, by Horner's rule, is several times faster than the general routine.
        x = np.minimum(x, 700.0)
        total = np.full_like(x, special.rgamma(shape))
        for k in range(int(shape) - 1, 0, -1):
            total *= x
            total += special.rgamma(k)
        return total * np.exp(-x), density
    return special.gammaincc(shape, x), density
