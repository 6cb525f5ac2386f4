"""Finds a course, and reads its steps."""

import hashlib
import importlib
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType, UnionType

import tomli

import grader
from grader.course.definitions import Rule, readable_definitions, rules_in
from grader.course.settings import CourseSettings, read_settings
from grader.course.stubs import cut
from grader.errors import GraderError, InputError
from grader.files import read_text

ENGINE = Path(grader.__file__).resolve().parent
BUNDLED = ENGINE / "bundled"
STEP_FILES = "steps/[0-9]*_*/step.toml"
STEP_KEYS: dict[str, type | UnionType] = {
    "title": str,
    "file": str,
    "points": int | float,
    "elective": bool,
    "replays": str,
    "requires": dict,
    "part": int,
    "needs": list,
    "stages": list,
    "min_python": str,
}

Files = dict[str, bytes]
"""A learner's work: the bytes of each file, by its path in the lab, such as lab/agent.py."""


@dataclass(frozen=True)
class Step:
    number: int
    folder: Path
    title: str
    file: str
    points: float = 0
    elective: bool = False
    replays: str = ""
    requires: dict[str, str] = field(default_factory=dict, compare=False)  # module -> the extra that has it
    part: int = 1
    needs: tuple[str, ...] = ()  # the learner's other files that `file` may import
    stages: tuple[str, ...] = ()  # titles, where the step is checked in stages
    min_python: str = ""  # such as "3.11", where its packages need a newer one than the lab does

    @property
    def name(self) -> str:
        """Such as "write-a-tool", for the folder 08_write_a_tool."""
        return self.folder.name.partition("_")[2].replace("_", "-").lower()

    @property
    def files(self) -> tuple[str, ...]:
        return (self.file, *self.needs)

    @property
    def has_double(self) -> bool:
        """Whether other steps' drivers have a stand-in for this step."""
        return (self.folder / "double.py").is_file()

    @property
    def driver(self) -> str:
        return f"steps.{self.folder.name}.driver"

    def lesson(self) -> str:
        return (self.folder / "lesson.md").read_text(encoding="utf-8")

    def hints(self) -> list[str]:
        text = (self.folder / "hints.md").read_text(encoding="utf-8")
        return [hint.strip() for hint in re.split(r"(?m)^(?=## )", text)[1:]]


@dataclass(frozen=True)
class Course:
    root: Path

    @cached_property
    def steps(self) -> list[Step]:
        steps = sorted(map(_read_step, self.root.glob(STEP_FILES)), key=lambda step: step.number)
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
        return read_settings(self.root / "steps" / "course.toml")

    def add_to_import_path(self) -> None:
        sys.path[:0] = map(str, (self.root, *self.lab_folders))  # ahead of any other course

    def command_module(self, command: str) -> ModuleType | None:
        """The course's own module for one of agentlab's commands, if steps/course.toml names one."""
        if command not in self.settings.commands:
            return None
        self.add_to_import_path()
        return importlib.import_module(self.settings.commands[command])

    def steps_of(self, part: int) -> list[Step]:
        return [step for step in self.steps if step.part == part]

    @property
    def core_steps(self) -> list[Step]:
        return [step for step in self.steps if not step.elective]

    @property
    def files(self) -> list[str]:
        """The files that a learner writes, in step order."""
        return list(dict.fromkeys(step.file for step in self.steps))

    @property
    def lab_folders(self) -> list[Path]:
        """The folders that the learner's files are imported from."""
        return sorted({self._import_folder(file) for file in self.files})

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

    def starter(self) -> Files:
        return {file: self.starter_path(file).read_bytes() for file in self.files}

    def solved(self, numbers: Iterable[int] | None = None) -> Files:
        """The answer key, with stubs in place of the steps that are not in `numbers`."""
        if not self.has_key:
            raise InputError("This copy of the lab is a handout, which has no answer key.")
        keep = {step.number for step in self.steps} if numbers is None else set(numbers)
        return {f: cut(self.key_path(f).read_text(encoding="utf-8-sig"), keep).encode() for f in self.files}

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
        return {file: (self.root / file).read_bytes() for file in self.files if (self.root / file).is_file()}

    @cached_property
    def rules(self) -> dict[str, Rule]:
        """Every rule, by its number, as the starter's docstrings state it."""
        try:
            return {rule.number: rule for source in self.starter().values() for rule in rules_in(source)}
        except (OSError, SyntaxError) as error:
            raise GraderError(f"The starter cannot be read: {error}. See: agentlab verify --write") from None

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

        def code_in(source: bytes) -> list[str | None]:
            found = [readable_definitions(source).get(name) for name in self.names_of(step)]
            return [each.essence if each else None for each in found]

        return code_in(files[step.file]) == code_in(self.starter_path(step.file).read_bytes())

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


def find_course() -> Course:
    """The nearest folder upward that holds steps, or else the course that came with the program."""
    for folder in (Path.cwd().resolve(), *Path.cwd().resolve().parents, BUNDLED, ENGINE.parent):
        if any(folder.glob(STEP_FILES)):
            return Course(folder)
    raise InputError("There is no steps/ folder here or above.")


def _read_step(path: Path) -> Step:
    try:
        settings = tomli.loads(read_text(path))
        number = int(path.parent.name.partition("_")[0])
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if settings.pop("format_version", 1) != 1:
        raise InputError(f"{path}: this release reads format_version 1.")
    for key, value in settings.items():
        if key not in STEP_KEYS:
            raise InputError(f"{path}: unknown key {key}. The keys are {', '.join(STEP_KEYS)}.")
        if not isinstance(value, STEP_KEYS[key]):
            raise InputError(f"{path}: {key} cannot be {value!r}.")
    if missing := {"title", "file"} - set(settings):
        raise InputError(f"{path}: {min(missing)} is missing.")
    lists = {key: tuple(map(str, value)) for key, value in settings.items() if isinstance(value, list)}
    return Step(number, path.parent, **{**settings, **lists})
