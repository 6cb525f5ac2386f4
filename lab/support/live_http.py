"""The HTTP client for a real model's server. It keeps the promises that the SDK's own does not.

The time-out is for the whole reply. No other host is contacted. No reply holds the key.
"""

import ipaddress
import json
import queue
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

import httpx2

from support.refusals import Refusals
from support.replies import WAS_CUT, decode, read_error, was_cut, with_whole_counts
from transcripts import Turn

BODY_HEADERS = ("content-encoding", "content-length", "transfer-encoding")
MIN_KEY_CHARS = 8  # a shorter key is a placeholder, such as "none", and may be an ordinary word
MAX_REDIRECTS = 5


def without_key(text: str, key: str) -> str:
    """Some servers quote the key in their errors, and errors end up in logs."""
    for form in (key, key.replace("/", "\\/")) if len(key) >= MIN_KEY_CHARS else ():
        text = text.replace(form, "[key]")
    return text


def origin(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def is_on_this_machine(url: httpx2.URL) -> bool:
    try:
        address = ipaddress.ip_address(url.host)
    except ValueError:
        return url.host == "localhost" or url.host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def past_the_proxy(url: httpx2.URL) -> dict[str, Any]:
    """`mounts` for a client. A proxy cannot reach this machine's own servers."""
    host = f"[{url.host}]" if ":" in url.host else url.host
    return {f"all://{host}": None} if is_on_this_machine(url) else {}


class LiveHttpClient(httpx2.Client):
    """It keeps each reply as a transcript turn, so that we can name an error that `call_model` hides."""

    def __init__(self, url: httpx2.URL, key: str, seconds: float) -> None:
        super().__init__(timeout=seconds, mounts=past_the_proxy(url))
        self.key, self.seconds, self.refusals = key, seconds, Refusals()
        self.turns: list[Turn] = []
        self.model = ""  # that the latest request named
        self._too_large: tuple[bytes, httpx2.Response] | None = None

    def send(self, request: httpx2.Request, *, stream: bool = False, **options: Any) -> httpx2.Response:
        try:
            response = self._send_what_is_accepted(request)
            if stream and response.is_success and "event-stream" in response.headers.get("content-type", ""):
                self.turns.append({"status": response.status_code, "stream": []})
                return response  # the caller reads it as it arrives
            response.read()
        except httpx2.TransportError as error:
            self.turns.append(
                {"failure": "timeout" if isinstance(error, httpx2.ReadTimeout) else "connection"}
            )
            raise
        body = decode(response.text)
        if was_cut(decode(request.read().decode(errors="replace")), body):
            body = {"error": {"code": "context_length_exceeded", "message": WAS_CUT}}
            response = httpx2.Response(400, json=body, request=request)
        elif with_whole_counts(body) != body:
            body = with_whole_counts(body)
            response = _like(response, json.dumps(body).encode())
        self.turns.append({"status": response.status_code, "body": body})
        return response

    def _send_what_is_accepted(self, request: httpx2.Request) -> httpx2.Response:
        if self._too_large and self._too_large[0] == request.read():  # waiting cannot make it smaller
            return self._too_large[1]
        fields = decode(request.read().decode(errors="replace"))
        if not isinstance(fields, dict):
            return self._follow(request)
        self.model = str(fields.get("model"))
        headers = {name: value for name, value in request.headers.items() if name not in BODY_HEADERS}
        while True:
            sent = self.refusals.applied(fields)
            content = request.content if sent == fields else json.dumps(sent).encode()
            response = self._follow(self.build_request("POST", request.url, headers=headers, content=content))
            if response.status_code not in (400, 422, 429):
                return response
            body = decode(response.read().decode(errors="replace"))
            if response.status_code == 429 and read_error(429, body).is_too_long:
                self._too_large = request.content, response
            if response.status_code == 429 or not self.refusals.learn(sent, body):
                return response

    def _follow(self, request: httpx2.Request) -> httpx2.Response:
        """A redirect is followed only within the same server."""
        deadline = time.monotonic() + self.seconds
        for _ in range(MAX_REDIRECTS):
            parts = _until(deadline, self._exchange(request))
            head = next(parts)
            if head.next_request is None:
                return _like(head, _Body(parts))
            parts.close()
            target = head.next_request.url
            if origin(target) != origin(request.url):
                break
            request = head.next_request
        where = target.copy_with(userinfo=b"", query=None)
        message = f"It redirects to {where}. That was not followed: if you trust it, make it the endpoint."
        error = {"error": {"message": without_key(message, self.key)}}
        return httpx2.Response(head.status_code, json=error, request=request)

    def _exchange(self, request: httpx2.Request) -> Generator[Any, None, None]:
        """The response, and then its body in whole lines, so that a key is never cut in two."""
        with closing(super().send(request, stream=True, follow_redirects=False)) as response:
            yield response
            pending = ""
            for piece in response.iter_bytes():
                pending += piece.decode("latin-1")
                end = max(pending.rfind("\n"), pending.rfind("\r")) + 1
                yield without_key(pending[:end], self.key).encode("latin-1")
                pending = pending[end:]
            yield without_key(pending, self.key).encode("latin-1")


class _Body(httpx2.SyncByteStream):
    def __init__(self, pieces: Generator[bytes, None, None]) -> None:
        self.pieces = pieces

    def __iter__(self) -> Iterator[bytes]:
        return self.pieces

    def close(self) -> None:
        self.pieces.close()


def _like(response: httpx2.Response, body: bytes | _Body) -> httpx2.Response:
    headers = [
        (name, value) for name, value in response.headers.raw if name.lower().decode() not in BODY_HEADERS
    ]
    content: dict[str, Any] = {"content": body} if isinstance(body, bytes) else {"stream": body}
    return httpx2.Response(response.status_code, headers=headers, request=response.request, **content)


def _until(deadline: float, source: Generator[Any, None, None]) -> Generator[Any, None, None]:
    """The items of `source`, which a thread fetches. A socket's own time-out starts afresh with each byte."""
    items: queue.Queue[Any] = queue.Queue()
    given_up, end = threading.Event(), object()

    def fetch() -> None:
        with closing(source):
            try:
                for item in source:
                    items.put(item)
                    if given_up.is_set():
                        return
                items.put(end)
            except Exception as error:
                items.put(error)

    threading.Thread(target=fetch, daemon=True).start()
    try:
        while (left := deadline - time.monotonic()) > 0:
            item = items.get(timeout=left)
            if item is end:
                return
            if isinstance(item, Exception):
                raise item
            yield item
    except queue.Empty:
        pass
    finally:
        given_up.set()
    raise httpx2.ReadTimeout("The whole reply did not come in time.")
