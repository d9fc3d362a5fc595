"""An exact test of the parameters when every unit's end, or detection limit, was planned.

It tells which values of the nuisance parameter the supremum must cover. It joins two tests by
Bonferroni's rule. The number of recorded values has tails no heavier than a binomial's (Hoeffding,
1956). Given which units were recorded, each one's ``F(y) / F(end)`` is uniform, so minus the sum of
the logs is gamma. Under a detection limit the survival function takes the place of F.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import special

from coverset.engines.calibrated.model import Fitted
from coverset.engines.likelihood import maximum_of
from coverset.engines.plan import Windows
from coverset.engines.problem import Problem
from coverset.engines.resample import Simulator
from coverset.engines.rows import Block, Rows
from coverset.engines.surface import Surface
from coverset.numerics.arrays import Array

_MOVES = np.sinh(np.linspace(-1, 1, 61) * np.arcsinh(25 / 0.05)) * 0.05
_MOST_POINTS = 24
#: With more recorded values than this, no plausible law gives the empty outcome a chance of note.
_SOME = 30


class Screen:
    """The test for one sample of a planned design."""

    def __init__(self, problem: Problem, simulator: Simulator) -> None:
        plan, sample, law = simulator.plan, problem.sample, problem.family.law
        assert isinstance(plan, Windows)
        assert problem.design.end is not None
        self.law, self.known_scale = law, problem.known_scale
        self.limit = problem.design.kind == "limit"
        self.units, self.x = plan.units, simulator.x[plan.cell]
        self.ends = plan.edges[:, 1 if self.limit else -2]
        seen = (sample.observed & (sample.count > 0)).ravel()
        self.count, self.seen_x = sample.count.ravel()[seen], problem.x[seen]
        ends = np.broadcast_to(problem.design.end, sample.lower.shape)
        self.seen = [problem.standardised(t)[0, seen] for t in (sample.lower, ends)]
        self.recorded = float(self.count.sum())

    def _log_chance(self, theta: Array, y: Array, x: Array) -> Array:
        """The log of the chance to be recorded by `y`, shape (K, len(y))."""
        z = y - theta @ x.T if self.known_scale else theta[:, -1:] * y - theta[:, :-1] @ x.T
        return self.law.logsf(z) if self.limit else self.law.logcdf(z)

    def p_values(self, theta: Array) -> Array:
        """The p-value of each row of `theta`."""
        total, recorded = self.units.sum(), self.recorded
        share = np.exp(self._log_chance(theta, self.ends, self.x)) @ self.units / total
        share, least = np.minimum(share, 1.0), np.ones(len(theta))
        if recorded < total:
            least = special.betainc(total - recorded, recorded + 1, 1 - share)
        if recorded:
            least = np.minimum(least, special.betainc(recorded, total - recorded + 1, share))
            values, ends = (self._log_chance(theta, y, self.seen_x) for y in self.seen)
            spent = np.maximum((ends - values) @ self.count, 0.0)
            tails = special.gammainc(recorded, spent), special.gammaincc(recorded, spent)
            least = np.minimum(least, np.minimum(*tails))
        return np.minimum(4 * np.nan_to_num(least), 1.0)

    def sweep(self, curve: Callable[[Array], Array], least: float) -> tuple[Array, Array]:
        """Points of a `curve` of θ, a standard error apart, that span its p-values from `least` up."""
        with np.errstate(all="ignore"):
            # With nothing recorded no scale is ruled out, and the null laws settle within this range.
            moves = _MOVES if self.recorded else np.linspace(-10, 10, 81)
            inside = np.flatnonzero(self.p_values(curve(moves)) >= least)
            if not len(inside):
                return curve(moves[:0]), moves[:0]
            moves = np.linspace(
                *moves[np.clip([inside[0] - 1, inside[-1] + 1], 0, len(moves) - 1)], 80
            )
            theta = curve(moves)
            found = self.p_values(theta)
            inside = np.flatnonzero(found >= min(least, found.max()))
            span = slice(max(inside[0] - 1, 0), inside[-1] + 2)
            length = np.append(0.0, np.cumsum(self._distances(theta[span])))
            size = int(np.clip(np.ceil(length[-1]) + 1, 2, _MOST_POINTS))
            moves_kept = np.interp(np.linspace(0, length[-1], size), length, moves[span])
            return curve(moves_kept), np.exp(np.interp(moves_kept, moves, np.log(found + 1e-300)))

    def _distances(self, theta: Array) -> Array:
        """About how many standard errors lie between neighbouring rows of `theta`."""
        angles = np.arcsin(np.exp(0.5 * self._log_chance(theta, self.ends, self.x)))
        squares = 4 * np.diff(angles, axis=0) ** 2 @ self.units
        if self.recorded:
            values, ends = (self._log_chance(theta, y, self.seen_x) for y in self.seen)
            spent = np.log(np.clip((ends - values) @ self.count, 1e-300, 1e300))
            squares += self.recorded * np.diff(spent) ** 2
        elif not self.known_scale:
            squares += 0.1 * np.diff(np.log(theta[:, -1])) ** 2
        return np.sqrt(np.nan_to_num(squares)) + 1e-9

    @cached_property
    def blank(self) -> tuple[Surface, Fitted] | None:
        """The likelihood and the fit of the outcome in which nothing is recorded, if it matters."""
        if not 0 < self.recorded <= _SOME or not np.isfinite(self.ends).all():
            return None
        block = Block(self.ends[None], self.units[None], self.x)
        rows = Rows(None, None, block) if self.limit else Rows(None, block)
        found = maximum_of(self.law, rows, self.known_scale)
        theta = found.a if self.known_scale else found.theta
        return Surface.of(self.law, rows, self.known_scale), Fitted(theta, *found[2:])
