"""Step 35 in another style: spans that are started and ended by hand, with the status OK when they work."""

import json
from functools import reduce

from opentelemetry import context, trace


def traced(tracer, name, kind, facts, function, facts_of=lambda value: {}):
    span = tracer.start_span(name, kind=trace.SpanKind[kind])
    token = context.attach(trace.set_span_in_context(span))
    facts = {"gen_ai.operation.name": name.split()[0], **facts}
    try:
        value = function()
        facts.update(facts_of(value))
        return value
    except BaseException as error:
        facts["error.type"] = error.__class__.__name__
        raise
    finally:
        facts = {key: fact for key, fact in facts.items() if fact is not None}
        span.set_attributes(facts)
        span.set_status(trace.Status(trace.StatusCode["ERROR" if "error.type" in facts else "OK"]))
        context.detach(token)
        span.end()


def usage_of(reply):
    paths = {
        "input_tokens": "usage prompt_tokens",
        "output_tokens": "usage completion_tokens",
        "cache_read.input_tokens": "usage prompt_tokens_details cached_tokens",
    }
    return {
        f"gen_ai.usage.{name}": reduce(lambda value, key: (value or {}).get(key), path.split(), reply)
        for name, path in paths.items()
    }


class Telemetry:
    def __init__(self, tracer, record_content=False):
        self.tracer, self.content = tracer, lambda text: text if record_content else None

    def agent(self, name, run):
        return traced(self.tracer, "invoke_agent " + name, "INTERNAL", {"gen_ai.agent.name": name}, run)

    def chat(self, provider, model, send):
        facts = {"gen_ai.provider.name": provider, "gen_ai.request.model": model}
        return traced(self.tracer, "chat " + model, "CLIENT", facts, send, usage_of)

    def tool(self, call, execute):
        def about(result):
            try:
                json.loads(result)["error"]
                error = "tool_error"
            except (ValueError, TypeError, KeyError):
                error = None
            return {
                "error.type": error,
                "gen_ai.tool.call.result": self.content(result),
                "chars": len(result),
            }

        facts = {
            "gen_ai.tool.type": "function",
            "gen_ai.tool.name": call["name"],
            "gen_ai.tool.call.id": call["id"],
            "gen_ai.tool.call.arguments": self.content(call["arguments"]),
        }
        return traced(self.tracer, "execute_tool " + call["name"], "INTERNAL", facts, execute, about)
