"""Each group beside a reference group: ratios or differences, and a verdict in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

from coverset.core.curve import Certain
from coverset.core.interval import FAMILY_PARAMETER, OUTCOMES, Call, percent
from coverset.core.quantity import Quantity
from coverset.errors import CoversetError, DataError, NotOfferedError
from coverset.files.words import label_key
from coverset.fits.common_shape import CommonShapeFit
from coverset.fits.comparison import same_value
from coverset.fits.counts import BinomialFit, CountFit
from coverset.fits.groups import Part, blaming, group_name
from coverset.fits.population import LawVerbs
from coverset.present.analysis import Analysis
from coverset.present.contents import POOR_FIT, Result
from coverset.present.document import Document
from coverset.present.wording import digits_of, label_of, number

#: The value of each relation at which two groups are alike.
_ALIKE = {"ratio": 1.0, "odds ratio": 1.0, "difference": 0.0}
_SEVERAL = "Each comparison has its level by itself, so among many some will stand out by chance."


_DISAGREE = (
    "Each way of comparing has its own test, so one can show a difference where another does not. "
    "Choose the way before seeing the data."
)


def _relations(fit: Any, quantity: Quantity, measurements: bool) -> list[str]:
    """How a quantity is compared, the main way first."""
    if isinstance(fit, CountFit):
        return (
            ["difference", "ratio", "odds ratio"]
            if isinstance(fit, BinomialFit)
            else ["ratio", "difference"]
        )
    if isinstance(fit, LawVerbs) and quantity.name == fit._place.family.scale:
        return ["ratio"]
    by_sign = quantity._range()[0].item() < 0 and quantity.call == FAMILY_PARAMETER
    share = quantity.call is not None and quantity.call.verb == "survival"
    return ["difference" if measurements or by_sign or share else "ratio"]


def _related(relation: str, own: Quantity, other: Quantity) -> Quantity:
    if relation == "odds ratio":
        return own * (1 - other) / (other * (1 - own))
    return own / other if relation == "ratio" else own - other


def _quantities(analysis: Analysis, fit: Any) -> dict[str, Quantity]:
    """Those that can be compared: no outcome, and no parameter that was given."""
    found = (answer for _, (answer, _) in analysis.asked(fit) if isinstance(answer, Quantity))
    return {
        one.name: one
        for one in found
        if not (isinstance(one.curve, Certain) or (one.call and one.call.verb in OUTCOMES))
    }


def _reference(parts: Sequence[Part], reference: Any) -> Part:
    if len(parts) < 2:
        raise DataError("There is only one group, and so nothing to compare.")
    groups = [part.members[0].group or {} for part in parts]
    spelled: dict[Any, Any] = {}
    for group in groups:
        if (first := spelled.setdefault(tuple(map(label_key, group.values())), group)) != group:
            raise DataError(
                f"The groups '{group_name(first)}' and '{group_name(group)}' look like one. Spell "
                "them alike, or give them names that differ more."
            )
    for part, group in zip(parts, groups, strict=True):
        if reference is None or str(reference) in (group_name(group), ", ".join(group.values())):
            return part
    known = ", ".join(repr(", ".join(group.values())) for group in groups[:20])
    raise DataError(f"The reference {reference!r} is not one of the groups: {known}.")


def compared(
    document: Document,
    analysis: Analysis,
    parts: Sequence[Part],
    reference: Any = None,
    name: str | None = None,
) -> Document:
    """`document` with each of its `parts` beside the `reference`, which by default is the first."""
    base = _reference(parts, reference)
    results = [
        result
        for part in parts
        if part is not base
        for result in _beside(analysis, part, base, document.measurements)
    ]
    main = _main(analysis, base.fit, results, document.measurements)
    verdict = [_sentence(one, document) for one in results if (one.quantity, one.relation) == main]
    evidence, notes = list(document.evidence), document.notes + [_SEVERAL] * (len(parts) > 2)
    notes += [_DISAGREE] * _disagree(results)
    if isinstance(base.fit, LawVerbs) and (shape := base.fit._place.family.scale):
        try:
            check = same_value([part.fit[shape] for part in parts])
            assertion = f"the {shape} is the same in every group"
            entry = {"quantity": shape, "assertion": assertion, "guarantee": str(check.guarantee)}
            evidence.append(entry | {"plausibility": check.pvalue})
            verdict.append(_on_shapes(shape, check.pvalue))
        except CoversetError as error:
            notes += [f"The {shape}s were not tested. {error}"] * (
                not isinstance(error, NotOfferedError)
            )
    if isinstance(base.fit, CommonShapeFit):
        document = replace(document, description=f"{len(parts):,} groups, fitted together")
    pictures = partial(_pictures, document.pictures, parts, analysis, name)
    return replace(
        document,
        comparisons=results,
        verdict=verdict,
        evidence=evidence,
        notes=notes,
        pictures=pictures,
    )


def _beside(analysis: Analysis, part: Part, base: Part, measurements: bool) -> Iterator[Result]:
    group, others = part.members[0].group, _quantities(analysis, base.fit)
    versus = group_name(base.members[0].group)
    for name, own in _quantities(analysis, part.fit).items():
        if name not in others or own._node_key == others[name]._node_key:
            continue
        for relation in _relations(part.fit, own, measurements):
            related = replace(
                _related(relation, own, others[name]), name=name, call=own.call, remarks=()
            )
            with blaming(group):
                yield from analysis.results(related, [group], versus=versus, relation=relation)


def _main(analysis: Analysis, fit: Any, results: Sequence[Result], measurements: bool) -> Any:
    """The quantity and the relation of the verdict: the first that was asked for, or the usual."""
    asked = [one.name for one, _ in analysis.questions(fit) if isinstance(one, Quantity)]
    usual = ["mean", Call("quantile", 0.5).name] if measurements else [Call("quantile", 0.1).name]
    order = [*asked, *usual, *(result.quantity for result in results)]
    best = min(results, key=lambda result: order.index(result.quantity), default=None)
    return best and (best.quantity, best.relation)


def _differs(result: Result) -> bool:
    return not result.low <= _ALIKE[str(result.relation)] <= result.high


def _disagree(results: Sequence[Result]) -> bool:
    """Whether some quantity of some group differs by one relation, and not by another."""
    found = {(group_name(one.group), one.quantity, _differs(one)) for one in results}
    return len(found) > len({key[:2] for key in found})


def _sentence(result: Result, document: Document) -> str:
    """Whether the group is shown to differ, and by how much."""
    assert result.relation is not None
    alike, what = _ALIKE[result.relation], label_of(result, document)
    subject, other = f"{what} of {group_name(result.group)}", f"that of {result.versus}"
    if _differs(result):
        finding = f"The {subject} is {'greater' if result.low > alike else 'less'} than {other}"
    else:
        way = {"both": "differs from", "lower": "is greater than", "upper": "is less than"}[
            result.side
        ]
        finding = f"These data do not show that the {subject} {way} {other}"
    digits = min(digits_of(result), 5) - 2
    low, high = number(result.low, digits), number(result.high, digits)
    below = result.side != "upper" and result.low > (0 if alike else -inf)
    above = result.side != "lower" and result.high < inf
    where = f"between {low} and {high}" if below else f"at most {high}"
    if not above:
        where = f"at least {low}" if below else "not bounded"
    level = "about " * (result.guarantee == "approximate") + percent(result.level)
    return f"{finding}: with {level} confidence the {result.relation} is {where}."


def _on_shapes(shape: str, pvalue: float) -> str:
    differ = f"{shape}s differ (p = {number(pvalue, 2)})"
    if pvalue < POOR_FIT:
        return f"The {differ}, so the groups can compare otherwise at other quantiles."
    return f"These data do not show that the {differ}, which is no proof that they are equal."


def _pictures(each: Any, parts: Sequence[Part], analysis: Analysis, name: str | None) -> list[Any]:
    """All the groups on one plot, if they have a paper to share; or else `each` by itself."""
    from coverset.present.pictures import MOST_GROUPS, picture

    if not isinstance(parts[0].fit, LawVerbs) or len(parts) > MOST_GROUPS:
        return each()
    fits = {group_name(part.members[0].group): part.fit for part in parts}
    return [picture("groups", fits, level=analysis.level, side=analysis.side, label=name)]
