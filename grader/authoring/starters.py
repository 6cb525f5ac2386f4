"""Keeps the starter in step with the answer key."""

import re

from grader.course import Course
from grader.course.layout import OLD_MARKER, read_source
from grader.errors import InputError
from grader.files import write_whole
from grader.terminal import say

# Up to release 2.0, a key held each answer between markers, and its stub in comments.
MARKED_BODY = re.compile(
    rb"^(?P<indent> *)# begin step (?P<step>\d+)\n(?P<stub>(?: *# stub: .*\n)*)"
    rb"(?P<solution>(?:(?! *# (?:begin|end) step ).*\n)*) *# end step (?P=step)$\n?",
    re.MULTILINE,
)


def write_starter(course: Course) -> None:
    """Cut the starter from the key. A working copy follows it, unless someone has begun on it."""
    course.require_key()
    before = {file: course.read(course.name_of(course.starter_path(file))) for file in course.files}
    for file in course.files:
        _move_marked_stubs(course, file)
    for file, source in course.solved([]).items():
        if course.read(file) in (None, before[file]):
            write_whole(course.root / file, source)
        elif course.read(file) != source:
            say(f"{file} has work in it, and was left alone.")
        write_whole(course.starter_path(file), source)


def _move_marked_stubs(course: Course, file: str) -> None:
    path = course.key_path(file)
    if not OLD_MARKER.search(key := read_source(path)):
        return
    starter = MARKED_BODY.sub(rb"\g<indent># TODO step \g<step>\n\g<stub>", key)
    plain_key = MARKED_BODY.sub(rb"\g<solution>", key)
    if stray := OLD_MARKER.search(plain_key):  # left alone, it would put an answer in the starter
        raise InputError(f"{course.name_of(path)}: the marker `{stray[1].decode()}` is unmatched.")
    write_whole(course.starter_path(file), re.sub(rb"(?m)^( *)# stub: ", rb"\1", starter))
    write_whole(path, plain_key)
    say(f"{course.name_of(path)} is plain Python now. Its stubs are in the starter.")


def require_fresh_starter(course: Course) -> None:
    for file, source in course.solved([]).items():
        if course.starter_path(file).read_text("utf-8-sig") != source.decode():
            raise InputError(f"The starter of {file} is not what the key gives. Run: agentlab verify --write")
