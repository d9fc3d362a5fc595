"""Each row's lower and upper end, from the columns in their roles."""

from collections.abc import Sequence

import numpy as np

from coverset.errors import DataError
from coverset.files import words
from coverset.files.numerals import ABOVE, BELOW, OBSERVED
from coverset.files.roles import INFINITE, Roles
from coverset.files.table import LIMIT_NEEDED, Table
from coverset.numerics.arrays import Array

_OPEN = {"lower": ["", "*", "-inf", "-infinity", "na"], "upper": ["", "na", *INFINITE]}


def _unstated(table: Table, column: int, stated: Array | None) -> Array:
    """The rows that are marked as non-detects and give no number."""
    bare = np.isnan(table.numerals(column).values)
    if not bare.any():
        return bare
    marked = False if stated is None else table.among(column, words.is_gap) & (stated == BELOW)
    return table.among(column, words.is_below) | marked


def limit_role(table: Table, roles: Roles, stated: Array | None, free: Sequence[int]) -> Roles:
    """The column of limits, if some non-detect has none of its own."""
    limits = [column for column in free if words.is_limit(table.names[column])]
    limits = [column for column in limits if table.is_numeric(column) or table.is_blank(column)]
    if "limit" in roles or not (limits and _unstated(table, roles["value"], stated).any()):
        return {}
    # "<LOQ" names its limit, which the column need not be.
    if any(map(words.is_below, set(table.keys(roles["value"])[0]) - words.BELOW_WORDS)):
        return {}
    if len(limits) > 1:
        raise DataError(
            f"Several columns could hold the limits of the non-detects: {table.listed(limits)}. "
            "Choose one with --limit COL."
        )
    return {"limit": limits[0]}


def from_values(table: Table, roles: Roles, stated: Array | None) -> tuple[Array, Array]:
    """From one column of values, their signs, and the signs that a status has `stated`."""
    bare = _unstated(table, roles["value"], stated)
    if "limit" not in roles:
        table.refuse_any(bare, roles["value"], LIMIT_NEEDED)
    values = table.numbers(roles["value"], spared=bare, signs=True)
    signed = roles.get("signs", roles["value"])
    signs = table.numerals(signed).signs
    if "limit" in roles:
        limits = table.numerals(roles["limit"]).values
        table.refuse_any(bare & np.isnan(limits), roles["limit"], "this non-detect needs a limit.")
        values, signs = np.where(bare, limits, values), np.where(bare, BELOW, signs)
    if stated is not None:
        clash = (signs != OBSERVED) & (signs != stated)
        status = table.names[roles["status"]]
        table.refuse_any(clash, signed, f"its sign disagrees with column {status!r}. Correct one.")
        signs = stated
    if not signs.any():
        return values, values
    return np.where(signs == BELOW, -np.inf, values), np.where(signs == ABOVE, np.inf, values)


def from_ends(table: Table, roles: Roles, stated: Array | None) -> tuple[Array, Array]:
    """From a column for each end."""
    ends = []
    for role, infinity in (("lower", -np.inf), ("upper", np.inf)):
        keys, index = table.keys(roles[role])
        is_open = np.isin(keys, _OPEN[role])[index]
        ends.append(np.where(is_open, infinity, table.numbers(roles[role], spared=is_open)))
    lower, upper = ends
    remedy = "both ends of this row are open. Fill one in or remove the row."
    table.refuse_any(np.isinf(lower) & np.isinf(upper), roles["lower"], remedy)
    table.refuse_any(lower > upper, roles["lower"], "it exceeds the upper end of its row.")
    if stated is not None:
        # The time of a row that is censored on one side may stand in either column, or in both.
        single = (lower == upper) | (lower <= 0) | (upper == np.inf)
        clash = np.where(stated == OBSERVED, upper == np.inf, ~single)
        clash |= (lower == upper) & table.among(
            roles["status"], lambda key: key in ("interval", "i")
        )
        table.refuse_any(clash, roles["status"], "it disagrees with the ends of its row.")
        time = np.where(upper < np.inf, upper, lower)
        lower = np.select([stated == ABOVE, stated == BELOW], [time, -np.inf], lower)
        upper = np.select([stated == ABOVE, stated == BELOW], [np.inf, time], upper)
    if not ((lower < 0) & (lower > -np.inf) | (upper < 0)).any():
        lower = np.where((lower == 0) & (upper > 0) & (upper < np.inf), -np.inf, lower)
    return lower, upper


def from_lists(table: Table, roles: Roles) -> tuple[Array, Array, Array]:
    """From a list of failures and a list of suspensions, with the row of each entry first."""
    rows, values = [], []
    for role in ("failures", "suspensions"):
        column = roles[role]
        blank = np.array([not cell.strip() for cell in table.columns[column]])
        values.append(table.numbers(column, spared=blank, signs=role == "suspensions")[~blank])
        table.refuse_any(table.numerals(column).signs == BELOW, column, "it is no suspension.")
        rows.append(np.flatnonzero(~blank))
    upper = np.concatenate([values[0], np.full(len(values[1]), np.inf)])
    return np.concatenate(rows), np.concatenate(values), upper
