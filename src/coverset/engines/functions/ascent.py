"""The greatest ψ among the θ whose log-likelihood is within a `budget` of its maximum.

That is an end of a likelihood-ratio interval. Each step is Newton's for ``ℓ + λψ``, with the λ that
spends the budget (Venzon and Moolgavkar, 1988). The parts are solved one by one, so that the cost
follows their number. A search may end on the way to a limit, as when no unit has failed.
"""

from typing import Any, NamedTuple

import numpy as np

from coverset.engines.functions.expansion import Expansion, expansion, moved
from coverset.engines.functions.product import Factors, OfParameters
from coverset.numerics.arrays import Array, rows_at
from coverset.numerics.ascent import eigen

#: At first a step moves no axis by more than this.
_RADIUS = 3.0
#: In one step a positive parameter keeps at least a tenth of its value.
_MOST_SHRUNK = 0.9
#: A parameter this large, or a positive one this small, has run off to its limit.
_FAR = 1e13


class Ended(NamedTuple):
    """Where B searches ended."""

    theta: Array
    value: Array
    """ψ, with its sign. It is infinite if ψ has no bound."""
    slack: Array
    """What is left of the budget."""
    settled: Array
    """False where a search stalled, as it does at a corner or a pole of ψ, or ran out of steps."""


class _Step(NamedTuple):
    moves: Array
    multiplier: Array
    """λ."""
    gain: Array
    """Twice the rise in ``ℓ + λψ`` that the expansion predicts."""
    rise: Array
    """That in ψ alone."""


def _step(here: Expansion, slack: Array, multiplier: Array, radius: Array, bold: Array) -> _Step:
    """Newton's step, from the curvatures under the last `multiplier`. A `bold` one is undamped."""
    bends, axes = eigen(here.information + multiplier[:, None, None, None] * here.bend)
    size = len(slack), -1
    score, slope = (
        (axes * v[..., None]).sum(axis=2).reshape(size) for v in (here.score, here.slope)
    )
    own = np.abs((axes * (here.information @ axes)).sum(axis=2)).reshape(size)
    # Where the two curvatures cancel, as for a component with no failure, a share of one is kept.
    signed = bends.reshape(size)
    bends = np.maximum(np.abs(signed), 0.1 * own) + 1e-30
    for _ in range(3):
        # Levenberg's damping bounds the step along a flat direction.
        damped = bends + np.abs(score + multiplier[:, None] * slope) / radius[:, None]
        back, out = score / damped, slope / damped
        a, b = np.vecdot(own * out, out) / 2, np.vecdot(score - own * back, out)
        c = slack + np.vecdot(score - own * back / 2, back)
        root = (b + np.sqrt(np.maximum(b * b + 4 * a * c, 0.0))) / (2 * a)
        multiplier = np.fmax(np.fmin(root, 1e6 * (multiplier + 1)), 0.01 * multiplier + 1e-15)
    pull = score + multiplier[:, None] * slope
    shift = pull / (bends + np.abs(pull) / radius[:, None])
    gain = np.vecdot(pull, shift)
    # Near the end, the true curvatures converge far faster, if they mark a maximum.
    sound, exact, own_shift = _newton(signed, score, slope, slack)
    sound &= (
        bold & (gain < 1) & (np.vecdot(bends * own_shift, own_shift) < np.minimum(30 * gain, 1.5))
    )
    shift, multiplier = (
        np.where(sound[:, None], own_shift, shift),
        np.where(sound, exact, multiplier),
    )
    moves = (axes * shift.reshape(here.score.shape)[:, :, None]).sum(axis=3)
    return _Step(moves, multiplier, gain, np.vecdot(slope, shift))


def _newton(bends: Array, score: Array, slope: Array, slack: Array) -> tuple[Array, Array, Array]:
    """Whether the undamped step leads to a maximum, its λ, and that step along each axis.

    One curvature may be negative, if the surface on which ψ is constant cuts across its axis.
    """
    bends = bends + 1e-30
    back, out = score / bends, slope / bends
    multiplier = -(slack + np.vecdot(score, back)) / np.vecdot(score, out)
    shift = back + multiplier[:, None] * out
    sound = (bends < 0).sum(axis=1) == (np.vecdot(slope, out) < 0)
    return sound & (multiplier > 0) & (np.abs(shift).max(axis=1) < _RADIUS), multiplier, shift


def _stepped(psi: OfParameters, theta: Array, moves: Array) -> Array:
    found = np.empty(theta.shape)
    for part, at in enumerate(psi.product.places):
        own = moves[:, part]
        if psi.product.parts[part].ceiling is not None:
            own = own / np.maximum(-own[:, at.stop - at.start - 1, None] / _MOST_SHRUNK, 1.0)
        found[:, at] = moved(psi.product, part, theta[:, at], own)
    return found


def _run_off(psi: OfParameters, theta: Array) -> Array:
    each = zip(psi.product.parts, psi.product.places, strict=True)
    positive = theta[:, [at.stop - 1 for part, at in each if part.ceiling is not None]]
    return np.asarray(np.hstack([np.abs(theta) > _FAR, positive < 1 / _FAR]).any(axis=1))


