"""Brings what an earlier release stored up to date. No other code knows an old form.

To change a format, add a function that turns the last version into the new one, and list it below.
The cache has none: a result of another release's checks is never used, so the work is checked again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.errors import InputError

Fields = dict[str, Any]
NO_PENALTY = 100


@dataclass(frozen=True)
class Format:
    migrations: list[Callable[[Fields], None]]  # the first changes version 1 into version 2

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def up_to_date(self, fields: Fields, path: Path) -> Fields:
        """Changes `fields` in place. With no format_version, they are of the current one."""
        version = fields.get("format_version", self.version)
        if type(version) is not int or not 1 <= version <= self.version:
            raise InputError(
                f"{path} has format_version {version!r}, and this Agent Lab reads 1 to {self.version}."
            )
        for migrate in self.migrations[version - 1 :]:
            migrate(fields)
        return fields | {"format_version": self.version}


def course_file_1_to_2(course: Fields) -> None:
    """Release 1.0 had no penalty for harm."""
    course.setdefault("caps", {"step": NO_PENALTY, "total": NO_PENALTY})


def results_1_to_2(results: Fields) -> None:
    results["scoring"] = {"step_cap": NO_PENALTY, "total_cap": NO_PENALTY, "rules": {}}


COURSE_FILE = Format([course_file_1_to_2])
RESULTS = Format([results_1_to_2])
INPUTS = Format([])
