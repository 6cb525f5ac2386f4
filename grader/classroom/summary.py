"""What the terminal says after a class is graded."""

import statistics
import textwrap
from collections import Counter
from pathlib import Path

from grader.classroom.formats.text import number
from grader.classroom.pipeline import Grading
from grader.classroom.reading.intake import Intake
from grader.classroom.record import Change, Row
from grader.classroom.scoring.changes import arrow
from grader.classroom.stored.output_folder import REVIEW_CSV, REVIEW_XLSX
from grader.terminal import counted, say, say_command, say_labelled

SHOWN_ROWS = 15
NOTICE_CHARS, MORE = 1000, " ... The class page has the rest."


def show_summary(grading: Grading) -> None:
    rows, intake, out = grading.record.rows, grading.intake, grading.intake.folder.path
    if reminder := intake.kept.reminder():
        say(reminder)
    _show_counts(rows)
    if grading.reused:
        say(f"{grading.reused} were unchanged, and their results were reused.")
    if intake.last:
        _show_changes(grading.changes, out)

    ungraded = [row for row in rows if row.score is None and row.handed_in]
    for row in ungraded[:SHOWN_ROWS]:
        who = row.submission
        say_labelled((who.status, "red" if who.status == "error" else "yellow"), f"{who.student}: {row.note}")
    if ungraded[SHOWN_ROWS:]:
        say(f"The class page lists {len(ungraded) - SHOWN_ROWS} more.")
    for notice in grading.record.notices:
        say_labelled(("note", "yellow"), textwrap.shorten(notice, NOTICE_CHARS, placeholder=MORE))

    say()
    if people := grading.pages.people_to_see:
        say(f"The class page starts with what needs a person: {counted(len(people), 'student')}.")
    if similar := grading.pages.matches_of:
        say(f"Like the answer key or like other work: {counted(len(similar), 'submission')}.")
    say_command("Class page:", str(out / "index.html"))
    say_command("Grades:    ", str(out / "grades.csv"))
    say_command("To review: ", f"{out / REVIEW_XLSX}, or {REVIEW_CSV}")
    if intake.folder.kept:
        say_command("Last run:  ", str(intake.folder.kept))
    _show_uploads(intake, out)


def _show_uploads(intake: Intake, out: Path) -> None:
    book = intake.gradebook
    uploads = [f"{out / 'gradebook.csv'}, with {book.title} filled in"] if book else []
    uploads += [str(path) for path in [out / "feedback.zip"] if path.exists()]
    for place, upload in enumerate(uploads, 1):
        say_command(f"Upload {place}:  ", upload)
    if book and uploads[1:] and book.lms.upload_advice:
        say(book.lms.upload_advice)
    if book and intake.last and book.lms.regrade_advice:
        say((book.lms.regrade_advice, "yellow"))


def _show_counts(rows: list[Row]) -> None:
    absent = "handed in nothing"
    statuses = Counter(row.submission.status if row.handed_in else absent for row in rows)
    order = ("graded", "missing", "ambiguous", "error", absent)
    counts = ", ".join(f"{statuses[status]} {status}" for status in order if statuses[status])
    say((f"{counted(len(rows), 'student')}: {counts}.", "bold"))
    if scores := [row.score for row in rows if row.score is not None]:
        label = f"{rows[0].submission.student}:" if len(rows) == 1 else "Median"
        say(f"{label} {number(statistics.median(scores))} of {number(rows[0].max_score)}.")


def _show_changes(changes: list[Change], out: Path) -> None:
    say(f"{counted(len(changes), 'score')} changed:" if changes else "No score changed.")
    for change in changes[:SHOWN_ROWS]:
        say(f"{change.student}: {arrow(change.old, change.new)} ({change.why})", indent=2)
    if changes[SHOWN_ROWS:]:
        say(f"{len(changes) - SHOWN_ROWS} more are in {out / 'changes.csv'}.", indent=2)
