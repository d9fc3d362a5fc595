"""Fits side by side: the mapping that ``by=`` gives, and the test that they share a parameter."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from coverset.core.arguments import Side
from coverset.core.curve import Certain
from coverset.core.fit import Check, UnknownNameError
from coverset.core.guarantee import Guarantee
from coverset.core.interval import Printable
from coverset.core.quantity import Quantity
from coverset.errors import DataError, NotOfferedError
from coverset.files.source import cell_text
from coverset.fits.common_shape import CommonShapeFit
from coverset.fits.groups import Part

if TYPE_CHECKING:
    import pandas as pd


def same_value(each: Sequence[Quantity]) -> Check:
    """The test that independent quantities are equal. Of two, it is their ratio or difference."""
    if len(each) < 2:
        raise DataError("There is only one group, and so nothing to compare.")
    if isinstance(each[0].curve, Certain) or each[0]._node_key == each[1]._node_key:
        raise NotOfferedError(f"The {each[0].name} was assumed to be the same, and is not tested.")
    positive = each[0]._range()[0].item() >= 0
    if len(each) == 2:
        apart = each[1] / each[0] if positive else each[1] - each[0]
        kind = "ratio" if positive else "difference"
        pvalue = apart.plausibility(1.0 * positive)
        return Check(apart.estimate, pvalue, f"Their {kind}, by {apart.method}", apart.guarantee)
    # Cochran's Q, with each group's own normal score in place of Wald's.
    estimates = np.array([one.estimate for one in each])
    ends = np.clip(np.log(np.maximum(estimates, 1e-300)) if positive else estimates, -600, 600)
    tried, statistic = np.linspace(ends.min(), ends.max(), 33), np.inf
    for _ in range(3):
        values = np.exp(tried) if positive else tried
        total = sum(
            special.ndtri(np.maximum(one.plausibility(values), 1e-300) / 2) ** 2 for one in each
        )
        best, statistic = int(np.argmin(total)), min(statistic, float(np.min(total)))
        tried = np.linspace(tried[max(best - 1, 0)], tried[min(best + 1, 32)], 33)
    pvalue = float(special.chdtrc(len(each) - 1, statistic))
    return Check(statistic, pvalue, "Cochran's Q of each group's own test", Guarantee.APPROXIMATE)


def _text(label: Any) -> Any:
    return tuple(map(cell_text, label)) if isinstance(label, tuple) else cell_text(label)


@dataclass(frozen=True, eq=False, repr=False)
class GroupFits(Printable, Mapping[Any, Any]):
    """A fit for each group, by its label and in the order of the rows. See ``fit(..., by=)``.

    Quantities of two groups combine: ``fits["new"].quantile(0.1) / fits["old"].quantile(0.1)``.
    `plot` draws all the groups together, and `report` and `save` compare each with the first.

    Examples
    --------
    >>> import coverset as cs
    >>> lots = cs.fit([1, 2, 6, 4, 5, 9], "normal", by=list("AAABBB"))
    >>> list(lots), round((lots["B"]["mean"] - lots["A"]["mean"]).estimate, 3)
    (['A', 'B'], 3.0)
    """

    _parts: Mapping[Any, Part]

    @property
    def aic(self) -> float:
        """Akaike's information criterion, of all the groups together."""
        fits = list(self.values())
        return float(
            sum(one.aic for one in fits[: 1 if isinstance(fits[0], CommonShapeFit) else None])
        )

    def __getitem__(self, label: Any) -> Any:
        found = self._parts.get(label)
        found = found or next(
            (p for key, p in self._parts.items() if _text(key) == _text(label)), None
        )
        if found is None:
            known = ", ".join(map(repr, list(self)[:20]))
            raise UnknownNameError(f"There is no group {label!r}. The groups are {known}.")
        return found.fit

    def __iter__(self) -> Iterator[Any]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def summary(self, level: float = 0.95, side: Side = "both") -> "pd.DataFrame":
        """Each group's `Fit.summary` in one data frame. Each interval has its level by itself.

        Parameters
        ----------
        level
            The confidence, strictly between 0 and 1.
        side
            ``"both"``, or ``"lower"`` or ``"upper"`` for one limit.

        Returns
        -------
        pandas.DataFrame
            Its index is the group and then the quantity.

        Examples
        --------
        >>> import coverset as cs
        >>> lots = cs.fit([1, 2, 6, 4, 5, 9], "normal", by=list("AAABBB"))
        >>> round(float(lots.summary().loc[("B", "mean"), "estimate"]), 3)
        6.0
        """
        import pandas as pd

        names = list(next(iter(self._parts.values())).members[0].group or ["group"])
        return pd.concat({key: fit.summary(level, side) for key, fit in self.items()}, names=names)

    def same(self, name: Any) -> Check:
        """Test that all the groups share a parameter. A small p-value says that they do not.

        For two groups the test has the guarantee of their ratio, and so is exact for the shapes of
        complete or Type-II samples. For more groups it is approximate.

        Parameters
        ----------
        name
            The parameter, such as ``"shape"``.

        Returns
        -------
        Check
            For two groups its statistic is the ratio of the second to the first, or for a
            parameter of either sign the difference.

        Raises
        ------
        DataError
            If there is one group only, or the parameter is fixed or was taken to be common.

        Examples
        --------
        >>> import coverset as cs
        >>> lots = cs.fit([1, 2, 6, 4, 5, 9], "normal", by=list("AAABBB"))
        >>> round(lots.same("sd").pvalue, 3)
        1.0
        """
        return same_value([fit[name] for fit in self.values()])

    def __repr__(self) -> str:
        return "\n".join(f"{label!r}: {fit!r}" for label, fit in self.items())
