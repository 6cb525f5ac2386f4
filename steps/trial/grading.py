"""The trial's share of a grade. steps/course.toml names this module."""

from dataclasses import replace

from grader.api.commands import Checker, Step, StepResult
from steps.trial.blame import breach_of
from steps.trial.examiner import Examiner
from steps.trial.part import PROMISES, Part, parts_for


def examine(checker: Checker, steps: list[Step]) -> list[StepResult]:
    """The results of these steps' checks, with what the trial found added to them."""
    results = {step.number: checker.check_step(step) for step in steps}
    for part in parts_for(steps):
        results |= _with_promises(checker, part, steps)
    return list(results.values())


def _with_promises(checker: Checker, part: Part, graded: list[Step]) -> dict[int, StepResult]:
    examiner = Examiner(checker.session, part, part.steps_in_play(graded))
    breaches = [breach_of(each, examiner, checker) for each in examiner.examine(examiner.graded_recipes())]
    steps = [step for step in graded if step.number in examiner.steps]
    first_stage = max(part.foundation, default=0)

    results = {}
    for step in steps:
        # A promise can break before the first graded step. It is shown there, and costs nothing.
        own = [each for each in breaches if max(each.since, steps[0].number) == step.number]
        is_kept = all(each.since > max(step.number, first_stage) for each in breaches)
        is_begun = not checker.course.is_untouched(step, checker.session.files)
        results[step.number] = replace(
            checker.check_step(step),
            promises=list(PROMISES),
            breaches=own,
            is_harmless=is_kept and is_begun and examiner.is_complete,
        )
    return results
