"""Runs in the worker: chunks for the checks, and a gateway that needs streams for the trial."""

import json
import time
from collections.abc import Iterator
from typing import Any

from grader.api import Scene
from steps.harness import assistants, model_clients
from support.replies import Json
from support.simulated_model import SimulatedModel
from transcripts import Transcript, Turn

GATEWAY_TIMEOUT = {"status": 504, "body": "The model sent nothing for 60 seconds."}


class ConnectionLost(Exception):
    pass


def request(scene: Scene, request: Json) -> Json:
    sent = scene.load().stream_request(request)
    scene.record("returned", repr(sent))
    return {"sent": sent, "original": request}


def assemble(
    scene: Scene, chunks: list[Any], then_fail: bool = False, earlier: list[Any] | None = None
) -> Any:
    """`earlier` is a stream that the same module reads first."""

    def arriving() -> Iterator[Any]:
        for chunk in chunks:
            scene.record("chunk", json.dumps(chunk))
            yield chunk
        if then_fail:
            raise ConnectionLost

    module = scene.load()
    if earlier:
        scene.record("earlier", repr(module.assemble(iter(earlier), lambda text: None)))
    reply = module.assemble(arriving(), lambda text: scene.record("shown", repr(text), piece=text))
    scene.record("returned", repr(reply))
    return reply


def replay(scene: Scene, transcript: Transcript) -> Json:
    started = time.monotonic()

    def show(text: str) -> None:
        scene.record("shown", f"after {time.monotonic() - started:.1f} s: {text!r}")

    server = model_clients.SlowServer(scene, transcript["turns"])
    return model_clients.replay(scene, transcript, server, streaming=scene.load(), show=show)


def work(scene: Scene, question: str, first_turns: list[Turn]) -> None:
    """The model is slow, and its gateway ends a request that stays silent, so only a stream gets through."""
    model = SimulatedModel()

    def answer(request: Json) -> Turn:
        if not request.get("stream"):
            return GATEWAY_TIMEOUT
        return first_turns.pop(0) if first_turns else model(request)

    def on_event(kind: str, text: str) -> None:
        if kind == "text":
            scene.record("shown", repr(text), piece=text)

    client, job = model_clients.SlowServer(scene, answer).client(), assistants.open_desk(scene)
    assistants.ask(
        scene, assistants.start_assistant(scene, job, client, stream=True, on_event=on_event), question
    )
