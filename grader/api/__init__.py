"""Everything that a step's author imports from the engine. docs/adding-a-step.md has an example.

A driver uses `Scene` and `plain`. A suite uses the rest, and the fixtures `learner` and `rng`.
A course's commands and its trial use `grader.api.commands`.
"""

from grader.checking.clues import Returned, Skipped, blame
from grader.checking.expect import Mismatch, expect, expect_equal, show
from grader.sandbox.observation import Event, Fault, Observation, where_in
from grader.worker.scene import Scene
from grader.worker.values import plain

__all__ = [
    "Event",
    "Fault",
    "Mismatch",
    "Observation",
    "Returned",
    "Scene",
    "Skipped",
    "blame",
    "expect",
    "expect_equal",
    "plain",
    "show",
    "where_in",
]
