"""Censored data with no guarantee: stable bounds, and open ends where a cell has no failure."""

import numpy as np
import pytest

import coverset as cs
from benchmarks import switch
from tests.battery import assert_same

INF = np.inf


def test_inspected_failures_count_for_the_gamma_family():
    rows = cs.between([0, 803, 1530, 2250, 2980], [803, 1530, 2250, 2980, INF])
    found = cs.fit(rows, "gamma", count=[11, 11, 8, 14, 90]).mean().interval()
    assert tuple(found) == pytest.approx((4675, 10500), rel=0.02)


@pytest.mark.parametrize("design", ["inspected", "below a limit"])
def test_few_failures_in_intervals_count_too(design):
    lower = [0, 803, 1530] if design == "inspected" else [0, 0, 1530]
    fit = cs.fit(cs.between(lower, [803, 1530, INF]), "gamma", count=[2, 2, 60])
    assert 0.5 < fit.survival(1530).interval().low < fit.survival(1530).interval().high < 0.99


def test_the_oldest_unit_may_be_a_failure():
    data = {"failed": [1] * 5 + [0], "count": [1] * 5 + [15]}
    found = cs.fit([312, 487, 604, 688, 791, 790], "weibull", **data).quantile(0.5).interval()
    assert tuple(found) == pytest.approx((814, 2945), rel=0.02)
    # With fewer failures the bounds are simulated, and the units must still be stopped.
    data = {"failed": [1, 1, 1, 0, 0, 0, 0, 0, 0], "count": [1, 1, 1, 30, 30, 25, 15, 4, 1]}
    for last in (1190, 1210):
        fit = cs.fit([700, 1050, last, *range(200, 1201, 200)], "weibull", **data)
        assert tuple(fit["shape"].interval()) == pytest.approx((3.7, 15.4), rel=0.06)


def test_the_highest_limit_may_lie_above_every_value():
    # This is the mirror image of the oldest unit as a failure.
    values, failed, count = [3.1, 4.9, 6.0, 7.9, 7.8], [1, 1, 1, 1, 0], [1, 1, 1, 1, 15]
    right = cs.fit(values, "normal", failed=failed, count=count).quantile(0.5).interval()
    rows = cs.between(np.where(failed, np.negative(values), -INF), np.negative(values))
    left = cs.fit(rows, "normal", count=count).quantile(0.5).interval()
    assert tuple(left) == pytest.approx((-right.high, -right.low), rel=0.1)
    assert right.high < 40


