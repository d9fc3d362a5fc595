"""The power-law process as a `Model`, with θ = (a, s) = (−b, shape)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from coverset.core.chart import Chart
from coverset.core.contour import Contour
from coverset.core.curve import Certain, Curve
from coverset.core.derived import Hull, Whole
from coverset.core.guarantee import Guarantee
from coverset.core.likelihood import Event, Fitted, Target
from coverset.core.model import Ask, Model, Parameter
from coverset.core.questions import FailuresBy, Outcome, Question, Shape
from coverset.core.transform import EXP, Transform
from coverset.data.design import UNBIASED
from coverset.data.rounding import ANY_WAY, NEAREST, REACH
from coverset.data.systems import Systems
from coverset.engines.conditional.regions import ExactRegion
from coverset.models.power_law import prediction, rates, targets
from coverset.models.power_law.process import TOO_FEW, Arrival, Histories, Level, Process
from coverset.models.power_law.rounding import changes_in_sum
from coverset.models.weibull.pivots import WeibullForm
from coverset.numerics.arrays import Array


@dataclass(eq=False)
class PowerLaw(Model):
    """Some `systems`. Their design is always known, so calibrated answers are conservative.

    `rounding` is what was asked for, and `change` what it adds to S, the sum of log(end / t).
    """

    systems: Systems
    seed: int
    rounding: str = "none"
    change: float = 0.0
    as_given: bool = False
    """Whether rounding counts only if it was declared."""

    names = "shape", "lambda"
    ceiling, planned, why_open = 1e12, True, TOO_FEW
    basis = "the supremum is taken over the plausible shapes"

    @cached_property
    def roundings(self) -> Sequence[Self]:
        """For rounded ages: the best guess at the statistics, then the extremes that they allow."""
        data, declared = self.systems, self.rounding in REACH
        if self.rounding == "none" or (self.as_given and not declared):
            return ()
        ways = {"auto": list(REACH), UNBIASED: ["nearest"]}.get(self.rounding, [self.rounding])
        changes = changes_in_sum(data.times, data.ends[data.owner], ways, declared=declared)
        return [replace(self, rounding="none", change=change) for change in changes]

    def hull(self, curves: list[Curve]) -> Curve:
        hull = Hull(curves)
        hull.guarantee = Guarantee.APPROXIMATE
        hull.method += "; rounded ages stand for their intervals"
        hull.notes += {"auto": (ANY_WAY,), UNBIASED: (NEAREST,)}.get(self.rounding, ())
        return hull

    def under(self, method: str) -> Self:
        return (
            self
            if self.as_given == (method != "auto")
            else replace(self, as_given=method != "auto")
        )

    @cached_property
    def process(self) -> Process:
        if self.roundings:
            return self.roundings[0].process
        data = self.systems
        total = float(np.log(data.times / data.latest).sum()) - self.change
        return Process(
            total, np.log(data.ends / data.latest), data.counts, data.at_failure, data.latest
        )

    def parameter(self, name: str) -> Parameter:
        if name == "shape":
            return Parameter(Shape(), Transform(EXP, 0.0, -1.0))
        return Parameter(Level(np.array([self.process.unit]), 0), Transform(EXP))

    def simplified(self, question: Question, ask: Ask) -> Curve | None:
        process = self.process
        if isinstance(question, FailuresBy) and question.points == 1:
            ahead = (process.horizon(question) > process.ends).any()
            return None if ahead else Whole(Certain(np.zeros(1)), 0.0, np.inf)
        return None

    def exact(self, question: Question) -> Curve | None:
        match question:
            case Level(y, power):
                return rates.level_curve(self.process, y, power)
            case Arrival(systems, order):
                return prediction.arrival_curve(self.process, self.process.ends[systems], order)
            case FailuresBy():
                single = question.points == 1
                return (
                    prediction.Count(self.process, self.process.horizon(question))
                    if single
                    else None
                )
        return rates.shape_curve(self.process)

    def is_pivot(self, question: Question) -> bool:
        return isinstance(question, Shape)

    def region(self, kind: str, chart: Chart) -> Contour | None:
        """The exact likelihood region for stops at failures, and else the box."""
        process, groups = self.process, self.likelihood
        if kind == "auto" and process.pivotal and process.total:
            form = WeibullForm(process.failures, process.total, groups.ends[0], groups.weight)
            return ExactRegion(self, chart, form)
        return None if kind == "wald" else targets.PivotBox(self, chart, process)

    @property
    def likelihood(self) -> Histories:
        return self.process.histories

    @cached_property
    def free(self) -> Fitted:
        found = self.likelihood.fitted()
        # With every failure at the latest end, the likelihood grows without bound in the shape.
        return (
            found if self.process.total or self.empty else found._replace(value=np.array([np.inf]))
        )

    @property
    def empty(self) -> bool:
        return not self.process.failures

    @property
    def attained(self) -> Array:
        return np.array([bool(self.process.total)])

    @property
    def regular(self) -> bool:
        return not self.empty

    @property
    def length(self) -> int:
        return 4 + len(self.likelihood.weight)

    large = False

    def simulate(self, theta: Array, rng: np.random.Generator) -> Histories:
        return self.process.drawn(theta, rng)

    def fit(self, likelihood: Any, start: Array) -> Fitted:
        return likelihood.fitted()

    def target(self, question: Question) -> Target:
        if isinstance(question, Level):
            return targets.LogLevel(self.process, question.y, question.power)
        return targets.LogShape()

    def event(self, question: Outcome) -> Event:
        if isinstance(question, Arrival):
            return targets.Wait(
                self.free.theta, self.process.ends[question.systems], question.order
            )
        assert isinstance(question, FailuresBy)
        return targets.Failures(self.free.theta, self.process.ends, self.process.horizon(question))

    @property
    def chart(self) -> Chart:
        return Chart(np.eye(2), [Transform(EXP)] * 2)

    def natural(self, theta: Array) -> Array:
        """The logs of the shape and of λ."""
        a, s = theta.T
        return np.column_stack([np.log(np.maximum(s, 0.0)), s * self.process.unit - a])

    def from_natural(self, x: Array) -> Array:
        s = np.exp(x[:, 0])
        return np.column_stack([s * self.process.unit - x[:, 1], s])
