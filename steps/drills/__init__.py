"""Drills: the learner's own code with one bug in it.

edits.py has the slips that people make, planting.py chooses one that does harm, symptoms.py says what a
customer or the finance team would report, and folder.py stores the drill.
"""
