import numpy as np
import pytest
from scipy import stats

import coverset as cs
from tests.battery import assert_rate


class TwoModes:
    def rvs(self, size, random_state):
        left = random_state.random(size) < 0.3
        return np.where(left, -2, 3) + np.where(left, 0.5, 1) * random_state.normal(size=size)

    def cdf(self, x):
        return 0.3 * stats.norm.cdf(x, -2, 0.5) + 0.7 * stats.norm.cdf(x, 3)


LAWS = [
    (stats.norm(), 1),
    (stats.lognorm(2), 1),
    (stats.cauchy(), 1),
    (stats.beta(1, 13), 1),
    (TwoModes(), 2),
]


def study(law, samples):
    """The true mass and the number of pieces of each sample's set."""
    found = [cs.hpd(x) for x in samples]
    assert all(
        x.min() <= one.low and one.high <= x.max() for x, one in zip(samples, found, strict=True)
    )
    masses = [np.diff(law.cdf(np.array(one.pieces))).sum() for one in found]
    return np.array(masses), np.array([len(one.pieces) for one in found])


@pytest.mark.parametrize(("law", "pieces"), LAWS)
def test_4000_draws_give_the_level_and_the_pieces(law, pieces):
    masses, counts = study(law, law.rvs((200, 4000), random_state=np.random.default_rng(1)))
    assert abs(masses.mean() - 0.95) < 0.003
    assert (counts == pieces).mean() >= 0.97


def test_100_draws_are_not_biased_low():
    law = stats.norm()
    masses, _ = study(law, law.rvs((2000, 100), random_state=np.random.default_rng(2)))
    assert 0.947 < masses.mean() < 0.96


def test_repeated_draws_raise_no_false_modes():
    rng = np.random.default_rng(3)
    stuck = [rng.normal(size=1000).repeat(rng.geometric(0.25, 1000)) for _ in range(100)]
    masses, counts = study(stats.norm(), stuck)
    assert_rate((counts > 1).sum(), 100, 0.02, at_most=True)
    assert abs(masses.mean() - 0.95) < 0.005


def test_chains_are_pooled_and_left_alone():
    chains = np.random.default_rng(4).gamma(3, size=(4, 1000))
    before = chains.copy()
    found = cs.hpd(chains)
    assert found == cs.hpd(before.ravel().tolist())
    assert found.guarantee == "approximate"
    assert found.simulation_error == pytest.approx(np.sqrt(0.95 * 0.05 / 4000))
    np.testing.assert_array_equal(chains, before)


def test_counts_and_rounded_values():
    rng = np.random.default_rng(5)
    counts = rng.poisson(4, 100_000)
    found = cs.hpd(counts)
    assert found.pieces == cs.hpd(stats.poisson(4)).pieces
    assert found.mass == found.contains(counts).mean()
    rounded = cs.hpd(rng.normal(size=100_000).round(1))
    np.testing.assert_allclose(rounded.pieces, [(-1.96, 1.96)], atol=0.07)


@pytest.mark.parametrize(
    ("draws", "message"),
    [
        ([*range(99), np.nan], r"draws\[99\] \(row 100\) is NaN"),
        ([*range(99), np.inf], "finite"),
        (np.arange(38.0), "too few .* at least 39"),
        (np.ones(100), "no spread"),
        (np.ones((500, 2)), "hpd_region"),
        (np.ones((4, 500, 3)), "hpd_region"),
        ({"mu": np.ones(100)}, "pick one"),
    ],
)
def test_bad_draws_are_refused(draws, message):
    with pytest.raises(cs.DataError, match=message):
        cs.hpd(draws)
