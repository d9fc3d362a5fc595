"""The nonparametric maximum likelihood estimate of a distribution function."""

from typing import NamedTuple

import numpy as np

from coverset.data.sample import Sample
from coverset.errors import AccuracyError
from coverset.models.nonparametric.ladders import RiskSets, searched
from coverset.numerics.arrays import Array

#: The EM steps that are taken alone. They settle a small sample, and crawl on a large one.
_PLAIN_STEPS = 5000


class Steps(NamedTuple):
    """B step functions: each reaches `shares` at `values`, both of shape (B, R)."""

    values: Array
    shares: Array

    def cdf(self, t: Array) -> Array:
        """At the V values `t`: shape (B, V)."""
        passed = searched(self.values, np.broadcast_to(t, (len(self.values), len(t))), False)
        return np.where(passed, np.take_along_axis(self.shares, passed - 1, axis=1), 0.0)

    def quantile(self, p: Array) -> Array:
        """Shape (B, V). On a flat stretch it is the middle, and ``inf`` past the last step."""
        p, last = np.broadcast_to(p, (len(self.values), len(p))), self.values.shape[1] - 1
        ends = []
        for slack in (1 - 1e-12, 1 + 1e-12):
            index = searched(self.shares, p * slack, True)
            found = np.take_along_axis(self.values, np.minimum(index, last), axis=1)
            ends.append(np.where(index > last, np.inf, found))
        return np.where(ends[1] < np.inf, ends[0] / 2 + ends[1] / 2, ends[0])


def censored_steps(samples: list[Sample]) -> Steps:
    """Kaplan and Meier's estimate where censoring is on one side, and otherwise Turnbull's."""
    each = [_one(sample.take(sample.count > 0)) for sample in samples]
    width = max(len(values) for values, _ in each)
    padded = [[np.pad(v, (0, width - len(v)), "edge") for v in pair] for pair in each]
    return Steps(*np.swapaxes(padded, 0, 1))


def _one(sample: Sample) -> tuple[Array, Array]:
    if (sample.observed | sample.suspended).all():
        times, at_risk, failures = RiskSets.of(sample.lower, sample.observed, sample.count)
        if sample.entry is not None:
            order = np.argsort(sample.entry)
            later = np.append(sample.count[order][::-1].cumsum()[::-1], 0.0)
            at_risk = np.maximum(at_risk - later[np.searchsorted(sample.entry[order], times)], 1.0)
        return times, 1 - np.cumprod(1 - failures / at_risk)
    if (sample.observed | sample.below).all():
        times, at_risk, failures = RiskSets.of(-sample.upper, sample.observed, sample.count)
        return -times[::-1], np.cumprod(np.append(1.0, 1 - failures / at_risk))[-2::-1]
    return _turnbull(sample)


def _turnbull(sample: Sample) -> tuple[Array, Array]:
    """The self-consistent masses, each placed at the upper end of its interval."""
    lower = np.where(sample.observed, np.nextafter(sample.lower, -np.inf), sample.lower)
    values = np.unique(sample.upper)
    values = values[np.unique(np.searchsorted(values, lower, "right"))]
    spans = np.searchsorted(values, lower, "right") + 1j * np.searchsorted(
        values, sample.upper, "right"
    )
    spans, group = np.unique(spans, return_inverse=True)
    first, stop = spans.real.astype(np.intp), spans.imag.astype(np.intp)
    weight, size = np.bincount(group, sample.count) / sample.count.sum(), len(values) + 1
    mass = np.full(len(values), 1 / len(values))
    for step in range(2 * _PLAIN_STEPS):
        shares = np.append(0.0, mass.cumsum())
        pull = weight / (shares[stop] - shares[first])
        gradient = (np.bincount(first, pull, size) - np.bincount(stop, pull, size)).cumsum()[:-1]
        # The largest gradient, less 1, bounds the log-likelihood still to gain a unit.
        if gradient.max() < 1 + 1e-6:
            return values, np.minimum(shares[1:], 1.0)
        mass *= gradient
        if step >= _PLAIN_STEPS:
            mass = _convex_minorant_step(mass, first, stop, weight)
    raise AccuracyError("Turnbull's estimate did not converge. The intervals do not need it.")


def _convex_minorant_step(mass: Array, first: Array, stop: Array, weight: Array) -> Array:
    """A Newton step on the distribution function, with a diagonal Hessian, made monotone.

    This is the iterative convex minorant algorithm. Unlike EM, it can put a mass at exactly 0.
    """
    from scipy.optimize import isotonic_regression

    def summed(ends: Array, terms: Array) -> Array:
        return np.bincount(ends, terms, len(mass) + 1)[1:-1]

    shares = np.append(0.0, mass.cumsum())
    chance = shares[stop] - shares[first]
    slope = summed(stop, weight / chance) - summed(first, weight / chance)
    curvature = summed(stop, weight / chance**2) + summed(first, weight / chance**2)
    inner = isotonic_regression(shares[1:-1] + slope / curvature, weights=curvature).x
    goal = np.concatenate([[0.0], inner.clip(0.0, 1.0), [1.0]])
    for length in 0.5 ** np.arange(10):
        trial = (1 - length) * shares + length * goal
        ratio = (trial[stop] - trial[first]) / chance
        if ratio.min() > 0 and weight @ np.log(ratio) > 0:
            return np.diff(trial)
    return mass
