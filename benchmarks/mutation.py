"""Mutates each step of the answer key with Cosmic Ray's operators, with that step's suite as the tests.

Exits 1 unless the survivors are exactly those that benchmarks/survivors/ accounts for.
"""

import difflib
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import tomli
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

from grader.checking.runner import Runner
from grader.course import Course, Step, find_course
from grader.course.definitions import definitions_in, parse
from grader.course.transplant import changed_names

SURVIVORS = Path(__file__).with_name("survivors")


def mutants(course: Course, step: Step) -> Iterator[tuple[str, bytes]]:
    """Each distinct mutant that parses: the line that changed, and the whole file."""
    key = course.key_path(step.file).read_text(encoding="utf-8")
    operators = [kind() for kind in map(get_operator, operator_names()) if not kind.arguments()]
    given, seen = course.starter()[step.file], set()
    definitions, lines = definitions_in(key.encode()), key.splitlines(keepends=True)
    stubs, given_lines = definitions_in(given), set(given.decode().splitlines())
    for name in changed_names(given, key.encode()):
        if name in stubs and name not in course.names_of(step):
            continue
        first, last = definitions[name].first_line - 1, definitions[name].last_line
        opening = "class _:\n" * ("." in name)  # a method parses only in a class
        original = opening + "".join(lines[first:last])
        for mutated in _mutations(original, operators):
            source = "".join([*lines[:first], mutated.removeprefix(opening), *lines[last:]])
            changes = list(difflib.ndiff(original.splitlines(), mutated.splitlines()))
            is_given = all(line[2:] in given_lines for line in changes if line[0] == "-")
            if not is_given and source not in seen and _parses(source):
                seen.add(source)
                yield " ".join(line[2:].strip() for line in changes if line[0] == "+"), source.encode()


def _mutations(code: str, operators: list[object]) -> Iterator[str]:
    for operator in operators:
        occurrence = 0
        while (mutated := mutate_code(code, operator, occurrence)) is not None:
            if mutated != code:
                yield mutated
            occurrence += 1


def _parses(source: str) -> bool:
    try:
        parse(source)
    except SyntaxError:
        return False
    return True


@click.command()
@click.argument("numbers", nargs=-1)
def main(numbers: tuple[str, ...]) -> None:
    course = find_course()
    steps = list(map(course.step, numbers)) or course.steps
    groups = [
        group
        for path in SURVIVORS.glob("*.toml")
        for group in tomli.loads(path.read_text("utf-8"))["survivors"]
    ]
    known = {(group["step"], line): group["verdict"] for group in groups for line in group["lines"]}
    known = {
        (number, line): verdict for (number, line), verdict in known.items() if course.step(number) in steps
    }
    unseen, tally = set(known), Counter[str]()
    with Runner(course) as runner:
        for step in steps:
            for line, source in mutants(course, step):
                [result] = runner.check_rules({**course.solved(), step.file: source}, [step])
                verdict = known.get((step.number, line), "unexplained") if result.complete else "caught"
                tally[verdict] += 1
                if result.complete:
                    unseen.discard((step.number, line))
                if verdict == "unexplained":
                    click.echo(f"Step {step.number} misses: {line}")
    for number, line in sorted(unseen):
        click.echo(f"Step {number} has no such survivor: {line}")
    click.echo(
        f"{tally.total()} mutants: " + ", ".join(f"{n} {verdict}" for verdict, n in tally.most_common())
    )
    sys.exit(1 if tally["unexplained"] or unseen else 0)


if __name__ == "__main__":
    main()
