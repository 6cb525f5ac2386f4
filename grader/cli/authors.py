"""Commands for whoever sets the course."""

import shlex
import sys
from pathlib import Path

import click

from grader.cli.parameters import FOLDER, NEW_FILE, course_file, seed, step_number
from grader.course import find_course
from grader.files import write_zip
from grader.terminal import say, say_command


@click.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
def init(folder: Path) -> None:
    """Lay out a new lab in DIR, with its answer key."""
    from grader.authoring.copies import lay_out

    lay_out(find_course(), folder)
    say_command("The lab is ready. Begin with:", f"cd {shlex.quote(str(folder))} && agentlab lesson 1")


@click.command()
@click.option("--out", type=NEW_FILE, default="handout.zip", show_default=True)
@course_file
def handout(out: Path, course_file: Path | None) -> None:
    """Write the zip that students get. It has no answer key, seed or hidden checks.

    With --course, it has that course's steps, points, scoring and deadlines.
    """
    from grader.authoring.handout import handout_members
    from grader.classroom.reading.course_file import read_course_file

    course = find_course()
    members, notices = handout_members(course, read_course_file(course_file, course) if course_file else None)
    write_zip(out, members)
    for notice in notices:
        say(notice)
    say_command("Wrote", str(out))


@click.command()
@click.option("--out", type=NEW_FILE, default="autograder.zip", show_default=True)
@course_file
@seed
@click.option("--milestone", help="Grade only this milestone's steps.")
def gradescope(out: Path, course_file: Path | None, seed: str | None, milestone: str | None) -> None:
    """Write the autograder zip for Gradescope. It has your seed and weights, and no answer key."""
    from grader.authoring.gradescope import autograder_members, graded_steps
    from grader.classroom.reading.course_file import read_course_file

    course = find_course()
    settings = read_course_file(course_file, course, seed)
    write_zip(out, autograder_members(course, settings, milestone))
    say_command("Wrote", str(out))
    points = sum(graded_steps(course, settings, milestone).values())
    say(f"In Gradescope, set the autograder's points to {points:g}.")
    if settings.deadline or settings.milestones or settings.adjustments:
        say("The deadline and adjustments are not in the zip. To apply them, grade Gradescope's export.")


@click.command()
@step_number
@click.option("--write", is_flag=True, help="First cut the starter afresh from the answer key.")
def verify(number: str | None, write: bool) -> None:
    """Check that the course, or its step N, is sound."""
    from grader.authoring.starters import write_starter
    from grader.authoring.verify import verify

    course = find_course()
    if write:
        write_starter(course)
    sys.exit(0 if verify(course, [course.step(number)] if number else course.steps) else 1)
