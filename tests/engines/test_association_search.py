"""`infer` finds every piece of a set, and refuses a model that its label would not fit."""

import time

import numpy as np
import pytest
from scipy import special, stats

import coverset as cs

POSITIVE, LINE = (0, np.inf), (-np.inf, np.inf)
WAYS = "association", "cdf", "simulate"
SD = 0.05
REACH = SD * stats.norm.isf(0.025) * np.array([-1, 1])


def normal_about(mean, way, t, support):
    model = {
        "association": lambda u, m: mean(m) + SD * special.ndtri(u),
        "cdf": lambda t, m: special.ndtr((t - mean(m)) / SD),
        "simulate": lambda m, size, rng: rng.normal(mean(m), SD, size),
    }
    return cs.infer(t, support=support, draws=10_000, **{way: model[way]})


def assert_pieces(quantity, way, ends):
    found, expected = quantity.interval(), np.sort(np.ravel(ends)).reshape(-1, 2)
    # A simulator's ends lie outside the true ones, by about three of its standard errors.
    slack = np.ptp(expected, axis=1).min() * (0.06 if way == "simulate" else 1e-5)
    np.testing.assert_allclose(found.pieces, expected, rtol=0, atol=slack)
    assert found.guarantee == ("conservative" if way == "simulate" else "exact")
    with pytest.raises(cs.DataError, match="monotone in theta"):
        quantity.interval(side="lower")


@pytest.mark.parametrize("way", WAYS)
class TestEveryPieceIsFound:
    @pytest.mark.parametrize("unit", [1, 1e-12])
    def test_a_square(self, way, unit):
        root = unit * np.sqrt(9 + REACH)
        assert_pieces(normal_about(lambda m: (m / unit) ** 2, way, 9.0, LINE), way, [root, -root])

    @pytest.mark.parametrize("turns", [1, 12])
    def test_a_sine(self, way, turns):
        first = np.arcsin(0.5 + REACH)
        ends = np.add.outer(2 * np.pi * np.arange(turns), [first, np.pi - first])
        assert_pieces(normal_about(np.sin, way, 0.5, (0, 2 * np.pi * turns)), way, ends)

    def test_a_narrow_dip_far_from_the_first(self, way):
        def mean(m):
            return np.minimum((m - 3) ** 2, (m - 573_011) ** 2)

        root = np.sqrt(1 + REACH)
        ends = np.add.outer([3, 573_011], [root, -root])
        assert_pieces(normal_about(mean, way, 1.0, LINE), way, ends)

    def test_endless_pieces_are_an_error(self, way):
        with pytest.raises(cs.AccuracyError, match="Narrow support"):
            normal_about(np.sin, way, 0.5, LINE).interval()


@pytest.mark.parametrize("cost", ["time", "memory"])
def test_a_simulator_that_cannot_be_followed_gives_no_guarantee(cost):
    def simulate(mean, size, rng):
        if mean > 1000 and cost == "memory":
            raise MemoryError
        until = time.thread_time() + 0.06 * (mean > 1000)
        while time.thread_time() < until:
            pass
        return rng.normal(mean, 1, size)

    found = cs.infer(9.0, support=POSITIVE, simulate=simulate, draws=2000).interval()
    assert found.guarantee == "approximate"
    assert "narrow support=" in found.notes[0]
    narrow = cs.infer(9.0, support=(0, 1000), simulate=simulate, draws=2000).interval()
    assert (narrow.guarantee, narrow.notes) == ("conservative", ())


def test_a_sum_of_counts_is_not_followed_to_where_it_overflows():
    def total(mean, size, rng):
        return rng.poisson(mean, (size, 10)).sum(axis=1)

    mean = cs.infer(20, support=POSITIVE, simulate=total, discrete=True, draws=5000)
    found = mean.interval(side="upper")
    assert 1 < found.high / (stats.gamma.ppf(0.95, 21) / 10) < 1.04
    assert found.guarantee == "conservative"


class TestARegionInPieces:
    def test_its_area_counts_both(self):
        def cdf(t, theta):
            return special.ndtr((t[0] - theta[0] ** 2) / SD), special.ndtr(t[1] - theta[1])

        z = stats.norm.isf((1 - np.sqrt(0.95)) / 2)
        area = 2 * (np.sqrt(9 + SD * z) - np.sqrt(9 - SD * z)) * 2 * z
        region = cs.infer([9.0, 0.0], support=[LINE, LINE], cdf=cdf).region()
        assert region.area == pytest.approx(area, rel=1e-4)

    def test_a_simulator_gives_no_area_of_one_alone(self):
        def simulate(theta, size, rng):
            return rng.normal([theta[0] ** 2, theta[1]], [0.3, 1], (size, 2))

        region = cs.infer([9.0, 0.0], support=[LINE, LINE], simulate=simulate, draws=2000).region()
        assert region.contains(-3, 0)
        assert region.contains(3, 0)
        with pytest.raises(cs.AccuracyError, match="in pieces"):
            _ = region.area


def share(t, p):
    return special.bdtr(np.clip(np.round(10 * t), -1, 10), 10, p) if t > -0.05 else 0.0


def capped(u, mean):
    return np.minimum(5, -mean * np.log1p(-u))


