"""The data of a model of lifetimes, and the quantities of its running units."""

from functools import cached_property
from typing import Any

from coverset.core import arguments, questions
from coverset.core.interval import FAMILY_PARAMETER, Call
from coverset.core.quantity import Quantity
from coverset.data.design import Design
from coverset.data.sample import Sample
from coverset.fits.base import ModelVerbs, Q, call_with, checked_times
from coverset.fits.population import LawVerbs, Place
from coverset.laws.family import Distribution
from coverset.models.lifetimes.model import Lifetimes
from coverset.numerics.arrays import Numbers, finished


class RunningUnits(ModelVerbs[Q]):
    """The quantities of the units that are still running."""

    @property
    def _positive(self) -> bool:
        raise NotImplementedError

    def next_failure(self, *, further: bool = False) -> Q:
        """The least age at which one of the running units fails.

        The running units are the suspensions, and each is taken to run on from its age. The
        interval states its guarantee, which depends on the design.

        Parameters
        ----------
        further
            Give the running time from now to that failure, which is the natural question for a
            fleet of mixed ages.

        Returns
        -------
        Quantity
            A future value, whose `interval` is a prediction interval.

        Raises
        ------
        DataError
            If no unit is still running.

        Examples
        --------
        >>> import coverset as cs
        >>> life = cs.fit([310, 480, 600, 600], "weibull", failed=[1, 1, 1, 0], count=[1, 1, 1, 7])
        >>> life.next_failure().interval().low > 600
        True
        """
        curve = self._answers.curve(questions.NextFailure(further))
        call = Call("next_failure", further=bool(further))
        return self._kind(call.name, curve, shape=self._batch, call=call)

    def failures_by(self, t: Any, *, further: bool = False) -> Q:
        """How many of the running units fail by age `t`.

        The running units are the suspensions. Failures that are already in the data do not count.

        Parameters
        ----------
        t
            An age, or an array of them.
        further
            Count `t` as running time from now, and not as an age.

        Returns
        -------
        Quantity
            A future count, whose prediction interval has whole numbers as its ends.

        Raises
        ------
        DataError
            If no unit is still running, or if a time is negative.

        Examples
        --------
        >>> import coverset as cs
        >>> life = cs.fit([310, 480, 600, 600], "weibull", failed=[1, 1, 1, 0], count=[1, 1, 1, 7])
        >>> low, high = life.failures_by(700).interval()
        >>> 0 <= low <= high <= 7
        True
        """
        t = checked_times(t)
        if further or self._positive:
            arguments.refuse(t < 0, t, "t", "a time cannot be negative.")
        curve = self._answers.curve(questions.FailuresBy(t.ravel(), further))
        call = call_with("failures_by", t, further)
        return self._kind(call.name, curve, shape=self._batch + t.shape, call=call)


class LifeVerbs(RunningUnits[Q]):
    """The data of a model of lifetimes."""

    model: Lifetimes

    @property
    def family(self) -> Distribution:
        """The family that was fitted."""
        return self.model.problem.family

    @property
    def sample(self) -> Sample:
        """The checked rows."""
        return self.model.problem.sample

    @property
    def design(self) -> Design:
        """The stopping rule, and whether it was declared or inferred."""
        return self.model.problem.design

    @property
    def _batch(self) -> tuple[int, ...]:
        return self.sample.lower.shape[:-1]

    @property
    def _positive(self) -> bool:
        return self.family.log

    @property
    def aic(self) -> Numbers:
        """Akaike's information criterion. Among fits to the same data, the least is the best."""
        return finished(2 * (self.model.unknowns - self.model.log_likelihood_in_units), self._batch)


class SampleVerbs(LawVerbs[Q], LifeVerbs[Q]):
    """Those of one sample, or of a batch."""

    _parameter_call = FAMILY_PARAMETER

    @cached_property
    def _place(self) -> Place:
        problem = self.model.problem
        place = problem.x[:1], problem.offset, problem.spread, problem.known_scale
        return Place(problem.family, *place, self._batch, problem.sample)

    def headline(self) -> list[Quantity]:
        parameters = map(self._parameter, self.parameters)
        return [*parameters, self.quantile(0.1), self.quantile(0.5), self.future()]
