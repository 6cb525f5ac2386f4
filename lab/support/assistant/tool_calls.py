"""The way of one call: the budget, step 24's check, the tool, and then `on_tool_result`."""

import json
import sqlite3
import time
from itertools import takewhile
from typing import NamedTuple

from openai.types.chat import ChatCompletionMessage

from support.assistant.interfaces import Decision, Message, ToolCall, error
from support.assistant.runtime import Call, Runtime, overridden
from support.assistant.side_effects import SideEffect, describe
from support.replies import decode


class Output(NamedTuple):
    content: str
    started_at: float
    elapsed_ms: float


class ToolCalls:
    def __init__(self, runtime: Runtime, ledger: sqlite3.Connection, cancel: bool) -> None:
        """With `cancel`, no tool starts: each call is only told what became of it."""
        self.runtime, self.ledger, self.cancel = runtime, ledger, cancel
        self._finished_early: dict[str, Output] = {}  # by key: calls that ran beside an earlier one

    def run(self, raw_call: ToolCall, messages: list[Message], decision: Decision | None) -> str:
        agent, run = self.runtime.agent, self.runtime.session.run
        remaining = self._from_here_on(raw_call, messages)
        key, call = next(iter(remaining.items()))
        if (refusal := agent.refuse_call(run)) is not None:
            self._announce(call)
            output = Output(refusal, time.time(), 0.0)
        elif key in self._finished_early:
            output = self._finished_early.pop(key)
        elif not self._is_harmless(call, messages):
            output = self._run_alone(key, call, messages, "reject" if self.cancel else decision)
        elif self.cancel:
            output = Output(error("the user interrupted this call"), time.time(), 0.0)
        else:
            self._finished_early = self._run_together(remaining, messages)
            output = self._finished_early.pop(key)

        trace, fields = agent.trace, self.runtime.trace_fields("tool", output.started_at)
        with overridden(agent, trace=lambda record: trace({**record, **fields})):
            content: str = agent.on_tool_result(run, call, output.content, output.elapsed_ms)
        if refusal is None:
            run.tool_calls.append({"name": call["name"], "arguments": call["arguments"], "result": content})
        self.runtime.on_event("result", content)
        return content

    def _from_here_on(self, raw_call: ToolCall, messages: list[Message]) -> dict[str, Call]:
        """This call and the later ones of its reply, by key. Ids repeat, so a key also has the position."""
        reply_at = max(index for index, message in enumerate(messages) if message["role"] == "assistant")
        reply, answered = messages[reply_at], len(messages) - reply_at - 1
        start = reply["tool_calls"].index(raw_call, answered)
        calls = self.runtime.modules.agent.parse_tool_calls(ChatCompletionMessage.construct(**reply))
        prefix = f"{self.runtime.session.run_id}/{reply_at}"
        return {f"{prefix}/{n}/{json.dumps(call['id'])}": call for n, call in enumerate(calls[start:], start)}

    def _hold_reason(self, call: Call, messages: list[Message]) -> str | None:
        reason: str | None = self.runtime.modules.injection.check_call(call, messages, self.runtime.tools)
        return reason

    def _is_harmless(self, call: Call, messages: list[Message]) -> bool:
        tool = self.runtime.tools.get(call["name"])
        return tool is None or (tool.read_only and not self._hold_reason(call, messages))

    def _run_together(self, remaining: dict[str, Call], messages: list[Message]) -> dict[str, Output]:
        """Hands step 26 the harmless calls that come next, as many as the budget has room for."""
        room = max(self.runtime.agent.max_tool_calls - len(self.runtime.session.run.tool_calls), 1)
        calls = list(takewhile(lambda call: self._is_harmless(call, messages), remaining.values()))[:room]
        times: dict[str, tuple[float, float]] = {}

        def execute(call: Call) -> str:
            started_at = time.time()
            content = self.runtime.execute(call)
            times[repr(call)] = started_at, _milliseconds_since(started_at)
            return content

        for call in calls:
            self._announce(call)
        started_at = time.time()
        names = {call["name"] for call in calls}
        contents = self.runtime.modules.parallel.run_calls(calls, execute, names, len(calls))
        timed_out = started_at, _milliseconds_since(started_at)
        outputs = (
            Output(content, *times.get(repr(call), timed_out))
            for call, content in zip(calls, contents, strict=True)
        )
        return dict(zip(remaining, outputs, strict=False))

    def _run_alone(self, key: str, call: Call, messages: list[Message], decision: Decision | None) -> Output:
        self._announce(call)
        started_at = time.time()
        effect = SideEffect(self.runtime, call, self._hold_reason(call, messages), decision)
        return Output(effect.settle(self.ledger, key), started_at, _milliseconds_since(started_at))

    def _announce(self, call: Call) -> None:
        self.runtime.on_event("call", describe(call["name"], decode(call["arguments"] or "{}")))


def _milliseconds_since(moment: float) -> float:
    return max(time.time() - moment, 0.0) * 1000
