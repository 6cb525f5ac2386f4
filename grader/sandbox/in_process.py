"""Runs scenarios in this very process: for a debugger, a real model or a browser.

It has no sandbox and no limits, so it never gives a grade.
"""

import importlib
import json
import sys
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from grader.course import Files, Step
from grader.sandbox.exchange import Allowance, Request, Usage, WorkerReply
from grader.sandbox.observation import Observation
from grader.worker.clock import VirtualClock
from grader.worker.scene import Scene
from grader.worker.sources import LearnerFiles

_clock = VirtualClock()  # one for all, since a library may keep the functions that it found on import


class Aborted(BaseException):
    """It is no Exception, so that the learner's code does not catch it."""


class InProcess:
    def __init__(self, files: Files, root: Path | None = None) -> None:
        """With a `root`, the learner's code carries its real path, which a debugger needs."""
        self.files = LearnerFiles(files, root)
        self._stopped: dict[str, Any] | None = None

    def begin(self, step: Step) -> None:
        importlib.import_module(step.driver)  # before the clock is installed, as in a real worker

    def run(self, request: Request, allowance: Allowance) -> WorkerReply:
        self._stopped = None
        scene = Scene(self.files, json.loads(json.dumps(request)), _clock, self.abort)
        _clock.install(scene.patch)  # for this scenario alone, since the grader runs here too
        reply = self.play(scene)
        if self._stopped:
            reply = {**scene.reply(stopped=self._stopped), "output": reply.get("output", "")}
        seen = Observation.from_json(json.dumps(reply))
        if seen.raised and seen.raised.type == "BdbQuit":
            raise KeyboardInterrupt
        return WorkerReply(seen, Usage(allowance))

    def play(self, scene: Scene) -> dict[str, Any]:
        """A subclass may set up streams, a folder and a timer around this, and add the "output"."""
        return scene.play()

    def abort(self, reason: str, frame: FrameType | None = None) -> NoReturn:
        self._stopped = {"message": reason, "where": self.files.running_line(frame or sys._getframe())}
        raise Aborted(reason)

    def close(self) -> None:
        """Nothing is left running."""
