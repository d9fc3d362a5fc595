"""Files as laboratories and test engineers keep them."""

import io

import numpy as np
import pytest

import coverset as cs

INF = np.inf
#: Three non-detects at two limits, and two detected values.
WELL = [(-INF, 0.5), (1.7, 1.7), (-INF, 2), (-INF, 0.5), (3.25, 3.25)]
LIVES = "unit,hours,result\nA,12.5,failed\nB,40,failed\nC,90,{}\n"


def read(text, **options):
    return cs.read(io.BytesIO(text.encode()), **options)


def rows(reading):
    return list(zip(reading.lower, reading.upper, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "id,Arsenic\na,0.5 U\nb,1.7 J\nc,2 UJ\nd,0.5 U\ne,3.25",
        "id,Arsenic\na,ND<0.5\nb,1.7\nc,ND <2\nd,<0.5 U\ne,3.25",
        "Arsenic\n0.5 U\n1.7\n2 U\n0.5 U\n3.25",
        "id,Arsenic,Reporting limit\na,ND,0.5\nb,1.7,0.5\nc,ND,2\nd,nd,0.5\ne,3.25,",
        "Result,Flag,RL,Dilution\n,U,0.5,1\n1.7,,0.5,1\n,U,2,4\n,U,0.5,1\n3.25,J,2,4",
        "Result,Flag,RL,MDL\n0.5,U,0.5,0.1\n1.7,,0.5,0.1\n2,U,2,0.4\n0.5,U,0.5,0.1\n3.25,,2,0.4",
        "id,Arsenic\na,<0.5\nb,1.7\nc,<2\nd,<0.5\ne,3.25\nRL = reporting limit",
    ],
)
def test_a_laboratorys_non_detects(text):
    assert rows(read(text)) == WELL


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Lead,RL,MDL\nND,0.5,0.1\n1.7,0.5,0.1", "limits of the non-detects: 'RL', 'MDL'"),
        ("Lead,RL\n1.7,0.5\nND,\n2.2,0.5", "Line 3, column 'RL', is blank"),
        ("Lead,RL\n1.7,0.5\n,0.5\nND,0.5", "Line 3, column 'Lead', is blank"),
        ("Lead,RL\n<RL,0.5\n<RL,0.7\n1.7,0.5", "column 'Lead'"),
        ("Lead,depth\nND,4.5\nND,7.5\n1.7,9.5", "Several columns could hold the values"),
        ("id,Lead\na,1.5\nb,>2 U\nc,1.7", "Line 3"),
        ("Analyte,Result\nLead,1.7\nZinc,40.5\nLead,2.2", "--by 'Analyte'"),
        (LIVES.format("scrapped"), "that status is not known"),
        (LIVES.format("running") + "\nSpare unit,,failed", "Line 6, column 'hours', is blank"),
        (LIVES.format("running") + "\nUnit 4,,", "Line 6"),
        (LIVES.format("running") + "Spare unit,,", "Line 5"),
        (LIVES.format("running") + "\nSecond rig:\nD,55,failed", "Line 6"),
    ],
)
def test_doubt_is_an_error(text, words):
    with pytest.raises(cs.DataError, match=words):
        read(text)


@pytest.mark.parametrize("word", ["No failure", "not failed", "Run-out", "still running", "Pass"])
def test_words_for_a_suspension(word):
    assert rows(read(LIVES.format(word))) == [(12.5, 12.5), (40, 40), (90, INF)]


def test_a_blank_first_value_is_noted():
    assert read("hours\n\n12.5\n40").notes == ("Line 2, under the header, holds no value.",)


def test_remarks_round_the_table_are_quoted():
    data = read("Operator:,Lee\n\n" + LIVES.format("running") + "\nChecked by:,QA\nConfidential")
    assert rows(data) == [(12.5, 12.5), (40, 40), (90, INF)]
    assert data.notes == (
        "Above the table: Operator: Lee",
        "Below the table: Checked by: QA / Confidential",
    )
