"""``by=``, a common shape, and block diagrams."""

from itertools import product

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import coverset as cs
from tests.battery import assert_rate

OLD, NEW = [41.0, 58, 66, 90], [77.0, 103, 131, 160, 98, 204]
LABELS = ["old"] * 4 + ["new"] * 6


def test_each_group_is_its_own_fit():
    fits = cs.fit(OLD + NEW, "weibull", by=LABELS)
    assert list(fits) == ["old", "new"]
    assert fits["new"].quantile(0.1).interval() == cs.fit(NEW, "weibull").quantile(0.1).interval()
    assert fits.summary().loc[("old", "shape"), "low"] == fits["old"]["shape"].interval().low
    assert list(cs.fit(OLD + NEW, "normal", by=np.repeat([7, 3], [4, 6]))) == [7, 3]
    data = cs.read({"hours": OLD + NEW, "design": LABELS}, by="design")
    assert list(cs.fit(data, "weibull", by="design")) == list(cs.fit(data, "weibull", by=LABELS))


def test_two_spreads_are_compared_by_the_f_test():
    check = cs.fit(OLD + NEW, "normal", by=LABELS).same("sd")
    ratio = np.var(NEW, ddof=1) / np.var(OLD, ddof=1)
    assert (check.pvalue, check.guarantee) == (pytest.approx(2 * stats.f.sf(ratio, 5, 3)), "exact")


def test_the_test_of_several_shapes_holds_its_level_and_has_power():
    rng, labels = np.random.default_rng(0), np.repeat(range(4), 5)

    def rejected(shapes):
        fits = cs.fit((1 + labels) * rng.weibull(shapes[labels]), "weibull", by=labels)
        return fits.same("shape").pvalue < 0.1

    assert_rate(sum(rejected(np.full(4, 2.0)) for _ in range(300)), 300, 0.1)
    assert rejected(np.array([0.5, 0.5, 8, 8]))


def test_a_common_spread_gives_the_pooled_t_interval():
    fits = cs.fit(OLD + NEW, "normal", by=LABELS, common_shape=True)
    found = (fits["new"]["mean"] - fits["old"]["mean"]).interval()
    np.testing.assert_allclose(tuple(found), stats.ttest_ind(NEW, OLD).confidence_interval(), 1e-7)
    assert found.guarantee == "exact"
    with pytest.raises(cs.DataError, match="assumed to be the same"):
        fits.same("sd")


def test_a_common_shape_bounds_a_design_with_no_failure():
    options = {"failed": [1, 1, 1, 1, 0], "count": [1, 1, 1, 1, 10], "common_shape": True}
    fits = cs.fit([*OLD, 200], "weibull", by=LABELS[:5], **options)
    low, high = (fits["new"].quantile(0.1) / fits["old"].quantile(0.1)).interval()
    assert 1 < low < high == np.inf


def test_groups_share_one_plot():
    ax = cs.plot(cs.fit(OLD + NEW, "weibull", by=LABELS), Figure().subplots())
    assert {"old", "new"} <= {text.get_text() for text in ax.get_legend().get_texts()}
    dots = [line.get_xdata().tolist() for line in ax.lines if line.get_linestyle() == "None"]
    assert dots == [sorted(OLD), sorted(NEW)]


KNOWN = {"a": 0.9, "b": 0.8, "main pump, left": 0.7}


@pytest.mark.parametrize(
    ("expression", "works"),
    [
        ("series(a, parallel(b, b))", lambda a, b, c, d: a and (b or c)),
        ("k_of_n(2, a, b, b, 'main pump, left')", lambda *units: sum(units) >= 2),
        (' 3-of-4 (a,b,b,"main pump, left") ', lambda *units: sum(units) >= 3),
        ("Parallel(2oo3(a, b, b), 'main pump, left')", lambda a, b, c, d: a + b + c >= 2 or d),
        ("a", lambda a, *_: a),
    ],
)
def test_a_diagram_against_every_state_of_its_units(expression, works):
    each = np.array([0.9, 0.8, 0.8, 0.7])
    states = [state for state in product([False, True], repeat=4) if works(*state)]
    expected = sum(np.where(state, each, 1 - each).prod() for state in states)
    parts = {name: cs.binomial(round(10 * p), 10)["p"] for name, p in KNOWN.items()}
    assert cs.system(expression, parts).estimate == pytest.approx(expected)
    assert cs.system(expression, KNOWN).estimate == pytest.approx(expected)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("series(a, b", "closing bracket is missing"),
        ("series(a,, b)", "a name is missing"),
        ("series()", "a name is missing"),
        ("", "ends too soon"),
        ("series(a) b", "follows its end"),
        ("__import__('os')", "no kind of block"),
        ("k_of_n(3, a, b)", "a k from 1 to its 2 members"),
        ("2-of-3(a, b)", "has 2 members"),
        ("series(" * 60 + "a" + ")" * 60, "blocks deep"),
        ("series(a, c)", "component 'c'"),
        ("series(a, life)", "needs a reliability"),
    ],
)
def test_a_bad_diagram_is_named(expression, message):
    with pytest.raises(cs.DataError, match=message):
        cs.system(expression, KNOWN | {"life": cs.fit(OLD, "weibull").mean()})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cs.fit(OLD, "weibull", by=["a", "a", None, "b"]), "give the row a label"),
        (lambda: cs.fit(OLD, "weibull", by="aabb"), "a label for each of the 4 rows"),
        (lambda: cs.fit(OLD, "weibull", by=list("aabb"))["c"], "no group 'c'"),
        (lambda: cs.fit(OLD, "weibull", common_shape=True), "give by="),
        (
            lambda: cs.fit(OLD, "gamma", by=list("aabb"), common_shape=True),
            "needs a location-scale",
        ),
        (lambda: cs.fit([OLD], "weibull", by=list("aabb"), axis=1), "cannot go with axis"),
        (lambda: cs.stress_strength(50, cs.fit(OLD, "normal")), "strength.survival"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cs.DataError, match=message):
        call()
