"""From a statistic and its simulated null law to a p-value with its label."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from coverset.core.fit import Check
from coverset.core.guarantee import Guarantee, weakest
from coverset.numerics.arrays import Array, finished
from coverset.numerics.incomplete import beta_quantile

#: The second stage of simulation is run for p-values below this, where precision matters.
_REFINE = 0.12
#: A p-value from a null law free of parameters is an upper limit at this confidence.
_SAFE = 0.999
#: Statistics this close, as a share, are equal but for the error of a fit.
_TIE = 1e-9

TEST = "Anderson-Darling test"
_TOO_FEW = (
    "The fit cannot be tested{where}: that needs more distinct failure times than fitted "
    "parameters. That is no evidence for the model."
)


class Verdict(NamedTuple):
    """The test of some samples of a batch."""

    statistic: Array
    pvalue: Array
    error: float
    method: str
    guarantee: Guarantee
    notes: tuple[str, ...] = ()


UNTESTED = Verdict(np.zeros(1), np.ones(1), 0.0, "No test of fit", Guarantee.CONSERVATIVE)


def judged(statistic: Array, null: Callable[[int], Array], *, pivotal: bool) -> Verdict:
    """Rank each statistic in the sorted draws ``null(0)``, and if it is large also ``null(1)``.

    Everyone shares the default seed and so its error. A `pivotal` p-value therefore takes the
    safe end of that error (Clopper and Pearson), and is conservative for the seed itself.
    """
    beyond, runs = np.zeros(len(statistic)), np.zeros(len(statistic))
    open_ = np.ones(len(statistic), dtype=bool)
    least = np.minimum(statistic * (1 - _TIE), statistic * (1 + _TIE))
    for stage in (0, 1):
        if open_.any():
            draws = null(stage)
            beyond[open_] += len(draws) - np.searchsorted(draws, least[open_])
            runs[open_] += len(draws)
            open_ = beyond + 1 < _REFINE * (runs + 1)
    share = (beyond + 1) / (runs + 1)
    error = float(np.sqrt(share * (1 - share) / (runs + 1)).max())
    if not pivotal:
        method = f"{TEST}, by parametric bootstrap"
        return Verdict(statistic, share, error, method, Guarantee.APPROXIMATE)
    safe = beta_quantile(beyond + 1, np.maximum(runs - beyond, 1e-9), _SAFE)
    method = f"{TEST}, with its exact null law simulated"
    return Verdict(statistic, safe, error, method, Guarantee.CONSERVATIVE)


def assembled(parts: Sequence[tuple[Array, Verdict]], shape: tuple[int, ...]) -> Check:
    """One result from verdicts that each answer for the samples at their indices."""
    figures = np.empty((2, sum(len(index) for index, _ in parts)))
    for index, verdict in parts:
        figures[0, index], figures[1, index] = verdict.statistic, verdict.pvalue
    tested = [verdict for _, verdict in parts if verdict is not UNTESTED]
    notes = [note for verdict in tested for note in verdict.notes]
    skipped = sorted(int(i) for index, verdict in parts if verdict is UNTESTED for i in index)
    if skipped:
        more = f" and {len(skipped) - 1:,} more" if len(skipped) > 1 else ""
        notes.append(_TOO_FEW.format(where=f" in sample {skipped[0]}{more}" if shape else ""))
    guarantee = weakest(verdict.guarantee for _, verdict in parts)
    return Check(
        finished(figures[0], shape),
        finished(figures[1], shape),
        next((v for v in tested if v.guarantee == guarantee), UNTESTED).method,
        guarantee,
        max(verdict.error for _, verdict in parts),
        tuple(dict.fromkeys(notes)),
    )
