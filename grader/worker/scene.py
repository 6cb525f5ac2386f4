"""What a step's driver works with: fresh copies of the learner's files, a clock, and a log of events."""

import importlib
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, NoReturn

from grader.worker import limits
from grader.worker.clock import VirtualClock
from grader.worker.values import plain

MAX_COMPLAINTS = 10


class LearnerFiles:
    def __init__(self, sources: dict[str, bytes], root: Path | None = None) -> None:
        """With a `root`, code carries its real path, which a debugger needs."""
        self.sources = sources
        self.paths = {file: str(root / file) if root else file for file in sources}
        self._code: dict[str, CodeType] = {}

    def code(self, file: str) -> CodeType:
        if file not in self.sources:
            raise FileNotFoundError(f"{file} is missing")
        if file not in self._code:
            self._code[file] = compile(self.sources[file], self.paths[file], "exec", dont_inherit=True)
        return self._code[file]

    def where(self, frames: Iterable[tuple[FrameType, int]]) -> list[Any] | None:
        """The last of these frames that is in the learner's own code, as [file, line, function]."""
        files = {path: file for file, path in self.paths.items()}
        found = None
        for frame, line in frames:
            if frame.f_code.co_filename in files:
                found = [
                    files[frame.f_code.co_filename],
                    line or frame.f_code.co_firstlineno,
                    frame.f_code.co_name,
                ]
        return found


class Scene:
    """One scenario. A driver's function takes it as its first argument."""

    def __init__(
        self, files: LearnerFiles, file: str, clock: VirtualClock, abort: Callable[[str], NoReturn]
    ) -> None:
        self.clock = clock
        self.events: list[dict[str, Any]] = []
        self._files, self._file, self._abort = files, file, abort
        self._complaints: list[dict[str, Any]] = []
        clock.on_sleep = lambda seconds: self.record("wait", f"{seconds:g} s", seconds=seconds)

    def load(self, file: str | None = None) -> Any:
        """Run a fresh copy of the step's file, or of another of the learner's, and return the module."""
        file = file or self._file
        name = os.path.basename(file).removesuffix(".py")
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = os.path.abspath(f"{name}.py")
        exec(self._files.code(file), vars(module))
        return module

    def record(self, kind: str, text: str = "", /, **facts: Any) -> None:
        """Log an event. The suite reads its facts, as they are now, and a learner reads its text."""
        self.record_json(kind, text, {name: plain(fact) for name, fact in facts.items()})

    def record_json(self, kind: str, text: str, facts: dict[str, Any]) -> None:
        """The same, with no copy, for facts that are JSON already and that the learner's code never held."""
        self.clock.adopt_thread()
        self.events.append({**facts, "kind": kind, "text": text})
        if len(self.events) == limits.EVENTS:
            self._abort("Your code went round and round, and was stopped. Is there a loop with no way out?")

    def complain(self, text: str) -> None:
        """Fail the scenario, even if the learner's code catches whatever is raised next."""
        self._complaints.append({"message": text, "where": self.here()})
        self.record("complaint", text)
        if len(self._complaints) == MAX_COMPLAINTS:
            self._abort(text)

    def here(self) -> list[Any] | None:
        return self._files.where(reversed(list(traceback.walk_stack(sys._getframe()))))

    def play(self, driver: str, scenario: str | None, inputs: dict[str, Any]) -> dict[str, Any]:
        """Run a driver's function, or with no scenario just import the file, and say what happened."""
        try:
            if scenario is None:
                self.load()
                return self.reply()
            function = getattr(importlib.import_module(driver), scenario)
            return self.reply(value=plain(function(self, **inputs)))
        except BaseException as error:
            return self.reply(raised=self.describe(error))

    def reply(self, **parts: Any) -> dict[str, Any]:
        if self._complaints:
            parts["stopped"] = self._complaints[0]
        return {"events": self.events, **parts}

    def describe(self, error: BaseException) -> dict[str, Any]:
        """An exception as JSON, with the learner's line."""
        where = self._files.where(traceback.walk_tb(error.__traceback__))
        try:
            message = str(error)
        except Exception:
            message = ""
        if isinstance(error, SyntaxError) and where is None:
            file = next((f for f, path in self._files.paths.items() if path == error.filename), self._file)
            where, message = [file, error.lineno or 1, "<module>"], error.msg
        return {
            "type": type(error).__name__,
            "message": message[:1000],
            "ordinary": isinstance(error, Exception),
            "where": where,
        }
