"""Samples or a regression on a standardised scale, as every engine receives them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from coverset.data.blocks import Block, Rows
from coverset.data.design import Design
from coverset.data.sample import Sample
from coverset.laws.family import Distribution, LocationScale
from coverset.laws.standard import Law
from coverset.numerics.arrays import Array, distinct, every, some, tallied


@dataclass(frozen=True, eq=False)
class Problem:
    """B samples of the model ``y = x @ β + σZ``, where y is the standardised observation.

    One sample is the case of one column of ones, and a known location that of no column.
    """

    family: Distribution
    sample: Sample
    design: Design
    x: Array
    """Shape (rows, p), of full rank. The mean of ``outer(x, x)`` over the units is the identity."""
    offset: Array
    """Shape (B, 1), or (1, rows) in a regression."""
    spread: Array
    """Shape (B, 1). Where σ is known it is σ, so that the standardised σ is 1."""
    known_scale: bool
    seed: int
    matrix: Array | None = None
    """A regression's design as given. Unlike `x`, it does not depend on the order of the rows."""

    @property
    def law(self) -> Law:
        """The law of Z, in a location-scale family."""
        assert isinstance(self.family, LocationScale)
        return self.family.law

    @property
    def delayed(self) -> bool:
        """Whether some unit came under watch late, which can make the likelihood not concave."""
        return self.sample.entry is not None

    @property
    def size(self) -> int:
        """B, the number of samples."""
        return len(self.spread)

    @property
    def p(self) -> int:
        """The number of coefficients."""
        return self.x.shape[1]

    @cached_property
    def one_cell(self) -> bool:
        """Whether all units have the same law."""
        return self.offset.shape[1] == 1 and every(self.x == 1.0)

    @cached_property
    def failures(self) -> Array:
        """The number of observed values in each sample."""
        sample = self.sample
        if sample.batched or sample.repeats is not None:
            return np.atleast_1d(sample.units(sample.observed))
        return np.array(
            [sample.lower.size if sample.complete else np.count_nonzero(sample.observed)]
        )

    def standardised(self, values: Array) -> Array:
        """Values that go with the rows, on the scale of y: shape (B, rows)."""
        return (self.family.working(values) - self.offset) / self.spread

    def as_given(self) -> "Problem":
        """The same with its values as they were given, if they were read as rounded."""
        rounded = self.design.rounded
        return self if rounded is None else replace(self, sample=rounded[0], design=rounded[1])

    def roundings(self) -> list["Problem"]:
        """The problem under each way in which its values may have been rounded, its own first."""
        rounded = self.design.rounded
        if rounded is None or not rounded.others:
            return [self]
        design = replace(self.design, rounded=rounded._replace(others=()))
        return [replace(self, sample=one, design=design) for one in (self.sample, *rounded.others)]

    def take(self, index: int) -> "Problem":
        """One sample of a batch."""
        sample, one = self.sample.take(index), slice(index, index + 1)
        return Problem(
            self.family,
            sample,
            self.design.take(sample, index),
            self.x,
            self.offset[one],
            self.spread[one],
            self.known_scale,
            self.seed,
            self.matrix,
        )

    @cached_property
    def rows(self) -> Rows:
        """The observations that carry information. In one cell, tied censored rows are merged."""
        sample = self.sample
        lower = self.standardised(sample.lower)
        count = sample.count.reshape(lower.shape)
        if sample.entry is not None:
            return self._entered(lower, count)
        if sample.complete and sample.repeats is None:
            return Rows(Block(lower, count, self.x))
        observed = self._block(sample.observed, count, lower)
        suspended = self._block(sample.suspended & (lower > -np.inf), count, lower)
        if suspended is not None and self.one_cell:
            suspended = _merged(suspended)
        if self.design.pivotal and observed is not None:
            return Rows(observed, suspended)
        upper = self.standardised(sample.upper)
        below = self._block(sample.below, count, upper)
        bracketed = self._block(sample.bracketed, count, lower, upper)
        if self.one_cell and self.size == 1:
            below, bracketed = (block and _merged(block) for block in (below, bracketed))
        rows = Rows(observed, suspended, below, bracketed)
        if rows.blocks:
            return rows
        nothing = np.zeros((len(lower), 1))
        return Rows(None, Block(nothing, nothing, self.x[:1]))

    def _entered(self, lower: Array, count: Array) -> Rows:
        """With delayed entry no rows are merged, as each keeps its own age at entry."""
        sample, upper = self.sample, self.standardised(self.sample.upper)
        assert sample.entry is not None
        running = sample.suspended & (sample.lower > -np.inf)
        kinds = sample.observed, running, sample.below, sample.bracketed
        ends = (lower,), (lower,), (upper,), (lower, upper)
        rows = Rows(*(self._block(kind, count, *y) for kind, y in zip(kinds, ends, strict=True)))
        ages = self.standardised(sample.entry)[0]
        return rows.entering(np.concatenate([ages[kind & (count[0] > 0)] for kind in kinds]))

    def _block(
        self, chosen: Array, count: Array, y: Array, upper: Array | None = None
    ) -> Block | None:
        chosen = (
            chosen.reshape(count.shape) if self.sample.repeats is None else chosen & (count > 0)
        )
        if not some(chosen):
            return None
        if len(chosen) == 1 or every(chosen == chosen[0]):
            keep = chosen[0].nonzero()[0]
            ends = None if upper is None else upper.take(keep, 1)
            return Block(y.take(keep, 1), count.take(keep, 1), self.x.take(keep, 0), ends)
        # The samples of a batch differ: move each one's rows to the front, and pad the rest.
        order = np.argsort(~chosen, axis=1, kind="stable")[:, : chosen.sum(axis=1).max()]

        def packed(values: Array, padding: float) -> Array:
            return np.take_along_axis(np.where(chosen, values, padding), order, axis=1)

        ends = None if upper is None else packed(upper, 1.0)
        return Block(packed(y, 0.0), packed(count, 0.0), self.x[: order.shape[1]], ends)


def _merged(block: Block) -> Block:
    """The same block with equal values as one weighted row."""
    if block.upper is not None:
        ends, group = distinct(block.y[0], block.upper[0])
        weight = np.bincount(group, block.weight[0])
        return Block(ends.T[:1], weight[None], block.x[: len(ends)], ends.T[1:])
    first = block.y[:, :1]
    same = block.y == first
    if every(same) or every(same | (block.weight == 0)):
        return Block(first, np.add.reduce(block.weight, 1, keepdims=True), block.x[:1])
    if len(block.y) > 1:
        return block
    values, weight = tallied(block.y[0], block.weight[0])
    return Block(values[None], weight[None], block.x[: len(values)])
