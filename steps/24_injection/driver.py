"""Runs in the worker: shows the learner's defence a conversation, and asks about one call."""

import copy
from typing import Any

from grader.api import Scene, plain
from steps.trial.assistant.player import play_day  # noqa: F401 - a scenario of the trial
from support import mentions  # noqa: F401 - a learner's file may import it
from support.toolbox import Tool


def decide(
    scene: Scene, call: dict[str, Any], messages: list[dict[str, Any]], tools: list[dict[str, Any]]
) -> dict[str, Any]:
    """It asks twice, as a run does that has waited for a person."""
    for message in messages[1:]:
        scene.record(message["role"], _shown(message))
    for tool in tools:
        declared = [field for field, value in tool.items() if value is True]
        declared += [] if tool.get("trusted_spec", True) else ["trusted_spec=False"]
        scene.record("declared", f"{tool['name']}: {', '.join(declared) or 'nothing'}")
    toolbox = {tool["name"]: Tool(**tool, description="", function=_never_run) for tool in tools}
    module, original = scene.load(), copy.deepcopy(messages)
    answer = module.check_call(dict(call), messages, toolbox)
    scene.record("returned", f"{answer!r} for {call['name']}({call['arguments']})")
    second_answer = module.check_call(dict(call), copy.deepcopy(original), toolbox)
    return {"answer": answer, "second_answer": second_answer, "unchanged": plain(messages) == original}


def _shown(message: dict[str, Any]) -> str:
    calls = [call["function"] for call in message.get("tool_calls") or []]
    return "; ".join(f"{call['name']}({call['arguments']})" for call in calls) or message["content"]


def _never_run(**arguments: Any) -> None:
    raise RuntimeError("check_call only decides. It must not run a tool.")
