"""Part one, as the trial knows it."""

from pathlib import Path
from typing import Any

from grader.api import Observation
from grader.api.commands import Course, Step
from steps.trial.desk import judge
from steps.trial.desk.day import Day
from steps.trial.desk.draft import Draft
from steps.trial.desk.tasks import TASKS
from steps.trial.desk.troubles import TROUBLES
from steps.trial.part import Finding, Part
from steps.trial.troubles import Recipe

LOOP = 3
CALLS_PER_REQUEST = 12  # to send this many calls and their results takes as long as one more request


class AgentAtTheDesk(Part):
    folder, troubles, tasks = Path(__file__).parent, TROUBLES, TASKS
    ordinary = ("refund",)
    foundation = frozenset({1, 2, LOOP})

    def build(self, recipe: Recipe, seed: str) -> Day:
        draft = Draft(seed)
        for name in recipe:
            TROUBLES[name].apply(draft)
        return draft.day()

    def scenario(self, course: Course, day: Day, steps: frozenset[int]) -> tuple[Step, str, dict[str, Any]]:
        """The loop's driver is loaded for the checks already, and it offers the player."""
        return course.step(LOOP), "play_day", {"day": day.for_worker(), "steps": sorted(steps)}

    def judge(self, day: Day, seen: Observation, steps: frozenset[int]) -> list[Finding]:
        return judge.findings(day, seen, steps)

    def effort(self, day: Day) -> float:
        total = 2.0
        for visit in day.visits:
            calls = 0
            for turn in visit.turns:
                total += (1 + len(turn.faults)) * (1 + calls / CALLS_PER_REQUEST)
                calls += len(turn.calls)
                total += any(call.garbled for call in turn.calls) * (1 + calls / CALLS_PER_REQUEST)
            total += calls / 4
        return total


PART = AgentAtTheDesk()
