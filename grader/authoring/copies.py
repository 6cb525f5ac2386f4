"""Copies of a course: a new lab for oneself, and the parts that the handout and the autograder share."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from grader.course import Course, Files
from grader.course.definitions import rules_in
from grader.course.layout import BUNDLED, ENGINE
from grader.errors import InputError
from grader.files import write_whole

COURSE_SUFFIXES = {".py", ".json", ".jsonl", ".md", ".ipynb", ".jinja", ".png", ".svg"}
ENGINE_SUFFIXES = {".py", ".html", ".css", ".js", ".sh"}
WRITTEN_BY_RUNS = {"audit.jsonl", "oneshot.json", "refunds.jsonl", "runs.jsonl", "trace.jsonl"}
# steps/scaffold/ holds the top of a new lab, under names that do not take effect there.
SCAFFOLD = {"README.md": "README.md", "gitignore": ".gitignore", "check.yml": ".github/workflows/check.yml"}
SECRETS = re.compile(rb"(?m)^\W*(seed *=|extensions\b|adjustments\b)")  # of a course file that lies in steps/
# A file gives a solution away if it has this many of the key's own lines, each at least this long.
KEY_LINES, KEY_LINE_CHARS = 3, 30


def lay_out(course: Course, folder: Path) -> None:
    """The whole course, with its key if it has one. The engine stays where it is installed."""
    members = {**course_members(course), **scaffold_members(course)}
    del members[SCAFFOLD["check.yml"]]  # it needs a lab that installs itself
    if course.has_key:
        members.update(_files_under(course.root, "steps/solution", COURSE_SUFFIXES))
    members["Makefile"] = project_file(course, "Makefile")
    program = shlex.quote(sys.executable).replace("$", "$$").replace("#", r"\#")
    members[".agentlab/program.mk"] = os.fsencode(f"AGENTLAB := {program} -m grader\n")
    if clash := next((name for name in members if os.path.lexists(folder / name)), None):
        raise InputError(f"{folder / clash} exists already, and nothing was changed. Choose an empty folder.")
    for name, content in members.items():
        write_whole(folder / name, content)


def course_members(course: Course) -> Files:
    """Without the answer key, and with the starter in place of the working copies."""
    members: Files = {}
    for folder in (
        "steps",
        "fixtures",
        "docs",
        *(str(f.relative_to(course.root)) for f in course.lab_folders),
    ):
        members.update(_files_under(course.root, folder, COURSE_SUFFIXES))
    settings = _files_under(course.root, "steps", {".toml"})
    members.update({name: content for name, content in settings.items() if not SECRETS.search(content)})
    return {
        n: content for n, content in members.items() if not n.startswith("steps/solution/")
    } | course.starter()


def engine_members() -> Files:
    members = _files_under(ENGINE.parent, "grader", ENGINE_SUFFIXES)
    return {name: content for name, content in members.items() if not name.startswith("grader/bundled/")}


def without_solutions(course: Course, members: Files) -> tuple[Files, list[str]]:
    """An instructor's lab may hold agent_backup.py, or a solution of their own under any name."""
    starter = b"\n".join(course.starter().values())
    key = b"\n".join(course.solved().values()) if course.has_key else b""
    key_lines = {line.strip() for line in key.splitlines() if line.strip() not in starter}
    key_lines = {line for line in key_lines if len(line) >= KEY_LINE_CHARS}
    functions = [_functions_to_write(course, file) for file in course.files]
    lab = tuple(f"{folder.relative_to(course.root).as_posix()}/" for folder in course.lab_folders)

    def gives_away(name: str, content: bytes) -> bool:
        is_a_copy = any(2 * sum(opening in content for opening in each) > len(each) for each in functions)
        if is_a_copy and name.startswith(lab) and name not in course.files:
            return True
        return sum(line in content for line in key_lines) >= KEY_LINES

    held_back = [name for name, content in members.items() if gives_away(name, content)]
    if needed := next((name for name in held_back if name in course.files), None):
        raise InputError(
            f"The starter of {needed} holds part of the answer key. See: agentlab verify --write"
        )
    return {name: content for name, content in members.items() if name not in held_back}, held_back


def _functions_to_write(course: Course, file: str) -> set[bytes]:
    """How each begins, such as b"def run(". A file that has most of them is a copy of the learner's."""
    starter = course.starter_path(file).read_bytes()
    openings = {f"def {rule.name.rpartition('.')[2]}(".encode() for rule in rules_in(starter)}
    return {opening for opening in openings if opening in starter}


def project_file(course: Course, name: str) -> bytes:
    """A file that belongs with the engine, which a lab from `agentlab init` may not have."""
    return next(f / name for f in (BUNDLED, ENGINE.parent, course.root) if (f / name).is_file()).read_bytes()


def scaffold_members(course: Course) -> Files:
    """The top of a new lab, and the originals too, so that the copy can be copied."""
    originals = _files_under(course.root, "steps/scaffold")
    return originals | {to: originals[f"steps/scaffold/{name}"] for name, to in SCAFFOLD.items()}


def _files_under(root: Path, folder: str, suffixes: set[str] | None = None) -> Files:
    def wanted() -> Iterator[Path]:
        for path in sorted((root / folder).rglob("*")):
            hidden = any(part.startswith((".", "__pycache__")) for part in path.relative_to(root).parts)
            fits = suffixes is None or path.suffix in suffixes
            if fits and not hidden and path.name not in WRITTEN_BY_RUNS and path.is_file():
                yield path

    return {path.relative_to(root).as_posix(): path.read_bytes() for path in wanted()}
