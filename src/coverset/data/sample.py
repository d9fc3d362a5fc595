"""Observations, checked once on the way in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from coverset.core import arguments
from coverset.errors import DataError
from coverset.numerics.arrays import Array, every, ones

_STATUS = "use 1 or True for a failure, and 0 or False for a suspension."
_ZERO = (
    "a failure cannot be at 0, as this model is for positive values. If 0 stands for a value below "
    "a limit, write it as <limit, such as <0.5. If it was rounded, give rounding='down' or "
    "'nearest'. If it is a true 0, fit a model such as 'normal'. For passes and fails use binomial."
)


class Between(NamedTuple):
    """Rows that are each known to lie in ``(lower, upper]``. See `between`."""

    lower: Array
    upper: Array


def between(lower: Any, upper: Any) -> Between:
    """Left-, right- and interval-censored rows, for `coverset.fit`.

    Equal ends are an observed value. An `upper` of ``inf`` is a suspension. A `lower` of
    ``-inf``, or of 0 in a model of positive values, is a value below `upper` (a non-detect).

    Parameters
    ----------
    lower, upper
        The ends of each row: its value lies in ``(lower, upper]``.

    Returns
    -------
    Between
        The pair of arrays, to pass as the data.

    Raises
    ------
    DataError
        If the lengths differ, or if a lower end exceeds its upper end.

    Examples
    --------
    >>> between([0, 3.4, 5], [1, 3.4, float("inf")]).upper
    array([1. , 3.4, inf])
    """
    low = arguments.numbers(lower, "lower", finite=False)
    high = arguments.numbers(upper, "upper", finite=False)
    if low.shape != high.shape:
        raise DataError(f"lower has {low.size} values and upper {high.size}: the lengths differ.")
    arguments.refuse(low > high, low, "lower", "it exceeds its upper end.")
    arguments.refuse(low == np.inf, low, "lower", "give a finite number or -inf.")
    arguments.refuse(high == -np.inf, high, "upper", "give a finite number or inf.")
    return Between(low, high)


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in the user's order, each ``count`` units in ``(lower, upper]``.

    Arrays have shape (rows,), or (samples, rows) in a batch. An observed value has equal ends, a
    suspension an `upper` of ``inf``, and a non-detect a `lower` of ``-inf``. A row with both ends
    infinite (a suspension at 0 in a model of positive values) carries no information.

    Examples
    --------
    >>> import coverset as cs
    >>> rows = cs.fit([3, 5, 8], "weibull", failed=[1, 1, 0], count=[1, 1, 4]).sample
    >>> rows.upper.tolist(), rows.count.tolist()
    ([3.0, 5.0, inf], [1.0, 1.0, 4.0])
    """

    lower: Array
    upper: Array
    """The same object as `lower` when every row was observed."""
    repeats: Array | None = None
    """The ``count=`` argument, if one was given."""
    entry: Array | None = None
    """With delayed entry, the age from which each row was watched, or ``-inf`` for the start."""

    @property
    def batched(self) -> bool:
        """Whether these are several samples, on the first axis."""
        return self.lower.ndim == 2

    @property
    def complete(self) -> bool:
        """Whether every row is an observed value."""
        return self.upper is self.lower

    @cached_property
    def count(self) -> Array:
        """The units in each row."""
        return ones(self.lower.shape) if self.repeats is None else self.repeats

    @cached_property
    def observed(self) -> Array:
        """Rows whose value is known."""
        return self.lower == self.upper

    @cached_property
    def suspended(self) -> Array:
        """Rows known only to exceed `lower`."""
        return self.upper == np.inf

    @cached_property
    def below(self) -> Array:
        """Rows known only to lie below `upper`."""
        return (self.lower == -np.inf) & ~self.suspended

    @cached_property
    def bracketed(self) -> Array:
        """Rows known to lie between two finite ends."""
        return ~(self.observed | self.suspended | self.below)

    def units(self, rows: Array) -> Array:
        """The number of units in the marked `rows`, for each sample.

        Parameters
        ----------
        rows
            True for each row that counts, as in `suspended`.

        Returns
        -------
        number or ndarray
            One number, or one for each sample of a batch.

        Examples
        --------
        >>> import coverset as cs
        >>> rows = cs.fit([3, 5, 8], "weibull", failed=[1, 1, 0], count=[1, 1, 4]).sample
        >>> int(rows.units(rows.suspended))
        4
        """
        return rows.sum(axis=-1) if self.repeats is None else (self.repeats * rows).sum(axis=-1)

    def counted(self) -> str:
        """The units of each kind in words. A failure found at an inspection is a failure.

        Returns
        -------
        str
            The start of a fit's description.

        Examples
        --------
        >>> import coverset as cs
        >>> rows = cs.fit([3, 5, 8], "weibull", failed=[1, 1, 0], count=[1, 1, 4]).sample
        >>> rows.counted()
        '2 failed, 4 suspended'
        """
        exact, suspended, below, bracketed = (
            int(self.units(rows).sum())
            for rows in (self.observed, self.suspended, self.below, self.bracketed)
        )
        left = "left-censored" if bracketed or self.suspended.any() else "below a limit"
        kinds = {"observed": exact, left: below, "in intervals": bracketed}
        listed = ", ".join(f"{units:,} {word}" for word, units in kinds.items() if units)
        if not self.suspended.any():
            return listed
        failed = f"{exact + below + bracketed:,} failed" + f" ({listed})" * bool(below + bracketed)
        return failed + f", {suspended:,} suspended" * bool(suspended)

    def take(self, index: Any) -> "Sample":
        """Some samples of a batch, or some rows of one sample.

        Parameters
        ----------
        index
            A NumPy index on the first axis.

        Returns
        -------
        Sample
            Those samples or rows, with their counts.

        Examples
        --------
        >>> import coverset as cs
        >>> rows = cs.fit([3, 5, 8], "weibull", failed=[1, 1, 0], count=[1, 1, 4]).sample
        >>> rows.take(rows.observed).lower.tolist()
        [3.0, 5.0]
        """
        repeats = None if self.repeats is None else self.repeats[index]
        entry = None if self.entry is None else self.entry[index]
        return _sample(self.lower[index], self.upper[index], repeats, entry)


