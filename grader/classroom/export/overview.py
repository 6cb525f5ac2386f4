"""The figures of the class page."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from grader.checking.scoring import Score
from grader.checking.verdict import Cause
from grader.classroom.copies.similarity import Match
from grader.classroom.export.feedback import StepFeedback
from grader.classroom.record import Record, Row

BANDS = 10


class Breach(NamedTuple):
    """A student who broke a rule, and how."""

    row: Row
    cause: Cause


def histogram(rows: list[Row]) -> list[int]:
    """How many scores are in each tenth of the maximum, and last, how many reach the maximum."""
    shares = [row.score / row.max_score if row.max_score else 1 for row in rows if row.score is not None]
    counts = Counter(min(int(round(share * BANDS, 6)), BANDS) for share in shares)
    return [counts[band] for band in range(BANDS + 1)]


def broken_rules(students: Iterable[tuple[Row, list[StepFeedback]]]) -> list[tuple[str, list[Breach]]]:
    """Each rule with who broke it, the most often broken first. One mistake counts once, for one rule."""
    breaches: dict[str, list[Breach]] = defaultdict(list)
    for row, steps in students:
        for step in steps:
            for rule in step.verdict.broken_rules:
                breaches[rule].append(Breach(row, next(c for c in step.verdict.causes if c.rule == rule)))
    return sorted(breaches.items(), key=lambda item: (-len(item[1]), *map(int, item[0].split("."))))


def tags(record: Record, people_to_see: set[str], similar: set[str]) -> dict[str, list[str]]:
    """For each student, the choices of the table's filter that show them."""
    changed = {change.student for change in record.changes if change.run == record.run}

    def tags_of(row: Row) -> list[str]:
        student = row.submission.student
        applies = {
            "Capped": row.checks is not None and _is_capped(row.checks),
            "Changed by this regrade": student in changed,
            "Late": row.days_late or row.submission.marked_late,
            "Manual points to enter": row.score is not None and row.final_score is None,
            "Needs a person": student in people_to_see,
            "No score": row.score is None,
            "Similar work": student in similar,
        }
        return [tag for tag in applies if applies[tag]]

    return {row.submission.student: tags_of(row) for row in record.rows}


def _is_capped(score: Score) -> bool:
    return bool(score.lost_to_cap) or any(step.points < step.earned for step in score.steps.values())


def by_steps(matches: list[Match]) -> list[tuple[list[int], list[Match]]]:
    """So that twenty students who pasted the whole key take one row."""
    groups = defaultdict(list)
    for match in matches:
        groups[tuple(match.steps)].append(match)
    return [(list(steps), groups[steps]) for steps in sorted(groups, key=lambda steps: (-len(steps), steps))]


def steps_in_words(numbers: list[int]) -> str:
    """Such as "Steps 1 to 3, 5, 6"."""
    runs: list[list[int]] = []
    for each in numbers:
        if runs and runs[-1][-1] == each - 1:
            runs[-1].append(each)
        else:
            runs.append([each])
    parts = [f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs]
    return f"Step{'s' * (len(numbers) > 1)} {', '.join(parts)}" if numbers else "The whole file"
