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
@click.argument("only", metavar="[TASK, STEP or PROMISE]", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--seed", default="public", help="Another seed gives other orders and amounts.")
@click.option(
    "--days",
    type=click.IntRange(0, 100_000),
    default=0,
    help="Play this many more days, drawn from the seed.",
)
@live
@solution
def trial(only: str | None, as_json: bool, seed: str, days: int, live: bool, solution: bool) -> None:
    """Put your whole agent through days full of troubles, and see which promises it keeps.

    With a task's name, or with money, privacy, cost or service, show the conversation.
    """
    from grader.checking.runner import Runner

    course = find_course()
    files = course.solved() if solution else course.working_copy()
    with Runner(course) as runner:
        sys.exit(
            0 if module_for(course, "trial").trial(runner, files, only, seed, as_json, live, days) else 1
        )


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
