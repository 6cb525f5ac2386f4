"""Whether a course is sound: every stub earns nothing, the key earns everything, and nothing is missing."""

from collections.abc import Iterator

from grader.authoring.starters import require_fresh_starter
from grader.checking.outcomes import PUBLIC_SEED
from grader.checking.runner import Runner
from grader.course import Course, Step
from grader.errors import GraderError
from grader.terminal import say

HINTS = 3
SEEDS = (PUBLIC_SEED, "verify-1", "verify-2")


def verify(course: Course, steps: list[Step]) -> bool:
    require_fresh_starter(course)
    sound = True
    with Runner(course) as runner:
        for step in steps:
            faults = [*_missing_prose(step), *_faults_in_checks(runner, step)]
            say(("✗", "red") if faults else ("✓", "green"), f" Step {step.number}: {step.title}")
            for fault in faults:
                say(fault, indent=4)
            sound &= not faults
    return sound


def _missing_prose(step: Step) -> Iterator[str]:
    if not (step.folder / "lesson.md").is_file() or not step.lesson().strip():
        yield "lesson.md is missing or empty."
    count = len(step.hints()) if (step.folder / "hints.md").is_file() else 0
    if count != HINTS:
        yield f"hints.md needs {HINTS} hints, each under a `## ` heading, and has {count}."


def _faults_in_checks(runner: Runner, step: Step) -> Iterator[str]:
    course = runner.course
    earlier = [other.number for other in course.steps if other.number < step.number]
    try:
        cited = {check.rule for check in runner.suites.checks(step)}
        for rule in course.rules.values():
            if rule.step == step.number and rule.number not in cited:
                yield f"Rule {rule.number} has no check."

        runs = [(course.solved(), seed) for seed in SEEDS] + [
            (course.solved([*earlier, step.number]), SEEDS[0])
        ]
        for files, seed in runs:
            [result] = runner.check_rules(files, [step], seed)
            if result.failed:
                yield from (f"The key fails {c.id}: {c.failure.message}" for c in result.failed if c.failure)
                break

        [result] = runner.check(course.solved(), [step])
        if not any(check.shows_work for check in result.checks):
            yield "Every check is marked stub_passes or constant_passes, so even the key earns nothing."
        yield from (f"The key breaks the {each.promise} promise: {each.story}" for each in result.breaches)

        [result] = runner.check_rules(course.solved(earlier), [step])
        if result.complete:
            yield "The stub passes every check."
        for check in result.checks:
            if not check.failure and not check.stub_passes:
                yield f"The stub earns points from {check.id}. Make it stricter, or mark it stub_passes."
            elif check.failure and check.stub_passes:
                yield f"{check.id} is marked stub_passes, and the stub fails it."
    except GraderError as error:
        yield str(error)
