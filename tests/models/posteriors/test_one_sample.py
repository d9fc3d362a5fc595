import pickle
from itertools import pairwise

import numpy as np
import pytest
from scipy import optimize, special, stats

import coverset as cs
from tests.battery import assert_coherent, assert_rate, assert_same, assert_uniform

HOURS = np.array([31.0, 58, 64, 97, 120, 143, 143, 143, 143])
FAILED = np.arange(9) < 6
SHAPE = stats.gamma(9, scale=0.25)
#: The invariant prior on the scale in effect, but one that no closed form takes.
LOG_FLAT = stats.loguniform(1e-40, 1e40)


def stopped(dist="weibull", unit=1.0, **options):
    return cs.fit(unit * HOURS, dist, failed=FAILED, censoring="type2", **options)


def questions(fit):
    yield from (fit[name] for name in fit.parameters)
    yield from (fit.quantile(0.1), fit.survival(50), fit.future(), fit.next_failure())


@pytest.mark.parametrize(
    ("dist", "prior"),
    [
        ("weibull", None),
        ("weibull", {"scale": LOG_FLAT}),
        ("lognormal", {"mu": stats.uniform(-200, 400)}),
        ("gumbel", {}),
        ("exponential", LOG_FLAT),
    ],
)
def test_the_invariant_prior_gives_the_exact_interval(dist, prior):
    fit = stopped(dist)
    posterior = fit.posterior(prior)
    for exact, credible in zip(questions(fit), questions(posterior), strict=True):
        np.testing.assert_allclose(tuple(credible.interval()), tuple(exact.interval()), rtol=1e-6)
        assert credible.interval().guarantee == "posterior"
    for verb, size in (("tolerance", 0.9), ("all_of", 4)):
        ends = (tuple(getattr(one, verb)(size, 0.9)) for one in (posterior, fit))
        np.testing.assert_allclose(*ends, rtol=2e-5)


def test_a_normal_mean_with_a_normal_prior():
    x = np.array([1.2, 3.9, 2.4, 3.3])
    posterior = cs.fit(x, "normal", fixed={"sd": 2}).posterior({"mean": stats.norm(5, 0.5)})
    mean, variance = (x.mean() + 4 * 5) / 5, 1 / 5
    np.testing.assert_allclose(
        tuple(posterior["mean"].hpd()), stats.norm.interval(0.95, mean, variance**0.5)
    )
    np.testing.assert_allclose(
        tuple(posterior.future().hpd()), stats.norm.interval(0.95, mean, (4 + variance) ** 0.5)
    )
    assert "conjugate" in posterior["mean"].method
    assert tuple(posterior["sd"].hpd()) == (2, 2)


def test_an_exponential_mean_with_an_inverse_gamma_prior():
    posterior = stopped("exponential").posterior({"mean": stats.invgamma(2.5, scale=200)})
    law = stats.invgamma(8.5, scale=200 + HOURS.sum())
    np.testing.assert_allclose(tuple(posterior["mean"].hpd()), tuple(cs.hpd(law)), rtol=1e-7)
    assert posterior.future().cdf(80) == pytest.approx(
        stats.lomax.cdf(80, 8.5, scale=200 + HOURS.sum())
    )
    assert "conjugate" in posterior["mean"].method


def gauss(low, high, count):
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return low + (high - low) * (nodes + 1) / 2, weights * (high - low)


@pytest.mark.parametrize("prior", [SHAPE, stats.uniform(1, 2), stats.truncnorm(-4, 4, 2, 0.5)])
def test_one_failure_gives_a_b10_and_a_prediction(prior):
    """Given the shape, ``scale**-shape`` is exponential with the rate Σ t**shape."""
    times = np.array([0.3, 0.45, 0.7, 0.9])
    shape, weight = gauss(prior.ppf(1e-15), prior.isf(1e-15), 600)
    total = (times ** shape[:, None]).sum(axis=1)
    weight *= prior.pdf(shape) * 0.9**shape / total
    weight /= weight.sum()

    def b10(t):
        hazard = -np.log(0.9) * total / t**shape
        return weight @ np.exp(-hazard), weight @ (np.exp(-hazard) * hazard * shape / t)

    posterior = cs.fit(times, "weibull", failed=[0, 0, 0, 1]).posterior({"shape": prior})
    low, high = posterior.quantile(0.1).hpd(0.8).pieces[-1]
    assert b10(low)[1] == pytest.approx(b10(high)[1], rel=1e-6)
    held = sum(b10(b)[0] - (a and b10(a)[0]) for a, b in posterior.quantile(0.1).hpd(0.8).pieces)
    assert held == pytest.approx(0.8, abs=1e-7)
    assert posterior.quantile(0.1).pdf(0.5) == pytest.approx(b10(0.5)[1], rel=1e-6)
    end = posterior.future().interval(0.9, "upper").high
    assert weight @ (1 / (1 + end**shape / total)) == pytest.approx(0.1, rel=1e-6)


