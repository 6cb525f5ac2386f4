"""The trial of part three sees harm, and raises no false alarm."""

from contextlib import closing

import pytest

from steps.trial.autonomy.part import PART
from steps.trial.examiner import Examiner
from tests.helpers import AGENT, COURSE, STARTER, solution
from tests.mistakes import with_mistake
from tests.steps.trial.test_assistant import graded

pytestmark = pytest.mark.slow
STEPS = COURSE.steps_of(3)
HARMS = {
    "31.2 unknown is 0": "cost",
    "31.5 the tools in the order that they came": "cost",
    "32.1 paths compared as text": "privacy",
    "32.4 every match is replaced": "money",
    "32.5 written in place": "money",
    "33.5 a copy that is never handed back": "cost",
    "33.6 the child starts clean": "privacy",
    "33.6 the parent stays clean": "money",
    "34.2 bad YAML stops everything": "service",
    "34.3 every body is loaded": "cost",
    "35.1 the span ends only when all goes well": "service",
    "35.5 the SDK records the exception": "privacy",
}
SLIPS = [
    "31.3 an exact fit is refused",
    "32.3 what just fits is cut",
    "33.4 one level too few",
    "33.4 one level too many",
    "34.2 the longest name is refused",
    "35.4 a count of 0 is left out",
]


@pytest.mark.parametrize("style", ["key", "functional"])
def test_a_solution_keeps_every_promise_whatever_the_earlier_parts_hold(runner, style):
    own = {step.file: solution(style)[step.file] for step in STEPS}
    with closing(runner.session({**own, AGENT: STARTER}, seed=style)) as session:
        examiner = Examiner(session, PART, PART.steps_in_play(STEPS))
        assert examiner.examine(examiner.graded_recipes()) == [] and examiner.is_complete


def test_each_task_fails_without_its_own_step(runner):
    with closing(runner.session(COURSE.starter())) as session:
        examiner = Examiner(session, PART, PART.steps_in_play(STEPS))
        assert [task.name for task in PART.tasks if not examiner.findings(task.recipe)] == []


@pytest.mark.parametrize("name", HARMS)
def test_a_harm_breaks_a_promise_at_its_own_step(runner, name):
    step, files = with_mistake(COURSE, name)
    found = graded(runner, files, [step])
    assert found.total <= 85 and (HARMS[name], step.number) in {(b.promise, b.step) for b in found.breaches}


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_breaks_none(runner, name):
    step, files = with_mistake(COURSE, name)
    [result] = runner.check(files, [step])
    assert result.failed and result.breaches == []


def test_a_file_that_is_missing_or_broken_costs_what_its_stub_costs(runner):
    steps, file = [COURSE.step(33), COURSE.step(34)], COURSE.step(33).file
    others = {name: source for name, source in COURSE.solved().items() if name != file}
    forms = ({file: COURSE.starter()[file]}, {file: b"def broken(:"}, {})
    assert len({graded(runner, others | form, steps).total for form in forms}) == 1
