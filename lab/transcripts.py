"""Given. Transcripts: what a server replied, turn by turn. fixtures/schema/transcript.json defines them."""

import contextlib
import functools
import json
import re
from pathlib import Path
from typing import Any

import jsonschema

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
FORMAT_VERSION = 2  # version 1 is the same, without streamed turns

Transcript = dict[str, Any]
Turn = dict[str, Any]


class TranscriptError(OSError):
    """A transcript is missing or cannot be read."""


def names() -> list[str]:
    return sorted(path.stem for path in FIXTURES.glob("*.json"))


@functools.cache
def load(name: str) -> Transcript:
    """Read a transcript, given its name in fixtures/ or the path of a file."""
    path = FIXTURES / f"{name}.json" if name in names() else Path(name)
    if not path.is_file():
        raise TranscriptError(f"There is no transcript {name!r}. There are: {', '.join(names())}.")
    schema = json.loads((FIXTURES / "schema" / "transcript.json").read_bytes())
    try:
        transcript: Transcript = json.loads(path.read_bytes())
        jsonschema.Draft202012Validator(schema).validate(transcript)
    except ValueError as error:
        raise TranscriptError(f"{path} is not JSON: {error}") from None
    except jsonschema.ValidationError as error:
        raise TranscriptError(f"{path} is not a transcript: {error.json_path}: {error.message}") from None
    return transcript


def message_of(turn: Turn) -> dict[str, Any] | None:
    """The assistant's message in a chat completions turn, if it has one."""
    body = turn.get("body")
    match body:
        case {"choices": [{"message": dict(message)}, *_]}:
            return message
    return None


def events_of(turn: Turn) -> list[Any]:
    """The events of a streamed turn: its "stream", or the JSON lines of a body that is a raw stream."""
    if "stream" in turn or not isinstance(turn.get("body"), str):
        return list(turn.get("stream", []))
    events = []
    for data in re.findall(r"^data:(.*)", turn["body"], re.MULTILINE):
        with contextlib.suppress(ValueError):
            events.append(json.loads(data))
    return events


def reasoning_of(message: dict[str, Any]) -> str:
    """Providers put a model's reasoning under one of two names."""
    return str(message.get("reasoning_content") or message.get("reasoning") or "")
