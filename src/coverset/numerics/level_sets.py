"""The set on which a function is highest, among all sets that hold a given mass."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array

#: From points: the mass below each, and the height there, which is on a log scale.
Survey = Callable[[Array], tuple[Array, Array]]

_HUGE = 1e200
#: Even cuts make sure that a cell shrinks; the offsets close in on a smooth crossing at once.
_EVEN = np.array([0.2, 0.4, 0.6, 0.8])
_OFFSETS = np.array([-2e-2, -4e-3, -8e-4, 0.0, 8e-4, 4e-3, 2e-2])


class LevelSet(NamedTuple):
    """A union of intervals. An end that reaches the end of the grid is infinite."""

    ends: Array
    """Shape (pieces, 2), in rising order."""
    mass: Array
    """The mass of each piece."""
    unique: bool
    """False if an end lies on a plateau, where other sets are as good."""


def highest(survey: Survey, grid: Array, level: float, noise: float) -> LevelSet:
    """The points whose height is above the cut that leaves them a mass of `level`.

    `grid` has three rows: rising points, and their `survey`. It must show every peak and dip.
    Heights that differ by less than `noise` count as equal.
    """
    with np.errstate(all="ignore"):
        grid = grid.copy()
        grid[1, 0], grid[1, -1] = 0.0, 1.0
        tilt = _Tilt(grid, noise)
        grid[2] = tilt(grid[1], grid[2])
        small = 2e-3 * min(level, 1 - level)
        for _ in range(80):
            x, below, height = grid
            width, mass, rise = grid[:, 1:] - grid[:, :-1]
            cut = _cut(height, np.maximum(mass, 0.0), level)
            inside = height >= cut
            crossed = np.flatnonzero(inside[1:] != inside[:-1])
            share = (cut - height[crossed]) / rise[crossed]
            divisible = width > 1e-15 * np.abs(x[1:])
            rough = (divisible & ((np.abs(rise) > 3e-4) | (mass > small)))[crossed]
            doubtful = _doubtful(height - cut, rise, mass * divisible > 1e-3 * small)
            if not (rough.any() or len(doubtful)):
                break
            cells = np.concatenate([crossed[rough], doubtful])
            near = np.abs(1 - np.abs(1 - share[rough, None] - _OFFSETS))
            points = np.concatenate(
                [
                    (x[cells, None] + width[cells, None] * _EVEN).ravel(),
                    (x[crossed[rough], None] + width[crossed[rough], None] * near).ravel(),
                ]
            )
            new_below, new_height = survey(points)
            if np.isnan(new_below + new_height).any() or len(x) > 1 << 20:
                raise AccuracyError("The density or its integral is undefined near the set's end.")
            grid = merged(grid, np.array([points, new_below, tilt(new_below, new_height)]))
        ends = x[crossed] + share * width[crossed]
        held = below[crossed] + share * mass[crossed]
    if inside[0]:
        ends, held = np.append(-np.inf, ends), np.append(0.0, held)
    if inside[-1]:
        ends, held = np.append(ends, np.inf), np.append(held, 1.0)
    return LevelSet(ends.reshape(-1, 2), held[1::2] - held[::2], not tilt.splits(cut, grid, small))


def merged(grid: Array, more: Array) -> Array:
    """Two grids as one, in rising order and with no point twice."""
    grid = np.concatenate([grid, more], axis=1)
    grid = grid.take(grid[0].argsort(kind="stable"), axis=1)
    repeated = grid[0, 1:] == grid[0, :-1]
    return grid.compress(np.append(True, ~repeated), axis=1) if repeated.any() else grid


def _cut(height: Array, mass: Array, level: float) -> float:
    """The height with a mass of `level` above it, if the height is linear across each cell."""
    top, bottom = np.maximum(height[1:], height[:-1]), np.minimum(height[1:], height[:-1])
    bounds = []
    for side in (bottom, top):
        order = side.argsort()
        bounds.append(side[order[mass[order].cumsum()[:-1].searchsorted(1 - level)]])
    least, most = bounds
    knots = np.sort(height[(height >= least) & (height <= most)])
    open_ = (bottom <= most) & (top >= least)
    wanted = 1 - level - mass[top < least].sum()
    bottom, span, mass = bottom[open_], top[open_] - bottom[open_] + 1e-300, mass[open_]
    while True:
        some = knots if len(knots) <= 64 else knots[np.linspace(0, len(knots) - 1, 32).astype(int)]
        under = np.minimum(np.maximum((some[:, None] - bottom) / span, 0.0), 1.0) @ mass
        if some is knots:
            return float(np.interp(wanted, under, knots))
        at = min(max(under.searchsorted(wanted), 1), len(some) - 1)
        knots = np.unique(knots[(knots >= some[at - 1]) & (knots <= some[at])])


def _doubtful(excess: Array, rise: Array, heavy: Array) -> Array:
    """The cells beside a peak just below the cut, or a dip just above it: it may cross unseen."""
    turns = np.flatnonzero((rise[1:] > 0) != (rise[:-1] > 0))
    cells: list[int] = []
    for i in turns.tolist():
        gap = -excess[i + 1] if rise[i] > 0 else excess[i + 1]
        if 0 <= gap < abs(rise[i] - rise[i + 1]):
            cells += [cell for cell in (i, i + 1) if heavy[cell]]
    return np.array(cells, dtype=int)


class _Tilt:
    """Gives each plateau a slight slope toward the highest point, so that ties are broken."""

    def __init__(self, grid: Array, noise: float) -> None:
        _, below, height = grid
        flat = np.abs(height[1:] - height[:-1]) <= noise
        wide = flat[1:] & flat[:-1] & (below[2:] - below[:-2] > 1e-4)
        self._noise, self._heights, self._anchor = noise, height[1:-1][wide], 0.0
        if len(self._heights):
            heights = np.sort(self._heights)
            self._heights = heights[np.append(True, np.diff(heights) > 4 * noise)]
            summit = below[height >= height.max() - 1e-3]
            self._anchor = (summit[0] + summit[-1]) / 2

    def __call__(self, below: Array, height: Array) -> Array:
        height = np.minimum(np.maximum(height, -_HUGE), _HUGE)
        if not len(self._heights):
            return height
        plateau = self._nearest(height)
        tilted = plateau - 4 * self._noise * np.abs(below - self._anchor)
        return np.where(np.abs(height - plateau) <= 4 * self._noise, tilted, height)

    def _nearest(self, height: Array) -> Array:
        return self._heights[np.searchsorted((self._heights[1:] + self._heights[:-1]) / 2, height)]

    def splits(self, cut: float, grid: Array, small: float) -> bool:
        """Whether the set takes in part of a plateau, and leaves part of it out."""
        if not len(self._heights):
            return False
        _, below, height = grid
        on = np.abs(height - self._nearest(np.array(cut))) <= 4 * self._noise
        mass, inside = np.diff(below) * (on[1:] & on[:-1]), height[1:] >= cut
        return bool(min(mass[inside].sum(), mass[~inside].sum()) > small)
