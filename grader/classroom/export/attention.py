"""What needs a person: who, what happened, and what to do. It is worded for the instructor."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from grader.classroom.export.feedback import StepFeedback
from grader.classroom.formats.text import number
from grader.classroom.record import Flag, Row
from grader.terminal import counted

WHAT_HAPPENED = {
    "import": "The file cannot be imported",
    "raised": "One exception fails most checks",
    "stopped": "The code was stopped, for an endless loop or another limit",
}
WHAT_TO_DO = (
    "Open the student's page. If a small fix would earn the points, ask for a new file, "
    "or enter an override in the review sheet."
)


@dataclass(frozen=True)
class Attention:
    problem: str
    action: str
    rows: list[Row]


def attention_needed(students: Iterable[tuple[Row, list[StepFeedback]]]) -> list[Attention]:
    """Students with the same problem share an entry. Those who have the most to lose come first."""
    rows: dict[Flag, list[Row]] = defaultdict(list)
    for row, steps in students:
        for flag in dict.fromkeys([*row.flags, *_lost_steps(steps if row.override is None else [])]):
            rows[flag].append(row)
    entries = [Attention(flag.problem, flag.action, flagged) for flag, flagged in rows.items()]
    return sorted(entries, key=lambda entry: (fmean(map(_standing, entry.rows)), entry.problem))


def by_action(entries: list[Attention]) -> list[tuple[str, list[Attention]]]:
    """So that the page says each thing to do once."""
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.action].append(entry)
    return list(groups.items())


def _standing(row: Row) -> float:
    """Work that came in and has no score is below every score."""
    if row.score is None:
        return -1 if row.handed_in else 0
    return row.score


def _lost_steps(steps: list[StepFeedback]) -> Iterator[Flag]:
    for each in steps:
        for cause in each.verdict.causes:
            kind = cause.failure.kind
            fails_most = kind in WHAT_HAPPENED and 2 * len(cause.checks) > each.score.checks
            if (fails_most or kind == "stopped") and not cause.failure.earlier_step:
                lost = [
                    each,
                    *(other for other in steps if other.same_as == each.step.number and not other.complete),
                ]
                worth = counted(len(lost), "step") if lost[1:] else f"step {each.step.number}"
                points = number(sum(step.score.worth - step.score.points for step in lost))
                message = cause.failure.message.removeprefix(f"{cause.title}: ")
                detail = f"{message[:300]} ({cause.failure.where})".removesuffix(" ()")
                yield Flag(f"{WHAT_HAPPENED[kind]}: {points} points lost in {worth}. {detail}", WHAT_TO_DO)
                break
