import re

import pytest

import transcripts
from grader.api import Returned, blame, expect, expect_equal
from steps.harness.replies import ABSENT, http_error, reply, sentence, spec, word

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
GOOD, RETURNED = reply("Done."), "the response 'Done.'"
NO_CHOICES = {"status": 200, "body": {"error": {"message": "The upstream provider failed."}}}
NO_QUOTA = {"status": 429, "body": {"error": {"message": "No quota.", "code": "insufficient_quota"}}}
EMPTY_CHOICES = {"status": 200, "body": {"choices": []}}
NO_CONNECTION, TIMEOUT = {"failure": "connection"}, {"failure": "timeout"}
SDK_ERRORS = re.compile(
    r"(API\w+|BadRequest|Authentication|PermissionDenied|NotFound|Unprocessable\w+|RateLimit|InternalServer)Error"
)
QUESTION = [{"role": "user", "content": "Hello"}]


def complete(learner, turns, completions=1, messages=QUESTION, options=None, **settings):
    """Spare good replies follow, so that an attempt too many shows as a wrong count."""
    inputs = {
        "messages": messages,
        "settings": settings,
        "options": options or {},
        "completions": completions,
    }
    inputs["turns"] = [*turns, *[GOOD] * (completions + 1)]
    seen = learner.try_to("complete", **inputs)
    if (
        seen.raised
        and seen.events[-1:] == seen.of("reply")[-1:] != []
        and SDK_ERRORS.fullmatch(seen.raised.type)
    ):
        got = seen.of("reply")[-1]["text"].partition(",")[0]
        message = f"An attempt got {got}, and the SDK's {seen.raised.type} came out of call_model. Catch it."
        with blame("^raise|^except", seen.of("sent")[-1], rule="5.6"):
            expect(False, message, "another attempt, or None", seen.raised.type)
    return learner.run("complete", **inputs)


def expect_recovery(learner, failures):
    """`failures` maps a description to a turn. They come one after another, and then a good reply."""
    seen = complete(learner, failures.values(), retries=len(failures))
    if seen.value != [RETURNED] and len(seen.of("sent")) == len(failures) + 1:
        with blame(Returned(seen, "call_model"), rule="5.5"):
            message = f"Attempt {len(failures) + 1} got a good reply, and call_model must return it."
            expect_equal(seen.value[0], RETURNED, message)
    if seen.value != [RETURNED]:
        last = [*failures, "a good reply"][min(len(seen.of("sent")), len(failures) + 1) - 1]
        message = (
            f"With retries={len(failures)}, attempt {len(seen.of('sent'))} got {last}, and you stopped there."
        )
        expect_equal(seen.value[0], RETURNED, message)
    return seen


def is_right(wait, least):
    return least - 1e-6 <= wait <= least * 1.25 + 1e-6


def expect_waits(seen, wanted, message, failures=()):
    got = [wait["seconds"] for wait in seen.of("wait")]
    in_words = f"time.sleep for {wanted} seconds, or up to 25% more" if wanted else "no time.sleep"
    wrong = [n for n, (wait, least) in enumerate(zip(got, wanted, strict=False)) if not is_right(wait, least)]
    if len(got) != len(wanted):
        message += f" There must be {len(wanted)} waits, and there were {len(got)}."
    elif wrong:
        after = f", after {failures[wrong[0]]}," if failures else ""
        message += (
            f" Wait {wrong[0] + 1}{after} was {got[wrong[0]]:.3g} s, and must be {wanted[wrong[0]]:g} s."
        )
        if wrong[0] and wanted[wrong[0]] < got[wrong[0]] == got[wrong[0] - 1]:
            message += " It is the same as the wait before. Is a value left over from that attempt?"
    in_milliseconds = bool(wrong and failures) and "retry-after-ms" in failures[wrong[0]]
    with blame(*["retry.after.ms|1000"] * in_milliseconds):
        expect(len(got) == len(wanted) and not wrong, message, in_words, [round(wait, 3) for wait in got])


def server_errors(learner):
    statuses = [500, 501, 502, 503, 504, 529, 599]
    return expect_recovery(learner, {f"status {status}": http_error(status) for status in statuses})


def exhausted(learner):
    """Yields (retries, observation) for a server that never recovers."""
    for retries, last in ((0, http_error(503)), (1, EMPTY_CHOICES), (2, NO_CONNECTION)):
        yield retries, complete(learner, [http_error(503)] * retries + [last], retries=retries)


