"""The fit of values that come in batches, which differ at random."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coverset.core import arguments
from coverset.core.fit import Check
from coverset.core.interval import FAMILY_PARAMETER
from coverset.core.quantity import Quantity
from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.files.source import cell_text
from coverset.fits.ageing import Laws
from coverset.fits.derived_law import DerivedLaw
from coverset.fits.numerical import NumericalFit
from coverset.laws.family import Distribution, LocationScale
from coverset.laws.standard import Normal
from coverset.models.normal.batches import BatchModel


@dataclass(frozen=True, eq=False, repr=False)
class BatchFit(DerivedLaw, NumericalFit):
    """Values with a random batch effect. Make it with ``fit(..., batch=labels)``.

    Its quantities are those of a unit from a new batch, and are approximate. Several new units are
    each from a batch of their own. ``["between"]`` and ``["within"]`` are the standard deviations,
    of the logs in a lognormal fit.

    Examples
    --------
    >>> import coverset as cs
    >>> lots = cs.fit([1, 3, 7, 9, 13, 15], "normal", batch=list("AABBCC"))
    >>> round(lots["mean"].estimate, 3), round(lots["within"].estimate ** 2, 3)
    (8.0, 2.0)
    """

    model: BatchModel

    _parameter_call = FAMILY_PARAMETER

    @property
    def family(self) -> Distribution:
        """The family of a unit from a new batch."""
        return self.model.family

    @property
    def sample(self) -> Sample:
        """The values of all the batches."""
        values = self.family.link.forward(self.model.y)
        return Sample(values, values, self.model.count)

    @property
    def _laws(self) -> tuple[Laws, list[Any]]:
        return self.model.law, self._terms

    @property
    def _positive(self) -> bool:
        return self.family.log

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Among fits to the same data, the least is the best."""
        return float(2 * (3 - self.model.log_likelihood))

    def check(self) -> Check:
        """Test that the values within the batches follow the family, with one spread.

        Returns
        -------
        Check
            That of a regression with a mean for each batch. The batches' own law is not tested.

        Examples
        --------
        >>> import coverset as cs
        >>> lots = cs.fit([1, 3, 4, 7, 9, 8.5, 13, 15, 16], "normal", batch=list("AAABBBCCC"))
        >>> lots.check().pvalue > 0.05
        True
        """
        from coverset.fits.regression import regress

        model = self.model
        design = np.equal.outer(model.batch, np.arange(model.length)).astype(float)
        return regress(self.sample, design, self.family.name, rng=model.seed).check()

    def headline(self) -> list[Quantity]:
        return [*super().headline(), self.quantile(0.1), self.quantile(0.5), self.future()]

    @property
    def title(self) -> str:
        return f"{self.family.name.capitalize()} fit with a random batch effect"

    @property
    def description(self) -> str:
        return f"{self.sample.counted()}, in {self.model.length:,} batches"

    def facts(self) -> dict[str, Any]:
        counts = {"failed": int(self.model.count.sum()), "censored": 0}
        return counts | {"design": "complete", "declared": True, "batches": self.model.length}


def batch_fit(
    family: Any, sample: Sample, labels: Any, fixed: Any, method: str, seed: int
) -> BatchFit:
    """The fit of checked data, with a label for each row."""
    if not (isinstance(family, LocationScale) and family.law == Normal()):
        raise DataError("A random batch effect needs dist='normal' or 'lognormal'.")
    if fixed or not sample.complete or sample.entry is not None:
        raise DataError(
            "A random batch effect needs complete data, with no fixed=, entry= or rounding=. Fit "
            "each batch with by=."
        )
    texts, kept = np.array(list(map(cell_text, labels))), sample.count > 0
    arguments.refuse(texts == "", labels, "batch", "give the row a label, or remove it.")
    batch, count = np.unique(texts[kept], return_inverse=True)[1], sample.count[kept]
    if not 2 <= batch.max() + 1 < count.sum():
        raise DataError("A batch effect needs two batches or more, and two values in one of them.")
    arguments.choice(method, BatchModel.methods, "method")
    model = BatchModel(family, family.working(sample.lower[kept]), batch, count, seed)
    if model.source.squares[0] <= 1e-26 * (count @ model.y**2):
        raise DataError(model.no_peak)
    return BatchFit(model, method)
