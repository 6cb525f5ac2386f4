"""A correct solution made of small classes. It logs, calls hooks by keyword, and uses neither helper."""

from __future__ import annotations

import json
import logging
import random
from dataclasses import dataclass, field
from decimal import Decimal
from time import monotonic_ns, sleep
from typing import Any

from jsonschema import Draft7Validator
from openai import APIConnectionError, APIStatusError, InternalServerError, RateLimitError

import tools
from given import MODEL, SYSTEM, Result, append_json_line

logging.basicConfig(level=logging.DEBUG)
logger = logging.getLogger("agent")


class ToolProblem(Exception):
    def as_json(self, **more):
        return json.dumps({"kind": "problem", "error": str(self), **more}, indent=2, ensure_ascii=False)


class Stopwatch:
    def __enter__(self):
        self.began = monotonic_ns()
        return self

    def __exit__(self, *exception):
        self.ms = (monotonic_ns() - self.began) / 1e6


@dataclass
class Budget:
    name: str
    used: int
    limit: int

    @property
    def spent(self):
        return not self.used < self.limit


def parse_tool_calls(message):
    dumped = message.model_dump(warnings=False)["tool_calls"] or ()
    return [
        dict(arguments=c["function"]["arguments"], name=c["function"]["name"], id=c["id"]) for c in dumped
    ]


def build_registry(specs, module=tools):
    registry = {spec["function"]["name"]: vars(module).get(spec["function"]["name"]) for spec in specs}
    if broken := [name for name, tool in registry.items() if not callable(tool)]:
        raise LookupError(broken)
    return registry


def dispatch(registry, name, args):
    try:
        if name not in registry:
            raise ToolProblem(f"Nobody has heard of {name}")
        return json.dumps(registry[name](**args), indent=1, sort_keys=True)
    except Exception as error:
        return ToolProblem(f"The tool failed. {error}").as_json()


@dataclass
class Agent:
    client: Any
    model: str = MODEL
    specs: list = field(default_factory=lambda: tools.TOOL_SPECS)
    registry: dict | None = None
    max_steps: int = 8
    max_tool_calls: int = 20
    token_budget: int = 30000
    max_result_chars: int = 1500
    auto_approve: bool = False
    approval_limit: float = 100
    trace_path: str | None = None
    audit_path: str = "audit.jsonl"
    retries: int = 1
    temperature: float | None = None
    max_tokens: int | None = None
    system: str = SYSTEM

    def __post_init__(self):
        if self.registry is None:
            self.registry = build_registry(self.specs)
        self.schemas = {s["function"]["name"]: s["function"].get("parameters", {}) for s in self.specs}
        self.options = {k: v for k in ("temperature", "max_tokens") if (v := getattr(self, k)) is not None}
        self.approved = {}

    def run(self, question):
        result = Result(question)
        result.messages += [dict(role="system", content=self.system), dict(role="user", content=question)]
        with Stopwatch() as whole:
            while self._take_turn(result):
                logger.info("turn %d is over", result.steps)
        result.duration_ms = whole.ms
        return result

    def _take_turn(self, result):
        if self.over_budget(result=result):
            result.stopped_by = self.over_budget(result=result)
            return False
        result.steps += 1
        if (response := self.call_model(messages=list(result.messages))) is None:
            result.stopped_by = "provider_error"
            return False
        result.tokens += getattr(response.usage, "total_tokens", None) or 0
        message = response.choices[0].message
        dumped = message.model_dump(warnings=False)
        result.messages = [*result.messages, {**dumped, "tool_calls": dumped["tool_calls"] or None}]
        for call in parse_tool_calls(message=message):
            self._settle(result, call)
        if not message.tool_calls:
            result.answer = message.content or ""
        return bool(message.tool_calls)

    def _settle(self, result, call):
        if (refusal := self.refuse_call(result=result)) is not None:
            shown = self.on_tool_result(result=result, call=call, content=refusal, elapsed_ms=0)
        else:
            with Stopwatch() as own:
                content = execute_call(agent=self, call=dict(call))
            shown = self.on_tool_result(elapsed_ms=own.ms, content=content, call=call, result=result)
            result.tool_calls.append(dict(result=shown, name=call["name"], arguments=call["arguments"]))
        result.messages.append(dict(tool_call_id=call["id"], role="tool", content=shown))

    def _budgets(self, result):
        yield Budget("max_steps", result.steps, self.max_steps)
        yield Budget("max_tool_calls", len(result.tool_calls), self.max_tool_calls)
        yield Budget("token_budget", result.tokens, self.token_budget)

    def over_budget(self, result):
        return next((budget.name for budget in self._budgets(result) if budget.spent), None)

    def refuse_call(self, result):
        _, calls, _ = self._budgets(result)
        return (
            ToolProblem("No more calls.").as_json(executed=False, limit=calls.limit) if calls.spent else None
        )

    def call_model(self, messages):
        backoff, asked = 0.25, 0
        for attempt in range(self.retries + 1):
            if attempt:
                sleep(max(backoff, asked) * random.uniform(1, 1.25))
            backoff, asked = backoff * 2, 0
            try:
                request = dict(self.options, tools=list(self.specs), messages=messages[:], model=self.model)
                if (response := self.client.chat.completions.create(**request)).choices:
                    return response
            except (RateLimitError, InternalServerError) as error:
                asked = self._asked_for(error.response.headers)
            except APIStatusError as error:
                if error.status_code not in (408, 409):
                    break
                asked = self._asked_for(error.response.headers)
            except APIConnectionError:
                logger.exception("no reply")
        return None

    @staticmethod
    def _asked_for(headers):
        if headers.get("retry-after-ms", "").isdigit():
            return int(headers["retry-after-ms"]) / 1000
        return int(headers["retry-after"]) if headers.get("retry-after", "").isdigit() else 0

    def on_tool_result(self, result, call, content, elapsed_ms):
        shown = content
        if len(content) > self.max_result_chars:
            shown = content[: self.max_result_chars - 80] + "\n(truncated)"
        record = dict(step=result.steps, call_id=call["id"], tool=call["name"], shown_chars=len(shown))
        record.update(elapsed_ms=round(elapsed_ms), result_chars=len(content), truncated=shown != content)
        self.trace(record=record)
        return shown

    def trace(self, record):
        append_json_line(self.trace_path, record)

    def audit(self, record):
        append_json_line(self.audit_path, record)


