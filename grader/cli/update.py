"""A student's command for a corrected handout."""

from pathlib import Path

import click

from grader.cli.parameters import EXISTING_FILE
from grader.course import find_course


@click.command()
@click.argument("handout", metavar="HANDOUT.zip", type=EXISTING_FILE)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def update(handout: Path, yes: bool) -> None:
    """Take a newer handout. Your code is kept, and a backup is made."""
    from grader.learner.update import update_lab

    update_lab(find_course(), handout, ask=not yes)
