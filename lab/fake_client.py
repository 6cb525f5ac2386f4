"""Given. The real openai SDK, connected to a fake server in place of the network.

Your code gets the SDK's own objects and exceptions, and needs no key. The model is a list of turns:

    client = fake_client(transcripts.load("loop")["turns"])

or a function from the request to a turn:

    client = fake_client(lambda request: text_turn(f"You said: {request['messages'][-1]['content']}"))

Either one also answers `stream=True` and `client.responses.create`.
"""

import json
from typing import Any

import openai

from support.fake_server import FakeServer, Model
from transcripts import Turn


class FakeChatServer(FakeServer):
    def client(self) -> openai.OpenAI:
        return openai.OpenAI(
            api_key="none", base_url="http://fake.invalid/v1/", max_retries=0, http_client=self.http_client()
        )


def fake_client(turns: Model) -> openai.OpenAI:
    return FakeChatServer(turns).client()


def text_turn(text: str) -> Turn:
    """A turn in which the model answers."""
    return _turn({"content": text}, "stop")


def call_turn(name: str, arguments: dict[str, Any], call_id: str = "call_1") -> Turn:
    """A turn in which the model calls one tool."""
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return _turn({"content": None, "tool_calls": [call]}, "tool_calls")


def _turn(message: dict[str, Any], finish_reason: str) -> Turn:
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", **message}}
    return {"status": 200, "body": {"choices": [choice]}}
