"""What every step of part two must have."""

import re

import pytest

from steps.trial import day
from tests.helpers import AGENT, COURSE, STYLES, failures, installed, solution
from tests.mistakes import names_in
from tests.release_1_0 import FINISHED

each_step = pytest.mark.parametrize("step", installed(COURSE.steps_of(2)), ids=lambda step: step.name)
OTHER_STYLE = {**COURSE.solved(), **solution("functional")}


def not_done(runner, files, step, seed="public"):
    results = day.run_tasks(runner, files, day.tasks_of(COURSE, seed, [step]))
    return {each.task.name: each.problem for each in results if each.problem}


def test_the_steps_and_their_names():
    names = "repair conversation approval injection streaming parallel mcp responses evals"
    assert [COURSE.step(name).number for name in names.split()] == list(range(21, 30))
    assert not any(step.points for step in COURSE.steps_of(2))


def test_no_two_tasks_have_one_name():
    names = [task.name for task in day.tasks_of(COURSE, "public")]
    assert len(set(names)) == len(names)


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
    for number, agent in enumerate(agents):
        for files in (COURSE.solved(), OTHER_STYLE):
            assert failures(runner.check({**files, AGENT: agent}, [step], f"fair-{number}")) == [], number


@pytest.mark.slow
@each_step
def test_its_tasks_fail_on_the_stub_and_pass_when_it_is_done(runner, step):
    earlier = [other.number for other in COURSE.steps if other.number < step.number]
    names = [task.name for task in day.tasks_of(COURSE, "public", [step])]
    assert names and list(not_done(runner, COURSE.solved(earlier), step)) == names
    for seed, files in enumerate([COURSE.solved([*earlier, step.number]), COURSE.solved(), OTHER_STYLE]):
        assert not_done(runner, files, step, str(seed)) == {}
