"""Account for every column: each is used, or shown to be harmless, or asked about.

A column that is passed over can change the answer in four ways. It may say which rows are
censored, count the units of a row, tell apart rows that are not one sample, or give the age at
which a unit came under watch. Whether it could is judged by its cells. A header can clear a
column, as ``operator`` does, or add a doubt, but an unknown header clears nothing.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.files import dates, looks, owners, remarks, status, words
from coverset.files.numerals import numeral
from coverset.files.piles import refuse_piles, refuse_stopped_cells
from coverset.files.request import Request
from coverset.files.selection import group_index
from coverset.files.table import Table
from coverset.numerics.arrays import Array


@dataclass(frozen=True)
class Account:
    """The observations as they would be read, and the table that they came from."""

    table: Table
    roles: Mapping[str, int]
    sample: Sample
    groups: Array
    """The group of each row of the table."""
    cells: Array
    """The same, with the groups of a regression parted by their covariates."""
    request: Request

    def settle(self, unused: Sequence[int]) -> None:
        """Raise the first question that the `unused` columns, or the values themselves, leave."""
        table = self.table
        filled = [column for column in unused if not table.unfiltered(column).is_blank(column)]
        if (value := self.roles.get("value")) is not None:
            filled = owners.not_of_others(table, filled, value, self.request.claimed)
        for doubt in (self._units, self._substances, self._entry, self._counts, self._removals):
            for column in filled:
                doubt(column)
        if self.request.complete or self._has_status():
            return
        remarks.refuse_headings(table)
        for column in filled:
            remarks.refuse_fractions(table.unfiltered(column), column)
        if doubtful := [column for column in filled if self._could_be_status(column)]:
            self._ask(doubtful)
        if "value" in self.roles and self.request.purpose == "sample":
            name = table.names[self.roles["value"]]
            refuse_piles(name, self.sample, self.groups, ended=self.request.end is not None)
            if self.request.claimed and self.request.end is None and words.is_life(name):
                refuse_stopped_cells(name, self.sample, self.cells)

    def settings(self, unused: Sequence[int]) -> list[int]:
        """The columns of a few repeated numbers that `settle` let pass, as covariates may be."""
        table, found = self.table, []
        for column in () if self.request.complete or self._has_status() else unused:
            name = table.names[column]
            known = words.identifies(name)
            if known or words.is_beside_values(name) or len(set(table.head(column))) > 12:
                continue
            few = len(table.keys(column)[0]) <= min(12, len(table.lines) / 2)
            if few and table.is_numeric(column) and self._mixed(column):
                found += [] if table.is_dates(column) else [column]
        return found

    def _has_status(self) -> bool:
        """Whether the file has said, in a status or in its values, which rows are censored."""
        roles, sample = self.roles, self.sample
        if "stop" in roles and "status" not in roles:
            return words.is_of_failure(self.table.names[roles["stop"]])
        if roles.keys() & {"status", "failures", "tested"}:
            return True
        return bool(sample.suspended.any() or ("value" in roles and sample.below.any()))

    def _could_be_status(self, column: int) -> bool:
        """Whether a column has gaps or few distinct values, and nothing clears it."""
        table, name = self.table, self.table.names[column]
        if table.is_dates(column):
            dated = all(dates.is_date(c) or c.isdecimal() for c in table.head(column))
            return not (dated and all(map(str.strip, table.columns[column])))
        label = words.is_label(name) or looks.is_index(table, column)
        if table.is_numeric(column) and not label:
            self._bounds(column)
            if words.is_beside_values(name):
                return False
        if looks.is_varied(table, column):
            return False
        values, purpose = self.sample.lower, self.request.purpose
        if remarks.could_be_outcomes(table, column, self.roles, values, purpose):
            return not self._describes_groups(table, column)
        if len(table.keys(column)[0]) == 1:
            table = table.unfiltered(column)
        keys, index = table.keys(column)
        if keys == ["0"] and purpose != "draws":
            # No failures, unless it is the time of the start.
            return not (label or words.has_word(name, words.START) or words.is_origin(name))
        rows = dict(zip(keys, np.bincount(index), strict=True))
        return _could_be_codes(name, rows, label) and not self._describes_groups(table, column)

    def _describes_groups(self, table: Table, column: int) -> bool:
        """Whether a column just follows ``--by`` or ``--where``, as an analyte's method does.

        Beside lives there must be more groups than codes, since one lot may fail and another not.
        """
        keys, index = table.keys(column)
        groups = self.groups if table is self.table else group_index(table, self.table.filters)
        if any(words.is_gap(key) or words.SURVIVAL.search(key) for key in keys):
            return False
        lives = "value" not in self.roles or words.is_life(table.names[self.roles["value"]])
        sizes = np.bincount(groups)
        several = len(sizes) > (len(keys) if lives else 1) and sizes.max() > 1
        return several and looks.settles(groups, index)

    def _ask(self, doubtful: Sequence[int]) -> None:
        table, purpose = self.table, self.request.purpose
        value = self.roles.get("value")
        own = [i for i in doubtful if value is None or owners.owner_of(table, i, value) is None]
        column = max(own or doubtful, key=lambda i: words.is_of_failure(table.names[i]))
        name = table.names[column]
        if purpose == "draws":
            raise DataError(
                f"Column {name!r} holds {table.shown(column)}. Give --by {name!r} "
                f"for a set of each, or --ignore {name!r} to pool them."
            )
        advice = f" If it names the systems, give --system {name!r}." * (purpose == "repairs")
        if not (words.is_of_failure(name) or any(map(words.is_gap, table.keys(column)[0]))):
            advice += f" If it names groups, give --by {name!r}."
        elif table.is_numeric(column):
            advice += " If it lists the survivors, head the lists failures and suspensions."
        if "count" in self.roles and purpose == "sample" and table.is_numeric(column):
            advice += (
                f" If it is the number failed, give --count {table.names[self.roles['count']]!r} "
                f"--status {name!r} and --readout separate, new or cumulative."
            )
        elif words.header_key(name) in words.FAILURE_LIST and table.is_numeric(column):
            advice += f" If it counts the failures at each time, give --count {name!r}."
        if "lower" in self.roles:
            advice += " Beside two ends, the words Left, Interval and Right need no option."
        if others := [one for one in doubtful if one != column]:
            advice += f" The same goes for {table.listed(others)}."
        if purpose == "sample":
            advice += " If no row is censored, give --complete."
        status.ask(table.unfiltered(column), column, "is unexplained", advice)

    def _bounds(self, column: int) -> None:
        """Ask about numbers that some values equal and none exceeds, or none falls below."""
        if "value" not in self.roles or self.request.purpose != "sample":
            return
        try:
            bounds = self.table.numerals(column).values
        except DataError:
            return
        name, values = self.table.names[column], self.sample.lower
        if not (reached := values == bounds).any() or reached.all():
            return
        if words.is_limit(name) or not (values < bounds).any():
            remedy = "if it is a non-detect, write it as <limit, such as <0.5"
        elif not (values > bounds).any():
            remedy = f"if that is the unit's planned end, give --end {name!r}"
        else:
            return
        remedy = f"that equals its {name!r}: {remedy}. If it was observed, give --complete."
        self.table.refuse_any(reached, self.roles["value"], remedy)

    def _mixed(self, column: int) -> bool:
        """Whether a column differs within some group."""
        return not looks.settles(self.groups, self.table.keys(column)[1])

    def _units(self, column: int) -> None:
        table, name = self.table, self.table.names[column]
        if table.is_numeric(column) or looks.is_varied(table, column) or table.is_dates(column):
            return
        keys, index = table.keys(column)
        units = [words.header_key(key).replace("μ", "u") for key in keys]
        known = {unit for unit in units if unit in words.UNITS}
        spelled = sum(len(unit) > 1 for unit in known) + ("unit" in name.lower())
        named = [unit for unit in dict.fromkeys(units) if unit]
        if not known or not (known == set(named) or (spelled > 1 and max(map(len, known)) > 1)):
            return
        given = np.array(list(map(bool, units)))[index]
        unit = np.unique(units, return_inverse=True)[1][index]
        if looks.settles(self.groups[given], unit[given]):
            return
        texts = [i for i in range(len(table.names)) if i != column and not table.is_numeric(i)]
        causes = [i for i in texts if looks.settles(table.keys(i)[1][given], unit[given])]
        cause = table.names[min(causes, key=lambda i: len(table.keys(i)[0]), default=column)]
        raise DataError(
            f"Column {name!r} holds several units: {table.shown(column)}. Give --by {cause!r} or "
            f"--where {cause + '=VALUE'!r} if they are different things, and else convert the "
            f"values to one unit. If these are spellings of one unit, give --ignore {name!r}."
        )

    def _substances(self, column: int) -> None:
        name = self.table.names[column]
        if (words.has_word(name, words.ANALYTE) or self._parts(column)) and self._mixed(column):
            raise DataError(
                f"Column {name!r} seems to name several substances: "
                f"{self.table.shown(column)}. Fit each with --by {name!r}, or one "
                f"with --where {name + '=VALUE'!r}. If they are one sample, give --ignore {name!r}."
            )

    def _parts(self, column: int) -> bool:
        """Whether the words of a column sort results with non-detects into ranges far apart."""
        table, name = self.table, self.table.names[column]
        if "value" not in self.roles or not self.sample.below.any() or self.sample.suspended.any():
            return False
        if words.identifies(name) or words.has_word(name, words.REMARK):
            return False
        if table.is_numeric(column) or table.is_dates(column) or len(set(table.head(column))) > 30:
            return False
        index, seen = table.keys(column)[1], self.sample.observed
        each = [
            self.sample.upper[seen & (index == code)] for code in range(min(index.max() + 1, 30))
        ]
        each = [values for values in each if len(values) > 1 and values.min() > 0]
        return bool(each) and max(map(np.min, each)) > 5 * min(map(np.max, each))

    def _entry(self, column: int) -> None:
        table, name = self.table, self.table.names[column]
        if "value" not in self.roles or "entry" in self.roles or not table.is_numeric(column):
            return
        starts = words.header_key(name) in words.START or self._precedes(column)
        if not starts and words.has_word(name, words.OF_ENTRY) and not table.is_dates(column):
            own, value = (table.numerals(i).values for i in (column, self.roles["value"]))
            starts = self.request.purpose == "sample" and bool((own <= value).all())
        if starts and self.request.purpose != "sample" and table.keys(column)[0] != ["0"]:
            raise DataError(
                f"Column {name!r} could be the age at which each watch began, and here all are "
                f"taken to begin at 0. If they did, give --ignore {name!r}."
            )
        if starts and table.keys(column)[0] != ["0"]:
            raise DataError(
                f"Column {name!r} could be the age at which each unit came under watch. That is "
                f"delayed entry: give --entry {name!r}, as a fit without it would be wrong. If "
                "each unit failed somewhere between the two columns, give --lower and --upper. If "
                "the life is their difference, add a column of that. If every unit was watched "
                f"from age 0, give --ignore {name!r}."
            )

    def _precedes(self, column: int) -> bool:
        """Whether a column never exceeds the values and is headed like them, as ``age in`` is."""
        table, value = self.table, self.roles["value"]
        one, other = (words.header_words(table.names[i]) for i in (column, value))
        times = words.is_life(table.names[value]) or looks.is_serial(table, value)
        alike = one & other and one != other
        if not (alike and times and column < value and self.request.purpose == "sample"):
            return False
        if any(owners.owner_of(table, i, value) == column for i in range(len(table.names))):
            return False
        return bool((table.numerals(column).values <= table.numerals(value).values).all())

    def _counts(self, column: int) -> None:
        """Ask about whole numbers of which some are small, unless rows are plainly single units."""
        table, name = self.table, self.table.names[column]
        if self.roles.keys() & {"count", "tested", "failures"} or "hz" in name.lower():
            return
        headed = words.header_key(name) in words.PERHAPS_COUNT | words.COUNT | words.TESTED
        kinds = (words.is_label, words.is_origin, words.is_beside_values, words.is_measured)
        if not headed and any(kind(name) for kind in (*kinds, words.is_life)):
            return
        counts = looks.whole_numbers(table, column)
        if counts is None or counts.max() < 2 or looks.is_index(table, column):
            return
        stopped = self.sample.suspended
        # Survivors often share one row, whose count dwarfs the others.
        small = counts.min() < 10 or (
            stopped[counts.argmax()] and counts.max() > 3 * counts[~stopped].max(initial=0)
        )
        # A table of frequencies lists each value once, in order.
        listed = (np.diff(self.sample.lower) > 0).all() and not self._has_status()
        small = small or (listed and counts.max() < 1000 and 2 * len(set(counts)) > len(counts))
        if headed:
            doubt = small or "weight" not in name.lower() or len(np.unique(counts)) < len(counts)
        elif doubt := small and counts.min() < counts.max():
            # Two equal rows of a grouped table would have been written as one.
            rows = np.c_[self.sample.lower, self.sample.upper, counts][counts > 1]
            doubt = len(np.unique(rows, axis=0)) == len(rows)
            doubt = doubt and (self._has_status() or not self._could_be_status(column))
        if doubt and not headed and (words.SURVIVAL.search(name.lower()) or counts.min() == 0):
            raise DataError(
                f"Column {name!r} could count units beside those that failed. If it counts those "
                "withdrawn, lay the table out as time, status and count, with rows of their own "
                f"for them. If it counts all the units of each row, give --count {name!r}, and "
                f"else --ignore {name!r}."
            )
        if doubt:
            option = "--system" if self.request.purpose == "repairs" else "--by"
            raise DataError(
                f"Column {name!r} could count the units in each row. Give --count {name!r} if it "
                f"does, {option} {name!r} if it names groups, and else --ignore {name!r}."
            )

    def _removals(self, column: int) -> None:
        """Ask about further dates that only some units have: they may end a life sooner."""
        table = self.table
        if (
            "stop" not in self.roles
            or not table.is_dates(column)
            or "" not in table.columns[column]
        ):
            return
        name, stop = table.names[column], table.names[self.roles["stop"]]
        failure, removal = (name, stop) if words.is_of_failure(name) else (stop, name)
        raise DataError(
            f"Column {name!r} also holds dates for some units. If {failure!r} dates the failures "
            f"and {removal!r} the removals, give --stop {removal!r} --status {failure!r}. If it "
            f"ends no life, give --ignore {name!r}."
        )


def _could_be_codes(name: str, rows: Mapping[str, int], label: bool) -> bool:
    """Whether cells, each with the number of `rows` that hold it, could be a status.

    `label` says that the header is one of those that identify units.
    """
    filled = {key: count for key, count in rows.items() if key == "*" or not words.is_gap(key)}
    if any(map(words.SURVIVAL.search, rows)):
        return True
    if len(rows) == 1 or looks.are_units(rows):
        return False
    of_failure = words.is_of_failure(name)
    if words.has_word(name, words.REMARK) and not of_failure and looks.is_prose(filled):
        return False
    distinct = max(filled.values(), default=0) == 1
    if len(filled) < len(rows):
        # A serial number may be missing here and there.
        return not (label and distinct and len(filled) > 2 and looks.are_tags(filled))
    if distinct:
        # Two or three plain words may still be codes.
        return not (label or len(rows) > 3 or looks.are_tags(rows))
    if of_failure:
        return True
    if words.is_origin(name) or looks.are_numbered(rows):
        return False
    if label and looks.are_tags(rows) and len(rows) > 2 and not {"0", "99"} & rows.keys():
        return False
    if all(map(numeral, rows)):
        codes = [re.fullmatch(r"-?(\d|99+)", key) for key in rows]
        return any(codes) if len(rows) == 2 else all(codes)
    return len(rows) <= 12 or max(rows.values()) > 2
