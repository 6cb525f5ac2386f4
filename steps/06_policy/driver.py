"""Runs in the worker: puts a series of calls to the learner's policy."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

from grader.api import Scene, plain
from steps.harness.agents import add_side_effects, build_agent, load_agent, replay

__all__ = ["decide", "replay"]


def decide(
    scene: Scene, agents: list[dict[str, Any]], side_effects: list[str], approved: dict[str, float]
) -> list[dict[str, Any]]:
    """Each of `agents` has its settings and its `calls`. For each call: the answer, audits and totals."""
    module = load_agent(scene, keep=6)
    add_side_effects(module, side_effects)
    decisions = []
    for settings in agents:
        calls = settings.pop("calls")
        agent = build_agent(module, **settings)
        agent.approved.update(approved)
        for name, args in calls:
            scene.record("check_policy", f"{name}({args}), on an agent with {settings}")
            start = len(scene.events)
            answer = module.check_policy(agent, name, args)
            audits = [event["record"] for event in scene.events[start:] if event["kind"] == "audit"]
            scene.record("returned", repr(answer))
            decisions.append({"answer": answer, "audits": audits, "approved": _totals(agent.approved)})
    return decisions


def _totals(approved: Any) -> Any:
    """Money may be kept in any kind of number."""
    exact = (Decimal, Fraction)
    return plain(
        {order: float(total) if isinstance(total, exact) else total for order, total in approved.items()}
    )
