"""Runs in the worker: asks one budget hook about results that are part-way through a run."""

from itertools import cycle, islice
from typing import Any

from grader.api import Scene
from steps.harness.agents import build_agent, load_agent, new_result, replay

__all__ = ["ask_hook", "replay"]
Budgets = dict[str, int]
CALLS = [  # each counts, whether it worked, failed or was denied
    {"name": "f", "arguments": "{}", "result": result}
    for result in ("1", '{"error": "failed"}', '{"error": "denied", "executed": false}')
]


def ask_hook(scene: Scene, hook: str, situations: list[tuple[Budgets, Budgets]]) -> list[Any]:
    """A situation is the limits, and how much of each is used. The same limits get the same agent."""
    module = load_agent(scene, keep=4)
    agents = {str(limits): build_agent(module, **limits) for limits, _ in situations}
    answers = []
    for limits, used in situations:
        result = new_result(module, "How much is left?")
        result.steps, result.tokens = used["max_steps"], used["token_budget"]
        result.tool_calls = list(islice(cycle(CALLS), used["max_tool_calls"]))
        answers.append(getattr(agents[str(limits)], hook)(result))
        scene.record(hook, f"with limits {limits} and used {used}, says {answers[-1]!r}")
    return answers
