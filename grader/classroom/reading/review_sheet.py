"""review.csv: the sheet that TAs fill in with a spreadsheet, and give back."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from grader.classroom.export.attention import Attention
from grader.classroom.formats.spreadsheet import read_number
from grader.classroom.formats.tables import WORKBOOKS, TableRow, as_text, csv_text, heading, read_table
from grader.classroom.reading.decisions import (
    COMMENT,
    CONFIRM,
    FILE,
    FIXED_COLUMNS,
    PARTNER,
    DecisionLog,
    SheetRow,
)
from grader.classroom.record import Record
from grader.classroom.scoring.scores import number
from grader.errors import InputError

STAMP = "stamp (do not edit)"
ABOUT_THE_STUDENT = ("student", "name", "section", "status")
RESERVED_HEADINGS = (*ABOUT_THE_STUDENT, *FIXED_COLUMNS, CONFIRM, "milestone", "score", "note")
MANUAL_HEADING = re.compile(r"(.+) \(max [\d.,]+\)")


def review_csv(record: Record, manual: dict[str, float], attention: list[Attention]) -> str:
    needs: dict[str, list[str]] = defaultdict(list)
    for entry in attention:
        for row in entry.rows:
            needs[row.submission.student] += [entry.problem, entry.action]
    log = DecisionLog(record.decisions)
    milestone = ["milestone"] * bool(record.milestone)
    header = [*ABOUT_THE_STUDENT, "score (do not edit)", "needs attention"]
    header += [as_text(f"{title} (max {number(most)})") for title, most in manual.items()]
    table = [[*header, *FIXED_COLUMNS, CONFIRM, "files handed in", "feedback page", *milestone, STAMP]]
    for row in record.rows:
        who, values = row.submission, log.values(row.submission.student)
        needed = " ".join(needs[who.student])
        table.append(
            [
                *map(as_text, (who.student, who.name, who.section, who.status, number(row.score), needed)),
                *(
                    as_text(values.get(c, ""), one_line=False)
                    for c in (*map(heading, manual), *FIXED_COLUMNS)
                ),
                "",
                as_text("; ".join(who.candidates)),
                row.page,
                *(record.milestone for _ in milestone),
                log.stamp(who.student, who.version),
            ]
        )
    return "\ufeff" + csv_text(table)  # with no byte order mark, Excel does not read it as UTF-8


def sheets_in(paths: list[Path]) -> Iterator[Path]:
    """A folder stands for the sheets in it."""
    for path in paths:
        inside = (
            each for each in path.rglob("[!.~]*") if each.suffix.lower() in (".csv", ".tsv", *WORKBOOKS)
        )
        found = sorted(inside) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path} has no review sheets.")
        yield from found


def read_sheet(path: Path, milestone: str, maxima: dict[str, float]) -> list[SheetRow]:
    def is_header(headings: list[str]) -> bool:
        return "student" in headings and any(_column(each, maxima) for each in headings)

    rows = []
    for row in read_table(path, is_header, "`student` and a column to fill in, as review.csv has"):
        if (other := row.cells.get("milestone")) and heading(other) != heading(milestone):
            raise InputError(f"{row.place} is for milestone {other}, which this run does not grade.")
        values = {column: text for name, text in row.cells.items() if (column := _column(name, maxima))}
        for column in values.keys() - {COMMENT, FILE, PARTNER, CONFIRM}:
            values[column] = _points(values[column], column, row)
        rows.append(SheetRow(path, row.place, row.cells["student"], row.cells.get(STAMP, ""), values))
    return rows


def _column(name: str, maxima: dict[str, float]) -> str | None:
    """What is decided under this heading. A TA's own columns decide nothing."""
    if name in (*FIXED_COLUMNS, CONFIRM, *maxima):
        return name
    return match[1] if (match := MANUAL_HEADING.fullmatch(name)) else None


def _points(text: str, column: str, row: TableRow) -> str:
    if not text:
        return ""
    points = read_number(text)
    if points is None or points > 1e6:
        raise InputError(
            f"{row.place}: {column} is {text!r}. Give points from 0 up, such as 7.5, or nothing."
        )
    return number(points)
