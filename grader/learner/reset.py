"""`reset` and `solve`: rewrite one step in a learner's file, with a backup."""

import re
from itertools import count
from pathlib import Path

import click

from grader.course import Course, Step
from grader.course.definitions import syntax_error_in
from grader.course.source_files import not_source
from grader.course.transplant import changed_names, transplant
from grader.errors import InputError
from grader.files import write_whole
from grader.terminal import say


def rewrite_step(course: Course, step: Step, solve: bool, ask: bool) -> None:
    source = "the answer key's code" if solve else "the stubs"
    if solve:
        course.require_key()
    if ask:
        click.confirm(f"Replace {', '.join(course.names_of(step))} in {step.file} with {source}?", abort=True)
    before = course.working_copy().get(step.file)  # read after the question, in case of a save meanwhile
    try:
        after = rewritten(course, step, before, solve)
    except InputError as error:
        raise InputError(f"Nothing was changed in {step.file}. {error}") from None
    if after == before:
        say(f"Step {step.number} is like that already. Nothing was changed.")
        return
    if before is not None:
        say(f"Your file as it was: {_back_up(course, step, before).relative_to(course.root)}")
    write_whole(course.root / step.file, after)
    say(f"{step.file} now has {source} for step {step.number}.")
    if left := syntax_error_in(after):
        say(f"The rest was left as it was, and line {left.lineno} has a syntax error: {left.msg}.")


def rewritten(course: Course, step: Step, mine: bytes | None, solve: bool) -> bytes:
    """The learner's file, with the step's stubs or its answer."""
    starter = course.starter()[step.file]
    solved = course.solved([step.number])[step.file] if course.has_key else starter
    if not mine or mine in (starter, solved):  # none of it is the learner's, so the key's helpers may go too
        return solved if solve else starter
    if problem := not_source(step.file, mine):
        raise InputError(problem)
    if not solve:
        return transplant(mine, starter, course.names_of(step))
    if error := syntax_error_in(after := transplant(mine, solved, course.names_of(step))):
        raise InputError(f"Line {error.lineno} has a syntax error ({error.msg}). Fix that line first.")
    # The key's helpers come only where the file lacks them: another step may use one of the same name.
    if taken := set(changed_names(starter, solved)) & set(changed_names(after, solved)):
        raise InputError(f"The key has its own {min(taken)}, and so do you. Give yours another name first.")
    return re.sub(rb"(?m)^# TODO step %d\r?\n" % step.number, b"", after)  # the starter's place for helpers


def _back_up(course: Course, step: Step, content: bytes) -> Path:
    file = Path(step.file)
    candidates = (course.notes_folder / "backups" / f"{file.name}.{number}.bak" for number in count(1))
    backup = next(path for path in candidates if not path.exists())
    write_whole(backup, content)
    return backup
