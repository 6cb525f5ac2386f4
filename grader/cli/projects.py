"""The command that takes a learner's code out of the lab. The course supplies the project."""

from pathlib import Path

import click

from grader.cli.parameters import FOLDER
from grader.course import find_course
from grader.course.commands import module_for


@click.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option("--coder", is_flag=True, help="Write the coding agent of part three.")
def new(folder: Path, coder: bool) -> None:
    """Write a Python project in DIR, made from your own code, to use with tools of your own."""
    course = find_course()
    module_for(course, "new").new(course, folder, coder)
