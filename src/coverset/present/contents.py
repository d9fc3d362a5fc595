"""The answers of one analysis as plain values, from which every kind of output is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, nan
from typing import Any

import numpy as np

from coverset.core.curve import Certain
from coverset.core.interval import Call, Interval

#: A fit check with a p-value below this gets a warning.
POOR_FIT = 0.05

HPD = "Highest-density set"

Entry = dict[str, Any]


@dataclass(frozen=True)
class Result:
    """One quantity's estimate and set in a `Document`, as plain values.

    Attributes
    ----------
    quantity
        Its name, such as ``"quantile(0.1)"``.
    estimate
        None where there is no finite one, as for a tolerance interval.
    pieces
        The ends of each piece. An end may be infinite, and an empty set has no pieces.
    level, side, guarantee, method, simulation_error, notes
        As in `Interval`.

    Examples
    --------
    >>> import coverset as cs
    >>> found = cs.analyse([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})
    >>> mean = found["mean"]
    >>> round(mean.low, 3), mean.guarantee
    (-1.96, 'exact')
    """

    quantity: str
    estimate: float | None
    pieces: tuple[tuple[float, float], ...]
    level: float
    side: str
    guarantee: str
    method: str
    simulation_error: float = 0.0
    notes: tuple[str, ...] = ()
    mass: float | None = None
    """The probability reached, where a discrete law cannot meet the level exactly."""
    group: Mapping[str, str] | None = None
    """The group of rows, or the member of a batch, that the result is for."""
    at: str | None = None
    """The covariates of a regression, such as ``kv=20``."""
    alternative: str | None = None
    """In a comparison, the other method or family."""
    versus: str | None = None
    """In a comparison of groups, the reference group."""
    relation: str | None = None
    """There, whether this is the ``"ratio"``, the ``"difference"`` or the ``"odds ratio"``."""
    call: Call | None = field(default=None, compare=False, repr=False)
    """The verb and the arguments. They are not stored: `load` works them out from the name."""

    @property
    def verb(self) -> str:
        """The fit's method that gave the result, such as ``"quantile"``; or nothing."""
        return self.call.verb if self.call else ""

    @property
    def fixed(self) -> bool:
        """Whether this is a parameter that the user gave, and so no finding."""
        return self.method == Certain.method and self.quantity.isidentifier() and not self.at

    @property
    def low(self) -> float:
        """The lower end of the hull."""
        return self.pieces[0][0] if self.pieces else nan

    @property
    def high(self) -> float:
        """The upper end of the hull."""
        return self.pieces[-1][1] if self.pieces else nan


@dataclass(frozen=True, repr=False)
class Contents:
    """The fields of a `Document`, which its tables and its wording read."""

    model: str
    description: str
    data: Entry
    results: list[Result]
    check: Entry | None = None
    notes: list[str] = field(default_factory=list)
    file: Entry | None = None
    groups: list[Entry] = field(default_factory=list)
    evidence: list[Entry] = field(default_factory=list)
    regions: list[Entry] = field(default_factory=list)
    compared: list[Result] = field(default_factory=list)
    comparisons: list[Result] = field(default_factory=list)
    verdict: list[str] = field(default_factory=list)
    families: list[Entry] = field(default_factory=list)
    audit: list[Entry] = field(default_factory=list)
    measurements: bool = False
    """Whether the values are no lives, so that words such as B10 do not suit them."""
    unit: str = ""
    command: str | None = None
    version: str | None = None
    calls: Mapping[str, Call] = field(default_factory=dict, compare=False)
    """Those of the quantities in `audit`, by name. Like a result's, they are not stored."""

    @property
    def own_model(self) -> bool:
        """Whether the model is the user's: the package's own all record a design or a count."""
        return self.model not in ("Results", HPD) and not self.data.keys() & {"design", "k"}


def results_of(
    interval: Interval, estimate: Any = None, groups: Sequence[Any] | None = None, **labels: Any
) -> list[Result]:
    """One result for each element of an interval, under its name in `groups` or its index."""
    size = np.size(interval.low)
    if groups is None:
        groups = [{"index": str(i)} for i in range(size)] if size > 1 else [None]
    ends = np.array(interval.pieces, dtype=float).reshape(-1, 2, size).transpose(2, 0, 1).tolist()
    estimates = [None] * size if estimate is None else np.ravel(estimate).astype(float).tolist()
    return [
        Result(
            interval.quantity,
            value if value is not None and -inf < value < inf else None,
            tuple((low, high) for low, high in pieces if low == low),
            interval.level,
            interval.side,
            str(interval.guarantee),
            interval.method,
            float(interval.simulation_error),
            tuple(dict.fromkeys(interval.notes)),
            interval.mass,
            group,
            call=interval.call,
            **labels,
        )
        for value, pieces, group in zip(estimates, ends, groups, strict=True)
    ]
