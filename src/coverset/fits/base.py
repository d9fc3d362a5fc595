"""What the fits of all models share, whichever method answers for them."""

from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, Self, TypeVar, runtime_checkable

import numpy as np

from coverset.core import arguments
from coverset.core.chart import Chart
from coverset.core.contour import Contour
from coverset.core.curve import Certain, Curve, Solution
from coverset.core.fit import Fit
from coverset.core.interval import PARAMETER, Call
from coverset.core.joint import Joint
from coverset.core.model import Model
from coverset.core.quantity import Quantity
from coverset.core.questions import Pair, Question
from coverset.core.transform import Transform
from coverset.data.sample import Sample
from coverset.fits.origins import Asked
from coverset.fits.routes import REGIONS, Route
from coverset.laws.family import Distribution
from coverset.numerics.arrays import Array

Q = TypeVar("Q", bound=Quantity)


class Answers(Protocol):
    """A model under one method: a `Route`, or a posterior."""

    def curve(self, question: Question) -> Curve: ...

    def pair(self, question: Pair, level: float) -> Solution: ...


@runtime_checkable
class Sampled(Protocol):
    """A fit whose data are rows of lifetimes or measurements, with or without a family."""

    @property
    def sample(self) -> Sample: ...


@runtime_checkable
class OfFamily(Sampled, Protocol):
    """A fit of one family."""

    @property
    def family(self) -> Distribution: ...


class Verbs(Generic[Q]):
    """Users' questions, written once for a fit and for its posterior. `Q` is their result."""

    _kind: type[Q]

    @property
    def _answers(self) -> Answers:
        raise NotImplementedError

    @property
    def _remarks(self) -> tuple[str, ...]:
        """The notes that go with every quantity."""
        return ()

    def _quantity(
        self,
        call: Call,
        curve: Curve,
        transform: Transform,
        shape: tuple[int, ...] = (),
        remarks: tuple[str, ...] = (),
        question: Question | None = None,
    ) -> Q:
        origin = None if question is None else self._origin(question)
        return self._kind(call.name, curve, transform, shape, self._remarks + remarks, call, origin)

    def _origin(self, question: Question) -> Asked | None:
        """What lets the answer combine with other quantities. A posterior's answers have none."""
        answers = self._answers
        return Asked(answers, question) if isinstance(answers, Route) else None


class ModelVerbs(Verbs[Q]):
    """The parameters of a `model`."""

    model: Model
    _parameter_call = PARAMETER

    @property
    def parameters(self) -> tuple[Any, ...]:
        """The names that index this fit."""
        return self.model.names

    @property
    def _batch(self) -> tuple[int, ...]:
        """The shape of the batch, which is () for one sample."""
        return ()

    def _parameter(self, name: Any) -> Q:
        question, transform = self.model.parameter(name)
        if question is None:
            known = Certain(np.zeros(self._batch or 1))
            return self._kind(name, known, transform, self._batch, call=self._parameter_call)
        curve, labels = self._answers.curve(question), (self._remarks, self._parameter_call)
        return self._kind(name, curve, transform, self._batch, *labels, self._origin(question))

    @property
    def _fixed(self) -> list[Any]:
        """The parameters that are known."""
        return [name for name in self.parameters if self.model.parameter(name).question is None]

    @property
    def _free(self) -> tuple[Any, ...]:
        fixed = self._fixed
        return tuple(name for name in self.parameters if name not in fixed)

    def _chart(self, model: Model) -> Chart:
        """From the natural coordinates of the `model` of one sample to the `_free` parameters."""
        return model.chart


@dataclass(frozen=True, eq=False, repr=False)
class ModelFit(ModelVerbs[Quantity], Fit):
    """A `model` under one of the methods that `coverset.fits.routes` lists."""

    model: Model
    method: str

    _kind = Quantity

    @property
    def _answers(self) -> Route:
        return Route(self.model, self.method)

    @property
    def alternatives(self) -> tuple[str, ...]:
        return tuple(name for name in ("wald", "likelihood") if name != self.method)

    def using(self, method: str) -> Self:
        arguments.choice(method, self.model.methods, "method")
        return replace(self, model=self.model.under(method), method=method)

    def joint(self, method: str = "auto") -> Joint:
        """The unknown parameters together.

        The region covers all of them at once, which their separate intervals do not.

        Parameters
        ----------
        method
            ``"auto"`` for the region with the strongest guarantee, ``"box"`` for one from
            independent pivots, ``"wald"`` for the large-sample ellipsoid, or ``"bonferroni"`` for
            the rectangle of the parameters' own intervals.

        Returns
        -------
        Joint
            It gives a `region` at any level, and the plausibility of any point.

        Raises
        ------
        DataError
            If the model has no region of that kind.

        Examples
        --------
        >>> import coverset as cs
        >>> growth = cs.power_law([4, 11, 38, 60, 149, 210, 395, 520])
        >>> growth.joint().parameters
        ('shape', 'lambda')
        """
        arguments.choice(method, REGIONS, "method")
        each = [replace(self, model=one) for one in self.model.samples]
        contour = tuple(one._contour(method) for one in each) or self._contour(method)
        fixed = {str(name): np.ravel(self[name].estimate)[0] for name in self._fixed}
        return Joint(self._free, contour, fixed)

    def _contour(self, kind: str) -> Contour:
        def each(method: str) -> list[Quantity]:
            source = self if method == self.method else self.using(method)
            return [source[name] for name in self._free]

        return self._answers.contour(kind, self._chart(self.model), each)


def call_with(verb: str, argument: Array, further: bool = False) -> Call:
    """The call of a verb on a number or on an array."""
    value = tuple(argument.ravel().tolist()) if argument.ndim else float(argument)
    return Call(verb, value, None, None, bool(further))


def checked_times(t: Any, *, finite: bool = True) -> Array:
    """The argument `t` of a verb, which holds at least one number."""
    t = arguments.numbers(t, "t", finite=finite)
    arguments.refuse(np.array(not t.size), 0, "The length of t", "give at least one time.")
    return t