@pytest.mark.parametrize(
    ("dist", "law"),
    [("weibull", stats.weibull_min), ("gamma", stats.gamma), ("loglogistic", stats.fisk)],
)
def test_bounded_priors_and_every_kind_of_row_against_a_product_rule(dist, law):
    lower, upper = np.array([0, 40, 55, 90, 130, 130.0]), np.array([30, 60, 55, 90, np.inf, np.inf])
    prior = {"shape": stats.uniform(1.2, 2), "scale": stats.uniform(40, 90)}
    posterior = cs.fit(cs.between(lower, upper), dist).posterior(prior)

    def mass(shape, scale):
        k, s = shape[..., None], scale[..., None]
        chance = law.cdf(upper, k, scale=s) - law.cdf(lower, k, scale=s)
        return np.where(lower == upper, law.pdf(lower, k, scale=s), chance).prod(axis=-1)

    def up_to(most, shapes=(1.2, 3.2)):
        """Nodes and weights for the scales below ``most(shape)``."""
        shape, outer = gauss(*shapes, 40)
        scale, inner = gauss(40, np.clip(most(shape), 40, 130)[:, None], 40)
        return shape[:, None], scale, outer[:, None] * inner * mass(shape[:, None], scale)

    shape, scale, weight = up_to(lambda k: 130 + 0 * k)
    total = weight.sum()

    def below(most):
        """The probability of a scale below a curve. The rule is split where that leaves the box."""
        leaves = [
            optimize.brentq(lambda k, edge: most(k) - edge, 1.2, 3.2, args=(edge,))
            for edge in (40, 130)
            if (most(1.2) > edge) != (most(3.2) > edge)
        ]
        return (
            sum(up_to(most, part)[2].sum() for part in pairwise(sorted([1.2, *leaves, 3.2])))
            / total
        )

    value = 130 * law.ppf(0.1, 1.6)
    expected = below(lambda k: value / law.ppf(0.1, k))
    assert posterior.quantile(0.1).cdf(value) == pytest.approx(expected, abs=1e-7)
    assert posterior.survival(value).cdf(0.9) == pytest.approx(expected, abs=1e-7)
    assert posterior.probability(
        lambda shape, scale: law.ppf(0.1, shape, scale=scale) < value
    ) == pytest.approx(expected, abs=2e-6)
    second = special.betainc(2, 4, law.cdf(70, shape, scale=scale))
    assert posterior.future(5, 2).cdf(70) == pytest.approx(
        (weight * second).sum() / total, abs=1e-7
    )
    alive = law.sf(170, shape, scale=scale) / law.sf(130, shape, scale=scale)
    both = (weight * alive**2).sum() / total
    assert posterior.next_failure().cdf(170) == pytest.approx(1 - both, abs=1e-7)
    assert posterior.failures_by(170).pdf(0) == pytest.approx(both, abs=1e-6)
    assert posterior.mean().cdf(100) == pytest.approx(below(lambda k: 100 / law.mean(k)), abs=1e-7)


def test_sets_hold_parameters_drawn_from_the_prior():
    rng, runs = np.random.default_rng(0), 120
    prior = {"shape": stats.uniform(0.8, 3), "scale": stats.lognorm(0.5, scale=100)}
    ranks, missed = [], 0
    for shape, scale in zip(
        *(law.rvs(runs, random_state=rng) for law in prior.values()), strict=True
    ):
        life = scale * rng.weibull(shape, 5)
        posterior = cs.fit(np.minimum(life, 70), "weibull", failed=life < 70).posterior(prior)
        b10, truth = posterior.quantile(0.1), scale * (-np.log(0.9)) ** (1 / shape)
        ranks.append(b10.cdf(truth))
        missed += truth not in b10.hpd(0.6)
    assert_uniform(ranks)
    assert_rate(missed, runs, 0.4)


def test_a_shape_prior_covers_at_any_scale():
    """With the shape drawn from its prior and a stop at a failure, the scale does not matter."""
    rng, runs = np.random.default_rng(1), 1000
    shape = SHAPE.rvs(runs, random_state=rng)
    life = np.sort(50 * rng.weibull(shape[:, None], (runs, 6)))
    fit = cs.fit(
        np.minimum(life, life[:, :1]), "weibull", failed=np.arange(6) < 1, censoring="type2", axis=1
    )
    posterior = fit.posterior({"shape": SHAPE})
    assert_uniform(posterior.quantile(0.1).cdf(50 * (-np.log(0.9)) ** (1 / shape)))
    assert_uniform(posterior.future().cdf(50 * rng.weibull(shape)))


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_answers_scale_with_the_unit(unit):
    one, other = (
        stopped(unit=k).posterior({"scale": stats.lognorm(1, scale=90 * k)}) for k in (1, unit)
    )
    assert_same(one.quantile(0.1), other.quantile(0.1), factor=unit)


