import json

import pytest

from grader.api import expect, expect_equal
from steps.harness.assertions import decoded
from steps.harness.replies import sentence, tool_call, word

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes


def expect_kind(learner, status, body, kind, situation):
    failure = learner.run("classify", status=status, body=body).value
    expect_equal(failure["kind"], kind, f"{situation} Its status is {status}.")
    return failure


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def exchange(calls, **fields):
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "{}"} for call in calls]
    return [{"role": "assistant", "content": None, "tool_calls": calls, **fields}, *results]


def repaired_history(learner, rng, bad_calls):
    """Each bad call stands between good ones, in a message of its own that is not the last."""
    messages = [{"role": "system", "content": sentence(rng)}, {"role": "user", "content": sentence(rng)}]
    for call in bad_calls:
        good = tool_call(
            rng, name=f"Get-{word(rng)}", arguments='{"item":  "é"}', extra_content={"a": word(rng)}
        )
        messages += exchange([good, call, tool_call(rng)], reasoning_content=sentence(rng))
    messages += [{"role": "assistant", "content": sentence(rng)}, {"role": "user", "content": sentence(rng)}]
    seen = learner.run("history", messages=messages).value
    sent = seen["sent"]
    try:
        functions = [sent[2 + 4 * number]["tool_calls"][1]["function"] for number in range(len(bad_calls))]
    except (LookupError, TypeError):
        functions = [None]
    message = "repair_history must return every message and every call."
    expect(all(isinstance(function, dict) for function in functions), message, "the messages", sent)
    return messages, seen, functions


@rule("21.1")
@stub_passes
def test_statuses(learner, rng):
    """The status decides an ordinary error, and the cause has the server's message"""
    kinds = {"retry": (408, 429, 500, 502, 529), "stop": (400, 401, 402, 404, 407, 422, 499)}
    for kind, statuses in kinds.items():
        for status in statuses:
            said = sentence(rng)
            body = rng.choice([error(said), {"detail": said}, {"message": said}, [error(said)], said])
            cause = expect_kind(learner, status, body, kind, "This is an ordinary error.")["cause"]
            expect(said in str(cause), "The cause must hold the server's message.", said, cause)


@rule("21.1")
def test_quota(learner, rng):
    """A 429 for an empty account stops, and a 429 for a limit per minute does not"""
    empty = error(sentence(rng), code="insufficient_quota")
    expect_kind(learner, 429, empty, "stop", "The account has no credit, and waiting cannot fix that.")
    busy = error("You exceeded your quota of requests per minute.", code=429, status="RESOURCE_EXHAUSTED")
    expect_kind(learner, 429, busy, "retry", 'This error says "quota", but its limit ends within a minute.')


@rule("21.1")
def test_too_large(learner, rng):
    """A 429 for a request that is larger than the whole limit stops"""
    limit = rng.randrange(10, 90) * 1000
    sizes = f"on tokens per min (TPM): Limit {limit}, Requested"
    large = error(f"Request too large for {word(rng)} {sizes} {limit + 500}.", code="rate_limit_exceeded")
    expect_kind(learner, 429, large, "stop", "This request will be too large in every minute.")
    busy = error(f"Rate limit reached for {word(rng)} {sizes} 500.", code="rate_limit_exceeded")
    expect_kind(learner, 429, busy, "retry", "This error has the same code, but the request is small.")


@rule("21.1")
def test_bad_generation(learner, rng):
    """A 400 that blames the model's output is tried again"""
    for fields in ({}, {"failed_generation": word(rng)}):
        body = error(sentence(rng), code="tool_use_failed", type="invalid_request_error", **fields)
        expect_kind(learner, 400, body, "retry", "The model wrote a bad call, and may do better next time.")
    for code in ("invalid_value", "unsupported_value"):
        body = error("The tool's schema is not valid.", code=code, type="invalid_request_error")
        expect_kind(learner, 400, body, "stop", "This error blames the request, not the model.")


@rule("21.1")
def test_delay(learner, rng):
    """A wait that the body asks for becomes the delay"""
    first, second = rng.sample(range(3, 50), 2)
    bodies = {
        first: [error("Slow down.", details=[{"retryDelay": f"{first}s"}])],
        second + 0.5: error(f"Rate limit reached. Please try again in {second}.5s."),
    }
    for status in (429, 503):
        for seconds, body in bodies.items():
            delay = expect_kind(learner, status, body, "retry", "The server is busy.")["delay"]
            expect_equal(
                delay, seconds, f"After a {status}, the delay is the seconds that the body asks for."
            )


@rule("21.2")
def test_broken_arguments_in_history(learner, rng):
    """Arguments that are not a JSON object are not sent back"""
    broken = [f'{{"item": "{word(rng)}', "", "[1]", json.dumps(word(rng)), "{}{}"]
    _, _, functions = repaired_history(learner, rng, [tool_call(rng, arguments=each) for each in broken])
    for function, arguments in zip(functions, broken, strict=True):
        subject = f"In the history, what replaces the arguments {arguments!r}"
        value = decoded(function.get("arguments"), subject)
        expect(
            isinstance(value, dict), f"{subject} must be a JSON object.", "an object", function["arguments"]
        )


@rule("21.2")
def test_names_in_history(learner, rng):
    """A name with other characters is not sent back"""
    names = [f"{word(rng)}.{word(rng)}", f"{word(rng)} <|x|>", f"café_{word(rng)}"]
    _, _, functions = repaired_history(learner, rng, [tool_call(rng, name=name) for name in names])
    for name in (function.get("name") for function in functions):
        is_valid = (
            isinstance(name, str) and name.isascii() and name.replace("_", "a").replace("-", "a").isalnum()
        )
        expect(is_valid, "A server refuses this name.", "only a-z, A-Z, 0-9, _ and -", name)


@rule("21.2")
@stub_passes
def test_the_rest_of_the_history(learner, rng):
    """Everything else is sent as it is, and the agent's own messages do not change"""
    for part, bad in (("name", f"{word(rng)}!"), ("arguments", "{")):
        call = tool_call(rng, **{part: bad})
        messages, seen, [function] = repaired_history(learner, rng, [call])
        expect_equal(seen["original"], messages, "repair_history changed the messages that it was given.")
        messages[2]["tool_calls"][1] = {**call, "function": {**call["function"], part: function.get(part)}}
        expect_equal(seen["sent"], messages, f"Only the bad call's {part} may change.")
