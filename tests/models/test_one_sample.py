"""`fit` on complete and Type-II data: real data, the battery, batches and awkward inputs."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import coverset as cs
from coverset.laws.family import LocationScale
from coverset.models.registry import FAMILIES
from tests.battery import assert_coherent, assert_same

LOCATION_SCALE = [
    name for name, entry in FAMILIES.items() if isinstance(entry.family, LocationScale)
]
HOURS = np.array([31.7, 58.3, 74.9, 102.1, 139.6, 139.6, 139.6, 139.6])
FAILED = np.arange(8) < 5


def ends(quantity, **options):
    return tuple(quantity.interval(**options))


def test_ball_bearings(dataset):
    life = dataset("ball_bearings").megacycles
    fit = cs.fit(life, "weibull")
    for quantity, expected in [
        (fit["shape"], (1.4296039, 2.7066643)),
        (fit["scale"], (65.467393, 102.22929)),
        (fit.quantile(0.1), (15.156566, 39.891424)),
        (fit.survival(30), (0.7479117, 0.95128765)),
        (fit.future(), (12.029483, 164.03313)),
        (fit.future(of=10, order=1), (3.3020674, 53.525131)),
    ]:
        assert ends(quantity) == pytest.approx(expected, rel=1e-7)
    for dist, expected in [
        ("weibull", (16.229102, 43.756962)),
        ("lognormal", (17.225676, 42.527629)),
        ("loglogistic", (17.004531, 43.575241)),
    ]:
        stopped = cs.fit(life.clip(upper=life[7]), dist, failed=life.index < 8)
        assert ends(stopped.quantile(0.1)) == pytest.approx(expected, rel=1e-7)


def test_published_limits(dataset):
    mean = cs.fit(dataset("aircondit9").hours, "exponential")["mean"]
    assert ends(mean) == pytest.approx((65.897646, 209.17415), rel=1e-7)
    chrysene = cs.fit(dataset("epa_chrysene").query("group == 'Background'").ppb, "lognormal")
    assert chrysene.quantile(0.95).interval(side="upper").high == pytest.approx(90.9247, rel=1e-6)
    assert chrysene.tolerance(0.95, 0.95, "upper").high == pytest.approx(90.9247, rel=1e-6)
    arsenic = cs.fit(dataset("epa_arsenic").query("group == 'Background'").ppb, "normal")
    assert tuple(arsenic.all_of(4, side="upper")) == pytest.approx((-np.inf, 72.903751), rel=1e-7)


def test_two_failures_have_a_closed_form():
    # The shape times the gap in log time is the absolute value of a logistic variable.
    expected = stats.halflogistic.ppf([0.025, 0.975]) / np.log(310 / 120)
    assert ends(cs.fit([120, 310], "weibull")["shape"]) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("dist", [*LOCATION_SCALE, stats.t(5), stats.Normal()])
@pytest.mark.parametrize("failed", [None, FAILED], ids=["complete", "type2"])
def test_battery(dist, failed):
    def quantities(factor=1.0, order=slice(None)):
        status = None if failed is None else failed[order]
        fit = cs.fit(HOURS[order] * factor, dist, failed=status)
        return fit.quantile(0.1), fit.future(), fit.survival(60 * factor), fit[fit.parameters[0]]

    plain = quantities()
    for quantity in plain:
        assert quantity.guarantee == "exact"
        assert_coherent(quantity)
    for unit in (1e-9, 1e12):
        changed = quantities(unit, np.array([5, 2, 7, 0, 3, 6, 1, 4]))
        for one, other, factor in zip(plain, changed, (unit, unit, 1), strict=False):
            assert_same(one, other, factor=factor)


@pytest.mark.parametrize(
    ("dist", "law"), [("weibull", stats.weibull_min), ("loglogistic", stats.fisk)]
)
def test_estimates_maximise_the_likelihood(dist, law):
    fit = cs.fit(HOURS, dist, failed=FAILED)
    shape, _, scale = law.fit(stats.CensoredData.right_censored(HOURS, ~FAILED), floc=0)
    assert (fit["shape"].estimate, fit["scale"].estimate) == pytest.approx((shape, scale), rel=1e-4)
    assert fit.survival(90).estimate == pytest.approx(law.sf(90, shape, 0, scale), rel=1e-4)


@given(
    st.lists(st.floats(-8, 8), min_size=2, max_size=12, unique_by=lambda x: round(x, 1)),
    st.floats(0.001, 0.999),
    st.floats(0.01, 0.9999),
    st.sampled_from(["weibull", "lognormal", "logistic"]),
)
def test_the_plausibility_at_an_end_is_alpha(logs, p, level, dist):
    quantity = cs.fit(np.exp(logs), dist).quantile(p)
    held = [end for end in quantity.interval(level) if 1e-300 < abs(end) < np.inf]
    assert quantity.plausibility(held) == pytest.approx(1 - level, rel=1e-5)


@pytest.mark.parametrize("dist", ["weibull", "lognormal", "exponential"])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_batch_gives_what_single_fits_give(dist, axis):
    hours = np.sort(np.random.default_rng(0).weibull(2, (4, 9)))
    failed = np.arange(9) < np.array([[9], [4], [6], [2]])
    hours = np.minimum(hours, np.where(failed, hours, 0).max(axis=1, keepdims=True))
    batch = cs.fit(
        *(np.moveaxis(hours, 1, axis), dist), failed=np.moveaxis(failed, 1, axis), axis=axis
    )
    singles = [cs.fit(row, dist, failed=status) for row, status in zip(hours, failed, strict=True)]
    for ask in (
        lambda fit: fit.quantile([0.1, 0.5, 0.9]),
        lambda fit: fit.survival([0.0, 0.4]),
        lambda fit: fit[fit.parameters[0]],
        lambda fit: fit.future(),
    ):
        for read in (
            lambda q: q.interval().low,
            lambda q: q.estimate,
            lambda q: q.plausibility(0.7),
        ):
            expected = [read(ask(single)) for single in singles]
            np.testing.assert_allclose(read(ask(batch)), expected, rtol=1e-6, atol=1e-9)


def test_a_bad_sample_in_a_batch_is_named():
    data = np.arange(1.0, 13).reshape(3, 4)
    data[2, 1] = np.nan
    with pytest.raises(cs.DataError, match="sample 2, index 1"):
        cs.fit(data.T, "weibull", axis=0)
    data[2] = 5
    with pytest.raises(cs.DataError, match=r"sample 2.*rounding"):
        cs.fit(data, "weibull", axis=1)


def test_counts_are_repeated_rows():
    hours, failed, count = [13.7, 29.1, 29.1, 1e30], [1, 1, 0, 1], [2, 1, 5000, 0]
    grouped = cs.fit(hours, "weibull", failed=failed, count=count, censoring="type2")
    rows = np.repeat(hours, count), np.repeat(failed, count)
    repeated = cs.fit(rows[0], "weibull", failed=rows[1], censoring="type2")
    assert_same(grouped.quantile(0.001), repeated.quantile(0.001))
    assert grouped.facts() == {"failed": 3, "censored": 5000, "design": "type2", "declared": True}


def test_a_suspension_at_zero_changes_nothing():
    padded = cs.fit([0, *HOURS], "weibull", failed=[0, *FAILED])
    assert_same(cs.fit(HOURS, "weibull", failed=FAILED)["shape"], padded["shape"])


def test_a_huge_shape_does_not_overflow():
    hours = np.array([1000.1, 1000.2, 1000.4, 1000.5])
    # Raising the times to a power divides the shape by it.
    plain = cs.fit((hours / 1000) ** 5000, "weibull")["shape"]
    assert_same(plain, cs.fit(hours, "weibull")["shape"], factor=5000)


def test_survival_at_zero_is_certain_and_far_survival_is_noted():
    fit = cs.fit(HOURS, "weibull", failed=FAILED)
    assert ends(fit.survival(0)) == (1, 1)
    assert list(fit.survival(0).plausibility([1, 0.99])) == [1, 0]
    assert "extrapolation" in fit.survival(600).interval().notes[0]
    assert not fit.survival(100).interval().notes


def test_a_known_parameter_is_reported_as_given():
    fit = cs.fit(HOURS, "weibull", failed=FAILED, fixed={"shape": 2})
    assert ends(fit["shape"]) == pytest.approx((2, 2))
    weibayes = (2 * (HOURS**2).sum() / stats.chi2(10).ppf([0.975, 0.025])) ** 0.5
    assert ends(fit["scale"]) == pytest.approx(weibayes, rel=1e-8)
    assert ends(fit.mean()) == pytest.approx(weibayes * np.pi**0.5 / 2, rel=1e-8)


@pytest.mark.parametrize(
    ("hours", "failed", "options", "design"),
    [
        (HOURS, FAILED, {}, "type2"),
        (HOURS / 24, FAILED, {}, "type2"),
        ([8, 8, 9, 12, 12], [1, 1, 1, 1, 0], {}, "random"),
        ([8, 8, 9, 12, 12], [1, 1, 1, 1, 0], {"censoring": "type2"}, "type2"),
        ([168, 504, 840, 1008, 1008], [1, 1, 1, 1, 0], {}, "random"),
        (np.array([2, 5, 7, 12, 12]) / 12, [1, 1, 1, 1, 0], {}, "random"),
        ([3, 4, 5, 6, 7], [0, 0, 1, 1, 1], {}, "random"),
        ([3.17, 3.17, 5.29, 6.83], [1, 0, 1, 1], {}, "random"),
        ([10, 20, 35, 40], [1, 1, 1, 0], {}, "type1"),
        (HOURS, FAILED, {"censoring": "type1"}, "type1"),
    ],
)
def test_only_a_safe_design_is_inferred(hours, failed, options, design):
    fit = cs.fit(hours, "weibull", failed=failed, **options)
    assert fit.design.kind == design
    assert ("declared" if options else "inferred") in fit.description
    assert (fit["shape"].guarantee == "exact") == (design == "type2")


def test_time_stopped_tests_rounded_to_months_are_not_taken_for_type_two():
    months = np.ceil(np.random.default_rng(1).weibull(1.5, (300, 20)) * 25)
    fits = [cs.fit(np.minimum(row, 12), "exponential", failed=row <= 12) for row in months]
    assert sum((row == 12).any() for row in months) > 60
    assert not any(fit.design.kind == "type2" for fit in fits)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([50, 50, 50, 50], {}, "rounding"),
        ([50, 50, 50], {"failed": [1, 1, 0], "censoring": "type2"}, "rounding"),
        ([40, 50, 50], {"failed": [0, 1, 1]}, "rounding"),
        ([3, 0, 5], {}, r"data\[1\] \(row 2\) is 0"),
        ([3, 4, -5], {"failed": [1, 1, 0]}, r"data\[2\] \(row 3\) is -5"),
        ([3, np.nan, 5], {}, "row 2.*NaN"),
        ([3, None, 5], {}, "row 2"),
        ([3, np.inf, 5], {}, "row 2.*finite"),
        ([3, "4O", 5], {}, "row 2.*'4O'"),
        (np.ma.array([3, 4, 5], mask=[0, 1, 0]), {}, "row 2.*masked"),
        (pd.Series([3, None, 5], dtype="Float64"), {}, "row 2"),
        (pd.to_timedelta([1, 2], "h"), {}, "plain numbers"),
        ([], {}, "empty"),
        ([[1, 2], [3, 4]], {}, "axis="),
        ([3, 4, 5], {"failed": [1, "", 1]}, "row 2.*blank"),
        ([3, 4, 5], {"failed": pd.Series([True, None, True], dtype="boolean")}, "row 2"),
        ([3, 4, 5], {"failed": [1, 2, 1]}, "row 2.*1 or True"),
        ([3, 4, 5], {"failed": [1, 1]}, "lengths differ"),
        ([3, 4, 5], {"count": [1, -1, 1]}, "row 2.*negative"),
        ([3, 4, 5], {"count": [1, 1.5, 1]}, "row 2.*fractional"),
        ([3, 4, 5], {"count": [0, 0, 0]}, "no units"),
        ([3, 4, 5], {"failed": [1, 0, 1], "censoring": "type2"}, "row 2.*not at the time"),
        ([3, 4, 5], {"fixed": {"beta": 2}}, "'shape', 'scale'"),
        ([3, 4, 5], {"fixed": {"shape": 0}}, "positive"),
        ([3, 4, 5], {"fixed": {"shape": 1, "scale": 1}}, "nothing is left"),
        ([3, 4, 5], {"method": "exact"}, "'auto'"),
        ([3, 4, 5], {"dist": "weibul"}, "'weibull'"),
        ([3, 4, 5], {"dist": stats.gamma(2)}, "whole line"),
        ([3, 4, 5], {"dist": stats.laplace}, "corner"),
        ([3, 4, 5], {"dist": stats.t}, "too few for the 3 parameters"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(cs.DataError, match=message):
        cs.fit(data, **({"dist": "weibull"} | options))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit["shape"].interval(95), "write 0.95"),
        (lambda fit: fit["shape"].interval(side="left"), "'lower'"),
        (lambda fit: fit["beta"], "'shape', 'scale'"),
        (lambda fit: fit.quantile(10), "write 0.1"),
        (lambda fit: fit.survival(-1), "negative"),
        (lambda fit: fit.future(of=3, order=4), "no 4th of 3"),
        (lambda fit: fit.next_failure(), "still running"),
    ],
)
def test_a_bad_question_names_its_cause(ask, message):
    with pytest.raises(cs.DataError, match=message):
        ask(cs.fit(HOURS, "weibull"))


def test_a_fit_is_a_snapshot_that_pickles_and_summarises():
    hours = HOURS.copy()
    fit = cs.fit(hours, "weibull", failed=FAILED)
    hours[:] = 1
    table = pickle.loads(pickle.dumps(fit)).summary(0.9)
    assert list(table.index) == ["shape", "scale", "quantile(0.1)", "quantile(0.5)", "future()"]
    expected = cs.fit(HOURS, "weibull", failed=FAILED).quantile(0.1).interval(0.9)
    assert tuple(table.loc["quantile(0.1)", ["low", "high"]]) == tuple(expected)
    assert "stopped at the 5th failure (inferred)" in repr(fit)
    with pytest.raises(AttributeError):
        fit.method = "wald"


def test_a_lognormal_mean_with_a_known_mu_follows_from_chi_square():
    logs = np.array([0.3, -1.1, 2.0, 0.9, 1.4])
    mean = cs.fit(np.exp(logs), "lognormal", fixed={"mu": 0.5}).mean()
    variance = ((logs - 0.5) ** 2).sum() / stats.chi2.isf([0.05, 0.95], 5)
    assert ends(mean, level=0.9) == pytest.approx(np.exp(0.5 + variance / 2), rel=1e-6)
    assert mean.guarantee == "exact"


def test_a_count_from_now_has_a_name_of_its_own():
    fit = cs.fit(HOURS, "weibull", failed=FAILED)
    assert fit.failures_by(150).name == "failures_by(150)"
    assert fit.failures_by(150, further=True).name == "failures_by(150, further=True)"