def _sample(lower: Array, upper: Array, repeats: Array | None, entry: Array | None) -> Sample:
    same = upper is lower or every(lower == upper)
    return Sample(lower, lower if same else upper, repeats, entry)


def checked_sample(
    data: Any,
    *,
    failed: Any = None,
    count: Any = None,
    axis: int | None = None,
    positive: bool = False,
    zeros: bool = False,
    entry: Any = None,
) -> Sample:
    """Check the arguments of a fit.

    `positive` marks a model of positive values, and `zeros` lets one of them be rounded to 0.
    """
    if isinstance(data, Sample):
        if count is not None and data.repeats is not None:
            raise DataError("count= cannot go with a sample that has counts of its own.")
        if entry is not None and data.entry is not None:
            raise DataError("entry= cannot go with a sample that has ages at entry of its own.")
        count = data.repeats if count is None else count
        entry = data.entry if entry is None else entry
        data = data.lower if data.complete else Between(data.lower, data.upper)
    elif hasattr(data, "num_censored"):
        data = _from_scipy(data)
    if isinstance(data, Between):
        if failed is not None:
            raise DataError("failed= cannot go with censored intervals, which state it themselves.")
        given = data.lower.shape
        lower, upper = _arranged(data.lower, axis), _arranged(data.upper, axis)
    else:
        values = arguments.numbers(data, "data") if axis is None else _batch(data, axis)
        given = np.shape(data) if axis is not None else values.shape
        lower = upper = values if axis is not None else _arranged(values, None)
        if failed is not None:
            upper = np.where(_beside(_status(failed), "failed", given, axis), lower, np.inf)
    repeats = None
    if count is not None:
        repeats = _beside(arguments.counts(count, "count"), "count", given, axis)
        repeats = np.broadcast_to(repeats, lower.shape)
        arguments.refuse(repeats.sum(axis=-1) == 0, 0, "The sum of count", "there are no units.")
    if positive and lower.item(lower.argmin()) <= 0:
        negative = (lower < 0) & ((lower > -np.inf) | (upper < 0))
        remedy = "this model is for positive values. Correct the row, or fit one such as 'normal'."
        arguments.refuse(negative, np.where(upper < 0, upper, lower), "data", remedy)
        arguments.refuse((upper == 0) & ~((lower == 0) & zeros), upper, "data", _ZERO)
        lower = np.where((lower == 0) & (upper > 0), -np.inf, lower)
    if entry is not None:
        entry = _entry(entry, lower, upper, positive, zeros)
    if entry is not None:
        # A unit that was found failed had not failed at its entry.
        lower = np.maximum(lower, entry)
    return _sample(lower, upper, repeats, entry)


