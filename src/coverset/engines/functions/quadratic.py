"""An experiment whose estimate is exactly normal."""

from typing import Any, NamedTuple

import numpy as np

from coverset.core.experiment import Experiment
from coverset.core.likelihood import Fitted
from coverset.numerics.arrays import Array, rows_at


class _Parabolas(NamedTuple):
    """The log-likelihoods of B `estimates`, shape (B, q), with one `information`."""

    estimates: Array
    information: Array

    def __call__(self, theta: Array) -> tuple[Array, Array, Array]:
        gradient = (away := self.estimates - theta) @ self.information
        each = np.broadcast_to(self.information, (len(away), *self.information.shape))
        return -0.5 * np.vecdot(away, gradient), gradient, each

    def at(self, points: Array) -> Array:
        away = self.estimates - points[:, None]
        return -0.5 * np.vecdot(away, away @ self.information)

    def take(self, index: Array) -> "_Parabolas":
        return self._replace(estimates=rows_at(self.estimates, index))


class Quadratic(Experiment):
    """It stands in for a sample that is too large to simulate, or for a new unit's normal score."""

    ample = True

    def __init__(self, estimate: Array, information: Array, ceiling: float | None = None) -> None:
        self._data, self.ceiling = _Parabolas(estimate, information), ceiling
        self._root = np.linalg.cholesky(information)

    @classmethod
    def like(cls, large: Experiment) -> "Quadratic":
        return cls(large.free.theta, large.free.information[0], large.ceiling)

    def value(self, theta: Array) -> Array:
        return theta[:, 0]

    @property
    def likelihood(self) -> _Parabolas:
        return self._data

    @property
    def free(self) -> Fitted:
        return self.fit(self._data, self._data.estimates)

    def simulate(self, theta: Array, rng: np.random.Generator) -> _Parabolas:
        errors = rng.standard_normal(theta.shape) @ np.linalg.inv(self._root)
        return self._data._replace(estimates=theta + errors)

    def fit(self, likelihood: Any, start: Array) -> Fitted:
        value, _, information = likelihood(likelihood.estimates)
        return Fitted(likelihood.estimates, value, information)
