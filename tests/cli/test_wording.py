"""The output speaks of the values as their users do, and warns of the usual traps."""

from pathlib import Path

import pytest

import coverset as cs

VALUES = [3.1, 4.8, 6.0, 6.9, 7.7]
OF_LIVES = ("B10", "next unit", "reliability at 5", "90% of all units")
OF_OTHERS = ("10% quantile", "next value", "share above 5", "90% of all values")


@pytest.mark.parametrize(
    ("header", "dist", "lives"),
    [
        ("x", "weibull", True),
        ("hours", "normal", True),
        ("Stress life", "lognormal", True),
        ("x", "normal", False),
        ("Lead (µg/L)", "lognormal", False),
        ("Tensile strength", "weibull", False),
    ],
)
def test_words_suit_the_values(run, stored, write, header, dist, lives):
    write(**{header: VALUES})
    line = f"fit data.csv --dist {dist} --at 5 --tolerance 0.9 --side lower"
    text = run(line).stdout
    assert [word in text for word in OF_LIVES + OF_OTHERS] == [lives] * 4 + [not lives] * 4
    names = {result["quantity"] for result in stored(line)["results"]}
    assert {"quantile(0.1)", "future()", "survival(5)"} <= names


def test_non_detects_are_no_lives_in_stored_results_too(run, write):
    write(x=["<3", *VALUES])
    run("fit data.csv --method wald --assess B10=1:inf --json -o stored.json")
    text = repr(cs.load("stored.json"))
    assert "10% quantile in [1, inf]" in text
    assert "B10" not in text


def test_the_page_has_units_and_plots_the_mean(run, write):
    write(**{"Lead (mg/L)": VALUES})
    run("fit data.csv --dist normal --fixed sd=2 --mean --at 5 --side upper --report page.html")
    page = Path("page.html").read_text("utf-8")
    # 5.7 + 1.644854 * 2 / sqrt(5)
    assert "the mean lies at or below 7.1712 mg/L; the estimate is 5.7 mg/L." in page
    assert "the share above 5 mg/L lies" in page
    assert "The sd was assumed to be 2 mg/L, not estimated.</li>" in page
    assert "each value of the mean is" in page
    assert not any(word in page for word in ("B10", "reliability", "survive"))


def test_a_fixed_parameter_is_no_finding(run, write):
    write(hours=["500+"] * 5)
    text = run("fit data.csv --fixed shape=2 --side lower").stdout
    assert ["shape", "2", "assumed"] in [line.split() for line in text.splitlines()]
    assert "exact" not in text


def test_each_of_several_methods_names_its_results(run, write):
    write(hours=["500+"] * 5)
    assert "(scale, B10, median) chi-square" in run("fit data.csv --fixed shape=2").stdout


def test_a_uniform_prior_shows_its_range(stored, write):
    write(hours=VALUES)
    assert "from 1.5 to 4.5" in stored("fit data.csv --prior 'shape=uniform(1.5, 3)'")["notes"][0]


@pytest.mark.parametrize(
    ("option", "words"), [("--quantile 10", "--quantile 10.0 must"), ("--dist x", "as 't(5)'")]
)
def test_mistakes_are_put_in_the_commands_terms(run, write, option, words):
    write(hours=VALUES)
    assert words in run(f"fit data.csv {option}").stderr