@np.errstate(all="ignore")
def ascended(
    psi: OfParameters,
    data: Factors,
    tops: Array,
    start: Array,
    sign: Array,
    budget: Array,
    tolerance: float,
    goal: float | None = None,
) -> Ended:
    """Maximise ``sign * ψ`` from each row of `start`. `tops` is as in `expansion`.

    A search ends when its step predicts a gain below `tolerance`. With a `goal`, it also ends once
    it is clear on which side of that the maximum lies.
    """
    here, size = expansion(psi, data, tops, start, sign), len(start)
    found = Ended(start.copy(), here.value.copy(), np.zeros(size), np.zeros(size, dtype=bool))
    index, first, lost = np.arange(size), here.value, ~(here.drop < np.inf) | np.isnan(here.value)
    multiplier, stride, radius = np.zeros(size), np.ones(size), np.full(size, _RADIUS)
    growing = np.zeros(size, dtype=bool)
    for count in range(most := 120 if goal is None else 30):
        slack = budget - here.drop
        step = _step(here, slack, multiplier, radius, stride > 0.4)
        enough = tolerance if count < 30 else max(tolerance, 1e-5)
        near = (step.gain < enough) & (np.abs(slack) < 0.05)
        if goal is not None:
            beyond = step.multiplier * (step.rise - here.rise(goal))
            near |= (step.gain < 0.5) & (np.abs(beyond) > 3 * step.gain) & (np.abs(slack) < 1)
        gone = _run_off(psi, here.theta)
        topped = (slack > 0) & ((here.unit == np.inf) | gone)
        if goal is not None:
            topped |= (slack > 0) & (here.value >= goal)
        near &= ~topped & (here.unit < np.inf)
        ended = near | topped | lost | (stride < 1e-5) | (count == most - 1)
        if ended.any():
            value = np.where(near, here.reached(step.rise), here.value)
            value[topped & gone & growing] = np.inf
            theta = np.where(near[:, None], _stepped(psi, here.theta, step.moves), here.theta)
            for whole, part in zip(found, (theta, value, slack, near | topped), strict=True):
                whole[index[ended]] = part[ended]
            if not len(left := np.flatnonzero(~ended)):
                break
            here, step, data = here.take(left), _Step(*(v[left] for v in step)), data.take(left)
            state: tuple[Any, ...] = (
                index,
                first,
                sign,
                budget,
                slack,
                stride,
                radius,
                growing,
                lost,
            )
            index, first, sign, budget, slack, stride, radius, growing, lost = (
                v[left] for v in state
            )
            tops = rows_at(tops, left)
        # A stride above 1 is for the parts that still move far for little gain.
        # Late in a search, shorter steps break any cycle that the changes of λ allow.
        whole_step = 1.0 if count < 20 else 0.5 if count < 50 else 0.2
        creeping = np.abs(step.moves).max(axis=2, keepdims=True) > 0.25
        strides = np.minimum(
            stride[:, None, None],
            np.where(creeping & (stride > 1)[:, None, None], np.inf, whole_step),
        )
        trial = _stepped(psi, here.theta, strides * step.moves)
        new = expansion(psi, data, tops, trial, sign)
        merit = here.drop - new.drop + step.multiplier * here.rise(new.value)
        # Near the end, a step may give up some of that to come back to the budget.
        merit += (step.gain < 1) * (slack**2 - (budget - new.drop) ** 2) / (2 * budget)
        allowed = np.where(
            new.unit < np.inf, np.maximum(here.drop, budget) + 1 + budget / 2, budget
        )
        # A gain that small is lost in the error of the differences.
        taken = ((merit > -1e-6 * (step.gain < 1e-6)) | (here.unit == np.inf)) & (
            new.drop < np.maximum(allowed, here.drop)
        )
        taken &= ~np.isnan(new.value)
        # λ is carried over to the new scale of ψ.
        ratio = new.unit / (here.unit + here.kappa * (new.value - here.value))
        carried = np.where((ratio > 0) & (ratio < np.inf), ratio, 0.0)
        multiplier = step.multiplier * np.where(taken, carried, 1.0)
        growing = np.where(taken, new.value - here.value > (here.value - first) / 2, growing)
        long = (stride >= 1) & (np.abs(step.moves).max(axis=(1, 2)) > radius / 2)
        radius = np.where(taken, radius * (1 + long), np.maximum(radius / 2, _RADIUS))
        # A rise well above Newton's forecast marks a slope that runs on to a limit.
        onward = (merit > 0.62 * step.gain) & (step.gain < 0.3) & creeping.any(axis=(1, 2))
        stride = np.where(taken, np.minimum(2 * stride, 1 + 15 * onward), np.minimum(stride, 2) / 4)
        for old, fresh in zip(here, new, strict=True):
            fresh[~taken] = old[~taken]
        here = new
    return found
