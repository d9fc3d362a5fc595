"""Competing failure modes."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats

import coverset as cs
from tests.battery import assert_coherent, assert_rate

HOURS = [120, 340, 410, 500, 560, 610, 700, 770, 800, 800]
MODES = ["seal", "gear", "seal", "gear", "gear", "seal", "gear", "gear", None, np.nan]
FAILED = [1] * 8 + [0, 0]


def unit(dist="weibull", **options):
    return cs.fit(HOURS, dist, failed=FAILED, mode=MODES, **options)


def test_device_g(dataset):
    data = dataset("device_g")
    fit = cs.fit(
        data.kilocycles, "weibull", failed=data.failed, mode=data["mode"], method="likelihood"
    )
    found = fit.survival(200)
    np.testing.assert_allclose(
        [found.estimate, *found.interval()], [0.506400, 0.349292, 0.663792], 1e-5
    )
    shapes = [fit.modes[mode]["shape"].estimate for mode in ("surge", "wearout")]
    np.testing.assert_allclose(shapes, [0.67099, 4.33728], rtol=1e-5)


def test_shock_absorber(shared):
    fit = cs.fit(cs.read(shared / "data" / "shock_absorber.csv"), "weibull", mode="mode")
    assert fit.modes["mode_1"].quantile(0.1).estimate == pytest.approx(16_048, abs=0.5)


def test_a_mode_takes_the_other_failures_as_suspensions():
    own = np.array([mode == "seal" for mode in MODES])
    censored = stats.CensoredData.right_censored(HOURS, ~own)
    shape, _, scale = stats.weibull_min.fit(censored, floc=0)
    fit = unit()
    assert fit["seal: shape"].estimate == pytest.approx(shape, rel=1e-3)
    assert fit.without("gear").quantile(1 - 1 / np.e).estimate == pytest.approx(scale, rel=1e-3)


@pytest.mark.parametrize("other", ["lognormal", "normal"])
def test_the_whole_unit_under_different_families(other):
    fit = unit({"seal": "weibull", "gear": other})
    seal, gear = ([one[name].estimate for name in one] for one in fit.modes.values())
    first = stats.weibull_min(seal[0], scale=seal[1])
    second = stats.norm(*gear) if other == "normal" else stats.lognorm(gear[1], 0, np.exp(gear[0]))

    def survival(t):
        return first.sf(t) * second.sf(t)

    assert fit.survival(450).estimate == pytest.approx(survival(450))
    b10 = optimize.brentq(lambda t: survival(t) - 0.9, 1, 900)
    assert fit.quantile(0.1).estimate == pytest.approx(b10)
    assert fit.future(of=2).estimate == pytest.approx(fit.quantile(1 - 0.5**0.5).estimate)
    assert fit.mean().estimate == pytest.approx(integrate.quad(survival, 0, 1e4)[0], rel=2e-4)


def test_exponential_modes_are_one_exponential_law():
    fit, whole = unit("exponential", method="likelihood"), sum(HOURS) / 8
    ends = [
        optimize.brentq(
            lambda m: 16 * (np.log(m / whole) + whole / m - 1) - stats.chi2.ppf(0.95, 1), *span
        )
        for span in ((10, whole), (whole, 1e5))
    ]
    np.testing.assert_allclose(tuple(fit.mean().interval()), ends, rtol=1e-5)
    np.testing.assert_allclose(
        tuple(fit.quantile(0.5).interval()), np.log(2) * np.array(ends), 1e-5
    )


def test_modes_are_simulated_together_and_recover_the_exact_answer():
    lives = np.array(HOURS[:6], dtype=float)
    fit = cs.fit(lives, "exponential", mode=MODES[:6])
    tails = stats.chi2.sf(2 * lives.sum() / np.array(tuple(fit.mean().interval())), 12)
    np.testing.assert_allclose(tails, [0.025, 0.975], atol=0.006)
    outlived = (1 + np.array(tuple(fit.future().interval())) / lives.sum()) ** -6.0
    np.testing.assert_allclose(outlived, [0.975, 0.025], atol=0.007)


def test_the_gain_from_designing_a_mode_out_shares_the_parameters():
    fit = unit()
    gain = fit.without("seal").quantile(0.1) / fit.quantile(0.1)
    assert 1 <= gain.interval().low < gain.estimate
    assert_coherent(fit.survival(450), tolerance=1e-4)


def test_a_mode_with_no_failure_or_one_is_kept():
    plain = unit().survival(450).interval()
    none = unit({"seal": "weibull", "gear": "weibull", "rust": "weibull"})
    assert list(none.modes) == ["seal", "gear", "rust"]
    assert none.survival(450).estimate == pytest.approx(unit().survival(450).estimate)
    assert 0 < none.survival(450).interval().low < plain.low + 0.02
    assert none.survival(900).interval().low == 0
    last = cs.fit(HOURS[:8], "weibull", mode=[*MODES[:7], "rust"])
    low, high = last.quantile(0.1).interval()
    assert "rust" in last.modes
    assert 0 <= low < last.quantile(0.1).estimate < high < 770


def test_labels_and_known_parameters():
    numbered = pd.Series([1, 2, 1, 2, 2, 1, 2, 2, 9, None])
    fit = cs.fit(HOURS, "weibull", failed=FAILED, mode=numbered, fixed={2: {"shape": 3}})
    same = unit(fixed={"gear: shape": 3})
    assert list(fit.modes) == [1, 2]
    own = np.array(HOURS) ** 3.0
    assert same["gear: scale"].estimate == pytest.approx((own.sum() / 5) ** (1 / 3))
    assert fit.survival(450).interval() == same.survival(450).interval()


def test_new_data_follow_the_modes():
    fit, rng = cs.fit(HOURS[:8], "exponential", mode=MODES[:8]), np.random.default_rng(0)
    seals = sum(fit.replicate(rng).modes["seal"].facts()["failed"] for _ in range(150))
    assert_rate(seals, 8 * 150, 3 / 8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cs.fit(HOURS, "weibull", mode=MODES), r"mode\[8\] \(row 9\).*has no mode"),
        (lambda: cs.fit([1, 2], "weibull", mode=["a", "censored"]), "has no mode"),
        (lambda: cs.fit(HOURS, "weibull", mode=MODES[:3]), "a label for each of the 10 rows"),
        (lambda: unit({"seal": "weibull"}), "no family for the mode 'gear'"),
        (lambda: unit("nonparametric"), "need a family"),
        (lambda: unit(fixed={"rust: shape": 2}), "names the mode 'rust'"),
        (lambda: unit().without("rust"), "no mode 'rust'"),
        (lambda: unit().without("seal", "gear"), "keep one"),
        (lambda: unit().future() / unit().mean(), "future value"),
        (lambda: cs.fit(["<1", "2", "3"], "weibull", mode=list("aab")), "own time"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cs.DataError, match=message):
        call()


def test_equal_modes_and_a_steep_mode_keep_their_digits():
    p = np.linspace(0.01, 0.99, 99)
    equal = cs.fit([1, 2, 3, 4], "exponential", mode=list("abab"))
    np.testing.assert_allclose(equal.quantile(p).estimate, -2.5 * np.log1p(-p), rtol=1e-9)
    z = np.array([-1.4, -0.6, 0, 0.3, 0.7, 1.2])
    lives, families = np.exp([0.5 * z, 1.4 + 0.05 * z]).ravel(), {0: "weibull", 1: "lognormal"}
    steep = cs.fit(lives, families, mode=np.repeat([0, 1], 6))
    t = np.linspace(0, 6, 3001)
    area = np.trapezoid(np.prod([one.survival(t).estimate for one in steep.modes.values()], 0), t)
    assert steep.mean().estimate == pytest.approx(area, rel=1e-5)


@pytest.mark.parametrize(
    "word", ["OK", "right censored", "pass", "end of test", "DNF", "--", "xyz"]
)
def test_a_word_that_could_mark_a_survivor_is_asked_about(word):
    table = {"hours": [31, 48, 60, 75, 90], "cause": ["seal", "gear", word, "seal", word]}
    with pytest.raises(cs.DataError, match="could be a failure mode or mark a suspension"):
        cs.read(table, mode="cause")
    assert cs.read(table, mode="cause", status="cause", suspended=word).suspended.sum() == 2


def test_a_single_mode_in_a_test_that_was_stopped_at_a_time():
    hours, failed = [353, 492, 570, 700, 700], [1, 1, 1, 0, 0]
    unit = cs.fit(hours, "weibull", failed=failed, mode=["seal"] * 3 + [None] * 2)
    plain = cs.fit(hours, "weibull", failed=failed)
    assert tuple(unit.quantile(0.1).interval()) == tuple(plain.quantile(0.1).interval())


@pytest.mark.parametrize(("last", "named"), [("Seal", "gear"), ("seal", "Seal"), ("seal", "seel")])
def test_two_spellings_of_a_mode_are_refused(last, named):
    families = dict.fromkeys(["seal", "gear", last, named], "weibull")
    with pytest.raises(cs.DataError, match="look like one"):
        cs.fit([31, 48, 60, 75], families, mode=["seal", "gear", "gear", last])


def test_designs_are_compared_even_if_only_one_of_them_failed():
    table = {"design": ["old"] * 3 + ["new"] * 2, "hours": [31, 48, 60, 99, 99], "status": "FFFSS"}
    table["status"] = list(table["status"])
    assert list(cs.fit(cs.read(table, by="design"), "weibull", by="design")) == ["old", "new"]
