"""The likelihood methods for a function ψ of a product's parameters.

Each finds a curve for the signed root t, and a `Path` turns its values into those of ψ.
"""

from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, cast

import numpy as np

from coverset.core.arguments import Side
from coverset.core.curve import ENDS, Converted, Curve, Solution
from coverset.core.derived import Hull, Open
from coverset.core.experiment import Experiment
from coverset.core.transform import Transform
from coverset.engines.functions.ascent import ascended
from coverset.engines.functions.path import ROOTS, SPACING, USUAL, Path, Tabulated, awake
from coverset.engines.functions.product import Factors, OfParameters, Product
from coverset.engines.functions.quadratic import Quadratic
from coverset.engines.likelihood.calibration import Calibrated
from coverset.engines.likelihood.hypotheses import Hypotheses, Samples
from coverset.engines.likelihood.large_sample import NothingRecorded, SignedRoot, Wald, shifts
from coverset.engines.likelihood.methods import CORRECTED, PLAIN
from coverset.engines.likelihood.tested_values import Branch
from coverset.numerics.arrays import Array
from coverset.numerics.ascent import solved

#: The gain at which a search stops: for an answer, for a table, and for a simulated sample.
_PRECISE, _TABLE, _ROUGH = 1e-8, 1e-5, 1e-3
_HALF = 0.5
#: Simulating at many barely estimated shapes gives too small a p-value, by about this share each.
_PER_WEAK = 0.08


class _Root:
    """The signed root as a quantity of its own: it is `Rooted`."""

    estimate = centre = np.zeros(1)
    unit, unbounded, limits = np.ones(1), np.zeros(1, dtype=bool), (-40.0, 40.0)

    def roots(self, values: Array, index: Array) -> tuple[Array, Array]:
        return -values, values


class _Along(Converted):
    """A curve of t as one of ψ. An open end gets its reason."""

    def __init__(self, curve: Curve, path: Path) -> None:
        super().__init__(curve, Transform(path))
        self.why_open = path.psi.product.why_open

    def solve(self, alpha: float, side: Side) -> Solution:
        found = super().solve(alpha, side)
        return found._replace(notes=self.open_notes(found.pieces[0, 0, ENDS[side]]))


class _Reach(Hypotheses):
    """The hypotheses that ψ has its value at t, which the data reject by a root of just t."""

    estimate, centre, unit, limits, levels_off = 0.0, 0.0, 1.0, (-ROOTS[-1], ROOTS[-1]), False
    basis = "all the fits together, with the nuisance parameters estimated under each tested value"

    def __init__(self, path: Path) -> None:
        super().__init__(path.psi.product)
        self._path = path
        weak = sum(one.free.theta.size > 1 and not one.regular for one in path.psi.product.parts)
        self.allowance = 1 + _PER_WEAK * max(weak - 3, 0)

    def _node(self, t: float) -> float:
        """The tabulated root at `t`, or the last before it at which ψ is finite."""
        sign, node = int(np.sign(t)) or 1, round(abs(t) / SPACING)
        table = self._path.table(sign, USUAL if node < USUAL else len(ROOTS))
        return sign * ROOTS[min(node, max(int(np.searchsorted(table, np.inf)) - 1, 0))]

    def observed(self, values: Array, start: Array | None = None) -> tuple[Array, Array]:
        t = np.array([self._node(value) for value in values])
        return -t, self._path.at(t)[1]

    def null(self, values: Array, number: int) -> Array:
        return self.observed(values[[number]])[1][0]

    @cached_property
    def _half_failed(self) -> list[tuple[Experiment, slice, Array]]:
        """Each part that recorded nothing, with a θ under which half a failure is expected."""
        product = self._path.psi.product
        each = zip(product.parts, product.places, strict=True)
        return [(part, at, awake(part, _HALF)[0]) for part, at in each if part.empty]

    def stand_in(self, value: float) -> tuple[float, Array] | None:
        """A part that can never fail adds no bias to the root, though the true one would."""
        null = self.observed(np.array([value]))[1][0]
        found = null.copy()
        for part, at, theta in self._half_failed:
            if part.likelihood.at(null[None, at]).item() > part.free.value[0] - _HALF:
                found[at] = theta
        return None if (found == null).all() else (value, found)

    def simulate(self, theta: Array, rng: np.random.Generator) -> Samples:
        likelihood = self.model.simulate(theta, rng)
        free = self.model.fit(likelihood, theta)
        failed = np.isnan(free.value).any(axis=1)
        return Samples(likelihood, free, np.where(failed, np.nan, self._path.psi(free.theta)))

    def extreme(self, samples: Samples, value: float, null: Array, root: float) -> Array:
        likelihood, free, estimates = samples
        sign, budget = -np.sign(root), root**2 / 2
        goal = sign * self._path.at(np.array([self._node(value)]))[0].item()
        if self.stand_in(value):
            goal = sign * self._path.psi(null[None]).item()
        # Most samples pass at the null itself. One that is impossible there has no weight.
        drop = free.value.sum(axis=1) - likelihood.at(null[None])[0]
        left = np.flatnonzero((sign * estimates < goal) & ~(drop < budget))
        extreme = np.isnan(estimates)
        if len(left):
            each = np.ones(len(left))
            start, data = np.outer(each, null), cast(Factors, likelihood).take(left)
            found = ascended(
                self._path.psi,
                data,
                free.value[left],
                start,
                sign * each,
                budget * each,
                _ROUGH,
                goal,
            )
            extreme[left] = ~(found.settled & (found.value >= goal))
        return extreme