@pytest.mark.parametrize(
    ("t", "support", "model"),
    [
        (0.3, (0, 1), {"cdf": share}),
        (0.0, (0, 1), {"cdf": share}),
        (1.0, (0, 1), {"cdf": share}),
        (0.3, (0, 1), {"cdf": share, "discrete": 0.01}),
        (0.3, (0, 1), {"cdf": lambda t, p: stats.binom.cdf(np.round(1e6 * t), 10**6, p)}),
        (3.5, POSITIVE, {"cdf": stats.poisson.cdf}),
        (0.3, (0, 1), {"association": lambda u, p: 0.1 * stats.binom.ppf(u, 10, p)}),
        (0.3, (0, 1), {"association": lambda u, p: np.round(p + SD * special.ndtri(u), 4)}),
        (5.0, POSITIVE, {"association": capped}),
        (5.0, POSITIVE, {"association": lambda u, mean: capped(1 - u, mean)}),
        (5e12, POSITIVE, {"association": lambda u, mean: 1e12 * capped(u, mean / 1e12)}),
        (
            [5.0, 1.0],
            [POSITIVE, LINE],
            {"association": lambda u, m: (capped(u[0], m[0]), m[1] + u[1])},
        ),
        ([1.0, 2, 4, 5, 7, 9], LINE, {"cdf": lambda t, m: special.bdtr((t > m).sum(), 6, 0.5)}),
    ],
)
def test_an_atom_or_a_flat_asks_for_the_step(t, support, model):
    with pytest.raises(cs.DataError, match="discrete="):
        cs.infer(t, support=support, **model)


def test_a_law_with_an_atom_is_answered_on_and_off_it():
    on = cs.infer(5.0, support=POSITIVE, association=capped, discrete=True).interval()
    assert tuple(on) == pytest.approx((-5 / np.log(0.025), np.inf), rel=1e-5)
    off = cs.infer(3.0, support=POSITIVE, association=capped).interval()
    assert tuple(off) == pytest.approx(-3 / np.log([0.025, 0.975]))


@pytest.mark.parametrize(
    ("t", "support", "cdf", "pieces"),
    [
        (1e9, LINE, lambda t, m: special.ndtr((t - m) * 1e3), 1),
        (1.0, LINE, lambda t, m: np.float32(special.ndtr(t - m)), 1),
        (9.3, (0, 5), lambda t, top: np.clip(t / top, 0, 1), 0),
        (-1e12, POSITIVE, lambda t, m: special.ndtr(t - m), 0),
    ],
)
def test_rounding_and_impossible_data_are_not_taken_for_atoms(t, support, cdf, pieces):
    assert len(cs.infer(t, support=support, cdf=cdf).interval().pieces) == pieces


@pytest.mark.parametrize("t", [[1.0, 2.0], [0.0, 0.0], [0.5, 12.0, 3.0]])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_joint_probability_is_refused(t, sign):
    with pytest.raises(cs.DataError, match="joint probability"):
        cs.infer(t, support=LINE, cdf=lambda t, m: np.prod(special.ndtr(sign * (t - m))))


@pytest.mark.parametrize(
    ("pivot", "ends"),
    [
        (
            lambda t, m: special.gammainc(3, m * t.sum()),
            np.divide(stats.gamma.interval(0.95, 3), 7),
        ),
        (lambda t, m: -np.expm1(-3 * m * t.min()), np.divide(stats.expon.interval(0.95), 3)),
        (lambda t, m: min(t.max() / m, 1) ** 3, 4 / np.cbrt([0.975, 0.025])),
    ],
)
def test_a_pivot_of_a_vector_is_not(pivot, ends):
    assert tuple(cs.infer([1.0, 2, 4], support=POSITIVE, cdf=pivot).interval()) == pytest.approx(
        ends
    )


class TestTwoSimulatedCounts:
    def counts(self, support):
        def simulate(rates, size, rng):
            return rng.poisson(rates, (size, 2))

        return cs.infer([20, 30], support=support, discrete=True, simulate=simulate, draws=10_000)

    @pytest.mark.parametrize("rates", [(0.1, 0.1), (1, 30), (20, 20), (14, 25), (20, 30)])
    def test_against_the_sum_over_all_pairs(self, rates):
        law = stats.poisson(np.array(rates)[:, None])
        k = np.arange(120)
        tails = np.minimum(law.cdf(k), law.sf(k - 1))
        inside = (law.pmf(k) * (tails > min(tails[0, 20], tails[1, 30]))).sum(axis=1)
        exact = 1 - inside.prod()
        found = self.counts([POSITIVE, POSITIVE]).plausibility(*rates)
        assert exact <= found <= 1.6 * exact + 0.01

    def test_one_common_rate(self):
        # An end leaves one count a tail below 2.5%, and near Bonferroni's 1.25%.
        found = self.counts(POSITIVE).interval()
        assert stats.gamma.ppf(0.005, 30) < found.low < stats.gamma.ppf(0.025, 30)
        assert stats.gamma.isf(0.025, 21) < found.high < stats.gamma.isf(0.005, 21)


@pytest.mark.parametrize("way", ["association", "cdf"])
def test_a_function_with_its_own_random_numbers_is_refused(way):
    rng = np.random.default_rng(0)
    model = {
        "association": lambda u, m: m + special.ndtri(u) + 1e-3 * rng.normal(),
        "cdf": lambda t, m: special.ndtr(t - m + 1e-3 * rng.normal()),
    }
    with pytest.raises(cs.DataError, match=r"random numbers.*simulate="):
        cs.infer(1.0, support=LINE, **{way: model[way]})
