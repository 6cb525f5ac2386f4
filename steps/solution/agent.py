"""Your file, for steps 1 to 7: a tool-calling agent.

A model cannot run anything. It can only reply "please call this tool". An agent is the loop that
runs the call, sends the result back, and asks again until the model has an answer.

Every rule that is graded has a number, and is in a docstring below. In all of them:

- a `message` is the SDK's `response.choices[0].message`, and a `call` is a dict from step 1;
- an *error* is a JSON object, as a string, with a non-empty string under "error", such as
  '{"error": "no such tool: fly"}'. An error "names" what is in that string. Other keys are fine;
- the wording of your messages is not graded, apart from the words that a rule asks for;
- you may add helpers, print, and import from the standard library, openai and jsonschema.
"""

if __name__ == "__main__":
    import name_clashes  # it names a file of yours that hides a package

import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jsonschema
import openai
from openai.types.chat import ChatCompletion, ChatCompletionMessage

import tools
from given import MODEL, SYSTEM, Result, append_json_line, assistant_message, retry_after, text_of, todo
from tools import SIDE_EFFECT_TOOLS, TOOL_SPECS

Call = dict[str, Any]
Registry = dict[str, Callable[..., Any]]


def parse_tool_calls(message: ChatCompletionMessage) -> list[Call]:
    """Step 1, parse: what does the model want to run?

    1.1 Return a list with one dict per call in `message.tool_calls`, in order, with exactly the keys
        "id", "name" and "arguments".
    1.2 "arguments" stays as the server sent it: not parsed, not tidied, even when it is not JSON.
    1.3 `tool_calls` of None or [] gives []. Text in the same message changes nothing.
    """
    calls: list[Any] = message.tool_calls or []
    return [
        {"id": call.id, "name": call.function.name, "arguments": call.function.arguments} for call in calls
    ]


def build_registry(specs: list[Any], module: object = tools) -> Registry:
    """Step 2, registry: which functions may the model reach?

    A spec looks like {"type": "function", "function": {"name": ..., "parameters": ...}}.

    2.1 Return a dict from each name in `specs` to the function of that name in `module`. It holds
        nothing else.
    2.2 If a name in `specs` is missing from `module`, or is not callable, raise an exception (of any
        ordinary type) with that name in its message.
    """
    registry: Registry = {}
    for spec in specs:
        name = spec["function"]["name"]
        function = getattr(module, name, None)
        if not callable(function):
            raise ValueError(f"the tool {name} is declared, but there is no such function")
        registry[name] = function
    return registry


def dispatch(registry: Registry, name: str, args: dict[str, Any]) -> str:
    """Step 2, dispatch: run one tool.

    2.3 Call the tool with `args` as keyword arguments, and return its value JSON-encoded, with no
        wrapper.
    2.4 For a name that is not in the registry, return an error that names it. You do not have to catch
        a tool's exception: step 5 deals with it.
    """
    if name not in registry:
        return json.dumps({"error": f"unknown tool {name}; the tools are: {', '.join(registry)}"})
    # The tool has run, so a date in its value must not fail the call. \uXXXX escapes would waste tokens.
    return json.dumps(registry[name](**args), ensure_ascii=False, default=str)


