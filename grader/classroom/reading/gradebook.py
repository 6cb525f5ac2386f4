"""The instructor's own exported gradebook: who is in it, and its columns filled in."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from grader.classroom.formats.spreadsheet import SEPARATORS, Spreadsheet, read_number
from grader.classroom.lms import KNOWN
from grader.classroom.lms.base import Layout, Lms, Table
from grader.classroom.lms.roster import Roster
from grader.classroom.record import Submission
from grader.errors import InputError

NOT_GRADED = {"ex", "excused", "exempt", "n/a"}  # N/A: Canvas has not assigned it to them
HEADER_ROWS = 10  # a title may stand above the header


class Graded(Protocol):
    @property
    def submission(self) -> Submission: ...
    @property
    def final_score(self) -> float | None: ...
    @property
    def max_score(self) -> float: ...


class Gradebook:
    """Whatever is wrong with the file is found when it is opened, before the class is graded."""

    def __init__(self, path: Path, column: str | None = None, out_of: float | None = None) -> None:
        self._path = path
        self._sheet, self._lms, self._layout = _open(path)
        self._is_anonymous = False
        self.roster = Roster(self._layout.people)
        self._column = self._find_column(column)
        self.title = self._layout.header[self._column]
        written = self._layout.maxima.get(self._column, "")
        self._maximum = out_of or read_number(written)
        if not self._maximum and (written or self._lms.states_maximum):
            problem = (
                f"is {written!r}, which is not plainly a number above 0" if written else "is not in the file"
            )
            raise InputError(f"{self._path}: the maximum of {self.title!r} {problem}. Give it with --out-of.")

    def enrol(self, source: Lms, submissions: list[Submission]) -> list[Submission]:
        """Finds each submission's student, and adds the students who handed in nothing."""
        if source.has_own_ids and source is not self._lms:
            raise InputError(
                f"{self._path} is from {self._lms.name.title()}, and the download from {source.name.title()}."
            )
        matches = source.match(submissions, self.roster)
        self._is_anonymous = matches is None
        return submissions if matches is None else self.roster.enrol(matches, source.absent)

    def fill(self, rows: Iterable[Graded]) -> tuple[str, list[str]]:
        """The filled-in file, and notices that name each cell that was skipped, replaced or is too high."""
        listed: dict[str, list[str]] = defaultdict(list)
        decimal_mark = self._sheet.decimal_mark()
        for row in () if self._is_anonymous else rows:
            who = row.submission
            if reason := self._reason_to_skip(row):
                listed[reason].append(who.label)
                continue
            maximum = self._maximum or row.max_score
            grade = round((row.final_score or 0) * maximum / row.max_score, 2) if row.max_score else 0
            if grade > maximum and not self._lms.takes_extra_credit:
                reason = f"Lowered to the maximum, since {self._lms.name.title()} skips a higher grade"
                listed[reason].append(f"{who.label}: {_text(grade)} → {_text(maximum)}")
                grade = maximum
            place = self.roster.with_id(who.gradebook_id)[0].row
            old, new = self._sheet.cell(place, self._column), _text(grade).replace(".", decimal_mark)
            change = f"{who.label}: {old or 'blank'} → {new}"
            if grade > maximum:
                listed[f"Over the column's maximum of {_text(maximum)}"].append(change)
            if read_number(old) != grade:
                self._sheet.set(place, self._column, new)
                if old:
                    listed["The gradebook had another grade, which was replaced"].append(change)

        notices = [f"{reason}: {'; '.join(labels)}." for reason, labels in listed.items()]
        if not self._maximum:
            notices.append(f"{self.title!r} states no maximum, so scores are not scaled. See --out-of.")
        return self._sheet.text(), notices

    def _reason_to_skip(self, row: Graded) -> str | None:
        people = self.roster.with_id(row.submission.gradebook_id)
        if len(people) != 1:
            return "Handed in, but matched to no row of the gradebook, so enter these yourself"
        if self._sheet.cell(people[0].row, self._column).casefold() in NOT_GRADED or people[0].locked:
            return "Excused, not assigned or locked in the gradebook, and left so"
        if row.final_score is not None:
            return None
        if row.submission.uploads:
            return "With no score, and left as they were in the gradebook"
        return "In the gradebook with no submission, and left as they were"

    def _find_column(self, wanted: str | None) -> int:
        header, candidates = self._layout.header, list(self._layout.maxima)
        chosen = candidates
        if wanted is not None:
            name = wanted.strip().casefold()
            titles = {
                c: re.split(r" *(?:\(\d+\)$|\[|\|\d+$|points grade)", header[c].casefold())[0]
                for c in candidates
            }
            chosen = (
                [c for c in range(len(header)) if header[c].casefold() == name]
                or [c for c in candidates if titles[c] == name]
                or [c for c in candidates if name in header[c].casefold()]
            )
        # Moodle's grade column is only inferred in other languages, so there the instructor may name any.
        if len(chosen) == 1 and (chosen[0] in candidates or self._lms.name == "moodle"):
            return chosen[0]
        if not candidates:
            raise InputError(f"{self._path} has no column for an assignment. Create one, then export again.")
        problem = (
            "has several grade columns" if wanted is None else f"has no one grade column named {wanted!r}"
        )
        listing = "".join(f"\n  {header[column]}" for column in candidates)
        raise InputError(f"{self._path} {problem}. Choose one with COLUMN= or --column:{listing}")


def _open(path: Path) -> tuple[Spreadsheet, Lms, Layout]:
    if path.suffix.lower() in (".xlsx", ".ods", ".numbers"):
        raise InputError(f"{path} is a workbook. Save it as CSV UTF-8.")
    for separator in SEPARATORS:
        sheet = Spreadsheet(path, separator)
        tables = [Table(sheet, row) for row in range(min(len(sheet.rows), HEADER_ROWS))]
        for lms in KNOWN:
            try:
                if layout := next(filter(None, map(lms.layout, tables)), None):
                    return sheet, lms, layout
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
    known = "".join(
        f"\n  {lms.name.title()}: {lms.gradebook_columns}" for lms in KNOWN if lms.gradebook_columns
    )
    raise InputError(
        f"{path} is not a gradebook that Agent Lab knows. It looks for these columns, between commas, "
        f"semicolons or tabs:{known}"
    )


def _text(grade: float) -> str:
    return f"{grade:.2f}".rstrip("0").rstrip(".")
