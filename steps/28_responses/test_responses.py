import json

import pytest

from grader.api import Mismatch, expect, expect_equal, show
from steps.harness.assertions import expect_fields, without_nulls
from steps.harness.replies import sentence, spec, tool_call, word
from support.apis import Unsupported, responses
from support.replies import DONE, first_choice

rule = pytest.mark.rule


def reasoning(rng):
    summary = [{"type": "summary_text", "text": sentence(rng)}]
    return {"type": "reasoning", "id": f"rs_{word(rng)}", "summary": summary, "encrypted_content": word(rng)}


def said(rng, *texts, **fields):
    content = [{"type": "output_text", "text": text, "annotations": []} for text in texts]
    item = {"type": "message", "id": f"msg_{word(rng)}", "role": "assistant", "status": "completed"}
    return {**item, "content": content, **fields}


def called(rng, call):
    item = {"type": "function_call", "id": f"fc_{word(rng)}", "status": "completed"}
    return {**item, "call_id": call["id"], **call["function"]}


def response(*items, **fields):
    return {"status": "completed", "error": None, "incomplete_details": None, "output": list(items), **fields}


def user(rng):
    return {"role": "user", "content": sentence(rng)}


def results(rng, calls):
    return [{"role": "tool", "tool_call_id": call["id"], "content": json.dumps(word(rng))} for call in calls]


def choice_for(learner, body):
    reply = learner.run("completion", response=body).value
    wanted = '{"choices": [{"message": {...}, "finish_reason": ...}], "usage": ...}'
    expect(isinstance(first_choice(reply).get("message"), dict), "Return a completion.", wanted, reply)
    return first_choice(reply)


def accepted(learner, messages, situation="", **fields):
    """The learner's request, which the server must accept."""
    seen = learner.run("request", request={"model": "m", "messages": messages, **fields}).value
    sent = seen["sent"]
    earlier = [{"status": 200, "body": message["response"]} for message in messages if "response" in message]
    try:
        fault = responses.refusal(sent, earlier)
    except Unsupported as error:
        fault = f"it cannot {error}"
    except (TypeError, AttributeError, LookupError):
        fault = "it is not a dict of JSON values in the form that this API takes"
    if fault:
        message = f"{situation} The server refuses the request: {fault}.".lstrip()
        raise Mismatch(message, "a request that it accepts", show(sent))
    expect(seen["is_unchanged"], "to_request changed the request that it was given.", "no change", "a change")
    return sent


def expect_conversation(sent, wanted, message):
    seen = [
        {
            **each,
            "role": each["role"].replace("developer", "system"),
            "content": each["content"] or None,
            "reasoning_content": None,
        }
        for each in responses.conversation(sent)["messages"]
    ]
    expect_equal(without_nulls(seen), without_nulls(wanted), f"{message} This is what the server understood.")


@rule("28.1")
def test_text(learner, rng):
    """The text of every message item is joined, and reasoning is not part of it"""
    texts = [sentence(rng) for _ in range(3)]
    thought = {**reasoning(rng), "content": [{"type": "reasoning_text", "text": sentence(rng)}]}
    items = said(rng, *texts[:2], phase="commentary"), said(rng, texts[2], phase="final_answer")
    choice = choice_for(learner, response(thought, *items))
    message = choice["message"]
    expect_equal(message.get("role"), "assistant", "The message's role is wrong.")
    found = message.get("content")
    is_joined = isinstance(found, str) and "".join(found.split()) == "".join("".join(texts).split())
    expect(is_joined, "The response has two message items, with three parts.", show("".join(texts)), found)
    expect_equal(message.get("tool_calls"), None, "Some servers refuse an empty tool_calls in the history.")
    is_complete = choice.get("finish_reason") not in ("length", "content_filter") and not message.get(
        "refusal"
    )
    expect(is_complete, "This response is complete.", 'the finish_reason "stop", and no refusal', choice)


