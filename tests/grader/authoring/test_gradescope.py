"""The autograder: its zip, its results, and a run on Python 3.10 as Gradescope would start it."""

import contextlib
import json
import os
import shutil
import zipfile
from dataclasses import replace

import psutil
import pytest

from grader.authoring import autograder
from grader.authoring.copies import lay_out
from grader.authoring.gradescope import autograder_members
from grader.checking.outcomes import Breach
from grader.classroom.reading.course_file import read_course_file
from tests.helpers import (
    AGENT,
    COURSE,
    KEY,
    STARTER,
    agentlab,
    edited,
    environment,
    in_step,
    need,
    on_import,
    run,
    stage,
    unwrapped,
    write_files,
)

OLDEST_PYTHON = os.environ.get("AGENTLAB_OLDEST_PYTHON")
SECRET = "made-up-secret"
NO_STEP_LIMIT = edited(KEY, "result.steps >= self.max_steps", "False")
COURSE_FILE = f"""
format_version = 2
seed = "{SECRET}"
caps = {{step = 20, total = 60}}
rules = {{"1.2" = {{weight = 3}}, "4.3" = {{essential = false}}}}
milestones = [{{name = "one", steps = ["1", "4"]}}, {{name = "two", steps = ["6"]}}]
adjustments = [{{student = "made-up-ada", milestone = "one", points = 1, reason = "Found a typo"}}]
"""
HIDDEN_CHECK = '''
import pytest
from steps.harness.replies import reply, tool_call

@pytest.mark.hidden
@pytest.mark.rule("1.1")
def test_surprise(learner, rng):
    """A surprise of 37 calls"""
    [got] = learner.run("parse", turns=[reply(None, [tool_call(rng) for _ in range(37)])]).value
    assert len(got) == 37, "The surprise was too much."
'''


def settings_from(text, folder):
    (folder / "given.toml").write_text(text, "utf-8")
    return read_course_file(folder / "given.toml", COURSE)


@pytest.fixture
def graded(tmp_path, monkeypatch, runner):
    """Grades in this process and with this checkout's steps, under the zip's own course file."""

    def grade(source, course_file):
        members = autograder_members(COURSE, settings_from(course_file, tmp_path))
        settings = settings_from(members["course.toml"].decode(), tmp_path)
        monkeypatch.setattr(autograder, "Runner", lambda *_: contextlib.nullcontext(runner))
        monkeypatch.setattr(autograder, "Course", lambda root: COURSE)
        monkeypatch.setattr(autograder, "read_course_file", lambda path, course: settings)
        assert autograder.main(write_files(tmp_path, {"submission/agent.py": source})) == 0
        results = json.loads((tmp_path / "results/results.json").read_bytes())
        assert round(sum(test["score"] for test in results["tests"]), 2) == results["score"]
        return results

    return grade


def test_the_zip_has_the_scoring_of_the_course_file_and_no_students_name(tmp_path):
    settings = settings_from(COURSE_FILE, tmp_path)
    for milestone, steps in ((None, [1, 4, 6]), ("one", [1, 4])):
        stored = autograder_members(COURSE, settings, milestone)["course.toml"].decode()
        read = settings_from(stored, tmp_path)
        assert (read.scoring, read.seed) == (settings.scoring, SECRET) and "made-up-ada" not in stored
        assert [step.number for step in read.weights(COURSE)] == steps


def test_the_zip_has_no_answer_key():
    members = autograder_members(COURSE, read_course_file(None, COURSE))
    assert members[AGENT] == STARTER and not any(name.startswith("steps/solution/") for name in members)
    assert b"the budget of tool calls is spent" in KEY
    assert not any(b"the budget of tool calls is spent" in content for content in members.values())


@pytest.mark.slow
def test_a_broken_promise_has_its_cost_and_a_story_with_public_values(graded, runner, monkeypatch):
    def check(files, steps, seed="public"):
        *earlier, last = runner.check_rules(files, steps, seed)
        breach = Breach("cost", f"It ran on and on, on the {seed} seed.", 4, 4, "4.1", command="trial cost")
        return [*earlier, replace(last, promises=["money", "cost"], breaches=[breach])]

    monkeypatch.setattr(runner, "check", check)
    results = graded(KEY, f'seed = "{SECRET}"\nsteps = {{1 = 10, 4 = 10}}')
    assert [(test["score"], test["max_score"]) for test in results["tests"]] == [(10, 10), (10, 10), (-3, 0)]
    told = results["tests"][2]["output"]
    assert "on the public seed" in told and "make trial cost" in told and SECRET not in str(results)
    assert "money kept, cost BROKEN" in results["output"] and "20 becomes 17" in results["output"]


