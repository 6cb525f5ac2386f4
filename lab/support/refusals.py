"""Learns from a server's 400 what it will not take, and leaves that out of later requests."""

from typing import Any

from support.replies import Json, error_in, read_error


class Refusals:
    """It changes only what cannot change the answer's meaning. A refused temperature stays an error."""

    def __init__(self) -> None:
        self.fields: set[str] = set()
        self.expired: set[str] = set()  # encrypted reasoning that the server can no longer read

    def learn(self, request: Json, body: Any) -> bool:
        """Whether the request, which got this error, would now be sent differently."""
        error, fields = read_error(400, body), error_in(body)
        param = str(fields.get("param")) if isinstance(fields, dict) else ""
        words = f"{error.code} {error.message}".lower().replace("_", " ")
        if "max completion tokens" in words:
            self.fields.add("max_tokens")
        if param.startswith("include") or "'include'" in words or "encrypted content is not support" in words:
            self.fields.add("include")
        if param.startswith("stream_options") or "stream options" in words:
            self.fields.add("stream_options")
        if "encrypted content" in words and not ("include" in self.fields and "include" in request):
            self.expired.update(filter(None, map(_encrypted, _items_in(request))))
        return self.applied(request) != request

    def applied(self, request: Json) -> Json:
        sent = {name: value for name, value in request.items() if name not in self.fields}
        if "max_tokens" in self.fields and "max_tokens" in request:
            sent.setdefault("max_completion_tokens", request["max_tokens"])
        if any(_encrypted(item) in self.expired for item in _items_in(request)):
            # An item's id ties it to the reasoning that came before it, so the ids go too.
            kept = (item for item in _items_in(request) if _encrypted(item) not in self.expired)
            sent["input"] = [item if _encrypted(item) else _without_id(item) for item in kept]
        return sent


def _items_in(request: Json) -> list[Json]:
    return request["input"] if isinstance(request.get("input"), list) else []


def _encrypted(item: Json) -> str:
    return str(item.get("encrypted_content") or "")


def _without_id(item: Json) -> Json:
    return {name: value for name, value in item.items() if name != "id"}
