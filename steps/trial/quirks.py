"""Runs in the worker: what real models and servers do now and then. Each quirk wraps a model."""

import json
import time
from collections.abc import Callable
from typing import Any

from steps.harness.replies import http_error, reply
from support.simulated_model import ToolOutput
from transcripts import Turn, message_of

Json = dict[str, Any]
Model = Callable[[Json], Turn]


def reasoning(model: Model, _: bool) -> Model:
    """As DeepSeek and Gemini do: fields that must come back, "stop" beside calls, and sorted arguments."""

    def change(turn: Turn, message: Json) -> None:
        message["reasoning_content"] = "I should use a tool for each fact."
        turn["body"]["choices"][0]["finish_reason"] = "stop"
        for call in message.get("tool_calls", []):
            function = call["function"]
            function["arguments"] = json.dumps(json.loads(function["arguments"]), sort_keys=True)
            call["extra_content"] = {"google": {"thought_signature": f"signed-{call['id']}"}}

    return _changed(model, change)


def bare(model: Model, _: bool) -> Model:
    """As Gemini, Mistral and vLLM do: no ids, types or token totals, text beside calls, `tool_calls: []`."""

    def change(turn: Turn, message: Json) -> None:
        turn["body"]["usage"] = None if "tool_calls" in message else {"prompt_tokens": 100}
        for call in message.setdefault("tool_calls", []):
            call["id"], message["content"] = "", "Let me check."
            del call["type"]

    return _changed(model, change)


def garbled(model: Model, part: str) -> Model:
    """The first call has a wrong "name" or cut-off "json". The model corrects it only if it is told."""

    def answer(request: Json) -> Turn:
        outputs = [str(message["content"]) for message in request["messages"] if message["role"] == "tool"]
        if outputs and not ToolOutput(outputs[0]).failed:
            return reply(f"I could not find that out. The tool said: {outputs[0]:.100}")
        turn = model(request)
        for call in [] if outputs else (message_of(turn) or {}).get("tool_calls", []):
            function = call["function"]
            function.update(
                {"name": "get_order"} if part == "name" else {"arguments": function["arguments"][:-1]}
            )
        return turn

    return answer


def careless(model: Model, _: bool) -> Model:
    """The answer has a wrong amount."""

    def change(turn: Turn, message: Json) -> None:
        message["content"] = message.get("content") and message["content"].replace("$", "$1")

    return _changed(model, change)


def failures(model: Model, turns: list[Turn | None]) -> Model:
    """The first requests get these turns. None leaves a request to the model."""
    remaining = iter(turns)
    return lambda request: next(remaining, None) or model(request)


def rate_limit(model: Model, seconds: int) -> Model:
    """Every request gets a 429 until the wait that the first one was asked for is over."""
    first: list[float] = []

    def answer(request: Json) -> Turn:
        first[:] = first or [time.monotonic()]
        if time.monotonic() < first[0] + seconds - 0.01:
            return http_error(429, {"retry-after": str(seconds)})
        return model(request)

    return answer


def outage(model: Model, _: bool) -> Model:
    return failures(lambda request: http_error(503), [http_error(401)])


def _changed(model: Model, change: Callable[[Turn, Json], None]) -> Model:
    def answer(request: Json) -> Turn:
        turn = model(request)
        if message := message_of(turn):
            change(turn, message)
        return turn

    return answer


QUIRKS: dict[str, Callable[[Model, Any], Model]] = {
    quirk.__name__: quirk for quirk in (reasoning, bare, garbled, careless, failures, rate_limit, outage)
}
