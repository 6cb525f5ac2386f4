"""One submission's workers. A failure that the machine may have caused is run again before it counts."""

import time

from grader.checking.budget import Budget
from grader.checking.launchers import Launchers
from grader.course import Files, Step
from grader.errors import GraderError
from grader.sandbox.connection import Answer, Worker
from grader.sandbox.debug import DebugWorker
from grader.sandbox.launcher import Launcher
from grader.sandbox.watchdog import Allowance
from grader.worker import limits

MACHINE_FAULTS = 3  # in one submission; after these, it gets no score
# A new worker is cheap only where we can fork, so these two are by whether we can.
LEFTOVER_THREADS = {True: 8, False: 150}
RESTART_SECONDS = {True: 0.03, False: 2.5}


class Workers:
    def __init__(self, launchers: Launchers, files: Files, budget: Budget, debug: bool) -> None:
        self._launchers, self._budget, self._debug = launchers, budget, debug
        self._files = {file: source for file, source in files.items() if len(source) <= limits.SOURCE_BYTES}
        self._running: dict[Launcher | None, Worker | DebugWorker] = {}
        self._machine_faults = 0
        self._may_run_again = True
        self._launcher: Launcher | None = None
        self._step: Step

    @property
    def threads(self) -> int:
        """That the learner's code has left running."""
        return sum(worker.threads for worker in self._running.values() if worker.alive)

    def begin(self, step: Step, end_threads: bool) -> None:
        """With `end_threads`, a thread that one step left running cannot slow the next."""
        self._step, self._launcher, self._may_run_again = step, None, True
        for launcher, worker in self._running.items():
            if end_threads and worker.threads and launcher and launcher.forks:
                worker.close()

    def run(self, shared: str, scenario: str, allowance: Allowance) -> Answer:
        """An answer that the machine had no part in. Raises GraderError if there is none to be had."""
        while True:
            answer = self.try_once(shared, [scenario], allowance)
            if fault := answer.usage.machine_fault:
                self._machine_faults += 1
                if self._machine_faults > MACHINE_FAULTS:
                    raise GraderError(f"{fault} That is not the submission's fault: try again.")
            elif self._may_run_again and answer.may_be_the_machine:
                self._may_run_again = False  # once for each step, or a submission could double its time
                self._budget.spend(answer.usage.seconds)
            else:
                return answer
            self._running.pop(self._launcher).close()

    def try_once(self, shared: str, scenarios: list[str], allowance: Allowance) -> Answer:
        worker = self._worker()
        if problem := worker.broken_drivers.get(self._step.driver):
            raise GraderError(f"The driver of step {self._step.number} cannot be loaded: {problem}")
        answer = worker.ask(shared, scenarios, allowance, self._budget.room)
        if self._launcher and worker.threads > LEFTOVER_THREADS[self._launcher.forks]:
            worker.close()
        return answer

    def close(self) -> None:
        for worker in self._running.values():
            worker.close()

    def _worker(self) -> Worker | DebugWorker:
        if not self._debug and not self._launcher:
            self._launcher = self._launchers.of(self._step)
        launcher = self._launcher
        previous = self._running.get(launcher)
        if previous and previous.alive:
            return previous
        started = time.monotonic()
        root = self._launchers.course.root
        self._running[launcher] = (
            Worker(launcher, self._files) if launcher else DebugWorker(self._files, root)
        )
        if previous and launcher:  # a restart is the submission's doing, but a busy machine is not
            self._budget.spend(min(time.monotonic() - started, RESTART_SECONDS[launcher.forks]))
        return self._running[launcher]
