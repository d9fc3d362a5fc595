"""A `Model` that is known by its log-likelihood's values. Its θ is in standard errors."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from coverset.core.chart import Chart
from coverset.core.likelihood import Fitted
from coverset.core.model import Model, Parameter
from coverset.core.questions import Question
from coverset.core.support import Support
from coverset.core.transform import Transform
from coverset.engines.likelihood.trace import Coordinate
from coverset.engines.likelihood.whitened import Source, Whitened, likeliest, peak
from coverset.errors import DataError
from coverset.numerics.arrays import Array


@dataclass(eq=False)
class _Named(Question):
    """The parameter with this number."""

    axis: int


class NumericalModel(Model):
    """A subclass gives the likelihood on the `supports`' working scales, and simulates."""

    star_shaped = False
    why_open = (
        "the likelihood levels off on that side, so the data allow the end of the parameter's "
        "range. Where both ends are open, they may not identify it at all."
    )
    #: The error if the likelihood has no smooth maximum, and the advice if a later search fails.
    no_peak: str
    advice = "Try a model with fewer parameters, or declare one with fixed=."

    @property
    @abstractmethod
    def supports(self) -> tuple[Support, ...]:
        """The range of each parameter."""

    @property
    @abstractmethod
    def source(self) -> Source:
        """The log-likelihood of the data."""

    @abstractmethod
    def candidates(self) -> list[Array]:
        """Working values for each parameter to start from."""

    @abstractmethod
    def redrawn(self, rng: np.random.Generator) -> Self:
        """The model of new data, drawn at the estimate."""

    def impossible(self, values: Array) -> str:
        """The error if the data are impossible at every start. `values` is one of those."""
        return self.no_peak

    def values_at(self, x: Array) -> Array:
        """The parameters at working values, which are on the last axis."""
        return np.stack([one.forward(x[..., i]) for i, one in enumerate(self.supports)], axis=-1)

    def at_values(self, values: Array) -> Array:
        """The log-likelihood at rows of the parameters themselves."""
        x = [one.inverse(column) for one, column in zip(self.supports, values.T, strict=True)]
        with np.errstate(all="ignore"):
            return self.source(np.column_stack(x)[:, None])[:, 0]

    @property
    def basis(self) -> str:
        return super().basis if len(self.names) > 1 else "there is no nuisance parameter"

    @cached_property
    def _peak(self) -> tuple[Whitened, Array]:
        """The whitened likelihood, and the side on which each estimate is at an end."""
        bounded = np.array([np.isfinite([one.low, one.high]).any() for one in self.supports])
        with np.errstate(all="ignore"):
            candidates = self.candidates()
            if not len(starts := likeliest(self.source, candidates)):
                middle = np.array([np.median(values) for values in candidates])
                raise DataError(self.impossible(self.values_at(middle)))
            if found := peak(self.source, bounded, starts):
                return found.edges()
        raise DataError(self.no_peak)

    @property
    def inner(self) -> Array:
        """Parameters like the `estimate`, that are off any plateau."""
        return self.values_at(self.likelihood.inner)

    @property
    def likelihood(self) -> Whitened:
        return self._peak[0]

    @cached_property
    def free(self) -> Fitted:
        theta = np.zeros((1, len(self.names)))
        value, _, information = self.likelihood(theta)
        return Fitted(theta, value, np.nan_to_num(information))

    @property
    def estimate(self) -> Array:
        """The parameters at the maximum. One at an end of its range is put just inside."""
        return self.values_at(self.likelihood.centre)

    @cached_property
    def _targets(self) -> list[Coordinate]:
        likelihood, edges = self._peak
        return [
            Coordinate(likelihood, self.free, i, edge, self.reach(i), partial(self._lost, i))
            for i, edge in enumerate(edges)
        ]

    def reach(self, axis: int) -> tuple[float, float]:
        """The working values of a parameter that can be tested."""
        return self.supports[axis].reach

    def landmarks(self, roots: Array) -> Array:
        """Those on each parameter's profile."""
        found = []
        for _, theta, drops, _ in (path for one in self._targets for path in one.paths):
            along = np.sqrt(2 * np.maximum.accumulate(drops.clip(0.0)))
            found.append(np.transpose([np.interp(roots, along, column) for column in theta.T]))
        return np.array(found)

    def _lost(self, axis: int, x: float) -> str:
        value = self.supports[axis].forward(np.array([x])).item()
        return (
            f"The likelihood could not be maximised beyond {self.names[axis]}={value:.6g}, which "
            f"this answer needs. {self.advice}"
        )

    def parameter(self, name: str) -> Parameter:
        axis = self.names.index(name)
        target = self._targets[axis]
        return Parameter(_Named(axis), Transform(self.supports[axis], target.origin, target.unit))

    def target(self, question: Question) -> Coordinate:
        assert isinstance(question, _Named)
        return self._targets[question.axis]

    @property
    def chart(self) -> Chart:
        origins = zip(self.supports, self.likelihood.centre.tolist(), strict=True)
        return Chart(self.likelihood.frame, [Transform(*each) for each in origins])

    def fit(self, likelihood: Any, start: Array) -> Fitted:
        return likelihood.maximum(start[None], rough=True)
