"""Given. Runs a command that a person has approved: with no keys, a time limit, and bounded output."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

# A list of what to keep, since no list of what to remove could name every secret.
KEPT_VARIABLES = (
    "PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR VIRTUAL_ENV CONDA_PREFIX "
    "SYSTEMROOT COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA TEMP TMP"
)
FIRST_BYTES, LAST_BYTES = 1000, 2500  # of the output. A test's verdict is at the end


def run_command(command: str, folder: Path, seconds: float) -> str:
    environment = {name: os.environ[name] for name in KEPT_VARIABLES.split() if name in os.environ}
    process = subprocess.Popen(
        command,
        shell=True,
        cwd=folder,
        # Python takes cached bytecode for a file that was edited in the same second, if its size is the same.
        env={**environment, "PYTHONDONTWRITEBYTECODE": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    output = _Output()
    reader = threading.Thread(target=output.read, args=[process.stdout], daemon=True)
    reader.start()
    try:
        ending = f"Exit status {process.wait(seconds)}."
    except subprocess.TimeoutExpired:
        ending = f"It was stopped after {seconds:g} s."
    finally:
        _end_with_children(process)
    reader.join(1)  # a child that has left the group may hold the pipe open
    return f"{ending}\n{output.text()}"


def _end_with_children(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class _Output:
    def __init__(self) -> None:
        self._kept, self._size = b"", 0

    def read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(65_536):
                both, self._size = self._kept + chunk, self._size + len(chunk)
                self._kept = both[:FIRST_BYTES] + both[FIRST_BYTES:][-LAST_BYTES:]

    def text(self) -> str:
        left_out = self._size - len(self._kept)
        gap = f"\n[{left_out:,} bytes are left out]\n".encode() if left_out else b""
        return (self._kept[:FIRST_BYTES] + gap + self._kept[FIRST_BYTES:]).decode(errors="replace")
