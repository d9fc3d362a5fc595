"""`coverage` on procedures whose coverage is known."""

import numpy as np
import pytest
from scipy import stats

import coverset as cs
from tests.battery import assert_rate


def normal(rng):
    return rng.normal()


def lopsided(x):
    return x - 1, x + 2


def test_each_tail_is_measured_with_its_interval():
    study = cs.coverage(lopsided, normal, 0, reps=4000)
    assert_rate(study.below * 4000, 4000, stats.norm.sf(1))
    assert_rate(study.above * 4000, 4000, stats.norm.sf(2))
    assert study.rate + study.below + study.above == pytest.approx(1)
    assert (study.width, study.mean_width) == pytest.approx((3, 3), rel=1e-4)
    exact = stats.binomtest(round(study.below * 4000), 4000).proportion_ci()
    assert tuple(study.interval(of="below")) == pytest.approx(exact)


def test_failed_runs_are_counted_and_do_not_cover():
    def fragile(x):
        return (np.nan, 9) if x < -1 else (-9, 9 + 1 // int(x < 1))

    study = cs.coverage(fragile, normal, 0, reps=2000)
    assert_rate(study.failures, 2000, 2 * stats.norm.sf(1))
    assert study.rate == pytest.approx(1 - study.failures / 2000)
    assert study.first_error in repr(study)


def test_a_prediction_set_is_judged_on_a_truth_drawn_with_the_data():
    paired = cs.coverage(lopsided, lambda rng: tuple(rng.normal(size=2)), reps=3000)
    picked = cs.coverage(
        lambda x: lopsided(x[0]), lambda rng: rng.normal(size=2), lambda x: x[1], reps=3000
    )
    assert paired == picked
    assert_rate(paired.below * 3000, 3000, stats.norm.sf(0.5**0.5))


def test_discrete_data_are_enumerated():
    study = cs.coverage(lambda k: (k - 1, k + 1), stats.poisson(3), 3)
    law = stats.poisson(3)
    assert (study.below, study.above) == pytest.approx((law.sf(4), law.cdf(1)), abs=1e-12)
    assert tuple(study.interval()) == pytest.approx([law.pmf([2, 3, 4]).sum()] * 2)
    assert cs.coverage(lambda pair: pair, {(0, 1): 0.25, (2, 3): 0.75}, 1).rate == 0.25


def test_a_truth_in_a_gap_is_missed_in_neither_tail():
    gapped = cs.Interval(((0.0, 1.0), (2.0, 4.0)), 0.95, cs.Guarantee.EXACT, "")
    study = cs.coverage(lambda _: gapped, normal, 1.5, reps=5)
    assert (study.rate, study.below, study.above, study.mean_width) == (0, 0, 0, 3)


def test_calibration_over_all_levels():
    def mean(x):
        return cs.fit([x], "normal", fixed={"sd": 1})["mean"]

    by_quantity = cs.coverage(mean, normal, 0, reps=500)
    by_level = cs.coverage(lambda x, at: mean(x).interval(at), normal, 0, reps=500, levels=[0.5])
    for level, rate in by_level.by_level:
        assert_rate(rate * 500, 500, level)
        assert dict(by_quantity.by_level)[level] == pytest.approx(rate)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((lopsided, normal, 0), {}, "reps"),
        ((lopsided, normal), {"reps": 9}, "pair"),
        ((abs, normal, 0), {"reps": 9}, r"\(low, high\)"),
        ((lopsided, {1: 0.5}, 0), {}, "sum to 0.5"),
        ((lopsided, normal, np.nan), {"reps": 9}, "truth"),
        ((lopsided, normal, 0), {"reps": 9, "n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_mistake_in_the_study_is_an_error(arguments, options, message):
    with pytest.raises(cs.DataError, match=message):
        cs.coverage(*arguments, **options)
