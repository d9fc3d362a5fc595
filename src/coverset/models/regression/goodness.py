"""A regression as the bootstrap test sees it: the law of the errors, and one spread for all."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coverset.data.blocks import Rows
from coverset.data.standardised import Problem
from coverset.engines.goodness import thinning
from coverset.engines.goodness.bootstrap import Draw
from coverset.engines.goodness.distance import Chances
from coverset.engines.goodness.spread import bartlett, groups_of
from coverset.engines.goodness.thinning import Part
from coverset.engines.location_scale.maximum import Maximum
from coverset.models.lifetimes.goodness import Residuals
from coverset.numerics.arrays import Array, distinct

#: A design that is scaled down keeps this many failures in each group.
_LEAST = 20


class Cells(Residuals):
    """The number of each row's cell rides along as a first column of the design.

    It tells the group of a simulated row. It also orders the cells by the user's own columns, so
    that the simulation is the same for any order of the rows and any unit.
    """

    def __init__(self, problem: Problem, fit: Callable[[Rows, Array | None], Maximum]) -> None:
        super().__init__(problem, fit)
        assert problem.matrix is not None
        sample = problem.sample
        table, self._cell = distinct(*problem.matrix.T)
        units = np.bincount(self._cell, sample.count)
        self._group = np.zeros(len(table), dtype=int)
        self._group[units > 0] = groups_of(table[units > 0], units[units > 0])
        self._failures = np.bincount(
            self._group[self._cell], sample.count * (sample.observed | sample.bracketed)
        )
        several = bool(np.count_nonzero(self._failures > 1) > 1)
        self.compares_spreads = several and not problem.delayed

    def _on(self, part: Part) -> Problem:
        problem = super()._on(part)
        return replace(problem, x=np.column_stack([self._cell[part.rows], problem.x]), matrix=None)

    def fit(self, rows: Rows, start: Array | None) -> tuple[Array, Array]:
        bare = Rows(*(block and block._replace(x=block.x[:, 1:]) for block in rows))
        return super().fit(bare, start)

    def cdf(self, theta: Array) -> Chances:
        return super().cdf(_padded(theta))

    def simulator(self, part: Part, theta: Array) -> tuple[Draw, int]:
        return super().simulator(part, _padded(theta))

    def spread(self, rows: Rows, theta: Array) -> Array:
        groups = [self._group[block.x[:, 0].astype(int)] for block in rows.blocks]
        return bartlett(self.problem.law, rows, self.residuals(_padded(theta)), groups)

    def condensed(self, part: Part, seed: int) -> Part:
        # Censored units can be merged only where they share one law.
        return part

    def scaled_down(self, part: Part, share: float) -> Part:
        cell = self._cell[part.rows]
        least = np.where(self._failures > 1, _LEAST / np.maximum(self._failures, _LEAST), 0)
        shares = np.maximum(share, least * self.compares_spreads)
        return thinning.evenly(part, shares[self._group[cell]], (cell, self._group[cell]))


def _padded(theta: Array) -> Array:
    """`theta` with a coefficient of 0 for the cell's number."""
    return np.insert(theta, 0, 0.0, axis=-1)
