"""Runs in the worker: asks one budget hook about results that are part-way through a run."""

from typing import Any

from grader.worker.scene import Scene
from steps.harness.agents import build_agent, load_agent, replay

__all__ = ["ask_hook", "replay"]
Budgets = dict[str, int]


def ask_hook(scene: Scene, hook: str, situations: list[tuple[Budgets, Budgets]]) -> list[Any]:
    """A situation is the limits, and how much of each is used. The same limits get the same agent."""
    module = load_agent(scene, keep=4)
    agents = {str(limits): build_agent(module, **limits) for limits, _ in situations}
    answers = []
    for limits, used in situations:
        result = module.Result("How much is left?")
        result.steps, result.tokens = used["max_steps"], used["token_budget"]
        result.tool_calls = [{"name": "f", "arguments": "{}", "result": "1"}] * used["max_tool_calls"]
        answers.append(getattr(agents[str(limits)], hook)(result))
        scene.record(hook, f"with limits {limits} and used {used}, says {answers[-1]!r}")
    return answers
