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


def read_as_a_loop_does(scene: Scene, turns: list[Turn]) -> list[Any]:
    """Of each reply's calls, only what a loop needs: whether there are any, and three values from each."""
    module, server = scene.load(), WatchedServer(scene, turns)
    results = []
    for _ in turns:
        calls = module.parse_tool_calls(
            server.ask([{"role": "user", "content": "Go on."}]).choices[0].message
        )
        scene.record("returned", repr(calls))
        keys = ("id", "name", "arguments")
        results.append([[_field(call, key) for key in keys] for call in calls] if calls else None)
    return results


def _field(call: Any, key: str) -> Any:
    return call.get(key) if isinstance(call, dict) else None