@rule("28.1")
def test_calls(learner, rng):
    """Each function_call item becomes a call, whose id is its call_id"""
    calls = [tool_call(rng) for _ in range(3)]
    first, *others = (called(rng, call) for call in calls)
    message = choice_for(learner, response(reasoning(rng), first, reasoning(rng), *others))["message"]
    found = message.get("tool_calls")
    expect(isinstance(found, list) and len(found) == 3, "The response has three calls.", "3 calls", found)
    for call, wanted in zip(found, calls, strict=True):
        expect_fields(call, wanted, 'An item has an "id" and a "call_id". A result must name the "call_id".')


@rule("28.1")
def test_usage(learner, rng):
    """The usage has the names that the token budget reads"""
    read, written = rng.randrange(100, 999), rng.randrange(10, 99)
    usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    body = response(said(rng, word(rng)), usage=usage)
    choice_for(learner, body)
    wanted = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    expect_fields(learner.run("completion", response=body).value.get("usage"), wanted, "The usage is wrong.")
    choice_for(learner, {**body, "usage": None})


@rule("28.2")
def test_failed(learner, rng):
    """A failed response gives its error, and none of its calls"""
    error = {"code": "server_error", "message": sentence(rng)}
    for status in ("failed", None):
        body = response(called(rng, tool_call(rng)), status=status, error=error)
        reply = learner.run("completion", response=body).value
        expect_fields(reply, {"error": error}, f"The response has an error, and the status {status!r}.")
        expect(not reply.get("choices"), "A failed response must run no tool.", "no choices", reply)


@rule("28.2")
def test_incomplete(learner, rng):
    """An incomplete response says why, in its finish_reason"""
    for reason, finish in (("max_output_tokens", "length"), ("content_filter", "content_filter")):
        for items in ([], [said(rng, word(rng))], [called(rng, tool_call(rng, arguments=""))]):
            body = response(
                reasoning(rng), *items, status="incomplete", incomplete_details={"reason": reason}
            )
            found = choice_for(learner, body).get("finish_reason")
            expect_equal(found, finish, f"The response is incomplete, for the reason {reason!r}.")
    found = choice_for(learner, response(said(rng, word(rng)), status="incomplete")).get("finish_reason")
    expect_equal(found, "length", "The response is incomplete, and its incomplete_details are null.")


@rule("28.2")
def test_refusal(learner, rng):
    """A refusal is not an empty answer"""
    text = sentence(rng)
    choice = choice_for(learner, response(said(rng, content=[{"type": "refusal", "refusal": text}])))
    expect_equal(choice["message"].get("refusal"), text, "The message item has a refusal part.")


@rule("28.3")
def test_stream(learner, rng):
    """Text is shown as it arrives, and the last event's response is returned"""
    for status in ("completed", "incomplete", "failed"):
        body = response(reasoning(rng), said(rng, sentence(rng)), called(rng, tool_call(rng)), status=status)
        events = responses.events(body, {})
        for kind in ("reasoning_summary_text", "refusal"):
            events.insert(2, {"type": f"response.{kind}.delta", "delta": word(rng)})
        seen = learner.run("stream", events=[*events, DONE])
        expect_equal(seen.value, body, f"The stream ended with the event response.{status}.")
        shown = [""]  # before the first event, and then after each
        for event in seen.of("event", "shown"):
            shown.append("" if event["kind"] == "event" else f"{shown.pop()}{event['piece']}")
        for number, (event, text) in enumerate(zip(events, shown[1:], strict=False), start=1):
            wanted = event["delta"] if event["type"] == "response.output_text.delta" else ""
            expect_equal(text, wanted, f"Event {number} is {event['type']}. Shown before the next was read:")
        whole = body["output"][1]["content"][0]["text"]
        expect_equal("".join(shown), whole, "This is all that was shown.")


