"""Times a worker from outside, and stops it when it passes a limit."""

import contextlib
import sys
import threading
import time
from dataclasses import dataclass, field

import psutil

from grader.worker import limits

POLL_SECONDS = 0.025
GRACE_SECONDS = 0.25  # for the worker to say which line it is on
STARVED = "starved"


@dataclass
class Usage:
    """One request's worth of watching."""

    allowed: float
    started: float = field(default_factory=time.monotonic)
    charged: float = 0.0
    breach: str | None = None
    breached_at: float = 0.0
    cpu: float | None = None
    written: int = 0


class Watchdog:
    def __init__(self, pid: int) -> None:
        self._process = psutil.Process(pid)
        self._memory = self._process.memory_info().rss + limits.MEMORY_BYTES
        self._usage: Usage | None = None
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def begin(self, allowed: float) -> None:
        self._usage = Usage(allowed)

    def finish(self) -> Usage:
        usage, self._usage = self._usage, None
        assert usage
        usage.charged = usage.charged or min(time.monotonic() - usage.started, POLL_SECONDS)
        return usage

    def close(self, with_children: bool) -> None:
        self._done.set()
        self._thread.join()
        if with_children:
            self._kill()

    def _watch(self) -> None:
        while not self._done.wait(POLL_SECONDS):
            usage = self._usage
            if usage is None:
                continue
            with contextlib.suppress(psutil.Error):
                if usage.breach is None and (breach := self._inspect(usage)):
                    usage.breach, usage.breached_at = breach, time.monotonic()
                    self._kill(gently=True)
                elif usage.breach and time.monotonic() - usage.breached_at > GRACE_SECONDS:
                    self._kill()

    def _inspect(self, usage: Usage) -> str | None:
        with self._process.oneshot():
            cpu = sum(self._process.cpu_times()[:2])
            status, threads = self._process.status(), self._process.num_threads()
            memory = self._process.memory_info().rss
        if usage.cpu is None:
            usage.cpu, usage.written = cpu, self._written()
        # Linux tells a process that is blocked from one that waits for a CPU or a disk; others do not.
        waiting = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        blocked = status not in waiting if sys.platform == "linux" else cpu == usage.cpu
        usage.charged += max(cpu - usage.cpu, POLL_SECONDS if blocked else 0)
        usage.cpu = cpu

        if usage.charged > usage.allowed:
            return (
                f"Your code was still running after {usage.allowed:.2g} s. Is there a loop with no way out?"
            )
        if memory > self._memory:
            return f"Your code used more than {limits.MEMORY_BYTES // limits.MEGABYTE} MB of memory."
        if self._written() - usage.written > limits.WRITTEN_BYTES:
            return f"Your code wrote more than {limits.WRITTEN_BYTES // limits.MEGABYTE} MB."
        if threads > limits.THREADS:
            return f"Your code started more than {limits.THREADS} threads."
        return STARVED if time.monotonic() - usage.started > limits.STARVED_SECONDS else None

    def _written(self) -> int:
        try:
            return int(self._process.io_counters().write_chars)
        except (AttributeError, ValueError, RuntimeError, psutil.AccessDenied):  # only Linux counts it
            return 0

    def _kill(self, gently: bool = False) -> None:
        with contextlib.suppress(psutil.Error):
            for child in self._process.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    child.kill()
            if gently:
                self._process.terminate()
            else:
                self._process.kill()
