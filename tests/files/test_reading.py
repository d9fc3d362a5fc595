"""Every layout of one small test must give the same observations, and every doubt a question."""

import io
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coverset as cs

INF = np.inf
#: Three failures and two suspensions, as (lower, upper).
TEST = [(12.5, 12.5), (40.25, 40.25), (1310.5, 1310.5), (1400, INF), (1400, INF)]


def read(text, **options):
    return cs.read(io.BytesIO(text.encode() if isinstance(text, str) else text), **options)


def units(reading):
    count = reading.count.astype(int)
    return sorted(zip(reading.lower.repeat(count), reading.upper.repeat(count), strict=True))


def table(header, failed, suspended, separator=",", mark="."):
    rows = [
        f"{t:g}".replace(".", mark) + separator + (failed if t == u else suspended) for t, u in TEST
    ]
    return "\n".join([header, *rows]) + "\n"


CLEAN = table("hours,failed", "1", "0")
SAME = {
    "clean": CLEAN,
    "letters": table("t,s", "F", "s"),
    "words": table("Time (h),Outcome", " Failure", "RUNNING "),
    "abbreviations": table("life,state", "Fail.", "susp."),
    "censored": table("life,state", "fail", "C"),
    "true and false": table("hours,Event", "TRUE", "False"),
    "F is false beside T": table("hours,failed", "T", "F"),
    "F is failed beside S": table("hours,failed", "F", "S"),
    "yes and no": table("hours,Failure?", "yes", "no"),
    "flags as floats": table("hours,failed", "1.0", "0.0"),
    "tabs": table("hours\tfailed", "1", "0", "\t"),
    "spaces": table("hours failed", "1", "0", "   "),
    "spaces and no header": table("", "F", "S", " "),
    "spaces and decimal commas": table("", "F", "S", " ", ","),
    "spaces in labels": "well,t\nWell 1,12.5\nWell 2,40.25\nWell 3,1310.5\n"
    "Well 4,1400+\nWell 5,1400+",
    "words and no header": table("", "F", "S"),
    "semicolons": table("Zeit [h];Status", "F", "S", ";", ","),
    "tabs and decimal commas": table("hours\tfailed", "1", "0", "\t", ","),
    "markdown": "```\n| hours | failed |\n|---|---:|\n| 12.5 | 1 |\n| 40.25 | 1 |\n"
    "| 1310.5 | 1 |\n| 1400 | 0 |\n| 1400 | 0 |\n```",
    "signs": "12.5\n40.25\n1310.5\n1400+\n> 1400",
    "one line": "12.5, 40.25, 1310.5, 1400+, 1400+",
    "one line of spaces": "12.5 40.25 1310.5 1400+ 1400+",
    "one column of commas": "Zeit\n12,5\n40,25\n1310,5\n>1400\n>1400",
    "commas and no header": "12,5\n40,25\n1310,5\n1400+\n1400+",
    "a comma in the header": "Time, h\n12,5\n40,25\n1310,5\n1400,0+\n1400,0+",
    "quoted commas": 'hours,failed\n"12,5",1\n"40,25",1\n"1310,5",1\n1400,0\n1400,0',
    "thousands": 'hours,failed\n12.5,1\n40.25,1\n"1,310.5",1\n"1,400",0\n"1,400",0',
    "German thousands": "hours;failed\n12,5;1\n40,25;1\n1.310,5;1\n1.400;0\n1.400;0",
    "French thousands": "heures\n12,5\n40,25\n1\u202f310,5\n1 400+\n1\xa0400+",
    "exponents": "hours\n1.25E+01\n4.025e1\n1.3105e3\n1.4e3+\n1.4E+03+",
    "counts": "Qty,State,Time\n1,F,12.5\n1,F,40.25\n1,F,1310.5\n2,S,1400\n0,F,7",
    "two lists": "Failures,Suspensions\n12.5,1400\n40.25,1400\n1310.5",
    "ends": "lower,upper\n12.5,12.5\n40.25,40.25\n1310.5,1310.5\n1400,\n1400,inf",
    "Minitab": "Start,End,Frequency\n12.5,12.5,1\n40.25,40.25,1\n1310.5,1310.5,1\n1400,*,2",
    "Weibull++": "Number in State,Last Inspected,State F or S,State End Time\n"
    "1,12.5,F,12.5\n1,40.25,F,40.25\n1,1310.5,F,1310.5\n2,1400,S,1400",
    "R's row names": '"","hours","failed"\n"1",12.5,1\n"2",40.25,1\n"3",1310.5,1\n'
    '"4",1400,0\n"5",1400,0',
    "R's table": '"hours" "failed"\n"1" 12.5 1\n"2" 40.25 1\n"3" 1310.5 1\n"4" 1400 0\n"5" 1400 0',
    "pandas' index": ",hours\n0,12.5\n1,40.25\n2,1310.5\n3,1400+\n4,1400+",
    "serial numbers": "Serial No.,t\n881,12.5\n17,40.25\n5,1310.5\n6,1400+\n9,1400+",
    "labels with #": "#,hours\n#A1,12.5\n#2,40.25\n#B3,1310.5\n#4,1400+\n#5,1400+",
    "titles": "Rig 3, second run\n\n" + CLEAN,
    "details": "Operator,Lee\nTemperature,85\nDate,2024-03-01\n\n" + CLEAN,
    "details and unknown headers": "Operator,Lee\nTemperature,85\n\n"
    + table("t50,outcome", "F", "S"),
    "comments": "# from the logger\n" + CLEAN + "# end\n",
    "two header rows": "Result,\n" + CLEAN,
    "a row of units": CLEAN.replace("failed\n", "failed\nh,-\n"),
    "empty rows": CLEAN.replace("\n", "\n,\n\n  \n"),
    "a total": "unit,hours\na,12.5\nb,40.25\nc,1310.5\nd,1400+\ne,1400+\nTotal,4163.25",
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "a trailing separator": CLEAN.replace("\n", ",\n"),
    "a line break in a cell": 'note,hours\n"a\nb",12.5\n,40.25\n,1310.5\n,1400+\n,1400+',
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": ("Prüfung für Öl\n" + table("Länge [µm];Status", "F", "S", ";", ",")).encode(
        "cp1252"
    ),
}


