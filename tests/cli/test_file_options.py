"""The commands' options for files, and the questions that name them."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

KM = [410, 620, 700, 950, 1130, 1400, 1520, 1800]
MODE = ["wear", "none", "leak", "wear", "none", "leak", "wear", "none"]


def estimate(found, name):
    return next(r["estimate"] for r in found["results"] if r["quantity"].startswith(name))


@pytest.mark.parametrize("status", [{}, {"failed": [int(mode != "none") for mode in MODE]}])
def test_groups_must_not_decide_who_failed(write, run, stored, status):
    write(km=KM, mode=MODE, **status)
    done = run("fit data.csv --by mode")
    assert done.exit_code == 2
    assert "--status 'mode' --failed CODE" in done.stderr
    found = stored("fit data.csv --status mode --failed wear --dist exponential --method wald")
    assert found["results"][0]["estimate"] == approx(sum(KM) / 3)


def test_a_lot_with_no_failures_is_a_group_like_any_other(write, stored):
    write(lot=["old"] * 4 + ["new"] * 4, km=KM, state="FFFFSSSS")
    groups = stored("fit data.csv --by lot --fixed shape=2")["groups"]
    assert [group["data"]["failed"] for group in groups] == [4, 0]


def test_each_group_may_have_its_own_unit(write, run, stored):
    write(metal=["Pb", "Pb", "Ca", "Ca"], x=[1.4, 2.9, 31, 24], unit=["ug/L"] * 2 + ["mg/L"] * 2)
    assert "--by 'metal'" in run("fit data.csv").stderr
    assert len(stored("fit data.csv --by metal")["groups"]) == 2
    assert stored("fit data.csv --where metal=Ca --dist normal")["results"][0]["estimate"] == 27.5


def test_lives_from_dates(write, stored):
    write(fitted=["01.02.2024"] * 3, removed=["11.02.2024", "02.03.2024", ""])
    line = "fit data.csv --start fitted --stop removed --as-of 2024-04-01 --date-order dmy"
    found = stored(f"{line} --dist exponential")
    assert found["results"][0]["estimate"] == approx((10 + 30 + 60) / 2)
    assert found["results"][0]["guarantee"] == "conservative"


def test_gaps(write, run, stored):
    write(hours=[30, 12, 58, 20])
    assert "Line 3, column 'hours', is 12" in run("growth data.csv").stderr
    assert "--gaps if they are, or --no-gaps" in run("growth data.csv").stderr
    for option, ages in (("--gaps", [30, 42, 100, 120]), ("--no-gaps", [12, 20, 30, 58])):
        shape = 4 / np.log(ages[-1] / np.array(ages)).sum()
        assert estimate(stored(f"growth data.csv {option}"), "shape") == approx(shape)


@pytest.mark.parametrize(
    ("names", "option"), [("P1 P1 P2 P2 P3", ""), ("Ada Ada Bo Bo Cy", "--system pump")]
)
def test_several_systems_are_never_one(write, run, stored, names, option):
    ages = np.array([40, 310, 95, 480, 220])
    write(pump=names.split(), hours=ages)
    if option:
        assert "--system 'pump'" in run("growth data.csv --end 500").stderr
    found = stored(f"growth data.csv --end 500 {option}")
    # The MTBF at a common end T is k T sum(log(T / t)) / n**2 for k systems.
    assert estimate(found, "mtbf") == approx(3 * 500 * np.log(500 / ages).sum() / 25)


def test_repairs_from_dates(write, stored):
    write(unit="AAB", fitted=["2024-01-01"] * 3, repaired=["2024-01-11", "2024-01-21", ""])
    found = stored("growth data.csv --start fitted --stop repaired --as-of 2024-01-31")
    assert found["description"] == "2 failures of 2 systems; stopped at 30 (declared)"


def test_where_serves_the_commands_for_counts_and_draws(write, stored):
    write(lot="aba", defects=[1, 0, 2], tested=[10, 20, 30])
    found = stored("binomial defects tested --file data.csv --where lot=a --by lot")
    assert estimate(found, "p") == approx(3 / 40)


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("pass_fail", "", "6 failed, 4 suspended"),
        ("censored_yn", "", "6 failed, 4 suspended"),
        ("status_in_service", "--failed Replaced", "3 failed, 3 suspended"),
        ("status_x_mark", "", "3 failed, 3 suspended"),
        ("mode_blank", "--suspended ''", "3 failed, 3 suspended"),
        ("failure_date_blank", "", "3 failed, 3 suspended"),
        ("status_german", "--failed Bruch", "3 failed, 2 suspended"),
        ("runouts", "--end 1e7", "4 failed, 4 suspended"),
        ("count_as_units", "", "4 failed, 96 suspended"),
        ("left_interval_right", "", "22 failed (12 left-censored, 10 in intervals), 8 suspended"),
        ("open_upper", "", "3 failed (3 in intervals), 5 suspended"),
        ("readout", "", "6 failed (1 left-censored, 5 in intervals), 71 suspended"),
        ("qualifier_mixed", "--detected B", "4 observed, 2 below a limit"),
        ("flag_lod", "", "4 observed, 2 below a limit"),
        ("portal_limit", "", "4 observed, 1 below a limit"),
        ("pooled_substances", "--where param_name=Lead", "3 observed"),
        ("by_units", "--by analyte", "2 groups"),
        ("semis_quoted", "", "5 observed"),
        ("hms", "", "3 failed, 1 suspended"),
        ("dates_asset_number", "", "3 failed, 1 suspended; stopped at 334"),
    ],
)
def test_the_public_sheets(shared, run, stored, name, options, said):
    line = f"fit {shared / 'files' / 'kept' / name}.csv --method wald"
    if options:
        assert options.split()[0] in run(line).stderr
    assert stored(f"{line} {options}")["description"].startswith(said)


def test_a_regression_takes_dates_and_a_filter(write, stored):
    stops = ["2024-01-11", "2024-01-31", "", "2024-01-05", "2024-01-07", "2024-01-03"]
    write(oil="aaabbb", site="NNNNNW", fitted=["2024-01-01"] * 6, removed=stops)
    found = stored(
        "regress data.csv 'days ~ oil' --dist exponential --as-of 2024-02-10 --where site=N "
        "--method wald"
    )
    assert estimate(found, "oil") == approx(np.log((4 + 6) / 2 / 40))


def test_a_regression_on_readouts(write, stored):
    write(volts=[5, 5, 9, 9], hours=[100, 200] * 2, tested=[50, 45, 50, 25], failed=[5, 5, 25, 12])
    found = stored("regress data.csv 'hours ~ volts' --dist weibull --method wald")
    assert found["description"].startswith("47 failed (30 left-censored, 17 in intervals), 53 susp")


@pytest.mark.parametrize("option", ["--by metal", "--where metal=Ca"])
def test_a_column_that_follows_the_groups_is_harmless(write, run, option):
    write(metal=["Pb", "Pb", "Ca", "Ca"], x=[1.4, 2.9, 31, 24], method=["MS"] * 2 + ["OES"] * 2)
    assert "unused columns: 'method'" in run(f"fit data.csv {option}").stdout


def test_lots_with_a_number_failed(write, run, stored):
    write(hours=[1000] * 3, qty=[40, 30, 30], fail=[0, 1, 1])
    assert "--readout separate" in run("fit data.csv").stderr
    found = stored(
        "fit data.csv --count qty --status fail --readout separate --dist exponential --method wald"
    )
    assert found["results"][0]["estimate"] == approx(-1000 / np.log(0.98), rel=1e-5)


def test_a_covariate_s_qualifier_censors_no_response(write, run, stored):
    write(Cd=[1.2, 2.3, 3.1, 4.4], Ni=[5, 12, 20, 31], **{"Ni flag": ["U", "", "", ""]})
    line = "regress data.csv 'Cd ~ Ni'"
    assert "a covariate cannot be censored" in run(line).stderr
    assert stored(f"{line} --ignore 'Ni flag'")["description"].startswith("4 observed")


@pytest.mark.parametrize(("last", "age"), [("end of trial", 935), ("Schluss", 1000)])
def test_the_last_entry_of_a_log_may_be_its_end(write, run, stored, last, age):
    write(hours=[40, 85, 240, 610, age], entry=["belt", "fan", "loose wire", "valve", last])
    assert "--suspended CODE" in run("growth data.csv").stderr
    found = stored(f"growth data.csv --status entry --suspended '{last}'")
    write(hours=[40, 85, 240, 610], entry=["belt", "fan", "loose wire", "valve"])
    assert found["results"] == stored(f"growth data.csv --end {age}")["results"]


def test_downtime_is_no_age(write, run):
    write(date=["2024-02-01", "2024-03-15", "2024-07-20"], **{"outage (h)": [1.5, 3, 6]})
    assert "--start DATE --stop 'date'" in run("growth data.csv").stderr
    assert run("growth data.csv --start 2024-01-01 --stop date").exit_code == 0


@pytest.mark.parametrize(
    ("beside", "answer", "size"),
    [
        ({"name": ["mu", "tau"] * 100}, "--where name=mu", 100),
        ({"warmup": [True] * 50 + [False] * 150}, "--where warmup=False", 150),
        ({"warmup": [1] * 50 + [0] * 150}, "--where warmup=0", 150),
        ({"weight": np.linspace(0, 1, 200)}, "--ignore weight", 200),
    ],
)
def test_columns_beside_draws(write, run, stored, beside, answer, size):
    write(chain=[1, 2] * 100, x=np.random.default_rng(1).normal(size=200), **beside)
    assert f"Column {next(iter(beside))!r}" in run("hpd data.csv --value x").stderr
    assert stored(f"hpd data.csv --value x {answer}")["description"] == f"{size} draws"


@pytest.mark.parametrize("header", ["", "lp__,mu\n"])
def test_each_of_stan_s_chains_loses_its_warm_up(stored, header):
    draws = "".join(f"-1,{x}\n" for x in np.random.default_rng(2).normal(size=60))
    chain = "-9,80\n" * 20 + f"# Adaptation terminated\n# Step size = 1\n{draws}# Elapsed Time\n"
    found = stored("hpd - --value mu", f"lp__,mu\n{chain}{header}{chain}")
    assert found["description"] == "120 draws"
    assert found["results"][0]["high"] < 5
