"""The normal and the lognormal: the closed forms that they add to a location-scale model."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from coverset.core.chart import Chart
from coverset.core.contour import Contour
from coverset.core.curve import Solution
from coverset.core.model import Ask
from coverset.core.questions import Pair, Question
from coverset.data.blocks import Block, Rows
from coverset.data.standardised import Problem
from coverset.engines.conditional.engine import ConditionalEngine
from coverset.engines.conditional.regions import ExactRegion, LogLikelihood
from coverset.engines.location_scale.maximum import STEEPEST
from coverset.models.location_scale.model import LocationScaleModel
from coverset.models.normal.engine import NormalEngine
from coverset.models.normal.regions import NormalPivotBox, NormalRegion, VarianceWald
from coverset.models.regression.linear import LinearModel
from coverset.numerics.arrays import Array

if TYPE_CHECKING:
    from coverset.engines.posterior.from_conditional import ConditionalPosterior
    from coverset.engines.posterior.priors import Prior


class NormalModel(LocationScaleModel):
    """Z is standard normal."""

    @classmethod
    def of_regression(cls, linear: LinearModel, method: str) -> LocationScaleModel:
        direct = method == "auto" and linear.design.kind == "complete"
        return _LeastSquares(linear) if direct else cls(linear.problem)

    def conditional(self) -> ConditionalEngine:
        complete = self.problem.p and self.problem.design.kind == "complete"
        return NormalEngine.of(self.problem) if complete else super().conditional()

    def region(self, kind: str, chart: Chart) -> Contour | None:
        problem = self.problem
        if kind == "wald":
            return None if problem.known_scale else VarianceWald(self, chart)
        if problem.design.kind != "complete" or self.engine is None:
            return super().region(kind, chart)
        if kind == "box":
            return NormalPivotBox(self, chart) if self.unknowns > 1 else None
        if problem.one_cell:
            return ExactRegion(self, chart, self.log_likelihood(problem.rows))
        return NormalRegion(self, chart)

    def log_likelihood(self, rows: Rows) -> LogLikelihood:
        """Two points with the same mean and variance have the same likelihood."""
        assert rows.observed is not None
        y, weight, failures = rows.observed.y[0], rows.observed.weight[0], rows.failures.item()
        mean = y @ weight / failures
        pair = mean + np.sqrt((y - mean) ** 2 @ weight / failures) * np.array([[-1.0, 1.0]])
        observed = Block(pair, np.full((1, 2), failures / 2), np.ones((2, 1)))
        return super().log_likelihood(rows._replace(observed=observed))

    def conditional_posterior(
        self, rows: Rows, scale: "Prior | None", coefficients: "list[Prior]", basis: Array
    ) -> "ConditionalPosterior | None":
        from coverset.models.normal.conjugate import conjugate

        found = super().conditional_posterior(rows, scale, coefficients, basis)
        return found or (None if scale else conjugate(self.problem, rows, coefficients, basis))


class _LeastSquares(NormalModel):
    """A complete regression. Its exact answers need only least squares, so `problem` can wait."""

    samples = roundings = ()
    star_shaped = True

    def __init__(self, linear: LinearModel) -> None:
        self._linear, self.seed = linear, linear.seed
        self.ceiling = STEEPEST if linear.known_scale is None else None

    @cached_property
    def problem(self) -> Problem:  # type: ignore[override]
        return self._linear.problem

    def simplified(self, question: Question, ask: Ask) -> None:
        """Its closed forms also hold at a design row of zeros."""

    def exact_pair(self, question: Pair, level: float, method: str) -> Solution:
        return self.engine.pair(question, level)

    def like(self, problem: Problem) -> NormalModel:
        return NormalModel(problem)

    @cached_property
    def engine(self) -> ConditionalEngine:
        linear = self._linear
        rss, known = np.array([linear.solution.rss / linear.spread**2]), self.ceiling is None
        zero = np.zeros((1, linear.rank))
        return NormalEngine(zero, rss, linear.units, known, linear.get_problem, linear.family.log)
