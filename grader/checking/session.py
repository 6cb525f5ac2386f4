"""One submission on its way through the suites: it runs the scenarios, and keeps what was seen of each."""

import json
from typing import Any

from grader.checking.budget import Budget
from grader.checking.launchers import Launchers
from grader.checking.workers import Workers
from grader.course import Files, Step
from grader.course.source_files import not_source
from grader.sandbox.observation import Event, Observation
from grader.sandbox.reply import Reply
from grader.sandbox.watchdog import Allowance
from grader.worker import limits

OUT_OF_TIME = "Not run: the checks before this one used up the step's time."
FIRST_IMPORT_SECONDS = 0.5  # what a first import may spend on compiling the file and loading its packages

Scenario = str
"""The JSON of [the name of a driver's function, its inputs]."""


class Session:
    def __init__(self, launchers: Launchers, files: Files, seed: str, debug: bool = False) -> None:
        self.seed = seed
        self.files = files
        self.step: Step | None = None
        self.doubles: tuple[int, ...] = ()
        self.seen: list[Observation] = []  # by the check that is running
        self.asked: list[Scenario] = []  # by that check too
        self.expected: list[Scenario] = []  # what the step's checks will probably ask for, in order
        self._course, self._debug = launchers.course, debug
        self._budget = Budget(self._course)
        self._workers = Workers(launchers, files, self._budget, debug)
        self._replies: dict[Scenario, Reply] = {}
        self._traced: dict[Scenario, list[Event]] = {}
        self._import_failures: dict[str, Reply | None] = {}
        self._slow_imports: dict[str, float] = {}  # the seconds of each file that is run only once
        self._first_imports: dict[str, float] = {}  # each file's seconds, with loading its packages

    def begin(self, step: Step, steps_after: int = 0, doubles: tuple[int, ...] = ()) -> None:
        """`doubles` are the earlier steps that the driver is to replace with code of its own."""
        self.step, self.doubles, self.expected = step, doubles, []
        self._replies, self._traced, self.asked = {}, {}, []
        self._budget.begin(step, steps_after)
        self._workers.begin(step, end_threads=not self._slow_imports)

    def observe(self, scenario: str, inputs: dict[str, Any]) -> Observation:
        self.asked.append(json.dumps([scenario, inputs]))
        self.seen.append(self.reply_to(self.asked[-1]).observation)
        return self.seen[-1]

    def reply_to(self, scenario: Scenario) -> Reply:
        """Checks that ask for the same scenario share one run of it."""
        if scenario not in self._replies:
            self._replies[scenario] = self._import_files() or self._run_batch(scenario) or self._run(scenario)
        return self._replies[scenario]

    def returns_in(self, observation: Observation) -> list[Event]:
        """The events of one of this check's scenarios, with a "return" for each of the learner's functions.

        Tracing is slow, so this runs the scenario again. Call it only to explain a failure.
        """
        if observation.stopped or observation.raised or self._debug:
            return []
        scenario = next((each for each in self.asked if self.reply_to(each).observation is observation), "")
        if scenario and scenario not in self._traced and self._budget.may_trace:
            allowance = Allowance(limits.TRACING_SECONDS)
            answer = self._workers.try_once(self._shared(trace_returns=True), [scenario], allowance)
            self._budget.charge_tracing(answer)
            self._traced[scenario] = answer.replies[0].observation.events
        return self._traced.get(scenario, [])

    def import_failure(self) -> Observation | None:
        failure = self._import_files()
        return failure.observation if failure else None

    def close(self) -> None:
        self._workers.close()

    def _run(self, scenario: Scenario) -> Reply:
        # The worker may be new, and must then load the files' packages again.
        # A slow file may be imported now, twice over if the scenario needs two copies.
        imports = (max(first, 2 * self._slow_imports.get(f, 0)) for f, first in self._first_imports.items())
        allowance = self._budget.allowance(import_seconds=sum(imports))
        if allowance is None:
            return Reply.stopped(OUT_OF_TIME, "not_run")
        answer = self._workers.run(self._shared(), scenario, allowance)
        self._budget.charge(answer)
        return answer.replies[0]

    def _run_batch(self, first: Scenario) -> Reply | None:
        """Run it along with those that are expected after it. If anything goes wrong, none of that counts."""
        if not self._budget.may_batch or first not in self.expected:
            return None
        batch = [each for each in self.expected[self.expected.index(first) :] if each not in self._replies]
        answer = self._workers.try_once(self._shared(), batch, Allowance(limits.BATCH_SECONDS))
        if not answer.is_whole or answer.usage.machine_fault or answer.may_be_the_machine:
            self._budget.end_batches()
            return None
        if len(answer.replies) < min(len(batch), 2):  # its scenarios are too slow or too untidy for batches
            self.expected = []
        self._budget.charge(answer)
        self._replies.update(zip(batch, answer.replies, strict=False))
        return answer.replies[0]

    def _import_files(self) -> Reply | None:
        """Import each of the step's files once. Returns the failure of its own file, if there is one."""
        assert self.step
        for file in (*self.step.needs, self.step.file):
            if file not in self._import_failures:
                self._import_failures[file] = self._import(file)
        return self._import_failures[self.step.file]

    def _import(self, file: str) -> Reply | None:
        if file not in self.files:
            return Reply.stopped(f"{file} is missing.", "failed")
        if len(self.files[file]) > limits.SOURCE_BYTES:
            return Reply.stopped(f"{file} is over the limit of {limits.SOURCE_BYTES // 1024} KB.")
        scenario = json.dumps([None, {"file": file}])
        for least in (FIRST_IMPORT_SECONDS, limits.SLOW_IMPORT_SECONDS):
            threads = self._workers.threads
            answer = self._workers.run(self._shared(), scenario, self._budget.import_allowance())
            self._budget.spend(answer.usage.seconds)
            if (seen := answer.replies[0].observation).raised or seen.stopped:
                saved_wrongly = not_source(file, self.files[file])
                return Reply.stopped(saved_wrongly, "failed") if saved_wrongly else answer.replies[0]
            self._first_imports.setdefault(file, round(answer.usage.seconds, 1))  # 0 for most files
            if answer.usage.seconds > least or self._workers.threads > threads:
                self._slow_imports[file] = answer.usage.seconds
                break
        return None

    def _shared(self, trace_returns: bool = False) -> str:
        assert self.step
        return json.dumps(
            {
                "driver": self.step.driver,
                "file": self.step.file,
                "needs": self.step.needs,
                "modules": self._course.modules,
                "doubles": self.doubles,
                "reuse": bool(self._slow_imports),
                "trace_returns": trace_returns,
            }
        )
