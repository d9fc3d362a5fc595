"""The quantities of a law of lifetimes or measurements: of one sample, or at a design point."""

from functools import cached_property, partial
from math import prod
from typing import Any, NamedTuple, cast

import numpy as np

from coverset.core import arguments, questions
from coverset.core.curve import Certain, Solution
from coverset.core.derived import split
from coverset.core.functions import Deferred
from coverset.core.interval import Call, Interval, Printable
from coverset.core.quantity import Quantity, user_pieces
from coverset.core.transform import IDENTITY, Transform
from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.fits.ageing import Ageing, Laws
from coverset.fits.base import Answers, Q, Verbs, call_with, checked_times
from coverset.fits.predictions import Predictions, future_call
from coverset.laws.family import Distribution, LocationScale
from coverset.laws.fitted import InUnits
from coverset.laws.standard import SurvivalLink
from coverset.numerics.arrays import Array


def extrapolation(sample: Sample, t: Array) -> tuple[str, ...]:
    """The note for survival at times past the last one on record."""
    times = np.where(sample.suspended, sample.lower, sample.upper)
    last = times.max(axis=-1, where=sample.count > 0, initial=-np.inf).min()
    if t.max() <= last:
        return ()
    return (
        f"This is an extrapolation: the data end at {last:.6g}, so the share beyond "
        f"{t.max():.6g} rests on the model alone.",
    )


class Place(NamedTuple):
    """A law in each of B samples, or at each of P design points.

    Its values, or their logs, are ``shift + spread * y``, for the y of a `Problem` at the rows `c`.
    """

    family: Distribution
    c: Array
    """Shape (P, p)."""
    shift: Array
    """Shape (B, P)."""
    spread: Array
    """Shape (B, 1)."""
    known_scale: bool
    shape: tuple[int, ...]
    """(), (B,) or (P,)."""
    sample: Sample | None = None
    """The data, if survival past the last of them is to be noted as an extrapolation."""

    def to_values(self, repeats: int = 1) -> Transform:
        """From y to the values, for curves with `repeats` elements at each point."""
        if self.shift.size == 1:
            return Transform(self.family.link, self.shift.item(), self.spread.item())
        shift, spread = np.broadcast_arrays(self.shift, self.spread)
        return Transform(self.family.link, *(v.repeat(repeats)[:, None] for v in (shift, spread)))


