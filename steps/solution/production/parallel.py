"""Parallel tools: run a batch of calls as fast as is safe."""

from collections.abc import Callable
from typing import Any

Call = dict[str, Any]


def run_calls(
    calls: list[Call],
    execute: Callable[[Call], str],
    read_only: set[str],
    max_calls: int,
    max_parallel: int = 8,
    timeout: float = 60.0,
) -> list[str]:
    """Step 26, parallel: run one batch of calls, and return each call's content."""
    # begin step 26
    # stub: return [execute(call) for call in calls]
    return [execute(call) for call in calls]
    # end step 26
