"""The beta, gamma and normal laws, on SciPy's special functions alone."""

from abc import abstractmethod

import numpy as np
from scipy import special

from coverset.engines.density_sets.univariate import SHARES, Univariate
from coverset.numerics.arrays import Array

#: Shares of the distance to an end, down to the smallest floats.
TOWARD_END = 10.0 ** -np.concatenate([np.arange(1, 16, 2), np.arange(20, 300, 20)])


class _Closed(Univariate):
    """A law with a quantile function, and at most one peak or dip."""

    @abstractmethod
    def quantile(self, p: Array) -> Array: ...

    def points(self) -> Array:
        x = self.quantile(SHARES)
        low, high = self.range
        if low == 0:
            x = np.append(x[0] * TOWARD_END[::-1], x)
        if high == 1:
            x = np.append(x, 1 - (1 - x[-1]) * TOWARD_END[:8])
        x = np.minimum(np.maximum(x, low + 1e-305), high * (1 - 2e-16))
        return x[np.append(True, x[1:] > x[:-1])]


class Gamma(_Closed):
    """The gamma law of unit scale."""

    range = (0.0, np.inf)

    def __init__(self, shape: float) -> None:
        self.shape = shape
        # Measured from the mean, the terms of the log-density do not cancel at a large shape.
        stirling = shape * (np.log(shape) - 1) - special.gammaln(shape)
        if shape > 1e4:
            stirling = 0.5 * np.log(shape / (2 * np.pi)) - 1 / (12 * shape)
        self._at_mean = stirling - np.log(shape)

    def at(self, x: Array) -> tuple[Array, Array]:
        ratio = x / self.shape
        height = special.xlogy(self.shape - 1, ratio) - (ratio - 1) * self.shape + self._at_mean
        return special.gammainc(self.shape, x), height

    def quantile(self, p: Array) -> Array:
        return special.gammaincinv(self.shape, p)


class Beta(_Closed):
    range = (0.0, 1.0)

    def __init__(self, a: float, b: float) -> None:
        self.a, self.b, self._log_beta = a, b, special.betaln(a, b)

    def at(self, x: Array) -> tuple[Array, Array]:
        height = special.xlogy(self.a - 1, x) + special.xlog1py(self.b - 1, -x) - self._log_beta
        return special.betainc(self.a, self.b, x), height

    def quantile(self, p: Array) -> Array:
        return special.betaincinv(self.a, self.b, p)


class Gaussian(_Closed):
    def __init__(self, mean: float = 0.0, sd: float = 1.0) -> None:
        self.mean, self.sd = mean, sd

    def at(self, x: Array) -> tuple[Array, Array]:
        z = (x - self.mean) / self.sd
        return special.ndtr(z), -0.5 * z * z - np.log(self.sd * np.sqrt(2 * np.pi))

    def quantile(self, p: Array) -> Array:
        return self.mean + self.sd * special.ndtri(p)
