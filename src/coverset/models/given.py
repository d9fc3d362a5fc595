"""The forms in which users hand observations to a fit, other than arrays of numbers."""

from typing import Any

import numpy as np

from coverset.errors import DataError


def unpacked(data: Any, failed: Any, count: Any, end: Any, censoring: str) -> tuple[Any, Any, Any]:
    """`data`, `failed` and `end` as `checked_sample` and `design_of` take them."""
    if hasattr(data, "num_censored"):
        refuse_beside_scipy(failed=failed, count=count, end=end)
    return data, failed, end


def refuse_beside_scipy(**arguments: Any) -> None:
    """Refuse any argument with an entry for each row, beside a ``scipy.stats.CensoredData``."""
    for name, given in arguments.items():
        if np.ndim(given):
            raise DataError(
                f"{name}= has an entry for each row, and SciPy's CensoredData regroups its rows, "
                "so they would not match. Give the values with failed=, or use between()."
            )
