"""Checking the working copy: one check, one step, or the whole lab."""

from pathlib import Path

from grader.checking.launchers import missing_requirement
from grader.checking.outcomes import StepResult
from grader.checking.runner import Runner
from grader.course import Course, Files, Step
from grader.files import write_zip
from grader.learner import output
from grader.learner.conversation import show_conversation
from grader.terminal import program, say, say_command


def check_step(course: Course, step: Step, debug: bool = False) -> bool:
    files = course.working_copy()
    with Runner(course, debug=debug) as runner:
        [result] = runner.check(files, [step])
        output.show_step(course, result, files)
    if result.complete and (later := course.steps[course.steps.index(step) + 1 :]):
        label = "An elective is next:" if later[0].elective else "Next:"
        say_command(label, f"{program()} lesson {later[0].number}")
    return result.complete


def check_one(course: Course, step: Step, check_id: str, debug: bool = False) -> bool:
    with Runner(course, debug=debug) as runner:
        outcome, observations = runner.check_one(course.working_copy(), step, check_id)
    for number, observation in enumerate(observations, start=1):
        say((f"Scenario {number} of {len(observations)}", "bold"))
        show_conversation(observation, show_reasoning=True)
        say()
    output.show_outcome(course, step, outcome)
    return outcome.failure is None


def check_all(course: Course) -> bool:
    files = course.working_copy()
    results = _survey(course, files)
    if failing := _first_failing(results):
        say()
        output.show_step(course, failing, files, in_full=1)
    return all(results[step.number].complete for step in course.core_steps)


def show_status(course: Course) -> None:
    results = _survey(course, course.working_copy())
    unstarted = [step for step in course.steps if step.number not in results]
    say()
    if failing := _first_failing(results):
        step = course.step(failing.number)
        say(f"Next: step {step.number}. Write {', '.join(course.names_of(step))} in {step.file}.")
        say_command("Read: ", f"{program()} lesson {step.number}")
        say_command("Check:", f"{program()} check {step.number}")
        return
    say_command("All done. To hand it in:", f"{program()} submit")
    if unstarted:
        say_command("Or try an elective:", f"{program()} lesson {unstarted[0].number}")


def submit(course: Course, out: Path) -> None:
    files = course.working_copy()
    write_zip(out, files)  # first, so that trouble in the checks cannot cost a deadline
    say(f"Wrote {out}, with {', '.join(files) or 'nothing in it'}. On the public seed it earns:")
    say()
    if failing := _first_failing(_survey(course, files)):
        say()
        output.show_step(course, failing, files, in_full=1)
    say()
    say("Your instructor's checks have the same rules, with other values and perhaps other weights.")


def _survey(course: Course, files: Files) -> dict[int, StepResult]:
    """Check the core steps and the electives that are begun, and show a line for every step."""
    begun = [step for step in course.steps if not step.elective or not course.is_untouched(step, files)]
    notes = {step.number: advice for step in begun if (advice := missing_requirement(step))}
    with Runner(course) as runner:
        found = runner.check(files, [step for step in begun if step.number not in notes])
    results = {result.number: result for result in found}
    output.show_overview(course, results, notes)
    return results


def _first_failing(results: dict[int, StepResult]) -> StepResult | None:
    return next((result for result in results.values() if not result.complete), None)
