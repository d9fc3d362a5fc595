"""Whether tied values lie on a grid that is coarse enough to move a bound."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coverset.core.design import Design
from coverset.core.fit import Check
from coverset.core.rounding import NEAREST, as_intervals, steps_of
from coverset.core.sample import Sample
from coverset.engines.problem import Problem
from coverset.numerics.arrays import Array

#: One tie can be chance or a repeated entry, and shows no grid.
_LEAST_TIES = 2
#: A grid matters if it can move an estimate by this many standard errors. A 2.5% tail then
#: misses 3.4% of the time at most.
_MATTERS = 0.14
#: In a regression, half a step this many times the residuals' spread is only a gap between cells.
_WIDEST = 3.0


def read_for(
    method: str, sample: Sample, design: Design, problem: Callable[[], Problem]
) -> tuple[Sample, Design] | None:
    """The data as `method` should see them, or None if that is as they are.

    Unless ``rounding=`` was given, ``"auto"`` allows for a coarse grid. The other methods give
    other tools' answers, and so take the values as given. `problem` holds the same data.
    """
    if design.rounding != "auto" or (method == "auto") == (design.rounded is not None):
        return None
    if design.rounded is not None:
        return design.rounded.sample, design.rounded.design
    tied = _tied(sample)
    if not tied:
        return None
    whole, steps = problem(), np.zeros((2, *np.atleast_2d(sample.lower).shape))
    for index in tied:
        one = whole.take(index) if sample.batched else whole
        found = steps_of(one.sample)
        if not one.one_cell and _half_steps(one, found).max() > _WIDEST:
            found = steps_of(one.sample, heaps=False)
        if _matters(one, found):
            steps[:, index] = found
    steps = steps.reshape(2, *sample.lower.shape)
    return as_intervals(sample, design, steps, positive=whole.family.log) if steps.any() else None


def problem_for(method: str, problem: Problem) -> Problem:
    """`read_for`, as a problem on the same standardised scale."""
    read = read_for(method, problem.sample, problem.design, lambda: problem)
    return problem if read is None else replace(problem, sample=read[0], design=read[1])


def _tied(sample: Sample) -> list[int]:
    """The samples with enough ties among their observed values."""
    values = sample.lower
    if values.size <= 64 and not sample.batched:
        # Plain lists keep a small fit quick.
        seen = (values if sample.complete else values[sample.observed]).tolist()
        once = sample.repeats is None or set(sample.repeats[sample.observed].tolist()) <= {1.0}
        if once and len(seen) - len(set(seen)) < _LEAST_TIES:
            return []
    if not sample.complete or sample.repeats is not None:
        values = np.where(sample.observed & (sample.count > 0), values, np.nan)
    ordered = np.sort(values)
    ties = np.count_nonzero(ordered[..., 1:] == ordered[..., :-1], axis=-1)
    if sample.repeats is not None:
        ties = ties + sample.units(values == values) - (values == values).sum(axis=-1)
    return np.flatnonzero(ties >= _LEAST_TIES).tolist()


def _half_steps(problem: Problem, steps: Array) -> Array:
    """For each observed row, half its step on the standardised scale."""
    seen = problem.sample.observed
    unit = problem.spread.item() * (problem.sample.lower[seen] if problem.family.log else 1.0)
    return steps.max(axis=0)[seen] / (2 * unit)


def _matters(problem: Problem, steps: Array) -> bool:
    """Whether some way of rounding moves some estimate by `_MATTERS` standard errors.

    The most that any function of the parameters moves is the length of the change in them,
    measured by the information.
    """
    from coverset.engines.likelihood import maximum

    sample, log = problem.sample, problem.family.log
    if _most_moved(_half_steps(problem, steps), sample.count[sample.observed], log) < _MATTERS:
        return False
    intervals, design = as_intervals(sample, problem.design, steps, positive=log)
    given, each = maximum(problem), replace(problem, sample=intervals, design=design).roundings()
    for found in map(maximum, each):
        change = (found.theta - given.theta)[0, : given.information.shape[1]]
        lost = given.attained[0] and not found.attained[0]
        if lost or change @ given.information[0] @ change >= _MATTERS**2:
            return True
    return False


def _most_moved(moves: Array, count: Array, first_order: bool) -> float:
    """A generous bound on that change, which spares finely recorded data the fits.

    `moves` are the half steps in units of the spread. Rounding to the nearest step shifts nothing
    to first order, and only adds to the variance.
    """
    square = moves**2 @ count / count.sum()
    return 2 * np.sqrt(count.sum()) * (np.sqrt(square) if first_order else square)


def posterior_notes(design: Design) -> tuple[str, ...]:
    """A posterior needs one likelihood, and so takes an unknown rounding to be to the nearest."""
    return (NEAREST,) * (design.rounded is not None and design.rounding == "auto")


def checked(problem: Problem, test: Callable[[Problem], Check]) -> Check:
    """A `test` of fit under the way of rounding that suits the model best.

    A test spreads tied values over the nearest steps by itself, so for that way it takes them as
    given.
    """
    if problem.design.rounded is None or problem.design.rounding != "auto":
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
