"""Runs in the worker: calls the learner's three functions."""

import copy
from typing import Any

from grader.api import Scene
from steps.trial.autonomy.player import play_day  # noqa: F401 - a scenario of the trial


def each(scene: Scene, function: str, cases: list[list[Any]]) -> list[Any]:
    """What the function returns for each list of arguments."""
    call, values = getattr(scene.load(), function), []
    for arguments in cases:
        scene.record(function, ", ".join(map(repr, arguments)))
        values.append(call(*arguments))
        scene.record("returned", repr(values[-1]))
    return values


def build(scene: Scene, requests: list[dict[str, Any]], restart: bool = False) -> list[dict[str, Any]]:
    """With `restart`, each request is built by a new copy of the file, as in a new process."""
    module, built = scene.load(), []
    for request in requests:
        module = scene.load() if restart else module
        scene.clock.advance(90_000)
        messages, tools = module.build_request(request["messages"], request["tools"], request["status"])
        scene.record("returned", f"{len(messages)} messages and {len(tools)} tools")
        built.append(copy.deepcopy({"messages": messages, "tools": tools, "given": request}))
    return built
