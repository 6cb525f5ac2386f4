"""Runs in the worker: plays a tree of work through the learner's Telemetry, on the real OpenTelemetry SDK."""

import contextvars
import json
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from opentelemetry import context, trace
from opentelemetry.sdk.trace import ReadableSpan

from grader.api import Scene
from steps.harness.spans import new_tracer
from steps.trial.autonomy.player import play_day  # noqa: F401 - a scenario of the trial

Json = dict[str, Any]
ERRORS = {error.__name__: error for error in (ValueError, TimeoutError, KeyError, KeyboardInterrupt)}
PATIENCE_SECONDS = 0.3


class Player:
    """A node has a "method" and its "arguments", and "returns" or "raises" ([a class's name, a message]).

    First it plays the nodes "inside" it in turn, and those "beside" each other in threads.
    """

    def __init__(self, telemetry: Any) -> None:
        self.telemetry = telemetry
        self.calls: list[Json] = []

    def play(self, node: Json, on_entry: Callable[[], None] = lambda: None) -> None:
        call: Json = {"arguments": node["arguments"], "runs": 0}
        self.calls.append(call)
        name, message = node.get("raises", ("ValueError", ""))
        planned = ERRORS[name](message)

        def function() -> Any:
            call["runs"] += 1
            call["current"] = _current()
            on_entry()
            for each in node.get("inside", []):
                self.play(each)
            if "beside" in node:
                self.play_in_threads(node["beside"])
            if "raises" in node:
                raise planned
            return json.loads(json.dumps(node["returns"]))

        try:
            call["returned"] = getattr(self.telemetry, node["method"])(*node["arguments"], function)
        except BaseException as error:
            if error is not planned:
                raise
            call["raised"] = name

    def play_in_threads(self, nodes: list[Json]) -> None:
        """Each thread starts when the one before it is inside its span, and stays there until the last is."""
        inside, leave = threading.Semaphore(0), threading.Event()

        def stay() -> None:
            inside.release()
            leave.wait(PATIENCE_SECONDS)

        with ThreadPoolExecutor(len(nodes)) as pool:
            futures = []
            for node in nodes:
                futures.append(pool.submit(contextvars.copy_context().run, self.play, node, stay))
                inside.acquire(timeout=PATIENCE_SECONDS)
            leave.set()
        for future in futures:
            future.result()


def play(scene: Scene, nodes: list[Json], **settings: bool) -> Json:
    tracer, _, started = new_tracer()
    player = Player(scene.load().Telemetry(tracer, **settings))
    token = context.attach(context.Context())  # so that a span which stays current harms no later scenario
    try:
        for node in nodes:
            player.play(node)
    finally:
        context.detach(token)
    described = [_describe(span, started) for span in started]
    for span in described:
        scene.record("span", f"{span['name']} under {span['parent']}: {span['status']}, {span['attributes']}")
    return {"spans": described, "calls": player.calls}


def _current() -> str | None:
    return getattr(trace.get_current_span(), "name", None)


def _describe(span: ReadableSpan, others: list[Any]) -> Json:
    parents = (other.name for other in others if span.parent and other.context.span_id == span.parent.span_id)
    return {
        "name": span.name,
        "kind": span.kind.name,
        "parent": next(parents, None),
        "ended": span.end_time is not None,
        "status": span.status.status_code.name,
        "attributes": dict(span.attributes or {}),
        "everything": span.to_json(indent=None),
    }
