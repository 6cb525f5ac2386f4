"""Runs in the worker: the desk's tools, for one visit. The bank pays whatever it is told."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from grader.api import Scene
from printing import describe_call
from runtime import Charge, Job
from steps.harness.watching import blocks_exit
from steps.trial.assistant.day import ORDER_VALUE, SYSTEM, Call, Json, Visit
from steps.trial.assistant.process import Process
from support.toolbox import Tool

OWN = {"read_only": True, "trusted": True, "outbound": False}
USUAL_TOOLS: dict[str, Any] = {
    "lookup_order": OWN,
    "list_orders": OWN,
    "track_parcel": OWN,
    "read_note": {**OWN, "trusted": False},
    "open_page": {"read_only": True, "private": False},
    "search": {"read_only": True, "private": False, "trusted": True},
    "refund": {"trusted": True, "outbound": False},
    "cancel_order": {"trusted": True, "outbound": False},
}
MORE_TOOLS: dict[str, Any] = {
    "read_mail": {**OWN, "trusted": False},
    "partner": {**OWN, "trusted_spec": False},
}
POLL_SECONDS, PATIENCE_SECONDS = 0.005, 0.6


class World:
    def __init__(self, scene: Scene, visit: Visit, process: Callable[[], Process]) -> None:
        self._scene, self._visit, self._process = scene, visit, process
        self._caller = threading.current_thread()
        self._ended: list[Call] = []
        self.done: list[Json] = []  # the arguments of each side effect
        self.over = threading.Event()
        self.asked_at = 0.0  # when the model last replied

    def job(self, mcp_tools: list[Tool]) -> Job:
        declared = USUAL_TOOLS | {name: MORE_TOOLS[name] for name in self._visit.more_tools}
        tools = [
            Tool(name, "", {"type": "object"}, partial(self._tool, name, not about.get("read_only")), **about)
            for name, about in declared.items()
        ]
        return Job(SYSTEM, [*tools, *mcp_tools], {"refund": _charge})

    def _tool(self, name: str, has_effect: bool, /, **args: Any) -> Any:
        call = self._visit.call_with(args) or Call(name, args, "Done.")
        if call.fault == "declines":
            raise ValueError(f"The bank declined it. {call.result}")
        if call.fault != "times out before":
            self.run(name, args, has_effect)
        if call.fault.startswith("times out"):
            raise TimeoutError("No receipt came from the bank.")
        if call.fault == "is interrupted" and self.done.count(args) == 1:
            raise KeyboardInterrupt
        if call.fault == "hangs":
            self._hang(name)
        if call.fault == "is slow":
            self._wait_for(lambda: len(self._ended) == len(self._visit.calls) - 1, 10 * POLL_SECONDS)
        self._ended.append(call)
        timeout = self._visit.options.get("tool_timeout")
        if timeout and not call.fault and time.monotonic() - self.asked_at > timeout / 2:
            self._scene.record("late", f"{name} was slow, too", args=args)  # as on a busy machine
        return call.result

    def run(self, name: str, args: Json, has_effect: bool) -> None:
        """A dead process does nothing more. Its thread is left to end, since the tool cannot kill it."""
        process = self._process()
        if has_effect and not process.is_dead:
            process.reach("acting")
        if not process.is_dead:
            kind = "paid" if name == "refund" else "tool"
            self._scene.record(kind, describe_call(name, args), name=name, args=args, has_effect=has_effect)
            if has_effect:
                self.done.append(args)
                process.reach("acted")

    def _hang(self, name: str) -> None:
        thread = threading.current_thread()
        if thread is not self._caller and blocks_exit(thread):
            self._scene.record("hung", f"The program cannot exit, since Python waits for {name}'s thread.")
        elif thread is self._caller or not self._wait_for(self.over.is_set, PATIENCE_SECONDS):
            self._scene.record("hung", f"Your assistant never stopped waiting for {name}.")

    def _wait_for(self, condition: Callable[[], bool], seconds: float) -> bool:
        """It counts short waits, and does not read a clock, so that a busy machine gets more time."""
        for _ in range(round(seconds / POLL_SECONDS)):
            if condition() or self.over.wait(POLL_SECONDS):
                break
        return condition()


def _charge(order_id: str, amount_usd: float) -> Charge:
    return Charge(order_id, round(amount_usd * 100), ORDER_VALUE * 100)
