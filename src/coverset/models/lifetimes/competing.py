"""New data for competing failure modes. Each censors the others, so they are drawn together."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from coverset.core.experiment import Experiment
from coverset.core.likelihood import Likelihood
from coverset.data.blocks import Block, Rows
from coverset.data.censoring import Plan
from coverset.data.censoring_estimate import plan_of
from coverset.data.design import Design
from coverset.data.sample import Sample
from coverset.laws.fitted import Laws, Least
from coverset.models.lifetimes.design import DETAIL
from coverset.models.lifetimes.model import Lifetimes
from coverset.numerics.arrays import Array


def _laws(model: Lifetimes, theta: Array) -> Laws:
    """A column of laws, one for each row of `theta`."""
    problem, x = model.problem, model.natural(theta)
    location = x[:, -1:] if problem.p else 0 * x
    u, spread = 0 * x if problem.known_scale else x[:, :1], problem.spread.item()
    return Laws.of(problem.family, problem.offset.item() + spread * location, u + np.log(spread))


class Competing:
    """The `modes` of the units in `sample`. Its `design` tells how the units were watched."""

    def __init__(self, modes: Sequence[Lifetimes], sample: Sample, design: Design) -> None:
        self.modes, self._sample, self._design = modes, sample, design

    @cached_property
    def _plan(self) -> Plan:
        return plan_of(self._sample, self._design, None, DETAIL)

    def units(
        self, theta: Mapping[Experiment, Array], size: int, rng: np.random.Generator, plan: Plan
    ) -> tuple[Rows, Array]:
        """`size` new samples in the data's own unit, and the number of each failure's mode."""
        each = [theta.get(mode, mode.free.theta.repeat(size, axis=0)) for mode in self.modes]
        law = Least([_laws(mode, own) for mode, own in zip(self.modes, each, strict=True)])
        # A flat law's lives can lie beyond the range of floats, so the plan goes to their logs.
        plan = plan.on(lambda t, _: np.log(np.maximum(t, 0.0))) if law.log else plan
        rows = plan.draw(
            lambda x, _: -np.expm1(-law.hazards(x)[:, 0].sum(axis=0)),
            lambda p, _: np.clip(law.at_hazard(-np.log1p(-p)), -1e12, 1e12),
            size,
            rng,
        )
        if rows.observed is None:
            return rows, np.zeros((size, 0), dtype=int)
        shares = law.hazards(rows.observed.y)[:, 1].cumsum(axis=0)
        return rows, (shares < rng.random(shares.shape[1:]) * shares[-1]).sum(axis=0)

    @np.errstate(all="ignore")
    def simulate(
        self, theta: Mapping[Experiment, Array], rng: np.random.Generator
    ) -> list[Likelihood]:
        """As in `Linked`."""
        rows, cause = self.units(theta, len(next(iter(theta.values()))), rng, self._plan)
        numbers = [self.modes.index(member) for member in theta]
        return [self._likelihood(self.modes[i], rows, cause == i) for i in numbers]

    def _likelihood(self, mode: Lifetimes, rows: Rows, own: Array) -> Likelihood:
        """That of one `mode`, for which all but its `own` failures are suspensions."""
        problem, logs = mode.problem, any(one.problem.family.log for one in self.modes)

        def block(x: Array, weight: Array) -> Block:
            y = x if logs == problem.family.log else np.exp(x)
            y = np.where(weight > 0, (y - problem.offset) / problem.spread, 0.0)
            return Block(y, weight, np.ones((y.shape[1], problem.p)))

        observed, stopped = None, [rows.suspended[:2]] if rows.suspended else []
        if rows.observed:
            for chosen in (own, ~own):
                weight = rows.observed.weight * chosen
                order = np.argsort(-weight, axis=1, kind="stable")[
                    :, : max(int(weight.sum(axis=1).max()), 1)
                ]
                x, weight = (
                    np.take_along_axis(v, order, axis=1) for v in (rows.observed.y, weight)
                )
                if chosen is own:
                    observed = block(x, weight)
                else:
                    stopped.append((x, weight))
        return mode.likelihood_of(
            Rows(observed, block(*map(np.hstack, zip(*stopped, strict=True))))
        )
