"""What people decided in review sheets. Decisions are only ever added, so the log is also their history.

Each row of a sheet has a stamp, which names the work, the score and the decisions that the row was
written with. Only a cell that differs from those is a decision. So each TA can have a whole copy of the
sheet, and a copy that is out of date undoes nobody's work.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from grader.classroom.formats.text import number
from grader.classroom.reading.class_list import ClassList
from grader.classroom.record import Decision
from grader.errors import InputError

COMMENT, OVERRIDE, FILE, PARTNER, CONFIRM = "comment", "override", "file", "partner", "confirm"
FIXED_COLUMNS = (COMMENT, OVERRIDE, FILE, PARTNER)  # the others hold manual points
STAMP = re.compile(r"v\d-(?P<version>\w*)(?:-(?P<score>[\d.]*))?-\w+")  # those of 2.0 have no score
VERSION_CHARS = 10
SHOWN_PROBLEMS = 20


@dataclass(frozen=True)
class SheetRow:
    sheet: Path
    place: str
    student: str  # as typed
    stamp: str
    values: dict[str, str]  # by column. A manual column goes by its title
    score: str | None = None  # None where the sheet has no such column


class DecisionLog:
    def __init__(self, decisions: Iterable[Decision]) -> None:
        self.decisions: list[Decision] = []
        self.notices: list[str] = []
        self._of_student: dict[str, list[Decision]] = defaultdict(list)
        for decision in decisions:
            self._add(decision)

    @property
    def students(self) -> list[str]:
        return list(self._of_student)

    def current(self, student: str) -> dict[str, Decision]:
        return _in_force(self._of_student.get(student, []))

    def values(self, student: str) -> dict[str, str]:
        return {column: decision.value for column, decision in self.current(student).items()}

    def outdated(self, student: str, versions: Iterable[str]) -> list[str]:
        """The columns that were decided on other work than these versions."""
        known = {version[:VERSION_CHARS] for version in versions}
        decisions = self.current(student).values()
        return [each.column for each in decisions if each.column != PARTNER and each.version not in known]

    def stamp(self, student: str, version: str, score: float | None) -> str:
        return f"v2-{version[:VERSION_CHARS]}-{number(score)}-{_digest(self._of_student.get(student, []))}"

    def decide(self, student: str, column: str, value: str, version: str, run: int, sheet: str) -> None:
        if value != self.values(student).get(column, ""):
            self._add(Decision(student, column, value, version[:VERSION_CHARS], run, sheet, ""))

    def take(
        self,
        rows: list[SheetRow],
        class_list: ClassList,
        maxima: dict[str, float],
        scores: dict[str, set[str]],
        run: int,
    ) -> None:
        """Adds the sheets' new decisions. Raises InputError, with every problem, if any cannot be taken.

        `scores` has all that each student has had, for a row whose stamp does not say.
        """
        edits = [(decision, row) for row in rows for decision in self._edits(row, class_list, run)]
        problems = [*_changed_scores(rows, class_list, scores), *self._problems(edits, class_list, maxima)]
        if problems := list(dict.fromkeys(problems)):
            raise InputError("\n".join([*problems[:SHOWN_PROBLEMS], "Nothing was changed."]))
        for decision, row in edits:
            self._note_if_unseen(decision, row)
            self._add(decision)

    def _edits(self, row: SheetRow, class_list: ClassList, run: int) -> Iterator[Decision]:
        student = class_list.find(row.student) or row.student
        log, shown = self._of_student.get(student, []), self._shown(row, student)
        # The same sheet may be given to every regrade, and must not undo what was decided after it.
        taken = {d.column: d for d in log if (Path(d.sheet).name, d.stamp) == (row.sheet.name, row.stamp)}
        stamp, submission = STAMP.fullmatch(row.stamp), class_list.submissions.get(student)
        version = stamp["version"] if stamp else submission.version[:VERSION_CHARS] if submission else ""
        for column, value in row.values.items():
            known = taken.get(column) or shown.get(column)
            if value == (known.value if known else ""):
                continue
            if value or column in shown:
                yield Decision(student, column, value, version, run, str(row.sheet), row.stamp)
            elif known and known.sheet == str(row.sheet) and self.values(student).get(column) == known.value:
                # Another TA's sheet may have been saved over the first, so the blank removes nothing.
                self.notices.append(
                    f"{row.place}: {column} is now blank, but {known.value!r} still counts. "
                    "To remove it, clear it in the newest review sheet."
                )

    def _problems(
        self, edits: list[tuple[Decision, SheetRow]], class_list: ClassList, maxima: dict[str, float]
    ) -> Iterator[str]:
        first: dict[tuple[str, str], tuple[str, SheetRow]] = {}
        for decision, row in edits:
            student, column, value = decision.student, decision.column, decision.value
            first_value, first_row = first.setdefault((student, column), (value, row))
            if student not in class_list.submissions and student not in self._of_student:
                yield f"{row.place}: {row.student!r} fits no one student."
            elif value and column in maxima and float(value) > maxima[column]:
                yield f"{row.place}: {column} is {value}, over its maximum of {maxima[column]:g}."
            elif value != first_value and column != CONFIRM:
                yield (
                    f"{row.place}: {column} for {student} is {value!r}, but {first_row.place} has "
                    f"{first_value!r}. Make them agree."
                )

    def _shown(self, row: SheetRow, student: str) -> dict[str, Decision]:
        """The decisions that the row was written with."""
        log = self._of_student.get(student, [])
        starts = (log[:count] for count in range(len(log) + 1))
        return _in_force(next((start for start in starts if row.stamp.endswith(_digest(start))), []))

    def _note_if_unseen(self, decision: Decision, row: SheetRow) -> None:
        replaced = self.current(decision.student).get(decision.column)
        if not replaced or replaced.value == decision.value:
            return
        if replaced != self._shown(row, decision.student).get(decision.column):
            self.notices.append(
                f"{decision.student}: {decision.column} is now {decision.value!r} from {decision.sheet}, "
                f"in place of {replaced.value!r} from {replaced.sheet}."
            )

    def _add(self, decision: Decision) -> None:
        self.decisions.append(decision)
        self._of_student[decision.student].append(decision)


def _changed_scores(
    rows: list[SheetRow], class_list: ClassList, scores: dict[str, set[str]]
) -> Iterator[str]:
    for row in rows:
        stamp = STAMP.fullmatch(row.stamp)
        if stamp and stamp["score"] is not None:
            written, advice = {stamp["score"]}, f"Put back {stamp['score'] or 'the blank'}."
        elif stamp and not scores:
            continue
        else:
            written, advice = {"", *scores.get(class_list.find(row.student) or "", ())}, "Leave it blank."
        if row.score is not None and row.score not in written | {row.values.get(OVERRIDE) or None}:
            yield (
                f"{row.place}: the score of {row.student} was changed to {row.score!r}, and that column "
                f"decides nothing. {advice} To set a score, type it under `{OVERRIDE}`."
            )


def _in_force(log: list[Decision]) -> dict[str, Decision]:
    current: dict[str, Decision] = {}
    for decision in log:
        if decision.column != CONFIRM:
            current[decision.column] = decision
        elif decision.value.casefold() not in ("no", "n", "false", "0"):
            current = {column: replace(each, version=decision.version) for column, each in current.items()}
    return {column: decision for column, decision in current.items() if decision.value}


def _digest(log: list[Decision]) -> str:
    facts = [(each.student, each.column, each.value) for each in log]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:8]
