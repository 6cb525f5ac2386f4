"""Commands that show whether someone understands their own code. The course supplies the work."""

import random
import sys
from pathlib import Path

import click

from grader.cli.parameters import FOLDER, UserPath
from grader.course import find_course
from grader.course.commands import module_for


@click.command()
@click.argument("step", required=False)
@click.option("--seed", help="The same seed gives the same drill. By default it is a new one.")
@click.option("--out", type=FOLDER, default="drill", show_default=True, help="The drill's folder.")
@click.option("--replay", "action", flag_value="replay", help="Show what the drill's agent does.")
@click.option("--check", "action", flag_value="check", help="Check your fix.")
@click.option("--hint", "action", flag_value="hint", help="Get the next of three hints.")
def drill(step: str | None, seed: str | None, out: Path, action: str | None) -> None:
    """Plant one bug in a copy of your own working code, and tell only its symptom."""
    from grader.checking.runner import Runner

    course = find_course()
    drills = module_for(course, "drill")
    with Runner(course) as runner:
        if action == "hint":
            drills.hint(out)
        elif action == "replay":
            drills.replay(runner, out)
        elif action == "check":
            sys.exit(0 if drills.check(runner, out) else 1)
        else:
            chosen, seed = course.step(step) if step else None, seed or str(random.randrange(10_000))
            drills.start(runner, course.working_copy(), chosen, seed, out)


@click.command()
@click.argument("grades", type=UserPath(exists=True, file_okay=False))
@click.option("--out", type=FOLDER, default="interviews", show_default=True, help="Where the pages go.")
@click.option("--seed", default="", help="Another seed gives other questions, as for a second try.")
@click.option("--jobs", type=click.IntRange(1), help="Students at a time. By default the cores, up to 4.")
@click.option("--allow-no-sandbox", is_flag=True, help="Run students' code where a protection is missing.")
def interview(grades: Path, out: Path, seed: str, jobs: int | None, allow_no_sandbox: bool) -> None:
    """Write a five-minute interview for each student, on their own code. GRADES is a grading's folder."""
    from grader.interviews.whole_class import write_interviews

    sys.exit(0 if write_interviews(find_course(), grades, out, seed, jobs, allow_no_sandbox) else 1)