SIDE_EFFECT_TOOLS = tools.SIDE_EFFECT_TOOLS


def run_tool(agent, name, args):
    if (denial := check_policy(agent=agent, name=name, args=args)) is None:
        return dispatch(registry=agent.registry, name=name, args=args)
    return json.dumps({"executed": False, "error": denial})


def execute_call(agent, call):
    try:
        if call["name"] not in agent.registry:
            raise ToolProblem(f"{call['name']} does not exist")
        args = json.loads(call["arguments"]) if call["arguments"] else {}
        if type(args) is not dict:
            raise ToolProblem("Send an object.")
        faults = Draft7Validator(agent.schemas.get(call["name"], {})).iter_errors(args)
        if described := [f"{'.'.join(map(str, fault.path))} {fault.message}" for fault in faults]:
            raise ToolProblem("; ".join(described))
        return run_tool(agent=agent, name=call["name"], args=args)
    except Exception as error:
        return ToolProblem(repr(error)).as_json()


def _approve_refund(agent, args):
    match args:
        case {"order_id": str(order), "amount_usd": int(amount) | float(amount)} if amount is not True:
            if not Decimal(amount).is_finite() or amount <= 0:
                raise ToolProblem("That is no amount.")
        case _:
            raise ToolProblem("That is no refund.")
    agent.approved.setdefault(order, 0.0)
    if not (agent.auto_approve or agent.approved[order] + amount <= agent.approval_limit):
        raise ToolProblem("Ask a manager.")
    agent.approved[order] += amount


def check_policy(agent, name, args):
    if name not in tools.SIDE_EFFECT_TOOLS:
        return None
    reason = None
    try:
        if name == "refund":
            _approve_refund(agent, args)
        elif not agent.auto_approve:
            raise ToolProblem("Ask a manager.")
    except ToolProblem as problem:
        reason = str(problem)
    verdict = {"decision": "deny" if reason else "allow", "reason": reason, "by": "policy"}
    agent.audit(record={"tool": name, "args": dict(args), **verdict})
    return reason
