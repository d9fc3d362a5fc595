"""What the data and their censoring allow: which methods can serve, and why an end is open."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from coverset.core.model import Model
from coverset.data.standardised import Problem
from coverset.engines.location_scale.maximum import STEEPEST, Maximum
from coverset.models.lifetimes.simulate import Simulator
from coverset.numerics.arrays import Array

#: Where the design is only estimated, its censoring times are simulated as this many.
DETAIL = 12
#: A planned design is simulated in full up to this many rows a sample.
_WIDEST = 700
#: So is a complete sample with no pivot, up to this many units.
_MOST_UNITS = 500
_BASES = {
    "random": "the censoring points of the observed values are unknown, and were estimated",
    "interval": "inspection data, simulated on their schedule at the estimated nuisance parameter",
}


def failures_for_r_star(parameters: int) -> int:
    """The failures from which r* misses no more often than simulation: 5, 10, 20, 34, ...

    Its correction estimates a covariance for each pair of parameters, so the need grows with the
    square of their number. ``benchmarks/switch.py`` measures it.
    """
    return max(2 * (parameters - 1) ** 2 + 2, 5)


class Censored(Model):
    """The members of a `Model` that follow from a `problem`'s design, whatever its family."""

    #: Whether `exact_test` also serves complete data, for a family in which those have no pivots.
    tests_complete = False

    def __init__(self, problem: Problem) -> None:
        self.problem, self.seed = problem, problem.seed
        self.ceiling = None if problem.known_scale else STEEPEST

    @property
    @abstractmethod
    def maximum(self) -> Maximum:
        """The maximum likelihood fit of each sample."""

    @property
    def star_shaped(self) -> bool:  # type: ignore[override]
        return not self.problem.delayed

    @property
    def unknowns(self) -> int:
        """q."""
        return self.problem.p + (not self.problem.known_scale)

    @property
    def attained(self) -> Array:
        return self.maximum.attained

    @cached_property
    def last(self) -> float:
        """The y of the last suspension, or else of the lowest limit: where the data give out."""
        rows = self.problem.rows
        if rows.suspended:
            return float(rows.suspended.y.max())
        return float(rows.below.y.min()) if rows.below else 0.0

    @cached_property
    def _units(self) -> Array:
        """The observed, suspended, below-limit and interval units of each sample: (4, B)."""
        none = np.zeros(self.problem.size)
        return np.array(
            [none if b is None else b.weight.sum(axis=1) for b in self.problem.rows[:4]]
        )

    @cached_property
    def failures(self) -> float:
        """The units that inform: all but the suspended, or all but those below a limit."""
        return float((self._units.sum(axis=0) - self._units[1:3].max(axis=0)).min())

    @property
    def empty(self) -> bool:
        return not self.failures

    @property
    def sparse(self) -> bool:
        return self.failures < self.unknowns == 2 and not self.problem.delayed

    @property
    def regular(self) -> bool:
        return self.failures >= self.unknowns + 2 and bool(self.free.value[0] < np.inf)

    @cached_property
    def _whole(self) -> Simulator | None:
        """The design in full, if its times were planned and there is at most one nuisance."""
        known = self.problem.design.kind in ("type1", "limit") and self.unknowns <= 2
        if not known or max(self.failures, self.length) > _WIDEST:
            return None
        simulator = Simulator.of(self.problem)
        return simulator if simulator.width(self.maximum.theta[0]) <= _WIDEST else None

    @property
    def planned(self) -> bool:
        design = self.problem.design
        known = design.kind == "complete" or (design.pivotal and self.unknowns == 1)
        if self.tests_complete and known:
            return self.failures <= _MOST_UNITS
        return self._whole is not None

    @property
    def ample(self) -> bool:
        return self.failures >= failures_for_r_star(self.unknowns) and bool(self.attained[0])

    @property
    def nearly_normal(self) -> bool:
        return not self.problem.design.pivotal and self.ample and not self.planned

    @property
    def large(self) -> bool:
        many = self.failures >= max(100 * self.unknowns, 250)
        return (many and not self.planned) or super().large

    @cached_property
    def simulator(self) -> Simulator:
        return self._whole or Simulator.of(self.problem, DETAIL)

    @cached_property
    def width(self) -> int:
        observed = int(self._units[0][0])
        return observed if observed > 2000 else self.simulator.width(self.maximum.theta[0])

    @property
    def uninformed(self) -> bool:
        design, sample = self.problem.design, self.problem.sample
        if self.free.value[0] == np.inf and not design.pivotal:
            # Against an unbounded likelihood every ratio is infinite, and the answer would be a
            # single point.
            return True
        if self.problem.delayed and self.failures < self.unknowns == 2:
            return True
        if self._units[3, 0] < self._units.sum() or design.schedule is not None:
            return False
        return not self.attained[0] and np.ptp(sample.upper[sample.count > 0].clip(max=1e300)) == 0

    @property
    def basis(self) -> str:
        kind, size = self.problem.design.kind, self.unknowns
        if self.problem.delayed:
            return "each unit is simulated from its age at entry"
        if self.planned:
            worst = "the worst case over the nuisance parameter, and " * (size > 1)
            return f"{worst}the safe end of the simulation error"
        if kind in ("type1", "limit") and size <= 2:
            return "too many distinct planned times to simulate in full, so they were grouped"
        return _BASES.get(kind, super().basis)

    @property
    def why_open(self) -> str:
        family, failures = self.problem.family, self.failures
        remedy = f" If the {family.scale} is known, declare it with fixed=."
        remedy *= not self.problem.known_scale
        if self._units[2].min() == self._units.sum(axis=0).max() > 0:
            return f"every value is below a limit, so the model is not identified.{remedy}"
        if not failures:
            return f"no unit has failed, and the data cannot show how long one could last.{remedy}"
        if failures == 1 == self._units[0].min():
            return f"one failure is too few to bound it.{remedy}"
        if not self.attained.all() and self.problem.p > 1:
            return "the data do not determine every coefficient, as when a cell has no failure."
        if not self.attained.all():
            return f"the model is not identified by these data.{remedy}"
        return f"{failures:,.0f} failures are too few to bound it at this level.{remedy}"

    def ranked_first(self, atom: float) -> tuple[float, ...]:
        # With p the chance of no failure, that of one at most is at least p (1 − log p).
        none = float(np.exp(-0.5 * atom**2))
        by_counts = not self.problem.known_scale and self.unknowns > 1
        return (none, none * (1 + 0.5 * atom**2))[: 1 + by_counts]