class LawVerbs(Ageing, Predictions, Verbs[Q]):
    """The quantities of the law at one `Place`."""

    @property
    def _place(self) -> Place:
        raise NotImplementedError

    @cached_property
    def _terms(self) -> list[Any]:
        """The location and the log spread of the values or their logs, as terms of a formula."""
        place = self._place
        batch = place.shape if len(place.spread) > 1 else ()
        location = questions.Location(place.c, np.zeros(len(place.c)))
        placing = place.to_values()._replace(link=IDENTITY)
        log_spread = Transform(shift=np.log(place.spread if batch else place.spread.item()))

        def term(question: questions.Question, transform: Transform, shape: Any) -> Quantity:
            curve = Deferred(partial(self._answers.curve, question))
            return self._kind(
                "", curve, transform, shape, self._remarks, None, self._origin(question)
            )

        return [
            term(location, placing, place.shape)
            if place.c.any()
            else np.reshape(placing.shift, place.shape),
            np.reshape(log_spread.shift, batch)
            if place.known_scale
            else term(questions.Shape(), log_spread, batch),
        ]

    @property
    def _laws(self) -> tuple[Laws, list[Any]]:
        return partial(InUnits.of, self._place.family), self._terms

    @property
    def _positive(self) -> bool:
        return self._place.family.log

    def _quantiles(self, call: Call, w: Array) -> Q:
        place = self._place
        c, each = place.c, w.reshape(-1)
        if len(c) > 1 or w.size > 1:
            c, each = c.repeat(w.size, axis=0), np.tile(each, len(c))
        question, shape = questions.Quantile(c, each), place.shape + w.shape
        curve = self._answers.curve(question)
        return self._quantity(call, curve, place.to_values(w.size), shape, (), question)

    def _values(self, call: Call, question: questions.Question) -> Q:
        place, curve = self._place, self._answers.curve(question)
        return self._quantity(call, curve, place.to_values(), place.shape, (), question)

    def quantile(self, p: Any) -> Q:
        """The value below which a share `p` lies: ``quantile(0.1)`` is the B10 life.

        Its bounds are exact for complete and Type-II data from a location-scale family. Under other
        designs each interval states its guarantee.

        Parameters
        ----------
        p
            A share strictly between 0 and 1, or an array of them.

        Returns
        -------
        Quantity
            With an element for each `p`, after the axis of any batch or points.

        Examples
        --------
        >>> import coverset as cs
        >>> known = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})
        >>> [round(end, 3) for end in known.quantile(0.5).interval()]
        [-1.96, 1.96]
        """
        p = arguments.probabilities(p, "p")
        scores = np.asarray(self._place.family.scores.ppf(p[()]))
        return self._quantiles(call_with("quantile", p), scores)

    def survival(self, t: Any, *, given: Any = None) -> Q:
        """The probability of exceeding `t`: the reliability at time `t`.

        Its bounds invert those of the quantiles, and have their guarantee. They hold at each `t` by
        itself. Past the last time in one sample, a note says that they rest on the model alone.

        Parameters
        ----------
        t
            A time or a value, or an array of them.
        given
            An age that the unit has already reached. `t` is still an age, and no further time. The
            bounds then have the guarantee of `hazard`.

        Returns
        -------
        Quantity
            With an element for each `t`, after the axis of any batch or points.

        Raises
        ------
        DataError
            If `t` is empty, or is negative in a family of positive values.

        Examples
        --------
        >>> import coverset as cs
        >>> known = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})
        >>> [round(end, 3) for end in known.survival(0).interval()]
        [0.164, 0.836]
        """
        place, t = self._place, checked_times(t, finite=False)
        if place.family.log:
            arguments.refuse(t < 0, t, "t", "a time cannot be negative.")
        if given is not None and ((age := self._age(given)) or not place.family.log):
            return cast(Q, self._survival_given(t, age))
        y = place.family.working(t.ravel()) - place.shift[:, :, None]
        y = y.reshape(len(y), -1) / place.spread
        question = questions.Survival(place.c.repeat(t.size, axis=0), y)
        curve = split(
            np.isfinite(y[0]),
            lambda at: self._answers.curve(question.take(at)),
            lambda at: Certain(y[:, at].ravel()),
            len(y),
        )
        remarks = () if place.sample is None else extrapolation(place.sample, t)
        transform = Transform(SurvivalLink(place.family.scores))
        return self._quantity(
            call_with("survival", t), curve, transform, place.shape + t.shape, remarks, question
        )

    def mean(self, *, given: Any = None) -> Q:
        """The mean: the mean life, or the mean concentration.

        For complete data its bounds are exact in the normal, lognormal and exponential families.
        Where the mean has no pivot, as in a Weibull of unknown shape, they are calibrated by
        simulation.

        Parameters
        ----------
        given
            An age that the unit has already reached. The result is then its mean remaining life,
            with the guarantee of `hazard`.

        Returns
        -------
        Quantity
            On the scale of the values, also in a log family.

        Raises
        ------
        DataError
            If the law is known to have no finite mean.

        Examples
        --------
        >>> import coverset as cs
        >>> known = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})
        >>> [round(end, 3) for end in known.mean().interval()]
        [-1.96, 1.96]
        """
        place, family = self._place, self._place.family
        if given is not None and ((age := self._age(given)) or not family.log):
            return cast(Q, self._mean_given(age))
        if not isinstance(family, LocationScale) or (family.log and not place.known_scale):
            return self._values(Call("mean"), questions.Mean(place.c))
        sigma = place.spread.flat[0]
        w = family.law.log_mgf(sigma) / sigma if family.log else family.law.mean
        if not np.isfinite(w):
            raise DataError(f"This {family.name} law has no finite mean. Use quantile(0.5).")
        return self._quantiles(Call("mean"), np.asarray(w))

    def future(self, of: int = 1, order: int = 1) -> Q:
        """The `order`-th smallest of `of` new units; by default one new unit.

        Its bounds are exact for complete and Type-II data from a location-scale family. Under other
        designs each interval states its guarantee.

        Parameters
        ----------
        of
            The number of new units, which are independent of the data and follow the same law.
        order
            The rank among them: 1 is the first to fail.

        Returns
        -------
        Quantity
            Its `interval` is a prediction interval, and its `estimate` the predictive median.

        Raises
        ------
        DataError
            If `order` exceeds `of`.

        Examples
        --------
        >>> import coverset as cs
        >>> known = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})
        >>> round(known.future().interval().high, 3)  # 1.96 * 2 * sqrt(1 + 1 / 4)
        4.383
        """
        of, order, call = future_call(of, order)
        return self._values(call, questions.Future(self._place.c, of, order))

    def _two_sided_tolerance(self, content: float, level: float) -> Interval:
        c, scores = self._place.c, self._place.family.scores
        tail = np.full(len(c), (1 - content) / 2)
        low, high = (questions.Quantile(c, w) for w in (scores.ppf(tail), scores.isf(tail)))
        return self._interval(
            self._answers.pair(questions.Tolerance(low, high, content), level), level
        )

    def _two_sided_all_of(self, of: int, level: float) -> Interval:
        low, high = (questions.Future(self._place.c, of, order) for order in (1, of))
        return self._interval(self._answers.pair(questions.AllOf(low, high, of), level), level)

    def _interval(self, found: Solution, level: float) -> Interval:
        """A solution in y that names its method and guarantee, as users get it."""
        assert found.guarantee is not None
        assert found.method is not None
        pieces = user_pieces(found.pieces, self._place.to_values(), self._place.shape)
        notes = self._remarks + found.notes
        return Interval(
            pieces,
            level,
            found.guarantee,
            found.method,
            notes=notes,
            simulation_error=found.simulation_error,
        )


