"""Your file, for step 26: parallel tools. Run a batch of calls at once, and wait for none for ever.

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

    `execute(call)` runs a call and returns its content. It is safe to use from several threads. The
    assistant has chosen the batch: it is either read-only calls, or one call with a side effect, and it
    fits the budget. So you need neither `read_only` nor `max_calls`.

    26.1 Return a list with each call's content, in the order of `calls`. Each call runs exactly once.
    26.2 The calls run at the same time: `max_parallel` at once if there are that many, and never more.
    26.3 An exception that `execute` raises comes out of `run_calls`, even a TimeoutError.
    26.4 Each call has `timeout` seconds, counted from its own start. After that it counts as ended, and
        the other calls go on.
    26.5 The content of a call that ran out of time is an error that also has "timed_out": true, even if
        its result comes later. `run_calls` does not wait for it. This holds for a batch of one call too.
    26.6 A call that never ends does not keep the program from exiting.
    """

    # TODO step 26
    return [execute(call) for call in calls]
