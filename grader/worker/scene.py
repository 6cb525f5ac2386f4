"""What a step's driver works with: fresh copies of the learner's files, a clock, and a log of events."""

import inspect
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NoReturn

from grader.worker import limits
from grader.worker.clock import VirtualClock
from grader.worker.returns import recording_returns
from grader.worker.sources import Importer, LearnerFiles
from grader.worker.values import plain

MAX_FAILURES = 10


class Scene:
    """One scenario. A driver's function takes it as its first argument."""

    def __init__(
        self,
        files: LearnerFiles,
        request: dict[str, Any],
        clock: VirtualClock,
        abort: Callable[[str], NoReturn],
    ) -> None:
        self.clock = clock
        self.doubles: tuple[int, ...] = tuple(request["doubles"])  # earlier steps that the driver replaces
        self.events: list[dict[str, Any]] = []
        self._files, self._request, self._abort = files, request, abort
        self._file: str = request["file"]
        self._importer = Importer(files, request["modules"], [self._file, *request["needs"]])
        self._patches = ExitStack()
        self._failures: list[dict[str, Any]] = []
        clock.use_virtual_time()
        clock.on_sleep = lambda seconds: self.record("wait", f"{seconds:g} s", seconds=seconds)

    def load(self, file: str | None = None) -> Any:
        """Run a fresh copy of the step's file, or of another of the learner's, and return the module."""
        return self._importer.load(file or self._file)

    def patch(self, owner: object, name: str, value: object) -> None:
        """Replace an attribute of a module or a class until the scenario ends."""
        self._patches.callback(setattr, owner, name, inspect.getattr_static(owner, name))
        setattr(owner, name, value)

    def record(self, kind: str, text: str = "", /, **facts: Any) -> None:
        """Log an event, with the learner's line that caused it.

        The suite reads its facts, as they are now, and a learner reads its text.
        """
        self.record_json(kind, text, {name: plain(fact) for name, fact in facts.items()})

    def record_json(self, kind: str, text: str, facts: dict[str, Any]) -> None:
        """The same, with no copy, for facts that are JSON already and that the learner's code never held."""
        self.clock.note_activity()
        self.events.append({"where": self.here(), **facts, "kind": kind, "text": text})
        if len(self.events) == limits.EVENTS:
            self._abort("Your code kept repeating, and was stopped. Is there an endless loop?")

    def fail(self, text: str) -> None:
        """Fail the scenario, even if the learner's code catches whatever is raised next."""
        self._failures.append({"message": text, "where": self.here(), "kind": "failed"})
        self.record("failure", text)
        if len(self._failures) == MAX_FAILURES:
            self._abort(text)

    def here(self) -> list[Any] | None:
        """The learner's line that is running in this thread, as [file, line, function]."""
        return self._files.running_line(sys._getframe())

    def play(self) -> dict[str, Any]:
        """Run a driver's function, or with no scenario just import the file, and say what happened."""
        scenario, inputs = self._request["scenario"], self._request["inputs"]
        try:
            with self._importer, self._patches:
                if self._request["trace_returns"]:
                    self._patches.enter_context(recording_returns(self._files, self.events))
                if scenario is None:
                    self.load(**inputs)
                    return self.reply()
                function = getattr(sys.modules[self._request["driver"]], scenario)
                return self.reply(value=plain(function(self, **inputs)))
        except BaseException as error:
            return self.reply(raised=self.describe(error))

    def reply(self, **parts: Any) -> dict[str, Any]:
        if self._failures:
            parts["stopped"] = self._failures[0]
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
            "kind": "raised",
            "type": type(error).__name__,
            "message": message[:1000],
            "ordinary": isinstance(error, Exception),
            "where": where,
        }
