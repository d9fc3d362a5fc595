"""The quantities of repairable systems."""

from dataclasses import replace
from typing import Any

import numpy as np

from coverset.core import arguments
from coverset.core.curve import Certain
from coverset.core.derived import split
from coverset.core.interval import FAMILY_PARAMETER, Call
from coverset.core.quantity import Quantity
from coverset.core.questions import FailuresBy
from coverset.core.transform import EXP, Transform
from coverset.data.systems import Systems
from coverset.errors import DataError
from coverset.fits.base import ModelVerbs, Q, call_with, checked_times
from coverset.fits.predictions import future_call
from coverset.models.power_law.model import PowerLaw
from coverset.models.power_law.process import Arrival, Level
from coverset.numerics.arrays import Array

_OUT_OF_RANGE = (
    "Lambda is too small or too large for a float in this unit of time. Use expected_count(t), or "
    "a unit in which the ages are near 1."
)


class RepairVerbs(ModelVerbs[Q]):
    """Those of a power law's fit and of its posterior."""

    model: PowerLaw
    _parameter_call = FAMILY_PARAMETER

    @property
    def data(self) -> Systems:
        """The checked failure times and ends."""
        return self.model.systems

    def _parameter(self, name: str) -> Q:
        quantity = super()._parameter(name)
        log_rate = self.model.process.estimated(np.array(self.model.process.unit), 0)
        if name == "lambda" and 600 < abs(log_rate) < np.inf:
            return replace(quantity, remarks=(*quantity.remarks, _OUT_OF_RANGE))
        return quantity

    def _ages(self, t: Any, *, zero: bool = False) -> Array:
        ages = np.array(self.data.latest) if t is None else checked_times(t)
        arguments.refuse(ages < 0 if zero else ages <= 0, ages, "t", "give an age above 0.")
        return ages

    def _level(self, verb: str, ages: Array, power: int, transform: Transform) -> Q:
        y = EXP.inverse(ages.ravel() / self.data.latest)
        curve = split(
            y > -np.inf,
            lambda at: self._answers.curve(Level(y[at], power)),
            lambda at: Certain(y[at]),
            1,
        )
        return self._quantity(
            call_with(verb, ages), curve, transform, ages.shape, (), Level(y, power)
        )

    def _rate(self, verb: str, t: Any, sign: float) -> Q:
        ages = self._ages(t)
        return self._level(verb, ages, 1, Transform(EXP, -sign * np.log(ages).reshape(-1, 1), sign))

    def expected_count(self, t: Any = None) -> Q:
        """The expected number of failures of one system by age `t`: ``lambda * t**shape``.

        Its bounds are exact if each system was stopped at a failure, and otherwise conservative or
        as they state.

        Parameters
        ----------
        t
            An age, or an array of them. The default is the latest age to which a system was
            watched.

        Returns
        -------
        Quantity
            With an element for each `t`.

        Examples
        --------
        >>> import coverset as cs
        >>> growth = cs.power_law([4, 11, 38, 60, 149, 210, 395, 520])
        >>> round(growth.expected_count().estimate, 3)
        8.0
        """
        return self._level("expected_count", self._ages(t, zero=True), 0, Transform(EXP))

    def intensity(self, t: Any = None) -> Q:
        """One system's rate of failures at age `t`: ``lambda * shape * t**(shape - 1)``.

        Its bounds are exact at the end of a test that was stopped at a failure, and otherwise
        conservative or as they state.

        Parameters
        ----------
        t
            An age, or an array of them. The default is the latest age to which a system was
            watched.

        Returns
        -------
        Quantity
            With an element for each `t`.

        Examples
        --------
        >>> import coverset as cs
        >>> growth = cs.power_law([4, 11, 38, 60, 149, 210, 395, 520])
        >>> round(growth.intensity().estimate, 5)  # 8 * 0.5022 / 520
        0.00773
        """
        return self._rate("intensity", t, 1.0)

    def mtbf(self, t: Any = None) -> Q:
        """One system's instantaneous mean time between failures, ``1 / intensity(t)``.

        Its bounds are exact at the end of a test that was stopped at a failure, and otherwise
        conservative or as they state.

        Parameters
        ----------
        t
            An age, or an array of them. The default is the latest age to which a system was
            watched.

        Returns
        -------
        Quantity
            With an element for each `t`.

        Examples
        --------
        >>> import coverset as cs
        >>> growth = cs.power_law([4, 11, 38, 60, 149, 210, 395, 520])
        >>> round(growth.mtbf().estimate, 1)  # 520 / (8 * 0.5022)
        129.4
        """
        return self._rate("mtbf", t, -1.0)

    def future(self, order: int = 1, *, of: int | None = None, system: Any = None) -> Q:
        """The age of one system at its `order`-th next failure.

        Parameters
        ----------
        order
            Which of the coming failures: 1 is the next.
        of
            The number of failures looked ahead. They come in order, so it does not change the
            answer.
        system
            The system's name; by default the oldest.

        Returns
        -------
        Quantity
            A future value. Its prediction interval is exact if each system was stopped at a
            failure, and otherwise approximate.

        Raises
        ------
        DataError
            If there is no such system, or if `order` exceeds `of`.

        Examples
        --------
        >>> import coverset as cs
        >>> growth = cs.power_law([4, 11, 38, 60, 149, 210, 395, 520])
        >>> 520 < growth.future().estimate < growth.future(3).estimate
        True
        """
        _, order, _ = future_call(order if of is None else of, order)
        if system is not None and system not in self.data.systems:
            raise DataError(f"There is no system {system!r}. This fit has: {self.data.systems}.")
        index = self.data.ends.argmax() if system is None else self.data.systems.index(system)
        return self._arrival("future", np.array([index]), order)

    def next_failure(self, order: int = 1) -> Q:
        """The `order`-th least age at which any of the systems fails next.

        Parameters
        ----------
        order
            Which of the coming failures of all the systems: 1 is the first.

        Returns
        -------
        Quantity
            A future value. Its prediction interval is exact if each system was stopped at a
            failure, and otherwise approximate.

        Examples
        --------
        >>> import coverset as cs
        >>> growth = cs.power_law([4, 11, 38, 60, 149, 210, 395, 520])
        >>> growth.next_failure().interval().low > 520
        True
        """
        return self._arrival("next_failure", slice(None), arguments.whole(order, "order"))

    def _arrival(self, verb: str, systems: Array | slice, order: int) -> Q:
        transform = Transform(EXP, float(np.log(self.data.ends[systems].min())))
        found = self._quantity(
            Call(verb, order=order), self._answers.curve(Arrival(systems, order)), transform
        )
        return found if order > 1 else replace(found, name=f"{verb}()")

    def failures_by(self, t: Any, *, further: bool = False) -> Q:
        """How many more failures all the systems have by age `t`.

        Parameters
        ----------
        t
            An age, or an array of them.
        further
            Count `t` as running time from each system's end, and not as an age.

        Returns
        -------
        Quantity
            A future count, whose prediction interval is approximate.

        Examples
        --------
        >>> import coverset as cs
        >>> growth = cs.power_law([4, 11, 38, 60, 149, 210, 395, 520])
        >>> growth.failures_by(10, further=True).interval().low
        0.0
        """
        ages = self._ages(t, zero=True)
        curve = self._answers.curve(FailuresBy(ages.ravel(), further))
        call = call_with("failures_by", ages, further)
        return self._quantity(call, curve, Transform(), ages.shape)

    def headline(self) -> list[Quantity]:
        return [*map(self._parameter, self.parameters), self.mtbf(), self.future()]
