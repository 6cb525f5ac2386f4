"""Picks the files to grade from whatever a student handed in, or says what a person must decide."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from grader.classroom.formats.archives import ARCHIVE
from grader.classroom.formats.entries import Entry, composed
from grader.classroom.reading.candidates import Candidate, Finder, Naming
from grader.classroom.record import Submission
from grader.course import Course, Files, Step

CHOOSE = "Put the name of the file to grade in the review sheet's `file` column."
CHOOSE_UPLOAD = (
    "Put the name of the one to grade in the review sheet's `file` column. If they are two students' work, "
    "rename one, or give a gradebook that has both."
)
NOT_CHOSEN = "The course staff have not yet settled which file to grade."
SHOWN_CANDIDATES = 4
ASK = "Ask the student to hand it in again."
ASK_IF_RIGHT = "Ask the student whether this is the file that they meant to hand in."


class Unclear(Exception):
    """There is no grading until a person acts."""

    def __init__(self, status: str, cause: str, action: str) -> None:
        super().__init__(cause)
        self.status, self.action = status, action


class Picker:
    def __init__(self, course: Course, steps: list[Step]) -> None:
        self.required = list(dict.fromkeys(step.file for step in steps if not step.elective))
        self.graded = list(dict.fromkeys(step.file for step in steps))
        self.wanted = list(dict.fromkeys([*self.graded, *(file for step in steps for file in step.needs)]))
        self.finder = Finder(course, self.wanted)
        self._folders = {part for file in course.files for part in PurePosixPath(file).parts[:-1]}

    def belongs_in_a_lab(self, name: str) -> bool:
        return name == "Makefile" or name in self._folders or bool(self.finder.named_as(name))

    def pick(self, layers: list[list[Entry]]) -> tuple[Files, list[str]]:
        """The files, and notes about them. Raises Unclear where there is no grading."""
        selection = Selection(self, layers)
        return selection.files(), list(selection.notes)


class Selection:
    """One student's files. Each comes from the first layer that has it, and from `earlier` only by choice."""

    def __init__(self, picker: Picker, layers: list[list[Entry]], earlier: Sequence[Entry] = ()) -> None:
        self._picker = picker
        self._entries = [entry for layer in layers for entry in layer]
        self._everything = [entry for entry in (*self._entries, *earlier) if entry.open]
        self._paths = Counter(entry.path for entry in self._everything)
        self._layer_of = {id(entry): number for number, layer in enumerate(layers) for entry in layer}
        self._candidates = list(picker.finder.candidates(self._everything))
        modules = [self._modules_of(each) for each in self._candidates if each.naming is not Naming.OTHER]
        self._modules = {id(module.entry): module for found in modules for module in found}
        self._candidates = [each for each in self._candidates if id(each.entry) not in self._modules]
        self.notes: dict[str, str] = {}  # each with what a person should do, or ""

    def apply_to(
        self, submission: Submission, chosen: Iterable[str] = (), rivals: Sequence[str] = ()
    ) -> None:
        """`rivals` names uploads of which a person must choose one, unless they hold the same work."""
        usable = {self._label(each.entry): each.content for each in self._candidates if not each.problem}
        submission.candidates = list(rivals or usable)
        contents = {each.content for each in (*self._candidates, *self._modules.values())}
        digests = sorted(hashlib.sha256(content).digest() for content in contents)
        submission.version = hashlib.sha256(b"".join(digests)).hexdigest()[:12]
        try:
            if rivals and self._has_two_versions():
                cause = f"There is more than one submission: {_some(list(rivals))}."
                raise Unclear("ambiguous", cause, CHOOSE_UPLOAD)
            submission.files = self.files(chosen)
        except Unclear as unclear:
            submission.status, self.notes = unclear.status, {str(unclear): unclear.action}
            if not rivals:  # those could be a classmate's
                submission.unsettled = dict(list(usable.items())[:SHOWN_CANDIDATES])
            if any(id(each.entry) not in self._layer_of for each in self._candidates):
                self.notes["That is the latest attempt. There is an earlier one."] = ""
        for note, action in self.notes.items():
            submission.add_note(note, action)

    def files(self, chosen: Iterable[str] = ()) -> Files:
        decided = self._decided(chosen)
        picked = {file: decided.get(file) or self._pick(file) for file in self._picker.wanted}
        taken = list(filter(None, picked.values()))
        modules = [module for each in taken for module in self._modules_of(each)]
        if faulty := next((each for each in (*taken, *modules) if each.problem), None):
            raise Unclear("missing", faulty.problem, ASK)
        files = {file: each.content for file, each in picked.items() if each}
        absent = [file for file in self._picker.wanted if file not in files]
        if lacking := [file for file in absent if file in self._picker.required or not files]:
            raise self._missing(lacking[0])
        if all(each.is_blank for each in taken):
            self.notes["What was handed in is empty, or is the unchanged starter."] = ASK_IF_RIGHT
        for file in absent:
            self.notes[f"There is no {_name(file)}."] = "" if file in self._picker.graded else ASK
        for entry in [each for each in self._entries if each.problem and ARCHIVE.search(each.name)][:3]:
            self.notes[f"{entry.path} {entry.problem}."] = "Check that it holds no newer work."
        return files | {each.file: each.content for each in modules}

    def _modules_of(self, candidate: Candidate) -> list[Candidate]:
        return self._picker.finder.own_modules(candidate, self._everything)

    def _has_two_versions(self) -> bool:
        versions = {(each.file, each.essence) for each in (*self._candidates, *self._modules.values())}
        return len(versions) > len({file for file, _ in versions})

    def _pick(self, file: str) -> Candidate | None:
        found = [each for each in self._candidates if each.file == file and id(each.entry) in self._layer_of]
        named = [c for c in found if c.naming is Naming.RIGHT] or [
            c for c in found if c.naming is Naming.NEARLY
        ]
        if not named:
            if usable := [each for each in found if not each.problem and each.work]:
                cause = f"There is no {_name(file)}. The work may be in {self._list(usable)}."
                raise Unclear("missing", cause, CHOOSE)
            return next((each for each in found if each.problem and file in self._picker.required), None)
        newest = min(self._layer_of[id(each.entry)] for each in named)
        best = self._one_of([each for each in named if self._layer_of[id(each.entry)] == newest])
        # An older file of the right name was replaced on purpose, unless by the starter.
        rivals = [
            each
            for each in found
            if each.essence != best.essence and each.work and (each not in named or not best.work)
        ]
        if ahead := [each for each in rivals if each.work > best.work]:
            saved_as = "".join(f" {each.problem}" for each in (best, *ahead[:3]) if each.problem)
            cause = f"{self._list(ahead)} seems to hold more work than {self._label(best.entry)}.{saved_as}"
            raise Unclear("ambiguous", cause, CHOOSE)
        if others := [each for each in rivals if not each.problem]:
            self._note_choice(best, others)
        elif best.naming is Naming.NEARLY:
            self.notes[f"{self._label(best.entry)} was graded as {_name(file)}."] = ""
        return best

    def _one_of(self, named: list[Candidate]) -> Candidate:
        if len({each.essence for each in named}) == 1:
            return named[0]
        worked_on = [each for each in named if each.work] or named[:1]
        if len({each.essence for each in worked_on}) == 1:
            return worked_on[0]
        labs = {entry.path.removesuffix("Makefile") for entry in self._entries if entry.name == "Makefile"}
        in_place = [each for each in worked_on if each.entry.path.removesuffix(each.file) in labs]
        if len(in_place) != 1:
            raise Unclear("ambiguous", f"Any of these could be meant: {self._list(worked_on)}.", CHOOSE)
        self._note_choice(in_place[0], [each for each in worked_on if each is not in_place[0]])
        return in_place[0]

    def _note_choice(self, best: Candidate, others: list[Candidate]) -> None:
        is_close = any(each.work >= best.work for each in others)
        note = f"{self._label(best.entry)} was graded, and not {self._list(others)}."
        self.notes[note] = f"Check that this is the right one. If not: {CHOOSE}" if is_close else ""

    def _decided(self, chosen: Iterable[str]) -> dict[str, Candidate]:
        """The files that a person chose, by a whole path or the end of one."""
        decided: dict[str, Candidate] = {}
        for typed in chosen:
            candidate = self._named_by(typed)
            if decided.setdefault(candidate.file, candidate).essence != candidate.essence:
                action = f"The review sheet names two files as {_name(candidate.file)}. {CHOOSE}"
                raise Unclear("ambiguous", NOT_CHOSEN, action)
            self.notes[f"{self._label(candidate.entry)} was graded, as the course's staff chose."] = ""
        return decided

    def _named_by(self, typed: str) -> Candidate:
        end = composed(typed).replace("\\", "/").strip("/").casefold()
        entries = [entry for entry in self._everything if self._label(entry).casefold() == end] or [
            entry
            for entry in self._everything
            if any(
                f"/{path}".casefold().endswith(f"/{end}") for path in (entry.path, entry.prefix + entry.path)
            )
        ]
        found = [each for each in self._candidates if each.entry in entries] or [
            self._picker.finder.read(entry, self._picker.wanted[0], Naming.OTHER) for entry in entries[:2]
        ]
        if len({each.essence for each in found}) != 1:
            problem = f"could be {self._list(found)}" if found else "is not in this submission"
            raise Unclear("ambiguous", NOT_CHOSEN, f"The review sheet's {typed[:200]!r} {problem}. {CHOOSE}")
        return found[0]

    def _missing(self, file: str) -> Unclear:
        problems = [f"{entry.path[:200]} {entry.problem}." for entry in self._entries if entry.problem]
        found = [entry.path for entry in self._entries if entry.open]
        cause = " ".join(problems[:3]) or (f"Found: {_some(found)}." if found else "Nothing was handed in.")
        return Unclear("missing", f"There is no {_name(file)}. {cause}", ASK)

    def _label(self, entry: Entry) -> str:
        """The student's own name for it, or the download's where two uploads have the same."""
        return entry.path if self._paths[entry.path] == 1 else entry.prefix + entry.path

    def _list(self, candidates: list[Candidate]) -> str:
        return _some([self._label(each.entry) for each in candidates])


def _name(file: str) -> str:
    return PurePosixPath(file).name


def _some(paths: list[str]) -> str:
    return ", ".join(path[:200] for path in paths[:8]) + (f" and {len(paths) - 8} more" if paths[8:] else "")
