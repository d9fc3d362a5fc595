"""The plan behind a sample: known where the design says so, and otherwise estimated."""

from dataclasses import replace

import numpy as np

from coverset.data.censoring import Plan, Stops, Windows
from coverset.data.design import Design
from coverset.data.sample import Sample
from coverset.numerics.arrays import Array, distinct, ranks

_GOLDEN = (np.sqrt(5) - 1) / 2
#: Tied failures are spread over at most this many censoring times.
_PARTS = 16


def plan_of(
    sample: Sample, design: Design, cell: Array | None = None, detail: int | None = None
) -> Plan:
    """The plan of one sample, in the data's own unit. It does not depend on the order of rows.

    `cell` labels each row's law, from 0 up. `detail` caps the number of distinct censoring times,
    which makes simulation cheaper and the plan only roughly that of the data.
    """
    keep = (sample.count > 0) & (np.isfinite(sample.lower) | np.isfinite(sample.upper))
    if not keep.any():
        keep = sample.count > 0
    labels = np.zeros(len(keep)) if cell is None else cell
    given = np.broadcast_to(0.0 if design.end is None else design.end, keep.shape)
    table, row = distinct(labels[keep], sample.upper[keep], sample.lower[keep], given[keep])
    cell, upper, lower, given = table[:, 0].astype(int), *table.T[1:]
    units = np.bincount(row, sample.count[keep])
    if design.kind == "type2":
        return _stops(cell, lower, upper, units)
    limit, end = np.full(len(cell), -np.inf), np.full(len(cell), np.inf)
    if design.kind == "type1":
        end = given
    elif design.kind == "limit":
        limit = given
    elif design.kind != "complete":
        return _estimated(cell, lower, upper, units, design.schedule, detail)
    return _watched(cell, units, limit, _coarse(end, units, upper < np.inf, detail))


def _stops(cell: Array, lower: Array, upper: Array, units: Array) -> Stops:
    order = np.lexsort((upper, lower, cell))
    failures = np.where(lower == upper, units, 0)[order].astype(int)
    stopped = failures == 0
    at = np.cumsum(failures)[stopped] - 1
    withdrawn = np.bincount(at, units[order][stopped], failures.sum())
    return Stops(cell[order].repeat(failures), withdrawn)


def _watched(cell: Array, units: Array, limit: Array, end: Array) -> Windows:
    """Units whose life is recorded if it lies between a detection limit and an end."""
    table, group = distinct(cell, limit, np.maximum(end, limit))
    edges = np.column_stack([table[:, 0] - np.inf, table[:, 1:], table[:, 0] + np.inf])
    first = int((limit == -np.inf).all())
    exact = np.tile([False, True, False][first:], (len(table), 1))
    return Windows(table[:, 0].astype(int), np.bincount(group, units), edges[:, first:], exact)


def _estimated(
    cell: Array,
    lower: Array,
    upper: Array,
    units: Array,
    schedule: Array | None,
    detail: int | None,
) -> Windows:
    seen, running, below = lower == upper, upper == np.inf, (lower == -np.inf) & (upper < np.inf)
    bracketed = ~(seen | running | below)
    once = False
    if schedule is None and (bracketed.any() or (below.any() and running.any() and not seen.any())):
        once = not bracketed.any() and upper[below].max() > min(upper.min(), lower[running].min())
        schedule = _shared_schedule(lower[~seen], upper[~seen])
    if once:
        time = _coarse(np.where(running, lower, upper), units, below, detail)
        return _watched(cell, units, time, time)
    parts = np.minimum(units, _PARTS).astype(int)
    row, rank = ranks(parts)
    share = (units[row] + rank) // parts[row]
    # Evenly spread chances stand in for random draws, and so add no noise of their own.
    chance = (0.5 + _GOLDEN * np.arange(len(row))) % 1
    cell, lower, upper, seen, running, below = (
        column[row] for column in (cell, lower, upper, seen, running, below)
    )
    end = _ends(cell, np.where(running, lower, upper), running, share, chance)
    end = _coarse(end, share, ~running, detail)
    if schedule is None:
        limit = -_ends(cell, -np.where(below, upper, lower), below, share, 1 - chance)
        return _watched(cell, share, _coarse(limit, share, ~below, detail), end)
    if detail is not None and len(schedule) > 2 * detail:
        schedule = schedule[np.linspace(0, len(schedule) - 1, 2 * detail).round().astype(int)]
    timed = seen | (running & (share[seen].sum() > share[~(seen | running)].sum()))
    table, group = distinct(cell, end, timed)
    times = np.minimum(schedule, table[:, 1:2])
    last = np.where(np.isfinite(table[:, 1]) | (table[:, 2] > 0), table[:, 1], times[:, -1])
    edges = np.column_stack([table[:, 0] - np.inf, times, last, table[:, 0] + np.inf])
    exact = (table[:, 2:] > 0) & (np.arange(len(schedule) + 2) <= len(schedule))
    return Windows(table[:, 0].astype(int), np.bincount(group, share), edges, exact)


