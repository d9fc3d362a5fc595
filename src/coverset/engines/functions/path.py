"""The value of a function ψ at each signed root: the profile likelihood, read from root to value.

Taken this way round, every question has an answer whatever the range of ψ, and a monotone map of ψ
changes nothing. The root t is positive where ψ is above its estimate.
"""

from functools import cached_property

import numpy as np

from coverset.core.experiment import Experiment
from coverset.core.transform import Link
from coverset.engines.functions.ascent import Ended, ascended
from coverset.engines.functions.expansion import expansion, moved
from coverset.engines.functions.product import OfParameters
from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array
from coverset.numerics.ascent import eigen
from coverset.numerics.extent import greatest
from coverset.numerics.roots import bracketed

#: The roots at which ψ is tabulated. The first `USUAL` serve all but extreme levels.
SPACING, USUAL = 0.1875, 23
ROOTS = SPACING * np.arange(45)
#: The distances along a ray at which the likelihood is tried.
_DISTANCES = np.concatenate([[0.0], np.geomspace(0.05, 60, 24), np.geomspace(200, 1e6, 6)])
#: A search starts from the estimate, and from the best points of this many rays.
_RAYS = 2
_NOT_FOUND = (
    "The likelihood could not be maximised for this function. Check that it is smooth, and defined "
    "for every plausible value of its quantities."
)


def awake(part: Experiment, fall: float = 0.02) -> Array:
    """The estimate; or if that is a limit, the point on the way that lies `fall` below it."""
    theta = part.free.theta
    if part.attained[0]:
        return theta
    start = part.from_natural(np.zeros(theta.shape))
    way = start + np.append(0.0, np.geomspace(1e-9, 1, 300))[:, None] * (theta - start)
    return way[[np.argmax(part.likelihood.at(way)[:, 0] > part.free.value - fall)]]


def _finite(values: Array) -> Array:
    return np.clip(values, -1e300, 1e300)


