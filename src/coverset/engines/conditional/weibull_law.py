"""The conditional law of the Weibull, in which the location integrates out.

With ``W(s) = Σ exp(s * y)`` over all units and r failures, log s has a density proportional to
``s**(r - 1) * exp(s * Σ failure y) / W(s)**r``, and given s, ``exp(-A) * W(s)`` is Gamma(r).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from coverset.core.laws import Law
from coverset.engines.conditional.law import GridLaw, Pivots, Terms, outer_count
from coverset.numerics.arrays import Array, Numbers, blocks, every
from coverset.numerics.grids import DEPTH, locate, log_gamma_span, normalised, unit_grid
from coverset.numerics.log_gamma import log_gamma_sf


class GammaPivots(Pivots):
    """At each outer node, ``A = log_total - log G`` for a gamma variable G."""

    def __init__(
        self, s: Array, weight: Array, log_total: Array, failures: Numbers, count: int
    ) -> None:
        """`failures`, the shape of G, is a float or a column. `count` is J."""
        self.s, self.weight, self.log_total, self._count = s, weight, log_total, count
        self.center, self.width = log_total - np.log(failures - 0.33), failures**-0.5
        self.failures = failures if isinstance(failures, float) else failures[..., None]

    def cdf(self, a: Array) -> Terms:
        return Terms(*log_gamma_sf(self.failures, self.log_total[:, None] - a))

    def nodes(self) -> tuple[Array, Array]:
        low, high = log_gamma_span(self.failures)
        t = low + (high - low) * unit_grid(self._count)[None, None]
        weight, _ = normalised(self.failures * (t - np.expm1(t)))
        return self.log_total[..., None] - t - np.log(self.failures), weight

    def order_cdf(self, law: Law, of: int, order: int, x: Array) -> Terms:
        if order > 1:
            return super().order_cdf(law, of, order, x)
        # The first of m survives x with probability (1 + m exp(x) / W)**-r.
        t = x + (np.log(of) - self.log_total[:, None])
        log_alive = -self.failures * (np.maximum(t, 0.0) + np.log1p(np.exp(-np.abs(t))))
        return Terms(-np.expm1(log_alive), self.failures * np.exp(log_alive) * special.expit(t))


class Marginal(NamedTuple):
    """The law of log s. Its numbers are floats for one sample, and columns for a batch."""

    y: Array
    """The terms of W less `top`, the largest: shape (R, 1), or (B, R, 1)."""
    weight: Array
    """Shape (R,), or (B, 1, R)."""
    top: Numbers
    slack: Numbers
    """The sum over the failures of ``top - y``."""
    failures: Numbers
    """A float in a batch too, if the samples agree."""

    def take(self, index: Array | slice) -> "Marginal":
        if self.y.ndim == 2:
            return self
        return self._make(v if isinstance(v, float) else v[index] for v in self)

    def at(self, log_s: Array) -> tuple[Array, Array, Array]:
        """s, log W(s), and the log-density of log s up to a constant."""
        s = np.exp(log_s)
        if s.ndim == 1:
            sums = self._sums(s)
        else:
            parts = blocks(len(s), s.shape[1] * self.y.shape[-2])
            sums = np.concatenate([self.take(part)._sums(s[part, None]) for part in parts])
        log_sum = np.log(sums).reshape(s.shape)
        log_density = self.failures * (log_s - log_sum) - log_s - s * self.slack
        return s, log_sum + s * self.top, log_density

    def _sums(self, s: Array) -> Array:
        powers = self.y * s
        return self.weight @ np.exp(powers, out=powers)


class WeibullLaw(GridLaw):
    """The law for B samples.

    `failures` and `total`, the sum of y over the failures, have shape (B,). `y` and `weight`,
    shape (B, R), give the terms of W.
    """

    def __init__(
        self, failures: Array, total: Array, y: Array, weight: Array, known_scale: bool
    ) -> None:
        super().__init__()
        self.size = len(y)
        if not every(weight != 0):
            y = np.where(weight != 0, y, y.min(axis=1, keepdims=True))
        counts = failures.tolist()
        least, most = float(min(counts)), float(max(counts))
        r = least if least == most else failures[:, None]
        if self.size == 1:
            y, weight, total, top = y[0], weight[0], total.item(), y.item(y.argmax())
            units = np.add.reduce(weight)
        else:
            weight, total, top = weight[:, None], total[:, None], y.max(axis=1, keepdims=True)
            units = weight.sum(axis=2).max()
        self.marginal = Marginal((y - top)[..., None], weight, top, r * top - total, r)
        self.count, self.noise = outer_count(least - 1), 1e-15 + 1e-17 * most
        self.inner_count = self.count // 2
        self.span = None
        if known_scale:
            return
        # W(s) / exp(s * top) falls from the number of units to 1 or more, which bounds the span.
        shape, gain = r - 1, r * math.log(units)
        low = np.log(shape / self.marginal.slack) - 1 - DEPTH / shape
        high = np.log((2 * shape + 1.2 * (DEPTH + gain)) / self.marginal.slack)
        self.span = np.asarray(low).reshape(-1, 1), np.asarray(high).reshape(-1, 1)
        if most > 12:
            self.span = locate(lambda log_s: self.marginal.at(log_s)[2], *self.span)

    def predicts(self, order: int) -> bool:
        return order == 1

    def on(self, index: Array | slice, log_s: Array, log_step: Numbers, inner: int) -> Pivots:
        marginal = self.marginal.take(index)
        s, log_total, log_density = marginal.at(log_s)
        weight, _ = normalised(log_density + log_step)
        return GammaPivots(s, weight, log_total, marginal.failures, self.inner_count << inner)
