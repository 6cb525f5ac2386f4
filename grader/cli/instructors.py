"""An instructor's commands for a whole class."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.cli.parameters import EXISTING_FILE, FOLDER, NEW_FILE, UserPath, course_file, seed
from grader.course import find_course
from grader.errors import InputError
from grader.files import write_whole
from grader.terminal import say, say_command

if TYPE_CHECKING:
    from grader.classroom.pipeline import Grading

DEFAULT_OUT = Path("grades")
FILE_OR_FOLDER = UserPath(exists=True)
INTERRUPTED = 130


@click.command()
@click.argument("path", type=FILE_OR_FOLDER, required=False)
@click.option("--out", type=FOLDER, help=f"Where the results go.  [default: {DEFAULT_OUT}]")
@course_file
@click.option("--milestone", help="The milestone to grade. Its results go to OUT/MILESTONE.")
@seed
@click.option("--gradebook", type=EXISTING_FILE, help="Your LMS's exported gradebook, to fill in.")
@click.option("--column", help="The gradebook's column, where it has several.")
@click.option("--out-of", type=click.FloatRange(0, 1e6, min_open=True), help="That column's maximum.")
@click.option(
    "--review",
    type=FILE_OR_FOLDER,
    multiple=True,
    help="A filled-in review sheet, or a folder of them. Repeatable.",
)
@click.option("--times", type=EXISTING_FILE, help="A CSV file with the columns student and time.")
@click.option(
    "--earlier",
    type=FILE_OR_FOLDER,
    multiple=True,
    help="An earlier term's work, to find copies. Repeatable.",
)
@click.option(
    "--jobs", type=click.IntRange(1, 64), help="Submissions at once.  [default: the cores, up to 4]"
)
@click.option("--require-sandbox", is_flag=True, help="Refuse to run unless every protection is on.")
@click.option("--sample", is_flag=True, help="Grade a small made-up class in place of PATH.")
def grade(
    path: Path | None,
    out: Path | None,
    course_file: Path | None,
    milestone: str | None,
    seed: str | None,
    gradebook: Path | None,
    column: str | None,
    out_of: float | None,
    review: tuple[Path, ...],
    times: Path | None,
    earlier: tuple[Path, ...],
    jobs: int | None,
    require_sandbox: bool,
    sample: bool,
) -> None:
    """Grade a class. PATH is an LMS download, a folder or zip of submissions, or one student's file."""
    from grader.classroom import sample as sample_class
    from grader.classroom.pipeline import grade_class
    from grader.classroom.reading.course_file import read_course_file
    from grader.classroom.reading.gradebook import Gradebook
    from grader.classroom.reading.intake import Request
    from grader.classroom.summary import show_summary

    if (path is None) != sample:
        raise click.UsageError("Give either PATH, or --sample for a made-up class.")
    if (column or out_of) and not gradebook:
        raise click.UsageError("--column and --out-of go with --gradebook.")
    course = find_course()
    settings = read_course_file(course_file, course, seed)
    assignment = settings.assignment(course, milestone)
    if path is None:
        out = out or DEFAULT_OUT / "sample"
        path, settings.title = out / "made-up-submissions", sample_class.TITLE
        sample_class.write_sample_class(course, path)
        say("This is a sample class, and its students are made up. For yours: make grade SUBMISSIONS=path")
    request = Request(
        download=path,
        out=out or DEFAULT_OUT,
        settings=settings,
        assignment=assignment,
        course_file=course_file.read_bytes() if course_file else None,
        gradebook=Gradebook(gradebook, column or assignment.column, out_of) if gradebook else None,
        reviews=list(review),
        times=times,
        earlier_terms=list(earlier),
        jobs=jobs,
        require_sandbox=require_sandbox,
        out_for_one_student=None if out else DEFAULT_OUT / "one-student",
    )
    if path.resolve() == request.out.resolve():
        raise click.UsageError("--out must not be the folder of submissions itself.")

    try:
        grading = grade_class(course, request)
    except KeyboardInterrupt:
        say("Interrupted. What was checked is kept: run the same command to go on.")
        sys.exit(INTERRUPTED)
    show_summary(grading)
    _compare_submissions(grading)
    if kept := grading.intake.folder.kept:
        say_command("Last run:  ", str(kept))
    sys.exit(1 if grading.record.has_errors else 0)


def _compare_submissions(grading: "Grading") -> None:
    """The grades are written by now, and nothing that goes wrong here may cost them."""
    from grader.classroom.summary import show_comparison

    try:
        show_comparison(grading.compare_submissions())
    except KeyboardInterrupt:
        say("Interrupted. The grades are complete, but submissions were not compared.")
        sys.exit(INTERRUPTED)
    except Exception as error:
        say(f"The grades are complete, but submissions were not compared: {type(error).__name__}: {error}")


@click.command("course-file")
@click.option("--out", type=NEW_FILE, default="course.toml", show_default=True, help="The file to write.")
def write_course_file(out: Path) -> None:
    """Write a commented course file to begin from, with a new secret seed."""
    from grader.classroom.reading.course_template import course_template

    if out.exists():
        raise InputError(f"{out} exists, and was left as it is. Choose another name with --out.")
    write_whole(out, course_template(find_course()))
    say(f"Wrote {out}. Edit it, and keep it from students.")
    say_command("To use it:", f"make grade SUBMISSIONS=path COURSE={out}")
