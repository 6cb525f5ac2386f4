import json
import re

import pytest

from grader.api import blame, expect, expect_equal
from support.apis import chat
from support.assistant.interfaces import count_tokens

from .conversations import Writer

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
each_conversation = pytest.mark.parametrize("kind", ["long_chat", "long_run", "large_messages"])
LIMIT = 1000
NO_LIMIT = 10**6
SUMMARY_ROOM = 300  # as the stub's docstring says


def talk(learner, additions, limit=LIMIT, server_limit=LIMIT):
    """For each reply that was asked for: the whole conversation up to then, and the requests made."""
    rounds = learner.run("talk", additions=additions, limit=limit, server_limit=server_limit).value
    whole, seen = [], []
    for new, each in zip(additions, rounds, strict=False):
        whole = whole + new
        expect(
            "raised" not in each,
            f"The server accepts {server_limit} tokens, which is enough for the system prompt, a summary, "
            "the question and its newest results.",
            "a reply",
            each.get("raised"),
        )
        expect(
            each["reply"], "next_reply must ask model.complete.", "a reply from the model", each["returned"]
        )
        expect_equal(each["returned"], each["reply"], "next_reply must return the model's reply.")
        seen.append((whole, each["requests"]))
    return seen


def last_question_at(messages):
    return max((index for index, each in enumerate(messages) if each.get("role") == "user"), default=0)


def must_stay(whole):
    """The system prompt, the current question, and the newest calls with their results."""
    asked_at = last_question_at(whole)
    replies = [index for index in range(asked_at, len(whole)) if whole[index]["role"] == "assistant"]
    return whole[0], whole[asked_at], whole[replies[-1] :] if replies else []


def expect_fits(whole, request, limit):
    system, question, newest = must_stay(whole)
    needed, size = [system, question, *newest], count_tokens(request)
    older = [each for each in request if each in whole and each not in needed]
    why = (
        f"A request is too long. It has {count_tokens(older)} tokens of older messages, and a summary takes "
        'room too. Only the system prompt, the last "user" message and the newest calls after it must stay.'
    )
    expect(size <= limit, why, f"at most {limit} tokens", size)


def expect_accepted(whole, request):
    fault = chat.refusal({"model": "any", "messages": request}, [])
    expect(fault is None, "A real server would refuse this request.", "a request that it accepts", fault)
    for message in request:
        if message.get("tool_calls"):
            expect(
                message in whole,
                "A message with calls was changed or made up.",
                "one that you were given",
                message,
            )


def expect_kept(whole, request):
    system, question, newest = must_stay(whole)
    expect_equal(request[:1], [system], "The system prompt must come first, unchanged.")
    for role in (each.get("role") for each in request[1:]):
        why = "A summary repeats what tools said, so it must not be a system message."
        expect(role not in ("system", "developer"), why, 'the role "user" or "assistant"', role)
    expect_equal(
        request[last_question_at(request)], question, 'The last "user" message must be the question.'
    )
    ending = newest or [question]
    expect_equal(request[-len(ending) :], ending, "The request must end with the newest messages, unchanged.")


def expect_no_fact_lost(whole, request):
    """The summaries of the stand-in model keep every fact that it is given."""
    sent = json.dumps(request)
    for message in whole:
        for fact in re.findall(r"#\d{5}", json.dumps(message)):
            where = f'The fact {fact}, from a message with the role "{message["role"]}",'
            why = f"{where} is in no message and in no summary. Give model.summarize all that you leave out."
            expect(fact in sent, why, "the fact", "no sign of it")


@rule("22.1")
@stub_passes
def test_first_question(learner, rng):
    """A first question follows the system prompt"""
    write = Writer(rng)
    question = write.question()
    seen = learner.run(
        "add_question", history=[], system=write.system["content"], question=question["content"]
    )
    expect_equal(seen.value, [write.system, question], "There is no history yet.")


@rule("22.1")
@pytest.mark.parametrize("prompt", ["same", "changed"])
def test_later_question(learner, rng, prompt):
    """A later question sees all that came before, under one system prompt"""
    write = Writer(rng)
    history, question = write.history(rng.randint(5, 8)), write.question()
    system = write.system if prompt == "same" else {"role": "system", "content": write.text(10)}
    seen = learner.run(
        "add_question", history=history, system=system["content"], question=question["content"]
    )
    expect_equal(seen.value, [system, *history[1:], question], "The model remembers only what it is sent.")


@rule("22.2")
@stub_passes
@pytest.mark.parametrize("spare", [0, 500])
@blame(r"\.limit")
def test_short_enough(learner, rng, spare):
    """A conversation within the limit is sent as it is"""
    write = Writer(rng)
    messages = [*write.history(7), write.question(), *write.random_batch()]
    limit = count_tokens(messages) + spare
    [seen] = learner.run("talk", additions=[messages], limit=limit, server_limit=NO_LIMIT).value
    size = f"The conversation has {count_tokens(messages)} tokens, and the limit is {limit}."
    expect_equal(seen["requests"], [messages], f"{size} Send it once, unchanged.")
    expect_equal(seen["summaries"], 0, f"{size} A summary costs a request. Summaries made:")
    expect_equal(seen.get("returned"), seen["reply"], "next_reply must return the model's reply.")


