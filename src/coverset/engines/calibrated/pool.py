"""P-values from one simulation, by importance sampling.

Samples are drawn from a mixture of laws between the estimate and the tested value, and weighted
by their likelihood under the null over that under the mixture. About half of them are then as
extreme as the data, so the relative error is a few percent however small the p-value. The same
samples serve nearby tested values, and every value of the nuisance parameter.
"""

from typing import Any, NamedTuple

import numpy as np

from coverset.engines.calibrated.hypotheses import UNBOUNDED, Hypotheses
from coverset.numerics.arrays import Array, blocks

#: Roots this close to the observed one count as ties. It exceeds the error of the refits.
_TIE = 3e-3
#: The share of the miss rate that goes to ruling out values of the nuisance parameter.
SCREEN = 0.04


class PValue(NamedTuple):
    value: float
    error: float


class Pool:
    """Samples from the laws `points` (J, q), in the numbers `counts` (J,)."""

    def __init__(self, hypotheses: Hypotheses, points: Array, counts: Array, seed: int) -> None:
        self.hypotheses, self.size = hypotheses, int(counts.sum())
        rng, law = np.random.default_rng(seed), np.arange(len(points)).repeat(counts)
        self.parts: list[tuple[Any, Array, Array]] = []
        for part in blocks(self.size, hypotheses.width, 1 << 17):
            samples = hypotheses.simulate(points[law[part]], rng)
            each = hypotheses.log_likelihood(samples, points)
            top = each.max(axis=0)
            with np.errstate(all="ignore"):
                mixture = top + np.log(counts @ np.exp(each - top))
            self.parts.append((samples, mixture + hypotheses.log_bias(samples), law[part]))

    def p_value(
        self, value: float, root: float, null: Array, least: float, margin: float
    ) -> PValue:
        """The chance of a root at least as far out as the observed `root`, plus `margin` errors.

        With a nuisance parameter it is the supremum over it of ``min(p / (1 − SCREEN), q /
        SCREEN)``, where q is the p-value of that parameter. This is Berger and Boos's rule with
        its allowance in proportion to the level, and it is at least `least`.
        """
        points, screen = self.hypotheses.nuisance(value, null, SCREEN * least)
        if not len(points):
            return PValue(least, 0.0)
        # An unbounded likelihood can pass for a merely large one in a rough fit.
        reach = 4.0 if abs(root) >= UNBOUNDED else max(abs(root) - _TIE, 1e-9)
        total, variance = np.zeros((2, len(points)))
        for samples, mixture, law in self.parts:
            index = self.hypotheses.extreme(samples, value, null, np.sign(root) * reach).nonzero()[
                0
            ]
            if not len(index):
                continue
            each = self.hypotheses.log_likelihood_of(samples, index, points)
            with np.errstate(all="ignore"):
                weight = np.fmin(np.exp(each - mixture[index]), 1.0)
            # Each law of the mixture has a fixed number of samples, and so is a stratum.
            laws, starts = np.unique(law[index], return_index=True)
            sums = np.add.reduceat(weight, starts, axis=1)
            total += sums.sum(axis=1)
            variance += np.vecdot(weight, weight) - sums**2 @ (1 / np.bincount(law)[laws])
        error = np.sqrt(np.maximum(variance, 0.0))
        chance = total + margin * error
        if np.isfinite(screen).all():
            between = np.linspace(0, len(points) - 1, 8 * len(points) - 7)
            chance, screen, error = (
                np.interp(between, np.arange(len(points)), column)
                for column in (chance, np.log(np.maximum(screen, 1e-300)), error)
            )
            chance = np.minimum(chance / (1 - SCREEN), np.exp(screen) / SCREEN).clip(least)
        return PValue(min(chance.max(), 1.0), error[chance.argmax()])
