"""The plausibility curve of one quantity, from calibrated tests on a lattice of values.

A search for a bound descends one fixed binary tree of the lattice, and each node's p-value is held
between those of its ancestors. So the curve is monotone on each side whatever the simulation's
noise, intervals nest, and an interval is exactly where the plausibility exceeds α.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from coverset.core.arguments import Side
from coverset.core.curve import ENDS, Curve, Solution
from coverset.core.guarantee import Guarantee
from coverset.engines.likelihood.hypotheses import UNBOUNDED, Hypotheses
from coverset.engines.likelihood.importance_sampling import Pool, PValue, Tested
from coverset.engines.likelihood.tested_values import FARTHEST, FLAT, Branch, branches
from coverset.numerics.arrays import Array


class Settings(NamedTuple):
    samples: int
    margin: float
    """Standard errors added to each p-value."""
    spacing: float
    """The step in the root between nodes."""
    lag: int
    """Nodes by which p-values are moved outward. With 1, interpolation never lowers one."""


class Mixture(NamedTuple):
    tilts: tuple[float, ...]
    """Where its laws lie, as shares of the root that it serves."""
    shares: tuple[float, ...]
    """The samples of each, as shares of the usual number."""


#: The mixtures for the first band of roots, for the further bands, and for one value alone.
_NEAR = Mixture((0.0, 0.45, 0.9), (0.7, 0.2, 0.1))
_FAR = Mixture((0.0, 0.15, 0.3, 0.45, 0.6, 0.8), (1.5, 1.0, 1.0, 1.0, 1.0, 0.5))
_OWN = Mixture((0.0, 0.45, 1.0), (2 / 3, 2 / 3, 2 / 3))
_SETTINGS = {
    Guarantee.CONSERVATIVE: Settings(3000, 2.4, 1 / 48, 1),
    Guarantee.APPROXIMATE: Settings(1200, 1.0, 1 / 5, 0),
}
#: One simulation serves the roots up to 3, and one each further band of this width.
_BAND = 1.5
#: The tails of the usual intervals, the commonest first.
_USUAL = (0.025, 0.05, 0.005, 0.1, 0.01, 5e-4, 0.25)
#: An interval reaches at least this share of the way to the large-sample bound, in the root.
LEAST_REACH = 0.7
#: A p-value that keeps this share of itself at four times the distance is taken to fall no further.
_LEVEL = 0.6
Pools = dict[int, Pool]


class Tail:
    """The falling p-values on one side of the estimate. `sign` is that of the root there."""

    def __init__(self, hypotheses: Hypotheses, branch: Branch, sign: int, seed: int) -> None:
        self.hypotheses, self.branch, self.sign, self.seed = hypotheses, branch, sign, seed
        self.settings = _SETTINGS[hypotheses.guarantee]
        least = 1 if hypotheses.regular else 4
        self.values, self.roots = branch.nodes(
            self.settings.spacing, least, integer=hypotheses.integer
        )
        self._found: dict[int, PValue] = {}

    @cached_property
    def _observed(self) -> tuple[Array, Array]:
        """The exact roots and null laws at the usual nodes, in one fit unless the data are long."""
        together = self.settings.lag or self.hypotheses.width < 100
        values = self.values[self.roots < 4 * bool(together)]
        return self.hypotheses.observed(values) if len(values) else (values, values)

    @cached_property
    def _atom(self) -> Array | None:
        """The root of a likely outcome, such as no failure, at the usual nodes."""
        roots = self._observed[0]
        wanted = self.settings.lag and len(roots)
        return self.hypotheses.atom(self.values[: len(roots)]) if wanted else None

    @cached_property
    def _reach(self) -> list[int]:
        """The nodes at which that outcome becomes as extreme as the data."""
        if self._atom is None:
            return []
        ahead = self.sign * (self._atom - self._observed[0]) > -FLAT
        return [int(node) + 1 for node in np.flatnonzero(ahead[1:] & ~ahead[:-1])]

    def _ranked_first(self, node: int) -> tuple[float, ...]:
        """`Model.ranked_first` at a node, if that outcome lies on the side of the data."""
        if self._atom is None:
            return ()
        atom = self._atom[node:]
        further = atom if len(atom) else self.hypotheses.atom(self.values[node : node + 1])
        if further is None or self.sign * further[0] <= FLAT:
            return ()
        return self.hypotheses.model.ranked_first(further[0])

    @cached_property
    def _marks(self) -> list[int]:
        """The first nodes past 16, 64, 256, ... standard errors, where the root is not small."""
        if not self.hypotheses.levels_off:
            return []
        distances = -self.sign * (self.values - self.hypotheses.centre) / self.hypotheses.unit
        nodes = np.unique(np.searchsorted(distances, 4.0 ** np.arange(2, 12)))
        return [int(node) for node in nodes if node < len(self.roots) and self.roots[node] > 2]

    def _least(self, root: float) -> float:
        """The p-value below which values of the nuisance parameter need not be looked at."""
        return 0.2 * special.ndtr(-(3.0 if root >= UNBOUNDED else min(root, FARTHEST)))

    def _pool(self, mixture: Mixture, root: float, own: tuple[float, Array] | None = None) -> Pool:
        """A simulation for roots up to `root`. Its last laws are those of `own` null, if given."""
        hypotheses, branch = self.hypotheses, self.branch
        places = np.abs(branch.roots - root * np.array(mixture.tilts)[:, None]).argmin(axis=1)
        laws = [(branch.values[place], branch.theta(place)) for place in places]
        if own is not None:
            laws = [own] * len(laws) if root >= UNBOUNDED else [*laws[:-1], own]
        laws = [hypotheses.stand_in(law[0]) or law for law in laws]
        least, size = self._least(0.9 * root) / 2, self.settings.samples * hypotheses.effort
        points, pairs = [], []
        for rank, ((value, theta), share) in enumerate(zip(laws, mixture.shares, strict=True)):
            # The laws at the estimate reach further along the nuisance parameter than the nulls.
            sweep = hypotheses.nuisance(value, theta, least if rank else 1e-3 * least)[0]
            points.append(_thinned(sweep, rank) if len(sweep) else theta[None])
            pairs.append(np.full(len(points[-1]), int(size * share / (2 * len(points[-1])))))
        return Pool(hypotheses, np.vstack(points), np.concatenate(pairs), self.seed)

    def _tested(self, node: int, pools: Pools) -> PValue:
        if node not in self._found:
            value = self.values[node]
            roots, theta = (column[node:] for column in self._observed)
            if not len(roots):
                roots, theta = self.hypotheses.observed(self.values[node : node + 1])
            root, null = self.sign * roots[0], theta[0]
            if root <= FLAT:
                return PValue(0.5 if self.hypotheses.regular else 1.0, 0.0)
            if self.hypotheses.regular:
                band = int(max(min(self.roots[node], FARTHEST) / _BAND, 1))
                if band not in pools:
                    pools.clear()
                    pools[band] = self._pool(_NEAR if band == 1 else _FAR, (band + 1) * _BAND)
                pool = pools[band]
            else:
                pool = self._pool(_OWN, root, (value, null))
            other = self.hypotheses.stand_in(value)
            value, null = other or (value, null)
            tested, first = Tested(value, roots[0], null), self._ranked_first(node)
            found = pool.p_value(tested, self._least(root), self.settings.margin, first)
            # A stand-in's samples may be too few in a far tail to show it at all.
            reach = 1.0 if other else LEAST_REACH
            floor = 3 / pool.size if root >= UNBOUNDED else special.ndtr(-root / reach)
            raised = min(self.hypotheses.allowance * found.value, 1.0)
            self._found[node] = PValue(max(raised, floor), found.error)
        return self._found[node]

    def _p_value(self, node: int, pools: Pools) -> PValue:
        node = max(node - self.settings.lag, 0)
        # Where the p-value has levelled off, the seed would decide where it crosses a level.
        for inner, outer in pairwise(self._marks):
            if inner < node and self._tested(outer, pools).value > (
                _LEVEL * self._tested(inner, pools).value
            ):
                node = inner
        return max(self._tested(at, pools) for at in {node, *self._reach} if at >= node)

    def _split(self, inner: int, outer: int, high: float, low: float, depth: int) -> int:
        """The node that parts two others, given their p-values. It never depends on the level.

        It is where the commonest tail between those p-values is expected, so that the usual
        intervals take few tests.
        """
        tail = next((tail for tail in _USUAL if low <= tail < high), None)
        if tail is None or depth >= 7 or self.roots[-1] >= UNBOUNDED:
            return (inner + outer) // 2
        score, (at_inner, at_outer) = -special.ndtri(tail), -_score(np.array([high, low]))
        if inner < 0:
            root = 2.2 if outer == len(self.roots) else self.roots[outer] + score - at_outer
        elif outer == len(self.roots) or not low:
            root = self.roots[inner] + 1.1 * (score - at_inner) + 0.02 * 2**depth * (depth > 1)
        else:
            root = np.interp(score, [at_inner, at_outer], self.roots[[inner, outer]])
        node = int(np.searchsorted(self.roots, root))
        return min(max(node, inner + 1), outer - 1)

    def _descend(
        self, outward: Callable[[int, float], bool], pools: Pools
    ) -> Iterator[tuple[int, PValue, PValue]]:
        """Narrow down on a cell: its inner node, and the p-values at its two ends.

        `outward` tells from a node and its p-value whether the search goes on beyond that node.
        """
        inner, outer, depth = -1, len(self.values), 0
        high, low = PValue(1.0, 0.0), PValue(0.0, 0.0)
        while outer - inner > 1:
            node = self._split(inner, outer, high.value, low.value, depth)
            depth += 1
            found = self._p_value(node, pools)
            found = found._replace(value=min(max(found.value, low.value), high.value))
            if outward(node, found.value):
                inner, high = node, found
            else:
                outer, low = node, found
            yield inner, high, low

    def bound(self, tail: float) -> tuple[float, float]:
        """Where the p-value falls to `tail`, and the simulation error of the p-value there."""
        *_, (inner, high, low) = self._descend(lambda _, found: found > tail, {})
        if inner < 0 or inner == len(self.values) - 1:
            return (self.values[0] if inner < 0 else -self.sign * np.inf), max(
                high.error, low.error
            )
        scores = _score(np.array([high.value, tail, low.value]))
        share = (scores[0] - scores[1]) / max(scores[0] - scores[2], 1e-300)
        first, second = self.values[inner : inner + 2]
        return first + share * (second - first), max(high.error, low.error)

    def narrowing(self, value: float, pools: Pools) -> Iterator[tuple[float, float]]:
        """Ever closer lower and upper limits on the p-value of `value`. The last two are equal."""
        distance, places = -self.sign * value, -self.sign * self.values
        if distance <= places[0]:
            yield 1.0, 1.0
            return
        for cell in self._descend(lambda node, _: places[node] < distance, pools):
            inner, high, low = cell
            yield low.value, high.value
        if inner == len(places) - 1:
            ruled_out = np.isinf(value) and FARTHEST <= self.roots[-1] < UNBOUNDED
            yield (0.0, 0.0) if ruled_out else (high.value, high.value)
            return
        scores = _score(np.array([high.value, low.value]))
        found = float(special.ndtr(np.interp(distance, places[inner : inner + 2], scores)))
        yield found, found


def _thinned(sweep: Array, start: int) -> Array:
    """Every other law of a sweep and both its ends: laws that far apart still overlap."""
    return (
        sweep
        if len(sweep) <= 4
        else np.vstack([sweep[0], sweep[1 + start % 2 : -1 : 2], sweep[-1]])
    )


def _score(p: Array) -> Array:
    return np.clip(special.ndtri(p), -37.0, 8.0)


class Calibrated(Curve):
    """The curve of one quantity. Beyond the estimate a one-sided plausibility is 1."""

    def __init__(self, hypotheses: Hypotheses, seed: int) -> None:
        self.hypotheses, self.seed, self.guarantee = hypotheses, seed, hypotheses.guarantee
        self.method = f"likelihood ratio calibrated by simulation; {hypotheses.basis}"
        self.why_open = hypotheses.model.why_open

    def branches(self) -> tuple[Branch | None, Branch | None]:
        """The tested values below and above the estimate."""
        return branches(self.hypotheses)

    @cached_property
    def sides(self) -> list[Tail | None]:
        """The lower and the upper tail. One that the data cannot bound at any level is None."""
        each = zip(self.branches(), (1, -1), strict=True)
        return [
            Tail(self.hypotheses, branch, sign, self.seed)
            if branch and sign * self.hypotheses.estimate > -np.inf
            else None
            for branch, sign in each
        ]

    def estimate(self) -> Array:
        return np.array([self.hypotheses.estimate])

    def tails(self, values: Array) -> tuple[Array, Array]:
        found = np.ones((2, *values.shape))
        for end, tail in enumerate(self.sides):
            pools: Pools = {}
            for index in np.argsort(values[0]) if tail else ():
                assert tail is not None
                *_, (found[end, 0, index], _) = tail.narrowing(values[0, index], pools)
        return found[0], found[1]

    def _tails_anywhere(self, values: Array) -> tuple[Array, Array]:
        return self.tails(values)

    def _ends(self, tail: float, ends: tuple[int, ...]) -> Array:
        """The bounds and their simulation errors, shape (2, len(ends))."""
        sides = [(self.sides[end], (2 * end - 1) * np.inf) for end in ends]
        return np.array([side.bound(tail) if side else (far, 0.0) for side, far in sides]).T

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return self._ends(tail, ends)[:1]

    def solve(self, alpha: float, side: Side) -> Solution:
        bounds, errors = self._ends(alpha / len(ENDS[side]), ENDS[side])
        error = float(np.linalg.norm(errors))
        return Solution(self.pieces(bounds[None], side), self.open_notes(bounds), error)