class Population(LawVerbs[Q], Printable):
    """The law of a regression at one point or many. Make it with ``at``.

    It has the verbs of a one-sample fit, with an element for each point.

    Examples
    --------
    >>> import coverset as cs
    >>> line = cs.regress("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
    >>> line.at(x=[4, 5]).mean().estimate.round(3).tolist()
    [9.5, 11.7]
    """

    def __init__(self, source: Verbs[Q], place: Place, notes: tuple[str, ...]) -> None:
        self._source, self._kind, self._at, self._notes = source, source._kind, place, notes

    @property
    def _answers(self) -> Answers:
        return self._source._answers

    @property
    def _remarks(self) -> tuple[str, ...]:
        return self._source._remarks + self._notes

    @property
    def _place(self) -> Place:
        return self._at

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the points, which is () for one."""
        return self._at.shape

    def headline(self) -> list[Q]:
        """The main quantities at these points.

        Returns
        -------
        list of Quantity
            B10 and the median in a log family, and otherwise the mean; then the next unit.

        Examples
        --------
        >>> import coverset as cs
        >>> line = cs.regress("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
        >>> [quantity.name for quantity in line.at(x=4).headline()]
        ['mean()', 'future()']
        """
        usual = [self.quantile(0.1), self.quantile(0.5)] if self._at.family.log else [self.mean()]
        return [*usual, self.future()]

    def __repr__(self) -> str:
        points = f"{prod(self.shape)} points" if self.shape else "one point"
        return f"The fitted {self._at.family.name} law at {points}"
