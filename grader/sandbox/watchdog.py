"""Times a worker from outside, stops it when it passes a limit, and notices when the machine is at fault."""

import contextlib
import sys
import threading
import time

import psutil

from grader.sandbox import measures
from grader.sandbox.exchange import Allowance, Usage
from grader.sandbox.launcher import Process
from grader.worker import limits

POLL_SECONDS = 0.025
GRACE_POLLS = 10  # for the worker to say which line it is on


class Watchdog:
    def __init__(self, worker: Process) -> None:
        self._worker, self._process = worker, psutil.Process(worker.pid)
        self._memory = self._process.memory_info().rss + limits.MEMORY_BYTES
        self._usage: Usage | None = None
        self._lock, self._done = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def begin(self, allowance: Allowance) -> None:
        usage = Usage(allowance)
        with contextlib.suppress(psutil.Error):
            usage.cpu_at_start, usage.written_at_start = self._cpu(), measures.bytes_written(self._process)
        self._usage = usage

    def finish(self) -> Usage:
        with self._lock:
            usage, self._usage = self._usage, None
        assert usage
        with contextlib.suppress(psutil.Error):
            usage.cpu = max(usage.cpu, self._cpu() - usage.cpu_at_start)
            usage.limit_passed = usage.limit_passed or self._disk_limit(usage)
        return usage

    def was_killed(self) -> bool:
        """Call it when the worker has ended with no answer."""
        for _ in range(GRACE_POLLS):  # its connection closes a moment before its status is set
            if self._status() == psutil.STATUS_ZOMBIE:
                break
            time.sleep(POLL_SECONDS / 5)
        return measures.was_killed(self._process)

    def close(self, with_children: bool) -> None:
        self._done.set()
        self._thread.join()
        if with_children:
            self._kill()

    def _watch(self) -> None:
        polls_left, asleep_since = GRACE_POLLS, time.monotonic()
        while not self._done.wait(POLL_SECONDS):
            with self._lock, contextlib.suppress(psutil.Error):
                usage = self._usage
                if usage is None:  # a thread of the learner's may still be running
                    if self._process.num_threads() > 1 and self._space_limit(None):
                        self._kill()
                elif usage.must_stop or self._status() == psutil.STATUS_ZOMBIE:
                    polls_left -= not measures.is_waiting_for_the_machine(self._process) or self._spent(usage)
                    if polls_left <= 0:
                        self._kill()
                        self._worker.disconnect()  # a process that it started may hold the connection open
                else:
                    if time.monotonic() - max(asleep_since, usage.started) > limits.PAUSE_SECONDS:
                        usage.machine_fault = "The machine paused."
                    self._inspect(usage)
                    if usage.must_stop:
                        self._ask_to_stop()
            asleep_since = time.monotonic()

    def _inspect(self, usage: Usage) -> None:
        cpu = self._cpu() - usage.cpu_at_start
        if self._status() == psutil.STATUS_STOPPED:
            usage.frozen += POLL_SECONDS
            usage.machine_fault = "Something froze the worker."
        else:
            usage.blocked += measures.seconds_blocked(self._process, POLL_SECONDS, cpu - usage.cpu)
        usage.cpu = cpu

        allowed = usage.allowance.seconds + min(usage.cpu, usage.allowance.extra_cpu_seconds)
        usage.limit_passed = self._space_limit(usage)
        if usage.seconds > allowed and not usage.limit_passed:
            usage.timed_out = True
            usage.limit_passed = f"Your code was still running after {allowed:.2g} s. " + (
                "Is there an endless loop?" if usage.cpu > usage.blocked else "What is it waiting for?"
            )
        if is_starved := time.monotonic() - usage.started > limits.STARVED_SECONDS:
            usage.machine_fault = "The machine was too busy."
        usage.must_stop = bool(usage.limit_passed) or is_starved or usage.frozen > limits.FROZEN_SECONDS

    def _spent(self, usage: Usage) -> bool:
        """Whether it has had some CPU since the last call. On a busy machine it needs longer to answer."""
        before, usage.cpu = usage.cpu, self._cpu() - usage.cpu_at_start
        return usage.cpu > before or time.monotonic() - usage.started > limits.STARVED_SECONDS

    def _space_limit(self, usage: Usage | None) -> str:
        if self._process.memory_info().rss > self._memory:
            return f"Your code used more than {limits.MEMORY_BYTES // limits.MEGABYTE} MB of memory."
        if self._process.num_threads() > limits.THREADS:
            return f"Your code started more than {limits.THREADS} threads."
        return self._disk_limit(usage)

    def _disk_limit(self, usage: Usage | None) -> str:
        count, size = measures.files_held(self._process, self._worker.folder / "scratch")
        written = measures.bytes_written(self._process) - usage.written_at_start if usage else 0
        if max(size, written) > limits.WRITTEN_BYTES:
            return f"Your code wrote more than {limits.WRITTEN_BYTES // limits.MEGABYTE} MB."
        return f"Your code made more than {limits.FILES} files." if count > limits.FILES else ""

    def _cpu(self) -> float:
        return sum(self._process.cpu_times()[:2])

    def _status(self) -> str:
        try:
            return self._process.status()
        except psutil.NoSuchProcess:
            return psutil.STATUS_ZOMBIE

    def _ask_to_stop(self) -> None:
        if sys.platform == "win32":  # there, `terminate` gives the worker no chance to answer
            with contextlib.suppress(OSError):
                (self._worker.folder / limits.STOP_FILE).touch()
        else:
            self._process.terminate()

    def _kill(self) -> None:
        with contextlib.suppress(psutil.Error):
            for process in (*self._process.children(recursive=True), self._process):
                with contextlib.suppress(psutil.Error):
                    process.kill()
