"""Money leaves once, and only for a call that a person has seen."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from assistant import NORTHWIND
from fake_client import text_turn
from runtime import Assistant, Modules, Store
from support.toolbox import ToolError, tool
from tests.lab.runtime.assistants import (
    SOLVED,
    Desk,
    importer,
    one_batch,
    paid,
    printed_command,
    refund,
    with_tools,
)

ASK_40 = "Refund $40 on order NW-1003."
each_session = pytest.mark.parametrize("session", [[], ["--session", "s"]], ids=["unnamed", "named"])


class Killed(BaseException):
    pass


def statuses():
    with closing(sqlite3.connect(".assistant/ledger.sqlite3")) as ledger:
        return [status for [status] in ledger.execute("SELECT status FROM actions")]


@each_session
@pytest.mark.parametrize("fault", [Killed, BrokenPipeError])
def test_an_answer_that_was_not_shown_is_shown_by_the_same_command(desk, monkeypatch, capsys, session, fault):
    def write(text):
        raise fault

    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "write", write)
        try:
            assert desk.run(ASK_40, *session) == 1
        except Killed:
            assert fault is Killed
    assert desk.run(ASK_40, *session) == 0
    assert (capsys.readouterr().out, paid()) == ("I refunded $40.00 on NW-1003.\n", [40])
    assert desk.run(ASK_40, *session) == 0 and paid() == [40, 40]  # now it is a new question


@each_session
def test_an_out_file_that_fails_after_the_payment_does_not_make_a_retry_pay(session):
    batch = one_batch(refund(40))

    def model(request):
        Path("out").mkdir(exist_ok=True)
        return batch(request)

    desk = Desk(SOLVED, model)
    assert desk.run("Pay.", "--out", "out", *session) == 1
    assert desk.run("Pay.", "--out", "other.jsonl", *session) == 0 and paid() == [40]


@each_session
def test_a_retry_after_a_spent_budget_goes_on(desk, session):
    assert desk.run(ASK_40, "--max-steps", "1", *session) == 1
    assert desk.run(ASK_40, *session) == 0 and paid() == [40]


def test_whichever_save_is_the_last_the_same_question_pays_once():
    class DyingStore(Store):
        def save(self, session):
            if not saves_left:
                raise Killed
            saves_left.pop()
            super().save(session)

    modules, client = Modules.load(importer(SOLVED)), Desk(SOLVED).server.client()
    for saves in range(5):
        saves_left = [None] * saves
        with pytest.raises(Killed):
            Assistant(modules, client, NORTHWIND, DyingStore(f"state{saves}")).ask(ASK_40, "s")
        assert Assistant(modules, client, NORTHWIND, f"state{saves}").ask(ASK_40, "s").status == "answered"
        assert paid() == [40] * (saves + 1)


@pytest.mark.parametrize(("label", "payments"), [("To approve:", [150]), ("To reject:", [])])
@pytest.mark.parametrize("with_ticket", [True, False])
def test_the_printed_command_run_twice_decides_one_call(capsys, label, payments, with_ticket):
    desk = Desk(SOLVED, one_batch(refund(150), refund(300, "NW-1005")))
    assert desk.run("Pay.") == 4
    command = printed_command(capsys.readouterr().out, label)[: None if with_ticket else -1]
    assert (desk.run(*command), desk.run(*command), paid()) == (4, 4, payments)
    assert desk.run(*printed_command(capsys.readouterr().out)) == 0 and paid() == [*payments, 300]


def test_a_ticket_does_not_reach_the_same_call_of_a_later_question(capsys):
    desk = Desk(SOLVED, one_batch(refund(110)))
    desk.run("Pay.", "--session", "s")
    command = printed_command(capsys.readouterr().out)
    assert [desk.run(*command), desk.run("Pay.", "--session", "s"), desk.run(*command)] == [0, 4, 4]
    assert paid() == [110]


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        (ToolError("No."), "not done"),
        (ValueError("No."), "not done"),
        (json.JSONDecodeError("The reply is cut", "", 0), "started"),
        (UnicodeDecodeError("utf-8", b"\xff", 0, 1, "The reply is damaged"), "started"),
        (RuntimeError("Connection closed"), "started"),
    ],
    ids=repr,
)
def test_only_a_refusal_counts_as_not_done_and_an_approval_does_not_say_it_happened(capsys, failure, status):
    @tool
    def ship():
        """Ship a parcel."""
        runs.append(1)
        raise failure

    desk, runs = Desk(SOLVED, one_batch(("ship", {})), with_tools(ship)), []
    assert desk.run("Ship it.") == 4
    approve = printed_command(capsys.readouterr().out)
    assert (desk.run(*approve), statuses()) == (4 if status == "started" else 0, [status])
    if status == "started":
        assert (desk.run(*approve), statuses()) == (4, ["started"])
        assert (desk.run(*printed_command(capsys.readouterr().out, "If it did:")), statuses()) == (
            0,
            ["done"],
        )
    assert runs == [1]


def test_a_new_question_is_told_the_answer_that_was_never_shown():
    def die(outcome):
        raise Killed

    modules, notes = Modules.load(importer(SOLVED)), []
    client = Desk(SOLVED, [text_turn("First."), text_turn("Second.")]).server.client()
    with pytest.raises(Killed):
        Assistant(modules, client, NORTHWIND, "state", show=die).ask("One?", "s")
    again = Assistant(modules, client, NORTHWIND, "state", on_event=lambda kind, text: notes.append(text))
    assert again.ask("Two?", "s").text == "Second." and "First." in notes[0]
