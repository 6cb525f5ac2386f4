"""Runs in the worker: gives the learner's code one request, response or stream."""

import json
from collections.abc import Iterator
from typing import Any

from grader.api import Scene
from steps.harness import model_clients
from steps.trial.assistant.player import play_day  # noqa: F401 - a scenario of the trial
from support.apis import chat
from support.replies import OUTPUT_ITEMS, Json, first_choice
from transcripts import Transcript


class ResponsesOnlyServer(model_clients.SlowServer):
    """It also refuses a request that has lost the reasoning of an earlier reply, as DeepSeek does."""

    def refusal(self, request: Json) -> str | None:
        if self.api is chat:
            return "this model reasons, so it takes tools only on the Responses API"
        if fault := super().refusal(request):
            return fault
        returned = sum(bool(item.get("encrypted_content")) for item in request["input"])
        replies = sum(
            message["role"] == "assistant" for message in self.api.conversation(request)["messages"]
        )
        return "the reasoning of an earlier reply is missing" if returned < replies else None


def completion(scene: Scene, response: Json) -> Any:
    scene.record("reply", json.dumps(response))
    reply = scene.load().to_completion(response)
    scene.record("returned", repr(reply))
    return reply


def stream(scene: Scene, events: list[Any]) -> Any:
    def arriving() -> Iterator[Any]:
        for event in events:
            scene.record("event", json.dumps(event))
            yield event

    response = scene.load().final_response(
        arriving(), lambda text: scene.record("shown", repr(text), piece=text)
    )
    scene.record("returned", repr(response))
    return response


def request(scene: Scene, request: Json) -> Json:
    """In the messages, a {"response": ...} first becomes the learner's own message for that response.

    Its other keys replace those of the message, as step 21 may. Each translation runs in a fresh copy of
    the learner's file, and the message goes through JSON, as it does in a saved session.
    """
    request["messages"] = [_message(scene, **m) if "response" in m else m for m in request["messages"]]
    before = json.dumps(request)
    sent = scene.load().to_request(request)
    scene.record("sent", repr(sent))
    return {"sent": sent, "is_unchanged": json.dumps(request, default=repr) == before}


def replay(scene: Scene, transcript: Transcript) -> Json:
    server = ResponsesOnlyServer(scene, transcript["turns"], refuse_with_400=True)
    return model_clients.replay(scene, transcript, server, responses=scene.load())


def _message(scene: Scene, response: Json, **changes: Any) -> Any:
    message = first_choice(completion(scene, response)).get("message") or {}
    kept = {key: message[key] for key in ("role", "content", "tool_calls", OUTPUT_ITEMS) if key in message}
    return json.loads(json.dumps({**kept, **changes}))
