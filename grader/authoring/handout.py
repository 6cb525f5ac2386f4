"""The handout: the course as students get it. It holds what is declared, and nothing secret."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from grader.authoring.copies import (
    engine_members,
    project_file,
    refuse_answers_in,
    scaffold_members,
    starter_members,
)
from grader.authoring.hidden_checks import without_hidden_checks
from grader.authoring.starters import require_fresh_starter
from grader.checking.syllabus import SYLLABUS, Milestone, Syllabus
from grader.classroom.reading.course_file import CourseFile
from grader.classroom.reading.course_tables import Deadline
from grader.course import Course, Files, Step
from grader.course.contents import matching, read_declaration, with_all_they_lead_to
from grader.course.docstrings import with_docstrings
from grader.course.fingerprints import FINGERPRINTS, fingerprints_file, fingerprints_of
from grader.course.settings import SETTINGS_FILE
from grader.course.starter import NOT_IN_COURSE
from grader.errors import InputError

PROJECT_FILES = ("Makefile", "pyproject.toml", "requirements.lock", "LICENSE")
COURSE_FILE_SECRETS = re.compile(rb"(?m)^\W*(seed\W*=|extensions\b|adjustments\b)")


def handout_members(course: Course, settings: CourseFile | None = None) -> tuple[Files, list[str]]:
    """What students get, and notices for the instructor."""
    if course.has_key:
        require_fresh_starter(course)  # or a starter with an answer in it would go out
    choices = settings or CourseFile()
    graded = list(choices.weights(course)) if choices.steps or choices.milestones else course.steps
    answered = _answered_steps(course, choices)
    needed = [step for step in _needed_steps(course, graded) if step not in answered]
    kept = [step for step in course.steps if step in (*graded, *needed) and step not in answered]

    starter = _starter(course, kept, answered)
    members = _declared_members(course, kept, starter, _added_files(course, choices.handout.add))
    members |= scaffold_members(course) | engine_members()
    members |= {name: project_file(course, name) for name in PROJECT_FILES}
    refuse_answers_in(course, members, allowed=course.starter() | _with_answers(course, answered))
    if settings:
        members |= _fitted_to(_syllabus(course, settings), course, kept, members)
    members[FINGERPRINTS] = fingerprints_file(fingerprints_of(members))
    return members, list(_notices(course, members, needed, answered))


def _answered_steps(course: Course, settings: CourseFile) -> list[Step]:
    steps = list(dict.fromkeys(map(course.step, settings.handout.answers)))
    if graded := [step for step in steps if step in settings.weights(course)]:
        raise InputError(
            f"handout.answers would give away the answer to graded steps: {_numbers(graded)}. "
            "Take them out of handout.answers, or list the steps to grade in [steps]."
        )
    return steps


def _needed_steps(course: Course, graded: list[Step]) -> list[Step]:
    """Those that are not graded, and that a graded step cannot run without."""
    starter = course.starter()
    return [
        step
        for step in course.core_steps
        if step not in graded
        and any(
            step.file in later.files
            and step.number < later.number
            and (step.part < later.part or _raising_stub(step).search(starter[step.file]))
            for later in graded
        )
    ]


def _with_answers(course: Course, answered: list[Step]) -> Files:
    solved = course.solved(step.number for step in answered) if answered else {}
    return {step.file: solved[step.file] for step in answered}


def _starter(course: Course, kept: list[Step], answered: list[Step]) -> Files:
    """A step that is left out leaves no task behind."""
    starter = course.starter() | _with_answers(course, answered)
    for step in course.steps:
        if step not in kept:
            notice = f"Step {step.number} {NOT_IN_COURSE}".encode()
            source = _raising_stub(step).sub(
                rb'\1raise NotImplementedError("%s")' % notice, starter[step.file]
            )
            source = re.sub(rb"(?m)^ *# TODO step %d\r?\n" % step.number, b"", source)
            docstring = b'"""%s Leave this as it is."""' % notice
            starter[step.file] = with_docstrings(source, dict.fromkeys(course.names_of(step), docstring))
    return starter


def _raising_stub(step: Step) -> re.Pattern[bytes]:
    """Unlike one that passes through."""
    return re.compile(rb"(# TODO step %d\r?\n *)raise .*" % step.number)


def _added_files(course: Course, patterns: list[str]) -> set[str]:
    added = set()
    for pattern in patterns:
        if re.search(r"^[/~]|[\\:]|(^|/)\.\.?(/|$)|[^/]\*\*|\*\*[^/]", pattern):
            raise InputError(
                f"handout.add: write {pattern} as a path inside the lab, such as docs/week-1.md."
            )
        names = {pattern} if course.read(pattern) is not None else matching(course.root, [pattern])
        if not names:
            raise InputError(f"handout.add: {course.root} has no file {pattern}. For a folder, write NAME/*.")
        added |= names
    for name in sorted(added):
        has_secrets = name.endswith(".toml") and COURSE_FILE_SECRETS.search(course.read(name) or b"")
        if has_secrets or name.startswith("steps/solution/"):
            raise InputError(f"handout.add: {name} is an answer key or a course file, and stays with you.")
    return added


def _declared_members(course: Course, kept: list[Step], starter: Files, added: set[str]) -> Files:
    """Hidden checks go first, so that a file which only they use stays out as well."""
    declared, starters = read_declaration(course), starter_members(course, starter)
    secret = declared.instructors_only - added
    other_steps = tuple(_folder(step) for step in course.steps if step not in kept)

    def read(name: str) -> bytes | None:
        content = None if name in secret else starters.get(name) or course.read(name)
        return content and without_hidden_checks(name, content)

    # The checks of any step may use another step's double.
    names = [n for n in declared.include if not n.startswith(other_steps) or n.endswith("/double.py")]
    members = with_all_they_lead_to(course, [*starter, *names, *added], read)
    members = {
        n: c for n, c in members.items() if not (n.startswith(other_steps) and n.endswith("/step.toml"))
    }
    for step in kept:
        if not any(name.startswith(_folder(step)) and "test" in PurePosixPath(name).stem for name in members):
            raise InputError(f"Step {step.number} has no check that is not hidden. Students need one.")
    return members | starters


def _fitted_to(syllabus: Syllabus, course: Course, kept: list[Step], members: Files) -> Files:
    """The files that state the course's steps, points and deadlines."""
    fitted = {
        SYLLABUS: syllabus.to_json().encode(),
        "README.md": members["README.md"] + _course_section(course, syllabus).encode(),
    }
    for step in kept:
        name = f"{_folder(step)}step.toml"
        fitted[name] = _with_key(members[name], "points", syllabus.worth.get(step.number, 0))
    if files := sorted(set(course.files) - {step.file for step in kept}):  # other steps may still import them
        fitted[SETTINGS_FILE] = _with_key(members[SETTINGS_FILE], "left_out", files)
    return fitted


def _with_key(toml: bytes, key: str, value: object) -> bytes:
    rest = re.sub(rb"(?m)^%s *=.*\n?" % key.encode(), b"", toml.decode("utf-8-sig").encode())
    return f"{key} = {json.dumps(value)}\n".encode() + rest


def _notices(course: Course, members: Files, needed: list[Step], answered: list[Step]) -> Iterator[str]:
    if answered:
        yield f"As handout.answers asks, the handout has the answer to these steps: {_numbers(answered)}."
    if needed:
        yield (
            f"Your steps build on these steps: {_numbers(needed)}. The handout has their stubs, with no "
            f"points. To give students the finished code, put `answers = [{_numbers(needed)}]` under "
            "[handout] in the course file."
        )
    present = matching(course.root, [f"{folder}/**/*" for folder in course.folders])
    unlisted = present - set(members) - read_declaration(course).instructors_only - course.given_files
    left_out = [name for name in sorted(unlisted) if "/." not in name]
    if left_out:
        yield "Left out. To hand a file out, list it in `add` under [handout] in the course file:"
        yield from (f"  {name}" for name in left_out)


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


def _numbers(steps: list[Step]) -> str:
    return ", ".join(str(step.number) for step in steps)
