"""An instructor's commands for a whole class."""

import sys
from pathlib import Path

import click

from grader.cli.parameters import EXISTING_FILE, FOLDER, NEW_FILE, UserPath, course_file, seed
from grader.course import find_course
from grader.errors import InputError
from grader.files import write_whole
from grader.terminal import say, say_command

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
@click.option("--times", type=EXISTING_FILE, help="A sheet with the columns student and time.")
@click.option(
    "--earlier",
    type=FILE_OR_FOLDER,
    multiple=True,
    help="An earlier term's work, to find copies. Repeatable.",
)
@click.option(
    "--jobs", type=click.IntRange(1, 64), help="Submissions at once.  [default: the cores, up to 4]"
)
@click.option(
    "--forget",
    type=click.Choice(["course", "seed", "gradebook", "column", "out-of", "times", "earlier"]),
    multiple=True,
    help="Withdraw an option that an earlier run into OUT was given. Repeatable.",
)
@click.option(
    "--allow-no-sandbox/--require-sandbox",
    default=None,
    help="Whether to run submissions on a machine that lacks a protection.  [default: refuse]",
)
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
    forget: tuple[str, ...],
    allow_no_sandbox: bool | None,
    sample: bool,
) -> None:
    """Grade a class. PATH is an LMS download, a folder or zip of submissions, or one student's file."""
    from grader.classroom import sample as sample_class
    from grader.classroom.checking.class_check import turned_off_on_purpose
    from grader.classroom.pipeline import grade_class
    from grader.classroom.reading.options import Options
    from grader.classroom.stored.inputs import Given
    from grader.classroom.summary import show_summary
    from grader.worker.confinement import PROTECTIONS

    if (path is None) != sample:
        raise click.UsageError("Give either PATH, or --sample for a made-up class.")
    course = find_course()
    if path is None:
        out = out or DEFAULT_OUT / "sample"
        path = out / "made-up-submissions"
        sample_class.write_sample_class(course, path)
        say("This is a sample class, and its students are made up. For yours: make grade SUBMISSIONS=path")
    if allow_no_sandbox is None:
        may_be_off = list(PROTECTIONS) if sample else turned_off_on_purpose()
    else:
        may_be_off = list(PROTECTIONS) if allow_no_sandbox else []
    options = Options(
        download=path,
        out=out or DEFAULT_OUT,
        given=Given(course_file, seed, gradebook, column, out_of, earlier),
        forget=[name.replace("-", "_") for name in forget],
        milestone=milestone,
        title=sample_class.TITLE if sample else None,
        reviews=list(review),
        times=times,
        jobs=jobs,
        may_be_off=may_be_off,
        out_for_one_student=None if out else DEFAULT_OUT / "one-student",
    )
    if path.resolve() == options.out.resolve():
        raise click.UsageError("--out must not be the folder of submissions itself.")

    try:
        grading = grade_class(course, options)
    except KeyboardInterrupt:
        say("Interrupted. What was checked is kept: run the same command to go on.")
        sys.exit(INTERRUPTED)
    show_summary(grading)
    sys.exit(1 if grading.record.has_errors else 0)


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
