"""Keeps the starter in step with the answer key."""

from grader.course import Course
from grader.errors import InputError
from grader.files import write_whole
from grader.terminal import say


def write_starter(course: Course) -> None:
    """Cut the starter from the key. A working copy follows it, unless someone has begun on it."""
    _require_key(course)
    for file, source in course.solved([]).items():
        starter, working_copy = course.starter_path(file), course.root / file
        if not working_copy.exists() or working_copy.read_bytes() == starter.read_bytes():
            write_whole(working_copy, source)
        elif working_copy.read_bytes() != source:
            say(f"{file} has work in it, and was left alone.")
        write_whole(starter, source)


def require_fresh_starter(course: Course) -> None:
    _require_key(course)
    for file, source in course.solved([]).items():
        if course.starter_path(file).read_text("utf-8-sig") != source.decode():
            raise InputError(f"The starter of {file} is not what the key gives. Run: agentlab verify --write")


def _require_key(course: Course) -> None:
    for file in course.files:
        if not course.key_path(file).is_file():
            key = course.key_path(file).relative_to(course.root)
            raise InputError(f"There is no answer key for {file}: {key} is missing.")
