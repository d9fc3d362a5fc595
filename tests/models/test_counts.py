import numpy as np
import pytest
from scipy import special, stats

import coverset as cs
from tests.battery import assert_coherent

METHODS = ["central", "blaker", "unified"]


def by_definition(pmf, log_ratio, method):
    """The plausibility of each parameter (columns) after each count (rows), by enumeration."""
    tail = np.minimum(pmf.cumsum(axis=0), pmf[::-1].cumsum(axis=0)[::-1])
    if method == "central":
        return np.minimum(2 * tail, 1)
    rank = np.log(tail + 1e-300) if method == "blaker" else log_ratio
    return ((rank[None] <= rank[:, None] + 1e-10) * pmf[None]).sum(axis=1)


def binomial_table(n, p, method):
    k = np.arange(n + 1)[:, None]
    log_pmf = stats.binom.logpmf(k, n, p)
    return by_definition(np.exp(log_pmf), log_pmf - stats.binom.logpmf(k, n, k / n), method)


def poisson_table(signal, background, method):
    k = np.arange(150)[:, None]
    log_pmf = stats.poisson.logpmf(k, signal + background)
    best = stats.poisson.logpmf(k, np.maximum(k, background))
    return by_definition(np.exp(log_pmf), log_pmf - best, method)


@pytest.mark.parametrize(
    ("k", "n", "method", "level", "ends"),
    [
        (0, 12, "central", 0.95, (0, 1 - 0.025 ** (1 / 12))),
        (0, 800, "central", 1 - 1e-8, (0, 1 - 5e-9 ** (1 / 800))),
        (3, 10, "blaker", 0.95, (0.08726443, 0.61941066)),
        (29, 99, "blaker", 0.95, (0.2097022, 0.3929079)),
    ],
)
def test_closed_forms_and_the_manual_of_blakerci(k, n, method, level, ends):
    found = cs.binomial(k, n, method=method)["p"].interval(level)
    np.testing.assert_allclose(tuple(found), ends, rtol=3e-7)
    assert found.guarantee == "conservative"


def test_a_gap_is_kept():
    found = cs.binomial(29, 99, method="blaker")["p"].interval()
    assert len(found.pieces) == 2
    assert 0.3925 not in found
    assert binomial_table(99, np.array([0.3925]), "blaker")[29, 0] < 0.05


def test_feldman_and_cousins_table():
    found = cs.poisson([0, 6, 10], background=[0, 3, 0], method="unified")["rate"].interval(0.9)
    np.testing.assert_allclose(tuple(found), [[0, 0.15, 5.50], [2.44, 8.47, 16.50]], atol=0.006)


@pytest.mark.parametrize("method", METHODS)
def test_binomial_coverage_for_every_n_to_100(method):
    grid = np.linspace(0, 1, 1001)
    for n in range(1, 101):
        k = np.arange(n + 1)[:, None]
        found = cs.binomial(k, n, method=method)["p"].interval(0.95)
        # Coverage is least just outside the ends of the pieces.
        ends = np.ravel(found.pieces)
        ends = ends[(ends > 0) & (ends < 1)]
        p = np.concatenate([grid, ends - 1e-10, ends + 1e-10])
        pmf = np.exp(special.xlogy(k, p) + special.xlog1py(n - k, -p)) * special.comb(n, k)
        assert (pmf * found.contains(p)).sum(axis=0).min() >= 0.95 - 1e-12


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [1, 2, 7, 31])
def test_binomial_sets_are_those_of_the_definition(method, n):
    p = np.linspace(0.0007, 0.9991, 1500)
    expected = binomial_table(n, p, method)
    quantity = cs.binomial(np.arange(n + 1), n, method=method)["p"]
    np.testing.assert_allclose(quantity.plausibility(p[None, ::9]), expected[:, ::9], atol=1e-10)
    for alpha in (0.5, 0.2, 0.05, 0.001):
        inside = quantity.interval(1 - alpha).contains(p[:, None]).T
        np.testing.assert_array_equal(inside, expected > alpha)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("background", [0, 0.4, 3, 15.5])
def test_poisson_sets_are_those_of_the_definition_and_cover(method, background):
    signal, k = np.linspace(0.003, 25, 400), np.arange(90)
    expected = poisson_table(signal, background, method)[:90]
    quantity = cs.poisson(k, 2, background=background, method=method)["rate"]
    found = quantity.plausibility(signal[None, ::9] / 2)
    np.testing.assert_allclose(found, expected[:, ::9], atol=1e-9)
    pmf = stats.poisson.pmf(k[:, None], signal + background)
    for alpha in (0.32, 0.1, 0.01):
        inside = quantity.interval(1 - alpha).contains(signal[:, None] / 2).T
        np.testing.assert_array_equal(inside, expected > alpha)
        for side in ("both", "lower", "upper"):
            inside = quantity.interval(1 - alpha, side).contains(signal[:, None] / 2).T
            assert (pmf * ~inside).sum(axis=0).max() <= alpha


