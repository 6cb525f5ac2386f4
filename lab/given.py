"""Given. The `Result` of a run, and the helpers that agent.py imports."""

import json
import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from openai.types.chat import ChatCompletionMessage

MODEL = "gpt-5.4-mini"
SYSTEM = (
    "You work on the operations desk of Northwind, a wholesaler. Use the tools for every fact about an "
    "order and for all arithmetic. If a tool returns an error, read it, then correct the call or tell "
    "the user. Answer briefly."
)


@dataclass
class Result:
    """Everything about one run, filled in as the run goes."""

    question: str
    answer: str | None = None
    steps: int = 0
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    tokens: int = 0
    stopped_by: str | None = None  # or "max_steps", "max_tool_calls", "token_budget", "provider_error"
    duration_ms: float = 0.0
    messages: list[Any] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


def assistant_message(message: ChatCompletionMessage) -> dict[str, Any]:
    """The plain dict that the server sent, extra fields included, ready to be sent back."""
    sent = message.to_dict(warnings=False)
    if not sent.get("tool_calls"):
        sent.pop("tool_calls", None)  # some servers send an empty list, and others refuse one
    return sent


def text_of(message: ChatCompletionMessage) -> str:
    """The message's text, or "". Mistral's reasoning models send a list of parts in place of a string."""
    content: Any = message.content
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")


def retry_after(error: BaseException | None) -> float:
    """The seconds that the error's retry-after-ms or retry-after header asks for, or 0.0."""
    headers = getattr(getattr(error, "response", None), "headers", {})
    for header, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            seconds = float(headers.get(header, "")) / per_second
        except ValueError:
            continue
        if 0 < seconds < math.inf:
            return seconds
    return 0.0


def append_json_line(path: str | Path | None, record: dict[str, Any]) -> None:
    """Add one line of valid JSON to the file, if there is one. NaN and infinity become strings."""
    if path is not None:
        strict = json.loads(json.dumps(record, default=repr), parse_constant=str)
        with open(path, "a", encoding="utf-8", opener=for_owner_only) as file:
            file.write(json.dumps(strict) + "\n")


def for_owner_only(path: str, flags: int) -> int:
    """An `opener` for `open`: other users cannot read a file that it creates."""
    return os.open(path, flags, 0o600)


class NotWrittenYet(NotImplementedError):
    """What an unfinished stub raises."""


def todo(step: int) -> NotWrittenYet:
    return NotWrittenYet(f"Step {step} is not written yet. Its lesson: agentlab lesson {step}")
