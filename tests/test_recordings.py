"""The fake server and the answer keys, against real providers' conversations in $AGENTLAB_RECORDINGS."""

import json
import os
from pathlib import Path

import pytest

from fake_client import FakeChatServer, text_turn
from steps.harness.model_clients import NO_REPAIR
from steps.harness.replies import calls_in, spec
from steps.solution import agent, claude_agent
from steps.solution.production import repair
from support.fake_anthropic import FakeMessagesServer, content_of
from tests.lab.runtime.clients import failure_of, model_on, recording_agent
from transcripts import events_of, message_of

FOLDER = os.environ.get("AGENTLAB_RECORDINGS")
USER = [{"role": "user", "content": "Go."}]
pytestmark = pytest.mark.skipif(not FOLDER, reason="AGENTLAB_RECORDINGS is not set")


def recordings(*kinds):
    paths = sorted(path for kind in kinds for path in Path(FOLDER).glob(f"{kind}-*.json")) if FOLDER else []
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def turn_from(recorded):
    if "response_sse" not in recorded:
        return {"status": recorded["status"], "body": recorded["response"]}
    return {"status": 200, "headers": {"content-type": "text/event-stream"}, "body": recorded["response_sse"]}


def read(path):
    recorded = json.loads(path.read_bytes())["turns"]
    return [turn["request"] for turn in recorded], list(map(turn_from, recorded))


def mode_of(path):
    return {
        "stream": path.name.startswith("stream"),
        "api": "responses" if "responses-" in path.name else "chat",
    }


@recordings("chat", "messages", "shape", "responses", "stream")
def test_the_fake_accepts_every_request_that_its_provider_accepted(path):
    requests, turns = read(path)
    server = FakeChatServer(turns)
    api = (
        "messages"
        if path.name.startswith("messages")
        else mode_of(path)["api"].replace("chat", "chat/completions")
    )
    replies = [
        server.http_client().post(f"http://fake.invalid/v1/{api}", json=request) for request in requests
    ]
    assert [reply.status_code for reply in replies] == [turn["status"] for turn in turns]


@recordings("stream-chat")
def test_step_25s_key_assembles_each_stream(path):
    for turn in read(path)[1]:
        chunks, shown = events_of(turn), []
        client = FakeChatServer([turn]).client()
        if errors := [chunk["error"] for chunk in chunks if "error" in chunk]:
            failure = failure_of(model_on(client, stream=True))
            assert errors[0]["message"] in failure.cause
            assert failure.kind == ("retry" if errors[0]["code"] == "tool_use_failed" else "stop")
            continue
        # One recorded answer is a written call, which step 21 would change.
        model = model_on(client, stream=True, on_text=shown.append, repair=NO_REPAIR)
        completion = model.complete({"model": "m", "messages": USER})
        message = completion["choices"][0]["message"]
        deltas = [choice["delta"] for chunk in chunks for choice in chunk["choices"]]
        pieces = [piece for delta in deltas for piece in delta.get("tool_calls") or []]
        names = {piece["id"]: piece["function"]["name"] for piece in pieces if piece.get("id")}
        calls = message.get("tool_calls", [])
        assert {call["id"]: call["function"]["name"] for call in calls} == names
        assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls)
        for field in ("content", "reasoning"):
            assert (message.get(field) or "") == "".join(delta.get(field) or "" for delta in deltas)
        assert "".join(shown) == (message["content"] or "") and completion["usage"]["total_tokens"] > 0


@recordings("responses", "stream-responses")
def test_step_28s_key_carries_each_conversation(path):
    turns = read(path)[1]
    outputs = [
        (events_of(turn)[-1]["response"] if events_of(turn) else turn["body"])["output"] for turn in turns
    ]
    calls = [item for output in outputs for item in output if item["type"] == "function_call"]
    server = FakeChatServer([*turns, text_turn("The recording ends here.")])
    agent = recording_agent(model_on(server.client(), **mode_of(path)), [call["name"] for call in calls])
    assert agent.run("Go.").answer
    assert agent.ran == [(call["name"], json.loads(call["arguments"])) for call in calls]
    sent_back = [item for item in server.requests[-1]["input"] if "id" in item]
    assert sent_back == [item for output in outputs[: len(server.requests) - 1] for item in output]


@recordings("error")
def test_step_21s_key_classifies_each_real_error(path):
    turn = read(path)[1][0]
    failure = failure_of(model_on(FakeChatServer([turn]).client()))
    usual = "retry" if turn["status"] == 429 else "stop"
    assert failure.kind == ("too_long" if "context" in path.name else usual)
    assert "{" not in failure.cause


@recordings("chat")
def test_step_21s_key_keeps_each_call_of_a_real_reply(path):
    for request, turn in zip(*read(path), strict=True):
        if turn["status"] == 200:
            message = repair.repair_reply(turn["body"], request)["choices"][0]["message"]
            names = [call["function"]["name"] for call in message.get("tool_calls", [])]
            assert names == [call["function"]["name"] for call in calls_in([turn])]
            assert message.keys() >= message_of(turn).keys() - {"tool_calls"}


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
