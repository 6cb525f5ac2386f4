"""What a troubles.py of part three adds to. After a change, run: python -m steps.trial.coverage 3"""

from functools import partial

from steps.trial.part import Task
from steps.trial.troubles import Table

TROUBLES = Table()
TASKS: list[Task] = []
trouble = partial(TROUBLES.add, is_apart=True)  # it adds visits of its own


def task(step: int, name: str, title: str, troubles: str) -> None:
    TASKS.append(Task(name, step, title, TROUBLES.recipe(troubles.split())))
