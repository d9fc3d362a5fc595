"""Binomial and Poisson regression, and `solve`."""

import numpy as np
import pytest
from scipy import special, stats

import coverset as cs
from tests.battery import assert_uniform
from tests.models.profiles import assert_profiled

DOSE, DEAD = np.arange(1.0, 6.0), np.array([1, 2, 3, 7, 7])
DOSES = {"dose": DOSE, "dead": DEAD}
LINKS = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}


def mean(at):
    return at.mean()


@pytest.mark.parametrize("link", LINKS)
def test_a_slope_and_a_median_dose_are_those_of_their_profiles(link):
    fit = cs.regress("dead ~ dose", DOSES, "binomial", trials=8, link=link, method="likelihood")
    law = LINKS[link]

    def log_likelihood(slope, middle):
        return stats.binom.logpmf(DEAD, 8, law.cdf(law.median() + slope * (DOSE - middle))).sum()

    assert fit.aic == pytest.approx(4 - 2 * assert_profiled(fit["dose"], log_likelihood, [1, 3]))
    assert_profiled(fit.solve("dose", mean, 0.5), lambda m, s: log_likelihood(s, m), [3, 1])


def test_a_rate_with_unequal_exposures():
    hours = np.array([1e3, 4e3, 2e3, 5e3, 3e3])
    fit = cs.regress(
        "dead ~ dose", DOSES | {"h": hours}, "poisson", exposure="h", method="likelihood"
    )

    def log_likelihood(rate, slope):
        return stats.poisson.logpmf(DEAD, hours * rate * np.exp(slope * (DOSE - 7))).sum()

    top = assert_profiled(fit.at(dose=7).mean(), log_likelihood, [0.004, 0.3])
    assert fit.aic == pytest.approx(4 - 2 * top)


def test_single_trials_and_their_counts_are_the_same_data():
    single = {"dose": DOSE.repeat(8), "dead": (np.arange(8) < DEAD[:, None]).ravel()}
    one = cs.regress("dead ~ dose", single, "binomial")["dose"].interval()
    other = cs.regress("dead ~ dose", DOSES, "binomial", trials=8)["dose"].interval()
    assert tuple(one) == pytest.approx(tuple(other), rel=1e-6)


def test_two_groups_come_close_to_the_conditional_interval():
    fit = cs.regress("k ~ new", {"k": [20, 45], "new": [0, 1]}, "poisson")
    share = np.array(stats.binomtest(45, 65).proportion_ci())
    np.testing.assert_allclose(
        tuple(fit.ratio({"new": 1}, {"new": 0}).interval()), share / (1 - share), rtol=0.05
    )


def test_a_huge_sample_gets_the_normal_interval_that_the_likelihood_ratio_nears():
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(60_000), rng.uniform(-1, 1, 60_000)])
    fit = cs.regress(rng.random(60_000) < special.expit(x @ [0.3, 1]), x, "binomial")
    low, high = fit.using("likelihood")[1].interval()
    assert "parabola" in fit[1].method
    np.testing.assert_allclose(tuple(fit[1].interval()), (low, high), atol=0.005 * (high - low))


@pytest.mark.parametrize("link", LINKS)
def test_separation_gives_an_open_end(link):
    data = {"dose": DOSE, "dead": [0, 0, 8, 8, 8]}
    fit = cs.regress("dead ~ dose", data, "binomial", trials=8, link=link)
    found = fit["dose"].interval()
    assert (fit["dose"].estimate, found.high) == (np.inf, np.inf)
    assert found.low > 0
    assert "parts the events" in found.notes[0]


@pytest.mark.parametrize("counts", [[0, 0, 5, 7], [0, 0, 0, 1], [0, 0, 0, 0]])
def test_a_group_with_no_event_has_a_rate_that_starts_at_zero(counts):
    fit = cs.regress("k ~ site", {"k": counts, "site": list("aabb")}, "poisson")
    low, high = fit.at(site="a").mean().interval()
    # No event in an exposure of 2 has the chance 0.025 at this rate.
    assert (low, high) == (0, pytest.approx(-np.log(0.025) / 2, rel=0.1))


