"""A tracer of the real OpenTelemetry SDK that keeps its spans, and that no OTEL_ variable changes."""

from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Tracer


def new_tracer() -> tuple[Tracer, InMemorySpanExporter, list[Any]]:
    """With it come what a collector would get, and every span that was started."""
    exporter, started = InMemorySpanExporter(), []

    class Keeping(SimpleSpanProcessor):
        def on_start(self, span: Any, parent_context: Any = None) -> None:
            started.append(span)

    provider = TracerProvider(ALWAYS_ON, Resource({}), shutdown_on_exit=False, span_limits=SpanLimits())
    provider.add_span_processor(Keeping(exporter))
    return provider.get_tracer("checks"), exporter, started
