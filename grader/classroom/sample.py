"""A small made-up class, so that grading can be tried with nothing to download."""

from pathlib import Path

from grader.course import Course
from grader.files import write_whole

TITLE = "Sample class (made up)"


def write_sample_class(course: Course, folder: Path) -> None:
    file = course.core_steps[0].file
    numbers = [step.number for step in course.core_steps]
    stages = [course.starter()[file]]
    if course.has_key:
        stages += [course.solved(numbers[:count])[file] for count in range(1, len(numbers) + 1)]
    students = {f"made-up-{count}-steps/{file}": source for count, source in enumerate(stages)}
    students[f"made-up-off-by-one/{file}"] = stages[-1].replace(b" >= ", b" > ")
    students[f"made-up-syntax-error/{file}"] = stages[-1] + b"print('unfinished\n"
    students["made-up-wrong-file/notes.txt"] = b"This made-up student forgot the code.\n"
    for path, content in students.items():
        write_whole(folder / path, content)
