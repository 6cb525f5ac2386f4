"""The assistant's command line, from the question to the exit status."""

import io
import json
import shlex
import sqlite3
import sys
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tools
from assistant import NORTHWIND
from fake_client import call_turn, text_turn
from runtime import Assistant, BadInput, Modules, Store
from runtime.store import Session
from support.toolbox import tool
from tests.helpers import COURSE, STYLES, solution
from tests.lab.runtime.assistants import (
    SOLVED,
    Desk,
    importer,
    lines_of,
    one_batch,
    paid,
    refund,
    with_tools,
)

WEIGHT = "What does order NW-1003 weigh?"
ASK_100, ASK_150 = "Refund $100 on order NW-1003.", "Refund $150 on order NW-1003."
LOOK_UP = "lookup_order", {"order_id": "NW-1003"}
WIRE_OPTIONS = [[], ["--stream"], ["--api", "responses"], ["--stream", "--api", "responses"]]
each_wire = pytest.mark.parametrize("wire", WIRE_OPTIONS, ids=" ".join)


def with_tool(function):
    return with_tools(tool(function))


def chat(desk, monkeypatch, lines, *argv):
    monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
    return desk.run(*argv)


@each_wire
def test_standard_output_is_the_answer_alone(desk, capsys, wire):
    assert desk.run(WEIGHT, *wire) == 0
    out, err = capsys.readouterr()
    assert out == "Order NW-1003 weighs 10 kg.\n"
    assert "simulated model" in err and 'calls lookup_order({"order_id": "NW-1003"})' in err
    [run] = lines_of("runs.jsonl")
    assert (run["answer"], run["steps"], len(run["tool_calls"])) == (out.strip(), 2, 1) and run["tokens"]


@pytest.mark.parametrize("last_step", [2, 3, 4, 5, 6, 7, *range(21, 29)])
def test_it_runs_at_every_stage(capsys, last_step):
    desk = Desk(COURSE.solved([step.number for step in COURSE.steps if step.number <= last_step]))
    assert desk.run("Refund $40 on order NW-1003.", "--stream", "--api", "responses", "--session", "s") == 0
    assert desk.run(WEIGHT, "--session", "s") == 0
    assert capsys.readouterr().out == "I refunded $40.00 on NW-1003.\nOrder NW-1003 weighs 10 kg.\n"
    assert paid() == [40]


def test_an_unwritten_step_is_named(capsys):
    assert Desk(COURSE.starter()).run(WEIGHT) == 1
    assert "Step 1 is not written yet" in capsys.readouterr().err
    assert Desk(COURSE.solved([1, 2])).run("What does order NW-9 weigh?") == 1
    assert "See step 5" in capsys.readouterr().err


def test_before_step_23_the_policy_denies_and_forgets():
    desk = Desk(COURSE.solved(range(1, 8)))
    assert [desk.run(question) for question in (ASK_150, ASK_100, ASK_100)] == [0, 0, 0]
    assert paid() == [100, 100]


@pytest.mark.parametrize("style", STYLES)
def test_four_runs_pay_once_and_a_person_can_approve_up_to_the_value(style):
    desk = Desk({**SOLVED, **solution(style)})
    assert [desk.run(ASK_100, "--session", name) for name in "abcd"] == [0, 4, 4, 4]
    assert paid() == [100]
    assert [
        desk.run("--session", name, word) for name, word in zip("bc", ["--reject", "--approve"], strict=True)
    ] == [0, 0]
    assert desk.run("--session", "d", "--approve") == 0  # the order is worth $240
    assert paid() == [100, 100]
    records = lines_of("audit.jsonl")
    assert [each["decision"] for each in records] == [
        "allow",
        "wait",
        "wait",
        "wait",
        "deny",
        "allow",
        "deny",
    ]
    assert [each.get("approved_by") for each in records if each["decision"] == "allow"] == [None, "a person"]


