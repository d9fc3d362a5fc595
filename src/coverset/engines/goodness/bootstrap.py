"""The test of any model under any design: simulate the design, refit, and compare."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from coverset.core.design import Design
from coverset.core.guarantee import Guarantee
from coverset.core.sample import Sample
from coverset.engines.goodness import thinning
from coverset.engines.goodness.distance import Chances, distance
from coverset.engines.goodness.rounding import NEGLIGIBLE, ROUNDED, neighbours, step_ends
from coverset.engines.goodness.thinning import Part
from coverset.engines.goodness.verdict import UNTESTED, Verdict, judged
from coverset.engines.rows import Rows
from coverset.numerics.arrays import Array, blocks

#: The statistic uses at most this many rows of failures, and as many of each kind of censoring.
_MOST_ROWS = 5000
#: The null law has settled by this many failures, so a larger design is scaled down to it.
_SETTLED = 200
_SETTLED_PIVOTAL = 500
#: Censoring times in a simulated design.
DETAIL = 32

Draw = Callable[[int, np.random.Generator], Rows]


class Tested(ABC):
    """A model of one sample, as the bootstrap needs it."""

    parameters: int

    @property
    @abstractmethod
    def equivariant(self) -> bool:
        """Whether the statistic's law is free of the parameters, on complete and Type-II data."""

    @abstractmethod
    def rows(self, part: Part) -> Rows:
        """The rows of `part` on the model's working scale."""

    @abstractmethod
    def fit(self, rows: Rows, start: Array | None) -> tuple[Array, Array]:
        """The estimate θ of each sample, and whether it exists. A `start` asks for less care."""

    @abstractmethod
    def cdf(self, theta: Array) -> Chances:
        """The distribution functions at the rows of `theta`."""

    @abstractmethod
    def simulator(self, part: Part, theta: Array) -> tuple[Draw, int]:
        """Samples under one `theta` and the design of `part`, and about how many rows each has."""

    def statistic(self, rows: Rows, start: Array | None = None) -> tuple[Array, Array]:
        """The statistic of each sample, NaN if there is none, and the estimates."""
        theta, exists = self.fit(rows, start)
        return np.where(exists, distance(rows, self.cdf(theta), self.parameters), np.nan), theta


def verdict(model: Tested, whole: Part, seed: int) -> Verdict:
    """The test of one sample."""
    notes: tuple[str, ...] = ()
    part, share = whole, _MOST_ROWS / max(whole.informative(rows=True), 1)
    if share < 1:
        # A stream that depends on the data picks a true random sample even from a sorted file.
        some = whole.sample.upper[:: len(whole.rows) // 64].view(np.uint64).tolist()
        part = thinning.at_random(whole, share, np.random.default_rng([seed, *some]))
        notes = (f"To bound its cost, the test used a random {len(part.rows):,} of the rows.",)
    part = thinning.grouped(part, _MOST_ROWS)
    if not (part.sample.count * (np.isfinite(part.sample.lower) | ~part.sample.suspended)).any():
        return UNTESTED
    statistic, theta = model.statistic(model.rows(part))
    # A statistic of 0 marks a fit that matches the data by construction.
    if not statistic[0] > 1e-9:
        return UNTESTED
    pivotal = model.equivariant and part.design.pivotal and len(part.rows) == len(whole.rows)
    if (unrounded := _unrounded(part)) is not None:
        even = model.statistic(model.rows(unrounded))[0]
        if np.isnan(even[0]):
            return UNTESTED
        notes += (ROUNDED,) * bool(abs(even[0] - statistic[0]) > NEGLIGIBLE)
        statistic = even
    settled = max(_SETTLED_PIVOTAL if pivotal else _SETTLED, 10 * model.parameters)
    if part.informative() > settled:
        part, pivotal = thinning.evenly(part, settled / part.informative()), False
    draw, width = model.simulator(part, theta[0])
    first = 1000 if pivotal else int(np.clip(8000 // width, 200, 500))
    # A bootstrap shares no null law, so each data set can have a stream, and an error, of its own.
    stream = [seed] if pivotal else [seed, int(1000 * min(abs(statistic[0]), 1e6))]

    def null(stage: int) -> Array:
        rng = np.random.default_rng([*stream, stage])
        sizes = (b.stop - b.start for b in blocks(first * (1 + 3 * stage), width, 1 << 15))
        found = np.concatenate([model.statistic(draw(size, rng), theta[0])[0] for size in sizes])
        # The data could be tested, so they are compared with samples that could be too.
        return np.sort(found[~np.isnan(found)])

    found = judged(statistic, null, pivotal=pivotal)._replace(notes=notes)
    return found._replace(guarantee=Guarantee.APPROXIMATE) if notes else found


def _unrounded(part: Part) -> Part | None:
    """The sample with each tied value replaced by its rounding step, if it has any ties."""
    sample = part.sample
    seen = np.flatnonzero(sample.observed & (sample.count > 0))
    values, run = np.unique(sample.lower[seen], return_inverse=True)
    tied = (np.bincount(run, sample.count[seen]) > 1)[run]
    if not tied.any():
        return None
    lower, upper, rows = sample.lower.copy(), sample.upper.copy(), seen[tied]
    lower[rows], upper[rows] = step_ends(values[neighbours(run[tied], 0, len(values) - 1)])
    if values[0] > 0:
        # The steps of positive values stay positive, as a model of their logs needs.
        lower[rows] = np.maximum(lower[rows], 1e-3 * values[0])
    # An end or a limit that cuts the outermost step leaves only its inner edge certain.
    top, bottom = seen[run == run.max()], seen[run == 0]
    cut = sample.suspended & (lower >= lower[top[0]]) & (lower <= upper[top[0]])
    if cut.any() and upper[top[0]] > lower[top[0]]:
        lower[cut], upper[top] = lower[top[0]], np.inf
    cut = sample.below & (upper >= lower[bottom[0]]) & (upper <= upper[bottom[0]])
    if cut.any() and np.inf > upper[bottom[0]] > lower[bottom[0]]:
        upper[cut], lower[bottom] = upper[bottom[0]], -np.inf
    return Part(Sample(lower, upper, sample.repeats), Design("interval"), part.rows)
