"""The fake chat server as a scenario uses it: every request and reply becomes an event."""

import contextlib
import json
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from fake_client import FakeChatServer
from grader.api import Scene
from support.fake_server import Model
from tools import TOOL_SPECS
from transcripts import Turn, message_of, reasoning_of


class WatchedServer(FakeChatServer):
    def __init__(
        self, scene: Scene, turns: Model, *, strict: bool = True, seconds: float = 0, wire: bool = True
    ) -> None:
        """A server that is not `strict` notes a bad request and goes on, so each rule can be judged alone.

        With `wire`, events hold whole requests and replies. A turn's "facts" go into its event.
        """
        super().__init__(turns, self._log)
        self.scene, self.strict, self.seconds, self.wire = scene, strict, seconds, wire
        self._messages_seen = 0

    def forget(self) -> None:
        """The next request is the first of a new conversation."""
        self.requests, self.played, self._sent, self._messages_seen = [], [], [], 0

    def refusal(self, request: dict[str, Any]) -> str | None:
        fault = super().refusal(request)
        if fault and not self.strict:
            self.scene.record("server", f"a real server would refuse this with a 400: {fault}")
        return fault if self.strict else None

    def ask(self, messages: Any) -> Any:
        """A completion for a double to return: the SDK's own object, without the cost of its HTTP layers."""
        sent = json.dumps({"model": "scripted", "messages": messages, "tools": []}, default=_as_the_sdk_sends)
        body = json.dumps(self.next_turn(json.loads(sent))["body"])
        return ChatCompletion.construct(**json.loads(body))

    def _log(self, kind: str, detail: Any) -> None:
        if kind == "complaint":
            self.scene.fail(detail)
        elif kind == "request":
            self.scene.record_json(
                "sent",
                self._news_in(detail.get("messages") or detail.get("input")),
                {"request": detail} if self.wire else {},
            )
        else:
            self.scene.clock.advance(self.seconds)
            if reasoning := reasoning_of(message_of(detail) or {}):
                self.scene.record("reasoning", reasoning)
            turn = {key: value for key, value in detail.items() if key != "facts"}
            facts = {"tokens": _tokens_of(turn), "is_completion": message_of(turn) is not None}
            facts |= detail.get("facts", {}) | ({"turn": turn} if self.wire else {})
            self.scene.record_json("reply", describe_turn(turn), facts)

    def _news_in(self, messages: Any) -> str:
        messages = messages if isinstance(messages, list) else [messages]
        seen = self._messages_seen if self._messages_seen <= len(messages) else 0
        self._messages_seen = len(messages)
        heading = f"request {len(self.requests)}: {len(messages)} messages"
        if seen:
            heading += f", {len(messages) - seen} of them new"
        return "\n".join([heading, *map(_describe_message, messages[seen:])])


def describe_turn(turn: Turn) -> str:
    if "failure" in turn:
        return "a time-out" if turn["failure"] == "timeout" else "no connection"
    message = message_of(turn)
    if message is None:
        headers = "".join(f", {name}: {value}" for name, value in turn.get("headers", {}).items())
        return f"status {turn['status']}{headers}, {turn['body']}"
    lines = [str(message["content"])] if message.get("content") else []
    for call in message.get("tool_calls") or []:
        lines.append(f"{call.get('id')}: {call['function']['name']}({call['function'].get('arguments')})")
    return "\n".join([*lines, f"finish_reason: {turn['body']['choices'][0].get('finish_reason')!r}"])


def _tokens_of(turn: Turn) -> int:
    body = turn.get("body")
    usage = body.get("usage") if isinstance(body, dict) else None
    return int(usage.get("total_tokens") or 0) if isinstance(usage, dict) else 0


def _describe_message(message: Any) -> str:
    if not isinstance(message, dict) or "role" not in message:
        return repr(message)
    if message.get("role") == "tool":
        return f"tool ({message.get('tool_call_id')}): {message.get('content')}"
    if isinstance(calls := message.get("tool_calls"), list):
        return f"{message.get('role')}: its reply, with {len(calls)} call{'s' * (len(calls) != 1)}"
    return f"{message.get('role')}: {message.get('content')}"


def _as_the_sdk_sends(value: Any) -> Any:
    if not isinstance(value, openai.BaseModel):
        raise TypeError(f"a message holds a {type(value).__name__}, which cannot be sent as JSON")
    return value.to_dict(warnings=False)


def _warm_up() -> None:
    """The SDK builds much on first use. Done here, before the fork, every worker has it for nothing."""
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    usage = {"total_tokens": 1, "prompt_tokens_details": {}, "completion_tokens_details": {}}
    turn = {"status": 200, "body": {"choices": [{"message": message}], "usage": usage}}
    messages = [
        {"role": "user", "content": ""},
        message,
        {"role": "tool", "tool_call_id": "1", "content": ""},
    ]
    request: Any = {"model": "m", "messages": messages, "tools": TOOL_SPECS, "temperature": 0}
    odd_call = {"function": {"name": "f", "arguments": {}}, "extra_content": {}}
    odd_message = {"tool_calls": [odd_call, call]}
    odd: Any = {"choices": [{"finish_reason": "", "message": odd_message}], "usage": None}
    ChatCompletion.construct(**odd)
    turns: list[Turn] = [turn, {"status": 500, "body": {"error": {}}}, {"failure": "timeout"}]
    for each in turns * 3:
        client = FakeChatServer([each]).client()
        with contextlib.suppress(openai.APIError):
            client.chat.completions.create(**request).choices[0].message.to_dict(warnings=False)


_warm_up()
