"""Runs in the worker: builds registries from made-up modules, and dispatches to watched tools."""

import functools
import json
from collections.abc import Callable
from types import ModuleType
from typing import Any

import steps.harness.agents  # noqa: F401 - it loads the modules that agent.py imports
import tools
from grader.api import Scene
from steps.harness.servers import WatchedServer
from steps.harness.watching import watched_tool
from transcripts import Turn

MEMBERS: dict[str, Callable[[], Any]] = {
    "function": lambda: lambda: None,
    "partial": lambda: functools.partial(max, 0),
    "text": lambda: "not a function",
    "none": lambda: None,
}


def build(scene: Scene, specs: list[Any], members: dict[str, str] | None = None) -> Any:
    """The registry, with each function replaced by its name in the module. No members means lab/tools.py."""
    build_registry = scene.load().build_registry
    module: Any = tools
    if members is None:
        registry = build_registry(specs)
    else:
        module = ModuleType("other_tools")
        vars(module).update({name: MEMBERS[kind]() for name, kind in members.items()})
        registry = build_registry(specs, module)
    scene.record("returned", repr(registry))
    if not isinstance(registry, dict):
        return registry
    names = {
        id(member): f"<the function {name}>" for name, member in vars(module).items() if callable(member)
    }
    return {name: names.get(id(function), [function]) for name, function in registry.items()}


def build_twice(scene: Scene, first: list[Any], second: list[Any]) -> list[Any]:
    build_registry = scene.load().build_registry
    build_registry(first)
    return list(build_registry(second))


def dispatch(scene: Scene, values: dict[str, Any], calls: list[tuple[str, Any]]) -> list[Any]:
    """Each tool in `values` returns its value, whatever it is given."""
    module = scene.load()
    registry = {name: watched_tool(scene, name, _returning(value)) for name, value in values.items()}
    results = []
    for name, args in calls:
        results.append(module.dispatch(registry, name, args))
        scene.record("returned", repr(results[-1]))
    return results


def dispatch_first_call(scene: Scene, turn: Turn, question: str) -> Any:
    module = scene.load()
    response = WatchedServer(scene, [turn]).ask([{"role": "user", "content": question}])
    function = response.choices[0].message.tool_calls[0].function
    content = module.dispatch(
        module.build_registry(tools.TOOL_SPECS), function.name, json.loads(function.arguments)
    )
    scene.record("returned", repr(content))
    return content


def _returning(value: Any) -> Callable[..., Any]:
    return lambda *_, **__: value
