"""`python lab/agent.py`, offline and over real HTTP on loopback."""

import inspect
import json
import random
import shutil
import signal
import socket
import subprocess
import sys
import threading
from datetime import datetime
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.shared import chat_model

import command_line
import tools
import transcripts
from fake_client import FakeChatServer
from given import MODEL
from steps.harness.replies import http_error, reply, tool_call
from support.fake_anthropic import FakeMessagesServer
from support.questions import read_questions
from tests.helpers import AGENT, ROOT, agentlab, environment, in_step, run, stage, wait_until, write_files
from tests.loopback import serving

KEY = "made-up-key-1234"
LOOP = transcripts.load("loop")


def agent(lab, *arguments, file=AGENT, url=None, **options):
    if url:
        options["env"] = {"AGENT_BASE_URL": f"{url}/v1", "AGENT_API_KEY": KEY, **options.get("env", {})}
    return run([sys.executable, file, *arguments], lab, **options)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.slow
def test_a_run_that_returns_nothing_points_to_its_step(lab):
    (lab / AGENT).write_bytes(in_step(3, "return None"))
    assert "returned None, and not its Result" in agent(lab, "--scripted", "loop", status=1)


@pytest.mark.slow
def test_an_unfinished_stub_points_to_its_step(lab):
    said = agent(lab, "--one-shot", status=1)
    assert "finish_reason" in said and "Step 1 is not written yet" in said
    (lab / AGENT).write_bytes(stage(1))
    agent(lab, "--one-shot")
    assert json.loads((lab / "oneshot.json").read_bytes())["parsed_calls"][0]["name"] == "lookup_order"
    assert "Step 2 is not written yet" in agent(lab, "--scripted", "loop", status=1)


@pytest.mark.parametrize(
    ("file", "scratch"),
    [("agent.py", "openai.py"), ("assistant.py", "httpx2/__init__.py"), ("physics.py", "json.py")],
)
@pytest.mark.slow
def test_a_scratch_file_that_hides_a_package_is_named(lab, file, scratch):
    write_files(lab / "lab", {scratch: "raise SystemExit('it ran')", "calendar_of_mine.py": ""})
    said = agent(lab, "--scripted", "loop", file=f"lab/{file}", status=2)
    assert f"{Path('lab', scratch.partition('/')[0])} hides a package" in said


@pytest.mark.slow
def test_the_lab_runs_with_only_fixtures_beside_it(solved_lab):
    shutil.rmtree(solved_lab / "steps")
    agent(solved_lab, "--scripted", "loop")
    agent(solved_lab, "--scripted", "loop", "--max-steps", 1, status=1)
    whole, stopped = lines_of(solved_lab / "runs.jsonl")
    assert [call["name"] for call in whole["tool_calls"]] == ["lookup_order", "shipping_quote"]
    assert whole["answer"] and stopped["stopped_by"] == "max_steps"


@pytest.mark.slow
def test_the_approval_limit_comes_from_the_environment(solved_lab):
    agent(solved_lab, "--scripted", "split-refund", "--audit", "a.jsonl", env={"AGENT_APPROVAL_LIMIT": "160"})
    assert [record["decision"] for record in lines_of(solved_lab / "a.jsonl")] == ["allow", "allow", "deny"]


@pytest.mark.slow
def test_with_no_endpoint_it_says_how_to_set_one(solved_lab):
    assert "AGENT_BASE_URL" in agent(solved_lab, "Hello?", status=2)
    assert "ANTHROPIC_API_KEY" in agent(solved_lab, "Hello?", file="lab/claude_agent.py", status=2)


@pytest.mark.slow
def test_a_live_run_takes_any_option_and_its_recording_replays_offline(solved_lab):
    server = FakeChatServer(LOOP["turns"])
    with serving(server) as url:
        options = ["--option", "reasoning_effort=none", "--option", "seed=7", "--record", "run.json"]
        live = agent(solved_lab, LOOP["question"], *options, url=url, env={"AGENT_MODEL": "tiny"})
    assert server.keys == [f"Bearer {KEY}"] * 3
    assert {"model": "tiny", "reasoning_effort": "none", "seed": 7}.items() <= server.requests[0].items()
    assert not {"temperature", "max_tokens"} & set(server.requests[0])
    assert "made-up" not in (solved_lab / "run.json").read_text()
    assert agent(solved_lab, "--scripted", "run.json") == live
    assert "recorded from tiny" in agentlab("replay", "run.json", cwd=solved_lab)


