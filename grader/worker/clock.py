"""Virtual time: `time.sleep` returns at once and moves every clock on.

The scenario's own threads move the clock: the main thread, and any thread that records an event. A sleep
in another thread moves it once every other thread waits for that sleep to end. So a pause that is handed to
a worker thread counts, and a spinner really sleeps. Waits with a time-out (`Event.wait`, `Future.result`,
`Queue.get`) are always real.
"""

import asyncio
import concurrent.futures._base
import datetime
import selectors
import sys
import threading
import time
import traceback
from collections.abc import Callable
from types import FrameType, SimpleNamespace
from typing import Any

# Each clock has its own zero, as on a real machine, so that mixing two of them goes wrong here too.
EPOCHS = {"time": 1_700_000_000, "monotonic": 50_000, "perf_counter": 7_000}
TICK_NS = 1_000  # each reading takes a little time, so that a busy wait ends
SPINNER_SECONDS = 0.4  # a shorter sleep in another thread is taken for the tick of a spinner
POLL_SECONDS = 0.001
WAITING_MODULES = ("threading", "selectors", "queue", "concurrent.futures.thread", "asyncio.windows_events")

Patch = Callable[[object, str, object], None]

real_time = SimpleNamespace(**vars(time))
_real_join = threading.Thread.join


class _ThreadState(threading.local):
    moves_clock = False
    ahead_ns = 0  # the time that has passed only for this thread, if it does not move the clock


class VirtualClock:
    def __init__(self) -> None:
        self.elapsed_ns = 0
        self.on_sleep: Callable[[float], None] = lambda seconds: None
        self._real_since_ns: int | None = None
        self._thread = _ThreadState()
        self._activity = 0
        self.note_activity()

    def advance(self, seconds: float) -> None:
        self.elapsed_ns += round(seconds * 1e9)

    def note_activity(self) -> None:
        """This thread does the scenario's work, so it may move the clock."""
        self._activity += 1
        self._thread.moves_clock = True

    def use_real_time(self) -> None:
        """Until the scenario ends, the clocks run by themselves and `time.sleep` really sleeps.

        This is for a scenario about time-outs, which a learner may measure with any clock.
        """
        if self._real_since_ns is None:
            self._real_since_ns = real_time.monotonic_ns()

    def use_virtual_time(self) -> None:
        self.elapsed_ns, self._real_since_ns = self._now_ns(), None

    def install(self, patch: Patch) -> None:
        """`patch` is `replace`, or something that can be undone."""
        patch(time, "sleep", self._sleep)
        for name in EPOCHS:
            patch(time, name, lambda name=name: self._read_ns(name) / 1e9)
            patch(time, f"{name}_ns", lambda name=name: self._read_ns(name))
        if hasattr(time, "clock_gettime"):
            names = {time.CLOCK_REALTIME: "time"}
            patch(time, "clock_gettime", lambda clock: self._read_ns(names.get(clock, "monotonic")) / 1e9)
            patch(time, "clock_gettime_ns", lambda clock: self._read_ns(names.get(clock, "monotonic")))
        patch(datetime, "datetime", _VirtualDatetime)
        patch(concurrent.futures._base, "time", real_time)  # it counts down real waits
        patch(threading.Thread, "join", _join)
        self._install_in_asyncio(patch)

    def _install_in_asyncio(self, patch: Patch) -> None:
        selector: Any = selectors.DefaultSelector
        if sys.platform == "win32":
            selector = asyncio.IocpProactor
        real_select = selector.select

        def select(instance: Any, timeout: float | None = None) -> Any:
            """Where an event loop waits for its next timer."""
            if not timeout or self._real_since_ns is not None:
                return real_select(instance, timeout)
            started = real_time.monotonic()
            alone = threading.active_count() == 1  # so nothing could end the wait early
            ready = real_select(instance, 0 if alone else timeout)
            # On Windows, `select` does not say whether it timed out.
            if not ready and (alone or real_time.monotonic() - started >= timeout):
                if self._thread.moves_clock:
                    self.advance(timeout)
                else:
                    self._thread.ahead_ns += round(timeout * 1e9)
            return ready

        patch(selector, "select", select)
        patch(asyncio.BaseEventLoop, "time", lambda loop: self._read_ns("monotonic") / 1e9)

    def _now_ns(self) -> int:
        since = self._real_since_ns
        return self.elapsed_ns + (0 if since is None else real_time.monotonic_ns() - since)

    def _read_ns(self, name: str) -> int:
        if self._thread.moves_clock:
            self.elapsed_ns += TICK_NS
        else:
            self._thread.ahead_ns += TICK_NS
        return EPOCHS[name] * 10**9 + self._now_ns() + self._thread.ahead_ns

    def _sleep(self, seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        if self._real_since_ns is not None:
            real_time.sleep(seconds)
        elif self._thread.moves_clock or self._sleep_until_waited_for(seconds):
            self.advance(seconds)
            self.on_sleep(seconds)

    def _sleep_until_waited_for(self, seconds: float) -> bool:
        """Really sleep, and return False, unless the scenario stands still until this sleep ends."""
        activity, deadline = self._activity, real_time.monotonic() + seconds
        while seconds >= SPINNER_SECONDS and self._activity == activity and real_time.monotonic() < deadline:
            if _other_threads_wait() and self._activity == activity:
                return True
            real_time.sleep(POLL_SECONDS)
        _joined(threading.current_thread()).wait(deadline - real_time.monotonic())
        return False


def _other_threads_wait() -> bool:
    """Of those that Python started. A thread that is only starting another one does not wait."""
    frames = sys._current_frames()
    others = (
        frames.get(each.ident or 0) for each in threading.enumerate() if each.ident != threading.get_ident()
    )
    return all(_is_waiting(frame) for frame in others if frame)


def _is_waiting(innermost: FrameType) -> bool:
    if any(frame.f_code is threading.Thread.start.__code__ for frame, _ in traceback.walk_stack(innermost)):
        return False
    return innermost.f_globals.get("__name__") in (*WAITING_MODULES, __name__)


def replace(owner: object, name: str, value: object) -> None:
    """`setattr`, for the replacements that a type checker would refuse."""
    setattr(owner, name, value)


def _join(thread: threading.Thread, timeout: float | None = None) -> None:
    """Wake the thread from `time.sleep`, or stopping a spinner would take real time after every call."""
    _joined(thread).set()
    try:
        _real_join(thread, timeout)
    finally:
        _joined(thread).clear()


def _joined(thread: threading.Thread) -> threading.Event:
    event: threading.Event = vars(thread).setdefault("_being_joined", threading.Event())
    return event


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
