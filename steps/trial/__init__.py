"""The trial: the learner's whole agent works through a day of tasks, and only the outcomes are judged.

In the grader: `part_one` has the tasks, `outcomes` judges them, `day` runs them, and `screen` shows them.
In the worker: `driver` runs one task, with the simulated model and what `quirks` adds to it.
"""
