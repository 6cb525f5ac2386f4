"""Gives the trial's requests to the real model that the environment names."""

import contextlib
import json
import os
import threading
from collections.abc import Callable

import openai

from given import MODEL
from grader.api import Scene
from live import Endpoint
from steps.trial.desk.day import Json
from transcripts import Turn, message_of

FATAL = (None, 401, 403, 404)  # statuses after which no task could be done; None is no connection


def model_name() -> str:
    return os.environ.get("AGENT_MODEL") or MODEL


def real_model(scene: Scene) -> Callable[[Json], Turn]:
    endpoint, note_wait = Endpoint(), scene.clock.on_sleep

    def really_wait(seconds: float) -> None:
        note_wait(seconds)
        threading.Event().wait(seconds)  # a real server does not share the virtual clock

    def answer(request: Json) -> Turn:
        with contextlib.suppress(openai.APIError, ValueError):  # the turn holds what went wrong
            endpoint.client.chat.completions.create(**{**request, "model": model_name()})
        turn = endpoint.turns()[-1]
        if turn.get("status") in FATAL:
            scene.record("endpoint", endpoint.trouble(model_name()) or "")
        return {**turn, "facts": {"is_live": True, "asked": _well_formed_calls(turn, len(scene.events))}}

    scene.clock.on_sleep = really_wait
    return answer


def _well_formed_calls(turn: Turn, serial: int) -> dict[str, list[str]]:
    asked = {}
    for index, call in enumerate((message_of(turn) or {}).get("tool_calls") or []):
        with contextlib.suppress(ValueError, TypeError, KeyError):
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            asked[f"{serial}.{index}"] = [name, json.dumps(json.loads(arguments))]
    return asked
