"""The complete normal linear model, whose conditional law is known in closed form.

With ν residual degrees of freedom, ``s**2 * rss`` is χ²(ν), and given s, A is normal about
``s * c @ coefficients`` with the leverage of c as its variance.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy import special

from coverset.core.curve import Curve, Solution
from coverset.core.guarantee import Guarantee
from coverset.core.questions import Mean, Question
from coverset.core.scored import require_reachable
from coverset.data.standardised import Problem
from coverset.engines.conditional.engine import ConditionalEngine
from coverset.engines.conditional.law import GridLaw, Pivots, Terms, outer_count
from coverset.engines.conditional.regression import RegressionEngine
from coverset.laws import standard as laws
from coverset.models.normal.land import Land
from coverset.models.normal.tolerance import tolerance_factor
from coverset.numerics.arrays import Array, Numbers
from coverset.numerics.grids import DEPTH, log_gamma_span, normalised, unit_grid
from coverset.numerics.incomplete import beta_quantile, gamma_cdf, gamma_quantile, gamma_sf


class NormalPivots(Pivots):
    """At each outer node A is normal. `count` is J."""

    def __init__(self, s: Array, weight: Array, center: Array, width: Array, count: int) -> None:
        self.s, self.weight, self.center, self.width, self._count = s, weight, center, width, count

    def cdf(self, a: Array) -> Terms:
        width = self.width[..., None]
        z = (a - self.center[:, None]) / width
        return Terms(special.ndtr(z), np.exp(-0.5 * z * z) / (np.sqrt(2 * np.pi) * width))

    def nodes(self) -> tuple[Array, Array]:
        z = np.sqrt(2 * DEPTH) * (2 * unit_grid(self._count)[None, None] - 1)
        return self.center[..., None] + self.width[..., None] * z, normalised(-0.5 * z * z)[0]


class NormalLaw(GridLaw):
    """N laws. The arrays have shape (N,), and an infinite `df` stands for a known σ."""

    inner_count = 40

    def __init__(self, center: Array, leverage: Array, rss: Array, df: Array) -> None:
        super().__init__()
        self.size, self.count = len(center), outer_count(df.min())
        self._center, self._width = center[:, None], np.sqrt(np.maximum(leverage, 1e-60))[:, None]
        self._df, self.span = df[:, None], None
        if np.isfinite(df).all():
            self._mode = 0.5 * np.log(df / rss)[:, None]
            low, high = log_gamma_span(self._df / 2)
            self.span = self._mode + low / 2, self._mode + high / 2

    def on(self, index: Array | slice, log_s: Array, log_step: Numbers, inner: int) -> Pivots:
        s, weight = np.exp(log_s), np.ones(log_s.shape)
        if self.span is not None:
            t = 2 * (log_s - self._mode[index])
            weight, _ = normalised(0.5 * self._df[index] * (t - np.expm1(t)) + log_step)
        center, count = s * self._center[index], self.inner_count << inner
        return NormalPivots(s, weight, center, self._width[index], count)


class Student(Curve):
    """``center + error * T``, for Student's T; normal where `df` is infinite."""

    guarantee = Guarantee.EXACT

    def __init__(self, center: Array, error: Array, df: Array) -> None:
        self.center, self.error, self.df = center[:, None], error[:, None], df[:, None]
        self.method = "Student's t" if df[0] < np.inf else "normal pivot"

    def estimate(self) -> Array:
        return self.center[:, 0]

    def tails(self, values: Array) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):
            t = np.nan_to_num((values - self.center) / self.error)
        return special.stdtr(self.df, t), special.stdtr(self.df, -t)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        df = self.df[:1] if len(self.df) == 1 or (self.df == self.df[0]).all() else self.df
        return self.center + self.error * (special.stdtrit(df, tail) * (1 - 2 * np.array(ends)))


class ChiScale(Curve):
    """log σ, from ``rss / σ**2`` ~ χ²(df). `divisor` makes the estimate."""

    guarantee = Guarantee.EXACT
    method = "chi-square pivot"

    def __init__(self, rss: Array, df: Array, divisor: Array) -> None:
        self._half_rss, self._shape, self._divisor = rss[:, None] / 2, df[:, None] / 2, divisor

    def estimate(self) -> Array:
        return 0.5 * np.log(2 * self._half_rss[:, 0] / self._divisor)

    def tails(self, values: Array) -> tuple[Array, Array]:
        x = self._half_rss * np.exp(np.minimum(-2 * values, 600.0))
        return gamma_sf(self._shape, x), gamma_cdf(self._shape, x)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        x = np.concatenate([gamma_quantile(self._shape, tail, not end) for end in ends], axis=1)
        return 0.5 * np.log(self._half_rss / x)


