"""The fake server works with the real SDKs, and refuses what real servers refuse."""

import json
import sys

import openai
import pytest

import transcripts
from fake_client import FakeChatServer, call_turn, fake_client, text_turn
from given import retry_after
from steps.harness.replies import http_error, reply
from support.fake_anthropic import FakeMessagesServer
from support.fake_server import FakeServerError, count_tokens
from tests.helpers import ROOT, run
from tests.loopback import serving

USER = {"role": "user", "content": "Hello"}
CALL = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
SIGNED = {**CALL, "extra_content": {"signature": "s"}}
ASKS = {"role": "assistant", "content": None, "tool_calls": [SIGNED], "reasoning_content": "Hm."}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "1"}
CHAT_FAULTS = {
    "no tool message answers": [ASKS, USER],
    "no such call": [RESULT],
    "left to answer": [ASKS, RESULT, RESULT],
    "empty tool_calls": [{"role": "assistant", "content": "Hi", "tool_calls": []}],
    "not a string": [{**ASKS, "tool_calls": [{**CALL, "function": {"name": "f", "arguments": {}}}]}, RESULT],
    "content must be text": [ASKS, {**RESULT, "content": {"value": 1}}],
    "must be text": [ASKS, {**RESULT, "content": None}],
    "neither content nor": [{"role": "assistant", "content": None}],
    "lost the reasoning_content": [{**ASKS, "reasoning_content": None}, RESULT],
    "lost the extra_content": [{**ASKS, "tool_calls": [CALL]}, RESULT],
}
THINKS = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
USES = {"type": "tool_use", "id": "a", "name": "f", "input": {}}
ANSWERS = {"type": "tool_result", "tool_use_id": "a", "content": "1"}
TEXT = {"type": "text", "text": "Here."}
MESSAGES_FAULTS = {
    "no tool_result": ([THINKS, USES], [TEXT]),
    "blocks first": ([THINKS, USES], [TEXT, ANSWERS]),
    "no such call": ([THINKS, USES], [ANSWERS, {**ANSWERS, "tool_use_id": "b"}]),
    "is_error and no content": ([THINKS, USES], [{**ANSWERS, "content": "", "is_error": True}]),
    "changed or dropped": ([USES], [ANSWERS]),
    "was changed": ([{**THINKS, "thinking": "Ha."}, USES], [ANSWERS]),
    "empty text": ([THINKS, USES], [ANSWERS, {**TEXT, "text": ""}]),
}
REASONS = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "secret"}
CALLS = {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "f", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "a", "output": "1"}
TOOL = {"type": "function", "name": "f", "parameters": {"type": "object", "properties": {"a": {}}}}
RESPONSES_FAULTS = {
    "no function_call_output answers": [REASONS, CALLS],
    "no such call is waiting": [REASONS, CALLS, OUTPUT, OUTPUT],
    "without the reasoning item": [CALLS, OUTPUT],
    "without the message or call": [REASONS, USER],
    "lost its encrypted_content": [{**REASONS, "encrypted_content": None}, CALLS, OUTPUT],
    "was changed": [{**REASONS, "encrypted_content": "sec"}, CALLS, OUTPUT],
    "required field summary": [{**REASONS, "summary": None}, CALLS, OUTPUT],
    "unknown field status": [{**REASONS, "status": None}, CALLS, OUTPUT],
    "unknown field tool_calls": [{"role": "assistant", "content": "", "tool_calls": [CALL]}],
    "repeats the id": [REASONS, CALLS, CALLS, OUTPUT, OUTPUT],
    "does not begin with fc": [{**CALLS, "id": "a"}, OUTPUT],
    "needs a call_id": [REASONS, {**CALLS, "call_id": ""}, {**OUTPUT, "call_id": ""}],
    "not a string": [REASONS, {**CALLS, "arguments": {}}, OUTPUT],
    "name with other characters": [REASONS, {**CALLS, "name": "f<|x|>"}, OUTPUT],
    "string as its output": [REASONS, CALLS, {**OUTPUT, "output": {"value": 1}}],
    "types are output_text": [{"role": "assistant", "content": [{"type": "input_text", "text": "Hi"}]}],
    "or a role that is one of": [REASONS, CALLS, RESULT],
    "has the type 'tool_result'": [ANSWERS],
}
RESPONSES_OPTION_FAULTS = {
    "calls it max_output_tokens": {"max_tokens": 99},
    "at least 16": {"max_output_tokens": 5},
    "include_usage": {"stream_options": {"include_usage": True}},
    "beside its type": {"tools": [{"type": "function", "function": {"name": "f"}}]},
    "is strict": {"tools": [{**TOOL, "strict": True}]},
}
CANNOT = {
    "answer POST /v1/embeddings": lambda client: client.embeddings.create(model="m", input="a"),
    "answer GET /v1/models": lambda client: client.models.list(),
    "use previous_response_id": lambda client: client.responses.create(model="m", previous_response_id="r"),
    "run a tool of the type web_search": lambda client: client.responses.create(
        model="m", input="a", tools=[{"type": "web_search"}]
    ),
    "answer without a stream": lambda client: client.chat.completions.create(model="m", messages=[USER]),
}


