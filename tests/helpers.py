"""What several test files share. Every student in these tests is made up."""

import csv
import io
import json
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from grader.checking.scoring import Scoring, score
from grader.course import Course
from grader.course.definitions import definitions_in
from grader.course.requirements import missing_requirement

ROOT = Path(__file__).resolve().parent.parent
COURSE = Course(ROOT)
AGENT = "lab/agent.py"
KEY, STARTER = COURSE.solved()[AGENT], COURSE.starter()[AGENT]
STYLES = ["key", "beginner", "functional", "objects"]
AGENTLAB = [sys.executable, "-m", "grader"]
USERS_OWN = ("AGENT_", "OPENAI_", "ANTHROPIC_", "PYTEST_", "MAKE", "MFLAGS", "FORCE_COLOR", "NO_COLOR")


def need(available, what):
    if not available:
        (pytest.fail if os.environ.get("AGENTLAB_REQUIRE_TOOLS") else pytest.skip)(f"needs {what}")


def installed(steps):
    """The steps whose packages are here. The mcp SDK needs Python 3.11."""
    return [step for step in steps if sys.version_info >= (3, 11) or not missing_requirement(step)]


def environment(**changes):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(USERS_OWN)}
    return {**inherited, "COLUMNS": "80", **changes}


def run(command, cwd, status=0, env=None, typed=""):
    """Returns all that the command printed, once it has ended with the expected status."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment(**env or {}),
        input=typed.encode(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=600,
    )
    output = done.stdout.decode()
    assert done.returncode == status, output
    assert "Traceback (most recent call last)" not in output
    return output


def agentlab(*arguments, cwd=ROOT, **options):
    return run([*AGENTLAB, *arguments], cwd, **options)


def unwrapped(text):
    return " ".join(text.split())


def wait_until(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def stage(count):
    return COURSE.solved(range(1, count + 1))[AGENT]


def edited(source, old, new):
    assert source.count(old.encode()) == 1, old
    return source.replace(old.encode(), new.encode())


def on_import(code):
    """The answer key, which also runs this code when it is imported."""
    return edited(KEY, "Call = dict[str, Any]\n", f"{code}\nCall = dict[str, Any]\n")


def in_step(number, code):
    """The answer key, with this code at the start of the step's first body."""
    docstring = definitions_in(KEY)[COURSE.names_of(COURSE.step(number))[0]].code.body[0]
    lines = KEY.decode().splitlines(keepends=True)
    added = [f"{' ' * docstring.col_offset}{line}\n" for line in code.splitlines()]
    return "".join([*lines[: docstring.end_lineno], *added, *lines[docstring.end_lineno :]]).encode()


def solution(style):
    """The files of the answer key, or of a solution in another style."""
    if style == "key":
        return COURSE.solved()
    folder = ROOT / "tests/solutions" / style
    return {f"lab/{path.relative_to(folder).as_posix()}": path.read_bytes() for path in folder.rglob("*.py")}


def score_of(runner, source, seed="public"):
    results = runner.check({AGENT: source}, COURSE.core_steps, seed)
    return score(results, {step.number: step.points for step in COURSE.core_steps}, Scoring())


def points(runner, source, seed="public"):
    return [step.points for step in score_of(runner, source, seed).steps.values()]


def failures(results):
    failed = [(check.id, check.failure) for result in results for check in result.failed]
    return failed + [(breach.promise, breach) for result in results for breach in result.breaches]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(folder, members):
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def grades_in(out):
    with open(out / "grades.csv", encoding="utf-8", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def results_in(out):
    return json.loads((out / "results.json").read_bytes())
