"""The normal linear model, against the textbook's formulas and NIST's certified values."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

import coverset as cs
from tests.battery import assert_coherent, assert_rate, assert_tails, assert_uniform


def data(rng, n=12, p=3):
    x = np.column_stack([np.ones(n), rng.normal(size=(n, p - 1))])
    return x @ np.arange(p) + 0.5 * rng.normal(size=n), x


def textbook(y, x):
    inverse = np.linalg.pinv(x.T @ x)
    beta, df = inverse @ x.T @ y, len(y) - np.linalg.matrix_rank(x)
    return beta, inverse, np.sqrt(np.sum((y - x @ beta) ** 2) / df), df


@pytest.mark.parametrize(("n", "p"), [(4, 3), (12, 3), (9000, 5)])
def test_intervals_match_the_t_and_chi_square_formulas(n, p):
    y, x = data(np.random.default_rng(n), n, p)
    fit, (beta, inverse, sd, df), z = cs.regress(y, x), textbook(y, x), np.linspace(1, 2, p)
    leverage, at = z @ inverse @ z, fit.at(z)
    for quantity, center, variance in (
        (fit[1], beta[1], inverse[1, 1]),
        (fit.contrast(z), z @ beta, leverage),
        (at.mean(), z @ beta, leverage),
        (at.future(), z @ beta, 1 + leverage),
    ):
        expected = stats.t.interval(0.9, df, center, sd * variance**0.5)
        np.testing.assert_allclose(tuple(quantity.interval(0.9)), expected, rtol=1e-9)
        assert_coherent(quantity)
    assert fit["sd"].estimate == pytest.approx(sd)
    expected = sd * np.sqrt(df / stats.chi2.ppf([0.975, 0.025], df))
    np.testing.assert_allclose(tuple(fit["sd"].interval()), expected)
    t = stats.nct.ppf([0.025, 0.975], df, stats.norm.ppf(0.9) / leverage**0.5)
    expected = z @ beta + sd * leverage**0.5 * t
    np.testing.assert_allclose(tuple(at.quantile(0.9).interval()), expected, rtol=1e-6)


FILIP = "y ~ x + " + " + ".join(f"I(x**{k})" for k in range(2, 11))


@pytest.mark.parametrize(
    ("name", "formula", "digits"),
    [("norris", "y ~ x", 10), ("longley", "y ~ .", 10), ("filip", FILIP, 7)],
)
def test_nist_certified_values(dataset, name, formula, digits):
    certified = dataset("nist_certified").query("dataset == @name")
    fit = cs.regress(formula, dataset(f"nist_{name}"))
    found = [fit[parameter].estimate for parameter in fit.parameters]
    np.testing.assert_allclose(found, certified.estimate, rtol=10.0**-digits)
    t = stats.t.ppf(0.975, len(fit.sample.lower) - len(found) + 1)
    errors = [np.ptp(tuple(fit[name].interval())) / (2 * t) for name in fit.parameters[:-1]]
    np.testing.assert_allclose(errors, certified.sd[:-1], rtol=1e-6)


def test_norris_at_500(dataset):
    at = cs.regress("y ~ x", dataset("nist_norris")).at(x=500)
    np.testing.assert_allclose(tuple(at.mean().interval()), [500.48820, 501.10398], rtol=2e-8)
    np.testing.assert_allclose(tuple(at.future().interval()), [498.97179, 502.62038], rtol=2e-8)


@pytest.mark.parametrize("copies", [1, 400])
def test_an_ill_conditioned_polynomial_keeps_its_coefficients(copies):
    # Seventh differences are orthogonal to every polynomial of lower degree.
    x = np.vander(np.tile(np.arange(20.0, 28.0), copies), 6, increasing=True)
    residuals = np.tile([1, -7, 21, -35, 35, -21, 7, -1], copies)
    fit = cs.regress(x.sum(axis=1) + residuals, x)
    assert fit[5].estimate == pytest.approx(1, rel=1e-8)
    assert fit["sd"].estimate == pytest.approx(np.sqrt(residuals @ residuals / (len(x) - 6)))


def test_memory_grows_with_the_matrix():
    y, x = data(np.random.default_rng(0), 100_000, 10)
    cs.regress(y[:50], x[:50])
    tracemalloc.start()
    cs.regress(y, x).at(x[0]).future().interval()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * x.nbytes


def test_a_rank_deficient_design_answers_what_it_can():
    group = np.repeat([0.0, 1.0], 4)
    x = np.column_stack([np.ones(8), group, 1 - group, np.arange(8) % 3])
    y = np.array([3.1, 2.2, 4.0, 3.3, 6.1, 5.2, 7.4, 6.6])
    fit, reduced = cs.regress(y, x), cs.regress(y, x[:, [0, 1, 3]])
    assert fit.inestimable == (0, 1, 2)
    for ours, same in (
        (fit[3], reduced[2]),
        (fit["sd"], reduced["sd"]),
        (fit.contrast([0, 1, -1, 0]), reduced[1]),
        (fit.at([1, 1, 0, 9]).future(), reduced.at([1, 1, 9]).future()),
    ):
        np.testing.assert_allclose(tuple(ours.interval()), tuple(same.interval()))
    for ask in (lambda: fit[1], lambda: fit.at([1, 1, 1, 0]), fit.joint):
        with pytest.raises(cs.DataError, match="not estimable"):
            ask()
    assert "not estimable" in repr(fit)
    assert len(fit.summary()) == 2


@pytest.mark.parametrize("dist", ["normal", "weibull"])
def test_a_line_through_two_points_has_estimates_and_no_bounds(dist):
    fit = cs.regress("y ~ x", {"x": [1, 2], "y": [1, 3]}, dist)
    assert fit["x"].estimate == pytest.approx(2 if dist == "normal" else np.log(3))
    assert tuple(fit["x"].interval()) == (-np.inf, np.inf)
    assert tuple(fit.at(x=3).survival(2).interval()) == (0, 1)
    assert "degrees of freedom" in fit.at(x=3).tolerance().notes[0]


def test_two_points_suffice_when_the_spread_is_known():
    slope = cs.regress("y ~ x", {"x": [1, 2], "y": [1, 3]}, fixed={"sd": 0.5})["x"]
    np.testing.assert_allclose(tuple(slope.interval()), stats.norm.interval(0.95, 2, 0.5**0.5))


def test_an_exact_fit_is_refused():
    with pytest.raises(cs.DataError, match="rounding"):
        cs.regress("y ~ x", {"x": [0.1, 0.2, 0.3, 0.7], "y": [1.3, 1.6, 1.9, 3.1]})


def test_the_band_is_working_and_hotellings():
    y, x = data(np.random.default_rng(1), 10, 2)
    (beta, inverse, sd, df), band = textbook(y, x), cs.regress(y, x).band(x[:4], 0.9)
    half = sd * np.sqrt(2 * stats.f.ppf(0.9, 2, df) * np.diag(x @ inverse @ x.T))
    np.testing.assert_allclose(tuple(band), np.array([x @ beta - half, x @ beta + half])[:, :4])


def test_predictions_bands_and_regions_cover():
    rng, point, runs = np.random.default_rng(2), np.array([1.0, 2.0, -2.0]), 1000
    future, short, missed, regions = [], 0, 0, []
    for _ in range(runs):
        y, x = data(rng, 7)
        fit = cs.regress(y, x)
        future.append(tuple(fit.at(point).future().interval(0.8)))
        short += np.diff(stats.norm.cdf(tuple(fit.at(point).tolerance(0.9, 0.8)), -2, 0.5)) < 0.9
        missed += x @ np.arange(3) not in fit.band(x, 0.8)
        if len(regions) < 500:
            regions.append([fit.joint(m).plausibility(0, 1, 2, 0.5) for m in ("auto", "box")])
    assert_tails(*np.transpose(future), rng.normal(-2, 0.5, runs), 0.8, "exact")
    assert_rate(short.item(), runs, 0.2)
    assert_rate(missed, runs, 0.2, at_most=True)
    for pvalues in np.transpose(regions):
        assert_uniform(pvalues)


@pytest.mark.parametrize("n", [4, 12, 3000])
def test_the_joint_region_matches_simulated_pivots(n):
    rng = np.random.default_rng(3)
    y, x = data(rng, n)
    rss = [np.sum((y - x @ beta) ** 2) for beta in (np.arange(3), textbook(y, x)[0])]
    observed = rss[0] / 0.25 - n - n * np.log(rss[1] / 0.25 / n)
    q, v = rng.chisquare(3, 400_000), rng.chisquare(n - 3, 400_000)
    beyond = np.sum(q + v - n - n * np.log(v / n) >= observed)
    assert_rate(beyond, len(q), cs.regress(y, x).joint().plausibility(0, 1, 2, sd=0.5))


@pytest.mark.parametrize("method", ["auto", "box", "bonferroni"])
def test_a_constant_alone_gives_the_regions_of_one_sample(method):
    y = [4.1, 5.3, 3.8, 6.0, 4.9, 5.5]
    ours, same = cs.regress("y ~ 1", {"y": y}).joint(method), cs.fit(y, "normal").joint(method)
    assert ours.plausibility(5.5, 1.3) == pytest.approx(same.plausibility(5.5, 1.3), rel=1e-4)
    assert ours.region(0.9).area == pytest.approx(same.region(0.9).area, rel=1e-3)
