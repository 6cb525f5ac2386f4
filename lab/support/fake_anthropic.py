"""The real anthropic SDK, with the network swapped for a transcript."""

from typing import Any

import anthropic

from support.apis import messages
from support.fake_server import FakeServer
from transcripts import Turn


class FakeMessagesServer(FakeServer):
    def refusal(self, request: dict[str, Any]) -> str | None:
        return messages.refusal(request, [content_of(turn) for turn in self.played])

    def client(self) -> anthropic.Anthropic:
        return anthropic.Anthropic(
            api_key="none", base_url="http://fake.invalid", max_retries=0, http_client=self.http_client()
        )


def content_of(turn: Turn) -> list[dict[str, Any]]:
    body = turn.get("body")
    return list(body.get("content") or []) if isinstance(body, dict) else []
