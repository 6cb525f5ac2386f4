import re

import pytest

import transcripts
from grader.api import expect, expect_equal
from steps.harness.assertions import expect_fields, without_nulls
from steps.harness.replies import sentence, word
from support.apis.messages import blocks_of

rule = pytest.mark.rule
MAX_STEPS = 5


def text(rng):
    return {"type": "text", "text": sentence(rng)}


def thinking(rng):
    return {"type": "thinking", "thinking": sentence(rng), "signature": word(rng)}


def use(rng, name, **args):
    return {"type": "tool_use", "id": f"toolu_{word(rng)}", "name": name, "input": args}


def addition(rng):
    return use(rng, "add", b=rng.randrange(1000, 4000), a=rng.randrange(5000, 9000))


def reply(*blocks, stop=None):
    stop = stop or ("tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn")
    usage = {"input_tokens": 7, "output_tokens": 3}
    body = {"id": "msg_1", "type": "message", "role": "assistant", "content": blocks, "stop_reason": stop}
    return {"status": 200, "body": {**body, "model": "scripted", "usage": usage}}


class Run:
    def __init__(self, learner, rng, *turns, runs=1, broken_tool=None):
        self.questions = [sentence(rng) for _ in range(runs)]
        self.contents = [list(turn["body"]["content"]) for turn in turns]
        seen = learner.run("run", turns=turns, questions=self.questions, broken_tool=broken_tool)
        self.requests = [sent["request"] for sent in seen.of("sent")]
        self.ran = [
            [run["name"], sorted(map(str, [*run["positional"], *run["args"].values()]))]
            for run in seen.of("tool")
        ]
        self.returned, self.answer = seen.value, seen.value["answer"]

    def calls(self):
        """Each call, with the number of the request that it came from."""
        steps = enumerate(self.contents, start=1)
        return [(step, block) for step, blocks in steps for block in blocks if block["type"] == "tool_use"]

    def results(self):
        expect_equal(len(self.requests), len(self.contents), "Go on until the model has answered. Requests:")
        blocks = [block for message in self.requests[-1]["messages"] for block in blocks_of(message)]
        return [block for block in blocks if block["type"] == "tool_result"]

    def expect_errors(self, case):
        for result, (_, call) in zip(self.results(), self.calls(), strict=True):
            message = f"{call['name']}({call['input']}): {case}. Its result must say so."
            expect_fields(result, {"is_error": True}, message)

    def expect_logged(self):
        log, calls = self.returned["log"], self.calls()
        is_lines = isinstance(log, list) and all(isinstance(line, str) for line in log)
        expect(is_lines, "The log is a list of lines.", "a list of strings", log)
        expect_equal(len(log), len(calls), f"There were {len(calls)} calls. Lines in the log:")
        for line, (step, call) in zip(log, calls, strict=True):
            expect(
                re.search(rf"(?<!\d)0*{step}(?!\d)", line), "The line needs its step number.", str(step), line
            )
            for part in (call["name"], *map(str, call["input"].values())):
                expect(part in line, "The line needs the call's tool and input.", f"a line with {part}", line)
        return log


def ordinary(learner, rng):
    """Three calls at once, then one more, then the answer."""
    hidden = {"type": "redacted_thinking", "data": word(rng)}
    first = [
        thinking(rng),
        text(rng),
        addition(rng),
        use(rng, "lookup_price", course="sql-basics"),
        addition(rng),
    ]
    run = Run(learner, rng, reply(*first), reply(hidden, addition(rng), text(rng)), reply(text(rng)))
    run.outputs = [str(sum(c["input"].values()) if c["name"] == "add" else 2999) for _, c in run.calls()]
    return run


def after_calls(learner, rng, *calls, **options):
    return Run(learner, rng, reply(*calls), reply(text(rng)), **options)


