"""Outcomes still to be seen, each with a normal score under any parameters."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Protocol, Self

import numpy as np
from scipy import special

from coverset.core import questions
from coverset.core.curve import Certain, Converted, Curve
from coverset.core.derived import Whole
from coverset.core.likelihood import Event, Fitted
from coverset.core.transform import EXP, Transform
from coverset.data.standardised import Problem
from coverset.data.survivors import Survivors, survivors_of
from coverset.numerics.arrays import Array


class Lives(Protocol):
    """What an outcome needs of a model of lifetimes."""

    @property
    def problem(self) -> Problem: ...

    @property
    def free(self) -> Fitted: ...

    @property
    def limits(self) -> tuple[float, float]: ...

    def logsf(self, theta: Array, y: Array, c: Array) -> Array: ...

    def logcdf(self, theta: Array, y: Array, c: Array) -> Array: ...

    def starts(self, y: Array, c: Array) -> list[Array]: ...


class LifeEvent(Event):
    """An outcome of lifetimes."""

    model: Lives
    #: 1 if longer lives make the outcome larger, and −1 if they make it smaller.
    with_life = 1
    #: Shape (1, p).
    c: Array

    @abstractmethod
    def farthest(self, outcome: Array) -> Array:
        """The y that each `outcome` takes a unit to, at the design row `c`."""

    def starts(self, outcome: Array) -> list[Array]:
        return self.model.starts(self.farthest(outcome), self.c)


class OrderStatistic(LifeEvent):
    """The y of the `order`-th smallest of `of` new units at the design row `c`, shape (1, p)."""

    def __init__(self, model: Lives, c: Array, of: int, order: int) -> None:
        self.model, self.c, self.of, self.order = model, c, of, order
        self.limits = model.limits

    def score(self, theta: Array, outcome: Array) -> Array:
        model, of, order, at = self.model, self.of, self.order, (theta, outcome[:, None], self.c)
        below, above = model.logcdf(*at)[:, 0], model.logsf(*at)[:, 0]
        if order == 1:
            return -_log_score(of * above, below + np.log(of))
        if order == of:
            return _log_score(of * below, above + np.log(of))
        # The deviance stands in where the incomplete beta function underflows.
        rough = deviance_root(of + 1 - order, order, above, below)
        shapes = (
            np.where(rough < 0, order, of + 1 - order),
            np.where(rough < 0, of + 1 - order, order),
        )
        tail = special.betainc(*shapes, np.exp(np.where(rough < 0, below, above)))
        return np.where(tail > 1e-300, np.where(rough < 0, 1, -1) * special.ndtri(tail), rough)

    def farthest(self, outcome: Array) -> Array:
        return outcome

    def least_step(self, outcome: Array) -> Array:
        return 1 / (1 + np.abs(outcome))


def _log_score(log_chance: Array, log_rest: Array) -> Array:
    """The normal quantile of a chance. `log_rest` is the log of 1 less it, where that is tiny."""
    tiny = log_rest < -30
    score = special.ndtri_exp(np.clip(np.where(tiny, log_rest, log_chance), -1e300, -1e-300))
    return np.where(tiny, -score, score)


def deviance_root(hits: Array | int, misses: Array | int, log_p: Array, log_q: Array) -> Array:
    """The signed root of the binomial deviance: positive where there are more hits than p gives."""
    total = hits + misses
    half = special.xlogy(hits, hits / total) + special.xlogy(misses, misses / total)
    half = half - hits * np.maximum(log_p, -1e200) - misses * np.maximum(log_q, -1e200)
    return np.sign(hits / total - np.exp(log_p)) * np.sqrt(2 * np.maximum(half, 0.0))


class _AmongSurvivors(LifeEvent):
    _MOST_GROUPS = 64

    def __init__(self, model: Lives, survivors: Survivors, horizon: Array) -> None:
        self.model, self.survivors, self.horizon = model, survivors, horizon
        self.length, self._last = len(horizon), horizon.argmax()
        self.c = survivors.c[self._last, None]
        self._now = self._standardised(survivors.age, survivors.shift)[None]

    def _standardised(self, t: Array, shift: Array) -> Array:
        problem = self.model.problem
        return (problem.family.working(t) - shift) / problem.spread.item()

    def _hazards(self, theta: Array, then: Array) -> Array:
        """Each group's cumulative hazard from its age to the ages `then`, shape (M, G)."""
        model, (_, _, c, shift) = self.model, self.survivors
        now, later = (
            model.logsf(theta, y, c) for y in (self._now, self._standardised(then, shift))
        )
        return np.clip(np.nan_to_num(now - later, nan=1e200), 0.0, 1e200)

    def _some(self) -> tuple[Survivors, Array]:
        """Evenly spaced groups, each standing for the units of its neighbours."""
        starts = np.unique(
            np.linspace(0, self.length, self._MOST_GROUPS, endpoint=False).astype(int)
        )
        middle = (starts + np.append(starts[1:], self.length)) // 2
        age, units, c, shift = self.survivors
        return Survivors(
            age[middle], np.add.reduceat(units, starts), c[middle], shift[middle]
        ), middle

    def _y(self, then: Array) -> Array:
        return np.nan_to_num(self._standardised(then, self.survivors.shift[self._last]), neginf=0.0)


