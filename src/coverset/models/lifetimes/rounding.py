"""Whether tied values lie on a grid that is coarse enough to move a bound."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coverset.core.fit import Check
from coverset.data.design import Design
from coverset.data.recording import LEAST_TIES, MATTERS, steps_around
from coverset.data.rounding import NEAREST, any_way, as_intervals, steps_at, steps_of, tally
from coverset.data.sample import Sample
from coverset.data.standardised import Problem
from coverset.engines.location_scale.maximum import Maximum
from coverset.laws.family import LocationScale
from coverset.numerics.arrays import Array, tallied

#: In a regression, half a step this many times the residuals' spread is only a gap between cells.
_WIDEST = 3.0
#: From this many rows, it pays to merge equal ones before they become intervals.
_LONG = 300_000

Fitter = Callable[[Problem], Maximum]


def read_for(
    method: str, sample: Sample, design: Design, problem: Callable[[], Problem], fit: Fitter
) -> tuple[Sample, Design] | None:
    """The data as `method` should see them, or None if that is as they are.

    Unless ``rounding=`` was given, ``"auto"`` allows for a coarse grid. The other methods give
    other tools' answers, and so take the values as given. `problem` holds the same data.
    """
    if not design.infers_rounding or (method == "auto") == (design.rounded is not None):
        return None
    if design.rounded is not None:
        return design.rounded.sample, design.rounded.design
    tied = _tied(sample)
    if not tied:
        return None
    whole, steps = problem(), np.zeros((2, *np.atleast_2d(sample.lower).shape))
    for index in tied:
        one = whole.take(index) if sample.batched else whole
        if (found := _steps_that_matter(one, fit)) is not None:
            steps[:, index] = found
    steps = steps.reshape(2, *sample.lower.shape)
    return as_intervals(sample, design, steps, positive=whole.family.log) if steps.any() else None


def problem_for(method: str, problem: Problem, fit: Fitter) -> Problem:
    """`read_for`, as a problem on the same standardised scale."""
    source = _tabulated(problem) if len(problem.x) > _LONG else problem
    read = read_for(method, source.sample, source.design, lambda: source, fit)
    return problem if read is None else replace(source, sample=read[0], design=read[1])


def _tabulated(problem: Problem) -> Problem:
    """A long list of failures and suspensions with its equal rows merged, if that halves it."""
    sample, design = problem.sample, problem.design
    listed = (
        not (sample.batched or problem.delayed)
        and (design.end is None or design.end.size == 1)
        and design.infers_rounding
    )
    if not listed or not (sample.complete or (sample.observed | sample.suspended).all()):
        return problem
    values, count = tally(sample)
    if 2 * len(values) > count.sum():
        return problem
    stops, stopped = tallied(sample.lower[sample.suspended], sample.count[sample.suspended])
    lower, upper = np.append(values, stops), np.append(values, np.full(len(stops), np.inf))
    merged = Sample(lower, upper if len(stops) else lower, np.append(count, stopped))
    return replace(problem, sample=merged, x=problem.x[: len(lower)])


def _tied(sample: Sample) -> list[int]:
    """The samples with enough ties among their observed values."""
    values = sample.lower
    if values.size <= 64 and not sample.batched:
        # Plain lists keep a small fit quick.
        seen = (values if sample.complete else values[sample.observed]).tolist()
        once = sample.repeats is None or set(sample.repeats[sample.observed].tolist()) <= {1.0}
        if once and len(seen) - len(set(seen)) < LEAST_TIES:
            return []
    if not sample.complete or sample.repeats is not None:
        values = np.where(sample.observed & (sample.count > 0), values, np.nan)
    ordered = np.sort(values)
    ties = np.count_nonzero(ordered[..., 1:] == ordered[..., :-1], axis=-1)
    if sample.repeats is not None:
        ties = ties + sample.units(values == values) - (values == values).sum(axis=-1)
    return np.flatnonzero(ties >= LEAST_TIES).tolist()


def _steps_that_matter(problem: Problem, fit: Fitter) -> Array | None:
    """The steps of one sample's rows (see `steps_of`), or None if they are too fine to matter."""
    sample, log = problem.sample, problem.family.log
    values, units = tally(sample)
    unit = 2 * _spread(problem) * (values if log else 1.0)
    around = steps_around(values, units) if problem.known_scale else steps_at(sample, values, units)
    if not problem.one_cell and (around / unit).max() > _WIDEST:
        around = steps_around(values, None)
    # A generous bound on the change spares finely recorded data the fits. It comes from the half
    # steps in units of the spread. Rounding to the nearest moves nothing to first order.
    square = (around.max(axis=0) / unit) ** 2 @ units / units.sum()
    most = np.sqrt(square) if log and any_way(sample, problem.design) else square
    if 2 * np.sqrt(units.sum()) * most < MATTERS:
        return None
    steps = steps_of(sample, values, around)
    return steps if _moves_an_estimate(problem, steps, fit) else None


def _spread(problem: Problem) -> float:
    """Roughly the spread of y. A family with a shape leaves its y unscaled."""
    if isinstance(problem.family, LocationScale):
        return problem.spread.item()
    block = problem.rows.blocks[0]
    return float(np.average(np.abs(block.y - np.median(block.y)), weights=block.weight)) or 1.0


def _moves_an_estimate(problem: Problem, steps: Array, fit: Fitter) -> bool:
    """Whether some way of rounding moves some estimate by `MATTERS` standard errors.

    The most that any function of the parameters moves is the length of the change in them,
    measured by the information.
    """
    sample, design = as_intervals(
        problem.sample, problem.design, steps, positive=problem.family.log
    )
    given, each = fit(problem), replace(problem, sample=sample, design=design).roundings()
    for found in map(fit, each):
        change = (found.theta - given.theta)[0, : given.information.shape[1]]
        lost = given.attained[0] and not found.attained[0]
        if lost or change @ given.information[0] @ change >= MATTERS**2:
            return True
    return False


def posterior_notes(design: Design) -> tuple[str, ...]:
    """A posterior needs one likelihood, and so takes an unknown rounding to be to the nearest."""
    return (NEAREST,) * (design.rounded is not None and design.infers_rounding)


def checked(problem: Problem, test: Callable[[Problem], Check]) -> Check:
    """A `test` of fit under the way of rounding that suits the model best.

    A test spreads tied values over the nearest steps by itself, so for that way it takes them as
    given.
    """
    if problem.design.rounded is None or not problem.design.infers_rounding:
        return test(problem)
    each = [test(one) for one in (problem.as_given(), *problem.roundings()[1:3])]
    if not problem.sample.batched:
        return max(each, key=lambda found: found.pvalue)
    rounded = problem.design.rounded.steps.any(axis=1)
    pvalues, statistics = np.array([[found.pvalue, found.statistic] for found in each]).swapaxes(
        0, 1
    )
    best = np.where(rounded, pvalues.argmax(axis=0), 0), np.arange(problem.size)
    return replace(each[-1], statistic=statistics[best], pvalue=pvalues[best])
