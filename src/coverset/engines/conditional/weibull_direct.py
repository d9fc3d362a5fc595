"""Weibull bounds from a single Taylor expansion on the first quadrature rule.

On a small sample the time goes to the overhead of array calls, so this route makes few of them.
For one sample the per-sample numbers are floats; for a batch the same lines run on columns. Each
bound comes with a test of its accuracy, and one that fails is left to the refining search.
"""

import math
from typing import Any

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
        self._low, self._width, self._noise = low, high - low, 10 * law.noise
        self._log_s = low + self._width * unit_grid(law.count)
        self._s, self._log_total, log_density = marginal.at(self._log_s)
        self._log_density = log_density
        weight = np.exp(log_density - _largest(log_density))
        self._weight = weight / (
            weight.sum(1, keepdims=True) if self._many else np.add.reduce(weight)
        )
        self._failures: float = marginal.failures

    def _numbers(self, values: Array) -> Any:
        """An array with the samples on its last axis, as nested lists of per-sample numbers."""
        return values[..., None] if self._many else values.tolist()

    def log_scale(self, tail: float, ends: tuple[int, ...]) -> list[Bound]:
        """Bounds on log σ, which is −log s."""
        weight, count = self._weight, self._weight.shape[-1]
        running, table = np.add.accumulate(weight, -1), integral_series(count)
        rough, step = roughness(weight), self._width / (count - 1)
        smooth = (rough[:, None] if self._many else rough) <= 1e-7 * min(
            tail, 1 - tail
        ) + self._noise
        found = []
        for end in ends:
            target = tail if end else 1 - tail
            if self._many:
                node = (running > target).argmax(1, keepdims=True)
                series = np.matvec(table[node[:, 0]], weight).T
            else:
                node = int(running.searchsorted(target))
                series = table[node].dot(weight)
            offset, error = taylor_root(self._numbers(series), target)
            found.append((-self._low - step * (node + offset), smooth & (error * step <= _ERROR)))
        return found

    def linear(self, w: Numbers, tail: float, ends: tuple[int, ...]) -> list[Bound]:
        """Bounds on ``(A + w) / s``."""
        s, top = self._s, self._log_total + w
        targets = [1 - tail if end else tail for end in ends]
        values = self._starts(top, targets)
        moments = (powers(s, TERMS) * self._weight)[:, None]
        for _ in range(3):
            at = np.array(values) if self._many else np.array(values)[:, None]
            series = log_gamma_series(self._failures, top - s * at)
            expansions = self._numbers(np.vecdot(series, moments).swapaxes(0, 1))
            roots = list(map(taylor_root, expansions, targets))
            values = [value + move for value, (move, _) in zip(values, roots, strict=True)]
            close = [error <= _ERROR * self._failures**-0.5 for _, error in roots]
            if np.all(close) if self._many else all(close):
                break
        for smaller, target in zip(series[0], targets, strict=True):
            if target > 0.5:
                smaller -= 1
        allowed = TOLERANCE * min(tail, 1 - tail) + self._noise
        rough = self._numbers(roughness(series[0] * self._weight))
        return [(v, ok & (e <= allowed)) for v, ok, e in zip(values, close, rough, strict=True)]

    def _starts(self, top: Array, targets: list[float]) -> list[Numbers]:
        """The extremes over the pivots whose normal scores lie on a circle.

        Both s and G are nearly normal in their cube roots (Wilson and Hilferty).
        """
        r, outer = self._failures, self._log_density - self._log_s / 3
        inner = (outer - (_largest(outer) - float(special.ndtri(targets[0])) ** 2 / 2)) * (2 / r)
        middle, reach = top + (inner / 6 - math.log(r - 0.33)), np.sqrt(inner)
        return [
            _largest(np.fmax((middle + reach) / self._s, -np.inf))
            if target > 0.5
            else -_largest(np.fmax((reach - middle) / self._s, -np.inf))
            for target in targets
        ]


def _largest(values: Array) -> Numbers:
    """The largest value at the nodes: a float for one sample, a column for a batch."""
    return values.item(values.argmax()) if values.ndim == 1 else values.max(1, keepdims=True)
