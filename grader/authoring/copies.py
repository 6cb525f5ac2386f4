"""Copies of a course: a new lab for oneself, and the parts that the handout and the autograder share."""

import os
import shlex
import sys
from pathlib import Path

from grader.course import Course, Files
from grader.course.contents import matching, read_declaration, with_all_they_lead_to
from grader.course.fingerprints import FINGERPRINTS, fingerprints_file, fingerprints_of
from grader.course.layout import BUNDLED, ENGINE
from grader.errors import InputError
from grader.files import write_whole

ENGINE_FILES = [f"grader/**/*.{suffix}" for suffix in ("py", "html", "css", "js", "sh")]
# steps/scaffold/ holds the top of a new lab, under names that do not take effect there.
SCAFFOLD = {"README.md": "README.md", "gitignore": ".gitignore", "check.yml": ".github/workflows/check.yml"}
# A file gives an answer away if it has this many lines that only one key has, each at least this long.
KEY_LINES, KEY_LINE_CHARS = 3, 40


def lay_out(course: Course, folder: Path) -> None:
    members = new_lab_members(course)
    members[FINGERPRINTS] = fingerprints_file(fingerprints_of(members))
    program = shlex.quote(sys.executable).replace("$", "$$").replace("#", r"\#")
    members[".agentlab/program.mk"] = os.fsencode(f"AGENTLAB := {program} -m grader\n")
    if clash := next((name for name in members if os.path.lexists(folder / name)), None):
        raise InputError(f"{folder / clash} exists already, and nothing was changed. Choose an empty folder.")
    for name, content in members.items():
        write_whole(folder / name, content)


def new_lab_members(course: Course) -> Files:
    """The whole course, with its key if it has one. The engine stays where it is installed."""
    declared = read_declaration(course)
    members = {name: (course.root / name).read_bytes() for name in declared.instructors_only}
    members |= course_members(course, declared.include) | scaffold_members(course)
    del members[SCAFFOLD["check.yml"]]  # it needs a lab that installs itself
    return members | {"Makefile": project_file(course, "Makefile")}


def autograder_course(course: Course) -> Files:
    """With the hidden checks and any data that lies beside them, and without the answer key."""
    data = matching(course.root, ["fixtures/*.json", "steps/[0-9]*/**/*.json", "steps/[0-9]*/**/*.jsonl"])
    members = course_members(course, read_declaration(course).include | data)
    return {name: content for name, content in members.items() if not name.startswith("docs/")}


def course_members(course: Course, names: set[str]) -> Files:
    """These files and all that they lead to, with the starter in place of the working copies."""
    starter, secret = course.starter(), read_declaration(course).instructors_only
    members = with_all_they_lead_to(
        course,
        [*starter, *names],
        lambda name: None if name in secret else starter.get(name) or course.read(name),
    )
    return members | starter_members(course, starter)


def starter_members(course: Course, starter: Files) -> Files:
    """Each file twice: to work on, and as `reset` and the checks know it."""
    return starter | {course.name_of(course.starter_path(file)): source for file, source in starter.items()}


def engine_members() -> Files:
    names = [name for name in matching(ENGINE.parent, ENGINE_FILES) if not name.startswith("grader/bundled/")]
    return {name: (ENGINE.parent / name).read_bytes() for name in names}


def scaffold_members(course: Course) -> Files:
    return {to: (course.root / "steps/scaffold" / name).read_bytes() for name, to in SCAFFOLD.items()}


def project_file(course: Course, name: str) -> bytes:
    """A file that belongs with the engine, which a lab from `agentlab init` may not have."""
    return next(f / name for f in (BUNDLED, ENGINE.parent, course.root) if (f / name).is_file()).read_bytes()


def refuse_answers_in(course: Course, members: Files, allowed: Files) -> None:
    """A declared file may hold an answer too, as when the key was pasted into a lesson."""
    for file, key in course.solved().items() if course.has_key else ():
        lines = {line.strip() for line in key.splitlines() if not line.startswith((b"import ", b"from "))}
        lines = {line for line in lines if len(line) >= KEY_LINE_CHARS and line not in allowed[file]}
        for name, content in members.items():
            if len(found := sorted(line for line in lines if line in content)) >= KEY_LINES:
                raise InputError(
                    f"{name} would give students part of the answer key of {file}, such as "
                    f"`{found[0].decode()}`. Take the answer out of it. No handout was written."
                )
