"""What one student gets back: the score, the sum that gives it, and what failed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from grader.checking.outcomes import PUBLIC_SEED
from grader.classroom.export.feedback import StepFeedback, without_make
from grader.classroom.record import Record, Row
from grader.classroom.scoring.scores import number
from grader.course import Course

GRADERS_FAULT = "The grader had a fault of its own. This says nothing about your work."
NO_SCORE = {
    "missing": "No score yet: no file to grade",
    "ambiguous": "No score yet: it is not clear which file to grade",
}


@dataclass(frozen=True)
class Entry:
    """A line of the sum."""

    label: str
    points: str
    step: StepFeedback | None = None
    is_sum: bool = False


@dataclass(frozen=True)
class StudentReport:
    course: Course
    record: Record
    row: Row
    steps: list[StepFeedback]
    name_of: Callable[[str], str]

    @property
    def subtitle(self) -> str:
        who = self.row.submission
        student = f"student {who.student}" if who.name and who.name != who.student else ""
        return ", ".join(filter(None, [self.record.title, self.record.milestone, student, who.section]))

    @property
    def headline(self) -> str:
        row = self.row
        if row.score is None:
            return NO_SCORE.get(row.submission.status, "No score yet")
        return f"{number(row.score)} / {number(row.max_score)}{' so far' * (row.final_score is None)}"

    @property
    def entries(self) -> list[Entry]:
        row = self.row
        entries = [
            Entry(f"{s.step.number}. {s.step.title}", _out_of(s.score.points, s.score.worth), step=s)
            for s in self.steps
        ]
        changes = list(self._changes())
        if row.checks and changes:
            entries.append(Entry("All steps", _out_of(row.checks.subtotal, row.checks.maximum), is_sum=True))
        if entries or changes:
            entries += [*changes, Entry("Score", _out_of(row.score or 0, row.max_score), is_sum=True)]
        return entries

    def _changes(self) -> Iterator[Entry]:
        manual = {each.title: each for each in self.row.manual} if self.row.results else {}
        for line in self.row.lines:
            given = manual.pop(line.reason, None)
            points = _out_of(line.points, given.maximum) if given else number(line.points)
            yield Entry(line.reason, "+" * (line.points > 0) + points)
        for each in manual.values():  # these add nothing, so they have no line
            yield Entry(each.title + ": not entered yet" * (each.points is None), _out_of(0, each.maximum))

    @property
    def remarks(self) -> list[str]:
        row, who = self.row, self.row.submission
        remarks = [GRADERS_FAULT] if who.status == "error" else [*who.notes]
        if who.status in NO_SCORE:
            files = dict.fromkeys(self.course.step(step.number).file for step in self.record.steps)
            remarks.append(
                f"Hand in `{'` and `'.join(files)}` from your lab, with no change of name. "
                "Or run `make submit`, and hand in the zip that it writes. "
                "If you think that you have done this, ask your instructor."
            )
        if row.partners:
            remarks.append(f"You worked with {' and '.join(map(self.name_of, row.partners))}.")
        regrades = [c for c in self.record.changes if c.student == who.student and c.old is not None]
        if regrades and row.score is not None:
            remarks.append(
                f"An earlier grading gave {number(regrades[-1].old)}. What changed: {regrades[-1].why}."
            )
        return list(dict.fromkeys([*remarks, *row.remarks]))

    @property
    def footnote(self) -> str:
        footnote = without_make(self.steps)
        if footnote and self.record.seed != PUBLIC_SEED:
            return f"{footnote} Your own checks use other values than the ones here."
        return footnote


def _out_of(points: float, maximum: float) -> str:
    return f"{number(points)} / {number(maximum)}"
