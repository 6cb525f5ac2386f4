"""Checking the working copy: one check, one step, or the whole lab."""

from datetime import datetime, timezone
from pathlib import Path

from grader.checking.outcomes import StepResult
from grader.checking.runner import Runner
from grader.checking.syllabus import read_syllabus
from grader.course import Course, Files, Step
from grader.course.requirements import missing_requirement
from grader.course.source_files import not_source
from grader.files import write_zip
from grader.learner import output
from grader.learner.conversation import show_conversation
from grader.learner.overview import (
    Results,
    required_steps,
    show_last_screen,
    show_overview,
    show_what_is_next,
)
from grader.learner.promises import show_trial_so_far
from grader.terminal import program, say, say_command


def check_step(course: Course, step: Step, debug: bool = False) -> bool:
    files = course.working_copy()
    with Runner(course, debug=debug) as runner:
        [result] = runner.check_rules(files, [step])
        output.show_step(course, result, files)
        if debug:  # the trial would stop at the learner's breakpoints too
            return result.complete
        passed = show_trial_so_far(runner, files, result) and result.complete
        if passed:
            _show_what_follows(runner, files, step)
    return passed


def check_one(course: Course, step: Step, check_id: str, debug: bool = False) -> bool:
    with Runner(course, debug=debug) as runner:
        outcome, observations = runner.check_one(course.working_copy(), step, check_id)
    for number, observation in enumerate(observations, start=1):
        say((f"Scenario {number} of {len(observations)}", "bold"))
        show_conversation(observation, show_reasoning=True)
        say()
    output.show_outcome(course, step, outcome)
    return outcome.failure is None


def check_all(course: Course, only_due: bool = False) -> bool:
    """Whether the required steps pass. With `only_due`, only those whose deadline has passed count."""
    files = course.working_copy()
    with Runner(course) as runner:
        results = _check_and_list(runner, files)
        say()
        if failing := _first_failing(results):
            output.show_step(course, failing, files)
        elif _all_pass(required_steps(course), results):
            show_last_screen(runner, files)
    return _all_pass(_due_steps(course, files) if only_due else required_steps(course), results)


def show_status(course: Course) -> None:
    with Runner(course) as runner:
        results = _check_and_list(runner, course.working_copy())
    say()
    if failing := _first_failing(results):
        step = course.step(failing.number)
        say(f"Next: step {step.number}. Write {', '.join(course.names_of(step))} in {step.file}.")
        say_command("Read: ", f"{program()} lesson {step.number}")
        say_command("Check:", f"{program()} check {step.number}")
    elif _all_pass(required_steps(course), results):
        say("All done.")
        if "trial" in course.settings.commands:
            say_command("See your agent at work:", f"{program()} trial")
        show_what_is_next(course)


def submit(course: Course, out: Path) -> None:
    files = course.working_copy()
    write_zip(out, files)  # first, so that trouble in the checks cannot cost a deadline
    say(f"Wrote {out}, with {_names_in(course, files)}. On the public seed it earns:")
    say()
    with Runner(course) as runner:
        failing = _first_failing(_check_and_list(runner, files))
    if failing:
        say()
        output.show_step(course, failing, files)
    say()
    say("Your instructor's checks have the same rules, with other values and perhaps other weights.")


def _names_in(course: Course, files: Files) -> str:
    """The files that have work in them, and a count of the rest."""
    starter = course.starter()
    changed = [file for file, source in files.items() if source != starter.get(file)]
    unchanged = [f"{len(files) - len(changed)} unchanged files"] if len(changed) < len(files) else []
    return " and ".join(filter(None, [", ".join(changed), *unchanged])) or "nothing in it"


def _show_what_follows(runner: Runner, files: Files, step: Step) -> None:
    course, required = runner.course, required_steps(runner.course)
    if step == required[-1]:
        earlier = [other for other in required[:-1] if not missing_requirement(other)]
        results = runner.check_rules(files, earlier) if earlier else []
        if failing := next((result for result in results if not result.complete), None):
            say_command("An earlier step does not pass yet:", f"{program()} check {failing.number}")
        else:
            say()
            show_last_screen(runner, files)
    elif later := [s for s in (required if step in required else course.steps) if s.number > step.number]:
        say_command("Next:", f"{program()} lesson {later[0].number}")
    else:
        show_what_is_next(course)


def _check_and_list(runner: Runner, files: Files) -> Results:
    results = show_overview(runner, files)
    for problem in filter(None, (not_source(file, source) for file, source in files.items())):
        say((problem, "red"))
    return results


def _due_steps(course: Course, files: Files) -> list[Step]:
    """In a course with no deadlines, a step is due once it is begun."""
    syllabus = read_syllabus(course)
    if any(milestone.due for milestone in syllabus.milestones):
        return [course.step(number) for number in syllabus.due_steps(datetime.now(timezone.utc))]
    return [step for step in required_steps(course) if not course.is_untouched(step, files)]


def _all_pass(steps: list[Step], results: Results) -> bool:
    at_fault = {breach.step for result in results.values() for breach in result.breaches}
    passed = {number for number, result in results.items() if result.complete} - at_fault
    return all(step.number in passed for step in steps)


def _first_failing(results: Results) -> StepResult | None:
    return next((result for result in results.values() if not result.complete), None)
