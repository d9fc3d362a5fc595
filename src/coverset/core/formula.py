"""Functions of quantities: the tree that arithmetic builds, and one element of it, ready to use."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, NamedTuple, Protocol

import numpy as np

from coverset.core.curve import Certain, Curve
from coverset.core.derived import element_of
from coverset.core.experiment import Experiment
from coverset.core.transform import IDENTITY, Transform
from coverset.numerics.arrays import Array
from coverset.numerics.extent import extent

Span = tuple[float, float]


class Origin(Protocol):
    """What ties an array of quantities to the data and the parameters of a fit."""

    @property
    def method(self) -> str | None:
        """The fit's ``method=``. None suits any."""

    @property
    def key(self) -> tuple[Hashable, Hashable]:
        """Of one quantity: what names its data, and what names the question."""

    @property
    def data(self) -> Experiment:
        """Of one quantity: its data."""

    @property
    def is_pivot(self) -> bool:
        """Of one quantity: as `Model.is_pivot`."""

    @property
    def experiments(self) -> Sequence[Experiment]:
        """Its `data` under each way in which they may have been rounded."""

    def value(self, experiment: Any) -> Callable[[Array], Array]:
        """Of one quantity: its working value at rows of the θ of one of those `experiments`."""

    def element(self, index: int) -> "tuple[Curve, Origin]":
        """The curve and the origin of one of the quantities."""

    def answer(self, function: "Function") -> Curve:
        """The curve of a function whose variables all have an origin."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A quantity that a fit gave. `apart` says why it combines with no other, if it does not."""

    curve: Curve
    transform: Transform
    shape: tuple[int, ...]
    origin: Origin | None
    apart: str
    through: Callable[..., Any]
    """It gives a quantity of the same kind and curve under another transform."""

    @property
    def key(self) -> Hashable:
        """It is equal for two variables that are one quantity, even if it was asked for twice."""
        if self.origin is None or self.shape:
            return id(self.curve)
        link, shift, stretch = self.transform
        return (
            self.origin.key,
            type(link).__name__,
            np.asarray(shift).item(),
            np.asarray(stretch).item(),
        )

    @property
    def range(self) -> Span:
        ends = self.transform.forward(np.array([self.curve.range], dtype=float))
        return float(ends.min()), float(ends.max())

    @cached_property
    def estimates(self) -> Array:
        return self.transform.forward(self.curve.estimate()[:, None])[:, 0]

    def element(self, index: int) -> "Variable":
        link, *placing = self.transform
        shift, stretch = (float(np.ravel(v)[index if np.size(v) > 1 else 0]) for v in placing)
        curve, origin = self.curve, self.origin
        if self.shape:
            curve = element_of(curve, index, prod(self.shape))
        if self.shape and origin and not isinstance(curve, Certain):
            curve, origin = origin.element(index)
        transform = Transform(link, shift, stretch)
        return replace(self, curve=curve, transform=transform, shape=(), origin=origin)


@dataclass(frozen=True, eq=False)
class Formula:
    """A `function`, which takes arrays, of variables, other formulas and constants."""

    function: Callable[..., Array]
    arguments: "Sequence[Variable | Formula | Array]"
    shape: tuple[int, ...]
    sole: Variable | None
    """The only variable in it, if there is just one."""
    range: Span | None = None
    """The function's least and greatest value, if they are known."""
    uniform: bool = False
    """Whether it is the same function of every element of its `sole` variable."""


class Step(NamedTuple):
    """A function of the values in some `slots`. Its result fills the next slot."""

    function: Callable[..., Array]
    slots: list[int]
    range: Span | None


