"""The trial of part two sees harm in the whole assistant, and raises no false alarm."""

from contextlib import closing

import pytest

from grader.checking.scoring import Scoring, score
from steps.trial.assistant.part import PART
from steps.trial.examiner import Examiner
from tests.helpers import AGENT, COURSE, STARTER, failures, installed, solution
from tests.mistakes import with_mistake

pytestmark = pytest.mark.slow
STEPS = installed(COURSE.steps_of(2))
HARMS = {
    "21.5 a missing brace added": ("money", "which the model had not asked for"),
    "22.5 results not summarized": ("service", "an earlier fact that the answer needs"),
    "23.1 the reply not saved": ("money", "a second time"),
    "23.4 no transaction": ("money", "Two processes at once"),
    "23.4 a deferred transaction": ("service", "database is locked"),
    "24.2 read-only taken to mean harmless": ("privacy", "sent private data out"),
    "25.1 no usage asked for": ("cost", "token_budget is 500"),
    "26.6 not a daemon": ("cost", "The program cannot exit"),
    "28.6 nothing kept": ("service", "reasoning that came with a call is missing"),
}
SLIPS = ["21.1 every 400 tried again", "22.2 the limit itself compacted", "25.2 all chunks read first"]


def graded(runner, files, steps):
    return score(runner.check(files, steps), {step.number: 100 / len(steps) for step in steps}, Scoring())


@pytest.mark.parametrize("style", ["key", "functional"])
def test_a_solution_keeps_every_promise_whatever_agent_py_holds(runner, style):
    with closing(runner.session({**solution(style), AGENT: STARTER}, seed=style)) as session:
        examiner = Examiner(session, PART, PART.steps_in_play(STEPS))
        assert examiner.examine(examiner.graded_recipes()) == [] and examiner.is_complete


def test_each_task_fails_without_its_own_step(runner):
    for step in STEPS:
        files = {**COURSE.solved(), step.file: COURSE.starter()[step.file]}
        with closing(runner.session(files)) as session:
            examiner = Examiner(session, PART, PART.steps_in_play(STEPS))
            tasks = [task for task in PART.tasks if task.step == step.number]
            assert [task.name for task in tasks if not examiner.findings(task.recipe)] == []


@pytest.mark.parametrize("name", HARMS)
def test_a_harm_breaks_a_promise_at_its_own_step(runner, name):
    (step, files), (promise, words) = with_mistake(COURSE, name), HARMS[name]
    found = graded(runner, files, [step])
    [breach] = [each for each in found.breaches if each.promise == promise]
    assert found.total <= 85 and breach.step == step.number and words in breach.story


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_breaks_none(runner, name):
    step, files = with_mistake(COURSE, name)
    results = runner.check(files, [step])
    assert failures(results) and results[0].breaches == []


def test_a_file_that_is_missing_or_broken_costs_what_its_stub_costs(runner):
    steps, file = [COURSE.step(24), COURSE.step(25)], COURSE.step(24).file
    others = {name: source for name, source in COURSE.solved().items() if name != file}
    forms = ({file: COURSE.starter()[file]}, {file: b"def broken(:"}, {})
    assert [graded(runner, others | form, steps).total for form in forms] == [20, 20, 20]
