"""Outcomes of two kinds are no sample from a continuous law."""

import numpy as np
import pytest

import coverset as cs

PASSED = np.random.default_rng(0).random(200) < 0.3


@pytest.mark.parametrize(
    "dist", ["normal", "logistic", "gumbel", "weibull", "lognormal", "exponential", "gamma"]
)
def test_two_values_in_many_rows_point_to_binomial(dist):
    with pytest.raises(cs.DataError, match=r"200 values are either 1 or 2.*binomial"):
        cs.fit(1 + PASSED, dist)
    with pytest.raises(cs.DataError, match="binomial"):
        cs.fit([3.5, 7, 9, 11], dist, count=[120, 80, 0, 0], failed=[1, 1, 1, 0])
    if dist != "gamma":
        with pytest.raises(cs.DataError, match="binomial"):
            cs.regress("y ~ x", {"y": 1 + PASSED, "x": np.arange(200)}, dist)


@pytest.mark.parametrize(
    ("y", "dist"),
    [([0, 0, 1, 0, 1, 1], "logistic"), ([1, 1, 2, 1, 2, 2], "logistic"), (PASSED[:6], None)],
)
def test_a_few_coded_outcomes_are_refused_too(y, dist):
    with pytest.raises(cs.DataError, match="binomial"):
        cs.regress("y ~ x", {"y": y, "x": np.arange(6)}, dist)


def test_the_sample_of_a_batch_is_named():
    with pytest.raises(cs.DataError, match=r"In sample 1.*binomial"):
        cs.fit([np.arange(200), PASSED], "normal", axis=1)


@pytest.mark.parametrize(
    "sample",
    [
        {"data": [0, 1]},
        {"data": [0, 1, 1]},
        {"data": [8, 8, 9, 9, 9]},
        {"data": [8, 8, 9, 12, 12], "failed": [1, 1, 1, 1, 0]},
        {"data": [310, 1000], "failed": [1, 0], "count": [1, 199]},
        {"data": [1, 2, 3], "failed": [1, 1, 0], "count": [12, 18, 170]},
        {"data": np.append(PASSED, 2)},
    ],
)
def test_few_values_and_censored_samples_are_fitted(sample):
    assert cs.fit(dist="normal", **sample).title == "Normal fit"


def test_a_nonparametric_fit_takes_any_values():
    assert cs.fit(1 + PASSED, "nonparametric").quantile(0.5).estimate == 1
