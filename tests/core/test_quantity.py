"""The questions that every quantity answers, on a normal mean where the answers are known."""

import numpy as np
import pytest
from scipy import stats

import coverset as cs

MEAN = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})["mean"]
CDF = stats.norm.cdf


def test_plausibility_is_the_p_value_of_each_side():
    values = np.array([[-1.0, 0.0], [2.0, np.inf]])
    np.testing.assert_allclose(MEAN.plausibility(values), 2 * CDF(-abs(values)))
    np.testing.assert_allclose(MEAN.plausibility(values, side="lower"), CDF(values))
    np.testing.assert_allclose(MEAN.plausibility(values, side="upper"), CDF(-values))


def test_a_one_sided_interval_runs_to_the_end_of_the_range():
    assert tuple(MEAN.interval(0.9, "lower")) == pytest.approx((stats.norm.ppf(0.1), np.inf))
    fit = cs.fit([2.0, 3.0, 7.0], "weibull")
    assert fit["shape"].interval(side="upper").low == 0
    assert fit.survival(3).interval(side="lower").high == 1
    assert list(fit.survival(3).plausibility([-0.1, 1.1])) == [0, 0]


@pytest.mark.parametrize(
    ("assertion", "side", "belief", "plausibility"),
    [
        ((-1, 2), "both", 1 - 2 * CDF(-1), 1),
        (((1, np.inf),), "both", 0, 2 * CDF(-1)),
        (([(-np.inf, -2), (1.5, 3)],), "both", 0, 2 * CDF(-1.5)),
        (([(-3, 0.5), (0, 2)],), "both", 1 - 2 * CDF(-2), 1),
        ((0, 0), "both", 0, 1),
        ((-np.inf, np.inf), "both", 1, 1),
        ((-1, np.inf), "lower", CDF(1), 1),
        ((-np.inf, -1), "lower", 0, CDF(-1)),
    ],
)
def test_belief_and_plausibility_of_assertions(assertion, side, belief, plausibility):
    assert MEAN.assess(*assertion, side=side) == pytest.approx((belief, plausibility))


def test_the_belief_in_an_interval_is_its_level_on_a_falling_scale():
    reliability = cs.fit([2.0, 3.0, 7.0], "weibull").survival(3)
    assert reliability.assess(reliability.interval(0.8)).belief == pytest.approx(0.8)
    assert reliability.assess(0, 1).belief == 1


def test_bad_assertions_are_refused():
    with pytest.raises(cs.DataError, match="wrong order"):
        MEAN.assess(2, 1)
    with pytest.raises(cs.DataError, match="interval"):
        MEAN.assess(2)


def test_results_are_immutable_and_print_their_promise():
    found = cs.fit([2.0, 3.0, 7.0], "weibull").quantile([0.1, 0.5]).interval()
    with pytest.raises(ValueError, match="read-only"):
        found.low[0] = 0
    assert repr(MEAN.interval()) == "mean: [-1.96, 1.96] (95%, exact; normal pivot)"
    assert "&lt;b&gt;" in MEAN.interval().named("<b>")._repr_html_()


def test_close_ends_print_apart():
    found = cs.Interval(((1000000.1, 1000000.4),), 0.95, cs.Guarantee.EXACT, "")
    assert "[1000000.1, 1000000.4]" in repr(found)
