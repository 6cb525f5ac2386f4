"""Finds the files in a submission that could be the student's work, under whatever name."""

import ast
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from pathlib import PurePosixPath

from grader.classroom.formats.entries import Entry
from grader.course import Course
from grader.course.contents import with_own_modules
from grader.course.definitions import parse
from grader.course.source_files import not_source
from grader.errors import InputError
from grader.worker.limits import SOURCE_BYTES

# What Canvas and browsers add to a file's name: agent-2.py, agent-<uuid>.py, agent (1).py
COPY_NUMBER = r"(?:-\d+|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[ _]?\(\d+\))*"
# What file managers and editors add: agent - Copy.py, agent copy 2.py, agent.py.txt, agent.py.py
COPY_WORD = r"(?: (?:- )?(?:copy|kopie|copie|copia)(?: \d+)?)*"
# A whole copy of the lab holds files of the same names that are not the student's work.
COURSE_FOLDERS = (
    r"steps/(?:starter|solution|harness|commands|trial|\d+_\w+)|tests/solutions|grader/(?!lab/)\w+"
)
DOCUMENT = re.compile(r"(?i)\.(ipynb|rtf|docx?|odt|pdf|html?)$")
TEXT = re.compile(r"(?i)\.(py|txt)$|^[^.]*$")
MAX_READ = 200  # files of one student


class Naming(Enum):
    RIGHT = "the step's own name"
    NEARLY = "that name, as a computer changed it"
    OTHER = "another name"


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    file: str  # its path in a lab
    naming: Naming
    content: bytes
    problem: str  # why it cannot be graded, or ""
    starter: bytes

    @property
    def essence(self) -> bytes:
        """The same for two copies of a file that different editors saved."""
        return _essence(self.content)

    @property
    def is_blank(self) -> bool:
        return self.essence in (b"", _essence(self.starter))

    @cached_property
    def work(self) -> int:
        """How many statements the starter lacks. It is 1 where they cannot be counted."""
        try:
            return 1 if self.problem else len(_statements(self.content) - _statements(self.starter))
        except (SyntaxError, RecursionError):
            return 1


class Finder:
    def __init__(self, course: Course, wanted: list[str]) -> None:
        self._course, self._wanted, self._starter = course, wanted, course.starter()
        given = [
            re.escape(path.relative_to(folder).as_posix())
            for folder in course.lab_folders
            for path in folder.glob("*/**/*.py")
            if path.relative_to(course.root).as_posix() not in course.files
        ]
        self._not_the_students = re.compile(rf"(?i)(?:^|/)(?:(?:{COURSE_FOLDERS})/|(?:{'|'.join(given)})$)")
        self._names = {file: _name_patterns(file) for file in course.files}
        self._definitions = {
            file: {
                name.rpartition(".")[2] for s in course.steps if s.file == file for name in course.names_of(s)
            }
            for file in wanted
        }

    def named_as(self, name: str) -> tuple[str, Naming] | None:
        for file, patterns in self._names.items():
            for naming, pattern in patterns.items():
                if pattern.fullmatch(name):
                    return file, naming
        return None

    def candidates(self, entries: list[Entry]) -> Iterator[Candidate]:
        own = [entry for entry in entries if entry.open and not self._not_the_students.search(entry.path)]
        named = [(entry, self.named_as(entry.name)) for entry in own]
        others = [e for e, found in named if not found and (TEXT.search(e.name) or DOCUMENT.search(e.name))]
        for entry, found in [each for each in named if each[1]][:MAX_READ]:
            if found and found[0] in self._wanted:
                yield self.read(entry, *found)
        for entry in others[:MAX_READ]:
            candidate = self.read(entry, self._wanted[0], Naming.OTHER)
            if file := self.file_in(candidate):
                yield self.read(entry, file, Naming.OTHER)

    def own_modules(self, candidate: Candidate, entries: list[Entry]) -> list[Candidate]:
        """The student's own modules that it imports. Of two with one name, the earlier entry counts."""
        sources = [
            each for each in entries if each.name.lower().endswith(".py") and not self.named_as(each.name)
        ]
        found: dict[str, Candidate] = {}

        def read(file: str) -> bytes | None:
            if entry := _find_beside(candidate, file, sources):
                found[file] = self.read(entry, file, Naming.RIGHT)
            return found[file].content if entry else None

        files = with_own_modules(self._course, {candidate.file: candidate.content}, read) if sources else {}
        return [found[file] for file in files if file != candidate.file]

    def read(self, entry: Entry, file: str, naming: Naming) -> Candidate:
        try:
            content = entry.read(SOURCE_BYTES)
            problem = not_source(entry.path, content) or ""
        except InputError as error:
            content, problem = b"", str(error)
        return Candidate(entry, file, naming, content, problem, self._starter.get(file, b""))

    def file_in(self, candidate: Candidate) -> str | None:
        """Which file it holds. Source code must define most of its names. A document must have its name."""
        if candidate.problem:
            stems = [f for f in self._wanted if PurePosixPath(f).stem in candidate.entry.name.lower()]
            return max(stems, key=len, default=None)
        found = re.findall(rb"(?m)^[ \t]*(?:def +(\w+)|([A-Z_]+)\b)", candidate.content)
        defined = {(function or constant).decode() for function, constant in found}
        shares = {
            file: len(names & defined) / max(len(names), 1) for file, names in self._definitions.items()
        }
        best = max(shares, key=lambda file: shares[file])
        return best if shares[best] > 0.5 else None


def _find_beside(candidate: Candidate, file: str, entries: list[Entry]) -> Entry | None:
    """Where a lab has it, seen from the candidate. Or else loose, as an LMS keeps each upload."""
    way = posixpath.relpath(file, posixpath.dirname(candidate.file))
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(candidate.entry.path), way))
    for path in (beside, PurePosixPath(way).name if way.count("/") == way.count("../") else beside):
        pattern = re.compile(re.escape(path.removesuffix(".py")) + COPY_NUMBER + r"\.py", re.IGNORECASE)
        if found := [each for each in entries if pattern.fullmatch(each.path)]:
            together = [each for each in found if each.prefix == candidate.entry.prefix]
            return next((each for each in together if each.path == path), (together or found)[0])
    return None


def _name_patterns(file: str) -> dict[Naming, re.Pattern[str]]:
    stem, suffix = re.escape(PurePosixPath(file).stem), re.escape(PurePosixPath(file).suffix)
    again = rf"(?:{COPY_NUMBER}(?:{suffix}|\.txt))?"
    return {
        Naming.RIGHT: re.compile(stem + COPY_NUMBER + suffix, re.IGNORECASE),
        Naming.NEARLY: re.compile(stem + COPY_WORD + COPY_NUMBER + suffix + again, re.IGNORECASE),
    }


def _statements(source: bytes) -> set[str]:
    """Those that do something. Each release words its docstrings, imports and stubs' errors differently."""
    simple = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return, ast.Expr)
    return {
        ast.dump(node)
        for node in ast.walk(parse(source))
        if isinstance(node, simple)
        and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    }


def _essence(content: bytes) -> bytes:
    return b"\n".join(content.removeprefix(b"\xef\xbb\xbf").splitlines()).strip()
