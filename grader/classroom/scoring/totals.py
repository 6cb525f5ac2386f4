"""From checks to a score: the steps, broken promises, manual points, lateness, adjustments, an override."""

from datetime import datetime

from grader.checking.scoring import Score, Scoring, score
from grader.classroom.formats.text import number
from grader.classroom.reading.assignment import Assignment
from grader.classroom.record import Line, Row
from grader.terminal import counted


def score_row(row: Row, assignment: Assignment, scoring: Scoring) -> None:
    """Fills in the score, and the lines that add up to it."""
    if row.results:
        add_checks(row, score(row.results, assignment.worth, scoring))
        for manual in row.manual:
            _add(row, manual.points or 0, manual.title)
        _charge_lateness(row, assignment)
        for adjustment in row.adjustments:
            _add(row, adjustment.points, f"Adjustment: {adjustment.reason}")
        _add(row, max(-(row.score or 0), 0), "A score is never below 0")
    else:
        row.remarks += [
            f"Adjusted by {each.points:+g}, not applied: {each.reason}" for each in row.adjustments
        ]
    if row.override is not None:
        row.score = row.score or 0
        _add(row, row.override - row.score, f"The instructor set the score to {number(row.override)}")


def add_checks(row: Row, checks: Score) -> None:
    row.checks, row.score = checks, checks.subtotal
    row.points = {step.number: step.points for step in checks.steps.values()}
    _add(row, -checks.penalty, checks.penalty_note)


def _add(row: Row, points: float, reason: str) -> None:
    if points := round(points, 2):
        row.lines.append(Line(points, reason))
        row.score = round((row.score or 0) + points, 2)


def _charge_lateness(row: Row, assignment: Assignment) -> None:
    due, handed_in = row.due, row.submission.time
    if not due or not handed_in:
        row.remarks += ["The LMS marks this as late, and gives no time."] * row.submission.marked_late
        return
    row.days_late = assignment.days_late(handed_in, due)
    if not row.days_late:
        return
    row.remarks.append(_late_policy(assignment, assignment.local(due), assignment.local(handed_in)))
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


def _late_policy(assignment: Assignment, due: datetime, handed_in: datetime) -> str:
    deadline = assignment.deadline
    grace = f", with {deadline.grace_minutes:g} minutes of grace" * bool(deadline.grace_minutes)
    most = f", up to {deadline.max_percent:g}%" * (deadline.max_percent < 100)
    rate = f" Each late day that has begun costs {deadline.percent_per_day:g}% of the points earned{most}."
    times = f"It was due on {due:%d %B %Y at %H:%M %Z}{grace}, and came on {handed_in:%d %B %Y at %H:%M:%S}."
    return times + rate * bool(deadline.percent_per_day)