def echo(request):
    """A model that calls a tool, and then repeats the tool's result."""
    last = request["messages"][-1]
    return (
        text_turn(last["content"])
        if last["role"] == "tool"
        else call_turn("f", {"said": last["content"]}, "a")
    )


@pytest.mark.parametrize("fault", CHAT_FAULTS)
def test_chat_refuses(fault):
    server = FakeChatServer([reply(None, [SIGNED], reasoning_content="Hm."), reply("Done.")])
    create = server.client().chat.completions.create
    message = create(model="m", messages=[USER]).choices[0].message
    with pytest.raises(FakeServerError, match=fault):
        create(model="m", messages=[USER, *CHAT_FAULTS[fault]])
    assert len(server.complaints) == 1
    assert (
        create(model="m", messages=[USER, message.model_dump(), RESULT]).choices[0].message.content == "Done."
    )


@pytest.mark.parametrize("fault", MESSAGES_FAULTS)
def test_messages_refuses(fault):
    turns = [{"status": 200, "body": {"content": content}} for content in ([THINKS, USES], [TEXT])]
    client = FakeMessagesServer(turns).client()

    def send(*contents):
        later = [{"role": r, "content": c} for r, c in zip(("assistant", "user"), contents, strict=False)]
        return client.messages.create(model="m", max_tokens=9, messages=[USER, *later]).content

    first = send()
    with pytest.raises(FakeServerError, match=fault):
        send(*MESSAGES_FAULTS[fault])
    assert send(first, [ANSWERS])[0].text == "Here."


def test_failures_are_the_sdks_own_and_a_retry_cannot_swallow_a_complaint():
    create = fake_client(
        [http_error(429, {"retry-after": "3"}), {"failure": "timeout"}]
    ).chat.completions.create
    with pytest.raises(openai.RateLimitError) as caught:
        create(model="m", messages=[USER])
    assert retry_after(caught.value) == 3
    with pytest.raises(openai.APITimeoutError):
        create(model="m", messages=[USER])
    with pytest.raises(FakeServerError, match="run out") as caught:
        create(model="m", messages=[USER])
    assert not isinstance(caught.value, Exception)


@pytest.mark.parametrize("fault", [*RESPONSES_FAULTS, *RESPONSES_OPTION_FAULTS])
def test_responses_refuses(fault):
    client = fake_client([{"status": 200, "body": {"output": [REASONS, CALLS]}}, text_turn("Done.")])

    def send(*items, **options):
        return client.responses.create(model="m", store=False, input=[USER, *items], extra_body=options)

    first = send()
    with pytest.raises(FakeServerError, match=fault):
        send(*RESPONSES_FAULTS.get(fault, []), **RESPONSES_OPTION_FAULTS.get(fault, {}))
    assert send(*first.output, OUTPUT, tools=[TOOL]).output_text == "Done."


def test_one_model_function_serves_the_sdks_own_stream_helpers_on_both_apis():
    client = fake_client(echo)
    with client.chat.completions.stream(model="m", messages=[USER]) as stream:
        [call] = stream.get_final_completion().choices[0].message.tool_calls
    first = client.responses.create(model="m", input="Hello")
    assert call.function.arguments == first.output[-1].arguments == '{"said": "Hello"}'
    items = [USER, *first.output, {**OUTPUT, "output": "A long result."}]
    with client.responses.stream(model="m", input=items) as stream:
        pieces = [event.delta for event in stream if event.type == "response.output_text.delta"]
        assert (pieces, stream.get_final_response().output_text) == (["A long r", "esult."], "A long result.")


