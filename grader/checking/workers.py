"""One submission's worker processes. A failure that the machine may have caused is run again first."""

import time

from grader.checking.budget import Budget
from grader.checking.launchers import Launchers
from grader.course import Files, Step
from grader.errors import GraderError
from grader.sandbox.connection import Worker
from grader.sandbox.exchange import Allowance, Request, WorkerReply
from grader.sandbox.launcher import Launcher
from grader.sandbox.machine import may_be_a_shortage
from grader.worker import limits

MACHINE_FAULTS = 3  # in one submission; after these, it gets no score
# A new worker is cheap only where we can fork, so these two are by whether we can.
LEFTOVER_THREADS = {True: 8, False: 150}
RESTART_SECONDS = {True: 0.03, False: 2.5}


class Processes:
    def __init__(self, launchers: Launchers, files: Files, budget: Budget) -> None:
        self._launchers, self._budget = launchers, budget
        self._files = {file: source for file, source in files.items() if len(source) <= limits.SOURCE_BYTES}
        self._running: dict[Launcher, Worker] = {}
        self._machine_faults = 0
        self._may_run_again = True
        self._step: Step

    def begin(self, step: Step) -> None:
        self._step, self._may_run_again = step, True
        for launcher, worker in self._running.items():
            if worker.threads and launcher.forks:  # a thread that one step left must not slow the next
                worker.close()

    def run(self, request: Request, allowance: Allowance) -> WorkerReply:
        """An answer that the machine had no part in. Raises GraderError if there is none to be had."""
        launcher = self._launchers.of(self._step)
        while True:
            worker = self._worker(launcher)
            answer = worker.ask(request, allowance, self._budget.room)
            if worker.threads > LEFTOVER_THREADS[launcher.forks]:
                worker.close()
            if fault := answer.usage.machine_fault:
                self._machine_faults += 1
                if self._machine_faults > MACHINE_FAULTS:
                    raise GraderError(f"{fault} That is not the submission's fault: try again.")
            elif self._may_run_again and _may_be_the_machine(answer):
                self._may_run_again = False  # once for each step, or a submission could double its time
                self._budget.spend(answer.usage.seconds)
            else:
                return answer
            self._running.pop(launcher).close()

    def close(self) -> None:
        for worker in self._running.values():
            worker.close()

    def _worker(self, launcher: Launcher) -> Worker:
        previous = self._running.get(launcher)
        if not (previous and previous.alive):
            started = time.monotonic()
            self._running[launcher] = Worker(launcher, self._files)
            if previous:  # a restart is the submission's doing, but a busy machine is not
                self._budget.spend(min(time.monotonic() - started, RESTART_SECONDS[launcher.forks]))
        if problem := self._running[launcher].broken_drivers.get(self._step.driver):
            raise GraderError(f"The driver of step {self._step.number} cannot be loaded: {problem}")
        return self._running[launcher]


def _may_be_the_machine(answer: WorkerReply) -> bool:
    """Whether it failed in a way that a fault of the machine can also cause."""
    if answer.usage.limit_passed:
        return answer.usage.timed_out and answer.usage.blocked > answer.usage.cpu
    return not answer.is_whole or may_be_a_shortage(answer.seen.raised)
