"""Helpers for reading a server's reply, whatever its shape. Steps 21, 25 and 28 may use them."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

Json = dict[str, Any]
Show = Callable[[str], object]
Kind = Literal["retry", "stop", "cut_off", "too_long"]

DONE = "[DONE]"  # the last event of a chat completions stream
OUTPUT_ITEMS = "output_items"  # where an assistant message keeps what only the Responses API understands
MAX_CAUSE_CHARS = 300
SMALLEST_CONTEXT_TOKENS = 2000  # a lower count is a short request's, or is made up
WAS_CUT = "The server read only a part of the conversation. Give the model a longer context."
SECONDS_IN = {"ms": 0.001, "milli": 0.001, "m": 60, "h": 3600}  # any other unit means seconds
ASKS_TO_WAIT = r'(?:retry[ _-]?(?:delay|after|in)(?:_?seconds)?|try again (?:in|after))[\\": ]*'
DELAY = re.compile(ASKS_TO_WAIT + r"(\d[\d.hms]*(?: (?:milli|m(?=in)|h(?=our)))?)")
DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(milli|ms|m|h|)")
# Providers have no common code for a request that is too long, so this lists their words.
TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) (is )?too long|input token count"
    r"|too large for model|maximum prompt length",
    re.IGNORECASE,
)


class Failure(Exception):
    """A request that gave no usable reply.

    "retry": the same request may work after `delay` seconds. "stop": it will not. "cut_off": the reply
    reached its token limit. "too_long": the request does not fit in the model's context. `tokens` are
    what it cost all the same.
    """

    def __init__(self, kind: Kind, cause: str, delay: float = 0.0, tokens: int = 0) -> None:
        super().__init__(cause)
        self.kind, self.cause, self.delay, self.tokens = kind, cause, delay, tokens


@dataclass(frozen=True)
class ServerError:
    status: int  # the HTTP status; for an error inside a 200, the status that the error names, if any
    code: str  # such as "insufficient_quota", or ""
    message: str  # one line, in the server's own words
    delay: float  # the seconds that the body asks the client to wait, or 0.0
    text: str  # the whole body

    @property
    def cause(self) -> str:
        """A sentence for the user."""
        if self.status == 200:
            return f"The server gave no usable reply: {self.message}"
        return f"The server replied with status {self.status}: {self.message}"

    @property
    def is_too_long(self) -> bool:
        """Whether only a shorter request can work: this one is above the context, or above a rate limit."""
        if self.status == 429:
            return "request too large" in self.message.lower()
        return self.status == 413 or bool(TOO_LONG.search(f"{self.code} {self.message}"))


def read_error(status: int, body: Any) -> ServerError:
    """The parts of an error. Every provider puts them in a different place."""
    error = error_in(body) or body
    fields = error if isinstance(error, dict) else {"message": error}
    if status == 200:
        named = (str(fields.get(field)) for field in ("status_code", "code", "status"))
        status = next((int(value) for value in named if re.fullmatch(r"[45]\d\d", value)), status)
    code = next((fields[field] for field in ("code", "type") if isinstance(fields.get(field), str)), "")
    words = fields.get("message") or fields.get("detail") or body or "no reason given"
    if isinstance(metadata := fields.get("metadata"), dict) and metadata.get("raw"):
        words = f"{words}: {metadata['raw']}"  # OpenRouter puts the provider's own words here
    text = body if isinstance(body, str) else json.dumps(body)
    return ServerError(status, code, " ".join(str(words).split())[:MAX_CAUSE_CHARS], _delay_in(text), text)


def error_in(body: Any) -> Any:
    """The "error" of a body or a chunk, or of its first choice. None if there is none."""
    if isinstance(body, list) and body:  # Gemini wraps its errors in a list
        body = body[0]
    return (body.get("error") or first_choice(body).get("error") or None) if isinstance(body, dict) else None


def first_choice(body: Any) -> Json:
    """`body["choices"][0]`, or {} if there is no such dict."""
    choices = body.get("choices") if isinstance(body, dict) else None
    return choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}


def function_of(call: Any) -> Json:
    """`call["function"]`, or {} if there is no such dict."""
    function = call.get("function") if isinstance(call, dict) else None
    return function if isinstance(function, dict) else {}


def text_in(content: Any) -> str:
    """The text of a message's "content", which may be a string, None, or a list of parts."""
    if isinstance(content, list):
        parts = [part for part in content if isinstance(part, dict)]
        return "".join(
            part.get("text") or "" for part in parts if part.get("type") in ("text", "output_text")
        )
    return content if isinstance(content, str) else ""


def decode(value: Any) -> Any:
    """The value that a string of JSON holds. Anything else, broken JSON too, is returned as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def valid_text(text: str) -> str:
    """JSON can hold half of a character, such as "\\ud83d". UTF-8 cannot, so no request or ledger could."""
    return text.encode(errors="replace").decode()


def with_whole_counts(body: Any) -> Any:
    """The same body, where "usage" is a dict or None, and each count in it is a whole number or None."""
    if not isinstance(body, dict) or "usage" not in body:
        return body
    return {**body, "usage": _whole_counts(body["usage"]) if isinstance(body["usage"], dict) else None}


def tokens_in(body: Any, count: str = "total_tokens") -> int:
    """One count in a reply's "usage", or 0."""
    usage = with_whole_counts(body).get("usage") if isinstance(body, dict) else None
    return (usage or {}).get(count) or 0


def was_cut(request: Any, body: Any) -> bool:
    """Whether the server dropped a part of the request with no error. No word takes less than one token."""
    read = tokens_in(body, "prompt_tokens")
    messages = request.get("messages", []) if isinstance(request, dict) else []
    texts = (text_in(message.get("content")) for message in messages if isinstance(message, dict))
    return read >= SMALLEST_CONTEXT_TOKENS and read < sum(len(re.findall(r"\w+", text)) for text in texts)


def _whole_counts(usage: Json) -> Json:
    counts = dict(usage)
    for name, value in usage.items():
        if name.endswith("tokens"):
            number = decode(value)
            counts[name] = int(number) if type(number) in (int, float) and 0 <= number < 1e15 else None
        elif isinstance(value, dict):
            counts[name] = _whole_counts(value)
    return counts


def _delay_in(text: str) -> float:
    """Reads `"retryDelay": "3s"`, `"retry_after": 3` and "Please try again in 1m2.5s"."""
    asked = (DURATION.findall(delay) for delay in DELAY.findall(text.lower()))
    totals = (sum(float(number) * SECONDS_IN.get(unit, 1) for number, unit in parts) for parts in asked)
    return max(totals, default=0.0)
