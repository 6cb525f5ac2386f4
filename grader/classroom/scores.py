"""From checks to a score: weights, then lateness, then adjustments."""

import re
from dataclasses import dataclass, field

from grader.checking.outcomes import StepResult
from grader.classroom.course_file import Adjustment, CourseFile
from grader.classroom.downloads import Submission
from grader.course import Step


@dataclass
class Row:
    """One student's line of the grades."""

    submission: Submission
    results: list[StepResult]
    max_score: float
    points: dict[int, float] = field(default_factory=dict)
    days_late: int = 0
    late_penalty: float = 0
    adjustments: list[Adjustment] = field(default_factory=list)
    page: str = ""

    @property
    def score(self) -> float | None:
        if self.submission.status != "graded":
            return None
        changes = sum(adjustment.points for adjustment in self.adjustments) - self.late_penalty
        return round(max(sum(self.points.values()) + changes, 0), 2)

    @property
    def remarks(self) -> list[str]:
        """What moved the score, in words that the student can read too."""
        remarks = []
        if self.days_late:
            cost = f": -{number(self.late_penalty)} points" if self.late_penalty else ""
            remarks.append(f"{self.days_late} day{'s' * (self.days_late != 1)} late{cost}.")
        elif self.submission.marked_late:
            remarks.append("Marked late by the LMS, which gives no time. No penalty was applied.")
        for each in self.adjustments:
            applied = "" if self.score is not None else ", not applied"
            remarks.append(f"Adjusted by {each.points:+g}{applied}: {each.reason}")
        return remarks

    @property
    def note(self) -> str:
        return " ".join([*self.submission.notes, *self.remarks])


def mark(
    submission: Submission, results: list[StepResult], weights: dict[Step, float], settings: CourseFile
) -> Row:
    row = Row(submission, results, round(sum(weights.values()), 2))
    worth = {step.number: points for step, points in weights.items()}
    row.points = {result.number: result.points(worth[result.number]) for result in results}
    row.days_late = settings.days_late(submission.student, submission.time)
    row.late_penalty = round(sum(row.points.values()) * settings.late_percent(row.days_late) / 100, 2)
    row.adjustments = [each for each in settings.adjustments if each.student == submission.student]
    if cause := _one_cause_of_all(results):
        submission.notes.append(cause)
    return row


def name_pages(rows: list[Row]) -> None:
    """File names that are safe and distinct on any system, and that a link needs no escaping for."""
    taken = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}
    for row in rows:
        stem = name = re.sub(r"[^\w-]+", "_", row.submission.student)[:60].lstrip("-") or "student"
        copies = 1
        while name.casefold() in taken:
            copies += 1
            name = f"{stem}-{copies}"
        taken.add(name.casefold())
        row.page = f"feedback/{name}.html"


def number(value: float | None) -> str:
    """Up to two decimals, and blank for no score."""
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def _one_cause_of_all(results: list[StepResult]) -> str | None:
    """A file that does not even import earns 0, and may deserve a second look."""
    if not results or any(result.counted for result in results):
        return None
    failures = [check.failure for check in results[0].checks]
    if (first := failures[0]) and all(each and each.message == first.message for each in failures):
        return f"{first.message[:300]} ({first.where})"
    return None
