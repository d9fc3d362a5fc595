"""Large-sample curves: Wald's, and the signed root against the normal law, corrected or not."""

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import numpy as np
from scipy import special

from coverset.core.curve import Curve
from coverset.core.experiment import Experiment
from coverset.core.guarantee import Guarantee
from coverset.engines.likelihood.calibration import LEAST_REACH
from coverset.engines.likelihood.profile import Profile
from coverset.engines.likelihood.tested_values import FLAT
from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array, blocks
from coverset.numerics.roots import crossing, interpolated

#: Up to this many quantities, further points in one call of the profile cost next to nothing.
_FEW = 8


class Rooted(Protocol):
    """N quantities with a signed root, as a `Profile` has."""

    @property
    def estimate(self) -> Array: ...
    @property
    def centre(self) -> Array: ...
    @property
    def unit(self) -> Array: ...
    @property
    def limits(self) -> tuple[float, float]: ...
    @property
    def unbounded(self) -> Array: ...

    def roots(self, values: Array, index: Array) -> tuple[Array, Array]: ...


class Estimated(Protocol):
    """N quantities with a standard error, as a `Profile` has."""

    @property
    def estimate(self) -> Array: ...
    @property
    def centre(self) -> Array: ...
    @property
    def error(self) -> Array: ...


def _tails(scores: Array, unbounded: Array) -> tuple[Array, Array]:
    """The one-sided plausibilities at falling normal `scores`: 1 for an `unbounded` quantity."""
    return np.maximum(special.ndtr(-scores), unbounded), np.maximum(special.ndtr(scores), unbounded)


class Wald(Curve):
    """The estimate, give or take standard errors from the observed information."""

    guarantee = Guarantee.APPROXIMATE
    method = "Wald, which is right only in large samples"

    def __init__(self, profile: Estimated, why_open: str) -> None:
        self.profile, self.why_open = profile, why_open

    def estimate(self) -> Array:
        return self.profile.estimate

    def tails(self, values: Array) -> tuple[Array, Array]:
        error = self.profile.error[:, None]
        score = (values - self.profile.centre[:, None]) / error
        return _tails(-score, np.isinf(error))

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        error, signs = self.profile.error[:, None], 2.0 * np.array(ends) - 1
        reach = np.where(
            np.isinf(error), np.inf, -special.ndtri(tail) * np.nan_to_num(error, posinf=0)
        )
        return self.profile.centre[:, None] + signs * reach


class SignedRoot(Curve):
    """The signed root as a normal score. `shift` holds (roots, what to add to each)."""

    guarantee = Guarantee.APPROXIMATE

    def __init__(
        self, rooted: Rooted, method: str, why_open: str, shift: tuple[Array, Array] | None = None
    ) -> None:
        self.rooted, self.method, self.why_open, self.shift = rooted, method, why_open, shift

    def estimate(self) -> Array:
        return self.rooted.estimate

    def _scores(self, values: Array) -> Array:
        index = np.arange(len(values)).repeat(values.shape[1])
        roots = self.rooted.roots(values.ravel(), index)[0].reshape(values.shape)
        if self.shift is None:
            return roots
        # As under simulation, an interval holds the estimate and has at least `LEAST_REACH`.
        furthest = roots / LEAST_REACH
        corrected = roots + np.interp(roots, *self.shift)
        return np.clip(corrected, np.minimum(furthest, 0.0), np.maximum(furthest, 0.0))

    def tails(self, values: Array) -> tuple[Array, Array]:
        return _tails(self._scores(values), self.rooted.unbounded[:, None])

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        rooted = self.rooted
        # The nudge sends a bound at the level 1/2 to the edge of a flat top.
        wanted = (special.ndtri(tail) - FLAT * (tail == 0.5)) * (2.0 * np.array(ends) - 1)
        unit = rooted.unit[:, None]
        start = np.clip(rooted.centre[:, None] - wanted * unit, *rooted.limits)
        # Against an unbounded likelihood every ratio is infinite, which says nothing.
        far = np.where(ends, np.inf, -np.inf)
        is_open = rooted.unbounded[:, None] | (rooted.estimate[:, None] == far)
        low, high = (np.where(is_open, start, limit) for limit in rooted.limits)

        def gaps(values: Array) -> Array:
            scores = self._scores(values.reshape(len(values), -1)).reshape(*start.shape, -1)
            return (wanted[:, None] - scores).reshape(values.shape)

        if len(start) <= _FEW and not is_open.any():
            with suppress(AccuracyError):
                if (found := interpolated(gaps, start, 0.8 * unit, 1e-9 * unit)) is not None:
                    return found
        found = crossing(gaps, start, 0.3 * unit, 1e-9 * unit, (low, high))
        return np.where(is_open, far, found)


