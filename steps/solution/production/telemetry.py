"""Your file, for step 35: report a run as a tree of OpenTelemetry spans.

The assistant does each piece of its work through one of these methods. The names are those of
OpenTelemetry's conventions for generative AI. You may add other attributes that hold no content, add
helpers, and import from the standard library and opentelemetry.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer

T = TypeVar("T")
Json = dict[str, Any]


class Telemetry:
    def __init__(self, tracer: Tracer, record_content: bool = False) -> None:
        self.tracer, self.record_content = tracer, record_content

    def agent(self, name: str, run: Callable[[], T]) -> T:
        """Step 35, telemetry: one run of an agent or a sub-agent.

        35.1 `agent`, `chat` and `tool` each call their function once, inside one new span of `self.tracer`,
            and return or raise what it does. The span has ended by then, even after KeyboardInterrupt.
            Its attribute gen_ai.operation.name is the first word of its name.

                method  the span's name       kind      other attributes
                agent   invoke_agent {name}   INTERNAL  gen_ai.agent.name
                chat    chat {model}          CLIENT    gen_ai.provider.name, gen_ai.request.model
                tool    execute_tool {name}   INTERNAL  gen_ai.tool.name, gen_ai.tool.call.id

        35.2 If the function raises an Exception, the span has the status ERROR, and the name of the
            exception's class as error.type. A tool's result that is a JSON object with the key "error"
            gives the status ERROR and the error.type "tool_error". Any other span has neither, also when
            a span inside it failed. Not graded: the status after KeyboardInterrupt.
        35.3 While the function runs, its span is OpenTelemetry's current span. So it is the parent of the
            spans that start there, also in other threads: the assistant runs each of several calls at the
            same time in a copy of the caller's `contextvars`. Afterwards the current span is as before.
        """
        with self.span("invoke_agent", name, SpanKind.INTERNAL, {"gen_ai.agent.name": name}):
            return run()

    def chat(self, provider: str, model: str, send: Callable[[], Json]) -> Json:
        """Step 35, usage: one request to a model. `send` returns a chat completion, as a dict.

        35.4 Copy these counts from the reply's "usage" to the span, also when they are 0. If a count, or
            a dict around it, is missing or None, leave its attribute out.

                gen_ai.usage.input_tokens             prompt_tokens
                gen_ai.usage.output_tokens            completion_tokens
                gen_ai.usage.cache_read.input_tokens  prompt_tokens_details.cached_tokens
        """
        attributes = {"gen_ai.provider.name": provider, "gen_ai.request.model": model}
        with self.span("chat", model, SpanKind.CLIENT, attributes) as span:
            reply = send()
            usage = reply.get("usage") or {}
            counts = {
                "input_tokens": usage.get("prompt_tokens"),
                "output_tokens": usage.get("completion_tokens"),
                "cache_read.input_tokens": (usage.get("prompt_tokens_details") or {}).get("cached_tokens"),
            }
            for name, count in counts.items():
                if count is not None:
                    span.set_attribute(f"gen_ai.usage.{name}", count)
            return reply

    def tool(self, call: Json, execute: Callable[[], str]) -> str:
        """Step 35, content: one call of a tool. `call` is a dict from step 1, with text in all three keys.

        35.5 *Content* is a call's arguments, a tool's result, a model's text, an agent's answer and an
            exception's message. Unless `self.record_content` is set, no part of a span has any: not its
            attributes, its events or its status.
        35.6 If it is set, a tool's span has the arguments as gen_ai.tool.call.arguments, even if the tool
            raises, and the result as gen_ai.tool.call.result. Both are the text as it is.
        """
        attributes = {"gen_ai.tool.name": call["name"], "gen_ai.tool.call.id": call["id"]}
        if self.record_content:
            attributes["gen_ai.tool.call.arguments"] = call["arguments"]
        with self.span("execute_tool", call["name"], SpanKind.INTERNAL, attributes) as span:
            result = execute()
            if self.record_content:
                span.set_attribute("gen_ai.tool.call.result", result)
            if is_error(result):
                mark_failed(span, "tool_error")
            return result

    @contextmanager
    def span(self, operation: str, subject: str, kind: SpanKind, attributes: Json) -> Iterator[Span]:
        with self.tracer.start_as_current_span(
            f"{operation} {subject}",
            kind=kind,
            attributes={"gen_ai.operation.name": operation, **attributes},
            # By default the SDK records an exception's message, which may quote a customer or a key.
            record_exception=False,
            set_status_on_exception=False,
        ) as span:
            try:
                yield span
            except Exception as error:
                mark_failed(span, type(error).__name__)
                raise


def mark_failed(span: Span, error_type: str) -> None:
    span.set_status(StatusCode.ERROR)
    span.set_attribute("error.type", error_type)


def is_error(result: str) -> bool:
    try:
        value = json.loads(result)
    except ValueError:
        return False
    return isinstance(value, dict) and "error" in value