def expect_an_end(learner, retries):
    """Tells attempts that never end from one attempt too many."""
    attempts = len(complete(learner, [http_error(503)] * 12, retries=retries).of("sent"))
    message = f"With retries={retries}, you still tried after 12 failures. Does your count go up?"
    with blame(r"^\w+ (= [01]|\+= 1)$", "^while"):
        expect(attempts <= 12, message, f"{retries + 1} attempts", attempts)


def client_errors(learner):
    statuses = [400, 401, 402, 403, 404, 407, 413, 422, 425, 499]
    turns = [http_error(status, {"retry-after": "1"}) for status in statuses]
    return statuses, complete(learner, turns, completions=len(statuses), retries=2)


@rule("5.5")
@stub_passes
@blame(r"model=|\.create\(")
def test_request(learner, rng):
    """The request has the agent's model, specs and options, and nothing else"""
    messages = [{"role": "system", "content": sentence(rng)}, {"role": "user", "content": sentence(rng)}]
    model, specs = word(rng), [spec(word(rng))]
    chosen = {"temperature": 0, "max_tokens": rng.randrange(50, 500)}
    for settings, options in (({}, {}), (chosen, {"seed": rng.randrange(999)})):
        seen = complete(learner, [], messages=messages, options=options, model=model, specs=specs, **settings)
        wanted = {"model": model, "messages": messages, "tools": specs, **settings, **options}
        message = "Send self.model, messages, self.specs and **self.options, once."
        expect_equal(len(seen.of("sent")), 1, f"{message} Number of requests:")
        expect_equal(seen.of("sent")[0]["request"], wanted, message)
        expect_equal(seen.value[0], RETURNED, "Return the whole response, as the SDK gave it.")


@rule("5.5")
@blame(r"retries")
def test_attempts(learner):
    """There are retries + 1 attempts, and then None"""
    for retries, seen in exhausted(learner):
        with blame("choices"):
            expect(
                seen.value[0] != "no choices",
                "A response with no choices is a failed attempt.",
                "another attempt, or None",
                "that response",
            )
        if len(seen.of("sent")) > retries + 1:
            expect_an_end(learner, retries)
        message = f"With retries={retries}, every attempt failed. Number of attempts:"
        expect_equal(len(seen.of("sent")), retries + 1, message)
        with blame(Returned(seen, "call_model")):
            expect_equal(seen.value[0], None, "When no attempt gives a response with choices, return None.")


@rule("5.6")
@blame("Connection|Timeout", "^except")
def test_connection_errors(learner):
    """A lost connection and a time-out are tried again"""
    expect_recovery(learner, {"APIConnectionError": NO_CONNECTION, "APITimeoutError": TIMEOUT})


@rule("5.6")
@blame("status_code|RateLimit|InternalServer", "^except")
def test_busy_server(learner):
    """408 and 429 are tried again"""
    expect_recovery(learner, {"status 429": NO_QUOTA, "status 408": http_error(408)})


@rule("5.6")
@blame("status_code|RateLimit|InternalServer", "^except")
def test_server_errors(learner):
    """Every 5xx is tried again"""
    server_errors(learner)


@rule("5.6")
@blame("choices", "^return")
def test_no_choices(learner):
    """A 200 with no choices is tried again"""
    expect_recovery(
        learner, {"a 200 whose choices is None": NO_CHOICES, "a 200 whose choices is []": EMPTY_CHOICES}
    )


@rule("5.6")
@blame("status_code", "RateLimit|InternalServer", "^except")
def test_client_errors(learner):
    """Any other 4xx returns None at once"""
    statuses, seen = client_errors(learner)
    kinds = [event["kind"] for event in seen.of("sent", "returned")]
    for index, status in enumerate(statuses):
        message = f"After status {status} you tried again. The same request can only fail again."
        expect(kinds[2 * index + 1] == "returned", message, "None, at once", "another request")
        expect_equal(seen.value[index], None, f"After status {status}, return None.")


@rule("5.5")
@blame("choices", r"model=|\.create\(")
def test_same_request_again(learner, rng):
    """A retry sends the same request, and the first reply with choices ends the attempts"""
    turns = [http_error(500), reply(None, finish="length", usage=ABSENT)]
    seen = complete(learner, turns, retries=3, temperature=0.5, specs=[spec(word(rng))])
    first, *later = [sent["request"] for sent in seen.of("sent")]
    expect_equal(
        len(later),
        1,
        "The second attempt had choices, with no text or usage, so it is the last. Retries:",
    )
    expect_equal(later[0], first, "The retry must be the same request as the first attempt.")
    expect_equal(seen.value[0], "the response None", "Return the response that has choices.")


