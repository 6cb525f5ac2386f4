"""The fakes and the answer key, against real providers' conversations in $AGENTLAB_RECORDINGS."""

import json
import os
from pathlib import Path

import pytest

from fake_client import FakeChatServer
from steps.harness.replies import calls_in, spec
from steps.solution import agent, claude_agent
from support.fake_anthropic import FakeMessagesServer, content_of
from transcripts import message_of

FOLDER = os.environ.get("AGENTLAB_RECORDINGS")
pytestmark = pytest.mark.skipif(not FOLDER, reason="AGENTLAB_RECORDINGS is not set")


def recordings(*kinds):
    paths = sorted(path for kind in kinds for path in Path(FOLDER).glob(f"{kind}-*.json")) if FOLDER else []
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def read(path):
    recorded = json.loads(path.read_bytes())["turns"]
    turns = [{"status": turn["status"], "body": turn["response"]} for turn in recorded]
    return [turn["request"] for turn in recorded], turns


@recordings("chat", "messages", "shape")
def test_a_fake_accepts_every_request_that_its_provider_accepted(path):
    requests, turns = read(path)
    server = (FakeMessagesServer if path.name.startswith("messages") else FakeChatServer)(turns)
    assert [server.next_turn(request) for request in requests] == turns


@recordings("chat", "shape")
def test_the_key_runs_each_call_and_sends_back_each_field(path):
    turns = [turn for turn in read(path)[1] if turn["status"] == 200]
    turns.append({"status": 200, "body": {"choices": [{"message": {"role": "assistant", "content": "."}}]}})
    turns = turns[: next(index for index, turn in enumerate(turns) if not calls_in([turn])) + 1]
    calls, ran = [call["function"] for call in calls_in(turns)], []
    registry = {c["name"]: lambda _name=c["name"], **args: ran.append((_name, args)) for c in calls}
    server = FakeChatServer(turns)
    result = agent.Agent(server.client(), specs=list(map(spec, registry)), registry=registry).run("Go.")
    assert (result.stopped_by, type(result.answer)) == (None, str)
    assert ran == [(call["name"], json.loads(call.get("arguments") or "{}")) for call in calls]
    sent_back = [message for message in server.requests[-1]["messages"] if message["role"] == "assistant"]
    assert sent_back == [message_of(turn) for turn in turns[:-1]]


@recordings("error")
def test_the_key_stops_cleanly_on_a_real_error(path, monkeypatch):
    monkeypatch.setattr(agent.time, "sleep", lambda seconds: None)
    turn = read(path)[1][0]
    server = FakeChatServer([turn, turn])
    assert agent.Agent(server.client()).run("Go.").stopped_by == "provider_error"
    assert len(server.requests) == (2 if turn["status"] == 429 else 1)


@recordings("messages")
def test_step_10s_key_finishes_a_real_conversation(path):
    turns = read(path)[1]
    turns = turns[: next(i for i, turn in enumerate(turns) if turn["body"]["stop_reason"] != "tool_use") + 1]
    answer, log = claude_agent.run_agent(FakeMessagesServer(turns).client(), "Go.")
    assert answer == "".join(block.get("text", "") for block in content_of(turns[-1]))
    assert len(log) == sum(block["type"] == "tool_use" for turn in turns for block in content_of(turn))
