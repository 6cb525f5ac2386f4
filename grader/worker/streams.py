"""The standard streams as a learner's code finds them: output is kept in part, and input is closed."""

import io
from collections.abc import Callable
from typing import Any

from grader.worker import limits


class Output(io.BufferedIOBase):
    """Keeps the start and the end of whatever is written."""

    name = "<stdout>"

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """Stay open: a learner's own wrapper closes its buffer when it is collected."""

    def write(self, data: Any) -> int:
        self._kept += data
        excess = len(self._kept) - 2 * limits.OUTPUT_BYTES
        if excess > 0:
            del self._kept[limits.OUTPUT_BYTES : limits.OUTPUT_BYTES + excess]
            self._dropped += excess
        return len(data)

    def text_stream(self) -> io.TextIOWrapper:
        buffer: Any = self
        return io.TextIOWrapper(buffer, "utf-8", "backslashreplace", newline="\n", write_through=True)

    def take(self) -> str:
        gap = f"\n[{self._dropped} bytes left out]\n".encode() if self._dropped else b""
        kept = self._kept[: limits.OUTPUT_BYTES] + gap + self._kept[limits.OUTPUT_BYTES :]
        self._kept, self._dropped = bytearray(), 0
        return kept.decode("utf-8", "backslashreplace")


class ClosedInput(io.RawIOBase):
    def __init__(self, on_read: Callable[[], None]) -> None:
        self._on_read = on_read

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: Any) -> int:
        self._on_read()
        return 0
