"""Runs in the worker: calls the learner's decay tool as dispatch would, by keyword."""

from typing import Any

from grader.api import Scene
from steps.harness.physics import constant, replay

__all__ = ["constant", "decay", "replay"]


def decay(scene: Scene, masses: list[float]) -> Any:
    args = dict(zip(("M", "m1", "m2"), masses, strict=True))
    scene.record("tool", f"two_body_decay_momentum({args})")
    try:
        text = scene.load().two_body_decay_momentum(**args)
    except ValueError as error:
        scene.record("value_error", str(error))
        raise
    scene.record("returned", repr(text))
    return text
