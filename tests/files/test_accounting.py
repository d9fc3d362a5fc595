"""Every column is used, shown to be harmless, or asked about."""

import string

import numpy as np
import pytest

import coverset as cs

INF = np.inf
HEADERS = ["Befund", "état", "結果", "outcome", "disposition", "comment", "note", "type", "item"]
HEADERS += ["Result", "code", "flag", "reason", "group", "failure mode", "X3", ""]
MARKS = ["", "", "", "x", "*", "+", "-", "#", "?", "✓", "NA", "0", "1", "2", "99", "A", "B", "U"]
WORDS = ["kaputt", "läuft noch", "en marche", "cassé", "故障", "in use", "worn out", "left", "dead"]


def sheet(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def recoded(rng):
    """A sheet whose status is in arbitrary codes, the code of its censored rows, and its units."""

    def code():
        made_up = "".join(rng.choice(list(string.ascii_lowercase), rng.integers(4, 9)))
        return str(rng.choice([rng.choice(MARKS), rng.choice(WORDS), made_up]))

    size, lives = rng.integers(6, 40), rng.random() < 0.6
    values = np.round(100 * rng.weibull(1.5, size) + 1.01, 2)
    censored = rng.permutation(size) < rng.integers(2, size - 2)
    idle, modes = code(), [code() for _ in range(rng.integers(1, 4))]
    modes = [mode for mode in modes if mode not in (idle, "U")] or ["other"]
    header = str(rng.choice([*HEADERS, "".join(rng.choice(list(string.ascii_letters), 6))]))
    columns = {
        "hours" if lives else "Lead (ug/L)": values,
        header: [idle if one else rng.choice(modes) for one in censored],
        "serial": [f"SN{i:04}" for i in range(size)],
        "operator": rng.choice(["Kim", "Noor"], size),
    }
    names = rng.permutation(list(columns)[: rng.integers(2, 5)]).tolist()
    lower = values if lives else np.where(censored, -INF, values)
    upper = np.where(censored, INF, values) if lives else values
    answer = {"status": names.index(header) + 1, "suspended" if lives else "nondetect": idle}
    text = sheet(**{name: columns[name] for name in names})
    return text, answer, sorted(zip(lower, upper, strict=True))


def test_a_status_in_any_code_is_read_rightly_or_asked_about(read, units):
    rng, asked = np.random.default_rng(20), 0
    for _ in range(400):
        text, answer, right = recoded(rng)
        try:
            assert units(read(text)) == right, text
        except cs.DataError:
            asked += 1
            try:
                assert units(read(text, **answer)) == right, text
            except cs.DataError as error:
                # A blank beside 0 or 1 is a status that is missing, until every code is named.
                assert "the status is missing" in str(error), text  # noqa: PT017
    assert asked > 300


HOURS = [212.5, 340, 415.25, 688, 790, 1203]


@pytest.mark.parametrize(
    "beside",
    [
        {"Serial number": [90211, 90345, 90346, 91007, 91120, 91121]},
        {"Kennung": ["K-17", "K-18", "K-22", "M-3", "M-4", "M-9"]},
        {"Operator": ["Kim", "Kim", "Noor", "Kim", "Noor", "Noor"]},
        {"Comments": ["", "noisy from the start", "", "", "rig stopped overnight", ""]},
        {"Notes": ["fine", "fine", '"hot; humid"', "fine", '"hot; humid"', "fine"]},
        {"Remarks": ["", "ok", "slight noise", "ok", "", ""], "Run by": ["JD", "MK"] * 3},
        {"S/N": ["A17", "A18", "", "A22", "B3", "B4"]},
        {"tested on": ["2024-03-01"] * 3 + ["2024-03-08"] * 3},
        {"Ofen": ["O1", "O2", "O3", "O1", "O2", "O3"]},
        {"material": ["steel"] * 6, "spare": [""] * 6},
        {"date": ["3/14/2024"] * 6, "clock": ["9:30", "9:45", "10:10", "11:00", "13:05", "14:20"]},
    ],
)
@pytest.mark.parametrize("status", [{}, {"state": "FFFFFF"}])
def test_ordinary_columns_need_no_option(read, beside, status):
    reading = read(sheet(**beside, hours=HOURS, **status))
    assert np.asarray(reading).tolist() == HOURS
    assert reading.unused == tuple(beside)


@pytest.mark.parametrize(
    ("beside", "question", "answer", "failed", "size"),
    [
        ({"Lage": ["hin"] * 4 + ["heil"] * 2}, "'heil', 'hin'.*--failed", {"failed": "hin"}, 4, 6),
        ({"cause": ["a", "b", "a", "", "d", ""]}, "blanks.*--suspended", {"suspended": ""}, 4, 6),
        ({"note": [""] * 5 + ["still running at 5 pm"]}, "'note'", {"failed": ""}, 5, 6),
        ({"back": ["2024-05-02"] * 5 + [""]}, "'back'", {"suspended": ""}, 5, 6),
        ({"oil": ["red", "blue"] * 3}, "--by 'oil'.*--complete", {"complete": True}, 6, 6),
        ({"plan": [900, 900, 900, 688, 900, 1203]}, "--end 'plan'", {"end": "plan"}, 4, 6),
        ({"s": "FFFFFS", "Stk": [1, 2, 1, 1, 3, 40]}, "--count 'Stk'", {"count": "Stk"}, 8, 48),
        ({"s": "FFFFFS", "Nb": [12, 15, 11, 10, 12, 96]}, "--count", {"count": "Nb"}, 60, 156),
        ({"Unit state": ["up", "down", "down"] * 2}, "'down', 'up'", {"failed": "down"}, 4, 6),
        ({"u": ["h", "h", "min"] * 2}, "several units", {"where": "u=h"}, 4, 4),
        ({"param": ["Pb", "Zn"] * 3, "s": "FFFFFF"}, "--where", {"where": {"param": "Pb"}}, 3, 3),
    ],
)
def test_a_question_leads_to_the_reading(read, beside, question, answer, failed, size):
    text = sheet(hours=HOURS, **beside)
    with pytest.raises(cs.DataError, match=question):
        read(text, value="hours")
    reading = read(text, value="hours", **answer)
    assert (reading.units(reading.observed), reading.count.sum()) == (failed, size)


def test_stresses_are_asked_about_when_they_would_be_pooled(read):
    text = sheet(hours=HOURS, kv=[40, 40, 35, 35, 30, 30])
    with pytest.raises(cs.DataError, match=r"'kv'.*regression.*--ignore 'kv'"):
        cs.fit(read(text, value="hours"), "weibull")
    assert cs.fit(read(text, value="hours", ignore="kv"), "weibull").facts()["failed"] == 6


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Anlage,life\n7104,120 h\n7233,300 h\n7391,410 h", "'Anlage', 'life'"),
        ("Anlage,Ausfall\n7104,2024-03-01\n7233,2024-05-09", "'Anlage' may not hold lives"),
        ("asset,status\n7104,F\n7233,S", "No column holds the values"),
        ("cost,in,out\n12.5,2024-01-01,2024-03-01\n9.1,2024-01-01,2024-05-09", "--start COL"),
        ("sold,n,a,b,c\nMay,90,1,2,2\nJune,95,,0,3\nJuly,80,,,1", "triangle"),
    ],
)
def test_the_last_numbers_left_are_not_lives_for_that_reason(read, text, question):
    with pytest.raises(cs.DataError, match=question):
        read(text)


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("N\n81250\n412900\n977100\n2000000\n2000000", "2 of 5 values tie.*--end 2000000"),
        ("hours,qty\n140,1\n610,2\n750,37", "37 of 40 values tie"),
        ("ppb\n0\n2.4\n0\n1.1", "<limit"),
        ("ppb\n0.2\n0.2\n0.2\n2.4\n1.1", "<0.2"),
        ("ppb,MDL\n0.2,0.2\n2.4,0.2\n1.1,0.3", "equals its 'MDL'.*<limit"),
    ],
)
def test_unmarked_censoring_is_asked_about(read, text, question):
    with pytest.raises(cs.DataError, match=question):
        read(text)
    assert read(text, complete=True).complete


