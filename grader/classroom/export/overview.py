"""The figures of the class page."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from grader.checking.outcomes import Breach
from grader.checking.verdict import Cause
from grader.classroom.copies.similarity import Match
from grader.classroom.export.feedback import StepFeedback, breaches_in
from grader.classroom.record import Record, Row

BANDS = 10


class Mistake(NamedTuple):
    """A student who broke a rule, and how."""

    row: Row
    cause: Cause


class BrokenPromise(NamedTuple):
    """The students who broke one promise through one rule, and the first one's story."""

    example: Breach
    rows: list[Row]


def histogram(rows: list[Row]) -> list[int]:
    """How many scores are in each tenth of the maximum, and last, how many reach the maximum."""
    shares = [row.score / row.max_score if row.max_score else 1 for row in rows if row.score is not None]
    counts = Counter(min(int(round(share * BANDS, 6)), BANDS) for share in shares)
    return [counts[band] for band in range(BANDS + 1)]


def broken_rules(students: Iterable[tuple[Row, list[StepFeedback]]]) -> list[tuple[str, list[Mistake]]]:
    """Each rule with who broke it, the most often broken first. One mistake counts once, for one rule."""
    mistakes: dict[str, list[Mistake]] = defaultdict(list)
    for row, steps in students:
        for step in steps:
            for rule in step.verdict.broken_rules:
                mistakes[rule].append(Mistake(row, next(c for c in step.verdict.causes if c.rule == rule)))
    return sorted(mistakes.items(), key=lambda item: (-len(item[1]), *map(int, item[0].split("."))))


def broken_promises(students: list[tuple[Row, list[StepFeedback]]]) -> dict[str, list[BrokenPromise]]:
    """For each promise, the ways in which steps that are begun broke it, the most common first."""
    ways: dict[tuple[str, int, str], BrokenPromise] = {}
    for row, steps in students:
        for breach in breaches_in([step for step in steps if step.begun]):
            way = ways.setdefault((breach.promise, breach.step, breach.rule), BrokenPromise(breach, []))
            way.rows.append(row)
    ranked = sorted(ways.values(), key=lambda way: (-len(way.rows), way.example.step))
    promises = dict.fromkeys(promise for row, _ in students for promise in row.promises)
    return {promise: [way for way in ranked if way.example.promise == promise] for promise in promises}


def tags(record: Record, people_to_see: set[str], similar: Collection[str]) -> dict[str, list[str]]:
    """For each student, the choices of the table's filter that show them."""
    changed = {change.student for change in record.changes if change.run == record.run}

    def tags_of(row: Row) -> list[str]:
        student = row.submission.student
        applies = {
            **{f"Breaks the {promise} promise": True for promise in row.broken_promises},
            "Changed by this regrade": student in changed,
            "Late": row.days_late or row.submission.marked_late,
            "Not final yet": row.waits_for,
            "Needs a person": student in people_to_see,
            "No score": row.score is None,
            "Similar work": student in similar,
        }
        return [tag for tag in applies if applies[tag]]

    return {row.submission.student: tags_of(row) for row in record.rows}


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
