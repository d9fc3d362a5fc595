import csv
import io

import numpy as np
import openpyxl
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import coverset as cs

HOURS = [312.4, 487.1, 603.9, 688.2, 790.6, 790.6, 790.6, 790.6]
FAILED = [1, 1, 1, 1, 1, 0, 0, 0]


@pytest.fixture
def life(write):
    write(hours=HOURS, failed=FAILED)
    return cs.fit(HOURS, "weibull", failed=FAILED)


def test_the_defaults_and_the_stored_format(life, stored):
    found = stored("fit data.csv")
    assert found["format"] == 1
    assert found["data"] == {"failed": 5, "censored": 3, "design": "type2", "declared": False}
    names = [result["quantity"] for result in found["results"]]
    assert names == ["shape", "scale", "quantile(0.1)", "quantile(0.5)", "future()"]
    low, high = life["shape"].interval()
    assert found["results"][0] == {
        "quantity": "shape",
        "estimate": life["shape"].estimate,
        "low": low,
        "high": high,
        "pieces": [[low, high]],
        "level": 0.95,
        "side": "both",
        "guarantee": "exact",
        "method": life["shape"].method,
        "simulation_error": 0,
        "notes": [],
    }
    assert found["check"]["pvalue"] == life.check().pvalue


def test_the_table_says_what_was_read_and_promised(write, run):
    write(unit="abcdefgh", hours=HOURS, failed=FAILED)
    text = run("fit data.csv").stdout
    for phrase in ("5 failed, 3 suspended; stopped at the 5th failure (inferred)", "B10", "exact"):
        assert phrase in text
    assert "unused columns: 'unit'" in text
    assert "Fit check: p =" in text
    assert "Warning" not in text


def test_an_exponential_bound_from_standard_input(stored):
    line = "fit - --dist exponential --side lower --level 0.9"
    mean = stored(line, "10\n25\n70\n")["results"][0]
    assert mean["low"] == approx(2 * 105 / stats.chi2.ppf(0.9, 6))
    assert mean["high"] is None
    assert mean["pieces"] == [[mean["low"], None]]


def test_every_question_reaches_its_verb(life, ends):
    found = ends(
        "fit data.csv --quantile 0.01 --at 500 --future 2/10 --all-of 4 --tolerance 0.9 "
        "--next-failure --failures-by 900 --level 0.8"
    )
    quantities = [life.quantile(0.01), life.survival(500), life.future(of=10, order=2)]
    quantities += [life.next_failure(), life.failures_by(900)]
    wanted = [one.interval(0.8) for one in quantities]
    for interval in [*wanted, life.all_of(4, 0.8), life.tolerance(0.9, 0.8)]:
        assert found[interval.quantity] == approx(tuple(interval))
    from_now = ends("fit data.csv --next-failure --further --level 0.8")
    later = np.array(found["next_failure()"]) - 790.6
    assert from_now["next_failure(further=True)"] == approx(tuple(later), rel=1e-5)


def test_a_known_shape_with_no_failures(write, ends):
    write(hours=[400] * 5, state="SSSSS")
    scale = ends("fit data.csv --fixed shape=2 --side lower --level 0.9")["scale"]
    assert scale == approx((np.sqrt(5 * 400**2 / np.log(10)), np.inf))


def test_a_conjugate_prior(write, stored):
    write(x=[4, 5, 9])
    found = stored("fit data.csv --dist normal --fixed sd=3 --prior 'mean=norm(2, scale=1)' --hpd")
    mean = next(result for result in found["results"] if result["quantity"] == "mean")
    assert (mean["low"], mean["high"]) == approx(stats.norm(3, np.sqrt(3 / 4)).interval(0.95))
    assert mean["guarantee"] == "posterior"


def test_evidence_and_a_joint_region(write, stored):
    x = [4.1, 5.3, 9.2, 6.6]
    write(x=x)
    found = stored("fit data.csv --dist normal --test mean=2 --assess mean=2: --joint bonferroni")
    pvalue = stats.ttest_1samp(x, 2).pvalue
    assert found["evidence"][0]["plausibility"] == approx(pvalue)
    assert found["evidence"][1]["belief"] == approx(1 - pvalue)
    sides = [np.diff(tuple(cs.fit(x, "normal")[name].interval(0.975))) for name in ("mean", "sd")]
    assert found["regions"][0]["area"] == approx(np.prod(sides), rel=1e-3)


def test_a_point_is_tested_against_the_joint(write, stored):
    write(x=[4.1, 5.3, 9.2, 6.6])
    found = stored("fit data.csv --dist normal --test mean=2,sd=3 --joint box")["evidence"][0]
    z, squares = (6.3 - 2) / 1.5, 14.34 / 9
    far = max(abs(2 * stats.norm.cdf(z) - 1), abs(2 * stats.chi2.cdf(squares, 3) - 1))
    assert found["plausibility"] == approx(1 - far**2)


@pytest.mark.parametrize("dist", ["nonparametric", "t(5)", "LogLogistic"])
def test_other_families(write, ends, dist):
    x = np.random.default_rng(1).gamma(3, size=12)
    write(x=x)
    direct = cs.fit(x, stats.t(5) if dist == "t(5)" else dist).quantile(0.5).interval()
    assert ends(f"fit data.csv --dist '{dist}'")["quantile(0.5)"] == approx(tuple(direct))


def test_a_declared_design(write, stored):
    write(
        hours=[120, 340, 410, 500, 600], failed=[1, 1, 1, 0, 0], planned=[500, 600, 500, 500, 600]
    )
    data = stored("fit data.csv --end planned --dist exponential")["data"]
    assert (data["design"], data["declared"]) == ("type1", True)


