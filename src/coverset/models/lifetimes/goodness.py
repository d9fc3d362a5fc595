"""A sample as the bootstrap test sees it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from coverset.core.fit import Check
from coverset.data.blocks import Rows
from coverset.data.standardised import Problem
from coverset.engines.goodness.bootstrap import DETAIL, Draw, Tested, verdict
from coverset.engines.goodness.distance import Chances
from coverset.engines.goodness.thinning import Part
from coverset.engines.goodness.verdict import assembled
from coverset.engines.likelihood.numerical import NumericalLikelihood
from coverset.engines.location_scale.maximum import Maximum
from coverset.laws.family import LocationScale
from coverset.models.lifetimes.simulate import Placing, Simulator
from coverset.numerics.arrays import Array


class Residuals(Tested):
    """A problem with one sample."""

    _placing: Placing | None = None

    def __init__(self, problem: Problem, fit: Callable[[Rows, Array | None], Maximum]) -> None:
        """`fit` takes rows, and a start if less care is needed."""
        self.problem, self._fit = problem, fit
        self.parameters = problem.p + (not problem.known_scale)

    @property
    def equivariant(self) -> bool:
        # Which of several maxima is found can depend on where the data lie. A shape changes the
        # null law, though only slightly, so that is taken at the estimate.
        family = self.problem.family
        return isinstance(family, LocationScale) and family.law.log_concave

    def _on(self, part: Part) -> Problem:
        whole = self.problem
        offset = whole.offset[:, part.rows] if whole.offset.shape[1] > 1 else whole.offset
        x = whole.x[part.rows]
        return replace(whole, sample=part.sample, design=part.design, x=x, offset=offset)

    def rows(self, part: Part) -> Rows:
        return self._on(part).rows

    def fit(self, rows: Rows, start: Array | None) -> tuple[Array, Array]:
        top = self._fit(rows, start)
        # Where a coefficient runs off, as in a cell with no failures, the probabilities settle.
        return top.theta, top.value < np.inf

    def residuals(self, theta: Array) -> Callable[[Array, Array], Array]:
        """From values and their design rows to the residuals at the rows of `theta`."""
        a, s = theta[:, :-1], theta[:, -1:]
        return lambda y, x: s * y - self.problem.family.located(a, s, x)

    def cdf(self, theta: Array) -> Chances:
        law, residuals = self.problem.family.standard(theta[:, -1:]), self.residuals(theta)
        return lambda y, x: law.cdf(residuals(y, x))

    def simulator(self, part: Part, theta: Array) -> tuple[Draw, int]:
        source = Simulator.of(self._on(part), DETAIL, self._placing)
        return lambda size, rng: source.draw(np.tile(theta, (size, 1)), rng), source.width(theta)


class OfAnyLaw(Residuals):
    """The same for a family of which only the likelihood's values are known."""

    equivariant = False

    def __init__(
        self,
        problem: Problem,
        likelihood: Callable[[Rows], NumericalLikelihood],
        placing: Placing,
        parameters: int,
    ) -> None:
        self.problem, self.parameters = problem, parameters
        self._likelihood = likelihood
        self._placing: Placing = placing

    def fit(self, rows: Rows, start: Array | None) -> tuple[Array, Array]:
        starts = np.zeros((1, len(rows.blocks[0].y), self.parameters))
        starts += 0.0 if start is None else start
        theta, value, _ = self._likelihood(rows).maximum(starts, rough=True)
        return theta, np.isfinite(value)

    def cdf(self, theta: Array) -> Chances:
        law, unit, _ = self._placing(theta, np.empty((1, 0)))
        return lambda y, x: law.cdf(unit * y)


def checked(tested: Sequence[Residuals], shape: tuple[int, ...]) -> Check:
    """The test of each sample by itself. `shape` is that of the batch."""
    parts = []
    for index, one in enumerate(tested):
        problem = one.problem
        with np.errstate(all="ignore"):
            found = verdict(one, Part.whole(problem.sample, problem.design), problem.seed)
        parts.append((np.array([index]), found))
    return assembled(parts, shape)
