"""Given. Where spans go: to the collector that the OTEL_ variables name, or to the terminal as a tree.

It needs the telemetry extra, so it is imported only when spans are asked for.
"""

import os
import sys
from collections.abc import Iterator

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter
from opentelemetry.trace import StatusCode, Tracer

from printing import say_styled, visible
from runtime import BadInput


def tracer_for(exporters: list[str], draws_tree: bool) -> Tracer:
    """The SDK reads the other variables itself, and sends what is left when the program ends."""
    provider = TracerProvider()
    for name in exporters:
        provider.add_span_processor(BatchSpanProcessor(_exporter(name)))
    if draws_tree:
        provider.add_span_processor(Tree())
    return provider.get_tracer("agent-lab")


def _exporter(name: str) -> ConsoleSpanExporter | OTLPSpanExporter:
    if name == "console":
        return ConsoleSpanExporter(out=sys.stderr)
    if name != "otlp":
        raise BadInput(f"OTEL_TRACES_EXPORTER may be otlp, console or none, and has {name!r}.")
    variables = ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
    protocol = next(filter(None, map(os.environ.get, variables)), "http/protobuf")
    if protocol != "http/protobuf":
        raise BadInput(f"Spans are sent as http/protobuf, and {variables[1]} asks for {protocol!r}.")
    return OTLPSpanExporter()


class Tree(SpanProcessor):
    """Draws a trace when its root ends."""

    def __init__(self) -> None:
        self._ended: list[ReadableSpan] = []

    def on_end(self, span: ReadableSpan) -> None:
        self._ended.append(span)
        if span.parent is None:
            say_styled("\n".join(self._lines(span, "  ")), "dim")
            self._ended.clear()

    def _lines(self, span: ReadableSpan, indent: str) -> Iterator[str]:
        facts = span.attributes or {}
        parts = [f"{((span.end_time or 0) - (span.start_time or 0)) / 1e6:,.0f} ms"]
        for kind in ("input", "output"):
            if (count := facts.get(f"gen_ai.usage.{kind}_tokens")) is not None:
                parts.append(f"{count} {kind} tokens")
        if span.status.status_code is StatusCode.ERROR:
            parts.append(f"failed: {facts.get('error.type')}")
        yield f"{indent}{visible(span.name)}  ({', '.join(parts)})"
        own_id = span.context and span.context.span_id
        children = [each for each in self._ended if each.parent and each.parent.span_id == own_id]
        for child in sorted(children, key=lambda each: each.start_time or 0):
            yield from self._lines(child, f"{indent}  ")
