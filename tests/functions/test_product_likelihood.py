"""Functions that go by the likelihood of all the data together."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import coverset as cs
from tests.battery import assert_coherent, assert_rate, assert_same

OLD, NEW = np.array([41.0, 58, 66, 90]), np.array([77.0, 103, 131, 160, 98, 204])
Z = stats.norm.isf(0.025)


def b10_ratio(new=NEW, old=OLD, **options):
    return cs.fit(new, "weibull", **options).quantile(0.1) / cs.fit(
        old, "weibull", **options
    ).quantile(0.1)


def survivors(units, **options):
    return cs.fit([200], "weibull", failed=[0], count=[units], **options)


def test_the_likelihood_ratio_agrees_with_an_independent_search():
    found = b10_ratio(method="likelihood")
    np.testing.assert_allclose(
        [found.estimate, *found.interval()], [1.80070, 0.672467, 5.54650], 1e-5
    )
    assert_coherent(found, tolerance=1e-5)


def test_wald_is_the_delta_method_on_the_log_scale():
    each = [cs.fit(one, "weibull", method="wald").quantile(0.1).interval() for one in (NEW, OLD)]
    half = np.hypot(*(np.log(one.high / one.low) / 2 for one in each))
    ends = 1.80070 * np.exp([-half, half])
    np.testing.assert_allclose(tuple(b10_ratio(method="wald").interval()), ends, rtol=1e-5)


@pytest.mark.parametrize("old", [OLD, np.append(OLD, [52, 73])], ids=["calibrated", "r*"])
def test_the_default_is_coherent_and_has_no_unit(old):
    found = b10_ratio(old=old)
    assert found.guarantee == "approximate"
    assert ("r*" in found.method) == (len(old) > 4)
    assert_coherent(found, tolerance=1e-4)
    assert_same(found, b10_ratio(1e9 * NEW[::-1], 1e3 * old), factor=1e6, rtol=1e-3)


def test_calibration_recovers_an_exact_interval():
    """With a third mean that is all but known, two exponential means still have their F law."""
    new, old = cs.fit(NEW[:3], "exponential"), cs.fit(OLD, "exponential")
    known = cs.binomial(5 * 10**8, 10**9)["p"]
    found = (new["mean"] / old["mean"] * 2 * known).interval()
    tails = stats.f.sf(NEW[:3].mean() / OLD.mean() / np.array(tuple(found)), 6, 8)
    assert "simulation" in found.method
    np.testing.assert_allclose(tails, [0.025, 0.975], atol=0.006)


def test_r_star_keeps_each_tail_with_five_failures_each():
    rng, runs, missed = np.random.default_rng(3), 250, np.zeros(2)
    truth = (-np.log(0.9)) ** (1 - 1 / 3)
    for _ in range(runs):
        lives = (np.sort(rng.weibull(shape, 20)) for shape in (1, 3))
        pair = (one.clip(max=one[4]) for one in lives)
        low, high = b10_ratio(*pair, failed=np.arange(20) < 5, censoring="type2").interval()
        missed += truth < low, truth > high
    for misses in missed:
        assert_rate(misses, runs, 0.035, at_most=True)


def test_a_new_design_with_no_failure():
    old = cs.fit(OLD, "weibull").quantile(0.1)
    found = (survivors(60).quantile(0.1) / old).interval()
    # Its B10 can lie just past the end of the test, so the ratio is bounded through the old B10.
    assert found.low == pytest.approx(200 / old.interval().high, rel=0.03)
    assert found.high == np.inf
    assert "no unit has failed" in found.notes[-1]
    # Of 20 units, all survive with the chance 0.9**20 = 0.12 under a B10 as low as one likes.
    assert tuple((survivors(20).quantile(0.1) / old).interval()) == (0, np.inf)
    known = survivors(20, fixed={"shape": 2}).quantile(0.1)
    assert 0 < (known / old).interval().low <= known.interval().low / old.estimate


def test_a_component_with_no_failure_says_nothing_past_its_test():
    pump = cs.fit(NEW, "lognormal", method="likelihood").survival(100)
    valve = cs.fit([95], "lognormal", failed=[0], count=[30], method="likelihood").survival(100)
    assert tuple((pump * valve).interval()) == pytest.approx((0, pump.interval().high), abs=1e-4)


def test_a_lone_failure_at_the_end_still_bounds_a_system():
    lone = cs.fit([50, 80, 120], "weibull", failed=[0, 0, 1], count=[20, 20, 1])
    low, high = (lone.survival(40) * cs.binomial(45, 50)["p"]).interval()
    # It can be no closer than the count's own interval, nor wider than Bonferroni's.
    own = stats.binomtest(45, 50).proportion_ci(0.975)
    assert own.low * 0.0125 ** (1 / 41) < low < stats.binomtest(45, 50).proportion_ci(0.9).low
    assert 0.9 < high < own.high


def test_a_denominator_that_could_be_zero_opens_both_ends():
    top = cs.fit(NEW, "normal", method="likelihood")["mean"]
    bottom = cs.fit([-1, 2, 3, 0.5], "normal", method="likelihood")["mean"]
    assert tuple((top / bottom).interval()) == (-np.inf, np.inf)


def test_the_search_finds_the_cheapest_way_for_a_system_to_fail():
    """With no failure, the p-value is the greatest chance of that: one pair takes the blame."""
    sizes = {"a": 10, "b": 10, "c": 30, "d": 30}
    parts = {name: cs.binomial(n, n)["p"] for name, n in sizes.items()}
    found = cs.system("series(parallel(c, d), parallel(a, b))", parts).interval(0.9, "lower")
    assert found.low == pytest.approx(1 - (1 - 0.1 ** (1 / 20)) ** 2, rel=1e-6)


def test_a_corner_in_the_function():
    fit = cs.fit(NEW, "normal", method="likelihood")
    index = np.minimum(300 - fit["mean"], fit["mean"] + 40) / (3 * fit["sd"])
    mean, sd = np.meshgrid(np.linspace(60, 200, 1500), np.linspace(20, 110, 1500))
    drop = stats.norm.logpdf(NEW, NEW.mean(), NEW.std()).sum() + 6 * np.log(sd * np.sqrt(2 * np.pi))
    drop += 6 * (NEW.var() + (NEW.mean() - mean) ** 2) / (2 * sd**2)
    values = (np.minimum(300 - mean, mean + 40) / (3 * sd))[drop < Z**2 / 2]
    np.testing.assert_allclose(tuple(index.interval()), [values.min(), values.max()], rtol=3e-3)


def test_fits_of_any_kind_combine():
    own = cs.model(
        lambda rate, t: np.log(rate) - rate * t,
        lambda rate, rng: rng.exponential(1 / rate, 4),
        OLD,
        support={"rate": (0, None)},
        method="likelihood",
    )
    growth = cs.power_law([4, 11, 38, 60, 149, 210], method="likelihood")["shape"]
    valve = cs.binomial(18, 20)["p"]

    def drop(x):
        rate, shape, p = np.exp(x[0]), np.exp(x[1]), special.expit(x[2])
        ratios = np.array([rate * OLD.mean(), shape / growth.estimate])
        counted = stats.binom.logpmf(18, 20, 0.9) - stats.binom.logpmf(18, 20, p)
        return [4, 6] @ (ratios - 1 - np.log(ratios)) + counted

    def end(sign):
        found = optimize.minimize(
            lambda x: sign * (x[0] + x[1] + special.log_expit(x[2])),
            [-4, -0.5, 2],
            constraints={"type": "ineq", "fun": lambda x: Z**2 / 2 - drop(x)},
            tol=1e-10,
        )
        return np.exp(sign * found.fun)

    np.testing.assert_allclose(
        tuple((own["rate"] * growth * valve).interval()), [end(1), end(-1)], 1e-3
    )


def test_a_large_sample_beside_a_small_one():
    large = cs.fit(100 * np.random.default_rng(0).weibull(2, 20_000), "weibull").quantile(0.1)
    small = cs.fit(OLD, "weibull").quantile(0.1)
    found = (small / large).interval()
    tails = small.plausibility(np.array(tuple(found)) * large.estimate)
    np.testing.assert_allclose(tails / 2, 0.025, atol=3 * found.simulation_error)


@pytest.mark.parametrize("units", [31, 33, 35])
def test_a_ratio_is_unbounded_where_a_flat_law_explains_no_failure(units):
    assert 0.9**units > 0.025
    new = cs.fit([1000] * units, "weibull", failed=[0] * units)
    old = cs.fit([41, 58, 66, 90], "weibull")
    assert tuple((new.quantile(0.1) / old.quantile(0.1)).interval()) == (0, np.inf)
    assert tuple((new["shape"] / old["shape"]).interval()) == (0, np.inf)


def test_one_failure_bounds_a_ratio_no_better_than_its_own_quantity():
    new = cs.fit([870, 1000], "weibull", failed=[1, 0], count=[1, 7])
    old = cs.fit([110, 180, 260, 300, 420, 510], "weibull")
    assert new.quantile(0.1).interval().low == 0
    assert (new.quantile(0.1) / old.quantile(0.1)).interval().low == 0


def test_the_plausibility_of_a_system_with_a_sparse_part_agrees_with_its_interval():
    sparse = cs.fit([1000], "weibull", failed=[0], count=[30]).survival(700)
    whole = sparse * cs.binomial(12, 20)["p"]
    assert whole.plausibility(list(whole.interval())) == pytest.approx([0.05, 0.05], abs=1e-3)
