"""`python lab/agent.py`, offline and over real HTTP on loopback."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import transcripts
from fake_client import FakeChatServer
from steps.harness.replies import http_error, reply
from support.fake_anthropic import FakeMessagesServer
from support.questions import read_questions
from tests.helpers import AGENT, ROOT, agentlab, environment, in_step, run, stage, wait_until
from tests.loopback import serving

KEY = "made-up-key-1234"
LOOP = transcripts.load("loop")


def agent(lab, *arguments, file=AGENT, url=None, **options):
    if url:
        options["env"] = {"AGENT_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY, **options.get("env", {})}
    return run([sys.executable, file, *arguments], lab, **options)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_run_that_returns_nothing_points_to_its_step(lab):
    (lab / AGENT).write_bytes(in_step(3, "return None"))
    assert "returned None, and not its Result" in agent(lab, "--scripted", "loop", status=1)


def test_an_unfinished_stub_points_to_its_step(lab):
    said = agent(lab, "--one-shot", status=1)
    assert "finish_reason" in said and "Step 1 is not written yet" in said
    (lab / AGENT).write_bytes(stage(1))
    agent(lab, "--one-shot")
    assert json.loads((lab / "oneshot.json").read_bytes())["parsed_calls"][0]["name"] == "lookup_order"
    assert "Step 2 is not written yet" in agent(lab, "--scripted", "loop", status=1)


def test_the_lab_runs_with_only_fixtures_beside_it(solved_lab):
    shutil.rmtree(solved_lab / "steps")
    agent(solved_lab, "--scripted", "loop")
    agent(solved_lab, "--scripted", "loop", "--max-steps", 1)
    whole, stopped = lines_of(solved_lab / "runs.jsonl")
    assert [call["name"] for call in whole["tool_calls"]] == ["lookup_order", "shipping_quote"]
    assert whole["answer"] and stopped["stopped_by"] == "max_steps"


def test_the_approval_limit_comes_from_the_environment(solved_lab):
    agent(solved_lab, "--scripted", "split-refund", "--audit", "a.jsonl", env={"AGENT_APPROVAL_LIMIT": "160"})
    assert [record["decision"] for record in lines_of(solved_lab / "a.jsonl")] == ["allow", "allow", "deny"]


def test_with_no_endpoint_it_says_how_to_set_one(solved_lab):
    assert "AGENT_BASE_URL" in agent(solved_lab, "Hello?", status=1)
    assert "ANTHROPIC_API_KEY" in agent(solved_lab, "Hello?", file="lab/claude_agent.py", status=1)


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
    [(401, "OPENAI_API_KEY", 1), (404, "AGENT_MODEL", 1), (503, "no completion", 2)],
)
def test_a_refusal_gives_one_clear_line_and_the_sdk_adds_no_retries(solved_lab, status, advice, attempts):
    server = FakeChatServer([{"status": status, "body": {"error": {"message": f"No.\n{KEY}"}}}] * 6)
    with serving(server) as url:
        said = agent(solved_lab, "Hello?", "--record", "run.json", url=url, status=1)
    assert advice in said.splitlines()[-1] and len(server.requests) == attempts
    assert KEY not in said + (solved_lab / "run.json").read_text()


@pytest.mark.parametrize("solved", [3, 7])
def test_a_dead_endpoint_gives_one_clear_line(lab, solved):
    (lab / AGENT).write_bytes(stage(solved))
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        said = agent(lab, "Hello?", url=f"http://127.0.0.1:{unheard.getsockname()[1]}", status=1)
    assert said.splitlines()[-1].startswith("Cannot connect to http://127.0.0.1")


def test_a_bad_line_is_named_before_any_request(solved_lab):
    (solved_lab / "q.jsonl").write_text('{"question": "a"}\n\n{"question": "b"\n')
    server = FakeChatServer([])
    with serving(server) as url:
        assert "q.jsonl, line 3" in agent(solved_lab, "--questions", "q.jsonl", url=url, status=1)
    assert server.requests == []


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


def test_the_physics_agent_runs_live(solved_lab):
    with serving(FakeChatServer(transcripts.load("jpsi-decay")["turns"])) as url:
        assert 'gets      "1.5448 GeV"' in agent(solved_lab, "J/psi?", file="lab/physics.py", url=url)


def test_step_10_runs_live(solved_lab):
    server = FakeMessagesServer([*transcripts.load("course-price")["turns"], http_error(401)])
    with serving(server) as url:
        options = {
            "file": "lab/claude_agent.py",
            "env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY},
        }
        assert "-> 5499" in agent(solved_lab, "Price?", **options)
        assert "Check ANTHROPIC_API_KEY" in agent(solved_lab, "Price?", status=1, **options)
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
