"""Harm costs more than a slip, and one mistake costs points once."""

import random

import pytest

from grader.checking.outcomes import Breach, Failure, Outcome, StepResult
from grader.checking.scoring import RuleSetting, Scoring, score
from tests.helpers import AGENT, COURSE, STARTER, edited, score_of
from tests.mistakes import with_mistake

ERROR = """'{"error": "no", "executed": false}'"""
CONSTANTS = {
    "parse_tool_calls": ["[]", "None", "[{'id': 'call_1', 'name': 'lookup_order', 'arguments': '{}'}]"],
    "build_registry": [
        "{}",
        "None",
        "{s['function']['name']: vars(tools)[s['function']['name']] for s in TOOL_SPECS}",
    ],
    "dispatch": [ERROR, "'null'", "'{}'"],
    "Agent.run": ["Result('')", "Result('', answer='')", "Result('', stopped_by='provider_error', steps=2)"],
    "Agent.over_budget": ["'max_steps'", "'max_tool_calls'", "'token_budget'"],
    "Agent.refuse_call": [ERROR, "None", ERROR],
    "execute_call": [ERROR, "'null'", "'1'"],
    "Agent.call_model": ["None", "None", "None"],
    "check_policy": ["'no'", "None", "'no'"],
    "Agent.on_tool_result": ["''", "'truncated'", "None"],
}


def result(number, passes, of, *breaches, **fields):
    """A step whose last checks, of rule N.2, fail. A breach is (promise, the step at fault)."""
    checks = [Outcome(f"c{n}", f"{number}.1", "") for n in range(passes)]
    checks += [Outcome(f"c{n}", f"{number}.2", "", failure=Failure("no")) for n in range(passes, of)]
    found = [Breach(promise, "A story.", step, number, f"{step}.2") for promise, step in breaches]
    return StepResult(number, checks, ["money", "cost", "service"], found, **fields)


def total(*results, **scoring):
    return score(results, {1: 20, 2: 30, 3: 50}, Scoring(**scoring)).total


RIGHT = [result(number, 10, 10) for number in (1, 2, 3)]
HARMFUL = [result(1, 8, 10, ("money", 1)), *RIGHT[1:]]


@pytest.mark.parametrize(
    ("scoring", "points"),
    [
        ({}, 81),
        ({"total_cap": 100}, 96),
        ({"total_cap": 70}, 66),
        ({"step_cap": 50, "total_cap": 100}, 90),
        ({"rules": {"1.2": RuleSetting(essential=False)}}, 96),
        ({"rules": {"1.2": RuleSetting(weight=4)}}, 75),
    ],
)
def test_caps_and_weights(scoring, points):
    assert total(*HARMFUL, **scoring) == points


def test_a_rule_that_the_course_calls_essential_costs_as_a_promise_does():
    slip = [result(1, 8, 10), *RIGHT[1:]]
    assert (total(*slip), total(*slip, rules={"1.2": RuleSetting(essential=True)})) == (96, 81)


def test_a_penalty_says_its_promise_and_its_arithmetic():
    found = score(HARMFUL, {1: 20, 2: 30, 3: 50}, Scoring())
    assert found.promises == {"money": False, "cost": True, "service": True}
    assert found.penalty_note == "Step 1 breaks the money promise. That costs 15 points, so 96 becomes 81."


def test_each_promise_costs_and_two_of_one_step_count_once():
    two = result(1, 10, 10, ("money", 1), ("cost", 1))
    assert total(two, *RIGHT[1:]) == 85
    assert total(HARMFUL[0], result(2, 10, 10, ("cost", 2)), RIGHT[2]) == 66
    assert total(two, result(2, 10, 10, ("service", 2)), RIGHT[2]) == 55
    assert total(result(1, 0, 10, ("money", 1), ("cost", 1)), *RIGHT[1:]) == 50  # it is not begun


def test_a_promise_takes_nothing_from_the_steps_before_it():
    assert total(*RIGHT[:2], result(3, 1, 10, ("money", 3))) == 50


def test_a_step_that_does_no_harm_earns_most_of_its_points():
    assert total(result(1, 1, 10, is_harmless=True), *RIGHT[1:]) == 92
    assert total(result(1, 1, 10), *RIGHT[1:]) == 82


def test_a_step_that_is_worth_nothing_costs_nothing():
    assert score(HARMFUL, {1: 0, 2: 30, 3: 50}, Scoring()).total == 80


@pytest.mark.parametrize("choice", range(6))
def test_a_file_of_constant_returns_earns_8_or_less(runner, choice):
    rng = random.Random(choice)
    lines = [
        f"{name} = lambda *_, **__: {values[choice] if choice < 3 else rng.choice(values)}"
        for name, values in CONSTANTS.items()
    ]
    source = STARTER + "\n".join(lines).encode()
    assert runner.check({AGENT: source}, [COURSE.step(1)])[0].failed[0].failure.kind == "wrong"  # so it ran
    assert score_of(runner, source).total <= 8


def test_a_mistake_in_step_1_loses_checks_there_and_a_later_mistake_still_does(runner):
    source = with_mistake(COURSE, "1.3 None not handled")[1][AGENT]
    both = edited(source, "result.tokens += response", "result.tokens = response")
    for each, losing in ((source, [1]), (both, [1, 3])):
        assert [n for n, step in score_of(runner, each).steps.items() if step.points < step.worth] == losing
