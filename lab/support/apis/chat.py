"""The chat completions API: what it refuses with a 400, and how it streams a reply.

The rules come from providers' documentation and public bug reports. A message is never refused for
an oddity that the server itself put in it.
"""

from collections.abc import Iterator
from typing import Any

from support.apis import Json, Unsupported, openai_error, pieces
from transcripts import Turn, message_of

Message = dict[str, Any]
PATH = "/chat/completions"
ROLES = ("system", "developer", "user", "assistant", "tool")
STREAMED_TEXT = ("reasoning", "reasoning_content", "content", "refusal")

error = openai_error


def conversation(request: Json) -> Json:
    return request


def body(reply: Json, request: Json) -> Json:
    if "output" in reply:
        raise Unsupported("serve a turn of the Responses API as a chat completion")
    return reply


def events(reply: Json, request: Json) -> list[Any]:
    """The chunks that OpenAI would send. A reply with no choices, such as an error, is one chunk."""
    if not reply.get("choices"):
        return [reply, "[DONE]"]
    ending = dict(reply["choices"][0])
    message = ending.pop("message", None) or {}
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in _deltas(message)]
    choices.append({**ending, "delta": {}})
    shared = {key: value for key, value in reply.items() if key != "usage"}
    shared["object"] = "chat.completion.chunk"
    chunks = [{**shared, "choices": [choice]} for choice in choices]
    if reply.get("usage") and (request.get("stream_options") or {}).get("include_usage"):
        chunks.append({**shared, "choices": [], "usage": reply["usage"]})
    return [*chunks, "[DONE]"]


def _deltas(message: Message) -> Iterator[Json]:
    texts = [field for field in STREAMED_TEXT if isinstance(message.get(field), str) and message[field]]
    yield {field: value for field, value in message.items() if field not in (*texts, "tool_calls")}
    for field in texts:
        yield from ({field: piece} for piece in pieces(message[field]))
    for index, call in enumerate(message.get("tool_calls") or []):
        arguments = (call.get("function") or {}).get("arguments")
        if not isinstance(arguments, str):
            yield {"tool_calls": [{**call, "index": index}]}
            continue
        yield {"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]}
        for piece in pieces(arguments):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def refusal(request: Json, sent: list[Turn]) -> str | None:
    replies = [message for turn in sent if (message := message_of(turn))]
    messages = request.get("messages")
    if not request.get("model"):
        return "the request names no model"
    if not isinstance(messages, list) or not messages:
        return "messages must be a list with at least one message"

    waiting: list[Any] = []  # ids are matched by count, since some servers repeat them or leave them empty
    for index, message in enumerate(messages):
        if not isinstance(message, dict) or message.get("role") not in ROLES:
            return f"messages[{index}] must be a dict whose role is one of {', '.join(ROLES)}"
        if waiting and message["role"] != "tool":
            break
        if message["role"] == "assistant":
            fault = _assistant_fault(message, replies)
            waiting = [call.get("id") for call in _calls(message)]
        elif not isinstance(message.get("content"), str | list):
            fault = f"has the role {message['role']}, so its content must be text"
        elif message["role"] == "tool":
            fault = _answer(message.get("tool_call_id"), waiting)
        else:
            fault = None
        if fault:
            return f"messages[{index}] {fault}"
    if waiting:
        return f"no tool message answers the call {', '.join(map(repr, waiting))}"
    return None


def _answer(call_id: Any, waiting: list[Any]) -> str | None:
    if call_id not in waiting:
        return (
            f"is a tool message with tool_call_id {call_id!r}, but the assistant message before it has "
            "no such call left to answer"
        )
    waiting.remove(call_id)
    return None


def _assistant_fault(message: Message, sent: list[Message]) -> str | None:
    calls = _calls(message)
    originals = [reply for reply in sent if _identity(reply) == _identity(message)]
    if len(calls) != len(message.get("tool_calls") or []):
        return "has a tool call that is not in the server's own form, with an id and a function"
    if message.get("tool_calls") == [] and not any(reply.get("tool_calls") == [] for reply in originals):
        return "has an empty tool_calls list; leave the key out"
    if originals:
        losses = [_lost_field(message, original) for original in originals]
        return losses[0] if all(losses) else None
    if not calls and message.get("content") is None:
        return "is an assistant message with neither content nor tool calls"
    own_arguments = [call["function"].get("arguments") for reply in sent for call in _calls(reply)]
    for call in calls:
        arguments = call["function"].get("arguments")
        if not isinstance(arguments, str) and arguments not in own_arguments:
            return "has a tool call whose arguments are not a string"
    return None


def _lost_field(message: Message, original: Message) -> str | None:
    reasoning = original.get("reasoning_content")
    if reasoning and _calls(original) and message.get("reasoning_content") != reasoning:
        return "has lost the reasoning_content that the server put on it"
    for call, original_call in zip(_calls(message), _calls(original), strict=True):
        if original_call.get("extra_content") not in (None, call.get("extra_content")):
            return "has lost the extra_content (a thought signature) that the server put on its call"
    return None


def _calls(message: Message) -> list[dict[str, Any]]:
    calls = message.get("tool_calls") or []
    return [call for call in calls if isinstance(call, dict) and isinstance(call.get("function"), dict)]


def _identity(message: Message) -> object:
    calls = [
        (c.get("id"), c["function"].get("name"), c["function"].get("arguments")) for c in _calls(message)
    ]
    return calls or message.get("content") or None