def test_a_new_count_nears_its_own_law_as_the_data_grow():
    fit = cs.regress("dead ~ dose", {"dose": [0, 1], "dead": [3e4, 6e4]}, "binomial", trials=1e5)
    found = tuple(fit.at(dose=0).future(50).interval())
    np.testing.assert_allclose(found, stats.binom.interval(0.95, 50, 0.3), atol=1)
    fit = cs.regress("dead ~ dose", {"dose": [0, 1], "dead": [3e4, 6e4]}, "poisson", exposure=1e4)
    found = tuple(fit.at(dose=1).future(2, exposure=1.5).interval())
    np.testing.assert_allclose(found, stats.poisson.interval(0.95, 18), atol=1)


def test_the_check_keeps_its_level_and_finds_overdispersion():
    rng, x = np.random.default_rng(1), np.column_stack([np.ones(12), np.linspace(0, 1, 12)])
    means = np.exp(x @ [2, 1])
    pvalues = [cs.regress(rng.poisson(means), x, "poisson").check().pvalue for _ in range(100)]
    assert_uniform(pvalues)
    found = cs.regress(rng.poisson(means * rng.gamma(2, 0.5, 12)), x, "poisson").check()
    assert found.pvalue < 0.01
    assert "times as much" in found.notes[0]


def test_a_flat_posterior_of_one_log_rate_is_a_gamma():
    found = cs.regress([3, 4], np.ones((2, 1)), "poisson").posterior()[0].interval()
    assert np.exp(tuple(found)) == pytest.approx(stats.gamma.interval(0.95, 7, scale=0.5), 1e-4)


def fieller(x, y, value, new):
    """The roots of the quadratic in x of the test that the line, or a `new` value, is `value`."""
    (slope, level), size = np.polyfit(x, y, 1), len(x)
    square = stats.t.ppf(0.975, size - 2) ** 2 * ((y - level - slope * x) ** 2).sum() / (size - 2)
    gap, sxx = level + slope * x.mean() - value, size * x.var()
    terms = [slope**2 - square / sxx, 2 * slope * gap, gap**2 - square * (new + 1 / size)]
    return x.mean() + np.sort(np.roots(terms))


@pytest.mark.parametrize("unit", [1e-6, 1.0, 1e7])
@pytest.mark.parametrize("new", [False, True])
def test_shelf_life_and_calibration_are_fiellers(new, unit):
    x, y = unit * np.array([0, 3, 6, 9, 12, 18]), np.array([100.2, 99.1, 98.7, 97.2, 96.9, 94.8])
    found = cs.regress("y ~ x", {"x": x, "y": y}).solve(
        "x", lambda at: at.future() if new else at.mean(), 95
    )
    assert found.guarantee == "exact"
    assert tuple(found.interval()) == pytest.approx(fieller(x, y, 95, new), rel=1e-8)
    assert found.interval(0.975, "lower").low == pytest.approx(found.interval().low)
    assert found.interval(0.975, "upper").high == pytest.approx(found.interval().high)
    assert found.plausibility(list(found.interval())) == pytest.approx([0.05, 0.05])


def test_a_doubtful_slope_gives_two_rays_or_the_whole_line():
    x, y = np.arange(6.0), np.array([1.0, 3.0, 0.5, 2.5, 2.0, 3.1])
    fit = cs.regress("y ~ x", {"x": x, "y": y})
    low, high = fieller(x, y, 9, False)
    rays = fit.solve("x", mean, 9).interval()
    np.testing.assert_allclose(rays.pieces, [(-np.inf, low), (high, np.inf)], rtol=1e-8)
    assert fit.solve("x", mean, 2).interval().pieces == ((-np.inf, np.inf),)
    assert fit.solve("x", mean, 9).assess(low + 0.1, high - 0.1).plausibility < 0.05


