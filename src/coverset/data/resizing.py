"""The design of a sample, at another number of units."""

import numpy as np

from coverset.data.design import Design
from coverset.data.sample import Sample
from coverset.numerics.arrays import Array


def resized(sample: Sample, design: Design, units: int) -> Sample:
    """The same rows with counts in the same proportions, for `units` in all.

    A test stopped at failures keeps its share of failures, and at least two of them.
    """
    order = np.argsort(sample.lower, kind="stable")
    count, result = sample.count[order], np.empty(len(order))
    if design.kind == "type2":
        failed = count * sample.observed[order]
        failures = max(2, round(units * failed.sum() / count.sum()))
        result[order] = _scaled(failed, failures) + _scaled(count - failed, units - failures)
    else:
        result[order] = _scaled(count, units)
    return Sample(sample.lower, sample.upper, result, sample.entry)


def _scaled(count: Array, total: int) -> Array:
    """Rounding the running sums keeps the total, and never empties the first row."""
    return np.diff(np.ceil(np.cumsum(count) * total / count.sum()), prepend=0.0)
