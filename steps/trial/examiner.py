"""Plays days on a learner's files, and shrinks each broken promise to the smallest day that shows it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from grader.api import Observation
from grader.api.commands import GraderError, Session, Step, is_stub
from steps.trial.part import PROMISES, Finding, Part
from steps.trial.troubles import Recipe

KEPT_DAYS = 100  # for each broken promise, so that any number of days takes the same memory


@dataclass(frozen=True)
class Evidence:
    promise: str
    finding: Finding
    recipe: Recipe  # the smallest that shows it
    since: int  # the first step at which it shows


class Examiner:
    def __init__(self, session: Session, part: Part, steps: frozenset[int]) -> None:
        self.session, self.part, self.steps = session, part, steps
        self.is_complete = True  # no day was left out for want of time
        self._found: dict[tuple[Recipe, frozenset[int]], list[Finding]] = {}
        self._last_played: tuple[Step, frozenset[int]] | None = None

    def play(
        self, recipe: Recipe, steps: frozenset[int] | None = None, **options: Any
    ) -> tuple[Observation, list[Finding]]:
        """`options` are more inputs for the player."""
        steps = steps or self.steps
        day = self.part.build(recipe, self.session.seed)
        step, scenario, inputs = self.part.scenario(self.session.course, day, steps)
        if not self._last_played:
            self.session.begin_trial(step)
        elif self._last_played != (step, steps) or step != self.session.step:
            self.session.begin(step)  # a later step's endless loop must not shorten an earlier step's time
        self._last_played = step, steps
        if (failure := self.session.import_failure()) and step.number in self.part.foundation:
            where = failure.raised.where if failure.raised else None
            story = f"Your file cannot be imported. {failure.stopped.message if failure.stopped else ''}"
            return failure, [Finding("crash", story.strip(), where=where, cannot_run=True)]
        seen = self.session.run(scenario, {**inputs, **options})
        return seen, self._judge(day, seen, steps)

    def findings(self, recipe: Recipe, steps: frozenset[int] | None = None) -> list[Finding]:
        asked = (recipe, steps or self.steps)
        if asked not in self._found:
            self._found[asked] = self.play(*asked)[1]
        return self._found[asked]

    def graded_recipes(self) -> list[Recipe]:
        return self._within(self.part.graded_recipes(), self.steps)

    def examine(self, recipes: list[Recipe], more: Iterable[Recipe] = ()) -> list[Evidence]:
        """One piece of evidence for each broken promise. `more` may be any number of further days."""
        broken: dict[str, list[Recipe]] = {promise: [] for promise in PROMISES}

        def note(recipe: Recipe, findings: list[Finding]) -> None:
            for promise in PROMISES:
                if any(finding.breaks(promise) for finding in findings) and len(broken[promise]) < KEPT_DAYS:
                    broken[promise].append(recipe)
                    self._found[recipe, self.steps] = findings

        for recipe in recipes:
            note(recipe, self.findings(recipe))
            if any(finding.cannot_run for finding in self.findings(recipe)):
                break
        for recipe in more:
            note(recipe, self.play(recipe)[1])
        return [self._evidence(promise, days) for promise, days in broken.items() if days]

    def _evidence(self, promise: str, recipes: list[Recipe]) -> Evidence:
        """A promise breaks at a step if it breaks without the later steps, and also with them."""

        def shown(recipe: Recipe, steps: frozenset[int]) -> bool:
            return bool(self._breaking(promise, recipe, self.steps)) and any(
                each.breaks(promise) or each.is_cut_off for each in self.findings(recipe, steps)
            )

        *earlier_stages, steps = self._stages()
        recipe = min(recipes, key=len)
        for earlier in reversed(earlier_stages):
            candidates = self._within([recipe, *sorted(recipes, key=len)], earlier)
            if (found := next((each for each in candidates if shown(each, earlier)), None)) is None:
                break
            recipe, steps = found, earlier
        for name in reversed(recipe):
            smaller = tuple(each for each in recipe if each != name)
            recipe = smaller if shown(smaller, steps) else recipe
        return Evidence(promise, self._breaking(promise, recipe, self.steps)[0], recipe, max(steps))

    def _breaking(self, promise: str, recipe: Recipe, steps: frozenset[int]) -> list[Finding]:
        return [finding for finding in self.findings(recipe, steps) if finding.breaks(promise)]

    def _stages(self) -> list[frozenset[int]]:
        """The steps in play, as a learner has them after each step."""
        first = max(self.part.foundation, default=0)
        lasts = sorted(last for last in self.steps if last >= first)
        return [frozenset(step for step in self.steps if step <= last) for last in lasts]

    def _within(self, recipes: Iterable[Recipe], steps: frozenset[int]) -> list[Recipe]:
        return list(dict.fromkeys(self.part.troubles.within(recipe, steps) for recipe in recipes))

    def _judge(self, day: Any, seen: Observation, steps: frozenset[int]) -> list[Finding]:
        if seen.stopped and seen.stopped.kind == "not_run":
            self.is_complete = False
            return []
        if seen.raised and is_stub(seen.raised):
            story = seen.raised.message.partition(" Its lesson")[0]
            return [Finding("crash", story, where=seen.raised.where, cannot_run=True)]
        try:
            return self.part.judge(day, seen, steps)
        except (LookupError, TypeError, ValueError) as error:
            raise GraderError(f"The trial cannot judge a day: {type(error).__name__}: {error}") from error
