"""`derive`: any function of quantities."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from coverset.core.quantity import Quantity, combined
from coverset.core.user_function import UserFunction, plain
from coverset.errors import DataError
from coverset.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class _OnArrays:
    """A user's function of numbers, for arguments that broadcast."""

    function: UserFunction

    @property
    def __name__(self) -> str:
        return getattr(self.function.function, "__name__", "f")

    def __call__(self, *values: Array) -> Array:
        each = np.broadcast_arrays(*values)
        return self.function(*(one.reshape(-1, 1) for one in each)).reshape(each[0].shape)


def derive(function: Callable[..., Any], *quantities: Any, name: str | None = None) -> Quantity:
    """A function of quantities, as a quantity. ``+ - * / **`` on quantities do the same.

    Quantities of one fit share its parameters, and different fits are taken as independent. The
    result has the strongest guarantee that its form allows. A monotone function of one quantity
    keeps that one's. A ratio of two shapes, spreads or exponential means is exact for complete and
    Type-II data. A linear combination of normal means, and any function of two counts, is
    conservative. The rest are calibrated on the likelihood of all the data, and are approximate.

    Parameters
    ----------
    function
        It takes a number for each quantity, and returns one. It should be smooth, and is far faster
        if it also works on arrays.
    *quantities
        Quantities from any fits, or numbers. Arrays broadcast.
    name
        What the result is called in print. By default it is the call, written out.

    Returns
    -------
    Quantity
        Its estimate is the function of the estimates.

    Raises
    ------
    DataError
        If a future value or a posterior quantity is combined with another quantity or goes through
        a function that is not monotone, or if the fits have different ``method=``.

    References
    ----------
    Banerjee (1960). Approximate confidence interval for linear functions of means of k populations
    when the population variances are not equal. *Sankhyā*.

    Buehler (1957). Confidence intervals for the product of two binomial parameters. *JASA*.

    Examples
    --------
    >>> import coverset as cs
    >>> new, old = cs.binomial(7, 10), cs.binomial(2, 10)
    >>> odds = derive(lambda a, b: a * (1 - b) / (b * (1 - a)), new["p"], old["p"])
    >>> [round(end, 3) for end in odds.interval()]
    [0.882, 127.009]
    """
    checked = UserFunction(function, "function", 1, [plain] * len(quantities))
    if not any(isinstance(one, Quantity) for one in quantities):
        raise DataError("derive needs a quantity after the function, such as fit.quantile(0.1).")
    found = combined(_OnArrays(checked), quantities, name)
    # A function that is arithmetic alone can be taken apart, which shows its range.
    with suppress(Exception):
        written = function(*quantities)
        if written.shape == found.shape and np.allclose(written.estimate, found.estimate, 1e-9, 0):
            return written.named(found.name)
    return found
