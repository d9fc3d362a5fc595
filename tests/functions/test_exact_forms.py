"""The functions that have an exact or a conservative method, against textbook formulas."""

from itertools import product

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats
from scipy.stats.contingency import odds_ratio

import coverset as cs
from tests.battery import assert_coherent, assert_uniform

OLD, NEW = np.array([41.0, 58, 66, 90]), np.array([77.0, 103, 131, 160, 98, 204])


def both(dist, unit=1.0, offset=0.0):
    return cs.fit(unit * NEW + offset, dist), cs.fit(unit * OLD + offset, dist)


def assert_interval(quantity, ends, guarantee, rtol=1e-6):
    np.testing.assert_allclose(tuple(quantity.interval()), ends, rtol=rtol)
    assert quantity.guarantee == guarantee


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e7)])
def test_two_normal_samples(unit, offset):
    new, old = both("normal", unit, offset)
    difference = new["mean"] - old["mean"]
    assert_interval(difference, unit * np.array([6.276669, 123.889998]), "conservative", 1e-5)
    assert_interval(new["sd"] / old["sd"], [0.594962, 6.395765], "exact")
    assert_coherent(difference, tolerance=1e-5)
    assert_coherent(new["sd"] / old["sd"])


def test_the_form_is_found_however_it_is_written():
    new, old = both("normal")
    variances = NEW.var(ddof=1) / OLD.var(ddof=1) / stats.f.ppf([0.975, 0.025], 5, 3)
    written = cs.derive(lambda a, b: np.log(a * a) - 2 * np.log(b), new["sd"], old["sd"])
    assert_interval(written, np.log(variances), "exact")
    assert (new["sd"] - old["sd"]).guarantee == "approximate"


def test_banerjee_with_three_weights():
    samples, weights = (NEW, OLD, NEW[:3] / 2), np.array([1, -0.5, -0.5])
    a, b, c = (cs.fit(one, "normal")["mean"] for one in samples)
    each = [stats.t.ppf(0.975, len(one) - 1) * stats.sem(one) for one in samples]
    centre, half = weights @ [one.mean() for one in samples], np.linalg.norm(weights * each)
    assert_interval(a - (b + c) / 2, [centre - half, centre + half], "conservative")


def test_a_ratio_of_lognormal_medians_is_banerjee_on_the_logs():
    new, old = both("lognormal")
    logs = cs.fit(np.log(NEW), "normal")["mean"] - cs.fit(np.log(OLD), "normal")["mean"]
    ends = np.exp(tuple(logs.interval()))
    assert_interval(new.quantile(0.5) / old.quantile(0.5), ends, "conservative")


def test_exponential_means_under_type_two_censoring():
    new = cs.fit(
        [10, 30, 70, 70], "exponential", failed=[1, 1, 1, 0], count=[1, 1, 1, 7], censoring="type2"
    )
    old = cs.fit([25.0], "exponential")
    ends = 200 / 25 / stats.f.ppf([0.975, 0.025], 6, 2)
    assert_interval(new["mean"] / old["mean"], ends, "exact")
    assert_interval(cs.stress_strength(old, new), ends / (1 + ends), "exact")


def test_a_ratio_of_weibull_shapes_is_uniform_under_the_truth():
    rng, pvalues = np.random.default_rng(1), []
    for _ in range(300):
        first = cs.fit(rng.weibull(1, 3), "weibull")
        lives = np.sort(rng.weibull(3, 12))
        second = cs.fit(
            lives.clip(max=lives[3]), "weibull", failed=np.arange(12) < 4, censoring="type2"
        )
        pvalues.append((second["shape"] / first["shape"]).plausibility(3, "lower"))
    assert_uniform(pvalues)


def test_a_capability_index_inverts_the_noncentral_t():
    fit, root = cs.fit(NEW, "normal"), np.sqrt(6)
    index = (300 - fit["mean"]) / (3 * fit["sd"])
    t = (300 - NEW.mean()) / NEW.std(ddof=1) * root
    ends = [
        optimize.brentq(lambda shift, p=p: special.nctdtr(5, shift, t) - p, 0.1, 18) / (3 * root)
        for p in (0.975, 0.025)
    ]
    assert_interval(index, ends, "exact")
    limit = NEW.mean() + stats.nct.ppf([0.025, 0.975], 5, 3 * root) * stats.sem(NEW)
    assert_interval(fit["mean"] + 3 * fit["sd"], limit, "exact")


def test_a_difference_within_a_regression_is_a_contrast():
    x, y = np.arange(6.0), NEW
    line, known = cs.regress("y ~ x", {"x": x, "y": y}), stats.linregress(x, y)
    ends = 3 * np.array(stats.t.interval(0.95, 4, known.slope, known.stderr))
    assert_interval(line.at(x=4).mean() - line.at(x=1).mean(), ends, "exact")


