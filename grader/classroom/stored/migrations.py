"""Brings what an earlier release stored up to date. No other code knows an old form.

To change a format, add a function that turns the last version into the new one, and list it below.
The cache has none: a result of another release's checks is never used, so the work is checked again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.classroom.record import TIME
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


def results_2_to_3(results: Fields) -> None:
    """Release 2.0 had a cap on the total in place of a penalty, and kept no record of --times."""
    for student in results["students"]:
        if (checks := student.get("checks")) and checks["cap"] is not None:
            steps = checks["steps"].values()
            subtotal = sum(min(p for p in (step["earned"], step["cap"]) if p is not None) for step in steps)
            first = next(step["number"] for step in steps if step["harm"])
            checks["penalty"] = round(max(subtotal - checks["cap"], 0), 2)
            checks["harms"] = [{"reason": checks["harm"], "step": first, "since": first}]
        if student["score"] is not None and student.get("override") is None:
            lacking = [each["title"] for each in student.get("manual", []) if each["points"] is None]
            student["waits_for"] = [f"the points for {title}" for title in lacking]
        if student["source"] in ("canvas", "plain") and student.get("uploads") and student["submitted_at"]:
            decision = {"student": student["student"], "column": TIME, "version": student["version"][:10]}
            decision["value"] = student["submitted_at"].replace("Z", "+00:00")
            results["decisions"].append(decision | {"run": results["run"], "sheet": "", "stamp": ""})


def inputs_1_to_2(index: Fields) -> None:
    """Of the options, release 2.0 kept only the course file, if there was one."""
    index["given"] = {"course": "course.toml"}
    for submission in index["submissions"]:
        submission["feedback_name"] = ""  # a team's could be another team's


COURSE_FILE = Format([course_file_1_to_2])
RESULTS = Format([results_1_to_2, results_2_to_3])
INPUTS = Format([inputs_1_to_2])