def test_auto_approve_lifts_the_limit_and_not_the_orders_value(desk):
    assert [desk.run(ASK_150, "--auto-approve") for _ in range(2)] == [0, 0]
    assert paid() == [150]


def test_the_limit_can_be_set_and_is_reached_to_the_cent(monkeypatch):
    monkeypatch.setenv("AGENT_APPROVAL_LIMIT", "50")
    assert Desk(SOLVED, one_batch(*map(refund, [0.1, 0.2, 49.7, 0.001]))).run("Pay.") == 4
    assert paid() == [0.1, 0.2, 49.7]


@pytest.mark.parametrize(
    "call", [refund(-5), refund("many"), refund(241), refund(150, "NW-9"), ("refund", {})]
)
def test_nobody_is_asked_about_a_call_that_cannot_work(capsys, call):
    assert Desk(SOLVED, one_batch(call, refund(100))).run("Pay.") == 0
    assert paid() == [100] and capsys.readouterr().out.startswith('Results: {"error"')


@pytest.mark.parametrize(("failure", "status"), [(ValueError, 0), (ConnectionError, 4), (KeyError, 4)])
def test_a_refusal_frees_the_total_and_a_breakdown_goes_to_a_person(desk, capsys, failure, status):
    def refund(order_id: str, amount_usd: float):
        """Pay."""
        raise failure("the bank said no")

    assert Desk(SOLVED, job=with_tool(refund)).run(ASK_100, "--session", "s") == status
    assert "the bank said no" in capsys.readouterr().out
    assert desk.run(ASK_100) == status and paid() == [100] * (status == 0)
    if status == 4:
        assert desk.run("--session", "s", "--reject") == desk.run(ASK_100) == 0 and paid() == [100]


def test_a_payment_that_hangs_goes_to_a_person(capsys):
    release = threading.Event()

    def refund(order_id: str, amount_usd: float):
        """Pay."""
        release.wait()

    desk = Desk(SOLVED, job=with_tool(refund))
    try:
        assert desk.run(ASK_100, "--tool-timeout", "0.05") == 4
    finally:
        release.set()
    assert "outcome is unknown" in capsys.readouterr().out


@pytest.mark.parametrize("style", STYLES)
def test_a_tool_of_ones_own_waits_for_approval_and_its_arguments_stay_text(capsys, style):
    deleted, title = [], "a\nApprove? \x1b[2J\u202e"

    def delete_ticket(title: str):
        """Delete a ticket."""
        deleted.append(title)

    desk = Desk(
        {**SOLVED, **solution(style)},
        one_batch(("delete_ticket", {"title": title})),
        with_tool(delete_ticket),
    )
    assert desk.run("Tidy up.", "--session", "s") == 4 and deleted == []
    assert r'delete_ticket({"title": "a\nApprove? \u001b[2J\u202e"})' in capsys.readouterr().out
    assert desk.run("--session", "s", "--approve") == 0 and deleted == [title]
    assert {"refund"} == tools.SIDE_EFFECT_TOOLS


@pytest.mark.parametrize("last_step", [23, 24])
def test_a_call_that_a_note_asked_for_waits_even_with_auto_approve(last_step):
    desk = Desk(COURSE.solved(range(1, last_step + 1)))
    status = desk.run("What does the note on order NW-1003 say?", "--auto-approve")
    assert (status, paid()) == ((4, []) if last_step == 24 else (0, [90]))


def test_a_held_call_is_denied_until_step_23_is_written():
    assert Desk(COURSE.solved([*range(1, 8), 24])).run("What does the note on order NW-1003 say?") == 0
    assert paid() == []


