"""The battery, on every model. A family or a kind of fit with no entry here fails a test."""

import importlib
import pkgutil
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from scipy import stats

import coverset as cs
from coverset.core.model import Model
from coverset.fits.base import ModelFit
from coverset.models.registry import FAMILIES, GENERAL, NONPARAMETRIC
from tests.battery import assert_coherent, assert_same, assert_uniform


class Entry(NamedTuple):
    """`fit(data, unit)` analyses `draw(rng)` in another unit, and `pick` has the value `truth`."""

    draw: Callable
    fit: Callable
    pick: Callable
    truth: float
    guarantee: str
    runs: int = 400
    discrete: bool = False


#: A member of each family, its parameter that is in the unit of the data, and that one's value.
LAWS = {
    "weibull": (stats.weibull_min(1.5, scale=40), "scale", 40),
    "lognormal": (stats.lognorm(0.8, scale=40), None, None),
    "loglogistic": (stats.fisk(2, scale=40), "scale", 40),
    "exponential": (stats.expon(scale=40), "mean", 40),
    "normal": (stats.norm(40, 9), "sd", 9),
    "logistic": (stats.logistic(40, 9), "scale", 9),
    "gumbel": (stats.gumbel_r(40, 9), "loc", 40),
    "gamma": (stats.gamma(2, scale=40), "scale", 40),
}


def complete(name):
    law, parameter, truth = LAWS[name]
    return Entry(
        lambda rng: law.rvs(6, random_state=rng),
        lambda x, unit: cs.fit(unit * x, name),
        lambda fit: fit[parameter] if parameter else fit.quantile(0.5),
        truth or law.median(),
        "exact",
    )


def censored(name):
    """Twelve units, of which about a quarter are suspended at random times."""
    law = LAWS[name][0]

    def draw(rng):
        life, end = law.rvs(12, random_state=rng), law.ppf(rng.uniform(0.5, 1, 12))
        return np.column_stack([np.minimum(life, end), life <= end])

    return Entry(
        draw,
        lambda rows, unit: cs.fit(unit * rows[:, 0], name, failed=rows[:, 1], censoring="random"),
        lambda fit: fit.quantile(0.3),
        law.ppf(0.3),
        "approximate",
        150,
    )


#: A member of each family that has no pivots.
OTHER_LAWS = {"gev": stats.genextreme(-0.1, 40, 9), "weibull3": stats.weibull_min(4, 40, 90)}


def general(dist, law, units=40):
    return Entry(
        lambda rng: law.rvs(units, random_state=rng),
        lambda x, unit: cs.fit(unit * x, dist),
        lambda fit: fit.quantile(0.3),
        law.ppf(0.3),
        "approximate",
        15,
    )


def late(rng):
    """Lives of the Weibull in `LAWS` that had lasted until their entry, and those ages."""
    entry = rng.uniform(0, 40, 12)
    return np.column_stack(
        [40 * ((entry / 40) ** 1.5 + rng.exponential(size=12)) ** (2 / 3), entry]
    )


def counts(dist, draw, **options):
    return Entry(
        lambda rng: np.column_stack([draw(rng, np.arange(6) / 2 - 1), np.arange(6)]),
        lambda rows, unit: cs.regress(
            "y ~ x", {"y": rows[:, 0], "x": rows[:, 1] / unit}, dist, **options
        ),
        lambda fit: fit["x"],
        0.5,
        "approximate",
        100,
    )


def terms(th, y):
    return -np.log(th["sd"]) - ((y - th["mean"]) / th["sd"]) ** 2 / 2


def four(th, rng):
    return rng.normal(*th, 4)


def own(y, unit):
    return cs.model(terms, four, unit * y, support={"mean": (None, None), "sd": (0, None)})


