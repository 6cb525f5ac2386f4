"""Runs in the worker: hands the learner's parser real SDK messages."""

from typing import Any

import steps.harness.agents  # noqa: F401 - it loads the modules that agent.py imports
from grader.api import Scene, plain
from steps.harness.servers import WatchedServer
from transcripts import Turn


def parse(scene: Scene, turns: list[Turn], question: str = "Please help.") -> list[Any]:
    module = scene.load()
    server = WatchedServer(scene, turns)
    results = []
    for _ in turns:
        message = server.ask([{"role": "user", "content": question}]).choices[0].message
        results.append(plain(module.parse_tool_calls(message)))
        scene.record("returned", repr(results[-1]))
    return results
