"""A client for `Agent` that sends each request through steps 21, 25 and 28.

`Agent.call_model` still sees only `chat.completions.create`, completions and the SDK's exceptions, so its
retries from step 5 work on either API, streamed or not.
"""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletion

from given import retry_after
from support.replies import (
    DONE,
    OUTPUT_ITEMS,
    Failure,
    Json,
    Show,
    decode,
    error_in,
    first_choice,
    read_error,
    text_in,
)
from support.written_calls import starts_like_a_call

StreamReader = Callable[[Iterator[Any], Show], Any]

APIS = ("chat", "responses")
MIN_KEY_CHARS = 8  # a shorter key is a placeholder, and may be an ordinary word


@dataclass
class ModelClient:
    """`repair`, `streaming` and `responses` are the learner's modules.

    With `stream`, `on_text` gets the reply's text in pieces. After every request, `on_call` gets its latency
    in milliseconds, its tokens, and its failure or None.
    """

    client: openai.OpenAI
    repair: Any
    streaming: Any = None
    responses: Any = None
    stream: bool = False
    api: str = "chat"
    on_text: Show = lambda text: None
    on_call: Callable[[float, int, Failure | None], object] = lambda latency_ms, tokens, failure: None
    failure: Failure | None = field(default=None, init=False)  # of the latest request

    def __post_init__(self) -> None:
        if self.api not in APIS:
            raise ValueError(f"The API must be {' or '.join(APIS)}, not {self.api!r}.")
        self.chat = SimpleNamespace(completions=SimpleNamespace(create=self.create))
        self._url = self.client.base_url.copy_with(userinfo=b"")
        self._held_text: str | None = ""  # None once the reply's text is being shown

    def create(self, extra_body: Json | None = None, **fields: Any) -> ChatCompletion:
        request = {**fields, **(extra_body or {})}
        if not request.get("tools"):
            request.pop("tools", None)  # some servers refuse an empty list
        request["messages"] = self.repair.repair_history(request["messages"])
        started, body = time.perf_counter(), None
        self.failure, self._held_text = None, ""
        try:
            body = self._send(request)
            return self._completion(body, request)
        except Failure as failure:
            self.failure = Failure(failure.kind, self._without_key(failure.cause), failure.delay)
            raise self._error_for_agent(self.failure, failure.__cause__) from None
        finally:
            self.on_call((time.perf_counter() - started) * 1000, _tokens_in(body), self.failure)

    def _send(self, request: Json) -> Any:
        """The reply to a chat completions request, in that format, whichever API carries it."""
        if self.api == "responses":
            sent = self.responses.to_request(request)
            if "input" in sent:
                body = self._post(
                    "/responses", {**sent, "stream": self.stream}, self.responses.final_response
                )
                is_response = isinstance(body, dict) and "output" in body
                return self.responses.to_completion(body) if is_response else body
            logging.warning("Step 28's to_request gave no input, so this request uses chat completions.")
        sent = {**request, "messages": [_without_output_items(message) for message in request["messages"]]}
        if self.stream:
            return self._post(
                "/chat/completions", self.streaming.stream_request(sent), self.streaming.assemble
            )
        return self._post("/chat/completions", sent)

    def _post(self, path: str, request: Json, read_stream: StreamReader | None = None) -> Any:
        """Works with plain JSON, because the SDK's typed streams hide DONE and raise on an error chunk."""
        body = {name: value for name, value in request.items() if value is not None}
        try:
            response = self.client.post(
                path, body=body, cast_to=httpx2.Response, stream=bool(body.get("stream"))
            )
            with contextlib.closing(response):
                if read_stream and response.headers.get("content-type", "").startswith("text/event-stream"):
                    return read_stream(_events_in(response), self._show)
                response.read()
            return decode(response.text)
        except openai.APIStatusError as error:
            status, reply = error.status_code, decode(error.response.text)
            raise _too_long(status, reply) or self.repair.classify_error(status, reply) from error
        except (openai.APITimeoutError, httpx2.TimeoutException):
            raise Failure("retry", f"{self._url} did not reply in time.") from None
        except openai.APIConnectionError:
            raise Failure("retry", f"Cannot connect to {self._url}. Is the server running?") from None
        except httpx2.RequestError:
            raise Failure("retry", f"The connection to {self._url} broke during the reply.") from None

    def _completion(self, body: Any, request: Json) -> ChatCompletion:
        if error_in(body) and (failure := _too_long(200, body)):
            raise failure
        reply = self.repair.repair_reply(body, request)
        if not (message := first_choice(reply).get("message")):
            raise Failure("retry", read_error(200, body).cause)
        if self.stream and self._held_text is not None and (text := text_in(message.get("content"))):
            self.on_text(text)  # it was held back, or it was not streamed
        return ChatCompletion.construct(**reply)

    def _show(self, text: str) -> None:
        """Text that may be a written call is held back, until step 21 has decided what it is."""
        if self._held_text is not None:
            text = self._held_text + text
            self._held_text = text if starts_like_a_call(text) else None
        if text and self._held_text is None:
            self.on_text(text)

    def _without_key(self, text: str) -> str:
        """Some servers quote the key in their errors."""
        key = self.client.api_key
        return text.replace(key, "[key]") if len(key) >= MIN_KEY_CHARS else text

    def _error_for_agent(self, failure: Failure, original: BaseException | None) -> openai.APIStatusError:
        """The exception that makes step 5 do what the failure needs: wait and try again, or stop."""
        should_retry = failure.kind == "retry"
        status = original.status_code if isinstance(original, openai.APIStatusError) else None
        if status is None or should_retry != (status in (408, 429) or status >= 500):
            status = 503 if should_retry else 400
        headers = {"retry-after": str(max(failure.delay, retry_after(original)))}
        response = httpx2.Response(status, headers=headers, request=httpx2.Request("POST", self._url))
        usual_type = openai.InternalServerError if status >= 500 else openai.APIStatusError
        error_type = openai.RateLimitError if status == 429 else usual_type
        return error_type(failure.cause, response=response, body=failure.cause)


def _too_long(status: int, body: Any) -> Failure | None:
    """Found here, and not by step 21, so that step 22 works without that step."""
    error = read_error(status, body)
    return Failure("too_long", error.cause) if error.is_too_long else None


def _without_output_items(message: Json) -> Json:
    return {key: value for key, value in message.items() if key != OUTPUT_ITEMS}


def _events_in(response: httpx2.Response) -> Iterator[Any]:
    for event in httpx2.EventSource(response):
        data = decode(event.data.strip())
        if event.event == "error":
            yield _error_event(error_in(data) or data or "no reason given")
        elif isinstance(data, dict) and data.get("error"):
            yield _error_event(data["error"])
        elif isinstance(data, dict) or data == DONE:
            yield data
        elif data and event.event == "message":  # skipping it could lose a piece of a call's arguments
            yield _error_event(error_in(data) or {"message": f"The stream has a damaged event: {event.data}"})


def _error_event(error: Any) -> Json:
    """Servers send an error in many forms. This one is both step 25's form and step 28's."""
    message = error.get("message") if isinstance(error, dict) else None
    return {"type": "error", "message": str(message or error), "error": error}


def _tokens_in(body: Any) -> int:
    usage = body.get("usage") if isinstance(body, dict) else None
    return (usage.get("total_tokens") or 0) if isinstance(usage, dict) else 0
