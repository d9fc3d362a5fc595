"""Rounded values: where a grid matters, what they stand for, and the coverage that results."""

import numpy as np
import pytest
from scipy import stats

import coverset as cs
from benchmarks import rounded_coverage as study
from tests.battery import assert_coherent, assert_rate, assert_same

YEARS = np.ceil(6 * np.random.default_rng(1).weibull(2.5, 100))
GAUGED = np.round(np.random.default_rng(2).normal(50.3, 1, 200))
REACH = {"up": (1, 0), "nearest": (0.5, 0.5), "down": (0, 1)}


def intervals(values, way, step=1.0):
    return cs.between(values - step * REACH[way][0], values + step * REACH[way][1])


@pytest.mark.parametrize("units", [30, 1000])
@pytest.mark.parametrize(
    ("draw", "dist"), [(study.measurements, "normal"), (study.lives, "weibull")]
)
def test_each_tail_keeps_its_rate(draw, dist, units):
    for counts in study.miss_counts(draw, dist, "auto", units, 200).values():
        for count in counts:
            assert_rate(count, 200, 0.035, at_most=True)


@pytest.mark.parametrize("dist", ["weibull", "gamma"])
@pytest.mark.parametrize("way", REACH)
def test_a_declared_way_gives_its_intervals(way, dist):
    fit = cs.fit(YEARS, dist, rounding=way)
    assert_same(cs.fit(intervals(YEARS, way), dist).quantile(0.1), fit.quantile(0.1))
    assert fit.facts() == {
        "failed": 100,
        "censored": 0,
        "design": "complete",
        "declared": False,
        "rounding": way,
    }


def test_the_likelihood_is_that_of_the_intervals():
    data = stats.CensoredData(interval=np.column_stack([GAUGED - 0.5, GAUGED + 0.5]))
    fit = cs.fit(GAUGED, "normal")
    found = [fit["mean"].estimate, fit["sd"].estimate]
    np.testing.assert_allclose(found, stats.norm.fit(data), rtol=1e-4)
    assert fit["sd"].guarantee == "approximate"
    assert "rounded to steps of 1" in fit.description
    assert_same(fit["sd"], cs.fit(GAUGED + 273.15, "normal")["sd"], rtol=1e-6)


@pytest.mark.parametrize("dist", ["weibull", "gamma"])
def test_by_default_the_bounds_of_a_life_hold_under_every_way(dist):
    for get in (lambda f: f["shape"], lambda f: f.quantile(0.1), lambda f: f.survival(4)):
        each = np.array([tuple(get(cs.fit(YEARS, dist, rounding=way)).interval()) for way in REACH])
        quantity = get(cs.fit(YEARS, dist))
        found = quantity.interval()
        assert tuple(found) == pytest.approx((each.min(), each.max()))
        assert found.guarantee == "approximate"
        assert "rounding= narrows" in found.notes[0]
        assert_coherent(quantity)


def test_predictions_regions_and_checks_hold_under_every_way():
    fit = cs.fit(np.ceil(6 * np.random.default_rng(3).weibull(2.5, 2000)), "weibull")
    assert fit.joint().region().contains(shape=2.5, scale=6)
    assert fit.check().pvalue > 0.01
    low, high = fit.future().interval(0.9)
    assert low < stats.weibull_min.ppf(0.055, 2.5, scale=6)
    assert high > stats.weibull_min.ppf(0.945, 2.5, scale=6)
    assert fit.tolerance(0.9).low < stats.weibull_min.ppf(0.05, 2.5, scale=6)
    assert "nearest" in fit.posterior()["shape"].interval().notes[0]


@pytest.mark.parametrize(
    "values",
    [
        [3.0, 5, 8, 12, 13, 17],
        [8.0, 8, 9, 12],
        np.round(1000 * np.random.default_rng(4).weibull(2, 300)),
        np.random.default_rng(5).weibull(2, 6).repeat(50),
    ],
    ids=["no ties", "one tie", "fine grid", "no grid"],
)
def test_other_data_keep_their_numbers_and_their_label(values):
    found = cs.fit(values, "weibull").quantile(0.1).interval()
    assert found == cs.fit(values, "weibull", rounding="none").quantile(0.1).interval()
    assert (found.guarantee, found.notes) == ("exact", ())


