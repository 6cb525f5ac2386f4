"""`reset` and `solve`: rewrite one step in a learner's file, with a backup."""

import re
from itertools import count
from pathlib import Path

import click

from grader.course import Course, Step
from grader.course.definitions import parse
from grader.course.source_files import not_source
from grader.course.transplant import changed_names, transplant
from grader.errors import InputError
from grader.files import write_whole
from grader.terminal import say


def rewrite_step(course: Course, step: Step, solve: bool, ask: bool) -> None:
    starter = donor = course.starter()[step.file]
    names = course.names_of(step)
    if solve:
        donor = course.solved([step.number])[step.file]
        names = list(dict.fromkeys([*names, *changed_names(starter, donor)]))

    source = "the answer key's code" if solve else "the stubs"
    if ask:
        click.confirm(f"Replace {', '.join(names)} in {step.file} with {source}?", abort=True)
    before = course.working_copy().get(step.file)  # read after the question, in case of a save meanwhile
    if before and (problem := not_source(step.file, before)):
        raise InputError(f"{problem} Nothing was changed.")
    if before in (None, starter) or course.has_key and before == course.solved([step.number])[step.file]:
        after = donor  # none of the file is the learner's own, so the key's helpers can come or go too
    else:
        after = transplant(before or b"", donor, names)
    if solve:  # where the starter marks a place for helpers
        after = re.sub(rb"(?m)^# TODO step %d\r?\n" % step.number, b"", after)
    if after == before:
        say(f"Step {step.number} is like that already. Nothing was changed.")
        return
    if before is not None:
        say(f"Your file as it was: {_back_up(course, step, before).relative_to(course.root)}")
    write_whole(course.root / step.file, after)
    say(f"{step.file} now has {source} for step {step.number}.")
    try:
        parse(after)
    except SyntaxError as error:
        say(f"The rest was left as it was, and line {error.lineno} has a syntax error: {error.msg}.")


def _back_up(course: Course, step: Step, content: bytes) -> Path:
    file = Path(step.file)
    candidates = (course.notes_folder / "backups" / f"{file.name}.{number}.bak" for number in count(1))
    backup = next(path for path in candidates if not path.exists())
    write_whole(backup, content)
    return backup
