"""What one run grades: the whole course, or one of its milestones."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from grader.classroom.reading.course_tables import Adjustment, Deadline, Extension
from grader.course import Step


@dataclass(frozen=True)
class Assignment:
    name: str  # the milestone's, or "" in a course that has none
    weights: dict[Step, float]  # the steps to grade, in order, with their points
    manual: dict[str, float]  # what people give points for, with each maximum
    column: str | None
    deadline: Deadline
    extensions: list[Extension]
    adjustments: list[Adjustment]

    @property
    def worth(self) -> dict[int, float]:
        return {step.number: points for step, points in self.weights.items()}

    @property
    def maximum(self) -> float:
        return round(sum(self.weights.values()) + sum(self.manual.values()), 2)

    @property
    def zone(self) -> tzinfo | None:
        due, name = self.deadline.due, self.deadline.time_zone
        return ZoneInfo(name) if name else due.tzinfo if due else None

    @property
    def due(self) -> datetime | None:
        return self.deadline.due and self.local(self.deadline.due)

    def local(self, time: datetime) -> datetime:
        """A time with no zone is in the course's."""
        return time.astimezone(self.zone) if time.tzinfo else time.replace(tzinfo=self.zone)

    def days_late(self, handed_in: datetime, due: datetime) -> int:
        """A late day ends at the deadline's time on the wall clock, so it may last 23 or 25 hours."""
        handed_in, due = self.local(handed_in), self.local(due)
        grace = timedelta(minutes=self.deadline.grace_minutes)
        if handed_in.timestamp() <= due.timestamp() + grace.total_seconds():
            return 0
        return max(math.ceil((handed_in - due - grace) / timedelta(days=1)), 1)

    def late_percent(self, days: int) -> float:
        return min(days * self.deadline.percent_per_day, self.deadline.max_percent)