@pytest.mark.parametrize(
    ("status", "advice", "attempts"),
    [(401, "AGENT_API_KEY", 1), (404, "AGENT_MODEL", 1), (503, "no completion", 2)],
)
@pytest.mark.slow
def test_a_refusal_gives_one_clear_line_and_the_sdk_adds_no_retries(solved_lab, status, advice, attempts):
    server = FakeChatServer([{"status": status, "body": {"error": {"message": f"No.\n{KEY}"}}}] * 6)
    with serving(server) as url:
        said = agent(solved_lab, "Hello?", "--record", "run.json", url=url, status=1)
    assert advice in said.splitlines()[-1] and len(server.requests) == attempts
    assert KEY not in said + (solved_lab / "run.json").read_text()


@pytest.mark.parametrize("solved", [3, 7])
@pytest.mark.slow
def test_a_dead_endpoint_gives_one_clear_line(lab, solved):
    (lab / AGENT).write_bytes(stage(solved))
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        said = agent(lab, "Hello?", url=f"http://127.0.0.1:{unheard.getsockname()[1]}", status=1)
    assert said.splitlines()[-1].startswith("Cannot connect to http://127.0.0.1")


@pytest.mark.slow
def test_a_bad_line_is_named_before_any_request(solved_lab):
    (solved_lab / "q.jsonl").write_text('{"question": "a"}\n\n{"question": "b"\n')
    server = FakeChatServer([])
    with serving(server) as url:
        assert "q.jsonl, line 3" in agent(solved_lab, "--questions", "q.jsonl", url=url, status=2)
    assert server.requests == []


@pytest.mark.slow
def test_a_batch_goes_past_one_bad_question_and_keeps_its_runs_when_interrupted(solved_lab):
    released = threading.Event()
    server = FakeChatServer([reply("One."), http_error(400), reply("Three."), reply("Never read.")])
    server.on_event = lambda kind, _: len(server.requests) == 4 and released.wait()
    with serving(server) as url:
        command = [sys.executable, AGENT, "--questions", "lab/questions.jsonl"]
        batch = subprocess.Popen(command, cwd=solved_lab, env=environment(OPENAI_BASE_URL=url))
        wait_until(lambda: len(server.requests) == 4)
        batch.send_signal(signal.SIGINT)
        status = batch.wait()
        released.set()
    assert status == 130
    assert [each["answer"] for each in lines_of(solved_lab / "runs.jsonl")] == ["One.", None, "Three."]


@pytest.mark.slow
def test_the_physics_agent_runs_live(solved_lab):
    with serving(FakeChatServer(transcripts.load("jpsi-decay")["turns"])) as url:
        assert 'gets      "1.5448 GeV"' in agent(solved_lab, "J/psi?", file="lab/physics.py", url=url)


@pytest.mark.slow
def test_step_10_runs_live(solved_lab):
    turns = transcripts.load("course-price")["turns"]
    cut_off = {"status": 200, "body": {**turns[-1]["body"], "stop_reason": "max_tokens"}}
    server = FakeMessagesServer([*turns, http_error(401), cut_off])
    with serving(server) as url:
        options = {
            "file": "lab/claude_agent.py",
            "env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY},
        }
        assert "-> 5499" in agent(solved_lab, "Price?", **options)
        assert "Check ANTHROPIC_API_KEY" in agent(solved_lab, "Price?", status=1, **options)
        assert "cut off" in agent(solved_lab, "Price?", status=1, **options)
    assert all(key.endswith(KEY) for key in server.keys)


def test_the_sample_questions_read():
    assert LOOP["question"] in read_questions(ROOT / "lab/questions.jsonl")


@given(
    st.lists(st.text(st.characters(codec="utf-8"), min_size=1).filter(str.strip), min_size=1, max_size=4),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n", "\r", "\n \n\n"]),
)
def test_questions_read_the_same_however_they_are_saved(tmp_path_factory, questions, bom, ending):
    path = tmp_path_factory.mktemp("questions") / "q.jsonl"
    lines = [json.dumps({"question": question}, ensure_ascii=False) for question in questions]
    path.write_bytes((bom + ending.join(lines)).encode())
    assert read_questions(path) == questions


def calling(name, args):
    return reply(calls=[tool_call(random.Random(0), name=name, arguments=json.dumps(args))])


def ending(message=None, **choice):
    return {
        "status": 200,
        "body": {"choices": [{"message": {"role": "assistant", **(message or {})}, **choice}]},
    }


