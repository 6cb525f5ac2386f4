"""Grades a class: read the download, check what has changed, mark, and write everything out."""

import contextlib
import json
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from grader.checking.launchers import missing_requirement
from grader.checking.outcomes import StepResult
from grader.classroom import reports, scores, similarity
from grader.classroom.cache import Cache
from grader.classroom.course_file import CourseFile
from grader.classroom.course_tables import Adjustment, Extension
from grader.classroom.downloads import Submission, read_download
from grader.classroom.gradebook import Gradebook
from grader.classroom.jobs import Assignment, Jobs
from grader.classroom.record import Line, Row
from grader.classroom.results import ClassResults, grades_csv, results_json
from grader.classroom.selection import Picker
from grader.course import Course
from grader.errors import GraderError, InputError
from grader.files import write_whole
from grader.terminal import error_console
from grader.worker.confinement import PROTECTIONS

MAX_DEFAULT_JOBS = 4  # each takes about 150 MB


@dataclass(frozen=True)
class Request:
    download: Path
    out: Path
    settings: CourseFile
    gradebook: Gradebook | None = None
    jobs: int | None = None
    require_sandbox: bool = False


def grade_class(course: Course, request: Request) -> ClassResults:
    results = ClassResults(course, request.settings, _versions())
    steps = list(results.weights)
    submissions, results.notices = read_download(request.download, Picker(course, steps), request.out)
    if request.gradebook:
        request.gradebook.require_match_with({submission.source for submission in submissions})
    gradable = [submission for submission in submissions if submission.status == "graded"]
    request.out.mkdir(parents=True, exist_ok=True)

    try:
        checked = _check(gradable, request, results)
    except GraderError as error:
        results.notices.append(f"Nobody was graded, since the grader itself is at fault. {error}")
        checked = {submission.student: error for submission in gradable}
    for submission in submissions:
        found = checked.get(submission.student, [])
        if isinstance(found, GraderError):
            submission.status = "error"
            submission.notes.append(f"The grader is at fault: {found}")
            found = []
        results.rows.append(_row(submission, found, request.settings, course))
    name_pages(results.rows)

    work = {each.student: each.files for each in gradable}
    teams = {e.student: e.time if e.source == "gradescope" and e.time else e.student for e in gradable}
    results.similarity = similarity.compare(course, work, teams)
    results.notices += _course_file_notices(request.settings, submissions)
    _write(results, request)
    return results


