"""The set that a quantity is found to lie in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from html import escape
from math import nan
from typing import Any, NamedTuple

import numpy as np

from coverset.core.arguments import Side
from coverset.core.guarantee import Guarantee
from coverset.numerics.arrays import Numbers


class Printable:
    """A result that shows its ``repr`` in a notebook as it does in a terminal."""

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def percent(level: float) -> str:
    """A level as users say it: ``95%``."""
    return f"{100 * level:.12g}%"


def shown(values: Numbers, digits: int = 5) -> str:
    """Numbers at a readable precision; a long array is cut short."""
    formatter: Any = {"all": lambda value: f"{value:.{digits}g}"}
    return np.array2string(np.asarray(values), formatter=formatter, threshold=8, separator=", ")


def digits_to_tell(low: Numbers, high: Numbers) -> int:
    """Significant digits that keep two ends apart in print: five, or more if they are close."""
    with np.errstate(all="ignore"):
        ratio = np.asarray(np.abs(low) / np.abs(np.subtract(high, low)))
    largest = np.max(ratio, initial=1.0, where=np.isfinite(ratio))
    return int(np.clip(np.log10(largest) + 3, 5, 15))


class Call(NamedTuple):
    """What was asked of a fit. Wording, plots and audits read this, and never a result's name."""

    verb: str
    """The fit's method, such as ``"quantile"``, or the kind of a parameter."""
    value: float | tuple[float, ...] | None = None
    """Its main argument, such as p or t; a tuple if that was an array."""
    of: int | None = None
    order: int | None = None
    further: bool = False
    given: float | None = None
    """The age that a unit is known to have reached."""

    @property
    def name(self) -> str:
        """The call as it is written: ``quantile(0.1)``. With an array it is the verb alone."""
        verb, value, of, order, further, age = self
        if isinstance(value, tuple):
            return verb
        written = [] if value is None else [f"{value:.15g}"]
        if of or order or further:
            keywords = {"of": of, "order": order, "further": further}
            written += [f"{key}={given}" for key, given in keywords.items() if given]
        written += [] if age is None else [f"given={age:.15g}"]
        return f"{verb}({', '.join(written)})"


#: The verbs that give something still to be seen, whose interval is a prediction.
OUTCOMES = ("future", "next_failure", "failures_by", "new count")
#: A parameter that the user named. Its name says nothing of its meaning or its unit.
PARAMETER = Call("parameter")
#: A parameter of one of the package's own laws, whose name has its textbook meaning.
FAMILY_PARAMETER = Call("family parameter")


@dataclass(frozen=True, repr=False, eq=False)
class Interval(Printable):
    """A confidence, prediction, tolerance or credible set. It unpacks as ``low, high``.

    It may be unbounded, empty or in several pieces: `low` and `high` are then the hull (NaN for
    an empty set), and ``in`` tests the pieces. For many quantities at once the ends are arrays,
    and an element with fewer pieces than the others is padded with NaN.

    Parameters
    ----------
    pieces
        The ends of each piece, in rising order.
    level
        The coverage probability, or for a credible set the posterior probability.
    guarantee
        The sense in which the level holds: exact, conservative, approximate or posterior.
    method
        How the set was computed.
    side
        ``"both"``, or ``"lower"`` or ``"upper"`` for a one-sided bound.
    quantity
        The name of what the set bounds.
    notes
        What a reader should know beside the numbers.
    simulation_error
        The standard error that simulation leaves in the miss rate; 0 if none was used.
    mass
        The probability reached, where a discrete law cannot meet the level exactly.
    cut
        Of a highest-density set ``{x: f(x) >= c}``, the constant c: the density at the set's edge
        on the quantity's own scale, or the probability of the least likely value in it. It is
        None for other sets, and for one found from draws. It plays no part in ``==``.
    call
        The verb and the arguments that gave the set, if a fit did. It plays no part in ``==``.

    Examples
    --------
    >>> found = Interval(((1.0, 2.0), (3.0, 4.0)), 0.95, Guarantee.EXACT, "an example")
    >>> tuple(found), 2.5 in found
    ((1.0, 4.0), False)
    """

    pieces: tuple[tuple[Numbers, Numbers], ...]
    level: float
    guarantee: Guarantee
    method: str
    side: Side = "both"
    quantity: str = ""
    notes: tuple[str, ...] = ()
    simulation_error: float = 0.0
    mass: float | None = None
    cut: Numbers | None = None
    call: Call | None = None

    @property
    def low(self) -> Numbers:
        """The lower end of the hull."""
        return self._hull(np.fmin, 0)

    @property
    def high(self) -> Numbers:
        """The upper end of the hull."""
        return self._hull(np.fmax, 1)

    def _hull(self, pick: np.ufunc, end: int) -> Numbers:
        if not self.pieces:
            return nan
        hull = reduce(pick, [piece[end] for piece in self.pieces])
        return hull.item() if isinstance(hull, np.generic) else hull

    def named(self, quantity: str) -> "Interval":
        """The same set under another name.

        Parameters
        ----------
        quantity
            The name to print and to store.

        Returns
        -------
        Interval
            A copy with that name, which reports show as it is.

        Examples
        --------
        >>> Interval(((1.0, 2.0),), 0.95, Guarantee.EXACT, "an example").named("rate")
        rate: [1, 2] (95%, exact; an example)
        """
        return replace(self, quantity=quantity, call=None)

    def contains(self, values: Any) -> Any:
        """Whether each of `values` lies in one of the pieces, ends included.

        Parameters
        ----------
        values
            A number, or an array that broadcasts against the ends.

        Returns
        -------
        bool or ndarray of bool
            An answer for each value.

        Examples
        --------
        >>> found = Interval(((1.0, 2.0), (3.0, 4.0)), 0.95, Guarantee.EXACT, "an example")
        >>> found.contains([2.0, 2.5, 3.5]).tolist()
        [True, False, True]
        """
        values = np.asarray(values)
        inside = np.zeros(values.shape, dtype=bool)
        for low, high in self.pieces:
            inside = inside | ((low <= values) & (values <= high))
        return inside if inside.ndim else bool(inside)

    def __contains__(self, value: Any) -> bool:
        return bool(np.all(self.contains(value)))

    def __iter__(self) -> Iterator[Numbers]:
        return iter((self.low, self.high))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Interval):
            return NotImplemented
        aside = {"pieces": (), "cut": None, "call": None}
        same_labels = vars(self) | aside == vars(other) | aside
        return same_labels and np.array_equal(self.pieces, other.pieces, equal_nan=True)

    def __hash__(self) -> int:
        return hash((self.quantity, self.level, self.side, self.method))

    def __repr__(self) -> str:
        digits = digits_to_tell(self.low, self.high)
        ends = " and ".join(f"[{shown(a, digits)}, {shown(b, digits)}]" for a, b in self.pieces)
        side = "" if self.side == "both" else f" {self.side} bound"
        details = [f"{percent(self.level)}{side}, {self.guarantee}", self.method]
        if self.mass is not None:
            details.append(f"holds {self.mass:.6g}")
        if self.simulation_error:
            details.append(f"simulation error {self.simulation_error:.2g}")
        name = f"{self.quantity}: " if self.quantity else ""
        notes = "".join(f"\n  Note: {note}" for note in self.notes)
        return f"{name}{ends or 'empty'} ({'; '.join(details)}){notes}"
