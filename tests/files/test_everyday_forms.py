"""Forms that are read with no option, and their near relatives that are asked about."""

import numpy as np
import pytest

import coverset as cs

INF = np.inf
TEST = [(12.5, 12.5), (40.25, 40.25), (90, INF)]


@pytest.mark.parametrize(
    "text",
    [
        "Hours,Verdict\n12.5,Fail\n40.25,FAIL\n90,Pass",
        "Cycles,P/F\n12.5,F\n40.25,F\n90,P",
        "Time,Censored?\n12.5,no\n40.25,no\n90,yes",
        "t,Suspended\n12.5,\n40.25,\n90,X",
        "t,Failed\n12.5,x\n40.25,x\n90,",
        "t,censoring\n12.5,exact\n40.25,exact\n90,right",
        "hours,date failed\n12.5,2024-03-01\n40.25,2024-04-11\n90,",
        "Elapsed,s\n12:30:00,F\n40:15:00,F\n90:00:00,S",
        "Elapsed\n12:30\n40:15\n90:00+",
        "Time (min)\n0:12:30\n0:40:15\n1:30:00+",
        "t,s,Units\n12.5,F,1\n40.25,F,1\n90,S,1\n7,F,0",
        "a,b\n12.5,12.5\n40.25,40.25\n90,Inf",
        "t,s,remark\n12.5,F,dry; cold\n40.25,F,dry; cold; dark\n90,S,wet; cold",
    ],
)
def test_failures_and_a_suspension(read, units, text):
    assert units(read(text)) == TEST


@pytest.mark.parametrize(
    "text",
    [
        "lower,upper,kind,n\n20,20,Left,2\n20,60,Interval,1\n60,60,Right,3",
        "lower,upper,kind,n\n20,,L,2\n20,60,I,1\n,60,R,3",
        "Readout (h),On test,Failures\n20,6,2\n60,4,1",
        "Zeit,Prüflinge,Ausfälle\n0,6,0\n20,6,2\n60,4,1",
    ],
)
def test_inspections(read, units, text):
    options = {"count": "n"} if ",n\n" in text else {}
    assert units(read(text, **options)) == [(-INF, 20)] * 2 + [(20, 60)] + [(60, INF)] * 3


def test_units_withdrawn_at_a_readout_are_suspended_there(read, units):
    found = units(read("Hours,Tested,Failed\n100,5,0\n200,3,1\n400,2,0"))
    assert found == [(100, 200), (100, INF), (100, INF), (400, INF), (400, INF)]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Zn,remark\n0.3,<DL\n1.7,\n2.2,", {}),
        ("Zn,condition,ReportingLimitValue\n,Not detected,0.3\n1.7,,0.3\n2.2,,0.3", {}),
        ("Zn,Hinweis,BG\n,n.n.,0.3\n1.7,,0.3\n2.2,,0.3", {"nondetect": "n.n.", "limit": "BG"}),
        ("Zn,LOQ\n<LOQ,0.3\n1.7,0.3\n2.2,0.3", {"limit": "LOQ"}),
        ("Zn,Q\n0.3,U\n1.7,E\n2.2,", {"detected": "E"}),
        ("Zn,Q\n0.3,K\n1.7,J\n2.2,", {"nondetect": "K"}),
        ("Zn,Q\n0.3,U\n1.7,J\n2.2,\n88,R", {"where": "Q!=R"}),
    ],
)
def test_a_non_detect(read, units, text, options):
    assert units(read(text, **options)) == [(-INF, 0.3), (1.7, 1.7), (2.2, 2.2)]


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Zn,Q\n0.3,U\n1.7,E\n2.2,", "Line 3.*--detected 'E'"),
        ("Zn,Q\n,U\n1.7,\n2.2,", "needs its limit. Write it as in <0.5, or name a column"),
        ("Strength (MPa),Verdict\n412,Pass\n305,Fail\n440,Pass", "--ignore 'Verdict'"),
        ("km,wheel\n1200,left\n3400,right\n4100,left", "'left', 'right'"),
        ("hours,state\n120,D\n340,U\n410,D", "'D', 'U'"),
        ("Hours,Tested,Failed\n100,50,1\n200,50,3", "--readout cumulative"),
        ("Hours,Tested,Failed\n100,50,1\n200,49,x\n300,49,0", "Line 3, column 'Failed'"),
        ("Hours,Qty,Failed\n100,50,0\n200,50,1", "--count 'Qty'.*--readout new"),
        ("oven,run time,s\n85,0:30:00,F\n90,1:45:00,F", "'oven', 'run time'"),
        ("Stoff,Wert\nBlei,1.5\nZink,250\nBlei,<0.5\nZink,310\nBlei,2.5", "--by 'Stoff'"),
        ("fitted,removed\n45292,45352\n45292,45383", "Format them as dates"),
        ("t\n59:30\n1:02:10\n1:40:00", "Line 2.*h:mm:ss"),
        ("lower,upper,kind\n20,20,Interval\n60,60,Right", "Line 2.*disagrees"),
    ],
)
def test_near_relatives_are_asked_about(read, text, question):
    with pytest.raises(cs.DataError, match=question):
        read(text)


