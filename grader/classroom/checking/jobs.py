"""Checks submissions in several processes, each with a warm runner of its own.

A process pool would outlive a grader that is killed. These jobs end when their pipe closes.
"""

import contextlib
import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from grader.checking.runner import Runner
from grader.course import Course, Files
from grader.errors import GraderError

OUTPUT_CHARS = 600  # of what each failing check printed


@dataclass(frozen=True)
class JobSettings:
    """What each job is told as it starts."""

    root: Path
    steps: list[int]
    seed: str
    hidden: list[Path]
    work: Callable[[Runner, "JobSettings", Any], Any]  # does one task, in a job


class Job:
    def __init__(self, settings: JobSettings) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, settings), daemon=True)
        self._process.start()
        theirs.close()
        self._busy = False

    def send(self, task: Any) -> None:
        """None asks which protections are in force."""
        self._busy = True
        with contextlib.suppress(OSError):  # it shows in `receive`
            self.pipe.send(task)

    def receive(self) -> Any:
        try:
            answer = self.pipe.recv()
        except (EOFError, OSError):
            answer = GraderError("The process that was checking it ended unexpectedly.")
        self._busy = False
        return answer

    def close(self) -> None:
        if self._busy:  # an idle job ends by itself, and a signal would cut its clean-up short
            self._process.terminate()
        self.pipe.close()

    def join(self) -> None:
        self._process.join()


class Jobs:
    def __init__(self, settings: JobSettings, count: int) -> None:
        self._settings = settings
        self._jobs = [Job(settings) for _ in range(count)]

    def protections(self) -> list[str]:
        self._jobs[0].send(None)
        answer: list[str] | GraderError = self._jobs[0].receive()
        if isinstance(answer, GraderError):
            raise answer
        return answer

    def run(self, work: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
        """Yields each key with its task's result or a GraderError, as it is finished."""
        waiting, idle = iter(work), list(self._jobs)
        busy: dict[Any, tuple[Job, str]] = {}
        finished: list[tuple[str, Any]] = []
        while True:
            while idle and (task := next(waiting, None)):
                job = idle.pop(0)
                job.send(task[1])
                busy[job.pipe] = job, task[0]
            yield from finished  # only now, so that no job waits while a result is stored
            finished = []
            if not busy:
                return
            for pipe in wait(list(busy)):
                job, key = busy.pop(pipe)
                checked = job.receive()
                idle.append(self._replace(job) if isinstance(checked, GraderError) else job)
                finished.append((key, checked))

    def close(self) -> None:
        for job in self._jobs:
            job.close()
        for job in self._jobs:
            job.join()

    def _replace(self, job: Job) -> Job:
        """Whatever went wrong must not reach the next submission."""
        job.close()
        job.join()
        self._jobs.remove(job)
        self._jobs.append(Job(self._settings))
        return self._jobs[-1]


def _serve(pipe: Connection, settings: JobSettings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the grader, which then ends us
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with (
        Runner(Course(settings.root), settings.hidden) as runner,
        contextlib.suppress(EOFError, OSError),
    ):
        with contextlib.suppress(GraderError):  # it comes again when there is someone to tell
            runner.warm_up([runner.course.step(number) for number in settings.steps])
        gc.freeze()  # pytest's objects stay for good, and need not be gone over again and again
        while True:
            pipe.send(answer(runner, settings, pipe.recv()))


def answer(runner: Runner, settings: JobSettings, task: Any) -> Any:
    try:
        return runner.protections() if task is None else settings.work(runner, settings, task)
    except Exception as error:
        return error if isinstance(error, GraderError) else GraderError(f"{type(error).__name__}: {error}")


def check_files(runner: Runner, settings: JobSettings, files: Files) -> list[dict[str, Any]]:
    """Each step's result, as JSON."""
    steps = [runner.course.step(number) for number in settings.steps]
    results = [result.to_json() for result in runner.check(files, steps, settings.seed)]
    for failure in (check["failure"] for result in results for check in result["checks"] if check["failure"]):
        failure["output"] = failure["output"][-OUTPUT_CHARS:]
    return results