class Path(Link):
    """From t to ψ, by a search at each t. The parts that are `held` stay at their estimates."""

    def __init__(self, psi: OfParameters, tolerance: float, held: Array | None = None) -> None:
        self.psi, self._tolerance, product = psi, tolerance, psi.product
        self._tops = product.tops if held is None else np.where(held, np.inf, product.tops)
        self._base = np.hstack([awake(part) for part in product.bounded_parts])
        self._found: dict[float, tuple[float, Array]] = {}

    @cached_property
    def estimate(self) -> float:
        """ψ at the maximum of the likelihood; or where it is undefined, at a point near it."""
        at_top, near = self.psi(np.vstack([self.psi.product.free.theta, self._base]))
        if np.isnan(near):
            raise AccuracyError("This quantity is not defined at the estimates: it is NaN there.")
        return float(near if np.isnan(at_top) else at_top)

    @cached_property
    def _rays(self) -> tuple[Array, list[Array]]:
        """Directions from the base in each part, (k, R, q), and the roots along them, (R, D)."""
        product = self.psi.product
        here = expansion(self.psi, product.likelihood, self._tops, self._base, np.ones(1))
        bends, axes = eigen(here.information[0])
        axes = (axes / np.sqrt(np.maximum(np.abs(bends), 1.0))[:, None]).mT
        if axes.shape[1] == 2:
            axes = np.hstack([axes, [[0.7, 0.7], [0.7, -0.7]] @ axes])
        rays, roots = np.hstack([axes, -axes]), []
        for part, (likelihood, top) in enumerate(
            zip(product.likelihood.each, self._tops[0], strict=True)
        ):
            points = self._along(part, rays[part][:, None] * _DISTANCES[:, None])
            drops = top - likelihood.at(points.reshape(-1, points.shape[2])).reshape(
                points.shape[:2]
            )
            roots.append(
                np.maximum.accumulate(np.sqrt(2 * np.fmin(np.maximum(drops, 0), 1e4)), axis=1)
            )
        return rays, roots

    def _along(self, part: int, moves: Array) -> Array:
        product = self.psi.product
        at = product.places[part]
        if product.parts[part].ceiling is not None:
            moves = moves / np.maximum(-moves[..., at.stop - at.start - 1, None] / 0.999, 1.0)
        return moved(product, part, self._base[0, at], moves)

    def _starts(self, t: Array) -> Array:
        """For each t the base, and the best points at which one part has the whole fall: (S, T, q).

        These find a maximum that no slope leads to, such as one of several ways to fail a system.
        """
        points = []
        for part, (rays, roots) in enumerate(zip(*self._rays, strict=True)):
            lengths = [0 * t, *(np.interp(np.abs(t), along, _DISTANCES) for along in roots)]
            moves = np.array(lengths)[..., None] * np.vstack([rays[:1], rays])[:, None]
            points.append(self._along(part, moves))
        if np.isinf(self.estimate):
            # ψ is level here, and a straight ray may leave the ridge before it finds a slope.
            more = [part.landmarks(np.abs(t)) for part in self.psi.product.parts]
            most = max(map(len, more))
            points = [
                np.vstack([own, added, own[:1].repeat(most - len(added), axis=0)])
                for own, added in zip(points, more, strict=True)
            ]
        values = np.fmax(np.sign(t) * self.psi.one_at_a_time(self.psi.variables(points)), -np.inf)
        ray, each = values.argmax(axis=1), values.max(axis=1)
        starts = np.tile(self._base, (1 + min(_RAYS, len(points)), len(t), 1))
        for start, chosen in zip(starts[1:], np.argsort(-each, axis=0), strict=False):
            for part in np.unique(chosen):
                rows = np.flatnonzero(chosen == part)
                start[rows, self.psi.product.places[part]] = points[part][ray[part, rows], rows]
        return starts

    def _search(self, t: Array) -> None:
        known, data = np.array(list(self._found)), self.psi.product.likelihood
        nearest = known[np.abs(known - t[:, None]).argmin(axis=1)]
        if self.psi.product.ample and (np.abs(t - nearest) < np.abs(t) / 3).all():
            starts = np.array([[self._found[root][1] for root in nearest.tolist()]])
        else:
            starts = self._starts(t)
        each = np.tile(t, len(starts))
        points = starts.reshape(len(each), -1)
        found = ascended(
            self.psi, data, self._tops, points, np.sign(each), each**2 / 2, self._tolerance
        )
        usable = found.settled | (found.slack > -0.05 * np.maximum(each**2 / 2, 1.0))
        values = np.where(usable, np.fmax(found.value, -np.inf), -np.inf).reshape(-1, len(t))
        best = values.argmax(axis=0) * len(t) + np.arange(len(t))
        if not usable[best].all():
            raise AccuracyError(_NOT_FOUND)
        ends = Ended(*(part[best] for part in found))
        for root, theta, value in zip(t.tolist(), ends.theta, ends.value, strict=True):
            self._found[root] = np.sign(root) * value, theta
        for root, theta in zip(t[~ends.settled].tolist(), ends.theta[~ends.settled], strict=True):
            for sign in self._poles(theta):
                self._found[sign * abs(root)] = sign * np.inf, theta

    def _poles(self, theta: Array) -> list[int]:
        """The signs with which ψ grows without bound near a `theta` at which a search stalled.

        A ratio whose denominator can be 0 has both, and so no end on either side (Fieller).
        """

        def unbounded(sign: int) -> bool:
            def along(shares: Array) -> Array:
                return sign * self.psi(self._base + shares.T * (theta - self._base))

            return greatest(along, np.array([0.9]), np.array([1.05])) == np.inf

        return list(filter(unbounded, (-1, 1)))

    def at(self, t: Array) -> tuple[Array, Array]:
        """ψ and the best θ at each of a list of finite t."""
        self._found[0.0] = self.estimate, self._base[0]
        if new := {abs(root) for root in t.tolist() if root not in self._found}:
            with np.errstate(all="ignore"):
                self._search(np.array([[-root, root] for root in sorted(new)]).ravel())
        values, theta = zip(*map(self._found.__getitem__, t.tolist()), strict=True)
        return np.array(values), np.array(theta)

    def table(self, sign: int, count: int) -> Array:
        """``sign * ψ`` at the first `count` of the `ROOTS` on one side. It never falls."""
        return np.maximum.accumulate(sign * self.at(sign * ROOTS[:count])[0])

    def forward(self, x: Array) -> Array:
        found, inside = np.full(x.shape, np.nan), np.abs(x) <= ROOTS[-1]
        if inside.any():
            found[inside] = self._values(x[inside])
        if (beyond := np.abs(x) > ROOTS[-1]).any():
            found[beyond] = x[beyond] * np.inf
        return found

    def _values(self, t: Array) -> Array:
        return self.at(t)[0]

    def inverse(self, value: Array) -> Array:
        """The t nearest to 0 at which ψ reaches each `value`."""
        found = np.zeros(value.shape)
        for sign in (-1, 1):
            if (side := sign * value > sign * self.estimate).any():
                table = self.table(sign, USUAL)
                if (sign * value[side]).max() > table[-1]:
                    table = self.table(sign, len(ROOTS))
                found[side] = sign * self._placed(sign, sign * table, value[side])
        return found

    def _placed(self, sign: int, table: Array, values: Array) -> Array:
        """The size of t at `values` beyond the estimate, from the `table` of ψ on their side."""
        outer = np.searchsorted(sign * table, sign * values)
        inside, found = outer < len(table), np.full(len(values), np.inf)
        cell, wanted = np.array([outer[inside] - 1, outer[inside]]), _finite(values[inside])
        gaps = sign * (_finite(table[cell]) - wanted)
        found[inside] = self._within(sign, ROOTS[cell], gaps, wanted)
        return found

    def _within(self, sign: int, ends: Array, gaps: Array, wanted: Array) -> Array:
        """The roots between two `ends` each, at which ψ on its scale has `gaps` from `wanted`."""

        def gap(roots: Array) -> Array:
            return sign * (_finite(self.at(sign * roots)[0]) - wanted) + 1e-300

        return bracketed(gap, ends[0], ends[1], gaps[0], gaps[1] + 1e-300, 1e-7)


class Tabulated(Path):
    """The same by interpolation between the `ROOTS`, which is finer than a simulation can tell."""

    def _values(self, t: Array) -> Array:
        found = np.empty(len(t))
        for sign in np.unique(np.where(t < 0, -1, 1)):
            side = (t < 0) == (sign < 0)
            count = USUAL if np.abs(t[side]).max() <= ROOTS[USUAL - 1] else len(ROOTS)
            table = _finite(sign * self.table(sign, count))
            values = np.interp(np.abs(t[side]), ROOTS[:count], table)
            found[side] = np.where(np.abs(values) > 1e280, np.copysign(np.inf, values), values)
        return found

    def _within(self, sign: int, ends: Array, gaps: Array, wanted: Array) -> Array:
        with np.errstate(all="ignore"):
            return ends[0] + SPACING * np.nan_to_num(gaps[0] / (gaps[0] - gaps[1]))
