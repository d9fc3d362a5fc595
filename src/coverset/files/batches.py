"""A column of batches that differ, whose values are no sample of independent units."""

import re

import numpy as np
from scipy import special

from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.files import words
from coverset.files.request import IN_PYTHON
from coverset.numerics.arrays import Array, distinct

#: Batches are asked about below this p-value. A stricter test would pass too many that differ.
_DIFFER = 0.1


def is_batch(name: str) -> bool:
    """Whether a header names batches, as ``Lot no.`` does."""
    return bool(re.search(r"\b(batch|lot|heat)( (id|no|nr|number|name))?$", words.header_key(name)))


def refuse_differing(source: str, name: str, sample: Sample, cells: tuple[Array, Array]) -> None:
    """Refuse if batches differ within their groups, by an analysis of variance of the ranks.

    `cells` are each row's group and batch. A censored value is ranked as it was recorded.
    """
    values = np.where(sample.lower > -np.inf, sample.lower, sample.upper)
    place, count = np.unique(values, return_inverse=True)[1], sample.count
    units = np.bincount(place, count)
    ranks = (units.cumsum() - units / 2)[place]

    def within(cell: Array) -> tuple[float, int]:
        sizes = np.bincount(cell, count)
        means = np.bincount(cell, count * ranks) / np.maximum(sizes, 1)
        return count @ (ranks - means[cell]) ** 2, int(np.count_nonzero(sizes))

    (pooled, groups), (apart, batches) = within(cells[0]), within(distinct(*cells)[1])
    freedom = batches - groups, count.sum() - batches
    if min(freedom) < 1 or not pooled > apart:
        return
    if (pvalue := special.betainc(freedom[1] / 2, freedom[0] / 2, apart / pooled)) < _DIFFER:
        raise DataError(
            f"{source}: The batches in column {name!r} seem to differ (p = {pvalue:.2g}), and "
            f"bounds that ignore that would be too narrow. For a unit from a new batch give "
            f"--batch {name!r}, in a normal or lognormal fit. For each batch give --by {name!r}. "
            f"To pool them all the same, give --ignore {name!r}.{IN_PYTHON}"
        )
