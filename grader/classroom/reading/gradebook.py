"""The instructor's own exported gradebook: who is in it, and the column to fill in."""

import re
from pathlib import Path

from grader.classroom.formats.sheets import read_sheets
from grader.classroom.formats.tables import Table, tables_in
from grader.classroom.formats.text import read_number
from grader.classroom.lms import KNOWN
from grader.classroom.lms.base import Layout, Lms
from grader.classroom.lms.roster import Roster
from grader.classroom.record import Submission
from grader.errors import InputError


class Gradebook:
    """Whatever is wrong with the file is found when it is opened, before the class is graded."""

    def __init__(self, path: Path, column: str | None = None, out_of: float | None = None) -> None:
        self._path = path
        self.table, self.lms, self.layout = _open(path)
        self.is_enrolled = self.is_anonymous = False
        self.roster = Roster(self.layout.people)
        self.column = self._find_column(column)
        self.title = self.table.header[self.column]
        written = self.layout.maxima.get(self.column, "")
        self.maximum = out_of or read_number(written)
        if not self.maximum and (written or self.lms.states_maximum):
            problem = (
                f"is {written!r}, which is not plainly a number above 0" if written else "is not in the file"
            )
            raise InputError(f"{self._path}: the maximum of {self.title!r} {problem}. Give it with --out-of.")

    def enrol(self, source: Lms, submissions: list[Submission]) -> list[Submission]:
        """Finds each submission's student, and adds the students who handed in nothing."""
        if source.has_own_ids and source is not self.lms:
            raise InputError(
                f"{self._path} is from {self.lms.name.title()}, and the download from {source.name.title()}."
            )
        matches = source.match(submissions, self.roster)
        self.is_enrolled, self.is_anonymous = True, matches is None
        return submissions if matches is None else self.roster.enrol(matches, source.absent)

    def _find_column(self, wanted: str | None) -> int:
        header, candidates = self.table.header, list(self.layout.maxima)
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
        if len(chosen) == 1 and (chosen[0] in candidates or self.lms.name == "moodle"):
            return chosen[0]
        if not candidates:
            raise InputError(f"{self._path} has no column for an assignment. Create one, then export again.")
        problem = (
            "has several grade columns" if wanted is None else f"has no one grade column named {wanted!r}"
        )
        listing = "".join(f"\n  {header[column]}" for column in candidates)
        raise InputError(f"{self._path} {problem}. Choose one with COLUMN= or --column:{listing}")


def _open(path: Path) -> tuple[Table, Lms, Layout]:
    for tables in map(tables_in, read_sheets(path)):
        for lms, table in ((lms, table) for lms in KNOWN for table in tables):
            try:
                layout = lms.layout(table)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            if layout:
                table.require_whole()
                return table, lms, layout
    known = "".join(
        f"\n  {lms.name.title()}: {lms.gradebook_columns}" for lms in KNOWN if lms.gradebook_columns
    )
    raise InputError(f"{path} is not a gradebook that Agent Lab knows. It looks for these columns:{known}")
