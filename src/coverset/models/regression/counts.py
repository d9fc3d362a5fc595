"""Binomial and Poisson regression: a count whose link, η, is linear in the covariates.

It is held as a `LinearModel` with a known spread of 1, in which ``η = offset + x @ θ``.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from coverset.core import questions
from coverset.core.chart import Chart
from coverset.core.curve import Curve
from coverset.core.fit import Check
from coverset.core.likelihood import Event, Fitted, Target
from coverset.core.model import Model, Parameter
from coverset.core.transform import Transform
from coverset.data.standardised import Problem
from coverset.engines.likelihood.joint import NullLaws
from coverset.engines.likelihood.large_sample import Wald
from coverset.engines.likelihood.methods import profile_of
from coverset.engines.likelihood.regions import whitening
from coverset.errors import NotOfferedError
from coverset.models.counts.responses import Response
from coverset.models.lifetimes.design import failures_for_r_star
from coverset.models.location_scale.targets import Linear
from coverset.models.regression.count_likelihood import Counts, dispersion
from coverset.models.regression.linear import LinearModel
from coverset.models.regression.new_count import CountEvent, NewCount
from coverset.numerics.arrays import Array, distinct

#: Rows with one design row are merged, unless there are more than this.
_MOST_MERGED = 20_000
#: Variances of η: that of a log rate from eight events, and one at which r* is Wald's statistic.
_AMPLE, _QUADRATIC = 1 / 8, 1 / 500


@dataclass(eq=False)
class CountRegression(Model):
    """`linear` holds the design, and `y` and `size` each row's count and trials or exposure."""

    response: Response
    linear: LinearModel
    y: Array
    size: Array

    why_open = (
        "the counts allow any value on that side, as when a group has no event or a covariate "
        "parts the events from the rest."
    )

    def __post_init__(self) -> None:
        self.seed = self.linear.seed

    @property
    def problem(self) -> Problem:
        return self.linear.problem

    @cached_property
    def _rows(self) -> Counts:
        return Counts(
            self.response, self.y[None], self.size, self.problem.x, self.problem.offset[0]
        )

    @cached_property
    def likelihood(self) -> Counts:
        rows = self._rows
        if len(self.y) > _MOST_MERGED:
            return rows
        cell = distinct(*self.linear.matrix.T)[1]
        first, y = np.unique(cell, return_index=True)[1], np.bincount(cell, self.y)[None]
        size = np.bincount(cell, self.size)
        return Counts(self.response, y, size, rows.x[first], rows.offset[first])

    @cached_property
    def free(self) -> Fitted:
        return self.likelihood.maximum(np.zeros((1, self.linear.rank)), False)

    @property
    def log_likelihood(self) -> float:
        """The greatest, with the constants that make it a log probability."""
        return float(self.free.value[0] + self.response.constant(self.y, self.size).sum())

    def redrawn(self, rng: np.random.Generator) -> Array:
        """A new count for each row, at the estimate."""
        return self._rows.drawn(self.free.theta, rng).y[0]

    def simulate(self, theta: Array, rng: np.random.Generator) -> Counts:
        return self.likelihood.drawn(theta, rng)

    def fit(self, likelihood: Any, start: Array) -> Fitted:
        return likelihood.maximum(start, True)

    def terms(self, points: Array) -> tuple[Array, Array]:
        """Those of an event and of the rest, each weighted by how often it is expected."""
        response, _, size, _, _ = counts = self.likelihood
        event, rest = response.terms(counts.eta(points))
        mean = response.moments(counts.eta(self.free.theta)[0], size)[0]
        if not response.bounded:
            return event, mean
        return np.hstack([event, rest]), np.append(mean, size - mean)

    @property
    def length(self) -> int:
        return len(self.likelihood.size)

    @cached_property
    def attained(self) -> Array:
        return np.linalg.eigvalsh(self.free.information)[:, 0] > 1e-9

    @property
    def regular(self) -> bool:
        return bool(self.attained[0])

    @cached_property
    def _variances(self) -> Array:
        """That of each row's fitted η."""
        x = self.likelihood.x
        return np.einsum("ij,ij->i", x @ np.linalg.pinv(self.free.information[0]), x)

    @cached_property
    def ample(self) -> bool:
        """Both outcomes are common and overlap, and no row with few events decides its own η."""
        response, y, size, _, _ = counts = self.likelihood
        rarer = min(y.sum(), response.rest(y, size).sum() if response.bounded else np.inf)
        eta, needed = counts.eta(self.free.theta), failures_for_r_star(self.linear.rank)
        if not self.regular or rarer < 2 * needed or response.moments(eta, size)[1].sum() < needed:
            return False
        leverage = -response.slopes(eta, y, size)[2] * self._variances
        return bool(((leverage < 0.6) | (self._variances <= _AMPLE)).all())

    def exact(self, question: questions.Question) -> Curve | None:
        """With very many events at every row, the likelihood is a parabola."""
        level = self.regular and self._variances.max() <= _QUADRATIC
        if not level or isinstance(question, questions.Outcome):
            return None
        curve = Wald(profile_of(self, question), self.why_open)
        curve.method = "the normal law of the estimate, as the likelihood is a parabola"
        return curve

    @property
    def nearly_normal(self) -> bool:
        return self.ample

    @property
    def names(self) -> tuple[int, ...]:
        return tuple(range(self.linear.rank))

    def parameter(self, name: int) -> Parameter:
        return Parameter(
            questions.Location(np.eye(len(self.names))[[name]], np.zeros(1)), Transform()
        )

    @property
    def chart(self) -> Chart:
        return Chart(np.eye(len(self.names)), [Transform()] * len(self.names))

    def null_laws(self) -> NullLaws:
        return NullLaws(self, whitening(self.free.information[0]))

    # A value of η is a plane in θ, as a location of lifetimes with a known spread is.

    last = failures = 0.0

    def split(self, theta: Array) -> tuple[Array, Array]:
        return theta, np.ones(1)

    def target(self, question: questions.Question) -> Target:
        assert isinstance(question, questions.Location)
        return _Predictor(self, question.c, question.w)  # type: ignore[arg-type]

    def event(self, question: questions.Outcome) -> Event:
        assert isinstance(question, NewCount)
        return CountEvent(self.response, self.free.theta, question)

    def check(self) -> Check:
        # Single trials cannot vary more than they should, but groups of them can.
        rows = self.likelihood if self.response.bounded and self.size.max() == 1 else self._rows
        single = self.response.bounded and rows.size.mean() < 1.5
        if single or len(rows.size) <= self.linear.rank or not self.regular:
            raise NotOfferedError("These counts leave nothing by which to test the model.")
        return dispersion(rows, self.free.theta, self.seed)


class _Predictor(Linear):
    def error(self, free: Fitted, steps: Array) -> Array:
        """Counts that bound η at all leave it a standard error far below this."""
        found = super().error(free, steps)
        return np.where(found < 300 * np.linalg.norm(self.c, axis=1), found, np.inf)
