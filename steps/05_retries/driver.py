"""Runs in the worker: execute_call on watched tools, and call_model on a server that fails."""

import json
from collections.abc import Callable
from typing import Any

from openai.types.chat import ChatCompletion

from grader.api import Scene
from steps.harness.agents import build_agent, load_agent, replay
from steps.harness.servers import WatchedServer
from steps.harness.watching import watched_tool
from transcripts import Turn

__all__ = ["complete", "execute", "execute_on_each", "replay"]


class WarehouseError(Exception):
    pass


ORDINARY = (ValueError, KeyError, TypeError, RuntimeError, ConnectionError, TimeoutError, AssertionError)
EXCEPTIONS: dict[str, Callable[[str], BaseException]] = {
    **{kind.__name__: kind for kind in (*ORDINARY, WarehouseError, KeyboardInterrupt)},
    "OSError": lambda message: OSError(5, message),
    "JSONDecodeError": lambda message: json.JSONDecodeError(message, "", 0),
}


def execute(
    scene: Scene, specs: list[Any], tools: dict[str, Any], calls: list[Any], policy: dict[str, Any]
) -> list[dict[str, Any]]:
    """A tool or policy is {"returns": value}, {"raises": [type, message]} or {"returns_set": true}."""
    module = load_agent(scene, keep=5)

    def check_policy(agent: Any, name: str, args: Any) -> Any:
        scene.record("policy", f"is asked about {name}", name=name, args=args)
        return _behave(policy)()

    module.check_policy = check_policy
    registry = {name: watched_tool(scene, name, _behave(tool)) for name, tool in tools.items()}
    agent = build_agent(module, specs=specs, registry=registry, retries=3)
    return [_outcome(scene, module, agent, call) for call in calls]


def execute_on_each(scene: Scene, specs: list[Any], call: Any) -> list[bool]:
    """One agent for each spec, in one program. For each: whether the call reached its tool."""
    module = load_agent(scene, keep=5)
    ran = []
    for spec in specs:
        registry = {call["name"]: watched_tool(scene, call["name"], _behave({}))}
        agent = build_agent(module, specs=[spec], registry=registry)
        ran.append(bool(_outcome(scene, module, agent, call, f", on an agent with {spec}")["tool"]))
    return ran


def complete(
    scene: Scene,
    turns: list[Turn],
    messages: list[Any],
    settings: dict[str, Any],
    options: dict[str, Any],
    completions: int = 1,
) -> list[Any]:
    """The text of each completion that call_model returns."""
    module = load_agent(scene, keep=5)
    agent = build_agent(module, WatchedServer(scene, turns).client(), **settings)
    agent.options.update(options)
    returned = []
    for _ in range(completions):
        response = agent.call_model(messages)
        if isinstance(response, ChatCompletion):
            response = (
                f"the response {response.choices[0].message.content!r}" if response.choices else "no choices"
            )
        scene.record("returned", str(response))
        returned.append(response)
    return returned


def interrupt(scene: Scene) -> None:
    """Someone presses Ctrl-C during the request."""

    def press_ctrl_c(kind: str, detail: Any) -> None:
        raise KeyboardInterrupt

    server = WatchedServer(scene, [])
    server.on_event = press_ctrl_c
    build_agent(load_agent(scene, keep=5), server.client()).call_model([{"role": "user", "content": "Hello"}])


def _outcome(scene: Scene, module: Any, agent: Any, call: Any, remark: str = "") -> dict[str, Any]:
    """What execute_call returned, and the arguments that reached the policy and the tool."""
    scene.record("execute_call", f"{call['name']}({call['arguments']!r:.200}){remark}")
    start = len(scene.events)
    content = module.execute_call(agent, call)
    events = scene.events[start:]
    scene.record("returned", repr(content))
    reached = {
        kind: [event["args"] for event in events if event["kind"] == kind] for kind in ("policy", "tool")
    }
    return {"content": content, **reached}


def _behave(behaviour: dict[str, Any]) -> Callable[..., Any]:
    def function(*_: Any, **__: Any) -> Any:
        if "raises" in behaviour:
            kind, message = behaviour["raises"]
            raise WarehouseError() if message is None else EXCEPTIONS[kind](message)
        return {1, 2} if "returns_set" in behaviour else behaviour.get("returns")

    return function
