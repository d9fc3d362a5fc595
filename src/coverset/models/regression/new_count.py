"""A new count at a point of a regression, as an outcome to predict."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from coverset.core import questions
from coverset.core.curve import Curve
from coverset.core.derived import Whole
from coverset.core.likelihood import Event
from coverset.models.counts.responses import Response
from coverset.numerics.arrays import Array


@dataclass(eq=False)
class NewCount(questions.AtRows, questions.Outcome):
    """The count out of a new `size` at each design row, whose η has the `offset`."""

    offset: Array
    size: float

    def take(self, points: Array) -> Self:
        return replace(self, c=self.c[points], offset=self.offset[points])


class CountEvent(Event):
    """That count under a `response`, whose coefficients have this `estimate`."""

    integer = True

    def __init__(self, response: Response, estimate: Array, question: NewCount) -> None:
        self._estimate, self._response, self._size = estimate, response, question.size
        self._c, self._offset = question.c[0], question.offset[0]
        self.limits = (0.0, question.size if response.bounded else 1e9)

    def _eta(self, theta: Array) -> Array:
        return self._offset + theta @ self._c

    def score(self, theta: Array, outcome: Array) -> Array:
        return self._response.score(self._eta(theta), outcome, self._size)

    def starts(self, outcome: Array) -> list[Array]:
        theta = self._estimate.repeat(len(outcome), axis=0)
        gap = self._response.empirical(outcome, self._size) - self._eta(theta)
        return [theta, 0 * theta, theta + gap[:, None] * self._c / max(self._c @ self._c, 1e-300)]

    def draw(self, theta: Array, scores: Array, near: float, unit: float) -> Array:
        shares = np.clip(special.ndtr(scores), 1e-12, 1 - 1e-12)
        return self._response.quantile(self._eta(theta), shares, self._size)

    def answered(self, predict: Callable[[Self], Curve]) -> Curve:
        median = self.draw(self._estimate[0], np.zeros(1), 0.0, 1.0).item()
        return Whole(predict(self), median, self._size if self._response.bounded else np.inf)
