"""Field data through the public calls: designs, few or no failures, and awkward inputs."""

import numpy as np
import pytest
from scipy import stats

import coverset as cs
from tests.battery import assert_rate, assert_same

INF = np.inf


def sound(quantity):
    found = quantity.interval()
    assert found.low <= quantity.estimate <= found.high
    assert found.low < found.high
    return found


def test_no_failures_with_a_known_shape():
    options = {"failed": [0] * 6}
    mean = cs.fit([500] * 6, "exponential", **options)["mean"]
    scale = cs.fit([500] * 6, "weibull", fixed={"shape": 2}, **options)["scale"]
    for quantity, expected in ((mean, 3000 / np.log(10)), (scale, 500 * np.sqrt(6 / np.log(10)))):
        found = quantity.interval(0.9, "lower")
        assert tuple(found) == (pytest.approx(expected, rel=1e-12), INF)
        assert (found.guarantee, quantity.estimate) == ("conservative", INF)
        assert quantity.plausibility(found.low, "lower") == pytest.approx(0.1)
        assert "no unit has failed" in quantity.interval().notes[-1]


def test_the_exponential_has_two_more_degrees_of_freedom_when_stopped_at_a_time():
    fit = cs.fit([10, 20, 35, 40], "exponential", failed=[1, 1, 1, 0], count=[1, 1, 1, 9])
    expected = 2 * 425 / stats.chi2.ppf([0.975, 0.025], [8, 6])
    np.testing.assert_allclose(tuple(fit["mean"].interval()), expected)
    np.testing.assert_allclose(tuple(fit.survival(50).interval()), np.exp(-50 / expected))
    unplanned = cs.fit([10, 20, 35, 40], "exponential", failed=[1, 0, 1, 0])
    assert unplanned["mean"].guarantee == "approximate"


@pytest.mark.parametrize("end", [1.25, 3.0, np.array([0.1, 0.5, 4.0])])
def test_the_chi_square_bounds_are_conservative(end):
    life = np.random.default_rng(1).exponential(size=(1500, 3))
    fit = cs.fit(np.minimum(life, end), "exponential", failed=life < end, end=end, axis=1)
    found = fit["mean"].interval(0.8)
    assert found.guarantee == "conservative"
    for missed in (found.low > 1, found.high < 1):
        assert_rate(missed.sum(), 1500, 0.1, at_most=True)


def test_no_failures_and_no_known_shape():
    fit = cs.fit([500], "weibull", failed=[0], count=[50])
    shape, b10 = fit["shape"].interval(), fit.quantile(0.1)
    assert tuple(shape) == (0, INF)
    assert "fixed=" in shape.notes[-1]
    # Fifty survivors show that fewer than 10% fail by 500, since 0.9 ** 50 is 0.005.
    assert tuple(b10.interval()) == (pytest.approx(500, rel=1e-5), INF)
    assert b10.estimate == INF
    assert 0.9 < fit.survival(400).interval().low <= 0.025 ** (1 / 50)
    assert tuple(fit.survival(600).interval()) == (0, 1)
    assert tuple(cs.fit([500] * 6, "weibull", failed=[0] * 6).quantile(0.1).interval()) == (0, INF)


def test_one_failure_after_every_suspension():
    fit = cs.fit([300, 450, 700, 900], "weibull", failed=[0, 0, 0, 1])
    for quantity in (fit["shape"], fit.quantile(0.1), fit.mean()):
        found = sound(quantity)
        assert found.high == INF
        assert "fixed=" in found.notes[-1]


@pytest.mark.parametrize("options", [{}, {"end": 12}, {"censoring": "type2"}])
def test_one_failure_tied_with_the_stop_is_not_a_point(options):
    fit = cs.fit([12, 12], "weibull", failed=[1, 0], count=[1, 9], **options)
    assert tuple(fit.quantile(0.1).interval()) == (0, INF)


