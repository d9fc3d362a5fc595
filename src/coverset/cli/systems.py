"""Repairable systems from a file: each one's failures, and when watching it stopped."""

from functools import partial
from typing import Any

import numpy as np

from coverset.cli import inputs, parsing
from coverset.cli.analysis import Part, alone
from coverset.cli.options import Options
from coverset.errors import DataError
from coverset.files import words
from coverset.files.reading import Reading, naming
from coverset.models.growth import power_law
from coverset.numerics.arrays import Array


def parts_of(options: Options) -> tuple[Reading, list[Part]]:
    """What was read, and the fit of each group."""
    table = inputs.table_from(options)
    plain = [text for text in options.end if "=" not in text]
    if len(plain) > 1:
        raise DataError("Give one --end for all systems, or --end NAME=T for each.")
    for_all = Options(options, end=plain[0] if plain else None)
    with naming(options.file):
        grouping = [table.find(name, "--by") for name in options.by]
        aside = [*grouping, *(table.find(name, "--ignore") for name in options.ignore)]
        column = (
            [table.find(options.system, "--system")]
            if options.system
            else [
                i
                for i, name in enumerate(table.names)
                if words.header_key(name) in words.SYSTEM and i not in aside
            ][:1]
        )
        labels, index = (
            table.labels(column[0]) if column else ([""], np.zeros(len(table.lines), int))
        )
    reading = inputs.observations(for_all, table, column)
    if column:
        table.notes.append(f"Column {table.names[column[0]]!r} names the systems.")
    if (other := reading.below | reading.bracketed).any():
        raise DataError(f"{reading.place(int(other.argmax()))} is no failure time and no end time.")
    names, ends = (
        np.array(labels, dtype=object)[index[reading.rows]],
        inputs.ends_from(for_all, reading),
    )
    named = parsing.figures_by_name((text for text in options.end if "=" in text), "--end")
    if named and not column:
        raise DataError("--end NAME=T needs the column of systems: give --system COL.")
    parts = []
    for position, (group, members) in enumerate(inputs.groups_of(options, table, reading.rows)):
        rows = reading.part(members)
        failures = np.flatnonzero(rows.observed).repeat(rows.count[rows.observed].astype(int))
        with inputs.blaming(group, partial(rows.part, failures)):
            own = {k: v for k, v in named.items() if k in names[members] or k not in names}
            end: Any = _ends(rows, names[members], inputs.part_of(ends, members), own)
            fitted = power_law(
                rows.lower[failures],
                system=names[members][failures] if column else None,
                end=(end or None) if column else end.get(""),
                censoring=options.censoring,
                rng=options.seed,
            )
        parts.append(alone(fitted, position, group))
    return reading, parts


def _ends(rows: Reading, names: Array, given: Any, named: dict[str, float]) -> dict[str, float]:
    """Each system's end: from a suspended row, from a column, or from the options."""
    stated = list(zip(names[rows.suspended], rows.lower[rows.suspended].tolist(), strict=True))
    if given is not None:
        each = zip(names, np.broadcast_to(given, names.shape).tolist(), strict=True)
        stated += [(name, end) for name, end in each if name not in named]
    ends = dict(named)
    for name, end in stated:
        if ends.setdefault(name, end) != end:
            system = f"System {name!r}" if name else "The system"
            raise DataError(
                f"{system} has two ends, {ends[name]:.15g} and {end:.15g}. Keep one, or name the "
                "column of systems with --system COL."
            )
    return ends