@pytest.mark.parametrize("layout", SAME)
def test_every_layout_gives_the_same_units(layout):
    assert units(read(SAME[layout])) == TEST


ASK = {
    "a numeric status": (table("hours,cens", "0", "1"), "'cens'.*--failed CODE"),
    "R's 1 and 2": (table("time,status", "2", "1"), "'status'.*--failed CODE"),
    "an unexplained flag": (table("hours,broke", "1", "0"), "'broke'.*--failed CODE"),
    "true under censored": (table("ppb,censored", "FALSE", "TRUE"), "--detected CODE"),
    "a mode among statuses": (table("km,mode", "crack", "censored"), "'crack'.*--failed"),
    "unknown words": (table("km,status", "dead", "alive"), "'alive', 'dead'.*--failed"),
    "all F": (table("hours,failed", "F", "F"), "all F.*--failed"),
    "F beside 1": (table("hours,failed", "1", "F"), "Line 2.*not known"),
    "a 2 among flags": (CLEAN.replace("40.25,1", "40.25,2"), "Line 3, column 'failed', is '2'"),
    "a blank status": (CLEAN.replace("40.25,1", "40.25,"), "Line 3, column 'failed', is blank"),
    "no status at all": (table("hours,failed", "", ""), "Line 2, column 'failed', is blank"),
    "short rows": ("hours,failed\n12\n15\n19\n", "Line 2, column 'failed', is blank"),
    "a misspelt status": (table("t,x", "failed", "suspnded"), "Line 5.*'suspnded'"),
    "a typo": (CLEAN.replace("40.25", "4O.25"), "Line 3, column 'hours', is '4O.25'"),
    "a typo in the first row": (table("t1,z", "F", "S").replace("12.5", "l2.5"), "Line 2.*'l2.5'"),
    "a typo and no header": ("l52.5\n288\n341", "Line 1.*'l52.5'"),
    "a gap in the first row": ("torque\nn/a\n12\n13", "Line 2.*'n/a'"),
    "a word in the first row": ("w,v\nW1,lost\nW2,20\nW3,22", "Line 2.*'lost'"),
    "an error cell": ("hours\n12\n#DIV/0!\n13", "Line 3.*#DIV/0!"),
    "a narrow column": ("hours\n12\n#####\n13", "Line 3.*#####"),
    "not a number": ("hours\n12\nnan\n13", "Line 3.*finite"),
    "infinity": ("hours\n12\n1e999\n13", "Line 3.*out of range"),
    "an underscore": ("hours\n12\n1_3\n13", "Line 3.*'1_3'"),
    "a power": ("hours\n12\n10³\n13", "Line 3.*not a number"),
    "units in cells": ("id,Time (h)\na,12.5 h\nb,40 h", "'12.5 h'.*units"),
    "several units": ("value,units\n12,mg/L\n40,ug/L", "several units"),
    "seconds or suspended": ("12.5 s\n40 s\n77 s", "--failed"),
    "dates": ("hours\n2024-01-15\n2024-02-15\n", "not a number"),
    "a bare non-detect": ("ppb\n3.1\nND\n4\n", "Line 3.*limit"),
    "no header": ("152,1\n288,0\n341,1", "status.*decimal comma"),
    "two measurements": ("torque,cycles\n12.5,1520\n14,2880", "'torque', 'cycles'.*--value"),
    "delayed entry": ("start,end,event\n0,12,1\n5,40,0", "delayed entry"),
    "entry beside a value": ("start,hours\n0,12\n5,40", "--value"),
    "perhaps a count": ("hours,number\n12,3\n40,3\n50,1", "--count 'number'"),
    "a fractional count": ("hours,count\n12,3\n40,2.5", "Line 3.*whole number"),
    "a comma or thousands": ("hours\n1,250\n2,317\n3,104", "'1,250'.*--decimal"),
    "a point or thousands": ("hours\n850\n920\n1.253", "'1.253'.*--decimal"),
    "round thousands": ("hours\tfailed\n1.250\t1\n2.300\t1", "'1.250'.*--decimal"),
    "points beside semicolons": ("hours;failed\n1.253;1\n2.317;1", "'1.253'.*--decimal"),
    "quoted thousands": ('hours,failed\n"1,250",1\n850,1', "'1,250'.*--decimal"),
    "both marks": ("hours;failed\n12,5;1\n40.25;1", "Line 3.*decimal mark"),
    "an unquoted comma": ("hours,failed\n12,1\n40,25,1\n50,1", "Line 3 has more cells"),
    "a stray quote": ('note,hours\na,12\n"b,40\nc,50\nd,60', "Line 3.*quote"),
    "a second table": (CLEAN + "\n" + CLEAN, "Line 8"),
    "a sign against the status": (CLEAN.replace("12.5", "12.5+"), "Line 2.*disagrees"),
    "ends in the wrong order": ("lower,upper\n1,2\n5,3", "Line 3.*exceeds"),
    "counts of both kinds": ("time,failures,suspensions\n10,2,0\n20,3,4", "counts beside"),
    "limits beside values": ("mm,lower,upper\n10.1,9,11\n10.3,9,11", "'mm'.*--value"),
    "a first row with no value": ("foo,bar\n,failed\n12,failed", "Line 2.*blank"),
    "a title and a header": ("Test of 20 units, 5 failed\n\nunit,hours,status", "no rows"),
    "row numbers beside nothing": ("draw,theta\n1,\n2,\n3,", "'theta', is blank"),
    "a stress beside nothing": ("temp,hours\n80,\n90,", "'temp', 'hours'.*--value"),
    "nothing": ("\n\n", "empty"),
    "only a title": ("Ages at failure of one pump watched for 500 hours\n", "no rows"),
    "only a header": ("hours,failed\n", "no rows"),
    "no text": (bytes(range(256)) * 4, "no rows|No column|not a number"),
}


