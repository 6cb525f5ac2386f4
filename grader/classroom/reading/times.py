"""When each student handed in, from a sheet, for a download that has no times."""

import difflib
from datetime import datetime
from pathlib import Path

from grader.classroom.formats.dates import read_times
from grader.classroom.formats.tables import read_table
from grader.classroom.reading.assignment import Assignment
from grader.classroom.reading.class_list import ClassList
from grader.classroom.record import Submission
from grader.errors import InputError

STUDENT_HEADINGS = ("student", "id", "login", "username", "email")
TIME_HEADINGS = ("time", "submitted at", "submitted", "timestamp")


def read_times_file(
    path: Path, class_list: ClassList, assignment: Assignment
) -> tuple[dict[str, datetime | None], list[str]]:
    """Each student's latest time, or None where the cell is blank. Also a notice of unknown names."""

    def is_header(headings: list[str]) -> bool:
        return all(set(headings) & set(wanted) for wanted in (STUDENT_HEADINGS, TIME_HEADINGS))

    def cell(cells: dict[str, str], wanted: tuple[str, ...]) -> str:
        return next(cells[name] for name in wanted if name in cells)

    rows = read_table(path, is_header, "the columns `student` and `time`")
    times = read_times(cell(row.cells, TIME_HEADINGS) for row in rows)
    found: dict[str, list[datetime]] = {}
    unknown = []
    for row in rows:
        name, text = cell(row.cells, STUDENT_HEADINGS), cell(row.cells, TIME_HEADINGS)
        if text and not times[text]:
            raise InputError(
                f"{row.place}: {text!r} is not one clear date and time. Write it like 2026-03-01 23:59."
            )
        if student := class_list.find(name):
            found.setdefault(student, []).extend(filter(None, [times[text]]))
        elif text:
            unknown.append(name)
    _refuse_typos(
        path, unknown, [each for each in class_list.submissions.values() if each.student not in found]
    )
    latest = {
        student: max(each, key=lambda time: assignment.local(time).timestamp(), default=None)
        for student, each in found.items()
    }
    return latest, [f"These names in {path.name} fit no one student: {', '.join(unknown)}."] * bool(unknown)


def _refuse_typos(path: Path, unknown: list[str], not_listed: list[Submission]) -> None:
    """A name that fits nobody may be of a student who has left. One that almost fits would lose a penalty."""
    names = [
        name.casefold()
        for each in not_listed
        if each.files
        for name in (each.student, each.name, *each.other_ids)
    ]
    for name in unknown:
        if close := difflib.get_close_matches(name.casefold(), names, 1, cutoff=0.8):
            raise InputError(
                f"{path}: {name!r} fits no one student. Is it {close[0]!r}? Correct or remove it."
            )