def test_compare(life, stored, run):
    found = stored("fit data.csv --compare")
    b10 = {r["alternative"]: r for r in found["compared"] if r["quantity"] == "quantile(0.1)"}
    assert list(b10) == ["wald", "likelihood", "lognormal", "loglogistic", "exponential", "gamma"]
    assert b10["wald"]["low"] == life.using("wald").quantile(0.1).interval().low
    assert b10["wald"]["guarantee"] == "approximate"
    assert (
        b10["lognormal"]["low"]
        == cs.fit(HOURS, "lognormal", failed=FAILED).quantile(0.1).interval().low
    )
    assert not [
        r for r in found["compared"] if (r["quantity"], r["alternative"]) == ("shape", "gamma")
    ]
    assert len(found["families"]) == 5


def test_a_bad_fit_gets_a_warning_in_every_format(write, run):
    write(x=np.r_[np.linspace(1, 2, 20), np.linspace(100, 101, 20)])
    assert "fits these data badly" in run("fit data.csv").stdout
    assert "fits these data badly" in run("fit data.csv --csv").stderr
    run("fit data.csv --report page.html")
    with open("page.html", encoding="utf-8") as page:
        assert "fits these data badly" in page.read()


def test_groups_match_their_own_fits(write, stored):
    """Like groups go through one batch, which must not lend a design or a note to another."""
    rng = np.random.default_rng(5)
    samples = {}
    for name in "abcde":
        hours = np.sort(100 * rng.weibull(2, 6))
        samples[name] = np.minimum(hours, hours[3] + (name == "c"))
    samples["f"] = samples["a"][:5] * 2
    rows = [(name, t, int(i < 4)) for name, hours in samples.items() for i, t in enumerate(hours)]
    rows.sort(key=lambda row: -row[2])
    write(**dict(zip(("lot", "hours", "failed"), zip(*rows, strict=True), strict=True)))
    found = stored("fit data.csv --by lot --at 90 --dist exponential")
    assert [group["group"] for group in found["groups"]] == [{"lot": name} for name in samples]
    assert found["data"] == {"failed": 24, "censored": 11, "design": "mixed", "declared": False}
    results = [result for result in found["results"] if result["quantity"] == "survival(90)"]
    for hours, result, group in zip(samples.values(), results, found["groups"], strict=True):
        own = cs.fit(hours, "exponential", failed=np.arange(len(hours)) < 4)
        wanted = own.survival(90).interval()
        assert (result["low"], result["high"]) == approx(tuple(wanted), rel=1e-6)
        assert (result["guarantee"], result["notes"]) == (wanted.guarantee, list(wanted.notes))
        assert (group["description"], group["data"]) == (own.description, own.facts())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "Line 4, column 'hours', is -3"),
        ("--by lot", "group 'lot=b': Line 4, column 'hours', is -3"),
        ("--dist normal --level 95", "write 0.95"),
        ("--dist weibul", "not one of"),
        ("--value hour", "no column 'hour'"),
        ("--dist normal --future 3", "K/M"),
        ("--dist normal --fixed sd", "NAME=VALUE"),
        ("--dist normal --test shape=1", "not among the results"),
        ("--dist normal --end 5", "Line 3, column 'hours', is 9: it is after its planned --end"),
        ("--dist normal --prior 'mean=nrm(1)'", "no law called 'nrm'"),
        ("--dist normal --prior 'mean=norm(0, -1)'", "out of range"),
        ('--dist normal --prior \'mean=norm(open("made", "w"))\'', "not a plain number"),
        ("--json --csv", "not both"),
    ],
)
def test_a_mistake_gets_its_cause_and_status_2(write, run, tmp_path, options, cause):
    write(lot="aabb", hours=[5, 9, -3, 7])
    done = run(f"fit data.csv {options}")
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not (tmp_path / "made").exists()


def test_users_text_stays_text(write, run, stored):
    names = ["=SUM(A1)", "[red]x\x1b[2J\x07", "@a", "-40", "-2+3"]
    write(**{"+lot": np.repeat(names, 2), "hours": range(11, 21)})
    table = run("fit data.csv --by +lot").stdout
    assert "[red]x\\x1b[2J\\x07" in table
    assert table.replace("\n", "").isprintable()
    rows = list(csv.reader(io.StringIO(run("fit data.csv --by +lot --csv").stdout)))
    first = ["'+lot", "'=SUM(A1)", "[red]x\\x1b[2J\\x07", "'@a", "-40", "'-2+3"]
    assert list(dict.fromkeys(row[0] for row in rows)) == first
    assert [g["group"]["+lot"] for g in stored("fit data.csv --by +lot")["groups"]] == names
    assert "\x1b" not in run("fit data.csv --value +lot").stderr


def test_the_public_samples(shared, stored, run, ends):
    same = shared / "files" / "same"
    book = openpyxl.Workbook()
    book.active.append(["Life test, rig 3"])
    book.active.append(["hours", "failed"])
    for row in np.loadtxt(same / "clean.csv", delimiter=",", skiprows=1).tolist():
        book.active.append(row)
    book.save("book.xlsx")
    clean = ends(f"fit {same / 'clean.csv'}")
    for path in [*same.iterdir(), "book.xlsx"]:
        assert list(ends(f"fit {path}").values()) == [approx(pair) for pair in clean.values()]
        assert stored(f"fit {path}")["data"]["design"] == "type2"
    for path in (shared / "files" / "ask").iterdir():
        done = run(f"fit {path}")
        assert (done.exit_code, done.stdout) == (2, "")
        assert "Line 3" in done.stderr or " --" in done.stderr
    assert "B10 28.065 15.157 39.891 exact" in " ".join(
        run(f"fit {shared / 'data' / 'ball_bearings.csv'}").stdout.split()
    )
