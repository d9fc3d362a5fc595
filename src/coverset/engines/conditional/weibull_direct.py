"""Weibull bounds from a single Taylor expansion on the first quadrature rule.

On a small sample the time goes to the overhead of array calls, so this route makes few of them.
For one sample the per-sample numbers are floats; for a batch the same lines run on columns. Each
bound comes with a test of its accuracy, and one that fails is left to the refining search.
"""

import math

import numpy as np
from scipy import special

from coverset.engines.conditional.law import TOLERANCE
from coverset.engines.conditional.weibull_law import WeibullLaw
from coverset.numerics.arrays import Array, Numbers
from coverset.numerics.grids import roughness, unit_grid
from coverset.numerics.log_gamma import log_gamma_series
from coverset.numerics.taylor import TERMS, integral_series, powers, taylor_root

#: A bound on the standardised scale is accepted with an estimated error up to this.
_ERROR = 1e-8

Bound = tuple[Numbers, Numbers]
"""A value, and whether it passed its test."""


class FirstRule:
    """The outer nodes of one sample, or of the samples at `index`, all with the same r."""

    def __init__(self, law: WeibullLaw, index: Array | None) -> None:
        assert law.span is not None
        self._many = index is not None
        low, high = law.span
        low, high = (low.item(), high.item()) if index is None else (low[index], high[index])
        marginal = law.marginal if index is None else law.marginal.take(index)
        self._low, self._width, self._noise = low, high - low, law.noise
        self._log_s = low + self._width * unit_grid(law.count)
        self._s, self._log_total, log_density = marginal.at(self._log_s)
        self._log_density = log_density
        weight = np.exp(log_density - _largest(log_density))
        self._weight = weight / (
            weight.sum(1, keepdims=True) if self._many else np.add.reduce(weight)
        )
        self._failures: float = marginal.failures

    def _numbers(self, series: Array) -> list[Numbers]:
        """The last axis of `series` as a list of per-sample numbers."""
        return list(series.T[..., None]) if self._many else series.tolist()

    def _smooth(self, terms: Array, allowed: float) -> Numbers:
        rough = roughness(terms)
        return (rough[:, None] if self._many else rough) <= allowed + 10 * self._noise

    def log_scale(self, tail: float, ends: tuple[int, ...]) -> list[Bound]:
        """Bounds on log σ, which is −log s."""
        weight, count = self._weight, self._weight.shape[-1]
        running, series = np.add.accumulate(weight, -1), integral_series(count)
        smooth, step = self._smooth(weight, 1e-7 * min(tail, 1 - tail)), self._width / (count - 1)
        found = []
        for end in ends:
            target = tail if end else 1 - tail
            node = (running > target).argmax(1) if self._many else running.searchsorted(target)
            offset, error = taylor_root(
                self._numbers(
                    np.matvec(series[node], weight) if self._many else series[node].dot(weight)
                ),
                target,
            )
            node = node[:, None] if self._many else int(node)
            found.append((-self._low - step * (node + offset), smooth & (error * step <= _ERROR)))
        return found

    def linear(self, w: Numbers, tail: float, ends: tuple[int, ...]) -> list[Bound]:
        """Bounds on ``(A + w) / s``."""
        s, r, many = self._s, self._failures, self._many
        top = self._log_total + w
        # The start is the extreme over the pivots whose normal scores lie on a circle. Both s and
        # G are nearly normal in their cube roots (Wilson and Hilferty).
        outer = self._log_density - self._log_s / 3
        score = float(special.ndtri(tail))
        inner = (outer - (_largest(outer) - score**2 / 2)) * (2 / r)
        middle, reach = top + (inner / 6 - math.log(r - 0.33)), np.sqrt(inner)
        moments = powers(s, TERMS) * self._weight
        found = []
        for end in ends:
            if upper := end == (score < 0):
                value = _largest(np.fmax((middle + reach) / s, -np.inf))
            else:
                value = -_largest(np.fmax((reach - middle) / s, -np.inf))
            for _ in range(3):
                series = log_gamma_series(r, top - s * value)
                coefficients = self._numbers(np.vecdot(series, moments).T)
                move, error = taylor_root(coefficients, 1 - tail if end else tail)
                value, close = value + move, error <= _ERROR * r**-0.5
                if close.all() if many else close:
                    break
            smaller = (1 - series[0] if upper else series[0]) * self._weight
            found.append((value, close & self._smooth(smaller, TOLERANCE * min(tail, 1 - tail))))
        return found


def _largest(values: Array) -> Numbers:
    """The largest value at the nodes: a float for one sample, a column for a batch."""
    return values.item(values.argmax()) if values.ndim == 1 else values.max(1, keepdims=True)
