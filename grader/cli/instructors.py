"""An instructor's command for a whole class."""

import sys
from pathlib import Path

import click

from grader.cli.parameters import EXISTING_FILE, FOLDER, UserPath, course_file, seed
from grader.course import find_course
from grader.terminal import say


@click.command()
@click.argument("path", type=UserPath(exists=True), required=False)
@click.option("--out", type=FOLDER, help="Where the results go.  [default: grades]")
@course_file
@seed
@click.option("--gradebook", type=EXISTING_FILE, help="Your LMS's exported gradebook, to fill in.")
@click.option("--column", help="The gradebook's column, where it has several.")
@click.option("--out-of", type=click.FloatRange(0, 1e6, min_open=True), help="That column's maximum.")
@click.option(
    "--jobs", type=click.IntRange(1, 64), help="Submissions at once.  [default: the cores, up to 4]"
)
@click.option("--require-sandbox", is_flag=True, help="Refuse to run unless every protection is on.")
@click.option("--sample", is_flag=True, help="Grade a small made-up class in place of PATH.")
def grade(
    path: Path | None,
    out: Path | None,
    course_file: Path | None,
    seed: str | None,
    gradebook: Path | None,
    column: str | None,
    out_of: float | None,
    jobs: int | None,
    require_sandbox: bool,
    sample: bool,
) -> None:
    """Grade a class. PATH is an LMS download, or a folder or zip of submissions."""
    from grader.classroom import sample as sample_class
    from grader.classroom.course_file import read_course_file
    from grader.classroom.gradebook import Gradebook
    from grader.classroom.pipeline import Request, grade_class
    from grader.classroom.summary import show_summary

    if (path is None) != sample:
        raise click.UsageError("Give either PATH, or --sample for a made-up class.")
    if (column or out_of) and not gradebook:
        raise click.UsageError("--column and --out-of go with --gradebook.")
    course = find_course()
    settings = read_course_file(course_file, course, seed)
    book = Gradebook(gradebook, column, out_of) if gradebook else None
    out = out or Path("grades/sample" if sample else "grades")
    if path is None:
        path, settings.title = out / "made-up-submissions", sample_class.TITLE
        sample_class.write_sample_class(course, path)
        say("This is a sample class, and its students are made up. For yours: make grade SUBMISSIONS=path")
    if path.resolve() == out.resolve():
        raise click.UsageError("--out must not be the folder of submissions itself.")

    try:
        results = grade_class(course, Request(path, out, settings, book, jobs, require_sandbox))
    except KeyboardInterrupt:
        say("Interrupted. What was checked is kept: run the same command to go on.")
        sys.exit(130)
    show_summary(results, out, book.title if book else None)
    sys.exit(1 if results.has_errors else 0)