def test_suspensions_before_the_failures():
    hours, failed = np.array([3.0, 4, 5, 6, 7]), np.array([0, 0, 1, 1, 1])
    fit, order = cs.fit(hours, "weibull", failed=failed), [3, 0, 4, 2, 1]
    assert fit["shape"].estimate == pytest.approx(8.6614, abs=5e-5)
    assert fit["shape"].guarantee == "approximate"
    assert_same(fit["shape"], cs.fit(hours[order], "weibull", failed=failed[order])["shape"])


def test_three_failures_among_many():
    fit = cs.fit([10, 20, 35, 40], "weibull", failed=[1, 1, 1, 0], count=[1, 1, 1, 200])
    assert fit["shape"].estimate == pytest.approx(1.36106, abs=5e-6)
    found = sound(fit.survival(600))
    assert 0 < found.low < found.high < 1
    assert "extrapolation" in found.notes[0]
    assert tuple(fit.survival(0).interval()) == (1, 1)


@pytest.mark.parametrize("failed", [[1, 1, 0, 1, 1, 0], [1, 1, 1, 1, 1, 0]], ids=["random", "time"])
def test_units_and_counts_do_not_matter(failed):
    hours, count = np.array([2.0, 3, 5, 7, 11, 13]), [2, 1, 3, 1, 1, 50]
    fit = cs.fit(hours, "weibull", failed=failed, count=count)
    for factor in (1e-9, 1e12):
        scaled = cs.fit(hours * factor, "weibull", failed=failed, count=count)
        assert_same(fit.quantile(0.1), scaled.quantile(0.1), factor=factor, rtol=1e-6)
    repeated = cs.fit(hours.repeat(count), "weibull", failed=np.repeat(failed, count))
    assert_same(fit["shape"], repeated["shape"], rtol=2e-3)


def test_a_huge_shape():
    fit = cs.fit([1000.1, 1000.2, 1000.4, 1000.5], "weibull", failed=[1, 0, 1, 1])
    assert sound(fit["shape"]).low > 100


def test_non_detects():
    several = cs.fit(cs.between([0, 0, 0, 3.4, 5.1, 7.7], [1, 1, 2, 3.4, 5.1, 7.7]), "lognormal")
    data = stats.CensoredData(uncensored=[3.4, 5.1, 7.7], left=[1, 1, 2])
    assert_same(several["sigma"], cs.fit(data, "lognormal")["sigma"])
    assert sound(several.mean()).guarantee == "approximate"
    one = cs.fit(stats.CensoredData(uncensored=[3.4, 5.1, 7.7, 2.2], left=[2, 2]), "lognormal")
    assert sound(one.mean()).guarantee == "conservative"


def test_one_detection_limit_mirrors_one_end():
    y = np.random.default_rng(2).normal(size=20)
    stop = cs.fit(np.minimum(y, 0), "normal", failed=y < 0).quantile(0.1).interval()
    limit = cs.fit(cs.between(np.where(y < 0, -y, -INF), -np.minimum(y, 0)), "normal")
    np.testing.assert_allclose(
        tuple(limit.quantile(0.9).interval()), (-stop.high, -stop.low), atol=0.05
    )


def test_one_interval_identifies_nothing():
    fit = cs.fit(cs.between([2], [20]), "weibull")
    for quantity in fit.headline():
        found = quantity.interval()
        assert tuple(found) == (0, INF)
        assert "not identified" in found.notes[-1]
        assert not np.isnan(quantity.estimate)


@pytest.mark.parametrize(
    ("lower", "upper", "options", "message"),
    [
        ([0, 1, 3], [1, 2.5, INF], {}, r"upper\[1\].*2\.5.*not one of the times"),
        ([0, 2, 3], [1, 2, INF], {}, r"data\[1\].*exact value"),
        ([0, 1], [1, 2], {"end": 3}, "give one"),
        ([0, 1], [1, 2], {"schedule": []}, "empty"),
    ],
)
def test_a_schedule_is_checked_against_the_rows(lower, upper, options, message):
    with pytest.raises(cs.DataError, match=message):
        cs.fit(cs.between(lower, upper), "weibull", **{"schedule": [1, 2, 3]} | options)


