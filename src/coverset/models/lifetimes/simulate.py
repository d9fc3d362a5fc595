"""New data from a model, under the design of the data at hand."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from coverset.data.blocks import Rows
from coverset.data.censoring import Function, Plan, Windows
from coverset.data.censoring_estimate import plan_after_entry, plan_of
from coverset.data.design import Design
from coverset.data.sample import Sample
from coverset.data.standardised import Problem
from coverset.engines.location_scale.maximum import Maximum
from coverset.errors import DataError
from coverset.laws.family import Distribution
from coverset.laws.standard import Law
from coverset.numerics.arrays import Array, distinct

#: From rows of θ and the cells' design rows: the law of ``s * y - location``, s, and the locations.
Placing = Callable[[Array, Array], tuple[Law, Array, Array]]


def _placed(family: Distribution, theta: Array, x: Array) -> tuple[Law, Array, Array]:
    # A known σ is 1, and θ then has no s.
    p = x.shape[1]
    a, s = theta[:, :p], theta[:, p:] if theta.shape[1] > p else np.ones((len(theta), 1))
    return family.standard(s), s, family.located(a, s, x)


@dataclass(frozen=True, eq=False)
class Simulator:
    """Standardised samples under the design of a problem with one sample."""

    placing: Placing
    plan: Plan
    x: Array
    """The design row of each cell."""
    entry: Array | None = None
    """With delayed entry, the y at which each cell comes under watch."""
    like: Array | None = None
    """And a row of the problem in each cell."""

    @classmethod
    def of(
        cls, problem: Problem, detail: int | None = None, placing: Placing | None = None
    ) -> "Simulator":
        """`detail` caps the number of distinct censoring times, as in `plan_of`."""
        problem = problem.take(0) if problem.sample.batched else problem
        sample, (cell, x, offset) = problem.sample, cells_of(problem)
        plan: Plan
        if sample.entry is None:
            plan, entry, like = plan_of(sample, problem.design, cell, detail), None, None
        else:
            plan, like = plan_after_entry(sample, problem.design, cell)
            entry = problem.standardised(sample.entry)[0, like]
            x, offset = x[cell[like]], offset[cell[like]]
        plan = plan.on(
            lambda t, at: (problem.family.working(t) - offset[at]) / problem.spread.item()
        )
        return cls(placing or partial(_placed, problem.family), plan, x, entry, like)

    def _functions(self, theta: Array) -> tuple[Function, Function]:
        law, s, location = self.placing(theta, self.x)
        if self.entry is None:
            return (
                lambda y, cell: law.cdf(s * y - location[:, cell]),
                lambda p, cell: (law.ppf(p) + location[:, cell]) / s,
            )
        # The law is that of a unit which has lasted until its entry.
        reached = np.where(self.entry > -np.inf, law.logsf(s * self.entry - location), 0.0)
        return (
            lambda y, cell: (
                -np.expm1(np.fmin(law.logsf(s * y - location[:, cell]) - reached[:, cell], 0.0))
            ),
            lambda p, cell: (law.isf((1 - p) * np.exp(reached[:, cell])) + location[:, cell]) / s,
        )

    def unrecorded(self, theta: Array) -> tuple[Array, Array]:
        """The chance that a unit of each group outlasts the watch, shape (K, G), and the units.

        Where no unit has an end, it is the chance of lying below the detection limit.
        """
        if not isinstance(self.plan, Windows):
            return np.zeros((len(theta), 1)), np.ones(1)
        with np.errstate(all="ignore"):
            chance = self.plan.chances(self._functions(theta)[0], len(theta))[1]
        window = -1 if np.isfinite(self.plan.edges[:, -2]).any() else 0
        return chance[:, :, window] * ~self.plan.exact[:, window], self.plan.units

    def width(self, theta: Array) -> int:
        """About how many rows a sample has under one `theta`."""
        with np.errstate(all="ignore"):
            return self.plan.width(self._functions(theta[None])[0])

    def draw(self, theta: Array, rng: np.random.Generator, strata: Array | None = None) -> Rows:
        """One sample under each row of `theta`. See `Windows.draw`."""
        with np.errstate(all="ignore"):
            if self.entry is None:
                return self.plan.draw(*self._functions(theta), len(theta), rng, self.x, strata)
        rows = self.labelled(theta, rng)
        entry = self.entry[np.concatenate([block.x[:, 0] for block in rows.blocks])]
        return Rows(*(b and b._replace(x=self.x[b.x[:, 0]]) for b in rows)).entering(entry)

    def labelled(self, theta: Array, rng: np.random.Generator) -> Rows:
        """The same with the number of its cell in place of each design row."""
        cells = np.arange(len(self.x))[:, None]
        with np.errstate(all="ignore"):
            return self.plan.draw(*self._functions(theta), len(theta), rng, cells)


def cells_of(problem: Problem) -> tuple[Array, Array, Array]:
    """The cell of each row, and the design row and the offset of each cell."""
    if problem.one_cell:
        return np.zeros(len(problem.x), dtype=int), problem.x[:1], problem.offset[0]
    offset = np.broadcast_to(problem.offset[0], len(problem.x))
    keys = [*problem.x.T, offset] if problem.matrix is None else problem.matrix.T
    cell = distinct(*keys)[1]
    first = np.unique(cell, return_index=True)[1]
    return cell, problem.x[first], offset[first]


def _columns(rows: Rows) -> list[Array]:
    """The lower and the upper ends of all the rows, their counts and their design rows."""
    pieces = [
        (b.y - np.inf if kind == 2 else b.y, b.y + np.inf if kind == 1 else b.y, b.weight, b.x.T)
        if b.upper is None
        else (b.y, b.upper, b.weight, b.x.T)
        for kind, b in enumerate(rows[:4])
        if b is not None
    ]
    return [np.concatenate(column, axis=1) for column in zip(*pieces, strict=True)]


def sample_of(rows: Rows, log: bool) -> Sample:
    """The one sample in some `rows` of values, or of their logs. The failures come first."""
    lower, upper, count, _ = (column[0] for column in _columns(rows))
    return Sample(np.exp(lower), np.exp(upper), count) if log else Sample(lower, upper, count)


def resampled(
    sample: Sample,
    design: Design,
    cdf: Function,
    ppf: Function,
    rng: np.random.Generator,
    *,
    cell: Array | None = None,
    size: int | None = None,
) -> tuple[Sample, Design, Array]:
    """New data from any model, with their design and the cell of each of their rows.

    `cdf` and `ppf` are as in `coverset.data.censoring`, in the data's own unit. With a `size` the
    result is a batch of that many samples, padded with rows of count 0.
    """
    plan, design = plan_of(sample, design, cell), replace(design, rounded=None)
    owner = plan.cell if isinstance(plan, Windows) else np.arange(plan.cell[-1] + 1)
    if isinstance(plan, Windows):
        # With a label for each group, a new row can be traced back to its planned end.
        plan = replace(plan, cell=np.arange(len(owner)))
    with np.errstate(all="ignore"):
        rows = plan.draw(
            lambda t, at: cdf(t, owner[at]),
            lambda p, at: ppf(p, owner[at]),
            size or 1,
            rng,
            np.arange(len(owner))[:, None],
        )
    lower, upper, count, group = _columns(rows)
    if design.kind == "type1" and isinstance(plan, Windows):
        design = replace(design, end=plan.edges[group[0], -2])
    new = Sample(lower, upper, None if (count == 1).all() else count)
    return new.take(slice(None) if size else 0), design, owner[group[0]]


def redrawn(
    problem: Problem,
    found: Maximum,
    rng: np.random.Generator,
    size: int | None = None,
    like: Sample | None = None,
) -> tuple[Sample, Design, Array]:
    """New data from one sample's fit `found`, their design, and an old row like each new row.

    The new rows have the design rows ``problem.x[old]``. `size` is as in `resampled`. The plan
    is that of `like`, if given: the same rows with other counts.
    """
    if not found.attained[0]:
        raise DataError(
            "These data give no estimate to draw new data from. Declare a parameter with fixed=, "
            "or study a model of your choice with coverage()."
        )
    if problem.delayed:
        if size:
            raise DataError("With delayed entry, new samples are drawn one at a time.")
        theta = found.a if problem.known_scale else found.theta
        return drawn_like(replace(problem, sample=like or problem.sample), theta, rng)
    cell, x, offset = cells_of(problem)
    family, sigma = problem.family, problem.spread.item() / found.s[0]
    law = family.standard(found.s[0])
    location = offset + sigma * family.located(found.a, found.s[:, None], x)[0]
    sample, design, new = resampled(
        like or problem.sample,
        problem.design,
        lambda t, at: law.cdf((family.working(t) - location[at]) / sigma),
        lambda p, at: family.link.forward(location[at] + sigma * law.ppf(p)),
        rng,
        cell=cell,
        size=size,
    )
    return sample, design, np.unique(cell, return_index=True)[1][new]


def drawn_like(
    problem: Problem, theta: Array, rng: np.random.Generator, placing: Placing | None = None
) -> tuple[Sample, Design, Array]:
    """As `redrawn`, for one new sample from a `Simulator` under one row of `theta`."""
    source, sample, design = Simulator.of(problem, None, placing), problem.sample, problem.design
    lower, upper, count, cell = (one[0] for one in _columns(source.labelled(theta, rng)))
    kept = count > 0
    old = (0 * cell if source.like is None else source.like[cell])[kept]
    offset = np.broadcast_to(problem.offset[0], len(sample.lower))[old]
    y = np.array([lower[kept], upper[kept]])
    ends = np.where(y > -np.inf, problem.family.link.forward(offset + problem.spread[0] * y), y)
    entry = None if sample.entry is None else sample.entry[old]
    new = Sample(ends[0], ends[1], count[kept], entry).take(slice(None))
    if design.end is not None and design.end.size > 1:
        design = Design("random")
    return new, replace(design, rounded=None), old


def stacked(each: list[tuple[Sample, Design]], design: Design) -> tuple[Sample, Design]:
    """New samples as one batch under `design`, padded with rows of count 0."""
    most = max(len(sample.lower) for sample, _ in each)

    def padded(columns: list[Array]) -> Array:
        return np.stack([np.pad(column, (0, most - len(column)), "edge") for column in columns])

    lower, upper = padded([s.lower for s, _ in each]), padded([s.upper for s, _ in each])
    count = np.stack([np.pad(s.count, (0, most - len(s.count))) for s, _ in each])
    design = replace(design, rounded=None)
    if design.kind == "type1":
        design = replace(design, end=padded([np.asarray(d.end) for _, d in each]))
    return Sample(lower, upper, None if (count == 1).all() else count).take(slice(None)), design
