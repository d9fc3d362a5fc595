"""A location-scale family as a `Model`: pivots where the design has them, and exact derivatives."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from coverset.core import questions
from coverset.core.chart import Chart
from coverset.core.contour import Contour
from coverset.core.curve import Certain, Curve, Solution
from coverset.core.derived import joined, split
from coverset.core.fit import Check
from coverset.core.likelihood import ROUGH, Fitted, Target
from coverset.core.model import Ask, Map
from coverset.data.blocks import Rows
from coverset.data.design import Design
from coverset.data.one_sample import one_sample_problem
from coverset.data.sample import Sample
from coverset.engines.conditional.any_law import GeneralEngine
from coverset.engines.conditional.engine import ConditionalEngine, OneCellEngine
from coverset.engines.conditional.regions import AnyForm, ExactRegion, LogLikelihood, SampledRegion
from coverset.engines.conditional.regression import RegressionEngine
from coverset.engines.likelihood.importance_sampling import strata
from coverset.engines.location_scale.likelihood import Surface
from coverset.engines.location_scale.maximum import Maximum, climb, fitted_rows, maximum_of
from coverset.laws.family import Distribution, Known
from coverset.laws.scipy_law import ScipyLaw
from coverset.models.lifetimes.model import Lifetimes
from coverset.models.location_scale import targets
from coverset.models.location_scale.known_location import (
    MeanOfScale,
    ScaleMultiple,
    known_location_tolerance,
)
from coverset.models.location_scale.log_mean import LogMean
from coverset.models.regression.linear import LinearModel
from coverset.numerics.arrays import Array, by_sample

if TYPE_CHECKING:
    from coverset.engines.posterior.from_conditional import ConditionalPosterior
    from coverset.engines.posterior.priors import Prior


class LocationScaleModel(Lifetimes):
    """One sample, a batch or a regression, with θ = (β/σ, 1/σ)."""

    @classmethod
    def of(
        cls, family: Distribution, sample: Sample, design: Design, known: Known, seed: int
    ) -> Lifetimes:
        return cls(one_sample_problem(family, sample, design, known, seed))

    @classmethod
    def of_regression(cls, linear: LinearModel, method: str) -> "LocationScaleModel":
        """The model of a regression, under a method that the caller has checked."""
        return cls(linear.problem)

    # Exact methods.

    def conditional(self) -> ConditionalEngine:
        """The engine for the conditional law of the pivots."""
        return (GeneralEngine if self.problem.one_cell else RegressionEngine)(self.problem)

    @cached_property
    def engine(self) -> ConditionalEngine | None:
        """`conditional`, where it is exact."""
        pivotal = self.problem.design.pivotal
        enough = pivotal and min(self.problem.failures.tolist()) >= self.unknowns
        return self.conditional() if enough else None

    def exact(self, question: questions.Question) -> Curve | None:
        return (self.engine and self.engine.curve(question)) or super().exact(question)

    def is_pivot(self, question: questions.Question) -> bool:
        located = isinstance(question, questions.Quantile | questions.Survival)
        shifts = located if self.problem.known_scale else isinstance(question, questions.Shape)
        return shifts and self.engine is not None

    def reduced(self, function: Map) -> tuple[questions.Question, Map] | None:
        from coverset.models.location_scale.reduction import reduced

        return reduced(self.problem, function)

    def simplified(self, question: questions.Question, ask: Ask) -> Curve | None:
        """At a design row of zeros the location is known, so only σ is left."""
        if not isinstance(question, questions.AtRows) or isinstance(question, questions.Outcome):
            return None
        if 0 < np.count_nonzero(question.c) == question.c.size:
            return None
        free = np.count_nonzero(question.c, axis=1) > 0
        if free.all():
            return None
        problem = self.problem

        def of_scale(at: Array) -> Curve:
            part, size = question.take(at), problem.size
            scale = Certain(np.zeros(size)) if problem.known_scale else ask(self, questions.Shape())
            if isinstance(part, questions.Survival):
                return ScaleMultiple(scale, part.y, -1) if part.y.any() else Certain(part.y.ravel())
            if isinstance(part, questions.Quantile):
                w = np.tile(part.w, (size, 1))
                return ScaleMultiple(scale, w, 1) if w.any() else Certain(w.ravel())
            return joined([MeanOfScale(scale, problem.law, problem.spread[:, 0])] * len(at))

        return split(~free, of_scale, lambda at: ask(self, question.take(at)), problem.size)

    def exact_pair(self, question: questions.Pair, level: float, method: str) -> Solution | None:
        if method in ("wald", "likelihood") or self.engine is None:
            return None
        low, high, free = question.low, question.high, np.count_nonzero(question.low.c, axis=1) > 0
        if free.all() or self.problem.known_scale or not isinstance(question, questions.Tolerance):
            return self.engine.pair(question, level)
        assert isinstance(low, questions.Quantile)
        assert isinstance(high, questions.Quantile)
        quantiles = np.array([low.w[0], high.w[0]])
        found = known_location_tolerance(self.engine.scale(), quantiles, self.problem.size, level)
        pieces = found.pieces.repeat(len(free), axis=0)
        if not free.any():
            return found._replace(pieces=pieces)
        rest = self.engine.tolerance(low.c[free], question.content, level)
        pieces[free] = rest.pieces
        return found._replace(pieces=pieces, simulation_error=rest.simulation_error)

    def region(self, kind: str, chart: Chart) -> Contour | None:
        engine, found = self.engine if kind == "auto" else None, super().region(kind, chart)
        if isinstance(engine, RegressionEngine):
            found = SampledRegion(self, chart, engine.draws)
        elif isinstance(engine, OneCellEngine):
            assert engine.law.span is not None
            condensed = engine.rows is not self.problem.rows
            steepest = 2 * np.exp(engine.law.span[1].item()) if condensed else np.inf
            found = ExactRegion(self, chart, self.log_likelihood(engine.rows), steepest)
        if found is not None and engine is not None:
            found.star_shaped = self.problem.law.log_concave
        return found

    def log_likelihood(self, rows: Rows) -> LogLikelihood:
        """The cheapest way to evaluate the log-likelihood of one complete or Type-II sample."""
        return AnyForm(self.problem.law, rows)

    def conditional_posterior(
        self, rows: Rows, scale: "Prior | None", coefficients: "list[Prior]", basis: Array
    ) -> "ConditionalPosterior | None":
        """Under the invariant prior the pivots' law is the posterior, however units stop."""
        from coverset.engines.posterior.from_conditional import ConditionalPosterior

        problem = self.problem
        if any(prior and prior.law for prior in (scale, *coefficients)) or not problem.p:
            return None
        right_censored = problem.one_cell and not any(rows[2:])
        if not (self.engine or (right_censored and problem.failures[0] >= self.unknowns)):
            return None
        return ConditionalPosterior(
            self.engine or self.conditional(), "the conditional law of the pivots"
        )

    def check(self) -> Check:
        from coverset.engines.goodness import ordered
        from coverset.engines.goodness.verdict import assembled
        from coverset.models.lifetimes.goodness import checked
        from coverset.models.regression.goodness import Cells

        problem = self.problem
        if problem.matrix is not None:
            return checked([Cells(problem, self.maximum_of)], ())
        if not ordered.serves(problem):
            return super().check()
        with np.errstate(all="ignore"):
            return assembled(list(ordered.verdicts(problem)), problem.sample.lower.shape[:-1])

    # The likelihood, with exact derivatives and constraints that are planes.

    @property
    def limits(self) -> tuple[float, float]:
        """With delayed entry, a law that reaches further leaves no digits in the likelihood."""
        return (-2e3, 2e3) if self.problem.delayed else (-1e9, 1e9)

    @cached_property
    def _condensed(self) -> tuple[Rows, Maximum]:
        return fitted_rows(self.problem)

    @cached_property
    def maximum(self) -> Maximum:
        return self._condensed[1]

    @cached_property
    def likelihood(self) -> Surface:
        return self.likelihood_of(self._condensed[0])

    @cached_property
    def length(self) -> int:
        return sum(len(block.x) for block in self._condensed[0].blocks)

    def likelihood_of(self, rows: Rows) -> Surface:
        return Surface.of(self.problem.law, rows, self.problem.known_scale)

    def maximum_of(self, rows: Rows, start: Array | None = None) -> Maximum:
        if start is None:
            return fitted_rows(self.problem, rows)[1]
        return maximum_of(self.problem.law, rows, self.problem.known_scale, start, 1e-4)

    def fit(self, likelihood: Any, start: Array) -> Fitted:
        return Fitted(*climb(likelihood, start, ROUGH, strict=False))

    def terms(self, points: Array) -> tuple[Array, Array]:
        return self._condensed[0].by_unit(self.likelihood.terms(points))

    def simulate(self, theta: Array, rng: np.random.Generator) -> Surface:
        problem = self.problem
        rows = self.simulator.draw(theta, rng, strata(theta, rng) if self.planned else None)
        s = self.split(theta)[1]
        modest = self.width <= 100 and np.abs(theta).max() < 50 and s.min() > 1e-4
        # Every digit is needed where a cell may be empty, where failures tie with suspensions, and
        # by a SciPy law's differences.
        plain = problem.one_cell and self.free.value[0] < np.inf and not problem.design.pivotal
        single = modest and plain and not (isinstance(problem.law, ScipyLaw) or problem.delayed)
        return self.likelihood_of(rows).cast(np.float32 if single else np.float64)

    def target(self, question: questions.Question) -> Target:
        found = self._target(question)
        if self.problem.delayed:
            of_y = isinstance(question, questions.Quantile | questions.Mean)
            found.limits = tuple(np.clip(found.limits, -2e3, 2e3 if of_y else 8.0))
        return found

    def _target(self, question: questions.Question) -> Target:
        size = self.problem.size
        match question:
            case questions.Quantile(c, w):
                return targets.Linear(self, by_sample(c, size), by_sample(w, size))
            case questions.Survival(c, y):
                return targets.Standardised(self, by_sample(c, size), y.ravel())
            case questions.Mean(c):
                return LogMean(self, by_sample(c, size), self.problem.spread[:, 0].repeat(len(c)))
        return targets.LogScale(self)

    def starts(self, y: Array, c: Array) -> list[Array]:
        theta = np.repeat(self.free.theta, len(y), axis=0)
        residuals = self.residuals(theta, y[:, None], c)
        if self.problem.known_scale:
            return [theta, theta + residuals * c / max(c[0] @ c[0], 1e-300)]
        wider = theta * np.minimum(3 / (np.abs(residuals) + np.abs(theta).max()), 0.5)
        wider[:, -1] = np.maximum(wider[:, -1], 0.1 / (1 + np.abs(y)))
        return [theta, wider]
