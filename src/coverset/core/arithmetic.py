"""Arithmetic on quantities: the operators, and the name and the checks of their result."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

import numpy as np

from coverset.core import arguments
from coverset.core.formula import Formula, Span, Variable
from coverset.errors import DataError
from coverset.numerics.arrays import Array

Q = TypeVar("Q")

_SIGNS: dict[Any, str] = {
    np.add: "+",
    np.subtract: "-",
    np.multiply: "*",
    np.divide: "/",
    np.power: "**",
}
#: A longer name is no help in a table.
_LONGEST = 70

FUTURE = (
    "A future value combines only through a monotone function of itself, such as a change of unit. "
    "With another quantity, or another future value, it has no prediction interval here. For the "
    "chance that one new unit exceeds another, use stress_strength."
)
POSTERIOR = (
    "A posterior quantity combines only through a monotone function of itself. Combine the "
    "quantities of the fits, or use the posterior's probability() for several of its parameters."
)


class Arithmetic(Generic[Q]):
    """``+ - * / **`` and NumPy's functions, such as ``np.log``, as calls of `_derived`."""

    def _derived(self, function: Callable[..., Array], terms: Sequence[Any]) -> Q:
        raise NotImplementedError

    def __array_ufunc__(self, function: np.ufunc, way: str, *terms: Any, **options: Any) -> Q:
        numeric = function.nout == 1 and function.types[-1][-1] != "?" and not function.signature
        if way != "__call__" or options or not numeric:
            return NotImplemented
        return self._derived(function, terms)

    def __add__(self, other: Any) -> Q:
        return self._derived(np.add, (self, other))

    def __radd__(self, other: Any) -> Q:
        return self._derived(np.add, (other, self))

    def __sub__(self, other: Any) -> Q:
        return self._derived(np.subtract, (self, other))

    def __rsub__(self, other: Any) -> Q:
        return self._derived(np.subtract, (other, self))

    def __mul__(self, other: Any) -> Q:
        return self._derived(np.multiply, (self, other))

    def __rmul__(self, other: Any) -> Q:
        return self._derived(np.multiply, (other, self))

    def __truediv__(self, other: Any) -> Q:
        return self._derived(np.divide, (self, other))

    def __rtruediv__(self, other: Any) -> Q:
        return self._derived(np.divide, (other, self))

    def __pow__(self, other: Any) -> Q:
        return self._derived(np.power, (self, other))

    def __rpow__(self, other: Any) -> Q:
        return self._derived(np.power, (other, self))

    def __neg__(self) -> Q:
        return self._derived(np.negative, (self,))

    def __abs__(self) -> Q:
        return self._derived(np.absolute, (self,))


def constant(term: Any) -> Array:
    """A term of a formula that is no quantity."""
    with suppress(TypeError, ValueError):
        if np.asarray(term).dtype.kind in "fiub":
            return arguments.numbers(term, "A constant")
    raise DataError(
        f"Quantities combine with quantities and finite numbers, and not with {term!r:.60}. "
        "From a fit, ask for a quantity, such as fit.quantile(0.1), before any interval()."
    )


def formula_of(
    function: Callable[..., Array], nodes: Sequence[Variable | Formula | Array], span: Span | None
) -> Formula:
    """A `function` of some `nodes`, if they can be combined."""
    shapes = [node.shape for node in nodes]
    try:
        shape = np.broadcast_shapes(*shapes) if any(shapes) else ()
    except ValueError:
        listed = " and ".join(map(str, shapes))
        raise DataError(f"The shapes {listed} do not broadcast against each other.") from None
    soles = [
        n.sole if isinstance(n, Formula) else n for n in nodes if not isinstance(n, np.ndarray)
    ]
    if len(soles) == 1 or (soles and all(soles) and len({one and one.key for one in soles}) == 1):
        return Formula(function, nodes, shape, soles[0], span, all(map(_is_plain, nodes)))
    for one in soles:
        if one and one.apart:
            raise DataError(one.apart)
    return Formula(function, nodes, shape, None, span)


def _is_plain(node: Variable | Formula | Array) -> bool:
    return (
        node.uniform if isinstance(node, Formula) else isinstance(node, Variable) or not node.shape
    )


def name_of(function: Callable[..., Array], names: Sequence[str]) -> str:
    """The formula as it is written: ``mean / (3 * sd)``."""
    if sign := _SIGNS.get(function):
        name = f" {sign} ".join(f"({one})" if _is_compound(one) else one for one in names)
    else:
        name = f"{getattr(function, '__name__', 'f').replace('<lambda>', 'f')}({', '.join(names)})"
    return name if len(name) <= _LONGEST else "a function of the quantities"


def _is_compound(name: str) -> bool:
    return any(f" {sign} " in name for sign in _SIGNS.values())
