"""The files that are made from a record."""

from pathlib import Path

from grader.classroom.copies.similarity import Similarity
from grader.classroom.export.feedback_zip import feedback_members
from grader.classroom.export.pages import Pages
from grader.classroom.formats.tables import as_text, csv_text
from grader.classroom.reading.gradebook import Gradebook
from grader.classroom.reading.review_sheet import review_csv
from grader.classroom.record import Record, Row
from grader.classroom.scoring.scores import counted, number
from grader.classroom.stored.output_folder import RESULTS, REVIEW, Outputs
from grader.classroom.stored.results_file import results_json
from grader.course import Course
from grader.files import zip_bytes

NAMED_STUDENTS = 30


def files_for_the_lms(record: Record, reports: Pages, gradebook: Gradebook | None) -> dict[str, str | bytes]:
    """Adds to the record's notices, so it comes before the files that show them."""
    files: dict[str, str | bytes] = {}
    if waiting := [row.submission.label for row in record.rows if row.waits_for]:
        names = f" They are: {'; '.join(waiting)}." if len(waiting) <= NAMED_STUDENTS else ""
        record.notices.append(
            f"Manual points are missing for {counted(len(waiting), 'student')}, who get nothing in "
            f"gradebook.csv or feedback.zip until the points are in {REVIEW}.{names}"
        )
    if gradebook:
        files["gradebook.csv"], notices = gradebook.fill(row for row in record.rows if not row.waits_for)
        record.notices += notices
    ready = [row for row in record.rows if _is_ready_to_return(row)]
    members, notices = feedback_members(
        [(row.submission, reports.feedback_html(row), reports.feedback_text(row)) for row in ready]
    )
    record.notices += notices
    if members:
        files["feedback.zip"] = zip_bytes(members)
    return files


def grade_files(course: Course, record: Record, reports: Pages, manual: dict[str, float]) -> Outputs:
    yield "grades.csv", _grades_csv(course, record, list(manual))
    yield REVIEW, review_csv(record, manual, reports.attention)
    if record.changes:
        yield "changes.csv", _changes_csv(record)
    yield from ((row.page, reports.feedback_html(row)) for row in record.rows)


def class_files(record: Record, reports: Pages, similarity: Similarity) -> Outputs:
    """The files that show the comparison of submissions."""
    record.similarity = similarity.to_json()
    yield RESULTS, results_json(record)
    yield from reports.class_pages(similarity)


def last_good_files(folder: Path, earlier: Record | None) -> Outputs:
    """The last results that had no errors, for a run that has some."""
    source = folder if earlier and not earlier.has_errors else folder / "last-good"
    for name in ("grades.csv", RESULTS, "gradebook.csv"):
        if (source / name).is_file():
            yield f"last-good/{name}", (source / name).read_bytes()


def _is_ready_to_return(row: Row) -> bool:
    """The page of a student whose file is missing says what to hand in."""
    return row.final_score is not None or (row.submission.status == "missing" and row.handed_in)


def _grades_csv(course: Course, record: Record, manual: list[str]) -> str:
    core = [step.number for step in course.core_steps]
    electives = [step.number for step in record.steps if step.number not in core]
    table = [
        ["student", "name", "status", "score", "max_score", *(f"step{n}" for n in core), "note"]
        + [*(f"step{n}" for n in electives), "days_late", "late_penalty", "adjustment"]
        + ["lost_to_cap", "slip_days_used", *map(as_text, manual), "override", "section"]
    ]
    for row in record.rows:
        who, adjustment = row.submission, sum(each.points for each in row.adjustments)
        changes = (row.days_late, row.late_penalty, adjustment, row.lost_to_cap, row.slip_days_used)
        table.append(
            [as_text(who.student), as_text(who.name), who.status, number(row.score), number(row.max_score)]
            + [*(number(row.points.get(n)) for n in core), as_text(row.note)]
            + [*(number(row.points.get(n)) for n in electives), *(number(value or None) for value in changes)]
            + [*(number(each.points) for each in row.manual), number(row.override), as_text(who.section)]
        )
    return csv_text(table)


def _changes_csv(record: Record) -> str:
    rows = [
        [
            each.run,
            as_text(each.student),
            as_text(each.name),
            number(each.old),
            number(each.new),
            as_text(each.why),
        ]
        for each in record.changes
    ]
    return "\ufeff" + csv_text([["run", "student", "name", "old_score", "new_score", "why"], *rows])
