"""The quantities of a unit that has reached some age: its hazard, and what life it has left."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from coverset.core import arguments
from coverset.core.formula import Span
from coverset.core.interval import Call
from coverset.core.quantity import Quantity, combined
from coverset.errors import DataError
from coverset.fits.base import call_with, checked_times
from coverset.laws.parametric import LawOfValues
from coverset.numerics.arrays import Array

#: From the values of some parameters to their laws.
Laws = Callable[..., LawOfValues]


def _hazard(laws: Laws, t: Array, *parameters: Array) -> Array:
    return laws(*parameters).hazard(np.asarray(t))


def _failing(laws: Laws, t: Array, age: Array, *parameters: Array) -> Array:
    law = laws(*parameters)
    used = law.logsf(np.asarray(age))
    return np.where(used > -np.inf, -np.expm1(law.logsf(np.asarray(t)) - used), 1.0)


def _remaining(laws: Laws, *terms: Array) -> Array:
    age, *parameters = (one[..., None] for one in np.broadcast_arrays(*terms))
    return np.maximum(laws(*parameters).mean_beyond(age), 0.0)


class Ageing:
    """For any fit whose law is a function of some quantities."""

    @property
    def _laws(self) -> tuple[Laws, list[Any]]:
        """That function, and the quantities or numbers that it takes."""
        raise NotImplementedError

    @property
    def _positive(self) -> bool:
        """Whether the values are."""
        raise NotImplementedError

    def _of_law(
        self, call: Call, function: Callable[..., Array], first: list[Any], span: Span
    ) -> Quantity:
        """A `function` of the laws, of the terms `first` and of the parameters.

        The axes of `first` come after those of any batch or points.
        """
        laws, terms = self._laws
        axes = max((np.ndim(one) for one in first if not isinstance(one, Quantity)), default=0)
        terms = [_with_axes(one, axes) for one in terms]
        found = combined(partial(function, laws), [*first, *terms], call.name, span)
        return replace(found, call=call)

    def _age(self, given: Any) -> float:
        age = arguments.numbers(given, "given")
        if age.ndim or (self._positive and age < 0):
            raise DataError(f"given={given!r}: give one age, which a unit has reached.")
        return float(age)

    def hazard(self, t: Any) -> Quantity:
        """The failure rate at the age `t`, among the units that have reached it.

        Its bounds are exact for complete and Type-II data from an exponential law, or a Weibull of
        known shape. Otherwise they are those of `derive`.

        Parameters
        ----------
        t
            An age, or an array of them.

        Returns
        -------
        Quantity
            Failures for each unit of time, with an element for each `t`.

        Examples
        --------
        >>> import coverset as cs
        >>> round(cs.fit([10, 30, 60, 100], "exponential").hazard(25).estimate, 4)
        0.02
        """
        t = checked_times(t)
        arguments.refuse((t <= 0) & self._positive, t, "t", "a hazard needs a positive age.")
        return self._of_law(call_with("hazard", t), _hazard, [t], (0.0, np.inf))

    def _survival_given(self, t: Array, age: float) -> Quantity:
        remedy = "it is an age, and not a further time, so it cannot be below given=."
        arguments.refuse(t < age, t, "t", remedy)
        call = call_with("survival", t)._replace(given=age if age > -np.inf else None)
        # The chance of failing keeps its digits however small it is.
        failing = self._of_law(call, _failing, [t, np.clip(age, -1e300, None)], (0.0, 1.0))
        return replace(1 - failing, name=call.name, call=call)

    def _mean_given(self, age: float) -> Quantity:
        return self._of_law(Call("mean", given=age), _remaining, [age], (0.0, np.inf))


def _with_axes(term: Any, axes: int) -> Any:
    """An array of quantities or numbers, with further `axes` of length 1."""
    if not (axes and np.shape(term)):
        return term
    shape = np.shape(term) + (1,) * axes
    return replace(term, shape=shape) if isinstance(term, Quantity) else np.reshape(term, shape)
