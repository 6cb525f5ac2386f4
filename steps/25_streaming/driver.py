"""Runs in the worker: feeds chunks to `assemble`, and notes when each piece of text is shown."""

import json
import time
from collections.abc import Iterator
from typing import Any

from grader.api import Scene
from steps.harness import model_clients
from support.replies import Json
from transcripts import Transcript


class ConnectionLost(Exception):
    pass


def request(scene: Scene, request: Json) -> Json:
    sent = scene.load().stream_request(request)
    scene.record("returned", repr(sent))
    return {"sent": sent, "original": request}


def assemble(scene: Scene, chunks: list[Any], then_fail: bool = False) -> Any:
    def arriving() -> Iterator[Any]:
        for chunk in chunks:
            scene.record("chunk", json.dumps(chunk))
            yield chunk
        if then_fail:
            raise ConnectionLost

    reply = scene.load().assemble(arriving(), lambda text: scene.record("shown", repr(text), piece=text))
    scene.record("returned", repr(reply))
    return reply


def replay(scene: Scene, transcript: Transcript) -> Json:
    started = time.monotonic()

    def show(text: str) -> None:
        scene.record("shown", f"after {time.monotonic() - started:.1f} s: {text!r}")

    server = model_clients.SlowServer(scene, transcript["turns"])
    return model_clients.replay(scene, transcript, server, streaming=scene.load(), stream=True, on_text=show)
