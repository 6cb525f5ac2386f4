"""How one step's result looks in the terminal."""

from grader.checking.outcomes import Outcome, StepResult
from grader.checking.syllabus import read_syllabus
from grader.checking.verdict import Cause, verdict_on
from grader.course import Course, Files, Step
from grader.course.source_files import not_source
from grader.learner.task import show_task, stages_passed, without_unwritten_stages
from grader.terminal import console, inert, note_progress, program, say, say_command, say_labelled

INDENT = 7
LABEL_WIDTH = 10
PRINTED_LINES = 3
LISTED_CAUSES = 3
PASS, FAIL = ("✓", "green"), ("✗", "red")
LABEL_STYLES = {"expected": "green", "actual": "red"}


def show_step(course: Course, result: StepResult, files: Files) -> None:
    """Only the first cause is shown in full, since it often leads to the rest."""
    step = course.step(result.number)
    say((f"Step {step.number}: {step.title}", "bold"))
    note_progress(step.number, len(result.checks) - len(result.failed), len(result.checks))
    stage, begun = stages_passed(step, result) + 1, without_unwritten_stages(course, result, files)
    for number, title in enumerate(step.stages[: stage - 1], start=1):
        say(PASS, (f" Stage {number} of {len(step.stages)} passes: {title}", "bold green"))
    say()
    if result.complete:
        say(PASS, f" All {len(result.checks)} checks pass.")
    elif problems := [text for file in step.files if (text := not_source(file, files.get(file, b"")))]:
        say_labelled(FAIL, problems[0], width=2)
    elif course.is_untouched(step, files):
        say(FAIL, f" Step {step.number} is not written yet. Fill in its TODO:")
        show_task(course, step, files, stage)
    elif begun.complete:
        say(FAIL, f" Stage {stage} is next.")
        show_task(course, step, files, stage)
        first = next((check for check in result.failed if check.stage == stage), result.failed[0])
        say_command("Written it?", f"{program()} check {step.number} --only {first.id}")
    else:
        _show_failures(course, result, begun)


def show_outcome(course: Course, step: Step, outcome: Outcome) -> None:
    causes = verdict_on(course, StepResult(step.number, [outcome]), read_syllabus(course).scoring).causes
    if not outcome.failure:
        say_labelled((f"✓ {outcome.rule}", "green"), outcome.title, width=INDENT, style="bold")
    for cause in causes:
        _show_cause(cause)
        if cause.harm:
            say((cause.harm, "yellow"), indent=INDENT)


def _show_failures(course: Course, result: StepResult, begun: StepResult) -> None:
    step, verdict = course.step(result.number), verdict_on(course, begun, read_syllabus(course).scoring)
    for cause in verdict.causes[:1]:
        _show_cause(cause)
        say()

    say(
        FAIL,
        f" {len(result.checks) - len(result.failed)} of {len(result.checks)} checks pass",
        f", and {verdict.not_run} did not run" if verdict.not_run else "",
        ".",
    )
    if others := verdict.causes[1:]:
        say()
        _list_causes(others)
    say_command("Stuck?", f"{program()} hint {step.number}")


def _show_cause(cause: Cause) -> None:
    say_labelled((f"✗ {cause.rule}", "red"), cause.title, width=INDENT, style="bold")
    say(cause.failure.message, indent=INDENT)
    for label, text in cause.details:
        shown = _last_lines(text) if label == "printed" else text
        say_labelled((label, LABEL_STYLES.get(label, "dim")), shown, INDENT, LABEL_WIDTH)
    for note in cause.notes:
        say((note, "yellow" if cause.failure.earlier_step else "dim"), indent=INDENT)
    if cause.command:
        label = "Start there:" if cause.failure.earlier_step else "See it:"
        say_command(label, f"{program()} {cause.command}", INDENT)


def _list_causes(causes: list[Cause]) -> None:
    for cause in causes[:LISTED_CAUSES]:
        option = cause.command.partition(f"check {cause.step} ")[2]
        title = f"{cause.title} ({option})" if option else cause.title
        say_labelled((f"✗ {cause.rule}", "red"), title, width=INDENT)
    if rest := causes[LISTED_CAUSES:]:
        rules = ", ".join(dict.fromkeys(cause.rule for cause in rest if cause.rule))
        say((f"And {len(rest)} more" + (f", under {rules}." if rules else "."), "dim"), indent=INDENT)


def _last_lines(output: str) -> str:
    """A few lines that each fit the screen, so that prints cannot bury the failure."""
    width = max(console.width - INDENT - LABEL_WIDTH, 20)
    lines = inert(output).expandtabs().splitlines()
    kept = [line if len(line) <= width else line[: width - 3] + "..." for line in lines[-PRINTED_LINES:]]
    return "\n".join(["[earlier lines left out]", *kept] if len(kept) < len(lines) else kept)
