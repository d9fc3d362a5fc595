"""Observations as the likelihood sees them: standardised, weighted and grouped by kind."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from coverset.laws.standard import Law
from coverset.numerics.arrays import Array
from coverset.numerics.condense import condensed

#: An interval narrower than this, in residuals, loses digits as a difference of probabilities.
NARROW = 1e-3
#: The least log-likelihood of a row. It keeps the zero weight of padding from meeting an infinity.
IMPOSSIBLE = -1e280


class Block(NamedTuple):
    """Rows of one kind in B samples. A sample with fewer rows is padded with weight 0."""

    y: Array
    """Shape (B, R): the value, the limit, or the lower end of an interval."""
    weight: Array
    """Shape (B, R)."""
    x: Array
    """Shape (R, p): the design rows."""
    upper: Array | None = None
    """The upper ends, in a block of intervals."""

    def residuals(self, y: Array, a: Array, s: Array) -> Array:
        """``s * y - x @ a`` for `a` of shape (B, K, p) and `s` of shape (B, K): (B, K, R)."""
        return s[:, :, None] * y[:, None, :] - a @ self.x.T


class Rows(NamedTuple):
    """The observed, suspended, below-limit and interval rows. A kind that is absent is None."""

    observed: Block | None
    suspended: Block | None = None
    below: Block | None = None
    bracketed: Block | None = None
    entered: Block | None = None
    """With delayed entry, a column for each column of the `blocks`: its age at entry, and minus
    its weight. A unit that was watched from the start has the weight 0."""

    @property
    def blocks(self) -> list[Block]:
        return [block for block in self[:4] if block is not None]

    def entering(self, y: Array) -> "Rows":
        """With these ages at entry, one for each column of the `blocks`."""
        late = y > -np.inf
        weight = -np.hstack([block.weight for block in self.blocks]) * late
        ages = np.broadcast_to(np.where(late, y, y.max(initial=0.0, where=late)), weight.shape)
        return self._replace(entered=Block(ages, weight, np.vstack([b.x for b in self.blocks])))

    def by_unit(self, terms: Array) -> tuple[Array, Array]:
        """From one sample's terms in all the columns, (K, R), those of whole units, and weights."""
        weight = np.concatenate([block.weight[0] for block in self.blocks])
        if self.entered is None:
            return terms, weight
        size = len(weight)
        return terms[:, :size] - terms[:, size:] * (self.entered.weight < 0), weight

    @property
    def failures(self) -> Array:
        """The number of observed values in each sample."""
        if self.observed is None:
            return np.zeros(len(self.blocks[0].y))
        return np.add.reduce(self.observed.weight, 1)

    def condensed(self, width: float) -> "Rows":
        """Few rows with the same likelihood, for one cell of one sample. Intervals stay."""

        def few(block: Block) -> Block:
            y, weight = condensed(block.y[0], block.weight[0], width)
            return Block(y[None], weight[None], block.x[: len(y)])

        observed, suspended, below = (block and few(block) for block in self[:3])
        return Rows(observed, suspended, below, self.bracketed)

    def take(self, index: Array | slice) -> "Rows":
        """Some of the B samples."""
        return Rows(
            *(
                b
                and Block(
                    b.y[index], b.weight[index], b.x, None if b.upper is None else b.upper[index]
                )
                for b in self
            )
        )


def log_between(law: Law, low: Array, high: Array) -> Array:
    """The log of the probability between two points, accurate in both tails."""
    (below, above), (up_to, beyond) = law.log_tails(low), law.log_tails(high)
    right = above < up_to
    near, far = np.where(right, above, up_to), np.where(right, beyond, below)
    return np.where(near == -np.inf, near, near + np.log(-np.expm1(np.minimum(far - near, 0.0))))


def log_within(law: Law, low: Array, width: Array) -> Array:
    """`log_between` of `low` and ``low + width``, accurate also for a very small width."""
    found, narrow = log_between(law, low, low + width), width < NARROW
    if narrow.any():
        middle = low + 0.5 * width
        slope, bend = law.slopes(middle)
        # The midpoint rule and its first correction, where the density hardly changes.
        change = width**2 * (slope**2 + bend)
        series = law.logpdf(middle) + np.log(width) + change / 24
        found = np.where(narrow & (np.abs(change) < 1e-4), series, found)
    return found


def log_reached(law: Law, z: Array) -> Array:
    """The log of the chance of lasting until entry. One too small to divide by rules θ out."""
    found = law.logsf(z)
    return np.where(found > -1e9, found, 1e29)


def row_terms(law: Law, rows: Rows, a: Array, s: Array) -> Iterator[tuple[Block, Array]]:
    """Each block with one unit's log-likelihood in each of its rows, shape (B, K, R).

    The parameters are as in `log_likelihood`. An observed value's term lacks its ``log s``.
    """
    kinds = law.logpdf, law.logsf, law.logcdf, None, partial(log_reached, law)
    for block, term in zip(rows, kinds, strict=True):
        if block is None:
            continue
        z = block.residuals(block.y, a, s)
        if term is not None:
            yield block, term(z)
        else:
            assert block.upper is not None
            yield block, log_within(law, z, s[:, :, None] * (block.upper - block.y)[:, None, :])


def log_likelihood(law: Law, rows: Rows, a: Array, s: Array) -> Array:
    """The log-likelihood at K points for each sample, shape (B, K).

    The parameters are ``s = 1/σ``, shape (B, K), and ``a = β/σ``, shape (B, K, p). In them the
    function is concave whenever the law is log-concave, unless entry is delayed.
    """
    with np.errstate(all="ignore"):
        total = rows.failures[:, None] * np.log(s) if rows.observed else np.zeros(s.shape)
        for block, values in row_terms(law, rows, a, s):
            total = total + (np.maximum(values, IMPOSSIBLE) @ block.weight[:, :, None])[:, :, 0]
    return total
