"""Builds the autograder zip for Gradescope. What runs there is `autograder`."""

import json
from importlib import metadata
from pathlib import Path

from grader.authoring.copies import course_members, engine_members, project_file, without_solutions
from grader.classroom.course_file import CourseFile
from grader.course import Course, Files

SCRIPTS = {"setup.sh": "setup.sh", "run_autograder.sh": "run_autograder"}


def autograder_members(course: Course, settings: CourseFile) -> Files:
    members, _ = without_solutions(course, course_members(course))
    members = {name: content for name, content in members.items() if not name.startswith("docs/")}
    members.update(engine_members())
    for script, name in SCRIPTS.items():
        members[name] = Path(__file__).with_name(script).read_bytes().replace(b"\r\n", b"\n")

    weights = settings.weights(course)
    needed = [line for line in metadata.requires("agent-lab") or [] if "extra ==" not in line]
    needed += sorted({module for step in weights for module in step.requires})
    members["requirements.txt"] = "".join(f"{line}\n" for line in needed).encode()
    members["requirements.lock"] = project_file(course, "requirements.lock")
    # Lateness and adjustments stay with Gradescope and with `grade`, so no student's name goes in the zip.
    steps = "".join(f"{step.number} = {points}\n" for step, points in weights.items())
    seed = json.dumps(settings.seed, ensure_ascii=False)
    members["course.toml"] = f"format_version = 1\nseed = {seed}\n\n[steps]\n{steps}".encode()
    return members
