"""Wald and likelihood-ratio intervals, against SciPy's densities and optimisers."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import coverset as cs
from tests.battery import assert_coherent

HOURS = np.array([23.0, 41, 47, 55, 58, 60, 72, 75, 90, 95])
FAILED = np.array([1, 1, 0, 1, 1, 0, 1, 1, 0, 0], dtype=bool)
Z = stats.norm.isf(0.025)
LAWS = {"weibull": stats.gumbel_l, "lognormal": stats.norm, "loglogistic": stats.logistic}
LOG_MEANS = {
    "weibull": lambda sigma: special.gammaln(1 + sigma),
    "lognormal": lambda sigma: sigma**2 / 2,
    "loglogistic": lambda sigma: np.log(np.pi * sigma / np.sin(np.pi * sigma)),
}


def log_likelihood(dist, mu, sigma):
    law, y = LAWS[dist], np.log(HOURS)
    return law.logpdf(y[FAILED], mu, sigma).sum() + law.logsf(y[~FAILED], mu, sigma).sum()


def best(dist):
    options = {"method": "Nelder-Mead", "tol": 1e-11}
    return optimize.minimize(
        lambda p: -log_likelihood(dist, p[0], np.exp(p[1])), [4, -1], **options
    )


@pytest.mark.parametrize("dist", LAWS)
def test_the_ratio_at_each_end_is_the_chi_square_point(dist):
    fit, law = cs.fit(HOURS, dist, failed=FAILED, method="likelihood"), LAWS[dist]
    locations = [
        (fit.quantile(0.1), lambda end, sigma: np.log(end) - sigma * law.ppf(0.1)),
        (fit.survival(50), lambda end, sigma: np.log(50) - sigma * law.isf(end)),
        (fit.mean(), lambda end, sigma: np.log(end) - LOG_MEANS[dist](sigma)),
    ]
    top = best(dist).fun
    for quantity, location in locations:
        assert quantity.guarantee == "approximate"
        for end in quantity.interval():
            held = optimize.minimize_scalar(
                lambda sigma, end=end, mu=location: -log_likelihood(dist, mu(end, sigma), sigma),
                bounds=(0.05, 0.99 if dist == "loglogistic" else 3),
                options={"xatol": 1e-9},
            )
            assert 2 * (held.fun - top) == pytest.approx(Z**2, abs=1e-6)


def test_wald_is_symmetric_on_the_scales_that_other_tools_use():
    point, steps = best("weibull").x, 1e-4 * np.eye(2)

    def at(p):
        return log_likelihood("weibull", p[0], np.exp(p[1]))

    second = [
        [
            at(point + a + b) - at(point + a - b) - at(point - a + b) + at(point - a - b)
            for b in steps
        ]
        for a in steps
    ]
    covariance = np.linalg.inv(-np.array(second) / 4e-8)
    mu, sigma, w = point[0], np.exp(point[1]), np.log(-np.log(0.9))
    z = (np.log(50) - mu) / sigma

    def ends(value, *slope):
        return value + Z * np.sqrt(slope @ covariance @ slope) * np.array([-1, 1])

    fit = cs.fit(HOURS, "weibull", failed=FAILED, method="wald")
    for quantity, expected in (
        (fit["shape"], np.exp(ends(-point[1], 0, 1))),
        (fit["scale"], np.exp(ends(mu, 1, 0))),
        (fit.quantile(0.1), np.exp(ends(mu + w * sigma, 1, w * sigma))),
        (fit.survival(50), np.exp(-np.exp(ends(z, -1 / sigma, -z)))[::-1]),
    ):
        np.testing.assert_allclose(tuple(quantity.interval()), expected, rtol=1e-5)


def test_wald_is_open_when_every_failure_is_in_the_last_interval():
    lower, upper = (
        [[4, 4, 4, 5, 5], [1, 2, 3, 5, 5]],
        [[5, 5, 5, np.inf, np.inf], [2, 3, 4, np.inf, np.inf]],
    )
    fit = cs.fit(
        cs.between(lower, upper), "lognormal", count=[1, 1, 1, 1, 46], axis=1, method="wald"
    )
    found = fit["sigma"].interval()
    assert (found.low[0], found.high[0], fit["sigma"].plausibility(1.0)[0]) == (0, np.inf, 1)


def test_the_normal_ratio_has_a_closed_form():
    fit, n = cs.fit(HOURS, "normal", method="likelihood"), len(HOURS)
    reach = HOURS.std() * np.sqrt(np.expm1(Z**2 / n))
    np.testing.assert_allclose(
        tuple(fit["mean"].interval()), HOURS.mean() + np.array([-reach, reach])
    )


def test_the_published_bearing_cage_bounds(dataset):
    cage = dataset("bearing_cage")
    fit = cs.fit(
        cage.hours, "weibull", failed=cage.failed, count=cage["count"], method="likelihood"
    )
    np.testing.assert_allclose(tuple(fit.quantile(0.1).interval()), (2093, 22144), rtol=1e-3)


@pytest.mark.parametrize("method", ["wald", "likelihood"])
@pytest.mark.parametrize("fixed", [None, {"shape": 2}, {"scale": 80}])
def test_coherent(method, fixed):
    fit = cs.fit(HOURS, "weibull", failed=FAILED, method=method, fixed=fixed)
    for quantity in (fit.quantile([0.1, 0.9]), fit.survival([30, 100]), fit.future(4, 2)):
        assert_coherent(quantity)
    assert_coherent(fit.next_failure())


def test_the_mean_at_a_known_scale_is_the_image_of_the_shape():
    fit = cs.fit(HOURS, "weibull", failed=FAILED, method="likelihood", fixed={"scale": 80})
    means = 80 * special.gamma(1 + 1 / np.linspace(*fit["shape"].interval(), 20001))
    found = fit.mean().interval()
    np.testing.assert_allclose(tuple(found), (means.min(), means.max()), rtol=1e-8)
    assert fit.mean().plausibility(found.high) == pytest.approx(0.05)


@pytest.mark.parametrize("method", ["wald", "likelihood"])
def test_a_batch_equals_single_fits(method):
    life = np.random.default_rng(1).weibull(2, (8, 6))
    hours, failed = np.minimum(life, 0.55), life < 0.55
    assert {0, 1, 2} <= set(failed.sum(axis=1))
    batch = cs.fit(hours, "weibull", failed=failed, axis=1, method=method)
    singles = [
        cs.fit(h, "weibull", failed=f, method=method) for h, f in zip(hours, failed, strict=True)
    ]
    for get in (lambda f: f["shape"], lambda f: f.survival([0.2, 0.4]), lambda f: f.mean()):
        expected = [tuple(get(one).interval(0.8)) for one in singles]
        np.testing.assert_allclose(
            np.stack(tuple(get(batch).interval(0.8)), 1), expected, rtol=1e-5
        )


@pytest.mark.parametrize("method", ["wald", "likelihood"])
def test_an_unbounded_likelihood_gives_no_point_interval(method):
    fit = cs.fit([300, 450, 700, 900], "weibull", failed=[0, 0, 0, 1], method=method)
    assert tuple(fit.quantile(0.1).interval()) == (0, np.inf)
