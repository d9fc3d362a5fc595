"""Independent, censored values from any `Parametric` family, as a `Model`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from coverset.core import questions
from coverset.core.fit import Check
from coverset.core.likelihood import Event, Fitted
from coverset.core.support import Support
from coverset.data.blocks import IMPOSSIBLE, Rows, log_likelihood, row_terms
from coverset.data.design import Design
from coverset.data.sample import Sample
from coverset.data.standardised import Problem
from coverset.engines.likelihood.whitened import Whitened
from coverset.errors import DataError
from coverset.laws.family import LocationScale
from coverset.laws.parametric import LawOfValues, Parametric
from coverset.laws.standard import Normal
from coverset.models.lifetimes import outcomes
from coverset.models.lifetimes.design import DETAIL, failures_for_r_star
from coverset.models.lifetimes.simulate import Simulator, drawn_like
from coverset.models.numerical import NumericalModel
from coverset.numerics.arrays import Array

#: A `Problem` under this family holds the values themselves, in a unit near their spread.
_AS_GIVEN = LocationScale("", "", "", law=Normal())
_NO_LOCATION = np.empty((1, 1, 0))


class Members(NamedTuple):
    """The laws of a `family` with some `known` parameters."""

    family: Parametric
    known: Mapping[str, float]

    @property
    def free(self) -> dict[str, Support]:
        return {name: one for name, one in self.family.parameters.items() if name not in self.known}

    def completed(self, *values: Array) -> list[Array]:
        """All the parameters, from the free ones."""
        given = {**self.known, **dict(zip(self.free, values, strict=True))}
        return [np.asarray(given[name]) for name in self.family.parameters]

    def __call__(self, *values: Array) -> LawOfValues:
        return self.family.law(*self.completed(*values))

    def at(self, x: Array) -> LawOfValues:
        """At working values on the last axis of `x`, which is left with length 1."""
        return self(*(one.forward(x[..., i, None]) for i, one in enumerate(self.free.values())))


class _Samples(NamedTuple):
    """The log-likelihoods of B samples, whose values are ``unit * y``."""

    members: Members
    rows: Rows
    unit: Array

    def __call__(self, points: Array) -> Array:
        law = self.members.at(points.swapaxes(0, 1))
        found = log_likelihood(law, self.rows, _NO_LOCATION, self.unit).T
        return np.where((found > 1e-260 * IMPOSSIBLE) & (found < np.inf), found, -np.inf)

    def take(self, index: Array) -> Self:
        return (
            self if len(self.rows.blocks[0].y) == 1 else self._replace(rows=self.rows.take(index))
        )


@dataclass(eq=False)
class GeneralModel(NumericalModel):
    """One sample. Functions of its parameters are answered by `coverset.fits.functions`."""

    members: Members
    sample: Sample
    design: Design
    seed: int

    @cached_property
    def _failed(self) -> Array:
        """The rising values of the failures. A censored one stands at its upper end."""
        sample = self.sample
        return np.unique(sample.upper[~sample.suspended & (sample.count > 0)])

    @cached_property
    def failures(self) -> float:
        return float(self.sample.units(~self.sample.suspended))

    def refuse_unfit(self) -> None:
        """Raise unless the methods hold for this family and these data."""
        family, known = self.members
        if not self.names:
            raise DataError(
                f"Every parameter of {family.name} is known, so nothing is left to fit. Those that "
                "set the ends of a range are known by default, as no method here holds for them."
            )
        family.refuse(known, None)
        if len(self._failed) <= len(self.names):
            raise DataError(
                f"{len(self._failed)} distinct failures are too few for the {len(self.names)} "
                f"parameters of {family.name}. Fit a family such as {family.paper!r}."
            )
        with np.errstate(all="ignore"):
            family.refuse(known, np.array(self.members.completed(*self.estimate)))

    @cached_property
    def problem(self) -> Problem:
        sample, design = self.sample, self.design
        if design.pivotal and not self.members.family.proper:
            # Such a test could run for ever, so new ones stop when this one did.
            design = Design("type1", end=sample.lower.max(keepdims=True))
        unit, x = np.full((1, 1), np.ptp(self._failed)), np.empty((len(sample.lower), 0))
        return Problem(_AS_GIVEN, sample, design, x, 0 * unit, unit, True, self.seed)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.members.free)

    @cached_property
    def supports(self) -> tuple[Support, ...]:
        return tuple(self.members.free.values())

    @cached_property
    def source(self) -> _Samples:
        return _Samples(self.members, self.problem.rows, self.problem.spread)

    def candidates(self) -> list[Array]:
        starts = self.members.family.starts(self._failed)
        each = (one.inverse(np.array(starts[name])) for name, one in self.members.free.items())
        return [x[np.isfinite(x)] if np.isfinite(x).any() else np.zeros(1) for x in each]

    @cached_property
    def ceilings(self) -> Mapping[str, float]:
        return self.members.family.ceilings(self._failed)

    def reach(self, axis: int) -> tuple[float, float]:
        low, high = super().reach(axis)
        if (most := self.ceilings.get(self.names[axis])) is not None:
            gap = self.supports[axis].inverse(np.array(most)) - self.likelihood.centre[axis]
            high = (
                self.likelihood.centre[axis]
                + gap
                - min(0.02 * gap, 1e-3 * np.ptp(self._failed) / most)
            )
        return low, high

    @property
    def no_peak(self) -> str:  # type: ignore[override]
        family = self.members.family
        return f"The {family.name} likelihood has no smooth maximum. {family.no_peak}"

    def impossible(self, values: Array) -> str:
        family = self.members.family
        return f"No {family.name} law was found that holds all the values. {family.no_peak}"

    @property
    def log_likelihood(self) -> float:
        """The greatest, with densities in the data's own unit."""
        problem = self.problem
        return self.free.value[0] - problem.failures[0] * np.log(problem.spread.item())

    # The design.

    def laws(self, theta: Array) -> LawOfValues:
        return self.members.at(self.likelihood.working(theta))

    def placed(self, theta: Array, x: Array) -> tuple[LawOfValues, Array, Array]:
        """The `Placing` of a `Simulator`."""
        return self.laws(theta), self.problem.spread, np.zeros((len(theta), len(x)))

    @cached_property
    def simulator(self) -> Simulator:
        return Simulator.of(self.problem, DETAIL, self.placed)

    def of_rows(self, rows: Rows) -> Whitened:
        return replace(self.likelihood, source=self.source._replace(rows=rows))

    def simulate(self, theta: Array, rng: np.random.Generator) -> Whitened:
        return self.of_rows(self.simulator.draw(theta, rng))

    def fit(self, likelihood: Any, start: Array) -> Fitted:
        """Where the range is fixed, a search that runs out of steps is creeping along a ridge."""
        found = super().fit(likelihood, start)
        if self.members.family.proper and not self.members.family.regular:
            return found
        with np.errstate(all="ignore"):
            reached = np.fmax(found.value, likelihood.values(found.theta[None])[0])
        return found._replace(value=np.where(reached > -np.inf, reached, np.nan))

    def redrawn(self, rng: np.random.Generator) -> Self:
        sample, design, _ = drawn_like(self.problem, self.free.theta, rng, self.placed)
        return replace(self, sample=sample, design=design)

    @cached_property
    def length(self) -> int:
        return sum(block.y.shape[1] for block in self.problem.rows.blocks)

    @cached_property
    def width(self) -> int:
        return self.simulator.width(self.free.theta[0])

    @cached_property
    def _parabolic(self) -> bool:
        return self.likelihood.quadratic and not self.likelihood.levelling.any()

    @property
    def ample(self) -> bool:
        enough = self.failures >= 2 * failures_for_r_star(len(self.names))
        return self.large or (enough and self.members.family.regular and self._parabolic)

    @property
    def nearly_normal(self) -> bool:
        return self.ample and self.design.kind != "type2"

    @property
    def large(self) -> bool:
        return self.failures >= 100 * len(self.names) and (self._parabolic or super().large)

    def terms(self, points: Array) -> tuple[Array, Array]:
        rows = self.problem.rows
        each = row_terms(self.laws(points[None]), rows, _NO_LOCATION, self.problem.spread)
        return rows.by_unit(np.hstack([terms[0] for _, terms in each]))

    def check(self) -> Check:
        from coverset.models.lifetimes.goodness import OfAnyLaw, checked

        return checked([OfAnyLaw(self.problem, self.of_rows, self.placed, len(self.names))], ())

    # The running units.

    limits = (-1e9, 1e9)

    def event(self, question: questions.Outcome) -> Event:
        return outcomes.among_survivors(self, question)

    def logsf(self, theta: Array, y: Array, c: Array) -> Array:
        return self.laws(theta).logsf(y * self.problem.spread)

    def logcdf(self, theta: Array, y: Array, c: Array) -> Array:
        return self.laws(theta).logcdf(y * self.problem.spread)

    def starts(self, y: Array, c: Array) -> list[Array]:
        axes = np.eye(len(self.names))
        return [np.tile(one, (len(y), 1)) for one in (0 * axes[0], *(2 * axes), *(-2 * axes))]
