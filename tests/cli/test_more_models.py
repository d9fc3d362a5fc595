"""The commands give what the Python calls give, for the models with no exact method."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import coverset as cs
from tests.models.test_more_families import ENTRY, FAILED, FLOODS, HOURS, LOTS, STRENGTH, WEAK

QUICK = " --method likelihood"


def test_entry_is_read_by_its_header_or_by_name(write, ends, run):
    fit = cs.fit(HOURS, "weibull", failed=FAILED, entry=ENTRY, method="likelihood")
    write(entry=ENTRY, hours=HOURS, failed=1 * FAILED)
    found = ends("fit data.csv --at 90 --mean --given 40 --hazard 50" + QUICK)
    for quantity in (fit.survival(90, given=40), fit.mean(given=40), fit.hazard(50), fit["shape"]):
        assert found[quantity.name] == pytest.approx(tuple(quantity.interval()))
    write(start=ENTRY, end=HOURS, failed=1 * FAILED)
    assert "--entry 'start'" in run("fit data.csv").stderr
    assert ends("fit data.csv --entry start" + QUICK)["shape"] == found["shape"]


@pytest.mark.parametrize(
    ("columns", "line", "words", "fit"),
    [
        (
            {"year": range(1990, 2020), "metres": FLOODS},
            "fit data.csv --dist gev",
            "GEV fit",
            lambda: cs.fit(FLOODS, "gev"),
        ),
        (
            {"hours": HOURS, "failed": 1 * FAILED},
            "fit data.csv --dist invgauss --at 90 --given 40",
            "reliability at 90, given 40",
            lambda: cs.fit(HOURS, stats.invgauss, failed=FAILED),
        ),
        (
            {"hours": WEAK, "failed": [1] * 8 + [0], "count": [1] * 8 + [192]},
            "fit data.csv --defective",
            "Defective Weibull fit",
            lambda: cs.fit(
                WEAK, "weibull", failed=WEAK < 900, count=[1] * 8 + [192], defective=True
            ),
        ),
        (
            {"batch": LOTS, "strength": STRENGTH},
            "fit data.csv --dist normal --batch batch",
            "in 3 batches",
            lambda: cs.fit(STRENGTH, "normal", batch=list(LOTS)),
        ),
        (
            {"dose": [1, 2, 3, 4], "n": [5, 6, 7, 5], "dead": [0, 2, 3, 4]},
            "regress data.csv 'dead ~ dose' --dist binomial --trials N --at dose=2 --future 1/9",
            "new count out of 9",
            lambda: cs.regress(
                "y ~ dose",
                {"dose": [1, 2, 3, 4], "y": [0, 2, 3, 4]},
                "binomial",
                trials=[5, 6, 7, 5],
            ),
        ),
    ],
)
def test_a_model_is_fitted_shown_stored_and_drawn(write, run, columns, line, words, fit):
    write(**columns)
    assert run(line + QUICK + " --json -o out.json --report page.html").exit_code == 0
    stored, fit = cs.load("out.json"), fit().using("likelihood")
    assert words in repr(stored)
    assert "data:image/svg+xml" in Path("page.html").read_text("utf-8")
    for name in fit:
        assert stored[name].pieces[0] == pytest.approx(tuple(fit[name].interval()), rel=1e-4)


def test_solve_takes_the_other_covariates_from_the_point(write, ends):
    data = {"t": [0, 3, 6, 9, 12, 18], "lab": list("ababab"), "y": [100, 99, 98.7, 97, 96.9, 95]}
    write(**data)
    expected = cs.regress("y ~ t + lab", data).solve("t", lambda at: at.mean(), 95, lab="a")
    found = ends("regress data.csv 'y ~ t + lab' --solve t mean=95 --at lab=a")
    assert found["t for mean = 95 lab=a"] == pytest.approx(tuple(expected.interval()))


def test_a_column_of_repeats_is_not_passed_over_in_a_regression_of_counts(write, run):
    write(size=[1, 1, 2, 2], found=[0, 1, 0, 1], count=[7, 3, 2, 8])
    assert "trials=" in run("regress data.csv 'found ~ size' --dist binomial").stderr.replace(
        "--trials", "trials="
    )


def test_families_are_ranked_by_aic(write, run, stored):
    lives = stats.lognorm.ppf((np.arange(30) + 0.5) / 30, 1.5)
    write(hours=lives)
    aic = {one["family"]: one["aic"] for one in stored("fit data.csv --compare")["families"]}
    law = stats.lognorm(*stats.lognorm.fit(lives, floc=0))
    assert aic["lognormal"] == pytest.approx(4 - 2 * law.logpdf(lives).sum())
    header, *rows = (
        run("fit data.csv --compare").stdout.split("Fit of each family")[1].splitlines()[1:7]
    )
    assert "B10" in header
    assert [row.split()[0] for row in rows] == sorted(aic, key=aic.get)
