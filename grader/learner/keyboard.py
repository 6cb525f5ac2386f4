"""Single key presses, without Enter."""

import contextlib
import os
import select
import sys
import time
from collections.abc import Iterator

KEY_NAMES = {"\r": "enter", "\n": "enter", "\x1b": "escape", " ": "space"}
KEY_NAMES |= {"\x1b[A": "up", "\x1b[B": "down", "\x1b[5~": "page up", "\x1b[6~": "page down"}
KEY_NAMES |= {"\x1bOA": "up", "\x1bOB": "down"}
WINDOWS_KEY_NAMES = {"H": "up", "P": "down", "I": "page up", "Q": "page down"}  # after a prefix


@contextlib.contextmanager
def single_keys() -> Iterator[None]:
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios
    import tty

    settings = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, settings)


def wait_for_key(seconds: float) -> str:
    """A small letter, a digit or a name such as "up". It is "" when no key is pressed in that time."""
    if sys.platform == "win32":
        import msvcrt

        if msvcrt.kbhit():
            if (key := msvcrt.getwch()) in "\x00\xe0":
                return WINDOWS_KEY_NAMES.get(msvcrt.getwch(), "")
            return KEY_NAMES.get(key, key.lower())
    elif (key := _read(seconds)) is None:
        return ""
    elif key:
        while key.startswith("\x1b") and (len(key) < 3 or not "@" <= key[-1] <= "~"):
            if not (more := _read(0.02)):  # an arrow key sends several characters at once
                break
            key += more
        return KEY_NAMES.get(key, key.lower())
    time.sleep(seconds)  # on Windows, or at the end of piped input
    return ""


def _read(seconds: float) -> str | None:
    ready = select.select([sys.stdin], [], [], seconds)[0]
    return os.read(sys.stdin.fileno(), 1).decode("latin-1") if ready else None
