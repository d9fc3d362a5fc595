"""The search for the parameter values at which a user's model comes near the data."""

from typing import NamedTuple

import numpy as np
from scipy import special

from coverset.engines.association.scan import (
    MOST_NODES,
    OSCILLATES,
    changing,
    dipping,
    refined,
    steep,
)
from coverset.engines.association.statistic import Statistic
from coverset.engines.association.walk import Walk
from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array

_MOST_SIMULATED = 10_000
#: Where a cell is split. The shares are uneven, so that no period can hide behind them.
_BETWEEN = np.array([0.31, 0.64])


def checked(statistic: Statistic, theta: Array, found: Array) -> Array:
    """`found`, or the user's error if it is NaN for a row of `theta`."""
    bad = np.isnan(found).reshape(len(theta), -1).any(axis=1)
    if bad.any():
        raise statistic.failure(theta[bad.argmax()])
    return found


class Line:
    """The values of one parameter through `point`, with the others held."""

    def __init__(self, statistic: Statistic, point: Array, index: int) -> None:
        self._pilot, self._point, self._index = statistic.pilot(), point, index
        self._support = statistic.support
        #: A normal score at which the data have become impossible, as far as can be told.
        self.limit = 6.0
        if statistic.draws:
            self.limit = float(-special.ndtri(20 / self._pilot.draws) - 1e-6)
        #: The part of the support that the last search covered, if it had to leave some out.
        self.partial: tuple[float, float] | None = None

    def points(self, values: Array) -> Array:
        theta = np.tile(self._point, (len(values), 1))
        theta[:, self._index] = values
        return theta

    def _scores(self, values: Array) -> Array:
        return self._pilot.scores(self.points(values))

    def _resolved(self, nodes: Array, z: Array) -> tuple[Array, Array]:
        if self._pilot.draws:
            return refined(self._scores, nodes, z, lambda z: steep(z, 0.8), _MOST_SIMULATED)
        kept = changing(np.nan_to_num(z, nan=99.0)) | np.isnan(z).any(axis=1)
        return refined(self._scores, nodes[kept], z[kept], lambda z: steep(z, 0.3))

    def _with(self, nodes: Array, z: Array, new: Array) -> tuple[Array, Array]:
        if not len(new := np.setdiff1d(new, nodes)):
            return nodes, z
        at = nodes.searchsorted(new)
        return self._resolved(np.insert(nodes, at, new), np.insert(z, at, self._scores(new), 0))

    def nearest(self, density: int = 6, whole: bool = False) -> tuple[Array, Array]:
        """Nodes that resolve u, with its normal scores, which may be NaN.

        A simulator is followed only a little past the first values that fit, unless `whole`.
        """
        nodes = self._support.ladder(self._index, density)
        if not self._pilot.draws:
            return self._resolved(nodes, self._scores(nodes))
        ends = self._support.low[self._index], self._support.high[self._index]
        walk = Walk(self._scores, nodes, self._point[self._index], self.limit)
        walk.past_the_data()
        self.partial = None if not whole or walk.to_the_ends(*ends) else walk.span
        return self._resolved(*walk.seen())

    def everywhere(self, density: int = 6) -> tuple[Array, Array]:
        """Likewise, with every place found at which the law comes back to the data."""
        nodes, z = self.nearest(density, whole=True)
        ladder = self._support.ladder(self._index, 6)
        ladder = ladder[(ladder >= nodes[0]) & (ladder <= nodes[-1])]
        nodes, z = self._with(nodes, z, self._dips(ladder))
        # A law that has come back once may do so often, and between any two nodes.
        found = 1
        while (visits := len(self.visits(z))) > found:
            ladder = np.union1d(ladder, ladder[:-1, None] + np.diff(ladder)[:, None] * _BETWEEN)
            if len(ladder) > (_MOST_SIMULATED if self._pilot.draws else MOST_NODES):
                raise AccuracyError(OSCILLATES)
            nodes, z = self._with(nodes, z, np.union1d(ladder, self._dips(ladder)))
            found = visits
        return nodes, z

    def _dips(self, ladder: Array) -> Array:
        """Further nodes, where the law comes toward the data and turns back unseen."""

        def offsets(values: Array) -> Array:
            found = self._pilot.offsets(self.points(values))
            if self._pilot.draws:
                # Among the data an offset is mostly noise, and u shows all there is to see.
                return np.where(np.abs(self._scores(values)) < 1, 0.0, found)
            return found

        most = _MOST_SIMULATED if self._pilot.draws else MOST_NODES
        return np.setdiff1d(refined(offsets, ladder, offsets(ladder), dipping, most)[0], ladder)

    def visits(self, z: Array) -> list[int]:
        """The best node of each separate stretch on which the law comes near the data."""
        depth = np.nan_to_num(np.abs(z).max(axis=1), nan=np.inf)
        stretches = np.split(np.arange(len(z)), np.flatnonzero(depth >= self.limit))
        best = [int(one[depth[one].argmin()]) for one in stretches if len(one)]
        return [index for index in best if depth[index] < self.limit - 0.3]


class Survey(NamedTuple):
    """What the search found, for a model of one parameter."""

    nodes: Array
    """Values of the parameter that resolve u."""
    scores: Array
    """The normal scores of u there."""
    partial: tuple[float, float] | None
    """The part of the support that was searched, if some had to be left out."""


def refuse_atom_anywhere(statistic: Statistic, line: Line, index: int = 0) -> None:
    """Where nothing fits, look for an atom: at the top of one, u is 1 whatever the parameter."""
    statistic.refuse_atom(line.points(statistic.support.ladder(index, 1)))


def surveyed(statistic: Statistic) -> Survey:
    """Search the support of a model of one parameter, and verify the model where it fits."""
    support = statistic.support
    around = support.working(support.start()) + np.array([[0.0], [-1.0], [1.0]])
    statistic.verify(support.values(around), False)
    line = Line(statistic, support.start(), 0)
    nodes, z = line.everywhere(statistic.density)
    if not (statistic.draws or statistic.step or (np.abs(z) < 6).any()):
        refuse_atom_anywhere(statistic, line)
        # Before the data are called impossible, look for a narrow dip between the nodes.
        nodes, z = line.nearest(1000)
    known = ~np.isnan(z).any(axis=1)
    depth = np.abs(z).max(axis=1)
    near = depth < line.limit
    # The function may fail where the data are already impossible, but not next to where they fit.
    before = known.cumsum()
    beside = np.append(near[known], False)[before] | np.insert(near[known], 0, False)[before]
    failed = ~known & ~support.remote(nodes)
    statistic.excuse(nodes[failed, None])
    harmful = failed & (beside | ~near.any())
    if harmful.any() or not known.any():
        nearest = np.where(harmful, np.abs(nodes - support.start()), np.inf).argmin()
        raise statistic.failure(nodes[nearest, None])
    # Remote values serve only where the unit of the parameter leaves no others.
    usual = near & ~support.remote(nodes)
    if not usual.any():
        usual = near & (nodes != support.low) & (nodes != support.high) & (nodes != 0)
    typical = np.flatnonzero(usual & (depth < 2))
    if len(typical):
        statistic.verify(
            nodes[typical[np.linspace(0, len(typical) - 1, 3).astype(int)], None], True
        )
    elif near.any():
        statistic.refuse_atom(nodes[[np.nanargmin(depth)], None])
    nodes, z = nodes[known], z[known]
    if not statistic.draws:
        return Survey(nodes, z, None)
    kept = changing(np.round(z, 1))
    return Survey(nodes[kept], z[kept], line.partial)
