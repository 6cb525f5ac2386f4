"""Where each LMS's exported gradebook keeps its students, its grades and their maximum."""

import re
from dataclasses import dataclass, field

from grader.classroom.spreadsheet import Spreadsheet, read_number

PARTICIPANT = re.compile(r"[^\W\d][^\d,;]*?\s*(\d+)")  # "Participant 12", in any language


@dataclass
class Person:
    row: int
    label: str
    lms_id: str  # what the same LMS's download calls them
    other_ids: list[str]  # what a folder of one's own, or Gradescope, may call them
    locked: bool = False


@dataclass
class Layout:
    lms: str
    header: list[str]
    people: list[Person]
    maxima: dict[int, str] = field(default_factory=dict)  # each grade column, with its maximum as written


class _Table:
    def __init__(self, sheet: Spreadsheet, header_row: int) -> None:
        self.sheet = sheet
        self.header = [cell.strip() for cell in sheet.rows[header_row]]
        self._columns = {name.casefold(): index for index, name in reversed(list(enumerate(self.header)))}
        self.rows = [
            row for row in range(header_row + 1, len(sheet.rows)) if "".join(sheet.rows[row]).strip()
        ]

    def column(self, name: str) -> int | None:
        return self._columns.get(name.casefold())

    def has(self, *names: str) -> bool:
        return all(self.column(name) is not None for name in names)

    def cells(self, row: int, *names: str) -> list[str]:
        return [
            "" if (column := self.column(name)) is None else self.sheet.cell(row, column) for name in names
        ]

    def matching(self, pattern: str) -> dict[int, re.Match[str]]:
        matches = {column: re.search(pattern, name, re.IGNORECASE) for column, name in enumerate(self.header)}
        return {column: match for column, match in matches.items() if match}


def recognise(sheet: Spreadsheet) -> Layout | None:
    """A title or blank rows may stand above the header."""
    for read in (_canvas, _brightspace, _blackboard, _moodle):
        for header_row in range(min(len(sheet.rows), 10)):
            if layout := read(_Table(sheet, header_row)):
                return layout
    return None


def _canvas(table: _Table) -> Layout | None:
    if not table.has("ID", "Section"):
        return None
    people, maximum_row = [], None
    for row in table.rows:
        name, user_id, *others = table.cells(row, "Student", "ID", "SIS User ID", "SIS Login ID")
        if user_id:
            people.append(Person(row, f"{name} ({user_id})", user_id, [user_id, *others]))
        elif any(cell.strip().casefold() == "points possible" for cell in table.sheet.rows[row]):
            maximum_row = row
    columns = table.matching(r"\(\d+\)$")
    maxima = {c: "" if maximum_row is None else table.sheet.cell(maximum_row, c) for c in columns}
    return Layout("canvas", table.header, people, maxima)


def _brightspace(table: _Table) -> Layout | None:
    if not table.has("End-of-Line Indicator"):
        return None
    people = []
    for row in table.rows:
        ids = [cell.removeprefix("#") for cell in table.cells(row, "Username", "OrgDefinedId", "Email")]
        name = " ".join(table.cells(row, "First Name", "Last Name")).strip()
        people.append(Person(row, f"{name} ({ids[0] or ids[1]})".strip(), name, [*ids, name]))
    columns = table.matching(r"Points Grade(?:.*MaxPoints: ?([\d.,]+))?")
    return Layout("brightspace", table.header, people, {c: match[1] or "" for c, match in columns.items()})


def _blackboard(table: _Table) -> Layout | None:
    # A calculated column's maximum is "up to" some number.
    columns = table.matching(r"^(?!.*\[[^]]*up to)(?:.*\[[^]:]*: *([\d.,]+)[^]]*\])?.*\|\d+$")
    if not table.has("Username") or not table.matching(r"\|\d+$"):
        return None
    people = []
    for row in table.rows:
        username, student_id, *names = table.cells(row, "Username", "Student ID", "First Name", "Last Name")
        people.append(
            Person(row, f"{' '.join(names)} ({username})".strip(), username, [username, student_id])
        )
    return Layout("blackboard", table.header, people, {c: match[1] or "" for c, match in columns.items()})


def _moodle(table: _Table) -> Layout | None:
    """Its headers are translated, so go by shape: the grade is just before a number that all rows share."""
    identifier = table.column("Identifier") or 0
    ids = {row: PARTICIPANT.fullmatch(table.sheet.cell(row, identifier)) for row in table.rows}
    if not ids or not next(iter(ids.values())) or len([name for name in table.header if name]) < 3:
        return None
    people = []
    for row, match in ids.items():
        if match:
            email, changeable = table.cells(row, "Email address", "Grade can be changed")
            name = table.sheet.cell(row, identifier + 1)
            others = [match[1], email, email.partition("@")[0], *table.cells(row, "ID number")]
            people.append(Person(row, f"{name} ({match[1]})", match[1], others, changeable == "No"))

    def values(column: int) -> set[str]:
        return {table.sheet.cell(person.row, column) for person in people}

    def one_number(column: int) -> bool:
        numbers = set(map(read_number, values(column)))
        return len(numbers) == 1 and None not in numbers

    grade, maximum = table.column("Grade"), table.column("Maximum Grade")
    if grade is not None:
        maxima = {grade: "" if maximum is None else max(values(maximum))}
    else:
        maxima = {c - 1: max(values(c)) for c in range(identifier + 2, len(table.header)) if one_number(c)}
    return Layout("moodle", table.header, people, maxima) if maxima else None