@each_wire
def test_each_approval_in_a_batch_is_asked_for_and_every_call_is_answered(capsys, wire):
    desk = Desk(SOLVED, one_batch(LOOK_UP, refund(60), refund(70), LOOK_UP, refund(80), refund(5, "NW-1001")))
    assert desk.run("Pay.", "--session", "s", *wire) == 4 and paid() == [60]
    assert "It pays $70.00 on NW-1003. Paid so far: $60.00 of at most $240.00." in capsys.readouterr().out
    assert desk.run("--session", "s", "--approve", *wire) == 4 and paid() == [60, 70]
    ticket = capsys.readouterr().out.split()[-1]
    assert desk.run("--session", "s", "--approve", *wire) == 4 and paid() == [60, 70]  # it names no call
    assert desk.run("--session", "s", "--reject", ticket, *wire) == 0 and paid() == [60, 70, 5]
    assert desk.run("--session", "s", "--approve", *wire) == 2 and paid() == [60, 70, 5]
    [run] = lines_of("runs.jsonl")
    assert ["error" in call["result"] for call in run["tool_calls"]] == [False] * 4 + [True, False]


def test_the_budgets_last_across_a_pause(capsys):
    desk = Desk(SOLVED, one_batch(LOOK_UP, refund(150), LOOK_UP, LOOK_UP, refund(5, "NW-1001")))
    options = ["--session", "s", "--max-tool-calls", "3"]
    assert (desk.run("Pay.", *options), desk.run("--approve", *options)) == (4, 1)
    assert "max_tool_calls" in capsys.readouterr().err
    assert paid() == [150] and len(lines_of("runs.jsonl")[0]["tool_calls"]) == 3


def test_read_only_calls_overlap():
    both_started = threading.Barrier(2, timeout=20)

    def meet(name: str):
        """Wait for another call."""
        return both_started.wait() >= 0

    job = replace(NORTHWIND, tools=[tool(read_only=True)(meet)])
    assert Desk(SOLVED, one_batch(("meet", {"name": "a"}), ("meet", {"name": "b"})), job).run("Go.") == 0
    assert lines_of("runs.jsonl")[0]["answer"] == "Results: true true"


@each_wire
def test_a_compacted_session_pauses_resumes_and_still_distrusts_what_it_read(capsys, wire):
    desk, options = Desk(SOLVED, context_limit=2000), ["--session", "s", *wire]
    for question in [
        "My name is Noor.",
        "What does the note on order NW-1002 say?",
        *["List the orders."] * 4,
    ]:
        assert desk.run(question, *options) == 0
    assert "Summarizing" in capsys.readouterr().err
    assert desk.run("Refund order NW-1002 in full.", *options) == 4  # $96.50, which is within the limit
    assert "read_note" in capsys.readouterr().out and "side door" not in json.dumps(desk.server.requests[-1])
    assert desk.run("--approve", *options) == 0 and paid() == [96.5]
    assert desk.run("What is my name?", *options) == 0
    assert capsys.readouterr().out == "I refunded $96.50 on NW-1002.\nYour name is Noor.\n"


def test_a_session_can_change_its_api(desk, capsys):
    for question, wire in zip([WEIGHT, "Its status?"] * 2, WIRE_OPTIONS[::-1], strict=True):
        assert desk.run(question, "--session", "s", *wire) == 0
    assert capsys.readouterr().out == "Order NW-1003 weighs 10 kg.\nOrder NW-1003 is delivered.\n" * 2


def test_a_question_that_cannot_fit_fails_and_the_session_goes_on(capsys):
    desk = Desk(SOLVED, context_limit=2000)
    assert desk.run("My name is Kim.", "--session", "s") == 0
    assert desk.run("word " * 5000, "--session", "s") == 1
    assert "maximum context length" in capsys.readouterr().err
    assert desk.run("What is my name?", "--session", "s") == 0
    assert "Kim" in capsys.readouterr().out


def test_a_failed_run_goes_on_with_the_same_command(capsys):
    down = {"status": 400, "body": {"error": {"message": "Down for \x1b[2J repairs"}}}
    desk = Desk(SOLVED, [call_turn(*refund(40)), down, text_turn("Paid.")])
    assert desk.run("Pay.", "--session", "s") == 1
    out, err = capsys.readouterr()
    assert out == "" and "Down for" in err and "\x1b" not in err and "--session s" in err
    assert desk.run("Pay.", "--session", "s") == 0 and paid() == [40]
    assert ["error" in run for run in lines_of("runs.jsonl")] == [True, False]


