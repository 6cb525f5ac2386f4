"""Finds a course, and reads its steps."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import grader
from grader.course.contents import DECLARATION, given_files, with_own_modules
from grader.course.definitions import Definition, Rule, readable_definitions, rules_in
from grader.course.settings import SETTINGS_FILE, CourseSettings, read_settings
from grader.course.starter import cut
from grader.course.step import Step, read_step
from grader.errors import GraderError, InputError

ENGINE = Path(grader.__file__).resolve().parent
BUNDLED = ENGINE / "bundled"
STEP_FILES = "steps/[0-9]*_*/step.toml"
OLD_MARKER = re.compile(rb"(?m)^ *# (begin step \d+|end step \d+|stub:.*)$")

Files = dict[str, bytes]
"""A learner's work: the bytes of each file, by its path in the lab, such as lab/agent.py."""


@dataclass(frozen=True)
class Course:
    root: Path

    @cached_property
    def steps(self) -> list[Step]:
        steps = sorted(map(read_step, self.root.glob(STEP_FILES)), key=lambda step: step.number)
        for step, following in zip(steps, steps[1:], strict=False):
            if step.number == following.number:
                raise InputError(f"{step.folder.name} and {following.folder.name} have the same number.")
        # A step that does not say what it needs may import the files of the core steps.
        core_files = dict.fromkeys(step.file for step in steps if not step.elective)
        return [
            replace(step, needs=tuple(f for f in step.needs or core_files if f != step.file))
            for step in steps
        ]

    @cached_property
    def settings(self) -> CourseSettings:
        return read_settings(self.root / SETTINGS_FILE)

    def add_to_import_path(self) -> None:
        sys.path[:0] = map(str, (self.root, *self.lab_folders))  # ahead of any other course

    def steps_of(self, part: int) -> list[Step]:
        return [step for step in self.steps if step.part == part]

    @property
    def core_steps(self) -> list[Step]:
        return [step for step in self.steps if not step.elective]

    @property
    def files(self) -> list[str]:
        """The files that a learner writes, in step order."""
        return list(dict.fromkeys([*(step.file for step in self.steps), *self.settings.left_out]))

    @property
    def lab_folders(self) -> list[Path]:
        """The folders that the learner's files are imported from."""
        return sorted({self._import_folder(file) for file in self.files})

    @cached_property
    def import_folders(self) -> list[str]:
        """The same, as paths from the top of the lab."""
        return [self.name_of(folder) for folder in self.lab_folders]

    @property
    def folders(self) -> list[str]:
        """Those that hold the course."""
        return ["steps", "fixtures", "docs", *self.import_folders]

    @cached_property
    def given_files(self) -> set[str]:
        return given_files(self)

    def read(self, name: str) -> bytes | None:
        """None if the lab has no such file."""
        is_inside = not name.startswith(("/", ".."))
        return (self.root / name).read_bytes() if is_inside and os.path.isfile(self.root / name) else None

    def name_of(self, path: Path) -> str:
        """Its path from the top of the lab, such as lab/agent.py."""
        return path.relative_to(self.root).as_posix()

    @cached_property
    def modules(self) -> dict[str, str]:
        """The name that each of the learner's files is imported by, such as "production.repair"."""
        return {file: ".".join(self._in_lab(file).with_suffix("").parts) for file in self.files}

    def _import_folder(self, file: str) -> Path:
        return next(folder for folder in (self.root / file).parents if not (folder / "__init__.py").exists())

    def _in_lab(self, file: str) -> Path:
        return (self.root / file).relative_to(self._import_folder(file))

    def step(self, number: str | int | None) -> Step:
        """The step with this number or this name."""
        for step in self.steps:
            if re.fullmatch(f"0*{step.number}", str(number)) or step.name == str(number).lower():
                return step
        problem = "Which step?" if number in (None, "") else f"There is no step {number}."
        width = max(len(step.name) for step in self.steps)
        listing = "".join(f"\n  {step.number:>2}  {step.name:<{width}}  {step.title}" for step in self.steps)
        raise InputError(f"{problem} The steps are:{listing}")

    def starter_path(self, file: str) -> Path:
        return self.root / "steps" / "starter" / self._in_lab(file)

    def key_path(self, file: str) -> Path:
        return self.root / "steps" / "solution" / self._in_lab(file)

    @property
    def has_key(self) -> bool:
        return all(self.key_path(file).is_file() for file in self.files)

    @property
    def is_handout(self) -> bool:
        return not (self.root / "steps/solution").is_dir()

    def require_key(self) -> None:
        if self.is_handout:
            raise InputError("This copy of the lab is a handout, which has no answer key.")
        if missing := [path for path in map(self.key_path, self.files) if not path.is_file()]:
            raise InputError(f"The answer key is not complete: {self.name_of(missing[0])} is missing.")

    def starter(self) -> Files:
        return {file: self.starter_path(file).read_bytes() for file in self.files}

    def solved(self, numbers: Iterable[int] | None = None) -> Files:
        """The answer key, with stubs in place of the steps that are not in `numbers`."""
        self.require_key()
        keys = {file: read_source(self.key_path(file)) for file in self.files}
        if marked := next((file for file, key in keys.items() if OLD_MARKER.search(key)), None):
            raise InputError(
                f"{self.name_of(self.key_path(marked))} has the step markers of an earlier release. "
                "To move its stubs into the starter, run: agentlab verify --write"
            )
        if numbers is None:
            return keys
        solved = frozenset(numbers)
        return {file: self._cut(file, key, solved) for file, key in keys.items()}

    def _cut(self, file: str, key: bytes, solved: frozenset[int]) -> bytes:
        starter = self.starter_path(file)
        try:
            return cut(key, read_source(starter) if starter.is_file() else b"", solved)
        except (InputError, SyntaxError) as error:
            raise InputError(f"{self.name_of(starter)} cannot be cut from its key: {error}") from None

    @property
    def notes_folder(self) -> Path:
        """Where a learner's progress and backups go."""
        self._require_own_copy()
        return self.root / ".agentlab"

    def _require_own_copy(self) -> None:
        if self.root == BUNDLED:
            raise InputError("There is no lab here. Lay one out with: agentlab init DIR")

    def working_copy(self) -> Files:
        self._require_own_copy()
        files = {file: source for file in self.files if (source := self.read(file)) is not None}
        return with_own_modules(self, files, self.read)

    @cached_property
    def rules(self) -> dict[str, Rule]:
        """Every rule, by its number, as the starter's docstrings state it."""
        try:
            return {rule.number: rule for source in self.starter().values() for rule in rules_in(source)}
        except (OSError, SyntaxError) as error:
            raise GraderError(f"The starter cannot be read: {error}. See: agentlab verify --write") from None

    def stubs_in(self, file: str) -> dict[str, Definition]:
        """The functions and constants of the starter's file."""
        if file not in self._stubs:
            self._stubs[file] = readable_definitions(self.starter_path(file).read_bytes())
        return self._stubs[file]

    @cached_property
    def _stubs(self) -> dict[str, dict[str, Definition]]:
        return {}

    def names_of(self, step: Step) -> list[str]:
        """The functions and constants that a learner writes in this step."""
        return list(dict.fromkeys(rule.name for rule in self.rules.values() if rule.step == step.number))

    def place_of(self, name: str, step: Step, files: Files) -> str:
        """Where the learner's file defines it, such as "lab/agent.py:96 in run"."""
        found = readable_definitions(files.get(step.file, b"")).get(name)
        return f"{step.file}:{found.first_line} in {name.rpartition('.')[2]}" if found else step.file

    def is_untouched(self, step: Step, files: Files) -> bool:
        """Whether the step is still the starter's stubs. An elective's file may also be absent."""
        if step.file not in files:
            return step.elective

        own, stubs = readable_definitions(files[step.file]), self.stubs_in(step.file)
        return all(name in own and own[name].essence == stubs[name].essence for name in self.names_of(step))

    def version(self) -> str:
        """A digest of everything that can change a result: the engine, and the course less its prose."""
        folders = [self.root / "steps", self.root / "fixtures", *self.lab_folders]
        folders += [ENGINE / "checking", ENGINE / "sandbox", ENGINE / "worker"]
        ignored = {path for file in self.files for path in (self.root / file, self.key_path(file))}
        digest = hashlib.sha256(grader.__version__.encode())
        for folder in folders:
            for path in sorted(set(folder.rglob("*")) - ignored):
                is_data = path.suffix == ".md" and folder in self.lab_folders
                if is_data or (path.suffix in (".py", ".json", ".toml") and path.name != "oneshot.json"):
                    digest.update(path.relative_to(folder).as_posix().encode() + b"\0" + path.read_bytes())
        return digest.hexdigest()[:16]


def read_source(path: Path) -> bytes:
    """As UTF-8 with plain line ends, however the editor saved it."""
    return path.read_text(encoding="utf-8-sig").encode()


def find_course() -> Course:
    course = nearest_course()
    if not (course.root / DECLARATION).is_file():
        handout = " HANDOUT.zip, with a new handout from your instructor" if course.is_handout else ""
        raise InputError(
            f"{course.root} is a lab of an earlier release, and this is Agent Lab {grader.__version__}. "
            f"An update keeps your work, and makes a backup. Run: agentlab update{handout}"
        )
    return course


def nearest_course() -> Course:
    """The nearest folder upward that holds steps, or else the course that came with the program."""
    folders = (Path.cwd().resolve(), *Path.cwd().resolve().parents)
    return next((Course(folder) for folder in folders if any(folder.glob(STEP_FILES))), built_in_course())


def built_in_course() -> Course:
    return Course(BUNDLED if BUNDLED.is_dir() else ENGINE.parent)
