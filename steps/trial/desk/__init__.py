"""Part one's trial: agent.py at Northwind's desk.

In the grader: `troubles` and `tasks` say what can happen, `draft` builds a `day`, and `judge` judges it.
In the worker: `player` plays the day, with the simulated `model` or a `real_model`.
"""
