"""Reads the course file, and refuses one that could give a wrong grade. docs/course-file.md describes it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from zoneinfo import ZoneInfoNotFoundError

import tomli
from pydantic import ValidationError

from grader.checking.outcomes import PUBLIC_SEED
from grader.checking.scoring import RuleSetting, Scoring
from grader.classroom.formats.tables import heading
from grader.classroom.formats.text import decode, read_bytes
from grader.classroom.reading.assignment import Assignment
from grader.classroom.reading.course_tables import (
    Adjustment,
    Caps,
    Deadline,
    Extension,
    Handout,
    MilestoneTable,
    Name,
    Points,
    Rules,
    TomlTable,
)
from grader.classroom.reading.review_sheet import RESERVED_HEADINGS
from grader.classroom.stored.migrations import COURSE_FILE
from grader.course import Course, Step
from grader.errors import InputError

MAX_BYTES = 1024 * 1024
FOLDER_NAME = re.compile(r"\w([\w .-]{0,38}\w)?")
PLAIN_WORDS = {
    "extra_forbidden": "is not a key of the course file",
    "missing": "is missing",
    "string_pattern_mismatch": "cannot be blank",
    "too_short": "cannot be empty",
    "model_type": "must be a table",
    "datetime_type": "must be a date and time with no quotes, such as 2026-03-01T23:59:00",
}


class CourseFile(TomlTable):
    format_version: int = COURSE_FILE.version
    title: str = "Agent Lab"
    seed: Name = PUBLIC_SEED
    steps: dict[str, Points] | None = None
    caps: Caps = Caps()
    rules: Rules = {}
    manual: dict[Name, Points] = {}
    deadline: Deadline | None = None
    milestones: list[MilestoneTable] = []
    extensions: list[Extension] = []
    adjustments: list[Adjustment] = []
    handout: Handout = Handout()

    @property
    def scoring(self) -> Scoring:
        rules = {number: RuleSetting(rule.weight, rule.essential) for number, rule in self.rules.items()}
        return Scoring(step_cap=self.caps.step, total_cap=self.caps.total, rules=rules)

    def weights(self, course: Course) -> dict[Step, float]:
        """The steps to grade in the whole term, in order, with their points."""
        if self.steps is not None:
            chosen = {course.step(name): points for name, points in self.steps.items()}
        elif self.milestones:
            chosen = {step: step.points for each in self.milestones for step in map(course.step, each.steps)}
        else:
            chosen = {step: step.points for step in course.steps if step.points or not step.elective}
        return {step: chosen[step] for step in course.steps if step in chosen}

    def assignments(self, course: Course) -> list[Assignment]:
        """One for each milestone. A course with no milestones is one assignment, with no name."""
        weights, deadline = self.weights(course), self.deadline or Deadline()
        if not self.milestones:
            return [Assignment("", weights, self.manual, None, deadline, self.extensions, self.adjustments)]
        return [
            Assignment(
                each.name,
                {step: points for step, points in weights.items() if step in map(course.step, each.steps)},
                self.manual if each.manual is None else each.manual,
                each.column,
                deadline.model_copy(update={"due": each.due or deadline.due}),
                [entry for entry in self.extensions if entry.milestone == each.name],
                [entry for entry in self.adjustments if entry.milestone == each.name],
            )
            for each in self.milestones
        ]

    def assignment(self, course: Course, milestone: str | None = None) -> Assignment:
        """The milestone with this name. The name can be left out where there is no choice."""
        assignments = self.assignments(course)
        named = [each for each in assignments if not milestone or each.name.lower() == milestone.lower()]
        if len(named) == 1:
            return named[0]
        if not self.milestones:
            raise InputError(f"There is no milestone {milestone}. Give a course file that has milestones.")
        problem = f"There is no milestone {milestone}." if milestone else "Which milestone?"
        names = ", ".join(each.name for each in assignments)
        raise InputError(f"{problem} Choose one with MILESTONE= or --milestone: {names}.")


def read_course_file(path: Path | None, course: Course, seed: str | None = None) -> CourseFile:
    settings = CourseFile()
    if path:
        try:
            fields = tomli.loads(decode(read_bytes(path, MAX_BYTES), path))
            settings = CourseFile.model_validate(COURSE_FILE.up_to_date(fields, path))
        except ValidationError as error:
            raise InputError("\n".join(f"{path}: {fault}" for fault in _describe(error)[:20])) from None
        except ValueError as error:
            raise InputError(f"{path} is not valid TOML: {error}") from None
        except RecursionError:
            raise InputError(f"{path} has tables or lists that are nested too deeply.") from None
        if fault := next(_faults(settings, course), None):
            raise InputError(f"{path}: {fault}")
    if seed is not None:
        if not seed.strip():
            raise InputError("The seed cannot be blank.")
        settings.seed = seed
    return settings


def _describe(error: ValidationError) -> list[str]:
    faults = []
    for each in error.errors():
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in each["loc"])[1:]
        faults.append(f"{key} {PLAIN_WORDS.get(each['type'], each['msg'].removeprefix('Input '))}.")
    return faults


def _faults(settings: CourseFile, course: Course) -> Iterator[str]:
    """Only the first is read, so each test may rely on those before it."""
    for number in settings.rules:
        if number not in course.rules:
            yield f"rules: there is no rule {number}. The rules are in the starter's docstrings."
    yield from _step_faults(settings, course)
    yield from _milestone_faults(settings)
    for assignment in settings.assignments(course):
        yield from _points_faults(assignment)
        yield from _manual_faults(assignment)
        yield from _deadline_faults(assignment)


def _step_faults(settings: CourseFile, course: Course) -> Iterator[str]:
    if settings.steps == {}:
        yield "steps is empty. Give each step its points, as in `1 = 10`, or leave the table out."
    for name in settings.steps or {}:
        yield from _unless_a_step(name, f"steps.{name}", course)
    for milestone in settings.milestones:
        for name in milestone.steps:
            yield from _unless_a_step(name, f"milestone {milestone.name}", course)
    weights = settings.weights(course)
    if len(weights) < len(settings.steps or {}):
        yield "steps names one step twice."
    in_milestones = {course.step(name) for each in settings.milestones for name in each.steps}
    for step in course.steps:
        if step in in_milestones and step not in weights:
            yield f"step {step.number} is in a milestone, and has no points in [steps]."
        if settings.milestones and step in weights and step not in in_milestones:
            yield f"step {step.number} is in [steps] and in no milestone, so it would never be graded."


def _unless_a_step(name: str, key: str, course: Course) -> Iterator[str]:
    try:
        course.step(name)
    except InputError as error:
        yield f"{key}: {error}"


def _milestone_faults(settings: CourseFile) -> Iterator[str]:
    names = [each.name for each in settings.milestones]
    for name in names:
        if not FOLDER_NAME.fullmatch(name):
            yield f"milestone {name!r}: its name is also a folder's. Use up to 40 letters, digits and dashes."
    for name in _repeated(name.lower() for name in names):
        yield f"two milestones have the name {name}."
    entries: list[Extension | Adjustment] = [*settings.extensions, *settings.adjustments]
    for entry in entries:
        if entry.milestone not in names and (names or entry.milestone):
            advice = f"Give it one of: {', '.join(names)}." if names else "The file has no milestones."
            yield f"the {type(entry).__name__.lower()} for {entry.student} names no known milestone. {advice}"


def _points_faults(assignment: Assignment) -> Iterator[str]:
    if not any(assignment.weights.values()):
        where = f"milestone {assignment.name}" if assignment.name else "steps"
        numbers = ", ".join(map(str, assignment.worth))
        yield (
            f"{where}: none of its steps has points ({numbers}), so the work would not count. "
            f"Give them points in [steps], as in `{min(assignment.worth)} = 10`."
        )


def _manual_faults(assignment: Assignment) -> Iterator[str]:
    taken = set(RESERVED_HEADINGS)
    for title in assignment.manual:
        if heading(title) in taken:
            yield f"manual.{title}: the review sheet has another column of that name. Choose a new one."
        taken.add(heading(title))


def _deadline_faults(assignment: Assignment) -> Iterator[str]:
    deadline = assignment.deadline
    key = f"milestone {assignment.name}: due" if assignment.name else "deadline.due"
    for student in _repeated(extension.student for extension in assignment.extensions):
        yield f"extensions has two entries for {student}."
    if assignment.extensions and not deadline.due:
        yield f"extensions need a [deadline], and {key} is missing."
    if deadline.model_fields_set and not deadline.due and not assignment.name:
        yield f"{key} is missing."
    try:
        if assignment.zone is None and deadline.due:
            yield f'{key} has no time zone. Add deadline.time_zone, such as "Europe/Berlin".'
    except (ZoneInfoNotFoundError, ValueError, OSError):
        yield f'deadline.time_zone: there is no zone {deadline.time_zone!r}. Try "Europe/Berlin".'


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