@pytest.mark.parametrize(
    "text",
    ["9, 4, 12,\n7, 30, 1, 2,\n5", "1 2 4\n5 7 9\n12 30", "hours\n9, 4, 12, 7, 30,\n1, 2, 5"],
)
def test_a_wrapped_list(read, text):
    assert sorted(read(text).lower) == [1, 2, 4, 5, 7, 9, 12, 30]


@pytest.mark.parametrize(
    "text",
    [
        "# save_warmup = true\nlp__,mu\n-9,50\n-8,20\n# Adaptation terminated\n-1,1.5\n-2,2.5",
        "# num_warmup = 3\n# save_warmup = 1\n# thin = 2\nlp__,mu\n-9,50\n-8,20\n-1,1.5\n-2,2.5",
        "# save_warmup = 0 (Default)\nlp__,mu\n# Adaptation terminated\n-1,1.5\n-2,2.5",
    ],
)
def test_stans_warm_up_is_left_out(read, text):
    assert read(text, value="mu").lower.tolist() == [1.5, 2.5]


@pytest.mark.parametrize(("separator", "name"), [(":", ":"), ("\t", "tab"), ("~", "~")])
def test_a_named_separator(read, units, separator, name):
    text = "t,s\n12.5,F\n40.25,F\n90,S".replace(",", separator)
    assert units(read(text, separator=name)) == TEST


@pytest.mark.parametrize(
    ("where", "hours"),
    [
        ({"lot": "b"}, [7]),
        ({"lot": ["A", "C"], "rig": 2}, [9]),
        (["lot=A", "lot=B"], [5, 7, 9]),
        ("lot!=A", [7, 8]),
    ],
)
def test_where(read, where, hours):
    text = "lot,rig,hours\nA,1,5\nB,1,7\nA,2,9\nC,1,8"
    assert read(text, where=where).lower.tolist() == hours


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("lot=Z", "matches no row.*'A', 'B'"),
        ("lot", "COL=VALUE"),
        ("s=F", "decides which units failed"),
        ("Art=Riss", "--status 'Art' --failed CODE, where CODE is one of 'Leck', 'Riss'"),
    ],
)
def test_a_filter_that_would_mislead(read, where, cause):
    with pytest.raises(cs.DataError, match=cause):
        read("lot,hours,s,Art\nA,5,F,Riss\nB,7,F,Leck\nA,9,S,keine\nB,8,F,Riss", where=where)


@pytest.mark.parametrize(
    ("text", "failed"),
    [("t,s\n5,F\n7,F", "X"), ("t,s\n5,wear\n7,leak\n9,ok", ["wear", "laek"]), ("t\n5\n7", "F")],
)
def test_a_code_that_no_row_has(read, text, failed):
    with pytest.raises(cs.DataError, match=r"matches no row|No column holds that status"):
        read(text, failed=failed)


def test_a_test_that_all_units_survived(read):
    assert read("t,cens\n5,0\n7,0", failed=1).suspended.all()
    assert read("t,s\n5,heil\n7,heil", suspended="heil").suspended.all()
