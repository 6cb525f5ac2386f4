"""Records the line at which each of the learner's functions returns, to explain a wrong value."""

import dis
import reprlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from grader.worker import limits
from grader.worker.sources import MARKER, LearnerFiles


@contextmanager
def recording_returns(files: LearnerFiles, events: list[dict[str, Any]]) -> Iterator[None]:
    """Adds a "return" event for each one in this thread. Its text is the value, shortened."""

    def on_event(frame: FrameType, event: str, value: Any) -> None:
        if event != "return" or MARKER not in frame.f_globals or len(events) > limits.EVENTS // 2:
            return
        # Python reports a yield and an exception as returns too.
        really = dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN")
        where = files.place(frame, frame.f_lineno)
        if really and where and not where[2].startswith("<"):
            events.append({"kind": "return", "text": reprlib.repr(value), "where": where})

    sys.setprofile(on_event)
    try:
        yield
    finally:
        sys.setprofile(None)
