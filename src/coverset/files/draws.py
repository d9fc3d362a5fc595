"""The columns beside a sampler's draws, which must leave them one sample with equal weights."""

import re
from collections.abc import Iterable

from coverset.errors import DataError
from coverset.files import looks, words
from coverset.files.table import Table
from coverset.numerics.arrays import Array


def settle_draws(table: Table, unused: Iterable[int], groups: Array) -> None:
    """Ask about weights, and about words or a warm-up flag that part the draws of a group.

    Other numbers are other variables, or count the chains and iterations.
    """
    for column in unused:
        name = table.names[column]
        key = words.cell_key(name)
        weights = re.fullmatch(r"\.?((log|importance).?)?(weights?|wt|counts?|freq)", key)
        parts = re.search("warm|burn|tun(e|ing)", key) or not (
            table.is_numeric(column) or table.is_dates(column) or re.search("chain|diverg", key)
        )
        if not (weights or parts) or looks.settles(groups, table.keys(column)[1]):
            continue
        if weights:
            raise DataError(
                f"Column {name!r} could weight the draws, and weights are not supported: resample "
                f"the draws by them first. If it is another variable, give --ignore {name!r}."
            )
        if 2 * len(table.keys(column)[0]) <= len(table.lines):
            raise DataError(
                f"Column {name!r} holds {table.shown(column)}. Give --by {name!r} for a set of "
                f"each, --where {name + '=VALUE'!r} for one, or --ignore {name!r} to pool them."
            )