@rule("10.1")
def test_first_request(learner, rng):
    """The first request has the question, MODEL and TOOL_DEFINITIONS"""
    run = Run(learner, rng, reply(text(rng)))
    request = run.requests[0]
    got = [
        [message["role"], [block.get("text") for block in blocks_of(message)]]
        for message in request["messages"]
    ]
    expect_equal(got, [["user", run.questions]], "The first request has one message, shown as [role, texts].")
    wanted = {"model": run.returned["model"], "tools": run.returned["tools"]}
    expect_fields(request, wanted, "Send model=MODEL and tools=TOOL_DEFINITIONS.")


@rule("10.4")
def test_direct_answer(learner, rng):
    """A reply with no calls is the answer"""
    run = Run(learner, rng, reply(text(rng)))
    expect_equal(run.answer, run.contents[0][0]["text"], "The answer is the text of the reply's block.")


@rule("10.1")
def test_replies_go_back(learner, rng):
    """Each reply goes back unchanged, in a request that still offers the tools"""
    run = ordinary(learner, rng)
    got = [blocks_of(message) for message in run.requests[-1]["messages"] if message["role"] == "assistant"]
    expect_equal(without_nulls(got), run.contents[:-1], "Send back every block of every reply, as it came.")
    opening = [blocks_of(request["messages"][0])[0].get("text") for request in run.requests]
    expect_equal(opening, run.questions * len(opening), "Every request begins with the question.")
    expect_fields(run.requests[-1], {"tools": run.returned["tools"]}, "Every request offers the tools.")


@rule("10.1")
def test_second_run(learner, rng):
    """A second run starts afresh"""
    run = Run(learner, rng, reply(addition(rng)), reply(text(rng)), reply(text(rng)), runs=2)
    expect_equal(len(run.requests[-1]["messages"]), 1, "Messages in the second run's first request:")
    expect_equal(run.returned["log"], [], "The second run made no call, so its log is empty.")


@rule("10.2")
def test_results(learner, rng):
    """Every call is run, and the results go back in order, in one message"""
    run = ordinary(learner, rng)
    results = run.results()
    ids = [call["id"] for _, call in run.calls()]
    expect_equal([result["tool_use_id"] for result in results], ids, "The results, by tool_use_id:")
    for result, output in zip(results, run.outputs, strict=True):
        content = result.get("content")
        expect(output in str(content), "A result holds its tool's value.", f"text with {output}", content)
    wanted = [[call["name"], sorted(map(str, call["input"].values()))] for _, call in run.calls()]
    if run.ran:  # a table of the learner's own is not watched
        expect_equal(run.ran, wanted, "Run each call once, in order. The tools that ran:")


@rule("10.2")
def test_zero(learner, rng):
    """A value of 0 is sent like any other"""
    [result] = after_calls(learner, rng, use(rng, "add", a=0, b=0)).results()
    content = result.get("content")
    expect("0" in str(content), "The result of add(0, 0):", "text with 0", content)


@rule("10.3")
def test_unknown_tool(learner, rng):
    """An unknown tool gives a result with is_error"""
    after_calls(learner, rng, use(rng, word(rng))).expect_errors("there is no such tool")


@rule("10.3")
def test_bad_input(learner, rng):
    """Input that breaks the schema gives a result with is_error"""
    inputs = [{"a": "1", "b": "2"}, {"a": True, "b": 2}, {"a": 1}, {"a": 1, "b": 2, "c": 3}]
    run = after_calls(learner, rng, *(use(rng, "add", **args) for args in inputs))
    run.expect_errors("this breaks the input_schema")


@rule("10.3")
def test_tool_raises(learner, rng):
    """A tool that raises gives a result with is_error, even if the exception has no message"""
    calls = [use(rng, "lookup_price", course=word(rng)), addition(rng)]
    after_calls(learner, rng, *calls, broken_tool="add").expect_errors("the tool raised")


