"""Approval with real processes: killed at each point, resumed twice, and resumed by two at once."""

import itertools
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from runtime import Store
from tests.helpers import environment, need, run, wait_until
from tests.lab.runtime.assistant_process import PROCESSES, start, status_of
from tests.lab.runtime.assistants import lines_of

pytestmark = pytest.mark.slow
ASK_40, ASK_100, ASK_150 = (f"Refund ${dollars} on order NW-1003." for dollars in (40, 100, 150))
SESSION = ("--session", "s")


@pytest.fixture
def assistant(solved_lab):
    return lambda folder, *argv, **options: status_of(start(solved_lab, folder, *argv, **options))


def paid_in(folder):
    return [receipt["refunded_usd"] for receipt in lines_of(folder / "refunds.jsonl")]


def ticket_in(folder):
    with Store(folder / ".assistant").open("s") as saved:
        return saved.ticket


def killed_copies(assistant, original, *argv):
    """For each point, a copy of the folder in which this command was killed there."""
    for point in itertools.count():
        folder = shutil.copytree(original, original.with_name(f"killed-{point}"))
        if assistant(folder, *argv, kill_at=point) == 0:
            return
        yield folder


def test_killed_at_each_point_of_an_approval_and_resumed_twice(assistant, tmp_path):
    (waiting := tmp_path / "waiting").mkdir()
    assert assistant(waiting, ASK_150, *SESSION) == 4
    endings = set()
    for folder in killed_copies(assistant, waiting, *SESSION, "--approve"):
        before, status = len(paid_in(folder)), assistant(folder, *SESSION, "--approve")
        assert paid_in(folder) == [150] * (before if status == 4 else 1)
        assert assistant(folder, *SESSION, "--approve") == (4 if status == 4 else 2)
        assert status != 4 or assistant(folder, *SESSION, "--approve", ticket_in(folder)) == 0
        assert paid_in(folder) == [150] * (before if status == 4 else 1)
        endings.add((before, status))
    # Not begun; unknown and unpaid; unknown and paid; paid, and not yet saved; all done.
    assert endings == {(0, 0), (0, 4), (1, 4), (1, 0), (1, 2)}


def test_killed_at_each_point_of_a_question_and_asked_again(assistant, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    unknown = set()
    for folder in killed_copies(assistant, empty, ASK_40, *SESSION):
        with Store(folder / ".assistant").open("s") as saved:
            if saved.answered and saved.shown:
                continue  # the user has seen the answer, so the same question would be a new one
        if assistant(folder, ASK_40, *SESSION) == 4:
            happened = bool(paid_in(folder))
            unknown.add(happened)
            assert assistant(folder, *SESSION, "--approve" if happened else "--reject") == 0
            assert happened or assistant(folder, ASK_40, *SESSION) == 0
        assert paid_in(folder) == [40]
    assert unknown == {True, False}


def at_once(lab, folder, commands):
    start_line = PROCESSES.Barrier(len(commands))
    return sorted(map(status_of, [start(lab, folder, *argv, start_line=start_line) for argv in commands]))


def test_resumed_by_two_at_once(assistant, solved_lab, tmp_path):
    assert assistant(tmp_path, ASK_150, *SESSION) == 4
    assert at_once(solved_lab, tmp_path, [(*SESSION, "--approve")] * 2) == [0, 2]
    assert paid_in(tmp_path) == [150]


def test_four_runs_at_once_pay_once(solved_lab, tmp_path):
    assert at_once(solved_lab, tmp_path, [[ASK_100]] * 4) == [0, 4, 4, 4]
    assert paid_in(tmp_path) == [100]


def test_a_busy_session_is_refused_and_ctrl_c_loses_nothing(assistant, solved_lab):
    need(sys.platform != "win32", "SIGINT")
    question, tools = "Track order NW-1001.", solved_lab / "lab/support/customer_tools.py"
    original = tools.read_text()
    tools.write_text(original.replace("time.sleep(CARRIER_SECONDS)", "open('began', 'w'); time.sleep(300)"))
    command = [sys.executable, "lab/assistant.py", question, *SESSION]
    with subprocess.Popen(command, cwd=solved_lab, env=environment(), stderr=subprocess.PIPE) as first:
        try:
            wait_until((solved_lab / "began").exists)
            assert assistant(solved_lab, "Another question.", *SESSION) == 2
        finally:
            first.send_signal(signal.SIGINT)
        go_on = first.communicate()[1].decode().rpartition("To go on: ")[2]
        assert shlex.split(go_on) == [sys.executable, "lab/assistant.py", *SESSION]
    assert first.returncode == 130
    tools.write_text(original)
    said = run([sys.executable, "-X", "importtime", *command[1:2], *SESSION], solved_lab)
    assert "NW-1001: delivered." in said
    assert "| openai" in " ".join(said.split()) and " mcp\n" not in said  # only --mcp loads that SDK
