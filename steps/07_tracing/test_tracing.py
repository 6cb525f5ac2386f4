import json

import pytest

import transcripts
from grader.api import Returned, Skipped, blame, expect, expect_equal
from steps.harness.assertions import expect_fields
from steps.harness.replies import parsed, sentence, tool_call

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes


def text(rng, length, opening=""):
    filler = opening + "".join(f"{number} {sentence(rng)} " for number in range(5))
    return (filler * (length // len(filler) + 1))[:length]


def hand_over(learner, rng, limit, contents, trace_path="trace.jsonl"):
    cases = [
        {
            "step": rng.randrange(2, 9),
            "call": parsed(tool_call(rng, arguments='{"cut off": ')),
            "content": content,
            "elapsed_ms": rng.uniform(5, 3000) if index else 0.0,
        }
        for index, content in enumerate(contents)
    ]
    cases[-1]["call"] = cases[0]["call"]  # some servers repeat an id
    settings = {"max_result_chars": limit, "trace_path": trace_path}
    seen = learner.run("hand_over", settings=settings, cases=cases)
    return [
        {**case, **outcome, "limit": limit, "line": Returned(seen, "on_tool_result", nth)}
        for nth, (case, outcome) in enumerate(zip(cases, seen.value, strict=True))
    ]


def short_results(learner, rng):
    limit = rng.randrange(1600, 2000)
    refusal = json.dumps({"error": "no", "executed": False})
    contents = [
        refusal,
        text(rng, 60),
        "",
        " truncated \n",
        text(rng, limit - 1),
        text(rng, limit),
        "é" * limit,
    ]
    return hand_over(learner, rng, limit, contents)


def long_results(learner, rng):
    limit = rng.randrange(300, 900)
    contents = [
        text(rng, limit * 3),
        text(rng, limit + 1),
        text(rng, limit + 90, '{"error": "'),
        " é\n" * limit,
        "one line\n" + "x" * limit,
        "[" + " " * limit + "]",
    ]
    return hand_over(learner, rng, limit, contents)


def expect_cut(outcome):
    content, shown, limit = outcome["content"], outcome["shown"], outcome["limit"]
    case = f"The content has {len(content)} characters, and max_result_chars is {limit}."
    with blame(outcome["line"]):
        expect(
            isinstance(shown, str), "on_tool_result must return the text for the model.", "a string", shown
        )
    expect(shown != content, f"{case} It came back unchanged.", "a cut", shown)
    expect(len(shown) <= limit, f"{case} The marker counts too. Length:", f"at most {limit}", len(shown))
    kept = limit - 80
    expect_equal(
        shown[:kept], content[:kept], f"{case} Keep at least its first {kept}, unchanged, at the start."
    )
    marked = "truncated" in shown[kept:].lower()
    expect(marked, f"{case} Tell the model that it was cut.", "an end with the word truncated", shown[-80:])


def only_record(outcome):
    case = f"A result of {len(outcome['content'])} characters"
    with blame(Skipped(r"\.trace\("), outcome["line"]):
        expect(outcome["records"], f"{case} did not reach self.trace.", "one record for every call", [])
    with blame(r"\.trace\("):
        expect_equal(len(outcome["records"]), 1, f"{case} was traced more than once. Number of records:")
    expect(
        isinstance(outcome["records"][0], dict), "Give self.trace a dict.", "a dict", outcome["records"][0]
    )
    return outcome["records"][0]


@rule("7.1")
@stub_passes
@blame(r"len\(.*[<>]|[<>]=? *len\(", "^return")
def test_short_content(learner, rng):
    """Content up to the limit comes back unchanged"""
    for outcome in short_results(learner, rng):
        content, limit = outcome["content"], outcome["limit"]
        case = f"The content has {len(content)} characters, and max_result_chars is {limit}."
        expect_equal(outcome["shown"], content, f"{case} Return it as it is.")


@rule("7.2")
@blame(r"\[0? ?:|:\]", "^return")
def test_long_content(learner, rng):
    """Longer content is cut to the limit, marker included"""
    for outcome in long_results(learner, rng):
        expect_cut(outcome)


@rule("7.2")
@blame("max_result_chars", r"\[ ?:|:\]", "^return")
def test_other_limits(learner, rng):
    """The cut follows max_result_chars, small or large"""
    for limit, length in ((100, 100_000), (rng.randrange(3000, 4000), 5000)):
        expect_cut(*hand_over(learner, rng, limit, [text(rng, length)]))


@rule("7.2")
@blame("trace_path", r"\[ ?:|:\]", "^return")
def test_tracing_off(learner, rng):
    """Content is cut with tracing off too"""
    [outcome] = hand_over(learner, rng, 400, [text(rng, 1000)], trace_path=None)
    message = "With trace_path=None, 1000 characters passed a limit of 400."
    expect(outcome["shown"] != outcome["content"], message, "a cut", outcome["shown"])
    expect_cut(outcome)


@rule("7.3")
@blame(r"""["'](step|call_id|tool)["']""", r"\.trace\(")
def test_one_record_a_call(learner, rng):
    """Each call is one record, with its step, call_id and tool"""
    for outcome in short_results(learner, rng) + long_results(learner, rng):
        wanted = {"step": outcome["step"], "call_id": outcome["call"]["id"], "tool": outcome["call"]["name"]}
        expect_fields(
            only_record(outcome), wanted, "The record must have result.steps, and the call's id and name."
        )


@rule("7.3")
@blame("elapsed_ms")
def test_elapsed_ms(learner, rng):
    """The record has the elapsed_ms that it was given"""
    for outcome in short_results(learner, rng) + long_results(learner, rng):
        got, wanted = only_record(outcome).get("elapsed_ms"), outcome["elapsed_ms"]
        close = type(got) in (int, float) and abs(got - wanted) < 1
        expect(close, 'The record\'s "elapsed_ms" is the argument, as a number.', f"about {wanted:.0f}", got)


@rule("7.3")
@blame(r"\bresult_chars\b")
def test_size_before_the_cut(learner, rng):
    """result_chars is the length before any cut"""
    for outcome in long_results(learner, rng) + short_results(learner, rng):
        wanted = {"result_chars": len(outcome["content"])}
        expect_fields(only_record(outcome), wanted, "Count the characters of the content as it came in.")


@rule("7.3")
@blame(r"""["']truncated["']:""")
def test_truncated_flag(learner, rng):
    """truncated is True when the content was cut, and otherwise False"""
    for outcome in short_results(learner, rng) + long_results(learner, rng):
        length, limit = len(outcome["content"]), outcome["limit"]
        message = f"The content has {length} characters, and max_result_chars is {limit}."
        expect_fields(only_record(outcome), {"truncated": length > limit}, message)


@rule("7.2")
@pytest.mark.uses(1, 2, 3)
@blame(topic="")
def test_big_result(learner):
    """In a real run, the model is sent the cut result"""
    seen = learner.run("replay", transcript=transcripts.load("recorded-long-list"), keep=7)
    sent = seen.of("sent")[1]["request"]["messages"][-2]["content"]
    expect(
        len(sent) <= 1500, "The list of orders is over the limit. Characters sent:", "at most 1500", len(sent)
    )