def test_quantities_are_coherent_and_an_hpd_set_is_on_their_own_scale():
    posterior = pickle.loads(pickle.dumps(stopped().posterior({"shape": SHAPE})))
    for quantity in (*questions(posterior), posterior.mean(), posterior.quantile([0.1, 0.5])):
        assert_coherent(quantity)
    for quantity in (
        posterior["shape"],
        posterior["scale"],
        posterior.survival(90),
        posterior.mean(),
    ):
        (low, high), equal = quantity.hpd(), quantity.interval()
        assert high - low < equal.high - equal.low
        assert quantity.probability(low, high) == pytest.approx(0.95, abs=1e-8)
        step = 1e-4 * (high - low)
        slopes = [quantity.probability(end - step, end + step) / (2 * step) for end in (low, high)]
        np.testing.assert_allclose(slopes, quantity.pdf(low), rtol=1e-5)
    assert posterior.survival([0, 50]).hpd().low[0] == 1


def test_the_joint_region_against_a_grid():
    shape, scale = np.meshgrid(np.linspace(0.02, 6, 300), np.linspace(2, 1500, 750))
    law, times = stats.weibull_min(shape[..., None], scale=scale[..., None]), HOURS
    density = (
        np.exp(law.logpdf(times[:6]).sum(-1) + 3 * law.logsf(143)[..., 0])
        * SHAPE.pdf(shape)
        / scale
    )
    cells = np.searchsorted(np.sort(density.ravel())[::-1].cumsum(), 0.95 * density.sum())
    assert stopped().posterior({"shape": SHAPE}).hpd().area == pytest.approx(
        cells * 0.02 * 2, rel=5e-3
    )


def test_a_mean_that_may_be_infinite():
    posterior = stopped("loglogistic").posterior()
    heavy = posterior["shape"].cdf(1)
    assert posterior.mean().cdf(1e300) == pytest.approx(1 - heavy, abs=1e-6)
    assert posterior.mean().interval(1 - heavy / 2, "upper").high == np.inf


def test_many_units_approach_the_exact_interval():
    fit = cs.fit(np.random.default_rng(2).logistic(5, 2, 20_000), "logistic")
    credible = fit.posterior({"loc": stats.uniform(-100, 200)}).quantile(0.1)
    np.testing.assert_allclose(
        tuple(credible.interval()), tuple(fit.quantile(0.1).interval()), atol=1e-6
    )


def test_a_conflict_is_noted():
    assert (
        "disagree" in stopped().posterior({"shape": stats.uniform(20, 1)})["shape"].hpd().notes[0]
    )


@pytest.mark.parametrize(
    ("fit", "prior", "message"),
    [
        (lambda: cs.fit([3, 4, 9], "weibull", failed=[0, 0, 1]), None, "improper"),
        (lambda: cs.fit([9], "weibull"), {"scale": stats.lognorm(1)}, "improper"),
        (lambda: cs.fit([5, 5], "weibull", failed=[0, 0]), {"shape": SHAPE}, "improper"),
        (lambda: cs.fit(cs.between([2, 3], [20, 15]), "lognormal"), None, "improper"),
        (lambda: cs.fit([9], "gamma"), None, "improper"),
        (stopped, {"shape": stats.uniform(-3, 1)}, "excludes the data"),
        (
            stopped,
            {"shape": stats.uniform(3, 1), "scale": stats.uniform(1, 1)},
            "excludes the data",
        ),
        (stopped, {"beta": SHAPE}, "not a parameter"),
        (stopped, SHAPE, "map names"),
        (stopped, {"shape": 2}, "fixed="),
        (stopped, {"shape": stats.poisson(2)}, "continuous"),
        (lambda: stopped(fixed={"shape": 2}), {"shape": SHAPE}, "is fixed"),
    ],
)
def test_bad_priors_are_refused(fit, prior, message):
    with pytest.raises(cs.DataError, match=message):
        fit().posterior(prior)


@pytest.mark.parametrize("more", [{}, {"scale": LOG_FLAT}])
def test_one_value_leaves_a_prior_with_poles_as_it_was(more):
    prior = stats.beta(0.5, 0.5, 1, 2)
    shape = cs.fit([70.0], "weibull").posterior({"shape": prior} | more)["shape"]
    np.testing.assert_allclose(shape.hpd().pieces, cs.hpd(prior).pieces, rtol=1e-6)
