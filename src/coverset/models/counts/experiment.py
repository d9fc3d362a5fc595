"""One count as an `Experiment`, so that it can be combined with other data.

Its θ is the logit of the proportion, or the log of the Poisson mean less any background.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from coverset.core.experiment import Experiment
from coverset.core.likelihood import Fitted
from coverset.numerics.arrays import Array, rows_at
from coverset.numerics.incomplete import gamma_sf

#: The θ of an estimate at the end of its range. The mean is then at that end, in floats.
_END = 750.0
#: With this many events, and as many trials without one, r* serves.
_AMPLE = 15


@dataclass(frozen=True, eq=False)
class Counts:
    """The `Likelihood` of B counts `k` under the law of one `count`."""

    count: "Count"
    k: Array

    def __call__(self, theta: Array) -> tuple[Array, Array, Array]:
        slope, bend = self.count.slopes(self.k, theta[:, 0])
        return self.count.log_likelihood(self.k, theta[:, 0]), slope[:, None], bend[:, None, None]

    def at(self, points: Array) -> Array:
        return self.count.log_likelihood(self.k, points)

    def take(self, index: Array) -> Self:
        return replace(self, k=rows_at(self.k, index))


class Count(Experiment):
    """A count `k` of at most `most`."""

    k: float
    most: float
    why_open = "the count is at the end of its range, so the data allow that end."

    @abstractmethod
    def value(self, theta: Array) -> Array:
        """The proportion, or the mean less the background."""

    @abstractmethod
    def best(self, k: Array) -> Array:
        """The θ under which each count is likeliest. It may be infinite."""

    @abstractmethod
    def log_likelihood(self, k: Array, theta: Array) -> Array: ...

    @abstractmethod
    def slopes(self, k: Array, theta: Array) -> tuple[Array, Array]:
        """Its first derivative, and minus its second."""

    @abstractmethod
    def drawn(self, value: Array, rng: np.random.Generator) -> Array:
        """A count under each `value`."""

    @abstractmethod
    def at_most(self, k: Array, value: Array) -> Array:
        """The chance of a count of `k` or less under each `value`."""

    @cached_property
    def likelihood(self) -> Counts:
        return Counts(self, np.array([self.k]))

    @cached_property
    def free(self) -> Fitted:
        return self.fit(self.likelihood, np.zeros((1, 1)))

    def fit(self, likelihood: Any, start: Array) -> Fitted:
        with np.errstate(divide="ignore"):
            theta = np.clip(self.best(likelihood.k), -_END, _END)[:, None]
        value, _, information = likelihood(theta)
        return Fitted(theta, value, information)

    def simulate(self, theta: Array, rng: np.random.Generator) -> Counts:
        return Counts(self, self.drawn(self.value(theta[:, 0]), rng).astype(float))

    @property
    def attained(self) -> Array:
        return np.abs(self.free.theta[:, 0]) < _END

    @property
    def empty(self) -> bool:
        return self.k in (0, self.most) and self.free.value[0] > -1e-9

    @property
    def ample(self) -> bool:
        return bool(self.free.information.item() >= _AMPLE)


@dataclass(eq=False)
class Trials(Count):
    """`k` successes in `most` trials."""

    k: float
    most: float

    def value(self, theta: Array) -> Array:
        return special.expit(theta)

    def best(self, k: Array) -> Array:
        return np.log(k) - np.log(self.most - k)

    def log_likelihood(self, k: Array, theta: Array) -> Array:
        return k * special.log_expit(theta) + (self.most - k) * special.log_expit(-theta)

    def slopes(self, k: Array, theta: Array) -> tuple[Array, Array]:
        p, rest = special.expit(theta), special.expit(-theta)
        return k * rest - (self.most - k) * p, self.most * p * rest

    def drawn(self, value: Array, rng: np.random.Generator) -> Array:
        return rng.binomial(int(self.most), value)

    def at_most(self, k: Array, value: Array) -> Array:
        rest = self.most - k
        return np.where(rest > 0, special.betaincc(k + 1, np.maximum(rest, 1), value), 1.0)


@dataclass(eq=False)
class Arrivals(Count):
    """`k` events, of which `background` are expected from other causes."""

    k: float
    background: float
    most = np.inf

    def value(self, theta: Array) -> Array:
        return np.exp(theta)

    def best(self, k: Array) -> Array:
        return np.log(np.maximum(k - self.background, 0.0))

    def _log_mean(self, theta: Array) -> Array:
        return np.logaddexp(theta, np.log(self.background)) if self.background else theta

    def log_likelihood(self, k: Array, theta: Array) -> Array:
        return k * self._log_mean(theta) - np.exp(theta)

    def slopes(self, k: Array, theta: Array) -> tuple[Array, Array]:
        share, signal = np.exp(theta - self._log_mean(theta)), np.exp(theta)
        return k * share - signal, signal - k * share * (1 - share)

    def drawn(self, value: Array, rng: np.random.Generator) -> Array:
        return rng.poisson(value + self.background)

    def at_most(self, k: Array, value: Array) -> Array:
        return gamma_sf(k + 1, value + self.background)
