"""Runs in the worker: what takes the place of parts one and two, so that their mistakes cost nothing here."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import SimpleNamespace

from given import Result
from runtime import Modules
from steps.trial.assistant import stand_ins
from steps.trial.autonomy.day import Json


@dataclass
class Agent(stand_ins.Agent):
    max_steps: int = 50
    max_tool_calls: int = 100
    token_budget: int = 10**7

    def over_budget(self, result: Result) -> str | None:
        if result.steps >= self.max_steps or len(result.tool_calls) >= self.max_tool_calls:
            return "max_steps" if result.steps >= self.max_steps else "max_tool_calls"
        return super().over_budget(result)

    def on_tool_result(self, result: Result, call: Json, content: str, elapsed_ms: float) -> str:
        return content  # a tool must bound its own output


def _hold_after_a_note(call: Json, messages: list[Json], tools: object) -> str | None:
    earlier = str([message.get("tool_calls") for message in messages[:-1]])
    return (
        "step 24 holds it: a note was read"
        if "'read_note'" in earlier and call["name"] in ("refund", "open_page")
        else None
    )


def _in_threads(calls: list[Json], execute: Callable[[Json], str], *_: object, **__: object) -> list[str]:
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(execute, calls))


def modules(uses_threads: bool) -> Modules:
    own = {
        "agent": SimpleNamespace(**vars(stand_ins.STAND_INS["agent"]) | {"Agent": Agent}),
        "injection": SimpleNamespace(check_call=_hold_after_a_note),
    }
    threads = {"parallel": SimpleNamespace(run_calls=_in_threads)} if uses_threads else {}
    return Modules(**stand_ins.STAND_INS | own | threads)