class _CalibratedRoot(Calibrated):
    hypotheses: _Reach

    def branches(self) -> tuple[Branch, Branch]:
        # An irregular model is tested at four nodes in each cell.
        roots = ROOTS[:: 1 if self.hypotheses.regular else 4]
        low, high = (Branch(t, roots, partial(self.hypotheses.null, t)) for t in (-roots, roots))
        return low, high


class _Linearised(NamedTuple):
    """ψ with its standard error by the delta method: it is `Estimated`."""

    estimate: Array
    centre: Array
    error: Array


def wald(psi: OfParameters) -> Curve:
    """The estimate give or take standard errors."""
    product, (theta, _, information) = psi.product, psi.product.free
    with np.errstate(all="ignore"):
        estimate, slope = psi(theta), psi.gradient(theta, product.steps(theta) / 100)
        error = np.sqrt(np.vecdot(slope, solved(information, slope)))
    if not (0 < error < np.inf and all(part.attained[0] for part in product.parts)):
        return Open(estimate, product.why_open)
    return Wald(_Linearised(estimate, estimate, error), product.why_open)


def likelihood_ratio(psi: OfParameters) -> Curve:
    """The signed root against the normal law."""
    return _Along(SignedRoot(_Root(), PLAIN, ""), Path(psi, _PRECISE))


def no_bound(psi: OfParameters) -> Curve | None:
    """Open ends, if the data of some part bound nothing."""
    if not psi.product.uninformed:
        return None
    return _Along(Open(np.zeros(1), ""), Path(psi, _PRECISE))


def nothing_recorded(psi: OfParameters) -> Curve | None:
    """With no failure in any part, the chance of that is the p-value."""
    if not psi.product.empty:
        return None
    return _Along(NothingRecorded(_Root(), "", planned=False), Path(psi, _PRECISE))


def corrected_root(psi: OfParameters) -> Curve | None:
    """r* against the normal law, if every part has enough information."""
    if not psi.product.ample:
        return None
    path, roots = Path(psi, _PRECISE), np.array([-2.0, 2.0])
    values, nulls = path.at(-roots)
    shift = shifts(psi.product, psi.gradient, roots, nulls) if np.isfinite(values).all() else None
    return shift and _Along(SignedRoot(_Root(), CORRECTED, "", shift), path)


def calibrated(psi: OfParameters) -> Curve | None:
    """The signed root against its own simulated law, unless every part is too large."""
    if psi.product.large:
        return None
    parts = [Quadratic.like(p) if p.large and p.attained[0] else p for p in psi.product.parts]
    if parts != psi.product.parts:
        psi = replace(psi, product=Product(parts))
    path = Tabulated(psi, _TABLE)
    curve = _Along(_CalibratedRoot(_Reach(path), psi.product.seed), path)
    held = np.array([not part.empty for part in parts])
    if held.all():
        return curve
    # A flat law can explain a part with no failure far beyond the values that were tested. So no
    # value is ruled out that would not be if the other parts were known.
    alone = NothingRecorded(_Root(), "", planned=False)
    return Hull([curve, _Along(alone, Path(psi, _TABLE, held))])
