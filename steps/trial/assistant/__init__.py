"""The trial of part two: the whole assistant at work. Each step has its troubles in its own folder.

table.py and draft.py build a day (day.py). In the worker, player.py plays it with model.py, world.py,
process.py and stand_ins.py. judge.py holds it to the promises.
"""
