"""Builds the autograder zip for Gradescope. What runs there is `autograder`."""

import json
from importlib import metadata
from pathlib import Path
from typing import Any

from grader.authoring.copies import autograder_course, engine_members, project_file
from grader.classroom.reading.course_file import CourseFile
from grader.course import Course, Files, Step

SCRIPTS = {"setup.sh": "setup.sh", "run_autograder.sh": "run_autograder"}


def graded_steps(course: Course, settings: CourseFile, milestone: str | None = None) -> dict[Step, float]:
    """One milestone's steps with their points, or else the whole course's."""
    return settings.assignment(course, milestone).weights if milestone else settings.weights(course)


def autograder_members(course: Course, settings: CourseFile, milestone: str | None = None) -> Files:
    """With the hidden checks, and without the answer key."""
    members = autograder_course(course)
    members.update(engine_members())
    for script, name in SCRIPTS.items():
        members[name] = Path(__file__).with_name(script).read_bytes().replace(b"\r\n", b"\n")

    weights = graded_steps(course, settings, milestone)
    needed = [line for line in metadata.requires("agent-lab") or [] if "extra ==" not in line]
    needed += sorted({module for step in weights for module in step.requires})
    members["requirements.txt"] = "".join(f"{line}\n" for line in needed).encode()
    members["requirements.lock"] = project_file(course, "requirements.lock")
    members["course.toml"] = _course_file(settings, weights).encode()
    return members


def _course_file(settings: CourseFile, weights: dict[Step, float]) -> str:
    """Only the scoring. Lateness and adjustments stay with `grade`, so no student's name is in the zip."""
    fields = {
        "format_version": settings.format_version,
        "seed": settings.seed,
        "steps": {str(step.number): points for step, points in weights.items()},
        **settings.model_dump(include={"caps", "rules"}, exclude_none=True),
    }
    return "".join(f"{key} = {_toml_value(value)}\n" for key, value in fields.items())


def _toml_value(value: Any) -> str:
    """A table of tables, text, numbers or booleans, as TOML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml_value(k)} = {_toml_value(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
