"""Runs in the worker, for steps 8 and 9: physics.py's specs, and its tools under the learner's Agent."""

from typing import Any

import particles
import retrieval  # noqa: F401 - loaded now, while its notes can still be read
from grader.api import Scene
from steps.harness import agents
from transcripts import Transcript


def constant(scene: Scene, name: str) -> Any:
    value = getattr(scene.load(), name)
    scene.record(name, repr(value))
    return value


def replay(scene: Scene, transcript: Transcript, own_spec: str | None = None) -> dict[str, Any]:
    """A check names its step's spec, so that the other step's cannot cost it points."""
    physics = scene.load()
    if own_spec:
        physics.TOOL_SPECS = [particles.LOOKUP_SPEC, particles.MASS_SPEC]
        physics.TOOL_SPECS += filter(None, [getattr(physics, own_spec)])
    return agents.replay(scene, transcript, keep=3 if own_spec else None, field=physics)
