"""Runs in the worker: gives the learner's code the chunks of one stream."""

import json
import time
from collections.abc import Iterator
from typing import Any

from grader.api import Scene
from steps.harness import model_clients
from steps.trial.assistant.player import play_day  # noqa: F401 - a scenario of the trial
from support.replies import Json
from transcripts import Transcript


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
