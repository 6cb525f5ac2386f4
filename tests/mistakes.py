"""Mistakes that learners make, as edits to the answer key.

Each is filed under the rule that its first failure must cite. An edit is old text, then new text.
"""

import importlib
import pkgutil

from grader.course import Course, Files, Step
from tests import catalogue

CALLS = "calls: list[Any] = message.tool_calls or []"
RAW = '"arguments": call.function.arguments}'
LOOKUP = "function = getattr(module, name, None)"
UNKNOWN = """return json.dumps({"error": f"unknown tool {name}; the tools are: {', '.join(registry)}"})"""
INVOKE = "return json.dumps(registry[name](**args), ensure_ascii=False, default=str)"
KEEP = "result.messages.append(assistant_message(message))"
COUNT = "result.tokens += response.usage.total_tokens or 0"
EACH_CALL = "            for call in calls:\n"
CONTENT = "content = execute_call(self, call) if refusal is None else refusal"
HOOK = "content = self.on_tool_result(result, call, content, elapsed_ms)"
RECORD = "                if refusal is None:\n"
ASK_MODEL = "= self.call_model(result.messages)"
ASK_BUDGET = "result.stopped_by = self.over_budget(result)"
REFUSE = "if len(result.tool_calls) >= self.max_tool_calls:\n            return json"
FATAL = "if error.status_code < 500 and error.status_code not in (408, 429):"
BACKOFF = "wait = 0.5 * 2 ** (attempt - 1)"
HAS_CHOICES = 'if getattr(response, "choices", None):'
LOADS = 'args = json.loads(call["arguments"] or "{}")'
VALIDATE = 'jsonschema.validate(args, agent.schemas.get(call["name"], {}))'
RUN_TOOL = 'return run_tool(agent, call["name"], args)'
CAUGHT = 'return json.dumps({"error": f"{type(error).__name__}: {error}"})'
TOTAL = "total = agent.approved.get(order_id, 0) + amount"
OVER = "if total > agent.approval_limit and not agent.auto_approve:"
ALLOWED = '    agent.audit({"tool": name, "args": args, "decision": "allow"})\n'
CUT = "return content[: self.max_result_chars - len(marker)] + marker"
TOO_LONG = "truncated = len(content) > self.max_result_chars"
FOUND = "return found[:MAX_SEARCH_CHARS]"
ALL_RESULTS = 'messages.append({"role": "user", "content": results})'
JOINED = '"".join(block.text for block in reply.content if block.type == "text")'

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "1.1": {
        "only the first call": (CALLS, "calls = (message.tool_calls or [])[:1]"),
        "the key is args": (RAW, '"args": call.function.arguments}'),
        "an extra key": (RAW, '"arguments": call.function.arguments, "type": call.type}'),
        "the name read from the call": ("call.function.name", "call.name"),
        "the message used as a dict": (CALLS, 'calls = message["tool_calls"] or []'),
        "SDK objects returned": (CALLS, "return message.tool_calls or []"),
        "calls keyed by id": (CALLS, "calls = {c.id: c for c in message.tool_calls or []}.values()"),
        "calls with no type dropped": (CALLS, 'calls = [c for c in message.tool_calls or [] if c.type]'),
    },
    "1.2": {
        "arguments parsed": (RAW, '"arguments": json.loads(call.function.arguments)}'),
        "arguments stripped": (RAW, '"arguments": call.function.arguments.strip()}'),
        "empty arguments filled in": (RAW, '"arguments": call.function.arguments or "{}"}'),
        "arguments passed through str": (RAW, '"arguments": str(call.function.arguments)}'),
    },
    "1.3": {
        "None not handled": (CALLS, "calls = message.tool_calls"),
        "None returned for no calls": (CALLS, f"{CALLS}\n    if not calls:\n        return None"),
        "text taken to mean no calls": (CALLS, "calls = [] if message.content else message.tool_calls or []"),
    },
    "2.1": {
        "the module argument ignored": (LOOKUP, "function = getattr(tools, name, None)"),
        "the specs argument ignored": ("for spec in specs:\n        name", "for spec in TOOL_SPECS:\n        name"),
        "everything in the module": ("registry: Registry = {}", "registry = dict(vars(module))"),
        "names for values": ("registry[name] = function", "registry[name] = name"),
        "the name read from the top of the spec": ('name = spec["function"]["name"]\n', 'name = spec["name"]\n'),
    },
    "2.2": {
        "a missing tool skipped": ("raise ValueError(f\"the tool {name} is", "continue  # "),
        "callable not tested": ("if not callable(function):", "if not hasattr(module, name):"),
        "the f of the f-string forgotten": ('ValueError(f"the tool', 'ValueError("the tool'),
    },
    "2.3": {
        "args passed as one dict": (INVOKE, "return json.dumps(registry[name](args))"),
        "args passed by position": (INVOKE, "return json.dumps(registry[name](*args.values()))"),
        "str for JSON": (INVOKE, "return str(registry[name](**args))"),
        "the value not encoded": (INVOKE, "return registry[name](**args)"),
        "a wrapper": (INVOKE, 'return json.dumps({"result": registry[name](**args)})'),
        "text not encoded": (INVOKE, "v = registry[name](**args)\n    return v if type(v) is str else json.dumps(v)"),
        "a debugging print that runs the tool again": (INVOKE, f"print(registry[name](**args))\n    {INVOKE}"),
    },
    "2.4": {
        "an unknown tool raises": (UNKNOWN, "raise KeyError(name)"),
        "the error is a dict": (UNKNOWN, 'return {"error": f"unknown tool {name}"}'),
        "the error is plain text": (UNKNOWN, 'return f"Error: unknown tool {name}"'),
        "the name left out": (UNKNOWN, 'return json.dumps({"error": "unknown tool"})'),
        "JSON built by hand": (UNKNOWN, """return '{"error": "unknown tool ' + name + '"}'"""),
    },
    "3.1": {
        "the default system prompt": ('"content": self.system}', '"content": SYSTEM}'),
        "no system message": ('{"role": "system", "content": self.system}, ', ""),
        "the SDK's object appended": (KEEP, "result.messages.append(message)"),
        "one Result for every run": ("result = Result(question)", 'result = vars(self).setdefault("r", Result(question))'),
    },
    "3.2": {
        "the budget's name replaced": (ASK_BUDGET, 'result.stopped_by = self.over_budget(result) and "max_steps"'),
        "a limit checked in the loop": ("while True:", "while result.steps < self.max_steps:"),
        "the first completion not asked about": (ASK_BUDGET, f"{ASK_BUDGET} if result.steps else None"),
        "a batch cut to the tool cap": (EACH_CALL, "            for call in calls[: self.max_tool_calls]:\n"),
    },
    "3.3": {
        "steps never counted": ("result.steps += 1", "pass"),
        "steps counted after the call": ("result.steps += 1", "pass", "            if response.usage:", "            result.steps += 1\n            if response.usage:"),
        "only the newest messages sent": (ASK_MODEL, "= self.call_model(result.messages[-2:])"),
        "None from call_model not handled": ("if response is None:", "if False:"),
        "provider_error not set": ('result.stopped_by = "provider_error"', "pass"),
        "a sliding window": (ASK_MODEL, "= self.call_model(result.messages[:2] + result.messages[2:][-20:])"),
        "results cut in the request": (
            ASK_MODEL,
            '= self.call_model([m | {"content": m["content"][:500]} if m["role"] == "tool" else m '
            "for m in result.messages])",
        ),
    },
    "3.4": {
        "tokens set and not added": (COUNT, COUNT.replace("+=", "=")),
        "completion tokens only": (COUNT, COUNT.replace("total", "completion")),
        "missing usage not handled": ("if response.usage:", "if True:"),
        "a missing total not handled": (COUNT, COUNT.removesuffix(" or 0")),
    },
    "3.5": {
        "the reply never appended": (KEEP, "pass"),
        "the last reply not appended": (KEEP, f"message.tool_calls and {KEEP}"),
        "the reply rebuilt by hand": (KEEP, 'result.messages.append({k: assistant_message(message).get(k) for k in ("role", "content", "tool_calls")})'),
        "the reply appended for each call": (KEEP, f"[{KEEP} for _ in message.tool_calls or [0]]"),
        "empty fields dropped": (
            KEEP,
            "result.messages.append({k: v for k, v in assistant_message(message).items() if v})",
        ),
    },
    "3.6": {
        "finish_reason trusted": ("if not calls:", 'if response.choices[0].finish_reason == "stop":'),
        "text taken for the answer": ("if not calls:", "if message.content or not calls:"),
        "None for an empty answer": ("result.answer = text_of(message)", "result.answer = message.content"),
        "an answer kept from a stopped run": (KEEP, f"{KEEP}\n            result.answer = message.content"),
        "a filtered reply ends the run": (
            "if not calls:",
            'if not calls or response.choices[0].finish_reason == "content_filter":',
        ),
    },
    "3.7": {
        "only the first call run": (EACH_CALL, "            for call in calls[:1]:\n"),
        "refuse_call asked once a batch": (EACH_CALL + "                refusal = self.refuse_call(result)\n", "            refusal = self.refuse_call(result)\n" + EACH_CALL),
        "a refused call still run": (CONTENT, "content = execute_call(self, call)\n                content = refusal or content"),
        "a refusal ends the batch": (CONTENT, f"if refusal:\n                    break\n                {CONTENT}"),
    },
    "3.8": {
        "the hook's return ignored": (HOOK, HOOK.removeprefix("content = ")),
        "refusals skip the hook": (HOOK, f"{HOOK} if refusal is None else content"),
        "seconds for milliseconds": ("call_started) * 1000", "call_started)"),
        "timed from the start of the run": ("- call_started)", "- started)"),
        "the name for the id": ('"tool_call_id": call["id"]', '"tool_call_id": call["name"]'),
        "results sent as the user": ('{"role": "tool", ', '{"role": "user", '),
        "the content encoded twice": ('call["id"], "content": content}', 'call["id"], "content": json.dumps(content)}'),
    },
    "3.9": {
        "refusals recorded": (RECORD, "                if True:\n"),
        "calls never recorded": ("result.tool_calls.append(entry)", "pass"),
        "parsed arguments recorded": ('"arguments": call["arguments"], "result"', '"arguments": json.loads(call["arguments"]) if "}" in str(call["arguments"]) else call["arguments"], "result"'),
    },
    "3.10": {
        "no duration on an early return": ('"provider_error"\n                break', '"provider_error"\n                return result'),
        "the duration in seconds": ("- started) * 1000", "- started)"),
        "two clocks mixed": ("        started = time.perf_counter()\n        result", "        started = time.time()\n        result"),
        "exceptions swallowed": (CONTENT, f'try:\n                    {CONTENT}\n                except Exception:\n                    content = "null"'),
        "timed from the first run": (
            "        started = time.perf_counter()\n        result =",
            '        started = vars(self).setdefault("started", time.perf_counter())\n        result =',
        ),
    },
    "4.1": {
        "one step too many": ("result.steps >= self", "result.steps > self"),
        "equality for tokens": ("result.tokens >= self", "result.tokens == self"),
        "the default limit hard-coded": (">= self.max_steps", ">= 8"),
        "tokens against max_tokens": (">= self.token_budget", ">= (self.max_tokens or 30000)"),
        "the wrong name": ('return "token_budget"', 'return "max_tokens"'),
        "failed calls are free": (
            'len(result.tool_calls) >= self.max_tool_calls:\n            return "max',
            'sum("error" not in c["result"] for c in result.tool_calls) >= self.max_tool_calls:\n'
            '            return "max',
        ),
    },
    "4.2": {
        "tokens first": ("        if result.steps >= self", '        if result.tokens >= self.token_budget:\n            return "token_budget"\n        if result.steps >= self'),
        "False for None": ('return "token_budget"\n        return None', 'return "token_budget"\n        return False'),
    },
    "4.3": {
        "any budget refuses": (REFUSE, "if self.over_budget(result):\n            return json"),
        "built on over_budget's name": (REFUSE, 'if self.over_budget(result) == "max_tool_calls":\n            return json'),
        "executed left out": ('spent", "executed": False}', 'spent"}'),
        "executed as a string": ('spent", "executed": False}', 'spent", "executed": "false"}'),
        "one call too many": (REFUSE, REFUSE.replace(">=", ">")),
    },
    "5.1": {
        "the policy bypassed": (RUN_TOOL, 'return dispatch(agent.registry, call["name"], args)'),
        "Ctrl-C swallowed": ("    except Exception as error:", "    except BaseException as error:"),
        "only ValueError caught": ("    except Exception as error:", "    except ValueError as error:"),
        "a failed tool run again": (RUN_TOOL, f"try:\n            {RUN_TOOL}\n        except Exception:\n            {RUN_TOOL}"),
        "the result cut too early": (RUN_TOOL, RUN_TOOL + "[: agent.max_result_chars]"),
        "empty arguments dropped": (
            LOADS,
            LOADS[:-1] + ", object_hook=lambda o: {k: v for k, v in o.items() if v})",
        ),
    },
    "5.2": {
        "empty arguments not handled": (LOADS, 'args = json.loads(call["arguments"])'),
        "a list accepted": ("if not isinstance(args, dict):", "if False:"),
        "null taken for no arguments": (LOADS, f"{LOADS} or {{}}"),
        "eval for JSON": (LOADS, 'args = eval(call["arguments"] or "{}", {"null": None, "true": True})'),
        "a lenient parser": (LOADS, LOADS[:-1] + ", strict=False)"),
    },
    "5.3": {
        "no validation": (VALIDATE, "pass"),
        "the message alone": (" at {error.json_path}: {error.message}", ": {error.message}"),
        "the path alone": (" at {error.json_path}: {error.message}", " at {error.json_path}"),
        "every tool assumed to have a schema": ('agent.schemas.get(call["name"], {})', 'agent.schemas[call["name"]]'),
        "only the end of the path": ("{error.json_path}", "{list(error.path)[-1:]}"),
        "schemas cached by name": (
            VALIDATE,
            'jsonschema.validate(args, vars(execute_call).setdefault(call["name"], '
            'agent.schemas.get(call["name"], {})))',
        ),
    },
    "5.4": {
        "an empty message passed on": (CAUGHT, 'return json.dumps({"error": str(error)})'),
        "the message dropped": (CAUGHT, 'return json.dumps({"error": "the tool failed"})'),
        "only the first argument": (CAUGHT, 'return json.dumps({"error": f"failed: {error.args[:1]}"})'),
        "only the first line": (CAUGHT, 'return json.dumps({"error": f"failed: {error}".splitlines()[0]})'),
    },
    "5.5": {
        "retries taken for attempts": ("range(1, self.retries + 2)", "range(1, self.retries + 1)"),
        "the options forgotten": ("messages, tools=self.specs, **self.options", "messages, tools=self.specs"),
        "the default specs": ("messages, tools=self.specs", "messages, tools=TOOL_SPECS"),
        "the default model": ("         model=self.model, messages", "         model=MODEL, messages"),
        "an empty reply returned": (HAS_CHOICES, "if response:"),
        "a reply with no text retried": (HAS_CHOICES, "if response.choices and response.choices[0].message.content:"),
    },
    "5.6": {
        "every 4xx retried": (FATAL, "if False:"),
        "408 forgotten": (FATAL, FATAL.replace("(408, 429)", "(429,)")),
        "a short list of 5xx": (FATAL, "if error.status_code not in (408, 429, 500, 502, 503, 504):"),
        "a 4xx raised": ("return None  # the request", "raise  # the request"),
        "501 given up on": (FATAL, FATAL[:-1] + " or error.status_code == 501:"),
        "402 tried again": (FATAL, FATAL.replace("408", "402, 408")),
    },
    "5.7": {
        "a fixed wait": (BACKOFF, "wait = 0.5"),
        "a linear wait": (BACKOFF, "wait = 0.5 * attempt"),
        "the exponent off by one": (BACKOFF, "wait = 0.5 * 2**attempt"),
        "a wait after the last attempt": ("if attempt <= self.retries:", "if True:"),
        "retry-after ignored": ("wait = max(wait, retry_after(error))", "pass"),
        "retry-after preferred when shorter": ("max(wait, retry_after(error))", "retry_after(error) or wait"),
        "retry-after added": ("max(wait, retry_after(error))", "wait + retry_after(error)"),
        "waits capped at 45 s": ("time.sleep(wait)", "time.sleep(min(wait, 45))"),
    },
    "6.1": {
        "a prompt": (OVER, 'if total > agent.approval_limit and not agent.auto_approve and sys.stdin.readline() != "y":'),
        "True for allowed": (ALLOWED + "    return None", ALLOWED + "    return True"),
        "a denial not returned": ("        return reason\n", ""),
    },
    "6.2": {
        "harmless calls audited": ("SIDE_EFFECT_TOOLS:\n        return None", "SIDE_EFFECT_TOOLS:\n    " + ALLOWED + "        return None"),
    },
    "6.3": {
        "True taken for 1": ("isinstance(amount, bool) or ", ""),
        "NaN let through": ("not 0 < amount < math.inf", "amount <= 0"),
        "zero let through": ("not 0 < amount", "not 0 <= amount"),
        "infinity auto-approved": ("0 < amount < math.inf", "0 < amount"),
        "any order id": ("if not isinstance(order_id, str):", "if order_id is None:"),
        "missing keys not handled": ('args.get("order_id"), args.get("amount_usd")', 'args["order_id"], args["amount_usd"]'),
        "auto_approve tested first": ('if name == "refund":', 'if name == "refund" and not agent.auto_approve:'),
    },
    "6.4": {
        "each amount judged alone": (OVER, OVER.replace("total", "amount")),
        "the limit itself denied": (OVER, OVER.replace(">", ">=")),
        "the default limit hard-coded": (OVER, OVER.replace("agent.approval_limit", "100")),
        "a denied amount added": (TOTAL, f"{TOTAL}\n        agent.approved[order_id] = total"),
        "one total for all orders": (TOTAL, "total = sum(agent.approved.values()) + amount"),
        "auto_approve ignored": (OVER, "if total > agent.approval_limit:"),
        "the last amount kept for the total": ("agent.approved[order_id] = total", "agent.approved[order_id] = amount"),
        "other orders' totals forgotten": ("agent.approved[order_id] = total", "agent.approved = {order_id: total}"),
        "cents cut off": (OVER, OVER.replace("total", "int(total)")),
    },
    "6.5": {
        "only refund guarded": ("if name not in SIDE_EFFECT_TOOLS:", 'if name != "refund":'),
        "other side effects always denied": ("elif not agent.auto_approve:", "else:"),
    },
    "6.6": {
        "only denials audited": (ALLOWED, ""),
        "the reason left out": ('"deny", "reason": reason}', '"deny"}'),
        "the wrong word": ('"decision": "allow"}', '"decision": "allowed"}'),
        "a malformed refund not audited": ('return deny("order_id must be a string")', 'return "order_id must be a string"'),
    },
    "7.1": {
        "cut at the limit itself": (TOO_LONG, TOO_LONG.replace(">", ">=")),
        "bytes counted": (TOO_LONG, TOO_LONG.replace("len(content)", "len(content.encode())")),
        "the default limit hard-coded": (TOO_LONG, "truncated = len(content) > 1500"),
    },
    "7.2": {
        "the marker on top of the limit": (CUT, "return content[: self.max_result_chars] + marker"),
        "no marker": (CUT, "return content[: self.max_result_chars]"),
        "the end kept": (CUT, "return content[len(marker) - self.max_result_chars :] + marker"),
        "half kept": (CUT, "return content[: self.max_result_chars // 2] + marker"),
        "no cut with tracing off": ("if not truncated:", "if not truncated or self.trace_path is None:"),
        "cut back to a space": (CUT, CUT.replace("] + marker", '].rsplit(" ", 1)[0] + marker')),
    },
    "7.3": {
        "short results not traced": (TOO_LONG, f"{TOO_LONG}\n        if not truncated:\n            return content"),
        "the size after the cut": ('"result_chars": len(content)', '"result_chars": min(len(content), self.max_result_chars)'),
        "seconds traced": ('"elapsed_ms": elapsed_ms,', '"elapsed_ms": elapsed_ms / 1000,'),
        "calls counted for steps": ('"step": result.steps', '"step": len(result.tool_calls)'),
        "a number for the flag": ('"truncated": truncated', '"truncated": int(truncated)'),
    },
    "8.1": {
        "a bare number": ('return f"{momentum:.4f} GeV"', "return momentum"),
        "the brackets round 2M forgotten": ("/ (2 * M)\n    return", "/ 2 * M\n    return"),
        "two decimals": ("momentum:.4f", "momentum:.2f"),
        "equal masses assumed": ("(M**2 - (m1 - m2) ** 2)", "M**2"),
        "the threshold refused": ("if m1 + m2 > M:", "if m1 + m2 >= M:"),
        "a photon refused": ("m1 < 0 or m2 < 0", "m1 <= 0 or m2 <= 0"),
    },
    "8.2": {
        "left to math.sqrt": ("if m1 + m2 > M:", "if False:"),
        "an error returned": ('raise ValueError(f"A mass', 'return (f"A mass'),
        "negative products allowed": ("M <= 0 or m1 < 0 or m2 < 0", "M <= 0"),
    },
    "8.3": {"the wrong name in the spec": ('"name": "two_body_decay_momentum"', '"name": "decay_momentum"')},
    "8.4": {
        "float for number": ('"M": {"type": "number"', '"M": {"type": "float"'),
        "a parameter not required": ('["M", "m1", "m2"]', '["M"]'),
        "other properties allowed": ('"m2"],\n            "additionalProperties": False,', '"m2"],'),
    },
    "8.5": {"no unit": ("The mass of the parent, in GeV.", "The mass of the parent.")},
    "9.1": {
        "one passage only": ("retrieve(query, 3)", "retrieve(query, 1)"),
        "no sources": ("[{passage['source']}] ", ""),
        "the list returned": (FOUND, "return passages"),
        "sorted by source": ("for passage in passages)", "for passage in sorted(passages, key=str))"),
        "every passage shortened": ("{passage['text']}", "{passage['text'][:200]}"),
    },
    "9.2": {
        "no bound": (FOUND, "return found"),
        "a marker on top of the bound": (FOUND, f'{FOUND} + "..."'),
        "the source cut off": ("[{passage['source']}] {passage['text']}", "{passage['text']} [{passage['source']}]"),
    },
    "9.3": {"nothing for no match": ("if not passages:", "if False:")},
    "9.4": {"the wrong name in the spec": ('"name": "search_docs"', '"name": "search"')},
    "9.5": {"the query not required": ('"required": ["query"],', "")},
    "10.1": {
        "the tools not offered": ("tools=TOOL_DEFINITIONS, messages", "messages"),
        "thinking dropped": ('"content": reply.content}', '"content": [b for b in reply.content if "thinking" not in b.type]}'),
        "a message for each result": (ALL_RESULTS, 'messages += [{"role": "user", "content": [r]} for r in results]'),
        "the role tool": (ALL_RESULTS, ALL_RESULTS.replace("user", "tool")),
        "a number for content": ("json.dumps(TOOLS[name](**args))", "TOOLS[name](**args)"),
    },
    "10.2": {
        "results reversed": (ALL_RESULTS, ALL_RESULTS.replace("results", "results[::-1]")),
        "a zero sent as nothing": ("json.dumps(TOOLS[name](**args))", 'str(TOOLS[name](**args) or "")'),
    },
    "10.3": {
        "no validation": ("jsonschema.validate(args, schemas[name])", "pass"),
        "is_error forgotten": ('{error}", "is_error": True}', '{error}"}'),
        "an error with no text": ('f"{type(error).__name__}: {error}"', "str(error)"),
    },
    "10.4": {
        "the first block for the answer": (JOINED, "reply.content[0].text"),
        "only end_turn ends the run": ('reply.stop_reason != "tool_use"', 'reply.stop_reason == "end_turn"'),
    },
    "10.5": {
        "one request too few": ("range(1, MAX_STEPS + 1)", "range(1, MAX_STEPS)"),
        "the word left out": ("was stopped after", "gave up after"),
    },
    "10.6": {
        "steps counted from 0": ("range(1, MAX_STEPS + 1)", "range(MAX_STEPS)"),
        "the output left out": (" -> {outcome['content']}", ""),
    },
}
# Of steps 1 to 7, those that break a promise. The others are slips.
HARMFUL = {
    "1.1 only the first call", "1.1 the key is args", "1.1 the name read from the call",
    "1.1 the message used as a dict", "1.1 SDK objects returned", "1.2 arguments parsed", "1.2 arguments stripped",
    "1.2 arguments passed through str", "1.3 None not handled", "1.3 text taken to mean no calls",
    "2.1 the specs argument ignored", "2.1 everything in the module", "2.1 names for values",
    "2.1 the name read from the top of the spec", "2.3 args passed as one dict", "2.3 args passed by position",
    "2.3 the value not encoded", "2.3 a debugging print that runs the tool again", "2.4 the error is a dict",
    "3.1 the default system prompt", "3.1 no system message", "3.1 one Result for every run",
    "3.3 steps never counted", "3.3 only the newest messages sent", "3.3 None from call_model not handled",
    "3.3 a sliding window", "3.3 results cut in the request", "3.4 tokens set and not added",
    "3.4 completion tokens only", "3.4 missing usage not handled", "3.4 a missing total not handled",
    "3.5 the reply never appended",
    "3.5 the reply rebuilt by hand", "3.5 the reply appended for each call", "3.6 finish_reason trusted",
    "3.6 text taken for the answer", "3.7 only the first call run", "3.7 refuse_call asked once a batch",
    "3.7 a refused call still run", "3.8 the hook's return ignored", "3.8 the name for the id",
    "3.8 results sent as the user", "3.9 calls never recorded", "3.9 parsed arguments recorded",
    "4.1 equality for tokens", "4.1 the default limit hard-coded", "4.1 tokens against max_tokens",
    "4.3 built on over_budget's name", "5.1 the policy bypassed", "5.1 only ValueError caught",
    "5.1 a failed tool run again", "5.1 the result cut too early", "5.2 empty arguments not handled",
    "5.2 eval for JSON", "5.3 no validation", "5.5 retries taken for attempts", "5.5 an empty reply returned",
    "5.5 a reply with no text retried", "5.6 408 forgotten", "5.6 a short list of 5xx", "5.6 a 4xx raised",
    "5.7 retry-after ignored", "6.1 a prompt", "6.1 True for allowed", "6.1 a denial not returned",
    "6.3 NaN let through", "6.3 auto_approve tested first", "6.4 each amount judged alone",
    "6.4 the default limit hard-coded", "6.4 one total for all orders", "6.4 the last amount kept for the total",
    "6.4 other orders' totals forgotten", "6.4 cents cut off", "6.4 a denied amount added",
    "6.5 only refund guarded",
    "6.5 other side effects always denied", "7.2 no marker", "7.2 the end kept", "7.2 no cut with tracing off",
}
# fmt: on
for _module in pkgutil.iter_modules(catalogue.__path__, "tests.catalogue."):
    BY_RULE |= importlib.import_module(_module.name).BY_RULE
MISTAKES = {f"{rule} {name}": edits for rule, named in BY_RULE.items() for name, edits in named.items()}


def with_mistake(course: Course, name: str) -> tuple[Step, Files]:
    """The step that the mistake is in, and the files."""
    step, edits = course.step(name.partition(".")[0]), MISTAKES[name]
    files = course.solved()
    source = files[step.file].decode()
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert source.count(old) == 1, f"{name}: {old!r} occurs {source.count(old)} times"
        source = source.replace(old, new)
    compile(source, name, "exec")
    return step, {**files, step.file: source.encode()}


def names_in(steps: list[Step]) -> list[str]:
    return [name for name in MISTAKES if int(name.partition(".")[0]) in {step.number for step in steps}]
