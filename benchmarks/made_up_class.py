"""Submissions that differ from one another, in the mix that a class might hand in. All are made up.

`python -m benchmarks.made_up_class FOLDER` writes a Canvas class with its gradebook, for a look at the pages.
"""

import csv
import io
import itertools
import random
import re
import sys
from pathlib import Path

from grader.course import Course, find_course
from grader.files import write_whole, write_zip
from tests.mistakes import MISTAKES, with_mistake

FIRST_NAMES = ["Ada", "Bo", "Chloé", "Dev", "Emre", "Fatima", "Gus", "Hana", "Inès", "Jun", "Kofi", "Lena"]
SURNAMES = "Example Sample Madeup Placeholder Müller-Made Fictional Invented Pretend Specimen Notreal"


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


def write_canvas_class(folder: Path, sources: list[bytes | None]) -> None:
    """Writes submissions.zip and gradebook.csv, for up to 120 students. None hands in nothing."""
    gradebook = csv.writer(text := io.StringIO())
    gradebook.writerow(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Agent Lab (71)"])
    gradebook.writerow(["Points Possible", "", "", "", "", 100])
    uploads = {}
    people = itertools.product(FIRST_NAMES, SURNAMES.split())
    for user, (source, (first, last)) in enumerate(zip(sources, people, strict=False), start=5000):
        gradebook.writerow([f"{last}, {first}", user, "", f"madeup{user}", f"Section {'ABC'[user % 3]}", ""])
        name = re.sub("[^a-z]", "", (last + first).lower()) + "_LATE" * (user % 17 == 0)
        if source is not None:
            uploads[f"{name}_{user}_{user + 70000}_agent.py"] = source
    write_zip(folder / "submissions.zip", uploads)
    write_whole(folder / "gradebook.csv", text.getvalue())


if __name__ == "__main__":
    files = made_up_files(find_course(), 20)  # few different files, so that grading them is quick
    write_canvas_class(Path(sys.argv[1]), [*(files * 6)[:116], files[0] + b"(", None, None, None])