class NothingRecorded(SignedRoot):
    """For data in which every unit is censored on one side, as when none has failed.

    That outcome is the most extreme there is, so a value's p-value is the greatest chance that it
    leaves for the outcome. That is its profile likelihood, ``exp(-r²/2)``.
    """

    def __init__(self, rooted: Rooted, why_open: str, *, planned: bool) -> None:
        super().__init__(rooted, "the greatest chance that every unit is censored", why_open)
        if planned:
            self.guarantee = Guarantee.CONSERVATIVE

    def tails(self, values: Array) -> tuple[Array, Array]:
        roots = self._scores(values)
        chance = np.exp(-0.5 * roots**2)
        return np.where(roots > 0, chance, 1.0), np.where(roots < 0, chance, 1.0)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return super().bounds(special.ndtr(-np.sqrt(-2 * np.log(tail))), ends)


#: The derivatives of a quantity at rows of θ, given the steps for differences.
Gradient = Callable[[Array, Array], Array]


def correction(profile: Profile) -> tuple[Array, Array] | None:
    """The `shifts` of one quantity, two standard errors to each side."""
    model = profile.model
    if not np.isfinite(profile.error[0]) or model.terms(model.free.theta) is None:
        return None
    values = np.clip(profile.centre + profile.unit * np.array([2.0, -2.0]), *profile.limits)
    return shifts(model, profile.target.gradient, *profile.roots(values, np.zeros(2, dtype=int)))


def shifts(
    model: Experiment, gradient: Gradient, roots: Array, nulls: Array
) -> tuple[Array, Array] | None:
    """Two rising signed `roots` r, and the step from each to r* = r + log(u/r)/r.

    The u is Skovgaard's, with Severini's empirical covariances of the units' scores, and so needs
    nothing from the design. It removes the bias of r, which is of order p/√failures.
    """
    free = model.free
    at_estimate = _scores(model, free.theta[0])
    if at_estimate is None:
        return None
    terms, scores, weight = at_estimate
    weighted, found = scores * weight, []
    fixed = 0.5 * np.linalg.slogdet(free.information[0])[1]
    fixed -= np.linalg.slogdet(weighted @ scores.T)[1]
    for root, null in zip(roots, nulls, strict=True):
        null_terms, null_scores, _ = _scores(model, null) or at_estimate
        mixed = weighted @ null_scores.T
        if not np.isfinite(mixed).all():
            return None
        with np.errstate(all="ignore"):
            normal, across = _across(model, gradient, null)
            along = normal @ np.linalg.lstsq(mixed, weighted @ (terms - null_terms))[0]
            ratio = np.log(along / root) + np.linalg.slogdet(mixed)[1] + fixed - 0.5 * across
            found.append(ratio / root)
    sound = np.isfinite(found).all() and abs(found[1] - found[0]) < 1
    return (roots, np.array(found)) if sound else None


def _around(theta: Array, steps: Array) -> Array:
    """One θ, then a step up along each axis, and then a step down."""
    return theta + np.vstack([0 * steps, np.diag(steps), -np.diag(steps)])


def _scores(model: Experiment, theta: Array) -> tuple[Array, Array, Array] | None:
    """Each row's log-likelihood (R,), its derivatives (q, R), and the rows' weights."""
    steps, size = model.steps(theta[None])[0], len(theta)
    points = _around(theta, steps)
    with np.errstate(all="ignore"):
        found = [model.terms(points[part]) for part in blocks(len(points), model.length)]
        if found[0] is None:
            return None
        terms = np.vstack([part[0] for part in found if part])
        scores = (terms[1 : size + 1] - terms[size + 1 :]) / (2 * steps[:, None])
    return terms[0], scores, found[0][1]


def _across(model: Experiment, gradient: Gradient, null: Array) -> tuple[Array, float]:
    """The unit normal of the hypothesis at `null`, and the log information within it."""
    steps, size = model.steps(null[None])[0], len(null)
    points = _around(null, steps)
    slopes = gradient(points, model.steps(points))
    _, score, information = model.likelihood(null[None])
    bend = (slopes[1 : size + 1] - slopes[size + 1 :]) / (2 * steps[:, None])
    length = np.linalg.norm(slopes[0])
    normal = slopes[0] / length
    lagrangian = information[0] + (score[0] @ normal / length) * bend
    bordered = np.block([[lagrangian, normal[:, None]], [normal, 0.0]])
    return normal, np.linalg.slogdet(bordered)[1]