def test_a_batch_gives_each_sample_its_own_design():
    hours = np.array([[1.1, 2.3, 3.7, 4.2], [1.1, 2.3, 5, 5], [1.1, 2.3, 3.7, 4.2], [5, 5, 5, 5]])
    failed = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 1, 1], [0, 0, 0, 0]])
    found = cs.fit(hours, "weibull", failed=failed, axis=1)["shape"].interval()
    singles = [
        cs.fit(h, "weibull", failed=f)["shape"].interval()
        for h, f in zip(hours, failed, strict=True)
    ]
    assert [one.guarantee for one in singles] == [
        "exact",
        "conservative",
        "approximate",
        "conservative",
    ]
    np.testing.assert_allclose(np.transpose(tuple(found)), [tuple(one) for one in singles])
    assert found.guarantee == "approximate"


def test_two_sided_intervals_join_two_bounds():
    life = np.random.default_rng(3).weibull(2, 20)
    fit = cs.fit(np.minimum(life, 1), "weibull", failed=life < 1)
    found = fit.tolerance(0.8, 0.9)
    expected = fit.quantile(0.1).interval(0.9).low, fit.quantile(0.9).interval(0.9).high
    np.testing.assert_allclose(tuple(found), expected, rtol=1e-6)
    assert found.guarantee == "conservative"
    assert fit.all_of(5, 0.9).high == pytest.approx(fit.future(5, 5).interval(0.9).high)


def test_a_cell_with_no_failure_leaves_only_its_own_coefficient_open():
    frame = {
        "lot": list("aaaabbbbccc"),
        "hours": [2.1, 3.3, 4.8, 6, 1.2, 1.9, 2.6, 3.9, 6, 6, 6],
        "failed": [1, 1, 1, 0, 1, 1, 1, 1, 0, 0, 0],
    }
    fit = cs.regress("hours ~ lot", frame, "weibull", failed="failed")
    assert np.isfinite(tuple(sound(fit["lot[T.b]"]))).all()
    assert sound(fit["lot[T.c]"]).high == fit["lot[T.c]"].estimate == INF


def test_the_public_field_data_run_with_default_settings(dataset):
    cage, cracks, wells = (
        dataset("bearing_cage"),
        dataset("turbine_cracks"),
        dataset("epa_manganese"),
    )
    motors = dataset("motorettes")
    fits = [
        cs.fit(cage.hours, "weibull", failed=cage.failed, count=cage["count"]),
        cs.fit(cs.between(cracks.lower, cracks.upper), "weibull", count=cracks["count"]),
        cs.fit(cs.between(wells.ppb * wells.detected, wells.ppb), "lognormal"),
        *(
            cs.fit(d.iloc[:, 0], "weibull", failed=d.failed)
            for d in map(dataset, ("fan", "shock_absorber"))
        ),
        cs.regress("hours ~ temp_c", motors, "weibull", failed="failed").at(temp_c=130),
    ]
    for fit in fits:
        for quantity in (fit.quantile(0.1), fit.mean(), fit.future()):
            found = sound(quantity)
            assert 0 < found.low < found.high < INF
            assert found.guarantee == "approximate"


@pytest.mark.parametrize("failures", [2, 3])
def test_failures_in_the_last_interval_alone_leave_room_below_certainty(failures):
    # The likelihood has a flat ridge here. No unit of 30 had failed by 0.3, so a survival of 0.95
    # there has a chance of 0.21 of such data, and must be in the interval however rows are grouped.
    end = stats.lognorm(0.7).ppf(0.1)
    lower, upper, count = [0.8 * end, end], [end, np.inf], [failures, 30 - failures]
    rows = cs.between(np.repeat(lower, count), np.repeat(upper, count))
    for fit in (
        cs.fit(rows, "lognormal"),
        cs.fit(cs.between(lower, upper), "lognormal", count=count),
    ):
        assert 0.95 in fit.survival(0.3).interval()
        assert fit.mean().interval().high > 3 * end
