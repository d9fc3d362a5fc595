"""What the user has said about a file, in Python keywords or in a command's options."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Column = str | int
Purpose = Literal["sample", "repairs", "draws"]

#: Ends a message that names options. The commands leave it out.
IN_PYTHON = " In Python, each --option is a keyword of read()."

_COLUMNS = [
    "value",
    "status",
    "count",
    "lower",
    "upper",
    "limit",
    "start",
    "stop",
    "system",
    "entry",
]
#: The columns that give each row a label for `fit`.
LABELS = ("mode", "batch")
_CODES = ("failed", "suspended", "detected", "nondetect")
_PLAIN = (*LABELS, "where", "end", "as_of", "date_order", "complete", "readout")
_LAYOUT = ("sheet", "header", "decimal", "separator")


@dataclass(frozen=True)
class Request:
    """The options of `coverset.read`, which describes them."""

    named: Mapping[str, Any] = field(default_factory=dict)
    """The column in each role, such as ``{"value": "hours"}``."""
    codes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The status codes under each option, such as ``{"failed": ["F"]}``."""
    ignore: Sequence[Column] = ()
    by: Sequence[Column] = ()
    mode: Column | None = None
    batch: Column | None = None
    claimed: Collection[int] = ()
    """Columns that the caller uses, as covariates."""
    purpose: Purpose = "sample"
    where: Any = None
    end: Any = None
    as_of: Any = None
    date_order: str | None = None
    complete: bool | None = None
    readout: str | None = None
    sheet: str | None = None
    header: int | None = None
    decimal: str | None = None
    separator: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any], **others: Any) -> "Request":
        """From keywords or options by name. Those that say nothing of the file are passed over."""
        codes = {name: list(map(str, several(options.get(name)))) for name in _CODES}
        plain: dict[str, Any] = {name: options.get(name) for name in _PLAIN + _LAYOUT}
        return cls(
            {role: options[role] for role in _COLUMNS if options.get(role) is not None},
            {name: given for name, given in codes.items() if given},
            several(options.get("ignore")),
            several(options.get("by")),
            **plain | others,
        )


def several(given: Any) -> list[Any]:
    """An option that takes none, one or many, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple | set) else [given]
