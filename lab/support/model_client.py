"""A client for `Agent` that sends each request through steps 21, 25 and 28.

`Agent.call_model` still sees only `chat.completions.create`, completions and the SDK's exceptions, so its
retries from step 5 work on either API, streamed or not.
"""

import contextlib
import logging
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletion

from given import retry_after
from support.replies import DONE, OUTPUT_ITEMS, Failure, Json, Show, decode, first_choice, read_error, text_in

APIS = ("chat", "responses")
CHAT_PATH, RESPONSES_PATH = "/chat/completions", "/responses"
# Providers have no common code for a request that is too long, so this lists their words.
TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) (is )?too long|input token count"
    r"|too large for model|maximum prompt length|request[ _]too[ _]large",
    re.IGNORECASE,
)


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

    def create(self, extra_body: Json | None = None, **fields: Any) -> ChatCompletion:
        request = {**fields, **(extra_body or {})}
        if not request.get("tools"):
            request.pop("tools", None)  # some servers refuse an empty list
        request["messages"] = self.repair.repair_history(request["messages"])
        started, body = time.perf_counter(), None
        self.failure, self._has_shown = None, False
        try:
            body = self._exchange(request)
            reply = self.repair.repair_reply(body, request)
            if not (message := first_choice(reply).get("message")):
                raise Failure("retry", f"The reply has no message: {read_error(200, body).message}")
            if self.stream and not self._has_shown:  # the server, or the stub of step 25, did not stream
                self._show(text_in(message.get("content")))
            return ChatCompletion.construct(**reply)
        except (Failure, openai.APIStatusError, openai.APIConnectionError, httpx2.RequestError) as error:
            self.failure = self._failure_for(error)
            raise self._error_for_agent(self.failure, error) from None
        finally:
            self.on_call((time.perf_counter() - started) * 1000, _tokens_in(body), self.failure)

    def _exchange(self, request: Json) -> Any:
        """The reply to a chat completions request, as a chat completions body."""
        if self.api == "responses":
            translated = self.responses.to_request(request)
            if "input" in translated:
                sent = {**translated, "stream": True} if self.stream else translated
                body = self._post(RESPONSES_PATH, sent, self.responses.final_response)
                is_response = isinstance(body, dict) and "output" in body
                return self.responses.to_completion(body) if is_response else body
            logging.warning("Step 28's to_request gave no input, so this request uses chat completions.")
        messages = [
            {k: v for k, v in message.items() if k != OUTPUT_ITEMS} for message in request["messages"]
        ]
        sent = {**request, "messages": messages}
        if not self.stream:
            return self._post(CHAT_PATH, sent)
        return self._post(CHAT_PATH, self.streaming.stream_request(sent), self.streaming.assemble)

    def _post(
        self, path: str, body: Json, read_stream: Callable[[Iterator[Any], Show], Any] | None = None
    ) -> Any:
        """Posts plain JSON, because the SDK's typed streams hide [DONE] and raise on an error chunk."""
        body = {name: value for name, value in body.items() if value is not None}
        response = self.client.post(path, body=body, cast_to=httpx2.Response, stream=bool(body.get("stream")))
        with contextlib.closing(response):
            if read_stream and response.headers.get("content-type", "").startswith("text/event-stream"):
                return read_stream(_events_in(response), self._show)
            response.read()
        return decode(response.text)

    def _show(self, text: str) -> None:
        if text:
            self._has_shown = True
            self.on_text(text)

    def _failure_for(self, error: Exception) -> Failure:
        if isinstance(error, Failure):
            failure = error
        elif isinstance(error, openai.APIStatusError):
            failure = self.repair.classify_error(error.status_code, decode(error.response.text))
        elif isinstance(error, openai.APITimeoutError | httpx2.TimeoutException):
            failure = Failure("retry", f"{self._url()} did not reply in time.")
        elif isinstance(error, openai.APIConnectionError):
            failure = Failure("retry", f"Cannot connect to {self._url()}. Is the server running?")
        else:
            failure = Failure("retry", f"The connection to {self._url()} broke during the reply.")
        status = error.status_code if isinstance(error, openai.APIStatusError) else None
        is_too_long = status == 413 or (
            status != 429 and failure.kind != "cut_off" and TOO_LONG.search(failure.cause)
        )
        key = self.client.api_key  # some servers quote it; a short one is a placeholder, and may be a word
        cause = failure.cause.replace(key, "[key]") if len(key) >= 8 else failure.cause
        return Failure("too_long" if is_too_long else failure.kind, cause, failure.delay)

    def _error_for_agent(self, failure: Failure, error: Exception) -> openai.APIStatusError:
        """The exception that makes step 5 do what the failure needs: wait and try again, or stop."""
        status = error.status_code if isinstance(error, openai.APIStatusError) else None
        if status is None or (status in (408, 429) or status >= 500) != (failure.kind == "retry"):
            status = 503 if failure.kind == "retry" else 400
        headers = {"retry-after": str(max(failure.delay, retry_after(error)))}
        response = httpx2.Response(status, headers=headers, request=httpx2.Request("POST", self._url()))
        usual = openai.InternalServerError if status >= 500 else openai.APIStatusError
        error_type = openai.RateLimitError if status == 429 else usual
        return error_type(failure.cause, response=response, body=failure.cause)

    def _url(self) -> httpx2.URL:
        return self.client.base_url.copy_with(userinfo=b"")


def _events_in(response: httpx2.Response) -> Iterator[Any]:
    for event in httpx2.EventSource(response):
        if event.data.strip() == DONE:
            yield DONE
        elif isinstance(data := decode(event.data), dict):
            yield {"error": data} if event.event == "error" and not data.keys() & {"error", "type"} else data
        elif event.data.strip():
            yield {"error": {"message": f"The stream has an event that is not a JSON object: {event.data}"}}


def _tokens_in(body: Any) -> int:
    usage = body.get("usage") if isinstance(body, dict) else None
    return (usage.get("total_tokens") or 0) if isinstance(usage, dict) else 0