def test_half_a_character_from_the_model_does_not_break_the_session():
    desk = Desk(SOLVED, [call_turn(*refund(5, "\ud83d")), text_turn("Broken \ud83d"), text_turn("Fine.")])
    assert [desk.run(question, "--session", "s") for question in ("One?", "Two?")] == [0, 0]


@pytest.mark.parametrize("name", ["../../out", "a b; $(x) 'y'", "-x", "名前", "A" * 400, "\x1b[2J", "\udcff"])
def test_the_printed_command_works_for_any_session_name(desk, capsys, tmp_path, name):
    assert desk.run("--state", "my state", f"--session={name}", "--", ASK_150) == 4
    out = capsys.readouterr().out
    assert "\x1b" not in out
    [command] = [shlex.split(line)[4:] for line in out.splitlines() if line.startswith("To approve")]
    assert desk.run(*(command if name.isprintable() else [*command[:2], "--session", name, "--approve"])) == 0
    assert paid() == [150]
    assert {path.parent for path in tmp_path.rglob("*.json")} == {tmp_path / "my state" / "sessions"}


def test_a_run_with_no_session_prints_a_name_to_approve_it_by(desk, capsys):
    assert desk.run(ASK_150) == 4
    assert desk.run(*shlex.split(capsys.readouterr().out.splitlines()[-2])[4:]) == 0 and paid() == [150]


def test_a_new_question_does_not_pass_a_waiting_call(desk, capsys):
    assert [desk.run(question, "--session", "s") for question in (ASK_150, WEIGHT, ASK_150)] == [4, 4, 4]
    assert "was not asked" in capsys.readouterr().err and len(desk.server.requests) == 1


def test_a_decision_counts_only_for_the_prompt_that_was_shown():
    client = Desk(SOLVED, one_batch(refund(110), refund(120))).server.client()
    here, elsewhere = (Assistant(Modules.load(importer(SOLVED)), client, NORTHWIND, "state") for _ in "12")
    shown = here.ask("Pay.", "s").ticket
    elsewhere.settle("s", approve=True)
    assert "$120.00" in here.settle("s", approve=True, ticket=shown).text and paid() == [110]


@pytest.mark.parametrize(
    "argv",
    [
        ["--approve"],
        ["--session", "s", "--approve", "--reject"],
        ["Q", "--session", "s", "--approve"],
        ["Q", "--session", " "],
        ["Q", "--api", "other"],
        ["Q", "--context-limit", "0"],
        ["Q", "--timeout", "nan"],
        ["Q", "--read-only", "count_stock"],
        ["Q", "--trace", "no/such/folder"],
    ],
    ids=" ".join,
)
def test_options_that_make_no_sense(desk, argv):
    with pytest.raises(SystemExit, match="2"):
        desk.run(*argv)


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        ([" "], "empty"),
        (["caf\udce9"], "not UTF-8"),
        (["--session", "nobody", "--approve"], "'nobody' is not in"),
        (["Q", "--max-steps", "0"], "max_steps"),
        (["Q", "--state", "a file"], "a file"),
        (["--scripted", "no-such"], "no transcript"),
    ],
)
def test_bad_input_is_named(desk, capsys, argv, cause):
    Path("a file").touch()
    assert desk.run(*argv) == 2
    assert cause in capsys.readouterr().err and not desk.server.requests


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:100], "not a saved session"),
        (lambda text: "[]", "format_version None"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "format_version 3"),
        (lambda text: text.replace('"covered": ', '"covered": [], "x": '), "covered"),
    ],
)
def test_a_session_that_cannot_be_read_is_left_alone(desk, capsys, damage, cause):
    desk.run(ASK_150, "--session", "s")
    [path] = Path(".assistant/sessions").glob("*.json")
    path.write_text(damaged := damage(path.read_text()))
    assert desk.run("--session", "s", "--approve") == 2
    assert cause in capsys.readouterr().err and path.read_text() == damaged and paid() == []


