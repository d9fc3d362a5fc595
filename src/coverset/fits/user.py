"""`model`: intervals for any model that a user can write down and simulate."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from coverset.core import arguments
from coverset.core.arguments import DEFAULT_SEED, Seed
from coverset.core.parameter_space import ParameterSpace
from coverset.errors import DataError
from coverset.fits.numerical import NumericalFit
from coverset.models.user.data import arrays_in, tidied
from coverset.models.user.functions import Functions
from coverset.models.user.model import UserModel
from coverset.numerics.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class UserFit(NumericalFit):
    """The fit of your own model. Make it with `coverset.model`.

    Index it by a parameter's name for that `Quantity`.

    Examples
    --------
    >>> import coverset as cs
    >>> rate = cs.model(
    ...     lambda rate, t: np.log(rate) - rate * t,
    ...     lambda rate, rng: rng.exponential(1 / rate, 3),
    ...     [1.0, 2.0, 5.0],
    ...     support={"rate": (0, np.inf)},
    ... )
    >>> rate
    Own model: 3 values, 1 parameter
      rate: 0.375
    """

    model: UserModel

    @property
    def title(self) -> str:
        return "Own model"

    @property
    def description(self) -> str:
        values, size = self.model.length, len(self.parameters)
        return f"{values:,} value{'s' * (values != 1)}, {size} parameter{'s' * (size != 1)}"

    def facts(self) -> dict[str, Any]:
        return {"values": self.model.length}


def model(
    log_likelihood: Callable[[Any, Any], Any],
    simulate: Callable[[Any, np.random.Generator], Any],
    data: Any,
    *,
    support: Any,
    start: Any = None,
    method: str = "auto",
    rng: Seed = DEFAULT_SEED,
) -> UserFit:
    """Fit your own model, and get an interval for each parameter that holds on small samples.

    A value of one parameter is tested by the signed root of the likelihood ratio. The law of that
    root is simulated from your model, with the other parameters at their best under the tested
    value. The result is labelled approximate, as there is no finite-sample proof; in studies of
    small samples it misses about as often as it should, where Wald's interval misses several times
    as often. To bound a function of the parameters, make it one of them.

    Parameters
    ----------
    log_likelihood
        ``log_likelihood(theta, data)`` gives the total, or one term for each observation. `theta`
        is an array that can also be indexed by name, and for one parameter a number. It is far
        faster if it returns the terms and broadcasts, as most NumPy and SciPy code does. Outside
        the model's range it may be ``-inf`` or NaN.
    simulate
        ``simulate(theta, rng)`` gives one new data set like `data`, under the same design, with
        random numbers from the NumPy generator `rng`.
    data
        An array, a tuple or a dict of arrays, a data frame, or anything else that the two
        functions share. A list of numbers becomes an array.
    support
        A mapping from each parameter's name to the ends of its range, which may be infinite.
    start
        Values near the maximum of the likelihood, by name or in order. By default they are found
        from the sizes of the data.
    method
        ``"auto"``; or ``"wald"`` or ``"likelihood"`` for the large-sample answers of other tools.
    rng
        The seed of the simulations.

    Returns
    -------
    UserFit
        Index it by name. It also has ``joint``, ``posterior``, ``summary``, ``using`` and
        ``replicate``, and `plot`, `report` and `audit` take it.

    Raises
    ------
    DataError
        If the data hold a NaN, the likelihood has no smooth maximum, or simulated data do not
        follow the likelihood.

    See Also
    --------
    infer : Exact regions, where the law of a statistic is known.

    References
    ----------
    Lee and Young (2005). Parametric bootstrapping with nuisance parameters. *Statistics &
    Probability Letters*.

    Examples
    --------
    The mean of five normal values, for which Student's interval is [3.7, 5.9]:

    >>> own = model(
    ...     lambda th, y: -np.log(th["sd"]) - (y - th["mean"]) ** 2 / (2 * th["sd"] ** 2),
    ...     lambda th, rng: rng.normal(th["mean"], th["sd"], 5),
    ...     [4.1, 5.3, 3.8, 6.0, 4.9],
    ...     support={"mean": (-np.inf, np.inf), "sd": (0, np.inf)},
    ... )
    >>> low, high = own["mean"].interval()
    >>> print(f"{low:.1f} {high:.1f}")
    3.7 5.9
    """
    for name, function in (("log_likelihood", log_likelihood), ("simulate", simulate)):
        if not callable(function):
            raise DataError(f"{name}={function!r}: give a function.")
    arguments.choice(method, UserModel.methods, "method")
    space, data = ParameterSpace.of(support), tidied(deepcopy(data))
    for array in arrays_in(data):
        if not array.size:
            raise DataError("data is empty: give at least one observation.")
        if array.dtype.kind == "f":
            arguments.numbers(array, "data", finite=False)
    functions = Functions(log_likelihood, simulate, space)
    found = UserModel(functions, data, _start(start, space), arguments.seed(rng))
    found.refuse_mismatch()
    return UserFit(found, method)


def _start(start: Any, space: ParameterSpace) -> Array:
    """A ``start=`` argument as a value for each parameter, or NaN where it has none."""
    values = np.full(len(space.names), np.nan)
    if start is None:
        return values
    if not isinstance(start, Mapping):
        if np.size(start) != len(values):
            raise DataError(
                f"start={start!r}: give one value for each of {', '.join(space.names)}."
            )
        start = dict(zip(space.names, np.ravel(start), strict=True))
    for name, given in start.items():
        axis = space.names.index(arguments.choice(name, space.names, "The name in start"))
        value = arguments.numbers(given, f"start[{name!r}]")
        if value.ndim or not space.low[axis] < value < space.high[axis]:
            raise DataError(f"start[{name!r}] is {given}: give one number inside its support.")
        values[axis] = value
    return values
