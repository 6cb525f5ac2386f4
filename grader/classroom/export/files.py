"""The files that are made from a record."""

from collections import defaultdict
from itertools import chain
from pathlib import Path

from grader.classroom.export.feedback_zip import feedback_members
from grader.classroom.export.gradebook import gradebook_csv
from grader.classroom.export.pages import Pages
from grader.classroom.export.review_sheet import review_rows
from grader.classroom.formats.sheets import Cell, csv_text, workbook_bytes
from grader.classroom.reading.gradebook import Gradebook
from grader.classroom.reading.intake import Intake
from grader.classroom.record import Record
from grader.classroom.stored.inputs import input_files
from grader.classroom.stored.output_folder import RESULTS, REVIEW_CSV, REVIEW_XLSX, Outputs
from grader.classroom.stored.results_file import results_json
from grader.course import Course
from grader.files import zip_bytes
from grader.terminal import counted

NAMED_STUDENTS = 30
BOM = "\ufeff"  # without it, Excel does not read a CSV file as UTF-8


def write_outputs(record: Record, pages: Pages, intake: Intake) -> None:
    last_good = dict(_last_good_files(intake.folder.path, intake.last)) if record.has_errors else {}
    if last_good:
        record.notices.append("The results from before this run's errors are kept in last-good/.")
    for_the_lms = dict(_files_for_the_lms(record, pages, intake.gradebook))  # it adds to the notices
    submissions = list(intake.class_list.submissions.values())
    intake.folder.replace(
        chain(
            last_good.items(),
            for_the_lms.items(),
            _sheets(intake.course, record, pages, intake.assignment.manual),
            ((row.page, pages.feedback_html(row)) for row in record.rows),
            pages.class_pages(),
            [(RESULTS, results_json(record))],
            input_files(record, submissions, intake.options.given, intake.copies),
        )
    )


def _files_for_the_lms(record: Record, pages: Pages, gradebook: Gradebook | None) -> Outputs:
    waiting = defaultdict(list)
    for row in record.rows:
        for what in row.waits_for:
            waiting[what].append(row.submission.label)
    for what, labels in waiting.items():
        names = f" They are: {'; '.join(labels)}." if len(labels) <= NAMED_STUDENTS else ""
        record.notices.append(
            f"Nothing goes to the LMS for {counted(len(labels), 'student')} until you give {what}.{names}"
        )
    ready = [row for row in record.rows if not row.waits_for]
    if gradebook:
        text, notices = gradebook_csv(gradebook, ready)
        record.notices += notices
        yield "gradebook.csv", text
    members, notices = feedback_members(ready, pages)
    record.notices += notices
    if members:
        yield "feedback.zip", zip_bytes(members)


def _sheets(course: Course, record: Record, pages: Pages, manual: dict[str, float]) -> Outputs:
    yield "grades.csv", csv_text(_grades(course, record, list(manual)))
    review = review_rows(record, manual, pages.attention)
    yield REVIEW_CSV, BOM + csv_text(review)
    yield REVIEW_XLSX, workbook_bytes(review)
    if record.changes:
        rows = [(each.run, each.student, each.name, each.old, each.new, each.why) for each in record.changes]
        yield (
            "changes.csv",
            BOM + csv_text([("run", "student", "name", "old_score", "new_score", "why"), *rows]),
        )


def _last_good_files(folder: Path, last: Record | None) -> Outputs:
    """The last results that had no errors, for a run that has some."""
    source = folder if last and not last.has_errors else folder / "last-good"
    for name in ("grades.csv", RESULTS, "gradebook.csv"):
        if (source / name).is_file():
            yield f"last-good/{name}", (source / name).read_bytes()


def _grades(course: Course, record: Record, manual: list[str]) -> list[list[Cell]]:
    core = [step.number for step in course.core_steps]
    electives = [step.number for step in record.steps if step.number not in core]
    table: list[list[Cell]] = [
        [
            *("student", "name", "status", "score", "max_score", *(f"step{n}" for n in core), "note"),
            *(*(f"step{n}" for n in electives), "days_late", "late_penalty", "adjustment", "lost_to_cap"),
            *("slip_days_used", *manual, "override", "section", "broken_promises"),
        ]
    ]
    for row in record.rows:
        who, adjustment = row.submission, sum(each.points for each in row.adjustments)
        changes = (row.days_late, row.late_penalty, adjustment, row.harm_penalty, row.slip_days_used)
        table.append(
            [
                *(who.student, who.name, who.status, row.score, row.max_score, *map(row.points.get, core)),
                *(row.note, *map(row.points.get, electives), *(value or None for value in changes)),
                *(*(each.points for each in row.manual), row.override, who.section),
                " ".join(row.broken_promises),
            ]
        )
    return table