@rule("10.3")
def test_good_beside_bad(learner, rng):
    """One call's error does not spread to the others"""
    calls = [use(rng, "add", a=0, b=0), use(rng, word(rng)), addition(rng)]
    flags = [result.get("is_error", False) for result in after_calls(learner, rng, *calls).results()]
    expect_equal(flags, [False, True, False], "Only the second of three calls failed. is_error of each:")


@rule("10.4")
def test_joined_answer(learner, rng):
    """The answer is the last reply's text blocks, joined, and nothing else"""
    first, second = text(rng), text(rng)
    hidden = {"type": "redacted_thinking", "data": word(rng)}
    run = Run(learner, rng, reply(text(rng), addition(rng)), reply(thinking(rng), hidden, first, second))
    joined = re.fullmatch(rf"{re.escape(first['text'])}\s*{re.escape(second['text'])}\s*", str(run.answer))
    message = "The last reply had two thinking blocks and two text blocks."
    expect(joined, message, repr(first["text"] + second["text"]), run.answer)


@rule("10.4")
def test_other_stop_reasons(learner, rng):
    """Any stop_reason but tool_use ends the run"""
    block = text(rng)
    run = Run(learner, rng, reply(block, use(rng, "add", a=1), stop="max_tokens"), reply(text(rng)))
    expect_equal(run.answer, block["text"], "The reply was cut off by max_tokens, in the middle of a call.")
    run = Run(learner, rng, reply(block, stop="stop_sequence"), reply(text(rng)))
    expect_equal(run.answer, block["text"], "The reply's stop_reason was stop_sequence.")
    expect_equal(Run(learner, rng, reply(stop="refusal")).answer, "", "The reply had no blocks at all.")


@rule("10.5")
def test_runaway(learner, rng):
    """A model that never answers is stopped after MAX_STEPS requests"""
    run = Run(learner, rng, *(reply(addition(rng)) for _ in range(MAX_STEPS + 1)))
    expect_equal(len(run.requests), MAX_STEPS, f"MAX_STEPS is {MAX_STEPS}. Requests:")
    says_so = isinstance(run.answer, str) and "stopped" in run.answer.lower()
    expect(says_so, "The answer must say what happened.", "text with the word stopped", run.answer)


@rule("10.5")
def test_answer_on_the_last_request(learner, rng):
    """MAX_STEPS counts requests, and an answer to the last one stands"""
    turns = [reply(addition(rng), addition(rng)) for _ in range(MAX_STEPS - 1)]
    run = Run(learner, rng, *turns, reply(text(rng)))
    expect_equal(run.answer, run.contents[-1][0]["text"], f"The model answered request {MAX_STEPS}.")


@rule("10.6")
def test_log(learner, rng):
    """The log has a line for each call: step, tool, input and output"""
    run = ordinary(learner, rng)
    for line, output in zip(run.expect_logged(), run.outputs, strict=True):
        expect(output in line, "The line needs the call's output.", f"a line with {output}", line)


@rule("10.6")
def test_log_of_failures(learner, rng):
    """Failed calls are logged too, and a stopped run keeps its log"""
    after_calls(learner, rng, use(rng, word(rng)), use(rng, "lookup_price", course=word(rng))).expect_logged()
    log = Run(learner, rng, *(reply(addition(rng)) for _ in range(MAX_STEPS + 1))).returned["log"]
    expect(
        len(log) >= MAX_STEPS - 1, "The run was stopped. Return its log all the same.", "a line a call", log
    )


@rule("10.2")
def test_replay(learner):
    """A whole transcript runs to its answer, with the tools really run"""
    seen = learner.run("replay", transcript=transcripts.load("course-price"))
    sent = str(seen.of("sent")[-1]["request"]["messages"][-1]["content"])
    expect("5499" in sent, "The last request holds the sum.", "a result with 5499", sent)
    expect_equal(seen.value["answer"], "With the fee, django-101 costs 5499.", "The answer:")
