"""Workbooks, and the limits on size."""

import re
import zipfile

import numpy as np
import openpyxl
import pytest

import coverset as cs
from coverset.files import source


@pytest.fixture
def workbook(tmp_path):
    def make(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for place, value in rows.items() if isinstance(rows, dict) else ():
                sheet[place] = value
            for row in rows if isinstance(rows, list) else ():
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return make


def test_a_title_a_margin_and_booleans(workbook):
    rows = [["Rig 3"], [], [None, "Time (h)", "failed"], [None, 1.25, True], [None, 2.3, False]]
    reading = cs.read(workbook(Notes=[["See the next sheet"]], Data=rows))
    assert (reading.lower.tolist(), reading.upper.tolist()) == ([1.25, 2.3], [1.25, np.inf])
    assert "Sheet 'Data' was read." in reading.notes


def test_typed_cells_have_their_own_decimal_mark(workbook):
    reading = cs.read(workbook(A=[["Zeit"], [1.253], [12.5], [">40,5"]]))
    assert reading.lower.tolist() == [1.253, 12.5, 40.5]


def test_two_sheets_of_numbers_need_a_choice(workbook):
    path = workbook(A=[["x"], [1], [2]], B=[["x"], [3], [4]])
    with pytest.raises(cs.DataError, match=r"'A', 'B'.*--sheet"):
        cs.read(path)
    with pytest.raises(cs.DataError, match="no sheet 'C'"):
        cs.read(path, sheet="C")
    assert cs.read(path, sheet="B").lower.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("cell", "cause"), [("#DIV/0!", "Row 3, column 'x', is '#DIV/0!'"), ("=A2*2", "A3.*formula")]
)
def test_a_cell_with_no_number_is_not_taken_for_an_empty_row(workbook, cell, cause):
    with pytest.raises(cs.DataError, match=cause):
        cs.read(workbook(A=[["x"], [1], [cell], [2]]))


@pytest.mark.parametrize(
    ("far", "cause"), [("XFD1048576", "16,384 columns"), ("ZZ999999", "cells")]
)
def test_a_far_cell_is_refused_before_the_grid_is_built(workbook, far, cause):
    with pytest.raises(cs.DataError, match=cause):
        cs.read(workbook(A={"A1": "x", "A2": 1, far: 2}))


def test_the_unpacked_size_is_limited(workbook, monkeypatch):
    path = workbook(A=[["x"], [1], [2]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 3_000_000)
    monkeypatch.setattr(source, "MAX_UNPACKED", 2_000_000)
    with pytest.raises(cs.DataError, match="unpacks to 3 MB"):
        cs.read(path)


def test_a_damaged_workbook(workbook):
    path = workbook(A=[["x"], [1], [2]])
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(cs.DataError, match="not a readable"):
        cs.read(path)


def test_the_file_size_is_limited(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(source.MAX_BYTES + 1)
    with pytest.raises(cs.DataError, match="limit of 500 MB"):
        cs.read(tmp_path / "huge.csv")


@pytest.mark.parametrize("separator", [",", ";", " "])
def test_the_columns_are_limited(tmp_path, separator):
    (tmp_path / "wide.csv").write_text((separator.join(["1.5"] * 2001) + "\n") * 3)
    with pytest.raises(cs.DataError, match="2,001 columns"):
        cs.read(tmp_path / "wide.csv")


def test_a_missing_file_and_a_folder(tmp_path):
    for path in (tmp_path / "missing.csv", tmp_path):
        with pytest.raises(cs.DataError, match="cannot be read"):
            cs.read(path)


@pytest.mark.parametrize(("header", "cell"), [("Δ", "5.1"), ("x", "−5.1"), ("µm", "2")])
def test_a_few_bytes_of_utf_8_are_utf_8(tmp_path, header, cell):
    (tmp_path / "short.csv").write_text(f"{header}\n{cell}\n7.5\n", "utf-8")
    reading = cs.read(tmp_path / "short.csv")
    assert (reading.used["value"], reading.lower[0]) == (header, float(cell.replace("−", "-")))


def test_formulas_that_a_writer_left_at_zero(workbook):
    path = workbook(A=[["x"], [1], ["=A2*2"], [2]])
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def stored(value):
        with zipfile.ZipFile(path, "w") as archive:
            for name, xml in members.items():
                archive.writestr(
                    name, re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>%d</v>" % value, xml)
                )
        return path

    assert cs.read(stored(2)).lower.tolist() == [1, 2, 2]
    with pytest.raises(cs.DataError, match=r"A3.*formula"):
        cs.read(stored(0))


def test_a_formula_on_another_sheet_does_no_harm(workbook):
    path = workbook(Sums=[["=SUM(Data!A:A)"]], Data=[["x"], [1], [2]])
    book = openpyxl.load_workbook(path)
    book["Sums"].sheet_state = "hidden"
    book.save(path)
    assert cs.read(path).lower.tolist() == [1, 2]
