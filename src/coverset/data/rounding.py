"""Rounded values as the intervals that they stand for."""

from dataclasses import replace

import numpy as np

from coverset.core import arguments
from coverset.data.design import UNBIASED, Design, Rounded
from coverset.data.recording import steps_around
from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.numerics.arrays import Array, tallied

#: For each way of rounding, how far a value's interval reaches down and up, in steps.
REACH = {"nearest": (0.5, 0.5), "up": (1.0, 0.0), "down": (0.0, 1.0)}
ROUNDING = ("auto", *REACH, "none")
#: The ways that can turn a positive value into 0.
TO_ZERO = ("nearest", "down")

_COARSE = "Ties show that the values were rounded, coarsely enough to move a bound"
NEAREST = f"{_COARSE}. Each stands for the values nearest to it, unless rounding= says otherwise."
ANY_WAY = (
    f"{_COARSE}. The bounds hold whether that was up, down or to the nearest step, and saying "
    "which with rounding= narrows them."
)


def tally(sample: Sample) -> tuple[Array, Array]:
    """The distinct observed values of one sample in rising order, and the units at each."""
    if sample.repeats is None:
        return tallied(sample.lower if sample.complete else sample.lower[sample.observed], None)
    seen = sample.observed & (sample.repeats > 0)
    return tallied(sample.lower[seen], sample.repeats[seen])


def steps_of(sample: Sample, values: Array, around: Array) -> Array:
    """The steps below and above each row of one sample, shape (2, rows).

    `around` holds those of its distinct observed `values`. A suspension has the steps of the
    nearest of them, and any other censored row has none.
    """
    if not len(values):
        return np.zeros((2, len(sample.lower)))
    nearest = np.searchsorted((values[1:] + values[:-1]) / 2, sample.lower)
    return around[:, nearest] * (sample.observed | sample.suspended)


def steps_at(sample: Sample, values: Array, units: Array) -> Array:
    """`steps_around` the `tally` of a sample. One time of failure needs the suspensions' help."""
    stops = sample.lower[sample.suspended & (sample.lower > -np.inf)] if len(values) == 1 else ()
    if len(stops):
        return steps_around(np.union1d(values, stops), None)[:, :1]
    return steps_around(values, units)


def _declared_steps(sample: Sample) -> Array:
    values, units = tally(sample)
    return steps_of(sample, values, steps_at(sample, values, units))


def any_way(sample: Sample, design: Design) -> bool:
    """Whether positive values could be rounded up or down. Non-detects mark them as measured."""
    if design.rounding != "auto" or sample.complete:
        return design.rounding == "auto"
    return not sample.below.any() or bool((sample.suspended | sample.bracketed).any())


def as_declared(
    sample: Sample, design: Design, rounding: str, *, positive: bool
) -> tuple[Sample, Design]:
    """The sample and its design under ``rounding=``. `positive` marks a positive family."""
    if rounding == "auto":
        return sample, design
    if rounding != UNBIASED:
        arguments.choice(rounding, ROUNDING, "rounding")
    design = replace(design, rounding=rounding)
    if rounding in ("none", UNBIASED):
        return sample, design
    each = map(sample.take, range(len(sample.lower))) if sample.batched else [sample]
    steps = np.stack([_declared_steps(one) for one in each], axis=1).reshape(2, *sample.lower.shape)
    if ((sample.units(sample.observed) > 0) & ~steps.any(axis=(0, -1))).any():
        raise DataError(
            f"rounding={rounding!r} needs a grid, and the observed values show none. Leave it out, "
            "or give each value's rounding interval with between()."
        )
    return as_intervals(sample, design, steps, positive=positive)


def as_intervals(
    sample: Sample, design: Design, steps: Array, *, positive: bool
) -> tuple[Sample, Design]:
    """Rounded data as intervals, by the design's ``rounding`` or else by the default.

    `steps` are as from `steps_of`, with a further axis in a batch. By default a measurement is
    rounded to the nearest step. A life of 7 may also be the seventh check or seven whole days.
    """
    used = np.where(sample.observed, steps, 0.0)
    if not used.any():
        return sample, design
    inferred = design.infers_rounding
    # Units that were stopped at a failure share its rounding. Other suspensions may or may not.
    tied = design.kind == "type2"
    ways = [("nearest" if inferred else design.rounding, tied)]
    if positive and any_way(sample, design):
        ways += [("up", tied), ("down", tied)]
        if design.kind == "random" and sample.suspended.any():
            ways += [("up", True), ("down", True)]
    own, *others = (_intervals(sample, design, steps, *way, positive) for way in ways)
    most = used.max(axis=(0, -1))
    least = np.minimum(used.min(axis=(0, -1), where=used > 0, initial=np.inf), most)
    rounded = Rounded(sample, design, tuple(others), np.stack([least, most], axis=-1))
    notes = (ANY_WAY if others else NEAREST,) * inferred
    return own, Design("interval", notes=notes, rounding=design.rounding, rounded=rounded)


def _intervals(
    sample: Sample, design: Design, steps: Array, way: str, suspensions_too: bool, positive: bool
) -> Sample:
    """The rows under one `way` of rounding. A rounded suspension goes to its step's middle."""
    down, up = (reach * step for reach, step in zip(REACH[way], steps, strict=True))
    values = sample.lower
    low, high = values - down, values + up
    # A planned end or a detection limit cuts the interval of a value next to it.
    if design.end is not None and design.kind == "type1":
        high = np.where((low < design.end) & (design.end < high), design.end, high)
    elif design.end is not None and design.kind == "limit":
        low = np.where((low < design.end) & (design.end < high), design.end, low)
    lower = np.where(sample.observed, low, values)
    if suspensions_too:
        lower = np.where(sample.suspended, values + (up - down) / 2, lower)
    ends = np.array([lower, np.where(sample.observed, high, sample.upper)])
    moved = np.isfinite(ends) & steps.any(axis=(0, -1), keepdims=True)
    ends[moved] = _snapped(ends[moved], 1e-6 * steps.min(where=steps > 0, initial=np.inf))
    lower, upper = ends
    if positive:
        # The margin keeps the first step's lower end from being 0 in one unit and not in another.
        lower = np.where(lower > 1e-3 * down, lower, -np.inf)
    if sample.entry is not None:
        lower, upper = np.maximum(lower, sample.entry), np.maximum(upper, sample.lower)
    return Sample(lower, upper, sample.repeats, sample.entry)


def _snapped(ends: Array, tolerance: float) -> Array:
    """`ends` with those that differ by rounding error made equal, so that neighbours meet."""
    values, place = np.unique(ends, return_inverse=True)
    first = np.append(True, np.diff(values) > tolerance)
    return values[first][first.cumsum()[place] - 1]
