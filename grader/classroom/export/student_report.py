"""What one student gets back: the score, the sum that gives it, and what failed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from grader.checking.outcomes import PUBLIC_SEED, Breach
from grader.classroom.export.feedback import StepFeedback, breaches_in, next_step, without_make
from grader.classroom.formats.text import number
from grader.classroom.record import Record, Row
from grader.course import Course

GRADERS_FAULT = "The grader had a fault of its own. This says nothing about your work."
NO_SCORE = {
    "missing": "No score yet: no file to grade",
    "ambiguous": "No score yet: it is not clear which file to grade",
}


@dataclass(frozen=True)
class SumLine:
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
    def sum_lines(self) -> list[SumLine]:
        row = self.row
        sum_lines = [
            SumLine(f"{s.step.number}. {s.step.title}", _out_of(s.score.points, s.score.worth), step=s)
            for s in self.steps
        ]
        changes = list(self._changes())
        if row.checks and changes:
            sum_lines.append(
                SumLine("All steps", _out_of(row.checks.subtotal, row.checks.maximum), is_sum=True)
            )
        if sum_lines or changes:
            sum_lines += [*changes, SumLine("Score", _out_of(row.score or 0, row.max_score), is_sum=True)]
        return sum_lines

    def _changes(self) -> Iterator[SumLine]:
        manual = {each.title: each for each in self.row.manual} if self.row.results else {}
        for line in self.row.lines:
            given = manual.pop(line.reason, None)
            points = _out_of(line.points, given.maximum) if given else number(line.points)
            yield SumLine(line.reason, "+" * (line.points > 0) + points)
        for each in manual.values():  # these add nothing, so they have no line
            yield SumLine(each.title + ": not entered yet" * (each.points is None), _out_of(0, each.maximum))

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
                + " Or tell them which of the files below to grade."
                * bool(who.unsettled)
            )
        if row.partners:
            remarks.append(f"You worked with {' and '.join(map(self.name_of, row.partners))}.")
        return list(filter(None, dict.fromkeys([*remarks, *row.remarks, next_step(self.steps)])))

    @property
    def breaches(self) -> list[Breach]:
        return breaches_in(self.steps)

    @property
    def footnote(self) -> str:
        footnote = without_make(self.steps)
        if footnote and self.record.seed != PUBLIC_SEED:
            return f"{footnote} Your own checks use other values than the ones here."
        return footnote


def _out_of(points: float, maximum: float) -> str:
    return f"{number(points)} / {number(maximum)}"
