"""Delayed entry, the families with no pivots, and batches, against SciPy's own laws."""

import numpy as np
import pytest
from scipy import integrate, stats

import coverset as cs
from tests.battery import assert_uniform
from tests.models.profiles import assert_profiled

RNG = np.random.default_rng(5)
ENTRY = np.append(np.zeros(4), RNG.uniform(0, 90, 21))
LIVES = 100 * np.sqrt((ENTRY / 100) ** 2 + RNG.exponential(size=25))
HOURS, FAILED = np.minimum(LIVES, ENTRY + 70), LIVES <= ENTRY + 70
FLOODS = stats.genextreme.rvs(-0.1, 4, 0.2, size=30, random_state=1)
STEEP = stats.weibull_min.rvs(2.5, 100, 60, size=50, random_state=2)
EARLY = {"failed": [1] * 8 + [0], "count": [1] * 8 + [192]}
WEAK = np.array([2, 3, 5, 8, 9, 14, 21, 33, 900])
STRENGTH, LOTS = np.array([101, 104, 99, 103, 92, 95, 90, 94, 96, 108, 111, 106]), "AAAABBBBBCCC"


def entered(law, rows=slice(None)):
    terms = np.where(FAILED, law.logpdf(HOURS), law.logsf(HOURS)) - law.logsf(ENTRY)
    return terms[rows].sum()


@pytest.mark.parametrize(
    ("dist", "family"),
    [
        ("weibull", stats.weibull_min),
        ("lognormal", stats.lognorm),
        ("gamma", stats.gamma),
        (stats.fatiguelife, stats.fatiguelife),
    ],
)
def test_delayed_entry_divides_by_the_chance_of_reaching_it(dist, family):
    fit = cs.fit(HOURS, dist, failed=FAILED, entry=ENTRY, method="likelihood")

    def log_likelihood(b10, shape):
        return entered(family(shape, scale=b10 / family.ppf(0.1, shape)))

    top = assert_profiled(fit.quantile(0.1), log_likelihood, [30, 1.5])
    assert fit.aic == pytest.approx(4 - 2 * top)


def test_delayed_entry_in_a_regression():
    x = np.arange(25) % 2
    frame = {"hours": HOURS, "x": x, "from": ENTRY, "dead": FAILED}
    fit = cs.regress(
        "hours ~ x", frame, "weibull", failed="dead", entry="from", method="likelihood"
    )

    def log_likelihood(slope, level, shape):
        return entered(stats.weibull_min(shape, scale=np.exp(level + slope * x)))

    assert fit.aic == pytest.approx(6 - 2 * assert_profiled(fit["x"], log_likelihood, [0.1, 4, 2]))


def test_a_unit_found_failed_lies_between_its_entry_and_that_inspection():
    upper = np.where(FAILED, ENTRY + 70, np.inf)
    fit = cs.fit(cs.between(np.where(FAILED, 0, HOURS), upper), "weibull", entry=ENTRY)

    def log_likelihood(scale, shape):
        law = stats.weibull_min(shape, scale=scale)
        lasted = law.sf(ENTRY + 70) / law.sf(ENTRY)
        return np.log(np.where(FAILED, 1 - lasted, lasted)).sum()

    assert_profiled(fit.using("likelihood")["scale"], log_likelihood, [100, 2])


@pytest.mark.parametrize("dist", ["weibull", "exponential", "normal", "lognormal", "gamma"])
def test_delayed_entry_turns_off_the_exact_routes(dist):
    fit = cs.fit(LIVES, dist, entry=ENTRY)
    assert {fit[name].guarantee for name in fit} == {"approximate"}
    assert fit.facts()["delayed"] == (25 if dist == "normal" else 21)
    planned = cs.fit(HOURS, dist, failed=FAILED, entry=ENTRY, end=ENTRY + 70)
    assert planned.survival(50).guarantee == "approximate"


def test_entry_at_zero_is_no_delay():
    fit = cs.fit(LIVES, "weibull", entry=0 * LIVES)
    assert fit["shape"].interval() == cs.fit(LIVES, "weibull")["shape"].interval()


