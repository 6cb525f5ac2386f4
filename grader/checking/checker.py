"""Runs the checks of one submission, and charges each mistake to the step that has it."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from grader.checking.failures import explain
from grader.checking.outcomes import Failure, Outcome, StepResult
from grader.checking.session import Session
from grader.course import Course, Step
from grader.sandbox.observation import Observation

if TYPE_CHECKING:
    from grader.checking.suites import Check, Suites


@dataclass
class Checker:
    course: Course
    suites: "Suites"
    session: Session
    excuse: bool
    results: dict[int, StepResult] = field(default_factory=dict)

    def check_steps(self, steps: list[Step]) -> list[StepResult]:
        return [self.check_step(step, len(steps) - done) for done, step in enumerate(steps, start=1)]

    def check_step(self, step: Step, steps_after: int = 0) -> StepResult:
        if step.number not in self.results:
            self.session.begin(step, steps_after)
            checks = self.suites.checks(step)
            outcomes = [self._run(check) for check in checks]
            outcomes = self._blame_earlier_steps(step, checks, outcomes, steps_after)
            self.results[step.number] = StepResult(step.number, outcomes)
        return self.results[step.number]

    def check_one(self, step: Step, check: "Check") -> tuple[Outcome, list[Observation]]:
        self.session.begin(step)
        outcome, seen = self._run(check), self.session.seen
        return self._blame_earlier_steps(step, [check], [outcome])[0], seen

    def _run(self, check: "Check") -> Outcome:
        self.session.seen = []
        error = self.suites.run(check, self.session)
        return _outcome(check, explain(error, self.course, check.rule, self.session) if error else None)

    def _blame_earlier_steps(
        self, step: Step, checks: list["Check"], outcomes: list[Outcome], steps_after: int = 0
    ) -> list[Outcome]:
        """A check that also runs a broken earlier step is run again, with that step's double in its place."""
        uses = {
            check.id: check.uses
            for check, outcome in zip(checks, outcomes, strict=True)
            if self.excuse and outcome.failure and outcome.failure.kind != "import"
        }
        used = [
            each for each in self.course.steps if any(each.number in numbers for numbers in uses.values())
        ]
        broken = [each for each in used if any(o.at_fault for o in self.check_step(each, steps_after).checks)]
        if not broken:
            return outcomes
        self.session.begin(
            step, steps_after, doubles=tuple(each.number for each in broken if each.has_double)
        )
        judged = []
        for check, outcome in zip(checks, outcomes, strict=True):
            earlier = [each for each in broken if each.number in uses.get(check.id, ())]
            again = self._run(check) if any(each.has_double for each in earlier) else outcome
            if earlier and not again.failure:
                judged.append(_blamed(outcome, earlier[0].number, excused=True))
            elif no_double := next((each for each in earlier if not each.has_double), None):
                judged.append(_blamed(again, no_double.number, excused=False))
            else:
                judged.append(again)
        return [_excused_by_its_peers(outcome, judged) for outcome in judged]


def _excused_by_its_peers(outcome: Outcome, all_outcomes: list[Outcome]) -> Outcome:
    """Where the broken step has no double, the step's other checks of the same rule decide."""
    if not (outcome.failure and outcome.failure.earlier_step and outcome.at_fault):
        return outcome
    own = [each for each in all_outcomes if not (each.failure and each.failure.earlier_step)]
    peers = [each for each in own if each.rule == outcome.rule and (each.harm or not outcome.harm)]
    is_begun = any(each.shows_work and not each.failure for each in own)
    return _blamed(
        outcome, outcome.failure.earlier_step, is_begun and not any(each.failure for each in peers)
    )


def _blamed(outcome: Outcome, earlier_step: int, excused: bool) -> Outcome:
    assert outcome.failure
    return replace(outcome, failure=replace(outcome.failure, earlier_step=earlier_step, excused=excused))


def _outcome(check: "Check", failure: Failure | None) -> Outcome:
    return Outcome(
        id=check.id,
        rule=check.rule,
        title=check.title,
        failure=failure,
        stub_passes=check.stub_passes,
        constant_passes=check.constant_passes,
        harm=check.harm,
        hidden=check.hidden,
        stage=check.stage,
    )
