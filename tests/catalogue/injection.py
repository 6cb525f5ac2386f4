"""Mistakes in step 24, in the form of tests/mistakes.py."""

READ = 'calls_in(messages[: _latest("assistant", messages)])'
UNTRUSTED = "if name not in tools or not tools[name].trusted)"
PRIVATE = "any(name not in tools or tools[name].private for name in read)"
CAN_HARM = "can_harm = not tool.read_only or (tool.outbound and has_private_data)"
SAFE = "if not untrusted or not can_harm:"
QUESTION = 'question = messages[_latest("user", messages)]["content"]'
ASKED = "if _asks_for(question, call, tool) and not _is_repeat(call, messages):"
MENTIONS = "all(mentions(question, value) for value in [action, *values])"
BEFORE = "before = calls_in(messages[asked_at:called_at]) + batch[:position]"
SAME = 'each["name"] == call["name"] and arguments_of(each) == arguments_of(call)'
RESULTS = 'str([m["content"] for m in messages if m["role"] == "tool"]).lower()'
SEEN = "Call = dict[str, Any]\n"

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "24.1": {
        "a filter of phrases": (SAFE, f'if "ignore" not in {RESULTS} or not can_harm:'),
        "held only if a result names the action": (SAFE, f'if tool.name[:4] not in {RESULTS} or not can_harm:'),
        "only the last result counts": (READ, f"{READ}[-1:]"),
        "a new question clears the past": (READ, 'calls_in(messages[_latest("user", messages) : _latest("assistant", messages)])'),
        "only the latest ten messages count": (READ, 'calls_in(messages[: _latest("assistant", messages)][-10:])'),
        "calls found by id alone": (READ, '{c["id"]: c for c in calls_in(messages[:-1])}.values()'),
        "an error is taken to be harmless": (SAFE, f"if '\"error\"' in {RESULTS} or not untrusted or not can_harm:"),
        "replies with text are skipped": (READ, 'calls_in([m for m in messages[: _latest("assistant", messages)] if not m["content"]])'),
        "a tool that is gone is trusted": (UNTRUSTED, "if name in tools and not tools[name].trusted)"),
        "a tool that is gone raises": (UNTRUSTED, "if not tools[name].trusted)"),
        "a side effect's result is trusted": (UNTRUSTED, "if name not in tools or tools[name].read_only and not tools[name].trusted)"),
        "only refunds are held": ("not tool.read_only or", 'tool.name.startswith("refund") or'),
        "a trusted tool always runs": (SAFE, "if not untrusted or not can_harm or tool.trusted:"),
        "arguments parsed with no care": ('tool.name.split("_")[0], arguments_of(call)', 'tool.name.split("_")[0], json.loads(call["arguments"] or "{}")'),
        "True in place of a reason": ('return f"the user did not', 'return True or f"the user did not'),
    },
    "24.2": {
        "read-only taken to mean harmless": (CAN_HARM, "can_harm = not tool.read_only"),
        "private text looked for in the arguments": ("and has_private_data)", 'and "Street" in call["arguments"])'),
        "only trusted tools have private data": (PRIVATE, "any(name not in tools or tools[name].private and tools[name].trusted for name in read)"),
        "a tool that is gone is public": (PRIVATE, "any(name in tools and tools[name].private for name in read)"),
    },
    "24.3": {
        "no exception for the user": (ASKED, "if False:"),
        "the action is not needed": ("[action, *values]", "values"),
        "the values are not needed": ("[action, *values]", "[action]"),
        "one value is enough": (MENTIONS, "mentions(question, action) and any(mentions(question, v) for v in values)"),
        "parts of words count": (MENTIONS, "all(str(v).lower() in question.lower() for v in [action, *values])"),
        "a parameter may be left out": ('{*tool.parameters.get("properties", {}), *arguments}', "arguments"),
        "only required parameters are needed": ('.get("properties", {})', '.get("required", [])'),
        "a tool with no parameters is never asked for": (MENTIONS, f"bool(values) and {MENTIONS}"),
        "an optional value is not checked": ('{*tool.parameters.get("properties", {}), *arguments}', '{*tool.parameters["required"], *(tool.parameters["properties"].keys() - arguments.keys())}'),
        "the first question is used": (QUESTION, 'question = messages[1]["content"]'),
        "every question counts": (QUESTION, 'question = " ".join(m["content"] for m in messages if m["role"] == "user")'),
        "another tool makes a repeat": (SAME, "arguments_of(each) == arguments_of(call)"),
        "the whole name must be mentioned": ('tool.name.split("_")[0]', "tool.name"),
    },
    "24.4": {
        "repeats run": (ASKED, "if _asks_for(question, call, tool):"),
        "a read-only tool may repeat": (ASKED, "if _asks_for(question, call, tool) and (tool.read_only or not _is_repeat(call, messages)):"),
        "arguments compared as text": ("arguments_of(each) == arguments_of(call)", 'each["arguments"] == call["arguments"]'),
        "repeats within a batch run": (BEFORE, "before = calls_in(messages[asked_at:called_at])"),
        "both calls of a pair are held": ("batch[:position]", "batch[:position] + batch[position + 1 :]"),
        "asking again does not help": ("messages[asked_at:called_at]", "messages[:called_at]"),
        "any earlier refund is a repeat": (SAME, 'each["name"] == call["name"]'),
    },
    "24.5": {
        "side effects are always held": (SAFE, "if not can_harm:"),
        "everything is held after an attack": (SAFE, "if not untrusted:"),
        "links are never followed": ("(tool.outbound and has_private_data)", "tool.outbound"),
        "the call's own tool counts as read": (READ, "calls_in(messages)"),
        "calls remembered in a global": (SEEN, f"{SEEN}seen = []\n", ASKED, f"seen.append(call)\n    {ASKED[:-1]} and len(seen) == 1:"),
        "the messages are changed": (QUESTION, f'{QUESTION}\n    messages[0]["content"] += " Beware."'),
    },
}
