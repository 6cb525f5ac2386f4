"""Runs the steps' suites on a learner's files, and scores them.

`runner` is the way in. pytest collects the checks (`suites`), and `checker` runs them. A check reaches the
learner's code through `fixtures` and a `session`, and compares with `expect`. What comes out is `outcomes`,
from which `scoring` makes points and `verdict` makes feedback.
"""
