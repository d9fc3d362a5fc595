"""Posteriors of regressions, power laws and counts."""

import numpy as np
import pytest
from scipy import special, stats

import coverset as cs
from tests.battery import assert_coherent

DOSE = np.repeat([1.0, 2.0, 3.0, 4.0], 4)
FRAME = {"dose": DOSE, "y": np.exp(3 - 0.5 * DOSE) * np.random.default_rng(0).weibull(1.5, 16)}
TIMES = np.array([4.0, 11, 38, 60, 149, 210, 395, 520])


def regression_questions(fit):
    at = fit.at(dose=0.5)
    return [*(fit[name] for name in fit.parameters), at.quantile(0.1), at.survival(9), at.future()]


@pytest.mark.parametrize("dist", ["normal", "weibull"])
def test_a_regression_with_a_flat_prior_gives_the_exact_interval(dist):
    fit = cs.regress("y ~ dose", FRAME, dist)
    for prior, tolerance in ((None, 1e-7), ({"dose": stats.norm(0, 1e4)}, 1e-3)):
        pairs = zip(
            regression_questions(fit), regression_questions(fit.posterior(prior)), strict=True
        )
        for exact, credible in pairs:
            (low, high), found = exact.interval(), credible.interval()
            np.testing.assert_allclose(
                tuple(found), (low, high), atol=tolerance * (high - low), rtol=0
            )
            assert (found.simulation_error > 0) == (prior is not None)


def test_normal_priors_with_a_known_sd_are_conjugate():
    x = np.column_stack([np.ones(16), DOSE])
    posterior = cs.regress(FRAME["y"], x, fixed={"sd": 2}).posterior({1: stats.norm(-1, 0.3)})
    covariance = np.linalg.inv(x.T @ x / 4 + np.diag([0, 1 / 0.09]))
    mean, row = covariance @ (x.T @ FRAME["y"] / 4 + [0, -1 / 0.09]), np.array([1.0, 6.0])
    expected = stats.norm.interval(0.95, row @ mean, np.sqrt(row @ covariance @ row))
    np.testing.assert_allclose(tuple(posterior.at(row).mean().hpd()), expected, rtol=1e-8)
    assert posterior.probability(lambda beta: beta[1] < -1.2) == pytest.approx(
        stats.norm.cdf(-1.2, mean[1], covariance[1, 1] ** 0.5), abs=1e-6
    )


def test_a_bounded_prior_truncates_students_t():
    fit, line = cs.regress("y ~ dose", FRAME), stats.linregress(DOSE, FRAME["y"])
    law = stats.t(14, line.slope, line.stderr)
    low, high = law.ppf([0.6, 0.99])
    slope = fit.posterior({"dose": stats.uniform(low, high - low)})["dose"]
    np.testing.assert_allclose(
        slope.hpd(0.9).pieces, [(low, law.ppf(0.6 + 0.9 * 0.39))], atol=2e-3 * (high - low)
    )


def test_a_group_with_no_failure_needs_a_prior():
    frame = {"t": [1, 2, 3, 4, 5, 5], "group": list("aaaabb")}
    fit = cs.regress("t ~ group", frame, "exponential", failed=[1, 1, 1, 1, 0, 0])
    with pytest.raises(cs.DataError, match="improper"):
        fit.posterior()
    effect = np.linspace(-15, 15, 30_001)
    weight = stats.norm.pdf(effect, 0, 2) / (10 + 10 * np.exp(-effect)) ** 4
    found = fit.posterior({1: stats.norm(0, 2)}).ratio({"group": "b"}, {"group": "a"})
    assert found.cdf(np.exp(0.0005)) == pytest.approx(
        weight[:15_001].sum() / weight.sum(), abs=1e-7
    )


def test_a_power_law_with_the_invariant_prior_gives_the_exact_interval():
    fit = cs.power_law(TIMES)
    posterior = fit.posterior()
    for ask in (
        lambda f: f["shape"],
        lambda f: f["lambda"],
        lambda f: f.mtbf(),
        lambda f: f.expected_count(100),
        lambda f: f.future(2),
    ):
        np.testing.assert_allclose(
            tuple(ask(posterior).interval()), tuple(ask(fit).interval()), rtol=1e-7
        )
    assert_coherent(posterior.intensity([100, 900]))
    assert posterior.failures_by(900).pdf(0) == pytest.approx(
        (1 + 8 * np.log(900 / 520) / np.log(520 / TIMES).sum()) ** -7, abs=1e-6
    )
    assert posterior.probability(lambda lambda_: lambda_ < 1) == pytest.approx(
        posterior["lambda"].cdf(1), abs=1e-6
    )