@pytest.mark.parametrize("values", [[3, 5, 7, 9, 9], [1, 1, 2, 2, 2, 3, 3, 3], [-1.5, 0, 0, 2.5]])
def test_ties_from_rounding_are_not(read, values):
    assert np.asarray(read(sheet(x=values))).tolist() == values


def test_a_value_at_the_planned_end_ran_out(read, units):
    text = "N\n81250\n412900\n2000000"
    assert units(read(text, end=2e6)) == [(81250, 81250), (412900, 412900), (2e6, INF)]
    for fit in (cs.fit(read(text, end=2e6), "weibull"), cs.fit(read(text), "weibull", end=2e6)):
        assert fit.description == "2 failed, 1 suspended; stopped at 2000000 (declared)"


def test_complete_overrules_no_status(read):
    with pytest.raises(cs.DataError, match=r"Line 3.*leave out --complete"):
        read("hours,state\n5,F\n9,S", complete=True)


def test_a_column_is_judged_by_the_rows_that_a_filter_drops_too(read):
    text = "lot,hours,Ende\nA,120,hin\nA,300,heil\nB,410,heil\nB,520,heil"
    with pytest.raises(cs.DataError, match="'heil', 'hin'"):
        read(text, where="lot=B")
    assert read(text, where="lot=B", failed="hin").suspended.all()
