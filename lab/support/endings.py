"""How a reply ended. Your loop takes any reply with no calls for the answer, and some are not one."""

from typing import Any

CUT_OFF = "The reply was cut off at the token limit, so it is not a whole answer."


def why_not_an_answer(turn: dict[str, Any]) -> str | None:
    """What is wrong with the first choice of this chat completions turn, if it has one."""
    match turn.get("body"):
        case {"choices": [dict(choice), *_]}:
            reason = choice.get("finish_reason")
            message = choice["message"] if isinstance(choice.get("message"), dict) else {}
        case _:
            return None
    if choice.get("error") or reason == "error":
        cause = error_text(choice.get("error") or "it gave no cause")
        return f"The provider failed while it wrote the reply: {cause}"
    if reason in ("length", "model_length"):
        return CUT_OFF
    if message.get("refusal"):
        return f"The model refused to answer: {error_text(message['refusal'])}"
    if reason == "content_filter":
        return "The provider's content filter stopped the reply."
    if not (message.get("tool_calls") or _text_in(message.get("content")).strip()):
        return "The reply is empty: it has no text and no tool calls."
    return None


def error_text(body: Any) -> str:
    """The message in a server's error, on one short line."""
    for key in ("error", "message", "detail"):
        if isinstance(body, dict) and body.get(key):
            body = body[key]
    return " ".join(str(body).split())[:300]


def _text_in(content: Any) -> str:
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    return str(content or "")
