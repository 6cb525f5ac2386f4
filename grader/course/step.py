"""One step of a course, as its folder and its step.toml describe it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from types import UnionType

import tomli

from grader.errors import InputError
from grader.files import read_text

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
    "not_in_browser": str,
}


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
    not_in_browser: str = ""  # such as "threads": what it needs, and Python in a browser lacks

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


def read_step(path: Path) -> Step:
    try:
        settings = tomli.loads(read_text(path))
        number = int(path.parent.name.partition("_")[0])
    except (ValueError, RecursionError) as error:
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
