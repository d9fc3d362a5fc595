"""The stopping rule, which decides the guarantee: declared by the user, or safely inferred."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from coverset.core import arguments
from coverset.data.recording import finely_recorded
from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.numerics.arrays import Array, every, some

Kind = Literal["complete", "type2", "type1", "limit", "random", "interval"]
CENSORING = ("auto", "type2", "type1", "random")

#: ``rounding="auto"`` for values whose rounding leans neither way, such as days between dates.
UNBIASED = "unbiased"

_DECLARE_TYPE2 = "If the test was stopped at a failure, declare censoring='type2' for exact bounds."
_DECLARE_END = "If each unit's end time was planned, give end= for conservative bounds."


class Rounded(NamedTuple):
    """The data as they were given, beside a sample that holds their values as intervals."""

    sample: Sample
    design: "Design"
    others: tuple[Sample, ...]
    """If the way of rounding is unknown: the intervals under the other ways, those that move only
    the failures first."""
    steps: Array
    """The least and the greatest step on the last axis. They are 0 in a sample left as given."""


@dataclass(frozen=True, eq=False)
class Design:
    """How the observations came to be censored.

    ``"type2"`` is stopped at failures (progressive included), ``"type1"`` at planned times, and
    ``"limit"`` has one detection limit. ``"random"`` is any other censoring on one side, and
    ``"interval"`` has values known only between inspections.
    """

    kind: Kind
    declared: bool = False
    end: Array | None = None
    """For type1 the planned ends, and for limit the limit. It broadcasts against the rows."""
    notes: tuple[str, ...] = ()
    schedule: Array | None = None
    """The inspection times of interval data, if the user gave them."""
    censoring: str | None = None
    """The ``censoring=`` under which the kind was read from the data, if it was."""
    rounding: str = "auto"
    """The ``rounding=`` that was asked for."""
    rounded: Rounded | None = None
    """Set where rounded values were turned into intervals. The kind is then ``"interval"``."""

    @property
    def pivotal(self) -> bool:
        """Whether the censoring moves with the data, so that pivots exist."""
        return self.kind in ("complete", "type2")

    @property
    def infers_rounding(self) -> bool:
        """Whether it is for the ties to show if the values were rounded."""
        return self.rounding in ("auto", UNBIASED)

    @property
    def rounding_unknown(self) -> bool:
        """Whether the bounds must hold under several ways of rounding."""
        return self.rounded is not None and bool(self.rounded.others)

    def take(self, sample: Sample, index: int) -> "Design":
        """The design that a single fit would give `sample`, which is number `index` of a batch."""
        if self.rounded is not None:
            given, design, others, steps = self.rounded
            design = design.take(given := given.take(index), index)
            one = Rounded(given, design, tuple(other.take(index) for other in others), steps[index])
            return replace(self, rounded=one) if one.steps.any() else design
        if self.censoring is not None:
            return replace(design_of(sample, self.censoring), rounding=self.rounding)
        if self.end is None or self.end.ndim < 2:
            return self
        return replace(self, end=self.end[index])


def design_of(
    sample: Sample, censoring: str = "auto", end: Any = None, schedule: Any = None
) -> Design:
    """Check a declared design against the data, or infer what is safe.

    A batch gets a pivotal design only if every one of its samples has one.
    """
    arguments.choice(censoring, CENSORING, "censoring")
    if schedule is not None:
        if end is not None or censoring == "type2":
            other = "end=" if end is not None else "censoring='type2'"
            raise DataError(f"schedule= declares inspection data, and {other} not: give one.")
        return _inspected(sample, schedule)
    if end is not None:
        if censoring not in ("auto", "type1"):
            raise DataError(f"end= declares planned end times, and censoring={censoring!r} not.")
        return _planned(sample, end)
    design = _inferred(sample, censoring)
    return replace(design, censoring=censoring) if sample.batched else design


def with_entry(sample: Sample, design: Design) -> Design:
    """Delayed entry leaves no pivot and no conservative route. Planned ends still serve."""
    if sample.entry is None:
        return design
    if design.kind == "interval":
        return design
    return Design("random", design.declared, design.end if design.kind == "type1" else None)


def _inferred(sample: Sample, censoring: str) -> Design:
    declared = censoring != "auto"
    if sample.complete and censoring in ("auto", "type2"):
        return Design("complete", declared)
    failed, stopped = sample.observed, sample.suspended & (sample.lower > -np.inf)
    other = failed == sample.suspended
    if sample.repeats is not None:
        failed, stopped, other = (rows & (sample.repeats > 0) for rows in (failed, stopped, other))
    if some(other):
        return _not_right_censored(sample, censoring, stopped)
    if censoring == "random":
        return Design("random", True)
    failures = np.where(failed, sample.lower, -np.inf)
    failures.sort()
    last = failures[..., -1:]
    stops_at_last = not some(stopped & (sample.lower != last))
    if censoring == "type2":
        if not stops_at_last:
            _require_stops_at_failures(sample, failed, stopped)
        return Design("type2" if some(stopped) else "complete", True)
    if stops_at_last and not declared:
        return _stopped_at_last(sample, failures, failed, stopped)
    first_stop = sample.lower.min(axis=-1, where=stopped, initial=np.inf, keepdims=True)
    last_stop = sample.lower.max(axis=-1, where=stopped, initial=-np.inf, keepdims=True)
    if every((first_stop == last_stop) & (last_stop >= last if declared else last_stop > last)):
        return Design("type1", declared, last_stop)
    if declared:
        return Design("random", True, notes=(f"The data do not show one end. {_DECLARE_END}",))
    # The first suspension nearly always settles this, and spares a long sample the sorting.
    progressive = some(failures == first_stop) and not _stray_stops(sample, failed, stopped).any()
    return Design("random", notes=(_DECLARE_TYPE2 if progressive else _DECLARE_END,))


def _stopped_at_last(sample: Sample, failures: Array, failed: Array, stopped: Array) -> Design:
    """The design when every suspension is at the last of the ordered `failures`."""
    if not some(stopped):
        return Design("complete")
    chosen = stopped.any(axis=1) if sample.batched else None
    tied = None if sample.repeats is None else (sample.units(failed) - failed.sum(axis=-1))[chosen]
    if finely_recorded(failures[chosen], tied):
        return Design("type2")
    coarse = "The times are too coarse to tell a stop at the last failure from a chance tie."
    return Design("random", notes=(f"{coarse} {_DECLARE_TYPE2} {_DECLARE_END}",))


def _planned(sample: Sample, end: Any) -> Design:
    ends = arguments.numbers(end, "end", finite=False)
    if ends.shape not in ((), sample.lower.shape, sample.lower.shape[-1:]):
        rows = sample.lower.shape[-1]
        raise DataError(f"The lengths differ: end has {ends.size} entries and data has {rows}.")
    present = (sample.count > 0) & ~(sample.suspended & (sample.lower == -np.inf))
    if (present & ~(sample.observed | sample.suspended)).any():
        raise DataError("end= is for failures and suspensions, not for non-detects or intervals.")
    at_end = np.isclose(sample.lower, ends, rtol=1e-12, atol=0)
    late = present & (sample.lower > ends) & ~at_end
    arguments.refuse(late, sample.lower, "data", "it is after its planned end=.")
    early = present & sample.suspended & ~at_end
    remedy = "it was suspended before its planned end=. Correct it, or use censoring='random'."
    arguments.refuse(early, sample.lower, "data", remedy)
    return Design("type1", True, ends)


def _inspected(sample: Sample, schedule: Any) -> Design:
    times = np.unique(arguments.numbers(schedule, "schedule"))
    if not times.size:
        raise DataError("schedule is empty: give the inspection times.")
    present = sample.count > 0
    remedy = "it is an exact value, and schedule= is for rows known only between inspections."
    arguments.refuse(present & sample.observed, sample.lower, "data", remedy)
    for name, ends in (("lower", sample.lower), ("upper", sample.upper)):
        nearest = times[np.searchsorted((times[1:] + times[:-1]) / 2, ends)]
        off = present & np.isfinite(ends) & ~np.isclose(ends, nearest, rtol=1e-12, atol=0)
        arguments.refuse(off, ends, name, "it is not one of the times in schedule=.")
    return Design("interval", True, schedule=times)


def _not_right_censored(sample: Sample, censoring: str, stopped: Array) -> Design:
    if censoring == "type2":
        raise DataError("censoring='type2' is for suspensions, not for non-detects or intervals.")
    present, declared = sample.count > 0, censoring != "auto"
    if (sample.bracketed & present).any() or stopped.any():
        return Design("interval", declared)
    limit = sample.upper.max(axis=-1, where=sample.below & present, initial=-np.inf, keepdims=True)
    least = sample.upper.min(axis=-1, where=present, initial=np.inf, keepdims=True)
    if censoring != "random" and (limit == least).all():
        return Design("limit", declared, limit)
    return Design("random", declared)


def _stray_stops(sample: Sample, failed: Array, stopped: Array) -> Array:
    """The suspensions that are not at the time of a failure."""
    # As complex numbers, (sample, time) pairs are matched in one call for a whole batch.
    index = np.indices(sample.lower.shape)[0] if sample.batched else 0
    keys = np.where(failed | stopped, sample.lower, 0.0) + 1j * index
    stray = np.zeros(stopped.shape, dtype=bool)
    known, wanted = np.sort(np.append(keys[failed], np.inf)), keys[stopped]
    stray[stopped] = known[np.searchsorted(known, wanted)] != wanted
    return stray


def _require_stops_at_failures(sample: Sample, failed: Array, stopped: Array) -> None:
    remedy = (
        "this suspension is not at the time of a failure, as censoring='type2' requires. "
        "For a test stopped at a time use censoring='type1', and otherwise 'random'."
    )
    arguments.refuse(_stray_stops(sample, failed, stopped), sample.lower, "data", remedy)


def ordinal(number: int) -> str:
    """``1st``, ``2nd``, ``13th``."""
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number:,}{endings.get(number % 10, 'th')}"


def facts(sample: Sample, design: Design) -> dict[str, Any]:
    """What was observed under which design, as plain values. A batch is summed."""
    if design.rounded is not None:
        way = "nearest" if design.infers_rounding else design.rounding
        way = "unknown" if design.rounding_unknown else way
        return facts(*design.rounded[:2]) | {"rounding": way}
    failed = int(sample.units(sample.observed).sum())
    censored = int(sample.units(~sample.observed).sum())
    found = {"failed": failed, "censored": censored}
    if sample.entry is not None:
        found["delayed"] = int(sample.units(sample.entry > -np.inf))
    return found | {"design": design.kind, "declared": design.declared}


def described(sample: Sample, design: Design) -> str:
    """The same in words: ``8 failed, 4 suspended; stopped at the 8th failure (inferred)``."""
    if design.rounded is not None:
        return f"{described(*design.rounded[:2])}; {_rounding(design, design.rounded)}"
    batch = f"{len(sample.lower):,} samples with " if sample.batched else ""
    source = "declared" if design.declared else "inferred"
    line = f"{batch}{sample.counted()}; {_rule(sample, design)} ({source})"
    if sample.entry is None:
        return line
    line = sample.counted() if sample.complete else line
    return f"{line}; {sample.units(sample.entry > -np.inf):,.0f} with delayed entry"


def _rounding(design: Design, rounded: Rounded) -> str:
    used = rounded.steps[rounded.steps > 0]
    steps = " to ".join(dict.fromkeys(f"{step:.4g}" for step in (used.min(), used.max())))
    way = f" {design.rounding}" * (design.rounding in ("up", "down"))
    source = "inferred" if design.infers_rounding else "declared"
    return f"rounded{way} to steps of {steps} ({source})"


def _rule(sample: Sample, design: Design) -> str:
    if design.kind == "type2":
        stops = sample.lower[sample.suspended & (sample.count > 0) & (sample.lower > -np.inf)]
        if sample.batched or stops.min() < sample.lower[sample.count > 0].max():
            return "stopped or withdrawn at failures"
        return f"stopped at the {ordinal(int(sample.units(sample.observed)))} failure"
    if design.end is not None:
        one = f"{design.end.flat[0]:.15g}" if design.end.min() == design.end.max() else None
        if design.kind == "limit":
            return f"one detection limit, {one or 'for each sample'}"
        return f"stopped at {one or 'planned times'}"
    if design.kind == "random" and not sample.suspended.any() and sample.below.any():
        return "detection limits that vary"
    rules = {"complete": "complete data", "interval": "inspection data"}
    return rules.get(design.kind, "censored unit by unit")
