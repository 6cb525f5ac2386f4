"""A module for each API that the fake server speaks. Each provides what `Api` lists."""

from typing import Any, Protocol

from transcripts import Turn

Json = dict[str, Any]


class Unsupported(Exception):
    """A real server could answer this request, but the fake cannot. The message says what it lacks."""


class Api(Protocol):
    PATH: str  # how the path of a request to this API ends

    def refusal(self, request: Json, sent: list[Turn]) -> str | None:
        """Why the real API would refuse the request, or None. `sent` holds the earlier turns, as sent."""

    def conversation(self, request: Json) -> Json:
        """The request as a model function receives it."""

    def body(self, reply: Json, request: Json) -> Json:
        """The body of a successful turn, in this API's format."""

    def events(self, reply: Json, request: Json) -> list[Any]:
        """A body in this API's format, as the events of a stream."""

    def error(self, message: str, code: str | None) -> Json:
        """The body of a 400."""


def openai_error(message: str, code: str | None) -> Json:
    return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": code}}


def pieces(text: str, size: int = 8) -> list[str]:
    """Text as a stream sends it: a few characters at a time."""
    return [text[start : start + size] for start in range(0, len(text), size)]
