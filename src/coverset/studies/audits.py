"""`audit`: a coverage study on the design of a fit, with its estimates as the truth."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from operator import itemgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np

from coverset.core import arguments
from coverset.core.arguments import DEFAULT_SEED, SIDES, Seed, Side
from coverset.core.curve import Certain
from coverset.core.fit import Fit
from coverset.core.quantity import Quantity
from coverset.errors import CoversetError, DataError
from coverset.fits.base import ModelFit
from coverset.fits.counts import CountFit
from coverset.fits.predictions import Predictions
from coverset.fits.sample import SampleFit
from coverset.numerics.arrays import Array
from coverset.studies.audit_result import Audit, Row
from coverset.studies.result import Study
from coverset.studies.runs import Progress, tallied
from coverset.studies.tally import Tally
from coverset.studies.truth import true_model, true_values

Pick = Callable[[Any], Quantity]
#: A calibrated interval costs many plausibilities, so only this many runs give its width.
_COSTLY_WIDTHS = 100


def audit(
    fit: Fit,
    quantities: Pick | Mapping[str, Pick] | None = None,
    *,
    level: float = 0.95,
    side: Side = "both",
    reps: int = 2000,
    methods: Sequence[str] | None = None,
    sizes: Sequence[int] = (),
    rng: Seed = DEFAULT_SEED,
    n_jobs: int = -1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Audit:
    """Simulate the design of `fit` from its estimates, and measure each method's coverage.

    Parameters
    ----------
    fit
        A fit that can draw new data from its estimates, or the posterior of such a fit. A
        posterior's sets are judged by their coverage, with the same prior in every run.
    quantities
        A function from a fit to one of its quantities, or a mapping from names to such functions.
        The default is the parameters, and B10 where the fit has quantiles.
    level, side
        Those of the intervals under study.
    methods
        By default ours, and ``"wald"`` and ``"likelihood"`` where the model has them.
    sizes
        Other numbers of units to plan for. The share that fails, or the end time, stays the same.
    reps, rng, n_jobs, scheduler, progress
        As in `coverage`.

    Returns
    -------
    Audit
        A `Study` for each quantity, method and size. It measures coverage at these estimates alone,
        and proves nothing of other parameter values.

    Raises
    ------
    DataError
        If the fit has no law to draw from, or if a quantity is an array or must be drawn with the
        data, as the next failure must.

    Examples
    --------
    >>> import coverset as cs
    >>> life = cs.fit([312.4, 487.1, 603.9, 688.2, 790.6], "weibull")
    >>> found = audit(life, reps=1000)
    >>> 0.95 in found["shape"].interval(0.999), found["shape", "wald"].rate < 0.9
    (True, True)
    """
    if not isinstance(fit, Fit):
        raise DataError(
            f"audit takes a fit, not {type(fit).__name__}. For a procedure, use coverage()."
        )
    level, reps = arguments.probability(level), arguments.whole(reps, "reps")
    arguments.choice(side, SIDES, "side")
    if len(sizes) and not isinstance(fit.underlying, SampleFit):
        raise DataError("sizes= plans tests of one sample from a family only.")
    picks = _picks(fit, quantities)
    all_sizes = (None, *dict.fromkeys(arguments.whole(size, "sizes", 2) for size in sizes))
    questions = [
        _Question(name, pick, method, _is_costly(pick(fit.using(method)), level, side))
        for name, pick in picks.items()
        for method in _methods(fit, methods)
    ]
    alike = isinstance(fit, SampleFit) and fit.sample.entry is None
    batched = alike and not any(q.costly for q in questions)
    runs = _Runs(fit, questions, all_sizes, level, side, batched)
    tallies = tallied(runs, reps, 500 if batched else 10, rng, n_jobs, scheduler, progress)
    rows = [
        Row(name, method, size, " or ".join(sorted(tally.guarantees)), Study.of(tally, reps, level))
        for (name, method, size), tally in tallies.items()
    ]
    # New samples are drawn as intervals, so they leave no doubt about the way of rounding.
    known = "; audited with the rounding known, which gives narrower bounds"
    known *= fit.facts().get("rounding") == "unknown"
    picked = {name: pick(fit) for name, pick in picks.items()}
    calls = {name: one.call for name, one in picked.items() if one.call and one.name == name}
    return Audit(f"{fit.title}: {fit.description}{known}", side, tuple(rows), calls)


def _picks(fit: Fit, quantities: Pick | Mapping[str, Pick] | None) -> dict[str, Pick]:
    if quantities is None:
        shown = [quantity.name for quantity in fit.headline() if quantity.method != Certain.method]
        picks: dict[str, Pick] = {str(n): itemgetter(n) for n in fit.parameters if str(n) in shown}
        if isinstance(fit, Predictions) and "quantile(0.1)" in shown:
            picks["quantile(0.1)"] = methodcaller("quantile", 0.1)
    else:
        picks = {quantities(fit).name: quantities} if callable(quantities) else dict(quantities)
    for name, pick in picks.items():
        quantity = pick(fit) if callable(pick) else None
        if not isinstance(quantity, Quantity) or quantity.shape:
            raise DataError(
                f"{name!r} must be a function from one fit to a single quantity, as in "
                "lambda fit: fit.quantile(0.1). A batch or an array cannot be audited."
            )
    if not picks:
        raise DataError("There is nothing to audit: give quantities=.")
    return picks


def _methods(fit: Fit, methods: Sequence[str] | None) -> list[str]:
    if methods is not None:
        return [methods] if isinstance(methods, str) else list(dict.fromkeys(methods))
    own = fit.method if isinstance(fit, ModelFit | CountFit) else "auto"
    found = ["auto" if own in ("wald", "likelihood") else own]
    for method in ("wald", "likelihood"):
        with suppress(DataError):
            fit.using(method)
            found.append(method)
    return found


def _is_costly(quantity: Quantity, level: float, side: Side) -> bool:
    return quantity.interval(level, side).simulation_error > 0


class _Question(NamedTuple):
    name: str
    pick: Pick
    method: str
    costly: bool


@dataclass(frozen=True)
class _Runs:
    fit: Any
    questions: list[_Question]
    sizes: tuple[int | None, ...]
    level: float
    side: Side
    batched: bool

    def __call__(self, runs: range, rng: np.random.Generator) -> dict[Any, Tally]:
        tallies: dict[Any, Tally] = defaultdict(Tally)
        source = self.fit.underlying
        model, at_once = true_model(source), len(runs) if self.batched else 1
        picks = {question.name: question.pick for question in self.questions}
        for size, _ in product(self.sizes, runs[::at_once]):
            options = {} if size is None else {"units": size}
            fit = source.replicate(rng, **options, **({"batch": at_once} if self.batched else {}))
            truth = {name: true_values(model, fit, picks[name], at_once, rng) for name in picks}
            under = {q.method: self._analysed(fit, q.method) for q in self.questions}
            for q in self.questions:
                widths = not q.costly or runs.start < _COSTLY_WIDTHS
                tally = tallies[q.name, q.method, size]
                self._judge(tally, under[q.method], q.pick, truth[q.name], widths)
        return tallies

    def _analysed(self, replica: Fit, method: str) -> Fit | CoversetError:
        """New data under a `method` or the prior. A posterior that is improper is a failed run."""
        if self.fit.underlying is self.fit:
            return replica.using(method)
        try:
            return self.fit._of_another(replica)
        except CoversetError as error:
            return error

    def _judge(self, tally: Tally, fit: Any, pick: Pick, truth: Array, widths: bool) -> None:
        """Add the runs of `fit`. A batch that raises is taken apart, to count just what fails."""
        if isinstance(fit, CoversetError):
            tally.record_failure(1.0, fit)
            return
        try:
            quantity = pick(fit)
            at_truth = np.ravel(quantity.plausibility(truth.reshape(quantity.shape), self.side))
            found = quantity.interval(self.level, self.side) if widths else None
            estimate = None if widths else quantity.estimate
        except CoversetError as error:
            if len(truth) == 1:
                tally.record_failure(1.0, error)
                return
            for index in range(len(truth)):
                self._judge(tally, fit.at_sample(index), pick, truth[index : index + 1], widths)
            return
        weight = np.ones(len(truth))
        tally.record_plausibility(weight, at_truth)
        if found is None:
            missed = at_truth <= 1 - self.level
            low_side = truth < estimate if self.side == "both" else self.side == "lower"
            tally.record(weight, ~missed, missed & low_side, missed & ~np.asarray(low_side))
            return
        tally.record(weight, found.contains(truth), truth < found.low, truth > found.high)
        tally.guarantees.add(str(found.guarantee))
        # A one-sided bound has no width, so its distance from the truth stands in.
        low, high = (
            truth if self.side == open_side else end
            for end, open_side in zip(found, ("upper", "lower"), strict=True)
        )
        with np.errstate(invalid="ignore"):
            tally.record_widths(weight, np.where(high == low, 0.0, np.abs(np.ravel(high - low))))
