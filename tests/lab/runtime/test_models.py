"""Made-up replies of the kinds that people report from real servers, through the keys of steps 21, 25, 28."""

import json
import time

import openai
import pytest

from fake_client import FakeChatServer, call_turn, text_turn
from runtime.models import Metered
from steps.harness.replies import reply
from support.replies import OUTPUT_ITEMS, decode, tokens_in
from tests.lab.runtime.clients import each_mode, failure_of, model_on, recording_agent
from tests.loopback import serving

SCHEMA = {"type": "object", "properties": {"sku": {"type": "string"}, "count": {"type": "integer"}}}
ARGS = {"sku": "007", "count": 3}
TEXT = json.dumps(ARGS)
WRITTEN = json.dumps({"name": "reserve", "arguments": ARGS})
XML = (
    "<function=reserve>\n<parameter=sku>\n007\n</parameter>\n<parameter=count>\n3\n</parameter>\n</function>"
)
GOOD, ANSWER = call_turn("reserve", ARGS), text_turn("Reserved.")
USER = [{"role": "user", "content": "Go."}]


def calling(name="reserve", arguments=TEXT, finish=None, **fields):
    call = {"id": "a", "function": {"name": name, "arguments": arguments}, **fields}
    return reply(None, [call], finish=finish)


def failing(status, message="No.", **fields):
    return {"status": status, "body": {"error": {"message": message, **fields}}}


REPAIRED = {
    "object": calling(arguments=ARGS),
    "encoded twice": calling(arguments=json.dumps(TEXT)),
    "number as text": calling(arguments='{"sku": "007", "count": "3"}'),
    "no id": calling(id=None),
    "channel": calling("reserve<|channel|>json"),
    "prefix and number": calling(" functions.reserve:0"),
    "stop with a call": calling(finish="stop"),
    "whole call at the limit": calling(finish="length"),
    "hermes": reply(f"<tool_call>\n{WRITTEN}\n</tool_call>"),
    "after thinking": reply(f"<think>\nI need a tool.\n</think>\n<tool_call>{WRITTEN}</tool_call>"),
    "thinking left open": reply(f"<think>\n<tool_call>{WRITTEN}</tool_call>"),
    "smollm": reply(f"<tool_call>[{WRITTEN}]</tool_call>"),
    "qwen coder": reply(f"<tool_call>\n{XML}\n</tool_call>"),
    "qwen coder, no outer tag": reply(XML),
    "llama": reply(f"<function=reserve>{TEXT}</function>"),
    "python tag": reply(f'<|python_tag|>{{"name": "reserve", "parameters": {TEXT}}}'),
    "mistral list": reply(f"[TOOL_CALLS][{WRITTEN}]"),
    "mistral args": reply(f"[TOOL_CALLS]reserve[ARGS]{TEXT}"),
    "bare json": reply(json.dumps(json.loads(WRITTEN), indent=2)),
}
NOT_RUN = {
    "cut arguments": calling(arguments=TEXT[:-1], finish="length"),
    "cut before the arguments": calling(arguments="", finish="length"),
    "joined arguments": calling(arguments=TEXT * 2),
    "unknown name": calling("reserve.all"),
    "no function": calling(function=None),
    "cut markup": reply(f"<tool_call>\n{XML[: XML.index('<parameter=count')]}"),
    "unread markup": reply("<|tool_calls_section_begin|>functions.reserve:0<|tool_calls_section_end|>"),
    "python call": reply('[reserve(sku="007", count=3)]'),
    "a call while thinking": reply(f"<think>\nPerhaps:\n<tool_call>{WRITTEN}</tool_call>"),
    "words, then a call": reply(f"Let me do that.\n<tool_call>{WRITTEN}</tool_call>"),
    "only a code block": reply(f"```json\n{WRITTEN}\n```"),
    "blank answer": reply(" "),
    "only thinking": reply("<think>Let me see.</think>\n"),
    "blank body": {"status": 200, "body": ""},
    "null body": {"status": 200, "body": None},
    "web page": {"status": 200, "body": "<html>Please wait</html>"},
    "no message": {"status": 200, "body": {"choices": [{"finish_reason": "stop"}]}},
    "error in a 200": failing(200, code="503"),
    "error as text": {"status": 200, "body": {"error": "Overloaded."}},
    "bad generation": failing(400, code="output_parse_failed", failed_generation="{"),
    "dropped connection": {"failure": "connection"},
}
QUOTED = [
    f"The note says <tool_call>{WRITTEN}</tool_call>",
    f"You could send this:\n```json\n{WRITTEN}\n```",
    f"{WRITTEN}\nis what a call looks like.",
    "Models begin a call with <tool_call>, as you asked.",
    '{"name": "Ada", "arguments": 3}',
]
ENDS_THE_RUN = {
    "no credit": (failing(429, "Pay first.", type="insufficient_quota"), "stop", "Pay first."),
    "daily quota": (failing(429, details=[{"quotaId": "RequestsPerDay", "retryDelay": "3s"}]), "stop", "429"),
    "no tools": ({"status": 422, "body": {"detail": "Tools are off."}}, "stop", "Tools are off."),
    "401 in a 200": (failing(200, "Bad key.", code=401), "stop", "Bad key."),
    "refusal": (reply(None, refusal="I will not."), "stop", "I will not."),
    "filter": (reply("Well", finish="content_filter"), "stop", "filter"),
    "cut off": (reply("", finish="length", reasoning_content="Hm"), "cut_off", "cut off"),
    "context by code": (failing(400, code="context_length_exceeded"), "too_long", "400"),
    "context by words": (failing(500, "The request exceeds the available context size."), "too_long", "size"),
    "context in a 200": (failing(200, "The prompt is too long."), "too_long", "too long"),
    "too large": ({"status": 413, "body": "Too large"}, "too_long", "413"),
}
DELAYS = {
    3: {"status": 429, "body": [{"error": {"details": [{"retryDelay": "3s"}]}}]},
    62.5: failing(429, "Please try again in 1m2.5s."),
    0.75: failing(429, "Try again in 750ms."),
    7: failing(503, "Please retry after 7 seconds."),
    4: failing(200, code=429, retry_after=4),
    9: {**failing(429, retry_after=2), "headers": {"retry-after": "9"}},
}


