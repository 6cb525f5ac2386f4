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
    reached its token limit. "too_long": the request does not fit in the model's context.
    """

    def __init__(self, kind: Kind, cause: str, delay: float = 0.0) -> None:
        super().__init__(cause)
        self.kind, self.cause, self.delay = kind, cause, delay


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
        """Whether the request did not fit in the model's context. A 429 may say so of a rate limit."""
        return self.status == 413 or (
            self.status != 429 and bool(TOO_LONG.search(f"{self.code} {self.message}"))
        )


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


def _delay_in(text: str) -> float:
    """Reads `"retryDelay": "3s"`, `"retry_after": 3` and "Please try again in 1m2.5s"."""
    asked = (DURATION.findall(delay) for delay in DELAY.findall(text.lower()))
    totals = (sum(float(number) * SECONDS_IN.get(unit, 1) for number, unit in parts) for parts in asked)
    return max(totals, default=0.0)
