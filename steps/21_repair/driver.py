"""Runs in the worker: gives the learner's code one body, or one history."""

import json
from typing import Any

from grader.api import Scene
from steps.harness import model_clients
from steps.trial.assistant.player import play_day  # noqa: F401 - a scenario of the trial
from support.replies import Failure, Json
from transcripts import Transcript


def classify(scene: Scene, status: int, body: Any) -> Json:
    scene.record("reply", f"status {status}, {json.dumps(body)}")
    failure = scene.load().classify_error(status, body)
    if not isinstance(failure, Failure):
        scene.fail(f"classify_error must return a Failure, and it returned {failure!r:.80}.")
        return {}
    return _described(scene, failure)


def history(scene: Scene, messages: list[Json]) -> Json:
    scene.record("given", json.dumps(messages))
    sent = scene.load().repair_history(messages)
    scene.record("returned", repr(sent))
    return {"sent": sent, "original": messages}


def repair(scene: Scene, body: Any, request: Json) -> Json:
    scene.record("reply", json.dumps(body))
    try:
        reply = scene.load().repair_reply(body, request)
    except Failure as failure:
        return _described(scene, failure)
    scene.record("returned", repr(reply))
    return {"reply": reply}


def replay(scene: Scene, transcript: Transcript) -> Json:
    server = model_clients.SlowServer(scene, transcript["turns"])
    return model_clients.replay(scene, transcript, server, repair=scene.load())


def _described(scene: Scene, failure: Failure) -> Json:
    scene.record("failed", f"{failure.kind}: {failure.cause}")
    return {"kind": failure.kind, "cause": failure.cause, "delay": failure.delay}
