"""Runs in the worker: asks one budget hook about results that are part-way through a run."""

from typing import Any

from grader.worker.scene import Scene
from steps.harness.agents import build_agent, load_agent, replay

__all__ = ["ask_hook", "replay"]


def ask_hook(scene: Scene, hook: str, limits: dict[str, int], uses: list[dict[str, int]]) -> list[Any]:
    module = load_agent(scene, keep=4)
    agent = build_agent(module, **limits)
    answers = []
    for used in uses:
        result = module.Result("How much is left?")
        result.steps, result.tokens = used["max_steps"], used["token_budget"]
        result.tool_calls = [{"name": "f", "arguments": "{}", "result": "1"}] * used["max_tool_calls"]
        answers.append(getattr(agent, hook)(result))
        scene.record(hook, f"with limits {limits} and used {used}, says {answers[-1]!r}")
    return answers