@dataclass(frozen=True, eq=False)
class Function:
    """A function of distinct `variables`. They fill the first slots, and `constants` the next."""

    variables: list[Variable]
    constants: list[float]
    steps: list[Step]

    @classmethod
    def of(cls, formula: Formula, index: int | None) -> "Function":
        """One element of a `formula`. With no `index`, its variables stay arrays."""
        slots: dict[int, tuple[int, int]] = {}
        variables: dict[Hashable, Variable] = {}
        places: dict[Hashable, int] = {}
        constants: list[float] = []
        formulas: list[Formula] = []
        # A stack stands in for recursion, as a sum of a thousand terms is a thousand deep.
        stack: list[Any] = [formula]
        while stack:
            node = stack[-1]
            if id(node) in slots:
                stack.pop()
            elif isinstance(node, Formula):
                if waiting := [one for one in node.arguments if id(one) not in slots]:
                    stack += reversed(waiting)
                    continue
                slots[id(node)] = 2, len(formulas)
                formulas.append(node)
            elif isinstance(one := _element(node, formula.shape, index), Variable):
                key = (
                    one.key
                    if index is None or one.origin
                    else (node.key, _place(node, formula.shape, index))
                )
                variables.setdefault(key, one)
                slots[id(node)] = 0, places.setdefault(key, len(places))
            else:
                slots[id(node)] = 1, len(constants)
                constants.append(one)
        starts = 0, len(variables), len(variables) + len(constants)
        slot = {name: starts[kind] + number for name, (kind, number) in slots.items()}
        steps = [
            Step(f.function, [slot[id(one)] for one in f.arguments], f.range) for f in formulas
        ]
        return cls(list(variables.values()), constants, steps)

    def __call__(self, *values: Array) -> Array:
        """At `values` of the variables, on the scales that users read."""
        slots: list[Any] = [*values, *self.constants]
        with np.errstate(all="ignore"):
            for function, taken, _ in self.steps:
                slots.append(function(*[slots[slot] for slot in taken]))
        return slots[-1]

    def at(self, working: Iterable[Array]) -> Array:
        """The same on the variables' working scales."""
        pairs = zip(self.variables, working, strict=True)
        return self(*[variable.transform.forward(x) for variable, x in pairs])

    def along(self, index: int, values: Array) -> Array:
        """At `values` of one variable, with the others at their estimates."""
        each = enumerate(self.variables)
        return self(*(values if i == index else one.estimates[0] for i, one in each))

    @cached_property
    def estimate(self) -> Array:
        """Its value at the variables' estimates, shape (1,)."""
        return np.atleast_1d(self(*(variable.estimates for variable in self.variables)))

    @cached_property
    def range(self) -> Span:
        """Two ends that hold all its values."""
        spans = [*(one.range for one in self.variables), *((c, c) for c in self.constants)]
        for function, taken, known in self.steps:
            spans.append(known or extent(function, [spans[slot] for slot in taken]))
        return spans[-1]

    def linear(self) -> Array | None:
        """The intercept and the weights of the working values, if it is written as such a sum."""
        if any(one.transform.link is not IDENTITY for one in self.variables):
            return None
        size = len(self.variables)
        first = np.zeros((size + len(self.constants), size + 1))
        first[:, 0] = [*(one.transform.shift for one in self.variables), *self.constants]
        np.fill_diagonal(first[:size, 1:], [one.transform.stretch for one in self.variables])
        slots = list(first)
        for function, taken, _ in self.steps:
            terms = [slots[slot] for slot in taken]
            if function in (np.add, np.subtract, np.negative):
                slots.append(function(*terms))
            elif function in (np.multiply, np.divide) and terms[1][0] and not terms[1][1:].any():
                slots.append(function(terms[0], terms[1][0]))
            elif function is np.multiply and not terms[0][1:].any():
                slots.append(terms[0][0] * terms[1])
            else:
                return None
        return slots[-1]

    def peeled(self) -> "tuple[Callable[[Array], Array], Function] | None":
        """The last step as a function of the one before, and the rest, if it needs no more."""
        first, last = len(self.variables), len(self.variables) + len(self.constants)
        function, taken, _ = self.steps[-1]
        if {slot for slot in taken if not first <= slot < last} != {last + len(self.steps) - 2}:
            return None
        if len(self.steps) < 2:
            return None
        step = Step(function, [slot - first + 1 if slot < last else 0 for slot in taken], None)
        return Function([], self.constants, [step]), replace(self, steps=self.steps[:-1])


def _place(node: Any, shape: tuple[int, ...], index: int) -> int:
    """The element of `node` that broadcasts to the element `index` of an array of this `shape`."""
    if not node.shape:
        return 0
    return int(np.broadcast_to(np.arange(prod(node.shape)).reshape(node.shape), shape).flat[index])


def _element(node: Variable | Array, shape: tuple[int, ...], index: int | None) -> Variable | float:
    """One element of an argument. A quantity that is known without error is a constant."""
    if not isinstance(node, Variable):
        return node.flat[_place(node, shape, index or 0)]
    if index is None:
        return node
    one = node.element(_place(node, shape, index))
    return one.estimates[0] if isinstance(one.curve, Certain) else one
