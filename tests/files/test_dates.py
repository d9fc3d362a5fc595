"""Lives from dates, in files, workbooks and frames."""

from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import coverset as cs

INF = np.inf
STARTS = [date(2023, 11, 20), date(2024, 1, 3), date(2024, 2, 1), date(2024, 5, 6)]
STOPS = [date(2024, 3, 1), date(2024, 1, 31), None, None]
AS_OF = date(2024, 6, 30)
#: Counted on a calendar; 2024 has a 29 February.
LIVES = [(28, 28), (55, INF), (102, 102), (150, INF)]
PLANNED = [223, 179, 150, 55]


def sheet(form):
    rows = zip(STARTS, STOPS, strict=True)
    cells = [
        f'{7001 + 13 * i},"{a:{form}}","{b.strftime(form) if b else ""}"'
        for i, (a, b) in enumerate(rows)
    ]
    return "\n".join(["asset,fitted,removed", *cells])


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%b-%y"),
        *("%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_every_form_of_date(read, units, form):
    reading = read(sheet(form), as_of="2024-06-30")
    assert units(reading) == LIVES
    assert reading.end.tolist() == PLANNED
    assert reading.used == {"start": "fitted", "stop": "removed"}


@pytest.mark.parametrize(
    "frame",
    [
        {"in": STARTS, "out": STOPS},
        pd.DataFrame({"in": pd.to_datetime(STARTS), "out": pd.to_datetime(STOPS)}),
        pd.DataFrame({"in": pd.to_datetime(STARTS, utc=True), "out": STOPS}),
        pl.DataFrame({"in": STARTS, "out": STOPS}),
        pl.LazyFrame({"in": STARTS, "out": STOPS}).cast(pl.Datetime),
        {"in": np.array(STARTS, "M8[ns]"), "out": np.array(STOPS, "M8[D]")},
    ],
)
def test_frames(units, frame):
    assert units(cs.read(frame, start="in", stop="out", as_of=AS_OF)) == LIVES


SPANS = [timedelta(hours=12.5), timedelta(days=3, minutes=15)]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, dict])
def test_durations_are_hours_unless_the_header_says_days(kind):
    assert cs.read(kind({"life": SPANS})).lower.tolist() == [12.5, 72.25]
    assert cs.read(kind({"days": SPANS})).lower == pytest.approx([12.5 / 24, 72.25 / 24])


def test_a_workbook(tmp_path, units):
    book = openpyxl.Workbook()
    for row in [("Installed", "Failed on"), *zip(STARTS, STOPS, strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "dates.xlsx")
    assert units(cs.read(tmp_path / "dates.xlsx", as_of=datetime(2024, 6, 30))) == LIVES
    book = openpyxl.Workbook()
    for cell in ["Run time", *SPANS]:
        book.active.append([cell])
    book.save(tmp_path / "spans.xlsx")
    assert cs.read(tmp_path / "spans.xlsx").lower.tolist() == [12.5, 72.25]


def test_the_as_of_date_plans_every_end(read):
    fit = cs.fit(read(sheet("%Y-%m-%d"), as_of=AS_OF), "exponential")
    direct = cs.fit([102, 28, 150, 55], "exponential", failed=[1, 1, 0, 0], end=PLANNED)
    assert fit.quantile(0.1).interval() == direct.quantile(0.1).interval()
    assert fit.quantile(0.1).guarantee == "conservative"


def test_a_unit_removed_unfailed_had_another_end(read, units):
    text = "from,failed on,removed\n2024-01-01,2024-01-11,2024-01-12\n2024-01-01,,2024-01-21\n"
    text += "2024-01-01,,"
    with pytest.raises(cs.DataError, match="--stop 'removed' --status 'failed on'"):
        read(text, start="from", stop="failed on", as_of="2024-01-31")
    reading = read(text, start="from", stop="removed", status="failed on", as_of="2024-01-31")
    assert units(reading) == [(10, 10), (20, INF), (30, INF)]
    assert cs.fit(reading, "exponential").facts()["design"] == "random"


def test_one_start_for_all_and_times_of_day(read):
    text = "failed at\n2024-01-02 06:00\n2024-01-04 18:00"
    assert read(text, start="2024-01-01").lower.tolist() == [1.25, 3.75]


def test_the_order_is_settled_by_every_date_or_asked(read):
    text = "in,removed\n01/02/2024,03/02/2024\n01/02/2024,01/03/2024"
    with pytest.raises(cs.DataError, match="--date-order dmy or --date-order mdy"):
        read(text)
    assert read(text, date_order="dmy").lower.tolist() == [2, 29]
    assert read(text, date_order="mdy").lower.tolist() == [60, 1]
    assert read(text + "\n01/02/2024,01/13/2024").lower[-1] == 11
    assert read(text + "\n01/02/2024,13/02/2024").lower[-1] == 12


@pytest.mark.parametrize(
    ("row", "options", "cause"),
    [
        ("2024-01-05,", {}, "Line 3.*--as-of DATE"),
        ("2024-01-05,2024-01-02", {}, "before the unit's start"),
        ("2024-01-05,2024-01-05", {}, "life of 0"),
        ("2024-01-05,2024-02-30", {}, "not a date"),
        ("2024-01-05,2024-14-02", {}, "not a date"),
        ("2024-01-05,2024", {}, "not a date"),
        ("2024-01-05,9999-12-31", {}, "leave the cell blank|not a date"),
        (",2024-03-01", {}, "date of its start"),
        ("2024-01-05,2024-09-01", {"as_of": "2024-06-30"}, "after the --as-of"),
        ("2024-01-05,", {"as_of": "06/07/2024"}, "year first"),
        ("13/01/2024,01/14/2024", {}, "no one order"),
        ("2024-01-05,2024-03-01\n" * 3, {}, "share this last date"),
    ],
)
def test_bad_dates(read, row, options, cause):
    with pytest.raises(cs.DataError, match=cause):
        read(f"in,out\n2024-01-01,2024-02-01\n{row}", start="in", stop="out", **options)


def test_a_reason_for_removal_is_asked_about(read, units):
    text = "in,removed,why\n" + "".join(
        f"2024-01-01,2024-01-{day},{why}\n" for day, why in [(11, "leak"), (21, "PM"), (31, "leak")]
    )
    with pytest.raises(cs.DataError, match="'why'"):
        read(text)
    assert units(read(text, failed="leak")) == [(10, 10), (20, INF), (30, 30)]