def _entry(given: Any, lower: Array, upper: Array, positive: bool, rounded: bool) -> Array | None:
    """The checked ages at entry, or None if every unit was watched from the start."""
    if lower.ndim > 1:
        raise DataError("entry= is for one sample, and cannot go with axis=.")
    ages = arguments.numbers(given, "entry", finite=False)
    ages = _beside(ages, "entry", lower.shape, None) if ages.ndim else np.full(lower.shape, ages)
    if positive:
        arguments.refuse((ages < 0) & (ages > -np.inf), ages, "entry", "an age cannot be negative.")
        ages = np.where(ages > 0, ages, -np.inf)
    late = ((ages >= upper) & ~(rounded & (lower == upper))) | ((ages > lower) & (lower > -np.inf))
    remedy = "a unit must come under watch before it fails, and no later than it is last seen."
    arguments.refuse(late, ages, "entry", remedy)
    return ages if ages.max() > -np.inf else None


def _from_scipy(data: Any) -> Between:
    # CensoredData offers no public access to its values.
    exact, left, right, pairs = data._uncensored, data._left, data._right, data._interval
    return between(
        np.concatenate([exact, np.full(len(left), -np.inf), right, pairs[:, 0]]),
        np.concatenate([exact, left, np.full(len(right), np.inf), pairs[:, 1]]),
    )


def _batch(data: Any, axis: int) -> Array:
    """Check a batch with its samples first, so that an error names the sample."""
    if hasattr(data, "ndim"):
        return arguments.numbers(_arranged(np.asanyarray(data), axis), "data")
    return _arranged(arguments.numbers(data, "data"), axis)


def _arranged(values: Array, axis: int | None) -> Array:
    """`values` with the observations on the last axis."""
    if not values.size:
        raise DataError("data is empty: give at least one observation.")
    if axis is None and values.ndim != 1:
        raise DataError(
            f"data has shape {values.shape}: give a 1-D list of observations, or for a batch a "
            "2-D array and axis=, the axis along which each sample runs."
        )
    if axis is not None and (values.ndim > 2 or axis not in range(-values.ndim, values.ndim)):
        raise DataError(f"axis={axis!r} with data of shape {values.shape}: a batch is a 2-D array.")
    return np.ascontiguousarray(values.T) if axis in (0, -2) else values


def _beside(values: Array, name: str, shape: tuple[int, ...], axis: int | None) -> Array:
    """A column that goes with the data: one entry a row, shared by a batch or not."""
    if values.shape == shape:
        return _arranged(values, axis)
    if axis is not None and values.shape == (shape[axis],):
        return values
    sizes = (values.size, shape[0]) if len(shape) == 1 == values.ndim else (values.shape, shape)
    raise DataError(f"The lengths differ: {name} has {sizes[0]} entries and data has {sizes[1]}.")


def _status(failed: Any) -> Array:
    if type(failed) is np.ndarray and failed.dtype.kind == "b":
        return failed
    try:
        codes = arguments.numbers(failed, "failed")
    except DataError as error:
        raise DataError(f"{error} A status cannot be blank or text: {_STATUS}") from None
    status = codes == 1
    arguments.refuse(codes != status, codes, "failed", _STATUS)
    return status
