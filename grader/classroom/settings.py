"""What an instructor decides in the course file, and the assignments that follow from it."""

import json
from typing import Any, Literal

from grader.checking.outcomes import PUBLIC_SEED
from grader.checking.scoring import RuleSetting, Scoring
from grader.classroom.assignment import Assignment
from grader.classroom.course_tables import (
    Adjustment,
    Caps,
    Deadline,
    Extension,
    Milestone,
    Name,
    Points,
    Rules,
    Table,
)
from grader.course import Course, Step
from grader.errors import InputError


class CourseFile(Table):
    format_version: Literal[1, 2] = 1  # it is also the version of the scoring
    title: str = "Agent Lab"
    seed: Name = PUBLIC_SEED
    steps: dict[str, Points] | None = None
    caps: Caps = Caps()
    rules: Rules = {}
    manual: dict[Name, Points] = {}
    deadline: Deadline | None = None
    milestones: list[Milestone] = []
    extensions: list[Extension] = []
    adjustments: list[Adjustment] = []

    @property
    def scoring(self) -> Scoring:
        rules = {number: RuleSetting(rule.weight, rule.essential) for number, rule in self.rules.items()}
        return Scoring(self.format_version, self.caps.step, self.caps.total, rules)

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


def toml_value(value: Any) -> str:
    """A table of tables, text, numbers or booleans, as TOML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml_value(k)} = {toml_value(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
