"""One sample, or a batch of samples: from the arguments of `coverset.fit` to its fit."""

from collections.abc import Mapping
from typing import Any

from coverset.core import arguments
from coverset.core.arguments import DEFAULT_SEED, Seed
from coverset.data.binary import refuse_binary
from coverset.data.design import design_of, with_entry
from coverset.data.recorded import Recorded
from coverset.data.rounding import TO_ZERO, as_declared
from coverset.data.sample import checked_sample
from coverset.errors import DataError
from coverset.fits.given import unpacked
from coverset.fits.sample import SampleFit
from coverset.models.registry import Entry, model_of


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
    entry: Any = None,
    defective: bool = False,
    batch: Any = None,
) -> Any:
    """As `coverset.fit`, with no groups and no failure modes."""
    found = model_of(dist, defective, fixed)
    family = found.family if isinstance(found, Entry) else found
    positive = family is not None and family.log
    if isinstance(data, Recorded):
        data, rounding = data.pooled(), data.rounding(rounding)
        batch = data.batches if batch is None else batch
    data, failed, end = unpacked(data, failed, count, end, censoring)
    sample = checked_sample(
        data,
        failed=failed,
        count=count,
        axis=axis,
        positive=positive,
        zeros=rounding in TO_ZERO,
        entry=entry,
    )
    if family is not None:
        refuse_binary(sample)
    design = with_entry(sample, design_of(sample, censoring, end, schedule))
    sample, design = as_declared(sample, design, rounding, positive=positive)
    seed = arguments.seed(rng)
    if batch is not None:
        from coverset.fits.batches import batch_fit

        return batch_fit(family, sample, batch, fixed, method, seed)
    if found is None:
        from coverset.fits.nonparametric import nonparametric_fit

        if sample.entry is not None:
            raise DataError("Delayed entry needs a family, such as 'weibull'.")
        return nonparametric_fit(sample, design, fixed, method)
    if not isinstance(found, Entry):
        from coverset.fits.general import general_fit

        return general_fit(found, sample, design, fixed, method, seed)
    known = found.family.known(fixed)
    arguments.choice(method, found.model.methods, "method")
    return SampleFit(
        found.model.of(found.family, sample, design, known, seed).under(method), method
    )
