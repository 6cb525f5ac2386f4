"""A fault of the machine never costs points: the scenario runs again, or there is no score at all."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from grader.checking.runner import Runner
from grader.errors import GraderError
from grader.sandbox import machine
from grader.sandbox.connection import Worker
from grader.worker import limits
from tests.helpers import AGENT, COURSE, KEY, ROOT, failures, in_step, need

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="sends Linux's signals")]
BUDGETS = [COURSE.step(4)]
# It runs in a mount namespace of its own, where the temporary folder is a small disk in memory.
ON_A_SMALL_DISK = """
import contextlib, os, pathlib
from grader.checking.runner import Runner
from grader.checking.session import Session
from tests.helpers import AGENT, COURSE, KEY, failures

filler, begin = pathlib.Path(os.environ["TMPDIR"], "filler"), Session.begin
def fill_then_begin(session, step, *more):
    if step.number == 7:
        with contextlib.suppress(OSError):
            filler.write_bytes(bytes(4 * 2**20))
    begin(session, step, *more)

with Runner(COURSE) as runner:
    Session.begin = fill_then_begin
    try:
        runner.check({AGENT: KEY}, [COURSE.step(6), COURSE.step(7)])
    except Exception as error:
        print(repr(error))
    Session.begin = begin
    filler.unlink()
    print("with room:", failures(runner.check({AGENT: KEY}, [COURSE.step(7)])))
"""


@pytest.fixture
def before_requests(monkeypatch):
    """Calls `action(worker's pid)` just before each of these requests, and returns the pids that it got."""

    def arrange(numbers, action):
        ask, count, pids = Worker.ask, iter(range(1, 10**6)), []

        def disturb_then_ask(worker, *arguments):
            if next(count) in numbers:
                pids.append(worker._process.pid)
                action(pids[-1])
            return ask(worker, *arguments)

        monkeypatch.setattr(Worker, "ask", disturb_then_ask)
        return pids

    return arrange


def freeze(pid):
    os.kill(pid, signal.SIGSTOP)


def kill(pid):
    os.kill(pid, signal.SIGKILL)


def test_a_worker_that_is_frozen_for_a_while_loses_nothing(runner, before_requests):
    def freeze_for_two_seconds(pid):
        freeze(pid)
        threading.Timer(2, os.kill, (pid, signal.SIGCONT)).start()

    pids = before_requests([3], freeze_for_two_seconds)
    assert failures(runner.check({AGENT: KEY}, BUDGETS)) == []
    assert pids


@pytest.mark.parametrize("action", [freeze, kill])
@pytest.mark.parametrize("lost_in", ["the import", "a scenario", "a batch"])
def test_a_worker_that_is_lost_once_loses_nothing(runner, before_requests, monkeypatch, action, lost_in):
    monkeypatch.setattr(limits, "FROZEN_SECONDS", 0.1)
    # After a check with the same seed, the scenarios are known, and go in one batch.
    runner.check({AGENT: KEY}, BUDGETS, "public" if lost_in == "a batch" else "another seed")
    number = 1 if lost_in == "the import" else 3
    pids = before_requests([number], action)
    assert failures(runner.check({AGENT: KEY}, BUDGETS)) == []
    assert pids


@pytest.mark.parametrize(("action", "cause"), [(freeze, "froze the worker"), (kill, "killed the worker")])
def test_a_worker_that_is_lost_each_time_gives_no_score(runner, before_requests, monkeypatch, action, cause):
    need("signals" in runner.protections(), "seccomp")
    monkeypatch.setattr(limits, "FROZEN_SECONDS", 0.1)
    before_requests(range(3, 100), action)
    with pytest.raises(GraderError, match=cause):
        runner.check({AGENT: KEY}, BUDGETS)


def test_the_process_that_forks_workers_is_replaced_if_it_is_killed():
    with Runner(COURSE) as runner:
        runner.protections()
        kill(runner._launchers.of(BUDGETS[0])._loaded.pid)
        assert failures(runner.check({AGENT: KEY}, BUDGETS)) == []


def test_a_disk_that_is_full_for_a_moment_loses_nothing(runner, monkeypatch):
    answers = iter([False, False, False, True])  # at the start, after two imports, then after a scenario
    monkeypatch.setattr(machine, "is_disk_full", lambda folder: next(answers, False))
    assert failures(runner.check({AGENT: KEY}, BUDGETS)) == []
    assert next(answers, None) is None


def test_a_disk_that_stays_full_gives_no_score(tmp_path):
    mount = 'mount -t tmpfs -o size=2m tmpfs "$TMPDIR" && exec "$@"'
    small_disk = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    options = {"env": {**os.environ, "TMPDIR": str(tmp_path)}, "cwd": ROOT, "capture_output": True}
    need(subprocess.run([*small_disk, "true"], **options).returncode == 0, "user namespaces")
    done = subprocess.run([*small_disk, sys.executable, "-c", ON_A_SMALL_DISK], text=True, **options)
    assert f"GraderError('The temporary folder {tmp_path} is full." in done.stdout, done.stderr
    assert "with room: []" in done.stdout


def test_a_submission_cannot_void_its_score_by_claiming_a_full_disk(runner):
    [result] = runner.check({AGENT: in_step(4, "raise OSError(28, 'No space left on device')")}, BUDGETS)
    assert "No space left" in result.failed[0].failure.message
