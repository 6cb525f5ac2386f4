"""Your file, for step 26: parallel tools. Run a batch of calls as fast as is safe.

A `call` is a dict from step 1. Two calls may have the same id. As in agent.py, an *error* is a JSON
object, as a string, with a non-empty string under "error".
You may add helpers, print, and import from the standard library.
"""

import json
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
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
    """Step 26, parallel: run one batch of calls.

    `execute(call)` runs a call and returns its content. It is safe to use from several threads. A call
    whose name is not in `read_only` has a side effect.

    26.1 Return a list with each call's content, in the order of `calls`. Each call runs at most once.
        An exception that `execute` raises comes out of `run_calls`.
    26.2 Read-only calls that are next to each other run at the same time, up to `max_parallel` at once.
    26.3 A side effect runs alone: after every earlier call has ended, and before any later one starts.
    26.4 Only the first `max_calls` calls run (it may be 0). Each later call's content is an error that
        also has "executed": false.
    26.5 A call that has run for `timeout` seconds counts as ended, and its content is an error that also
        has "timed_out": true. It must not keep `run_calls` from returning, or the program from exiting.
    26.6 A side effect that timed out may still be running, so no later call starts. Each one's content
        is an error that also has "executed": false.
    """

    # TODO step 26
    return [execute(call) for call in calls]


# TODO step 26
