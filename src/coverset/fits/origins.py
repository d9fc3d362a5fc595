"""The `Origin` of a quantity: the data and the question behind it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from coverset.core.curve import Curve
from coverset.core.experiment import Experiment
from coverset.core.formula import Function
from coverset.core.quantity import Quantity
from coverset.core.questions import Question
from coverset.fits.routes import Route
from coverset.numerics.arrays import Array


def _answer(function: Function) -> Curve:
    from coverset.fits.functions import answer

    return answer(function)


class Asked(NamedTuple):
    """A `question` that was put to a model."""

    route: Route
    question: Question

    @property
    def method(self) -> str:
        return self.route.method

    @property
    def key(self) -> tuple[Hashable, Hashable]:
        fields = (np.asarray(field).tobytes() for field in vars(self.question).values())
        return id(self.route.model), (type(self.question), *fields)

    @property
    def data(self) -> Experiment:
        return self.route.model

    @property
    def is_pivot(self) -> bool:
        return self.route.model.is_pivot(self.question)

    @property
    def experiments(self) -> Sequence[Experiment]:
        return self.route.model.roundings or [self.route.model]

    def value(self, experiment: Any) -> Callable[[Array], Array]:
        return experiment.target(self.question).value

    def element(self, index: int) -> "tuple[Curve, Asked]":
        (model, method), (sample, point) = self.route, divmod(index, self.question.points)
        route = Route(model.samples[sample] if model.samples else model, method)
        question = self.question.of_sample(sample).take(np.array([point]))
        return route.curve(question), Asked(route, question)

    def answer(self, function: Function) -> Curve:
        return _answer(function)


class Direct(NamedTuple):
    """The one parameter of each of some experiments, such as counts. It suits any method."""

    each: Callable[[int], tuple[Curve, Experiment]]
    """The curve and the experiment of the element with a number."""
    whole: object
    """What stands for the data of them all."""
    number: int = 0

    @property
    def method(self) -> None:
        return None

    @property
    def key(self) -> tuple[Hashable, Hashable]:
        return (id(self.whole), self.number), None

    @property
    def data(self) -> Experiment:
        return self.each(self.number)[1]

    @property
    def is_pivot(self) -> bool:
        return False

    @property
    def experiments(self) -> Sequence[Experiment]:
        return [self.data]

    def value(self, experiment: Any) -> Callable[[Array], Array]:
        return experiment.value

    def element(self, index: int) -> "tuple[Curve, Direct]":
        return self.each(index)[0], self._replace(number=index)

    def answer(self, function: Function) -> Curve:
        return _answer(function)


def normal_score() -> Quantity:
    """The normal score of a new value, as a quantity that is estimated at 0 with an error of 1."""
    from coverset.engines.functions.quadratic import Quadratic
    from coverset.models.normal.engine import Student

    pair = (
        Student(np.zeros(1), np.ones(1), np.full(1, np.inf)),
        Quadratic(np.zeros((1, 1)), np.eye(1)),
    )
    return Quantity("score", pair[0], origin=Direct([pair].__getitem__, pair))
