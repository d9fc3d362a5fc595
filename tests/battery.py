"""The checks that every model passes.

Each simulation check is seeded, and a correct method fails it with probability `FALSE_ALARM`
(for a seed drawn at random). With a few thousand such checks, the suite as a whole would raise a
false alarm for fewer than one seed in twenty.
"""

import pickle

import numpy as np
from scipy import stats

FALSE_ALARM = 1e-5


def assert_rate(misses, runs, rate, *, at_most=False):
    """`misses` in `runs` agrees with `rate`, or with `at_most` does not exceed it."""
    low, high = stats.binom.interval(1 - FALSE_ALARM, runs, rate)
    assert misses <= high, f"missed {misses / runs:.4f} of {runs}, promised {rate}"
    assert at_most or misses >= low, f"missed only {misses / runs:.4f} of {runs}, promised {rate}"


def assert_tails(low, high, truth, level, guarantee):
    """Each tail of many two-sided intervals misses as its guarantee says."""
    low, high = np.asarray(low), np.asarray(high)
    assert not np.isnan(low).any()
    assert not np.isnan(high).any()
    for missed in (truth < low, truth > high):
        assert_rate(missed.sum(), missed.size, (1 - level) / 2, at_most=guarantee != "exact")


def assert_uniform(pvalues, *, at_most=False):
    """P-values at the truth are uniform, or with `at_most` never too small too often."""
    pvalues = np.asarray(pvalues)
    for alpha in (0.025, 0.1, 0.5):
        assert_rate((pvalues <= alpha).sum(), pvalues.size, alpha, at_most=at_most)
    if not at_most:
        assert_rate((pvalues >= 0.975).sum(), pvalues.size, 0.025)


def assert_coherent(quantity, *, tolerance=1e-6, continuous=True):
    """Levels nest, sides agree, an end has plausibility α, and pickling changes nothing."""
    narrow, middle, wide = (quantity.interval(level) for level in (0.5, 0.9, 0.99))
    assert np.all(wide.low <= middle.low)
    assert np.all(middle.low <= narrow.low)
    assert np.all(narrow.low <= narrow.high)
    assert np.all(narrow.high <= middle.high)
    assert np.all(middle.high <= wide.high)
    assert pickle.loads(pickle.dumps(quantity)).interval(0.9) == middle
    if not continuous:
        return
    lower, upper = quantity.interval(0.95, "lower"), quantity.interval(0.95, "upper")
    for end, bound, limit, side in (
        (middle.low, lower.low, upper.low, "lower"),
        (middle.high, upper.high, lower.high, "upper"),
    ):
        np.testing.assert_allclose(bound, end, rtol=max(tolerance, 1e-6))
        closed = np.asarray(end != limit)
        for found, alpha in (
            (quantity.plausibility(end), 0.1),
            (quantity.plausibility(end, side), 0.05),
        ):
            np.testing.assert_allclose(np.asarray(found)[closed], alpha, atol=tolerance)


def assert_same(first, second, *, factor=1.0, rtol=1e-7):
    """Two quantities agree up to `factor`: after a change of units, or of the row order."""
    np.testing.assert_allclose(second.estimate, factor * np.asarray(first.estimate), rtol=rtol)
    one, other = first.interval(), second.interval()
    np.testing.assert_allclose(tuple(other), factor * np.array(tuple(one)), rtol=rtol)
    assert one.guarantee == other.guarantee
