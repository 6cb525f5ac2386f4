"""How one step's result looks in the terminal."""

import re

from grader.checking.outcomes import Outcome, StepResult
from grader.checking.scoring import score_step
from grader.checking.syllabus import read_syllabus
from grader.checking.verdict import Cause, verdict_on
from grader.course import Course, Files, Step
from grader.course.definitions import RULE, definitions_in
from grader.course.source_files import not_source
from grader.terminal import console, inert, program, say, say_command, say_labelled

INDENT = 7
LABEL_WIDTH = 10
PRINTED_LINES = 4
LISTED_CAUSES = 3
PASS, FAIL, UNKNOWN = ("✓", "green"), ("✗", "red"), ("·", "dim")
LABEL_STYLES = {"expected": "green", "actual": "red"}


def show_step(course: Course, result: StepResult, files: Files) -> None:
    """Only the first cause is shown in full, since it often leads to the rest."""
    step = course.step(result.number)
    say((f"Step {step.number}: {step.title}", "bold"))
    stage = _first_failing_stage(step, result)
    if stage:
        _show_stages(step, stage)
    say()
    if result.complete:
        say(PASS, f" All {len(result.checks)} checks pass.")
    elif problems := [text for file in step.files if (text := not_source(file, files.get(file, b"")))]:
        say_labelled(FAIL, problems[0], width=2)
    elif course.is_untouched(step, files):
        _show_task(course, step, files)
    else:
        _show_failures(course, result, stage)


def show_outcome(course: Course, step: Step, outcome: Outcome) -> None:
    causes = verdict_on(course, StepResult(step.number, [outcome]), read_syllabus(course).scoring).causes
    if not outcome.failure:
        say_labelled((f"✓ {outcome.rule}", "green"), outcome.title, width=INDENT, style="bold")
    for cause in causes:
        _show_cause(cause)
        if cause.harm:
            say((cause.harm, "yellow"), indent=INDENT)


def _first_failing_stage(step: Step, result: StepResult) -> int:
    """0 if the step has no stages, or passes. A check with no stage belongs to the last."""
    return min((check.stage or len(step.stages) for check in result.failed), default=0)


def _show_stages(step: Step, current: int) -> None:
    for number, title in enumerate(step.stages[:current], start=1):
        if number < current:
            say(PASS, (f" Stage {number} passes: {title}", "green"))
        else:
            say(UNKNOWN, f" Stage {number} of {len(step.stages)}: {title}")


def _show_failures(course: Course, result: StepResult, stage: int) -> None:
    step, syllabus = course.step(result.number), read_syllabus(course)
    due = [check for check in result.checks if (check.stage or len(step.stages)) <= stage or not stage]
    verdict = verdict_on(course, StepResult(step.number, due), syllabus.scoring)
    for cause in verdict.causes[:1]:
        _show_cause(cause)
        say()
    if others := verdict.causes[1:]:
        _list_causes(others)
        say()

    score = score_step(result, syllabus.worth.get(step.number, 0), syllabus.scoring)
    say(
        FAIL,
        f" {len(result.checks) - len(result.failed)} of {len(result.checks)} checks pass",
        f", and {verdict.not_run} did not run" if verdict.not_run else "",
        f". That earns {score.points:g} of {score.worth:g} points." if score.worth else ".",
    )
    if score.cap_note:
        say((score.cap_note, "yellow"), indent=2)
    say_command("Stuck?", f"{program()} hint {step.number}")


def _show_cause(cause: Cause) -> None:
    _heading(cause)
    say(cause.failure.message, indent=INDENT)
    for label, text in cause.details:
        shown = _last_lines(text) if label == "printed" else text
        say_labelled((label, LABEL_STYLES.get(label, "dim")), shown, INDENT, LABEL_WIDTH)
    for note in cause.notes:
        say((note, "yellow" if cause.failure.earlier_step else "dim"), indent=INDENT)
    _command(cause)


def _list_causes(causes: list[Cause]) -> None:
    for cause in causes[:LISTED_CAUSES]:
        _heading(cause)
        _command(cause)
    if rest := causes[LISTED_CAUSES:]:
        rules = ", ".join(dict.fromkeys(cause.rule for cause in rest if cause.rule))
        say((f"And {len(rest)} more" + (f", under {rules}." if rules else "."), "dim"), indent=INDENT)


def _heading(cause: Cause) -> None:
    say_labelled((f"✗ {cause.rule}", "red"), cause.title, width=INDENT, style="bold")


def _command(cause: Cause) -> None:
    if cause.command:
        label = "Start there:" if cause.failure.earlier_step else "See it:"
        say_command(label, f"{program()} {cause.command}", INDENT)


def _last_lines(output: str) -> str:
    """A few lines that each fit the screen, so that prints cannot bury the failure."""
    width = max(console.width - INDENT - LABEL_WIDTH, 20)
    lines = inert(output).expandtabs().splitlines()
    kept = [line if len(line) <= width else line[: width - 3] + "..." for line in lines[-PRINTED_LINES:]]
    skipped = len(lines) - len(kept)
    return "\n".join([f"[{skipped} earlier lines]", *kept] if skipped else kept)


def _show_task(course: Course, step: Step, files: Files) -> None:
    say(FAIL, f" Step {step.number} is not written yet. Fill in its TODO:")
    stubs = definitions_in(course.starter_path(step.file).read_bytes())
    for name in course.names_of(step):
        say()
        say((course.place_of(name, step, files), "cyan"), indent=2)
        first_stage = re.search(r"(?ms)^(Stage 1:.*?)\n\n(.*?)^Stage 2:", stubs[name].docstring)
        if first_stage:
            say(" ".join(first_stage[1].split()), indent=2)
        for number, text in RULE.findall(first_stage[2] if first_stage else stubs[name].docstring):
            say_labelled((number, "dim"), " ".join(text.split()), indent=2, width=5)
    say()
    say_command("Read first:", f"{program()} lesson {step.number}")
    say_command("Stuck?     ", f"{program()} hint {step.number}")