@rule("28.3")
def test_broken_stream(learner, rng):
    """A stream with an error, or with no last event, gives an error"""
    *start, last = responses.events(response(called(rng, tool_call(rng))), {})
    text = sentence(rng)
    error = {"type": "error", "code": "server_error", "message": text}
    endings = {"no last event": [], "only DONE": [DONE], "an error event": [error, last]}
    for name, ending in endings.items():
        found = learner.run("stream", events=[*start, *ending]).value
        is_error = (
            isinstance(found, dict) and isinstance(found.get("error"), dict) and not found.get("output")
        )
        expect(is_error, f"After a whole call, the stream had {name}.", '{"error": {"message": ...}}', found)
    message = found["error"].get("message")
    expect(text in str(message), 'The error must have the "message" of the error event.', show(text), message)


@rule("28.4")
def test_tools(learner, rng):
    """Tools are in this API's form, and are strict only if their spec says so"""
    schema = {"type": "object", "properties": {word(rng): {"type": "string"}}}
    strict_schema = {**schema, "required": list(schema["properties"]), "additionalProperties": False}
    tools = [spec(word(rng), schema), spec(word(rng), strict_schema)]
    tools[0]["function"]["description"] = sentence(rng)
    tools[1]["function"]["strict"] = True
    sent = accepted(learner, [user(rng)], tools=tools).get("tools") or []
    expect_equal(len(sent), len(tools), "The number of tools is wrong.")
    for found, tool in zip(sent, tools, strict=True):
        expect_fields(found, {"strict": False, **tool["function"]}, "This API is strict unless you say no.")


@rule("28.4")
def test_options(learner, rng):
    """The server stores nothing, and options get this API's names"""
    for name in ("max_tokens", "max_completion_tokens"):
        limit, effort, model = rng.randrange(100, 999), rng.choice(["low", "high"]), word(rng)
        options = {
            "model": model,
            "temperature": 0,
            "parallel_tool_calls": False,
            "metadata": {"desk": word(rng)},
        }
        changed = {"reasoning_effort": effort, name: limit, "store": True}
        sent = accepted(learner, [user(rng)], **options, **changed)
        expect_fields(sent, {**options, "store": False, "max_output_tokens": limit}, "An option is wrong.")
        expect_fields(sent.get("reasoning"), {"effort": effort}, 'The request\'s "reasoning" is wrong.')


@rule("28.4")
def test_response_format(learner, rng):
    """A response_format becomes the format of the text"""
    schema = {"name": word(rng), "schema": {"type": "object", "properties": {}}, "strict": False}
    for given, wanted in (
        ({"type": "json_object"}, {"type": "json_object"}),
        ({"type": "json_schema", "json_schema": schema}, {"type": "json_schema", **schema}),
    ):
        sent = accepted(learner, [user(rng)], response_format=given)
        expect_equal(sent.get("text"), {"format": wanted}, f'The response_format is {given}. The "text":')


@rule("28.4")
def test_no_include(learner, rng):
    """Nothing is asked for that some models refuse"""
    sent = accepted(learner, [user(rng)])
    expect_equal(sent.get("include") or None, None, 'A model that does not reason refuses this "include".')


@rule("28.5")
def test_chat_history(learner, rng):
    """A conversation that began on chat completions reaches the server whole"""
    messages = [{"role": "system", "content": sentence(rng)}, user(rng)]
    for text in (None, sentence(rng)):
        calls = [tool_call(rng), tool_call(rng)]
        messages += [{"role": "assistant", "content": text, "tool_calls": calls}, *results(rng, calls)]
    messages += [{"role": "assistant", "content": sentence(rng)}, user(rng)]
    with_extras = [{**m, "reasoning_content": word(rng)} if m["role"] == "assistant" else m for m in messages]
    expect_conversation(accepted(learner, with_extras), messages, "No message has OUTPUT_ITEMS.")


@rule("28.5")
def test_other_forms(learner, rng):
    """A message may have a list of parts, null for its calls, or a system role in the middle"""
    roles = ("system", "user", "assistant", "system", "user")
    wanted = [{"role": role, "content": sentence(rng)} for role in roles]
    expect_conversation(accepted(learner, wanted), wanted, "There are two system messages.")
    parts = [{"type": "text", "text": wanted[2]["content"]}]
    messages = [*wanted[:2], {"role": "assistant", "content": parts, "tool_calls": None}, *wanted[3:]]
    situation = "The assistant's content is a list of parts, as chat completions writes them."
    expect_conversation(accepted(learner, messages, situation), wanted, situation)