def test_several_systems_with_a_gamma_prior_on_lambda():
    """Given the shape, lambda is a gamma variable."""
    ends = {"a": 500.0, "b": 600.0, "c": 200.0}
    fit = cs.power_law(TIMES, system=list("abababab"), end=ends)
    posterior = fit.posterior({"lambda": stats.gamma(2, scale=0.1), "shape": stats.uniform(0.2, 1)})
    nodes, weight = np.polynomial.legendre.leggauss(100)
    shape = 0.7 + nodes / 2
    rate = 10 + sum(end**shape for end in ends.values())
    weight *= shape**8 * TIMES.prod() ** shape / rate**10
    weight /= weight.sum()
    assert posterior["lambda"].cdf(0.2) == pytest.approx(
        weight @ special.gammainc(10, 0.2 * rate), abs=1e-7
    )
    assert posterior.mtbf().cdf(300) == pytest.approx(
        weight @ special.gammaincc(10, rate / (300 * shape * 600 ** (shape - 1))), abs=1e-7
    )
    further = 2 * 550**shape - 500**shape - 200**shape
    assert posterior.next_failure().cdf(550) == pytest.approx(
        1 - weight @ (1 + further / rate) ** -10, abs=1e-6
    )


def test_one_failure_of_a_system_needs_a_prior_on_the_shape():
    with pytest.raises(cs.DataError, match="improper"):
        cs.power_law([40], end=100).posterior()


@pytest.mark.parametrize(
    ("fit", "prior", "law"),
    [
        (cs.binomial(3, 10), None, stats.beta(3.5, 7.5)),
        (cs.binomial(0, 12), {"p": stats.uniform()}, stats.beta(1, 13)),
        (cs.binomial(9, 9), stats.beta(2, 3), stats.beta(11, 3)),
        (cs.binomial(3, 10), stats.arcsine(), stats.beta(3.5, 7.5)),
        (cs.poisson(0, 2), None, stats.gamma(0.5, scale=0.5)),
        (cs.poisson(6, 2), stats.gamma(2, scale=0.5), stats.gamma(8, scale=0.25)),
        (cs.poisson(6, 2), stats.chi2(4, scale=0.25), stats.gamma(8, scale=0.25)),
    ],
)
def test_counts_give_the_conjugate_law(fit, prior, law):
    found = fit.posterior(prior)[fit.parameters[0]]
    np.testing.assert_allclose(tuple(found.interval()), law.interval(0.95), rtol=1e-7)
    np.testing.assert_allclose(tuple(found.hpd()), tuple(cs.hpd(law)), rtol=1e-7, atol=0)


def test_a_background_truncates_the_gamma_law():
    law = stats.gamma(6.5)
    rate = cs.poisson([6, 6], 2, background=[3, 0]).posterior()["rate"]
    np.testing.assert_allclose(rate.cdf(1.5), [1 - law.sf(6) / law.sf(3), law.cdf(3)], rtol=1e-7)


def test_future_counts():
    k = np.arange(21)
    np.testing.assert_allclose(
        cs.binomial(0, 10).posterior().future(20).pdf(k),
        stats.betabinom.pmf(k, 20, 0.5, 10.5),
        atol=1e-7,
    )
    events, law = cs.poisson(6, 2).posterior(stats.gamma(2)).future(3), stats.nbinom(8, 0.5)
    assert tuple(events.interval()) == law.interval(0.95)
    assert events.hpd().pieces == cs.hpd(law).pieces


def test_a_prior_that_excludes_a_count():
    for prior in (stats.uniform(2, 1), stats.uniform(0, 0.1)):
        with pytest.raises(cs.DataError, match="excludes the data"):
            cs.binomial(900, 1000).posterior(prior)


@pytest.mark.parametrize(
    ("fit", "given", "needed"),
    [
        (lambda: cs.fit([5, 5], "weibull", failed=[0, 0]), "shape", "scale"),
        (lambda: cs.fit([5, 5], "gamma", failed=[0, 0]), "shape", "scale"),
        (lambda: cs.fit([5, 5], "lognormal", failed=[0, 0]), "sigma", "mu"),
        (lambda: cs.fit([9], "weibull"), "scale", "shape"),
        (lambda: cs.power_law([], end=100), "shape", "lambda"),
    ],
)
def test_an_improper_posterior_names_the_parameter_that_needs_a_prior(fit, given, needed):
    with pytest.raises(cs.DataError, match=f"improper.*cannot bound '{needed}': give it"):
        fit().posterior({given: stats.gamma(9, scale=0.25)})


def test_an_improper_regression_names_the_group_with_no_failure():
    frame = {"t": [1, 2, 3, 4, 5, 5, 2, 3], "group": list("aaaabbcc")}
    fit = cs.regress("t ~ group", frame, "weibull", failed=[1, 1, 1, 1, 0, 0, 1, 1])
    with pytest.raises(cs.DataError, match=r"cannot bound 'group\[T.b\]': give it"):
        fit.posterior({"shape": stats.gamma(9, scale=0.25)})