@rule("5.7")
@blame(r"0\.5|\*= ?2", "sleep")
def test_backoff(learner):
    """The waits double, from half a second"""
    expect_waits(
        server_errors(learner), [0.5, 1, 2, 4, 8, 16, 32], "Seven attempts failed; the eighth worked."
    )


@rule("5.7")
@blame("sleep")
def test_wait_after_every_failure(learner):
    """A lost connection and an empty reply are waited out too"""
    seen = expect_recovery(learner, {"APIConnectionError": NO_CONNECTION, "APITimeoutError": TIMEOUT})
    expect_waits(seen, [0.5, 1], "A lost connection, then a time-out, then a good reply.")
    seen = expect_recovery(
        learner, {"a 200 whose choices is None": NO_CHOICES, "a 200 whose choices is []": EMPTY_CHOICES}
    )
    expect_waits(seen, [0.5, 1], "Two replies with no choices, then a good one.")


@rule("5.7")
@blame(r"^if .*(retries|attempt)|sleep")
def test_no_needless_wait(learner):
    """There is no wait before the first attempt or after the last"""
    for retries, seen in exhausted(learner):
        expect_waits(
            seen, [0.5, 1][:retries], f"With retries={retries}, every attempt failed. Wait only between two."
        )
        order = [event["kind"] for event in seen.of("sent", "wait")]
        expect_equal(order, ["sent", "wait"] * retries + ["sent"], "Each wait goes between two attempts.")
    expect_waits(client_errors(learner)[1], [], "After a 4xx that is not tried again, do not wait.")


@rule("5.7")
@blame("retry_after|sleep")
def test_retry_after(learner, rng):
    """Each wait is the longer of the backoff and what that attempt's error asks for"""
    long, milliseconds = rng.randrange(55, 60), rng.randrange(2500, 3200)
    failures = {
        f"429 with retry-after {long}": http_error(429, {"retry-after": str(long)}),
        "a 200 with no choices": NO_CHOICES,
        f"503 with retry-after-ms {milliseconds}": http_error(503, {"retry-after-ms": str(milliseconds)}),
        "429 with retry-after 1": http_error(429, {"retry-after": "1"}),
        "429 with retry-after 'soon'": http_error(429, {"retry-after": "soon"}),
        "500 with retry-after 25": http_error(500, {"retry-after": "25"}),
    }
    seen = expect_recovery(learner, failures)
    expect_waits(
        seen,
        [long, 1, milliseconds / 1000, 4, 8, 25],
        "Six attempts failed, in different ways.",
        list(failures),
    )


@rule("5.7")
@blame("sleep")
def test_each_completion_starts_afresh(learner):
    """Attempts and waits start again for each completion"""
    turns = transcripts.load("flaky")["turns"]
    seen = complete(learner, turns, completions=2, retries=1)
    message = "Two completions each failed once: a 429 that asked for 2 s, then a 200 with no choices."
    expect_waits(seen, [2, 0.5], message)
    expect_equal(len(seen.of("sent")), 4, f"{message} Requests:")


@rule("5.5")
@stub_passes
@blame(r"^except( BaseException.*)?:", "^except")
def test_interrupt_in_a_request(learner):
    """Ctrl-C during a request still stops the program"""
    seen = learner.try_to("interrupt")
    passed = seen.raised and seen.raised.type == "KeyboardInterrupt"
    expect(
        passed,
        "Ctrl-C must stop the program. Catch only the SDK's errors.",
        "KeyboardInterrupt is raised",
        seen.raised,
    )


@rule("5.1")
@pytest.mark.uses(1, 2, 3)
@blame(topic="")
def test_replay_bad_arguments(learner):
    """In a whole run, the model reads each error and corrects its call"""
    seen = learner.run("replay", transcript=transcripts.load("bad-arguments"), keep=5)
    got = [run["args"] for run in seen.of("tool")]
    wanted = [{"weight_kg": 5, "destination": place} for place in ("Japan", "JP")]
    expect_equal(got, wanted, "Of four calls, only the last two fit the schema. The tool ran with:")


@rule("5.4")
@pytest.mark.uses(1, 2, 3)
@blame(topic="")
def test_real_model(learner):
    """A real model's bad argument makes a tool raise, and the run goes on"""
    seen = learner.run("replay", transcript=transcripts.load("recorded-bad-arguments"), keep=5)
    got = [run["name"] for run in seen.of("tool")]
    expect_equal(got, ["calculator", "convert_units"], "The first of two calls fails. The tools that ran:")
