"""Bounds at sizes where SciPy's incomplete beta and gamma functions, or their inverses, fail."""

import mpmath
import numpy as np
import pytest
from scipy import special, stats

import coverset as cs
from coverset.numerics.incomplete import beta_quantile, gamma_cdf, gamma_quantile, gamma_sf


def mass(log_density, x, step, top=mpmath.inf):
    """The integral of a density from `x` outward over forty `step`s, by mpmath."""
    knots = sorted({min(max(mpmath.mpf(x) + k * step, 0), top) for k in (0, 1, 4, 12, 40)})
    height = log_density(mpmath.mpf(x))
    relative = mpmath.quad(lambda t: mpmath.exp(log_density(t) - height), knots)
    return float(relative * mpmath.exp(height))


@mpmath.workdps(30)
def gamma_tail(a, x, sign):
    constant = mpmath.loggamma(a)
    return mass(lambda t: (a - 1) * mpmath.log(t) - t - constant, x, sign * a**0.5)


@mpmath.workdps(30)
def beta_tail(a, b, x, sign):
    constant, sd = mpmath.log(mpmath.beta(a, b)), (a * b / (a + b) ** 3) ** 0.5
    return mass(
        lambda t: (a - 1) * mpmath.log(t) + (b - 1) * mpmath.log1p(-t) - constant, x, sign * sd, 1
    )


@pytest.mark.parametrize(
    ("k", "n"),
    [(999, 10090), (1000, 2e8), (9091, 10090), (999, 1e12), (3, 1e9), (9443762303, 76474965713)],
)
@pytest.mark.parametrize("copies", [1, 600])
def test_each_tail_of_a_central_binomial_interval_holds_its_share(k, n, copies):
    low, high = cs.binomial([k] * copies, n)["p"].interval()
    assert beta_tail(k, n - k + 1, low[0], -1) == pytest.approx(0.025, rel=1e-6)
    assert beta_tail(k + 1, n - k, high[0], 1) == pytest.approx(0.025, rel=1e-6)


@pytest.mark.parametrize("k", [3e5, 1e6, 1e8, 1e12])
@pytest.mark.parametrize("tail", [1e-6, 1e-9])
def test_far_tails_of_a_large_poisson_count(k, tail):
    rate = cs.poisson(k)["rate"]
    low, high = rate.interval(1 - 2 * tail)
    assert gamma_tail(k, low, -1) == pytest.approx(tail, rel=1e-6, abs=0)
    assert gamma_tail(k + 1, high, 1) == pytest.approx(tail, rel=1e-6, abs=0)
    assert rate.plausibility(low) == pytest.approx(2 * tail, rel=1e-6, abs=0)


@pytest.mark.parametrize("method", ["blaker", "unified"])
def test_ordered_sets_of_large_counts_are_close_to_the_central_ones(method):
    for model, arguments, level in (
        (cs.binomial, (999, 10090), 0.95),
        (cs.binomial, (1000, 200_000_000), 0.95),
        (cs.poisson, (1e8,), 1 - 2e-6),
    ):
        fit = model(*arguments, method=method)
        name = fit.parameters[0]
        low, high = model(*arguments)[name].interval(level)
        found = fit[name].interval(level)
        slack = (high - low) * (0.01 if model is cs.binomial else 1e-4)
        assert (found.low, found.high) == pytest.approx((low, high), abs=slack)


@pytest.mark.parametrize(("a", "b"), [(1000, 9091), (1000, 2e8), (9091, 1000)])
def test_beta_posteriors_and_their_highest_density_sets(a, b):
    posterior = cs.binomial(a - 1, a + b - 2).posterior(stats.beta(1, 1))["p"]
    for low, high in (posterior.interval(), posterior.hpd(), cs.hpd(stats.beta(a, b))):
        outside = beta_tail(a, b, low, -1) + beta_tail(a, b, high, 1)
        assert outside == pytest.approx(0.05, rel=1e-6)


def test_a_distribution_free_bound_on_survival_is_the_binomial_one():
    fit = cs.fit(np.arange(10090.0), "nonparametric")
    assert tuple(fit.survival(9090.5).interval()) == pytest.approx((0.09324797, 0.10500247))


@pytest.mark.parametrize("upper", [False, True])
def test_quantiles_invert_the_distribution_functions_at_any_shape(upper):
    rng = np.random.default_rng(0)
    a = np.where(rng.random(3000) < 0.3, 1000, 10 ** rng.uniform(-1, 10, 3000))
    b, tail = 10 ** rng.uniform(-1, 10, 3000), special.expit(rng.uniform(-25, 5, 3000))
    beta, gamma = (special.betaincc, gamma_sf) if upper else (special.betainc, gamma_cdf)
    nearby = np.array([[1 - 1e-7], [1 + 1e-7]])
    for sides in (
        beta(a, b, np.minimum(beta_quantile(a, b, tail, upper) * nearby, 1)),
        gamma(a, gamma_quantile(a, tail, upper) * nearby),
    ):
        assert (sides.min(axis=0) <= tail).all()
        assert (tail <= sides.max(axis=0)).all()


def test_quantiles_at_the_ends_of_the_range():
    ends = np.array([0.0, 1.0])
    assert beta_quantile(1000, 9091, ends).tolist() == [0, 1]
    assert gamma_quantile(1e8, ends).tolist() == [0, np.inf]
    assert gamma_cdf(1e8, np.array([0, 1, np.inf])).tolist() == [0, 0, 1]
