"""The test of any model under any design: simulate the design, refit, and compare."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from coverset.core.guarantee import Guarantee
from coverset.data.blocks import Rows
from coverset.data.design import Design
from coverset.data.recording import neighbours, step_ends
from coverset.data.sample import Sample
from coverset.engines.goodness import thinning
from coverset.engines.goodness.distance import Chances, distance
from coverset.engines.goodness.rounding import NEGLIGIBLE, ROUNDED
from coverset.engines.goodness.thinning import Part
from coverset.engines.goodness.verdict import TEST, UNTESTED, Verdict, judged
from coverset.numerics.arrays import Array, blocks

#: In one sample, the statistic uses at most this many rows of each kind of censoring.
_MOST_ROWS = 5000
#: From a list with more failures than this, it uses a random sample with this many.
_MOST_FAILURES = 20_000
#: The null law has settled by this many failures, so a larger design is scaled down to it.
_SETTLED = 200
_SETTLED_PIVOTAL = 500
#: Censoring times in a simulated design.
DETAIL = 32
#: Samples that put two statistics on one scale.
_PILOT = 200

_BOTH_TESTS = f"{TEST} joined with Bartlett's of equal spreads"
_SPREADS_DIFFER = (
    "The spread seems to change with the covariates, and every interval assumes that it does not. "
    "Fit each group by itself, or try another family or a transformed response."
)

Draw = Callable[[int, np.random.Generator], Rows]


class Tested(ABC):
    """A model of one sample, as the bootstrap needs it."""

    parameters: int
    compares_spreads = False
    """Whether the test also asks if groups of units share one spread."""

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

    def spread(self, rows: Rows, theta: Array) -> Array:
        """Where the model `compares_spreads`, the statistic for that in each sample."""
        raise NotImplementedError

    def condensed(self, part: Part, seed: int) -> Part:
        """The same units in fewer rows, or a random sample of a very long list."""
        if part.informative() > _MOST_FAILURES:
            part = thinning.at_random(part, _MOST_FAILURES / part.informative(), seed)
        return thinning.grouped(part, _MOST_ROWS)

    def scaled_down(self, part: Part, share: float) -> Part:
        """A design like that of `part`, with about `share` of its units."""
        return thinning.evenly(part, share)

    def statistics(self, rows: Rows, start: Array | None = None) -> tuple[Array, Array]:
        """A row of statistics for each sample, and the estimates.

        The first is Anderson and Darling's, NaN if there is none. That of the spreads may follow.
        """
        theta, exists = self.fit(rows, start)
        found = [np.where(exists, distance(rows, self.cdf(theta), self.parameters), np.nan)]
        found += [self.spread(rows, theta)] if self.compares_spreads else []
        return np.column_stack(found), theta


def verdict(model: Tested, whole: Part, seed: int) -> Verdict:
    """The test of one sample."""
    notes: tuple[str, ...] = ()
    part = model.condensed(whole, seed)
    if (used := part.sample.count.sum()) < 0.999 * whole.sample.count.sum():
        notes = (f"To bound its cost, the test used a random {used:,.0f} of the units.",)
    if not (part.sample.count * (np.isfinite(part.sample.lower) | ~part.sample.suspended)).any():
        return UNTESTED
    seen, theta = model.statistics(model.rows(part))
    # A statistic of 0 marks a fit that matches the data by construction.
    if not seen[0, 0] > 1e-9:
        return UNTESTED
    pivotal = model.equivariant and part.design.pivotal and len(part.rows) == len(whole.rows)
    if (unrounded := _unrounded(part)) is not None:
        even = model.statistics(model.rows(unrounded))[0]
        if np.isnan(even[0, 0]):
            return UNTESTED
        notes += (ROUNDED,) * bool(abs(even[0, 0] - seen[0, 0]) > NEGLIGIBLE)
        seen = even
    settled = max(_SETTLED_PIVOTAL if pivotal else _SETTLED, 10 * model.parameters)
    if part.informative() > settled:
        part, pivotal = model.scaled_down(part, settled / part.informative()), False
    draw, width = model.simulator(part, theta[0])
    first = 1000 if pivotal else int(np.clip(8000 // width, 200, 500))
    # A bootstrap shares no null law, so each data set can have a stream, and an error, of its own.
    stream = [seed] if pivotal else [seed, int(1000 * min(abs(seen[0, 0]), 1e6))]

    def simulated(stage: int, runs: int) -> Array:
        rng = np.random.default_rng([*stream, stage])
        sizes = (b.stop - b.start for b in blocks(runs, width, 1 << 15))
        found = np.concatenate([model.statistics(draw(size, rng), theta[0])[0] for size in sizes])
        # The data could be tested, so they are compared with samples that could be too.
        return found[~np.isnan(found[:, 0])]

    scores = _common_scale(simulated(2, _PILOT)) if model.compares_spreads else np.asarray

    def null(stage: int) -> Array:
        return np.sort(scores(simulated(stage, first * (1 + 3 * stage))).max(axis=1))

    found = judged(scores(seen).max(axis=1), null, pivotal=pivotal)
    guarantee = Guarantee.APPROXIMATE if notes else found.guarantee
    if model.compares_spreads:
        found = found._replace(method=found.method.replace(TEST, _BOTH_TESTS))
        notes += (_SPREADS_DIFFER,) * bool(scores(seen).argmax() and found.pvalue[0] < 0.05)
    return found._replace(statistic=seen[:, 0], guarantee=guarantee, notes=notes)


def _common_scale(pilot: Array) -> Callable[[Array], Array]:
    """A map of each statistic to about the same null law, so that the largest can be tested.

    The cube root of a chi-square is nearly normal. The `pilot` samples are used for nothing else,
    so a poor map costs power and leaves the test valid.
    """
    roots = np.cbrt(pilot) if len(pilot) else np.zeros((1, pilot.shape[1]))
    mean, sd = roots.mean(axis=0), roots.std(axis=0)
    return lambda found: (np.cbrt(found) - mean) / np.where(sd > 1e-6, sd, 1.0)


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
    cut = sample.suspended & _inside(lower, lower[top[0]], upper[top[0]])
    if cut.any():
        lower[cut], upper[top] = lower[top[0]], np.inf
    cut = sample.below & _inside(upper, lower[bottom[0]], upper[bottom[0]])
    if cut.any():
        upper[cut], lower[bottom] = upper[bottom[0]], -np.inf
    if sample.entry is not None:
        lower = np.maximum(lower, sample.entry)
    return Part(Sample(lower, upper, sample.repeats, sample.entry), Design("interval"), part.rows)


def _inside(times: Array, low: float, high: float) -> Array:
    """Which `times` cut a finite step. One on its edge does not, whatever its last digits."""
    margin = 1e-6 * (high - low)
    return (times > low + margin) & (times < high - margin)
