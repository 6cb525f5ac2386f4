"""Speed and memory, beside plain pytest on the same work. Exits 1 when a target is missed."""

import contextlib
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

from benchmarks.made_up_class import made_up_files, write_class
from grader.authoring.copies import lay_out
from grader.course import Course, find_course
from grader.learner.watch import KEYS

AGENTLAB = [sys.executable, "-m", "grader"]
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

    def grade_command(self, submissions: Path, jobs: int) -> list[str]:
        out = tempfile.mkdtemp(dir=self.folder)  # a new one, so that nothing is reused
        return [*AGENTLAB, "grade", str(submissions), "--out", out, "--jobs", str(jobs)]

    def grade(self, count: int, jobs: int, **variables: str) -> float:
        return self.seconds(self.grade_command(self.class_of(count), jobs), (0,), **variables)

    def class_of(self, count: int) -> Path:
        return write_class(self.course, self.folder / f"class-{count}", count)

    def one_more(self) -> Figure:
        return self._beside_pytest("one more submission, with its trial", most=0.5)

    def no_fork(self) -> Figure:
        return self._beside_pytest("the same with no fork", AGENTLAB_DISABLE="fork")

    def _beside_pytest(self, name: str, most: float = 0, **variables: str) -> Figure:
        """The same 20 submissions go both ways, in turns, since a machine's speed drifts."""
        sources = made_up_files(self.course, 30)[10:]
        suites = [f"steps/{step.folder.name}" for step in self.course.core_steps]
        ours, plain = [], []
        for _ in range(3):
            ours.append((self.grade(30, jobs=1, **variables) - self.grade(10, jobs=1, **variables)) / 20)
            total = 0.0
            for source in sources:
                (self.lab / self.file).write_bytes(source)
                total += self.seconds([sys.executable, "-m", "pytest", "-q", "--tb=no", *suites], (0, 1))
            plain.append(total / 20)
        seconds, theirs = statistics.median(ours), statistics.median(plain)
        shown = f"{seconds:.2f} s, {seconds / theirs:.2f} of plain pytest's {theirs:.2f} s"
        return Figure(name, shown, f"at most {most}" if most else "", not most or seconds / theirs <= most)

    def days(self) -> Figure:
        (self.lab / self.file).write_bytes(self.key)
        (few, less), (many, more) = (
            self._time_and_memory([*AGENTLAB, "trial", "--days", str(days)]) for days in (100, 1000)
        )
        shown = f"{many:.0f} s / {few:.1f} s, {more:.0f} MB / {less:.0f} MB"
        met = many / few <= 11 and more <= less * 1.05
        return Figure("1,000 more days against 100", shown, "11 times, the same memory", met)

    def growth(self) -> Figure:
        (small, _), (large, megabytes) = (
            self._time_and_memory(self.grade_command(self.class_of(count), jobs=2)) for count in (30, 300)
        )
        shown = f"{large:.0f} s / {small:.0f} s, in {megabytes:.0f} MB"
        met = large / small <= 11 and megabytes < 1000
        return Figure("300 submissions against 30, two jobs", shown, "11 times, under 1 GB", met)

    def _time_and_memory(self, command: list[str]) -> tuple[float, float]:
        """Memory is the peak of all the processes' resident sizes, so shared pages count more than once."""
        started, peak = time.perf_counter(), 0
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
            "the slowest submission, start-up included", f"{seconds:.1f} s", "at most 60", seconds <= 60
        )

    def check(self) -> Figure:
        (self.lab / self.file).write_bytes(self.course.solved(range(1, 4))[self.file])
        verdicts, ends = [], []
        for _ in range(9):
            started = time.perf_counter()
            command = [sys.executable, "-u", *AGENTLAB[1:], "check", "3"]
            with subprocess.Popen(command, cwd=self.lab, stdout=subprocess.PIPE) as process:
                assert process.stdout
                times = [time.perf_counter() for line in process.stdout if b"checks pass" in line]
            verdicts.append(times[0] - started)
            ends.append(time.perf_counter() - started)
        shown = f"{statistics.median(verdicts):.2f} s, and {statistics.median(ends):.2f} s with the trial"
        return Figure("a cold check 3, to the step's verdict", shown)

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
            seconds = statistics.median(save() for _ in range(9))
            watcher.communicate(b"q")
        return Figure("watch, from a save to step 3's verdict", f"{seconds:.2f} s")


MEASURES = ("check", "watch", "one_more", "no_fork", "days", "worst", "growth")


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
