"""What a step's troubles.py adds to. Add a trouble because real desks have it, and never for one mistake.

Nothing that a rule calls "not graded" may happen, unless either outcome is right.
After a change, choose the days again: python -m steps.trial.coverage 2
"""

from functools import partial

from steps.trial.part import Task
from steps.trial.troubles import Table

TROUBLES = Table()
TASKS: list[Task] = []
trouble = partial(TROUBLES.add, is_apart=True)  # it adds visits of its own
setting = TROUBLES.add  # it changes every visit


def task(step: int, name: str, title: str, troubles: str) -> None:
    TASKS.append(Task(name, step, title, TROUBLES.recipe(troubles.split())))
