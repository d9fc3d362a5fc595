"""Where a table has several columns of values, the one to which a status or qualifier belongs."""

from collections.abc import Collection, Sequence

from coverset.errors import DataError
from coverset.files import looks, words
from coverset.files.table import Table
from coverset.files.vocabulary import is_qualifier


def owner_of(table: Table, column: int, value: int) -> int | None:
    """The other column of numbers that `column` is named after, and the `value` column is not.

    So ``Pb flag`` is of ``Pb``, and beside ``B hours``, ``A status`` is of ``A hours``.
    """
    said, own = (words.header_words(table.names[i]) for i in (column, value))
    for other, theirs in enumerate(map(words.header_words, table.names)):
        named = (theirs - own) & said and theirs - own <= said and not (own - theirs) & said
        if named and other not in (column, value) and _holds_values(table, other):
            return other
    return None


def could_be_of_another(table: Table, column: int, value: int) -> bool:
    """Whether a column is named after other values, or follows them as their status would."""
    if owner_of(table, column, value) is not None:
        return True
    name, before = table.names[value], column - 1
    if before in (-1, value) or words.header_words(name) & words.header_words(table.names[column]):
        return False
    if not _holds_values(table, before):
        return False
    if value > column and words.is_life(name) and words.is_life(table.names[before]):
        return True
    return not words.is_measured(name) and _qualifies(table, column)


def not_of_others(
    table: Table, columns: Sequence[int], value: int, covariates: Collection[int]
) -> list[int]:
    """The `columns` without other values and their qualifiers. No covariate may be censored.

    The status of other lives stays, to be asked about: it may be that of the same units.
    """
    others: set[int] = set()
    for column in columns:
        if (owner := owner_of(table, column, value)) is None or not _qualifies(table, column):
            continue
        others |= {owner} if words.is_measured(table.names[value]) else {owner, column}
        if owner in covariates:
            raise DataError(
                f"Column {table.names[column]!r} marks censored values of {table.names[owner]!r}, "
                "and a covariate cannot be censored. To take its limits as values, give --ignore "
                f"{table.names[column]!r}."
            )
    return [column for column in columns if column not in others]


def _qualifies(table: Table, column: int) -> bool:
    table = table.unfiltered(column)
    return not looks.is_varied(table, column) and is_qualifier(table.keys(column)[0])


def _holds_values(table: Table, column: int) -> bool:
    name = table.names[column]
    if words.identifies(name) or words.is_beside_values(name):
        return False
    return table.is_numeric(column) and not (
        table.is_dates(column) or looks.is_index(table, column)
    )
