"""The command that brings a lab up to date."""

from pathlib import Path

import click

from grader.cli.parameters import EXISTING_FILE, yes
from grader.course.layout import built_in_course, nearest_course
from grader.errors import InputError


@click.command()
@click.argument("handout", metavar="[HANDOUT.zip]", type=EXISTING_FILE, required=False)
@yes
def update(handout: Path | None, yes: bool) -> None:
    """Take a newer handout. Your code and each file that you changed are kept, and a backup is made.

    In a lab from `agentlab init`, give no handout: it takes the course of the installed release.
    """
    from grader.authoring.copies import new_lab_members
    from grader.learner.update import read_handout, update_lab

    course = nearest_course()
    if course == built_in_course() and course.has_key:
        raise InputError("This is Agent Lab itself, and not a lab made from it. Update it with git or pip.")
    if course.is_handout and not handout:
        raise InputError("Which handout? Give the zip that your instructor sent: agentlab update HANDOUT.zip")
    if handout and not course.is_handout:
        raise InputError("This lab has the answer key, so it takes no handout. Run: agentlab update")
    new = read_handout(handout) if handout else new_lab_members(built_in_course())
    if not yes:
        click.confirm(f"Update {course.root}? Your code is kept, and a backup is made.", abort=True)
    update_lab(course, new)
