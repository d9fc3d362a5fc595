"""P-values from one simulation, by importance sampling.

Samples are drawn from a mixture of laws between the estimate and the tested value, and weighted
by their likelihood under the null over that under the mixture. About half of them are then as
extreme as the data, so the relative error is a few percent however small the p-value. The same
samples serve nearby tested values, and every value of the nuisance parameter.
"""

from typing import Any, NamedTuple

import numpy as np

from coverset.engines.calibrated.hypotheses import UNBOUNDED, Hypotheses
from coverset.engines.plan import ranks
from coverset.numerics.arrays import Array, blocks

#: Roots this close to the observed one count as ties. It exceeds the error of the refits.
_TIE = 3e-3
#: The share of the miss rate that goes to ruling out values of the nuisance parameter.
SCREEN = 0.04


class PValue(NamedTuple):
    value: float
    error: float


def strata(theta: Array, rng: np.random.Generator) -> Array:
    """Two uniforms for each row of a `Pool`'s `theta`, for a simulator that can use them.

    The samples of each law tile the unit square, two to a tile, which cuts the variance by much.
    """
    starts = np.flatnonzero(np.append(True, (theta[2::2] != theta[:-2:2]).any(axis=1)))
    pairs = np.diff(starts, append=len(theta) // 2)
    law, rank = ranks(pairs)
    # The tiles stand in columns, as wide as the number of tiles that each holds.
    tiles, height = pairs[law], np.ceil(np.sqrt(pairs)).astype(int)[law]
    first = rank - rank % height
    held = np.minimum(height, tiles - first)
    corner, size = (
        np.array([first / tiles, (rank - first) / held]),
        np.array([held / tiles, 1 / held]),
    )
    return corner.T.repeat(2, axis=0) + size.T.repeat(2, axis=0) * rng.random((len(theta), 2))


class Pool:
    """Samples from the laws `points` (J, q), with `pairs` (J,) pairs from each."""

    def __init__(self, hypotheses: Hypotheses, points: Array, pairs: Array, seed: int) -> None:
        self.hypotheses, self.size = hypotheses, 2 * int(pairs.sum())
        rng, theta = np.random.default_rng(seed), points.repeat(pairs, axis=0)
        self.parts: list[tuple[Any, Array]] = []
        for part in blocks(len(theta), 2 * hypotheses.width, 1 << 18):
            samples = hypotheses.simulate(theta[part].repeat(2, axis=0), rng)
            each = hypotheses.log_likelihood(samples, points)
            top = each.max(axis=0)
            with np.errstate(all="ignore"):
                mixture = top + np.log(2 * pairs @ np.exp(each - top))
            self.parts.append((samples, mixture + hypotheses.log_bias(samples)))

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
        for samples, mixture in self.parts:
            index = self.hypotheses.extreme(samples, value, null, np.sign(root) * reach).nonzero()[
                0
            ]
            if not len(index):
                continue
            each = self.hypotheses.log_likelihood_of(samples, index, points)
            with np.errstate(all="ignore"):
                weight = np.fmin(np.exp(each - mixture[index]), 1.0)
            # The two samples of a pair are drawn alike, so their difference measures the error.
            paired = np.flatnonzero((index[1:] ^ index[:-1]) == 1)
            total += weight.sum(axis=1)
            variance += np.vecdot(weight, weight) - 2 * np.vecdot(
                weight[:, paired], weight[:, paired + 1]
            )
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
