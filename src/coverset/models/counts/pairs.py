"""Functions of two counts. A ratio of rates and an odds ratio are conditioned on the total."""

from functools import partial

import numpy as np
from scipy import special

from coverset.core.curve import Converted, Curve
from coverset.core.formula import Function
from coverset.core.functions import mapped
from coverset.core.guarantee import Guarantee
from coverset.core.scored import require_reachable
from coverset.core.transform import Link, Transform
from coverset.models.counts.central import Proportion
from coverset.models.counts.enumerated import Enumerated
from coverset.models.counts.experiment import Arrivals, Count, Trials
from coverset.numerics.arrays import Array
from coverset.numerics.roots import crossing
from coverset.numerics.single_index import on_line, scattered, single_index

_NO_COUNT = "a count is at the end of its range, so the data allow any value on that side."


class _Logit(Link):
    def forward(self, x: Array) -> Array:
        return special.logit(x)

    def inverse(self, value: Array) -> Array:
        return special.expit(value)


class _LogRatio(Converted):
    """The log of the ratio of two Poisson means. Given the total, the first count is binomial."""

    why_open = _NO_COUNT

    def __init__(self, first: Count, second: Count) -> None:
        share = Proportion(np.array([first.k]), np.array([first.k + second.k]))
        super().__init__(share, Transform(_Logit()))
        self.method = "binomial, given the total of both counts"

    def estimate(self) -> Array:
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(super().estimate(), nan=0.0, posinf=np.inf, neginf=-np.inf)

    solve = Curve.solve


class _LogOddsRatio(Curve):
    """Given the total, the first count has the noncentral hypergeometric law (Cornfield)."""

    guarantee = Guarantee.CONSERVATIVE
    method = "hypergeometric, given the total of both counts"
    why_open = _NO_COUNT

    def __init__(self, first: Count, second: Count) -> None:
        total = first.k + second.k
        cells = np.array([first.k, first.most - first.k, second.k, second.most - second.k])
        self._centre = np.log(cells + 0.5) @ [1, -1, -1, 1]
        self._error = np.sqrt((1 / (cells + 0.5)).sum())
        reach = np.ceil(40 + 20 / self._error)
        least, most = (
            max(total - second.most, 0, first.k - reach),
            min(total, first.most, first.k + reach),
        )
        self._excess = np.arange(least, most + 1) - first.k
        self._terms = -special.gammaln(cells + 1 + np.outer(self._excess, [1, -1, -1, 1])).sum(
            axis=1
        )

    def estimate(self) -> Array:
        return np.array([self._centre])

    def tails(self, values: Array) -> tuple[Array, Array]:
        chances = special.softmax(
            self._terms + np.clip(values, -1e3, 1e3)[..., None] * self._excess, axis=-1
        )
        return chances @ (self._excess >= 0), chances @ (self._excess <= 0)

    def _tails_anywhere(self, values: Array) -> tuple[Array, Array]:
        return self.tails(values)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        require_reachable(tail)

        def gap(values: Array) -> Array:
            rising, falling = self.tails(values)
            return np.where(ends, tail - falling, rising - tail)

        start = np.full((1, len(ends)), self._centre)
        return crossing(gap, start, self._error, 1e-11, (-200.0, 200.0))


def of_two_counts(function: Function) -> Curve | None:
    """The curve of a function, if its variables are the parameters of two counts."""
    data = [variable.origin and variable.origin.data for variable in function.variables]
    counts = [one for one in data if isinstance(one, Count)]
    if not len(data) == len(counts) == 2:
        return None

    of_theta = partial(_of_theta, function, counts)
    with np.errstate(divide="ignore"):
        centre = np.array(
            [one.best(np.array(np.clip(one.k, 0.5, one.most - 0.5))) for one in counts]
        )
    rates = all(isinstance(one, Arrivals) and not one.background for one in counts)
    if rates or all(isinstance(one, Trials) for one in counts):
        found = single_index(of_theta, centre, centre[:, None] + scattered(2) / (1 if rates else 4))
        if found and abs(found[0].sum()) < 1e-6:
            way = np.array([0.5, -0.5])
            line = partial(on_line, of_theta, centre - (centre[0] - centre[1]) * way, way)
            return mapped((_LogRatio if rates else _LogOddsRatio)(*counts), line, function.range)
    return Enumerated(counts, function)


def _of_theta(function: Function, counts: list[Count], theta: Array) -> Array:
    return function.at([one.value(row) for one, row in zip(counts, theta, strict=True)])