def test_a_stream_has_a_usage_only_when_it_is_asked_for():
    create = fake_client(lambda request: reply("Hi.", usage=12)).chat.completions.create
    for asked in (False, True):
        chunks = create(model="m", messages=[USER], stream=True, stream_options={"include_usage": asked})
        assert [chunk.usage.total_tokens for chunk in chunks if chunk.usage] == [12] * asked


def test_a_model_may_repeat_itself_and_a_session_may_move_to_a_new_server():
    items = []
    for _ in range(3):
        items.append(USER)
        items += (
            fake_client([text_turn("Same.")]).responses.create(model="m", input=items, store=False).output
        )
    assert len({item.id for item in items if item is not USER}) == 6


@pytest.mark.parametrize("what", CANNOT)
def test_the_fake_says_what_it_cannot_do(what):
    with pytest.raises(FakeServerError, match=f"cannot {what}"):
        CANNOT[what](fake_client([{"status": 200, "stream": []}]))


def test_the_messages_api_says_that_it_cannot_stream():
    client = FakeMessagesServer([{"status": 200, "body": {"content": [TEXT]}}]).client()
    with pytest.raises(FakeServerError, match="cannot stream"):
        client.messages.create(model="m", max_tokens=9, messages=[USER], stream=True)


def test_a_request_over_the_limit_or_a_bad_one_gets_a_400_and_uses_no_turn():
    limit = count_tokens({"messages": [USER]})
    server = FakeChatServer([text_turn("Fits.")], context_limit=limit, refuse_with_400=True)
    client, longer = server.client(), [{**USER, "content": "Hello, you"}]
    with pytest.raises(openai.BadRequestError, match="maximum context length") as caught:
        client.chat.completions.create(model="m", messages=longer)
    assert caught.value.code == "context_length_exceeded"
    with pytest.raises(openai.BadRequestError, match="maximum context length"):
        client.responses.create(model="m", input=longer)
    with pytest.raises(openai.BadRequestError, match="no such call"):
        client.chat.completions.create(model="m", messages=[RESULT])
    assert client.chat.completions.create(model="m", messages=[USER]).choices[0].message.content == "Fits."
    assert len(server.complaints) == 1


def test_loopback_carries_headers_failures_streams_and_complaints():
    cut = {"status": 200, "stream": [{"choices": [{"delta": {"content": "Hi"}}]}], "failure": "connection"}
    turns = [http_error(429, {"retry-after": "3"}), {"failure": "connection"}, cut, {"failure": "timeout"}]
    with (
        serving(FakeChatServer(turns)) as url,
        openai.OpenAI(base_url=url, api_key="k", max_retries=0) as client,
    ):

        def send(**options):
            return client.chat.completions.create(model="m", messages=[USER], **options)

        with pytest.raises(openai.RateLimitError) as caught:
            send()
        assert retry_after(caught.value) == 3
        with pytest.raises(openai.APIConnectionError):
            send()
        stream = send(stream=True)
        assert next(stream).choices[0].delta.content == "Hi"
        with pytest.raises(Exception, match="incomplete chunked read|Connection error"):
            next(stream)
        with pytest.raises(openai.APITimeoutError):
            send(timeout=0.3)
        with pytest.raises(openai.BadRequestError, match="run out"):
            send()


def test_both_versions_of_a_transcript_open_and_a_later_one_is_refused(tmp_path):
    assert [transcripts.load(name)["format_version"] for name in ("loop", "streamed")] == [1, 2]
    (tmp_path / "later.json").write_text(json.dumps({**transcripts.load("loop"), "format_version": 3}))
    with pytest.raises(transcripts.TranscriptError, match="format_version"):
        transcripts.load(str(tmp_path / "later.json"))


@pytest.mark.slow
def test_the_chat_client_does_not_load_anthropic():
    code = "import sys, fake_client; print('openai' in sys.modules, 'anthropic' in sys.modules)"
    assert run([sys.executable, "-c", code], ROOT / "lab").split() == ["True", "False"]