def _check(
    submissions: list[Submission], request: Request, results: ClassResults
) -> dict[str, list[StepResult] | GraderError]:
    """Raises GraderError where no submission can be trusted to get a right grade."""
    course, numbers, seed = results.course, [step.number for step in results.weights], request.settings.seed
    if advice := next(filter(None, map(missing_requirement, results.weights)), None):
        raise GraderError(advice)
    count = min(request.jobs or min(os.cpu_count() or 1, MAX_DEFAULT_JOBS), max(len(submissions), 1))
    assignment = Assignment(course.root, numbers, seed, [request.download, request.out])
    with contextlib.closing(Jobs(assignment, count)) as jobs:
        results.protections = jobs.protections()
        _judge_protections(results, request.require_sandbox)
        if course.has_key:
            _check_the_key(jobs, course)

        conditions = {"course": course.version(), "steps": numbers, "seed": seed, **results.versions}
        cache = Cache(request.out / ".cache", {**conditions, "protections": results.protections})
        keys = {submission.student: cache.key(submission.files) for submission in submissions}
        files = {keys[submission.student]: submission.files for submission in submissions}
        found: dict[str, list[StepResult] | GraderError] = {
            key: kept for key in files if (kept := cache.get(key))
        }
        results.reused = sum(key in found for key in keys.values())

        work = [(key, content) for key, content in files.items() if key not in found]
        columns = ("Checking", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        with Progress(*columns, console=error_console, refresh_per_second=4, disable=not work) as progress:
            for key, checked in progress.track(jobs.check(work), total=len(work), update_period=0.25):
                if isinstance(checked, GraderError):
                    found[key] = checked
                else:
                    cache.put(key, checked)
                    found[key] = [StepResult.from_json(step) for step in checked]
    return {student: found[key] for student, key in keys.items()}


def _check_the_key(jobs: Jobs, course: Course) -> None:
    [(_, checked)] = jobs.check([("key", course.solved())])
    if isinstance(checked, GraderError):
        raise checked
    for result in map(StepResult.from_json, checked):
        for check in result.failed:
            assert check.failure
            raise GraderError(
                f"The answer key itself fails {check.id} in step {result.number}: {check.failure.message}"
            )


def _judge_protections(results: ClassResults, required: bool) -> None:
    if off := [name for name in PROTECTIONS if name not in results.protections]:
        risks = "; ".join(PROTECTIONS[name] for name in off)
        notice = f"These protections are off on this system: {', '.join(off)}. A submission can {risks}."
        if required:
            raise InputError(f"{notice} Nothing was run, because of --require-sandbox.")
        results.notices.append(notice)


def _course_file_notices(settings: CourseFile, submissions: list[Submission]) -> list[str]:
    students = {submission.student for submission in submissions}
    named: dict[str, Sequence[Extension | Adjustment]] = {
        "extensions": settings.extensions,
        "adjustments": settings.adjustments,
    }
    notices = [
        f"The course file's {key} name {entry.student}, who is not a student in this download."
        for key, entries in named.items()
        for entry in entries
        if entry.student not in students
    ]
    if settings.deadline and (untimed := sum(submission.time is None for submission in submissions)):
        notices.append(f"The download gives no time for {untimed} submissions, so they get no late penalty.")
    return notices


def _write(results: ClassResults, request: Request) -> None:
    out = request.out
    earlier = _earlier_students(out)
    if results.has_errors and earlier and all(student["status"] != "error" for student in earlier):
        for name in ("grades.csv", "results.json", "gradebook.csv"):
            if (out / name).is_file():
                write_whole(out / "last-good" / name, (out / name).read_bytes())
        results.notices.append("The results from before this run's errors are kept in last-good/.")
    if request.gradebook:
        filled, notices = request.gradebook.fill(results.rows)
        results.notices += notices
        write_whole(out / "gradebook.csv", filled)
    elif (out / "gradebook.csv").exists():
        results.notices.append("gradebook.csv is from an earlier run. Give --gradebook to fill it in again.")

    for page, html in reports.pages(results):
        write_whole(out / _on_disk(page), html)
    write_whole(out / "grades.csv", grades_csv(results))
    write_whole(out / "results.json", results_json(results))
    for page in {student["feedback"] for student in earlier} - {row.page for row in results.rows}:
        (out / "feedback" / Path(_on_disk(page)).name).unlink(missing_ok=True)


def _on_disk(page: str) -> str:
    """The name in UTF-8, as the links have it, whatever the locale."""
    return os.fsdecode(page.encode())


def _earlier_students(out: Path) -> list[dict[str, str]]:
    try:
        with (out / "results.json").open("rb") as file:
            students = json.load(file, object_hook=lambda fields: None if "checks" in fields else fields)[
                "students"
            ]
        return [{key: str(student[key]) for key in ("status", "feedback")} for student in students]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _versions() -> dict[str, str]:
    packages = {name: metadata.version(name) for name in ("openai", "jsonschema", "pytest")}
    return {"python": platform.python_version(), **packages}


def _row(submission: Submission, found: list[StepResult], settings: CourseFile, course: Course) -> Row:
    assignment, student = settings.assignment(course), submission.student
    row = Row(submission, found, assignment.maximum)
    row.due = next((each.due for each in assignment.extensions if each.student == student), assignment.due)
    row.adjustments = [Line(e.points, e.reason) for e in assignment.adjustments if e.student == student]
    scores.score_row(row, assignment, settings.scoring)
    row.note = " ".join([*submission.notes, *row.remarks, *(line.reason for line in row.lines)])
    return row


def name_pages(rows: list[Row]) -> None:
    """File names that are safe and distinct on any system, and that a link needs no escaping for."""
    taken = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}
    for row in rows:
        stem = name = re.sub(r"[^\w-]+", "_", row.submission.student)[:60].lstrip("-") or "student"
        copies = 1
        while name.casefold() in taken:
            copies += 1
            name = f"{stem}-{copies}"
        taken.add(name.casefold())
        row.page = f"feedback/{name}.html"
