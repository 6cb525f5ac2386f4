"""Runs in the worker: the server and the replay that steps 21, 25 and 28 share."""

import json
import logging
from types import SimpleNamespace
from typing import Any

from fake_client import FakeChatServer
from grader.api import Scene
from steps.harness.agents import describe_result, load_agent
from steps.harness.servers import describe_turn
from steps.harness.watching import watched_tool
from support.fake_server import Model
from support.model_client import ModelClient
from support.replies import Failure, first_choice, read_error
from transcripts import Transcript, Turn

SECONDS_PER_EVENT = 0.25


def _classify_by_status(status: int, body: Any) -> Failure:
    is_temporary = status in (408, 429) or status >= 500
    return Failure("retry" if is_temporary else "stop", read_error(status, body).cause)


NO_REPAIR = SimpleNamespace(
    classify_error=_classify_by_status,
    repair_history=lambda messages: messages,
    repair_reply=lambda body, request: body,
)


class SlowServer(FakeChatServer):
    """Records each reply, and takes as long to write a whole reply as to stream it."""

    def __init__(self, scene: Scene, turns: Model, **options: Any) -> None:
        super().__init__(
            turns, lambda kind, text: scene.fail(text) if kind == "complaint" else None, **options
        )
        self.scene = scene

    def next_turn(self, request: dict[str, Any]) -> Turn:
        last = (request.get("messages") or [{}])[-1]
        result = f", with the result {last['content']}" if last.get("role") == "tool" else ""
        self.scene.record("sent", f"request {len(self.requests) + 1} to {self.api.PATH}{result}")
        turn = super().next_turn(request)
        if request.get("stream") and "stream" in turn:
            self.scene.record("reply", "a stream")
        else:
            self.scene.clock.advance(SECONDS_PER_EVENT * len(turn.get("stream", [])))
            self.scene.record("reply", describe_turn(turn))
        return turn

    def send_event(self, event: Any) -> bytes:
        self.scene.clock.advance(SECONDS_PER_EVENT)
        for piece in (first_choice(event).get("delta") or {}).get("tool_calls") or []:
            self.scene.record("chunk", json.dumps(piece))
        return super().send_event(event)


def replay(scene: Scene, transcript: Transcript, server: SlowServer, **parts: Any) -> dict[str, Any]:
    """Run the learner's Agent with one step. `parts` are arguments of ModelClient, that step among them."""
    scene.patch(logging, "warning", lambda text: scene.record("note", text))

    def on_call(latency_ms: float, tokens: int, failure: Failure | None) -> None:
        if failure:
            scene.record("failed", f"{failure.kind}: {failure.cause}")

    client = ModelClient(server.client(), on_call=on_call, **{"repair": NO_REPAIR, **parts})
    agent = load_agent(scene, None).Agent(client, **transcript.get("settings", {}))
    agent.log = agent.trace = lambda _: None  # they would repeat what is recorded here
    agent.registry = {name: watched_tool(scene, name, tool) for name, tool in agent.registry.items()}
    return describe_result(scene, agent.run(transcript["question"]))
