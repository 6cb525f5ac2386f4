"""The worker's loop: a scenario comes in, and what happened goes out."""

import contextlib
import io
import json
import os
import random
import signal
import sys
import threading
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from grader.worker import scratch
from grader.worker.clock import VirtualClock, replace
from grader.worker.scene import Scene
from grader.worker.sources import LearnerFiles
from grader.worker.streams import ClosedInput, Output

really_exit = os._exit


class Server:
    def __init__(self, reader: BinaryIO, writer: BinaryIO, folder: Path) -> None:
        self.reader, self.writer, self.folder = reader, writer, folder
        self.clock, self.output = VirtualClock(), Output()
        self.import_path, self.pid = list(sys.path), os.getpid()
        self.scene: Scene

    def serve(self, greeting: dict[str, Any]) -> NoReturn:
        try:
            self.send(greeting)
            sources = json.loads(self.reader.readline())
            files = LearnerFiles({file: text.encode("latin-1") for file, text in sources.items()})
            self.clock.install()
            replace(os, "_exit", self.refuse_to_exit)
            sys.breakpointhook = lambda *_, **__: print("breakpoint() stops only under: check N --debug")
            signal.signal(signal.SIGTERM, lambda *_: self.abort(""))  # the watchdog asks where we are
            for line in self.reader:
                request = json.loads(line)
                self.scene = Scene(files, request, self.clock, self.abort)
                self.tidy_up()
                reply = self.scene.play()
                self.send({**reply, "output": self.output.take(), "threads": threading.active_count() - 1})
        finally:
            really_exit(0)

    def tidy_up(self) -> None:
        """Undo the ordinary things that the last scenario may have changed."""
        os.chdir(self.folder)
        with contextlib.suppress(OSError):  # Windows keeps a file that is still open
            scratch.empty(self.folder)
        random.seed(0)
        sys.path[:] = self.import_path
        sys.stdout, sys.stderr = self.output.text_stream(), self.output.text_stream()
        closed = ClosedInput(lambda: self.scene.record("prompt", "waited for someone to type"))
        sys.stdin = io.TextIOWrapper(io.BufferedReader(closed), "utf-8")

    def send(self, reply: dict[str, Any]) -> None:
        if os.getpid() != self.pid:  # a fork of the learner's must not answer for the worker
            really_exit(0)
        self.writer.write(json.dumps(reply).encode() + b"\n")
        self.writer.flush()

    def abort(self, reason: str) -> NoReturn:
        try:
            reply = self.scene.reply(stopped={"message": reason, "where": self.scene.here()})
            self.send({**reply, "output": self.output.take(), "exiting": True})
        finally:
            really_exit(0)

    def refuse_to_exit(self, status: int) -> NoReturn:
        if os.getpid() != self.pid:
            really_exit(status)
        self.scene.fail(f"Your code calls os._exit({status}), which ends the program on the spot.")
        raise SystemExit(status)
