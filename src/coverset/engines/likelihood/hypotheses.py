"""The hypotheses that calibration tests: that a quantity, or an outcome, has a given value."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from coverset.core.experiment import Experiment
from coverset.core.guarantee import Guarantee
from coverset.core.likelihood import Fitted, Likelihood
from coverset.numerics.arrays import Array, Numbers

#: The signed root of a sample whose likelihood has no bound.
UNBOUNDED = 40.0


class Samples(NamedTuple):
    """Simulated samples with their free fits, and one further number for each."""

    likelihood: Likelihood
    free: Fitted
    extra: Array


class Hypotheses(ABC):
    """The hypotheses ψ = v on one real quantity ψ, for the one sample of a `model`.

    ψ is on a working scale, such as a log.
    """

    #: The estimate of ψ. It is infinite if that is its limit.
    estimate: float
    #: A finite value at which the observed root is 0, or else changes most quickly.
    centre: float
    #: About one standard error of ψ.
    unit: float
    #: As in `Target`.
    limits: tuple[float, float]
    levels_off: bool = True
    #: Whether ψ is a count, which is tested halfway between whole numbers (see `Whole`).
    integer: bool = False
    #: Samples in one simulation, as a multiple of the usual number.
    effort: float = 1.0
    #: The factor by which a simulated p-value is raised, for the error of estimating the nuisance.
    allowance: float = 1.0
    #: Conservative only if the design is known, and `nuisance` covers every null law.
    guarantee: Guarantee = Guarantee.APPROXIMATE
    #: The end of the result's `method`: what the guarantee rests on, or why there is none.
    basis: str

    def __init__(self, model: Experiment) -> None:
        self.model, self.width, self.regular = model, model.width, model.regular

    @abstractmethod
    def observed(self, values: Array, start: Array | None = None) -> tuple[Array, Array]:
        """The observed `signed_root` at V `values`, and the best θ under each, shape (V, q).

        `start` is the best θ under a value nearby, shape (q,): a warm start for the fits.
        """

    @abstractmethod
    def simulate(self, theta: Array, rng: np.random.Generator) -> Samples:
        """One sample under each row of `theta`, shape (M, q)."""

    @abstractmethod
    def extreme(self, samples: Samples, value: float, null: Array, root: float) -> Array:
        """Which samples have a signed root for ψ = `value` of `root` or further out.

        A fit that failed counts as one. `null` is the θ that `observed` gave for this value.
        """

    def nuisance(self, value: float, null: Array, least: float) -> tuple[Array, Array]:
        """As `Target.nuisance`. By default there is only `null`."""
        return null[None], np.array([np.inf])

    def stand_in(self, value: float) -> tuple[float, Array] | None:
        """As `Target.stand_in`."""
        return None

    def atom(self, values: Array) -> Array | None:
        """As `Target.atom`."""
        return None

    def log_bias(self, samples: Samples) -> Numbers:
        """The log of the factor by which `simulate` made each sample likelier than it is."""
        return 0.0


def signed_root(free: Array, constrained: Array, excess: Array) -> Array:
    """The root of twice the drop in log-likelihood, with the sign of `excess`, estimate − value."""
    with np.errstate(invalid="ignore"):
        drop = np.where(free == constrained, 0.0, free - constrained)
    size = np.minimum(np.sqrt(2 * np.maximum(drop, 0.0)), UNBOUNDED - (free < np.inf))
    return np.sign(excess) * size
