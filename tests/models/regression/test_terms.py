"""What a formula's terms mean at a new point, and in which unit."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

import coverset as cs
from tests.battery import assert_same

X = np.tile(np.arange(6.0), 2)
Y = np.array([1.2, 2.9, 5.3, 6.8, 9.4, 10.7, 0.8, 3.3, 4.6, 7.1, 8.8, 11.5])
CELSIUS = np.repeat([120.0, 150.0, 180.0], 2)
# Each pair straddles the line of 0.485 eV, and 11604.518 is 1/k.
HOURS = np.exp(0.485 * 11604.518 / (CELSIUS + 273.15) - 7 + np.tile([-0.1, 0.1], 3))
FROM_CELSIUS = {"°C": lambda t: t, "K": lambda t: t + 273.15, "°F": lambda t: 1.8 * t + 32}


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
@pytest.mark.parametrize("point", [2, 2.6, 5, [0, 2, 5], 40])
@pytest.mark.parametrize(
    "term",
    [
        "I(x / x.max())",
        "I(x / x.std())",
        "I(x - x.min())",
        "I(x > x.mean())",
        "I(x >= np.median(x))",
        "C(x > x.mean())",
        "center(x / x.sum())",
        "I(x / len(x))",
        "I(x - x[0])",
        "x.rank()",
        "np.cumsum(x)",
        "np.clip(x, 0, np.quantile(x, 0.6))",
        "x:I(x == x.max())",
    ],
)
def test_a_term_of_the_whole_column_has_no_value_at_a_new_point(term, point, order):
    fit = cs.regress(f"y ~ {term}", {"x": X[order], "y": Y[order]})
    with pytest.raises(cs.DataError, match="whole column"):
        fit.at(x=point)


def test_a_term_of_the_whole_column_keeps_its_values_at_the_data():
    fit = cs.regress("y ~ I(x / x.std())", {"x": X, "y": Y})
    np.testing.assert_allclose(fit.at(x=X).mean().estimate, np.polyval(np.polyfit(X, Y, 1), X))


@pytest.mark.parametrize("shift", [0, 2e4])
@pytest.mark.parametrize(
    ("term", "degree"),
    [
        ("center(x)", 1),
        ("scale(x)", 1),
        ("I(x / 5)", 1),
        ("poly(x, 2)", 2),
        ("center(x) + I(center(x)**2)", 2),
        ("bs(x, df=3)", 3),
    ],
)
def test_terms_that_remember_the_data_give_the_polynomial(term, degree, shift):
    fit = cs.regress(f"y ~ {term}", {"x": X + shift, "y": Y})
    expected = np.polyval(np.polyfit(X, Y, degree), 2.5)
    assert fit.at(x=2.5 + shift).mean().estimate == pytest.approx(expected)


@pytest.mark.parametrize(
    "formula", ["y ~ I(x[100])", "y ~ C(x) + I(x[100])", "I(y[100]) ~ x", "y ~ I({}[x[0]])"]
)
def test_a_formula_that_raises_gets_a_message(formula):
    with pytest.raises(cs.DataError, match=r"cannot be evaluated: \S"):
        cs.regress(formula, {"x": X, "y": Y})


@pytest.mark.parametrize("term", ["b", "C(b)"])
@pytest.mark.parametrize("point", [1, 1.0, True, np.True_])
@pytest.mark.parametrize(
    "make",
    [
        lambda high: high,
        lambda high: 1 * high,
        lambda high: 1.0 * high,
        pd.Categorical,
        lambda high: pd.Categorical(1 * high),
        lambda high: pd.Categorical(1 * high, [1, 0]),
        lambda high: pd.Categorical(1.0 * high, [1.0, 0.0, 7.0]),
        lambda high: pd.array(high, "boolean"),
    ],
)
def test_a_level_is_found_whatever_its_type(make, point, term):
    fit = cs.regress(f"y ~ {term}", pd.DataFrame({"b": make(X > 2), "y": Y}))
    assert fit.at(b=point).mean().estimate == pytest.approx(Y[X > 2].mean())


@pytest.mark.parametrize("term", ["bin", "C(bin)"])
def test_a_bin_is_named_by_itself_its_label_or_a_value_in_it(term):
    frame = pd.DataFrame({"bin": pd.cut(X, [-1, 1, 3, 10, 20]), "y": Y})
    fit = cs.regress(f"y ~ {term}", frame)
    for point in (pd.Interval(1, 3), "(1, 3]", 2.5, 3):
        assert fit.at(bin=point).mean().estimate == pytest.approx(Y[(X > 1) & (X <= 3)].mean())
    np.testing.assert_allclose(fit.at(frame[:1]).mean().estimate, Y[X <= 1].mean())
    with pytest.raises(cs.DataError, match="no such level"):
        fit.at(bin=15)


@pytest.mark.parametrize("factor", [pd.cut(X, [-1, 2, 5]), pd.Categorical(1 * (X > 2))])
@pytest.mark.parametrize("terms", ["b", "x + b"])
def test_a_fit_with_a_declared_factor_is_plotted(factor, terms):
    fit = cs.regress(f"y ~ {terms}", pd.DataFrame({"b": factor, "x": X, "y": Y}))
    assert cs.plot(fit, Figure().subplots(), kind="regression").lines


def test_a_lazy_frame_is_collected():
    lazy, plain = pl.LazyFrame({"x": X, "y": Y}), cs.regress("y ~ x", {"x": X, "y": Y})
    assert_same(cs.regress("y ~ x", lazy).at(lazy).mean(), plain.at(x=X).mean())
    assert cs.regress(Y, lazy.select("x"))["x"].estimate == pytest.approx(X @ Y / (X @ X))


def life_test(header, term, unit="°C"):
    frame = pd.DataFrame({"hours": HOURS, header: FROM_CELSIUS[unit](CELSIUS)})
    return cs.regress(f"hours ~ {term}", frame, "lognormal")


@pytest.mark.parametrize(
    ("unit", "header"),
    [
        (unit, header)
        for unit, headers in {
            "K": "Temp (K)|T [K]|temp_k|TempK|TEMPK|kelvin|Temperature in Kelvin|T/K|oven_k|T (°K)",
            "°F": "Temp (°F)|Temp [F]|degF|temp_deg_f|Temp ℉|Fahrenheit|T (deg. F) oven",
            "°C": "Temp (°C)|temp_c|Celsius|temp|Oven F (°C)|Temp (oven)|stack|Rack K temperature",
        }.items()
        for header in headers.split("|")
    ],
)
def test_a_temperature_is_in_the_unit_of_its_header(unit, header):
    fit = pickle.loads(pickle.dumps(life_test(header, f"arrhenius(`{header}`)", unit)))
    assert fit[1].estimate == pytest.approx(0.485)
    median = fit.at({header: FROM_CELSIUS[unit](100.0)}).quantile(0.5)
    assert median.estimate == pytest.approx(np.exp(0.485 * 11604.518 / 373.15 - 7), rel=1e-6)
    for shown in (fit, fit[1].interval(), median.interval(), fit.posterior()[1].interval()):
        assert f"({unit})," in repr(shown).rpartition(" in ")[2]


def test_the_unit_may_be_left_out_of_a_columns_name():
    fit = life_test("Temp (K)", "arrhenius(Temp)", "K")
    assert fit["arrhenius(Temp)"].estimate == pytest.approx(0.485)
    assert_same(fit.at(Temp=400).mean(), fit.at({"Temp (K)": 400}).mean())
    with pytest.raises(cs.DataError, match="no value for 'Temp'"):
        fit.at({"Temp (°C)": 125})


@pytest.mark.parametrize(
    ("header", "term", "unit"),
    [
        ("t_c", "arrhenius(t_c, 'K')", "K"),
        ("t_c", "arrhenius(t_c + 273.15, unit='K')", "°C"),
        ("Temp (F)", "arrhenius(Q('Temp (F)'))", "°F"),
        ("Temp (ºF)", "arrhenius(Temp)", "°F"),
        ("temp_k", "center(arrhenius(temp_k))", "K"),
    ],
)
def test_the_formula_may_name_the_unit_or_nest_the_term(header, term, unit):
    assert life_test(header, term, unit)[1].estimate == pytest.approx(0.485)


def test_a_unit_that_the_headers_do_not_settle_is_asked_for():
    with pytest.raises(cs.DataError, match="do not settle the unit"):
        life_test("temp_k", "arrhenius(temp_k - 273.15)", "K")
    frame = {"hours": HOURS, "t_c": CELSIUS, "case_k": 300 + X[:6]}
    with pytest.raises(cs.DataError, match="different units"):
        cs.regress("hours ~ arrhenius(t_c) + arrhenius(case_k)", frame, "weibull")


@pytest.mark.parametrize(("kelvin", "noted"), [(55, True), (700, True), (360, False), (420, False)])
def test_a_point_far_outside_the_tested_stresses_is_noted(kelvin, noted):
    fit = life_test("temp_k", "arrhenius(temp_k)", "K")
    for found in (
        fit.at(temp_k=[400, kelvin]).quantile(0.1),
        fit.at(temp_k=kelvin).tolerance(),
        fit.ratio({"temp_k": kelvin}, {"temp_k": 400}),
        fit.band([{"temp_k": 400}, {"temp_k": kelvin}]),
    ):
        words = f"{kelvin} is far outside the tested range, 393.15 to 453.15"
        assert any(words in note for note in found.notes) == noted


def test_far_is_judged_on_the_scale_of_the_term_too():
    fit = cs.regress("y ~ log(v)", {"v": 10 + 100 * X, "y": Y})
    assert "far outside" in fit.at(v=0.01).mean().notes[0]
    assert not fit.at(v=5).mean().notes


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("hours ~ arrhenius(t)", {}),
        ("hours ~ t", {"failed": [0, 1, 1, 1, 1, 1]}),
        ("between(hours, high) ~ t", {}),
    ],
)
def test_a_life_test_must_name_its_family(formula, options):
    frame = {"hours": HOURS, "t": CELSIUS, "high": np.append(np.inf, HOURS[1:])}
    with pytest.raises(cs.DataError, match=r"needs its family.*weibull"):
        cs.regress(formula, frame, **options)
    assert cs.regress(formula, frame, "normal", **options).title.startswith("Normal")


def test_complete_data_are_normal_by_default():
    assert cs.regress("y ~ x", {"x": X, "y": Y}, failed=[1] * 12).title.startswith("Normal")
