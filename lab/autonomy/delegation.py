"""Given. What the assistant hands to step 33, and how it runs a sub-agent."""

import copy
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from given import Result
from runtime import Extension, Run, Store
from runtime.store import Session
from support.replies import decode
from support.toolbox import Tool, ToolError, tool

MAX_DEPTH = 2
DAY_SECONDS = 86_400  # a sub-agent is stopped by its budget, and not by the time-out of a call


@dataclass
class Budget:
    """What is left. An agent lowers these numbers as it works, and stops when one is 0 or less."""

    steps: int
    tool_calls: int
    tokens: int


@dataclass
class Worker:
    """One agent at work on one task: the main agent, or a sub-agent."""

    messages: list[dict[str, Any]]  # in the chat completions format, with the system prompt first
    tools: dict[str, Tool]  # by name
    budget: Budget
    has_read: set[str]  # the names of the tools whose results it has read. Step 24 decides by these
    depth: int  # 0 for the main agent, 1 for its sub-agents, and so on


@dataclass
class Delegating(Extension):
    subagents: Any  # your module, or None to offer no tool
    parent_tools: dict[str, Tool] | None = None  # in a sub-agent's run: those of all the agents above it
    depth: int = 0

    def tools(self, run: Run) -> list[Tool]:
        one_at_a_time = threading.Lock()  # two sub-agents at once could each spend all that is left

        @tool(read_only=True, trusted=True, private=False, outbound=False, timeout=DAY_SECONDS)
        def delegate(task: str, tools: list[str]) -> str:
            """Give a task to a sub-agent, and get its answer. It knows only the task, and has only the tools
            that you name. Those must be tools that change nothing. Use it for work with long results."""
            with one_at_a_time:
                answer = self._delegate(run, task, tools)
            if isinstance(refusal := decode(answer), dict) and refusal.get("error"):
                raise ToolError(refusal["error"])
            return answer

        return [delegate] if self.subagents else []

    def read_elsewhere(self, run: Run) -> dict[str, Tool | None]:
        known = (self.parent_tools or {}) | run.tools
        return {name: known.get(name) for name in run.session.extras.get("has_read", [])}

    def _delegate(self, run: Run, task: str, tool_names: list[str]) -> str:
        result, before = run.session.run, _budget_left(run)
        messages = copy.deepcopy(result.messages)
        parent = Worker(messages, dict(run.tools), replace(before), _has_read(run), self.depth)
        known = set(parent.has_read)
        try:
            answer: str = self.subagents.delegate(
                parent, task, tool_names, lambda child: self._work(run, child)
            )
            return answer
        finally:
            result.steps += before.steps - parent.budget.steps
            result.tokens += before.tokens - parent.budget.tokens
            for _ in range(before.tool_calls - parent.budget.tool_calls):
                result.tool_calls.append({"name": "a sub-agent's call", "arguments": "", "result": ""})
            earlier = run.session.extras.get("has_read", [])
            run.session.extras["has_read"] = sorted({*earlier, *parent.has_read - known})

    def _work(self, parent: Run, child: Worker) -> str | None:
        budget = child.budget
        if min(budget.steps, budget.tool_calls, budget.tokens) <= 0:
            return None
        run = self._run_of(parent, child)
        try:
            cause = run.go()
            while run.session.waiting and not cause:  # step 24 holds a call, and no person is there
                cause = run.go("reject")
        finally:
            child.messages[:] = run.session.run.messages
            child.has_read.update(_has_read(run))
            vars(budget).update(vars(_budget_left(run)))
        if cause:
            parent.on_event("note", f"A sub-agent was stopped. {cause}")
        return None if cause else run.session.result().answer

    def _run_of(self, parent: Run, child: Worker) -> Run:
        """A run like any other, which is never saved. If the process dies, the parent delegates again."""
        budget, assistant = child.budget, parent.assistant
        limits = {
            "max_steps": budget.steps,
            "max_tool_calls": budget.tool_calls,
            "token_budget": budget.tokens,
        }
        below = Delegating(self.subagents, (self.parent_tools or {}) | parent.tools, child.depth)
        job = replace(
            parent.job, extensions=[below if each is self else each for each in parent.job.extensions]
        )
        assistant = replace(
            assistant,
            job=job,
            state=_Unsaved(assistant.store.folder),
            settings={**(assistant.settings or {}), **limits},
            stream=False,
            on_event=_marked(parent.on_event),
        )
        session = Session(
            parent.session.name,
            list(child.messages),
            run_id=f"{parent.session.run_id}/{uuid.uuid4().hex[:8]}",
            run=Result(str(child.messages[-1].get("content"))),
            outside_tools=parent.session.outside_tools,
            extras={**parent.session.extras, "has_read": sorted(child.has_read)},
        )
        run = Run(assistant, session)
        run.tools = {name: run.tools.get(name, each) for name, each in child.tools.items()}
        return run


def question_id(run: Run) -> str:
    """The same for a run and all its sub-agents, whose ids begin with their parent's."""
    return run.session.run_id.partition("/")[0]


def is_sub_agent(run: Run) -> bool:
    return question_id(run) != run.session.run_id


class _Unsaved(Store):
    def save(self, session: Session) -> None:
        """Only the ledger is shared with the parent."""


def _budget_left(run: Run) -> Budget:
    agent, spent = run.agent, run.session.run
    return Budget(
        agent.max_steps - spent.steps,
        agent.max_tool_calls - len(spent.tool_calls),
        agent.token_budget - spent.tokens,
    )


def _has_read(run: Run) -> set[str]:
    calls = (call for message in run.session.run.messages for call in message.get("tool_calls") or [])
    return {*run.session.extras.get("has_read", []), *(call["function"]["name"] for call in calls)}


def _marked(on_event: Callable[[str, str], object]) -> Callable[[str, str], object]:
    return lambda kind, text: on_event(kind, f"(sub-agent) {text}") if kind in ("call", "result") else None
