"""`agentlab grade`, from end to end."""

import hashlib
import signal
import subprocess

import jsonschema
import psutil
import pytest

from grader.checking.outcomes import StepResult
from tests.grader.classroom.room import SCHEMA
from tests.helpers import (
    AGENT,
    AGENTLAB,
    COURSE,
    KEY,
    agentlab,
    edited,
    environment,
    grades_in,
    in_step,
    results_in,
    stage,
    wait_until,
    write_files,
)

pytestmark = pytest.mark.slow
COURSE_FILE = """
seed = "made-up-secret"
[steps]
1 = 10
2 = 0
3 = 30
8 = 10
[deadline]
due = 2026-03-01T23:59:00
time_zone = "America/New_York"
percent_per_day = 10
[[adjustments]]
student = "bo"
points = 2.5
reason = "Found a typo."
"""


def scores(out):
    return {student: row["score"] for student, row in grades_in(out).items()}


def test_a_class_with_every_status_and_partial_credit(tmp_path):
    members = {
        "all.py": KEY,
        "off-by-one.py": edited(KEY, "result.steps >= self", "result.steps > self"),
        "exits.py": in_step(6, "raise SystemExit"),
        "syntax.py": KEY + b"def (\n",
        "nothing/notes.txt": b"",
        "two/a/agent.py": stage(1),
        "two/b/agent.py": stage(2),
        "=1+1\x1b[2J.py": stage(1),
    }
    said = agentlab("grade", write_files(tmp_path / "in", members), "--out", tmp_path / "out")
    assert "7 students: 5 graded, 1 missing, 1 ambiguous." in said
    grades, results = grades_in(tmp_path / "out"), results_in(tmp_path / "out")
    assert {student: (row["status"], row["score"]) for student, row in grades.items()} == {
        "all": ("graded", "100"),
        "off-by-one": ("graded", grades["off-by-one"]["score"]),
        "exits": ("graded", grades["exits"]["score"]),
        "syntax": ("graded", "0"),
        "nothing": ("missing", ""),
        "two": ("ambiguous", ""),
        "'=1+1\\x1b[2J": ("graded", "10"),
    }
    assert 90 < float(grades["off-by-one"]["score"]) < 100
    assert 65 <= float(grades["exits"]["score"]) <= 85
    steps = [f"step{number}" for number in range(1, 8)]
    assert list(grades["all"])[:13] == ["student", "name", "status", "score", "max_score", *steps, "note"]
    assert {row["max_score"] for row in grades.values()} == {"100"}
    assert f"{AGENT}:{len(KEY.splitlines()) + 1}" in grades["syntax"]["note"]

    jsonschema.validate(results, SCHEMA)
    student = next(each for each in results["students"] if each["student"] == "all")
    assert student["files"] == {AGENT: hashlib.sha256(KEY).hexdigest()}
    assert all(StepResult.from_json(step).complete for step in student["steps"])
    assert all((tmp_path / "out" / each["feedback"]).is_file() for each in results["students"])


def test_weights_lateness_adjustments_and_a_regrade(tmp_path, classroom):
    def attempt(username, day, file, source):
        stem = f"in/Lab_{username}_attempt_2026-03-0{day}-10-00-00"
        return {f"{stem}.txt": f"Name: Made Up ({username})", f"{stem}_{file}": source}

    def grade(course_file, *more):
        write_files(tmp_path, {"course.toml": course_file})
        return classroom.grade("--gradebook", "book.csv", *more)

    write_files(tmp_path, attempt("ada", 3, "agent.py", KEY) | attempt("bo", 1, "agent.py", stage(2)))
    write_files(tmp_path, attempt("ada", 3, "physics.py", COURSE.solved()["lab/physics.py"]))
    write_files(tmp_path, {"book.csv": "Username,Lab [Total Pts: 10] |1\nada,\nbo,\n"})
    out = tmp_path / "grades"
    grade(COURSE_FILE)
    assert scores(out) == {"ada": "40", "bo": "12.5"}
    assert [row["step8"] for row in grades_in(out).values()] == ["10", "0"]
    assert (out / "gradebook.csv").read_text() == "Username,Lab [Total Pts: 10] |1\nada,8\nbo,2.5\n"
    assert not any("made-up-secret" in page.read_text("utf-8") for page in out.rglob("*.html"))

    assert "2 were unchanged" in grade(COURSE_FILE.replace("03-01", "03-03"))
    assert scores(out) == {"ada": "50", "bo": "12.5"}
    write_files(tmp_path, attempt("bo", 2, "agent.py", stage(3)))
    assert "1 were unchanged" in grade(COURSE_FILE)
    assert scores(out) == {"ada": "40", "bo": "38.5"}


