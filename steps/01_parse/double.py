"""Stands in for step 1 where it fails, so that a later step is judged on its own code."""

from typing import Any

from given import assistant_message
from steps.harness.replies import parsed

PASSES_THROUGH = False


def install(module: Any, server: Any) -> None:
    module.parse_tool_calls = lambda message: [*map(parsed, assistant_message(message).get("tool_calls", ()))]