@rule("28.5")
def test_own_replies(learner, rng):
    """The model's own calls and text go back once, each call with its result"""
    calls, text, answer = [tool_call(rng), tool_call(rng)], sentence(rng), sentence(rng)
    first, second, answers = user(rng), user(rng), results(rng, calls)
    asked = {"response": response(said(rng, text), *(called(rng, call) for call in calls))}
    sent = accepted(learner, [first, asked, *answers, {"response": response(said(rng, answer))}, second])
    replies = (
        {"role": "assistant", "content": text, "tool_calls": calls},
        {"role": "assistant", "content": answer},
    )
    wanted = [first, replies[0], *answers, replies[1], second]
    expect_conversation(sent, wanted, "Two messages came from your to_completion.")


@rule("28.5")
def test_repaired_calls(learner, rng):
    """A call that step 21 repaired goes back as it was repaired"""
    calls, question = [tool_call(rng), tool_call(rng)], user(rng)
    answers = results(rng, calls)
    as_sent = [{**called(rng, call), "call_id": "", "arguments": "{"} for call in calls]
    sent = accepted(learner, [question, {"response": response(*as_sent), "tool_calls": calls}, *answers])
    wanted = [question, {"role": "assistant", "tool_calls": calls}, *answers]
    expect_conversation(sent, wanted, "Step 21 gave each call a new id and new arguments.")


@rule("28.5")
def test_added_call(learner, rng):
    """A call that step 21 made from the model's text goes back, although it has no item"""
    call = tool_call(rng)
    written = response(said(rng, json.dumps(call["function"])))
    messages = [
        user(rng),
        {"response": written, "content": None, "tool_calls": [call]},
        *results(rng, [call]),
    ]
    situation = 'Step 21 added a call to "tool_calls", and the response had no item for it.'
    seen = responses.conversation(accepted(learner, messages, situation))["messages"]
    expect_equal([each for message in seen for each in message.get("tool_calls", [])], [call], situation)


def two_rounds(learner, rng):
    """The items that the model sent, and those that went back."""
    calls = [tool_call(rng) for _ in range(3)]
    first, second, third = (called(rng, call) for call in calls)
    plain = {"type": "reasoning", "id": word(rng), "summary": []}
    plain["content"] = [{"type": "reasoning_text", "text": sentence(rng)}]
    outputs = [
        [reasoning(rng), said(rng, sentence(rng), phase="commentary"), first, reasoning(rng), second],
        [{**reasoning(rng), "summary": []}, plain, third],
        [reasoning(rng), said(rng, sentence(rng), phase="final_answer")],
    ]
    messages = [user(rng)]
    for output, following in zip(
        outputs, (results(rng, calls[:2]), results(rng, calls[2:]), [user(rng)]), strict=True
    ):
        messages += [{"response": response(*output)}, *following]
    sent = accepted(learner, messages)["input"]
    back = [item for item in sent if item.get("role", "assistant") == "assistant" and "output" not in item]
    return [item for output in outputs for item in output], back


@rule("28.6")
def test_reasoning_goes_back(learner, rng):
    """Every reasoning item goes back whole"""
    original, back = (
        [i for i in items if i.get("type") == "reasoning"] for items in two_rounds(learner, rng)
    )
    expect_equal(without_nulls(back), original, "These are the reasoning items of three responses.")


@rule("28.6")
def test_order_and_phase(learner, rng):
    """Items go back in their own order, and messages keep their phase"""
    original, back = (
        [item.get("phase") or item.get("type", "message") for item in items]
        for items in two_rounds(learner, rng)
    )
    expect_equal(back, original, "This is each item's phase, or its type if it has no phase.")