@pytest.mark.parametrize("kind", ASK)
def test_doubt_is_met_with_its_cause(kind):
    text, cause = ASK[kind]
    with pytest.raises(cs.DataError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (table("hours,cens", "0", "1"), {"failed": 0}),
        (table("time,status", "2", "1"), {"failed": 2}),
        (table("hours,suspended", "FALSE", "TRUE"), {"failed": False}),
        (table("km,mode", "crack", "censored"), {"failed": ["crack"]}),
        (table("", "1", "0"), {"status": 2, "failed": 1}),
        (table("t,x", "7,1", "9,0").replace("t,x", "Life (h),x,event"), {"value": "life"}),
        (table("2023,2024", "F", "S"), {"header": 1}),
    ],
)
def test_options_settle_the_doubt(text, options):
    assert units(read(text, **options)) == TEST


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("x\n1,250\n2,317", {"decimal": "comma"}, [1.25, 2.317]),
        ("x\n1,250\n2,317", {"decimal": "point"}, [1250, 2317]),
        ("152,1\n288,0", {"decimal": "comma"}, [152.1, 288]),
        ("x\n1,250\n2,31", {}, [1.25, 2.31]),
        ("x\n1,250\n2,317,000", {}, [1250, 2317000]),
        ("x\n1.253\n2.317", {}, [1.253, 2.317]),
        ("x\n12\n15.125", {}, [12, 15.125]),
        ("x;id\n1.250;0,5\n2.300;0,7", {}, [1250, 2300]),
        ("x,id\n1.250,a\n2.300,b", {}, [1.25, 2.3]),
        ("x\n−1.5\n１２", {}, [-1.5, 12]),
        ("x,odd\n5,1\n7,0", {"ignore": "odd"}, [5, 7]),
        ("x,failed\n5,F\n7,F", {"failed": "F"}, [5, 7]),
        ("x,sex\n5,F\n7,M", {}, [5, 7]),
        ("count\n5\n7", {}, [5, 7]),
    ],
)
def test_plain_values(text, options, values):
    assert np.asarray(read(text, **options)).tolist() == values


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("ppb\n<2\n3.4\n< 5", {}),
        ("ppb,detected\n2,0\n3.4,1\n5,0", {}),
        ("reported,ppb,Detected\n<2,2,FALSE\n3.4,3.4,TRUE\n<5,5,FALSE", {}),
        ("reported,ppb\n<2,2\n3.4,3.4\n<5,5", {"value": "ppb"}),
        ("ppb,qualifier\n2,U\n3.4,\n5,<", {}),
        ("ppb,censored\n2,TRUE\n3.4,FALSE\n5,TRUE", {"detected": "false"}),
        ("lower,upper\n0,2\n3.4,3.4\n,5", {}),
        ("start,end\n*,2\n3.4,3.4\n*,5", {}),
        ("start,end\n0,2\n3.4,3.4\n0,5", {"lower": "start", "upper": "end"}),
    ],
)
def test_non_detects(text, options):
    assert units(read(text, **options)) == [(-INF, 2), (-INF, 5), (3.4, 3.4)]


