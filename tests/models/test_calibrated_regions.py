"""The coverage of the joint regions for one planned end, and for one detection limit.

A region holds the truth when the likelihood ratio there is small. So the ratios of many samples are
found here by brute force, and the plausibility that a few of them get is set against their rank.
"""

import numpy as np
import pytest
from scipy import special

import coverset as cs
from tests.battery import assert_rate

RUNS = 12_000


def stopped_weibull(rng, size, share):
    """Twice the log-likelihood ratios at the truth, and the plausibility of one sample there."""
    shape, scale = 1.7, 40.0
    end = scale * (-np.log1p(-share)) ** (1 / shape)
    life = scale * rng.weibull(shape, (RUNS, size))
    failed, y = life < end, shape * np.log(np.minimum(life, end) / scale)
    r, total, top = failed.sum(axis=1), (y * failed).sum(axis=1), y.max(axis=1)
    below, best = y - top[:, None], np.full(RUNS, -np.inf)
    for s in np.geomspace(0.05, 2000, 160):
        log_sum = s * top + np.log(np.exp(s * below).sum(axis=1))
        best = np.maximum(best, special.xlogy(r, r * s) - r * log_sum + s * total - r)

    def plausibility(run):
        joint = cs.fit(np.minimum(life[run], end), "weibull", failed=failed[run], end=end).joint()
        return joint, joint.plausibility(shape=shape, scale=scale)

    return 2 * (best - total + np.exp(y).sum(axis=1)), plausibility


def limited_lognormal(rng, size, share):
    """The same, where a `share` of the values lies above the detection limit."""
    mu, sigma, limit = 1.0, 0.6, -special.ndtri(share)
    z = rng.standard_normal((RUNS, size))
    seen, excess = z > limit, np.maximum(z - limit, 0.0)
    r, first, second = seen.sum(axis=1), excess.sum(axis=1), (excess**2).sum(axis=1) + 1e-300

    def log_likelihood(at, s):
        squares = s * s * second + 2 * s * at * first + r * at * at
        return (size - r) * special.log_ndtr(at) + special.xlogy(r, s) - squares / 2

    best = np.full(RUNS, -np.inf)
    for at in np.sinh(np.linspace(-4, 2.6, 240)):
        s = (np.sqrt((at * first) ** 2 + 4 * r * second) - at * first) / (2 * second)
        best = np.maximum(best, log_likelihood(at, s))

    def plausibility(run):
        upper = np.exp(mu + sigma * np.maximum(z[run], limit))
        joint = cs.fit(cs.between(upper * seen[run], upper), "lognormal").joint()
        return joint, joint.plausibility(mu=mu, sigma=sigma)

    return 2 * (best - log_likelihood(limit, 1.0)), plausibility


@pytest.mark.parametrize(
    ("design", "size", "share"),
    [
        (stopped_weibull, 20, 0.007),
        (stopped_weibull, 20, 0.1),
        (stopped_weibull, 6, 0.7),
        (limited_lognormal, 12, 0.2),
        (limited_lognormal, 15, 0.6),
    ],
)
def test_the_plausibility_at_the_truth_is_at_least_the_chance_of_such_a_ratio(design, size, share):
    ratios, plausibility = design(np.random.default_rng(size), size, share)
    ranked = np.argsort(-ratios)
    for alpha in (0.2, 0.05, 0.01):
        run = ranked[int(alpha * RUNS)]
        joint, found = plausibility(run)
        extreme = (ratios >= ratios[run] - 1e-9).sum()
        assert joint.region(0.9).guarantee == "conservative"
        assert_rate(extreme, RUNS, found, at_most=True)
        assert found < 1.2 * extreme / RUNS + 0.01
