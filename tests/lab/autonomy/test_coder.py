"""What the coding agent promises with no option set."""

import json
import os
import re
import shlex
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from autonomy import coding
from autonomy.changes import Changes
from autonomy.commands import run_command
from fake_client import FakeChatServer, call_turn, text_turn
from support.simulated_model.coding import EXAMPLE_TASK
from tests.helpers import COURSE, environment, wait_until, write_files
from tests.lab.runtime.assistants import SOLVED, importer
from tests.loopback import serving

WORKSPACE = COURSE.step(32).file
WITH_STUB = SOLVED | {WORKSPACE: COURSE.starter()[WORKSPACE]}
PYTHON = shlex.quote(sys.executable)


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and ".assistant" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def script(*calls):
    """A model that makes these calls in turn."""

    def model(request):
        done = sum(message["role"] == "assistant" for message in request["messages"])
        return call_turn(*calls[done], f"call_{done}") if done < len(calls) else text_turn("Done.")

    return FakeChatServer(model)


@pytest.fixture
def coder(monkeypatch, capsys):
    def run(*argv, server=None, files=SOLVED):
        """The exit status, and standard output."""
        with monkeypatch.context() as patch:
            if server:
                patch.setattr(coding, "fake_client", lambda model: server.client())
            status = coding.main("Be brief.", importer(files), argv=["shop", *argv])
        return status, capsys.readouterr().out

    Path("shop").mkdir()
    return run


def results_in(server):
    return [message["content"] for message in server.requests[-1]["messages"] if message["role"] == "tool"]


def test_the_example_is_fixed_after_approval_and_can_be_taken_back(coder):
    coder("--example")
    before = files_in("shop")
    status, said = coder(EXAMPLE_TASK, "--session", "s")
    assert status == 4 and said.index("+    if total >= 50:") < said.index("needs your approval")
    status, said = coder("--session", "s", "--approve")
    assert status == 0 and said.index("The tests pass.") < said.index("+++ b/shop.py") < said.index("--undo")
    assert os.listdir() == ["shop"]
    assert "shop.py was put back" in coder("--undo")[1] and files_in("shop") == before
    assert "no change to take back" in coder("--undo")[1]


def test_the_example_fails_with_tools_that_do_not_tell_the_truth(coder):
    coder("--example")
    coder(EXAMPLE_TASK, "--session", "s", files=WITH_STUB)
    assert "the tests fail" in coder("--session", "s", "--approve", files=WITH_STUB)[1]


def test_at_a_terminal_it_asks_at_once(coder, monkeypatch):
    coder("--example")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: "y")
    status, said = coder(EXAMPLE_TASK)
    assert status == 0 and "The tests pass." in said and "--approve" not in said


def test_the_example_never_overwrites_a_folder(coder):
    write_files(Path("shop"), {"shop.py": "mine"})
    assert coder("--example")[0] == 2 and files_in("shop") == {"shop.py": b"mine"}


@pytest.mark.parametrize("files", [SOLVED, WITH_STUB], ids=["key", "stub"])
def test_nothing_outside_or_protected_is_reached_whatever_step_32_does(coder, files):
    places = ["home/a", "shop-old/a", "shop/.env", "shop/.git/config"]
    write_files(Path(), dict.fromkeys(places, "made-up-secret"))
    Path("shop/link").symlink_to(Path("home").resolve())
    before = files_in(".")
    paths = ["../home/a", str(Path("home/a").resolve()), "../shop-old/a", "link/a", ".env", ".git/config"]
    calls = [("search_files", {"text": "made-up"}), ("list_files", {"folder": ".."})]
    for path in [*paths, ".assistant/.gitignore"]:
        calls += [("read_file", {"path": path}), ("edit_file", {"path": path, "old": "m", "new": "x"})]
        calls += [("create_file", {"path": path.replace("config", "hooks/pre-commit"), "text": "x"})]
    server = script(*calls)
    assert coder("Go.", server=server, files=files)[0] == 0
    assert all("error" in json.loads(each) for each in results_in(server)[1:])
    assert "made-up-secret" not in json.dumps(server.requests) and files_in(".") == before


def test_a_state_folder_that_leads_elsewhere_is_refused(coder):
    Path("elsewhere").mkdir()
    Path("shop/.assistant").symlink_to(Path("elsewhere").resolve())
    assert coder("Go.")[0] == 2 and os.listdir("elsewhere") == []


def test_a_planted_record_reaches_nothing_outside(coder):
    coder("--undo")
    write_files(Path(), {"a": "mine"})
    with closing(sqlite3.connect("shop/.assistant/changes.sqlite3")) as database, database:
        database.execute("INSERT INTO changes VALUES ('t', ?, ?, ?, 420)", [b"../a", b"theirs", b"mine"])
    assert "left as it is" in coder("--undo")[1] and Path("a").read_text() == "mine"


def test_each_command_waits_for_its_own_approval_and_gets_no_key(coder, monkeypatch):
    for name in ("AGENT_API_KEY", "ANTHROPIC_API_KEY", "OTEL_EXPORTER_OTLP_HEADERS", "ANY_TOKEN"):
        monkeypatch.setenv(name, "made-up-secret")
    server = script(("run_shell", {"command": "env > one"}), ("run_shell", {"command": "touch two"}))
    assert coder("Go.", "--session", "s", server=server)[0] == 4 and files_in("shop") == {}
    status, said = coder("--session", "s", "--approve", server=server)
    assert status == 4 and list(files_in("shop")) == ["one"]
    assert b"PATH=" in files_in("shop")["one"] and b"made-up-secret" not in files_in("shop")["one"]
    ticket = re.search(r"--reject (\w+)", said)[1]
    assert coder("--session", "s", "--reject", ticket, server=server)[0] == 0
    assert list(files_in("shop")) == ["one"]


