"""Submissions that differ from one another, in the mix that a class might hand in. All are made up."""

import random
from pathlib import Path

from grader.course import Course
from grader.files import write_whole
from tests.mistakes import MISTAKES, with_mistake


def made_up_files(course: Course, count: int) -> list[bytes]:
    """Three in ten are right, in four styles. Five in ten have a mistake, and the rest stop part-way."""
    rng, file = random.Random(0), course.core_steps[0].file
    right = [course.solved()[file]]
    right += [path.read_bytes() for path in sorted(course.root.glob("tests/solutions/*/agent.py"))]
    mistaken = [with_mistake(course, name) for name in MISTAKES]
    wrong = [files[file] for step, files in mistaken if step.file == file]
    unfinished = [course.solved(range(1, last))[file] for last in range(2, 8)]
    kinds = [right] * 3 + [wrong] * 5 + [unfinished] * 2
    return [rng.choice(kinds[n % 10]) + f"\nMADE_UP_STUDENT = {n}\n".encode() for n in range(count)]


def write_class(course: Course, folder: Path, count: int) -> Path:
    for number, source in enumerate(made_up_files(course, count)):
        write_whole(folder / f"made-up-{number:04}.py", source)
    return folder
