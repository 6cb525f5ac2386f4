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

    # begin step 26
    # stub: return [execute(call) for call in calls]
    timed_out = json.dumps({"error": f"no result after {timeout:g} s; it may still run", "timed_out": True})
    why_not_run = "the budget of tool calls is spent"
    contents: list[str] = []
    for group in _groups(calls[:max_calls], read_only, max_parallel):
        futures = [_start(execute, call) for call in group]
        late = wait(futures, timeout).not_done
        contents += [timed_out if future in late else future.result() for future in futures]
        if late and any(call["name"] not in read_only for call in group):
            why_not_run = "an earlier call with a side effect may still be running"
            break
    not_run = json.dumps({"error": why_not_run, "executed": False})
    return contents + [not_run] * (len(calls) - len(contents))
    # end step 26


# begin step 26
def _groups(calls: list[Call], read_only: set[str], max_parallel: int) -> list[list[Call]]:
    """The calls of one group may run at the same time. A side effect is a group by itself."""
    groups: list[list[Call]] = []
    for call in calls:
        has_room = groups and len(groups[-1]) < max_parallel
        if has_room and all(member["name"] in read_only for member in [*groups[-1], call]):
            groups[-1].append(call)
        else:
            groups.append([call])
    return groups


def _start(execute: Callable[[Call], str], call: Call) -> Future[str]:
    future: Future[str] = Future()

    def work() -> None:
        try:
            future.set_result(execute(call))
        except BaseException as error:
            future.set_exception(error)

    # Python cannot stop a thread. At exit it waits for a ThreadPoolExecutor's, but not for a daemon.
    threading.Thread(target=work, daemon=True).start()
    return future


# end step 26
