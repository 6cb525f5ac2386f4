"""Chooses an edit that breaks a promise in the trial, or failing that, one that fails a check."""

import random
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from grader.api.commands import Course, Files, Runner, Step, StepResult, code_of
from steps.drills.edits import Edit, edits_in
from steps.drills.symptoms import symptom_of
from steps.trial.desk.part import PART
from steps.trial.examiner import Examiner
from steps.trial.troubles import Recipe

AGENT = "lab/agent.py"
ENOUGH_OBVIOUS = 4  # after so many, the search for a subtle bug ends
NOT_A_SLIP = ("NameError", "UnboundLocalError")  # an editor marks these before the code is ever run


@dataclass(frozen=True)
class Bug:
    files: Files  # with the bug in them
    file: str
    function: str
    edit: Edit
    step: int
    rule: str
    check: str  # the id of a check that it fails
    symptom: str
    steps: tuple[int, ...]  # those that passed before
    recipe: Recipe | None = None  # of the smallest day that shows it, if it breaks a promise


def agent_files(course: Course, files: Files) -> Files:
    """agent.py and the learner's own modules."""
    return {file: source for file, source in files.items() if file == AGENT or file not in course.files}


def check_begun_steps(runner: Runner, files: Files) -> dict[int, StepResult]:
    course = runner.course
    begun = [step for step in course.steps if step.file == AGENT and not course.is_untouched(step, files)]
    return {result.number: result for result in runner.check_rules(files, begun)} if begun else {}


def plant(
    runner: Runner, files: Files, step: Step, passing: list[Step], seed: str, tried: Callable[[], object]
) -> Bug | None:
    """`step` is one of `passing`. `tried` is called for each edit. The same inputs give the same bug."""
    numbers = tuple(each.number for each in passing)
    in_play = PART.steps_in_play(passing) if PART.foundation <= set(numbers) else frozenset()
    good_days = _good_days(runner, files, in_play, seed) if in_play else []
    harmless: list[Bug] = []
    obvious: list[Bug] = []  # they break so much that their author would have seen them at once
    for file, function, edit in _candidates(runner.course, files, step, random.Random(seed)):
        tried()
        edited = {**files, file: edit.source}
        [result] = runner.check_rules(edited, [step])
        if not _is_a_slip(result):
            continue
        failed = result.failed[0]
        symptom = f'A colleague: "My test of this fails: {failed.title}."'
        bug = Bug(edited, file, function, edit, step.number, failed.rule, failed.id, symptom, numbers)
        if not good_days:
            return bug
        bug = _with_its_harm(runner, files, bug, good_days, in_play, seed) or bug
        if bug.recipe and len(result.failed) <= len(result.checks) / 3:
            return bug
        (harmless if bug.recipe is None else obvious).append(bug)
        if len(obvious) == ENOUGH_OBVIOUS:
            break
    return next(iter(obvious + harmless), None)


def _candidates(
    course: Course, files: Files, step: Step, rng: random.Random
) -> Iterator[tuple[str, str, Edit]]:
    """Those in agent.py come before those in the learner's own modules."""
    found = {
        edit.source: (file, each.name, edit)
        for name in course.names_of(step)
        for file, each in code_of(course, files, step.file, name)
        for edit in edits_in(files[file], each)
    }
    yield from sorted(rng.sample(list(found.values()), len(found)), key=lambda each: each[0] != step.file)


def _is_a_slip(result: StepResult) -> bool:
    """The file still runs, and its runs end."""
    failures = [check.failure for check in result.failed if check.failure]
    return bool(failures) and all(
        failure.kind in ("wrong", "raised") and not any(name in failure.message for name in NOT_A_SLIP)
        for failure in failures
    )


def _good_days(
    runner: Runner, files: Files, steps: frozenset[int], seed: str, among: list[Recipe] | None = None
) -> list[Recipe]:
    """Those on which the code keeps every promise. A harm of the learner's own is no symptom of the bug."""
    with closing(runner.session(files, seed)) as session:
        examiner = Examiner(session, PART, steps)
        return [recipe for recipe in among or examiner.graded_recipes() if not examiner.findings(recipe)]


def _with_its_harm(
    runner: Runner, files: Files, bug: Bug, good_days: list[Recipe], steps: frozenset[int], seed: str
) -> Bug | None:
    with closing(runner.session(bug.files, seed)) as session:
        examiner = Examiner(session, PART, steps)

        def shows(recipe: Recipe) -> bool:
            return any(not each.is_cut_off for each in examiner.findings(recipe))

        recipe = next(filter(shows, good_days), None)
        if recipe is None:
            return None
        for name in reversed(recipe):
            smaller = tuple(each for each in recipe if each != name)
            recipe = smaller if shows(smaller) else recipe
        seen, findings = examiner.play(recipe)
    if not _good_days(runner, files, steps, seed, [recipe]):
        return None
    return replace(bug, symptom=symptom_of(findings[0], PART.build(recipe, seed), seen), recipe=recipe)
