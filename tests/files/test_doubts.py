"""Sheets with a second likely reading: each is asked about, and the answer gives the right one."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import coverset as cs

INF = np.inf


def lines(text):
    return text.replace(" / ", "\n")


def kinds(reading):
    """The units that failed or were detected, that were suspended, and that lie below a value."""
    return tuple(reading.units(k) for k in (reading.observed, reading.suspended, reading.below))


METALS = "site,Cd,Cd flag,Ni,Ni flag / a,0.2,U,7, / b,1.4,,2,U / c,0.2,U,9, / d,3.1,,4,"


@pytest.mark.parametrize(
    ("text", "value", "below"),
    [
        (METALS, "Cd", [0, 2]),
        (METALS, "Ni", [1]),
        (METALS.replace("2,U / c", "2, / c"), "Ni", []),
        ("Cd,Cd flag,Ni / 0.2,<,7 / 1.4,,2 / 0.2,<,9", "Ni", []),
        ("lab,lab flag,Cd / 31,U,0.2 / 31,,1.4 / 31,U,0.2", "Cd", [0, 2]),
    ],
)
def test_a_qualifier_goes_with_its_own_values(read, text, value, below):
    reading = read(lines(text), value=value)
    assert np.flatnonzero(~reading.observed).tolist() == below


def test_a_status_after_a_covariate_is_still_the_status(read):
    text = lines("test hours,test temp,test status / 120,85,F / 250,85,S / 330,60,F")
    assert kinds(read(text, value="test hours")) == (2, 1, 0)


LOTS = "lot,hours,qty,fail / A,400,30,0 / B,900,30,1 / C,1500,20,1"
SHOTS = "age,tested,failed / 1,30,1 / 4,20,2 / 9,10,4"
TOTALS = "hours,on test,failed so far / 50,9,0 / 80,9,1 / 200,8,1"


@pytest.mark.parametrize(
    ("text", "readout", "right"),
    [
        (
            LOTS,
            "separate",
            {(400, INF): 30, (-INF, 900): 1, (900, INF): 29, (-INF, 1500): 1, (1500, INF): 19},
        ),
        (
            SHOTS,
            "separate",
            {(-INF, 1): 1, (1, INF): 29, (-INF, 4): 2, (4, INF): 18, (-INF, 9): 4, (9, INF): 6},
        ),
        (SHOTS, "new", {(-INF, 1): 1, (1, INF): 9, (1, 4): 2, (4, INF): 8, (4, 9): 4, (9, INF): 6}),
        (TOTALS, "cumulative", {(50, 80): 1, (200, INF): 8}),
        ("h,qty,failures / 50,9,0 / 80,9,0", "new", {(80, INF): 9}),
        ("h,tested,failed / 50,9,1 / 80,9,2", "new", {(-INF, 50): 1, (50, 80): 2, (80, INF): 6}),
        (
            "h,tested,cum. fails / 50,9,1 / 80,9,2",
            "cumulative",
            {(-INF, 50): 1, (50, 80): 1, (80, INF): 7},
        ),
    ],
)
def test_numbers_failed_among_units(read, units, text, readout, right):
    *_, count, status = text.partition(" / ")[0].split(",")
    with pytest.raises(cs.DataError, match=f"--count '{count}' --status '{status}'.*--readout"):
        read(lines(text))
    found = read(lines(text), count=count, status=status, readout=readout)
    assert units(found) == sorted(ends for ends, n in right.items() for _ in range(n))


@pytest.mark.parametrize(
    ("text", "options", "error"),
    [
        (SHOTS, {"readout": "new"}, "Give both"),
        (SHOTS, {"readout": "all"}, "separate, new or cumulative"),
        (
            "h,n,r / 50,9,2 / 80,9,1",
            {"readout": "cumulative", "count": "n", "status": "r"},
            "Line 3",
        ),
        ("h,n,r / 80,9,2 / 50,7,1", {"readout": "new", "count": "n", "status": "r"}, "Line 3"),
        ("h,result / 50,0/9 / 80,1/9", {}, "split it into two columns"),
        (
            "h,failed,taken off / 50,1,0 / 80,1,2 / 95,1,7",
            {"value": "h"},
            "withdrawn, lay the table out",
        ),
        ("age in,age out,s / 10,50,F / 0,80,S / 35,95,F", {"value": "age out"}, "delayed entry"),
        ("year laid,year burst / 1958,1990 / 1974,2009", {}, "their difference"),
        ("year laid,year burst / 1958,1990 / 1974,2009", {"value": 2}, "their difference"),
        ("laid,failed on / 25/03/58,17/09/90 / 14/01/74,19/05/09", {}, "two digits"),
        ("week,failures / 1,8 / 2,5 / 3,6", {}, "count the failures"),
        ("# broke / 12 / 30 / # noch heil / 45", {}, "Line 4.*500\\+"),
        ("hours / 12 / 30 / # still running / 45", {}, "Line 4.*500\\+"),
        ("lot,h / A,12 / ,30 / B,45", {"where": "lot!=B"}, "Line 3.*fill it in"),
    ],
)
def test_a_sheet_that_must_be_changed(read, text, options, error):
    with pytest.raises(cs.DataError, match=error):
        read(lines(text), **options)


REMOVALS = "fitted,removed,why / 2024-01-01,2024-03-01,leak / 2024-01-01,2024-04-01,site closed"
REMOVALS += " / 2024-01-01,2024-05-01,bearing / 2024-01-01,2024-06-01,shaft"


@pytest.mark.parametrize(
    ("text", "given", "question", "answer", "right"),
    [
        (
            "Cd,Q,Ni / 0.2,U,7 / 1.4,,2 / 0.2,U,9",
            {"value": "Ni"},
            "--ignore 'Q'",
            {"ignore": "Q"},
            (3, 0, 0),
        ),
        (
            "old km,old status,new km / 120,F,310 / 250,S,405 / 330,F,520",
            {"value": "new km"},
            "--ignore 'old status'",
            {"ignore": "old status"},
            (3, 0, 0),
        ),
        (LOTS, {"count": "qty"}, "--failed 1", {"failed": 1}, (50, 30, 0)),
        (
            "h,Fehler / 50,0 / 85,0",
            {"value": "h"},
            "'Fehler'",
            {"status": 2, "suspended": 0},
            (0, 2, 0),
        ),
        (
            "h,Fund / 12,Riss / 30,Bruch / 45,noch heil / 52,Abrieb",
            {},
            "'Fund'",
            {"suspended": "noch heil"},
            (3, 1, 0),
        ),
        (REMOVALS, {}, "'why'", {"suspended": "site closed"}, (3, 1, 0)),
        ("h,code / 12,F1 / 30,F2 / 45,S1 / 52,F3", {}, "'code'", {"suspended": "S1"}, (3, 1, 0)),
        ("h,note / 12, / 52,sigue en marcha / 30,", {}, "'note'", {"failed": ""}, (2, 1, 0)),
        (
            "lot,h / A,12 / ,30 / A,45",
            {"where": "lot=A"},
            "'lot!='",
            {"where": ["lot=A", "lot!="]},
            (2, 0, 0),
        ),
        (
            "in,failed on,outage (h) / 2024-01-01,2024-03-01,2.5 / 2024-01-01,2024-04-01,4",
            {},
            "--start COL",
            {"start": 1, "stop": 2},
            (2, 0, 0),
        ),
        (
            "ppb,q / 1.5,detected / 0.2,censored / 3,detected",
            {},
            "--nondetect",
            {"nondetect": "censored"},
            (2, 0, 1),
        ),
        (
            "CO (g/km),censored / 1.5,no / 0.2,yes / 3,no",
            {},
            "--nondetect",
            {"nondetect": "yes"},
            (2, 0, 1),
        ),
        (
            "h,Stück / 12,14 / 30,22 / 45,17",
            {"value": "h"},
            "--count 'Stück'",
            {"count": 2},
            (53, 0, 0),
        ),
        ("h,tester / 12,F / 30,C / 45,F", {}, "--ignore 'tester'", {"ignore": "tester"}, (3, 0, 0)),
        ("h,tester / 12,F / 30,C / 45,F", {}, "--status 'tester'", {"status": "tester"}, (2, 1, 0)),
        (
            "h,status,censored / 12,F,no / 30,F,yes / 45,F,no",
            {},
            "--status",
            {"status": 3},
            (2, 1, 0),
        ),
    ],
)
def test_the_answer_gives_the_reading(read, text, given, question, answer, right):
    with pytest.raises(cs.DataError, match=question):
        read(lines(text), **given)
    assert kinds(read(lines(text), **given | answer)) == right


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("h,failed,qty / 12,1,1 / 30,1,6 / 45,0,20", (7, 20, 0)),
        ("h,failed,qty / 45,0,20", (0, 20, 0)),
        ("h,failure date / 12,2024-02-01 / 30,1900-01-01 / 45,2024-03-09", (2, 1, 0)),
        ("h,status,shift / 12,F,S / 30,F,F / 45,S,F", (2, 1, 0)),
        ("h,status,failed / 12,F,1 / 30,C,0 / 45,S,0", (1, 2, 0)),
        ("name,h / Anna,12 / Berta,30 / Clara,45 / Dora,52", (4, 0, 0)),
        ("in,failed on,hours / 2024-01-01,2024-03-01,812 / 2024-01-01,2024-04-01,990", (2, 0, 0)),
        ("hours / 12 / # rig serviced / 30", (2, 0, 0)),
    ],
)
def test_near_relatives_need_no_option(read, text, right):
    assert kinds(read(lines(text))) == right


FRAME = {"x": [1, 1, 2, 2, 3, 3], "hours": [910.0, 1200, 480, 655, 170, 340]}


def test_a_named_index_is_a_column():
    frame = pd.DataFrame({"hours": [12, 30, 30, 45], "status": list("FFFS")})
    assert kinds(cs.read(frame.set_index("status"))) == (3, 1, 0)
    assert kinds(cs.read(frame.value_counts().to_frame())) == (3, 1, 0)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame])
@pytest.mark.parametrize(
    ("name", "cells", "keyword", "failed"),
    [
        ("status", list("FSFFFF"), "failed", 5),
        ("event", [1, 0, 1, 1, 1, 1], "failed", 5),
        ("count", [1, 3, 1, 1, 2, 1], "count", 9),
    ],
)
def test_a_regression_passes_over_no_status_or_count(frame, name, cells, keyword, failed):
    data = frame(FRAME | {name: cells})
    with pytest.raises(cs.DataError, match=f"{keyword}='{name}'.*cs.read"):
        cs.regress("hours ~ x", data, "weibull")
    for fit in (
        cs.regress("hours ~ x", data, "weibull", **{keyword: name}),
        cs.regress("hours ~ x", cs.read(data, value="hours", ignore="x"), "weibull"),
    ):
        assert fit.facts()["failed"] == failed


@pytest.mark.parametrize(
    "beside", [{"status": ["F"] * 6}, {"state": ["Ohio", "Utah"] * 3}, {"count": [1] * 6}]
)
def test_a_regression_passes_over_what_changes_nothing(beside):
    assert cs.regress("hours ~ x", FRAME | beside, "weibull").facts()["failed"] == 6


def test_values_that_only_the_reader_takes_point_to_it():
    with pytest.raises(cs.DataError, match=r"cs\.read"):
        cs.regress("y ~ x", {"x": [1, 2, 3], "y": ["<0.5", "1.2", "3"]})
    with pytest.raises(cs.DataError, match=r"cs\.read"):
        cs.fit(pd.Series(pd.to_timedelta([3, 5, 9], unit="h")), "weibull")


def workbook(code):
    """A column of three numbers, of which the second has the number format `code`."""
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    rows = (f'<row r="{r}"><c r="A{r}" s="{int(r == 2)}"><v>{r}.5</v></c></row>' for r in (1, 2, 3))
    parts = {
        "workbook.xml": f'<workbook {main} xmlns:r="{links}"><sheets>'
        '<sheet name="A" sheetId="1" r:id="r1"/></sheets></workbook>',
        "_rels/workbook.xml.rels": f'<Relationships><Relationship Id="r1" Type="{links}/worksheet" '
        'Target="worksheets/a.xml"/></Relationships>',
        "worksheets/a.xml": f"<worksheet {main}><sheetData>{''.join(rows)}</sheetData></worksheet>",
        "styles.xml": f"<styleSheet {main}><numFmts><numFmt numFmtId='164' formatCode='{code}'/>"
        "</numFmts><cellXfs><xf numFmtId='0'/><xf numFmtId='164'/></cellXfs></styleSheet>",
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        root = f'<Relationship Id="r" Type="{links}/officeDocument" Target="xl/workbook.xml"/>'
        archive.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        for name, xml in parts.items():
            archive.writestr(f"xl/{name}", xml)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize("code", ['"&lt;"0.0', r"\&gt;0", '0"+"'])
def test_a_sign_that_only_a_number_format_shows_is_refused(code):
    with pytest.raises(cs.DataError, match="cell A2 adds a sign"):
        cs.read(workbook(code))


@pytest.mark.parametrize("code", ["0.0E+00", "+0.0;-0.0", "[&lt;1]0.00;0"])
def test_other_number_formats_are_not(code):
    assert np.asarray(cs.read(workbook(code))).tolist() == [1.5, 2.5, 3.5]
