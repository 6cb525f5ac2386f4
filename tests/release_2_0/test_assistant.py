"""assistant/ holds what release 2.0 stored: an answered session, a waiting one, and one killed as it paid."""

import shutil
from pathlib import Path

import pytest

from steps.commands.trace import read_spans, runs_in
from tests.helpers import COURSE, edited, failures
from tests.lab.runtime.assistants import SOLVED, Desk, paid, printed_command, start_afresh
from tests.release_2_0 import HANDOUT

STORED = Path(__file__).with_name("assistant")
INJECTION = "lab/production/injection.py"


@pytest.fixture
def desk(tmp_path, monkeypatch):
    start_afresh(tmp_path, monkeypatch)
    shutil.copytree(STORED / "state", ".assistant")
    return Desk(SOLVED)


def test_its_session_goes_on_and_its_ledger_counts(desk, capsys):
    assert desk.run("What is my name?", "--session", "answered") == 0
    assert desk.run("Refund $70 on order NW-1003.", "--session", "answered") == 4
    out = capsys.readouterr().out
    assert "Your name is Noor." in out and "Paid so far: $40.00" in out


def test_the_command_that_it_printed_approves_its_waiting_call_once(desk):
    command = ["--api", "responses", "--session", "waiting", "--approve"]
    assert (desk.run(*command), desk.run(*command), paid()) == (0, 2, [150])


def test_a_payment_that_it_started_does_not_run_again(desk, capsys):
    assert desk.run("Refund $30 on order NW-1002.", "--session", "killed") == 4
    assert desk.run(*printed_command(capsys.readouterr().out, "If it did:")) == 0 and paid() == []


def test_its_trace_is_read():
    runs = runs_in(read_spans(STORED / "traced.jsonl"))
    assert [[span.tool for span in run] for run in runs] == [[None], [None, "refund", None], [None], [None]]


def test_the_assistant_runs_on_its_stubs(desk):
    stubs = {file: HANDOUT[file] for file in COURSE.files if file in HANDOUT and "/production/" in file}
    assert INJECTION in stubs
    assert Desk({**SOLVED, **stubs}).run("Refund $40 on order NW-1003.", "--stream") == 0 and paid() == [40]


def test_a_file_that_follows_its_rule_24_3_now_holds_what_the_user_mentions(runner):
    old = "    if not tool.read_only:\n"
    source = edited(SOLVED[INJECTION], old, '    if not tool.read_only and not mentions("x", "x"):\n')
    files = {**SOLVED, INJECTION: source + b"\nfrom support.mentions import mentions\n"}
    assert failures(runner.check(files, [COURSE.step(24)])) == []
