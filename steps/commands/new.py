"""`agentlab new`: chooses which of the learner's files go into a project, and writes it."""

import os
import shlex
from pathlib import Path

from grader.api.commands import (
    Course,
    Files,
    InputError,
    Runner,
    Step,
    missing_requirement,
    program,
    say,
    say_command,
    write_whole,
)
from steps.project.contents import AGENT, package_name, project_files

NEEDED_STEPS = ("parse", "dispatch")  # the stubs of the other steps pass through, or are not called


def new(course: Course, folder: Path, is_coder: bool = False) -> None:
    files = course.working_copy()
    steps = [step for step in course.steps if step.file == AGENT or 1 < step.part <= (3 if is_coder else 2)]
    if AGENT not in files:
        raise InputError(f"{AGENT} is missing.")
    for step in steps:
        if step.name in NEEDED_STEPS and course.is_untouched(step, files):
            raise InputError(f"An agent cannot run without step {step.number}. See: {_lesson(step)}")

    # A half-written file could stop the whole project, and a stub cannot. agent.py has no such stand-in.
    unfinished = _unfinished(course, steps, files)
    if is_coder and (workspace := course.step("workspace")) in unfinished:
        raise InputError(f"A coding agent needs step {workspace.number} to pass. See: {_lesson(workspace)}")
    starter = course.starter()
    own_files = {step.file: (starter if step in unfinished else files)[step.file] for step in steps}
    own_files[AGENT] = files[AGENT]
    package = package_name(folder)
    _write(folder, project_files(course, package, own_files, unfinished, is_coder))

    say(f"Wrote the package {package} from your own code.")
    if in_agent := [step for step in unfinished if step.file == AGENT]:
        say((f"Your agent.py is copied as it is. It does not pass: {_named(in_agent)}.", "yellow"))
    if not any(step.name == "policy" for step in steps if step not in unfinished):
        say(("Until step 6 passes, a tool with a side effect may run with no approval.", "yellow"))
    if stubs := [step for step in unfinished if step.file != AGENT]:
        say(f"Not finished, so the project has their stubs: {_named(stubs)}.")
    if is_coder and course.step("approval") in unfinished:
        say(("Until step 23 passes, nobody can approve a command, so none runs.", "yellow"))
    say("docs/your-own-agent.md shows how to give it tools of your own.")
    say_command(
        "Begin with:", f"cd {shlex.quote(str(folder))} && python3 -m venv .venv && . .venv/bin/activate"
    )
    say_command("And then:  ", 'pip install --editable ".[dev]" && pytest')


def _unfinished(course: Course, steps: list[Step], files: Files) -> list[Step]:
    with Runner(course) as runner:

        def passes(step: Step) -> bool:
            if missing_requirement(step):  # it cannot be checked here, so the learner's work is kept
                return True
            [result] = runner.check(files, [step])
            return not any(check.at_fault for check in result.checks)

        return [step for step in steps if course.is_untouched(step, files) or not passes(step)]


def _write(folder: Path, members: Files) -> None:
    for name in sorted({name.partition("/")[0] for name in members}):
        if os.path.lexists(folder / name):
            raise InputError(f"{folder / name} exists already, and nothing was changed. Choose a new folder.")
    for name, content in members.items():
        write_whole(folder / name, content)


def _named(steps: list[Step]) -> str:
    return ", ".join(f"{step.number} {step.name}" for step in steps)


def _lesson(step: Step) -> str:
    return f"{program()} lesson {step.number}"
