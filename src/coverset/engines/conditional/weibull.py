"""The conditional law of the Weibull, in which the location integrates out.

With ``W(s) = Σ exp(s * y)`` over all units and r failures, log s has a density proportional to
``s**(r - 1) * exp(s * Σ failure y) / W(s)**r``, and given s, ``exp(-A) * W(s)`` is Gamma(r).
"""

import numpy as np
from scipy import special

from coverset.core.laws import Law
from coverset.engines.conditional.engine import OneCellEngine
from coverset.engines.conditional.law import GridLaw, Pivots, Terms, outer_count
from coverset.engines.rows import Rows
from coverset.numerics.arrays import Array, Numbers, blocks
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


class WeibullLaw(GridLaw):
    """The law for B samples.

    `failures` and `total`, the sum of y over the failures, have shape (B,). `y` and `weight`,
    shape (B, R), give the terms of W.
    """

    def __init__(
        self, failures: Array, total: Array, y: Array, weight: Array, known_scale: bool
    ) -> None:
        super().__init__()
        self.size, self._weight = len(y), weight[..., None]
        self._top = y.max(axis=1, keepdims=True, where=weight != 0, initial=-np.inf)
        self._y = np.minimum(y - self._top, 0.0)[:, None]
        least, most = float(failures.min()), float(failures.max())
        self._failures = least if least == most else failures[:, None]
        self._slack = self._failures * self._top - total[:, None]
        self.count, self.noise = outer_count(least - 1), 1e-15 + 1e-17 * most
        self.inner_count = outer_count(least) // 2
        self.span = None
        if not known_scale:
            # W(s)/exp(s * top) falls from the number of units to 1 or more, which bounds the span.
            shape = self._failures - 1
            mode = np.log(shape / self._slack)
            gain = self._failures * np.log(weight.sum(axis=1, keepdims=True))
            low, high = mode - (1 + DEPTH / shape), mode + np.log(2 + 1.5 * (DEPTH + gain) / shape)
            self.span = locate(lambda log_s: self._marginal(slice(None), log_s)[2], low, high)

    def predicts(self, order: int) -> bool:
        return order == 1

    def _marginal(self, index: Array | slice, log_s: Array) -> tuple[Array, Array, Array]:
        """s, log W(s) less ``s * top``, and the log-density of log s."""
        s, y, weight = np.exp(log_s), self._y[index], self._weight[index]
        sums = np.empty(s.shape)
        for rows in blocks(len(s), s.shape[1] * y.shape[2]):
            powers = s[rows, :, None] * y[rows]
            sums[rows] = (np.exp(powers, out=powers) @ weight[rows])[..., 0]
        log_sum, failures = np.log(sums), self._failures_at(index)
        return s, log_sum, (failures - 1) * log_s - s * self._slack[index] - failures * log_sum

    def _failures_at(self, index: Array | slice) -> Numbers:
        return self._failures if isinstance(self._failures, float) else self._failures[index]

    def on(self, index: Array | slice, log_s: Array, log_step: Numbers, inner: int) -> Pivots:
        s, log_sum, log_density = self._marginal(index, log_s)
        weight, _ = normalised(log_density + log_step)
        log_total = log_sum + s * self._top[index]
        return GammaPivots(
            s, weight, log_total, self._failures_at(index), self.inner_count << inner
        )


class WeibullEngine(OneCellEngine):
    """The Weibull and the exponential."""

    many = 2000

    def law_of(self, rows: Rows) -> WeibullLaw:
        assert rows.observed is not None
        y, weight = rows.observed.y, rows.observed.weight
        total = np.vecdot(y, weight)
        if rows.suspended is not None:
            y = np.concatenate([y, rows.suspended.y], axis=1)
            weight = np.concatenate([weight, rows.suspended.weight], axis=1)
        return WeibullLaw(np.rint(rows.failures), total, y, weight, self.problem.known_scale)