def test_counts_are_conditioned_on_their_total():
    a, b = cs.binomial(7, 10)["p"], cs.binomial(2, 10)["p"]
    odds = a / (1 - a) / (b / (1 - b))
    assert_interval(odds, odds_ratio([[7, 3], [2, 8]]).confidence_interval(), "conservative")
    rates = cs.poisson(9, 1000)["rate"] / cs.poisson(3, 1500)["rate"]
    assert_interval(rates, [1.123027, 25.84200], "conservative")
    assert_coherent(odds)
    assert_coherent(rates)
    none = (cs.poisson(4)["rate"] / cs.poisson(0)["rate"]).interval()
    assert tuple(none) == pytest.approx((0.025**0.25 / (1 - 0.025**0.25), np.inf))
    assert "open" in none.notes[0]


@pytest.mark.parametrize(
    "function",
    [
        np.subtract,
        np.divide,
        lambda a, b: a * (1 - (1 - b) ** 2),
        lambda a, b: a * (1 - b) * a / (b * (1 - a) * a),
    ],
    ids=["difference", "ratio", "system", "odds ratio"],
)
def test_two_proportions_keep_each_tail_by_enumeration(function):
    sizes, p = (4, 6), np.linspace(0.002, 0.998, 167)
    truth, missed = function(p[:, None], p), np.zeros((2, len(p), len(p)))
    for counts in product(*(range(n + 1) for n in sizes)):
        low, high = function(
            *(cs.binomial(k, n)["p"] for k, n in zip(counts, sizes, strict=True))
        ).interval()
        chance = np.outer(*(stats.binom.pmf(k, n, p) for k, n in zip(counts, sizes, strict=True)))
        missed += chance * np.array([truth < low, truth > high])
    assert 0.01 < missed.max() <= 0.025 + 1e-6


def test_two_rates_keep_each_tail_by_enumeration():
    means = np.linspace(0.01, 1.2, 60)
    truth, missed = means[:, None] - means / 2, np.zeros((2, 60, 60))
    for i, j in product(range(7), repeat=2):
        low, high = (cs.poisson(i)["rate"] - cs.poisson(j, 2)["rate"]).interval()
        chance = np.outer(stats.poisson.pmf(i, means), stats.poisson.pmf(j, means))
        missed += chance * np.array([truth < low, truth > high])
    assert 0.01 < missed.max() <= 0.025 + 1e-6


def test_large_counts_approach_the_normal_interval():
    found = cs.binomial(520_000, 10**6)["p"] - cs.binomial(1_000_000, 2 * 10**6)["p"]
    half = 1.96 * np.sqrt(0.52 * 0.48 / 1e6 + 0.25 / 2e6)
    np.testing.assert_allclose(
        tuple(found.interval()), [0.02 - half, 0.02 + half], atol=0.06 * half
    )
    assert_coherent(found, tolerance=1e-3)


@pytest.mark.parametrize("size", [2, 3, 10])
def test_components_that_all_pass_show_what_one_does(size):
    parts = {f"part {i}": cs.binomial(22, 22)["p"] for i in range(size)}
    found = cs.system(f"series({', '.join(parts)})", parts).interval(0.9, "lower")
    assert tuple(found) == pytest.approx((0.1 ** (1 / 22), 1), abs=1e-5)


@pytest.mark.parametrize(
    ("stress", "strength"), [("normal", "normal"), ("lognormal", "weibull"), ("gamma", "gumbel")]
)
@pytest.mark.parametrize("spread", [1, 30])
def test_stress_strength_is_the_integral(stress, strength, spread):
    laws = {
        "normal": lambda fit: stats.norm(fit["mean"].estimate, fit["sd"].estimate),
        "lognormal": lambda fit: stats.lognorm(
            fit["sigma"].estimate, 0, np.exp(fit["mu"].estimate)
        ),
        "weibull": lambda fit: stats.weibull_min(fit["shape"].estimate, 0, fit["scale"].estimate),
        "gamma": lambda fit: stats.gamma(fit["shape"].estimate, 0, fit["scale"].estimate),
        "gumbel": lambda fit: stats.gumbel_r(fit["loc"].estimate, fit["scale"].estimate),
    }
    load, bearing = cs.fit(OLD, stress), cs.fit(120 + (NEW - 120) / spread, strength)
    x, y = laws[stress](load), laws[strength](bearing)
    failing = integrate.quad(lambda u: x.sf(y.ppf(u)), 0, 1, epsabs=1e-10)[0]
    assert 1 - cs.stress_strength(load, bearing).estimate == pytest.approx(failing, rel=1e-4)


def test_a_narrow_strength_far_above_a_wide_stress():
    load = cs.fit([0.12, 0.4, 1, 1.6, 2.9, 6], "lognormal")
    bearing = cs.fit([97, 99, 100, 101, 103], "normal")
    law = stats.lognorm(load["sigma"].estimate, 0, np.exp(load["mu"].estimate))
    failing = stats.norm(100, 5**0.5).expect(law.sf, lb=80, ub=120)
    assert 1 - cs.stress_strength(load, bearing).estimate == pytest.approx(failing, rel=1e-5)


def test_a_corner_far_out_is_not_taken_for_a_weighted_sum():
    a, b = (cs.fit(one, "normal")["mean"] for one in ([9.98, 10.02], [10, 10.04, 10.01]))
    assert "Banerjee" not in (a - b + 5 * np.maximum(a - 10.9, 0)).method