@pytest.mark.parametrize("term", ["arrhenius(t)", "log(t)"])
def test_at_the_highest_temperature_the_lower_bound_just_meets_the_life(term):
    data = {
        "t": [120] * 4 + [150] * 4,
        "v": [1, 2] * 4,
        "h": [2210, 3480, 4105, 2900, 520, 790, 1130, 610],
    }
    fit = cs.regress(f"h ~ {term} + v", data, "weibull")
    hottest = fit.solve("t", lambda at: at.quantile(0.1), 5000, v=1).interval(side="lower").low
    assert fit.at(t=hottest, v=1).quantile(0.1).interval(side="lower").low == pytest.approx(
        5000, 1e-3
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cs.regress("dead ~ dose", DOSES, "binomial"), "exceeds its trials"),
        (lambda: cs.regress("dose ~ dead", {"dose": [1.5, 2], "dead": [0, 1]}, "poisson"), "whole"),
        (lambda: cs.regress("dead ~ dose", DOSES, "poisson", trials=8), "takes exposure"),
        (lambda: cs.regress("dead ~ dose", DOSES, "poisson", exposure=0), "must be positive"),
        (lambda: cs.regress("dead ~ dose", DOSES, "binomial", trials=8, link="log"), "logit"),
        (lambda: cs.regress("dead ~ dose", DOSES, "poisson", count=DEAD), "no censoring"),
        (lambda: cs.regress("dead ~ dose", DOSES | {"Exposure": DOSE}, "poisson"), "is out of"),
        (
            lambda: cs.regress("dead ~ dose", DOSES, "poisson").solve("dose", mean, -1),
            "lies between",
        ),
        (lambda: cs.regress("dead ~ dose", DOSES, trials=8), "need dist="),
        (lambda: cs.regress("dead ~ dose", DOSES, "gev"), "location-scale"),
        (
            lambda: cs.regress("dead ~ dose", DOSES, "poisson").at(dose=1).quantile(0.1),
            "no quantile",
        ),
        (lambda: cs.regress("dead ~ dose", DOSES).solve("does", mean, 1), "does"),
        (
            lambda: cs.regress("dead ~ dose", DOSES).solve("dose", lambda at: 3, 1),
            "single quantity",
        ),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(cs.DataError, match=words):
        call()


def test_a_new_count_keeps_each_tail_by_enumeration():
    seen = np.arange(16)
    ends = np.array(
        [
            tuple(cs.regress([k], [[1]], "poisson", exposure=2).at([1]).future(3).interval())
            for k in seen
        ]
    )
    rates = np.linspace(0.1, 3.5, 35)[:, None]
    chances = stats.poisson.pmf(seen, 2 * rates)
    for missed in (
        stats.poisson.cdf(ends[:, 0] - 1, 3 * rates),
        stats.poisson.sf(ends[:, 1], 3 * rates),
    ):
        assert (chances * missed).sum(axis=1).max() < 0.035


@pytest.mark.parametrize("unit", [1e-6, 1e3, 1e9])
def test_the_unit_of_a_covariate_changes_no_open_interval(unit):
    def counts(unit):
        data = {"x": unit * np.array([1.1, -0.6, 0, 1.1]), "k": [3, 2, 3, 3]}
        return cs.regress("k ~ x", data, "binomial", trials=3, link="probit")["x"]

    def lives(unit):
        data = {"x": unit * np.repeat([0, 1], 5), "t": [12, 25, 31, 47, 60, *[70] * 5]}
        return cs.regress("t ~ x", data, "weibull", failed=np.arange(10) < 5, end=70)["x"]

    for slope in (counts, lives):
        low, high = (slope(unit) * unit).interval()
        assert (low, high) == (pytest.approx(slope(1).interval().low, abs=0.03), np.inf)


@pytest.mark.parametrize("value", [2, 7, 9, 9.9])
def test_both_solutions_of_a_parabola_are_in_the_set(value):
    x, y = np.arange(1, 8), [1.1, 5.9, 9.1, 10, 8.9, 6.1, 0.9]
    found = cs.regress("y ~ x + I(x**2)", {"x": x, "y": y}).solve("x", mean, value).interval()
    assert np.roots(np.polyfit(x, y, 2) - [0, 0, value]) in found
    assert len(found.pieces) == 2 or value > 9.8