@pytest.fixture
def in_process(tmp_path, monkeypatch, capfd):
    """Runs the command line against these turns. Gives the status, the output and the saved runs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tools, "SIDE_EFFECT_TOOLS", {"refund"})

    def run_turns(turns, *options, source=None, field=None):
        module = ModuleType("agent")
        monkeypatch.setitem(sys.modules, "agent", module)
        exec(source or stage(7), vars(module))
        with serving(FakeChatServer(turns)) as url:
            monkeypatch.setenv("AGENT_BASE_URL", f"{url}/v1")
            monkeypatch.delenv("AGENT_MODEL", raising=False)
            status = command_line.main(module, field, ["Hello?", *options])
        runs = tmp_path / "runs.jsonl"
        return status, capfd.readouterr(), lines_of(runs) if runs.exists() else []

    return run_turns


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        (ending({"content": "The total is $1"}, finish_reason="length"), "cut off"),
        (ending({"content": ""}, finish_reason="length"), "cut off"),
        (ending({"refusal": "I cannot help."}, finish_reason="stop"), "refused to answer: I cannot help."),
        (ending({"content": "The"}, finish_reason="content_filter"), "content filter"),
        (ending({"content": ""}, error={"message": "Upstream is down"}), "Upstream is down"),
        ({"status": 200, "body": {"choices": [{"error": {"message": "No message"}}]}}, "No message"),
        (ending({"content": [{"type": "thinking"}]}, finish_reason="stop"), "empty"),
        (ending({"content": " "}, finish_reason="stop"), "empty"),
    ],
    ids=range(8),
)
def test_a_reply_that_is_no_answer_is_said_to_be_none_and_is_saved(in_process, turn, cause):
    status, said, [saved] = in_process([turn])
    assert status == 1 and cause in said.err and "answer " not in said.out
    assert saved["error"] and saved["steps"] == 1
    assert in_process([turn], "--one-shot")[0] == 1


def test_a_run_that_dies_is_saved_with_what_it_had_done(in_process):
    paid = calling("refund", {"order_id": "NW-1007", "amount_usd": 5})
    status, said, [saved] = in_process([paid, http_error(500)], source=stage(3))
    assert status == 1 and "refund(" in said.out
    assert [call["name"] for call in saved["tool_calls"]] == ["refund"] and "500" in saved["error"]


@pytest.mark.parametrize("style", ["key", "beginner", "functional", "objects"])
@pytest.mark.parametrize(("options", "decision"), [([], "deny"), (["--auto-approve"], "allow")])
def test_the_side_effects_of_a_learners_own_tools_go_through_the_policy(in_process, style, options, decision):
    deleted = []
    field = SimpleNamespace(
        FIELD="tickets",
        SYSTEM="Help.",
        TOOL_SPECS=[tools.tool_spec("delete_ticket", "Delete it.", {})],
        SIDE_EFFECT_TOOLS={"delete_ticket"},
        delete_ticket=lambda: deleted.append(1),
    )
    source = None if style == "key" else (ROOT / "tests/solutions" / style / "agent.py").read_bytes()
    in_process([calling("delete_ticket", {}), reply("Done.")], *options, source=source, field=field)
    assert bool(deleted) == (decision == "allow")
    assert [record["decision"] for record in lines_of(Path("audit.jsonl"))] == [decision]


def test_the_key_sends_dates_and_any_script_as_they_are(in_process, monkeypatch):
    monkeypatch.setattr(tools, "list_orders", lambda: ["订单", datetime(2026, 1, 2)])
    _, _, [saved] = in_process([calling("list_orders", {}), reply("Done.")])
    assert saved["tool_calls"][0]["result"] == '["订单", "2026-01-02 00:00:00"]'


def test_the_key_says_why_it_stopped_and_does_not_wait_for_a_day(capfd):
    key = {"__name__": "agent"}
    exec(stage(7), key)
    for turn, logged in [
        ({"status": 401, "body": {"error": {"message": "Wrong key"}}}, "Wrong key"),
        ({"status": 429, "headers": {"retry-after": "86400"}, "body": {}}, "86400 s"),
    ]:
        assert key["Agent"](FakeChatServer([turn]).client()).run("Hello?").stopped_by == "provider_error"
        assert logged in capfd.readouterr().err


@pytest.mark.parametrize("status", [400, 404])
def test_when_the_default_model_is_gone_the_error_says_how_to_choose_another(in_process, status):
    _, said, _ = in_process([{"status": status, "body": {"error": {"code": "model_not_found"}}}])
    assert "the lab's default" in said.err and "--model" in said.err and "/v1/models" in said.err


def test_the_sdk_announces_no_shutdown_of_the_default_model():
    known, _, deprecated = inspect.getsource(chat_model).partition("Deprecated values")
    assert f'"{MODEL}"' in known and "shutdown" in deprecated and f'"{MODEL}"' not in deprecated
