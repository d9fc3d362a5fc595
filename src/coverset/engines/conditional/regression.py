"""Exact inference for a regression of any smooth family, on complete and Type-II cells.

With r failures and p coefficients, the density of ``(log s, a)`` is the likelihood over ``s**p``.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy import special

from coverset.core.curve import Certain, Curve, Gathered
from coverset.engines.conditional.engine import ConditionalEngine
from coverset.engines.conditional.law import GridLaw, Pivots, Terms
from coverset.engines.conditional.marginal import Marginal, even_interpolation, marginal
from coverset.engines.conditional.ridge import Likelihood, Ridge
from coverset.engines.conditional.scale import LogScale, ScaleMultiple
from coverset.engines.conditional.tabulated import Stretch, TabulatedPivots
from coverset.engines.engine import Engine
from coverset.engines.likelihood import maximum
from coverset.engines.problem import Problem
from coverset.numerics.arrays import Array, Numbers
from coverset.numerics.grids import normalised

SAMPLED = "pivots conditioned on the ancillaries, by importance sampling on Sobol points"


def probability_error(probability: Array, log_error: float) -> float:
    """The largest error in probabilities, where the log-density is off by `log_error` a deviation."""
    score = special.ndtri(np.clip(probability, 1e-300, 1.0))
    return log_error * float(np.exp(-0.5 * np.min(score * score)) / np.sqrt(2 * np.pi))


class MarginalPivots(TabulatedPivots):
    """A rule on interpolated densities, whose logs have the standard error `log_error`."""

    log_error = 0.0

    def errors(self, terms: Terms, total: Array) -> tuple[Array, Array]:
        # The densities are good to 1e-3, so sums good to 1e-5 of a tail lose nothing.
        outer, inner = super().errors(terms, total)
        return outer / 100, inner / 100

    def simulation_error(self, terms: Terms) -> float:
        if not self.log_error:
            return 0.0
        return probability_error(np.vecdot(terms.probability, self.weight[:, None]), self.log_error)


class RegressionLaw(GridLaw):
    """The laws along the rows of `c`. `marginal` gives that along a vector of length 1."""

    tabulated = True
    noise = 1e-12

    def __init__(self, ridge: Ridge, c: Array, marginal: Callable[[bytes], Marginal]) -> None:
        super().__init__()
        c = c[:1] if (c == c[0]).all() else c
        self.size, self._ridge, self._marginal = len(c), ridge, marginal
        length = np.sqrt(np.vecdot(c, c))[:, None]
        # Along a row of zeros A is 0, which a very short vector stands for.
        self._directions = np.where(length > 0, c, np.eye(1, c.shape[1])) / np.where(
            length > 0, length, 1
        )
        self._length = np.where(length > 0, length, 1e-9)
        self.span = None
        if ridge.axis is not None:
            self.span = np.full((len(c), 1), ridge.axis.low), np.full((len(c), 1), ridge.axis.high)
        self.count = 48 if ridge.df > 12 else 96 if ridge.df > 2.5 else 192
        self.inner_count = 40 if ridge.failures > 7 * c.shape[1] else 64

    def on(self, index: Array | slice, log_s: Array, log_step: Numbers, inner: int) -> Pivots:
        s, count = np.exp(log_s), self.inner_count << inner
        frame, log_density = np.empty((*s.shape, 4)), np.empty((*s.shape, count))
        error = 0.0
        for row, direction in enumerate(self._directions[index]):
            table = self._marginal(direction.tobytes())
            left = self._ridge.interpolation(s[row], len(table.frame))
            frame[row] = left @ table.frame
            frame[row, :, 0] += table.slope * s[row]
            log_density[row] = (
                left @ table.log_density @ even_interpolation(count, table.log_density.shape[1])
            )
            error = max(error, table.simulation_error)
        weights, log_marginal = normalised(log_density)
        weight, _ = normalised(log_marginal + self._ridge.df * log_s + log_step)
        length = self._length[index, None]
        peak, width = length * frame[..., :1], length * np.exp(frame[..., 1:2])
        ends = peak + width * np.sinh(frame[..., 2:])
        stretch = Stretch(peak, width, ends[..., :1], ends[..., 1:])
        a = stretch.nodes(count)[0]
        center = np.vecdot(a, weights)
        sd = np.sqrt(np.vecdot((a - center[..., None]) ** 2, weights))
        pivots = MarginalPivots(s, weight, stretch, a, weights, center, sd)
        pivots.log_error = error
        return pivots


class RegressionEngine(ConditionalEngine):
    """One sample with any design of full rank."""

    size = 1

    def __init__(self, problem: Problem) -> None:
        self.problem, self.base = problem, problem.family.law
        self._marginals: dict[bytes, Marginal] = {}

    @cached_property
    def maximum(self) -> tuple[Array, Array]:
        found = maximum(self.problem)
        return found.a, found.s

    @cached_property
    def ridge(self) -> Ridge:
        (a,), (s,) = self.maximum
        with np.errstate(all="ignore"):
            return Ridge(Likelihood.of(self.problem), a, s, self.problem.known_scale)

    def marginal(self, direction: bytes) -> Marginal:
        """The law along a vector of length 1, which every question along it shares."""
        if direction not in self._marginals:
            with np.errstate(all="ignore"):
                self._marginals[direction] = marginal(
                    self.ridge, np.frombuffer(direction), self.problem.seed
                )
        return self._marginals[direction]

    def along(self, c: Array) -> RegressionLaw:
        return RegressionLaw(self.ridge, c, self.marginal)

    def scale(self) -> Curve:
        return LogScale(self.along(np.eye(1, self.problem.p)), self._scale_estimate)

    def linear(self, c: Array, w: Array) -> Curve:
        return self._apart_from_zeros(super().linear, c, w, 1)

    def standardised(self, c: Array, y: Array) -> Curve:
        return self._apart_from_zeros(super().standardised, c, y, -1)

    def _apart_from_zeros(
        self, curve: Callable[[Array, Array], Curve], c: Array, w: Array, power: int
    ) -> Curve:
        """Where a row of `c` is 0 the location is known, and the answer is ``w * σ**power``."""
        free = c.any(axis=1)
        if free.all():
            return curve(c, w)
        known = w[..., ~free].reshape(1, -1)
        rest = (
            Certain(known[0])
            if self.problem.known_scale
            else ScaleMultiple(self.scale(), known, power)
        )
        if not free.any():
            return rest
        return Gathered(
            [(np.flatnonzero(free), curve(c[free], w[..., free])), (np.flatnonzero(~free), rest)]
        )


def regression_engine(problem: Problem) -> Engine:
    """The exact engine for cells that are each complete or stopped at failures of their own."""
    return RegressionEngine(problem)
