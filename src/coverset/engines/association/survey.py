"""The search for the parameter values at which a user's model comes near the data."""

from collections.abc import Callable

import numpy as np
from scipy import special

from coverset.engines.association.scan import changing, refined, steep
from coverset.engines.association.statistic import Statistic
from coverset.numerics.arrays import Array

#: A walk goes on for this many steps after the data have become impossible.
_OVERRUN = 5


def checked(statistic: Statistic, theta: Array, found: Array) -> Array:
    """`found`, or the user's error if it is NaN for a row of `theta`."""
    bad = np.isnan(found).reshape(len(theta), -1).any(axis=1)
    if bad.any():
        raise statistic.failure(theta[bad.argmax()])
    return found


def along(statistic: Statistic, point: Array, index: int, density: int = 6) -> tuple[Array, Array]:
    """Nodes along one parameter through `point`, with the normal scores of u, which may be NaN."""
    pilot = statistic.pilot()

    def scores(values: Array) -> Array:
        theta = np.tile(point, (len(values), 1))
        theta[:, index] = values
        return pilot.scores(theta)

    nodes = statistic.support.ladder(index, density)
    if pilot.draws:
        nodes, found = _walked(scores, nodes, point[index], _limit(pilot))
        return refined(scores, nodes, found, lambda z: steep(z, 0.8))
    found = scores(nodes)
    kept = changing(np.nan_to_num(found, nan=99.0)) | np.isnan(found).any(axis=1)
    return refined(scores, nodes[kept], found[kept], lambda z: steep(z, 0.3))


def _limit(statistic: Statistic) -> float:
    """A normal score at which the data have become impossible, as far as can be told."""
    return float(-special.ndtri(20 / statistic.draws) - 1e-6) if statistic.draws else 6.0


def _walked(
    scores: Callable[[Array], Array], nodes: Array, start: float, limit: float
) -> tuple[Array, Array]:
    """Go out both ways from `start`, no further than needed: a simulator can be costly far off."""
    first = int(np.abs(nodes - start).argmin())
    seen, idle, ends = {first: scores(nodes[first : first + 1])[0]}, [0, 0], [first, first]
    while True:
        z = np.array(list(seen.values()))
        # The data have been met once a score has been moderate, or has changed its sign.
        met = (np.abs(z) < limit).any() or ((z > 0).any(axis=0) & (z < 0).any(axis=0)).any()
        room = [ends[0] > 0, ends[1] < len(nodes) - 1]
        # A set that is open at one end often comes back at the other, as Fieller's does.
        open_ = [not room[end] and not idle[end] and abs(nodes[ends[end]]) > 1e20 for end in (0, 1)]
        going = [
            room[end] and (not met or idle[end] < _OVERRUN or open_[1 - end]) for end in (0, 1)
        ]
        if not any(going):
            order = sorted(seen)
            return nodes[order], np.array([seen[index] for index in order])
        for end in np.flatnonzero(going).tolist():
            before, ends[end] = seen[ends[end]], ends[end] + 2 * end - 1
            now = seen[ends[end]] = scores(nodes[ends[end], None])[0]
            lost = not (np.abs(now) < limit).all() and not (np.abs(now - before) > 1e-6).any()
            idle[end] = idle[end] + 1 if lost else 0


def surveyed(statistic: Statistic) -> tuple[Array, Array]:
    """For a model of one parameter: nodes that resolve u, and the normal scores there."""
    support = statistic.support
    around = support.working(support.start()) + np.array([[0.0], [-1.0], [1.0]])
    statistic.verify(support.values(around), False)
    nodes, z = along(statistic, support.start(), 0, statistic.density)
    if not (statistic.draws or statistic.step or (np.abs(z) < 6).any()):
        # Before the data are called impossible, look for a narrow dip between the nodes.
        nodes, z = along(statistic, support.start(), 0, 1000)
    known = ~np.isnan(z).any(axis=1)
    depth = np.abs(z).max(axis=1)
    near = depth < _limit(statistic.pilot())
    # The function may fail where the data are already impossible, but not next to where they fit.
    before = known.cumsum()
    beside = np.append(near[known], False)[before] | np.insert(near[known], 0, False)[before]
    failed = ~known & ~support.remote(nodes)
    statistic.excuse(nodes[failed, None])
    harmful = failed & (beside | ~near.any())
    if harmful.any() or not known.any():
        nearest = np.where(harmful, np.abs(nodes - support.start()), np.inf).argmin()
        raise statistic.failure(nodes[nearest, None])
    typical = np.flatnonzero((depth < 2) & ~support.remote(nodes))
    if len(typical):
        statistic.verify(
            nodes[typical[np.linspace(0, len(typical) - 1, 3).astype(int)], None], True
        )
    if not near.any():
        # At the greatest value of a discrete statistic the cdf is 1, whatever the parameter.
        statistic.refuse_atom(nodes[known, None])
    nodes, z = nodes[known], z[known]
    if not statistic.draws:
        return nodes, z
    kept = changing(np.round(z, 1))
    return nodes[kept], z[kept]
