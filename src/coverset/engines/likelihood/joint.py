"""The plausibility of all the parameters together: the likelihood ratio, calibrated at each point.

The null law of the ratio is simulated under a few parameters, as they are needed. A point's
p-value is a weighted mean of the tails of those laws that are near it.
"""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

import numpy as np
from scipy import special

from coverset.core.guarantee import Guarantee
from coverset.core.model import Model
from coverset.numerics.arrays import Array, blocks

#: Past the simulated ratio of this rank, the tail is taken to fall by e for each `_DECAY`.
_LAST, _DECAY = 10, 3.0
#: A ratio this far above its mean needs no simulation.
_HOPELESS = 60.0


def deviance(model: Model, theta: Array) -> Array:
    """Twice the fall of one sample's log-likelihood from its maximum to each row of `theta`."""
    values = [model.likelihood.at(theta[part])[:, 0] for part in blocks(len(theta), model.length)]
    return np.fmin(np.maximum(2 * (model.free.value - np.concatenate(values)), 0.0), np.inf)


class NullLaws:
    """The numbered parameters under which the ratio is simulated.

    These are the estimate and, on each axis of θ, the two points at about the edge of a 95% region.
    θ should be in standard errors, or else the columns of `axes` should be one long.
    """

    #: Whether a point's own null law lies between those that it is given.
    sure = False
    basis = "simulated at the estimate and on each side of it"

    def __init__(self, model: Model, axes: Array | None = None) -> None:
        self.centre = model.free.theta[0]
        size = len(self.centre)
        self._axes = np.eye(size) if axes is None else axes
        self._radius = np.sqrt(special.chdtri(size, 0.05))
        self._moves = self._radius * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
        #: The samples under each law. With more parameters, more laws share in each p-value.
        self.samples = 2 * max(2000 // size, 300)

    def weights(self, theta: Array) -> Iterator[tuple[int, Array]]:
        """The number of each law that some row of `theta` needs, and its weight at every row."""
        away = np.linalg.solve(self._axes, (theta - self.centre).T).T / self._radius
        shares = np.hstack([np.maximum(away, 0.0), np.minimum(away, 0.0)]) ** 2
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1.0)
        return enumerate([1 - shares.sum(axis=1), *shares.T])

    def theta(self, law: int) -> Array:
        """The parameters of a law."""
        return self.centre + self._axes @ self._moves[law]

    def log_empty(self, theta: Array) -> Array:
        """The log of the chance that nothing is recorded. That outcome is counted exactly."""
        return np.full(len(theta), -np.inf)


@runtime_checkable
class HasNullLaws(Protocol):
    """A model that knows better than `NullLaws` what decides the law of its ratio."""

    def null_laws(self) -> NullLaws: ...


class JointPlausibility:
    """A function of K points θ, shape (K, q), for the one sample of `model`."""

    def __init__(self, model: Model) -> None:
        self.model, self.guarantee, self.simulation_error = model, Guarantee.APPROXIMATE, 0.0
        #: The sorted ratios under each law that has been simulated.
        self.tables: dict[int, Array] = {}
        if model.large:
            self.method = "likelihood ratio against chi-square; the sample is too large to simulate"
            return
        self._laws = laws = model.null_laws() if isinstance(model, HasNullLaws) else NullLaws(model)
        self.method = f"likelihood ratio calibrated by simulation; {laws.basis}"
        self.simulation_error = np.sqrt(0.05 * 0.95 / laws.samples)
        if laws.sure:
            self.guarantee = Guarantee.CONSERVATIVE

    def __call__(self, theta: Array) -> Array:
        model, size = self.model, theta.shape[1]
        if model.uninformed or model.free.value[0] == np.inf:
            return np.ones(len(theta))
        ratio = deviance(model, theta)
        if model.large:
            return special.chdtrc(size, ratio)
        found = np.exp((size - np.maximum(ratio, size)) / _DECAY)
        near = ratio < _HOPELESS + 3 * size
        if near.any():
            found[near] = self._simulated(theta[near], ratio[near])
        return found

    def _simulated(self, theta: Array, ratio: Array) -> Array:
        laws, chance = self._laws, np.zeros(len(theta))
        for law, weight in laws.weights(theta):
            if (at := weight > 1e-12).any():
                chance[at] += weight[at] * self._tail(law, ratio[at])
        if laws.sure:
            chance += 2.6 * np.sqrt(chance * (1 - chance) / laws.samples)
        empty = laws.log_empty(theta)
        chance += np.exp(empty) * (-2 * empty >= ratio - 1e-6)
        return np.where(ratio < 1e-9, 1.0, np.minimum(chance, 1.0))

    def _tail(self, law: int, ratio: Array) -> Array:
        """The chance of a ratio this large from a sample in which something is recorded."""
        if law not in self.tables:
            self.tables[law] = self._table(self._laws.theta(law))
        table = self.tables[law]
        last = table[-_LAST] if len(table) >= _LAST else 0.0
        beyond = len(table) - np.searchsorted(table, ratio - 1e-2)
        far = _LAST * np.exp(np.minimum(last - ratio, 0) / _DECAY)
        return np.where(ratio > last, far, beyond) / self._laws.samples

    def _table(self, theta: Array) -> Array:
        model, rng, ratios = self.model, np.random.default_rng(self.model.seed), []
        empty = self._laws.log_empty(theta[None])[0]
        for part in blocks(self._laws.samples // 2, 2 * model.width, 1 << 18):
            points = np.tile(theta, (2 * (part.stop - part.start), 1))
            likelihood = model.simulate(points, rng)
            null = likelihood.at(theta[None])[0]
            # A fit that failed counts as extreme.
            ratio = np.nan_to_num(2 * (model.fit(likelihood, points).value - null), nan=1e300)
            ratios.append(ratio[~np.isclose(null, empty, rtol=1e-7, atol=1e-12)])
        return np.sort(np.concatenate(ratios))