class StrictServer(FakeChatServer):
    def refusal(self, request):
        if fault := super().refusal(request):
            return fault
        messages = self.api.conversation(request)["messages"]
        calls = [call for message in messages for call in message.get("tool_calls", [])]
        if not all(call["id"] and isinstance(decode(call["function"]["arguments"]), dict) for call in calls):
            return "a call has no id, or broken arguments"
        return "an id is repeated" if len({call["id"] for call in calls}) < len(calls) else None


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def run(turns, mode):
    server = StrictServer(turns)
    agent = recording_agent(model_on(server.client(), **mode), ["reserve"], SCHEMA)
    return agent.run("Go."), agent, server


@each_mode
@pytest.mark.parametrize("name", REPAIRED)
def test_a_clear_call_runs_at_once_each_time_that_it_comes(name, mode):
    result, agent, _ = run([REPAIRED[name], REPAIRED[name], ANSWER], mode)
    assert (result.answer, agent.ran) == ("Reserved.", [("reserve", ARGS)] * 2)


@each_mode
@pytest.mark.parametrize("name", NOT_RUN)
def test_an_unclear_reply_runs_nothing_and_the_run_goes_on(name, mode):
    result, agent, _ = run([NOT_RUN[name], GOOD, ANSWER], mode)
    assert (result.answer, agent.ran) == ("Reserved.", [("reserve", ARGS)])


def test_calls_that_are_not_a_list_are_tried_again():
    calls = {"function": {"name": "reserve", "arguments": TEXT}}
    result, agent, _ = run([reply(None, calls, finish="length"), GOOD, ANSWER], {})
    assert (result.answer, agent.ran) == ("Reserved.", [("reserve", ARGS)])


@pytest.mark.parametrize(
    ("choice", "kind"),
    [
        ({"finish_reason": "length", "message": None}, "cut_off"),
        ({"finish_reason": "MAX_TOKENS", "message": {"content": "It is"}}, "cut_off"),
        ({"finish_reason": "content_filter"}, "stop"),
    ],
)
def test_the_finish_reason_counts_in_any_spelling_and_with_no_message(choice, kind):
    _, agent, server = run([{"status": 200, "body": {"choices": [choice]}}], {})
    assert (agent.failure.kind, len(server.requests)) == (kind, 1)


@pytest.mark.parametrize("text", QUOTED)
def test_a_quoted_call_is_an_answer(text):
    result, agent, _ = run([reply(text)], {})
    assert (result.answer, agent.ran) == (text, [])


