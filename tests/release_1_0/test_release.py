"""What people wrote or stored with release 1.0 still opens."""

import json
import re
import sys

import pytest

from grader.course import Course
from grader.course.definitions import rules_in
from grader.learner.update import update_lab
from tests.helpers import AGENT, COURSE, STARTER, agentlab, failures, grades_in, run, unwrapped, write_files
from tests.release_1_0 import FINISHED, LAB

TRANSCRIPTS = [name for name in LAB if re.fullmatch(r"fixtures/[\w-]+\.json", name)]


def members(*prefixes):
    return {name: content for name, content in LAB.items() if name.startswith(prefixes)}


def test_finished_files_earn_full_marks(runner):
    steps = [step for step in COURSE.steps if step.file in FINISHED]
    assert len(steps) == 10
    assert failures(runner.check(FINISHED, steps)) == []


@pytest.mark.parametrize(
    ("file", "transcript", "shown"),
    [("agent", "loop", "$57.00"), ("physics", "dimuon", "90.91"), ("claude_agent", "course-price", "5499")],
)
@pytest.mark.slow
def test_finished_files_run_from_the_command_line(lab, file, transcript, shown):
    assert shown in run(
        [sys.executable, f"lab/{file}.py", "--scripted", transcript], write_files(lab, FINISHED)
    )


@pytest.mark.slow
def test_an_old_lab_is_told_each_upgrade_step_and_keeps_its_added_step_and_its_class(tmp_path):
    old = write_files(tmp_path, {**LAB, **FINISHED})
    assert "Run: agentlab update" in unwrapped(agentlab("check", cwd=old, status=2))
    assert "You changed" not in agentlab("update", "--yes", cwd=old)
    assert "agentlab verify --write" in unwrapped(agentlab("solve", 11, "--yes", cwd=old, status=2))
    assert "✓ Step 11: Privacy" in agentlab("verify", 11, "--write", cwd=old)

    agentlab("grade", "class", "--course", "course.toml", "--jobs", 1, cwd=old)
    grades = grades_in(old / "grades")
    assert [grades[student]["score"] for student in ("a_example", "d_made_up")] == ["105", ""]


def test_an_old_handout_gets_the_new_rules_and_keeps_its_code(tmp_path, handout, runner):
    old = {name: content for name, content in LAB.items() if not name.startswith("steps/solution/")}
    course = Course(write_files(tmp_path, {**old, **FINISHED, "grader/worker/gone.py": b""}))
    update_lab(course, handout)
    assert course.read("grader/worker/gone.py") is None
    assert list(rules_in(course.read(AGENT))) == list(rules_in(STARTER))
    assert failures(runner.check_rules({AGENT: course.read(AGENT)}, COURSE.core_steps)) == []


def test_old_progress_is_kept(lab):
    assert "hint 3 of 3" in agentlab("hint", 2, cwd=write_files(lab, members(".agentlab/")))
    assert json.loads((lab / ".agentlab/progress.json").read_bytes())["hints_seen"] == {"2": 3, "11": 1}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_an_old_transcript_opens_whole(tmp_path, name):
    import transcripts

    path = write_files(tmp_path, {"old.json": LAB[name]}) / "old.json"
    assert transcripts.load(str(path)) == json.loads(LAB[name])