class Agent:
    def __init__(
        self,
        client: openai.OpenAI,
        model: str = MODEL,
        specs: list[Any] = TOOL_SPECS,
        registry: Registry | None = None,
        max_steps: int = 8,
        max_tool_calls: int = 20,
        token_budget: int = 30000,
        max_result_chars: int = 1500,
        auto_approve: bool = False,
        approval_limit: float = 100,
        trace_path: str | Path | None = None,
        audit_path: str | Path | None = "audit.jsonl",
        retries: int = 1,
        temperature: float | None = None,
        max_tokens: int | None = None,
        system: str = SYSTEM,
    ) -> None:
        self.client, self.model, self.system, self.specs = client, model, system, specs
        self.max_steps, self.max_tool_calls, self.token_budget = max_steps, max_tool_calls, token_budget
        self.max_result_chars, self.retries = max_result_chars, retries
        self.auto_approve, self.approval_limit = auto_approve, approval_limit
        self.trace_path, self.audit_path = trace_path, audit_path
        self.temperature, self.max_tokens = temperature, max_tokens
        least = {
            "max_steps": 1,
            "max_tool_calls": 1,
            "token_budget": 1,
            "max_result_chars": 100,
            "retries": 0,
        }
        for name, floor in least.items():
            if getattr(self, name) < floor:
                raise ValueError(f"{name} must be at least {floor}")

        self.registry = build_registry(specs) if registry is None else registry
        self.schemas = {spec["function"]["name"]: spec["function"].get("parameters") or {} for spec in specs}
        options = {"temperature": temperature, "max_tokens": max_tokens}  # some models refuse these
        self.options: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        self.approved: dict[str, float] = {}  # order id -> dollars approved so far

    def run(self, question: str) -> Result:
        """Step 3, the loop: ask, run the tools, and ask again.

        Write it in three stages, and check after each. The lesson shows what each stage is for.

        Stage 1: answer a question. Get each reply from `self.call_model(result.messages)`. Run each of
        its calls with `execute_call(self, call)`, and send back what that returns in a "tool" message.

        3.1 Each run starts a new `Result(question)`. Its `messages` begin with `self.system` as the
            "system" message, then the question as the "user" message. Messages are plain dicts.
        3.5 Append each assistant's message to `result.messages`, the final one too, with the extra
            fields that the server put on it and on its calls. `assistant_message(message)` keeps them.
        3.6 A reply with no tool calls ends the run, and one with calls continues it, whatever
            `finish_reason` says. `answer` is the text, or "" when there is none: `text_of(message)`
            gives it. A stopped run's `answer` is None. Not graded: content that is a list of parts.

        Stage 2: keep the records, so that the result says what the run did.

        3.3 Add 1 to `steps`, then call `self.call_model(messages)` with the whole conversation. If it
            returns None, stop, and put "provider_error" in `stopped_by`.
        3.4 Add the response's `usage.total_tokens` to `tokens`. Missing usage or a missing total adds 0.
        3.9 Add {"name", "arguments", "result"} to `result.tool_calls` for each call that was not
            refused, before you go on to the next call: raw arguments, and the content the model saw.
        3.10 Whether the run was answered or stopped, return the result with `duration_ms` set. Do not
            catch exceptions.

        Stage 3: call the hooks. Steps 4 and 7 will fill them in, and their stubs change nothing.

        3.2 Before each completion, call `self.over_budget(result)`. If it returns a string, stop, and
            put that string in `stopped_by`. `run` checks no limit itself.
        3.7 For each call, one at a time and in order, call `self.refuse_call(result)`. If it returns a
            string, that is the call's content, and the tool does not run. If it returns None, the
            content is `execute_call(self, call)`.
        3.8 Pass every content, a refusal too, through `self.on_tool_result(result, call, content,
            elapsed_ms)`. What that returns is the "content" of a message with "role" "tool" and the
            call's id as "tool_call_id". `elapsed_ms` is this call's own time in milliseconds; a
            refusal's may be 0.
        """
        started = time.perf_counter()
        result = Result(question)
        result.messages = [{"role": "system", "content": self.system}, {"role": "user", "content": question}]

        while True:
            result.stopped_by = self.over_budget(result)
            if result.stopped_by:
                break
            result.steps += 1
            response = self.call_model(result.messages)
            if response is None:
                result.stopped_by = "provider_error"
                break
            if response.usage:
                result.tokens += response.usage.total_tokens or 0

            message = response.choices[0].message
            result.messages.append(assistant_message(message))
            calls = parse_tool_calls(message)
            if not calls:
                result.answer = text_of(message)
                break

            for call in calls:
                refusal = self.refuse_call(result)
                call_started = time.perf_counter()
                content = execute_call(self, call) if refusal is None else refusal
                elapsed_ms = (time.perf_counter() - call_started) * 1000
                content = self.on_tool_result(result, call, content, elapsed_ms)
                result.messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
                if refusal is None:
                    entry = {"name": call["name"], "arguments": call["arguments"], "result": content}
                    result.tool_calls.append(entry)

        result.duration_ms = (time.perf_counter() - started) * 1000
        return result

    def over_budget(self, result: Result) -> str | None:
        """Step 4, budgets: must the run stop?

        4.1 A budget is spent when used >= limit: `result.steps` against `self.max_steps`,
            `len(result.tool_calls)` against `self.max_tool_calls`, and `result.tokens` against
            `self.token_budget`.
        4.2 Return the name of the first budget that is spent, in the order "max_steps",
            "max_tool_calls", "token_budget". If none is spent, return None.
        """
        if result.steps >= self.max_steps:
            return "max_steps"
        if len(result.tool_calls) >= self.max_tool_calls:
            return "max_tool_calls"
        if result.tokens >= self.token_budget:
            return "token_budget"
        return None

    def refuse_call(self, result: Result) -> str | None:
        """Step 4, budgets: keep to the tool-call limit, also when one reply has many calls.

        4.3 Once the tool-call budget is spent, return an error that also has "executed": false.
            Otherwise return None, whatever the other two budgets say.
        """
        if len(result.tool_calls) >= self.max_tool_calls:
            return json.dumps({"error": "the budget of tool calls is spent", "executed": False})
        return None

    def call_model(self, messages: list[Any]) -> ChatCompletion | None:
        """Step 5, retries: get one completion from a server that sometimes fails.

        5.5 Call `self.client.chat.completions.create` with `model=self.model, messages=messages,
            tools=self.specs, **self.options`, up to `self.retries + 1` times. Return the first
            response that has choices, or None if there is none. Do not catch KeyboardInterrupt.
        5.6 Try again after `openai.APIConnectionError` (time-outs included), after an error whose
            `status_code` is 408, 429 or 5xx, and after a response whose `choices` is None or empty.
            After any other 4xx, return None at once. Not graded: 409, other exceptions, other
            malformed replies.
        5.7 Between attempts, and only between them, call `time.sleep` once. After failed attempt n
            (counted from 1 for each completion), wait `max(0.5 * 2 ** (n - 1), retry_after(error))`
            seconds. `error` is what that attempt raised, if anything. You may add up to 25% at random.
            Not graded: waits above 60 s, and a date in the header.
        """
        for attempt in range(1, self.retries + 2):
            wait = 0.5 * 2 ** (attempt - 1)
            try:
                response: ChatCompletion = self.client.chat.completions.create(
                    model=self.model, messages=messages, tools=self.specs, **self.options
                )
                if getattr(response, "choices", None):  # a gateway's HTML page arrives as a str
                    return response
                self.log(f"attempt {attempt}: a reply with no choices")
            except openai.APIConnectionError as error:
                self.log(f"attempt {attempt}: {error}")
            except openai.APIStatusError as error:
                self.log(f"attempt {attempt}: status {error.status_code}: {error.body!r:.300}")
                if error.status_code < 500 and error.status_code not in (408, 429):
                    return None  # the request is at fault, so sending it again cannot help
                wait = max(wait, retry_after(error))
                if retry_after(error) > 120:  # nobody waits that long for an answer
                    self.log(f"giving up: the server asks for a wait of {wait:.0f} s")
                    return None
            if attempt <= self.retries:
                time.sleep(wait)
        return None

    def on_tool_result(self, result: Result, call: Call, content: str, elapsed_ms: float) -> str:
        """Step 7, tracing: limit what the model sees, and keep a record. (Steps 5 and 6 are below.)

        7.1 Return content of at most `self.max_result_chars` characters unchanged.
        7.2 Of longer content, return at least its first `max_result_chars - 80` characters, then a
            marker with the word "truncated": at most `max_result_chars` characters in all. Do this
            when tracing is off too.
        7.3 Call `self.trace` once, with a dict of "step" (`result.steps`), "call_id", "tool",
            "elapsed_ms" (rounding to whole milliseconds is fine), "result_chars" (before any cut) and
            "truncated" (a boolean). Other keys are fine.
        """
        truncated = len(content) > self.max_result_chars
        self.trace(
            {
                "step": result.steps,
                "call_id": call["id"],
                "tool": call["name"],
                "elapsed_ms": elapsed_ms,
                "result_chars": len(content),
                "truncated": truncated,
            }
        )
        if not truncated:
            return content
        marker = f"... [truncated from {len(content)} characters; ask for less]"
        return content[: self.max_result_chars - len(marker)] + marker

    def trace(self, record: dict[str, Any]) -> None:
        append_json_line(self.trace_path, record)

    def audit(self, record: dict[str, Any]) -> None:
        append_json_line(self.audit_path, {**record, "ts": time.time()})

    def log(self, text: str) -> None:
        print(text, file=sys.stderr)


