"""What the likelihood methods need of some data: their likelihood, and a way to draw more."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from coverset.core.likelihood import Fitted, Likelihood
from coverset.numerics.arrays import Array, Numbers


class Linked(Protocol):
    """Experiments whose likelihoods multiply, but whose data depend on each other."""

    def simulate(
        self, theta: Mapping["Experiment", Array], rng: np.random.Generator
    ) -> list[Likelihood]:
        """As `Experiment.simulate`, for each of some members. The others keep their estimates."""


class Experiment(ABC):
    """A law with q free parameters, its data, and the design that gave them."""

    seed: int = 0
    #: A bound on the last entry of θ, if that must stay positive (see `ascend`).
    ceiling: float | None = None
    #: What draws its data together with those of others, as failure modes need.
    linked: Linked | None = None

    @property
    @abstractmethod
    def likelihood(self) -> Likelihood:
        """The log-likelihood of the data."""

    @property
    @abstractmethod
    def free(self) -> Fitted:
        """Its maximum."""

    @abstractmethod
    def simulate(self, theta: Array, rng: np.random.Generator) -> Likelihood:
        """One new sample under each row of `theta`."""

    @abstractmethod
    def fit(self, likelihood: Any, start: Array) -> Fitted:
        """Fit simulated samples to the tolerance `ROUGH`."""

    def natural(self, theta: Array) -> Array:
        """Rows of θ in coordinates that have no bounds, in which Wald's region is an ellipsoid."""
        return theta

    def from_natural(self, x: Array) -> Array:
        """The inverse of `natural`."""
        return x

    # What the data and their design allow.

    @property
    def length(self) -> int:
        """About how many numbers one evaluation of the likelihood works through."""
        return 1

    @property
    def width(self) -> int:
        """The same for a simulated sample."""
        return self.length

    @property
    def attained(self) -> Array:
        """For each sample, whether one finite θ has the greatest likelihood."""
        return np.isfinite(self.free.value)

    @property
    def empty(self) -> bool:
        """Whether nothing was recorded, as when no unit has failed."""
        return False

    @property
    def sparse(self) -> bool:
        """Whether too little was recorded to estimate a nuisance parameter."""
        return False

    @property
    def uninformed(self) -> bool:
        """Whether the data are too bare even to show their design, so that nothing is bounded."""
        return False

    @property
    def regular(self) -> bool:
        """Whether the likelihood is peaked enough for one simulation to serve nearby values."""
        return True

    @property
    def ample(self) -> bool:
        """Whether the data hold enough information for r*."""
        return self.large

    @property
    def nearly_normal(self) -> bool:
        """Whether r* is as good as simulation, which here could give no guarantee either."""
        return False

    @property
    def large(self) -> bool:
        """Whether simulation would cost much and add little to a corrected signed root."""
        return self.width > 1500

    @property
    def planned(self) -> bool:
        """Whether the design is known in full, and `Target.nuisance` spans every null law."""
        return False

    @property
    def basis(self) -> str:
        """What the guarantee of a calibrated answer rests on, or why there is none."""
        return "the nuisance parameters are estimated under each tested value"

    @property
    def why_open(self) -> str:
        """The reason that goes with an open end."""
        return "the data hold too little information."

    def steps(self, theta: Array, least: Numbers = 0.0) -> Array:
        """Small changes in each entry of θ, for differences.

        A positive last entry has a step in proportion to it, but as if it were at least `least`.
        """
        steps = np.full(theta.shape, 1e-4)
        if self.ceiling is not None:
            steps[:, -1] *= np.clip(theta[:, -1], least, 1.0)
        return steps

    def landmarks(self, roots: Array) -> Array:
        """Some θ far apart whose signed root is each of T `roots`, shape (K, T, q), if known."""
        return np.empty((0, len(roots), self.free.theta.shape[1]))

    def terms(self, points: Array) -> tuple[Array, Array] | None:
        """One unit's log-likelihood for each row at K `points`, (K, R), and the rows' weights.

        They give r*, the correction that replaces simulation in a large sample.
        """
        return None

    def ranked_first(self, atom: float) -> tuple[float, ...]:
        """The p-values, at least, that a closed form gives to data with no failure, with one, ...

        `atom` is the root of no failure at the tested value. At a level at which those outcomes
        reject the value, they use up part of the miss rate, whatever their roots.
        """
        return ()

    def recorded(self, likelihood: Any) -> Array:
        """The failures in each simulated sample, if some outcome is `ranked_first`."""
        raise NotImplementedError

    def bounded(self) -> "Experiment":
        """The same θ with coarser data, if the likelihood of these has no bound."""
        return self
