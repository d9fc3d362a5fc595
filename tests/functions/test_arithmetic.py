"""Arithmetic on quantities: functions of one, what is shared, and what is refused."""

import math
import operator
import pickle
from functools import reduce

import numpy as np
import pytest
from scipy import special, stats

import coverset as cs
from tests.battery import assert_coherent

X = np.array([77.0, 103, 131, 160, 98, 204])
NORMAL, LIFE = cs.fit(X, "normal"), cs.fit(X, "weibull")
STUDENT = np.array(stats.t.interval(0.95, 5, X.mean(), stats.sem(X)))
SD = X.std(ddof=1) * np.sqrt(5 / stats.chi2.ppf([0.975, 0.025], 5))


@pytest.mark.parametrize(
    "function",
    [
        lambda q: 2 * q + 1,
        lambda q: 1 / q,
        lambda q: -q,
        lambda q: q**2,
        lambda q: 2 ** (q / 50),
        lambda q: np.float64(3) - np.log(q),
        lambda q: q / (1 + q),
    ],
)
def test_a_monotone_function_maps_the_set(function):
    found = function(NORMAL["sd"])
    np.testing.assert_allclose(tuple(found.interval()), np.sort(function(SD)), rtol=1e-9)
    assert found.guarantee == "exact"
    assert found.estimate == pytest.approx(function(X.std(ddof=1)))
    assert_coherent(found)


def test_a_function_for_one_number_works_where_it_is_defined():
    found = cs.derive(math.log, NORMAL["mean"])
    np.testing.assert_allclose(tuple(found.interval()), np.log(STUDENT))
    assert (found.name, found.guarantee) == ("log(mean)", "exact")


def test_a_falling_function_swaps_the_side():
    failing = (1 - cs.binomial(22, 22)["p"]).interval(0.9, "upper")
    assert tuple(failing) == pytest.approx((0, 1 - 0.1 ** (1 / 22)))


@pytest.mark.parametrize(
    ("function", "ends"),
    [
        (lambda q: 1 / q, 1 / STUDENT[::-1]),
        (lambda q: abs(q - 100), [0, STUDENT[1] - 100]),
        (lambda q: np.maximum(q, 100), [100, STUDENT[1]]),
        (lambda q: 1 / (q - 100), [-np.inf, np.inf]),
    ],
)
def test_any_other_function_of_one_quantity_is_conservative(function, ends):
    found = function(NORMAL["mean"])
    np.testing.assert_allclose(tuple(found.interval()), ends, atol=1e-7)
    assert found.guarantee == "conservative"
    if np.isfinite(ends[1]):
        assert found.plausibility(ends[1]) == pytest.approx(0.05, abs=1e-5)


def test_one_quantity_asked_for_twice_is_one_quantity():
    valve = cs.binomial(8, 10)
    twice = valve["p"] * valve["p"]
    ends = stats.binomtest(8, 10).proportion_ci()
    np.testing.assert_allclose(tuple(twice.interval()), np.square(ends))
    assert twice.interval().low < (valve["p"] * cs.binomial(8, 10)["p"]).interval().low


def test_a_known_parameter_is_a_constant():
    known = cs.fit(X, "normal", fixed={"sd": 40})
    ends = stats.norm.interval(0.95, X.mean() / 40, 6**-0.5)
    assert tuple((known["mean"] / known["sd"]).interval()) == pytest.approx(ends)


def test_arrays_broadcast():
    times, weights = np.array([0.0, 60, 120]), np.array([1.0, 2, -1])
    own, found = LIFE.survival(times).interval(), (LIFE.survival(times) * weights).interval()
    np.testing.assert_allclose(np.array(tuple(found)), np.sort(np.array(tuple(own)) * weights, 0))
    batch = cs.fit([X, 2 * X], "normal", axis=1)
    ratio = (batch["sd"] / NORMAL["sd"]).interval()
    np.testing.assert_allclose(
        ratio.high, np.array([1, 2]) * np.sqrt(stats.f.ppf(0.975, 5, 5)), rtol=1e-6
    )


def test_a_future_value_combines_only_with_itself():
    half = stats.t.ppf(0.975, 5) * X.std(ddof=1) * np.sqrt(7 / 6)
    minutes = 60 * NORMAL.future()
    assert tuple(minutes.interval()) == pytest.approx(60 * (X.mean() + np.array([-half, half])))
    for refused in (
        lambda: NORMAL.future() - LIFE.future(),
        lambda: NORMAL.future() - NORMAL.future(),
        lambda: minutes.named("minutes") / NORMAL["mean"],
        lambda: NORMAL.future() ** 2,
    ):
        with pytest.raises(cs.DataError, match="only through a monotone function of itself"):
            refused()


def test_the_cost_of_a_future_count_keeps_its_steps():
    count = cs.poisson(6, 2).future(3)
    cost = 250 * count + 10
    assert tuple(cost.interval()) == tuple(250 * end + 10 for end in count.interval())
    assert cost.plausibility([260, 300]).tolist() == [count.plausibility(1), 0]


def test_a_posterior_is_mapped_with_its_density():
    rate = cs.poisson(2).posterior(stats.expon())["rate"]
    low, high = np.log(rate).hpd()
    law = stats.loggamma(3, loc=-np.log(2))
    assert law.pdf(low) == pytest.approx(law.pdf(high), rel=1e-4)
    assert law.cdf(high) - law.cdf(low) == pytest.approx(0.95)
    with pytest.raises(cs.DataError, match="posterior quantity combines only"):
        rate * LIFE["shape"]


