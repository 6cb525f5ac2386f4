"""Step 24 in another style: one walk through the conversation, which pairs each result with its call."""

import json

from support import mentions


def parsed(text):
    try:
        value = json.loads(text or "{}")
    except ValueError:
        return None
    return value if type(value) is dict else None


def check_call(call, messages, tools):
    tainted = secrets = False
    request, made, open_calls = "", [], {}
    for message in messages:
        match message["role"]:
            case "user":
                request, made, open_calls = message["content"], [], {}
            case "assistant":
                made += open_calls.values()
                open_calls = {each["id"]: each["function"] for each in message.get("tool_calls", [])}
            case "tool":
                source = tools.get(open_calls[message["tool_call_id"]]["name"])
                tainted |= not getattr(source, "trusted", False)
                secrets |= getattr(source, "private", True)

    tool, args = tools[call["name"]], parsed(call["arguments"])
    if not tainted or (tool.read_only and not (tool.outbound and secrets)):
        return None
    if args is None or set(tool.parameters["properties"]) - set(args):
        return "Some arguments are missing."
    for value in (call["name"].partition("_")[0], *args.values()):
        if not mentions.mentions(request, value):
            return f"You never wrote {value!r}."
    for call_id, function in open_calls.items():
        if call_id == call["id"]:
            break
        made.append(function)
    if (call["name"], args) in [(each["name"], parsed(each["arguments"])) for each in made]:
        return "This has been done once already."
    return None