@pytest.mark.parametrize("middle", [1, 2])
def test_a_far_end_is_steady_or_open(middle):
    rows = cs.between([0, 0.05, 12, 18, 90], [0.05, 12, 90, 18, INF])
    fits = (cs.fit(rows, "lognormal", count=[3, middle, 1, 1, 1], rng=seed) for seed in range(3))
    lows = [fit["mu"].interval().low for fit in fits]
    assert lows == pytest.approx([lows[0]] * 3, rel=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_neither_a_passing_suspension_nor_the_method_moves_a_bound_far(seed):
    assert switch.jumps(switch.suspension_passes, seed)[0] < 0.25
    for change in (switch.fifth_failure, switch.tenth_failure):
        assert switch.jumps(change, seed)[1] < 0.25


def test_from_five_failures_the_seed_does_not_matter():
    hours, failed = np.array([3.0, 4.1, 5.2, 6.4, 7.3, 8.8, 9.5]), np.array([1, 0, 1, 1, 1, 0, 1])
    for size, seedless in ((7, True), (6, False)):
        fits = [cs.fit(hours[:size], "weibull", failed=failed[:size], rng=seed) for seed in (0, 1)]
        one, other = (fit["shape"].interval() for fit in fits)
        assert (one == other) == (one.simulation_error == 0) == ("r*" in one.method) == seedless


@pytest.mark.parametrize("dist", ["weibull", "lognormal", "loglogistic", "exponential"])
@pytest.mark.parametrize("method", ["auto", "likelihood"])
def test_failures_at_the_top_stress_alone_bound_one_side(dist, method):
    frame = {"x": np.repeat([3, 2, 1], 6), "t": [41, 58, 66] + [100] * 15, "f": np.arange(18) < 3}
    fit = cs.regress("t ~ x", frame, dist, failed="f", method=method)
    slope, life = fit["x"].interval(), fit.at(x=1).quantile(0.1).interval()
    assert slope.low == -INF < slope.high < 0
    assert 0 < life.low < life.high == INF
    assert "open" in slope.notes[-1]
    assert 100 < fit.next_failure().interval().low < 200
    assert fit.failures_by(200).interval().high <= 15


@pytest.mark.parametrize("seed", range(8))
def test_a_design_with_no_failure_is_better_by_an_open_factor(seed):
    life = np.append(80 * np.random.default_rng(seed).weibull(2, 8), [INF] * 8)
    frame = {"kind": ["old"] * 8 + ["new"] * 8, "t": np.minimum(life, 100), "f": life < 100}
    fit = cs.regress("t ~ kind", frame, "weibull", failed="f", end=100)
    found = fit.ratio({"kind": "new"}, {"kind": "old"}).interval()
    assert 1 < found.low < found.high == INF


@pytest.mark.parametrize("share", [0.4, 1.0])
def test_the_order_of_rows_does_not_matter_in_a_regression(share):
    rng = np.random.default_rng(1)
    life = rng.weibull(2, 24)
    end = np.quantile(life, share) * rng.uniform(0.7, 1.3, 24)
    frame = {"g": np.tile(list("abc"), 8), "t": np.minimum(life, end), "f": life < end}
    fit, other = (
        cs.regress("t ~ g", {k: v[order] for k, v in frame.items()}, "weibull", failed="f")
        for order in (slice(None), slice(None, None, -1))
    )
    for get in (
        lambda f: f["g[T.b]"],
        lambda f: f.at(g="c").future(),
        lambda f: f.posterior().at(g="a").quantile(0.1),
    ):
        assert_same(get(fit), get(other), rtol=1e-4)


@pytest.mark.parametrize("dist", ["lognormal", "loglogistic"])
@pytest.mark.parametrize("method", ["auto", "likelihood"])
@pytest.mark.parametrize("found", [[50, 50, 25, 50, 25, 25], [75, 0, 25]])
def test_inspected_failures_at_the_top_stress_alone(dist, method, found):
    low = np.append(found, [100] * 12)
    frame = {"low": low, "high": np.where(low < 100, low + 25, INF)}
    frame["c"] = np.repeat([180, 140, 100], [len(found), 6, 6])
    fit = cs.regress("between(low, high) ~ arrhenius(c)", frame, dist, method=method)
    assert 0 < fit["arrhenius(c)"].interval().low < fit["arrhenius(c)"].interval().high == INF
    assert fit.at(c=60).survival(80).interval().low > 0.5
    assert 0 < fit.at(c=140).survival(100).interval().low < 1


def test_two_inspected_failures_have_a_posterior_and_a_region():
    rows = cs.between([143] * 26 + [138, 129], [INF] * 26 + [143, 133])
    life = cs.fit(rows, "logistic").posterior().quantile(0.1)
    assert life.estimate in life.hpd(0.95)
    schedule = [356, 489, 621, 754, 886]
    rows = cs.between([0, 621, 886], [356, 754, INF])
    fit = cs.fit(rows, "gamma", count=[1, 1, 17], schedule=schedule)
    assert 0 < fit.joint().region(0.8).area <= fit.joint().region(0.95).area


def test_a_long_list_keeps_its_likelihood_and_its_check_in_any_order():
    rng = np.random.default_rng(2)
    life, end = rng.lognormal(0, 0.01, 60_000), rng.lognormal(0, 0.3, 60_000)
    time, failed = np.minimum(life, end), life < end
    fit = cs.fit(time, "lognormal", failed=failed)
    # A regression's rows are never condensed.
    plain = cs.regress(time, np.ones((len(time), 1)), "lognormal", failed=failed)
    assert_same(plain["sigma"], fit["sigma"])
    found = fit.check()
    assert "random" in found.notes[0]
    assert found.pvalue > 0.001 > 0.1 * cs.fit(time, "weibull", failed=failed).check().pvalue
    assert tuple(cs.fit(time[::-1], "lognormal", failed=failed[::-1]).check()) == pytest.approx(
        tuple(found)
    )


@pytest.mark.parametrize("failures", [0, 1, 3])
def test_a_report_on_cells_with_no_failure(failures, tmp_path):
    frame = {"x": np.repeat([3, 2, 1], 6), "f": np.arange(18) < failures}
    frame["t"] = np.where(frame["f"], np.resize([41, 58, 66], 18), 100)
    cs.report(cs.regress("t ~ x", frame, "weibull", failed="f"), tmp_path / "page.html")
    assert "An end is open" in (tmp_path / "page.html").read_text("utf-8")
