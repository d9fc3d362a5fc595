"""No failure or one, and survival at a test's own end: the bounds that the counts support."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import coverset as cs
from benchmarks.coverage_table import SURELY_INSIDE, misses
from tests.battery import assert_coherent, assert_rate

INF = np.inf
FAMILIES = ["weibull", "lognormal", "loglogistic", "gamma", "normal", "gumbel"]


def stopped(units, *failures, dist="weibull", at=1000.0, **options):
    """A test of so many `units` that was stopped `at` a time, after the `failures`."""
    r = len(failures)
    return cs.fit(
        [*failures, at], dist, failed=[1] * r + [0], count=[1] * r + [units - r], **options
    )


@pytest.mark.parametrize("dist", FAMILIES)
@pytest.mark.parametrize(
    ("units", "failures", "level", "bound"),
    [
        (22, (), 0.9, 0.900628),
        (38, (400,), 0.9, 0.901453),
        (45, (), 0.9, 0.950119),
        (59, (), 0.95, 0.950492),
        (299, (), 0.95, 0.990031),
    ],
)
def test_a_passed_demonstration_test_reads_as_passed(dist, units, failures, level, bound):
    fit = stopped(units, *failures, dist=dist)
    for t in (1000, 10):
        found = fit.survival(t).interval(level, "lower")
        assert (found.low, found.guarantee) == (pytest.approx(bound, abs=1e-6), "conservative")
    life = fit.quantile(1 - np.floor(100 * bound) / 100)
    assert 1000 <= life.interval(level, "lower").low < 1000.000001
    assert life.assess(1000, INF, side="lower").belief >= level
    assert fit.quantile(0.99 * (1 - bound)).interval(level, "lower").low <= 0


@pytest.mark.parametrize("failures", [(), (999,), (400, 700), (310, 452, 618, 705, 871, 943)])
@pytest.mark.parametrize("unit", [1.0, 1 / 24, 3.6e6])
def test_survival_at_the_end_is_clopper_and_pearsons(failures, unit):
    fit = stopped(52, *unit * np.array(failures), at=1000 * unit)
    expected = stats.binomtest(52 - len(failures), 52).proportion_ci()
    np.testing.assert_allclose(tuple(fit.survival(1000 * unit).interval()), expected)
    assert_coherent(fit.survival(1000 * unit))


@pytest.mark.parametrize("detected", [(), (3.0,), (1.4, 2.2, 6.1)])
def test_detection_limits_mirror_the_ends(detected):
    r = len(detected)
    rows = cs.between([0, *detected], [1, *detected])
    fit = cs.fit(rows, "lognormal", count=[40] + [1] * r)
    expected = stats.binomtest(r, 40 + r).proportion_ci()
    np.testing.assert_allclose(tuple(fit.survival(1).interval()), expected)
    if r < 2:
        assert tuple(fit.quantile(0.8).interval()) == (0, pytest.approx(1))


def _lower_bounds(fit):
    quantities = [fit.survival(t) for t in (100, 500, 900, 1000, 1001)]
    quantities += [fit.quantile(p) for p in (0.01, 0.1, 0.2, 0.5, 0.9)] + [fit.mean(), fit.future()]
    return np.array([quantity.interval(0.9, "lower").low for quantity in quantities])


@pytest.mark.parametrize("dist", FAMILIES)
@pytest.mark.parametrize("failure", [1.0, 500.0, 999.0])
def test_one_failure_never_shows_more_than_none(dist, failure):
    one, none = stopped(20, failure, dist=dist, end=1000), stopped(20, dist=dist, end=1000)
    assert (_lower_bounds(one) <= _lower_bounds(none)).all()
    assert one.survival(500).interval().low == pytest.approx(stats.beta.ppf(0.025, 19, 2))
    assert none.survival(500).interval().low == pytest.approx(0.025 ** (1 / 20))


def test_one_failure_just_before_the_oldest_unit():
    ages, count = [300, 450, 700, 901, 900], [5, 1, 1, 1, 1]
    one = cs.fit(ages, "weibull", failed=[0, 0, 0, 0, 1], count=count)
    none = cs.fit(ages, "weibull", failed=[0] * 5, count=count)
    assert (_lower_bounds(one) <= _lower_bounds(none)).all()
    for quantity in (one.quantile(0.1), one["shape"]):
        assert tuple(quantity.interval()) == (0, INF)
        assert "fixed=" in quantity.interval().notes[-1]
    assert one.next_failure().interval().high == INF
    assert tuple(one.failures_by(1000).interval()) == (0, 8)


def test_only_the_units_that_reached_a_time_speak_for_it():
    fit = cs.fit([200, 600, 900], "weibull", failed=[0, 0, 0], count=[30, 20, 10])
    found = fit.survival([200, 201, 600, 900, 901]).interval(0.9, "lower").low
    np.testing.assert_allclose(found, [*0.1 ** (1 / np.array([60, 30, 30, 10])), 0])
    # The mean is the area under the survival function.
    area = [200, 400, 300] @ 0.1 ** (1 / np.array([60, 30, 10]))
    assert fit.mean().interval(0.9, "lower").low == pytest.approx(area)
    assert_coherent(fit.mean())
    # Of 30 units and a new one, the new one is the shortest with a chance of 1 in 31.
    assert fit.future().interval(0.95, "lower").low == pytest.approx(600)


def test_a_unit_that_never_ran_does_not_count():
    fit = cs.fit([0, 1000], "weibull", failed=[0, 0], count=[50, 22], end=1000)
    assert fit.survival(1000).interval(0.9, "lower").low == pytest.approx(0.1 ** (1 / 22))


@pytest.mark.parametrize("failures", [(), (999,)])
def test_a_regression_on_a_constant_is_one_sample(failures):
    r = len(failures)
    frame = {"t": [*failures, 1000], "f": [1] * r + [0], "n": [1] * r + [38 - r]}
    law = cs.regress("t ~ 1", frame, "weibull", failed="f", count="n").at()
    np.testing.assert_allclose(_lower_bounds(law), _lower_bounds(stopped(38, *failures)))


def test_a_regression_with_no_failure_or_one():
    frame = {"x": [1, 2, 2], "t": [1000, 1000, 999], "f": [0, 0, 0], "n": [22, 10, 0]}
    none = cs.regress("t ~ x", frame, "weibull", failed="f", count="n")
    found = none.at(x=1).survival(1000).interval(0.9, "lower").low
    assert found == pytest.approx(0.1 ** (1 / 22), abs=1e-5)
    frame |= {"f": [0, 0, 1], "n": [22, 10, 1]}
    one = cs.regress("t ~ x", frame, "weibull", failed="f", count="n")
    # The cell with no failure keeps its own count, and nothing is known away from the cells.
    assert one.at(x=1).survival(500).interval(0.9, "lower").low == pytest.approx(0.1 ** (1 / 22))
    assert tuple(one.at(x=0).survival(500).interval()) == (0, 1)


def test_with_no_failure_every_life_is_estimated_as_infinite():
    fit = stopped(22)
    assert [one.estimate for one in (fit.mean(), fit.future(), fit.quantile(0.1))] == [INF] * 3
    fit = cs.fit(cs.between([0], [0.5]), "lognormal", count=[12])
    assert [one.estimate for one in (fit.mean(), fit.future(), fit.quantile(0.9))] == [0] * 3


@pytest.mark.parametrize("failures", [(), (700.0,), (300.0, 900.0, 1400.0)])
def test_a_known_shape_predicts_by_the_time_on_test(failures):
    fit, r = stopped(12, *failures, at=1500, fixed={"shape": 2}), len(failures)
    total = sum(t**2 for t in failures) + (12 - r) * 1500**2

    def outlived(chance, power):
        return total * (chance ** (-1 / power) - 1) if power else INF

    ends = np.array([outlived(0.9, r + 1), outlived(0.1, r)])
    np.testing.assert_allclose(tuple(fit.future().interval(0.8)), np.sqrt(ends))
    np.testing.assert_allclose(tuple(fit.future(5).interval(0.8)), np.sqrt(ends / 5))
    following = np.sqrt(1500**2 + ends / (12 - r))
    np.testing.assert_allclose(tuple(fit.next_failure().interval(0.8)), following)
    rates = stats.gamma.ppf((np.arange(4000) + 0.5) / 4000, r + 1) / total
    chances = -np.expm1(-rates * (2500**2 - 1500**2))
    at_most = stats.binom.cdf(np.arange(13)[:, None], 12 - r, chances).mean(axis=1)
    assert fit.failures_by(2500).interval(0.8).high == np.argmax(at_most >= 0.9)
    assert_coherent(fit.future())


def test_no_failure_with_another_known_spread():
    fit = stopped(12, dist="lognormal", at=1500, fixed={"sigma": 0.5})
    found = fit.survival(1500).interval(0.9, "lower")
    assert (found.low, found.guarantee) == (pytest.approx(0.1 ** (1 / 12)), "conservative")
    # Survival at the end has the confidence distribution Beta(12, 1).
    step = np.log(fit.future().interval(0.9, "lower").low / 1500) / 0.5
    lasts = integrate.quad(lambda s: stats.norm.sf(stats.norm.isf(s) + step) * 12 * s**11, 0, 1)[0]
    assert lasts == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("allowed", "shape", "time"), [(0, 0.3, 0.9), (0, 3.0, 0.9), (1, 0.3, 0.9), (1, 3.0, 0.7)]
)
def test_the_miss_rate_is_not_spent_twice(allowed, shape, time):
    # The truth is just ruled out by no failure, or by one, so those outcomes use up the most.
    truth, runs, missed = 0.9999 * stats.beta.ppf(0.025, 20 - allowed, allowed + 1), 1200, 0
    life = time * (np.random.default_rng(1).exponential(size=(runs, 20)) / -np.log(truth)) ** (
        1 / shape
    )
    data = {"data": np.minimum(life, 1), "dist": "weibull", "failed": life < 1, "end": 1}
    ratio = cs.fit(**data, axis=1, method="likelihood").survival(time).plausibility(truth, "lower")
    for one in life[(ratio < SURELY_INSIDE / 2) | ((life < 1).sum(axis=1) < 2)]:
        fit = cs.fit(np.minimum(one, 1), "weibull", failed=one < 1, end=1)
        missed += misses(fit.survival(time), truth)[0]
    assert_rate(missed, runs, 0.025, at_most=True)


@pytest.mark.parametrize("shape", [0.4, 6.0])
def test_a_test_stopped_at_its_first_failure_keeps_its_rate(shape):
    # Equally likely first failures of 12 units. A tail of 2.5% is two of them.
    law = stats.weibull_min(shape)
    first = law.isf(((np.arange(80) + 0.5) / 80) ** (1 / 12))
    # A first failure on its far side rules out the outer two shares, and must spare the others.
    shares = np.array([0.002, 0.004, 0.2, 0.39])
    times, found = law.ppf(shares), []
    for time in first:
        fit = stopped(12, time, at=time, censoring="type2")
        quantities = fit.survival(times), fit.quantile(shares), fit.mean(), fit.future()
        each = [quantity.interval() for quantity in quantities]
        assert {one.guarantee for one in each} == {"conservative"}
        found.append(np.vstack([np.column_stack(tuple(one)) for one in each]))
    low, high = np.transpose(found)
    truths = np.array([*(1 - shares), *times, law.mean()])[:, None]
    assert (low[:-1] > truths).sum(axis=1).max() <= 2
    assert (high[:-1] < truths).sum(axis=1).max() <= 2
    assert max(law.cdf(low[-1]).mean(), law.sf(high[-1]).mean()) <= 0.025


@pytest.mark.parametrize("fixed", [None, {"sigma": 0.5}])
def test_staggered_ends_keep_the_rate_of_a_lower_bound(fixed):
    end, runs, missed = np.repeat([0.8, 1.0], 6), 1000, 0

    def law(scale):
        return stats.lognorm(0.5, scale=scale)

    # No failure is just too rare under the truth, so that outcome uses up the most.
    true = law(optimize.brentq(lambda scale: law(scale).sf(end).prod() - 0.0249, 0.5, 5))
    life, truth = true.rvs((runs, 12), random_state=np.random.default_rng(3)), true.sf(0.8)

    def survival(life, **options):
        data = {"failed": life < end, "end": end, "fixed": fixed}
        return cs.fit(np.minimum(life, end), "lognormal", **data, **options).survival(0.8)

    ratio = survival(life, axis=1, method="likelihood").plausibility(truth, "lower")
    for one in map(survival, life[(ratio < SURELY_INSIDE / 2) | ((life < end).sum(axis=1) < 2)]):
        assert one.guarantee == "conservative"
        missed += misses(one, truth)[0]
    assert_rate(missed, runs, 0.025, at_most=True)


def test_repairable_systems_with_no_failure_have_an_open_shape():
    shape = cs.power_law([], system=[], end={"a": 400, "b": 900})["shape"]
    assert tuple(shape.interval()) == (0, INF)
    assert shape.estimate in shape.interval()
    assert "one of many" in shape.notes[-1]
