"""Prepares an interview for each student of a grading, in the sandbox, and writes the pages."""

import contextlib
import json
from pathlib import Path
from typing import Any

from rich.progress import track

from grader.checking.runner import Runner
from grader.classroom.checking.class_check import job_count, protections_notice, turned_off_on_purpose
from grader.classroom.checking.jobs import Jobs, JobSettings
from grader.classroom.record import Record
from grader.classroom.stored.inputs import read_inputs
from grader.classroom.stored.results_file import read_record
from grader.course import Course, Files
from grader.course.commands import module_for
from grader.errors import GraderError, InputError
from grader.files import digests, safe_names, write_whole
from grader.interviews import pages
from grader.interviews.content import Interview
from grader.terminal import error_console, say
from grader.worker.confinement import PROTECTIONS

INDEX = "index.html"


def write_interviews(
    course: Course, grades: Path, out: Path, seed: str, jobs: int | None, allow_no_sandbox: bool
) -> bool:
    """Returns False if the grader was at fault for any student."""
    module_for(course, "interview")
    record, work = _graded_work(grades)
    if out.is_dir() and any(out.iterdir()):  # it may hold marks, or pages that students have seen
        raise InputError(f"{out} is not empty. Choose another --out, or remove that folder.")

    steps = [step.number for step in course.core_steps]
    settings = JobSettings(
        course.root, steps, f"{record.seed}/{seed}", [grades.resolve(), out.resolve()], _prepare
    )
    with contextlib.closing(Jobs(settings, job_count(jobs, len(work)))) as running:
        may_be_off = list(PROTECTIONS) if allow_no_sandbox else turned_off_on_purpose()
        if notice := protections_notice(running.protections(), may_be_off):
            say((notice, "yellow"))
        done = running.run((student, (student, files)) for student, files in work.items())
        found = dict(track(done, "Writing interviews", len(work), console=error_console, transient=True))

    entries = []
    for row, folder in zip(
        record.rows, safe_names([row.submission.student for row in record.rows]), strict=True
    ):
        result = found.get(
            row.submission.student, f"No file was graded: the status is {row.submission.status}."
        )
        entries.append(pages.Entry(row, folder, result if isinstance(result, Interview) else str(result)))
        for name, content in pages.of_student(record.title, entries[-1]):
            write_whole(out / folder / name, content)
    write_whole(out / INDEX, pages.index(record.title, entries))
    ready = sum(isinstance(each, Interview) for each in found.values())
    say(f"Wrote interviews for {ready} of {len(entries)} students. Start at: {out / INDEX}")
    say("Only student.html and agent.py are for students.")
    return not any(isinstance(each, GraderError) for each in found.values())


def _graded_work(grades: Path) -> tuple[Record, dict[str, Files]]:
    """By the files' digests, since a partner is graded on another's upload."""
    submissions = read_inputs(grades)
    if submissions is None or not (grades / "results.json").is_file():
        inner = ", ".join(str(path.parent) for path in sorted(grades.glob("*/results.json")))
        advice = f"Choose one of: {inner}" if inner else "Give the folder that `agentlab grade` wrote."
        raise InputError(f"{grades} has no results.json and inputs/. {advice}")
    record = read_record(grades / "results.json")
    kept = {json.dumps(digests(each.files)): each.files for each in submissions if each.files}
    keys = {row.submission.student: json.dumps(row.digests, sort_keys=True) for row in record.rows}
    return record, {student: kept[key] for student, key in keys.items() if key in kept}


def _prepare(runner: Runner, settings: JobSettings, task: tuple[str, Files]) -> Any:
    """Runs in a job. It gives an Interview, or why there is none."""
    student, files = task
    return module_for(runner.course, "interview").prepare(runner, files, f"{settings.seed}/{student}")