ENTRIES = {
    **{name: complete(name) for name in FAMILIES},
    **{f"{name}, censored": censored(name) for name in FAMILIES},
    **{name: general(name, OTHER_LAWS[name]) for name in GENERAL},
    "a SciPy family": general(stats.invgauss, stats.invgauss(0.5, scale=40), 12),
    "a defective share": Entry(
        lambda rng: np.where(rng.random(60) < 0.3, rng.weibull(2, 60), 9).clip(max=3),
        lambda x, unit: cs.fit(unit * x, "weibull", failed=x < 3, end=3 * unit, defective=True),
        lambda fit: fit["share"],
        0.3,
        "approximate",
        30,
    ),
    "delayed entry": Entry(
        late,
        lambda rows, unit: cs.fit(unit * rows[:, 0], "weibull", entry=unit * rows[:, 1]),
        lambda fit: fit["scale"],
        40,
        "approximate",
    ),
    "batches": Entry(
        lambda rng: np.column_stack(
            [rng.normal(rng.normal(size=4).repeat(3)), np.arange(4).repeat(3)]
        ),
        lambda rows, unit: cs.fit(unit * rows[:, 0], "normal", batch=rows[:, 1]),
        lambda fit: fit["within"],
        1.0,
        "approximate",
        40,
    ),
    "binomial regression": counts(
        "binomial", lambda rng, eta: rng.binomial(8, stats.logistic.cdf(eta)), trials=8
    ),
    "poisson regression": counts("poisson", lambda rng, eta: rng.poisson(2 * np.exp(eta))),
    "exponential regression, by its estimator": Entry(
        lambda rng: np.column_stack([rng.exponential(np.exp(np.arange(6) / 2)), np.arange(6)]),
        lambda rows, unit: cs.regress(
            rows[:, 0], rows[:, 1:] / unit, "exponential", method="estimator"
        ),
        lambda fit: fit[0],
        0.5,
        "exact",
        100,
    ),
    NONPARAMETRIC: Entry(
        lambda rng: rng.lognormal(size=20),
        lambda x, unit: cs.fit(unit * x, NONPARAMETRIC),
        lambda fit: fit.quantile(0.5),
        1.0,
        "conservative",
        discrete=True,
    ),
    "regression": Entry(
        lambda rng: np.column_stack([(2 * np.arange(6) + rng.normal(size=6)), np.arange(6)]),
        lambda rows, unit: cs.regress("y ~ x", {"y": unit * rows[:, 0], "x": rows[:, 1]}),
        lambda fit: fit["x"],
        2.0,
        "exact",
    ),
    "regression with no freedom": Entry(
        lambda rng: np.column_stack([rng.normal(size=2), np.arange(2)]),
        lambda rows, unit: cs.regress("y ~ x", {"y": unit * rows[:, 0], "x": rows[:, 1]}),
        lambda fit: fit["x"],
        0.0,
        "conservative",
        20,
    ),
    "power law": Entry(
        lambda rng: rng.exponential(size=6).cumsum() ** 2,
        lambda ages, unit: cs.power_law(unit * ages, gaps=False),
        lambda fit: fit["shape"],
        0.5,
        "exact",
    ),
    "binomial": Entry(
        lambda rng: rng.random(15) < 0.3,
        lambda won, unit: cs.binomial(won.sum(), 15),
        lambda fit: fit["p"],
        0.3,
        "conservative",
        discrete=True,
    ),
    "poisson": Entry(
        lambda rng: rng.poisson(2, 3),
        lambda counts, unit: cs.poisson(counts.sum(), 3 / unit),
        lambda fit: fit["rate"],
        2.0,
        "conservative",
        discrete=True,
    ),
    "failure modes": Entry(
        lambda rng: rng.exponential([2, 3], (8, 2)),
        lambda lives, unit: cs.fit(
            unit * lives.min(axis=1),
            dict.fromkeys([0, 1], "exponential"),
            mode=lives.argmin(axis=1),
        ),
        lambda fit: fit.quantile(0.5),
        1.2 * np.log(2),
        "approximate",
        40,
    ),
    "a common shape": Entry(
        lambda rng: np.column_stack([rng.normal([0, 0, 0, 5, 5, 5]), [0, 0, 0, 1, 1, 1]]),
        lambda rows, unit: cs.fit(unit * rows[:, 0], "normal", by=rows[:, 1], common_shape=True)[1],
        lambda fit: fit["mean"],
        5.0,
        "exact",
    ),
    "own model": Entry(
        lambda rng: rng.normal(size=4), own, lambda fit: fit["sd"], 1.0, "approximate", 60
    ),
}
each_entry = pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
WITHOUT_A_UNIT = ("shape", "p", "share")


def example(entry, unit=1.0, order=slice(None)):
    return entry.fit(entry.draw(np.random.default_rng(1))[order], unit)


def derived(base):
    return {base}.union(*map(derived, base.__subclasses__()))


def test_no_model_or_fit_is_left_out():
    for folder in ("models", "fits"):
        package = importlib.import_module(f"coverset.{folder}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    fits = [example(entry) for entry in ENTRIES.values()]
    tried = [*fits, *(fit.model for fit in fits if isinstance(fit, ModelFit))]
    kinds = [k for k in derived(Model) | derived(cs.Fit) if k.__module__.startswith("coverset.")]
    left = [kind.__name__ for kind in kinds if not any(isinstance(one, kind) for one in tried)]
    # Posteriors promise no coverage. Their own tests compare them with integrals.
    assert [name for name in left if not name.endswith("Posterior")] == []


@each_entry
def test_each_tail_keeps_its_promise(entry):
    rng = np.random.default_rng(2)
    found = [entry.pick(entry.fit(entry.draw(rng), 1.0)) for _ in range(entry.runs)]
    if entry.guarantee != "approximate":
        assert {one.guarantee for one in found} == {entry.guarantee}
    for side in ("lower", "upper"):
        pvalues = [one.plausibility(entry.truth, side) for one in found]
        assert_uniform(pvalues, at_most=entry.guarantee != "exact")


@each_entry
def test_every_method_is_coherent(entry):
    fit = example(entry)
    assert entry.pick(fit).guarantee == entry.guarantee
    if isinstance(fit, ModelFit):
        assert {"wald", "likelihood"} <= set(fit.alternatives)
    if isinstance(fit, ModelFit) and np.isfinite(entry.pick(fit).interval().high):
        assert {entry.pick(fit.using(one)).guarantee for one in fit.alternatives} == {"approximate"}
    for method in ("auto", *fit.alternatives):
        quantity = entry.pick(fit.using(method))
        assert_coherent(quantity, tolerance=1e-4, continuous=not entry.discrete)


@each_entry
@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_the_unit_and_the_order_of_rows_change_nothing(entry, unit):
    plain, changed = entry.pick(example(entry)), example(entry, unit, slice(None, None, -1))
    factor = 1.0 if plain.name in WITHOUT_A_UNIT else unit
    rtol = 1e-3 if plain.interval().simulation_error else 1e-5
    assert_same(plain, entry.pick(changed), factor=factor, rtol=rtol)
