"""One sample, or a batch of samples: from the arguments of `coverset.fit` to its fit."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from coverset.core import arguments
from coverset.core.arguments import DEFAULT_SEED, Seed
from coverset.data.binary import refuse_binary
from coverset.data.design import design_of
from coverset.data.recorded import Recorded
from coverset.data.rounding import TO_ZERO, as_declared
from coverset.data.sample import checked_sample
from coverset.fits.given import unpacked
from coverset.fits.sample import SampleFit
from coverset.models.registry import NONPARAMETRIC, entry_of

if TYPE_CHECKING:
    from coverset.fits.nonparametric import NonparametricFit


def fit_sample(
    data: Any,
    dist: Any,
    failed: Any = None,
    count: Any = None,
    fixed: Mapping[str, float] | None = None,
    censoring: str = "auto",
    end: Any = None,
    schedule: Any = None,
    rounding: str = "auto",
    method: str = "auto",
    axis: int | None = None,
    rng: Seed = DEFAULT_SEED,
) -> "SampleFit | NonparametricFit":
    """As `coverset.fit`, with no groups and no failure modes."""
    entry = None if isinstance(dist, str) and dist.lower() == NONPARAMETRIC else entry_of(dist)
    positive = entry is not None and entry.family.log
    if isinstance(data, Recorded):
        data, rounding = data.pooled(), data.rounding(rounding)
    data, failed, end = unpacked(data, failed, count, end, censoring)
    sample = checked_sample(
        data, failed=failed, count=count, axis=axis, positive=positive, zeros=rounding in TO_ZERO
    )
    if entry is not None:
        refuse_binary(sample)
    design = design_of(sample, censoring, end, schedule)
    sample, design = as_declared(sample, design, rounding, positive=positive)
    seed = arguments.seed(rng)
    if entry is None:
        from coverset.fits.nonparametric import nonparametric_fit

        return nonparametric_fit(sample, design, fixed, method)
    known = entry.family.known(fixed)
    arguments.choice(method, entry.model.methods, "method")
    return SampleFit(
        entry.model.of(entry.family, sample, design, known, seed).under(method), method
    )
