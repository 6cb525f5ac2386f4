"""Grades a labelled set of solutions and mistakes, and says where a score is wrong."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import click

from grader.checking.runner import Runner
from grader.checking.scoring import Scoring, score
from grader.course import Course, Files, find_course

RIGHT_SCORES = {"correct": (100, 100), "slip": (90, 100), "harm": (0, 85)}  # the lowest and the highest


def catalogue(course: Course) -> Iterator[tuple[str, str, Files]]:
    mistakes = import_module("tests.mistakes")
    for name in mistakes.names_in(course.core_steps):
        yield "harm" if name in mistakes.HARMFUL else "slip", name, mistakes.with_mistake(course, name)[1]


def folders_in(folder: Path) -> Iterator[tuple[str, str, Files]]:
    for each in sorted(path for path in folder.iterdir() if path.is_dir()):
        files = {f"lab/{path.relative_to(each).as_posix()}": path.read_bytes() for path in each.rglob("*.py")}
        yield each.name.partition("-")[0], each.name, files


@click.command()
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--part", default=1, help="Part one has its usual points. Other steps have equal ones.")
def main(folder: Path | None, part: int) -> None:
    """FOLDER has a folder for each submission, named correct-*, slip-* or harm-*.

    With no FOLDER, the set is the catalogue in tests/mistakes.py.
    """
    course, totals = find_course(), defaultdict(list)
    steps = course.core_steps if part == 1 else course.steps_of(part)
    worth = {step.number: step.points or 10 for step in steps}
    if part > 1 and not folder:
        raise click.UsageError("The catalogue has labels only for part one.")
    with Runner(course) as runner:
        for label, name, files in folders_in(folder) if folder else catalogue(course):
            found = score(runner.check(course.solved() | files, steps, "severity"), worth, Scoring())
            total = round(100 * found.total / found.maximum, 1)
            totals[label].append(total)
            if not RIGHT_SCORES[label][0] <= total <= RIGHT_SCORES[label][1]:
                click.echo(f"{name}: {total:g}. {' '.join(each.story for each in found.breaches)}")
    for label, scores in totals.items():
        low, high = RIGHT_SCORES[label]
        right = sum(low <= each <= high for each in scores)
        spread = f"{min(scores):.1f} to {max(scores):.1f}, median {statistics.median(scores):.1f}"
        click.echo(f"{label}: {right} of {len(scores)} score {low} to {high}. All: {spread}")


if __name__ == "__main__":
    main()