def test_groups_and_new_samples_keep_their_entry():
    half = np.arange(25) % 2
    groups = cs.fit(HOURS, "weibull", failed=FAILED, entry=ENTRY, by=half)
    alone = cs.fit(HOURS[1::2], "weibull", failed=FAILED[1::2], entry=ENTRY[1::2])
    assert groups[1]["shape"].estimate == pytest.approx(alone["shape"].estimate)
    new = alone.replicate(RNG).sample
    np.testing.assert_array_equal(
        np.sort(new.entry.clip(0).repeat(new.count.astype(int))), np.sort(ENTRY[1::2])
    )
    assert (new.lower >= new.entry).all()


def test_a_prediction_is_bounded_though_a_flat_law_fits_late_entries_as_a_power_law():
    entry = RNG.uniform(750, 1000, 150)
    lives = 1050 * ((entry / 1050) ** 9 + RNG.exponential(size=150)) ** (1 / 9)
    low = cs.fit(lives, "weibull", entry=entry).future().interval().low
    assert low == pytest.approx(stats.weibull_min.ppf(0.025, 9, scale=1050), rel=0.2)


def test_the_check_allows_for_entry():
    def pvalue(rng):
        lives = 100 * np.sqrt((ENTRY / 30) ** 2 + rng.exponential(size=25))
        return cs.fit(lives, "weibull", entry=ENTRY * 10 / 3).check().pvalue

    assert_uniform([pvalue(np.random.default_rng(run)) for run in range(60)], at_most=True)


def test_the_gev_has_a_heavy_tail_at_a_positive_shape():
    fit = cs.fit(FLOODS, "gev", method="likelihood")

    def log_likelihood(level, scale, shape):
        law = stats.genextreme(-shape, scale=scale)
        return law.logpdf(FLOODS - level + law.ppf(0.99)).sum()

    top = assert_profiled(fit.quantile(0.99), log_likelihood, [5, 0.2, 0.1])
    assert fit.aic == pytest.approx(6 - 2 * top)
    law = stats.genextreme(-fit["shape"].estimate, fit["loc"].estimate, fit["scale"].estimate)
    assert fit.mean().estimate == pytest.approx(law.mean())
    assert fit.survival(4.3).estimate == pytest.approx(law.sf(4.3))
    assert fit.hazard(4.3).estimate == pytest.approx(law.pdf(4.3) / law.sf(4.3))


def test_a_threshold():
    fit = cs.fit(STEEP, "weibull3", method="likelihood")

    def log_likelihood(b10, shape, scale):
        law = stats.weibull_min(shape, scale=scale)
        return law.logpdf(STEEP - b10 + law.ppf(0.1)).sum()

    assert_profiled(fit.quantile(0.1), log_likelihood, [125, 2.5, 60])
    assert 0 < fit["threshold"].interval().low < fit["threshold"].interval().high <= STEEP.min()


def test_plain_weibull_data_rule_out_neither_simpler_model():
    lives = stats.weibull_min.ppf((np.arange(20) + 0.5) / 20, 3, scale=100)
    assert cs.fit(lives, "weibull3")["threshold"].interval().low == 0
    stopped = cs.fit(lives.clip(max=95), "weibull", failed=lives < 95, defective=True)
    assert stopped["share"].interval().high == 1


def test_a_defective_share():
    fit = cs.fit(WEAK, "weibull", **EARLY, defective=True)

    def log_likelihood(share, shape, scale):
        law = stats.weibull_min(shape, scale=scale)
        return (np.log(share) + law.logpdf(WEAK[:8])).sum() + 192 * np.log1p(-share * law.cdf(900))

    assert_profiled(fit.using("likelihood")["share"], log_likelihood, [0.04, 1, 10])
    # Every weak unit has failed long before the end, so this is nearly 8 of 200.
    exact = stats.binomtest(8, 200).proportion_ci()
    np.testing.assert_allclose(tuple(fit["share"].interval()), exact, rtol=0.15)


def test_a_quantile_near_the_defective_share_is_open_above():
    fit = cs.fit(WEAK, "weibull", **EARLY, defective=True, method="likelihood")
    low, high = fit.quantile(0.05).interval()
    assert (fit.quantile(0.05).estimate, high) == (np.inf, np.inf)
    assert fit.survival(low).interval().low == pytest.approx(0.95)
    assert fit.quantile(0.001).interval().high < 5


