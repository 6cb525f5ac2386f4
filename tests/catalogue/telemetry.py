"""Mistakes in step 35, in the form of tests/mistakes.py."""

MARK = "mark_failed(span, type(error).__name__)"
CURRENT = "self.tracer.start_as_current_span("
QUIET = "set_status_on_exception=False,"
ARGUMENTS = "if self.record_content:\n            attributes["
RESULT = "if self.record_content:\n                span"
IS_ERROR = 'return isinstance(value, dict) and "error" in value'

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "35.1": {
        "the name has no subject": ('f"{operation} {subject}"', "operation"),
        "a request is INTERNAL": ("SpanKind.CLIENT", "SpanKind.INTERNAL"),
        "the provider's old attribute": ('"gen_ai.provider.name": provider', '"gen_ai.system": provider'),
        "no operation": ('"gen_ai.operation.name": operation, ', ""),
        "an exception is swallowed": (f"{MARK}\n                raise", MARK),
        "the span ends only when all goes well": (QUIET, f"{QUIET} end_on_exit=False,", "yield span", "yield span\n                span.end()"),
        "Ctrl-C leaves the span open": (QUIET, f"{QUIET} end_on_exit=False,", "yield span", "yield span\n                span.end()", MARK, f"{MARK}\n                span.end()"),
        "the tool runs twice": ("            return result", "            return execute()"),
    },
    "35.2": {
        "no status": ("span.set_status(StatusCode.ERROR)", "pass"),
        "no error.type": ('span.set_attribute("error.type", error_type)', "pass"),
        "an error result is a success": ("if is_error(result):", "if False:"),
        "the word error is an error": ("if is_error(result):", 'if "error" in result:'),
        "a list that holds the word": (IS_ERROR, 'return isinstance(value, dict | list) and "error" in value'),
        "only an error that comes first": ("if is_error(result):", """if result.startswith('{"error"'):"""),
    },
    "35.3": {
        "the span is never current": (CURRENT, "self.tracer.start_span("),
        "every span is a root": (QUIET, f"{QUIET} context={{'new': 'tree'}},"),
        "one stack for all threads": ("import Span,", "import set_span_in_context, Span,", "tracer, record_content\n", "tracer, record_content\n        self.stack = []\n", QUIET, f"{QUIET} context=set_span_in_context(self.stack[-1]) if self.stack else None,", "yield span", "self.stack.append(span)\n                yield span", f"{MARK}\n                raise", f"{MARK}\n                raise\n            finally:\n                self.stack.pop()"),
    },
    "35.4": {
        "a count of 0 is left out": ("if count is not None:", "if count:"),
        "a missing count is 0": ('usage.get("completion_tokens")', 'usage.get("completion_tokens", 0)'),
        "the total for the input": ('usage.get("prompt_tokens")', 'usage.get("total_tokens")'),
        "details of None": ('(usage.get("prompt_tokens_details") or {})', 'usage.get("prompt_tokens_details", {})'),
    },
    "35.5": {
        "the SDK records the exception": ("record_exception=False,", ""),
        "the SDK puts the message in the status": (QUIET, ""),
        "arguments always": (ARGUMENTS, ARGUMENTS.replace("self.record_content", "True")),
        "results always": (RESULT, RESULT.replace("self.record_content", "True")),
        "a tool's error in the status": ('mark_failed(span, "tool_error")', 'mark_failed(span, "tool_error")\n                span.set_status(StatusCode.ERROR, result)'),
    },
    "35.6": {
        "no arguments": (ARGUMENTS, ARGUMENTS.replace("self.record_content", "False")),
        "the result is cut": ('result", result)', 'result", result[:200])'),
    },
}
