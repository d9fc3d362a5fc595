"""Likelihoods, functions of their parameters, and outcomes: what the likelihood methods work on.

A parameter θ is a row of q numbers, in whichever coordinates suit the model's own searches.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy import special

from coverset.core.curve import Curve
from coverset.numerics.arrays import Array, Numbers
from coverset.numerics.ascent import solved
from coverset.numerics.differences import derivative

#: The gain in log-likelihood at which a fit stops: to the data, and to a simulated sample.
PRECISE, ROUGH = 1e-12, 2e-3
#: A standard error above this, on the standardised scale, marks a likelihood with no peak.
_VAGUE = 1e4
_TABLE = np.sinh(np.linspace(-14, 14, 701))


class Likelihood(Protocol):
    """The log-likelihoods of B samples in q parameters. One sample broadcasts against many θ."""

    def __call__(self, theta: Array) -> tuple[Array, Array, Array]:
        """At one θ for each sample, shape (B, q): the value, the gradient and minus the Hessian."""

    def at(self, points: Array) -> Array:
        """The value for every sample at each of K `points`, shape (K, B)."""

    def take(self, index: Array) -> Self:
        """Some of the samples. A single sample returns itself."""


class Fitted(NamedTuple):
    """The maxima of B likelihoods. Where one is only a limit, θ is far along the way to it."""

    theta: Array
    value: Array
    """``inf`` where the likelihood has no bound, and NaN where a rough fit failed."""
    information: Array

    def take(self, index: Array) -> "Fitted":
        return self if len(self.value) == 1 else Fitted(*(part[index] for part in self))


class Target(ABC):
    """N real functions ψ(θ), one for each row of θ. One function broadcasts."""

    #: The values that can be tested. Beyond them the plausibility stays as it is at the limit.
    limits: tuple[float, float] = (-1e9, 1e9)
    #: In a planned design, its samples in one simulation as a multiple of the usual number.
    effort: float = 1.0
    #: The value around which to look if the estimate is infinite.
    anchor: float = 0.0
    #: About how far ψ moves with a unit of θ. It is the step where there is no standard error.
    size: float = 1.0
    #: The longest unit in which to step away from the estimate, however large its standard error.
    widest: float = np.inf
    #: Whether simulated p-values can level off far out, while the root still grows.
    levels_off: bool = True

    @abstractmethod
    def value(self, theta: Array) -> Array:
        """ψ, shape (N,)."""

    @abstractmethod
    def refit(
        self, likelihood: Likelihood, values: Array, free: Fitted, near: Array | None, rough: bool
    ) -> tuple[Array, Array]:
        """The best θ with ψ = `values` for each sample, and its log-likelihood.

        `near` is a θ, shape (q,), that the data gave for a value nearby: a warm start. A fit to
        the data is `PRECISE`, and raises if it fails. A `rough` one is for simulated samples:
        there is one value, `near` is the data's θ for it, and a fit that fails gives NaN.
        """

    def stand_in(self, value: float) -> tuple[float, Array] | None:
        """Another value, with its best θ, if samples under `value` itself are too hard to fit.

        The root's null law changes slowly, so that under the other value then serves.
        """
        return None

    def estimates(self, free: Fitted, start: Array) -> Array:
        """ψ at the fits of simulated samples from `start`. NaN marks one that counts as extreme."""
        return np.where(np.isnan(free.value), np.nan, self.value(free.theta))

    def reaches(
        self, likelihood: Likelihood, value: float, free: Fitted, null: Array, goal: Array
    ) -> Array:
        """Whether each simulated sample's `refit` passes its `goal`. In doubt it does not."""
        return self.refit(likelihood, np.array([value]), free, null, True)[1] > goal

    def gradient(self, theta: Array, steps: Array) -> Array:
        """The derivatives of ψ, shape (N, q), by differences over `steps`."""
        moves = steps * np.eye(theta.shape[1])[:, None]
        return np.column_stack([derivative(self.value, theta, move) for move in moves]) / steps

    def error(self, free: Fitted, steps: Array) -> Array:
        """The delta-method standard errors: infinite where the likelihood has no peak."""
        slope = self.gradient(free.theta, steps)
        error = np.sqrt(np.vecdot(slope, solved(free.information, slope)))
        peaked = (error < _VAGUE * (self.size + np.abs(self.value(free.theta)))) & (
            free.value < np.inf
        )
        return np.where(peaked & (error > 0), error, np.inf)

    def take(self, index: Array) -> Self:
        """Some of the N functions."""
        return self

    def finished(self, curve: Curve) -> Curve:
        """The answer to the question, from the curve of ψ."""
        return curve

    def nuisance(self, value: float, null: Array, least: float) -> tuple[Array, Array]:
        """The K points θ with ψ = `value` to take the supremum over, and a p-value for each.

        The p-values come from any exact test of θ. The points must span all those with a p-value
        of `least` or more, about one standard error apart. It is asked of a planned model only.
        """
        return null[None], np.array([np.inf])

    def neighbours(self, null: Array) -> Array:
        """In a model that is not planned: `null`, and any θ near it with the same ψ to test too."""
        return null[None]

    def atom(self, values: Array) -> Array | None:
        """The signed root at `values` of a likely outcome, such as no failure, if there is one.

        Where it overtakes the observed root the p-value jumps up, and the set must reach there.
        It is asked of a planned model only.
        """
        return None


class Event(ABC):
    """An outcome on a working scale, with a normal score under any parameters."""

    limits: tuple[float, float] = (-1e9, 1e9)
    #: The value around which to look if the estimate is infinite.
    anchor: float = 0.0
    #: Whether the outcome is a count.
    integer = False
    #: The groups of units that `score` sums over.
    length: int = 1

    @abstractmethod
    def score(self, theta: Array, outcome: Array) -> Array:
        """The normal score of each `outcome` under each θ: (M,). It rises with the outcome."""

    @abstractmethod
    def starts(self, outcome: Array) -> list[Array]:
        """Points (V, q), of which one gives each of V outcomes a moderate probability."""

    def tails(self, theta: Array, outcome: Array) -> tuple[Array, Array]:
        """The chances of an outcome below and above each `outcome`, under each θ."""
        score = self.score(theta, outcome)
        return special.ndtr(score), special.ndtr(-score)

    def draw(self, theta: Array, scores: Array, near: float, unit: float) -> Array:
        """The outcomes with these normal `scores` under one θ. `near` is one that is likely."""
        table = np.unique(np.clip(near + 0.1 * unit * _TABLE, *self.limits))
        found = np.maximum.accumulate(self.score(theta[None], table))
        return np.interp(scores, found, table)

    def least_step(self, outcome: Array) -> Numbers:
        """The `least` for `Model.steps`: 0 if the score is singular where that parameter is 0."""
        return 0.0

    def thinned(self) -> Self:
        """A like event that costs less, for the simulated samples."""
        return self

    def answered(self, predict: Callable[[Self], Curve]) -> Curve:
        """The answer to the question, from a method that gives the curve of the outcome."""
        return predict(self)
