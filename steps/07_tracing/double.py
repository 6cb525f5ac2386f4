"""Stands in for step 7 while another step is checked."""

from typing import Any

PASSES_THROUGH = True


def install(module: Any, server: Any) -> None:
    module.Agent.on_tool_result = lambda self, result, call, content, elapsed_ms: content