@pytest.mark.slow
def test_a_course_file_of_version_1_has_no_penalty(graded):
    results = graded(NO_STEP_LIMIT, "format_version = 1\nsteps = {1 = 10, 4 = 10}")
    assert 15 < results["score"] < 20 and "That costs" not in str(results)


@pytest.mark.slow
def test_one_syntax_error_is_shown_once_and_a_step_not_begun_has_no_failures(graded):
    steps = "format_version = 2\nsteps = {1 = 10, 2 = 10, 4 = 10}"
    first, *others = (test["output"] for test in graded(KEY + b"(", steps)["tests"][:3])
    assert "SyntaxError" in first
    assert others == ["Same cause as step 1."] * 2
    outputs = [test["output"] for test in graded(stage(1), steps)["tests"][:3]]
    assert outputs == ["All checks pass.", "Not begun.", "Not begun."]


@pytest.mark.slow
def test_a_secret_seed_gives_the_score_and_the_public_seed_gives_the_values(graded):
    source = in_step(4, "print(result.tokens)\nreturn 'max_steps'")
    public, secret = (
        graded(source, f'format_version = 2\nseed = "{seed}"\nsteps = {{4 = 10}}')
        for seed in ("public", SECRET)
    )
    assert "printed" in secret["tests"][0]["output"] and secret["tests"] == public["tests"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    need(OLDEST_PYTHON, "AGENTLAB_OLDEST_PYTHON, the path of a Python 3.10")
    root = tmp_path_factory.mktemp("autograder")
    lay_out(COURSE, root / "lab")
    write_files(root / "lab", {"steps/01_parse/test_surprise.py": HIDDEN_CHECK})
    agentlab("gradescope", "--out", root / "autograder.zip", "--seed", SECRET, cwd=root / "lab")
    with zipfile.ZipFile(root / "autograder.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        archive.extractall(root / "source")
    shutil.copy(root / "source/run_autograder", root)
    path = os.pathsep.join([os.path.dirname(OLDEST_PYTHON), os.environ["PATH"]])
    run(["bash", "source/setup.sh"], root, env={"PATH": path})
    assert run(["venv/bin/python", "--version"], root).startswith("Python 3.10.")
    return root


def autograde(root, submission):
    """The results, and the most memory that all of the processes had at once."""
    shutil.rmtree(root / "submission", ignore_errors=True)
    write_files(root / "submission", submission)
    process, peak = psutil.Popen(["bash", "run_autograder"], cwd=root, env=environment()), 0
    while process.poll() is None:
        try:
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
        except psutil.NoSuchProcess:
            continue
    assert process.returncode == 0
    return json.loads((root / "results/results.json").read_bytes()), peak


@pytest.mark.slow
def test_the_autograder_on_python_3_10_within_768_mb(installed):
    results, _ = autograde(installed, {AGENT: edited(KEY, "result.steps >= self", "result.steps > self")})
    assert [test["status"] for test in results["tests"]][:7] == ["passed"] * 3 + ["failed"] + ["passed"] * 3
    assert {test["output_format"] for test in [results, *results["tests"]]} == {"text"}
    assert 'make check-step 4 ARGS="--only ' in results["tests"][3]["output"] and SECRET not in str(results)

    hog = in_step(6, "hoard = []\nwhile True: hoard.append(b'x' * 10**7)")
    results, peak = autograde(installed, {"agent.py": hog})
    assert results["score"] == 75 and 300e6 < peak < 768e6

    reader = on_import(f"print(open({str(installed / 'source/course.toml')!r}).read())\n1 / 0")
    assert "PermissionError" in str(autograde(installed, {"agent.py": reader})[0])
    assert "There is no agent.py" in autograde(installed, {"notes.txt": ""})[0]["output"]


@pytest.mark.slow
def test_a_hidden_check_costs_points_and_shows_only_its_rule(installed):
    results, _ = autograde(installed, {AGENT: in_step(1, "del (message.tool_calls or [])[36:]")})
    first = results["tests"][0]
    assert 5 < first["score"] < 10 and unwrapped(COURSE.rules["1.1"].text) in unwrapped(first["output"])
    assert "surprise" not in str(results).lower() and "See it" not in str(results)
