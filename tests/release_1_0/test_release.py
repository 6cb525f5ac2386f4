"""What people wrote or stored with release 1.0 still works."""

import json
import re
import sys

import pytest

from grader.checking.scoring import Scoring, score_step
from grader.cli import agentlab as command_group
from tests.helpers import AGENT, COURSE, agentlab, failures, grades_in, run, unwrapped, write_files
from tests.release_1_0 import FINISHED, LAB, SCORES, with_mistake

COMMANDS = {
    "check": "--only --debug",
    "watch": "",
    "status": "",
    "lesson": "",
    "hint": "",
    "reset": "--yes -y",
    "solve": "--yes -y",
    "replay": "--solution --show-reasoning",
    "trace": "",
    "submit": "--out",
    "grade": "--out --course --seed --gradebook --column --out-of --jobs --require-sandbox --sample",
    "init": "",
    "handout": "--out",
    "gradescope": "--out --course --seed",
    "verify": "--write",
}
AGENT_FLAGS = """--questions --scripted --one-shot --model --max-steps --max-tool-calls --token-budget
    --max-result-chars --retries --temperature --max-tokens --option --timeout --auto-approve --trace --audit
    --out --record --show-reasoning"""
TARGETS = {
    "check-step 3": "check 3",
    "check-step N=3 ARGS=--debug": "check 3 --debug",
    "check": "check",
    "watch 2": "watch 2",
    "status": "status",
    "lesson 1": "lesson 1",
    "hint 1": "hint 1",
    "reset 1": "reset 1",
    "solve 1": "solve 1",
    "replay NAME=loop": "replay loop",
    "trace FILE=t.jsonl": "trace t.jsonl",
    "submit": "submit",
    "grade": "grade --sample",
    "grade SUBMISSIONS=s OUT=o COURSE=c GRADEBOOK=g COLUMN=n SEED=x JOBS=2": (
        "grade s --out=o --course=c --gradebook=g --column=n --seed=x --jobs=2"
    ),
    "handout OUT=o": "handout --out=o",
    "gradescope OUT=o COURSE=c SEED=x": "gradescope --out=o --course=c --seed=x",
    "verify": "verify",
}
LAB_MODULES = (
    "tools given fake_client command_line particles retrieval claude_command_line transcripts live printing"
)
HARNESS_MODULES = "agents assertions physics replies servers specs watching"
TRANSCRIPTS = [name for name in LAB if re.fullmatch(r"fixtures/[\w-]+\.json", name)]


def members(*prefixes):
    return {name: content for name, content in LAB.items() if name.startswith(prefixes)}


@pytest.fixture
def old_lab(tmp_path):
    return write_files(tmp_path / "old", LAB)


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
@pytest.mark.parametrize("name", SCORES)
def test_a_mistake_gets_the_points_that_it_got(runner, name):
    steps = [COURSE.step(number) for number in SCORES[name]["points"]]
    results = runner.check(with_mistake(name), steps)
    points = [
        score_step(result, step.points or 10, Scoring(version=1)).points
        for result, step in zip(results, steps, strict=True)
    ]
    assert points == list(SCORES[name]["points"].values())


@pytest.mark.slow
def test_an_old_lab_with_an_added_step_verifies_and_checks(old_lab):
    assert agentlab("verify", cwd=old_lab).count("✓") == 11
    assert "11.1 Replace each run" in agentlab("check", 11, cwd=old_lab, status=1)
    agentlab("solve", 11, "--yes", cwd=old_lab)
    assert "100 of 100 points" in agentlab("check", cwd=write_files(old_lab, FINISHED))
    assert "$57.00" in agentlab("replay", "loop", cwd=old_lab)
    agentlab("handout", cwd=old_lab)


@pytest.mark.slow
def test_an_old_lab_regrades_to_the_same_scores_whatever_its_cache_holds(old_lab):
    before = grades_in(old_lab / "grades")
    for entry in (old_lab / "grades/.cache").iterdir():
        entry.write_text(
            json.dumps({"format_version": 1, "steps": json.loads(entry.read_bytes())["steps"][:1]})
        )
    agentlab("grade", "class", "--course", "course.toml", "--jobs", 1, cwd=old_lab)
    after = grades_in(old_lab / "grades")
    columns = ["status", "score", "max_score", "adjustment", *(f"step{number}" for number in range(1, 9))]
    assert [row["score"] for row in before.values()] == ["105", "99.5", "45", ""]
    for student, row in before.items():
        assert [after[student][column] for column in columns] == [row[column] for column in columns]


@pytest.mark.slow
def test_an_old_course_file_and_an_added_step_work_in_a_new_lab(lab):
    write_files(lab, members("course.toml", "class/", "steps/11_", "steps/solution/privacy.py"))
    assert "✓ Step 11: Privacy" in agentlab("verify", 11, "--write", cwd=lab)
    agentlab("grade", "class", "--course", "course.toml", "--jobs", 1, cwd=lab)
    assert [row["score"] for row in grades_in(lab / "grades").values()] == ["105", "99.5", "45", ""]


def test_old_progress_is_kept(lab):
    assert "hint 3 of 3" in agentlab("hint", 2, cwd=write_files(lab, members(".agentlab/")))
    assert json.loads((lab / ".agentlab/progress.json").read_bytes())["hints_seen"] == {"2": 3, "11": 1}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_an_old_transcript_opens_whole(tmp_path, name):
    import transcripts

    path = write_files(tmp_path, {"old.json": LAB[name]}) / "old.json"
    assert transcripts.load(str(path)) == json.loads(LAB[name])


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_flags(name):
    flags = {flag for parameter in command_group.commands[name].params for flag in parameter.opts}
    assert set(COMMANDS[name].split()) <= flags


def test_the_agent_keeps_its_flags(lab):
    assert set(AGENT_FLAGS.split()) <= set(run([sys.executable, AGENT, "--help"], lab).split())


@pytest.mark.parametrize("words", TARGETS)
def test_a_make_target_runs_the_same_command(lab, words):
    assert unwrapped(run(["make", "-s", *words.split(), "AGENTLAB=echo"], lab)) == TARGETS[words]


def test_released_modules_keep_their_names(lab):
    files = {name: f"lab/{name}.py" for name in LAB_MODULES.split()}
    files |= {f"steps.harness.{name}": f"steps/harness/{name}.py" for name in HARNESS_MODULES.split()}
    public = re.compile(r"(?m)^(?:def |class |(?=\w+(?::[^=\n]+)? = ))([A-Za-z]\w*)")
    lines = [f"from {name} import {', '.join(public.findall(LAB[files[name]].decode()))}" for name in files]
    script = "\n".join(["import sys; sys.path[:0] = ['.', 'lab']", *lines, "print('all there')"])
    assert run([sys.executable, "-c", script], lab) == "all there\n"
