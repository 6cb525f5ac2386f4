"""Keeps the grader and its worker on one core while they talk.

They take turns and never run together, and waking an idle core for each turn adds half again to the time.
"""

import contextlib
import os
import sys
from collections.abc import Callable

import psutil

ALL_CORES = os.sched_getaffinity(0) if sys.platform == "linux" else set()


def share_a_core(worker_pid: int) -> Callable[[], None]:
    """Returns the function that lets this thread move again."""
    _move(worker_pid, {psutil.Process().cpu_num()} if sys.platform == "linux" else set())
    return lambda: _move(0, ALL_CORES)


def _move(pid: int, cores: set[int]) -> None:
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            for each in {0, pid}:
                os.sched_setaffinity(each, cores)
