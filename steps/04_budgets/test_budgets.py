import pytest

import transcripts
from grader.api import Returned, blame, expect_equal
from steps.harness.assertions import expect_error, expect_fields

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
BUDGETS = STEPS, CALLS, TOKENS = "max_steps", "max_tool_calls", "token_budget"


def ask(learner, rng, hook, *cases):
    """Each case says how far past its limit a budget is. The others are one short of theirs.

    Yields (answer, situation, the line to blame), for limits below the defaults and above them.
    """
    low = {STEPS: rng.randrange(2, 4), CALLS: rng.randrange(5, 8), TOKENS: rng.randrange(900, 5000)}
    high = {STEPS: rng.randrange(40, 60), CALLS: rng.randrange(21, 30), TOKENS: rng.randrange(40_000, 90_000)}
    situations = [
        (limits, {name: limits[name] + case.get(name, -1) for name in BUDGETS})
        for limits in (low, high, dict.fromkeys(BUDGETS, 1))
        for case in cases
    ]
    seen = learner.run("ask_hook", hook=hook, situations=situations)
    for nth, (answer, (limits, used)) in enumerate(zip(seen.value, situations, strict=True)):
        steps, calls, tokens = (f"{used[name]} of {limits[name]}" for name in BUDGETS)
        # None only means that no condition held, so its line is not the one at fault.
        line = blame(*[Returned(seen, hook, nth)] * (answer is not None))
        yield answer, f"Used: {steps} steps, {calls} tool calls and {tokens} tokens.", line


def expect_over_budget(learner, rng, wanted, *cases):
    for answer, situation, line in ask(learner, rng, "over_budget", *cases):
        with line:
            expect_equal(answer, wanted, f"{situation} over_budget returned:")


@rule("4.1")
@pytest.mark.constant_passes
@blame(r"\.steps|max_steps")
def test_steps(learner, rng):
    """The step budget is spent at its limit, and past it"""
    expect_over_budget(learner, rng, STEPS, {STEPS: 0}, {STEPS: 2})


@rule("4.1")
@pytest.mark.constant_passes
@blame("tool_calls")
def test_tool_calls(learner, rng):
    """The tool-call budget is spent at its limit, and past it; failed calls count too"""
    expect_over_budget(learner, rng, CALLS, {CALLS: 0}, {CALLS: 2})


@rule("4.1")
@pytest.mark.constant_passes
@blame("token")
def test_tokens(learner, rng):
    """The token budget is spent at its limit, and past it"""
    expect_over_budget(learner, rng, TOKENS, {TOKENS: 0}, {TOKENS: 250})


@rule("4.2")
@stub_passes
@blame("^if ")
def test_nothing_spent(learner, rng):
    """With every budget one short of its limit, over_budget gives None"""
    expect_over_budget(learner, rng, None, {})


@rule("4.2")
@blame("^if ")
def test_first_spent(learner, rng):
    """Of several spent budgets, the first is named: steps, tool calls, tokens"""
    cases = {STEPS: [{STEPS: 0, CALLS: 5}, {STEPS: 0, TOKENS: 9000}], CALLS: [{CALLS: 0, TOKENS: 9000}]}
    for wanted, spent in cases.items():
        for answer, situation, line in ask(learner, rng, "over_budget", *spent):
            with line, blame(r"^(el)?if .*(steps|calls|token)"):
                expect_equal(answer, wanted, f"{situation} Two budgets are spent. over_budget returned:")


@rule("4.3")
@pytest.mark.constant_passes
@blame(r"^(if|return) .*(calls|over_budget)", "calls|over_budget")
def test_refusal(learner, rng):
    """Once the tool-call budget is spent, refuse_call gives an error with executed false"""
    for answer, situation, line in ask(learner, rng, "refuse_call", {CALLS: 0}, {CALLS: 3}):
        with line:
            error = expect_error(answer, f"{situation} What refuse_call returns")
            expect_fields(error, {"executed": False}, "The model must be told that the tool did not run.")


@rule("4.3")
@pytest.mark.constant_passes
@blame("^if ")
def test_refusal_when_all_are_spent(learner, rng):
    """refuse_call still refuses when the other budgets are spent too"""
    for answer, situation, line in ask(learner, rng, "refuse_call", dict.fromkeys(BUDGETS, 0)):
        with line:
            expect_error(answer, f"{situation} Look at the tool calls alone. What refuse_call returns")


@rule("4.3")
@stub_passes
@blame("^if ")
def test_no_refusal(learner, rng):
    """With a tool call left, refuse_call gives None, whatever the other budgets say"""
    for answer, situation, line in ask(learner, rng, "refuse_call", {}, {STEPS: 0}, {TOKENS: 0}, {}):
        with line:
            expect_equal(answer, None, f"{situation} A tool call is left, so refuse_call must allow it.")


@rule("4.3")
@pytest.mark.uses(1, 2, 3)
@blame(topic="")
def test_big_batch(learner):
    """In a real run, a batch of five calls stops at a cap of three"""
    seen = learner.run("replay", transcript=transcripts.load("big-batch"), keep=4)
    expect_equal(len(seen.of("tool")), 3, "max_tool_calls is 3. Tools that ran:")
    expect_equal(seen.value["stopped_by"], CALLS, "result.stopped_by:")


@rule("4.1")
@pytest.mark.uses(1, 2, 3)
@blame(topic="")
def test_real_model(learner):
    """A real model that repeats one call for ever is stopped"""
    seen = learner.run("replay", transcript=transcripts.load("recorded-runaway"), keep=4)
    expect_fields(seen.value, {"stopped_by": STEPS, "steps": 5}, "max_steps is 5.")