@rule("22.2")
@each_conversation
@blame(r"\.limit")
def test_made_to_fit(learner, rng, kind):
    """A longer conversation is made to fit before it is sent"""
    for whole, requests in talk(learner, getattr(Writer(rng), kind)(), server_limit=NO_LIMIT):
        expect_fits(whole, max(requests, key=count_tokens), LIMIT)
        expect_equal(len(requests), 1, "The server refused nothing, so one request is enough. Requests:")


@rule("22.2")
@blame(r"\.limit")
def test_just_too_long(learner, rng):
    """One token above the limit is too long"""
    write = Writer(rng)
    messages = [*write.history(6), write.question()]
    limit = count_tokens(messages) - 1
    [(_, requests)] = talk(learner, [messages], limit, NO_LIMIT)
    expect_fits(messages, requests[0], limit)


@rule("22.2")
@stub_passes
@blame(r"\.limit")
def test_cannot_fit(learner, rng):
    """What cannot be made to fit is still sent, since the server may accept it"""
    write = Writer(rng)
    talk(learner, [[*write.history(2), write.question(), *write.batch(1500)]], server_limit=NO_LIMIT)


@rule("22.3")
def test_calls_keep_their_results(learner, rng):
    """A call is never parted from its result, wherever the cut falls"""
    for kind in ("long_chat", "long_run", "large_messages"):
        for whole, requests in talk(learner, getattr(Writer(rng), kind)()):
            for request in requests:
                expect_accepted(whole, request)


@rule("22.4")
@each_conversation
def test_what_must_stay(learner, rng, kind):
    """The system prompt, the question and its newest results are always sent"""
    for whole, requests in talk(learner, getattr(Writer(rng), kind)()):
        for request in requests:
            expect_kept(whole, request)


@rule("22.5")
@each_conversation
@blame(r"\.summarize\(")
def test_facts_survive(learner, rng, kind):
    """What is left out goes into the summary, however often you compact"""
    for whole, requests in talk(learner, getattr(Writer(rng), kind)()):
        expect_no_fact_lost(whole, requests[-1])


@rule("22.6")
def test_smaller_server(learner, rng):
    """After ContextTooLong, a shorter request gets the reply"""
    write = Writer(rng)
    messages = [*write.history(5), write.question(), *write.random_batch()]
    talk(learner, [messages], NO_LIMIT, count_tokens(messages) * 3 // 4)


@rule("22.6")
@pytest.mark.parametrize("length_from", ["earlier_questions", "this_question"])
def test_far_smaller_server(learner, rng, length_from):
    """It goes on until the request fits, and keeps every other rule"""
    write = Writer(rng)
    if length_from == "earlier_questions":
        messages = [*write.history(3), write.question(300), *write.batch(900), write.answer(300)]
        messages += [write.question(), *write.batch(rng.randint(200, 300))]
    else:
        messages = [write.system, write.question()]
        messages += [each for size in (700, 600, 500, 300, 40) for each in write.batch(size)]
    system, question, newest = must_stay(messages)
    server_limit = count_tokens([system, question, *newest]) + SUMMARY_ROOM
    [(whole, requests)] = talk(learner, [messages], NO_LIMIT, server_limit)
    for request in requests:
        expect_accepted(whole, request)
        expect_kept(whole, request)
        expect_no_fact_lost(whole, request)


@rule("22.6")
@stub_passes
@pytest.mark.parametrize("too_long", ["first_question", "later_question", "newest_result"])
@blame(r"^except")
def test_nothing_helps(learner, rng, too_long):
    """When nothing more can go, ContextTooLong is raised"""
    write = Writer(rng)
    messages = write.history({"first_question": 0, "later_question": 24, "newest_result": 3}[too_long])
    messages += (
        [write.question(), *write.batch(1500)] if too_long == "newest_result" else [write.question(1500)]
    )
    why = f"The {too_long.replace('_', ' ')} alone is too long for the server, and must not be cut."
    for limit in (NO_LIMIT, LIMIT):
        [seen] = learner.run("talk", additions=[messages], limit=limit, server_limit=LIMIT).value
        expect_equal(seen.get("raised"), "ContextTooLong", f"{why} Raised:")
        requests = len(seen["requests"])
        expect(requests <= 20, f"{why} Leave out more after each refusal.", "at most 20 requests", requests)


@rule("22.6")
@stub_passes
@blame(r"^except")
def test_other_failures(learner, rng):
    """A server that is down is not taken for a conversation that is too long"""
    write = Writer(rng)
    messages = [*write.history(3), write.question()]
    inputs = {"additions": [messages], "limit": NO_LIMIT, "server_limit": NO_LIMIT, "broken": "complete"}
    [seen] = learner.run("talk", **inputs).value
    expect_equal(seen.get("raised"), "ConnectionError", "model.complete raised ConnectionError. Raised:")
    expect_equal(len(seen["requests"]), 1, "A shorter request cannot help here. Requests:")


@rule("22.6")
def test_failed_summary(learner, rng):
    """When no summary can be made, the old messages are not dropped"""
    write = Writer(rng)
    messages = [*write.history(8), write.question()]
    inputs = {"additions": [messages], "limit": 600, "server_limit": NO_LIMIT, "broken": "summarize"}
    [seen] = learner.run("talk", **inputs).value
    expect_equal(seen.get("raised"), "ConnectionError", "model.summarize raised ConnectionError. Raised:")
