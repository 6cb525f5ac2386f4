"""What a handout tells students about their course: its steps, points, scoring and deadlines.

`agentlab handout --course` writes it to steps/syllabus.json. Only what is listed here can reach a student.
"""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from grader.checking.scoring import RuleSetting, Scoring
from grader.course import Course
from grader.errors import InputError
from grader.files import read_text

SYLLABUS = "steps/syllabus.json"
FORMAT_VERSION = 2


@dataclass(frozen=True)
class Milestone:
    name: str  # "" in a course that is handed in once
    steps: list[int]
    due: datetime | None = None
    time_zone: str = ""
    manual: dict[str, float] = field(default_factory=dict)  # what people give points for, with each maximum

    @property
    def due_text(self) -> str:
        """Such as "Sunday 1 March 2026, 23:59 (Europe/Berlin)", or "" with no deadline."""
        if not self.due:
            return ""
        return f"{self.due:%A} {self.due.day} {self.due:%B %Y, %H:%M} ({self.time_zone or self.due.tzname()})"


@dataclass(frozen=True)
class Syllabus:
    worth: dict[int, float]  # the points of each graded step
    milestones: list[Milestone]  # at least one
    title: str = "Agent Lab"
    scoring: Scoring = Scoring()
    late_policy: str = ""

    def worth_in(self, milestone: Milestone) -> dict[int, float]:
        return {number: self.worth[number] for number in milestone.steps}

    def due_steps(self, now: datetime) -> list[int]:
        """The steps whose deadline has passed. `now` needs a time zone."""
        return sorted({n for each in self.milestones if each.due and each.due <= now for n in each.steps})

    def to_json(self) -> str:
        fields = {"format_version": FORMAT_VERSION, **asdict(self)}
        return json.dumps(fields, indent=1, default=datetime.isoformat) + "\n"


def read_syllabus(course: Course) -> Syllabus:
    """A lab with no syllabus has the points that its steps state, and no deadline."""
    path = course.root / SYLLABUS
    if not path.is_file():
        worth = {step.number: step.points for step in course.steps if step.points or not step.elective}
        return Syllabus(worth, [Milestone("", list(worth))])
    try:
        fields = json.loads(read_text(path))
        if fields["format_version"] == 1:
            fields["scoring"] = _scoring_of_version_1(**fields["scoring"])
        elif fields["format_version"] != FORMAT_VERSION:
            raise InputError(f"{path}: this release reads format_version 1 to {FORMAT_VERSION}.")
        rules = {number: RuleSetting(**rule) for number, rule in fields["scoring"]["rules"].items()}
        return Syllabus(
            {course.step(number).number: float(points) for number, points in fields["worth"].items()},
            [
                Milestone(**{**each, "due": each["due"] and datetime.fromisoformat(each["due"])})
                for each in fields["milestones"]
            ],
            fields["title"],
            Scoring(**{**fields["scoring"], "rules": rules}),
            fields["late_policy"],
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path} is damaged. Delete it, then run: agentlab update HANDOUT.zip") from None


def _scoring_of_version_1(version: int, **scoring: Any) -> dict[str, Any]:
    """It named a version of the scoring, of which the first had no penalty."""
    return scoring | ({"step_cap": 100, "total_cap": 100} if version == 1 else {})
