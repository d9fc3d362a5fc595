"""`system`: the reliability of a block diagram, from an expression that is parsed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np

from coverset.core.quantity import Quantity, combined
from coverset.errors import DataError
from coverset.numerics.arrays import Array

_TOKEN = re.compile(r"""\s*("[^"]*"|'[^']*'|[(),]|[^(),]+)""")
#: ``k_of_n(2, a, b, c)``, or ``2-of-3(a, b, c)`` and ``2oo3(a, b, c)``.
_VOTING = re.compile(r"(k|\d{1,6})[ _-]*(?:of|oo|out[ _-]*of)[ _-]*(n|\d{1,6})")
_DEEPEST = 50
_FORM = "Write series(a, b), parallel(a, b) or k_of_n(2, a, b, c), with one inside another."


class Block(NamedTuple):
    """It works if `needed` of its `members` do. A member is a block or a component's name."""

    needed: int
    members: "Sequence[Block | str]"


def names_in(block: Block | str) -> Iterator[str]:
    """The components, as often as they stand in the diagram."""
    if isinstance(block, str):
        yield block
    else:
        for member in block.members:
            yield from names_in(member)


def parsed(expression: str) -> Block | str:
    """The diagram that an expression describes."""
    tokens = [*(token.strip() for token in _TOKEN.findall(expression.strip())), ""][::-1]

    def refuse(why: str) -> NoReturn:
        raise DataError(f"The system {expression!r:.200} cannot be read: {why}. {_FORM}")

    def member(depth: int) -> Block | str:
        if (word := tokens.pop()) in ("", "(", ")", ","):
            refuse(f"a name is missing before {word!r}" if word else "it ends too soon")
        if tokens[-1] != "(":
            return word[1:-1] if word[0] == word[-1] in "\"'" else word
        if depth > _DEEPEST:
            refuse(f"it is more than {_DEEPEST} blocks deep")
        members: list[Block | str] = []
        while tokens[-1] == "," if members else tokens[-1] == "(":
            tokens.pop()
            members.append(member(depth + 1))
        if tokens.pop() != ")":
            refuse("a comma or a closing bracket is missing")
        kind = word.lower()
        if kind in ("series", "parallel"):
            return Block(len(members) if kind == "series" else 1, members)
        if not (voting := _VOTING.fullmatch(kind)):
            refuse(f"{word!r} is no kind of block")
        needed = members.pop(0) if voting[1] == "k" else voting[1]
        if not (
            isinstance(needed, str) and needed.isdecimal() and 0 < int(needed[:9]) <= len(members)
        ):
            refuse(f"{word} needs a k from 1 to its {len(members)} members")
        if voting[2] not in ("n", str(len(members))):
            refuse(f"{word} has {len(members)} members")
        return Block(int(needed), members)

    whole = member(0)
    if tokens != [""]:
        refuse(f"{tokens[-1]!r} follows its end")
    return whole


def _failing(block: Block | str, names: Sequence[str], *reliabilities: Array) -> Array:
    """The chance that a `block` fails, which keeps its digits however small it is."""
    works = dict(zip(names, reliabilities, strict=True))

    def of(part: Block | str) -> Any:
        if isinstance(part, str):
            return 1 - works[part]
        each = list(map(of, part.members))
        if part.needed == 1:
            return np.prod(np.broadcast_arrays(*each), axis=0)
        # The chances of 0, 1, ... failed members so far, up to as many as can be spared.
        counts, failed = [1.0] + [0.0] * (len(each) - part.needed), 0.0
        for q in each:
            moved = [now * q for now in counts]
            failed = failed + moved[-1]
            counts = [now - gone for now, gone in zip(counts, moved, strict=True)]
            counts[1:] = map(np.add, counts[1:], moved)
        return failed

    return of(block)


def system(expression: str, components: Mapping[str, Any]) -> Quantity:
    """The reliability of a system, from that of each kind of component.

    Units fail independently. A name that stands twice is two units of one design, whose reliability
    was estimated once. The bounds are those of `derive`, and are far closer than a product of the
    components' own bounds.

    Parameters
    ----------
    expression
        Blocks of ``series(...)``, ``parallel(...)`` and ``k_of_n(k, ...)``, one inside another.
        ``2-of-3(a, b, c)`` is also read. Quote a name that holds a comma or a bracket.
    components
        For each name a reliability: a quantity, such as ``pump.survival(500)``, or a known number.

    Returns
    -------
    Quantity
        The probability that the system works.

    Raises
    ------
    DataError
        If the expression cannot be read, names an unknown component, or one that is no probability.

    Examples
    --------
    >>> import coverset as cs
    >>> parts = {name: cs.binomial(22, 22)["p"] for name in "abc"}
    >>> round(system("series(a, b, c)", parts).interval(0.9, "lower").low, 4)
    0.9006
    """
    block = parsed(str(expression))
    given = {str(name): one for name, one in components.items()}
    names = list(dict.fromkeys(names_in(block)))
    for name in names:
        if name not in given:
            known = ", ".join(map(repr, list(given)[:20]))
            raise DataError(f"The system has a component {name!r}, which is not one of {known}.")
        one = given[name]
        ends = one._range() if isinstance(one, Quantity) else one
        usable = isinstance(one, Quantity | int | float)
        if not (usable and 0 <= np.min(ends) <= np.max(ends) <= 1):
            raise DataError(
                f"The component {name!r} needs a reliability, such as fit.survival(500)."
            )
    failing = combined(
        partial(_failing, block, names), [given[name] for name in names], span=(0.0, 1.0)
    )
    return (1 - failing).named("system reliability")