def test_a_scipy_family_agrees_with_its_exact_twin():
    ours, exact = cs.fit(LIVES, stats.weibull_min), cs.fit(LIVES, "weibull")
    assert ours.parameters == ("c", "loc", "scale")
    assert (tuple(ours["loc"].interval()), ours.aic) == ((0, 0), pytest.approx(exact.aic))
    for one, other in ((ours["c"], exact["shape"]), (ours.quantile(0.1), exact.quantile(0.1))):
        np.testing.assert_allclose(tuple(one.interval()), tuple(other.interval()), rtol=0.03)


def test_the_mean_of_a_scipy_family_ignores_quantiles_that_scipy_cannot_find():
    lives = stats.invgauss.rvs(0.1, scale=1500, size=40, random_state=0)
    assert cs.fit(lives, stats.invgauss).mean().estimate == pytest.approx(lives.mean(), rel=1e-5)


def test_the_ends_of_a_scipy_family_can_be_given():
    shares = stats.beta.rvs(2, 5, size=25, random_state=0)
    wide = cs.fit(3 + 10 * shares, stats.beta, fixed={"loc": 3, "scale": 10})
    expected = stats.beta.fit(shares, floc=0, fscale=1)[:2]
    assert [wide["a"].estimate, wide["b"].estimate] == pytest.approx(expected, rel=1e-3)


def batches_log_likelihood(mean, between, within, y=STRENGTH):
    same = np.equal.outer(list(LOTS), list(LOTS))
    covariance = between**2 * same + within**2 * np.eye(12)
    return stats.multivariate_normal(np.full(12, mean), covariance).logpdf(y)


def test_unbalanced_batches_against_their_covariance_matrix():
    fit = cs.fit(STRENGTH, "normal", batch=list(LOTS), method="likelihood")

    def log_likelihood(low, between, within):
        mean = low + stats.norm.isf(0.1) * np.hypot(between, within)
        return batches_log_likelihood(mean, between, within)

    top = assert_profiled(fit.quantile(0.1), log_likelihood, [92, 6, 2])
    assert fit.aic == pytest.approx(6 - 2 * top)
    logs = cs.fit(np.exp(STRENGTH / 10), "lognormal", batch=list(LOTS), method="likelihood")
    assert np.log(tuple(logs.quantile(0.1).interval())) == pytest.approx(
        np.array(tuple(fit.quantile(0.1).interval())) / 10, rel=1e-5
    )
    assert logs.aic == pytest.approx(fit.aic + 2 * (STRENGTH / 10 - np.log(10)).sum())


def test_the_mean_of_equal_batches_that_differ_is_students_on_their_means():
    values = np.array([[101, 104, 99], [92, 95, 90], [108, 111, 106], [120, 118, 119]])
    found = cs.fit(values.ravel(), "normal", batch=np.arange(4).repeat(3))["mean"].interval()
    low, high = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    np.testing.assert_allclose(tuple(found), (low, high), atol=0.06 * (high - low))


def test_a_file_whose_batches_differ_is_not_pooled_unasked():
    table = {"strength": STRENGTH, "Lot no.": list(LOTS)}
    with pytest.raises(cs.DataError, match=r"seem to differ.*--batch 'Lot no.'"):
        cs.fit(cs.read(table), "normal")
    assert cs.fit(cs.read(table, batch="Lot no."), "normal").facts()["batches"] == 3
    assert cs.fit(cs.read(table), "normal", batch="Lot no.").facts()["batches"] == 3
    assert cs.fit(cs.read(table, ignore="Lot no."), "normal")["mean"].guarantee == "exact"
    mixed = table | {"Lot no.": list("ABC" * 4)}
    assert cs.fit(cs.read(mixed), "normal")["mean"].guarantee == "exact"


def test_the_ageing_of_an_exponential_is_exact():
    fit = cs.fit(LIVES[:6], "exponential")
    low, high = 2 * LIVES[:6].sum() / stats.chi2.ppf([0.975, 0.025], 12)
    for quantity, ends in (
        (fit.hazard(70), (1 / high, 1 / low)),
        (fit.mean(given=70), (low, high)),
        (fit.survival(100, given=70), np.exp([-30 / low, -30 / high])),
    ):
        assert quantity.guarantee == "exact"
        np.testing.assert_allclose(tuple(quantity.interval()), ends, rtol=1e-6)
    known = cs.fit(LIVES[:6], "weibull", fixed={"shape": 2})
    assert known.hazard([50, 70]).guarantee == known.survival(90, given=70).guarantee == "exact"
    assert fit.mean(given=0).interval() == fit.mean().interval()


