"""``coverset compare``, ``--mode`` and ``--system``, and the comparison of counts."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import coverset as cs

OLD, NEW = [41, 58, 66, 90], [77, 103, 131, 160, 98, 204]
LABELS = ["old"] * 4 + ["new"] * 6


def figures(results, quantity, **labels):
    (found,) = (r for r in results if r["quantity"] == quantity and labels.items() <= r.items())
    return [found[key] for key in ("estimate", "low", "high")]


def test_lives_are_compared_by_their_ratio(write, stored):
    write(hours=OLD + NEW, design=LABELS)
    found = stored("compare data.csv --by design --method likelihood")
    ratio = figures(found["comparisons"], "quantile(0.1)", relation="ratio", versus="design=old")
    np.testing.assert_allclose(ratio, [1.80070, 0.672467, 5.54650], rtol=1e-5)
    assert "do not show that the B10 of design=new differs" in found["verdict"][0]
    assert "between 0.672 and 5.55" in found["verdict"][0]
    assert found["evidence"][0]["assertion"] == "the shape is the same in every group"
    turned = stored("compare data.csv --by design --method likelihood --reference new")
    assert figures(turned["comparisons"], "quantile(0.1)")[1] == pytest.approx(1 / 5.54650, 1e-5)


def test_measurements_are_compared_by_their_difference(write, stored):
    write(strength=OLD + NEW, design=LABELS)
    found = stored("compare data.csv --by design --dist normal")
    difference = figures(found["comparisons"], "mean", relation="difference")
    np.testing.assert_allclose(difference[1:], [6.276669, 123.889998], rtol=1e-6)
    np.testing.assert_allclose(
        figures(found["comparisons"], "sd", relation="ratio")[1:], [0.594962, 6.395765], 1e-6
    )
    assert found["verdict"][0].startswith("The mean of design=new is greater than that of")
    pooled = stored("compare data.csv --by design --dist normal --common-shape")
    expected = stats.ttest_ind(NEW, OLD).confidence_interval()
    np.testing.assert_allclose(figures(pooled["comparisons"], "mean")[1:], expected, rtol=1e-6)


def test_a_comparison_is_stored_whole_and_keeps_labels_as_text(write, run):
    write(hours=OLD + NEW, design=["=1+1"] * 4 + ["<b>_x"] * 6)
    line = "compare data.csv --by design --method wald"
    assert run(f"{line} --json -o out.json --report page.html").exit_code == 0
    assert run(line).stdout.split() == repr(cs.load("out.json")).split()
    page = Path("page.html").read_text("utf-8")
    assert (page.count("<img"), "<b>_x" in page, "&lt;b&gt;_x" in page) == (1, False, True)
    rows = list(csv.DictReader(io.StringIO(run(f"{line} --csv").stdout)))
    assert {row["group design"] for row in rows} == {"'=1+1", "<b>_x", ""}
    assert {row["relation"] for row in rows if row["versus"]} == {"ratio"}


def test_counts_are_compared(write, stored):
    odds = figures(stored("binomial 2,7 10,10")["comparisons"], "p", relation="odds ratio")
    np.testing.assert_allclose(odds[1:], [0.882115, 127.009], rtol=1e-5)
    write(line=["a", "b", "a"], events=[1, 9, 2], hours=[500, 1000, 1000])
    found = stored("poisson events --exposure hours --file data.csv --by line")
    np.testing.assert_allclose(
        figures(found["comparisons"], "rate", relation="ratio"), [4.5, 1.123027, 25.842], 1e-6
    )
    assert "comparisons" not in stored("binomial 2,7 10,10 --posterior")


MODES = {
    "hours": [120, 340, 410, 500, 560, 610, 800, 800],
    "cause": ["seal", "gear", "seal", "gear", "gear", "seal", "", "censored"],
}


def test_modes_in_one_run(write, stored, run):
    write(**MODES)
    line = "fit data.csv --mode cause --dist exponential --at 300 --method likelihood"
    found, total = stored(line), sum(MODES["hours"])
    for mode, failures in (("all modes", 6), ("seal", 3), ("without gear", 3)):
        estimate = figures(found["results"], "survival(300)", group={"mode": mode})[0]
        assert estimate == pytest.approx(np.exp(-300 * failures / total))
    assert (found["data"]["failed"], found["data"]["censored"]) == (6, 2)
    mixed = stored(f"{line} --mode-dist gear=weibull --mode-dist rust=weibull")
    assert {"mode": "rust"} in [group["group"] for group in mixed["groups"]]
    assert len(figures(mixed["results"], "shape", group={"mode": "gear"})) == 3
    assert run(f"{line} --report page.html").exit_code == 0
    assert "left out" not in Path("page.html").read_text("utf-8")


def test_a_system_from_its_components(write, stored):
    write(hours=OLD + NEW, component=["pump"] * 4 + ["check valve"] * 6)
    system = "--system 'series(pump, parallel(check valve, check valve))'"
    found = stored(f"fit data.csv --by component {system} --at 20 --dist exponential")
    pump, valve = np.exp(-20 / np.array([np.mean(OLD), np.mean(NEW)]))
    estimate, low, high = figures(found["results"], "survival(20)", group={"component": "system"})
    assert estimate == pytest.approx(pump * (1 - (1 - valve) ** 2))
    assert 0 < low < estimate < high < 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare data.csv --by lot --reference Z", "not one of the groups: 'A', 'B'"),
        ("compare data.csv --by lot --where lot=A", "only one group"),
        ("compare data.csv", "--by"),
        ("fit data.csv --by lot --system 'series(A, B)'", "--at T"),
        ("fit data.csv --by lot --at 9 --system 'series(A, C)'", "component 'C'"),
        ("fit data.csv --by lot --at 9 --system 'exit(1)'", "no kind of block"),
        ("fit data.csv --mode-dist A=normal", "needs --mode"),
        ("fit data.csv --mode code --ignore lot", "could be a failure mode or mark a suspension"),
    ],
)
def test_bad_options_are_named(write, run, line, message):
    write(hours=OLD, lot=list("AABB"), **({"code": list("WSWS")} if "code" in line else {}))
    done = run(line)
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("twin", ["OLD", "old.", "\uff4f\uff4c\uff44"])
def test_two_spellings_of_a_group_are_not_compared(write, run, twin):
    write(hours=OLD + NEW, design=[twin, twin, *LABELS[2:]])
    assert "look like one" in run("compare data.csv --by design --method wald").stderr
