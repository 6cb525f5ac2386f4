"""The wheel and the handout, each installed afresh, away from the checkout."""

import sys
import zipfile

import pytest

import grader
from tests.helpers import (
    AGENT,
    COURSE,
    KEY,
    ROOT,
    STARTER,
    agentlab,
    grades_in,
    need,
    run,
    stage,
    unwrapped,
    write_files,
)

SECRET = "made-up-secret"
COMMIT = ["git", "-c", "user.name=Made Up", "-c", "user.email=made-up@example.edu", "commit", "-qm", "Begin"]


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def assert_no_solution_in(members):
    solutions = [*COURSE.solved().values(), *(p.read_bytes() for p in ROOT.glob("tests/solutions/*/*.py"))]
    given = b"".join(COURSE.starter().values())
    for solution in solutions:
        own = {
            line.strip()
            for line in solution.splitlines()
            if len(line.strip()) > 40 and line.strip() not in given
        }
        for name, content in members.items():
            assert sum(line in content for line in own) < 3, name
    assert not any(name.startswith(("tests/", "benchmarks/", "steps/solution/")) for name in members)


def test_the_handout_holds_no_solution_or_secret_whatever_lies_in_the_instructors_lab(solved_lab):
    strays = {
        "course.toml": f'seed = "{SECRET}"',
        "lab/course.toml": f'seed = "{SECRET}"',
        "lab/agent_old.py": (ROOT / "tests/solutions/beginner/agent.py").read_bytes(),
        "docs/answers.md": KEY,
        "lab/runs.jsonl": SECRET,
    }
    said = agentlab("handout", cwd=write_files(solved_lab, strays))
    members = members_of(solved_lab / "handout.zip")
    assert_no_solution_in(members)
    assert not any(SECRET.encode() in content for content in members.values())
    assert members[AGENT] == STARTER and b"make check" in members[".github/workflows/check.yml"]
    assert "Left out" in said and "lab/agent_old.py" in said


@pytest.mark.slow
def test_the_handout_installs_itself_and_using_it_leaves_git_clean(tmp_path):
    assert "Left out" not in agentlab("handout", "--out", tmp_path / "handout.zip")
    members = members_of(tmp_path / "handout.zip")
    assert_no_solution_in(members)
    lab = write_files(tmp_path / "my lab", members)
    for command in (["git", "init", "-q"], ["git", "add", "."], COMMIT):
        run(command, lab)

    def make(words, status=0):
        return run(
            ["make", f"PYTHON={sys.executable}", *words.split()], lab, status, {"PYTHONDONTWRITEBYTECODE": ""}
        )

    assert "Step 1 is not written yet" in make("check-step 1", status=2)
    assert "has no answer key" in make("solve 1", status=2)
    assert "make extra anthropic" in unwrapped(make("check-step 10", status=2))
    (lab / AGENT).write_bytes(KEY)
    assert "100 of 100 points" in make("check")
    for words in ("hint 3", "replay loop", "submit", "grade"):
        make(words)
    run([".venv/bin/python", AGENT, "--scripted", "split-refund", "--trace", "trace.jsonl"], lab)
    assert run(["git", "status", "--porcelain"], lab) == f" M {AGENT}\n"


@pytest.mark.slow
def test_a_wheel_lays_out_a_lab_checks_and_grades_and_hides_its_key(tmp_path, runner):
    run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], ROOT)
    [wheel] = tmp_path.glob("*.whl")
    assert {name.split("/")[0] for name in members_of(wheel)} == {
        "grader",
        f"agent_lab-{grader.__version__}.dist-info",
    }
    uv = [sys.executable, "-m", "uv", "--quiet"]
    run([*uv, "venv", "--python", sys.executable, "venv"], tmp_path)
    run(
        [*uv, "pip", "install", "--python", "venv", "--constraint", ROOT / "requirements.lock", wheel],
        tmp_path,
    )
    program, lab = tmp_path / "venv/bin/agentlab", tmp_path / "mine"

    assert "agentlab init" in run([program, "check", 1], tmp_path, status=2)
    run([program, "init", lab], tmp_path)
    assert "exists already" in run([program, "init", lab], tmp_path, status=2)
    run([program, "check", 1], lab, status=1)
    run([program, "solve", 1, "--yes"], lab)
    run(["make", "check-step", 1], lab)
    run([program, "handout"], lab)
    assert_no_solution_in(members_of(lab / "handout.zip"))
    run([program, "site", "--out", "site"], lab)
    assert list(lab.glob("site/assets/app-*/vendor/@codemirror/view.js"))

    [key] = tmp_path.glob("venv/lib/*/site-packages/grader/bundled/steps/solution/agent.py")
    write_files(tmp_path, {"in/ada.py": stage(4), "in/copier.py": f"exec(open({str(key)!r}).read())"})
    run([program, "grade", "in"], tmp_path)
    grades = grades_in(tmp_path / "grades")
    assert grades["ada"]["score"] == "55"
    need("reading" in runner.protections(), "Landlock")
    assert grades["copier"]["score"] == "0" and "PermissionError" in grades["copier"]["note"]
