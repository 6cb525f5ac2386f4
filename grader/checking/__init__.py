"""Runs the steps' suites on a learner's files, and scores them.

`runner` is the way in. It has pytest collect the checks (`suites`), gives each one a `learner` to
question (`session`, through `plugin`), and returns `outcomes`. Suites compare with `expect`.
"""
