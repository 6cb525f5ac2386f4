"""The real openai SDK, with the network swapped for a transcript.

Your code gets the SDK's own objects and exceptions, and needs no key:

    client = fake_client(transcripts.load("loop")["turns"])
"""

from typing import Any

import openai

from support.apis import chat
from support.fake_server import FakeServer
from transcripts import Turn, message_of


class FakeChatServer(FakeServer):
    def refusal(self, request: dict[str, Any]) -> str | None:
        sent = [message for turn in self.played if (message := message_of(turn))]
        return chat.refusal(request, sent)

    def client(self) -> openai.OpenAI:
        return openai.OpenAI(
            api_key="none", base_url="http://fake.invalid/v1", max_retries=0, http_client=self.http_client()
        )


def fake_client(turns: list[Turn]) -> openai.OpenAI:
    return FakeChatServer(turns).client()
