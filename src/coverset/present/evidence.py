"""The entries of a document beside its intervals: fit checks, tests of assertions, and regions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from coverset.core.arguments import Side
from coverset.core.fit import Check, Fit
from coverset.core.joint import Joint, Region
from coverset.core.quantity import Quantity
from coverset.errors import DataError
from coverset.present.contents import POOR_FIT, Entry
from coverset.present.wording import label


class Claim(NamedTuple):
    """An assertion about the results of one name: a value to test, or ranges to assess."""

    source: str
    """What to blame if no result has that name, such as an option."""
    name: str
    asserted: float | list[tuple[float, float]]


def _rows(**columns: Any) -> list[Entry]:
    """An entry for each sample of a batch, from a number or an array under each key."""
    each = (column.tolist() for column in np.broadcast_arrays(*map(np.ravel, columns.values())))
    return [dict(zip(columns, row, strict=True)) for row in zip(*each, strict=True)]


def checks_of(check: Check) -> list[Entry]:
    """One entry for each sample that a fit check covers."""
    labels = {
        "method": check.method,
        "guarantee": str(check.guarantee),
        "simulation_error": float(check.simulation_error),
        "notes": list(check.notes),
    }
    poor = check.pvalue < POOR_FIT
    rows = _rows(statistic=check.statistic, pvalue=check.pvalue, poor_fit=poor)
    return [row | labels for row in rows]


@runtime_checkable
class _Ranked(Protocol):
    @property
    def aic(self) -> Any: ...


def aic_of(fit: Fit) -> Entry:
    """The entry for a fit's AIC, if it has a finite one."""
    return {"aic": float(fit.aic)} if isinstance(fit, _Ranked) and np.isfinite(fit.aic) else {}


def weighed(
    claim: Claim,
    results: Sequence[tuple[Quantity, str | None]],
    side: Side,
    measurements: bool,
    required: bool,
) -> Iterator[list[Entry]]:
    """The evidence on a claim, for each of the `results` (with its covariates) that it names."""
    shown = [label(one.name, one.call, measurements) for one, _ in results]
    named = [
        (one, at, name)
        for (one, at), name in zip(results, shown, strict=True)
        if claim.name.lower() in map(str.lower, (one.name, name, label(one.name, one.call)))
    ]
    if not named and required:
        known = ", ".join(map(repr, dict.fromkeys(shown)))
        raise DataError(
            f"{claim.source} names {claim.name!r}, which is not among the results: {known}."
        )
    for quantity, at, name in named:
        if isinstance(claim.asserted, list):
            words = "in " + " or ".join(f"[{a:.15g}, {b:.15g}]" for a, b in claim.asserted)
            rows = _rows(**quantity.assess(claim.asserted, side=side)._asdict())
        else:
            relation = {"both": "=", "lower": "<=", "upper": ">="}[side]
            words = f"{relation} {claim.asserted:.15g}"
            rows = _rows(plausibility=quantity.plausibility(claim.asserted, side))
        entry = {"quantity": quantity.name, "assertion": f"{name} {words}"}
        entry |= {"guarantee": str(quantity.guarantee)} | ({"at": at} if at else {})
        yield [entry | row for row in rows]


def tested(joint: Joint, words: str, point: Mapping[str, Any]) -> list[Entry]:
    """The plausibility of a `point` of several parameters, which the user gave in those `words`."""
    entry = {
        "quantity": ", ".join(map(str, joint.parameters)),
        "assertion": f"{words} ({joint.method})",
        "guarantee": str(joint.guarantee),
    }
    return [entry | row for row in _rows(plausibility=joint.plausibility(**point))]


def regions_of(region: Region) -> list[Entry]:
    """One entry for each sample that a region covers."""
    entry = {
        "parameters": list(map(str, region.parameters)),
        "level": region.level,
        "guarantee": str(region.guarantee),
        "method": region.method,
        "notes": list(region.notes),
    }
    return [entry | row for row in _rows(area=region.area)]
