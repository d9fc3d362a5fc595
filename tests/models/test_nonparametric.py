"""Distribution-free bounds, against enumeration, the binomial law and simulation."""

from fractions import Fraction
from itertools import combinations
from math import comb

import numpy as np
import pytest
from scipy import stats

import coverset as cs
from tests.battery import assert_coherent, assert_rate, assert_same, assert_tails


def fit(data, **options):
    return cs.fit(data, "nonparametric", **options)


def ranks(n):
    return fit(np.arange(1, n + 1))


@pytest.mark.parametrize(
    ("n", "level"), [(9, 0.9), (19, 0.95), (99, 0.99), (2, 2 / 3), (4, 0.8), (999_999, 0.999999)]
)
def test_a_level_that_is_met_exactly_is_not_lost_to_rounding(n, level):
    assert ranks(n).future().interval(level, "upper").high == n
    assert ranks(n).future().interval(level, "lower").low == 1
    short = ranks(n - 1).future().interval(level, "upper")
    assert short.high == np.inf
    assert f"at least {n:,} observations" in short.notes[0]


@pytest.mark.parametrize(("side", "needed"), [("upper", 59), ("lower", 59), ("both", 93)])
def test_wilks_sample_sizes(side, needed):
    assert f"at least {needed} observations" in ranks(8).tolerance(0.95, 0.95, side).notes[0]
    assert tuple(ranks(needed - 1).tolerance(0.95, 0.95, side)) == (-np.inf, np.inf)
    expected = (-np.inf if side == "upper" else 1, np.inf if side == "lower" else needed)
    assert tuple(ranks(needed).tolerance(0.95, 0.95, side)) == expected


@pytest.mark.parametrize("n", [1, 2, 5, 23, 60])
@pytest.mark.parametrize("p", ["0.1", "0.5", "0.75"])
@pytest.mark.parametrize("level", ["0.5", "0.75", "0.9", "0.96875", "0.99"])
def test_quantile_ranks_against_exact_sums(n, p, level):
    share = Fraction(p)
    below = np.cumsum([comb(n, j) * share**j * (1 - share) ** (n - j) for j in range(n)])
    rank = sum(below <= 1 - Fraction(level))
    assert ranks(n).quantile(float(p)).interval(float(level), "lower").low == (rank or -np.inf)
    upper = ranks(n).quantile(float(1 - share)).interval(float(level), "upper")
    assert upper.high == (n + 1 - rank if rank else np.inf)


@pytest.mark.parametrize(("n", "m", "order"), [(9, 3, 2), (5, 7, 1), (11, 4, 4)])
@pytest.mark.parametrize("level", ["0.5", "0.8", "0.9"])
def test_future_ranks_against_enumeration(n, m, order, level):
    old_below = np.array(list(combinations(range(n + m), m))) - np.arange(m)
    allowed = (1 - Fraction(level)) * len(old_below)
    rank = sum(int((old_below[:, order - 1] < j).sum()) <= allowed for j in range(1, n + 1))
    assert ranks(n).future(m, order).interval(float(level), "lower").low == (rank or -np.inf)
    outside = [(old_below[:, 0] < j) | (old_below[:, -1] > n - j) for j in range(1, n + 1)]
    rank = sum(int(missed.sum()) <= allowed for missed in outside)
    expected = (rank, n + 1 - rank) if rank else (-np.inf, np.inf)
    assert tuple(ranks(n).all_of(m, float(level))) == expected


def test_large_samples_against_scipy():
    n = 300_000
    assert ranks(n).quantile(0.01).interval().low == stats.binom.ppf(0.025, n, 0.01)
    low = ranks(n).future(2000, 300).interval().low
    assert (
        stats.betabinom.cdf(low - 1, n, 300, 1701) <= 0.025 < stats.betabinom.cdf(low, n, 300, 1701)
    )


def test_survival_is_clopper_and_pearsons():
    found = ranks(12).survival([0, 3, 3.5, 12])
    np.testing.assert_allclose(found.estimate, [1, 0.75, 0.75, 0])
    expected = [stats.binomtest(k, 12).proportion_ci() for k in (12, 9, 9, 0)]
    np.testing.assert_allclose(np.transpose(tuple(found.interval())), expected, atol=1e-9)
    assert_coherent(found)


def test_no_failures():
    found = fit([500] * 6, failed=[0] * 6).survival(500).interval(0.9, "lower")
    assert tuple(found) == (pytest.approx(0.68129207), 1)
    assert found.guarantee == "conservative"
    mixed = fit([100, 300, 500, 500, 700], failed=[0] * 5).survival([300, 400, 800])
    np.testing.assert_allclose(mixed.interval(0.9, "lower").low, [0.1**0.25, 0.1 ** (1 / 3), 0])


def test_a_stopped_test_loses_nothing_before_its_stop():
    stopped = fit(np.minimum(np.arange(1, 61), 20), failed=np.arange(60) < 20, censoring="type2")
    assert_same(stopped.quantile(0.1), ranks(60).quantile(0.1))
    assert_same(stopped.survival(20), ranks(60).survival(20))
    median = stopped.quantile(0.5).interval()
    assert tuple(median) == (20, np.inf)
    assert "censored" in median.notes[0]


