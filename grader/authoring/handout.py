"""The handout: the course as students get it, with their own course's steps and nothing secret."""

import json
import re
from pathlib import PurePosixPath

from grader.authoring.copies import (
    course_members,
    engine_members,
    project_file,
    scaffold_members,
    without_solutions,
)
from grader.authoring.hidden_checks import without_hidden_checks
from grader.checking.syllabus import SYLLABUS, Milestone, Syllabus
from grader.classroom.reading.course_file import CourseFile
from grader.classroom.reading.course_tables import Deadline
from grader.course import Course, Files, Step
from grader.course.docstrings import with_docstrings
from grader.course.settings import SETTINGS_FILE
from grader.errors import InputError

PROJECT_FILES = ("Makefile", "pyproject.toml", "requirements.lock", "LICENSE")


def handout_members(course: Course, settings: CourseFile | None = None) -> tuple[Files, list[str]]:
    """What students get, and notices for the instructor."""
    members, held_back = without_solutions(course, without_hidden_checks(course_members(course)))
    notices = [f"{name} was left out, since it seems to hold a solution." for name in held_back]
    members.update({**scaffold_members(course), **engine_members()})
    members.update({name: project_file(course, name) for name in PROJECT_FILES})
    kept = course.steps
    if settings:
        syllabus = _syllabus(course, settings)
        if settings.steps or settings.milestones:
            kept = list(settings.weights(course))
        notices += _leave_out(members, course, kept)
        for step in kept:
            name = f"{_folder(step)}step.toml"
            members[name] = _with_points(members[name], syllabus.worth.get(step.number, 0))
        members[SYLLABUS] = syllabus.to_json().encode()
        members["README.md"] += _course_section(course, syllabus).encode()
    for step in kept:
        if not any(name.startswith(_folder(step)) and "test" in PurePosixPath(name).stem for name in members):
            raise InputError(
                f"Step {step.number} has no check that is not hidden. Students need at least one."
            )
    return members, notices


def _syllabus(course: Course, settings: CourseFile) -> Syllabus:
    milestones = [
        Milestone(each.name, list(each.worth), each.due, each.deadline.time_zone or "", each.manual)
        for each in settings.assignments(course)
    ]
    worth = {step.number: points for step, points in settings.weights(course).items()}
    return Syllabus(worth, milestones, settings.title, settings.scoring, _late_policy(settings.deadline))


def _late_policy(deadline: Deadline | None) -> str:
    if not deadline or not deadline.percent_per_day:
        return ""
    limit = f", up to {deadline.max_percent:g}%" if deadline.max_percent < 100 else ""
    sentences = [f"Each late day costs {deadline.percent_per_day:g}% of your points{limit}."]
    if deadline.grace_minutes:
        sentences.append(f"The first {deadline.grace_minutes:g} minutes do not count.")
    if days := deadline.slip_days:
        sentences.append(f"You have {days} slip day{'s' * (days != 1)}: late days that cost nothing.")
    return " ".join(sentences)


def _course_section(course: Course, syllabus: Syllabus) -> str:
    lines = ["", "## Your course"]
    for milestone in syllabus.milestones:
        heading = [milestone.name, milestone.due_text and f"Due {milestone.due_text}"]
        lines += ["", ". ".join(filter(None, heading)) + "."] if any(heading) else []
        lines += ["", "| | Points |", "|---|---|"]
        lines += [f"| Step {n}: {course.step(n).title} | {syllabus.worth[n]:g} |" for n in milestone.steps]
        lines += [f"| {title} (graded by hand) | {points:g} |" for title, points in milestone.manual.items()]
    return "\n".join([*lines, "", syllabus.late_policy]).rstrip() + "\n"


def _folder(step: Step) -> str:
    return f"steps/{step.folder.name}/"


def _with_points(step_file: bytes, points: float) -> bytes:
    return b"points = %g\n" % points + re.sub(rb"(?m)\A\xef\xbb\xbf|^points *=.*\n?", b"", step_file)


def _leave_out(members: Files, course: Course, kept: list[Step]) -> list[str]:
    """Removes the other steps. Students get the finished code of one that later steps need."""
    left_out = [step for step in course.steps if step not in kept]
    for step in left_out:
        for name in [name for name in members if name.startswith(_folder(step))]:
            if not name.endswith("/double.py"):  # the checks of other steps use it
                del members[name]
    if files := sorted(set(course.files) - {step.file for step in kept}):  # other steps may still import them
        settings = re.sub(rb"(?m)\A\xef\xbb\xbf|^left_out *=.*\n", b"", members.get(SETTINGS_FILE, b""))
        members[SETTINGS_FILE] = f"left_out = {json.dumps(files)}\n".encode() + settings
    starters = course.starter()
    given = [
        step.number
        for step in left_out
        if not step.elective
        and any(
            step.file in later.files
            and step.number < later.number
            and (step.part < later.part or _unwritten(step).search(starters[step.file]))
            for later in kept
        )
    ]
    if given:
        starters = course.solved(given)
    for step in left_out:
        starters[step.file] = _without_task(starters[step.file], step, course.names_of(step))
    for file, source in starters.items():
        members[file] = members[course.starter_path(file).relative_to(course.root).as_posix()] = source
    return [
        f"Step {number} is left out, and later steps need it. So the handout has the key's code for it."
        for number in given
    ]


def _unwritten(step: Step) -> re.Pattern[bytes]:
    """A stub that raises, unlike one that passes through."""
    return re.compile(rb"(# TODO step %d\r?\n *)raise .*" % step.number)


def _without_task(source: bytes, step: Step, names: list[str]) -> bytes:
    notice = b"Step %d is not part of your course." % step.number
    source = _unwritten(step).sub(rb'\1raise NotImplementedError("%s")' % notice, source)
    source = re.sub(rb"(?m)^ *# TODO step %d\r?\n" % step.number, b"", source)
    return with_docstrings(source, dict.fromkeys(names, b'"""%s Leave this as it is."""' % notice))
