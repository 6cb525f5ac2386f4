"""The times of submissions, from a CSV file, for a download that has none."""

from datetime import datetime
from pathlib import Path

from grader.classroom.formats.dates import read_times
from grader.classroom.formats.tables import read_table
from grader.classroom.reading.assignment import Assignment
from grader.classroom.reading.class_list import ClassList
from grader.errors import InputError

STUDENT_HEADINGS = ("student", "id", "login", "username", "email")
TIME_HEADINGS = ("time", "submitted at", "submitted", "timestamp")


def apply_times(path: Path, class_list: ClassList, assignment: Assignment) -> list[str]:
    """Gives each student in the file the latest of their times there. Returns notices."""

    def is_header(headings: list[str]) -> bool:
        return all(set(headings) & set(wanted) for wanted in (STUDENT_HEADINGS, TIME_HEADINGS))

    entries = []
    for row in read_table(path, is_header, "the columns `student` and `time`"):
        name, text = (
            next(row.cells[h] for h in wanted if h in row.cells)
            for wanted in (STUDENT_HEADINGS, TIME_HEADINGS)
        )
        if text:
            entries.append((row.place, name, text))
    times = read_times([text for _, _, text in entries])
    latest: dict[str, datetime] = {}
    unknown = []
    for place, name, text in entries:
        if not (time := times[text]):
            raise InputError(
                f"{place}: {text!r} is not one clear date and time. Write it like 2026-03-01 23:59."
            )
        if student := class_list.find(name):
            latest[student] = max(
                latest.get(student, time), time, key=lambda t: assignment.local(t).timestamp()
            )
        else:
            unknown.append(name)
    for student, time in latest.items():
        class_list.submissions[student].time = time
    return [f"These names in {path.name} fit no one student: {', '.join(unknown)}."] if unknown else []
