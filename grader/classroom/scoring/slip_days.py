"""The slip days that each student has left, after the milestones before this one."""

from pathlib import Path

from grader.classroom.reading.assignment import Assignment
from grader.classroom.reading.class_list import ClassList
from grader.classroom.record import Record, Submission
from grader.classroom.stored.output_folder import RESULTS
from grader.classroom.stored.results_file import read_record


class SlipDays:
    def __init__(self, assignments: list[Assignment], assignment: Assignment, out: Path) -> None:
        """Each milestone's results are in the folder of its name in `out`."""
        self._allowed = assignment.deadline.slip_days
        self.not_graded: list[str] = []  # the earlier milestones whose slip days are not known
        self._earlier: list[tuple[ClassList, dict[str, int]]] = []
        position = assignments.index(assignment)
        self._later = [
            each.name for each in assignments[position + 1 :] if (out / each.name / RESULTS).exists()
        ]
        for name in [each.name for each in assignments[:position] if self._allowed]:
            path = out / name / RESULTS
            record = read_record(path) if path.exists() else None
            if not record or record.has_errors:
                self.not_graded.append(name)
            if record:
                self._earlier.append((ClassList(row.submission for row in record.rows), _used(record)))

    def left(self, submission: Submission) -> int | None:
        used = sum(days.get(class_list.find_same(submission) or "", 0) for class_list, days in self._earlier)
        return max(self._allowed - used, 0) if self._allowed else None

    def knows(self, submission: Submission) -> bool:
        return all(class_list.find_same(submission) for class_list, _ in self._earlier)

    def advice_after(self, earlier: Record | None, record: Record) -> list[str]:
        if self._later and _used(record) != (_used(earlier) if earlier else {}):
            return [
                f"The slip days that were used have changed. Grade these again: {', '.join(self._later)}."
            ]
        return []


def _used(record: Record) -> dict[str, int]:
    return {row.submission.student: row.slip_days_used for row in record.rows if row.slip_days_used}
