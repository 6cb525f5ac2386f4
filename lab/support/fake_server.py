"""A stand-in for a model server: it checks each request, then gives the transcript's next turn."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NoReturn

import httpx2

from transcripts import Turn


class FakeServerError(BaseException):
    """A mistake that the fake server caught. It is no Exception, so that a retry cannot swallow it."""


class FakeServer(ABC):
    def __init__(self, turns: list[Turn], on_event: Callable[[str, Any], None] | None = None) -> None:
        """`on_event` hears of each "request", "reply" and "complaint"."""
        self.turns = turns
        self.on_event = on_event or (lambda kind, detail: None)
        self.requests: list[dict[str, Any]] = []
        self.complaints: list[str] = []
        self.played: list[Turn] = []

    @abstractmethod
    def refusal(self, request: dict[str, Any]) -> str | None:
        """Why the real API would refuse this request, or None."""

    def http_client(self) -> httpx2.Client:
        return httpx2.Client(transport=httpx2.MockTransport(self.handle))

    def next_turn(self, request: dict[str, Any]) -> Turn:
        self.requests.append(request)
        self.on_event("request", request)
        if fault := self.refusal(request):
            self.complain(f"A real server refuses request {len(self.requests)} with a 400: {fault}.")
        if len(self.played) == len(self.turns):
            self.complain(
                f"The transcript has run out. Your code made request {len(self.requests)}, and should "
                f"have stopped by request {len(self.turns)}."
            )

        turn = self.turns[len(self.played)]
        self.played.append(turn)
        self.on_event("reply", turn)
        return turn

    def handle(self, request: httpx2.Request) -> httpx2.Response:
        turn = self.next_turn(json.loads(request.content))
        if turn.get("failure") == "timeout":
            raise httpx2.ReadTimeout("timed out", request=request)
        if "failure" in turn:
            raise httpx2.ConnectError("connection refused", request=request)
        if isinstance(turn["body"], str):
            return httpx2.Response(turn["status"], headers=turn.get("headers"), text=turn["body"])
        headers = {"content-type": "application/json", **turn.get("headers", {})}
        return httpx2.Response(turn["status"], headers=headers, content=json.dumps(turn["body"]))

    def complain(self, text: str) -> NoReturn:
        self.complaints.append(text)
        self.on_event("complaint", text)
        raise FakeServerError(text)
