"""A learner's commands."""

import sys
from pathlib import Path

import click

from grader.cli.parameters import NEW_FILE, UserPath, step_number, yes
from grader.course import find_course
from grader.course.commands import module_for


@click.command()
@step_number
@click.option("--only", metavar="ID", help="Run one check, and show its conversation.")
@click.option("--debug", is_flag=True, help="Run your code in this process, where breakpoint() works.")
@click.option("--due", is_flag=True, help="Exit with 1 only for a step that is past its deadline, as in CI.")
def check(number: str | None, only: str | None, debug: bool, due: bool) -> None:
    """Check step N, or every step. N is a number or a name."""
    from grader.learner.check import check_all, check_one, check_step

    course = find_course()
    if only:
        passed = check_one(course, course.step(number), only, debug)
    elif number is not None or debug:
        passed = check_step(course, course.step(number), debug)
    else:
        passed = check_all(course, only_due=due)
    sys.exit(0 if passed else 1)


@click.command()
@step_number
def watch(number: str | None) -> None:
    """Check the current step on every save, from step N on."""
    from grader.learner.watch import watch

    course = find_course()
    watch(course, course.step(number) if number else None)


@click.command()
def status() -> None:
    """Show your progress, and what to do next."""
    from grader.learner.check import show_status

    show_status(find_course())


@click.command()
@step_number
def lesson(number: str | None) -> None:
    """Read step N's lesson."""
    from grader.learner.lessons import show_lesson

    show_lesson(find_course().step(number))


@click.command()
@step_number
def hint(number: str | None) -> None:
    """Get the next of step N's three hints."""
    from grader.learner.lessons import show_next_hint

    course = find_course()
    show_next_hint(course, course.step(number))


@click.command()
@step_number
@yes
def reset(number: str | None, yes: bool) -> None:
    """Put step N's stubs back."""
    from grader.learner.reset import rewrite_step

    course = find_course()
    rewrite_step(course, course.step(number), solve=False, ask=not yes)


@click.command()
@step_number
@yes
def solve(number: str | None, yes: bool) -> None:
    """Fill in step N from the answer key, to catch up."""
    from grader.learner.reset import rewrite_step

    course = find_course()
    rewrite_step(course, course.step(number), solve=True, ask=not yes)


@click.command()
@click.argument("name", required=False)
@click.option("--solution", is_flag=True, help="Run the answer key in place of your code.")
@click.option("--show-reasoning", is_flag=True, help="Show the model's reasoning too.")
def replay(name: str | None, solution: bool, show_reasoning: bool) -> None:
    """Run a transcript through your agent, turn by turn. NAME is one of fixtures/, or your recording."""
    course = find_course()
    module = module_for(course, "replay")
    if not name:
        module.list_transcripts()
    elif not module.replay(course, name, solution, show_reasoning):
        sys.exit(1)


@click.command()
@click.argument("file", type=UserPath(dir_okay=False))
def trace(file: Path) -> None:
    """Draw a trace file as a timeline."""
    module_for(find_course(), "trace").draw(file)


@click.command()
@click.option("--out", type=NEW_FILE, default="submission.zip", show_default=True)
def submit(out: Path) -> None:
    """Write the zip to hand in, and say what it earns."""
    from grader.learner.check import submit

    submit(find_course(), out)
