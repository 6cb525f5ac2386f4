"""A stand-in for a model server: it checks each request as the real API would, then plays a turn."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import httpx2

from support.apis import Api, Json, Unsupported, chat, messages, responses
from transcripts import Turn

Model = list[Turn] | Callable[[Json], Turn]
APIS: tuple[Api, ...] = (chat, messages, responses)
CHARACTERS_PER_TOKEN = 4


class FakeServerError(BaseException):
    """A mistake that the fake server caught. It is not an Exception, so that a retry cannot hide it."""


class FakeServer:
    api: Api = chat  # the API of the latest request, chosen by its path

    def __init__(
        self,
        turns: Model,
        on_event: Callable[[str, Any], None] | None = None,
        *,
        context_limit: int | None = None,
        refuse_with_400: bool = False,
    ) -> None:
        """`turns` is a list to play in order, or a function from a chat completions request to a turn.

        A chat completions turn can also be requested as a stream, or on the Responses API. A request
        above `context_limit` tokens gets a 400. Any other bad request raises FakeServerError, or gets a
        400 if `refuse_with_400` is set. `on_event` is told of each "request", "reply" and "complaint".
        """
        self.turns = turns
        self.on_event = on_event or (lambda kind, detail: None)
        self.context_limit, self.refuse_with_400 = context_limit, refuse_with_400
        self.requests: list[Json] = []
        self.complaints: list[str] = []
        self.played: list[Turn] = []
        self._sent: list[Turn] = []  # the played turns, each in the format of the API that sent it
        self._turns_used = 0

    def http_client(self) -> httpx2.Client:
        return httpx2.Client(transport=httpx2.MockTransport(self.handle))

    def handle(self, request: httpx2.Request) -> httpx2.Response:
        try:
            self.api = _api_for(request)
            body = json.loads(request.content)
            return self._response(self._translate(self.next_turn(body), body), body)
        except Unsupported as error:
            self.complain(f"The fake server cannot {error}.")

    def next_turn(self, request: Json) -> Turn:
        self.requests.append(request)
        self.on_event("request", request)
        turn = self._rejection(request) or self._ask_model(request)
        self.played.append(turn)
        self._sent.append(self._translate(turn, request))
        self.on_event("reply", turn)
        return turn

    def refusal(self, request: Json) -> str | None:
        """Why the real API would refuse this request, or None."""
        return self.api.refusal(request, self._sent)

    def send_event(self, event: Any) -> bytes:
        """One event of a stream. This is called only when the client is ready to read the event."""
        if isinstance(event, str):
            return f"data: {event}\n\n".encode()
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n".encode()

    def complain(self, text: str) -> NoReturn:
        self.complaints.append(text)
        self.on_event("complaint", text)
        raise FakeServerError(text)

    def _rejection(self, request: Json) -> Turn | None:
        if fault := self.refusal(request):
            complaint = f"A real server refuses request {len(self.requests)} with a 400: {fault}."
            if not self.refuse_with_400:
                self.complain(complaint)
            self.complaints.append(complaint)
            return {"status": 400, "body": self.api.error(fault, None)}
        if self.context_limit and (size := count_tokens(self.api.conversation(request))) > self.context_limit:
            text = f"The maximum context length is {self.context_limit} tokens, and this request has {size}."
            return {"status": 400, "body": self.api.error(text, "context_length_exceeded")}
        return None

    def _ask_model(self, request: Json) -> Turn:
        if callable(self.turns):
            return self.turns(self.api.conversation(request))
        if self._turns_used == len(self.turns):
            self.complain(
                f"The transcript has run out. Your code made request {len(self.requests)}, and should "
                f"have stopped by request {len(self.played)}."
            )
        self._turns_used += 1
        return self.turns[self._turns_used - 1]

    def _translate(self, turn: Turn, request: Json) -> Turn:
        return {**turn, "body": self.api.body(turn["body"], request)} if _is_success(turn) else turn

    def _response(self, turn: Turn, request: Json) -> httpx2.Response:
        if request.get("stream") and "stream" in turn:
            return self._stream(turn, turn["stream"])
        if "failure" in turn:
            raise _network_error(turn)
        if "body" not in turn:
            raise Unsupported('answer without a stream, because this turn has a "stream" and no "body"')
        body = turn["body"]
        if isinstance(body, str):
            return httpx2.Response(turn["status"], headers=turn.get("headers"), text=body)
        if request.get("stream") and _is_success(turn):
            return self._stream(turn, self.api.events(body, request))
        headers = {"content-type": "application/json", **turn.get("headers", {})}
        return httpx2.Response(turn["status"], headers=headers, content=json.dumps(body))

    def _stream(self, turn: Turn, events: list[Any]) -> httpx2.Response:
        def content() -> Iterator[bytes]:
            yield from map(self.send_event, events)
            if "failure" in turn:
                raise _network_error(turn)

        headers = {"content-type": "text/event-stream", **turn.get("headers", {})}
        return httpx2.Response(turn["status"], headers=headers, content=content())


def count_tokens(request: Json) -> int:
    """The size of a chat completions request, as the fake counts it: its messages and tools as JSON."""
    text = json.dumps([request["messages"], request.get("tools") or []], ensure_ascii=False)
    return len(text) // CHARACTERS_PER_TOKEN


def _is_success(turn: Turn) -> bool:
    return turn.get("status") == 200 and isinstance(turn.get("body"), dict)


def _api_for(request: httpx2.Request) -> Api:
    for api in APIS:
        if request.method == "POST" and request.url.path.endswith(api.PATH):
            return api
    paths = ", ".join(api.PATH for api in APIS)
    raise Unsupported(f"answer {request.method} {request.url.path}. It answers a POST to {paths}")


def _network_error(turn: Turn) -> httpx2.TransportError:
    if turn["failure"] == "timeout":
        return httpx2.ReadTimeout("timed out")
    return (
        httpx2.ReadError("connection lost") if "stream" in turn else httpx2.ConnectError("connection refused")
    )
