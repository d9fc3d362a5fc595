"""A Weibull of known shape, or an exponential, under right censoring: the chi-square bounds."""

import numpy as np
from scipy import special

from coverset.core.curve import Curve
from coverset.core.guarantee import Guarantee
from coverset.data.standardised import Problem
from coverset.models.lifetimes.known_spread import SCORES, Locations
from coverset.numerics.arrays import Array
from coverset.numerics.incomplete import gamma_cdf, gamma_quantile, gamma_sf


def has_closed_form(problem: Problem) -> bool:
    """Whether the data are one sample of this kind."""
    if problem.sample.batched or not (problem.known_scale and problem.one_cell and problem.p):
        return False
    right_censored = not any(problem.rows[2:])
    exposed = any(block.weight.any() for block in problem.rows.blocks)
    return exposed and right_censored


def log_time_on_test(problem: Problem) -> float:
    """The log of the total time on test, with each time raised to the power of the shape."""
    y, weight = np.hstack([(block.y[0], block.weight[0]) for block in problem.rows.blocks])
    return float(special.logsumexp(y, b=weight))


class Weibayes(Curve):
    """``offset + slope * log(λW)``, where W is the total time on test and λ the failure rate.

    With r failures, 2λW is bounded by chi-square on 2r degrees of freedom below and 2r + 2 above.
    """

    why_open = "no unit has failed, and the data cannot show how long one could last."

    def __init__(self, problem: Problem, offset: Array, slope: Array) -> None:
        self.failures, self.slope = float(problem.rows.failures[0]), slope[:, None]
        self.offset = offset[:, None] - self.slope * log_time_on_test(problem)
        self.guarantee, self.method = Guarantee.CONSERVATIVE, "chi-square on the total time on test"
        if problem.design.kind != "type1":
            self.guarantee = Guarantee.APPROXIMATE
            self.method += "; the censoring was not planned"

    def _at(self, expected: Array) -> Array:
        with np.errstate(divide="ignore"):
            return self.offset + self.slope * np.log(expected)

    def estimate(self) -> Array:
        return self._at(np.array([self.failures]))[:, 0]

    def tails(self, values: Array) -> tuple[Array, Array]:
        expected = np.exp(np.minimum((values - self.offset) / self.slope, 700.0))
        enough = gamma_cdf(self.failures, expected) if self.failures else np.ones(values.shape)
        few = gamma_sf(self.failures + 1, expected)
        return np.where(self.slope > 0, enough, few), np.where(self.slope > 0, few, enough)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        least = gamma_quantile(self.failures, tail) if self.failures else 0.0
        both = self._at(np.array([least, gamma_quantile(self.failures + 1, tail, upper=True)]))
        return np.where(self.slope > 0, both, both[:, ::-1])[:, ends]


def from_time_on_test(log_total: float, failures: float) -> Locations:
    """The locations of an exponential law, whose rate times the total time on test is gamma."""

    def locations(shape: float) -> Array:
        tails = special.ndtr(-np.abs(SCORES))
        below, above = gamma_quantile(shape, tails), gamma_quantile(shape, tails, upper=True)
        return log_total - np.log(np.where(SCORES < 0, below, above))

    return locations(failures + 1), locations(failures) if failures else None
