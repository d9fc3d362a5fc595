"""What `cs.fit` takes in place of a file."""

import numpy as np
import pytest
from scipy import stats

import coverset as cs


@pytest.mark.parametrize(
    "beside", [{"count": [50, 1, 1, 20, 1]}, {"end": [100, 600, 600, 400, 600]}]
)
def test_scipys_regrouped_rows_take_no_argument_by_row(beside):
    data = stats.CensoredData.right_censored([100, 200, 300, 400, 500], [1, 0, 0, 1, 0])
    with pytest.raises(cs.DataError, match="regroups"):
        cs.fit(data, "weibull", **beside)


def test_scipys_rows_take_one_end_for_all():
    data = stats.CensoredData.right_censored([500, 200, 300], [1, 0, 0])
    assert cs.fit(data, "weibull", end=500).description.startswith("2 failed, 1 suspended")


def test_returns_found_at_inspections_are_failures():
    returns = cs.between([0, 1, 2, 3], [1, 2, 3, np.inf])
    assert cs.fit(returns, "weibull", count=[9, 60, 87, 4000]).description.startswith(
        "156 failed (9 left-censored, 147 in intervals), 4,000 suspended;"
    )
