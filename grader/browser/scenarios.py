"""Runs scenarios as a worker process would, as far as a browser can. It is no sandbox."""

import asyncio
import io
import os
import random
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn, Protocol

from grader.browser.syntax import PortableFiles
from grader.course import Course, Files
from grader.sandbox.exchange import Allowance, Request, WorkerReply
from grader.sandbox.in_process import InProcess
from grader.worker import scratch
from grader.worker.clock import real_time
from grader.worker.scene import Scene
from grader.worker.streams import ClosedInput, Output

SLOWDOWN = 3  # WebAssembly is slower than native code, so each time limit is this much longer
SCRATCH = Path("/tmp/scratch")
LACKING = {
    "threads": (threading.Thread, "start"),
    "processes": (subprocess.Popen, "_execute_child"),
    "an event loop": (asyncio, "run"),
}


class Page(Protocol):
    """What python-worker.js offers."""

    def tell(self, report: str) -> None: ...

    def is_cancelled(self) -> bool: ...

    def set_alarm(self, seconds: float) -> None:
        """SIGALRM comes after so long, and then ten times a second. 0 turns it off."""


class Cancelled(BaseException):
    """The learner has asked for something else."""


class InBrowser(InProcess):
    def __init__(self, page: Page, on_late: Callable[[str], None], course: Course, files: Files) -> None:
        super().__init__(files)
        self.files = PortableFiles(files)
        self._page, self._on_late = page, on_late
        self._seconds, self._timed_out, self._patience = 0.0, "", SLOWDOWN
        data = (
            path
            for folder in course.lab_folders
            for each in course.settings.data
            for path in folder.glob(each)
        )
        scratch.renew(SCRATCH)
        self._scratch = scratch.Scratch(SCRATCH)
        self._scratch.add(
            {path.relative_to(course.root).as_posix(): path.read_bytes() for path in data} | files
        )

    def run(self, request: Request, allowance: Allowance) -> WorkerReply:
        if self._page.is_cancelled():
            raise Cancelled
        self._seconds = self._patience * allowance.seconds + allowance.extra_cpu_seconds
        self._timed_out, started = "", real_time.monotonic()
        answer = super().run(request, allowance)
        answer.usage.cpu = (real_time.monotonic() - started) / SLOWDOWN
        answer.usage.limit_passed, answer.usage.timed_out = self._timed_out, bool(self._timed_out)
        return replace(answer, is_whole=not self._timed_out)

    def play(self, scene: Scene) -> dict[str, Any]:
        output = Output()
        closed = ClosedInput(lambda: scene.record("prompt", "waited for someone to type"))
        self._scratch.clean()
        random.seed(0)
        with ExitStack() as undo:
            undo.callback(os.chdir, os.getcwd())
            os.chdir(SCRATCH)
            undo.enter_context(redirect_stdout(output.text_stream()))
            undo.enter_context(redirect_stderr(output.text_stream()))
            scene.patch(sys, "path", list(sys.path))
            scene.patch(sys, "stdin", io.TextIOWrapper(io.BufferedReader(closed), "utf-8"))
            scene.patch(
                sys, "breakpointhook", lambda *_, **__: print("breakpoint() does not stop in a browser.")
            )
            for need, (owner, name) in LACKING.items():
                scene.patch(owner, name, lambda *_, need=need, **__: self._refuse(need))
            reply = self._play_in_time(scene)
        return {**reply, "output": output.take()}

    def _play_in_time(self, scene: Scene) -> dict[str, Any]:
        signal.signal(signal.SIGALRM, self._ring)
        self._page.set_alarm(self._seconds)
        try:
            return scene.play()
        finally:
            self._page.set_alarm(0)

    def _ring(self, _signal: int, frame: FrameType | None) -> None:
        if where := self.files.running_line(frame):
            # Code that catches everything never ends. The page then ends Python, and names this line.
            self._on_late("{}:{} in {}".format(*where))
            self._timed_out = (
                f"Your code was still running after {self._seconds:.2g} s. Is there an endless loop?"
            )
            self._patience = 1  # the verdict is known, and the learner is waiting for it
            self.abort(self._timed_out, frame)

    def _refuse(self, need: str) -> NoReturn:
        self.abort(
            f"This needs {need}, which Python in a browser does not have. "
            "To go on with the same file on your computer, choose Files, then Download the whole lab."
        )
