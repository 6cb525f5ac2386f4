"""Mistakes in step 21, as edits to its answer key."""

NO_WAIT = "insufficient.(quota|balance|credit)|current_quota|PerDay"
RETRY = '"retry", error.cause, error.delay'
BROKEN = 'if not isinstance(decode(function["arguments"]), dict):'
FAILED = "if error_in(body) or not choice:"
DECODE = "value = decode(decode(arguments))"
NEW_ID = "call_id = uuid.uuid4().hex[:9]"
NO_NAME = "    if not name:\n"
OFFERED = '[tool["function"]["name"] for tool in request["tools"]]'
QUOTED = "if not found.calls or found.after or found.is_copy:"
KEPT = '{**call, "id": call_id'

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "21.1": {
        "every 429 tried again": ("if WAITING_CANNOT_FIX.search(error.text):", "if False:"),
        "a request that is too large tried again": ("|Request too large", ""),
        "the word quota stops": (NO_WAIT, "quota"),
        "a bad generation stops": (" and not blames_the_model", ""),
        "every 400 tried again": ("400 <= error.status", "400 < error.status"),
        "408 stops": ("not in (408, 429)", "not in (429,)"),
        "the delay dropped": (RETRY, '"retry", error.cause'),
        "a delay only for a 429": (RETRY, f"{RETRY} * (error.status == 429)"),
        "the server's words dropped": (RETRY, '"retry", "It failed.", error.delay'),
    },
    "21.2": {
        "broken arguments sent back": (BROKEN, "if False:"),
        "any JSON sent back": (BROKEN, 'if isinstance(decode(function["arguments"]), str):'),
        "the agent's messages changed": ("copy.deepcopy(messages)", "list(messages)"),
        "only the last message cleaned": ("for message in history:", "for message in history[-1:]:"),
        "a bad name loses its arguments": (BROKEN, f'if function["name"].endswith("_") or {BROKEN[3:]}'),
        "accents left in a name": ("[^a-zA-Z0-9_-]", r"[^\w-]"),
        "hyphens taken from a name": ("[^a-zA-Z0-9_-]", "[^a-zA-Z0-9_]"),
    },
    "21.3": {
        "an error in the choice missed": (FAILED, "if not choice:"),
        "the delay inside a 200 dropped": ("raise classify_error(200, body)", "raise Failure(classify_error(200, body).kind, str(body))"),
        "a filter noticed only with text": ('or finish_reason == "content_filter"', 'or message.get("content") and finish_reason == "content_filter"'),
        "every error inside a 200 tried again": ("raise classify_error(200, body)", 'raise Failure("retry", str(body))'),
        "a cut answer accepted": ("        if not calls:\n", "        if not calls:\n            return\n        if not calls:\n"),
        "spaces taken for an answer": ("not answer.strip()", "not answer"),
        "a refusal tried again": ('raise Failure("stop", f"The model refused', 'raise Failure("retry", f"The model refused'),
        "a filtered answer accepted": (' or finish_reason == "content_filter"', ""),
    },
    "21.4": {
        "decoded only once": (DECODE, "value = decode(arguments)"),
        "an object left as it is": ("if isinstance(arguments, str) and decode", "if decode"),
        "absent arguments become null": ('value in (None, "")', 'value == ""'),
        "ids numbered within the reply": (NEW_ID, 'call_id = f"call_{id(call) % 2}"'),
        "earlier ids not looked at": ('ids_in(request["messages"])', "set()"),
        "an id repeated within the reply": ("    used_ids.add(call_id)\n", ""),
        "good ids replaced": ("if not call_id or call_id in used_ids:", "if True:"),
        "a call's signature dropped": (KEPT, '{"id": call_id'),
        "the reasoning dropped": ('message["role"] = "assistant"', 'message = {"role": "assistant"}'),
        "the usage dropped": ('{**body, "choices"', '{"choices"'),
        "an empty tool_calls kept": ('message.pop("tool_calls", None)', 'message.get("tool_calls")'),
        "a null refusal stops": ("if refusal or", 'if "refusal" in message or'),
        "a null error fails": (FAILED, 'if error_in(body) or not choice or "error" in body:'),
        "lstrip for the prefix": ("removeprefix", "lstrip"),
        "a null type kept": ('"id": call_id, "type": "function"', '"id": call_id, "type": call.get("type", "function")'),
        "parts kept beside calls": ("= text or None", '= message.get("content") if calls else text'),
        "any JSON taken for a call": (QUOTED, f'if not found.calls and isinstance(decode(text), dict): raise Failure("retry", "A call.")\n    {QUOTED}'),
        "the prefix left in a name": ('.removeprefix("functions.")', ""),
    },
    "21.5": {
        "a missing brace added": (DECODE, f'{DECODE}\n    if isinstance(value, str) and value:\n        value = decode(value + "}}")'),
        "broken arguments become empty": ('value in (None, "")', "not isinstance(value, dict)"),
        "a call cut before its arguments runs": ('if not function_of(calls[-1]).get("arguments"):', "if False:"),
        "only empty arguments count as cut": ('if not function_of(calls[-1]).get("arguments"):', 'if function_of(calls[-1]).get("arguments") == "":'),
        "a list of arguments becomes empty": ('value in (None, "")', 'value in (None, "") or isinstance(value, list)'),
        "a name matched in any letter case": (NO_NAME, f"    name = next((n for n in {OFFERED} if name.lower() == n.lower()), name)\n{NO_NAME}"),
        "a name matched by its start": (NO_NAME, f"    name = next((n for n in {OFFERED} if name.startswith(n)), name)\n{NO_NAME}"),
        "the closest name taken": (NO_NAME, f"    import difflib\n    name = [*difflib.get_close_matches(name, {OFFERED}), name][0]\n{NO_NAME}"),
        "a call with no name kept": (NO_NAME, "    if False:\n"),
    },
    "21.6": {
        "a written call taken for an answer": (QUOTED, "if True:"),
        "words after a call ignored": (QUOTED, "if not found.calls or found.is_copy:"),
        "words before a call ignored": ("if not found.before.strip():", "if True:"),
        "a copied call runs": (QUOTED, "if not found.calls or found.after:"),
        "only the first written call runs": ("        return found.calls\n", "        return found.calls[:1]\n"),
    },
}
# fmt: on
