"""Properties of the code that reads replies, and odd streams that step 25's rules leave out."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steps.harness.replies import reply, spec
from steps.solution.production import repair, responses, streaming
from support.apis import chat as chat_api
from support.apis import responses as responses_api
from support.replies import DONE, OUTPUT_ITEMS, Failure, decode, read_error
from support.written_calls import MARKUP, find_written_calls

seeded = settings(derandomize=True, database=None, max_examples=60, deadline=None)
REQUEST = {"model": "m", "messages": [{"role": "user", "content": "Go."}], "tools": [spec("f")]}
FIELDS = st.sampled_from(
    ["error", "message", "code", "choices", "function", "name", "arguments", "type", "text"]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=3),
    max_leaves=6,
)
objects = st.dictionaries(st.text(max_size=5), values, max_size=3)
markup = st.lists(
    st.sampled_from([*MARKUP, *MARKUP.values(), "f", ">", "\n", '{"name": "f", "arguments": {}}'])
)
named_calls = st.fixed_dictionaries(
    {"function": st.fixed_dictionaries({"name": st.just("f")}, optional={"arguments": values})},
    optional={"id": st.none() | st.integers() | st.text(max_size=8)},
)
nameless_calls = st.sampled_from([None, 7, "f", {}, {"function": "f"}, {"function": {"name": " "}}])


@st.composite
def completions(draw):
    calls = [
        {
            "id": f"c{number}",
            "type": "function",
            "function": {"name": "f", "arguments": json.dumps(arguments)},
        }
        for number, arguments in enumerate(draw(st.lists(objects, max_size=3)))
    ]
    return reply(draw(st.text(min_size=1)), **({"calls": calls} if calls else {}))["body"]


@seeded
@given(st.sampled_from([200, 400, 429]), values)
def test_any_error_body_gives_one_line(status, body):
    error = read_error(status, body)
    assert len(error.cause.splitlines()) == 1 and error.message and error.delay >= 0


def repaired(content, calls):
    return repair.repair_reply(reply(content, calls)["body"], REQUEST)["choices"][0]["message"]


def assert_servers_accept(message):
    ids = [call["id"] for call in message.get("tool_calls", [])]
    results = [{"role": "tool", "tool_call_id": call_id, "content": "1"} for call_id in ids]
    request = {**REQUEST, "messages": repair.repair_history([*REQUEST["messages"], message, *results])}
    assert chat_api.refusal(request, []) is None and len(set(ids)) == len(ids)
    assert responses_api.refusal(responses.to_request(request), []) is None


@seeded
@given(values | markup.map("".join), st.lists(named_calls, min_size=1, max_size=3))
def test_calls_that_name_a_tool_always_give_a_history_that_servers_accept(content, calls):
    message = repaired(content, calls)
    assert [call["function"]["name"] for call in message["tool_calls"]] == ["f"] * len(calls)
    assert_servers_accept(message)


@seeded
@given(values, st.lists(named_calls, max_size=2), nameless_calls)
def test_a_call_that_names_no_tool_is_always_tried_again(content, calls, nameless):
    with pytest.raises(Failure) as raised:
        repaired(content, [*calls, nameless])
    assert raised.value.kind == "retry"


@seeded
@given(st.sampled_from([*MARKUP.items(), ("", "")]), objects, st.text("ab .", min_size=1).filter(str.strip))
def test_a_written_call_that_words_follow_is_always_an_answer(marks, arguments, words):
    start, end = marks
    text = f"{start}\n{json.dumps({'name': 'f', 'arguments': arguments})}\n{end} {words}"
    assert repaired(text, None) == {"role": "assistant", "content": text}


@seeded
@given(objects.filter(bool), st.data())
def test_no_start_of_a_calls_arguments_can_run(arguments, data):
    text = json.dumps(arguments)
    call = {
        "id": "a",
        "function": {"name": "f", "arguments": text[: data.draw(st.integers(1, len(text) - 1))]},
    }
    message = repair.repair_reply(reply(None, [call], finish="length")["body"], REQUEST)["choices"][0][
        "message"
    ]
    assert not isinstance(decode(message["tool_calls"][0]["function"]["arguments"]), dict)


@seeded
@given(markup.map("".join))
def test_the_search_for_written_calls_loses_no_text_before_them(text):
    found = find_written_calls(text, REQUEST)
    assert text.startswith(found.before) and (
        found.calls or (found.before, found.after) == (text.rstrip(), "")
    )


@seeded
@given(completions())
def test_a_stream_gives_the_same_completion_and_no_start_of_it_gives_any(body):
    chunks, shown = chat_api.events(body, streaming.stream_request(REQUEST)), []
    assert streaming.assemble(iter(chunks), shown.append) == body
    assert "".join(shown) == body["choices"][0]["message"]["content"]
    assert all(
        "choices" not in streaming.assemble(iter(chunks[:count]), len) for count in range(len(chunks) - 2)
    )


@seeded
@given(completions())
def test_the_responses_api_gives_the_same_completion(body):
    events = responses_api.events(responses_api.body(body, REQUEST), REQUEST)
    completion = responses.to_completion(responses.final_response(iter(events), len))
    del completion["choices"][0]["message"][OUTPUT_ITEMS]
    assert completion["choices"] == body["choices"] and completion["usage"].items() >= body["usage"].items()


def piece(name, arguments, **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


ODD_STREAMS = {
    "no ids and no index": (
        [piece("f", '{"a": 1}', id=""), piece("f", '{"a": 2}', id="")],
        ['{"a": 1}', '{"a": 2}'],
    ),
    "no ids, two tools": ([piece("f", "{}"), piece("g", ""), piece(None, "{}")], ["{}", "{}"]),
    "no ids, the name repeated": ([piece("f", "{"), piece("f", "}"), piece("f", "")], ["{}"]),
    "a new id for each piece": (
        [piece("f", "{", id="a", index=0), piece(None, "}", id="b", index=0)],
        ["{}"],
    ),
    "ids alternate": ([piece("f", text, id=i) for text in "{}" for i in "ab"], ["{}", "{}"]),
    "one id for two calls": ([piece("f", "{}", id="0", index=index) for index in (0, 1)], ["{}", "{}"]),
    "no arguments": ([piece("f", None, id="a")], [""]),
}


@pytest.mark.parametrize("name", ODD_STREAMS)
def test_calls_are_told_apart_with_little_to_go_on(name):
    pieces, arguments = ODD_STREAMS[name]
    chunks = [{"choices": [{"delta": {"tool_calls": [each], "channel": "analysis"}}]} for each in pieces]
    message = streaming.assemble(iter([*chunks, DONE]), len)["choices"][0]["message"]
    assert [call["function"]["arguments"] for call in message["tool_calls"]] == arguments
    assert "channel" not in message


def test_items_that_the_last_event_leaves_out_are_kept():
    item = {"type": "message", "content": [{"type": "output_text", "text": "Hi."}]}
    events = [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {}},
    ]
    assert responses.final_response(iter(events), len) == {"output": [item]}
