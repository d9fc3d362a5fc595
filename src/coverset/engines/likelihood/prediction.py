"""Prediction as a test: could the data and a given outcome come from the same parameters?

The outcome adds −ζ²/2 to the log-likelihood, where ζ is its normal score. The root of the drop in
the maximum is calibrated like any other, with the outcome simulated beside the data.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from coverset.core.likelihood import PRECISE, ROUGH, Event, Likelihood
from coverset.core.model import Model
from coverset.engines.likelihood.hypotheses import Hypotheses, Samples, signed_root
from coverset.engines.likelihood.profile import stacked_roots
from coverset.engines.likelihood.tested_values import FLAT
from coverset.numerics.arrays import Array, blocks
from coverset.numerics.ascent import FIRM, ascend, solved
from coverset.numerics.roots import crossing

#: Simulated outcomes have normal scores this many times too wide, so that both tails are full.
_WIDER = 2.0


class _Joined(NamedTuple):
    """Samples, each with one outcome."""

    model: Model
    event: Event
    likelihood: Likelihood
    outcome: Array

    def take(self, index: Array) -> "_Joined":
        return self._replace(likelihood=self.likelihood.take(index), outcome=self.outcome[index])

    def score_slopes(self, theta: Array) -> tuple[Array, Array, Array]:
        """The score, and its first and second derivative in each parameter."""
        score = self.event.score(theta, self.outcome)
        # The differences go forward, so that a parameter at its bound of 0 has a slope too.
        steps = self.model.steps(theta, self.event.least_step(self.outcome))
        moves = steps * np.eye(theta.shape[1])[:, None]
        once, twice = (
            np.column_stack(
                [self.event.score(theta + k * move, self.outcome) - score for move in moves]
            )
            for k in (1, 2)
        )
        return score, (2 * once - 0.5 * twice) / steps, (twice - 2 * once) / steps**2

    def __call__(self, theta: Array) -> tuple[Array, Array, Array]:
        value, gradient, information = self.likelihood(theta)
        score, slope, bend = self.score_slopes(theta)
        # The curvature of ζ²/2 is taken along the gradient of ζ, and the rest on the diagonal.
        diagonal = slope**2 + score[:, None] * bend
        along = np.clip(np.nan_to_num(diagonal / slope**2, nan=1.0).min(axis=1), 0.25, 4.0)[:, None]
        rest = np.maximum(diagonal - along * slope**2, 0.0)[:, None] * np.eye(theta.shape[1])
        information = information + rest + (along * slope)[:, :, None] * slope[:, None]
        return value - 0.5 * score**2, gradient - score[:, None] * slope, information

    def best(self, starts: list[Array], tolerance: float, *, strict: bool) -> tuple[Array, Array]:
        """The joint maximum, from the best of several `starts`."""
        with np.errstate(all="ignore"):
            heights = [
                self.likelihood(theta)[0] - 0.5 * self.event.score(theta, self.outcome) ** 2
                for theta in starts
            ]
        chosen = np.fmax(heights, -np.inf).argmax(axis=0)
        start = np.stack(starts)[chosen, np.arange(len(chosen))]
        # The differences of the score are too rough for undamped steps along a flat direction.
        search = partial(ascend, ceiling=self.model.ceiling, damping=0.0 if strict else FIRM)
        concave = self.model.star_shaped
        found = search(_Joined.__call__, self, start, tolerance, concave=concave, strict=strict)
        return found[0], found[1]


class Forecast:
    """The signed root for one event. It has the members of a `Profile` with one quantity."""

    def __init__(self, model: Model, event: Event) -> None:
        self.model, self.event, self.limits = model, event, event.limits
        self.unbounded = model.free.value == np.inf
        free, scores = model.free, np.array([-1.0, 0.0, 1.0])
        start = np.full(3, event.anchor)
        low, middle, high = np.clip(
            crossing(lambda y: event.score(free.theta, y) - scores, start, 1.0, 1e-12, self.limits),
            *self.limits,
        )
        with np.errstate(all="ignore"):
            near = _Joined(model, event, model.likelihood, np.array([middle]))
            slope = near.score_slopes(free.theta)[1]
            doubt = np.vecdot(slope, solved(free.information, slope))[0]
        inside = model.ceiling is None or 1e-8 < free.theta[0, -1] < model.ceiling
        self.peaked = bool(0 <= doubt < 1e8 and high > low and inside and not model.empty)
        self.estimate = self.centre = np.array([middle])
        self.unit = np.array([0.5 * (high - low) * np.sqrt(1 + doubt) if self.peaked else 1.0])
        if not self.peaked:
            ends = np.clip(event.anchor + np.array([-20.0, 1e3]), *self.limits)
            below, above = self.roots(ends)[0]
            rises = above > -FLAT and (below > FLAT or model.empty)
            if rises or (above < -FLAT and below < FLAT):
                self.estimate = np.array([np.inf if rises else -np.inf])
                self.centre = np.array([event.anchor])

    def roots(
        self, values: Array, index: Array | None = None, start: Array | None = None
    ) -> tuple[Array, Array]:
        """The signed roots at the outcomes `values`, and the best θ with each."""
        model, event, found = self.model, self.event, []
        values = np.clip(values, *self.limits)
        for part in blocks(len(values), model.length + event.length, 1 << 17):
            joined = _Joined(model, event, model.likelihood, values[part])
            starts = event.starts(values[part])
            if start is not None:
                starts.append(np.broadcast_to(start, starts[0].shape))
            theta, value = joined.best(starts, PRECISE, strict=self.peaked)
            # With no peak a search may creep on for ever. Then the outcome is not ruled out.
            value = np.where(np.isnan(value), model.free.value, value)
            with np.errstate(all="ignore"):
                excess = -event.score(model.free.theta, values[part])
            found.append((signed_root(model.free.value, value, excess), theta))
        return stacked_roots(found)


class Predicted(Hypotheses):
    """The hypotheses on one outcome."""

    effort = 2.0
    basis = "the parameters are estimated with each tested outcome included"

    def __init__(self, forecast: Forecast) -> None:
        super().__init__(forecast.model)
        self.forecast, self.event, self.limits = forecast, forecast.event.thinned(), forecast.limits
        self.estimate, self.centre = forecast.estimate[0], forecast.centre[0]
        self.unit, self.width = forecast.unit[0], self.width + self.event.length
        self.regular, self.integer = self.regular and forecast.peaked, self.event.integer

    def observed(self, values: Array, start: Array | None = None) -> tuple[Array, Array]:
        return self.forecast.roots(values, start=start)

    def simulate(self, theta: Array, rng: np.random.Generator) -> Samples:
        likelihood, size = self.model.simulate(theta, rng), len(theta)
        scores = _WIDER * special.ndtri((rng.permutation(size) + 0.5) / size)
        return Samples(likelihood, self.model.fit(likelihood, theta), scores)

    def log_bias(self, samples: Samples) -> Array:
        return 0.5 * samples.extra**2 * (1 - _WIDER**-2) - np.log(_WIDER)

    def extreme(self, samples: Samples, value: float, null: Array, root: float) -> Array:
        likelihood, free, scores = samples
        with np.errstate(all="ignore"):
            outcome = self.event.draw(null, scores, value, self.unit)
            excess = -self.event.score(free.theta, outcome)
        starts = [free.theta, np.broadcast_to(null, free.theta.shape)]
        joint = _Joined(self.forecast.model, self.event, likelihood, outcome).best(
            starts, ROUGH, strict=False
        )[1]
        return ~(np.sign(root) * (signed_root(free.value, joint, excess) - root) < 0)
