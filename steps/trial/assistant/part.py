"""Part two, as the trial knows it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from grader.api import Observation
from grader.api.commands import Course, Step
from steps.trial.assistant import judge
from steps.trial.assistant.day import Visit
from steps.trial.assistant.draft import Draft
from steps.trial.assistant.table import TASKS, TROUBLES
from steps.trial.part import Finding, Part, import_troubles, step_that_plays
from steps.trial.troubles import Recipe

import_troubles()


class WholeAssistant(Part):
    folder, troubles, tasks = Path(__file__).parent, TROUBLES, TASKS

    def build(self, recipe: Recipe, seed: str) -> list[Visit]:
        draft = Draft(seed)
        for name in recipe:
            draft.steps = TROUBLES[name].steps
            TROUBLES[name].apply(draft)
        return draft.day()

    def scenario(
        self, course: Course, day: list[Visit], steps: frozenset[int]
    ) -> tuple[Step, str, dict[str, Any]]:
        used = [course.step(number) for number in sorted({n for visit in day for n in visit.steps} or steps)]
        return step_that_plays(used), "play_day", {"day": [*map(asdict, day)]}

    def judge(self, day: list[Visit], seen: Observation, steps: frozenset[int]) -> list[Finding]:
        return judge.findings(day, seen)

    def effort(self, day: list[Visit]) -> float:
        return 2 + sum(2 + len(turn.attempts) for visit in day for turn in visit.turns)


PART = WholeAssistant()
