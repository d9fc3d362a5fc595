"""The questions that every quantity answers."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from coverset.core import arguments, arithmetic
from coverset.core.arguments import SIDES, Side
from coverset.core.assertion import membership, partition
from coverset.core.curve import MIRRORED, Certain, Converted, Curve
from coverset.core.derived import joined
from coverset.core.formula import Formula, Function, Origin, Span, Variable
from coverset.core.functions import Derived
from coverset.core.guarantee import Guarantee
from coverset.core.interval import OUTCOMES, Call, Interval, Printable, shown
from coverset.core.monotone import monotone
from coverset.core.transform import Transform
from coverset.errors import DataError
from coverset.numerics.arrays import Array, Numbers, finished

_UNCHANGED = Transform()


class Assessment(NamedTuple):
    """The evidence on an assertion: `belief` speaks for it, ``1 - plausibility`` against it.

    It unpacks as ``belief, plausibility``. For an array of quantities, both are arrays.

    Attributes
    ----------
    belief
        One minus the plausibility of the opposite assertion. A false assertion gets a belief of
        ``1 - α`` or more with probability at most α.
    plausibility
        The greatest plausibility of a value in the assertion: the p-value of the test that the
        assertion is true. It is never less than `belief`.

    Examples
    --------
    >>> import coverset as cs
    >>> mean = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})["mean"]
    >>> belief, plausibility = mean.assess(-1.96, 1.96)
    >>> round(belief, 3), plausibility
    (0.95, 1.0)
    """

    belief: Numbers
    plausibility: Numbers


@dataclass(frozen=True, repr=False, eq=False)
class Quantity(Printable, arithmetic.Arithmetic["Quantity"]):
    """A parameter, a function of the parameters or a future value; or an array of them.

    A fit or `coverset.infer` makes it. It gives an `interval` at any level, the `plausibility` of
    any value, and through `assess` the evidence on any assertion. Quantities and numbers combine by
    ``+ - * / **`` into new quantities: see `coverset.derive`.

    Attributes
    ----------
    name
        What the quantity is called in print.
    shape
        The shape of an array of quantities, and () for one.
    call
        The verb and the arguments that gave it, if a fit did.

    Examples
    --------
    >>> import coverset as cs
    >>> shape = cs.fit([120, 310], "weibull")["shape"]
    >>> low, high = shape.interval(0.95)
    >>> round(low, 4), round(high, 4), round(shape.plausibility(high), 4)
    (0.0527, 4.6039, 0.05)
    """

    name: str
    curve: Curve
    transform: Transform = _UNCHANGED
    shape: tuple[int, ...] = ()
    remarks: tuple[str, ...] = ()
    """Notes from the model, beside those of the curve."""
    call: Call | None = None
    origin: Origin | None = None
    """Its place among the parameters of a fit, if it is a function of them."""
    formula: Formula | Variable | None = None
    """How it was made from other quantities, if it was."""

    @property
    def estimate(self) -> Numbers:
        """The maximum likelihood estimate, or the median of a future value or a posterior."""
        return finished(self.transform.forward(self.curve.estimate()[:, None]), self.shape)

    @property
    def guarantee(self) -> Guarantee:
        """The promise that this quantity's intervals carry."""
        return self.curve.guarantee

    @property
    def method(self) -> str:
        """How the intervals are computed."""
        return self.curve.method

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know beside the numbers."""
        return self.remarks + self.curve.notes

    def interval(self, level: float = 0.95, side: Side = "both") -> Interval:
        """The confidence set: the values whose plausibility exceeds ``1 - level``.

        For a future value it is a prediction set.

        Parameters
        ----------
        level
            The coverage, strictly between 0 and 1.
        side
            ``"both"``, or ``"lower"`` or ``"upper"`` for a one-sided bound. The other end is then
            the end of the quantity's range.

        Returns
        -------
        Interval
            It unpacks as ``low, high``, and may be unbounded, empty or in pieces.

        Raises
        ------
        DataError
            If `level` or `side` is not one of the above.
        AccuracyError
            If the level lies too far in a tail to be computed.

        Examples
        --------
        >>> import coverset as cs
        >>> mean = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})["mean"]
        >>> [round(end, 3) for end in mean.interval(0.95)]
        [-1.96, 1.96]
        >>> [round(end, 3) for end in mean.interval(0.95, side="lower")]
        [-1.645, inf]
        """
        level = arguments.probability(level)
        found = self.curve.solve(1 - level, self._working_side(side))
        return Interval(
            user_pieces(found.pieces, self.transform, self.shape),
            level,
            found.guarantee or self.curve.guarantee,
            found.method or self.curve.method,
            side,
            self.name,
            self.notes + found.notes,
            found.simulation_error,
            call=self.call,
        )

    def plausibility(self, values: Any, side: Side = "both") -> Numbers:
        """The plausibility of each of `values`: the p-value of the test that it is the truth.

        Parameters
        ----------
        values
            A number or an array. For an array of quantities it broadcasts against `shape`, and
            if it has more axes than that, the quantity's axes come first.
        side
            The kind of `interval` that the test inverts. ``"lower"`` tests against greater
            values, and ``"upper"`` against smaller ones.

        Returns
        -------
        float or ndarray
            From 0 to 1. It is 0 outside the quantity's range.

        Examples
        --------
        >>> import coverset as cs
        >>> mean = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})["mean"]
        >>> mean.plausibility([0, 1.96]).round(3).tolist()
        [1.0, 0.05]
        """
        points, shape = self._aligned(values)
        working = self._working(points)
        low, high = self._range()
        found = self.curve.plausibility(working, self._working_side(side))
        return finished(np.where((points < low) | (points > high), 0.0, found), shape)

    def assess(self, *assertion: Any, side: Side = "both") -> Assessment:
        """The belief and plausibility of an assertion about the quantity.

        A belief of 0.95 or more shows the assertion at the 95% level, and a plausibility of 0.05
        or less rejects it.

        Parameters
        ----------
        *assertion
            An interval, as ``low, high`` or ``(low, high)``, whose ends may be infinite; a list
            of intervals; or a predicate, such as ``lambda theta: theta > 2``. A predicate is
            searched numerically. A piece of it, or a gap in it, can be missed if it is narrower
            than 0.25% of its distance from both 0 and the estimate.
        side
            As for `plausibility`. ``"lower"`` gives the most belief to an assertion that the
            quantity exceeds a value.

        Returns
        -------
        Assessment
            The pair ``belief, plausibility``.

        Raises
        ------
        DataError
            If an interval's ends are in the wrong order, or if a predicate does not return True
            or False, tests a continuous quantity for equality, or changes its answer without end.

        Examples
        --------
        >>> import coverset as cs
        >>> mean = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})["mean"]
        >>> round(mean.assess(-1.96, 1.96).belief, 3)
        0.95
        >>> round(mean.assess(lambda value: abs(value) > 1.96).plausibility, 3)
        0.05
        """
        if len(assertion) == 1 and callable(assertion[0]):
            return self._assess_predicate(assertion[0], side)
        inside = disjoint_pieces(assertion)
        # The opposite assertion leaves out the ends, at which a plausibility can jump.
        beside = np.nextafter(inside, [-np.inf, np.inf])
        if self.curve.integer:
            inside = np.stack([np.ceil(inside[:, 0]), np.floor(inside[:, 1])], axis=1)
            beside = inside + np.array([-1.0, 1.0])
        edges = np.concatenate([[-np.inf], beside.ravel(), [np.inf]])
        against = self._supremum(edges.reshape(-1, 2), side, closed=self.curve.integer)
        return Assessment(
            finished(1 - against, self.shape),
            finished(self._supremum(inside, side, closed=True), self.shape),
        )

    def named(self, name: str) -> "Quantity":
        """The same quantity under another name.

        Parameters
        ----------
        name
            The name to print and to store.

        Returns
        -------
        Quantity
            A copy with that name, which reports show as it is.

        Examples
        --------
        >>> import coverset as cs
        >>> (100 * cs.binomial(3, 10)["p"]).named("percent").interval()
        percent: [6.674, 65.245] (95%, conservative; central (Clopper–Pearson))
        """
        node = None if isinstance(self._node, np.ndarray) else self._node
        return replace(self, name=str(name), call=None, formula=node)

    def _derived(self, function: Callable[..., Array], terms: Sequence[Any]) -> "Quantity":
        return combined(function, terms)

    def _through(self, transform: Transform, **labels: Any) -> "Quantity":
        """The same curve under another `transform`."""
        return Quantity(curve=self.curve, transform=transform, shape=self.shape, **labels)

    @cached_property
    def _node(self) -> Variable | Formula | Array:
        """What stands for it in a formula."""
        if self.formula:
            return self.formula
        if isinstance(self.curve, Certain):
            return np.asarray(self.estimate)
        apart = arithmetic.FUTURE if self.call and self.call.verb in OUTCOMES else ""
        if self.origin is None and self.guarantee == Guarantee.POSTERIOR:
            apart = arithmetic.POSTERIOR
        return Variable(
            self.curve,
            self.transform,
            self.shape,
            None if apart else self.origin,
            apart,
            self._through,
        )

    @property
    def _node_key(self) -> Hashable:
        """It is equal for one quantity that was asked for twice."""
        return self._node.key if isinstance(self._node, Variable) else id(self)

    def _assess_predicate(self, predicate: Callable[..., Any], side: Side) -> Assessment:
        whole, (least, most) = self.curve.integer, self._range()
        holds = membership(predicate, (self.name,), {}, whole)
        center = float(np.median(self.estimate))
        inside, outside = partition(holds, least.min(), most.max(), center, whole)
        return Assessment(
            finished(1 - self._supremum(outside, side, closed=True), self.shape),
            finished(self._supremum(inside, side, closed=True), self.shape),
        )

    def _supremum(self, pieces: Array, side: Side, *, closed: bool) -> Array:
        if not len(pieces):
            return np.zeros(prod(self.shape))
        least, most = self._range()
        low, high = np.maximum(pieces[:, 0], least), np.minimum(pieces[:, 1], most)
        present = low <= high if closed else low < high
        a, b = self._working(low), self._working(high)
        found = self.curve.supremum(np.minimum(a, b), np.maximum(a, b), self._working_side(side))
        return np.where(present, found, 0.0).max(axis=1)

    def _working_side(self, side: Side) -> Side:
        arguments.choice(side, SIDES, "side")
        return side if side == "both" or self.transform.increasing else MIRRORED[side]

    def _working(self, values: Array) -> Array:
        return np.clip(self.transform.inverse(values), *self.curve.range)

    def _range(self) -> tuple[Array, Array]:
        """The least and the greatest value of each element, as columns."""
        ends = np.sort(self.transform.forward(np.array([self.curve.range], dtype=float)))
        ends = np.broadcast_to(ends, (prod(self.shape), 2))
        return ends[:, :1], ends[:, 1:]

    def _aligned(self, values: Any) -> tuple[Array, tuple[int, ...]]:
        """`values` as an (N, V) array, and the shape of the answer."""
        points = arguments.numbers(values, "values", finite=False)
        shape = self.shape + points.shape[len(self.shape) :]
        try:
            points = np.broadcast_to(points, shape)
        except ValueError:
            raise DataError(
                f"values has shape {points.shape}, but {self.name} has shape {self.shape}. Give "
                "one value, one for each element, or put further values on a last axis."
            ) from None
        return points.reshape(prod(self.shape), -1), shape

    def __repr__(self) -> str:
        return f"{self.name}: estimate {shown(self.estimate)} ({self.guarantee}; {self.method})"


def combined(
    function: Callable[..., Array],
    terms: Sequence[Any],
    name: str | None = None,
    span: Span | None = None,
) -> Quantity:
    """A `function` of quantities and numbers. It takes arrays, and `span` may give its range."""
    nodes = [one._node if isinstance(one, Quantity) else arithmetic.constant(one) for one in terms]
    formula = arithmetic.formula_of(function, nodes, span)
    if name is None:
        names = [one.name if isinstance(one, Quantity) else shown(one, 15) for one in terms]
        name = arithmetic.name_of(function, list(map(str, names)))
    notes = (note for one in terms if isinstance(one, Quantity) for note in one.remarks)
    labels: Any = {"name": name, "remarks": tuple(dict.fromkeys(notes)), "formula": formula}
    if formula.uniform and (sole := formula.sole):
        inner, *placing = sole.transform
        if link := monotone(Function.of(formula, None), sole.range, sole.estimates, inner):
            outside = (sole.estimates < link.domain[0]) | (sole.estimates > link.domain[1])
            arguments.refuse(outside, sole.estimates, "The estimate", f"{name} is undefined there.")
            transform = Transform(link, *placing)
            if sole.curve.integer:
                return Quantity(curve=Converted(sole.curve, transform), shape=sole.shape, **labels)
            return sole.through(transform, **labels)
    if formula.sole and formula.sole.apart and formula.uniform:
        raise DataError(formula.sole.apart)
    each = [Derived(partial(Function.of, formula, i)) for i in range(prod(formula.shape))]
    return Quantity(curve=joined(each), shape=formula.shape, **labels)


def user_pieces(
    working: Array, transform: Transform, shape: tuple[int, ...]
) -> tuple[tuple[Numbers, Numbers], ...]:
    """Pieces of shape (N, pieces, 2) on the working scale, in the form of an `Interval`."""
    link, shift, stretch = transform
    if not shape and isinstance(shift, float) and isinstance(stretch, float):
        # Plain floats are several times faster than arrays of two.
        one = [link.forward_one(shift + stretch * x) for x in working.ravel().tolist() if x == x]
        if (stretch > 0) != link.increasing:
            one.reverse()
        return tuple([(one[i], one[i + 1]) for i in range(0, len(one), 2)])
    ends = transform.forward(working.reshape(len(working), -1))
    if not transform.increasing:
        ends = ends[:, ::-1]
    if not shape:
        return tuple([(a, b) for a, b in ends.reshape(-1, 2).tolist() if a == a])
    columns = [finished(column, shape) for column in ends.T]
    return tuple(zip(columns[::2], columns[1::2], strict=True))


def disjoint_pieces(assertion: tuple[Any, ...]) -> Array:
    """An assertion as sorted, disjoint rows of (low, high)."""
    given = assertion[0] if len(assertion) == 1 else assertion
    ends = arguments.numbers(getattr(given, "pieces", given), "assertion", finite=False)
    if ends.ndim not in (1, 2) or ends.shape[-1] != 2 or not ends.size:
        raise DataError("An assertion is an interval (low, high), or a list of such intervals.")
    merged: list[list[float]] = []
    for low, high in sorted(ends.reshape(-1, 2).tolist()):
        if low > high:
            raise DataError(f"The assertion ({low:g}, {high:g}) has its ends in the wrong order.")
        if merged and low <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], high)
        else:
            merged.append([low, high])
    return np.array(merged)
