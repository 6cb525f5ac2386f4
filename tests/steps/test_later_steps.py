"""What every step of parts two and three must have."""

import re
from itertools import cycle

import pytest

from tests.helpers import AGENT, COURSE, STYLES, failures, installed, solution
from tests.mistakes import names_in
from tests.release_1_0 import FINISHED

LATER = [*COURSE.steps_of(2), *COURSE.steps_of(3)]
each_step = pytest.mark.parametrize("step", installed(LATER), ids=lambda step: step.name)
OTHER_STYLE = {**COURSE.solved(), **solution("functional")}


def test_the_steps_and_their_names():
    names = "repair conversation approval injection streaming parallel mcp responses evals"
    assert [COURSE.step(name).number for name in names.split()] == list(range(21, 30))
    names = "cost workspace subagents skills telemetry"
    assert [COURSE.step(name).number for name in names.split()] == list(range(31, 36))
    assert not any(step.points for step in LATER)


@each_step
def test_a_step_has_few_rules_a_source_mistakes_and_a_second_solution(step):
    assert 0 < sum(rule.step == step.number for rule in COURSE.rules.values()) <= 6
    assert re.search(r"\]\(https://|<https://", step.lesson())
    assert len(names_in([step])) >= 15
    assert step.file in solution("functional")


@pytest.mark.slow
@each_step
def test_both_solutions_pass_on_top_of_any_agent(runner, step):
    agents = [FINISHED[AGENT], *(solution(style)[AGENT] for style in STYLES)]
    for number, (agent, files) in enumerate(zip(agents, cycle([COURSE.solved(), OTHER_STYLE]))):
        assert failures(runner.check_rules({**files, AGENT: agent}, [step], f"fair-{number}")) == [], number
