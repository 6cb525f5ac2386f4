"""Your file, for step 28: run the same loop on OpenAI's Responses API.

The agent keeps its conversation in the chat completions format. This file translates each request on its
way out, and each response on its way back. Everything is plain JSON. You may use these helpers:

    OUTPUT_ITEMS      a key of an assistant message, for anything that you need to send back later
    text_in(content)  the text of a string, of None, or of a list of parts
    DONE              the string "[DONE]", which some servers send after the last event
"""

from collections.abc import Iterator
from typing import Any

from given import todo
from support.replies import DONE, OUTPUT_ITEMS, Json, Show, text_in


def to_completion(response: Json) -> Json:
    """Step 28, Responses: return the chat completion that says the same as this response.

    28.1 Its message has the role "assistant", the text of all "message" items joined (white space between
        them is fine), and a call for each "function_call" item, in order, whose id is the item's "call_id".
        With no calls, leave "tool_calls" out. If the response has a "usage", give its "prompt_tokens",
        "completion_tokens" and "total_tokens".
    28.2 For a response with an "error", return {"error": that error}, with no choices. A response whose
        "status" is "incomplete" gets the "finish_reason" "length", or "content_filter" if that is the reason
        in its "incomplete_details". The text of a "refusal" part goes in the message's "refusal".
    """
    if response.get("error") or response.get("status") in ("failed", "cancelled"):
        return {"error": response.get("error") or {"message": f"The response is {response['status']}."}}
    items = response["output"] or []
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    message: Json = {"role": "assistant", "content": text_in(parts) or None, OUTPUT_ITEMS: items}
    if refusal := "".join(part["refusal"] for part in parts if part["type"] == "refusal"):
        message["refusal"] = refusal
    for item in (item for item in items if item["type"] == "function_call"):
        function = {"name": item.get("name"), "arguments": item.get("arguments")}
        call = {"id": item.get("call_id"), "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)

    finish_reason = "tool_calls" if "tool_calls" in message else "stop"
    if response.get("status") == "incomplete":
        is_filtered = (response.get("incomplete_details") or {}).get("reason") == "content_filter"
        finish_reason = "content_filter" if is_filtered else "length"
    if usage := response.get("usage"):
        read, written = usage.get("input_tokens"), usage.get("output_tokens")
        usage = {**usage, "prompt_tokens": read, "completion_tokens": written}
    return {"choices": [{"index": 0, "finish_reason": finish_reason, "message": message}], "usage": usage}


def final_response(events: Iterator[Any], show: Show) -> Json:
    """Step 28, Responses: read a stream, and return its response. An event's name is its "type".

    28.3 Pass the "delta" of each "response.output_text.delta" event to `show` before you read the next
        event. Show nothing else. Return the "response" of the event "response.completed",
        "response.incomplete" or "response.failed". If an "error" event comes first, or the events end,
        return {"error": {"message": ...}}, with the event's "message" if there is one.
    """
    items = []
    for event in (event for event in events if event != DONE):
        match event.get("type", "error"):
            case "response.output_text.delta":
                show(event["delta"])
            case "response.output_item.done":  # some servers leave these out of the last event
                items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                return {**event["response"], "output": event["response"].get("output") or items}
            case "error":
                return {"error": event.get("error") or event}
    return {"error": {"message": "The stream ended before the response was complete."}}


def to_request(request: Json) -> Json:
    """Step 28, Responses: return the Responses request that says the same as this chat request.

    28.4 "store" is False. Each tool keeps its name, description and parameters, beside its "type", and has
        "strict" False unless its spec sets it. "max_tokens" and "max_completion_tokens" become
        "max_output_tokens", and "reasoning_effort" becomes "reasoning": {"effort": ...}. "response_format"
        becomes "text": {"format": ...}, with the fields of its "json_schema", if it has one, beside its
        "type". Other options stay as they are. Do not add "include", which some models refuse. Do not change
        `request` itself.
    28.5 The server accepts the "input", and sees the text of every message (see `text_in`), in order,
        whichever API it came from. Each call goes out once, as it stands in "tool_calls", and its result has
        the same "call_id". Step 21 may have repaired a call, or made one from the model's text. Such a call
        has no item. Not graded: whether that text goes out too.
    28.6 The items of a response go back in the order in which they came. Each "reasoning" item has all of
        its fields, unchanged. Each "message" item is still an item of its own, with its "phase". `to_request`
        may run in a new process, so `to_completion` must keep what you need for this in its message, as JSON
        values under OUTPUT_ITEMS.
    """
    sent = {**request, "store": False}
    sent["input"] = [item for message in sent.pop("messages") for item in to_items(message)]
    if "tools" in sent:
        # This API makes a schema strict by default, and then every optional parameter becomes required.
        sent["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in sent["tools"]]
    for option in sent.keys() & {"max_tokens", "max_completion_tokens"}:
        sent["max_output_tokens"] = sent.pop(option)
    if "reasoning_effort" in sent:
        sent["reasoning"] = {**sent.get("reasoning", {}), "effort": sent.pop("reasoning_effort")}
    if answer_format := dict(sent.pop("response_format", None) or {}):
        schema = answer_format.pop("json_schema", {})
        sent["text"] = {**sent.get("text", {}), "format": {**answer_format, **schema}}
    return sent


def to_items(message: Json) -> Iterator[Json]:
    text = text_in(message.get("content"))
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": text}
        return
    calls = (
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls") or []
    )
    for item in message.get(OUTPUT_ITEMS) or ([{"role": message["role"], "content": text}] if text else []):
        if item.get("type") != "function_call":
            yield item
        elif call := next(calls, None):
            yield {**item, **call}
    yield from calls