def test_risk_sets_reduce_to_ranks_before_the_first_withdrawal():
    withdrawn = fit(np.arange(1, 61), failed=np.arange(60) != 50)
    for ask in (
        lambda f: f.quantile(0.3),
        lambda f: f.survival([7, 7.5]),
        lambda f: f.future(9, 2),
    ):
        np.testing.assert_allclose(
            tuple(ask(withdrawn).interval()), tuple(ask(ranks(60)).interval())
        )
    assert withdrawn.quantile(0.3).guarantee == "approximate"


def test_estimates_under_censoring():
    times, failed = np.array([2, 3, 3, 5, 8, 9]), np.array([1, 0, 1, 1, 0, 1])
    expected = [5 / 6, 5 / 6 * 4 / 5, 2 / 3 * 2 / 3]
    np.testing.assert_allclose(fit(times, failed=failed).survival([2, 4, 6]).estimate, expected)
    mirrored = fit(cs.between(np.where(failed, -times, -np.inf), -times))
    np.testing.assert_allclose(1 - mirrored.survival([-2.5, -4, -6]).estimate, expected)
    # The likelihood is a² b (a + b), for masses a on (0, 1] and b on (1, 2].
    spans = fit(cs.between([0, 0, 1, 0], [1, 1, 2, 2]))
    assert spans.survival(1).estimate == pytest.approx(1 / 3, abs=1e-5)


def test_plausibility_agrees_with_the_intervals():
    for data in (ranks(25), fit(np.arange(25), failed=np.arange(25) % 4 > 0)):
        for quantity in (data.quantile(0.4), data.future(3, 2)):
            values = np.arange(-1, 27, 0.5)
            inside = quantity.interval(0.77).contains(values)
            np.testing.assert_array_equal(quantity.plausibility(values) > 0.23, inside)
            assert_coherent(quantity, continuous=False)


def test_counts_and_batches_are_plain_samples():
    values, count = (
        np.array([[3.0, 1, 2, 9], [4, 8, 6, 5]]),
        np.array([[9, 0, 14, 7], [1, 20, 5, 30]]),
    )
    batch = fit(values, count=count, axis=1)
    for ask in (
        lambda f: f.quantile([0.3, 0.5]),
        lambda f: f.survival([2, 5]),
        lambda f: f.future(),
    ):
        for row in range(2):
            one = ask(fit(values[row].repeat(count[row])))
            np.testing.assert_allclose(ask(batch).estimate[row], one.estimate)
            np.testing.assert_allclose(
                np.array(tuple(ask(batch).interval(0.8)))[:, row], tuple(one.interval(0.8))
            )


@pytest.mark.parametrize("design", ["complete", "type2", "time", "non-detects", "random"])
def test_coverage(design):
    rng, runs = np.random.default_rng(1), 500 if design == "random" else 6000
    lives = np.sort(rng.exponential(size=(runs, 30)))
    stops = {"type2": lives[:, 17, None], "time": 0.9, "random": rng.exponential(2, lives.shape)}
    stop = stops.get(design, np.inf)
    data = cs.between(np.minimum(lives, stop), np.where(lives <= stop, lives, np.inf))
    if design == "non-detects":
        limit = rng.choice([0.1, 0.3], lives.shape)
        data = cs.between(np.where(lives < limit, -np.inf, lives), np.maximum(lives, limit))
    batch, fresh = fit(data, axis=1), np.sort(rng.exponential(size=(runs, 3)))
    for quantity, truth in (
        (batch.quantile(0.4), -np.log(0.6)),
        (batch.survival(0.7), np.exp(-0.7)),
        (batch.future(3, 2), fresh[:, 1]),
    ):
        assert quantity.guarantee == ("approximate" if design == "random" else "conservative")
        assert_tails(*quantity.interval(0.8), truth, 0.8, "conservative")
    low, high = batch.tolerance(0.6, 0.8)
    assert_rate((stats.expon.cdf(high) - stats.expon.cdf(low) < 0.6).sum(), runs, 0.2, at_most=True)
    low, high = batch.all_of(3, 0.6)
    assert_rate(((fresh[:, 0] < low) | (fresh[:, 2] > high)).sum(), runs, 0.4, at_most=True)


def test_what_needs_a_family_is_refused():
    for ask in (ranks(5).mean, ranks(5).check, lambda: fit([1, 2], fixed={"shape": 1})):
        with pytest.raises(cs.DataError, match="nonparametric"):
            ask()


def test_equal_values_are_refused():
    with pytest.raises(cs.DataError, match="rounding"):
        cs.fit([50, 50, 50, 50], "nonparametric")


def test_ends_on_one_tied_value_warn_of_rounding():
    tied, spread = (cs.fit(x, "nonparametric") for x in ([49, *[50] * 20, 51], range(22)))
    for ask in (lambda fit: fit.quantile(0.5).interval(0.9), lambda fit: fit.tolerance(0.5, 0.9)):
        assert "rounding" in ask(tied).notes[0]
        assert not ask(spread).notes
