"""Mistakes in step 28, as edits to its answer key."""

KEEP = "OUTPUT_ITEMS: items}"
SEND_BACK = "            yield item\n"
ENDINGS = '"response.completed" | "response.incomplete" | "response.failed":'
CUT = 'return {"error": {"message": "The stream ended before the response was complete."}}'
TOOL = '{"type": "function", "strict": False, **tool["function"]}'
COPY = 'sent = {**request, "store": False}'


def without(field):
    return f'            yield {{key: item[key] for key in item if key != "{field}"}}\n'


# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "28.1": {
        "the item's id taken for the call's": ('{"id": item.get("call_id")', '{"id": item.get("id")'),
        "only the first part of the text": ("text_in(parts)", "text_in(parts[:1])"),
        "only the last call": ('message.setdefault("tool_calls", []).append(call)', 'message["tool_calls"] = [call]'),
        "the usage not renamed": ('usage = {**usage, "prompt_tokens": read, "completion_tokens": written}', "pass"),
        "a missing usage crashes": ('if usage := response.get("usage"):', 'if (usage := response.get("usage")) != 0:'),
    },
    "28.2": {
        "a failed response used": ('if response.get("error") or response.get("status") in ("failed", "cancelled"):', "if False:"),
        "incomplete taken for complete": ('== "incomplete":', '== "cut":'),
        "a call hides the cut": ('== "incomplete":', '== "incomplete" and "tool_calls" not in message:'),
        "a filter taken for a cut": ('"content_filter" if is_filtered else "length"', '"length"'),
        "a refusal dropped": ('message["refusal"] = refusal', "pass"),
    },
    "28.3": {
        "all events read first": ("(event for event in events if event != DONE)", "[event for event in events if event != DONE]"),
        "every delta shown": ('case "response.output_text.delta":', 'case kind if kind.endswith(".delta"):'),
        "only completed ends the stream": (ENDINGS, '"response.completed":'),
        "items of a cut stream used": (CUT, 'return {"status": "completed", "output": items}'),
        "an error event ignored": ('return {"error": event.get("error") or event}', "pass"),
        "DONE read as an event": (" if event != DONE)", ")"),
    },
    "28.4": {
        "store left on": (', "store": False}', "}"),
        "tools left nested": (TOOL, "tool"),
        "strict left out": (TOOL, '{"type": "function", **tool["function"]}'),
        "strict always off": (TOOL, '{"type": "function", **tool["function"], "strict": False}'),
        "one token option missed": ('{"max_tokens", "max_completion_tokens"}', '{"max_tokens"}'),
        "include for every model": (COPY, f'{COPY}\n    sent["include"] = ["reasoning.encrypted_content"]'),
        "response_format forwarded": ('sent.pop("response_format", None)', 'sent.get("response_format")'),
        "the schema left nested": ('answer_format.pop("json_schema", {})', "{}"),
        "the request changed": (COPY, 'sent = request\n    sent["store"] = False'),
    },
    "28.5": {
        "calls from chat dropped": ("    yield from calls\n", ""),
        "text beside calls dropped": ("if text else []", 'if text and not message.get("tool_calls") else []'),
        "the call's id sent as the item's": ('{"type": "function_call", "call_id"', '{"type": "function_call", "id": call["id"], "call_id"'),
        "the repair undone": ("yield {**item, **call}", "yield item"),
        "calls sent twice": ('if item.get("type") != "function_call":', "if True:"),
    },
    "28.6": {
        "nothing kept": (KEEP, "}"),
        "reasoning dropped": (KEEP, 'OUTPUT_ITEMS: [item for item in items if item["type"] != "reasoning"]}'),
        "the encrypted content dropped": (SEND_BACK, without("encrypted_content")),
        "the summary dropped": (SEND_BACK, without("summary")),
        "the phase dropped": (SEND_BACK, without("phase")),
        "reasoning moved to the front": (KEEP, 'OUTPUT_ITEMS: sorted(items, key=lambda item: item["type"] != "reasoning")}'),
        "items kept in memory": (KEEP, "OUTPUT_ITEMS: KEPT.append(items) or len(KEPT)}", "message.get(OUTPUT_ITEMS) or", "dict(enumerate(KEPT, 1)).get(message.get(OUTPUT_ITEMS)) or", "def to_items(", "KEPT = []\n\n\ndef to_items("),
    },
}
# fmt: on