def run_tool(agent: Agent, name: str, args: dict[str, Any]) -> str:
    """The only way to run a tool, so that the policy sees every call."""
    denial = check_policy(agent, name, args)
    if denial is not None:
        return json.dumps({"error": denial, "executed": False})
    return dispatch(agent.registry, name, args)


def execute_call(agent: Agent, call: Call) -> str:
    """Step 5, errors: turn whatever goes wrong into something that the model can read.

    5.1 Return `run_tool(agent, name, args)`, and never raise an Exception, wherever it comes from.
        Do not catch KeyboardInterrupt. A tool runs at most once per call.
    5.2 Arguments of "" or None mean {}. Text that is not JSON, or JSON that is not an object, is an
        error. Not graded: NaN and Infinity, spaces alone, and arguments that are neither text nor None.
    5.3 If the arguments do not fit `agent.schemas[name]` (use jsonschema), return an error that names
        a wrong property. The validation error's `message` may not name it, so see its `json_path`. A
        name with no schema accepts any object. When 5.2 or 5.3 gives an error, neither the policy nor
        the tool is called. If one call has two faults, report either.
    5.4 For a tool that is not in the registry, return an error that names it. If a tool raises, return
        an error that holds the exception's message. It is still an error when that message is empty.
    """
    try:
        args = json.loads(call["arguments"] or "{}")
        if not isinstance(args, dict):
            return json.dumps({"error": "the arguments must be a JSON object"})
        jsonschema.validate(args, agent.schemas.get(call["name"], {}))
        return run_tool(agent, call["name"], args)
    except jsonschema.ValidationError as error:
        return json.dumps({"error": f"invalid arguments at {error.json_path}: {error.message}"})
    except Exception as error:
        return json.dumps({"error": f"{type(error).__name__}: {error}"})


