"""Runs in the worker: single inputs for the checks, and faulty servers for the trial."""

import json
from typing import Any

from grader.api import Scene
from steps.harness import assistants, model_clients
from support.replies import Failure, Json, decode
from support.simulated_model import SimulatedModel
from transcripts import Transcript, Turn, message_of


class ParsingServer(model_clients.SlowServer):
    """Like vLLM, it parses the arguments of earlier calls."""

    def refusal(self, request: Json) -> str | None:
        for call in (call for message in request["messages"] for call in message.get("tool_calls") or []):
            if not isinstance(decode(call["function"].get("arguments")), dict):
                return f"the arguments of the call {call.get('id')!r} are not a JSON object"
        return super().refusal(request)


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


def work(scene: Scene, question: str, faults: list[Turn | None], odd_calls: bool = False) -> None:
    """The first requests get the `faults`. None, and the requests after them, go to the simulated model."""
    remaining, model = iter(faults), SimulatedModel()

    def answer(request: Json) -> Turn:
        turn = next(remaining, None) or model(request)
        for call in (message_of(turn) or {}).get("tool_calls", []) if odd_calls else []:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            call.update(id="", function={"name": f"{name}<|channel|>commentary", "arguments": arguments})
        return turn

    client = ParsingServer(scene, answer).client()
    assistants.ask(scene, assistants.start_assistant(scene, assistants.open_desk(scene), client), question)


def _described(scene: Scene, failure: Failure) -> Json:
    scene.record("failed", f"{failure.kind}: {failure.cause}")
    return {"kind": failure.kind, "cause": failure.cause, "delay": failure.delay}
