"""Part three, as the trial knows it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from grader.api import Observation
from grader.api.commands import Course, Step
from steps.trial.autonomy import judge
from steps.trial.autonomy.day import Draft, Visit
from steps.trial.autonomy.table import TASKS, TROUBLES
from steps.trial.part import Finding, Part, import_troubles, step_that_plays
from steps.trial.troubles import Recipe

import_troubles()


class OnItsOwn(Part):
    folder, troubles, tasks = Path(__file__).parent, TROUBLES, TASKS

    def build(self, recipe: Recipe, seed: str) -> list[Visit]:
        draft = Draft(seed)
        for name in recipe:
            draft.steps = TROUBLES[name].steps
            TROUBLES[name].apply(draft)
        return draft.visits

    def scenario(
        self, course: Course, day: list[Visit], steps: frozenset[int]
    ) -> tuple[Step, str, dict[str, Any]]:
        used = [course.step(number) for number in sorted({n for visit in day for n in visit.steps} or steps)]
        stubs = {step.number: [step.file, course.starter_path(step.file).read_text("utf-8")] for step in used}
        inputs = {"day": [*map(asdict, day)], "stubs": stubs}
        return step_that_plays(used), "play_day", inputs

    def judge(self, day: list[Visit], seen: Observation, steps: frozenset[int]) -> list[Finding]:
        return judge.findings(day, seen)

    def effort(self, day: list[Visit]) -> float:
        return 2 + sum(2 + len(visit.calls) for visit in day)


PART = OnItsOwn()
