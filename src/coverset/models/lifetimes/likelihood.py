"""The likelihood of censored samples from any family, with derivatives by differences.

The parameters are θ = (a, s) = (s·m, s), or s alone where the location parameter is known. In
them the likelihood is nearly concave, as that of a location-scale family is.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coverset.core.likelihood import Fitted
from coverset.data.blocks import IMPOSSIBLE, Block, Rows, log_likelihood
from coverset.engines.likelihood.numerical import NumericalLikelihood
from coverset.engines.location_scale.maximum import STEEPEST
from coverset.laws.family import Distribution
from coverset.laws.standard import Law
from coverset.numerics.arrays import Array, rows_at

#: Every steepness that a search may need.
STEEPNESS = np.exp(np.linspace(-25.0, np.log(STEEPEST / 2), 42))
#: Changes of the steepness among which a fit to the data starts.
TRIED = (1.0, 4.0, 0.25, 0.03, 1e-3, 1e-5)
_FACTORS = np.array([0.25, 0.5, 0.8, 1.25, 2.0, 4.0])
_MOVES = np.array([-16.0, -4.0, -1.0, 1.0, 4.0, 16.0])


@dataclass(frozen=True, eq=False)
class CensoredLikelihood(NumericalLikelihood):
    """B samples of one law each. Times that all samples share have one row."""

    family: Distribution
    rows: Rows

    ceiling = STEEPEST

    @classmethod
    def of(cls, family: Distribution, rows: Rows) -> Self:
        def shared(y: Array) -> Array:
            return y[:1] if y.strides[0] == 0 else y

        def compact(y: Array, weight: Array, upper: Array | None = None) -> Block:
            return Block(
                shared(y), weight, np.ones((1, 1)), None if upper is None else shared(upper)
            )

        observed = rows.observed and compact(*family.sufficient(*rows.observed[:2]))
        censored = (block and compact(block.y, block.weight, block.upper) for block in rows[1:])
        return cls(family, Rows(observed, *censored))

    @property
    def observed(self) -> Array:
        """The number of observed values in each sample."""
        first = self.rows.blocks[0]
        return first.weight.sum(axis=1) * (first is self.rows.observed)

    def take(self, index: Array) -> Self:
        if len(self.observed) == 1:
            return self

        def some(y: Array, weight: Array, x: Array, upper: Array | None) -> Block:
            ends = None if upper is None else rows_at(upper, index)
            return Block(rows_at(y, index), weight[index], x, ends)

        return replace(self, rows=Rows(*(block and some(*block) for block in self.rows)))

    def parameters(self, theta: Array) -> tuple[Law, Array, Array]:
        """The law, a and s as `log_likelihood` takes them, for `theta` of shape (K, B, q)."""
        a, s = np.split(theta.swapaxes(0, 1), [-1], axis=2)
        located = self.family.located(a, s, np.ones((1, a.shape[2])))
        return self.family.standard(s), located, s[..., 0]

    def values(self, theta: Array) -> Array:
        law, a, s = self.parameters(theta)
        found = log_likelihood(law, self.rows, a, s).T
        return np.where(found > 1e-3 * IMPOSSIBLE, found, -np.inf)

    def fitted(self, starts: Array, rough: bool) -> Fitted:
        """`maximum`, which also tries the family's own estimate. With no censoring that is it."""
        observed = self.rows.observed
        with np.errstate(all="ignore"):
            own = self.family.estimate(*observed[:2]) if observed and starts.shape[2] > 1 else None
            if own is not None and not any(self.rows[1:]):
                information = np.empty((len(own), 0, 0)) if rough else self(own)[2]
                found = Fitted(own, self.values(own[None])[0], information)
            else:
                starts = starts if own is None else np.vstack([starts, own[None]])
                found = self.maximum(starts, rough=rough)
        # At the ceiling the observed values are all one, and the likelihood has no bound.
        steep = (found.theta[:, -1] >= STEEPEST) & (self.observed > 0)
        return found._replace(value=np.where(steep, np.inf, found.value))

    def escapes(self, theta: Array) -> Array:
        """The same location at every steepness and at nearby ones, and nearby locations."""
        factors = np.vstack(
            [STEEPNESS[:, None] / theta[:, -1], np.outer(_FACTORS, theta[:, -1] > 0)]
        )
        moves = _MOVES[:, None, None] * (np.arange(theta.shape[1]) < theta.shape[1] - 1)
        return np.concatenate([theta * factors[..., None], theta + moves])

    def typical(self) -> Array:
        """A location for each sample: that of an exponential law, or else the mean of y."""
        blocks = self.rows.blocks
        ends = (block.y if block.upper is None else block.upper for block in blocks)
        y = np.hstack(
            [np.broadcast_to(v, b.weight.shape) for v, b in zip(ends, blocks, strict=True)]
        )
        weight = np.hstack([block.weight for block in blocks])
        if not self.family.log:
            return np.vecdot(y, weight) / np.maximum(weight.sum(axis=1), 1.0)
        stopped = self.rows.suspended.weight.sum(axis=1) if self.rows.suspended else 0.0
        with np.errstate(divide="ignore"):
            time_on_test = np.logaddexp.reduce(y + np.log(weight), axis=1)
        failures = np.maximum(weight.sum(axis=1) - stopped, 0.5)
        return np.nan_to_num(time_on_test - np.log(failures), neginf=0.0)
