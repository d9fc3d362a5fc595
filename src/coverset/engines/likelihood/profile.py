"""The profile likelihood of a model's quantities, and the hypotheses that it gives."""

from functools import cached_property

import numpy as np

from coverset.core.guarantee import Guarantee
from coverset.core.likelihood import Fitted, Target
from coverset.core.model import Model
from coverset.engines.likelihood.hypotheses import Hypotheses, Samples, signed_root
from coverset.engines.likelihood.tested_values import FLAT
from coverset.numerics.arrays import Array, blocks


def stacked_roots(found: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The roots and the parameters of several blocks as one."""
    return np.concatenate([roots for roots, _ in found]), np.vstack([theta for _, theta in found])


class Profile:
    """N quantities. Quantity i is function i of `target`, in the model's sample ``owner[i]``."""

    def __init__(self, model: Model, target: Target, owner: Array) -> None:
        self.model, self.target, self.owner = model, target, owner
        self.limits, self.unbounded = target.limits, model.free.value[owner] == np.inf
        with np.errstate(all="ignore"):
            self.point = target.value(model.free.theta[owner])

    @cached_property
    def error(self) -> Array:
        """The delta-method standard errors: infinite where the likelihood has no peak."""
        free = Fitted(*(part[self.owner] for part in self.model.free))
        with np.errstate(all="ignore"):
            return self.target.error(free, self.model.steps(free.theta))

    @cached_property
    def estimate(self) -> Array:
        """The maximum likelihood estimates, or their limits."""
        vague = np.flatnonzero(np.isinf(self.error))
        estimate = self.point.copy()
        if len(vague):
            ends = np.clip(
                self.target.anchor + self.target.size * np.array([-1e3, 1e3]), *self.limits
            )
            low, high = self.roots(np.tile(ends, len(vague)), vague.repeat(2))[0].reshape(-1, 2).T
            estimate[vague[(low > FLAT) & (high > -FLAT)]] = np.inf
            estimate[vague[(high < -FLAT) & (low < FLAT)]] = -np.inf
        return estimate

    @cached_property
    def centre(self) -> Array:
        centre = np.where(np.isfinite(self.estimate), self.point, self.target.anchor)
        return np.clip(centre, *self.limits)

    @cached_property
    def unit(self) -> Array:
        target = self.target
        return np.where(np.isfinite(self.error), np.minimum(self.error, target.widest), target.size)

    def roots(self, values: Array, index: Array, start: Array | None = None) -> tuple[Array, Array]:
        """The signed roots of the quantities `index` at `values`, and the best θ under each.

        `start` is as in `Hypotheses.observed`.
        """
        model, found = self.model, []
        for part in blocks(len(values), model.length, 1 << 17):
            at, samples = index[part], self.owner[index[part]]
            free, tested = model.free.take(samples), np.clip(values[part], *self.limits)
            theta, value = self.target.take(at).refit(
                model.likelihood.take(samples), tested, free, start, False
            )
            found.append((signed_root(free.value, value, self.point[at] - tested), theta))
        return stacked_roots(found)


class Functional(Hypotheses):
    """The hypotheses on one function of the parameters."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile.model)
        self.profile, self.target, self.limits = profile, profile.target, profile.limits
        self.estimate, self.centre, self.unit = (
            profile.estimate[0],
            profile.centre[0],
            profile.unit[0],
        )
        self.regular &= bool(np.isfinite(profile.error[0]))
        self.basis, self.levels_off = self.model.basis, self.target.levels_off
        if self.model.planned:
            self.guarantee, self.effort = Guarantee.CONSERVATIVE, self.target.effort

    def observed(self, values: Array, start: Array | None = None) -> tuple[Array, Array]:
        return self.profile.roots(values, np.zeros(len(values), dtype=int), start)

    def simulate(self, theta: Array, rng: np.random.Generator) -> Samples:
        likelihood = self.model.simulate(theta, rng)
        free = self.model.fit(likelihood, theta)
        with np.errstate(all="ignore"):
            return Samples(likelihood, free, self.target.estimates(free, theta))

    def extreme(self, samples: Samples, value: float, null: Array, root: float) -> Array:
        likelihood, free, estimates = samples
        beyond = np.sign(root) * (estimates - value) > 0
        goal = np.where(beyond, free.value - 0.5 * root**2, -np.inf)
        beyond &= ~self.target.reaches(likelihood, value, free, null, goal)
        return beyond | np.isnan(estimates)

    def nuisance(self, value: float, null: Array, least: float) -> tuple[Array, Array]:
        if self.model.planned:
            return self.target.nuisance(value, null, least)
        points = self.target.neighbours(null)
        return points, np.full(len(points), np.inf)

    def stand_in(self, value: float) -> tuple[float, Array] | None:
        return self.target.stand_in(value)

    def atom(self, values: Array) -> Array | None:
        return self.target.atom(values)
