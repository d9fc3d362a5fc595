"""Each tail of every exact bound misses at its promised rate."""

import numpy as np
import pytest
from scipy import stats

import coverset as cs
from tests.battery import assert_rate, assert_tails
from tests.brute_force import LAWS

#: For each design, the units withdrawn at each failure.
DESIGNS = {
    "3 complete": [0] * 3,
    "10 complete": [0] * 10,
    "5 of 20": [0, 0, 0, 0, 15],
    "progressive": [3, 0, 4, 0, 0, 2],
}
FAMILIES = LAWS | {"exponential": (stats.gumbel_l, True), "t": (stats.t(5), False)}
LEVEL = 0.9


def life_tests(name, withdrawn, runs, fixed=None):
    """Fits to `runs` tests with μ = 0 and σ = 1, the law, its map to the data, and a generator."""
    law, log = FAMILIES[name]
    rng, withdrawn = np.random.default_rng(len(withdrawn)), np.array(withdrawn)
    at_risk = np.cumsum((withdrawn + 1)[::-1])[::-1]
    # Between failures, the cumulative hazard grows by an exponential over the number at risk.
    y = law.isf(np.exp(-np.cumsum(rng.exponential(size=(runs, len(at_risk))) / at_risk, axis=1)))
    link = np.exp if log else np.asarray
    count = np.append(np.ones(len(at_risk)), withdrawn[withdrawn > 0])
    fit = cs.fit(
        link(np.hstack([y, y[:, withdrawn > 0]])),
        law if name == "t" else name,
        failed=np.arange(len(count)) < len(at_risk),
        count=count,
        censoring="type2",
        fixed=fixed,
        axis=1,
    )
    return fit, law, link, rng


def assert_exact(quantity, truth):
    found = quantity.interval(LEVEL)
    assert found.guarantee == "exact"
    assert_tails(found.low, found.high, truth, LEVEL, "exact")


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_and_design(name, design):
    runs = {"weibull": 5000, "exponential": 5000, "t": 250}.get(name, 600)
    fit, law, link, rng = life_tests(name, DESIGNS[design], runs)
    assert_exact(fit.quantile(0.1), link(law.ppf(0.1)))
    if fit.family.scale:
        assert_exact(fit[fit.family.scale], 1.0)
    if runs > 600 or design == "5 of 20":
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
    fit, law, link, rng = life_tests(name, withdrawn, 2000, fixed)
    assert_exact(fit.quantile(0.1), link(law.ppf(0.1)))
    assert_exact(fit.quantile(0.9), link(law.ppf(0.9)))
    assert_exact(fit.survival(link(0.5)), law.sf(0.5))
    assert_exact(fit.future(), link(law.rvs(size=2000, random_state=rng)))


@pytest.mark.parametrize(
    ("name", "design", "fixed", "runs"),
    [
        ("weibull", "10 complete", None, 300),
        ("normal", "3 complete", None, 300),
        ("exponential", "5 of 20", None, 300),
        ("normal", "10 complete", {"sd": 1}, 2000),
        ("weibull", "5 of 20", {"scale": 1}, 1000),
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
    hours = np.sort(np.random.default_rng(5).weibull(2, (600, 20)))
    stopped = np.minimum(hours, hours[:, [7]])
    fit = cs.fit(stopped, "weibull", failed=np.arange(20) < 8, censoring="type2", axis=1)
    assert_exact(fit.next_failure(), hours[:, 8])
