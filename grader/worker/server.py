"""The worker's loop: scenarios come in, and what happened in each goes out.

A request is one line of JSON. Its answer is one line too: the worker's state, a tab, and what happened.
"""

import _thread
import io
import json
import os
import random
import signal
import sys
import threading
from pathlib import Path
from types import FrameType
from typing import Any, BinaryIO, NoReturn

from grader.worker import limits
from grader.worker.clock import VirtualClock, real_time, replace
from grader.worker.scene import Scene
from grader.worker.scratch import Scratch
from grader.worker.sources import LearnerFiles
from grader.worker.streams import ClosedInput, Output

really_exit = os._exit
encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


class Server:
    def __init__(self, reader: BinaryIO, writer: BinaryIO, folder: Path) -> None:
        self.reader, self.writer, self.scratch = reader, writer, Scratch(folder)
        self.clock, self.output = VirtualClock(), Output()
        self.import_path, self.pid = list(sys.path), os.getpid()
        self.files: LearnerFiles
        self.scene: Scene

    def receive_files(self, data: dict[str, bytes]) -> None:
        """This comes before the greeting, so that a full disk is never taken for the learner's fault."""
        sources = {file: text.encode("latin-1") for file, text in json.loads(self.reader.readline()).items()}
        self.files = LearnerFiles(sources)
        self.scratch.add({**data, **sources})

    def serve(self, greeting: dict[str, Any]) -> NoReturn:
        try:
            self.write(encode(greeting))
            self.clock.install(replace)
            replace(os, "_exit", self.refuse_to_exit)
            sys.breakpointhook = lambda *_, **__: print("breakpoint() stops only under: check N --debug")
            signal.signal(signal.SIGTERM, lambda _, frame: self.abort("", frame))
            if sys.platform == "win32":
                _thread.start_new_thread(self.wait_for_stop_file, (threading.get_ident(),))
            for line in self.reader:
                self.scene = Scene(self.files, json.loads(line), self.clock, self.abort)
                self.tidy_up()
                reply = self.scene.play()
                self.send({"threads": threading.active_count() - 1}, reply)
        finally:
            really_exit(0)

    def tidy_up(self) -> None:
        """Undo the ordinary things that the last scenario may have changed."""
        self.scratch.clean()
        os.chdir(self.scratch.folder)
        random.seed(0)
        sys.path[:] = self.import_path
        sys.stdout, sys.stderr = self.output.text_stream(), self.output.text_stream()
        closed = ClosedInput(lambda: self.scene.record("prompt", "waited for someone to type"))
        sys.stdin = io.TextIOWrapper(io.BufferedReader(closed), "utf-8")

    def send(self, state: dict[str, Any], reply: dict[str, Any]) -> None:
        self.write(encode(state) + "\t" + encode({**reply, "output": self.output.take()}))

    def write(self, line: str) -> None:
        if os.getpid() != self.pid:  # a fork of the learner's must not answer for the worker
            really_exit(0)
        self.writer.write(line.encode() + b"\n")
        self.writer.flush()

    def abort(self, reason: str, frame: FrameType | None = None) -> NoReturn:
        """Say which line is running, and end. The watchdog asks for this when a limit is passed."""
        try:
            where = self.files.running_line(frame or sys._getframe())
            self.send({"exiting": True}, self.scene.reply(stopped={"message": reason, "where": where}))
        finally:
            really_exit(0)

    def wait_for_stop_file(self, main_thread: int) -> NoReturn:
        while not (self.scratch.folder.parent / limits.STOP_FILE).exists():
            real_time.sleep(0.05)
        self.abort("", sys._current_frames()[main_thread])

    def refuse_to_exit(self, status: int) -> NoReturn:
        if os.getpid() != self.pid:
            really_exit(status)
        self.scene.fail(f"Your code calls os._exit({status}), which ends the program at once.")
        raise SystemExit(status)
