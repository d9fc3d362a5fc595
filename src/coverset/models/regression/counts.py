"""Binomial and Poisson regression: a count whose link, η, is linear in the covariates.

It is held as a `LinearModel` with a known spread of 1, in which ``η = offset + x @ θ``.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from coverset.core import questions
from coverset.core.chart import Chart
from coverset.core.curve import Curve
from coverset.core.derived import Whole
from coverset.core.fit import Check
from coverset.core.guarantee import Guarantee
from coverset.core.likelihood import PRECISE, ROUGH, Event, Fitted, Target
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
from coverset.models.regression.linear import LinearModel
from coverset.numerics.arrays import Array, blocks, distinct, rows_at
from coverset.numerics.ascent import FIRM, ascend

#: Rows with one design row are merged, unless there are more than this.
_MOST_MERGED = 20_000
#: Variances of η: that of a log rate from eight events, and one at which r* is Wald's statistic.
_AMPLE, _QUADRATIC = 1 / 8, 1 / 500
_CHECKED = 2000


class _Counts(NamedTuple):
    """The log-likelihoods of B samples of counts `y`, shape (B, R), out of `size` each."""

    response: Response
    y: Array
    size: Array
    x: Array
    offset: Array

    def eta(self, theta: Array) -> Array:
        return self.offset + theta @ self.x.T

    def __call__(self, theta: Array) -> tuple[Array, Array, Array]:
        term, slope, bend = self.response.slopes(self.eta(theta), self.y, self.size)
        # A step along a level direction can land so far out that rounding breaks a constraint.
        value = np.where(np.abs(theta).max(axis=1) < 1e7, term.sum(axis=1), -np.inf)
        return value, slope @ self.x, -(self.x.T * bend[:, None]) @ self.x

    def at(self, points: Array) -> Array:
        with np.errstate(all="ignore"):
            event, rest = np.maximum(self.response.terms(self.eta(points)), -1e300)
            return event @ self.y.T + rest @ self.response.rest(self.y, self.size).T

    def take(self, index: Array) -> Self:
        return self._replace(y=rows_at(self.y, index))

    def maximum(self, start: Array, rough: bool) -> Fitted:
        # A simulated sample may start far out along a level direction, where a step is noise.
        search = partial(ascend, strict=False, damping=FIRM) if rough else ascend
        return Fitted(*search(_Counts.__call__, self, start, ROUGH if rough else PRECISE))


@dataclass(eq=False)
class NewCount(questions.AtRows, questions.Outcome):
    """The count out of a new `size` at each design row, whose η has the `offset`."""

    offset: Array
    size: float

    def take(self, points: Array) -> Self:
        return replace(self, c=self.c[points], offset=self.offset[points])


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
    def _rows(self) -> _Counts:
        return _Counts(
            self.response, self.y[None], self.size, self.problem.x, self.problem.offset[0]
        )

    @cached_property
    def likelihood(self) -> _Counts:
        rows = self._rows
        if len(self.y) > _MOST_MERGED:
            return rows
        cell = distinct(*self.linear.matrix.T)[1]
        first, y = np.unique(cell, return_index=True)[1], np.bincount(cell, self.y)[None]
        size = np.bincount(cell, self.size)
        return _Counts(self.response, y, size, rows.x[first], rows.offset[first])

    @cached_property
    def free(self) -> Fitted:
        return self.likelihood.maximum(np.zeros((1, self.linear.rank)), False)

    @property
    def log_likelihood(self) -> float:
        """The greatest, with the constants that make it a log probability."""
        return float(self.free.value[0] + self.response.constant(self.y, self.size).sum())

    def drawn(self, theta: Array, rng: np.random.Generator, like: _Counts | None = None) -> _Counts:
        """New counts for the rows of `like`, by default those of the data."""
        like = like or self._rows
        return like._replace(y=self.response.draw(like.eta(theta), like.size, rng))

    def simulate(self, theta: Array, rng: np.random.Generator) -> _Counts:
        return self.drawn(theta, rng, self.likelihood)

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
        return _NewCount(self, question)

    def check(self) -> Check:
        """Pearson's statistic, which grows with overdispersion and with a wrong formula."""
        # Single trials cannot vary more than they should, but groups of them can.
        rows = self.likelihood if self.response.bounded and self.size.max() == 1 else self._rows
        single = self.response.bounded and rows.size.mean() < 1.5
        if single or len(rows.size) <= self.linear.rank or not self.regular:
            raise NotOfferedError("These counts leave nothing by which to test the model.")
        rng, found, theta = np.random.default_rng(self.seed), [], self.free.theta
        runs = int(np.clip(2e6 // len(rows.size), 99, _CHECKED))
        for part in blocks(runs, len(rows.size) * theta.size):
            start = theta.repeat(part.stop - part.start, axis=0)
            new = self.drawn(start, rng, rows)
            found.append(_pearson(new, new.maximum(start, True).theta))
        seen = _pearson(rows, theta).item()
        pvalue = float(1 + np.sum(~(np.concatenate(found) < seen - 1e-9))) / (1 + runs)
        method, error = (
            "Pearson's test of dispersion, by parametric bootstrap",
            pvalue * (1 - pvalue),
        )
        notes = (_OVERDISPERSED.format(seen / (len(rows.size) - self.linear.rank)),) * (
            pvalue < 0.05
        )
        return Check(seen, pvalue, method, Guarantee.APPROXIMATE, (error / runs) ** 0.5, notes)


_OVERDISPERSED = (
    "The counts vary about {:.2g} times as much as the model allows, so its intervals are too "
    "narrow. Add the covariate that is missing, or write a negative binomial model for model()."
)


@np.errstate(all="ignore")
def _pearson(counts: _Counts, theta: Array) -> Array:
    mean, variance = counts.response.moments(counts.eta(theta), counts.size)
    return ((counts.y - mean) ** 2 / (variance + 1e-9)).sum(axis=1)


class _Predictor(Linear):
    def error(self, free: Fitted, steps: Array) -> Array:
        """Counts that bound η at all leave it a standard error far below this."""
        found = super().error(free, steps)
        return np.where(found < 300 * np.linalg.norm(self.c, axis=1), found, np.inf)


class _NewCount(Event):
    integer = True

    def __init__(self, model: CountRegression, question: NewCount) -> None:
        self._model, self._response, self._size = model, model.response, question.size
        self._c, self._offset = question.c[0], question.offset[0]
        self.limits = (0.0, question.size if model.response.bounded else 1e9)

    def _eta(self, theta: Array) -> Array:
        return self._offset + theta @ self._c

    def score(self, theta: Array, outcome: Array) -> Array:
        return self._response.score(self._eta(theta), outcome, self._size)

    def starts(self, outcome: Array) -> list[Array]:
        theta = self._model.free.theta.repeat(len(outcome), axis=0)
        gap = self._response.empirical(outcome, self._size) - self._eta(theta)
        return [theta, 0 * theta, theta + gap[:, None] * self._c / max(self._c @ self._c, 1e-300)]

    def draw(self, theta: Array, scores: Array, near: float, unit: float) -> Array:
        shares = np.clip(special.ndtr(scores), 1e-12, 1 - 1e-12)
        return self._response.quantile(self._eta(theta), shares, self._size)

    def answered(self, predict: Callable[[Self], Curve]) -> Curve:
        median = self.draw(self._model.free.theta[0], np.zeros(1), 0.0, 1.0).item()
        return Whole(predict(self), median, self._size if self._response.bounded else np.inf)
