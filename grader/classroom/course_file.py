"""The course file: what an instructor decides. docs/course-file.md describes it."""

import math
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import tomli
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from grader.checking.outcomes import PUBLIC_SEED
from grader.course import Course, Step
from grader.errors import InputError
from grader.files import read_text

Name = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) is int else v), Field(pattern=r"\S")]
Percent = Annotated[float, Field(ge=0, le=100)]
PLAIN_WORDS = {
    "extra_forbidden": "is not a key of the course file",
    "missing": "is missing",
    "string_pattern_mismatch": "cannot be blank",
    "datetime_type": "must be a date and time with no quotes, such as 2026-03-01T23:59:00",
}


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Deadline(Table):
    due: datetime
    time_zone: str | None = None
    grace_minutes: Annotated[float, Field(ge=0, le=1e6)] = 0
    percent_per_day: Percent = 0
    max_percent: Percent = 100

    @property
    def zone(self) -> tzinfo | None:
        return ZoneInfo(self.time_zone) if self.time_zone else self.due.tzinfo

    def days_late(self, handed_in: datetime, due: datetime) -> int:
        """A late day ends at the deadline's time on the wall clock, so it may last 23 or 25 hours."""
        handed_in, due = (
            t.astimezone(self.zone) if t.tzinfo else t.replace(tzinfo=self.zone) for t in (handed_in, due)
        )
        grace = timedelta(minutes=self.grace_minutes)
        if handed_in.timestamp() <= due.timestamp() + grace.total_seconds():
            return 0
        return max(math.ceil((handed_in - due - grace) / timedelta(days=1)), 1)


class Extension(Table):
    student: Name
    due: datetime


class Adjustment(Table):
    student: Name
    points: float
    reason: Name


class CourseFile(Table):
    format_version: Literal[1] = 1
    title: str = "Agent Lab"
    seed: Name = PUBLIC_SEED
    steps: dict[str, Annotated[float, Field(ge=0, le=1e6)]] | None = None
    deadline: Deadline | None = None
    extensions: list[Extension] = []
    adjustments: list[Adjustment] = []

    def weights(self, course: Course) -> dict[Step, float]:
        """The steps to grade, in order, with their points."""
        if self.steps is None:
            return {step: step.points for step in course.steps if step.points or not step.elective}
        chosen = {course.step(number): points for number, points in self.steps.items()}
        return {step: chosen[step] for step in course.steps if step in chosen}

    def days_late(self, student: str, handed_in: datetime | None) -> int:
        if not self.deadline or not handed_in:
            return 0
        due = next((each.due for each in self.extensions if each.student == student), self.deadline.due)
        return self.deadline.days_late(handed_in, due)

    def late_percent(self, days: int) -> float:
        return min(days * self.deadline.percent_per_day, self.deadline.max_percent) if self.deadline else 0


def read_course_file(path: Path | None, course: Course, seed: str | None = None) -> CourseFile:
    settings = CourseFile()
    if path:
        try:
            settings = CourseFile.model_validate(tomli.loads(read_text(path)))
        except tomli.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}") from None
        except ValidationError as error:
            raise InputError("\n".join(f"{path}: {fault}" for fault in _describe(error))) from None
        if fault := _fault_in(settings, course):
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


def _fault_in(settings: CourseFile, course: Course) -> str | None:
    if settings.steps == {}:
        return "steps is empty. Give each step its points, as in `1 = 10`, or leave the table out."
    for number in settings.steps or {}:
        try:
            course.step(number)
        except InputError as error:
            return f"steps.{number}: {error}"
    if len(settings.weights(course)) < len(settings.steps or {}):
        return "steps names one step twice."
    students = [extension.student for extension in settings.extensions]
    if twice := next((student for student in students if students.count(student) > 1), None):
        return f"extensions has two entries for {twice}."
    if not settings.deadline:
        return "extensions need a [deadline] table." if students else None
    try:
        if settings.deadline.zone is None:
            return 'deadline.due has no time zone. Add deadline.time_zone, such as "Europe/Berlin".'
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return f'deadline.time_zone: there is no zone {settings.deadline.time_zone!r}. Try "Europe/Berlin".'
    return None
