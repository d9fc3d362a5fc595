"""Each tail of every exact bound misses at its promised rate."""

import numpy as np
import pytest
from scipy import stats

import coverset as cs
from benchmarks.exact_coverage import DESIGNS, stopped_at_failures
from tests.battery import assert_rate, assert_tails
from tests.brute_force import LAWS

FAMILIES = LAWS | {"exponential": (stats.gumbel_l, True), "t": (stats.t(5), False)}
LEVEL = 0.9


def life_tests(name, withdrawn, runs, fixed=None):
    """Fits to `runs` tests with μ = 0 and σ = 1, the law, its map to the data, and a generator."""
    law, log = FAMILIES[name]
    rng = np.random.default_rng([len(withdrawn), list(FAMILIES).index(name)])
    y, rows = stopped_at_failures(law, withdrawn, runs, rng)
    link = np.exp if log else np.asarray
    fit = cs.fit(link(y), law if name == "t" else name, fixed=fixed, **rows)
    return fit, law, link, rng


def assert_exact(quantity, truth):
    found = quantity.interval(LEVEL)
    assert found.guarantee == "exact"
    assert_tails(found.low, found.high, truth, LEVEL, "exact")


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_and_design(name, design):
    runs = {"weibull": 5000, "exponential": 5000, "t": 120}.get(name, 400)
    fit, law, link, rng = life_tests(name, DESIGNS[design], runs)
    assert_exact(fit.quantile(0.1), link(law.ppf(0.1)))
    if fit.family.scale:
        assert_exact(fit[fit.family.scale], 1.0)
    if runs > 400 or (design == "5 of 20" and name in ("lognormal", "logistic", "gumbel")):
        assert_exact(fit[fit.family.location], 1.0 if fit.family.natural else 0.0)
        assert_exact(fit.survival(link(-1.0)), law.sf(-1.0))
        assert_exact(fit.future(), link(law.rvs(size=runs, random_state=rng)))


@pytest.mark.parametrize(
    ("name", "fixed"),
    [
        ("weibull", {"shape": 1}),
        ("weibull", {"scale": 1}),
        ("lognormal", {"sigma": 1}),
        ("normal", {"mean": 0}),
    ],
)
@pytest.mark.parametrize("withdrawn", [[4], [0, 0, 5]])
def test_a_known_parameter(name, fixed, withdrawn):
    fit, law, link, rng = life_tests(name, withdrawn, 1000, fixed)
    assert_exact(fit.quantile(0.1), link(law.ppf(0.1)))
    assert_exact(fit.quantile(0.9), link(law.ppf(0.9)))
    assert_exact(fit.survival(link(0.5)), law.sf(0.5))
    assert_exact(fit.future(), link(law.rvs(size=1000, random_state=rng)))


@pytest.mark.parametrize(
    ("name", "design", "fixed", "runs"),
    [
        ("weibull", "n = 10", None, 200),
        ("normal", "n = 3", None, 300),
        ("exponential", "5 of 20", None, 150),
        ("normal", "n = 10", {"sd": 1}, 400),
        ("weibull", "5 of 20", {"scale": 1}, 400),
    ],
)
def test_tolerance_and_several_future_values(name, design, fixed, runs):
    fit, law, link, rng = life_tests(name, DESIGNS[design], runs, fixed)
    working = np.log if link is np.exp else np.asarray
    low, high = working(tuple(fit.tolerance(0.8, 0.7)))
    assert_rate((law.cdf(high) - law.cdf(low) < 0.8).sum(), runs, 0.3)
    new = link(np.sort(law.rvs(size=(runs, 4), random_state=rng)))
    low, high = fit.all_of(4, 0.7)
    assert_rate(((new[:, 0] < low) | (new[:, -1] > high)).sum(), runs, 0.3)
    assert_exact(fit.future(of=4, order=2), new[:, 1])


def test_the_next_failure_among_the_survivors():
    hours = np.sort(np.random.default_rng(5).weibull(2, (400, 20)))
    stopped = np.minimum(hours, hours[:, [7]])
    fit = cs.fit(stopped, "weibull", failed=np.arange(20) < 8, censoring="type2", axis=1)
    assert_exact(fit.next_failure(), hours[:, 8])


def test_a_tolerance_interval_on_one_side_of_a_known_location_is_conservative():
    # The middle fifth of a Weibull lies wholly below its scale.
    fit, law, _, _ = life_tests("weibull", DESIGNS["5 of 20"], 2000, {"scale": 1})
    found = fit.tolerance(0.2, 0.7)
    assert found.guarantee == "conservative"
    low, high = np.log(tuple(found))
    assert_rate((law.cdf(high) - law.cdf(low) < 0.2).sum(), 2000, 0.3, at_most=True)
    assert_rate(((low > law.ppf(0.4)) | (high < law.ppf(0.6))).sum(), 2000, 0.3)
