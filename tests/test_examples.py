"""Every script in examples/ runs, and shows what it says it shows."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

from tests.battery import assert_rate

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("Agg")
    yield lambda name: runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    plt.close("all")


def test_each_example_has_a_test():
    assert all(f"test_{script.stem}" in globals() for script in EXAMPLES.glob("*.py"))


def test_paper_figures(run):
    run("paper_figures")
    assert all(plt.imread(f"figure_{number}.png").std() > 0.05 for number in (1, 2))


def test_paper_coverage(run):
    rates = run("paper_coverage")["rates"]
    for rate, truth in zip(rates.values(), (0.95, 0.9348, 0.90, 0.832, 0.904), strict=True):
        assert_rate(round(rate * 5000), 5000, truth)


def test_lecture(run):
    found = run("lecture")
    assert tuple(found["informed"]) == pytest.approx((2.7044685, 5.3177538), rel=1e-7)
    assert tuple(found["flat"]) == pytest.approx((3.0669549, 6.5730451), rel=1e-7)
    line = stats.linregress(*found["data"].values())
    leverage, sd = 1 / 6 + 3.5**2 / 17.5, line.stderr * 17.5**0.5
    for name, variance in (("mean", leverage), ("future", 1 + leverage)):
        expected = stats.t.interval(0.95, 4, line.intercept + 7 * line.slope, sd * variance**0.5)
        assert tuple(found[name]) == pytest.approx(expected)


def test_informative_prior(run):
    *fixed, averaged = run("informative_prior")["rates"].items()
    for mean, rate in fixed:
        # The posterior is normal with sd 2/3, about 4/9 of the prior mean and 5/9 of the data's.
        error = stats.norm(4 / 9 * (3 - mean), 5 / 9 * 2 / 5**0.5)
        assert_rate(round(rate * 600), 600, np.ptp(error.cdf(np.array([-1.96, 1.96]) * 2 / 3)))
    assert_rate(round(averaged[1] * 600), 600, 0.95)


def test_own_model(run):
    found = run("own_model")
    assert tuple(found["found"].interval()) == pytest.approx(
        9.3 / np.array([0.975, 0.025]) ** 0.125
    )
    assert_rate(round(found["study"].rate * 400), 400, 0.95)