def test_a_sub_agent_cannot_edit_or_run(coder):
    server = script(("delegate", {"task": "Go on.", "tools": ["read_file", "run_shell"]}))
    coder("Go.", "--sub-agents", server=server)
    assert "only these tools" in results_in(server)[0] and len(server.requests) == 2


def test_the_diff_and_undo_cover_a_command_s_changes_and_spare_a_later_edit(coder):
    write_files(Path("shop"), {"a": "1\n", "gone.sh": "2\n", "later": "3\n", "big": "x" * 1_000_001})
    Path("shop/gone.sh").chmod(0o755)
    command = "echo 4 > a; rm gone.sh; mkdir d; echo 5 > d/new; echo 6 > later; echo >> big"
    server = script(("create_file", {"path": "made", "text": "7\n"}), ("run_shell", {"command": command}))
    coder("Go.", "--session", "s", server=server)
    said = coder("--session", "s", "--approve", server=server)[1]
    assert re.findall(r"(?m)^[-+]\d$", said) == ["-1", "+4", "+5", "-2", "-3", "+6", "+7"]
    assert "[a large or binary file]" in said

    write_files(Path("shop"), {"later": "mine\n"})
    said = coder("--undo")[1]
    assert "later was left as it is" in said and "big was left as it is" in said
    assert files_in("shop").keys() == {"a", "gone.sh", "later", "big"}
    assert [files_in("shop")[name] for name in ("a", "gone.sh", "later")] == [b"1\n", b"2\n", b"mine\n"]
    assert [path.read_text() for path in Path("shop/.assistant").glob("undo-*/later")] == ["3\n"]
    assert os.access("shop/gone.sh", os.X_OK)


def test_a_second_agent_cannot_take_a_running_command_s_changes_off_the_record(coder):
    coder("--undo")
    changes = Changes(Path("shop").resolve())
    with changes.watching("task"):
        assert coder("--undo")[0] == 2
        write_files(Path("shop"), {"a": "1"})
    assert [change.path for change in changes.of("task")] == ["a"]


def test_a_command_s_output_is_bounded_and_keeps_its_end():
    said = run_command(f"{PYTHON} -c \"print('x' * 20_000_000); print('the end')\"; exit 3", Path(), 600)
    assert said.startswith("Exit status 3.") and said.endswith("the end\n") and len(said) < 4000


def test_a_command_that_does_not_end_is_stopped_with_its_children():
    said = run_command("sleep 600 & echo $!; wait", Path(), 2)
    assert said.startswith("It was stopped after 2 s.")
    child = int(said.split()[-1])
    wait_until(lambda: not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie")


@pytest.mark.slow
def test_a_huge_repository_does_not_fill_the_context(coder):
    write_files(Path("shop"), {f"d{n // 500}/f{n}.py": f"order = {n}\n" for n in range(50_000)})
    write_files(Path("shop"), {"a.png": b"\x89PNG\0order", "a.log": b"order sent\n" * 10_000_000})
    server = script(
        ("list_files", {}),
        ("search_files", {"text": "order"}),
        ("search_files", {"text": "= 49999"}),
        ("read_file", {"path": "a.log"}),
        ("read_file", {"path": "a.png"}),
        ("run_shell", {"command": "cat a.log; echo 1 >> d7/f3500.py"}),
    )
    coder("Go.", "--session", "s", server=server)
    status, said = coder("--session", "s", "--approve", server=server)
    assert status == 0 and re.findall(r"\+\+\+ (.*)", said) == ["b/d7/f3500.py"]
    assert max(map(len, results_in(server))) < 6000 and "f49999.py" in results_in(server)[2]


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["os.fsync", "os.replace", "after"])
def test_a_kill_during_an_edit_leaves_a_whole_file_and_a_working_undo(solved_lab, moment):
    write_files(Path("shop"), {"a.py": "old\n"})
    killing = f"""
import os, sys
sys.path.insert(0, {str(solved_lab / "lab")!r})
import importlib
from autonomy import coding, files
def write_whole(file, data, real=files.write_whole):
    die = lambda *_: os.kill(os.getpid(), 9)
    {"" if moment == "after" else f"{moment} = die"}
    real(file, data)
    die()
importlib.import_module("production.workspace").write_whole = write_whole
coding.main("Be brief.", importlib.import_module, argv=["shop", "Go."])
"""
    edit = {"path": "a.py", "old": "old", "new": "new"}
    with serving(script(("read_file", {"path": "a.py"}), ("edit_file", edit))) as url:
        done = subprocess.run([sys.executable, "-c", killing], env=environment(AGENT_BASE_URL=url))
    assert done.returncode == -signal.SIGKILL
    assert Path("shop/a.py").read_text() == ("new\n" if moment == "after" else "old\n")
    subprocess.run([sys.executable, solved_lab / "lab/coder.py", "shop", "--undo"], check=True)
    assert files_in("shop") == {"a.py": b"old\n"}
