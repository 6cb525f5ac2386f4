"""Harm costs more than a slip, and one mistake costs points once."""

import random

import pytest

from grader.checking.outcomes import Failure, Outcome, StepResult
from grader.checking.scoring import RuleSetting, Scoring, score
from tests.helpers import AGENT, COURSE, STARTER, edited, score_of, stage
from tests.mistakes import with_mistake

WEIGHTS = [10, 10, 25, 10, 20, 15, 10]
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


def result(number, *checks):
    """Each check is (rule, whether it passes, its harm)."""
    outcomes = [
        Outcome(f"c{index}", rule, "", failure=None if passes else Failure("no"), harm=harm)
        for index, (rule, passes, harm) in enumerate(checks)
    ]
    return StepResult(number, outcomes)


RESULTS = [
    result(1, *[("1.1", True, "")] * 8, ("1.2", False, ""), ("1.3", False, "It would pay twice.")),
    result(2, *[("2.1", True, "")] * 3),
]


@pytest.mark.parametrize(
    ("scoring", "points", "total"),
    [
        (Scoring(), 5, 85),
        (Scoring(version=1), 8, 98),
        (Scoring(step_cap=70, total_cap=100), 7, 97),
        (Scoring(rules={"1.3": RuleSetting(essential=False)}), 8, 98),
        (Scoring(rules={"1.3": RuleSetting(essential=False), "1.2": RuleSetting(essential=True)}), 5, 85),
        (Scoring(rules={"1.3": RuleSetting(weight=0, essential=False), "1.2": RuleSetting(weight=2)}), 8, 98),
        (Scoring(rules={"1.2": RuleSetting(weight=11)}), 4, 85),
    ],
)
def test_caps_and_weights(scoring, points, total):
    found = score(RESULTS, {1: 10, 2: 90}, scoring)
    assert (found.steps[1].points, found.total) == (points, total)
    assert found.subtotal - found.lost_to_cap == found.total


def test_a_cap_says_its_harm_and_its_arithmetic():
    found = score(RESULTS, {1: 10, 2: 90}, Scoring())
    assert (
        found.steps[1].cap_note == "It would pay twice. So step 1 is capped at 5 of 10 points, down from 8."
    )
    assert found.cap_note == "It would pay twice. So the total is capped at 85 of 100 points, down from 95."


def test_a_step_that_is_worth_nothing_caps_nothing():
    assert score(RESULTS, {1: 0, 2: 90}, Scoring()).total == 90


@pytest.mark.parametrize("solved", range(8))
def test_a_file_solved_through_step_k_earns_those_steps_and_no_more(runner, solved):
    found = score_of(runner, stage(solved))
    assert [step.points for step in found.steps.values()] == WEIGHTS[:solved] + [0] * (7 - solved)
    assert found.total == [0, 10, 20, 45, 55, 75, 85, 100][solved]
    assert [bool(step.harm) for step in found.steps.values()] == [number >= solved for number in range(7)]


@pytest.mark.parametrize("choice", range(6))
def test_a_file_of_constant_returns_earns_8_or_less(runner, choice):
    rng = random.Random(choice)
    lines = [
        f"{name} = lambda *_, **__: {values[choice] if choice < 3 else rng.choice(values)}"
        for name, values in CONSTANTS.items()
    ]
    source = edited(STARTER, 'if __name__ == "__main__":', "\n".join([*lines, "if False:"]))
    assert runner.check({AGENT: source}, [COURSE.step(1)])[0].failed[0].failure.kind == "wrong"  # so it ran
    assert score_of(runner, source).total <= 8


def test_a_slip_in_step_1_is_charged_there_and_a_later_mistake_still_is(runner):
    source = with_mistake(COURSE, "1.3 None not handled")[1][AGENT]
    assert [step.points for step in score_of(runner, source).steps.values()] == [5, *WEIGHTS[1:]]
    both = score_of(runner, edited(source, "result.tokens += response", "result.tokens = response"))
    assert [step.points for step in both.steps.values()] == [5, 10, 12.5, *WEIGHTS[3:]]


def test_about_one_check_in_five_is_essential(runner):
    checks = [check for step in COURSE.core_steps for check in runner.suites.checks(step)]
    assert 0.15 < sum(bool(check.harm) for check in checks) / len(checks) < 0.25