def test_a_new_seed_checks_everything_again(room):
    room.grade("--seed", "secret")
    assert len(room.checked) == 2


@pytest.mark.parametrize("fault", ["transcript", "transcript and key", "dependency", "suite", "key"])
def test_a_fault_of_the_graders_is_an_error_and_never_a_zero(lab, fault):
    step = 5 if "transcript" in fault else 2
    write_files(lab, {"in/ada.py": KEY, "course.toml": f"[steps]\n{step} = 100"})
    if "transcript" in fault:
        (lab / "fixtures/flaky.json").unlink()
    if fault == "transcript and key":
        (lab / "steps/solution/agent.py").unlink()
    damage = {
        "dependency": ("steps/02_dispatch/driver.py", b"import not_installed\n"),
        "suite": ("steps/02_dispatch/test_dispatch.py", b"def broken(:\n"),
        "key": ("steps/solution/agent.py", b"dispatch = None\n"),
    }
    if fault in damage:
        file, line = damage[fault]
        (lab / file).write_bytes((lab / file).read_bytes() + line)
    agentlab("grade", "in", "--course", "course.toml", cwd=lab, status=1)
    row = grades_in(lab / "grades")["ada"]
    assert (row["status"], row["score"], row[f"step{step}"]) == ("error", "", "")
    jsonschema.validate(results_in(lab / "grades"), SCHEMA)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_regrade_leaves_the_last_results_whole_and_resumes(tmp_path, classroom, how):
    out, arguments = tmp_path / "grades", ["grade", "in", "--jobs", "1", "--course", "course.toml"]
    write_files(tmp_path, {"in/a.py": stage(1), "course.toml": "[steps]\n1 = 10\n2 = 10"})
    classroom.grade()
    before = {path: path.read_bytes() for path in out.glob("*.*") if path.is_file()}

    write_files(tmp_path, {"in/b.py": stage(2), "in/c.py": in_step(2, "while True: pass")})
    (temporary := tmp_path / "tmp").mkdir()
    grader = subprocess.Popen([*AGENTLAB, *arguments], cwd=tmp_path, env=environment(TMPDIR=str(temporary)))
    wait_until(lambda: len(list(out.glob(".cache/*.json"))) == 2)
    children = psutil.Process(grader.pid).children(recursive=True)
    grader.send_signal(how)
    assert grader.wait() != 0
    assert {path: path.read_bytes() for path in before} == before
    wait_until(lambda: all(has_ended(child) for child in children))
    assert list(temporary.iterdir()) == []

    (tmp_path / "in/c.py").unlink()
    assert "2 were unchanged" in classroom.grade()
    assert scores(out) == {"a": "10", "b": "20"}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_sample_class_says_that_it_is_made_up_and_needs_no_sandbox(classroom):
    classroom.protections = []
    (classroom.folder / "course.toml").unlink()
    assert "made up" in classroom.grade(path="--sample")
    found = classroom.scores("sample")
    assert all(student.startswith("made-up") for student in found)
    assert [found[f"made-up-{count}-steps"] for count in (0, 3, 7)] == ["0", "45", "100"]