def test_none_takes_the_values_as_given():
    found = cs.fit(GAUGED, "normal", rounding="none")["mean"].interval()
    assert tuple(found) == pytest.approx(stats.ttest_1samp(GAUGED, 0).confidence_interval())


def test_other_tools_methods_take_the_values_as_given():
    fit, given = cs.fit(YEARS, "weibull"), cs.fit(YEARS, "weibull", rounding="none", method="wald")
    assert_same(given["shape"], fit.using("wald")["shape"])
    assert_same(fit["shape"], cs.fit(YEARS, "weibull", method="wald").using("auto")["shape"])
    assert given.using("auto")["shape"].guarantee == "exact"


@pytest.mark.parametrize("unit", [1 / 24, 3600, 1e-6])
def test_unit_order_and_counts_do_not_matter(unit):
    ends = np.ceil(np.random.default_rng(6).uniform(0, 12, 100))
    rows, count = np.unique([np.minimum(YEARS, ends), ends >= YEARS], axis=1, return_counts=True)
    fit = cs.fit(np.minimum(YEARS, ends), "weibull", failed=ends >= YEARS)
    other = cs.fit(unit * rows[0, ::-1], "weibull", failed=rows[1, ::-1], count=count[::-1])
    for get in (lambda f: f.quantile(0.1), lambda f: f.future()):
        assert_same(get(fit), get(other), factor=unit, rtol=1e-5)


def test_uneven_inspections_reach_to_their_neighbours():
    times, count = np.array([6.0, 12, 24, 48, 72]), [6, 9, 14, 11, 7]
    fit = cs.fit(times, "weibull", count=count, rounding="up")
    expected = cs.fit(cs.between([0, 6, 12, 24, 66], times), "weibull", count=count)
    assert_same(expected["shape"], fit["shape"])


def test_a_planned_end_cuts_the_last_step():
    failed = YEARS <= 5
    fit = cs.fit(np.minimum(YEARS, 5), "weibull", failed=failed, end=5, rounding="nearest")
    rows = cs.between(
        np.where(failed, YEARS - 0.5, 5), np.where(failed, np.minimum(YEARS + 0.5, 5), np.inf)
    )
    assert_same(cs.fit(rows, "weibull")["shape"], fit["shape"])


def test_withdrawn_units_are_not_running():
    data = {"failed": [1, 0, 1, 1, 0], "count": [3, 9, 4, 2, 5], "censoring": "type2"}
    fit = cs.fit([2, 2, 3, 4, 4], "weibull", **data)
    assert fit["shape"].guarantee == "approximate"
    assert fit.failures_by(100).interval().high == 5


def test_whole_days_may_be_zero():
    days = YEARS - 1
    assert_same(
        cs.fit(YEARS, "weibull", rounding="up")["shape"],
        cs.fit(days, "weibull", rounding="down")["shape"],
    )
    with pytest.raises(cs.DataError, match="rounding='down'"):
        cs.fit(days, "weibull")


def test_each_sample_of_a_batch_is_judged_alone():
    values = np.array([YEARS, YEARS + np.random.default_rng(7).random(100)])
    found = cs.fit(values, "weibull", axis=1)["shape"].interval()
    singles = [cs.fit(one, "weibull")["shape"].interval() for one in values]
    assert [one.guarantee for one in singles] == ["approximate", "exact"]
    np.testing.assert_allclose(np.transpose(tuple(found)), [tuple(one) for one in singles])
    pvalues = cs.fit(values, "weibull", axis=1).check().pvalue
    assert pvalues == pytest.approx([cs.fit(one, "weibull").check().pvalue for one in values])


def test_a_regression_is_rounded_against_its_residuals():
    x = np.repeat([0.0, 20, 40, 60], 50)
    y = GAUGED + x
    fit = cs.regress("y ~ x", {"y": y, "x": x})
    expected = cs.regress(intervals(y, "nearest"), np.column_stack([x**0, x]))
    assert_same(expected["sd"], fit["sd"])
    assert cs.regress("y ~ x", {"y": y, "x": x}, rounding="none")["sd"].guarantee == "exact"


