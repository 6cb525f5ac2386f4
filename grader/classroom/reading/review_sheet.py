"""Reads review sheets. Whatever a TA typed either counts, or is refused, or is named in a notice."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path

from grader.classroom.formats.sheets import NOT_READ, SUFFIXES
from grader.classroom.formats.tables import TableRow, heading, read_table
from grader.classroom.formats.text import number, read_number
from grader.classroom.reading.decisions import (
    COMMENT,
    CONFIRM,
    FILE,
    FIXED_COLUMNS,
    PARTNER,
    SheetRow,
)
from grader.classroom.record import TIME
from grader.errors import InputError

SCORE, STAMP, MILESTONE = "score (do not edit)", "stamp (do not edit)", "milestone"
ABOUT_THE_STUDENT = ("student", "name", "section", "status", SCORE, "needs attention")
ABOUT_THE_FILES = ("files handed in", "feedback page")
FOR_READING = (*ABOUT_THE_STUDENT, *ABOUT_THE_FILES, MILESTONE, STAMP, "score")
RESERVED_HEADINGS = (*FOR_READING, *FIXED_COLUMNS, CONFIRM, TIME, "note")
MANUAL_HEADING = re.compile(r"(.+) \(max [\d.,]+\)")
CLOSE = 0.75  # difflib's ratio. "overide" has 0.93 with "override", and "title" 0.67 with "file"


def sheets_in(paths: list[Path]) -> Iterator[Path]:
    """A folder stands for the sheets in it."""
    for path in paths:
        inside = (each for each in path.rglob("[!.~]*") if each.suffix.lower() in (*SUFFIXES, *NOT_READ))
        found = sorted(inside) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path} has no review sheets.")
        yield from found


def read_review_sheet(path: Path, milestone: str, manual: list[str]) -> tuple[list[SheetRow], list[str]]:
    """Its rows, and a notice if it has columns of a TA's own. `manual` has the titles, as headings."""

    def is_header(headings: list[str]) -> bool:
        return "student" in headings and sum(map(bool, headings)) > 1

    rows = read_table(path, is_header, "`student` and a column to fill in, as review.csv has")
    known = [*FIXED_COLUMNS, CONFIRM, *manual]
    headings = dict.fromkeys(name for row in rows for name in row.cells if name not in FOR_READING)
    columns = {name: column for name in headings if (column := _column(name, known))}
    if twice := [name for name, column in columns.items() if name != column and column in columns]:
        raise InputError(f"{path} has two columns for {columns[twice[0]]!r}.")
    unknown = [
        name for name in headings if columns.get(name) not in known and any(r.cells.get(name) for r in rows)
    ]
    absent = [column for column in known if column not in columns.values()]
    if typos := {name: meant for name in unknown if (meant := _meant_by(name, known, absent))}:
        advice = "; ".join(f"for {name!r}, write {meant!r}" for name, meant in typos.items())
        raise InputError(
            f"{path} has headings that are almost right, so what is under them would not count: {advice}. "
            "If such a column is for your own notes, give it a quite different name."
        )
    ignored = ", ".join(repr(name) for name in unknown if name not in columns)
    notices = [f"{path}: these columns decide nothing, and were ignored: {ignored}."] if ignored else []
    return [_sheet_row(path, row, columns, milestone) for row in rows], notices


def _column(name: str, known: list[str]) -> str | None:
    """What is decided under this heading. Manual points that the course file no longer has are kept."""
    return name if name in known else match[1] if (match := MANUAL_HEADING.fullmatch(name)) else None


def _meant_by(name: str, known: list[str], absent: list[str]) -> str | None:
    if manual := MANUAL_HEADING.fullmatch(name):
        name, known = manual[1], absent  # beside "quiz 1", an old "quiz 2" is no slip of the hand
    named = [column for column in absent if re.search(rf"\b{re.escape(column)}s?\b", name)]
    return next(iter(difflib.get_close_matches(name, known, cutoff=CLOSE) or named), None)


def _sheet_row(path: Path, row: TableRow, columns: dict[str, str], milestone: str) -> SheetRow:
    cells = row.cells
    if (other := cells.get(MILESTONE)) and heading(other) != heading(milestone):
        raise InputError(f"{row.place} is for milestone {other}, which this run does not grade.")
    values = {column: cells[name] for name, column in columns.items() if name in cells}
    for column in values.keys() - {COMMENT, FILE, PARTNER, CONFIRM}:
        values[column] = values[column] and _points(values[column], column, row)
    score = cells.get(SCORE, cells.get("score"))
    if score and (points := read_number(score)) is not None:
        score = number(points)
    return SheetRow(path, row.place, cells["student"], cells.get(STAMP, ""), values, score)


def _points(text: str, column: str, row: TableRow) -> str:
    points = read_number(text)
    if points is None or points > 1e6:
        raise InputError(
            f"{row.place}: {column} is {text!r}. Give points from 0 up, such as 7.5, or nothing."
        )
    return number(points)
