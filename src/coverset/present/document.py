"""`Document`: the answers of one analysis, which print, save and report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from coverset.core.interval import Printable
from coverset.errors import DataError
from coverset.present.contents import Contents, Result
from coverset.present.terminal import text_of


@dataclass(frozen=True, repr=False)
class Document(Contents, Printable):
    """The answers of one analysis, from `analyse` or `load`.

    It prints as the commands do, and `save` and `report` take it. Index it by a quantity's name for
    that `Result`; where there are groups, pick from `results`.

    Attributes
    ----------
    model, description
        The model, and the data with their design, in words.
    data, file
        The same as plain values, and what was read from a file.
    results
        A `Result` for each quantity and group.
    check, groups
        The test of fit; or with groups, each one's description, data and test.
    compared, families
        The results under other methods and families, and each family's test of fit.
    comparisons, verdict
        Each group beside a reference group, and the main findings in plain words.
    evidence, regions, audit
        Tests of assertions, joint regions, and the studies of a coverage audit.
    notes
        What a reader should know of the whole.

    Examples
    --------
    >>> import coverset as cs
    >>> found = cs.analyse([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})
    >>> found.model, round(found["mean"].high, 3)
    ('Normal fit', 1.96)
    """

    pictures: Callable[[], Sequence[Any]] = field(default=tuple, compare=False)
    """Lists the pictures of the report. They need the fits, so they are not stored or pickled."""

    def __getitem__(self, quantity: str) -> Result:
        found = [result for result in self.results if result.quantity == quantity]
        if len(found) != 1:
            raise DataError(f"{len(found)} results are named {quantity!r}: pick from .results.")
        return found[0]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"pictures": tuple}

    def __repr__(self) -> str:
        return text_of(self)
