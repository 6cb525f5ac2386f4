"""Limits and clean-up that Windows handles in its own way. `make windows` runs these under Wine."""

import psutil
import pytest

from grader.checking.runner import Runner
from tests.helpers import AGENT, COURSE, agentlab, failures, grades_in, in_step, on_import, stage, write_files

pytestmark = [pytest.mark.slow, pytest.mark.windows]


def first_failure(runner, code):
    [result] = runner.check({AGENT: on_import(code)}, [COURSE.step(1)])
    return result.failed[0].failure


def test_the_memory_limit_holds_for_the_process_that_runs_the_code(runner):
    failure = first_failure(runner, "import threading; kept = b'x' * 500 * 2**20; threading.Event().wait(3)")
    assert "memory" in failure.message


@pytest.mark.parametrize("code", ["while True: pass", "import threading; threading.Event().wait()"])
def test_a_time_out_has_the_learners_line(runner, code):
    failure = first_failure(runner, code)
    assert "still running" in failure.message
    assert failure.code == code


def test_a_file_that_was_left_open_is_gone_in_the_next_scenario(runner):
    source = on_import("assert not Path('notes').exists()\nNOTES = open('notes', 'w')")
    assert failures(runner.check({AGENT: source}, [COURSE.step(1)])) == []


def test_a_runner_leaves_no_process_and_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    before = set(psutil.Process().children(recursive=True))
    with Runner(COURSE) as runner:
        source = in_step(1, "Path('notes').touch(0o444)\nPath('notes').chmod(0o444)\nreturn 'done'")
        [result] = runner.check({AGENT: source}, [COURSE.step(1)])
        assert any("done" in (check.failure.actual or "") for check in result.failed)
        assert list(tmp_path.iterdir())
    assert list(tmp_path.iterdir()) == []
    assert set(psutil.Process().children(recursive=True)) <= before


def test_a_learner_checks_a_step(solved_lab):
    assert "checks pass" in agentlab("check", 3, cwd=solved_lab)


def test_an_instructor_grades_a_class(tmp_path):
    write_files(tmp_path / "in", {"zoë.py": stage(7), "three.py": stage(3)})
    agentlab("grade", tmp_path / "in", "--out", tmp_path / "out", "--jobs", 1)
    scores = {student: row["score"] for student, row in grades_in(tmp_path / "out").items()}
    assert scores == {"three": "45", "zoë": "100"}


def test_the_watchdog_never_holds_a_file_that_is_being_replaced(runner):
    saving = "for _ in range(150): Path('draft').write_text('x'), Path('draft').replace('saved')"
    [result] = runner.check({AGENT: in_step(1, saving + "\nreturn 'done'")}, [COURSE.step(1)])
    assert [check.failure.message for check in result.failed if check.failure.kind != "wrong"] == []
    assert any("done" in (check.failure.actual or "") for check in result.failed)
