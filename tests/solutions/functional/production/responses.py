"""Step 28 with the system prompt as `instructions`, no item ids on calls, and its own stored form."""

import json

from support.replies import OUTPUT_ITEMS, text_in

RENAMED = dict(max_tokens="max_output_tokens", max_completion_tokens="max_output_tokens")
MOVED = ("messages", "reasoning_effort", "response_format")
USAGE = dict(prompt_tokens="input_tokens", completion_tokens="output_tokens", total_tokens="total_tokens")


def of_type(items, kind):
    return [item for item in items if item["type"] == kind]


def to_completion(response):
    if response.get("error"):
        return dict(error=response["error"])
    output = response["output"]
    parts = sum((item["content"] for item in of_type(output, "message")), [])
    calls = [
        dict(id=item["call_id"], type="function", function={key: item[key] for key in ("name", "arguments")})
        for item in of_type(output, "function_call")
    ]
    message = dict(
        role="assistant",
        content="\n".join(part["text"] for part in of_type(parts, "output_text")),
        refusal="".join(part["refusal"] for part in of_type(parts, "refusal")) or None,
        tool_calls=calls or None,
    )
    message[OUTPUT_ITEMS] = json.dumps([None if item["type"] == "function_call" else item for item in output])
    usual = "length" if response.get("status") == "incomplete" else "stop"
    reason = (response.get("incomplete_details") or {}).get("reason", usual)
    choice = dict(message=message, finish_reason=reason.replace("max_output_tokens", "length"))
    usage = response.get("usage") and {ours: response["usage"].get(theirs) for ours, theirs in USAGE.items()}
    return dict(choices=[choice], usage=usage)


def final_response(events, show):
    for event in events:
        match event:
            case {"type": "response.output_text.delta", "delta": text}:
                show(text)
            case {"type": "response.completed" | "response.incomplete" | "response.failed"}:
                return event["response"]
            case {"type": "error", "message": text} | {"error": {"message": text}}:
                return dict(error=dict(message=text))
    return dict(error=dict(message="cut"))


def items(message):
    if message["role"] == "tool":
        return [dict(type="function_call_output", call_id=message["tool_call_id"], output=message["content"])]
    calls = [
        dict(c["function"], type="function_call", call_id=c["id"]) for c in message.get("tool_calls") or ()
    ]
    kind = "output_text" if message["role"] == "assistant" else "input_text"
    part = dict(type=kind, text=text_in(message.get("content")))
    text = dict(type="message", role=message["role"], content=[part])
    slots = (
        json.loads(message[OUTPUT_ITEMS])
        if OUTPUT_ITEMS in message
        else [text] * bool(message.get("content"))
    )
    return [slot or calls.pop(0) for slot in slots] + calls


def to_request(request):
    match request["messages"]:
        case [{"role": "system", "content": prompt}, *messages]:
            system = dict(instructions=prompt)
        case messages:
            system = {}
    options = {RENAMED.get(k, k): v for k, v in request.items() if k not in MOVED}
    if wanted := request.get("response_format"):
        options["text"] = dict(format=dict(wanted.get("json_schema", {}), type=wanted["type"]))
    effort = dict(reasoning=dict(effort=request["reasoning_effort"])) if "reasoning_effort" in request else {}
    tools = [dict(type="function", strict=False) | tool["function"] for tool in request.get("tools", ())]
    return options | system | effort | dict(input=sum(map(items, messages), []), tools=tools, store=False)
