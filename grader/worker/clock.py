"""Virtual time: `time.sleep` returns at once and moves every clock on."""

import asyncio
import datetime
import threading
import time
from collections.abc import Callable
from typing import Any

# Each clock has its own zero, as on a real machine, so that mixing two of them goes wrong here too.
EPOCHS = {"time": 1_700_000_000, "monotonic": 50_000, "perf_counter": 7_000}
TICK_NS = 1_000  # each reading takes a little time, so that a busy wait ends


class VirtualClock:
    def __init__(self) -> None:
        self.elapsed_ns = 0
        self.on_sleep: Callable[[float], None] = lambda seconds: None
        self._threads = {threading.current_thread()}
        self._real_sleep = time.sleep

    def advance(self, seconds: float) -> None:
        self.elapsed_ns += round(seconds * 1e9)

    def adopt_thread(self) -> None:
        """Put this thread on virtual time. Others, such as a learner's spinner, really sleep."""
        self._threads.add(threading.current_thread())

    def install(self) -> None:
        real_monotonic = time.monotonic
        replace(asyncio.BaseEventLoop, "time", lambda loop: real_monotonic())  # it waits in select, for real
        replace(time, "sleep", self._sleep)
        for name in EPOCHS:
            replace(time, name, lambda name=name: self._read_ns(name) / 1e9)
            replace(time, f"{name}_ns", lambda name=name: self._read_ns(name))
        if hasattr(time, "clock_gettime"):
            names = {time.CLOCK_REALTIME: "time"}
            replace(time, "clock_gettime", lambda clock: self._read_ns(names.get(clock, "monotonic")) / 1e9)
            replace(time, "clock_gettime_ns", lambda clock: self._read_ns(names.get(clock, "monotonic")))
        replace(datetime, "datetime", _VirtualDatetime)

    def _read_ns(self, name: str) -> int:
        if threading.current_thread() in self._threads:
            self.elapsed_ns += TICK_NS
        return EPOCHS[name] * 10**9 + self.elapsed_ns

    def _sleep(self, seconds: float) -> None:
        if threading.current_thread() not in self._threads:
            self._real_sleep(seconds)
        elif seconds < 0:
            raise ValueError("sleep length must be non-negative")
        else:
            self.advance(seconds)
            self.on_sleep(seconds)


def replace(owner: object, name: str, value: object) -> None:
    setattr(owner, name, value)


class _AnyDatetime(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _RealDatetime)


_RealDatetime = datetime.datetime


class _VirtualDatetime(datetime.datetime, metaclass=_AnyDatetime):
    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> Any:
        return cls.fromtimestamp(time.time(), tz)

    @classmethod
    def utcnow(cls) -> Any:
        return cls.now(datetime.timezone.utc).replace(tzinfo=None)