@each_mode
@pytest.mark.parametrize("name", ENDS_THE_RUN)
def test_a_lasting_failure_ends_the_run_at_once_with_its_cause(name, mode):
    turn, kind, words = ENDS_THE_RUN[name]
    result, agent, server = run([turn], mode)
    assert (result.stopped_by, agent.failure.kind) == ("provider_error", kind)
    assert words in agent.failure.cause and len(server.requests) == 1


@pytest.mark.parametrize("seconds", DELAYS)
def test_a_retry_waits_as_long_as_the_server_asks(seconds, waits):
    result, agent, _ = run([DELAYS[seconds], ANSWER], {})
    assert (result.answer, waits, agent.failure) == ("Reserved.", [seconds], None)


@each_mode
def test_over_http_each_call_is_reported_and_a_dropped_connection_runs_nothing(mode):
    whole_call = {"choices": [{"delta": GOOD["body"]["choices"][0]["message"]}]}
    dropped = {"status": 200, "stream": [whole_call], "failure": "connection"}
    server, calls, shown = (
        FakeChatServer([dropped, calling(), reply("All three are reserved.", usage=25)]),
        [],
        [],
    )
    with serving(server) as url, openai.OpenAI(base_url=url, api_key="made-up", max_retries=0) as sdk:
        model = Metered(model_on(sdk, on_text=shown.append, **mode), lambda *call: calls.append(call))
        agent = recording_agent(model, ["reserve"])
        result = agent.run("Go.")
    assert (result.tokens, agent.ran, server.keys) == (35, [("reserve", ARGS)], ["Bearer made-up"] * 3)
    assert [(tokens_in(reply), failure and failure.kind) for _, reply, failure in calls] == [
        (0, "retry"),
        (10, None),
        (25, None),
    ]
    assert shown == (["All thre", "e are re", "served."] if mode.get("stream") else [])


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_written_call_is_not_shown_and_an_answer_that_only_begins_like_one_is(api):
    shown, turns = [], [REPAIRED["hermes"], reply(f"<tool_call>{WRITTEN}</tool_call> is an example.")]
    result, agent, _ = run(turns, {"stream": True, "api": api, "on_text": shown.append})
    assert (shown, len(agent.ran)) == ([result.answer], 1)


def test_a_server_that_ignores_stream_still_has_its_text_shown():
    whole = {
        "status": 200,
        "headers": {"content-type": "application/json"},
        "body": json.dumps(ANSWER["body"]),
    }
    shown = []
    result, _, _ = run([whole], {"stream": True, "on_text": shown.append})
    assert shown == [result.answer] == ["Reserved."]


@pytest.mark.parametrize("event", ["data: {not json", "event: error\ndata: Overloaded"])
def test_a_damaged_event_spoils_the_whole_stream(event):
    body = f'data: {{"choices": [{{"delta": {{"content": "No"}}}}]}}\n\n{event}\n\ndata: [DONE]\n\n'
    damaged = {"status": 200, "headers": {"content-type": "text/event-stream"}, "body": body}
    assert run([damaged, ANSWER], {"stream": True})[0].answer == "Reserved."


def test_a_session_moves_between_the_apis():
    server, messages = StrictServer([GOOD, GOOD, GOOD, ANSWER]), list(USER)
    for api in ("responses", "chat", "responses", "chat"):
        completion = model_on(server.client(), api=api).complete({"model": "m", "messages": messages})
        messages.append(completion["choices"][0]["message"])
        for call in messages[-1].get("tool_calls", []):
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": "1"})
    assert messages[-1]["content"] == "Reserved." and OUTPUT_ITEMS in messages[1]
    assert [OUTPUT_ITEMS in json.dumps(request) or "tools" in request for request in server.requests] == [
        False
    ] * 4
    assert server.requests[2]["input"][1] == messages[1][OUTPUT_ITEMS][0]


def test_an_option_reaches_the_server_and_null_removes_a_default():
    server = FakeChatServer([ANSWER])
    options = {"seed": 7, "stream_options": None}
    model_on(server.client(), stream=True).complete({"model": "m", "messages": USER, **options})
    assert server.requests == [{"model": "m", "messages": USER, "seed": 7, "stream": True}]


@pytest.mark.parametrize("status", [200, 401])
def test_the_key_is_not_repeated(status, capsys):
    key = "sk-made-up-0123456789"
    sdk = FakeChatServer([failing(status, f"{key} is wrong.", code=401)]).client().copy(api_key=key)
    assert "[key] is wrong." in failure_of(model_on(sdk)).cause and key not in capsys.readouterr().err
