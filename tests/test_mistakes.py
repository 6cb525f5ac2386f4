"""Every mistake in the catalogue is caught, in its own step, by a failure that points to the fix."""

import pytest

from tests.helpers import AGENT, COURSE, edited, in_step, stage
from tests.mistakes import MISTAKES, with_mistake


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_loses_marks_in_its_own_step_and_in_no_earlier_one(runner, name):
    step, files = with_mistake(COURSE, name)
    earlier = [other for other in COURSE.steps if other.number < step.number and other.file == step.file]
    *before, own = runner.check(files, [*earlier, step], "mistakes")
    assert all(result.complete for result in before)
    assert own.points(100) < 100
    first = own.failed[0]
    assert first.rule == name.split()[0], first
    assert first.failure.where.startswith(f"{step.file}:")
    assert first.failure.earlier_step is None


@pytest.mark.parametrize("number", [4, 5, 6, 7])
def test_a_broken_hook_costs_marks_once(runner, number):
    results = runner.check({AGENT: in_step(number, "raise RuntimeError")}, COURSE.core_steps)
    assert [result.number for result in results if not result.complete] == [number]


def test_a_failure_names_the_earlier_step_that_causes_it(runner):
    _, files = with_mistake(COURSE, "1.3 None not handled")
    [result] = runner.check(files, [COURSE.step(3)])
    assert {check.failure.earlier_step for check in result.failed} == {1}


def test_a_failure_has_the_line_and_what_was_printed(runner):
    source = edited(stage(1), "calls: list[Any] =", "print('so far')\n    1 / 0\n    calls =")
    [result] = runner.check({AGENT: source}, [COURSE.step(1)])
    failure, line = result.failed[0].failure, source.splitlines().index(b"    1 / 0") + 1
    assert failure.where == f"{AGENT}:{line} in parse_tool_calls"
    assert (failure.code, failure.output) == ("1 / 0", "so far\n")
    assert "ZeroDivisionError" in failure.message
