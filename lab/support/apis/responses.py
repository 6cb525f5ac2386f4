"""OpenAI's Responses API. A chat completions turn is translated, so that one model serves both APIs."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from support.apis import Json, Unsupported, openai_error, pieces, responses_rules
from transcripts import Turn, events_of, reasoning_of

PATH = "/responses"
INCOMPLETE_REASONS = {"length": "max_output_tokens", "content_filter": "content_filter"}
STORED_STATE = ("previous_response_id", "conversation", "background", "prompt")

error = openai_error


def refusal(request: Json, sent: list[Turn]) -> str | None:
    for field in STORED_STATE:
        if request.get(field):
            raise Unsupported(f"use {field}, because it stores nothing; send the whole conversation as input")
    return responses_rules.refusal(request, [output for turn in sent for output in _outputs(turn)])


def conversation(request: Json) -> Json:
    """The chat completions request that says the same."""
    messages: list[Json] = []
    if request.get("instructions"):
        messages.append({"role": "system", "content": request["instructions"]})
    for item in responses_rules.items_of(request):
        kind = item.get("type", "message")
        if kind == "function_call_output":
            content = _text(item["output"])
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": content})
        elif kind == "message" and item["role"] != "assistant":
            messages.append({"role": item["role"], "content": _text(item["content"])})
        else:
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            _add_item(messages[-1], item)
    tools = [
        {"type": "function", "function": {key: tool[key] for key in tool if key not in ("type", "strict")}}
        for tool in request.get("tools") or []
    ]
    return {"model": request["model"], "messages": messages, **({"tools": tools} if tools else {})}


def body(reply: Json, request: Json) -> Json:
    if "output" in reply:
        return reply
    choice = (reply.get("choices") or [{}])[0]
    # Ids must differ even when the model repeats itself, and when a session continues on a new fake server.
    digest = hashlib.sha256(json.dumps([request, reply]).encode()).hexdigest()[:16]
    response: Json = {"id": f"resp_{digest}", "object": "response", "status": "completed", "error": None}
    if problem := reply.get("error") or choice.get("error"):
        return {**response, "status": "failed", "error": problem, "output": []}
    if reason := INCOMPLETE_REASONS.get(choice.get("finish_reason")):
        response |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    if usage := reply.get("usage"):
        response["usage"] = {
            "input_tokens": usage.get("prompt_tokens"),
            "output_tokens": usage.get("completion_tokens"),
            "total_tokens": usage.get("total_tokens"),
        }
    return {**response, "output": _items(choice.get("message") or {}, digest)}


def events(reply: Json, request: Json) -> list[Any]:
    numbered = enumerate(_events(reply))
    return [{**event, "sequence_number": number} for number, event in numbered]


def _events(response: Json) -> Iterator[Json]:
    started: Json = {**response, "status": "in_progress", "error": None, "output": [], "usage": None}
    yield {"type": "response.created", "response": started}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item.get("id")}
        empty: Json = {"content": [], "arguments": "", "encrypted_content": None, "status": "in_progress"}
        begun = {field: empty.get(field, value) for field, value in item.items()}
        yield {"type": "response.output_item.added", "output_index": index, "item": begun}
        for number, part in enumerate(item["content"] if item["type"] == "message" else []):
            part_place, field = {**place, "content_index": number}, "text" if "text" in part else "refusal"
            yield {"type": "response.content_part.added", **part_place, "part": {**part, field: ""}}
            for piece in pieces(part[field]):
                yield {"type": f"response.{part['type']}.delta", **part_place, "delta": piece}
        for piece in pieces(item["arguments"]) if isinstance(item.get("arguments"), str) else []:
            yield {"type": "response.function_call_arguments.delta", **place, "delta": piece}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response.get('status', 'completed')}", "response": response}


def _outputs(turn: Turn) -> list[list[Json]]:
    """The items of a turn. A real stream sends them twice, and encrypts the reasoning anew each time."""
    events = [event for event in events_of(turn) if isinstance(event, dict)]
    bodies = [turn.get("body"), *(event.get("response") for event in events)]
    outputs = [each.get("output") or [] for each in bodies if isinstance(each, dict)]
    return [*outputs, [event["item"] for event in events if event.get("type") == "response.output_item.done"]]


def _items(message: Json, digest: str) -> list[Json]:
    items: list[Json] = []
    text, refused = _text(message.get("content")), message.get("refusal")
    if text or refused:
        part = {"type": "output_text", "text": text, "annotations": []}
        content = [{"type": "refusal", "refusal": refused} if refused else part]
        items.append({"type": "message", "id": f"msg_{digest}", "role": "assistant", "content": content})
    for index, call in enumerate(message.get("tool_calls") or []):
        function = call.get("function") or {}
        fields = {"name": function.get("name"), "arguments": function.get("arguments") or ""}
        items.append(
            {"type": "function_call", "id": f"fc_{digest}{index}", "call_id": call.get("id"), **fields}
        )
    if not items:
        return []
    # Like OpenAI's reasoning models, this one reasons before every reply.
    summary = [{"type": "summary_text", "text": thought}] if (thought := reasoning_of(message)) else []
    reasoning = {"type": "reasoning", "id": f"rs_{digest}", "summary": summary}
    return [
        {**reasoning, "encrypted_content": f"made-up-{digest}"},
        *({**i, "status": "completed"} for i in items),
    ]


def _add_item(message: Json, item: Json) -> None:
    if item.get("type") == "function_call":
        function = {"name": item["name"], "arguments": item["arguments"]}
        call = {"id": item["call_id"], "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
    elif item.get("type", "message") == "message":
        message["content"] = (message["content"] or "") + _text(item["content"])
    elif item.get("summary"):
        message["reasoning_content"] = _text(item["summary"])


def _text(content: Any) -> str:
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""
