"""Step 24 in another style: one walk through the conversation, which pairs each result with its call."""


def check_call(call, messages, tools):
    tainted, secrets, open_calls = any(not tool.trusted_spec for tool in tools.values()), False, {}
    for message in messages:
        match message["role"]:
            case "assistant":
                open_calls = {each["id"]: each["function"] for each in message.get("tool_calls") or ()}
            case "tool":
                source = tools.get(open_calls[message["tool_call_id"]]["name"])
                tainted |= not getattr(source, "trusted", False)
                secrets |= getattr(source, "private", True)

    tool = tools[call["name"]]
    is_harmless = tool.read_only and not (tool.outbound and secrets)
    return "An outsider may have asked for this." if tainted and not is_harmless else None
