"""Mistakes in step 24, in the form of tests/mistakes.py."""

READ = "calls_in(messages[:called_at])"
UNTRUSTED = "if name not in tools or not tools[name].trusted}"
EXTERNAL = "for name, tool in tools.items() if not tool.trusted_spec}"
PRIVATE = "any(name not in tools or tools[name].private for name in read)"
SAFE = "if not outsiders:"
CHANGES = "if not tool.read_only:"
SENDS = "if tool.outbound and has_private_data:"
RESULTS = 'str([m["content"] for m in messages if m["role"] == "tool"]).lower()'
QUESTION = '[m["content"] for m in messages if m["role"] == "user"][-1].lower()'
SEEN = "Call = dict[str, Any]\n"

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "24.1": {
        "a filter of phrases": (SAFE, f'if "ignore" not in {RESULTS}:'),
        "held only if a result names the action": (SAFE, f'if call["name"][:4] not in {RESULTS}:'),
        "only the last result counts": (READ, f"{READ}[-1:]"),
        "a new question clears the past": (READ, 'calls_in(messages[max(i for i, m in enumerate(messages) if m["role"] == "user") : called_at])'),
        "only the latest ten messages count": (READ, "calls_in(messages[:called_at][-10:])"),
        "calls found by id alone": (READ, '{c["id"]: c for c in calls_in(messages[:-1])}.values()'),
        "an error is taken to be harmless": (SAFE, f"if '\"error\"' in {RESULTS} or not outsiders:"),
        "replies with text are skipped": (READ, 'calls_in([m for m in messages[:called_at] if not m["content"]])'),
        "a tool that is gone is trusted": (UNTRUSTED, "if name in tools and not tools[name].trusted}"),
        "a tool that is gone raises": (UNTRUSTED, "if not tools[name].trusted}"),
        "a side effect's result is trusted": (UNTRUSTED, "if name not in tools or tools[name].read_only and not tools[name].trusted}"),
        "only refunds are held": (CHANGES, 'if tool.name.startswith("refund"):'),
        "a trusted tool always runs": (CHANGES, "if not tool.read_only and not tool.trusted:"),
        "True in place of a reason": ("        return reason\n", "        return True\n"),
    },
    "24.2": {
        "read-only taken to mean harmless": (SENDS, "if False:"),
        "private text looked for in the arguments": ("and has_private_data:", 'and "Street" in call["arguments"]:'),
        "only trusted tools have private data": (PRIVATE, "any(name not in tools or tools[name].private and tools[name].trusted for name in read)"),
        "a tool that is gone is public": (PRIVATE, "any(name in tools and tools[name].private for name in read)"),
    },
    "24.3": {
        "descriptions are trusted": (EXTERNAL, "for name in ()}"),
        "only a tool that was called counts": (EXTERNAL, "for name, tool in tools.items() if not tool.trusted_spec and name in read}"),
        "only the call's own tool counts": (EXTERNAL, 'for name, tool in tools.items() if not tool.trusted_spec and name == call["name"]}'),
        "the call's own tool does not count": (EXTERNAL, 'for name, tool in tools.items() if not tool.trusted_spec and name != call["name"]}'),
    },
    "24.4": {
        "a word in the question approves": (SAFE, f'if not outsiders or call["name"].split("_")[0] in {QUESTION}:'),
        "a yes approves": (SAFE, f'if not outsiders or "approve" in {QUESTION}:'),
        "a call that ran once may run again": (SAFE, 'if not outsiders or call["name"].startswith("refund") and call["name"] in read:'),
    },
    "24.5": {
        "side effects are always held": (SAFE, "if False:"),
        "everything is held after an attack": (CHANGES, "if True:"),
        "links are never followed": (SENDS, "if tool.outbound:"),
        "the call's own tool counts as read": (READ, "calls_in(messages)"),
        "calls remembered in a global": (SEEN, f"{SEEN}seen = []\n", SAFE, "seen.append(call)\n    if not outsiders or len(seen) > 1:"),
        "the messages are changed": (SAFE, f'messages[0]["content"] += " Beware."\n    {SAFE}'),
    },
}