def check_policy(agent: Agent, name: str, args: dict[str, Any]) -> str | None:
    """Step 6, policy: decide in code what the model may do.

    6.1 Return None to allow the call, or a non-empty reason to deny it. Never ask for input.
    6.2 A tool that is not in SIDE_EFFECT_TOOLS is allowed and not audited.
    6.3 A "refund" needs a string "order_id" and an "amount_usd" that is a finite number above 0.
        Anything else (a string, a boolean, NaN, a missing key) is denied, even with `auto_approve`.
    6.4 A refund is allowed while the order's approved total, this amount included, is at most
        `agent.approval_limit`, or when `agent.auto_approve` is set. Keep the totals in
        `agent.approved`: an allowed refund, auto-approved or not, adds to its order's total, and a
        denied one does not. Totals last across runs. Checks use amounts that floats hold exactly, and
        no empty order id.
    6.5 Any other tool in SIDE_EFFECT_TOOLS is allowed only with `auto_approve`. Checks may add names
        to that set.
    6.6 For each decision on a tool in SIDE_EFFECT_TOOLS, every refund included, call `agent.audit`
        once, with a dict of "tool", "args", "decision" ("allow" or "deny") and, for a denial, "reason".
        Other keys are fine.
    """
    if name not in SIDE_EFFECT_TOOLS:
        return None

    def deny(reason: str) -> str:
        agent.audit({"tool": name, "args": args, "decision": "deny", "reason": reason})
        return reason

    if name == "refund":
        order_id, amount = args.get("order_id"), args.get("amount_usd")
        if not isinstance(order_id, str):
            return deny("order_id must be a string")
        if isinstance(amount, bool) or not isinstance(amount, int | float) or not 0 < amount < math.inf:
            return deny("amount_usd must be a finite number above 0")
        total = agent.approved.get(order_id, 0) + amount
        if total > agent.approval_limit and not agent.auto_approve:
            return deny(f"refunds above ${agent.approval_limit} on one order need a person's approval")
        agent.approved[order_id] = total
    elif not agent.auto_approve:
        return deny(f"{name} needs a person's approval")
    agent.audit({"tool": name, "args": args, "decision": "allow"})
    return None


if __name__ == "__main__":
    import command_line

    sys.exit(command_line.main(sys.modules[__name__]))
