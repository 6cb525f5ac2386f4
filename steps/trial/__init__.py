"""The trial: the learner's whole agent works through days full of troubles, and is held to four promises.

part       what a part of the course gives the trial: troubles, days, a player and a judge
troubles   a table of troubles. A recipe is a list of their names, and a day is built from it
coverage   chooses the recipes that grading plays
examiner   plays days, and shrinks a broken promise to its smallest day
blame      finds the step, the rule and the line
grading    what the engine calls for a grade
report     what `agentlab trial` finds, and `screen` shows it
live       plays tasks with a real model
desk/      part one: agent.py at Northwind's desk. A new trouble goes in desk/troubles.py
"""