def _shared_schedule(lower: Array, upper: Array) -> Array:
    """The ends of the rows. Where units had their own inspections, a schedule about as coarse."""
    times = np.unique(np.concatenate([lower, upper]))
    times = times[np.isfinite(times)]
    spans = (np.searchsorted(times, upper) - np.searchsorted(times, lower))[
        np.isfinite(lower) & np.isfinite(upper)
    ]
    stride = int(np.median(spans)) if len(spans) else 1
    return times[::-stride][::-1]


def _ends(cell: Array, time: Array, stopped: Array, units: Array, chance: Array) -> Array:
    """Each unit's censoring time: its own if it was `stopped`, else an estimate beyond `time`.

    A cell with stops of its own has its own estimate, and the other cells share the pooled one.
    """
    end = _reverse_kaplan_meier(time, stopped, units, chance)
    own = np.intersect1d(cell[stopped], cell[~stopped])
    if cell[0] != cell[-1]:
        for at in map(slice, np.searchsorted(cell, own), np.searchsorted(cell, own, "right")):
            end[at] = _reverse_kaplan_meier(time[at], stopped[at], units[at], chance[at])
    return end


def _reverse_kaplan_meier(time: Array, stopped: Array, units: Array, chance: Array) -> Array:
    """The `chance` quantile of the censoring time, given that it is no earlier than `time`.

    The data say nothing of censoring after the last time on record. What the estimate leaves over
    is placed there (Efron's rule), since units that could run for ever would decide the tails.
    """
    stops = np.unique(time[stopped])
    first = np.searchsorted(stops, time)
    events = np.bincount(first[stopped], units[stopped], len(stops))
    leaving = np.bincount(first + stopped, units, len(stops) + 1)
    risk = units.sum() - np.cumsum(leaving)[:-1]
    hazard = np.append(0.0, np.cumsum(-np.log1p(-np.minimum(events / risk, 1 - 1e-15))))
    drawn = np.searchsorted(hazard[1:], hazard[first] - np.log1p(-chance), "right")
    return np.where(stopped, time, np.append(stops, time.max() if len(stops) else np.inf)[drawn])


def _coarse(times: Array, units: Array, failed: Array, detail: int | None) -> Array:
    """`times` moved to at most `detail` of their values, finest where units and failures are."""
    finite = np.isfinite(times)
    values, place = np.unique(times[finite], return_inverse=True)
    if detail is None or len(values) <= detail:
        return times
    weight = units / units.sum() + units * failed / max(units[failed].sum(), 1)
    mass = np.bincount(place, weight[finite])
    middle = (np.cumsum(mass) - mass / 2) / mass.sum()
    chosen = np.searchsorted(
        np.cumsum(mass) / mass.sum(), (np.floor(middle * detail) + 0.5) / detail
    )
    moved = times.copy()
    moved[finite] = values[chosen][place]
    return moved


def plan_after_entry(sample: Sample, design: Design, cell: Array) -> tuple[Windows, Array]:
    """The plan of a sample with delayed entry, and a row of the sample in each of its cells.

    A cell is now the units with one law and one age at entry. Censoring is estimated as a time
    since entry, unless the ends were planned.
    """
    entry = sample.entry
    assert entry is not None
    label = distinct(cell, entry)[1]
    first = np.unique(label, return_index=True)[1]
    if design.end is not None or design.schedule is not None:
        origin, design = (
            0 * label,
            replace(design, kind="interval" if design.end is None else "type1"),
        )
    else:
        origin = np.where(entry > -np.inf, entry, 0.0)
        design = Design("complete") if sample.complete else design
    plan = plan_of(
        Sample(sample.lower - origin, sample.upper - origin, sample.repeats), design, label
    )
    assert isinstance(plan, Windows)
    return plan.on(lambda t, at: np.maximum(t + origin[first][at], entry[first][at])), first