class NormalEngine(ConditionalEngine):
    """Exact inference from the least-squares statistics alone.

    `coefficients` has shape (B, p) and `rss` shape (B,), on the scale of a `Problem`. `problem`
    builds that on demand. Without `log`, the estimate of σ divides by n − p and not by n.
    """

    base = laws.Normal()

    def __init__(
        self,
        coefficients: Array,
        rss: Array,
        units: Numbers,
        known_scale: bool,
        problem: Callable[[], Problem],
        log: bool = False,
    ) -> None:
        self.size, self._problem, self._log = len(rss), problem, log
        self.coefficients, self.rss, self.units = coefficients, rss, np.full(len(rss), units, float)
        self.known_scale = known_scale
        self.df = np.full(len(rss), np.inf) if known_scale else self.units - coefficients.shape[1]

    @classmethod
    def of(cls, problem: Problem) -> "NormalEngine":
        block = problem.rows.observed
        assert block is not None
        units = block.weight.sum(axis=1)
        coefficients = (block.weight * block.y) @ block.x / units[:, None]
        residuals = block.y - coefficients @ block.x.T
        rss = np.vecdot(residuals * residuals, block.weight)
        same = partial(_itself, problem)
        return cls(coefficients, rss, units, problem.known_scale, same, problem.family.log)

    @cached_property
    def problem(self) -> Problem:  # type: ignore[override]
        return self._problem()

    @cached_property
    def maximum(self) -> tuple[Array, Array]:
        s = np.ones(self.size) if self.known_scale else np.sqrt(self.units / self.rss)
        return self.coefficients * s[:, None], s

    def _statistics(self, c: Array) -> tuple[Array, Array, Array, Array]:
        """The centre, the leverage, the rss and the degrees of freedom of each element."""
        leverage = np.vecdot(c, c) / self.units[:, None]
        center = self.coefficients @ c.T
        return center.ravel(), leverage.ravel(), self.rss.repeat(len(c)), self.df.repeat(len(c))

    def _sd(self, rss: Array, df: Array) -> Numbers:
        return 1.0 if self.known_scale else np.sqrt(rss / df)

    def along(self, c: Array) -> NormalLaw:
        return NormalLaw(*self._statistics(c))

    def scale(self) -> Curve:
        return ChiScale(self.rss, self.df, self.units if self._log else self.df)

    def linear(self, c: Array, w: Array) -> Curve:
        if w.any() and not self.known_scale:
            return super().linear(c, w)
        center, leverage, rss, df = self._statistics(c)
        return Student(center + np.tile(w, self.size), np.sqrt(leverage) * self._sd(rss, df), df)

    def future(self, c: Array, of: int, order: int) -> Curve:
        if of > 1:
            return super().future(c, of, order)
        center, leverage, rss, df = self._statistics(c)
        return Student(center, np.sqrt(1 + leverage) * self._sd(rss, df), df)

    def tolerance(self, c: Array, content: float, level: float) -> Solution:
        require_reachable(1 - level)
        center, leverage, rss, df = self._statistics(c)
        half = tolerance_factor(leverage, df, content, level) * self._sd(rss, df)
        ends = np.stack([center - half, center + half], axis=1)[:, None]
        return Solution(ends, (), 0.0, "normal tolerance factor, by quadrature", Guarantee.EXACT)

    def curve(self, question: Question) -> Curve | None:
        if not isinstance(question, Mean):
            return super().curve(question)
        points = question.points
        center, leverage, rss, df = self._statistics(question.c)
        spread, units = self.problem.spread[:, 0].repeat(points), self.units.repeat(points)
        return Land(center, leverage, rss, df[0], spread, units)

    def band(self, c: Array, w: float, level: float) -> Solution:
        if w == 0 or self.known_scale:
            return self._scheffe(c, w, level)
        return RegressionEngine(self.problem).band(c, w, level)

    def _scheffe(self, c: Array, w: float, level: float) -> Solution:
        """It holds along the design's whole row space, and so more than holds at the points."""
        p, df = c.shape[1], self.df[0]
        if self.known_scale:
            square = 2 * gamma_quantile(p / 2, level)
        else:
            share = beta_quantile(p / 2, df / 2, level)
            square = self.rss[0] * share / beta_quantile(df / 2, p / 2, level, upper=True)
        half = np.sqrt(square * np.vecdot(c, c) / self.units)[:, None, None]
        ends = (c @ self.coefficients[0] + w)[:, None, None] + half * np.array([-1.0, 1.0])
        method = "Working–Hotelling–Scheffé band, which holds at every point at once"
        return Solution(ends, (), 0.0, method, Guarantee.CONSERVATIVE)


def _itself(problem: Problem) -> Problem:
    return problem
