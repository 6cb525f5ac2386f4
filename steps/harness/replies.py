"""Builds the turns that a fake server plays. Values come from the seed, so hard-coding fails."""

import json
import random
from typing import Any

import transcripts

Json = dict[str, Any]
ABSENT: Any = object()
WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "ivory", "larch", "maple")


def word(rng: random.Random) -> str:
    bits = rng.getrandbits(32)  # one draw, since a submission takes thousands of these
    return f"{WORDS[bits % len(WORDS)]}_{10_000 + bits % 90_000}"


def sentence(rng: random.Random) -> str:
    bits = rng.getrandbits(32)
    crate, boxes = WORDS[bits % len(WORDS)], WORDS[(bits >> 16) % len(WORDS)]
    return f"The {crate} crate holds {100 + bits % 900} {boxes} boxes."


def spec(name: str, parameters: Json | None = None) -> Json:
    return {
        "type": "function",
        "function": {"name": name, **({"parameters": parameters} if parameters else {})},
    }


def tool_call(rng: random.Random, **changes: Any) -> Json:
    """A call as a server sends it. `changes` sets its name, arguments or other fields; ABSENT drops one."""
    function = {"name": word(rng), "arguments": json.dumps({"item": word(rng)})}
    function.update({key: changes.pop(key) for key in ("name", "arguments") if key in changes})
    return _present(
        {"id": f"call_{word(rng)}", "type": "function", "function": _present(function), **changes}
    )


def parsed(call: Json) -> Json:
    return {
        "id": call["id"],
        "name": call["function"]["name"],
        "arguments": call["function"].get("arguments"),
    }


def reply(
    content: Any = None, calls: Any = ABSENT, *, finish: str | None = None, usage: Any = 10, **extra: Any
) -> Json:
    """A completion. `usage` is a total of tokens, or else the very value to send."""
    if finish is None:
        finish = "tool_calls" if calls and calls is not ABSENT else "stop"
    if isinstance(usage, int):
        usage = {"prompt_tokens": usage - 3, "completion_tokens": 3, "total_tokens": usage}
    message = _present({"role": "assistant", "content": content, "tool_calls": calls, **extra})
    choice = {"index": 0, "finish_reason": finish, "message": message}
    return {"status": 200, "body": _present({"choices": [choice], "usage": usage})}


def http_error(status: int, headers: dict[str, str] | None = None) -> Json:
    return {
        "status": status,
        "headers": headers or {},
        "body": {"error": {"message": "Something went wrong."}},
    }


def calls_in(turns: list[Json]) -> list[Json]:
    return [call for turn in turns for call in (transcripts.message_of(turn) or {}).get("tool_calls") or []]


def _present(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not ABSENT}
