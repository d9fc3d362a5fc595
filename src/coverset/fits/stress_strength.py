"""`stress_strength`: the chance that a unit is stronger than its load."""

from functools import partial
from typing import Any

import numpy as np

from coverset.core.quantity import Quantity, combined
from coverset.errors import DataError
from coverset.fits.population import LawVerbs
from coverset.laws.family import Distribution
from coverset.laws.fitted import Laws, share_below
from coverset.numerics.arrays import Array


def _failing(
    stress: Distribution,
    strength: Distribution,
    over_stress: bool,
    *parameters: Array,
    stride: int = 1,
) -> Array:
    each = [one[..., None] for one in np.broadcast_arrays(*parameters)]
    return share_below(
        Laws.of(strength, *each[2:]), Laws.of(stress, *each[:2]), over_stress, stride
    )


def stress_strength(stress: Any, strength: Any) -> Quantity:
    """The probability that a new unit's strength exceeds an independent new stress.

    It is a function of the parameters of both laws, so its bounds are those of `derive`: mostly
    calibrated, and labelled approximate. A small chance of failure rests on the tails of both laws,
    which few data can test.

    Parameters
    ----------
    stress, strength
        Fits of a family to one sample each, in the same unit, or a regression's law ``at`` one
        point. The families may differ.

    Returns
    -------
    Quantity
        The reliability, P(strength > stress). One minus it is the chance of failure.

    Raises
    ------
    DataError
        If either is no single fitted law, such as a nonparametric fit, a batch or a posterior.

    Examples
    --------
    >>> import coverset as cs
    >>> load = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 3})
    >>> strength = cs.fit([9.0, 11.0, 8.0, 12.0], "normal", fixed={"sd": 4})
    >>> round(stress_strength(load, strength).estimate, 4)  # the normal share below 10 / 5
    0.9772
    """
    for name, one in (("stress", stress), ("strength", strength)):
        if not isinstance(one, LawVerbs) or one._kind is not Quantity or one._place.shape:
            raise DataError(
                f"{name} must be a named family with two parameters, fitted to one sample, "
                "as fit(values, 'normal') is, or a regression at one point. "
                "For a fixed stress, use strength.survival(stress)."
            )
    (load, own), (bearing, other) = ((one._place.family, one._terms) for one in (stress, strength))
    # Of the two ways to integrate, take that which gains less from twice as many nodes.
    at = [one.estimate if isinstance(one, Quantity) else one for one in (*own, *other)]
    with np.errstate(all="ignore"):
        each = [
            [_failing(load, bearing, way, *at, stride=k) for k in (1, 2)] for way in (False, True)
        ]
        errors = np.abs(np.diff(np.log(each)))
    function = partial(_failing, load, bearing, not errors[0] < errors[1])
    failing = combined(function, [*own, *other], span=(0.0, 1.0))
    return (1 - failing).named("P(strength > stress)")
