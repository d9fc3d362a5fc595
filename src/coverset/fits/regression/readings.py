"""A regression on what `coverset.read` gives: its columns by the names in a formula."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from coverset.errors import DataError
from coverset.files import words
from coverset.files.arrays import could_be_unnamed, refuse_unnamed
from coverset.files.frames import named_index
from coverset.files.reading import Reading, naming
from coverset.files.table import Table
from coverset.fits.regression.frames import Renamed, as_integers, headers
from coverset.numerics.arrays import Array

#: The name of the response where lives come from dates.
DAYS = "days"
#: The dot that stands for all other columns.
DOT = re.compile(r"(?<![\w.`])\.(?![\w.`])")
#: A name in backticks, or a bare one that is no function, attribute, keyword argument or string.
_NAME = re.compile(r"`([^`]+)`|'[^']*'|\"[^\"]*\"|(?<![\w.])([^\W\d][\w.]*+)(?!\s*\(|=[^=])")


def columns_in(table: Table, side: str) -> dict[str, int]:
    """The columns that one side of a formula names, under the names that it uses."""
    found = {}
    for name in (match[1] or match[2] for match in _NAME.finditer(side)):
        if name and any(words.header_key(name) == words.header_key(one) for one in table.names):
            found[name] = table.find(name, "the formula")
    return found


def roles_in(
    table: Table, source: Any, formula: str, ignored: Collection[int], dated: bool
) -> tuple[dict[str, str], list[int]]:
    """How to read a table for a formula: the response's columns by role, and the covariates'.

    Where lives are `dated`, the response is no column.
    """
    left, tilde, right = map(str.strip, formula.partition("~"))
    with naming(source):
        responses, claimed = columns_in(table, left), list(columns_in(table, right).values())
    roles = ("lower", "upper") if left.startswith("between(") else ("value",)
    if not tilde or not (dated or len(responses) == len(roles)):
        raise DataError(
            f"The formula {formula!r} must be 'response ~ terms', with one column as the "
            f"response. The file has: {table.listed(range(len(table.names)))}. For lives from "
            f"dates, give --start and --stop and write '{DAYS} ~ terms'."
        )
    if DOT.search(right):
        about = words.ANY_STATUS | words.COUNT
        claimed += [
            i
            for i, name in enumerate(table.names)
            if words.header_key(name) not in about and i not in ignored and not table.is_dates(i)
        ]
    return {} if dated else dict(zip(roles, responses, strict=True)), claimed


def response_name(reading: Reading, formula: str) -> tuple[str, bool]:
    """What a formula's response is called, and whether it is the values as they were read."""
    left = formula.partition("~")[0].strip()
    bare = left.strip("`") in _responses(reading, left)
    return reading.used.get("value", DAYS) if bare else left, bare


def refuse_unused(formula: str, frame: Any, named: Collection[str], **open_: bool) -> None:
    """Refuse a plain frame with a status or counts that neither the formula nor a keyword names."""
    index = dict(named_index(frame))
    names = [n for n in (*headers(frame), *index) if isinstance(n, str) and could_be_unnamed(n)]
    if names and not DOT.search(formula):
        said = [found[1] or found[2] or found[0] for found in _NAME.finditer(formula)]
        used = set(map(words.header_key, (*named, *said)))
        unused = [name for name in names if words.header_key(name) not in used]
        refuse_unnamed({n: index[n] if n in index else frame[n] for n in unused}, open_)


def refuse_unused_size(formula: str, frame: Any, keyword: str) -> None:
    """Refuse a column that could say what each count is out of, if no `keyword` names one."""
    used = {words.header_key(found[1] or found[2] or "") for found in _NAME.finditer(formula)}
    for name in headers(frame):
        key = words.header_key(str(name))
        if key in words.SIZES and key not in used and not DOT.search(formula):
            raise DataError(
                f"Column {name!r} could say what each count is out of. Give {keyword}={name!r} if "
                f"it does, and else {keyword}=1."
            )


class _Frame(Renamed):
    """The columns of some observations, each read only if the formula asks for it."""

    def __init__(self, rows: Reading, columns: dict[str, int], responses: dict[str, Array]) -> None:
        self.rows, self.columns, self.responses = rows, columns, responses

    def __getitem__(self, name: str) -> Array:
        if name in self.responses:
            return self.responses[name]
        column = self.columns[name]
        with naming(self.rows.source):
            values = self.rows.column(column)
        return values if values.dtype == object else as_integers(values)

    def header(self, name: str) -> str:
        return self.rows.table.titled(self.columns[name]) if name in self.columns else name

    def __contains__(self, name: object) -> bool:
        return name in self.responses or name in self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.responses | self.columns)

    def __len__(self) -> int:
        return len(self.responses | self.columns)


def covariates_of(reading: Reading, formula: str) -> dict[str, int]:
    """The columns that the right side of a formula names, and the others that a dot would."""
    with naming(reading.source):
        named = columns_in(reading.table, formula.partition("~")[2])
    taken = {*reading.roles.values(), *named.values(), *reading.ignored, *reading.table.filters}
    return named | {name: i for i, name in enumerate(reading.table.names) if i not in taken}


def _responses(reading: Reading, left: str) -> list[str]:
    """The names under which the `left` side of a formula speaks of the reading's values."""
    table, roles = reading.table, reading.roles
    if "stop" in roles:
        names, wanted = [DAYS] * bool(re.search(rf"\b{DAYS}\b", left)), DAYS
    else:
        own = [roles[role] for role in ("value", "lower", "upper") if role in roles]
        found = columns_in(table, left)
        names = list(found) if list(found.values()) == own else []
        quoted = ", ".join(f"`{table.names[column]}`" for column in own)
        wanted = f"between({quoted})" if len(own) > 1 else quoted
    if not wanted:
        raise DataError("Lists of failures and suspensions have no covariates to regress on.")
    if not names:
        raise DataError(
            f"The response is {left!r}, and the values that were read are {wanted}. Write that "
            "before the ~, or read other values."
        )
    return names


def arguments_of(formula: str, reading: Reading) -> tuple[str, Renamed, Array | None]:
    """The formula, frame and ``failed=`` that state a reading's censoring."""
    left, tilde, right = map(str.strip, formula.partition("~"))
    if not tilde:
        raise DataError(f"The formula {formula!r} must be 'response ~ terms'.")
    (name, *upper), failed = _responses(reading, left), None
    responses: dict[str, Any] = {name: reading.lower}
    if upper:
        responses[upper[0]] = reading.upper
    elif not reading.complete and left.strip("`") != name:
        raise DataError(
            f"Censored rows need the bare column as the response, not {left!r}. For a log "
            "scale, use dist='lognormal' or dist='weibull'."
        )
    elif (reading.below | reading.bracketed).any():
        responses = {f"{name} from": reading.lower, f"{name} to": reading.upper}
        left = f"between(`{name} from`, `{name} to`)"
    elif not reading.complete:
        failed = reading.observed
    return f"{left} ~ {right}", _Frame(reading, covariates_of(reading, formula), responses), failed
