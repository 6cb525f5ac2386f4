"""Everything that one grading found, and its two data files, grades.csv and results.json."""

import csv
import io
import json
from dataclasses import dataclass, field
from typing import Any

import grader
from grader.classroom.cache import digests
from grader.classroom.course_file import CourseFile
from grader.classroom.scores import Row, number
from grader.classroom.similarity import Similarity
from grader.course import Course, Step
from grader.terminal import inert
from grader.worker.confinement import PROTECTIONS

FORMAT_VERSION = 1  # of results.json, whose schema is docs/results.schema.json


@dataclass
class ClassResults:
    course: Course
    settings: CourseFile
    versions: dict[str, str]
    protections: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    similarity: Similarity = field(default_factory=Similarity)
    reused: int = 0

    @property
    def weights(self) -> dict[Step, float]:
        return self.settings.weights(self.course)

    @property
    def scores(self) -> list[float]:
        return [row.score for row in self.rows if row.score is not None]

    @property
    def has_errors(self) -> bool:
        return any(row.submission.status == "error" for row in self.rows)


def grades_csv(results: ClassResults) -> str:
    core = [step.number for step in results.course.core_steps]
    electives = [step.number for step in results.weights if step.elective]
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(
        ["student", "name", "status", "score", "max_score", *(f"step{n}" for n in core), "note"]
        + [*(f"step{n}" for n in electives), "days_late", "late_penalty", "adjustment"]
    )
    for row in results.rows:
        who, adjustment = row.submission, sum(each.points for each in row.adjustments)
        writer.writerow(
            [_as_text(who.student), _as_text(who.name), who.status, number(row.score), number(row.max_score)]
            + [*(number(row.points.get(n)) for n in core), _as_text(row.note)]
            + [number(row.points.get(n)) for n in electives]
            + [number(value or None) for value in (row.days_late, row.late_penalty, adjustment)]
        )
    return buffer.getvalue()


def results_json(results: ClassResults) -> str:
    summary = {
        "format_version": FORMAT_VERSION,
        "agent_lab_version": grader.__version__,
        "course_version": results.course.version(),
        "versions": results.versions,
        "seed": results.settings.seed,
        "protections": {name: name in results.protections for name in PROTECTIONS},
        "steps": [
            {"number": step.number, "title": step.title, "points": points}
            for step, points in results.weights.items()
        ],
        "notices": results.notices,
        "similarity": results.similarity,
    }
    students = ",\n".join(f"  {json.dumps(_student(row))}" for row in results.rows)  # a line each, for grep
    return f'{json.dumps(summary, indent=1, default=vars)[:-2]},\n "students": [\n{students}\n ]\n}}\n'


def _student(row: Row) -> dict[str, Any]:
    who = row.submission
    return {
        "student": who.student,
        "name": who.name,
        "source": who.source,
        "status": who.status,
        "score": row.score,
        "max_score": row.max_score,
        "note": row.note,
        "submitted_at": who.time and who.time.isoformat(),
        "marked_late": who.marked_late,
        "days_late": row.days_late,
        "late_penalty": row.late_penalty,
        "adjustments": [{"points": each.points, "reason": each.reason} for each in row.adjustments],
        "feedback": row.page,
        "files": digests(who.files),
        "steps": [{"points": row.points[result.number], **result.to_json()} for result in row.results],
    }


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    cell = inert(cell).replace("\n", " ").replace("\t", " ")
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