class NextFailure(_AmongSurvivors):
    """The log of the time until a survivor fails.

    It runs from the age `origin`, or with
    `further` from now. `unit` is a typical age.
    """

    def __init__(
        self, model: Lives, survivors: Survivors, further: bool, origin: float, unit: float
    ) -> None:
        clocks = survivors.age if further else np.full(len(survivors.age), origin)
        super().__init__(model, survivors, clocks)
        self.further, self.origin = further, origin
        self.unit, self.anchor = unit, float(np.log(unit))
        nudge = 1e-4 * np.where(survivors.age == 0, unit, np.abs(survivors.age))
        moved = self._standardised(survivors.age + nudge, survivors.shift) - self._now[0]
        self._shortest = np.maximum(1e-4 * nudge / moved, 1e-300)
        longest = self.anchor + np.arange(min(500, 700 - self.anchor))
        self.limits = (self.anchor - 100, longest[self.farthest(longest) <= model.limits[1]].max())

    def score(self, theta: Array, outcome: Array) -> Array:
        age = self.survivors.age
        wait = np.maximum(self.horizon - age + np.exp(outcome)[:, None], 0.0)
        # Over a wait too short to change y by 1e-4, the hazard is taken as constant.
        longer = np.maximum(wait, self._shortest)
        hazards = self._hazards(theta, age + longer) * (wait / longer)
        hazard = np.maximum(hazards @ self.survivors.units, 1e-300)
        return -special.ndtri_exp(-hazard)

    def farthest(self, outcome: Array) -> Array:
        return self._y(self.horizon.max() + np.exp(outcome))

    def thinned(self) -> Self:
        return type(self)(self.model, self._some()[0], self.further, self.origin, self.unit)

    def answered(self, predict: Callable[[Self], Curve]) -> Curve:
        return Converted(Converted(predict(self), Transform(EXP)), Transform(shift=self.origin))


class FailureCount(_AmongSurvivors):
    """How many survivors fail by the ages `horizon`, as a real number."""

    integer, with_life = True, -1

    def __init__(self, model: Lives, survivors: Survivors, horizon: Array) -> None:
        super().__init__(model, survivors, horizon)
        self._at_risk = survivors.units * (horizon > survivors.age)
        self.most = float(self._at_risk.sum())
        self.limits = (0.0, self.most)

    def _log_shares(self, theta: Array) -> tuple[Array, Array]:
        """The logs of the shares of the units at risk that are expected to fail, and to last."""
        hazards, share = self._hazards(theta, self.horizon[None]), self._at_risk / self.most
        log_p = np.log(np.maximum(-np.expm1(-hazards) @ share, 1e-300))
        least = hazards.min(axis=1, where=share > 0, initial=np.inf)
        log_q = np.log(np.exp(np.minimum(least[:, None] - hazards, 0.0)) @ share) - least
        return log_p, log_q

    def score(self, theta: Array, outcome: Array) -> Array:
        return deviance_root(outcome, self.most - outcome, *self._log_shares(theta))

    def tails(self, theta: Array, outcome: Array) -> tuple[Array, Array]:
        """The binomial's, which are no lighter than those of units with unequal chances."""
        fail, last = np.exp(np.minimum(self._log_shares(theta), 0.0))
        a, b = outcome + 0.5, self.most - outcome + 0.5
        return special.betainc(b, a, last), special.betainc(a, b, fail)

    def farthest(self, outcome: Array) -> Array:
        return self._y(np.full(len(outcome), self.horizon.max()))

    def draw(self, theta: Array, scores: Array, near: float, unit: float) -> Array:
        """The sum of the groups' binomials, from its characteristic function."""
        p, units = -np.expm1(-self._hazards(theta[None], self.horizon[None])[0]), self._at_risk
        half = int(10 * np.sqrt(units @ (p * (1 - p))) + 20)
        first = max(int(units @ p) - half, 0)
        angle = 2 * np.pi * np.fft.rfftfreq(2 * half)
        step = np.expm1(-1j * angle)
        log_cf = 1j * angle * first
        for chance, count in zip(p, units, strict=True):
            log_cf += count * np.log(1 + chance * step + 1e-300)
        below = np.cumsum(np.maximum(np.fft.irfft(np.exp(log_cf)), 0.0))
        drawn = np.searchsorted(below, np.clip(special.ndtr(scores), 1e-12, 1 - 1e-12) * below[-1])
        return np.minimum(first + drawn, self.most)

    def thinned(self) -> Self:
        running = self._at_risk > 0
        rest = Survivors(*(column[running] for column in self.survivors))
        survivors, kept = FailureCount(self.model, rest, self.horizon[running])._some()
        return type(self)(self.model, survivors, self.horizon[running][kept])

    def answered(self, predict: Callable[[Self], Curve]) -> Curve:
        if not self.most:
            return Whole(Certain(np.zeros(1)), 0.0, 0.0)
        with np.errstate(all="ignore"):
            median = self.thinned().draw(self.model.free.theta[0], np.zeros(1), 0.0, 1.0)[0]
        return Whole(predict(self), float(median), self.most)


def among_survivors(model: Lives, question: questions.Outcome) -> Event:
    """The outcome that a question asks of the running units."""
    survivors = survivors_of(model.problem)
    if isinstance(question, questions.FailuresBy):
        return FailureCount(model, survivors, survivors.horizon(question))
    assert isinstance(question, questions.NextFailure)
    origin = 0.0 if question.further else float(survivors.age.min())
    unit = float(np.abs(survivors.age).max()) or 1.0
    return NextFailure(model, survivors, question.further, origin, unit)