def test_nonparametric_quantities_get_a_bonferroni_box():
    first, second = (cs.fit(np.arange(1, 21) * k, "nonparametric").quantile(0.5) for k in (3, 1))
    (a, b), (c, d) = first.interval(0.975), second.interval(0.975)
    found = (first / second).interval()
    assert (*found, found.guarantee) == (a / d, b / c, "conservative")


def test_a_long_sum_does_not_recurse():
    total = reduce(operator.add, [cs.poisson(k)["rate"] for k in range(1500)])
    assert total.estimate == sum(range(1500))


def test_a_function_pickles_with_what_it_shares():
    index = pickle.loads(pickle.dumps((300 - NORMAL["mean"]) / (3 * NORMAL["sd"])))
    low = index.interval().low
    assert special.nctdtr(5, 3 * low * 6**0.5, 3 * index.estimate * 6**0.5) == pytest.approx(0.975)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LIFE["shape"] + "1", "quantities and finite numbers"),
        (lambda: LIFE["shape"] / LIFE, "quantities and finite numbers"),
        (lambda: LIFE["shape"] * np.nan, "quantities and finite numbers"),
        (lambda: LIFE.survival([1, 2]) * LIFE.survival([1, 2, 3]), "do not broadcast"),
        (lambda: cs.derive(np.log, 3.0), "needs a quantity"),
        (lambda: cs.derive("log", LIFE["shape"]), "give a function"),
        (lambda: (LIFE.using("wald")["scale"] / NORMAL["mean"]).interval(), "use one for all"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cs.DataError, match=message):
        call()


NEAR_50 = cs.fit([49.2, 50.5, 50.9, 49.6, 49.9], "normal")["mean"]


@pytest.mark.parametrize("unit", [1e-9, 1.0, 1e9])
def test_a_turn_is_found_at_any_scale_and_its_value_is_in_the_set(unit):
    sd = cs.fit(unit * X, "normal")["sd"]
    for square in ((sd - 40 * unit) ** 2, (1 / sd - 1 / (40 * unit)) ** 2):
        assert (square.interval().low, square.guarantee) == (0, "conservative")
        assert square.plausibility(0) == pytest.approx(sd.plausibility(40 * unit), rel=1e-4)


def test_a_turn_close_to_an_estimate_far_from_zero():
    cubic = (NEAR_50 - 50) ** 3 - (NEAR_50 - 50)
    assert tuple(cubic.interval()) == pytest.approx((-2 / 27**0.5, 2 / 27**0.5))


def test_a_pole_opens_both_ends():
    for shift in np.linspace(49.3, 50.8, 23):
        assert tuple((1 / (NEAR_50 - shift)).interval()) == (-np.inf, np.inf)
    p, q = cs.binomial(1, 4)["p"], cs.binomial(3, 6)["p"]
    assert tuple((1 / (p - q)).interval()) == (-np.inf, np.inf)
    assert tuple((q / (p - 0.2) + 1).interval()) == (-np.inf, np.inf)


def test_no_difference_between_two_counts_is_in_the_set():
    apart = abs(cs.binomial(1, 4)["p"] - cs.binomial(3, 6)["p"])
    assert apart.interval().low == 0
    assert apart.plausibility(0) > 0.3


def test_nothing_is_assumed_of_the_range_of_an_unknown_function():
    def within(x):
        return stats.norm.cdf(51, x, 0.5) - stats.norm.cdf(49, x, 0.5)

    low, high = cs.derive(within, NEAR_50).interval(side="lower")
    assert low == pytest.approx(within(NEAR_50.interval().high))
    assert high >= within(50)
    other = cs.fit([49.0, 50.1, 49.7, 49.4], "normal")["mean"]
    both = cs.derive(lambda a, b: within(a) * within(b), NEAR_50, other)
    assert 0 < both.interval().low < both.estimate < both.interval().high < 1


def test_derive_is_the_same_as_the_operators():
    a, b = LIFE["scale"], NORMAL["sd"]
    assert tuple(cs.derive(lambda x, y: x / y, a, b).interval(side="upper")) == tuple(
        (a / b).interval(side="upper")
    )
    assert cs.derive(lambda x, y: max(x / y, 0), a, b).interval().high == pytest.approx(
        (a / b).interval().high, rel=1e-3
    )


def test_an_undefined_estimate_is_not_made_up():
    assert np.isnan((cs.binomial(0, 10)["p"] / cs.binomial(0, 20)["p"]).estimate)
    with pytest.raises(cs.DataError, match="is undefined there"):
        np.sqrt(cs.fit([41, 58, 66, 90], "weibull").quantile(0.1) - 60)


def test_a_written_sum_of_means_agrees_with_one_that_is_found_by_trial():
    a, b = cs.fit([4.1, 5.3, 3.8], "normal")["mean"], cs.fit([1, 9, 4, 7], "normal")["mean"]
    found = cs.derive(lambda x, y: float(3 - 2 * x + y / 4), a, b)
    assert tuple((3 - 2 * a + b / 4).interval()) == pytest.approx(tuple(found.interval()), 1e-6)
