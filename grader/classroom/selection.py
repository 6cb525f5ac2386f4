"""Picks the files to grade from whatever a student handed in."""

import re
from pathlib import PurePosixPath

from grader.classroom.archives import Entry
from grader.course import Course, Files, Step
from grader.errors import InputError
from grader.worker.limits import SOURCE_BYTES

# What Canvas and browsers add to a file's name: agent-2.py, agent-<uuid>.py, agent (1).py
COPY_MARK = r"(?:-\d+|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[ _]?\(\d+\))*"
# A whole copy of the lab holds files of the same names that are not the student's work.
NOT_THE_STUDENTS = re.compile(r"(?i)(^|/)(steps/(starter|solution)|grader/bundled|tests/solutions)/")
MAX_CANDIDATES = 20


class Unclear(Exception):
    def __init__(self, status: str, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class Picker:
    def __init__(self, course: Course, steps: list[Step]) -> None:
        self._starter = course.starter()
        self._required = [step.file for step in steps if not step.elective]
        self._wanted = list(dict.fromkeys(step.file for step in [*steps, *course.core_steps]))
        self.main_file = self._wanted[0]

    def belongs_in_a_lab(self, name: str) -> bool:
        folders = {PurePosixPath(file).parts[0] for file in self._wanted}
        return name in {"Makefile", *folders} or any(_is_named(name, file) for file in self._wanted)

    def pick(self, layers: list[list[Entry]]) -> tuple[Files, list[str]]:
        """Each file comes from the first layer that has it. Raises Unclear where there is no grading."""
        files: Files = {}
        notes: list[str] = []
        for file in self._wanted:
            for entries in layers:
                if (content := self._choose(file, entries, notes)) is not None:
                    files[file] = content
                    break
        everything = [entry for entries in layers for entry in entries]
        problems = [f"{entry.path} {entry.problem}." for entry in everything if entry.problem]
        for file in self._required or ([] if files else [self.main_file]):
            if file not in files:
                found = [entry.path for entry in everything if entry.open]
                cause = " ".join(problems[:3]) or (
                    f"Found: {_some(found)}." if found else "Nothing was handed in."
                )
                raise Unclear("missing", f"There is no {PurePosixPath(file).name}. {cause}")
        unread = [problem for problem in problems if ".zip " in problem.lower()]
        return files, notes + unread[:3]

    def _choose(self, file: str, entries: list[Entry], notes: list[str]) -> bytes | None:
        candidates = [
            entry
            for entry in entries
            if entry.open and _is_named(entry.parts[-1], file) and not NOT_THE_STUDENTS.search(entry.path)
        ]
        if len(candidates) > MAX_CANDIDATES:
            raise _ambiguous(candidates)
        try:
            contents = [(entry, entry.read(SOURCE_BYTES)) for entry in candidates]
        except InputError as error:
            raise Unclear("missing", str(error)) from None
        untouched = _essence(self._starter[file])
        worked_on = [(entry, text) for entry, text in contents if _essence(text) != untouched] or contents
        if len({_essence(text) for _, text in worked_on}) <= 1:
            return worked_on[0][1] if worked_on else None

        labs = {entry.path.removesuffix("Makefile") for entry in entries if entry.parts[-1] == "Makefile"}
        in_place = [(entry, text) for entry, text in worked_on if entry.path.removesuffix(file) in labs]
        if len(in_place) != 1:
            raise _ambiguous([entry for entry, _ in worked_on])
        [(chosen, text)] = in_place
        others = [entry.path for entry, _ in worked_on if entry is not chosen]
        notes.append(f"{chosen.path} was graded, and not {_some(others)}.")
        return text


def _is_named(name: str, file: str) -> bool:
    path = PurePosixPath(file)
    return bool(re.fullmatch(re.escape(path.stem) + COPY_MARK + re.escape(path.suffix), name, re.IGNORECASE))


def _essence(source: bytes) -> bytes:
    return b"\n".join(source.removeprefix(b"\xef\xbb\xbf").splitlines()).strip()


def _ambiguous(candidates: list[Entry]) -> Unclear:
    return Unclear("ambiguous", f"Any of these could be meant: {_some([e.path for e in candidates])}.")


def _some(paths: list[str]) -> str:
    return ", ".join(path[:200] for path in paths[:8]) + (f" and {len(paths) - 8} more" if paths[8:] else "")
