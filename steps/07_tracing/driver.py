"""Runs in the worker: hands tool results to the learner's on_tool_result."""

from typing import Any

from grader.api import Scene
from steps.harness.agents import build_agent, load_agent, new_result, replay

__all__ = ["hand_over", "replay"]


def hand_over(scene: Scene, settings: dict[str, Any], cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    module = load_agent(scene, keep=7)
    agent = build_agent(module, **settings)
    result = new_result(module, "What happened?")
    outcomes = []
    for case in cases:
        result.steps = case["step"]
        scene.record("on_tool_result", f"gets {len(case['content'])} characters, on an agent with {settings}")
        start = len(scene.events)
        shown = agent.on_tool_result(result, case["call"], case["content"], case["elapsed_ms"])
        records = [event["record"] for event in scene.events[start:] if event["kind"] == "trace"]
        scene.record("returned", repr(shown)[:5000])
        outcomes.append({"shown": shown, "records": records})
    return outcomes
