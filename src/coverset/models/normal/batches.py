"""Normal values with a random batch effect: ``y = mean + between * B + within * E``.

B is standard normal for each batch, and E for each value. The batches' means and the sum of squares
within them are sufficient, so only those are held, and simulated.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from coverset.core.support import Support
from coverset.engines.likelihood.whitened import Whitened
from coverset.laws.family import Distribution
from coverset.laws.fitted import InUnits
from coverset.laws.parametric import LINE, POSITIVE
from coverset.models.numerical import NumericalModel
from coverset.numerics.arrays import Array, rows_at


class _Sums(NamedTuple):
    """B samples: the `means` of batches of these `sizes`, (B, G), and the `squares` within."""

    sizes: Array
    means: Array
    squares: Array

    def __call__(self, points: Array) -> Array:
        mean, between, within = (
            points[..., 0],
            np.exp(2 * points[..., 1]),
            np.exp(2 * points[..., 2]),
        )
        variance = between[..., None] + within[..., None] / self.sizes
        among = (np.log(variance) + (self.means - mean[..., None]) ** 2 / variance).sum(axis=-1)
        found = -(among + (self.sizes - 1).sum() * np.log(within) + self.squares / within) / 2
        return np.fmax(found, -np.inf)

    def take(self, index: Array) -> Self:
        return self._replace(means=rows_at(self.means, index), squares=rows_at(self.squares, index))


@dataclass(eq=False)
class BatchModel(NumericalModel):
    """The values, or in a log `family` their logs, are `y`. `batch` numbers the batches."""

    family: Distribution
    y: Array
    batch: Array
    count: Array
    seed: int

    no_peak = "The values within each batch are all the same, so they show no spread."
    why_open = "the data allow that the batches do not differ, or are too few to bound it."

    @property
    def names(self) -> tuple[str, ...]:
        return self.family.location, "between", "within"

    @property
    def supports(self) -> tuple[Support, ...]:
        return LINE, POSITIVE, POSITIVE

    def law(self, mean: Array, between: Array, within: Array) -> InUnits:
        """That of a unit from a new batch."""
        return InUnits.of(self.family, mean, np.log(np.hypot(between, within)))

    @cached_property
    def source(self) -> _Sums:
        sizes = np.bincount(self.batch, self.count)
        means = np.bincount(self.batch, self.count * self.y) / sizes
        squares, order = self.count @ (self.y - means[self.batch]) ** 2, np.lexsort((means, sizes))
        return _Sums(sizes[order], means[None, order], np.array([squares]))

    @property
    def length(self) -> int:
        return len(self.source.sizes)

    def candidates(self) -> list[Array]:
        sizes, means, squares = self.source
        within = np.log(squares / (sizes - 1).sum()) / 2
        return [means.mean(axis=1), np.append(np.log(means.std() or 1.0), within - 1), within]

    @property
    def log_likelihood(self) -> float:
        """The greatest, with densities in the data's own unit."""
        constant = self.count.sum() * np.log(2 * np.pi) + np.log(self.source.sizes).sum()
        return self.free.value[0] - constant / 2 - self.family.log * (self.count @ self.y)

    def simulate(self, theta: Array, rng: np.random.Generator) -> Whitened:
        mean, between, within = self.values_at(self.likelihood.working(theta)).T[..., None]
        sizes = self.source.sizes
        means = rng.normal(mean, np.sqrt(between**2 + within**2 / sizes))
        squares = within[:, 0] ** 2 * rng.chisquare((sizes - 1).sum(), len(theta))
        return replace(self.likelihood, source=_Sums(sizes, means, squares))

    def redrawn(self, rng: np.random.Generator) -> Self:
        (mean, between, within), batch = self.estimate, self.batch.repeat(self.count.astype(int))
        y = rng.normal(rng.normal(mean, between, self.length)[batch], within)
        return replace(self, y=y, batch=batch, count=np.ones(len(y)))
