"""From checks to a score: the steps and their caps, manual points, lateness, adjustments, and an override."""

from grader.checking.scoring import Scoring, score
from grader.classroom.reading.assignment import Assignment
from grader.classroom.record import Line, Row

__all__ = ["Row", "counted", "number", "score_row"]


def score_row(row: Row, assignment: Assignment, scoring: Scoring) -> None:
    """Fills in the score, and the lines that add up to it."""
    if row.results:
        row.checks = score(row.results, assignment.worth, scoring)
        row.points = {step.number: step.points for step in row.checks.steps.values()}
        row.score = row.checks.subtotal
        _add(row, -row.checks.lost_to_cap, row.checks.cap_note)
        for manual in row.manual:
            _add(row, manual.points or 0, manual.title)
        _charge_lateness(row, assignment)
        for adjustment in row.adjustments:
            _add(row, adjustment.points, f"Adjustment: {adjustment.reason}")
        _add(row, max(-row.score, 0), "A score is never below 0")
    else:
        row.remarks += [
            f"Adjusted by {each.points:+g}, not applied: {each.reason}" for each in row.adjustments
        ]
    if row.override is not None:
        row.score = row.score or 0
        _add(row, row.override - row.score, f"The instructor set the score to {number(row.override)}")


def _add(row: Row, points: float, reason: str) -> None:
    if points := round(points, 2):
        row.lines.append(Line(points, reason))
        row.score = round((row.score or 0) + points, 2)


def _charge_lateness(row: Row, assignment: Assignment) -> None:
    if row.due and row.submission.time:
        row.days_late = assignment.days_late(row.submission.time, row.due)
    elif row.submission.marked_late:
        row.remarks.append("Marked late by the LMS, which gives no time, so no penalty was applied.")
    if not row.days_late:
        return
    lateness = f"{counted(row.days_late, 'day')} late"
    if row.slip_days_left:
        row.slip_days_used = min(row.days_late, row.slip_days_left)
        row.slip_days_left -= row.slip_days_used
        lateness += f", with {counted(row.slip_days_used, 'slip day')} used and {row.slip_days_left} left"
    percent = assignment.late_percent(row.days_late - row.slip_days_used)
    row.late_penalty = round((row.score or 0) * percent / 100, 2)
    _add(row, -row.late_penalty, lateness)
    if not row.late_penalty:
        row.remarks.append(f"{lateness}.")


def number(value: float | None) -> str:
    """Up to two decimals, and blank for no score."""
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