def test_zero_is_an_end_like_any_other_among_negative_values():
    assert units(read("lower,upper\n-2,0\n0,3")) == [(-2, 0), (0, 3)]


def test_it_says_what_was_left_out():
    reading = read("Rig 3\nunit,mode,hours\na,x,12\n\nb,y,40\nTotal,,52")
    assert reading.used == {"value": "hours"}
    assert reading.unused == ("unit", "mode")
    assert [word in " ".join(reading.notes) for word in ("Rig 3", "'Total'", "inside")] == [
        True
    ] * 3


def test_a_reading_goes_into_a_fit():
    reading = pickle.loads(pickle.dumps(read(SAME["counts"])))
    direct = cs.fit([12.5, 40.25, 1310.5, 1400, 1400], "weibull", failed=[1, 1, 1, 0, 0])
    assert cs.fit(reading, "weibull")["shape"].estimate == pytest.approx(direct["shape"].estimate)
    assert reading["state"].tolist() == ["F", "F", "F", "S", "F"]
    with pytest.raises(cs.DataError, match="Line 5, column 'Time', is censored"):
        np.asarray(reading)


@given(
    st.lists(st.floats(-1e12, 1e12), min_size=2, max_size=8),
    st.sampled_from([",", ";", "\t", " "]),
    st.booleans(),
)
def test_numbers_come_back_to_the_last_digit(values, separator, comma):
    values = [0.5, *values]
    mark = "," if comma and separator != "," else "."
    rows = [repr(value).replace(".", mark) + f"{separator}1" for value in values]
    assert read("\n".join([f"x{separator}failed", *rows])).lower.tolist() == values


@given(st.text(st.sampled_from('01259,;.\t \n\n"+<#-eFSx*'), max_size=40))
def test_any_text_is_read_or_refused(text):
    try:
        reading = read(text)
    except cs.DataError:
        return
    assert (reading.lower <= reading.upper).all()
    assert len(reading.lower)


def test_the_public_samples(shared):
    clean = units(cs.read(shared / "files/same/clean.csv"))
    assert sum(low == high for low, high in clean) == 8
    for path in (shared / "files/same").iterdir():
        assert units(cs.read(path)) == clean, path.name
