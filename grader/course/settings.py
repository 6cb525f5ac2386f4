"""steps/course.toml: what the engine is told about a course."""

from dataclasses import dataclass, field
from pathlib import Path

import tomli

from grader.errors import InputError
from grader.files import read_text

SETTINGS_FILE = "steps/course.toml"


@dataclass(frozen=True)
class CourseSettings:
    parts: list[str] = field(default_factory=list)  # their titles, from part 1 on
    imports: list[str] | None = None  # the packages that a learner may import, beside the standard library
    data: list[str] = field(default_factory=lambda: ["*.json"])  # files in the lab that a learner may read
    lazy_package: str = ""  # a large part of a library, which a worker imports only when it is used
    trial: str = ""  # the module that plays the trial for a grade
    commands: dict[str, str] = field(default_factory=dict)  # command -> the course's module that serves it
    left_out: list[str] = field(default_factory=list)  # in a handout: the files of the steps that it lacks


def read_settings(path: Path) -> CourseSettings:
    if not path.is_file():
        return CourseSettings()
    try:
        fields = tomli.loads(read_text(path))
        if fields.pop("format_version", 2) not in (1, 2):  # version 2 only adds keys
            raise InputError(f"{path}: this release reads format_version 1 and 2.")
        return CourseSettings(**fields)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