@pytest.mark.parametrize(
    ("dist", "law"),
    [
        ("weibull", lambda fit: stats.weibull_min(fit["shape"].estimate, 0, fit["scale"].estimate)),
        ("loglogistic", lambda fit: stats.fisk(fit["shape"].estimate, 0, fit["scale"].estimate)),
        ("gamma", lambda fit: stats.gamma(fit["shape"].estimate, 0, fit["scale"].estimate)),
        ("gumbel", lambda fit: stats.gumbel_r(fit["loc"].estimate, fit["scale"].estimate)),
    ],
)
def test_ageing_against_scipy(dist, law):
    fit = cs.fit(HOURS, dist, failed=FAILED)
    law = law(fit)
    assert fit.hazard([40, 90]).estimate == pytest.approx(law.pdf([40, 90]) / law.sf([40, 90]))
    assert fit.survival(90, given=40).estimate == pytest.approx(law.sf(90) / law.sf(40))
    left = integrate.quad(law.sf, 40, np.inf)[0] / law.sf(40)
    assert fit.mean(given=40).estimate == pytest.approx(left)
    top = np.where(FAILED, law.logpdf(HOURS), law.logsf(HOURS)).sum()
    assert fit.aic == pytest.approx(4 - 2 * top)


def test_the_hazards_bounds_are_those_of_its_profile():
    def log_likelihood(hazard, shape):
        scale = (shape * 80 ** (shape - 1) / hazard) ** (1 / shape)
        return stats.weibull_min.logpdf(LIVES, shape, scale=scale).sum()

    fit = cs.fit(LIVES, "weibull", method="likelihood")
    assert_profiled(fit.hazard(80), log_likelihood, [0.01, 2])


