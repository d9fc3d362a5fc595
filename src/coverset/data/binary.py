"""Outcomes of two kinds, such as pass and fail, which no continuous law describes."""

import numpy as np

from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.numerics.arrays import some

#: Up to three values are often two distinct ones, whatever they are.
_FEW = 4
#: Even rounded to a whole sd, this many normal values fall on two in 1 sample of 2,000 at most.
_MANY = 20
_GLANCE = 8


def refuse_binary(sample: Sample, *, suspected: bool = False) -> None:
    """Refuse a complete sample that has only two distinct values, too often for chance.

    That is from 20 units on; or from 4 if the values are 0 and 1, or are `suspected` of being
    codes. A censored unit is an outcome of a third kind, so a censored sample always passes.
    """
    if _plainly_not(sample):
        return
    values, present = sample.lower, sample.count > 0
    low = values.min(axis=-1, where=present, initial=np.inf, keepdims=True)
    high = values.max(axis=-1, where=present, initial=-np.inf, keepdims=True)
    at_ends = sample.observed & ((values == low) | (values == high))
    low, high, units = low.ravel(), high.ravel(), np.ravel(sample.units(present))
    least = np.where(suspected | ((low == 0) & (high == 1)), _FEW, _MANY)
    binary = (at_ends | ~present).all(axis=-1) & (low < high) & (units >= least)
    if some(binary):
        at = int(binary.argmax())
        where = f"In sample {at}, all" if sample.batched else "All"
        raise DataError(
            f"{where} {units[at]:,.0f} values are either {low[at]:.15g} or {high[at]:.15g}, and "
            "no continuous law describes outcomes of two kinds. Count one kind and use binomial, "
            "or a binomial regression. If they are rounded measurements, give more digits, or "
            "give each value's rounding interval with between()."
        )


def _plainly_not(sample: Sample) -> bool:
    """Whether a glance at the first rows clears the sample, as it does most, in a microsecond."""
    if sample.repeats is None and (not sample.complete or sample.lower.shape[-1] < _FEW):
        return True
    if sample.batched:
        return False
    head = sample.lower[:_GLANCE].tolist()
    if sample.repeats is None:
        return len(set(head)) > 2
    rows = zip(
        head, sample.upper[:_GLANCE].tolist(), sample.repeats[:_GLANCE].tolist(), strict=True
    )
    kinds = {(low, high) for low, high, units in rows if units}
    return len(kinds) > 2 or any(low != high for low, high in kinds)
