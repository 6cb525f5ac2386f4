"""Runs in the worker: what takes the place of agent.py, and of a step that a visit does not run.

So a mistake in one file cannot cost another file's points.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from given import Result
from runtime import Modules
from steps.harness.replies import parsed
from steps.trial.assistant.day import LIMIT, Json
from support.assistant.interfaces import error


@dataclass
class Agent:
    """Only what the runtime reads of an Agent."""

    client: Any
    specs: list[Json]
    registry: dict[str, Callable[..., Any]]
    system: str = ""
    auto_approve: bool = False
    token_budget: int = 20 * 300
    options: Json = field(default_factory=dict)
    approved: dict[str, float] = field(default_factory=dict)
    model, retries, max_tool_calls = "simulated", 2, 100

    def over_budget(self, result: Result) -> str | None:
        return "token_budget" if result.tokens >= self.token_budget else None

    def on_tool_result(self, result: Result, call: Json, content: str, elapsed_ms: float) -> str:
        return content[:1500]

    def refuse_call(self, _: object) -> None:
        """It refuses nothing, and keeps no records."""

    trace = audit = refuse_call


def _execute(agent: Agent, call: Json) -> str:
    try:
        return json.dumps(agent.registry[call["name"]](**json.loads(call["arguments"])))
    except Exception as fault:
        return error(repr(fault))


def _over_the_limit(agent: Agent, name: str, args: Json) -> str | None:
    total = sum(agent.approved.values()) + args.get("amount_usd", 0)
    return "it is over the limit" if total > LIMIT and not agent.auto_approve else None


STAND_INS: dict[str, Any] = {
    each.name: import_module(f"steps.starter.production.{each.name}") for each in fields(Modules)[1:]
}
STAND_INS["agent"] = SimpleNamespace(
    Agent=Agent,
    parse_tool_calls=lambda message: [*map(parsed, message.to_dict(warnings=False)["tool_calls"])],
    execute_call=_execute,
    check_policy=_over_the_limit,
)
