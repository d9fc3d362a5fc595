"""Likelihood ordering (Feldman and Cousins) for a user's model of one statistic."""

from collections.abc import Callable

import numpy as np
from scipy import special

from coverset.engines.association.link import Association
from coverset.engines.association.statistic import Statistic
from coverset.engines.association.survey import checked
from coverset.errors import AccuracyError, DataError
from coverset.numerics.arrays import Array
from coverset.numerics.roots import bracketed, crossing

_GOLDEN = (np.sqrt(5) - 1) / 2
_TIE = 1e-7
_MOST_VALUES = 4000


class LikelihoodOrdering:
    """The chance of a likelihood ratio no larger than the observed one, at each parameter.

    u must be monotone in the parameter, in the `direction` given. `nodes` span the support.
    """

    def __init__(self, statistic: Statistic, nodes: Array, direction: int) -> None:
        if statistic.draws:
            raise DataError(
                "constraint='likelihood' needs a density, which a simulator does not give. Use "
                "constraint='condition', or state the model with cdf= or association=."
            )
        if statistic.step and isinstance(statistic, Association):
            raise DataError(
                "To rank a discrete statistic by likelihood, state the model with cdf=."
            )
        self._statistic, self._nodes, self._direction = statistic, nodes, direction
        t = statistic.t.item()
        self._scale = self._spread(t)
        likelihood = self._log_density(np.array(t), nodes, np.array(self._scale))
        if not likelihood.max() > -600:
            raise AccuracyError("The data are too far outside the support to rank by likelihood.")
        drop = np.sqrt(2 * (likelihood.max() - likelihood))
        root = drop * np.sign(np.arange(len(nodes)) - likelihood.argmax())
        chosen = np.unique(np.abs(root - np.linspace(-6, 6, 7)[:, None]).argmin(axis=1))
        grid = self._quantiles(nodes[chosen], np.linspace(-6, 6, 25))
        grid = np.unique(np.append(grid, np.linspace(t, np.median(grid), 12)))
        if statistic.step:
            first, last = np.rint((grid[[0, -1]] - t) / statistic.step)
            if last - first > _MOST_VALUES:
                raise AccuracyError("The statistic has too many likely values to rank them all.")
            self._grid = t + statistic.step * np.arange(first, last + 1)
        else:
            grid = grid[np.abs(grid - t) > 1e-3 * self._scale][::2]
            self._grid = np.union1d(grid, t)
        self._width = np.gradient(self._grid) if len(self._grid) > 1 else np.ones(1)
        self._observed = int(np.abs(self._grid - t).argmin())
        self._best, self._top = self._maxima()

    def _span(self, t: Array, theta: Array) -> tuple[Array, Array]:
        """``P(T < t)`` and ``P(T <= t)``, or their mirror images, for arguments that broadcast."""
        t, theta = np.broadcast_arrays(t, theta)
        low, high = self._statistic.span_at(t.reshape(-1, 1), theta.reshape(-1, 1))
        # Beyond the range of the statistic, a formula may fail where its tail has run out.
        past = 1.0 * (self._rising * (t.reshape(-1, 1) - self._statistic.t) > 0)
        return tuple(np.where(np.isnan(u), past, u).reshape(t.shape) for u in (low, high))  # type: ignore[return-value]

    def _spread(self, t: float) -> float:
        """A length over which the statistic's law changes, near where it fits best."""
        statistic, theta = self._statistic, self._nodes[:, None]
        best = theta[np.abs(checked(statistic, theta, statistic.scores(theta))).argmin()]
        self._rising = statistic.rising(best)
        return statistic.step or float(np.ptp(self._quantiles(best, np.array([-0.5, 0.5]))))

    def _quantiles(self, theta: Array, scores: Array) -> Array:
        t, step = self._statistic.t.item(), self._statistic.step

        def gap(x: Array) -> Array:
            low, high = self._span(t + (step * np.rint(x / step) if step else x), theta[:, None])
            return self._rising * ((low + high) / 2 - special.ndtr(scores))

        size = step or abs(t) or 1.0
        found = t + crossing(gap, np.zeros((len(theta), len(scores))), 0.1 * size, 1e-9 * size)
        return found[np.isfinite(found)]

    def _log_density(self, t: Array, theta: Array, width: Array) -> Array:
        if self._statistic.step:
            low, high = self._span(t, theta)
            return np.log(np.maximum(high - low, 1e-300))
        t, theta, step = np.broadcast_arrays(t, theta, 2e-3 * width)
        low, high = self._span(np.array([t - step, t + step]), theta)[1]
        return np.log(np.maximum(np.abs(high - low) / step, 1e-300))

    def _maxima(self) -> tuple[Array, Array]:
        """For each value on the grid, the likeliest parameter and the log-density there."""
        nodes = self._statistic.support.ladder(0, 6).clip(*self._nodes[[0, -1]])
        nodes = np.union1d(nodes, self._nodes)
        grid, places = self._grid[:, None], np.arange(len(nodes))

        def gap(place: Array) -> Array:
            low, high = self._span(grid, np.interp(place, places, nodes))
            return self._direction * np.column_stack([high[:, 0] - 1e-3, low[:, 1] - 0.999])

        middle = np.full((len(grid), 2), places[-1] / 2)
        ends = np.interp(crossing(gap, middle, 20.0, 1e-9, (0, places[-1])), places, nodes)
        return _golden(lambda theta: self._log_density(self._grid, theta, self._width), *ends.T)

    def _top_between(self, t: Array, cell: Array) -> Array:
        """The greatest log-density of `t`, from a parabola between the maxima of its cell."""
        first, last, width = self._best[cell], self._best[cell + 1], self._width[cell]
        a, b, c = self._log_density(t, np.array([first, (first + last) / 2, last]), width)
        bend = np.maximum(2 * b - a - c, 1e-300)
        x = np.clip((c - a) / 2, -bend, bend) / bend
        return np.max([a, c, b + x * (c - a) / 2 - bend * x * x / 2], axis=0)

    def __call__(self, theta: Array) -> Array:
        density = self._log_density(self._grid, theta[:, None], self._width)
        ratio = np.minimum(density - self._top, 0.0)
        observed = ratio[:, self._observed] + _TIE
        # A value whose probability is lost in rounding counts as extreme.
        gap = np.where(density > -600, ratio - observed[:, None], -1.0)
        possible = density[:, self._observed] > -600
        if self._statistic.step:
            # The mass beyond each end of the grid goes with that end.
            extreme = np.column_stack([gap, gap[:, [0, -1]]]) <= 0
            low, high = self._span(self._grid[[0, -1]], theta[:, None])
            outside = np.where([self._rising > 0, self._rising < 0], low, 1 - high)
            found = (np.column_stack([np.exp(density), outside]) * extreme).sum(axis=1)
            return np.minimum(found, 1.0) * possible
        row, cell = np.nonzero(np.diff(gap > 0))

        def excess(t: Array) -> Array:
            found = self._log_density(t, theta[row], self._width[cell]) - self._top_between(t, cell)
            return np.minimum(found, 0.0) - observed[row]

        a, b = self._grid[cell], self._grid[cell + 1]
        roots = bracketed(excess, a, b, gap[row, cell], gap[row, cell + 1], 1e-7 * (b - a))
        below = self._span(roots, theta[row])[1]
        below = below if self._rising > 0 else 1 - below
        entered = np.bincount(row, np.where(gap[row, cell] > 0, -below, below), len(theta))
        return np.clip(entered + (gap[:, -1] <= 0), 0.0, 1.0) * possible


def _golden(function: Callable[[Array], Array], a: Array, b: Array) -> tuple[Array, Array]:
    """The peaks of unimodal functions between `a` and `b`, and their heights."""
    ends = np.array([a, b])
    for _ in range(34):
        inner = np.array([b - _GOLDEN * (b - a), a + _GOLDEN * (b - a)])
        left, right = function(inner)
        a, b = np.where(left < right, inner[0], a), np.where(left < right, b, inner[1])
    points = np.vstack([ends, (a + b) / 2])
    values = function(points)
    return np.choose(values.argmax(axis=0), points), values.max(axis=0)
