"""Nodes on a line that resolve a function, and its level sets and suprema from them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array
from coverset.numerics.roots import bracketed

MOST_NODES = 50_000
OSCILLATES = "The plausibility oscillates too often to map. Narrow support=."
_TINY = 1e-35
_QUARTERS = np.array([0.25, 0.5, 0.75])


def refined(
    function: Callable[[Array], Array],
    nodes: Array,
    values: Array,
    rough: Callable[[Array], Array],
    most: int = MOST_NODES,
    rounds: int = 60,
) -> tuple[Array, Array]:
    """Split the cells that `rough` marks, given all the values, until it marks none."""
    for _ in range(rounds):
        width = np.diff(nodes)
        cells = np.flatnonzero(rough(values) & (width > 1e-13 * np.abs(nodes[1:])))
        if not len(cells):
            break
        if len(nodes) + 3 * len(cells) > most:
            raise AccuracyError(OSCILLATES)
        new = (nodes[cells, None] + width[cells, None] * _QUARTERS).ravel()
        at = np.repeat(cells + 1, 3)
        nodes, values = np.insert(nodes, at, new), np.insert(values, at, function(new), axis=0)
    return nodes, values


def steep(values: Array, step: float) -> Array:
    """The cells across which some column of `values` moves by more than `step`."""
    return np.fmax.reduce(np.abs(np.diff(values.reshape(len(values), -1), axis=0)), axis=1) > step


def turning(values: Array, tolerance: float) -> Array:
    """The cells beside a peak or a trough whose height is not yet known within `tolerance`."""
    before, after, middle = values[1:-1] - values[:-2], values[1:-1] - values[2:], values[1:-1]
    peak = (before >= 0) & (after >= 0) & (middle < 1 - 1e-9)
    trough = (before <= 0) & (after <= 0) & (middle > tolerance)
    open_ = (peak | trough) & (np.maximum(np.abs(before), np.abs(after)) > tolerance)
    return np.append(open_, False) | np.insert(open_, 0, False)


def dipping(offsets: Array) -> Array:
    """The cells beside a place where a column turns back from 0, but may reach it between nodes."""
    marked = np.zeros(len(offsets) - 1, dtype=bool)
    for column in offsets.T:
        # The lowest place may be one node, or two of one height.
        for width in (1, 2):
            start = np.arange(1, len(column) - width)
            with np.errstate(all="ignore"):
                before, after = column[[start - 1, start + width]] / column[start]
            level = (column[start] == column[start + width - 1]) & (column[start] != 0)
            deep = (np.minimum(before, after) > 1) & (np.maximum(before, after) > 1.25)
            marked[start[level & deep, None] + np.arange(-1, width)] = True
    return marked


def changing(values: Array) -> Array:
    """Which nodes are not inside a stretch on which the values stay the same."""
    moves = np.concatenate([[True], steep(values, 1e-12), [True]])
    return moves[:-1] | moves[1:]


class Table(NamedTuple):
    """A function that is monotone between its nodes, and flat from the last of them to `ends`."""

    function: Callable[[Array], Array]
    nodes: Array
    values: Array
    ends: tuple[float, float]
    #: The accuracy of a root, as a share of its cell.
    precision: float

    def __call__(self, x: Array) -> Array:
        distinct, index = np.unique(np.clip(x, self.nodes[0], self.nodes[-1]), return_inverse=True)
        return self.function(distinct)[index].reshape(x.shape)

    def above(self, height: float) -> Array:
        """The pieces on which the function exceeds `height`, shape (pieces, 2)."""
        gap = self.values - height
        inside = gap > 0
        cells = np.flatnonzero(np.diff(inside))
        ends, gaps = (np.array([v[cells], v[cells + 1]]) for v in (self.nodes, gap))
        # A cell that spans many decades is first halved on a log scale.
        while len(wide := np.flatnonzero(ends[1] - ends[0] > 10 * np.abs(ends).min(0) + _TINY)):
            middle = _TINY * np.sinh(np.arcsinh(ends[:, wide] / _TINY).mean(axis=0))
            found = self.function(middle) - height
            side = ((found > 0) == (gaps[1, wide] > 0)).astype(int)
            ends[side, wide], gaps[side, wide] = middle, found
        (a, b), (f_a, f_b), tolerance = ends, gaps, self.precision * (ends[1] - ends[0])
        roots = bracketed(lambda x: self.function(x) - height, a, b, f_a, f_b, tolerance)
        first, last = ([self.ends[end]] if inside[end] else [] for end in (0, -1))
        return np.concatenate([first, roots, last]).reshape(-1, 2)

    def supremum(self, low: Array, high: Array) -> Array:
        """The greatest value between each pair of ends."""
        between = (low[..., None] <= self.nodes) & (self.nodes <= high[..., None])
        return np.max([self(low), self(high), (between * self.values).max(axis=-1)], axis=0)
