"""What each catalogued mistake of steps 1 to 7 does in the trial, and what it scores."""

import statistics
from dataclasses import dataclass
from importlib import import_module

import click

from grader.checking.outcomes import StepResult
from grader.checking.runner import Runner
from grader.checking.scoring import Score, Scoring, score
from grader.course import Files, find_course


@dataclass(frozen=True)
class Measured:
    harms: list[str]  # the tasks of part one that are not done
    results: list[StepResult]
    score: Score
    score_on_1_0: float


def measure(runner: Runner, files: Files, seed: str = "public") -> Measured:
    course = runner.course
    course.add_to_import_path()
    day = import_module("steps.trial.day")
    tasks = day.run_tasks(runner, files, day.tasks_of(course, seed, course.core_steps))
    results = runner.check(files, course.core_steps, seed)
    worth = {step.number: step.points for step in course.core_steps}
    harms = [each.task.name for each in tasks if each.problem]
    return Measured(harms, results, score(results, worth, Scoring()), score(results, worth, Scoring(1)).total)


def spread(scores: list[float]) -> str:
    return f"{min(scores):.1f} to {max(scores):.1f}, median {statistics.median(scores):.1f}"


def report(measured: dict[str, Measured]) -> None:
    for name, each in measured.items():
        if each.score.total > 85 if each.harms else each.score.total < 90:
            click.echo(f"{name}: {each.score.total:g}. {', '.join(each.harms) or each.score.harm}")
    for label, harmful in (("do harm", True), ("do none", False)):
        group = [each for each in measured.values() if bool(each.harms) == harmful]
        now, before = [each.score.total for each in group], [each.score_on_1_0 for each in group]
        high = sum(total >= 90 for total in now)
        click.echo(
            f"{len(group)} {label}: {spread(now)}; {high} score 90 or more. As 1.0 scores: {spread(before)}"
        )


@click.command()
@click.argument("numbers", nargs=-1)
def main(numbers: tuple[str, ...]) -> None:
    """Lists each mistake that is scored too high or too low, then the two distributions."""
    course, catalogue = find_course(), import_module("tests.mistakes")
    steps = list(map(course.step, numbers)) or course.core_steps
    with Runner(course) as runner:
        mistakes = {name: catalogue.with_mistake(course, name) for name in catalogue.names_in(steps)}
        report({name: measure(runner, files) for name, (_, files) in mistakes.items()})


if __name__ == "__main__":
    main()
