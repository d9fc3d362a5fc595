"""Smaller samples that stand for a large one, so that the cost of a test is bounded."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from coverset.core.design import Design
from coverset.core.sample import Sample
from coverset.numerics.arrays import Array


class Part(NamedTuple):
    """Some rows of one sample, with new counts."""

    sample: Sample
    design: Design
    rows: Array
    """Where they stand in the whole sample."""

    @classmethod
    def whole(cls, sample: Sample, design: Design) -> "Part":
        return cls(sample, design, np.arange(len(sample.lower)))

    def take(self, rows: Array, count: Array, *, at_random: bool = False) -> "Part":
        """`at_random` says that the withdrawals of a Type-II test lose their failures."""
        design = self.design
        if design.end is not None and design.end.size > 1:
            design = replace(design, end=design.end[rows])
        if at_random and design.kind == "type2":
            design = Design("random")
        sample = self.sample.take(rows)
        return Part(Sample(sample.lower, sample.upper, count), design, self.rows[rows])

    def informative(self, *, rows: bool = False) -> float:
        """The units (or `rows`) that tell the shape of the law: all but one-sided censoring."""
        sample = self.sample
        kinds = sample.suspended, sample.below
        sides = [np.count_nonzero(kind) if rows else sample.units(kind) for kind in kinds]
        total = len(sample.lower) if rows or sample.repeats is None else sample.repeats.sum()
        return float(total - max(sides))


def at_random(part: Part, share: float, rng: np.random.Generator) -> Part:
    """About `share` of the rows. They are a sample from the same law, under the same censoring."""
    size = len(part.rows)
    rows = np.sort(rng.choice(size, round(share * size), replace=False, shuffle=False))
    repeats = part.sample.repeats
    return part.take(rows, np.ones(len(rows)) if repeats is None else repeats[rows], at_random=True)


def evenly(part: Part, share: float) -> Part:
    """`share` of the units of each kind, evenly spaced by rank: a design of the same kind."""
    sample = part.sample
    order = np.lexsort((sample.upper, sample.lower, sample.suspended))
    count = np.diff(np.rint(share * sample.count[order].cumsum()), prepend=0)
    return part.take(order[count > 0], count[count > 0], at_random=True)


def grouped(part: Part, most: int) -> Part:
    """All units, with the suspensions and the non-detects each moved to at most `most` rows."""
    sample = part.sample
    if len(part.rows) <= most:
        return part
    count = sample.count.copy()
    for kind, times in ((sample.suspended, sample.lower), (sample.below, sample.upper)):
        rows = np.flatnonzero(kind)
        if len(rows) > most:
            rows = rows[np.argsort(times[rows])]
            through = count[rows].cumsum()
            edges = np.rint(np.linspace(0, through[-1], most + 1))
            middles = rows[through.searchsorted((edges[1:] + edges[:-1]) / 2)]
            count[rows] = 0
            np.add.at(count, middles, np.diff(edges))
    rows = np.flatnonzero(count)
    return part.take(rows, count[rows])
