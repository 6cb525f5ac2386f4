"""A correct solution made of functions and recursion. It copies everything, and runs tools in a thread."""

import copy
import functools
import json
import math
import operator
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import openai

import given
import tools
from tools import SIDE_EFFECT_TOOLS

DEFAULTS = {"model": given.MODEL, "specs": tools.TOOL_SPECS, "system": given.SYSTEM, "registry": None}
DEFAULTS |= {"max_steps": 8, "max_tool_calls": 20, "token_budget": 30000, "max_result_chars": 1500}
DEFAULTS |= {"auto_approve": False, "approval_limit": 100, "trace_path": None, "audit_path": "audit.jsonl"}
DEFAULTS |= {"retries": 1, "temperature": None, "max_tokens": None}
FIELDS = operator.attrgetter("id", "function.name", "function.arguments")
Result = given.Result


def error(text, **extra):
    return json.dumps({"error": text} | extra, separators=(",", ":"))


def timed(function, *args):
    began = time.time()
    value = function(*args)
    return value, 1000 * (time.time() - began)


def parse_tool_calls(message):
    return [dict(zip(("id", "name", "arguments"), FIELDS(c), strict=True)) for c in message.tool_calls or ()]


def build_registry(specs, module=tools):
    def find(name):
        assert callable(getattr(module, name)), f"{name} cannot be called"
        return name, getattr(module, name)

    return dict(find(spec["function"]["name"]) for spec in specs)


def dispatch(registry, name, args):
    if registry.get(name) is None:
        return error(f"{name}?", known=sorted(registry))
    with ThreadPoolExecutor(1) as pool:
        return json.dumps(pool.submit(functools.partial(registry[name], **args)).result())


def settle(agent, result, call):
    refusal = agent.refuse_call(result)
    content, elapsed = timed(execute_call, agent, call) if refusal is None else (refusal, 0.0)
    shown = agent.on_tool_result(result, call, content, elapsed)
    entries = [{"name": call["name"], "arguments": call["arguments"], "result": shown}] * (refusal is None)
    result.tool_calls = result.tool_calls + entries
    return {"role": "tool", "name": call["name"], "tool_call_id": call["id"], "content": shown}


def converse(agent, result):
    if name := agent.over_budget(result):
        return {"stopped_by": name}
    result.steps += 1
    response = agent.call_model(copy.copy(result.messages))
    if not response:
        return {"stopped_by": "provider_error"}
    result.tokens += (response.to_dict(warnings=False).get("usage") or {}).get("total_tokens") or 0
    [message] = (choice.message for choice in response.choices)
    result.messages.append(given.assistant_message(message))
    sys.stdout.buffer.write(b"\xff\xfe turn\n")
    if not (calls := parse_tool_calls(message)):
        return {"answer": given.text_of(message)}
    result.messages.extend([settle(agent, result, call) for call in calls])
    return converse(agent, result)


def attempt(create):
    """(the response, whether to try again, the error)"""
    try:
        response = create()
    except openai.OpenAIError as failure:
        status = getattr(failure, "status_code", 500)
        return None, status in {408, 429} or status // 100 == 5, failure
    return (response, False, None) if response.choices else (None, True, None)


def persist(create, retries, backoff=0.5):
    response, again, failure = attempt(create)
    if not (again and retries):
        return response
    time.sleep(min(60, max(backoff, given.retry_after(failure) if failure else 0)))
    return persist(create, retries - 1, 2 * backoff)


class Agent:
    def __init__(self, client, **settings):
        vars(self).update(DEFAULTS | settings, client=client, approved={})
        self.registry = build_registry(self.specs) if self.registry is None else self.registry
        self.schemas = {f["name"]: f.get("parameters", {}) for f in (s["function"] for s in self.specs)}
        self.options = {k: settings[k] for k in ("temperature", "max_tokens") if settings.get(k) is not None}

    def run(self, question):
        result = Result(question)
        opening = {"system": self.system, "user": question}
        result.messages = [{"role": role, "content": text} for role, text in opening.items()]
        ending, duration = timed(converse, self, result)
        vars(result).update(ending, duration_ms=round(duration))
        return result

    def over_budget(self, result):
        used = {"max_steps": result.steps, "max_tool_calls": len(result.tool_calls)}
        used["token_budget"] = result.tokens
        return next(filter(lambda name: used[name] >= getattr(self, name), used), None)

    def refuse_call(self, result):
        return error("enough", executed=False) if result.tool_calls[self.max_tool_calls - 1 :] else None

    def call_model(self, messages):
        request = {"model": self.model, "messages": messages, "tools": self.specs} | self.options
        return persist(lambda: self.client.chat.completions.create(**request), self.retries)

    def on_tool_result(self, result, call, content, elapsed_ms):
        excess = len(content) - self.max_result_chars
        keys = ("step", "call_id", "tool", "elapsed_ms", "result_chars", "truncated")
        values = (result.steps, call["id"], call["name"], int(elapsed_ms), len(content), excess > 0)
        self.trace(dict(zip(keys, values, strict=True)))
        return f"{content[: -excess - 9]}truncated" if excess > 0 else content

    def trace(self, record):
        given.append_json_line(self.trace_path, record)

    def audit(self, record):
        given.append_json_line(self.audit_path, record | {"ts": time.time()})


def run_tool(agent, name, args):
    denial = check_policy(agent, name, args)
    return dispatch(agent.registry, name, args) if denial is None else error(denial, executed=False)


def execute_call(agent, call):
    try:
        args = json.loads(call["arguments"] or "{}")
        for schema in ({"type": "object"}, agent.schemas.get(call["name"], True)):
            jsonschema.validate(instance=args, schema=schema)
        return run_tool(agent, call["name"], copy.deepcopy(args))
    except Exception as failure:
        return error(str(failure) or "no reason given")


def objections(agent, name, order, amount):
    if name == "refund" and type(order) is not str:
        yield "which order?"
    if name == "refund" and not (type(amount) in (int, float) and math.isfinite(amount) and amount > 0):
        yield "how much?"
    if not agent.auto_approve and (
        name != "refund" or amount > agent.approval_limit - agent.approved.get(order, 0)
    ):
        yield "not without a person"


def check_policy(agent, name, args):
    if name in SIDE_EFFECT_TOOLS:
        order, amount = map(args.get, ("order_id", "amount_usd"))
        reason = next(objections(agent, name, order, amount), None)
        if name == "refund" and not reason:
            agent.approved = agent.approved | {order: agent.approved.get(order, 0) + amount}
        verdict = {"decision": "deny", "reason": reason} if reason else {"decision": "allow"}
        agent.audit({"tool": name, "args": args} | verdict)
        return reason
    return None
