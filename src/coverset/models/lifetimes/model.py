"""Independent, censored values from any `Distribution`, as a `Model`.

The parameters are θ = (a, s), less the one that is known: see `coverset.laws.family`.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from coverset.core import questions
from coverset.core.chart import Chart
from coverset.core.contour import Contour
from coverset.core.curve import Curve
from coverset.core.fit import Check
from coverset.core.likelihood import Event, Fitted, Likelihood, Target
from coverset.core.model import Parameter
from coverset.data.blocks import Rows, row_terms
from coverset.data.design import Design
from coverset.data.one_sample import one_sample_problem
from coverset.data.sample import Sample
from coverset.data.standardised import Problem
from coverset.engines.likelihood.berger_boos import ExactTest
from coverset.engines.likelihood.importance_sampling import strata
from coverset.engines.likelihood.joint import NullLaws
from coverset.engines.location_scale.maximum import STEEPEST, Maximum
from coverset.errors import AccuracyError
from coverset.laws.family import Distribution, Known, LocationScale
from coverset.models.lifetimes import outcomes, rounding
from coverset.models.lifetimes.berger_boos import PlannedTest
from coverset.models.lifetimes.box import SampleBox
from coverset.models.lifetimes.closed_forms import ClosedForms
from coverset.models.lifetimes.design import Censored
from coverset.models.lifetimes.known_spread import Locations
from coverset.models.lifetimes.likelihood import STEEPNESS, TRIED, CensoredLikelihood
from coverset.models.lifetimes.null_laws import ByExpectedFailures
from coverset.models.lifetimes.targets import target_of
from coverset.numerics.arrays import Array
from coverset.numerics.ascent import NOT_FOUND

if TYPE_CHECKING:
    from coverset.engines.posterior.from_conditional import ConditionalPosterior
    from coverset.engines.posterior.priors import Prior

_NO_NOISE = np.zeros(1)


class Lifetimes(Censored):
    """One sample, or a batch. A subclass adds a family's exact methods or a faster likelihood."""

    @classmethod
    def of(
        cls, family: Distribution, sample: Sample, design: Design, known: Known, seed: int
    ) -> "Lifetimes":
        """The model of checked data. A family with a shape cannot have its y rescaled."""
        # With a known location equal values are no obstacle, as they are none where σ is known.
        frame = Known(known.location, None if known.location is None else 1.0)
        problem = one_sample_problem(family, sample, design, frame, seed)
        return cls(replace(problem, spread=np.ones_like(problem.spread), known_scale=False))

    @property
    def names(self) -> tuple[str, ...]:
        return self.problem.family.parameters

    def parameter(self, name: str) -> Parameter:
        problem, family = self.problem, self.problem.family
        shift, spread = problem.offset, problem.spread
        place = (shift.item(), spread.item()) if shift.size == 1 else (shift, spread)
        if name == family.scale:
            asked = None if problem.known_scale else questions.Shape()
            return Parameter(asked, family.scale_transform(place[1]))
        location = questions.Location(problem.x[:1], _NO_NOISE) if problem.p else None
        return Parameter(location, family.location_transform(*place))

    # The likelihood.

    def likelihood_of(self, rows: Rows) -> Any:
        """The `Likelihood` of some rows, which also counts each sample's ``observed`` values."""
        return CensoredLikelihood.of(self.problem.family, rows)

    def maximum_of(self, rows: Rows, start: Array | None = None) -> Maximum:
        """The fit of some rows. A `start` asks for less care, and a failure then gives NaN."""
        likelihood = self.likelihood_of(rows)
        size = len(likelihood.observed), self.unknowns
        if start is None:
            m = likelihood.typical()
            unit = np.column_stack([m, np.ones(size[0])]) if self.problem.p else self._reaching(m)
            theta, value, information = likelihood.fitted(np.multiply.outer(TRIED, unit), False)
            if np.isnan(value).any():
                raise AccuracyError(NOT_FOUND)
        else:
            theta, value, information = self.fit(likelihood, np.broadcast_to(start, size))
        return Maximum(theta[:, :-1], theta[:, -1], value, information)

    @property
    def log_likelihood_in_units(self) -> Array:
        """The greatest in each sample, with densities in the data's own unit and no rounding."""
        problem = self.problem.as_given()
        sample, found = problem.sample, self if problem is self.problem else self.like(problem)
        values = np.where(sample.observed & problem.family.log, sample.lower, 1.0)
        jacobian = problem.failures * np.log(problem.spread[:, 0])
        return found.maximum.value - jacobian - np.vecdot(sample.count, np.log(values))

    def fit(self, likelihood: Any, start: Array) -> Fitted:
        return likelihood.fitted(start[None], True)

    @cached_property
    def likelihood(self) -> Any:
        return self.likelihood_of(self.problem.rows)

    @cached_property
    def maximum(self) -> Maximum:
        return self.maximum_of(self.problem.rows)

    @cached_property
    def free(self) -> Fitted:
        return self._fitted(self.maximum)

    def _fitted(self, found: Maximum) -> Fitted:
        return Fitted(found.a if self.problem.known_scale else found.theta, *found[2:])

    @cached_property
    def length(self) -> int:
        return sum(block.y.shape[1] for block in self.likelihood.rows.blocks)

    def terms(self, points: Array) -> tuple[Array, Array]:
        law, a, s = self.likelihood.parameters(points[:, None])
        observed, *censored = self.likelihood.rows
        given = self.problem.rows.observed
        rows = Rows(given and given._replace(x=observed.x), *censored)
        terms = [
            values[0] + np.log(s.T) * (b is rows.observed)
            for b, values in row_terms(law, rows, a, s)
        ]
        return rows.by_unit(np.hstack(terms))

    def simulate(self, theta: Array, rng: np.random.Generator) -> Likelihood:
        rows = self.simulator.draw(theta, rng, strata(theta, rng) if self.planned else None)
        with np.errstate(all="ignore"):
            return self.likelihood_of(rows)

    def recorded(self, likelihood: Any) -> Array:
        return likelihood.observed

    def bounded(self) -> "Lifetimes":
        """Each observed value is then only known to have been reached, as at an inspection."""
        if self.free.value[0] < np.inf or self.problem.delayed:
            return self
        sample = self.problem.sample
        side = sample.observed & sample.below.any()
        coarse = Sample(
            np.where(sample.observed & ~side, -np.inf, sample.lower),
            np.where(side, np.inf, sample.upper),
            sample.repeats,
        )
        return self.like(replace(self.problem, sample=coarse, design=Design("interval")))

    # Quantities and outcomes.

    def target(self, question: questions.Question) -> Target:
        return target_of(self, question)

    def event(self, question: questions.Outcome) -> Event:
        if isinstance(question, questions.Future):
            return outcomes.OrderStatistic(self, question.c, question.of, question.order)
        return outcomes.among_survivors(self, question)

    @property
    def limits(self) -> tuple[float, float]:
        """The values of y that can be tested. 130 decades from the data is as good as open."""
        reach = self.problem.family.centre(np.array(STEEPEST))
        # With a known location, more would need a steepness beyond the reach of a search.
        return -300.0, float(reach) - 2 if reach > 0 and not self.problem.p else 300.0

    def split(self, theta: Array) -> tuple[Array, Array]:
        """a and s."""
        return (theta, np.ones(1)) if self.ceiling is None else (theta[:, :-1], theta[:, -1])

    def residuals(self, theta: Array, y: Array, c: Array) -> Array:
        """z, shape (M, G), at `y` of shape (M, G) or (1, G) and the design rows `c`."""
        a, s = self.split(theta)
        return s[:, None] * y - self.problem.family.located(a, s[:, None], c)

    def logsf(self, theta: Array, y: Array, c: Array) -> Array:
        """The log of the survival at the `residuals`."""
        z = self.residuals(theta, np.minimum(y, self.limits[1]), c)
        return self.problem.family.standard(theta[:, -1:]).logsf(z)

    def logcdf(self, theta: Array, y: Array, c: Array) -> Array:
        """The log of the share that has failed there."""
        z = self.residuals(theta, np.minimum(y, self.limits[1]), c)
        return self.problem.family.standard(theta[:, -1:]).logcdf(z)

    def starts(self, y: Array, c: Array) -> list[Array]:
        """Points (V, q), of which one gives each of V new values `y` a moderate probability."""
        theta = np.repeat(self.free.theta, len(y), axis=0)
        if not self.problem.p:
            return [theta, self._reaching(y), theta / 100]
        m = np.maximum(np.fmin(theta[:, 0] / theta[:, 1], y + 30), y - 2)
        s = np.minimum(theta[:, 1], 3 / (1 + np.abs(y - m) + np.abs(m)))
        return [theta, np.column_stack([s * m, s])]

    def _reaching(self, y: Array) -> Array:
        """With a known location: a θ for each `y` that puts m near it, if s moves m at all."""
        steep = STEEPNESS[STEEPNESS > 0.03]
        centres = self.problem.family.centre(steep)
        if not np.ptp(centres):
            return 1 / (1 + np.abs(y[:, None]))
        return np.exp(np.interp(y, centres, np.log(steep)))[:, None]

    # Exact and conservative methods.

    def exact(self, question: questions.Question) -> Curve | None:
        if self.problem.sample.batched or question.points > 1 or self.problem.delayed:
            return None
        return ClosedForms(self, self.locations).curve(question)

    def locations(self) -> Locations | None:
        """With a known spread, a confidence distribution of the location, if one is known."""
        return None

    @cached_property
    def exact_test(self) -> ExactTest:
        """The test of θ in a planned design."""
        return PlannedTest(self.problem, self.simulator)

    @cached_property
    def blank(self) -> tuple[Likelihood, Fitted] | None:
        """The likelihood and the fit of the outcome in which nothing is recorded, if it matters."""
        if self.problem.design.pivotal or self.problem.delayed:
            return None
        rows = PlannedTest(self.problem, self.simulator).blank
        return rows and (self.likelihood_of(rows), self._fitted(self.maximum_of(rows)))

    def conditional_posterior(
        self, rows: Rows, scale: "Prior | None", coefficients: "list[Prior]", basis: Array
    ) -> "ConditionalPosterior | None":
        """A conditional engine whose law is the posterior under these priors, if there is one."""
        return None

    def checked(self) -> Check:
        """`check`, under the way of rounding that suits the model best."""
        return rounding.checked(self.problem, lambda problem: self.like(problem).check())

    def check(self) -> Check:
        """A test of the family, by a parametric bootstrap."""
        from coverset.models.lifetimes.goodness import Residuals, checked

        each = [Residuals(one.problem, one.maximum_of) for one in self.samples or [self]]
        return checked(each, self.problem.sample.lower.shape[:-1])

    # Joint regions. The natural coordinates are u and then the location parameters.

    @property
    def chart(self) -> Chart:
        family, problem = self.problem.family, self.problem
        axes = [family.scale] * (not problem.known_scale) + [family.location] * problem.p
        names = [name for name in self.names if name in axes]
        matrix = np.eye(len(axes))[[axes.index(name) for name in names]]
        return Chart(matrix, [self.parameter(name).transform for name in names])

    def natural(self, theta: Array) -> Array:
        if self.problem.known_scale:
            return theta
        family, a, s = self.problem.family, theta[:, :-1], np.maximum(theta[:, -1:], 0.0)
        return np.hstack([family.log_spread(s), a / s - family.centre(s)])

    def from_natural(self, x: Array) -> Array:
        if self.problem.known_scale:
            return x
        s = self.problem.family.steepness(x[:, :1])
        return np.hstack([s * (x[:, 1:] + self.problem.family.centre(s)), s])

    def region(self, kind: str, chart: Chart) -> Contour | None:
        return SampleBox(self, chart) if kind == "box" and self.problem.one_cell else None

    def null_laws(self) -> NullLaws:
        problem = self.problem
        one_law = isinstance(problem.family, LocationScale) and problem.one_cell and problem.p == 1
        sure = one_law and self.planned and len(self.simulator.unrecorded(self.free.theta)[1]) == 1
        return ByExpectedFailures(self.simulator, self.maximum, sure)

    # Batches and rounding.

    @cached_property
    def samples(self) -> Sequence[Self]:
        problem = self.problem
        return [type(self)(problem.take(i)) for i in range(problem.size * problem.sample.batched)]

    @cached_property
    def roundings(self) -> Sequence[Self]:
        problem = self.problem
        if problem.sample.batched or not problem.design.rounding_unknown:
            return ()
        return [type(self)(one) for one in problem.roundings()]

    def like(self, problem: Problem) -> "Lifetimes":
        """The same model of other data."""
        return type(self)(problem)

    def under(self, method: str) -> "Lifetimes":
        problem = rounding.problem_for(method, self.problem, lambda other: self.like(other).maximum)
        return self if problem is self.problem else self.like(problem)
