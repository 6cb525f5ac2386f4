"""A correct solution as a beginner writes one: flags, prints, a scratch file, and datetime for a clock."""

import datetime
import json
import time
import traceback

import jsonschema

import tools
from given import MODEL, SYSTEM, Result, append_json_line, assistant_message, retry_after
from tools import SIDE_EFFECT_TOOLS, TOOL_SPECS

print("loading my agent")


def parse_tool_calls(message):
    answer = []
    if message.tool_calls is None:
        print("no calls")
        return answer
    for i in range(len(message.tool_calls)):
        d = {}
        d["id"] = message.tool_calls[i].id
        d["name"] = message.tool_calls[i].function.name
        d["arguments"] = message.tool_calls[i].function.arguments
        answer.append(d)
    print("parsed ✓", answer)
    return answer


def build_registry(specs, module=tools):
    reg = {}
    for s in specs:
        n = s["function"]["name"]
        if not hasattr(module, n):
            raise Exception("missing " + n)
        if not callable(getattr(module, n)):
            raise Exception("not a function " + n)
        reg[n] = getattr(module, n)
    return reg


def dispatch(registry, name, args):
    if name in registry:
        f = registry[name]
        out = f(**args)
        with open("last_result.txt", "w") as scratch:
            scratch.write(ascii(out))
        return json.dumps(out)
    return json.dumps({"error": "I do not know " + name})


class Agent:
    def __init__(self, client, model=MODEL, specs=TOOL_SPECS, registry=None, max_steps=8, max_tool_calls=20, token_budget=30000, max_result_chars=1500, auto_approve=False, approval_limit=100, trace_path=None, audit_path="audit.jsonl", retries=1, temperature=None, max_tokens=None, system=SYSTEM):  # fmt: skip # noqa: E501
        for key, value in list(locals().items()):
            if key != "self":
                setattr(self, key, value)
        if registry is None:
            self.registry = build_registry(specs)
        self.schemas = {}
        for s in specs:
            self.schemas[s["function"]["name"]] = s["function"].get("parameters", {})
        self.options = {}
        if temperature is not None:
            self.options["temperature"] = temperature
        if max_tokens is not None:
            self.options["max_tokens"] = max_tokens
        self.approved = {}

    def run(self, question):
        t0 = datetime.datetime.now()
        r = Result(question)
        messages = []
        messages.append({"role": "system", "content": self.system})
        messages.append({"role": "user", "content": question})
        done = False
        while not done:
            why = self.over_budget(r)
            if why is not None:
                r.stopped_by = why
                done = True
                continue
            r.steps = r.steps + 1
            resp = self.call_model(messages)
            if resp is None:
                r.stopped_by = "provider_error"
                done = True
                continue
            try:
                r.tokens = r.tokens + resp.usage.total_tokens
            except (AttributeError, TypeError):
                print("no usage")
            msg = resp.choices[0].message
            messages.append(assistant_message(msg))
            if len(parse_tool_calls(msg)) == 0:
                r.answer = ""
                if msg.content is not None:
                    r.answer = msg.content
                done = True
            for c in parse_tool_calls(msg):
                t1 = time.monotonic()
                if self.refuse_call(r) is None:
                    text = self.on_tool_result(r, c, execute_call(self, c), (time.monotonic() - t1) * 1000)
                    r.tool_calls.append({"name": c["name"], "arguments": c["arguments"], "result": text})
                else:
                    text = self.on_tool_result(r, c, self.refuse_call(r), 0)
                messages.append({"role": "tool", "content": text, "tool_call_id": c["id"]})
        r.messages = messages
        r.duration_ms = (datetime.datetime.now() - t0).total_seconds() * 1000
        return r

    def over_budget(self, result):
        name = None
        if self.token_budget <= result.tokens:
            name = "token_budget"
        if self.max_tool_calls <= len(result.tool_calls):
            name = "max_tool_calls"
        if self.max_steps <= result.steps:
            name = "max_steps"
        return name

    def refuse_call(self, result):
        if len(result.tool_calls) < self.max_tool_calls:
            return None
        return '{"error": "too many", "executed": false}'

    def call_model(self, messages):
        n = 0
        while True:
            n = n + 1
            extra = 0
            try:
                resp = self.client.chat.completions.create(
                    messages=messages, model=self.model, tools=self.specs, **self.options
                )
                if resp.choices is not None and len(resp.choices) > 0:
                    return resp
            except Exception as e:
                traceback.print_exc()
                code = getattr(e, "status_code", None)
                if code is not None and 400 <= code < 500 and code != 408 and code != 429:
                    return None
                extra = retry_after(e)
            if n > self.retries:
                return None
            time.sleep(max(2**n / 4, extra))

    def on_tool_result(self, result, call, content, elapsed_ms):
        rec = {"step": result.steps, "call_id": call["id"], "tool": call["name"], "elapsed_ms": elapsed_ms}
        rec["result_chars"] = len(content)
        rec["truncated"] = False
        if len(content) > self.max_result_chars:
            rec["truncated"] = True
            content = content[0 : self.max_result_chars - 40] + " ...truncated..."
        if self.trace_path is not None:
            self.trace(rec)
        return content

    def trace(self, record):
        append_json_line(self.trace_path, record)

    def audit(self, record):
        record["ts"] = time.time()
        append_json_line(self.audit_path, record)


def run_tool(agent, name, args):
    no = check_policy(agent, name, args)
    if no is None:
        return dispatch(agent.registry, name, args)
    return json.dumps({"error": no, "executed": False})


def execute_call(agent, call):
    raw = call["arguments"]
    if raw == "" or raw is None:
        raw = "{}"
    try:
        args = json.loads(raw)
    except Exception:
        return json.dumps({"error": "bad json"})
    if not isinstance(args, dict):
        return json.dumps({"error": "not an object"})
    if call["name"] in agent.schemas:
        try:
            jsonschema.validate(args, agent.schemas[call["name"]])
        except Exception as e:
            return json.dumps({"error": str(e)})
    try:
        return run_tool(agent, call["name"], args)
    except Exception:
        return json.dumps({"error": traceback.format_exc()})


def check_policy(agent, name, args):
    if name not in SIDE_EFFECT_TOOLS:
        return None
    why = ""
    if name != "refund":
        if not agent.auto_approve:
            why = "needs approval"
    elif "order_id" not in args or "amount_usd" not in args:
        why = "something is missing"
    elif type(args["order_id"]) is not str or type(args["amount_usd"]) not in [int, float]:
        why = "wrong type"
    elif str(args["amount_usd"]) in ["nan", "inf"] or args["amount_usd"] <= 0:
        why = "wrong amount"
    else:
        before = 0
        if args["order_id"] in agent.approved:
            before = agent.approved[args["order_id"]]
        if agent.auto_approve or before + args["amount_usd"] <= agent.approval_limit:
            agent.approved[args["order_id"]] = before + args["amount_usd"]
        else:
            why = "too much"
    if why == "":
        agent.audit({"tool": name, "args": args, "decision": "allow"})
        return None
    agent.audit({"tool": name, "args": args, "decision": "deny", "reason": why})
    return why