def test_bad_requests():
    with pytest.raises(cs.DataError, match="rounding"):
        cs.fit(YEARS, "weibull", rounding="floor")
    with pytest.raises(cs.DataError, match="needs a grid"):
        cs.fit(np.random.default_rng(8).weibull(2, 10), "weibull", rounding="up")


def test_the_days_between_dates_lean_neither_way():
    start = np.datetime64("2024-01-01") + np.arange(100)
    for scale, guarantee in ((3, "conservative"), (0.3, "approximate")):
        days = np.ceil(scale * 6 * np.random.default_rng(9).weibull(2.5, 100)).astype(int)
        log = {"installed": start, "failed": start + days}
        fit = cs.fit(cs.read(log, as_of="2024-12-31"), "weibull")
        assert fit["shape"].guarantee == guarantee
    assert_same(cs.fit(days, "weibull", rounding="nearest")["shape"], fit["shape"])


def test_a_long_list_is_its_table():
    years = np.ceil(6 * np.random.default_rng(10).weibull(2.5, 400_000))
    values, count = np.unique(np.minimum(years, 8.5), return_counts=True)
    table = cs.fit(values, "weibull", failed=values < 8.5, count=count)
    listed = cs.fit(np.minimum(years, 8.5), "weibull", failed=years < 8.5)
    assert_same(table.quantile(0.1), listed.quantile(0.1))
    assert table.description == listed.description


def test_a_few_finer_values_leave_the_grid_as_it_is():
    values, count = [48, 49, 50, 51, 52, 50.4], [60, 240, 400, 240, 60, 1]
    mixed, whole = (cs.fit(values[:n], "normal", count=count[:n]) for n in (6, 5))
    assert mixed["sd"].estimate == pytest.approx(whole["sd"].estimate, rel=2e-3)
    assert 50 < mixed["mean"].estimate < 50.001


def test_a_converted_grid_is_found():
    inches = np.round(np.random.default_rng(11).normal(70, 1, 1000))
    assert 2.54 in cs.fit(np.round(2.54 * inches), "normal")["sd"].interval(0.99)
    logs = cs.regress("log(y) ~ x", {"y": np.tile(YEARS, 20), "x": np.arange(2000) % 2})
    assert logs["sd"].guarantee == "approximate"


def test_failures_found_at_one_inspection():
    data = {"failed": [1, 0], "count": [30, 70]}
    expected = cs.fit(cs.between([0, 24], [12, np.inf]), "weibull", count=[30, 70])
    for rounding in ("auto", "up"):
        found = cs.fit([12, 24], "weibull", **data, rounding=rounding).quantile(0.1).interval()
        assert found.low == expected.quantile(0.1).interval().low == 0


@pytest.mark.parametrize("shape", [0.5, 2.0])
@pytest.mark.parametrize("rounding", ["auto", "up"])
def test_rounded_ages_of_a_repairable_system(shape, rounding):
    missed, rng = np.zeros(2), np.random.default_rng(12)
    for _ in range(600):
        ages = np.ceil(np.sort(20 * rng.random(200) ** (1 / shape)))
        found = cs.power_law(ages, end=20, censoring="type1", rounding=rounding)["shape"].interval()
        missed += shape < found.low, shape > found.high
    assert found.guarantee == "approximate"
    for count in missed:
        assert_rate(count, 600, 0.03, at_most=True)
    fit = cs.power_law(ages, end=20, censoring="type1", rounding=rounding)
    for quantity in (fit.mtbf(), fit.future(), fit.failures_by(21)):
        assert quantity.estimate in quantity.interval()
    assert cs.power_law(ages, end=20, rounding="none")["shape"].guarantee == "exact"


def test_without_a_model_the_bounds_are_for_the_values_as_recorded():
    given = cs.fit(YEARS, "nonparametric").quantile(0.5).interval()
    assert "as recorded" in given.notes[0]
    found = cs.fit(YEARS, "nonparametric", rounding="up").quantile(0.5).interval()
    assert (tuple(found), found.guarantee) == ((given.low - 1, given.high), "conservative")
