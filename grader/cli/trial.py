"""Commands that put the learner's whole agent to work. The course supplies the work."""

import sys

import click

from grader.course import find_course
from grader.course.commands import module_for

live = click.option(
    "--live", is_flag=True, help="Use the real model at your endpoint, where a task allows it."
)
solution = click.option("--solution", is_flag=True, help="Run the answer key in place of your code.")


@click.command()
@click.argument("only", metavar="[TASK or STEP]", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--seed", default="public", help="Another seed gives other orders and amounts.")
@live
@solution
def trial(only: str | None, as_json: bool, seed: str, live: bool, solution: bool) -> None:
    """Put your whole agent through a day's work. With a task's name, show its conversation."""
    from grader.checking.runner import Runner

    course = find_course()
    files = course.solved() if solution else course.working_copy()
    with Runner(course) as runner:
        sys.exit(0 if module_for(course, "trial").trial(runner, files, only, seed, as_json, live) else 1)


@click.command()
@click.option("--runs", type=click.IntRange(1, 30), default=5, show_default=True, help="Of each task.")
@live
@solution
def evals(runs: int, live: bool, solution: bool) -> None:
    """Score repeated runs of the trial's tasks with your own scorer, and print the pass rates."""
    from grader.checking.runner import Runner

    course = find_course()
    files = course.solved() if solution else course.working_copy()
    with Runner(course) as runner:
        sys.exit(0 if module_for(course, "evals").evals(runner, files, runs, live) else 1)
