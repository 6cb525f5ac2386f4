"""One run. Step 23's loop, `advance`, drives it through `ask_model`, `run_call` and `save`."""

from __future__ import annotations

import contextvars
import copy
import json
import sqlite3
import time
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from openai.types.chat import ChatCompletionMessage

from printing import describe_call
from runtime.compaction import Compacting
from runtime.job import Call
from runtime.models import Metered, Retrying, model_for
from runtime.side_effects import SideEffect
from runtime.store import Session
from support.assistant.interfaces import (
    ContextTooLong,
    Decision,
    Message,
    Model,
    NeedsPerson,
    State,
    ToolCall,
    error,
)
from support.awaiting import cancelling_leftovers
from support.replies import Failure, Json, decode, first_choice, text_in, tokens_in, valid_text
from support.toolbox import Tool
from transcripts import reasoning_of

if TYPE_CHECKING:
    from runtime.assistant import Assistant

TRACE_VERSION = 1


class Output(NamedTuple):
    content: str
    started_at: float
    ended_at: float


class Run:
    def __init__(self, assistant: Assistant, session: Session, cancel: bool = False) -> None:
        """With `cancel`, nothing starts: the calls that an interrupted run left open are only closed."""
        self.assistant, self.session, self.cancel = assistant, session, cancel
        self.modules, self.agent, self.job = assistant.modules, assistant.agent, assistant.job
        self.on_event = assistant.on_event
        added = [tool for extension in self.job.extensions for tool in extension.tools(self)]
        self.tools = {tool.name: tool for tool in [*self.job.tools, *added]}
        self.model = self._model(assistant.stream)
        self._cause = ""  # why ask_model stopped the run
        self._finished_early: dict[str, Output] = {}  # by key: calls that ran beside an earlier one

    def go(self, decision: Decision | None = None) -> str:
        """Run until there is an answer, or a person is needed. Returns why the run failed, or ""."""
        session, started = self.session, time.perf_counter()
        outside = {name for name, tool in self.tools.items() if not tool.trusted_spec}
        session.outside_tools = sorted({*session.outside_tools, *outside})
        state = copy.deepcopy(State(messages=session.messages, waiting=session.waiting))
        loop = partial(self.modules.approval.advance, state, self, decision)
        for extension in self.job.extensions:
            loop = partial(extension.around_run, self, loop)
        try:
            loop()
        except Failure as failure:
            return failure.cause
        except NeedsPerson:
            return f"{session.prompt}\nThe loop cannot wait for you yet. See step 23."
        except sqlite3.Error as fault:
            return f"Cannot use the ledger {self.assistant.store.ledger_path}: {fault}."
        finally:
            session.run.duration_ms += (time.perf_counter() - started) * 1000
        return self._cause

    def save(self, state: State) -> None:
        self.session.messages, self.session.waiting = copy.deepcopy((state["messages"], state["waiting"]))
        self.assistant.store.save(self.session)

    # Asking the model

    def ask_model(self, messages: list[Message]) -> Message | None:
        session, result = self.session, self.session.run
        if self.cancel:
            return None
        result.messages = messages
        result.stopped_by = self.agent.over_budget(result)
        if result.stopped_by:
            self._cause = f"The run stopped before an answer: it has spent its budget of {result.stopped_by}."
            return None
        result.steps += 1
        fields = {"model": self.agent.model, **self.agent.options, **self.assistant.options}
        specs = [tool.spec for tool in self.tools.values()]
        model = Compacting(self.model, self._model(False), fields, specs, self.assistant.limit, self.on_event)
        visible = copy.deepcopy(session.visible(messages))
        try:
            reply: Message = self.modules.conversation.next_reply(visible, model)
        except (Failure, ContextTooLong) as failure:
            result.stopped_by, self._cause = "provider_error", str(failure)
            return None
        session.context, session.covered = model.last_sent, len(messages)
        if reasoning := reasoning_of(reply):
            self.on_event("reasoning", reasoning)
        if reply.get("tool_calls") and not self.assistant.stream and (text := text_in(reply.get("content"))):
            self.on_event("note", text)
        return reply

    def _model(self, stream: bool) -> Model:
        steps = self.modules.repair, self.modules.streaming, self.modules.responses
        show = partial(self.on_event, "text") if stream else None
        model: Model = Metered(
            model_for(self.assistant.client, *steps, self.assistant.api, show), self._meter
        )
        for extension in self.job.extensions:
            model = extension.around_model(self, model)
        return Retrying(model, self.agent.retries)

    def _meter(self, started_at: float, reply: Json | None, failure: Failure | None) -> None:
        tokens = failure.tokens if failure else tokens_in(reply)
        self.session.run.tokens += tokens  # summaries and failed attempts cost tokens too
        self.on_event("text ends", "")
        if failure and failure.kind == "retry":
            self.on_event("note", f"A request failed. {failure.cause}")
        record = {
            "step": self.session.run.steps,
            "elapsed_ms": max(time.time() - started_at, 0) * 1000,
            "tokens": tokens,
            "failure": failure.kind if failure else None,
        }
        text = text_in(first_choice(reply).get("message", {}).get("content"))
        self._trace("model", started_at, record, question=self.session.run.question, text=text)

    # Running calls

    def run_call(self, raw_call: ToolCall, messages: list[Message], decision: Decision | None = None) -> str:
        result, started_at = self.session.run, time.time()
        result.messages = messages
        remaining = self._from_here_on(raw_call, messages)
        key, call = next(iter(remaining.items()))
        refusal = None if decision else self.agent.refuse_call(result)
        if refusal is not None:
            self._announce(call)
            output = Output(refusal, started_at, started_at)
        elif key in self._finished_early:
            output = self._finished_early.pop(key)
        elif call["name"] in self.tools and (decision or not self._is_harmless(call, messages)):  # a refund
            self._announce(call)
            hold = self._hold_reason(call, messages)
            effect = SideEffect(self, call, key, hold, "reject" if self.cancel else decision)
            output = Output(effect.settle(), started_at, time.time())
        elif self.cancel:
            output = Output(error("the user interrupted this call"), started_at, started_at)
        else:
            self._finished_early = self._run_together(remaining, messages)
            output = self._finished_early.pop(key)

        agent, elapsed_ms = self.new_agent(), max(output.ended_at - output.started_at, 0) * 1000
        content: str = agent.on_tool_result(result, call, output.content, elapsed_ms)
        for record in agent.records:
            self._trace("tool", output.started_at, record, arguments=call["arguments"], result=content)
        if refusal is None:
            result.tool_calls.append(
                {"name": call["name"], "arguments": call["arguments"], "result": content}
            )
        self.on_event("result", content)
        return content

    def _from_here_on(self, raw_call: ToolCall, messages: list[Message]) -> dict[str, Call]:
        """This call and the later ones of its reply, by key. Ids repeat, so a key also has the position."""
        reply_at = max(index for index, message in enumerate(messages) if message["role"] == "assistant")
        reply, answered = messages[reply_at], len(messages) - reply_at - 1
        start = reply["tool_calls"].index(raw_call, answered)
        calls = self.modules.agent.parse_tool_calls(ChatCompletionMessage.construct(**reply))
        prefix = f"{self.session.run_id}/{reply_at}"
        return {f"{prefix}/{n}/{json.dumps(call['id'])}": call for n, call in enumerate(calls[start:], start)}

    def _hold_reason(self, call: Call, messages: list[Message]) -> str | None:
        """Step 24. What the model has read in an outsider's spec still counts when that tool is gone."""
        gone = {name: Tool(name, "", {}, dict, trusted_spec=False) for name in self.session.outside_tools}
        read = {
            name: tool for each in self.job.extensions for name, tool in each.read_elsewhere(self).items()
        }
        tools = {name: tool for name, tool in read.items() if tool} | gone | self.tools
        messages = [messages[0], *(message for name in read for message in _as_if_read(name)), *messages[1:]]
        reason: str | None = self.modules.injection.check_call(call, messages, tools)
        return reason

    def _is_harmless(self, call: Call, messages: list[Message]) -> bool:
        tool = self.tools.get(call["name"])
        return tool is None or (tool.read_only and not self._hold_reason(call, messages))

    def _run_together(self, remaining: dict[str, Call], messages: list[Message]) -> dict[str, Output]:
        """The harmless calls that come next, as many as the budget has room for."""
        room = max(self.agent.max_tool_calls - len(self.session.run.tool_calls), 1)
        calls = list(takewhile(lambda call: self._is_harmless(call, messages), remaining.values()))[:room]
        for call in calls:
            self._announce(call)
        return dict(zip(remaining, self.execute(calls, self.new_agent()), strict=False))

    def execute(self, calls: list[Call], agent: Any) -> list[Output]:
        """The one place where tools run: step 26 gives each call to step 5's `execute_call`."""
        times: dict[str, tuple[float, float]] = {}

        def execute_one(call: Call) -> str:
            work, started_at = partial(self.execute_call, agent, call), time.time()
            for extension in self.job.extensions:
                work = partial(extension.around_call, self, call, work)
            content = context.copy().run(work)  # a new thread does not get its caller's context by itself
            times[repr(call)] = started_at, time.time()
            return content

        own_limits = (self.tools[call["name"]].timeout or 0 for call in calls if call["name"] in self.tools)
        started_at, timeout = time.time(), max([self.assistant.tool_timeout, *own_limits])
        read_only = {name for name, tool in self.tools.items() if tool.read_only}
        with cancelling_leftovers():
            context = contextvars.copy_context()
            contents = self.modules.parallel.run_calls(
                calls, execute_one, read_only, len(calls), timeout=timeout
            )
        spans = (times.get(repr(call), (started_at, time.time())) for call in calls)
        return [Output(content, *span) for content, span in zip(contents, spans, strict=True)]

    def execute_call(self, agent: Any, call: Call) -> str:
        try:
            return valid_text(self.modules.agent.execute_call(agent, call))
        except NotImplementedError:
            raise
        except Exception as fault:
            raise Failure(
                "stop", f"execute_call raised {type(fault).__name__}: {fault}\nSee step 5."
            ) from fault

    def new_agent(self, registry: dict[str, Callable[..., Any]] | None = None, **changes: Any) -> Any:
        """A new Agent of yours, for one use. It keeps its records in a list, for the run to complete."""

        class Agent(self.modules.agent.Agent):  # type: ignore[name-defined, misc]
            records: list[Json] = []

            def trace(self, record: Json) -> None:
                self.records.append(record)

            audit = trace

        specs = [tool.spec for tool in self.tools.values()]
        settings = {**(self.assistant.settings or {}), **changes, "system": self.job.system}
        return Agent(self.assistant.client, specs=specs, registry=registry or dict(self.tools), **settings)

    def _announce(self, call: Call) -> None:
        self.on_event("call", describe_call(call["name"], decode(call["arguments"] or "{}")))

    def _trace(self, kind: str, started_at: float, record: Json, **content: Any) -> None:
        about = {"format_version": TRACE_VERSION, "run_id": self.session.run_id, "kind": kind}
        more = content if self.assistant.trace_content else {}
        self.agent.trace({**record, **about, "started_at": started_at, **more})


def _as_if_read(tool: str) -> list[Message]:
    call = {"id": f"read_{tool}", "type": "function", "function": {"name": tool, "arguments": "{}"}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": ""},
    ]
