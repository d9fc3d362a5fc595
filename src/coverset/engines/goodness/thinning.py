"""Smaller samples that stand for a large one, so that the cost of a test is bounded."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from coverset.data.design import Design
from coverset.data.sample import Sample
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
        return Part(
            Sample(sample.lower, sample.upper, count, sample.entry), design, self.rows[rows]
        )

    def informative(self) -> float:
        """The units that tell the shape of the law: all but one-sided censoring."""
        sample = self.sample
        sides = sample.units(sample.suspended), sample.units(sample.below)
        return float(sample.count.sum() - max(sides))


def at_random(part: Part, share: float, seed: int) -> Part:
    """About `share` of a list of units from one law, drawn by rank so that order does not matter.

    They are a sample from the same law, under the same censoring. Grouped rows and intervals stay.
    """
    sample, design = part.sample, part.design
    if sample.repeats is not None or sample.entry is not None or sample.bracketed.any():
        return part
    rng = np.random.default_rng(seed)

    def drawn(times: Array, kind: Array) -> Array:
        ordered = np.sort(times[kind])
        return ordered[rng.choice(len(ordered), rng.binomial(len(ordered), share), replace=False)]

    seen, stops = drawn(sample.lower, sample.observed), drawn(sample.lower, sample.suspended)
    limits = drawn(sample.upper, sample.below)
    lower = np.concatenate([seen, stops, limits - np.inf])
    upper = np.concatenate([seen, np.full(len(stops), np.inf), limits])
    if (design.end is not None and design.end.size > 1) or design.kind == "type2":
        design = Design("random")
    return Part(Sample(lower, upper), design, part.rows[: len(lower)])


def evenly(part: Part, share: Array | float, labels: tuple[Array, Array] | None = None) -> Part:
    """`share` of the units of each kind, evenly spaced by rank: a design of the same kind.

    `labels` are each row's cell and group. The groups are then thinned one by one.
    """
    sample, end = part.sample, part.design.end
    cell, group = labels or np.zeros((2, len(part.rows)))
    ends = np.broadcast_to(0.0 if end is None else end, len(part.rows))
    # Rows that tie on every key are alike, so the order in which they came does not matter.
    order = np.lexsort((ends, cell, sample.upper, sample.lower, sample.suspended, group))
    # The odd offset keeps a sum from landing on a half, where its last digit would decide.
    count = np.diff(np.floor((share * sample.count)[order].cumsum() + 0.5 + 1e-6), prepend=0)
    return part.take(order[count > 0], count[count > 0], at_random=True)


def grouped(part: Part, most: int) -> Part:
    """All units, with the suspensions and the non-detects each moved to at most `most` rows."""
    sample = part.sample
    if len(part.rows) <= most or sample.entry is not None:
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
