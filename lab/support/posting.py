"""Sends one request to a model's server, in plain JSON. The SDK's typed streams hide too much."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import httpx2
import openai

from given import retry_after
from live import cannot_connect
from support.live_http import without_key
from support.replies import DONE, Failure, Json, Show, decode, error_in


class Refused(Exception):
    """The server replied with an error's status. `delay` is the wait that its headers ask for."""

    def __init__(self, status: int, body: Any, delay: float) -> None:
        self.status, self.body, self.delay = status, body, delay


def post(
    client: openai.OpenAI,
    path: str,
    request: Json,
    read_stream: Callable[[Iterator[Any], Show], Any] | None = None,
    show: Show | None = None,
) -> Any:
    """The reply's body, or what `read_stream` makes of its events. A field that is None is not sent."""
    body = {name: value for name, value in request.items() if value is not None}
    url = client.base_url.copy_with(userinfo=b"")
    try:
        response = client.post(
            path,
            body=body,
            cast_to=httpx2.Response,
            options={"follow_redirects": False},
            stream=bool(body.get("stream")),
        )
        with contextlib.closing(response):
            if read_stream and response.headers.get("content-type", "").startswith("text/event-stream"):
                return read_stream(_events_in(response, client.api_key), show or (lambda text: None))
            response.read()
        return decode(without_key(response.text, client.api_key))
    except openai.APIStatusError as error:
        reply = decode(without_key(error.response.text, client.api_key))
        raise Refused(error.status_code, reply, retry_after(error)) from None
    except (openai.APITimeoutError, httpx2.TimeoutException):
        raise Failure("retry", f"{url} did not reply in time.") from None
    except openai.APIConnectionError:
        raise Failure("retry", cannot_connect(url)) from None
    except httpx2.RequestError:
        raise Failure("retry", f"The connection to {url} broke during the reply.") from None


def _events_in(response: httpx2.Response, key: str) -> Iterator[Any]:
    for event in httpx2.EventSource(response):
        text = without_key(event.data, key)
        data = decode(text.strip())
        if event.event == "error":
            yield _error_event(error_in(data) or data or "no reason given")
        elif not data:  # a keep-alive, such as {}
            continue
        elif isinstance(data, dict) and data.get("error"):
            yield _error_event(data["error"])
        elif isinstance(data, dict) or data == DONE:
            yield data
        elif event.event == "message":  # skipping it could lose a piece of a call's arguments
            yield _error_event(error_in(data) or {"message": f"The stream has a damaged event: {text}"})


def _error_event(error: Any) -> Json:
    """Servers send an error in many forms. This one is both step 25's form and step 28's."""
    message = error.get("message") if isinstance(error, dict) else None
    return {"type": "error", "message": str(message or error), "error": error}
