"""Speed and memory, against the start-up floor. Exits 1 when a target is missed."""

import contextlib
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

from benchmarks.made_up_class import made_up_files, write_class
from grader.authoring.copies import lay_out
from grader.course import Course, find_course
from grader.learner.watch import KEYS

AGENTLAB = [sys.executable, "-m", "grader"]
FLOOR = [sys.executable, "-c", "import openai, jsonschema, pytest"]
# The slowest that we know how to be: always just inside a scenario's limit, and then a loop.
DAWDLER = """
import threading
def dawdle(function):
    return lambda *args, **keywords: threading.Event().wait(1.3) or function(*args, **keywords)
parse_tool_calls, build_registry, dispatch = map(dawdle, (parse_tool_calls, build_registry, dispatch))
def loop(*args, **keywords):
    while True: pass
Agent.over_budget = Agent.on_tool_result = execute_call = check_policy = loop
"""


@dataclass(frozen=True)
class Figure:
    name: str
    shown: str
    target: str = ""
    met: bool = True


class Bench:
    def __init__(self, course: Course, folder: Path) -> None:
        self.course, self.folder, self.lab = course, folder, folder / "lab"
        lay_out(course, self.lab)
        self.file = course.core_steps[0].file
        self.key = course.solved()[self.file]
        self.unfinished = self.key.replace(b"result.steps += 1", b"result.steps += 2")

    def seconds(self, command: list[str], statuses: tuple[int, ...] = (0,), **variables: str) -> float:
        started = time.perf_counter()
        done = subprocess.run(command, cwd=self.lab, capture_output=True, env={**os.environ, **variables})
        if done.returncode not in statuses:
            raise click.ClickException(f"{command} failed: {done.stderr.decode()}")
        return time.perf_counter() - started

    def against_the_floor(
        self, name: str, measure: Callable[[], float], rounds: int, most: float = 0
    ) -> Figure:
        """The floor is measured on both sides of each round, since a machine's speed drifts."""
        floors, times = [], []
        for _ in range(rounds):
            floors.append(self.seconds(FLOOR))
            times.append(measure())
            floors.append(self.seconds(FLOOR))
        seconds, floor = statistics.median(times), statistics.median(floors)
        shown = f"{seconds / floor:.2f} of the floor ({seconds:.2f} s / {floor:.2f} s)"
        return Figure(name, shown, f"at most {most}" if most else "", not most or seconds / floor <= most)

    def grade_command(self, submissions: Path, jobs: int) -> list[str]:
        out = tempfile.mkdtemp(dir=self.folder)  # a new one, so that nothing is reused
        return [*AGENTLAB, "grade", str(submissions), "--out", out, "--jobs", str(jobs), "--require-sandbox"]

    def grade(self, count: int, jobs: int, **variables: str) -> float:
        return self.seconds(self.grade_command(self.class_of(count), jobs), (0,), **variables)

    def class_of(self, count: int) -> Path:
        return write_class(self.course, self.folder / f"class-{count}", count)

    def one_more(self) -> Figure:
        return self.against_the_floor("one more submission, one job", lambda: self._each_of(60), 7, most=0.15)

    def no_fork(self) -> Figure:
        name = "one more submission, with no fork"
        return self.against_the_floor(name, lambda: self._each_of(30, AGENTLAB_DISABLE="fork"), 5, most=0.5)

    def _each_of(self, more: int, **variables: str) -> float:
        """The seconds for each submission that is added to a class of ten."""
        return (self.grade(10 + more, jobs=1, **variables) - self.grade(10, jobs=1, **variables)) / more

    def plain_pytest(self) -> Figure:
        sources = iter(made_up_files(self.course, 10))
        suites = [f"steps/{step.folder.name}" for step in self.course.core_steps]

        def measure() -> float:
            (self.lab / self.file).write_bytes(next(sources))
            return self.seconds([sys.executable, "-m", "pytest", "-q", "--tb=no", *suites], (0, 1))

        return self.against_the_floor("plain pytest, once a submission", measure, 10)

    def two_jobs(self) -> Figure:
        gain = statistics.median(self.grade(200, jobs=1) / self.grade(200, jobs=2) for _ in range(3))
        return Figure(
            "two jobs against one, 200 submissions", f"{gain:.2f} times", "at least 1.6", gain >= 1.6
        )

    def growth(self) -> Figure:
        (small, _), (large, megabytes) = self._time_and_memory(100), self._time_and_memory(1000)
        shown = f"{large / small:.1f} times ({large:.0f} s / {small:.0f} s), in {megabytes:.0f} MB"
        met = large / small <= 11 and megabytes < 1000
        return Figure("1,000 submissions against 100, two jobs", shown, "10 times, under 1 GB", met)

    def _time_and_memory(self, count: int) -> tuple[float, float]:
        """Memory is the peak of all the processes' resident sizes, so shared pages count more than once."""
        command, peak = self.grade_command(self.class_of(count), jobs=2), 0
        started = time.perf_counter()
        process = psutil.Popen(command, cwd=self.lab, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
            time.sleep(0.2)
        if process.returncode:
            raise click.ClickException(f"{command} failed.")
        return time.perf_counter() - started, peak / 1e6

    def worst(self) -> Figure:
        (folder := self.folder / "worst").mkdir()
        (folder / "dawdler.py").write_bytes(self.key + DAWDLER.encode())
        seconds = self.seconds(self.grade_command(folder, jobs=1))
        return Figure(
            "the slowest submission, start-up included", f"{seconds:.1f} s", "at most 30", seconds <= 30
        )

    def cold_check(self) -> Figure:
        return self._check_3("a cold check 3 that fails", self.unfinished, status=1)

    def check_and_trial(self) -> Figure:
        return self._check_3("one that passes, with its trial tasks", self.key, status=0)

    def _check_3(self, name: str, source: bytes, status: int) -> Figure:
        (self.lab / self.file).write_bytes(source)
        command = [*AGENTLAB, "check", "3"]
        return self.against_the_floor(name, lambda: self.seconds(command, (status,)), 9, most=1.3)

    def watch(self) -> Figure:
        (self.lab / self.file).write_bytes(self.unfinished)
        with subprocess.Popen(
            [*AGENTLAB, "watch"], cwd=self.lab, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as watcher:

            def verdict() -> float:
                """When it was shown. The screen is drawn once more, with the other steps' results."""
                assert watcher.stdout
                drawn = (time.perf_counter() for line in watcher.stdout if line.startswith(KEYS.encode()))
                first, _ = next(drawn), next(drawn)
                return first

            def save() -> float:
                started = time.perf_counter()
                (self.lab / self.file).write_bytes(self.unfinished + f"# {started}\n".encode())
                return verdict() - started

            verdict()
            figure = self.against_the_floor("watch, from a save to step 3's verdict", save, 9, most=0.4)
            watcher.communicate(b"q")
        return figure


MEASURES = (
    "cold_check",
    "check_and_trial",
    "watch",
    "one_more",
    "no_fork",
    "plain_pytest",
    "worst",
    "two_jobs",
    "growth",
)


@click.command()
@click.argument("only", nargs=-1, type=click.Choice(MEASURES))
def main(only: tuple[str, ...]) -> None:
    click.echo(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    figures: list[Figure] = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(find_course(), Path(folder))
        for name in only or MEASURES:
            figures.append(figure := getattr(bench, name)())
            click.echo(
                f"{figure.name:<44}{figure.shown:<44}{figure.target}{'' if figure.met else ': MISSED'}"
            )
    sys.exit(0 if all(figure.met for figure in figures) else 1)


if __name__ == "__main__":
    main()