@pytest.mark.parametrize("method", METHODS)
def test_assessments_are_suprema(method):
    p = np.linspace(1e-9, 1 - 1e-9, 20001)
    curve = binomial_table(12, p, method)[3]
    quantity = cs.binomial(3, 12, method=method)["p"]
    for low, high in ((0.5, 0.7), (0.02, 0.6), (0.0, 0.08), (0.55, 1.0)):
        inside = (p >= low) & (p <= high)
        expected = 1 - curve[~inside].max(), curve[inside].max()
        np.testing.assert_allclose(quantity.assess(low, high), expected, atol=5e-4)


def test_a_one_sided_request_gets_the_central_bound():
    for method in METHODS:
        found = cs.binomial(3, 10, method=method)["p"].interval(0.9, "upper")
        assert tuple(found) == pytest.approx((0, stats.beta.ppf(0.9, 4, 7)))
        assert "central" in found.method


def test_a_count_far_below_the_background():
    assert cs.poisson(0, background=3).method == "unified"
    assert cs.poisson(0, background=3)["rate"].interval(0.9).high > 0.9
    # With no count, the conditioned tail is exp(-signal) whatever the background.
    for background in (3, 5000):
        bound = cs.poisson(0, background=background)["rate"].interval(0.9, "upper")
        assert bound.high == pytest.approx(np.log(10))
    for method in ("central", "blaker"):
        found = cs.poisson(0, background=9, method=method)["rate"].interval()
        assert found.pieces == ()
        assert "unified" in found.notes[0]


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_long_arrays_agree_with_the_beta_quantiles(level):
    rng = np.random.default_rng(1)
    n = np.ceil(10 ** rng.uniform(0.5, 7, 3000))
    k = np.clip(np.floor(n * rng.random(3000) ** 6), 1, n - 1)
    k[::2] = n[::2] - k[::2]
    low, high = cs.binomial(k, n)["p"].interval(level)
    np.testing.assert_allclose(low, stats.beta.ppf((1 - level) / 2, k, n - k + 1), rtol=1e-8)
    np.testing.assert_allclose(high, stats.beta.isf((1 - level) / 2, k + 1, n - k), rtol=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_huge_counts_approach_the_normal_answer(method):
    low, high = cs.binomial(3e8, 1e9, method=method)["p"].interval()
    assert high - low == pytest.approx(2 * 1.959964 * np.sqrt(0.21e-9), rel=1e-3)
    low, high = cs.poisson(1e10, method=method)["rate"].interval()
    assert high - low == pytest.approx(2 * 1.959964e5, rel=1e-3)


def test_future_counts_hold_each_tail():
    k, y = np.arange(13)[:, None], np.arange(21)
    low, high = cs.binomial(k, 12).future(of=20).interval(0.9)
    worst = 0
    for p in np.linspace(0, 1, 101):
        both = stats.binom.pmf(k, 12, p) * stats.binom.pmf(y, 20, p)
        worst = max(worst, both[y < low].sum(), both[y > high].sum())
    assert 0.02 < worst <= 0.05
    k, y = np.arange(80)[:, None], np.arange(120)
    low, high = cs.poisson(k, 2).future(3).interval(0.9)
    worst = 0
    for rate in np.linspace(0.01, 15, 60):
        both = stats.poisson.pmf(k, 2 * rate) * stats.poisson.pmf(y, 3 * rate)
        worst = max(worst, both[y < low].sum(), both[y > high].sum())
    assert 0.03 < worst <= 0.05


def test_a_future_count_after_none():
    # All y of y events fall in the second of two equal periods with probability 2**-y.
    future = cs.poisson(0).future()
    assert tuple(future.interval(0.95, "upper")) == (0, 4)
    np.testing.assert_allclose(future.plausibility([3, 3.5], "upper"), [1 / 8, 0])


@pytest.mark.parametrize("method", METHODS)
def test_battery(method):
    for fit in (cs.binomial([0, 4, 9], 9, method=method), cs.poisson([0, 7], 3.0, method=method)):
        assert_coherent(fit[fit.parameters[0]], continuous=method == "central")
        assert_coherent(fit.future(of=5), continuous=False)
        assert fit.replicate(np.random.default_rng(0)).method == method
        assert len(fit.summary()) == len(fit.k)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cs.binomial([1, 11], 10), r"k\[1\].* is 11: .*exceed"),
        (lambda: cs.binomial(1.5, 10), "whole number"),
        (lambda: cs.binomial(0, 0), "at least one trial"),
        (lambda: cs.binomial([1, 2], [3, 4, 5]), "lengths differ"),
        (lambda: cs.binomial([], 3), "empty"),
        (lambda: cs.binomial(1, 3, method="wilson"), "'blaker'"),
        (lambda: cs.poisson(-1), "negative"),
        (lambda: cs.poisson(1, 0), "exposure is 0"),
        (lambda: cs.poisson(1, background=-1), "background is -1"),
        (lambda: cs.poisson(np.nan), "missing"),
        (lambda: cs.poisson(3).check(), "cannot test"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cs.DataError, match=message):
        call()
