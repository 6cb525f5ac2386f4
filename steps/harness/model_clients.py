"""Runs in the worker: the server and the replay that steps 21, 25 and 28 share."""

import json
import logging
from types import SimpleNamespace
from typing import Any

from openai.types.chat import ChatCompletion

from fake_client import FakeChatServer
from grader.api import Scene
from runtime.models import Metered, Retrying, model_for
from steps.harness.agents import describe_result, load_agent
from steps.harness.servers import describe_turn
from steps.harness.watching import watched_tool
from support.fake_server import Model
from support.replies import Failure, Json, Show, first_choice, read_error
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


def replay(
    scene: Scene,
    transcript: Transcript,
    server: SlowServer,
    repair: Any = NO_REPAIR,
    streaming: Any = None,
    responses: Any = None,
    show: Show | None = None,
) -> dict[str, Any]:
    """Run the learner's Agent with one step between it and the server."""
    scene.patch(logging, "warning", lambda text: scene.record("note", text))

    def report(started_at: float, reply: Json | None, failure: Failure | None) -> None:
        if failure:
            scene.record("failed", f"{failure.kind}: {failure.cause}")

    api = "responses" if responses else "chat"
    model = Metered(model_for(server.client(), repair, streaming, responses, api, show), report)
    agent = on_model(load_agent(scene, None).Agent)(model, **transcript.get("settings", {}))
    agent.log = agent.trace = lambda _: None  # they would repeat what is recorded here
    agent.registry = {name: watched_tool(scene, name, tool) for name, tool in agent.registry.items()}
    return describe_result(scene, agent.run(transcript["question"]))


def on_model(agent_class: Any) -> Any:
    """A subclass of this Agent whose `client` is one of the runtime's Models."""

    class AgentOnModel(agent_class):  # type: ignore[misc]
        failure: Failure | None = None  # that ended the run

        def call_model(self, messages: list[Any]) -> ChatCompletion | None:
            tools = {"tools": self.specs} if self.specs else {}
            request = {"model": self.model, "messages": messages, **tools, **self.options}
            try:
                return ChatCompletion.construct(**Retrying(self.client, self.retries).complete(request))
            except Failure as failure:
                self.failure = failure
                return None

    return AgentOnModel
