"""Single key presses, without Enter."""

import contextlib
import os
import select
import sys
import time
from collections.abc import Iterator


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
    """The key, or "" when none is pressed in that time."""
    if sys.platform == "win32":
        import msvcrt

        if msvcrt.kbhit():
            return msvcrt.getwch().lower()
    elif not select.select([sys.stdin], [], [], seconds)[0]:
        return ""
    elif key := os.read(sys.stdin.fileno(), 1):
        return key.decode("latin-1").lower()
    time.sleep(seconds)  # on Windows, or at the end of piped input
    return ""
