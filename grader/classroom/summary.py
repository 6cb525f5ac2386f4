"""What the terminal says after a class is graded."""

import statistics
from collections import Counter
from pathlib import Path

from grader.classroom.results import ClassResults
from grader.classroom.scores import number
from grader.classroom.similarity import NOT_INSTALLED
from grader.terminal import say, say_command, say_labelled

SHOWN_ROWS = 15


def show_summary(results: ClassResults, out: Path, gradebook_column: str | None) -> None:
    statuses = Counter(row.submission.status for row in results.rows)
    counts = ", ".join(
        f"{statuses[s]} {s}" for s in ("graded", "missing", "ambiguous", "error") if statuses[s]
    )
    say((f"{len(results.rows)} student{'s' * (len(results.rows) != 1)}: {counts}.", "bold"))
    if results.scores:
        say(f"Median {number(statistics.median(results.scores))} of {number(results.rows[0].max_score)}.")
    if results.reused:
        say(f"{results.reused} were unchanged, and their results were reused.")

    ungraded = [row for row in results.rows if row.score is None]
    for row in ungraded[:SHOWN_ROWS]:
        who = row.submission
        say_labelled((who.status, "red" if who.status == "error" else "yellow"), f"{who.student}: {row.note}")
    if ungraded[SHOWN_ROWS:]:
        say(f"The class page lists {len(ungraded) - SHOWN_ROWS} more.")
    for notice in results.notices + ([] if results.similarity.measured else [NOT_INSTALLED]):
        say_labelled(("note", "yellow"), notice)

    say()
    say_command("Class page:", str(out / "index.html"))
    say_command("Grades:    ", str(out / "grades.csv"))
    if gradebook_column:
        say_command("To upload: ", f"{out / 'gradebook.csv'}, with {gradebook_column} filled in")
