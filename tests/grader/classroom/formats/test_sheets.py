"""A sheet reads the same, whatever saved it."""

from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.classroom.formats import sheets
from grader.classroom.formats.tables import read_table
from grader.classroom.formats.text import read_number
from grader.errors import InputError


def cells_in(path):
    return [row.cells for row in read_table(path, lambda header: "student" in header, "`student`")]


@pytest.mark.parametrize(
    ("encoding", "comment"),
    [
        ("cp1252", "Très bien, Zoë – it’s clear"),
        ("cp1250", "Dobrze zrobiłeś"),
        ("cp1251", "Хорошая работа"),
        ("cp932", "よくできました"),
        ("utf-16", "Zoë"),
        ("utf-8-sig", "Zoë"),
    ],
)
def test_text_in_any_encoding(tmp_path, encoding, comment):
    (path := tmp_path / "a.csv").write_bytes(f"student\tcomment\r\nada\t{comment}\r\n".encode(encoding))
    assert cells_in(path) == [{"student": "ada", "comment": comment}]


def test_a_workbook_s_cells_read_as_they_are_shown_on_each_of_its_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes for TAs"])
    values = [11.0, 0.1 + 0.2, datetime(2026, 3, 1), date(2026, 3, 1), 0.8]
    for name in ("A", "B"):
        tab = book.create_sheet(name)
        for row in (["Title"], [], ["student", "points", "time", "day", "share"], values):
            tab.append(row)
        tab["E4"].number_format = "0%"
    book.save(path := tmp_path / "a.xlsx")
    shown = ["11", "0.3", "2026-03-01 00:00:00", "2026-03-01", "80%"]
    assert [list(row.values()) for row in cells_in(path)] == [shown, shown]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xlsx", b"student,a", "is not an Excel workbook"),
        ("a.xlsx", sheets.workbook_bytes([["student"], ["a"]])[:-99], "is damaged"),
        ("a.xlsx", sheets.workbook_bytes([["student"], *[["a"]] * 5]), "past the limit of 5 rows"),
        ("a.ods", b"", "Save it as .xlsx or as CSV"),
        ("a.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a text file"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(sheets, "MAX_ROWS", 5)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        cells_in(tmp_path / name)


@settings(max_examples=30)
@given(st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" \n"), max_size=20))
def test_text_reads_back_the_same_from_both_forms(tmp_path_factory, text):
    rows, folder = [["student", "comment"], ["a", text]], tmp_path_factory.getbasetemp()
    (folder / "a.csv").write_bytes(sheets.csv_text(rows).encode("utf-8-sig"))
    (folder / "a.xlsx").write_bytes(sheets.workbook_bytes(rows))
    assert cells_in(folder / "a.csv") == cells_in(folder / "a.xlsx")


def test_numbers_as_spreadsheets_write_them():
    assert {
        read_number(text) for text in ("7.5", "7,50", "7.5E+00", "7,500e0", "+7.5", "７．５", " 7.5000 ")
    } == {7.5}
    assert [read_number(text) for text in (".5", "7.", "1,234.5", "1E+01")] == [0.5, 7, 1234.5, 10]
    assert {read_number(text) for text in ("1,000", "1.000", "-1", "nan", "4/5", "80%", "1e999", ".")} == {
        None
    }