def test_ageing_at_several_points_in_a_batch_and_under_modes():
    both = cs.fit(LIVES[:24].reshape(2, 12), "weibull", axis=1)
    each = [cs.fit(row, "weibull") for row in LIVES[:24].reshape(2, 12)]
    assert both.aic == pytest.approx([one.aic for one in each])
    expected = [one.hazard([50, 80, 90]).estimate for one in each]
    np.testing.assert_allclose(both.hazard([50, 80, 90]).estimate, expected)
    line = cs.regress("y ~ x", {"y": LIVES, "x": np.arange(25)}, "weibull")
    expected = [line.at(x=x).mean(given=50).estimate for x in (3, 9)]
    np.testing.assert_allclose(line.at(x=[3, 9]).mean(given=50).estimate, expected)
    unit = cs.fit(LIVES, "exponential", mode=np.arange(25) % 2)
    assert unit.hazard(50).estimate == pytest.approx(1 / LIVES.mean())
    assert unit.mean(given=50).estimate == pytest.approx(LIVES.mean())


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cs.fit([3, 5, 8], "weibull", entry=[1, 5, 2]), r"entry\[1\].*before it fails"),
        (lambda: cs.fit([3, 5, 8], "weibull", entry=[1, -1, 2]), "cannot be negative"),
        (lambda: cs.fit([3, 5, 8], "weibull", entry=[1, 2]), "lengths differ"),
        (lambda: cs.fit([3, 5, 8], "nonparametric", entry=1), "needs a family"),
        (lambda: cs.fit([3, 5, 8], "weibull", entry=1, mode=list("aab")), "delayed entry"),
        (lambda: cs.fit(LIVES, "weibull", entry=ENTRY).posterior(), "improper"),
        (lambda: cs.fit([3, 5, 8], "gev"), "too few"),
        (lambda: cs.fit(100 + LIVES**4 / 1e6, "weibull3"), "shape of 1 or less"),
        (lambda: cs.fit(STEEP, "weibull3", fixed={"shape": 0.5}), "from 1 to inf"),
        (lambda: cs.fit(STEEP, "gev", defective=True), "defective=True needs"),
        (lambda: cs.fit(WEAK, "weibull", **EARLY, defective=True).mean(), "never fail"),
        (lambda: cs.fit(STEEP, stats.uniform), "ends of a range"),
        (lambda: cs.fit(STEEP, stats.pareto), "ends at a parameter"),
        (lambda: cs.fit(STEEP, stats.erlang), "whole number"),
        (lambda: cs.fit(STEEP, stats.exponnorm), "too slow"),
        (lambda: cs.fit(STEEP, stats.ncx2), "too slow"),
        (lambda: cs.fit(STEEP, stats.powernorm), "no digits left"),
        (lambda: cs.fit(STEEP, stats.loglaplace), "corner"),
        (lambda: cs.fit(-STEEP, stats.invgauss), "positive values"),
        (lambda: cs.fit(STRENGTH, "weibull", batch=list(LOTS)), "'normal' or 'lognormal'"),
        (lambda: cs.fit(STRENGTH, "normal", batch=["A"] * 12), "two batches"),
        (lambda: cs.fit([1, 1, 4, 4, 9], "normal", batch=list("AABBC")), "no spread"),
        (lambda: cs.fit(LIVES, "weibull").survival(10, given=50), "not a further time"),
        (lambda: cs.fit(LIVES, "weibull").hazard(0), "positive age"),
        (lambda: cs.fit(LIVES, "weibull").posterior().hazard(5), "posterior"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(cs.DataError, match=words):
        call()


def test_survival_is_not_certain_where_the_end_of_the_range_is_not():
    lives = 100 + 50 * stats.weibull_min.rvs(2.2, size=30, random_state=2)
    fit = cs.fit(lives, "weibull3", method="likelihood")
    assert fit["threshold"].interval().low < 90 < fit["threshold"].estimate
    low, high = fit.survival(90).interval()
    # A bound on the survival is where that on its quantile reaches the time.
    assert (fit.quantile(1 - low).interval().low, high) == (pytest.approx(90, rel=1e-4), 1)
    assert fit.hazard(90).interval().high > 0
    tops = cs.fit(
        stats.genextreme.rvs(0.4, 10, 1, size=30, random_state=1), "gev", method="likelihood"
    )
    assert (tops.survival(13.02).estimate, tops.hazard(13.02).estimate) == (0, np.inf)
    high = tops.survival(13.02).interval().high
    assert tops.quantile(1 - high).interval().high == pytest.approx(13.02, rel=1e-4)


def test_a_quantile_well_above_the_defective_share_is_infinite():
    fit = cs.fit(WEAK, "weibull", **EARLY, defective=True, method="likelihood")
    assert tuple(fit.quantile(0.3).interval(side="lower")) == (np.inf, np.inf)


def test_a_mean_that_does_not_exist_is_not_infinite():
    with pytest.raises(cs.AccuracyError, match="not defined"):
        cs.fit(stats.t.rvs(0.5, size=30, random_state=1), stats.t).mean().interval()


def test_delayed_entry_is_audited_and_can_be_a_covariate_too():
    fit = cs.fit(HOURS, "weibull", failed=FAILED, entry=ENTRY)
    assert cs.audit(fit, reps=20, methods=["auto"], n_jobs=1)["shape"].rate > 0.7
    data = cs.read({"entry": ENTRY, "hours": HOURS, "failed": FAILED})
    assert cs.regress("hours ~ entry", data, "weibull").facts()["delayed"] == 21


@pytest.mark.parametrize(
    ("header", "ages"), [("start_age", ENTRY), ("truncation", ENTRY), ("entry", range(1, 26))]
)
def test_a_column_that_could_be_the_entry_is_asked_about(header, ages):
    with pytest.raises(cs.DataError, match="--entry"):
        cs.read({header: ages, "hours": HOURS, "failed": FAILED}, value="hours")


def test_each_end_of_a_tolerance_interval_is_on_its_own_quantile():
    fit = cs.fit(LIVES, stats.rayleigh, method="likelihood")
    expected = fit.quantile(0.05).interval().low, fit.quantile(0.95).interval().high
    assert tuple(fit.tolerance(0.9)) == pytest.approx(expected)
    assert expected[1] == pytest.approx(fit["scale"].interval().high * stats.rayleigh.ppf(0.95))
