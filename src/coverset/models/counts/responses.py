"""The law of a count given its link η: binomial under three links, and Poisson under the log."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from coverset.core.transform import EXP, Link
from coverset.laws.standard import Law, Logistic, Mirrored, Normal, SmallestExtreme, SurvivalLink
from coverset.models.lifetimes.outcomes import deviance_root
from coverset.numerics.arrays import Array, Numbers

#: Beyond about this η an exponential goes on as a parabola, so that no search overflows.
_STEEPEST = 16.0


def _continued(excess: Array, *at_edge: Array) -> tuple[Array, Array, Array]:
    term, slope, bend = at_edge
    return term + excess * (slope + excess * bend / 2), slope + excess * bend, bend


class Response(ABC):
    """A count y out of a `size`, with the log-likelihood ``y * event + rest(y, size) * other``."""

    #: From η to the probability or the rate.
    inverse_link: Link
    #: Whether the count is at most its size.
    bounded: bool

    @abstractmethod
    def terms(self, eta: Array) -> tuple[Array, Array]:
        """``event`` and ``other``."""

    def rest(self, y: Array, size: Array) -> Array:
        return size - y * self.bounded

    @abstractmethod
    def slopes(self, eta: Array, y: Array, size: Array) -> tuple[Array, Array, Array]:
        """The log-likelihood with its first and second derivatives."""

    @abstractmethod
    def constant(self, y: Array, size: Array) -> Array:
        """What that lacks of the log of a probability."""

    def empirical(self, y: Array, size: Numbers) -> Array:
        """A finite η that suits each count."""
        return self.inverse_link.inverse((y + 0.5) / (size + self.bounded))

    def moments(self, eta: Array, size: Numbers) -> tuple[Array, Array]:
        """The mean and the variance."""
        each = self.inverse_link.forward(eta)
        return size * each, size * each * (1 - each * self.bounded)

    @abstractmethod
    def score(self, eta: Array, y: Array, size: float) -> Array:
        """The signed root of the deviance of `y`."""

    @abstractmethod
    def draw(self, eta: Array, size: Array, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def quantile(self, eta: Array, p: Array, size: float) -> Array: ...


class _Below(SurvivalLink):
    """From η to the share of a law that lies below it, as the survival of the mirrored law."""

    increasing = True

    def forward(self, x: Array) -> Array:
        return super().forward(-x)

    def inverse(self, value: Array) -> Array:
        return -super().inverse(value)


class Binomial(Response):
    """The probability of an event is the share of a `law` below η."""

    bounded = True

    def __init__(self, law: Law) -> None:
        self._law, self.inverse_link = law, _Below(Mirrored(law))

    def terms(self, eta: Array) -> tuple[Array, Array]:
        return self._law.log_tails(eta)

    def slopes(self, eta: Array, y: Array, size: Array) -> tuple[Array, Array, Array]:
        near = np.minimum(eta, _STEEPEST)
        pairs = zip(self._law.logcdf_slopes(near), self._law.logsf_slopes(near), strict=True)
        return _continued(eta - near, *(y * event + (size - y) * other for event, other in pairs))

    def constant(self, y: Array, size: Array) -> Array:
        return -np.log1p(size) - special.betaln(y + 1, size - y + 1)

    def score(self, eta: Array, y: Array, size: float) -> Array:
        return deviance_root(y, size - y, *self.terms(eta))

    def draw(self, eta: Array, size: Array, rng: np.random.Generator) -> Array:
        return rng.binomial(size.astype(np.int64), self.inverse_link.forward(eta)).astype(float)

    def quantile(self, eta: Array, p: Array, size: float) -> Array:
        from scipy.stats import binom

        return binom.ppf(p, size, np.clip(self.inverse_link.forward(eta), 1e-12, 1 - 1e-12))


class Logit(Binomial):
    def slopes(self, eta: Array, y: Array, size: Array) -> tuple[Array, Array, Array]:
        odds = np.exp(-np.abs(eta))
        rarer = odds / (1 + odds)
        # From the side of the rarer outcome, a fit that runs off keeps the digits of its slope.
        sign = np.copysign(1.0, eta)
        seen = np.where(sign > 0, size - y, y)
        term, expected = -seen * np.abs(eta) - size * np.log1p(odds), size * rarer
        return term, sign * (expected - seen), expected * (rarer - 1)


class Poisson(Response):
    """The size is an exposure, and η the log of the rate."""

    bounded, inverse_link = False, EXP

    def terms(self, eta: Array) -> tuple[Array, Array]:
        return eta, -np.exp(eta)

    def slopes(self, eta: Array, y: Array, size: Array) -> tuple[Array, Array, Array]:
        near = np.minimum(eta, _STEEPEST + np.log1p(y) - np.log(size))
        mean = size * np.exp(near)
        return _continued(eta - near, y * near - mean, y - mean, -mean)

    def constant(self, y: Array, size: Array) -> Array:
        return special.xlogy(y, size) - special.gammaln(y + 1)

    def score(self, eta: Array, y: Array, size: float) -> Array:
        log_mean = np.minimum(eta + np.log(size), 600.0)
        half = special.xlogy(y, y) - y * (1 + log_mean) + np.exp(log_mean)
        return np.sign(y - np.exp(log_mean)) * np.sqrt(2 * np.maximum(half, 0.0))

    def draw(self, eta: Array, size: Array, rng: np.random.Generator) -> Array:
        return rng.poisson(np.minimum(size * EXP.forward(eta), 1e15)).astype(float)

    def quantile(self, eta: Array, p: Array, size: float) -> Array:
        from scipy.stats import poisson

        return poisson.ppf(p, np.clip(size * EXP.forward(eta), 1e-12, 1e10))


LINKS = {
    "logit": Logit(Logistic()),
    "probit": Binomial(Normal()),
    "cloglog": Binomial(SmallestExtreme()),
}
