"""Anthropic's Messages API: what it refuses with a 400.

The rules come from its documentation and from public bug reports.
"""

from typing import Any

from support.apis import Json, Unsupported
from transcripts import Turn

Block = dict[str, Any]
PATH = "/messages"
THINKING_FIELDS = ("type", "thinking", "signature", "data")


def conversation(request: Json) -> Json:
    return request


def body(reply: Json, request: Json) -> Json:
    if "choices" in reply or "output" in reply:
        raise Unsupported("serve a turn of another API on the Messages API")
    return reply


def events(reply: Json, request: Json) -> list[Any]:
    raise Unsupported('stream on the Messages API, unless the turn has its own "stream"')


def error(message: str, code: str | None) -> Json:
    return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


def content_of(turn: Turn) -> list[Block]:
    reply = turn.get("body")
    return list(reply.get("content") or []) if isinstance(reply, dict) else []


def refusal(request: Json, sent: list[Turn]) -> str | None:
    replies = [content_of(turn) for turn in sent]
    messages = request.get("messages")
    if not request.get("model") or not request.get("max_tokens"):
        return "the request needs a model and max_tokens"
    if not isinstance(messages, list) or not messages:
        return "messages must be a list with at least one message"

    waiting: list[Any] = []
    for index, message in enumerate(messages):
        if not isinstance(message, dict) or message.get("role") not in ("user", "assistant"):
            return f"messages[{index}] must be a dict whose role is user or assistant"
        blocks = blocks_of(message)
        fault = _content_fault(blocks) or _results_fault(blocks, waiting, message["role"])
        if fault := fault or (_thinking_fault(blocks, replies) if message["role"] == "assistant" else None):
            return f"messages[{index}] {fault}"
        waiting = _call_ids(blocks)
    return f"no message follows with a tool_result for {', '.join(map(repr, waiting))}" if waiting else None


def blocks_of(message: dict[str, Any]) -> Any:
    """A string is short for one text block."""
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _content_fault(blocks: Any) -> str | None:
    if not isinstance(blocks, list) or not blocks:
        return "must have content: a string, or a list of blocks"
    for block in blocks:
        if not isinstance(block, dict) or not block.get("type"):
            return "has a block that is not a dict with a type"
        if block["type"] == "text" and not str(block.get("text") or "").strip():
            return "has an empty text block"
        if block["type"] == "tool_result":
            content = block.get("content", "")
            is_blocks = isinstance(content, list) and all(isinstance(part, dict) for part in content)
            if not isinstance(content, str) and not is_blocks:
                return "has a tool_result whose content is neither a string nor a list of blocks"
            if block.get("is_error") and not content:
                return "has a tool_result with is_error and no content"
    return None


def _results_fault(blocks: list[Block], waiting: list[Any], role: str) -> str | None:
    answered = [block.get("tool_use_id") for block in blocks if block["type"] == "tool_result"]
    for call_id in answered:
        if role != "user" or call_id not in waiting or answered.count(call_id) > 1:
            return f"has a tool_result for {call_id!r}, but the message before it has no such call to answer"
    if unanswered := [call_id for call_id in waiting if call_id not in answered]:
        return (
            f"has no tool_result for {', '.join(map(repr, unanswered))}; all results go in this one message"
        )
    if any(block["type"] != "tool_result" for block in blocks[: len(answered)]):
        return "must have its tool_result blocks first"
    return None


def _thinking_fault(blocks: list[Block], sent: list[list[Block]]) -> str | None:
    originals = [reply for reply in sent if _call_ids(reply) and _call_ids(reply) == _call_ids(blocks)]
    if originals and _thinking(blocks) not in map(_thinking, originals):
        return "has a thinking block that was changed or dropped"
    return None


def _thinking(blocks: list[Block]) -> list[list[Any]]:
    thoughts = [block for block in blocks if block["type"] in ("thinking", "redacted_thinking")]
    return [[block.get(field) for field in THINKING_FIELDS] for block in thoughts]


def _call_ids(blocks: list[Block]) -> list[Any]:
    return [block.get("id") for block in blocks if block["type"] == "tool_use"]