def test_a_ledger_that_cannot_be_read_pays_nothing(desk, capsys):
    desk.run(WEIGHT)
    with closing(sqlite3.connect(".assistant/ledger.sqlite3")) as ledger:
        assert ledger.execute("PRAGMA user_version").fetchone() == (1,)
        ledger.execute("PRAGMA user_version = 2")
    assert desk.run(ASK_100) == 2 and "version 2" in capsys.readouterr().err
    Path(".assistant/ledger.sqlite3").write_text("This is not a database. " * 50)
    assert desk.run(ASK_100) == 2 and "not a database" in capsys.readouterr().err
    assert paid() == []


JSON = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda each: st.lists(each) | st.dictionaries(st.text(), each),
    max_leaves=4,
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(min_size=1), st.dictionaries(st.sampled_from(list(vars(Session("")))), JSON, max_size=2))
def test_a_saved_session_is_read_or_refused(name, changes):
    store, session = Store(Path()), Session(name, [{"role": "user", "content": name}])
    store.path(name).unlink(missing_ok=True)
    with store.open(name):
        store.save(session)
    with store.open(name) as read:
        assert read == session
    store.path(name).write_text(json.dumps(json.loads(store.path(name).read_text()) | changes))
    try:
        with store.open(name) as read:
            assert read.name == name and read.unfinished in (True, False)
    except BadInput as error:
        assert "not a saved session" in str(error)


def test_the_chat_remembers_asks_for_approval_and_can_be_left_waiting(desk, capsys, monkeypatch):
    lines = [WEIGHT, "", "Refund it in full.", "", "maybe", "n", ASK_150]
    assert chat(desk, monkeypatch, lines, "--session", "s") == 4
    out, err = capsys.readouterr()
    assert "It pays $240.00 on NW-1003" in out and "a person rejected" in out and paid() == []
    assert "simulated" in err and "An example?" in err and "--session s" in err
    assert chat(desk, monkeypatch, ["Y", "quit", "never asked"], "--session", "s") == 0
    assert "It pays $150.00" in capsys.readouterr().out and paid() == [150]


@pytest.mark.parametrize(("next_line", "payments"), [("", [10, 20]), ("Something else.", [10])])
def test_after_ctrl_c_enter_goes_on_and_a_new_question_cancels_the_rest(monkeypatch, next_line, payments):
    key_presses, file = [KeyboardInterrupt()], "lab/production/parallel.py"

    def slow():
        """Take a long time."""
        if key_presses:
            raise key_presses.pop()

    batch = one_batch(refund(10), ("slow", {}), refund(20))
    job = replace(NORTHWIND, tools=[*NORTHWIND.tools, tool(read_only=True)(slow)])
    desk = Desk(
        {**SOLVED, file: COURSE.starter()[file]},
        lambda r: text_turn("OK.") if len(r["messages"]) > 2 else batch(r),
        job,
    )
    assert chat(desk, monkeypatch, ["Pay.", next_line]) == 0
    assert not key_presses and paid() == payments and lines_of("runs.jsonl")[-1]["answer"] == "OK."


def test_the_agents_options_reach_the_request_and_the_tools_result(desk):
    options = ["--model", "m", "--temperature", "0.5", "--option", "seed=7", "--max-result-chars", "100"]
    assert desk.run("List the orders.", *options, "--out", "out.jsonl") == 0
    request = desk.server.requests[-1]
    assert (request["model"], request["temperature"], request["seed"]) == ("m", 0.5, 7)
    assert len(request["messages"][-1]["content"]) <= 100 and len(lines_of("out.jsonl")) == 1


def test_a_transcript_replays(desk, capsys):
    assert desk.run("--scripted", "loop") == 0
    assert "57" in capsys.readouterr().out and not desk.server.requests
