"""Rounded values as the intervals that they stand for."""

from dataclasses import replace

import numpy as np

from coverset.core import checks
from coverset.core.design import Design, Rounded
from coverset.core.recording import steps_around
from coverset.core.sample import Sample
from coverset.errors import DataError
from coverset.numerics.arrays import Array

#: For each way of rounding, how far a value's interval reaches down and up, in steps.
_REACH = {"nearest": (0.5, 0.5), "up": (1.0, 0.0), "down": (0.0, 1.0)}
ROUNDING = ("auto", *_REACH, "none")
#: The ways that can turn a positive value into 0.
TO_ZERO = ("nearest", "down")

_COARSE = "Ties show that the values were rounded, coarsely enough to move a bound"
NEAREST = f"{_COARSE}. Each stands for the values nearest to it, unless rounding= says otherwise."
_ANY_WAY = (
    f"{_COARSE}. The bounds hold whether that was up, down or to the nearest step, and saying "
    "which with rounding= narrows them."
)


def steps_of(sample: Sample, *, heaps: bool = True) -> Array:
    """The steps below and above each row of one sample, shape (2, rows).

    A suspension has those of the nearest observed value, and any other censored row has none.
    Without `heaps`, one step serves all rows (see `steps_around`).
    """
    seen = sample.observed & (sample.count > 0)
    values, place = np.unique(sample.lower[seen], return_inverse=True)
    steps = np.zeros((2, len(seen)))
    if len(values):
        around = steps_around(values, np.bincount(place, sample.count[seen]) if heaps else None)
        steps[:, seen] = around[:, place]
        nearest = np.searchsorted((values[1:] + values[:-1]) / 2, sample.lower[sample.suspended])
        steps[:, sample.suspended] = around[:, nearest]
    return steps


def _measured(sample: Sample) -> bool:
    """Whether non-detects show that the values are measurements, and not lives."""
    return bool(sample.below.any() and not (sample.suspended | sample.bracketed).any())


def as_declared(
    sample: Sample, design: Design, rounding: str, *, positive: bool
) -> tuple[Sample, Design]:
    """The sample and its design under ``rounding=``. `positive` marks a positive family."""
    if rounding == "auto":
        return sample, design
    design = replace(design, rounding=checks.choice(rounding, ROUNDING, "rounding"))
    if rounding == "none":
        return sample, design
    each = map(sample.take, range(len(sample.lower))) if sample.batched else [sample]
    steps = np.stack([steps_of(one) for one in each], axis=1).reshape(2, *sample.lower.shape)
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
    inferred = design.rounding == "auto"
    # Units that were stopped at a failure share its rounding. Other suspensions may or may not.
    tied = design.kind == "type2"
    ways = [("nearest" if inferred else design.rounding, tied)]
    if inferred and positive and not _measured(sample):
        ways += [("up", tied), ("down", tied)]
        if design.kind == "random" and sample.suspended.any():
            ways += [("up", True), ("down", True)]
    own, *others = (_intervals(sample, design, steps, *way, positive) for way in ways)
    most = used.max(axis=(0, -1))
    least = np.minimum(used.min(axis=(0, -1), where=used > 0, initial=np.inf), most)
    rounded = Rounded(sample, design, tuple(others), np.stack([least, most], axis=-1))
    notes = (_ANY_WAY if others else NEAREST,) * inferred
    return own, Design("interval", notes=notes, rounding=design.rounding, rounded=rounded)


def _intervals(
    sample: Sample, design: Design, steps: Array, way: str, suspensions_too: bool, positive: bool
) -> Sample:
    """The rows under one `way` of rounding. A rounded suspension goes to its step's middle."""
    down, up = (reach * step for reach, step in zip(_REACH[way], steps, strict=True))
    values = sample.lower
    low, high = values - down, values + up
    # A planned end or a detection limit cuts the interval of a value next to it.
    if design.end is not None and design.kind == "type1":
        high = np.where((low < design.end) & (design.end < high), design.end, high)
    elif design.end is not None:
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
    return Sample(lower, upper, sample.repeats)


def _snapped(ends: Array, tolerance: float) -> Array:
    """`ends` with those that differ by rounding error made equal, so that neighbours meet."""
    values, place = np.unique(ends, return_inverse=True)
    first = np.append(True, np.diff(values) > tolerance)
    return values[first][first.cumsum()[place] - 1]
